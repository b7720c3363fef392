//! Loops whose vector forms could read or write too far: scans over sparse data, cursors, guarded and triangular nests,
//! and loops that are written with 128-bit vectors. The arrays touch pages that cannot be read, or else overlap each
//! other.

use fastrand::Rng;

use super::{pick, several};

/// Each array has a region of its own between two guard pages. Floats are never negative, so no NaN can arise.
pub const PRELUDE: &str = r"enum { PAGE = 4096, REGION = 16 * PAGE, SIDE = 40, STOP = 99 };
void *mmap(void *, unsigned long, int, int, int, long);
int mprotect(void *, unsigned long, int);
typedef char Bytes __attribute__((vector_size(16), aligned(1), may_alias));
typedef short Shorts __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint32_t Ints __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Longs __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Loose __attribute__((aligned(1), may_alias));
static OPAQUE char *region(int number) {
  static char *all;
  if (!all) {
    all = (char *)mmap(0, 3 * (REGION + PAGE) + PAGE, 0, 0x22, -1, 0) + PAGE;
    for (int i = 0; i < 3; i++) mprotect(all + i * (REGION + PAGE), REGION, 3);
  }
  return all + number * (REGION + PAGE);
}
static OPAQUE void mix_all(const void *bytes, unsigned long size) {
  for (unsigned long i = 0; i < size; i++) sum = (sum ^ sum >> 31) * 3 + ((const uint8_t *)bytes)[i];
}
";

const CALLS: usize = 12;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let kind = rng.u8(..10);
    let ty = match kind {
        0..4 => pick(rng, &["T", "T", "uint8_t", "uint16_t", "uint64_t", "float", "double"]),
        4..8 => pick(rng, &["T", "T", "float", "float", "double"]),
        _ => "T",
    };
    // The most elements that the body touches of each array, and the counts that it is called with.
    let counts = [1, 2, 7, 8, 9, 16, 17, 31, 32, 33, 40, 64, 65, 100, 257, 600];
    let (body, length, counts) = match kind {
        0..4 => (scan(rng, number), "n", &counts[..]),
        4 | 5 => (carried(rng), "2 * n + 32", &counts[..]),
        6 | 7 => (nest(rng), "SIDE * SIDE", &counts[..11]),
        _ => (vectors(rng), "8 * n", &counts[..15]),
    };
    // A nest seldom gets vectors unless its arrays are known to be apart.
    let (promise, layouts) =
        if matches!(kind, 6 | 7) && rng.bool() { ("restrict", &[0, 1][..]) } else { ("", &[0, 0, 0, 1, 2, 2][..]) };
    let calls = several(CALLS, || {
        let [near_b, near_c] = [(); 2].map(|()| pick(rng, &[0, 1, -1, 2, 3, -3, 4, -4, 5, 7, 8, -8, 9, 33, -40]));
        let (count, sparseness) = (pick(rng, counts), pick(rng, &[1, 2, 9, 40, 1000]));
        let (layout, step) = (pick(rng, layouts), pick(rng, &[1, 1, 1, 0]));
        format!("call{number}({count}, {sparseness}, {layout}, {near_b}, {near_c}, {step});\n")
    });
    format!(
        "#undef E\n#define E {ty}\nstatic E table{number}[600];
NOINLINE void kernel{number}(E *{promise} a, E *{promise} b, E *{promise} c, E *tail, int n, int beyond, int step) {{
E s = 1, t = 2, last = 0;\nint k = 0, run = 0;\n{body}mix_all(&s, sizeof s), mix_all(&t, sizeof t), mix_all(&last, sizeof last), mix(k * 999 + run);\n}}
static OPAQUE void call{number}(int n, int sparseness, int layout, int near_b, int near_c, int step) {{
int length = {length}, used = 0;\nE *arrays[3];
for (int i = 0; i < 3; i++) arrays[i] = layout == 0 ? (E *)(region(i) + REGION) - length : (E *)region(i);
if (layout == 2) arrays[0] += 64, arrays[1] = arrays[0] + near_b, arrays[2] = arrays[0] + near_c;
E *a = arrays[0], *b = arrays[1], *c = arrays[2];
for (int i = 0; i < length; i++) a[i] = next() % 90, c[i] = next() % 90;
for (int i = 0; i < length; i++) b[i] = next() % sparseness ? 0 : 1 + next() % 90;
for (int i = 0; i < 600; i++) table{number}[i] = b[i % length];
b[n - 1] = STOP;\nfor (int i = 0; i < n; i++) used += b[i] != 0;
kernel{number}(a, b, c, layout == 0 ? c + length - used : c, n, layout == 2 ? 0 : 64, step);
for (int i = 0; i < 3; i++) mix_all(arrays[i], length * sizeof(E));\nmix_all(table{number}, sizeof table{number});\n}}
static OPAQUE void run{number}(void) {{\n{calls}}}\n"
    )
}

/// A loop that mostly has nothing to do.
fn scan(rng: &mut Rng, number: u64) -> String {
    let table = format!("table{number}");
    let (from, at) = (pick(rng, &["b", "b", "b", &table]), pick(rng, &["i", "i", "i", "n - 1 - i", "i * step"]));
    let element = format!("{from}[{at}]");
    let test = pick(
        rng,
        &["X != 0", "X != last", "X > last", "X == STOP || X > 60", "X * t > c[i] * s", "X != 0 && c[i] > 9"],
    );
    let work = several(rng.usize(1..3), || {
        let statements = [
            "last = X;",
            "s = X, t = c[i] + 1, k = i;",
            "a[k++ % n] = X;",
            "mix(i + run), run = 0;",
            "if (i + 3 < n) F[i + 3] = X;",
            "for (int j = 0; j < run % 4 && j < n; j++) a[j] += 1;",
            "if (X > 80) break;",
            "s = s / 2 + X;",
        ];
        pick(rng, &statements).to_owned()
    });
    let (otherwise, is_cut_short) =
        (pick(rng, &["", "", " else run++;"]), from == "b" && at == "i" && rng.u8(..4) == 0);
    let text = match is_cut_short {
        // The count is too high, and only the data ends the loop in time.
        true => {
            "for (int i = 0; i < n + beyond; i++) if (X != 0) { if (X == STOP) break; s = s / 2 + X; }\n".to_owned()
        }
        false => format!("for (int i = 0; i < n; i++) if ({test}) {{ {work} }}{otherwise}\n"),
    };
    text.replace('X', &element).replace("F[", &format!("{from}["))
}

/// Values that pass from one iteration to a later one, and short loops and blocks.
fn carried(rng: &mut Rng) -> String {
    let (to, from) = (pick(rng, &["a", "a", "c"]), pick(rng, &["c", "c", "a"]));
    let head = pick(rng, &["int i = 0; i < n; i++", "int i = 0; i < n; i++", "int i = n - 1; i >= 0; i--"]);
    let each = |body: &str| format!("for ({head}) {{ {body} }}\n");
    let own = |text: &str| format!("E own[640] = {{3}};\n{}mix_all(own, sizeof own);\n", each(text));
    match rng.u8(..16) {
        0 => each(&format!("if (b[i] != 0) {to}[i] = tail[{}] + 1;", pick(rng, &["k++", "k++", "++k - 1"]))),
        1 => each("if (b[i] != 0) s = *tail++; else s = 5; a[i] = s;"),
        2 => each(&format!("{} if (b[i] != 0) s = {from}[i] + 1; {to}[i] = s + t;", pick(rng, &["", "t = s;"]))),
        3 => each(&format!("s += {}; {to}[i] = s + b[i];", pick(rng, &["2", "1", "0.25", "0.1", "40000"]))),
        4 => own("if (b[i] != 0) own[i + 1] = c[i] + 1; a[i] = own[i] + 2;"),
        5 => own(&format!(
            "E x = own[i]; if (b[i] != 0) own[i + 1] = c[i] + {}; s += x; a[i] = x;",
            pick(rng, &["1", "x"])
        )),
        6 => format!("for (int i = 0; i < {}; i++) {to}[i] = b[i] + {from}[i];\n", pick(rng, &[8, 12, 16, 32])),
        7 => {
            let terms: Vec<String> = (0..rng.u8(4..11)).map(|at| format!("(b[{at}] + (E)0.3) * c[{at}]")).collect();
            format!("s = {};\n", terms.join(" + "))
        }
        8 => {
            let slot = pick(rng, &["a[k++]", "*a++", "a[++k]"]);
            let (always, sometimes) = (format!("{slot} = c[i];"), format!("if (b[i] != 0) {slot} = b[i] + 7;"));
            each(&if rng.bool() { always + &sometimes } else { sometimes + &always })
        }
        9 => {
            each(&format!("if ({}) s {}= c[i] / (E)7;", pick(rng, &["b[i] != 0", "c[i] > 30"]), pick(rng, &["+", "-"])))
        }
        10 | 14 => each(pick(
            rng,
            &[
                "s += (c[i] / (b[i] + 3) + a[i] / (c[i] + 1)) * (b[i] + (E)0.1), a[i] = c[i] / 3;",
                "s = c[i] / (b[i] + 3) / 7 + s - a[i] / (c[i] + 1) / 9 - b[i] / (a[i] + 5) / (c[i] + 2) / 3 / 11;",
            ],
        )),
        13 => each(&format!("{to}[i] += b[i]; if ({from}[i] > 50) {to}[i] = 1, b[i] = {from}[i]; b[i] += 2;")),
        11 | 12 => {
            // From the array's last element or to its first, which both lie at a guard page.
            let fields =
                pick(rng, &["c[2 * i]", "c[2 * i + 33]", "c[2 * i] + c[2 * i + 1]", "(b[i] != 0 ? c[2 * i + 33] : 1)"]);
            let work = pick(rng, &["a[i] = x;", "k += x;", "if (x > 40) k += 2; else if (x > 9) k--;"]);
            format!("for (int i = n - 1; i >= 0; i--) {{ E x = {fields}; {work} }}\n")
        }
        _ => {
            let round = |addend| (0..4).map(|at| format!("a[{at}] = {from}[{at}] + {addend};\n")).collect::<String>();
            format!("{}s = b[1];\n{}", round("1"), round("s"))
        }
    }
}

/// A nest that goes down the columns of a square.
fn nest(rng: &mut Rng) -> String {
    let rows = pick(
        rng,
        &[
            "int j = 1; j < n; j++",
            "int j = 0; j < n; j++",
            "int j = 1; j < SIDE; j++",
            "int j = i; j < n; j++",
            "int j = 0; j <= i; j++",
            "int j = i; j < SIDE; j++",
        ],
    );
    let guard = pick(rng, &["", "", "if (b[i] != 0)", "if (b[SIDE * SIDE - n + i] == 0)", "if (i > 0)"]);
    let statements = [
        "A[j][i] = C[j][i] + 1;",
        "A[j][i] += C[j][i];",
        "t = t / 2 + C[j][i], A[j][i] = t;",
        "A[j][i] = A[j > 0 ? j - 1 : 0][i] / 2 + C[j][i];",
        "t = t / 2 + 3, b[j] = t, A[j][i] = t + C[j][i];",
        "if (C[j][i] > 40) A[j][i] = 7;",
        "A[j][i] = A[i][j] + 1;",
        "t += C[j][i];",
    ];
    let shifted = ["A[j][i - 1] = C[j][i] + 1;", "A[j][i] = C[j][i - 1u] + 1;"];
    let statement = if guard == "if (i > 0)" { pick(rng, &shifted) } else { pick(rng, &statements) };
    let hint = pick(rng, &["", "#pragma clang loop vectorize(enable)\n"]);
    let after = if statement.starts_with("t +=") { "a[i] = t;" } else { "" };
    format!(
        "E (*A)[SIDE] = (void *)a, (*C)[SIDE] = (void *)c;\n{hint}for (int i = 0; i < n; i++) {guard} {{\nE t = 1;\nfor ({rows}) {statement}\n{after}\n}}\n"
    )
}

/// A loop over 128-bit vectors.
fn vectors(rng: &mut Rng) -> String {
    let place = |rng: &mut Rng, array| {
        let at = pick(
            rng,
            &["4 * i + 4 * n", "4 * i + 4 * n", "4 * i", "4 * i", "8 * i", "8 * i + 4", "4 * (n - 1 - i)", "2 * i"],
        );
        format!("({array} + {at})")
    };
    let [x, y] = ["b", "c"].map(|array| match (rng.u8(..6), place(rng, array)) {
        (0, from) => format!("(Ints)(Longs){{*(Loose *){from}, 0}}"),
        (1, _) => format!("*(Ints *){}", place(rng, "a")),
        (_, from) => format!("*(Ints *){from}"),
    });
    let steps = several(rng.usize(2..7), || {
        let values = [
            "x + y * 77777",
            "x ^ y << step",
            "x + (T)step",
            "(Ints)(x > y) & y",
            "(Ints)__builtin_ia32_packuswb128((Shorts)x, (Shorts)y)",
            "(Ints)__builtin_ia32_pmaddwd128((Shorts)x, (Shorts)y)",
            "(Ints)__builtin_ia32_pmulhw128((Shorts)x, (Shorts)(y * 999))",
            "(Ints)__builtin_ia32_psadbw128((Bytes)x, (Bytes)y)",
            "(Ints)__builtin_ia32_psrlwi128((Shorts)x, step) + y",
            "__builtin_shufflevector(x, y, 1, 6, 3, 4)",
            "(Ints)__builtin_shufflevector((Bytes)x, (Bytes)y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)",
            "x + y[2]",
        ];
        format!("{} = {};\n", pick(rng, &["x", "x", "y"]), pick(rng, &values))
    });
    let second =
        if rng.u8(..4) == 0 { format!("*(Loose *){} = ((Longs)y)[0];\n", place(rng, "c")) } else { String::new() };
    let stored = format!("*(Ints *){} = x + y;", place(rng, "a"));
    let totals = [
        "z += x;",
        "z += x, z += y;",
        "z ^= x + y;",
        "z &= x | y;",
        "z |= x & y;",
        "z = z * 3 + x;",
        "z += x, y += z;",
    ];
    let end = match (rng.u8(..3), pick(rng, &totals)) {
        (0, _) => stored,
        (1, total) => total.to_owned(),
        (_, total) => format!("{total} {stored}"),
    };
    format!(
        "Ints z = {{n, -1, 5, -9}};\nfor (long i = 0; i < n; i++) {{\nInts x = {x}, y = {y};\n{steps}{end}\n{second}}}
s = z[0] + 3 * z[1], t = z[2] + 3 * z[3];\n"
    )
}
