use similar::{get_close_matches, Algorithm, TextDiff};

/// Lines of made-up words. About one word in `rarity` differs from edition to edition.
fn text(lines: u32, edition: u32, rarity: u32) -> String {
    let mut text = String::new();
    for at in 0..lines * 8 {
        let hash = at.wrapping_mul(2654435761) >> 7;
        let mut word = (hash % 997 + if hash % rarity == 0 { edition } else { 0 }).wrapping_mul(40503);
        for _ in 0..2 + word % 6 {
            text.push((b'a' + (word % 26) as u8) as char);
            word /= 7;
        }
        text.push(if at % 8 == 7 { '\n' } else { ' ' });
    }
    text
}

#[no_mangle]
pub extern "C" fn main() -> i32 {
    for (algorithm, lines) in [(Algorithm::Myers, 12000), (Algorithm::Patience, 12000), (Algorithm::Lcs, 600)] {
        let mut config = TextDiff::configure();
        config.algorithm(algorithm);
        let (old, new) = (text(lines, 0, 53), text(lines, 1, 53));
        let patch = config.diff_lines(&old, &new).unified_diff().header("old", "new").to_string();
        let (old, new) = (text(lines / 8, 0, 11), text(lines / 8, 1, 11));
        let words = config.diff_words(&old, &new).ops().len();
        let (old, new) = (text(lines / 50, 0, 5), text(lines / 50, 1, 5));
        let ratio = config.diff_chars(&old, &new).ratio();
        println!("{:x} {words} {ratio}", patch.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())));
    }
    let book = text(1000, 0, 2);
    let words: Vec<&str> = book.split_whitespace().collect();
    for word in &words[..10] {
        println!("{:?}", get_close_matches(*word, &words, 3, 0.6));
    }
    0
}
