//! Loops that touch what lies next to an element: the cells around one of a grid, the other fields of a struct, and the
//! bits of a word one by one.

use fastrand::Rng;

use super::{pick, several};

pub const PRELUDE: &str = r#"static S grid[24][24], result[24][24];
static uint64_t cells[256];
static OPAQUE void fill_cells(void) {
  for (int i = 0; i < 24 * 24; i++) grid[i / 24][i % 24] = next() % 9 - 4, result[i / 24][i % 24] = 0;
  for (int i = 0; i < 256; i++) cells[i] = next() & next();
}
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let body = pick(rng, &[grid, grid, fields, fields, reversal])(rng);
    let (count, distance) = (pick(rng, &[0, 1, 2, 7, 8, 9, 17, 23, 24]), pick(rng, &[0, 1, 2, 5, 40, 128, 128]));
    format!(
        "NOINLINE uint64_t kernel{number}(void *to, void *from, int n, int k) {{\nuint64_t total = 0;\n{body}return total;\n}}
static void run{number}(void) {{
fill_cells();
mix(kernel{number}(cells + hide({distance}), cells + 2, hide({count}), next() % 5));
mix_bytes(result, sizeof result), mix_bytes(cells, sizeof cells);\n}}\n"
    )
}

fn grid(rng: &mut Rng) -> String {
    let [rows, columns] = [(); 2].map(|()| pick(rng, &[[-1, 1], [-1, 1], [0, 1], [-2, 0], [0, 0]]));
    let mut inside = |at: &str| {
        pick(rng, &["@ >= 0 && @ < n", "(T)(@) < (T)n", "@ < n - 1 && @ > 0", "!(@ < 0 || @ >= 24)"]).replace('@', at)
    };
    let (row_test, column_test) = (inside("i + p"), inside("j + q"));
    let skip = pick(rng, &["", "(p || q) && ", "p != q && ", "q != k && "]);
    let term = pick(rng, &["c += @ > k", "c += @", "c = MAX(c, @)", "if (@ <= grid[i][j]) c = 1", "c ^= @ * (p + 3)"]);
    let (term, counter) = (term.replace('@', "grid[i + p][j + q]"), pick(rng, &["int", "int", "long"]));
    let (start, keep) = (rng.u8(..2), pick(rng, &["total += c", "result[i][j] = c", "grid[i][j] = c % 5"]));
    format!(
        "for ({counter} i = 0; i < n; i++) for ({counter} j = {start}; j < n; j++) {{\nS c = 0;
for (int p = {}; p <= {}; p++) for (int q = {}; q <= {}; q++) if ({skip}{row_test} && {column_test}) {term};\n{keep};\n}}\n",
        rows[0], rows[1], columns[0], columns[1]
    )
}

fn fields(rng: &mut Rng) -> String {
    let types = ["uint8_t", "uint16_t", "T", "uint64_t"];
    let (common, names) = (pick(rng, &types), &["a", "b", "c", "d"][..rng.usize(2..5)]);
    let is_mixed = rng.u8(..3) == 0;
    let members: String =
        names.iter().map(|name| format!("{} {name}; ", if is_mixed { pick(rng, &types) } else { common })).collect();
    let field = |rng: &mut Rng| format!("{}.{}", pick(rng, &["q[i]", "q[i]", "q[i]", "p[i]"]), pick(rng, names));
    let body = if rng.bool() {
        let store =
            |name| format!("p[i].{name} = {} * 3u {} {};\n", field(rng), pick(rng, &["+", "-", "^"]), field(rng));
        names.iter().map(store).collect()
    } else {
        several(rng.usize(1..3), || {
            let [first, second, third] = [(); 3].map(|()| field(rng));
            match rng.u8(..3) {
                0 => format!("if ({first} & 1) total += {second};\n"),
                1 => format!("total += ({first} & 2) && {second} > 9 || {third} % 4 == 0;\n"),
                _ => format!("total += ({first} > 7) + ({second} & 1) + !{third};\n"),
            }
        })
    };
    let order = pick(rng, &["i = 0; i < n; i++", "i = 0; i < n; i++", "i = n - 1; i >= 0; i--"]);
    format!("struct __attribute__((may_alias)) {{ {members}}} *p = to, *q = from;\nfor (int {order}) {{\n{body}}}\n")
}

fn reversal(rng: &mut Rng) -> String {
    let [(source, width), (target, room)] =
        [(); 2].map(|()| pick(rng, &[("uint8_t", 8), ("uint16_t", 16), ("T", 32), ("uint64_t", 64)]));
    let bits = pick(rng, &[7, 8, 8, 9, 11, 16, 32]).min(width).min(room);
    let (from, to) = (rng.u32(..=(width - bits).min(3)), rng.u32(..=(room - bits).min(3)));
    let step = match rng.u8(..3) {
        0 => format!("r = r << 1 | (v >> (j + {from}) & 1)"),
        1 => format!("r |= ({target})(v >> (j + {from}) & 1) << ({} - j)", to + bits - 1),
        _ => format!("if (v >> j & 1) r |= ({target})1 << ({} - j)", to + bits - 1),
    };
    let gap = pick(rng, &["", "", "if (j != 3) "]);
    format!(
        "for (int i = 0; i < n; i++) {{\n{source} v = cells[i];\n{target} r = 0;
for (int j = 0; j < {bits}; j++) {gap}{step};\ncells[i] = r;\n}}\n"
    )
}
