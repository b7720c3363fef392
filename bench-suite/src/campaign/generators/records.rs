//! Loops over small structs that are passed by value or compared as pairs, and over numbers that are tested for a
//! divisor or clamped.

use fastrand::Rng;

use super::{pick, several};

pub const PRELUDE: &str = r#"static uint64_t cells[512];
static OPAQUE void fill_cells(uint64_t mask) {
  for (int i = 0; i < 512; i++) cells[i] = (next() % 4 ? next() : 0 - next() % 8) & mask;
}
"#;

const UNSIGNED: [&str; 4] = ["uint8_t", "uint16_t", "T", "uint64_t"];
const INTEGERS: [&str; 8] = ["uint8_t", "uint16_t", "T", "uint64_t", "int8_t", "int16_t", "S", "int64_t"];

pub fn program(rng: &mut Rng, number: u64) -> String {
    let (declarations, body) = pick(rng, &[pixels, pixels, winners, numbers, numbers])(rng);
    let (count, distance) = (pick(rng, &[0, 1, 2, 7, 33, 64, 97]), pick(rng, &[0, 1, 3, 256, 256, 256]));
    let mask = pick(rng, &["-1", "-1", "0x0303030303030303"]);
    let text = format!(
        "{declarations}NOINLINE uint64_t kernel#(void *to, void *from, int n, int k) {{
E# *p = to, *q = from;\nuint64_t total = 0;\n{body}return total;\n}}
static void run#(void) {{
fill_cells({mask});
mix(kernel#(cells + hide({distance}), cells + 2, hide({count}), next() % 5));
mix_bytes(cells, sizeof cells);\n}}\n"
    );
    text.replace('#', &number.to_string())
}

fn pixels(rng: &mut Rng) -> (String, String) {
    let (ty, most) = pick(rng, &[("uint8_t", 8), ("uint8_t", 4), ("uint16_t", 4), ("T", 2)]);
    let names = &["a", "b", "c", "d", "e", "f", "g", "h"][..rng.usize(2..=most)];
    let fields = names.iter().map(|&own| {
        let step =
            pick(rng, &["@", "@", "@ + 9u", "255u - @", "@ >> 1", "@ * 3u", "@ & 15", "@ / 3", "@ / 5", "@ ^ k", "7"]);
        step.replace('@', &format!("x.{}", if rng.u8(..4) == 0 { pick(rng, names) } else { own })) + ", "
    });
    let fields: String = fields.collect();
    let declarations = format!(
        "typedef struct __attribute__((may_alias)) {{ {ty} {}; }} E#;\nstatic E# map#(E# x, T k) {{ return (E#){{{fields}}}; }}\n",
        names.join(", ")
    );
    let statement = pick(rng, &["p[i] = @", "p[i] = @", "q[i] = @", "total += @.b", "if (q[i].a) p[i] = @"]);
    (declarations, format!("for (int i = 0; i < n; i++) {};\n", statement.replace('@', "map#(q[i], k)")))
}

fn winners(rng: &mut Rng) -> (String, String) {
    let declarations = format!("typedef struct __attribute__((may_alias)) {{ {} a, b; }} E#;\n", pick(rng, &INTEGERS));
    let tests = [
        "x->a @ best->a",
        "best->b @ x->b",
        "x->a == best->a ? x->b @ best->b : x->a @ best->a",
        "x->a != best->a ? best->a @ x->a : x->b < best->b",
    ];
    let test = pick(rng, &tests).replace('@', pick(rng, &["<", "<=", ">", ">="]));
    let search = match rng.u8(..4) {
        0 => format!("E# *best = 0;\nfor (E# *x = q; x <= q + n; x++) if (!best || ({test})) best = x;\n"),
        1 => format!("E# *best = 0;\nfor (E# *x = q; x <= q + n; best = x++) if (best) total += {test};\n"),
        2 => format!("E# *best = q;\nfor (E# *x = q + 1; x < q + n; x++) if ({test}) p[k].a++, best = x;\n"),
        _ => format!("E# *best = q;\nfor (E# *x = q + 1; x < q + n; x++) best = ({test}) ? x : best;\n"),
    };
    let uses = ["total += best->a;\n", "total += best->b;\n", "p[k].a = 1;\n", "total ^= best - q;\n"];
    (declarations, search + &several(rng.usize(1..3), || pick(rng, &uses).into()) + "total += best->a;\n")
}

fn numbers(rng: &mut Rng) -> (String, String) {
    let (ty, narrow) = (pick(rng, &INTEGERS), pick(rng, &UNSIGNED));
    let (divisor, bound) =
        (pick(rng, &[3, 5, 6, 7, 10, 12, 24, 100, 126, 127]), pick(rng, &[0, 1, 100, 127, 255, -1, -128]));
    let (order, edge) = (pick(rng, &["<", "<=", ">", ">="]), bound + rng.i32(-1..=1));
    let step =
        format!("({narrow})({})", pick(rng, &["@", "(T)@ + 7", "(T)@ >> 1", "255u - @", "MIN(@, 90)", "(T)@ * 3"]));
    let [limit, stepped] = [&format!("(E#){edge}"), "q[i]"].map(|input| step.replace('@', input));
    let value = match rng.u8(..5) {
        0 | 1 => format!("({}) % {divisor} {} 0", pick(rng, &["q[i]", "q[i]", "i - k"]), pick(rng, &["==", "!="])),
        2 => format!("(i + k & {}) ? q[i] : i & {}", pick(rng, &[1, 2, 3, 7, 15]), pick(rng, &[1, 4, 8, 31])),
        3 => "(q[i] / (k + 1) & 1) ? q[i] % (k + 1) : 1".into(),
        _ => format!("q[i] {order} (E#){bound} ? {limit} : {stepped}"),
    };
    let statement = pick(rng, &["p[i] = @", "total += @", "if (@) p[i] = q[i]"]).replace('@', &value);
    let header = pick(rng, &["i = 0; i < n; i++", "i = k; i < n; i++", "i = 1; i < n; i += 2", "i = n; i > 0; i--"]);
    (format!("typedef {ty} __attribute__((may_alias)) E#;\n"), format!("for (long {header}) {statement};\n"))
}
