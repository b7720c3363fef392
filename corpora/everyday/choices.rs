//! Loops whose speed turns on which choices are branches, on indices that wrap, or on a short list of callees.
include!(concat!(env!("HARNESS"), "/harness.rs"));

use std::collections::VecDeque;

fn majority(votes: &[u8]) -> u8 {
    let (mut leader, mut lead) = (0, 0);
    for vote in votes.iter().map(|vote| vote & 3) {
        if lead == 0 {
            (leader, lead) = (vote, 1);
        } else if vote == leader {
            lead += 1;
        } else {
            lead -= 1;
        }
    }
    leader
}

fn round_trip(stops: &[i32]) -> i32 {
    (0..stops.len()).map(|i| (stops[(i + 1) % stops.len()] - stops[i]).abs()).sum()
}

fn borders(text: &[u8]) -> Vec<usize> {
    let (mut borders, mut k) = (vec![0; text.len()], 0);
    for i in 1..text.len() {
        while k > 0 && text[i] != text[k] { k = borders[k - 1]; }
        if text[i] == text[k] { k += 1; }
        borders[i] = k;
    }
    borders
}

fn window_maxima(values: &[i32], width: usize) -> i32 {
    let (mut falling, mut total) = (VecDeque::<usize>::new(), 0);
    for i in 0..values.len() {
        while falling.back().is_some_and(|&j| values[j] <= values[i]) { falling.pop_back(); }
        falling.push_back(i);
        if falling[0] + width <= i { falling.pop_front(); }
        total += values[falling[0]];
    }
    total
}

fn long_names(text: &[u8]) -> usize {
    let (mut i, mut count) = (0, 0);
    while i < text.len() {
        let start = i;
        while i < text.len() && (text[i].is_ascii_alphanumeric() || text[i] == b'_') { i += 1; }
        count += (i - start > 3) as usize;
        i += 1;
    }
    count
}

fn grades(scores: &[u8]) -> Vec<u8> {
    scores.iter().map(|score| match score {
        0..=59 => b'F', 60..=69 => b'D', 70..=79 => b'C', 80..=89 => b'B', _ => b'A',
    }).collect()
}

fn thousands(digits: &[u8]) -> u64 {
    digits.rchunks(3).map(|group| group.iter().fold(0, |sum, &digit| sum * 10 + digit as u64)).sum()
}

fn through_stages(values: &[i32]) -> i32 {
    let stages: [fn(i32) -> i32; 3] = [|v| v + 1, |v| v * 2, i32::abs];
    values.iter().map(|&v| stages.iter().fold(v, |v, stage| stage(v))).sum()
}

fn telling_words(words: &[&str]) -> usize {
    words.iter().filter(|word| !["a", "to", "and", "that"].contains(word)).count()
}

fn kernels(d: &Data, o: &mut Data) {
    let words: Vec<&str> = text(&d.prose).split(' ').collect();
    bench! {
        majority(&d.bytes);
        round_trip(&d.ints);
        borders(&d.prose);
        window_maxima(&d.ints, 16);
        long_names(&d.prose);
        grades(&d.bytes);
        thousands(&d.bytes);
        through_stages(&d.ints);
        telling_words(&words);
    }
}
