//! Nested switches in which dozens of labels share an arm that only hands on a value. Their phis get many entries for
//! one block, and their values more uses than any pass looks at.

use fastrand::Rng;

use super::{pick, several};

pub fn program(rng: &mut Rng, number: u64) -> String {
    let body = several(rng.usize(1..3), || statement(rng, 2));
    let choice = pick(rng, &["x < 9 ? y : 7", "x < y ? x : y", "x == 3", "y & 1 ? x : r"]);
    format!(
        "NOINLINE T kernel{number}(T x, T y, T n) {{
T r = x, s = 0;
while (n--) {{\nT c = {choice};\n{body}s += r, x = x * 5 % 61 + r % 2;\n}}\nreturn r + s;\n}}
static void run{number}(void) {{
for (T round = 0; round < 64; round++) mix(kernel{number}(next() % 12, next() % 90, round % 8));\n}}\n"
    )
}

fn statement(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || rng.u8(..4) == 0 {
        let value = pick(rng, &["x", "x", "y", "c", "c", "r", "3", "r + 1"]);
        return format!("r = {value};\n{}", pick(rng, &["", "", "", "continue;\n", "return r;\n"]));
    }
    if rng.u8(..3) == 0 {
        let test = pick(rng, &["x == 3", "x < 9", "x < y", "c", "y & 1", "r != 5"]);
        return format!("if ({test}) {{\n{}}} else {{\n{}}}\n", statement(rng, depth - 1), statement(rng, depth - 1));
    }
    let (tested, mut labels) = (pick(rng, &["x", "y", "y", "c", "(y + n) % 97"]), Vec::from_iter(0..128));
    let common = rng.usize(..30);
    rng.shuffle(&mut labels[common..]);
    let mut labels = labels.into_iter().skip(rng.usize(..4));
    let arms = several(rng.usize(1..4), || {
        let own: String =
            labels.by_ref().take(pick(rng, &[1, 1, 2, 35, 40])).map(|label| format!("case {label}: ")).collect();
        format!("{own}\n{}break;\n", statement(rng, depth - 1))
    });
    format!("switch ({tested}) {{\n{arms}default: {}}}\n", statement(rng, 0))
}
