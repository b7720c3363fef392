//! Collections, formatting, and a panic that unwinds through inlined functions.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

struct Trace(usize);

impl Drop for Trace {
    fn drop(&mut self) {
        println!("leaving {}", self.0);
    }
}

fn pick(words: &[&str], index: usize) -> String {
    let _trace = Trace(index);
    words[index].to_uppercase()
}

#[unsafe(no_mangle)]
pub extern "C" fn main() -> i32 {
    let words: Vec<&str> = "the mill turns and the stones grind".split(' ').collect();
    let mut counts = BTreeMap::<&str, usize>::new();
    words.iter().for_each(|word| *counts.entry(word).or_default() += word.len());
    let picked: Vec<_> = [1, 9, 4].map(|index| catch_unwind(|| pick(&words, index)).ok()).into();
    println!("{counts:?} {picked:?}");
    0
}
