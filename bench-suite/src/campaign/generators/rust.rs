//! Safe Rust: chains of iterator adapters, indexing that may panic, `Option` and `Result`, boxes, vectors and
//! destructors.

use fastrand::Rng;

use super::several;

pub const PRELUDE: &str = r#"#![forbid(unsafe_code)]
use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
static SUM: AtomicU32 = AtomicU32::new(0);
#[inline(never)]
fn mix(value: u32) { SUM.store((SUM.load(Relaxed).rotate_left(5) ^ value).wrapping_mul(31), Relaxed) }
fn report(number: u64) { println!("{number}: {:x}", SUM.swap(0, Relaxed)) }
fn silence_panics() { std::panic::set_hook(Box::new(|_| mix(99))) }
struct Logs(u32);
impl Drop for Logs { fn drop(&mut self) { mix(self.0) } }
enum Token { Empty, Small(u8), Pair(u16, u32), Boxed(Box<u32>) }
fn token(x: u32) -> Token {
    match x & 3 { 0 => Token::Empty, 1 => Token::Small(x as u8), 2 => Token::Pair(x as u16, x / 3), _ => Token::Boxed(Box::new(x)) }
}
#[inline(never)]
fn drive(kernel: fn(&mut [u32], &[u32], u32) -> Option<u32>) {
    let mut state = 1u32;
    for round in 0..18 {
        let mut items = [0; 160];
        for i in 0..160 {
            state = state.wrapping_mul(1664525).wrapping_add(1013904223);
            items[i] = state >> (round % 3 * 14);
        }
        let (a, b) = items.split_at_mut(80);
        let lengths = [0, 1, 2, 5, 8, 17, 33, 64, 71];
        let (a, b) = (&mut a[..lengths[round % 9]], &b[..lengths[(round + round / 9 * 4) % 9]]);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| black_box(kernel)(a, b, state >> round)));
        mix(result.unwrap_or(Some(7)).unwrap_or(8));
        for i in 0..a.len() { mix(a[i]) }
    }
}
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let body = several(rng.usize(1..3), || statement(rng));
    format!(
        "fn kernel{number}(a: &mut [u32], b: &[u32], y: u32) -> Option<u32> {{\nlet mut z = y;\n{body}Some(z)\n}}
fn run{number}() {{ drive(kernel{number}) }}\n"
    )
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A `u32` from `x` and `y`.
fn value(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(rng, &["x", "x", "x", "y", "3u32", "255u32"]).into();
    }
    let shapes = [
        "@.wrapping_add(#)",
        "@.wrapping_mul(#)",
        "@.saturating_sub(#)",
        "@.saturating_add(#)",
        "@.abs_diff(#)",
        "@.min(#)",
        "@.max(#)",
        "(@ ^ #)",
        "(@ >> 3 | #)",
        "@.rotate_left(#)",
        "@.clamp(2, 900)",
        "@.checked_sub(#).unwrap_or(9)",
        "@.checked_div(#).map_or(1, |q| q & 63)",
        "(@ as i8 as u32)",
        "(@.cmp(&#) as u32)",
        "@.leading_zeros()",
    ];
    pick(rng, &shapes).replace('@', &value(rng, depth - 1)).replace('#', &value(rng, 0))
}

fn test(rng: &mut Rng) -> String {
    format!("{} {}", value(rng, 1), pick(rng, &["& 1 == 0", "> y", "% 3 != 0", "< 200", "!= 0"]))
}

/// Fills in a shape: `@` with a value, `#` with a test, and `$` with an iterator.
fn filled(rng: &mut Rng, shapes: &[&str]) -> String {
    let shape = pick(rng, shapes);
    let fill = |letter| match letter {
        '@' => value(rng, 2),
        '#' => test(rng),
        '$' => iterator(rng),
        letter => letter.into(),
    };
    shape.chars().map(fill).collect()
}

/// Over `u32`. It borrows only `b`.
fn iterator(rng: &mut Rng) -> String {
    let sources = [
        "b.iter().copied()",
        "b.iter().copied()",
        "b.iter().rev().copied()",
        "(0..y % 40)",
        "(1..=y % 9)",
        "b.chunks_exact(2).map(|pair| pair[0] ^ pair[1])",
        "b.chunks(3).map(|part| part[part.len() - 1])",
        "b.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]))",
    ];
    let adapters = [
        ".map(|x| @)",
        ".filter(|&x| #)",
        ".take_while(|&x| #)",
        ".skip(2)",
        ".take(y as usize % 50)",
        ".step_by(3)",
        ".enumerate().map(|(i, x)| @ ^ i as u32)",
        ".zip(b).map(|(x, &y)| @)",
        ".chain(b.first().copied())",
        ".filter_map(|x| x.checked_sub(y))",
    ];
    filled(rng, &sources) + &several(rng.usize(..3), || filled(rng, &adapters))
}

fn statement(rng: &mut Rng) -> String {
    let shapes = [
        "for (to, x) in a.iter_mut().zip($) { *to = @; }",
        "for (to, x) in a.iter_mut().rev().zip($) { *to ^= @; }",
        "for x in $ { z = z.wrapping_add(@); }",
        "for x in $ { let _logs = Logs(z); if # { break; } z ^= a[x as usize % 40]; }",
        "for (i, x) in $.enumerate() { *a.get_mut(i)? = @; }",
        "z = $.fold(z, |y, x| @);",
        "z ^= $.count() as u32;",
        "z ^= $.max()?;",
        "z ^= $.position(|x| #)? as u32;",
        "z ^= $.try_fold(0u32, |sum, x| sum.checked_add(x))?;",
        "{ let mut kept = Vec::new(); for x in $ { kept.push(@); } z ^= kept.pop()?; }",
        "{ let mut table = vec![0u32; 8]; for &x in b { table[x as usize % 8] ^= @; } z ^= table[1]; }",
        "for i in 0..a.len().min(b.len()) { let x = b[i]; a[i] = @; }",
        "for i in 1..a.len() { let x = a[i - 1]; a[i] = @; }",
        "for i in (0..b.len()).rev() { let x = b[i]; if # { a[i] = z; } z ^= x; }",
        "for i in 0..b.len() { let x = b[(i + 1) % b.len()]; z = z.wrapping_add(@); }",
        "{ let mut rest = b.iter(); while let Some(&x) = rest.nth(y as usize % 3) { z ^= @; } }",
        "z ^= $.enumerate().filter_map(|(i, x)| (#).then(|| (i as u32, @))).reduce(|p, q| if q.1 < p.1 { q } else { p })?.0;",
        "{ let mut i = 0; while i + 1 < a.len() { let x = a[i]; if # { a.swap(i, i + 1); } i += 1; } }",
        "{ let half = a.len() / 2; let (low, high) = a.split_at_mut(half); low.copy_from_slice(&high[..half]); high.reverse(); }",
        "for &x in b { z ^= match token(@) { Token::Empty => 1, Token::Small(s) => s.into(), Token::Pair(_, x) => @, Token::Boxed(x) => *x }; }",
        "{ let steps: [fn(u32, u32) -> u32; 2] = [|x, y| @, |x, y| @]; for &x in b { z = steps.iter().fold(z, |y, step| step(x, y)); } }",
        "{ let steps: [&dyn Fn(u32) -> u32; 2] = [&|x| @, &|x| @]; for step in steps { z = step(z); } }",
        "{ let step: Box<dyn Fn(u32) -> u32> = Box::new(move |x| @); z = step(z); }",
    ];
    filled(rng, &shapes) + "\n"
}
