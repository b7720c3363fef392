//! C in the old style: state in static variables, whose addresses may or may not get out, narrow counters, clipping,
//! divisions that are only compared, and short keywords.

use fastrand::Rng;

use super::{pick, several};

pub const PRELUDE: &str = r#"int strcmp(const char *, const char *), strncmp(const char *, const char *, unsigned long);
void *memchr(const void *, int, unsigned long), *memset(void *, int, unsigned long);
void *calloc(unsigned long, unsigned long), free(void *);
static OPAQUE T call(T (*function)(void)) { return function(); }
static OPAQUE S edgy(void) {
  static const S edges[] = {0, 7, -7, 30, -30, 128, -128, 256, 32768, -32768, 65536};
  return next() & 3 ? edges[next() % 11] + (S)(next() % 5) - 2 : (S)next() >> 1;
}
"#;

/// In all of these, `#` stands for the program's number.
const STEPS: [&str; 22] = [
    "count# += in[i];",
    "out[i & 7] = count#++;",
    "table#[i & 7] ^= *out;",
    "*out += table#[count# & 7];",
    "if (in[i] & 1) other# = *out;",
    "*(in[i] & 2 ? &count# : &other#) += out[1];",
    "*(in[i] & 4 ? out : table#) += 3;",
    "*kept# += 1, out[2] = other#;",
    "for (T *p = table#; p < table# + 4; p++) *p += *out;",
    "memset(table#, *out, 8);",
    "{ T *p; switch (in[i] & 3) { case 0: p = &count#; break; case 1: p = &other#; break; case 2: p = table#; break;
       default: p = &spare#; } count# = i; *p += 5; out[3] += count#; }",
    "*place#(out) += count#, other# += count#;",
    "count# += 2, out[4] += outer#(i), out[5] += count#;",
    "out[i & 7] += fields#.first + fields#.rest[1], fields#.last += i;",
    "fields#.rest[FLAG] ^= *out, out[5] += fields#.rest[0] + fields#.last;",
    "for (float f = -4; f < 9; f += 2.5f + (FLAG) / 2.f) out[(int)f & 7] += (S)(f * 3);",
    "for (S x = in[i], k = x - 1 + 3 * (FLAG); k <= x + 1; k++) out[k & 7] += out[0] ^ k;",
    "for (T *p = out + (i & 3), *q = p + 3 + (FLAG); p < q; p++, q--) { T t = *p; *p = *q + 1, *q = t; }",
    "out[6] += is_odd#(in[i] & 255);",
    "other# = i, out[6] += outer#(i), other# += table#[1];",
    "{ T *block = calloc(300, 4); *block = i; for (T k = 0; k < 3; k++) { block[1] += *kept#; ESCAPE *block += outer#(k); }
       *kept# += 1, out[7] += *block + block[1]; kept# = &spare#; free(block); }",
    "{ int flag = 0; for (T k = 0; k < 9; k++) if (in[k] & 1) flag = 0; else if (!flag) flag = 1 + (FLAG), out[0]++; out[1] += flag; }",
];

/// What a callee may do, by itself or by way of others.
const CALLEES: [&str; 7] = ["x", "count#", "count#++", "other#", "table#[x & 7] += 1", "*kept# += 1", "call(bump#)"];

pub fn program(rng: &mut Rng, number: u64) -> String {
    let steps = several(rng.usize(1..5), || format!("{}\n", pick(rng, &STEPS)));
    let escape = pick(rng, &["", "kept# = block;", "if (k == 1) kept# = block;"]);
    let steps = steps.replace("ESCAPE", escape).replace("FLAG", pick(rng, &["0", "1", "i & 1"]));
    let truth = pick(rng, &["x == 1", "x * 5"]);
    let (inner, outer) = (pick(rng, &CALLEES), pick(rng, &CALLEES));
    let kept = pick(rng, &["&spare#", "&spare#", "&other#", "table# + 1"]);
    let place = pick(rng, &["p", "p", "*p & 1 ? &count# : p"]);
    let out = pick(rng, &["out", "out", "table#"]);
    let (counter, end) = (pick(rng, &["uint8_t", "int8_t", "uint16_t", "short", "T"]), pick(rng, &["S", "uint64_t"]));
    let (test, stride) = pick(rng, &[("<", 1), ("<=", 1), ("!=", 1), ("<", 2), ("<", 3)]);
    let (first, early) = (pick(rng, &["0", "1", "n / 2"]), rng.u8(..6));
    let values = several(rng.usize(1..4), || format!("s = s * 3 + (T)({});\n", value(rng)));
    let text = format!(
        "static T count#, other#, spare#, table#[8], *kept#;
static NOINLINE T *place#(T *p) {{ return {place}; }}
static struct {{ T first, rest[2], last; }} fields# = {{3, {{4, 5}}, 6}};
static NOINLINE int is_odd#(T x) {{ return x < 2 ? {truth} : x != 7 && is_odd#(x - 2); }}
static T bump#(void) {{ return other# += 3; }}
static NOINLINE T inner#(T x) {{ return {inner}; }}
static NOINLINE T outer#(T x) {{ T y = inner#(x); return y + ({outer}); }}
NOINLINE T work#(T *out, const S *in, {end} n) {{
  for ({counter} i = {first}; i {test} n; i += {stride}) {{\n{steps}}}
  return count# + other#;
}}
NOINLINE void fold#(T *out, const S *in, const char *words, S n) {{
  for (S i = 0; i < n; i++) {{
    S x = in[i]; T s = 0, y = in[i + 1]; const char *word = words + i;
    if (i < {early}) s = y;\n{values}out[i] = s;
  }}
}}
static void run#(void) {{
  T out[64] = {{0}}; S in[64]; char words[64] = {{0}};
  kept# = {kept};
  for (T round = 0; round < 6; round++) {{
    for (T i = 0; i < 63; i++) in[i] = edgy(), words[i] = \"\\0ab\\xf0\"[next() & 3];
    mix(work#({out}, in, 1 + next() % 60)), mix_bytes(out, sizeof out);
    fold#(out, in, words, next() % 62), mix_bytes(out, sizeof out);
    for (T i = 0; i < 8; i++) mix(table#[i] + spare#);
  }}
}}\n"
    );
    text.replace('#', &number.to_string())
}

/// An expression in the signed `x`, the unsigned `y`, and the string `word`.
fn value(rng: &mut Rng) -> String {
    let (order, by) = (pick(rng, &["<", "<=", "==", "!=", ">", ">="]), pick(rng, &[2, 3, 7, 10, 16, 30]));
    let (bound, literal) = (rng.i32(-5..6), pick(rng, &["a", "ab", "ba", "aab", "a\\xf0", "abab"]));
    // Some limits are just beside the right ones.
    let (half, slip) = (pick(rng, &[128, 32768]), pick(rng, &[0, 0, 0, 1, -1]));
    let narrow = pick(rng, &["S", "uint8_t", "int16_t"]);
    match rng.u8(..14) {
        0 => format!("x / {by} {order} {bound}"),
        1 => format!("y / {by} {order} {bound}u"),
        2 => format!("x / {by} * {by} {order} x"),
        3 => format!("(int16_t)x * {} / {by} / {}", pick(rng, &[2, 6, 8, 30]), pick(rng, &[1, 2, 5])),
        4 => format!("x && y {order} UINT32_MAX / (T)x"),
        5 => format!("x && (T)x * y / (T)x {order} y"),
        6 => format!("y {} (x & 1 ? {by}u : 4u << (x & 15))", pick(rng, &["/", "%"])),
        7 => format!("({narrow})((T)x + {half} > 2 * {half} - 1 ? (x > {bound} ? {half} - 1 + {slip} : -{half}) : x)"),
        8 => format!("({narrow})((T)x + {half} & -2 * {half} ? x >> 31 ^ {half} - 1 + {slip} : x)"),
        9 => format!("({narrow})(x & ~255 ? {}x >> 31 : x)", pick(rng, &["~", "-"])),
        10 => format!("strcmp(word, \"{literal}\") {order} 0"),
        11 => format!("strncmp(\"{literal}\", word, {}) {order} 0", rng.u8(..6)),
        12 => format!("({{ const char *set = \"{literal}\", *at = memchr(set, *word, 2); at ? at - set : 9; }})"),
        _ => format!("({{ T k = 0; for (y |= 1; !(y & 1u << {}); y <<= 1) k++; k; }})", rng.u8(..32)),
    }
}
