//! Carries, comparisons, characters and small arrays that go through several layers of the library.
include!(concat!(env!("HARNESS"), "/harness.rs"));

use std::io::Write;

fn add_numbers(out: &mut [u64], other: &[u64]) -> bool {
    let mut carry = false;
    for (x, &y) in out.iter_mut().zip(other) {
        let (sum, first) = x.overflowing_add(y);
        let (sum, second) = sum.overflowing_add(carry as u64);
        (*x, carry) = (sum, first | second);
    }
    carry
}

fn compare_lists(a: &[i32], b: &[i32]) -> std::cmp::Ordering {
    a.iter().cmp(b.iter())
}

fn same_options(a: &[Option<u32>], b: &[Option<u32>]) -> bool {
    a == b
}

fn least_root(v: &[f32]) -> Option<(usize, f32)> {
    let roots = v.iter().enumerate().filter_map(|(i, &x)| (x > 0.8).then(|| (i, x.sqrt())));
    roots.reduce(|a, b| if b.1 < a.1 { b } else { a })
}

fn backwards(text: &str) -> String {
    text.chars().rev().collect()
}

fn utf16_length(text: &str) -> usize {
    text.encode_utf16().count()
}

fn cubic(out: &mut [f64], v: &[f64]) {
    for (y, x) in out.iter_mut().zip(v) {
        *y = x.powi(3) - 2.0 * x.powi(2);
    }
}

fn write_lines(words: &[u32]) -> usize {
    let mut out = Vec::new();
    for word in words {
        out.write_all(&word.to_le_bytes()).unwrap();
        out.write_all(b"\r\n").unwrap();
    }
    out.len()
}

fn chain_matrices(rows: &[[f32; 4]]) -> [[f32; 4]; 4] {
    use std::array::from_fn;
    rows.chunks_exact(4)
        .fold([[0.5; 4]; 4], |a, b| from_fn(|i| from_fn(|j| (0..4).map(|k| a[i][k] * b[k][j]).sum::<f32>() + 1.0)))
}

fn kernels(d: &Data, o: &mut Data) {
    let (ints, options) = (d.ints, tabulate(|i| (i % 5 != 0).then_some(d.words[i])));
    let equal_options = options.clone();
    bench! {
        add_numbers(&mut o.longs, &d.longs);
        compare_lists(&d.ints, &ints);
        same_options(&options, &equal_options);
        least_root(&d.floats);
        backwards(text(&d.prose));
        utf16_length(text(&d.prose));
        cubic(&mut o.doubles, &d.doubles);
        write_lines(&d.words[..500]);
        chain_matrices(d.floats.as_chunks().0);
    }
}
