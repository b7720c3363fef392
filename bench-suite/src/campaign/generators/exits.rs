//! Loops with several ways out, and the small state that they carry: checked indices that rise or fall, queues on the
//! stack, flags, classes of characters and values that only the last iteration needs. Each comes with near misses.

use fastrand::Rng;

use super::expressions::Expressions;

pub const PRELUDE: &str = r#"static T items[80], results[80];
static OPAQUE void refill(int round) {
  for (int i = 0; i < 80; i++) items[i] = next() >> 32 >> round % 4 * 8, results[i] = i;
}
static const uint8_t LOWEST[32] = {
  0, 1, 28, 2, 29, 14, 24, 3, 30, 22, 20, 15, 25, 17, 4, 8, 31, 27, 13, 23, 21, 19, 16, 7, 26, 12, 18, 6, 11, 5, 10, 9
};
static ALWAYS int ORDER(S x, S y) { return (x > y) - (x < y); }
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["x", "x", "y"]);
    let body = match exprs.rng.u8(..8) {
        0..5 => checked_loop(exprs),
        _ => queue(exprs),
    };
    format!(
        "NOINLINE T kernel{number}(T *o, const T *a, T n, T length, T y) {{\nT z = 0, x = y;\n{body}return z;\n}}
static void run{number}(void) {{
for (int round = 0; round < 40; round++) {{
refill(round);
T n = round < 12 ? round : next() % 70, length = round % 3 ? n + next() % 3 : next() % 70;
mix(kernel{number}(results, items, n, length, next() >> 32 >> round % 32)), mix_bytes(results, sizeof results);
}}\n}}\n"
    )
}

/// Its index stays below 80, once it has been checked against `length`.
fn checked_loop(exprs: &mut Expressions) -> String {
    let heads = [
        "for (@ i = 0; i < n; i++)",
        "for (@ i = 0; i != n; i++)",
        "for (@ i = 1; i <= n; i += 2)",
        "for (@ i = n; i--;)",
        "for (@ i = n; i > 0; i--)",
        "for (@ i = n, left = n + (y & 1); left--; i--)",
        "for (@ k = 0; k < n; k += 8) for (@ i = k, end = MIN(n, k + 8); i != end; i++)",
        "for (@ i = 0, going = 1; going && i < n && z != 5; going = ++i != (y & 63))",
    ];
    let head = exprs.pick(&heads).replace('@', exprs.pick(&["int", "unsigned", "uint64_t", "uint8_t"]));
    let check = exprs.pick(&["if ((T)i >= length) return z ^ i;", "if ((uint64_t)i > length) return i;"]);
    let (first, second) = (step(exprs), step(exprs));
    format!(
        "uint8_t flag = {}; S least = {};\n{head} {{ {check} x = a[i]; {first} {second} }}\nz += flag + least{};\n",
        exprs.pick(&["0", "1", "y & 1"]),
        exprs.pick(&["0", "1", "y"]),
        exprs.pick(&["", " + x"]),
    )
}

fn step(exprs: &mut Expressions) -> String {
    let (value, test, class) = (exprs.value(1), exprs.condition(1), class(exprs));
    let shapes = [
        String::new(),
        format!("o[i] = {value};"),
        format!("z += {value};"),
        format!("if ({test}) z ^= x;"),
        format!("if ({test}) break;"),
        "if (x % 16 == y % 16) return x < y;".into(),
        format!("if (x & 2) flag = flag & 1 && {test}; else if (x & 4) flag = {};", exprs.pick(&[0, 1, 2])),
        format!("if ({class}) z++;"),
        format!("if (!({class})) o[i] = 1; else if (x & 1) o[i] = 2; else o[{}] = 3;", exprs.pick(&["i", "i", "0"])),
        format!("least = (S)(x & 255) < least ? x & 255 : least{};", exprs.pick(&["", " ^ 1"])),
        format!("least = MAX(least, (S){});", exprs.pick(&["y", "(x >> 2) + 1", "(y & 7) - 1"])),
        format!("z += ORDER(x, y) {};", exprs.pick(&["", "< 0", "== 1"])),
        format!(
            "{{ short table[3]; table[0] = 4, table[1] = 9, table[2] = {}; z += table[x % 3]; }}",
            exprs.pick(&["2", "y"])
        ),
        format!("z += a[(i + 1) % {}];", exprs.pick(&["(n | !n)", "(length | 1)", "MAX(n, 1)"])),
        format!("z ^= a[i + 1 < {} ? i + 1 : 0];", exprs.pick(&["n", "n", "length", "n - 1"])),
        format!(
            "for (S low = {}, high = n - 1; low <= high;) {{ S middle = {}; z += middle;
if (a[middle & 63] < x) low = middle + 1; else high = middle - 1; }}",
            exprs.pick(&["0", "0", "-5", "y & 7", "(int8_t)y"]),
            exprs.pick(&["(low + high) / 2", "low + (high - low) / 2", "high + (low - high) / 2"]),
        ),
        format!(
            "{{ T k = x & 63; while (k != {} && ({class} || a[k] & 1)) x = a[--k & 63], k &= 63; z += k; }}",
            exprs.pick(&[0, 0, 7])
        ),
        format!(
            "{{ {} c = x; z += c < 40 ? 1 : c >= {} && c <= 90 ? o[1]++ : c >= 91 && c <= {} ? o[2]++ : 4; }}",
            exprs.pick(&["uint8_t", "int8_t"]),
            exprs.pick(&[39, 40, 41]),
            exprs.pick(&[100, 127, 200]),
        ),
        format!("z += LOWEST[(x & -x) * {}u >> 27];", exprs.pick(&[0x077c_b531, 0x077c_b531, 0x077c_b533])),
        "switch (x & 3) { case 0: z += 2; break; case 2: z += 7; break; default: z += 3; }".into(),
    ];
    exprs.pick(&shapes)
}

/// Runs of characters, some of which touch or differ in one bit.
fn class(exprs: &mut Expressions) -> String {
    let (subject, count) = (exprs.pick(&["(x & 127)", "(uint8_t)x", "(int8_t)x"]), exprs.rng.usize(2..5));
    let run = |_| {
        let (low, length) = (exprs.pick(&[48, 58, 65, 91, 97, 99, 113]), exprs.pick(&[0, 9, 25, 25, 31]));
        format!("({subject} >= {low} && {subject} <= {})", low + length)
    };
    (0..count).map(run).collect::<Vec<_>>().join(" || ")
}

/// A struct with counters on both sides of an array. Some indices reach the counters, through a union.
fn queue(exprs: &mut Expressions) -> String {
    let places =
        ["q.item[q.tail++ % 4]", "q.item[q.tail++ & 3]", "q.all[1 + x % 4]", "q.all[x % 5]", "q.all[1 + x % 5]"];
    let (place, value, test) = (exprs.pick(&places), exprs.value(1), exprs.condition(1));
    let start = exprs.pick(&["__builtin_memset(&q, 0, sizeof q);", "__builtin_memcpy(&q, a, sizeof q);"]);
    let end = exprs.pick(&[
        "",
        "__builtin_memcpy(o, &q, sizeof q);",
        "__builtin_memcpy(o, q.all + 3, 12);",
        "z += q.wide[0] >> 7;",
    ]);
    format!(
        "union {{ struct {{ T head, item[4], tail; }}; T all[6]; uint64_t wide[3]; }} q; {start}
for (T i = 0; i < n; i++) {{ x = a[i]; if ({test}) {place} = {value}; else z += q.item[q.head++ % 4]; }}
{end} z += q.head * 3 + q.tail;\n"
    )
}
