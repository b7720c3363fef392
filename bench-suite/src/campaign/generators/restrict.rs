//! A kernel with `restrict` pointers that is called again and again, with places that overlap from one call to the
//! next. The promise holds within each call only, so inlining, unrolling and motion must keep its scope.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::accesses::{Action, Call, Kernel};
use super::expressions::Expressions;

const TRIES: usize = 20;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["y", "z", "z", "(T)i"]);
    let ty = exprs.pick(&["unsigned", "unsigned", "unsigned char", "short", "float", "long"]);
    let kernel = Kernel::new(exprs, &[Action::Read, Action::Read, Action::Write, Action::Update, Action::Clear]);
    // All of these are based on the pointer that they name.
    let spellings = ["p", "q"].map(|name| {
        let derived = [
            format!("(({ty} *)same({name}))"),
            format!("(escaped = {name}, ({ty} *)escaped)"),
            format!("(({ty} *)((uintptr_t){name} + 8 * (n < 0)))"),
            format!("(n < 0 ? {name} + 1 : {name})"),
        ];
        [name.to_owned(), name.to_owned(), name.to_owned(), exprs.pick(&derived)]
    });
    let body = kernel.body(exprs, [&spellings[0], &spellings[1]], ["", ""]);
    let [first, second] = exprs.pick(&[["restrict", "restrict"], ["restrict", "restrict"], ["restrict", ""]]);
    let kind = exprs.pick(&["static", "static", "static ALWAYS", "static ALWAYS", "NOINLINE"]);
    let rounds = exprs.pick(&[2, 3, 4, 9, 33]);
    let calls: Vec<String> = (0..exprs.rng.u8(1..4)).map(|_| call_in_loop(exprs, &kernel, number, rounds)).collect();
    let between = exprs.pick(&["", "", "a[120] += 1;\n", "y += (T)(S)b[121];\n", "if (y & 1) b[120 + j] = 7;\n"]);
    let rounds = exprs.pick(&[format!("{rounds}"), format!("{rounds} + zero")]);
    format!(
        "{kind} T kernel{number}({ty} *{first} p, {ty} *{second} q, const char *c, int n, int step, T y) {{\n{body}}}
NOINLINE T caller{number}({ty} *a, {ty} *b, const char *c, int zero, T y) {{
for (int j = 0; j < {rounds}; j++) {{\n{}{between}}}\nreturn y;\n}}
static void run{number}(void) {{
void *block = fresh_block();
mix(caller{number}(block, block, choices({PERIOD}), hide(0), next()));
mix_bytes(block, 4096);\n}}\n",
        calls.join(between)
    )
}

const PERIOD: i64 = 2;

/// A call whose places move with the caller's counter `j`, which stays below `rounds`.
fn call_in_loop(exprs: &mut Expressions, kernel: &Kernel, number: u64, rounds: i64) -> String {
    let n = exprs.pick(&[0, 1, 1, 1, 2, 4, 19]);
    let mut attempt = || {
        let mut call = Call { period: PERIOD, ..Call::overlapping(exprs, n) };
        call.places.rotate_left(exprs.rng.usize(..2));
        (call, exprs.pick(&[[0, 0], [1, 1], [1, 1], [-1, -1], [1, 0], [2, 2]]))
    };
    let tries: Vec<(Call, [i64; 2])> = std::iter::repeat_with(&mut attempt).take(TRIES).collect();
    let is_valid = |&(call, strides): &(Call, [i64; 2])| {
        let moved = |j: i64| Call { places: [0, 1].map(|side| call.places[side] + j * strides[side]), ..call };
        (0..rounds).all(|j| keeps_promise(kernel, moved(j)))
    };
    let (Call { places: [p, q], step, .. }, [p_stride, q_stride]) =
        tries.iter().copied().find(is_valid).unwrap_or((tries[0].0.apart(), tries[0].1));
    let unknown = exprs.pick(&["", "", " + zero"]);
    format!("y += kernel{number}(a + {p} + j * {p_stride}, b + {q} + j * {q_stride}, c, {n}{unknown}, {step}, y);\n")
}

/// Whether no element that is changed is reached through both pointers.
fn keeps_promise(kernel: &Kernel, call: Call) -> bool {
    let mut elements = BTreeMap::<i64, ([bool; 2], bool)>::new();
    for (action, pointer, element) in kernel.trace(call) {
        let (reached, is_changed) = elements.entry(element).or_default();
        reached[pointer] = true;
        *is_changed |= action != Action::Read;
    }
    elements.values().all(|&(reached, is_changed)| !is_changed || reached != [true; 2])
}
