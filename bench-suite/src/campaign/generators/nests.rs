//! Loops and nests for the vectorizers and the passes that reshape loops for them. Each kernel is called with arrays
//! that are apart and that overlap, with short and long counts, and with strides of either sign.

use fastrand::Rng;

use super::{pick, several};

/// No subscript strays further than `REACH` from its pointer. Floats are never negative, so no NaN can arise.
pub const PRELUDE: &str = r"enum { ROW = 48, REACH = 17000, ROOM = 6 * REACH };
void *malloc(unsigned long);
void free(void *);
static const uint8_t DIGITS[16] = {48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102};
static const uint32_t FEES[8] = {5, 1, 25, 0, 70000, 3, 9, 2};
static const uint16_t DAYS[4] = {31, 28, 1000, 30};
";

const CALLS: usize = 10;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let types = ["T", "T", "uint8_t", "uint8_t", "uint16_t", "uint64_t", "float", "float", "double"];
    let ty = pick(rng, &types);
    let is_float = matches!(ty, "float" | "double");
    let wide = if is_float || ty == "uint64_t" { ty } else { "T" };
    let arrays =
        pick(rng, &[["a", "b", "c"], ["a", "b", "c"], ["a", "b", "c"], ["v->a", "v->b", "c"], ["a", "a", "b"]]);
    let mut writer = Writer { rng, is_float, arrays, wide, columns_first: false };
    let body = if writer.rng.bool() { writer.nest() } else { writer.single() };
    let calls = several(CALLS, || call(rng, number));
    format!(
        "struct View{number} {{ {ty} *a, *b; long n; uint64_t hits; }};
NOINLINE void kernel{number}({ty} *a, {ty} *b, {ty} *c, struct View{number} *v, uint8_t *limit, int n, int m, int w, int step) {{
{wide} s = 1, t = 2, u = 3;\nint best = 0, last = 5, k = 0;\n{ty} *top = b, *out = a;\nint8_t low = 9;\nT bytes = 0;\n{body}\
{wide} results[6] = {{s, t, u, last + k + (out - a), best + (uint8_t)low + bytes, *top}};\nmix_bytes(results, sizeof results);\n}}
static OPAQUE void run{number}(void) {{
{ty} *room = malloc(ROOM * sizeof *room), *a = room + REACH, *b, *c;
uint32_t seed = next();
for (int i = 0; i < ROOM; i++) room[i] = (seed = seed * 1664525 + 1013904223) >> {};
struct View{number} v = {{0}};\n{calls}mix(v.hits);\nmix_bytes(room, ROOM * sizeof *room);\nfree(room);\n}}\n",
        if is_float { 24 } else { pick(rng, &[8, 16, 27]) }
    )
}

fn call(rng: &mut Rng, number: u64) -> String {
    let [b, c] = ["2 * REACH", "4 * REACH"].map(|apart| match rng.u8(..8) {
        0 => rng.i32(-9..10).to_string(),
        1 => pick(rng, &[0, 16, -16, 31, 33, -33, 48, -48, 49, 130, 400]).to_string(),
        _ => apart.to_owned(),
    });
    let [n, m] = [(); 2].map(|()| pick(rng, &[0, 1, 3, 7, 16, 17, 18, 19, 24, 32, 33, 40, 47, 48]));
    let long = pick(rng, &[64, 129, 256, 257, 300]);
    let [n, m] = pick(rng, &[[n, m], [n, m], [long, m], [long, m], [n, long]]);
    let w = pick(rng, &[48, 48, 48, 48, -48, n.min(48), m.min(48), 17, 1, 0]);
    let step = pick(rng, &[1, 1, 1, 1, -1, 0, 2, -3]);
    let limit = pick(rng, &["a + 20", "a - 1", "a + 3 * REACH"]);
    format!(
        "b = a + {b}, c = a + {c}, v.a = a, v.b = b, v.n = {n};
kernel{number}(a, b, c, &v, (uint8_t *)({limit}), {n}, {m}, {w}, {step});\n"
    )
}

struct Writer<'r> {
    rng: &'r mut Rng,
    is_float: bool,
    /// Most stores go to the first.
    arrays: [&'static str; 3],
    /// The type that values are computed in.
    wide: &'static str,
    /// Whether a nest mostly goes down columns.
    columns_first: bool,
}

/// Where a statement stands.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// In a loop that holds no other. Its accesses mostly move by this many elements.
    Single(&'static str),
    Outer,
    Inner,
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(self.rng, choices)
    }

    fn single(&mut self) -> String {
        let bound = self.pick(&["n", "n", "n", "n", "200", "v->n", "v->b - v->a + n & 255", "*limit"]);
        let head = match self.rng.u8(..8) {
            0 => "int i = n - 1; i >= 0; i--".to_owned(),
            1 => format!("long i = 1; i < ({bound}); i++"),
            _ => format!("int i = 0; i < ({bound}); i++"),
        };
        let stride = self.pick(&["1", "1", "1", "1", "1", "1", "1", "-1", "2", "3", "step", "step"]);
        let body = match self.rng.u8(..16) {
            4 => self.butterflies(),
            5 => self.recurrences(),
            2 => return self.chunks(),
            3 => return self.filter(),
            0 => self.unrolled(),
            1 => self.heavy_recurrence(),
            _ => several(self.pick(&[1, 1, 2, 2, 3]), || self.statement(Level::Single(stride))),
        };
        format!("for ({head}) {{\n{body}}}\n")
    }

    /// Pieces of a few elements, of which the last may be shorter.
    fn chunks(&mut self) -> String {
        let size = self.rng.u8(1..5);
        let statement = self.statement(Level::Single("1"));
        format!("for (long left = n, i = 0, at = 0; left; i++) {{
long size = MIN((unsigned long)left, {size});\nc[i] = b[at] + (size > 1 ? b[at + 1] : 7);\n{}at += size, left -= size;\n}}\n", if self.rng.bool() { "" } else { &statement })
    }

    /// An inner loop that skips elements.
    fn filter(&mut self) -> String {
        let statement = self.statement(Level::Single("1"));
        format!("{{\nint at = 0, i;\nouter:\nt = t;\nfor (;;) {{\nif (at == n) goto done;\ni = at++;\nif (b[i] < b[i + 1]) break;\n}}
do {{\n{statement}}} while (0);\ngoto outer;\ndone:;\n}}\n")
    }

    /// Like statements for neighbouring elements.
    fn unrolled(&mut self) -> String {
        let (factor, ahead) = (self.rng.i32(2..7), self.pick(&[0, 1, 1, 2, -1]));
        let ([to, other, _], from, is_transposed) = (self.arrays, pick(self.rng, &self.arrays), self.rng.bool());
        let line = |lane: i32| {
            let second = if is_transposed {
                format!("{} + i", lane % 2 * 4 + lane / 2)
            } else {
                format!("{factor} * i + {lane}")
            };
            format!("{to}[{factor} * i + {lane}] = {from}[{factor} * i + {}] + {other}[{second}];\n", lane + ahead)
        };
        (0..factor).map(line).collect()
    }

    /// Rounds of sums and differences, with the pairs a different distance apart in each.
    fn butterflies(&mut self) -> String {
        let (size, wide) = (self.pick(&[4, 8, 16]), self.wide);
        let ([to, ..], from) = (self.arrays, pick(self.rng, &self.arrays));
        let mut text: String =
            (0..size).map(|lane| format!("{wide} r0_{lane} = {from}[{size} * i + {lane}];\n")).collect();
        let (rounds, other) = (self.rng.u32(1..4), if self.is_float { "*" } else { "-" });
        for round in 1..=rounds {
            let (apart, before) = (1 << self.rng.u32(..u32::ilog2(size)), round - 1);
            for lane in 0..size {
                let (low, high, op) = (lane & !apart, lane | apart, if lane & apart == 0 { "+" } else { other });
                text += &format!("{wide} r{round}_{lane} = r{before}_{low} {op} r{before}_{high};\n");
            }
        }
        let turn = self.rng.u32(..size);
        let store = |lane| format!("{to}[{size} * i + {lane}] = MIN(r{rounds}_{}, 999);\n", lane ^ turn);
        text + &(0..size).map(store).collect::<String>()
    }

    /// Arrays that each go on from their own last element.
    fn recurrences(&mut self) -> String {
        let (level, [first, ..]) = (Level::Single("1"), self.arrays);
        let (second, back) = (self.pick(&["b", "c"]), self.pick(&["- 1", "- 1", "+ 1", "- 2"]));
        let (term, rest) = (self.load(level), several(self.pick(&[0, 0, 1]), || self.statement(level)));
        format!(
            "{first}[i] = {first}[i {back}] / 2 + {term};\n{second}[i] = {second}[i {back}] / 2 + {first}[i] / 4;\n{rest}"
        )
    }

    /// Much work that is free, and a little that is not.
    fn heavy_recurrence(&mut self) -> String {
        let level = Level::Single("1");
        let work = several(4, || format!("t = t / {} + {};\n", self.rng.u8(3..8), self.load(level)));
        let (first, place) = (self.load(level), self.place(level));
        let rest = self.pick(&["s += t;", "s += t, c[i] = s;", "c[(T)(t < 99 ? t : 99) & 15] += 1;"]);
        format!("t = {first};\n{work}{place} = t;\n{rest}\n")
    }

    fn nest(&mut self) -> String {
        self.columns_first = self.rng.bool();
        let [n, m] = self.pick(&[["n", "m"], ["n", "m"], ["n", "m"], ["40", "20"], ["n", "18"]]);
        let outer = self.pick(&[
            "int i = 0; i < N; i++",
            "int i = 0; i < N; i++",
            "int i = 1; i < N; i++",
            "int i = N - 1; i >= 0; i--",
        ]);
        let mut body = format!("s = {};\n", self.pick(&["0", "0", "0", "c[i]", "s"]));
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let heads = [
                "int j = 0; j < M; j++",
                "int j = 1; j < M; j++",
                "int j = M - 1; j > 0; j--",
                "int j = 0; j < i; j++",
            ];
            let inner =
                self.pick(&[heads[0], heads[0], heads[0], heads[1], heads[1], heads[2], heads[3]]).replace('M', m);
            body += &several(self.pick(&[0, 0, 1]), || self.statement(Level::Outer));
            body +=
                &format!("for ({inner}) {{\n{}}}\n", several(self.pick(&[1, 1, 2]), || self.statement(Level::Inner)));
        }
        if self.rng.bool() {
            body += &format!("{} = s;\n", self.place(Level::Outer));
        }
        format!("for ({}) {{\n{body}}}\n", outer.replace('N', n))
    }

    fn subscript(&mut self, level: Level) -> String {
        let shift = self.pick(&[0, 0, 0, 0, 0, 0, 0, 1, -1, -1, 2, -2, -4, -8, 5]);
        let row = self.pick(&["ROW", "ROW", "w"]);
        let plain = match level {
            Level::Single(_) if self.rng.u8(..8) == 0 => {
                self.pick(&["0", "n / 2", "n - i", "100 - i", "last", "i + m"]).to_owned()
            }
            Level::Single(stride) => format!("i * {stride}"),
            Level::Outer => self.pick(&["i", "i", "i", "i + 2 * ROW", "i * ROW", "i * ROW + i"]).to_owned(),
            Level::Inner => {
                let [down, along] = if self.columns_first { ["j", "i"] } else { ["i", "j"] };
                match self.rng.u8(..10) {
                    0 => "i".to_owned(),
                    1 | 2 => "j".to_owned(),
                    3 => format!("{along} * {row} + {down}"),
                    4 => format!("({down} + {}) * {row} + {along}", self.pick(&[-1, -1, 1])),
                    _ => format!("{down} * {row} + {along}"),
                }
            }
        };
        format!("{plain} + {shift}")
    }

    fn place(&mut self, level: Level) -> String {
        let array = self.arrays[pick(self.rng, &[0, 0, 0, 1, 2])];
        format!("{array}[{}]", self.subscript(level))
    }

    fn load(&mut self, level: Level) -> String {
        let (wide, array) = (self.wide, pick(self.rng, &self.arrays));
        format!("({wide}){array}[{}]", self.subscript(level))
    }

    fn value(&mut self, level: Level) -> String {
        let (x, y) = (self.load(level), self.load(level));
        match self.rng.u8(..if self.is_float { 6 } else { 14 }) {
            0 => x,
            1 | 2 => format!("({x} + {y}) / 2"),
            3 => format!("MIN({x}, {y})"),
            4 => format!("{x} / 4 + {}", self.pick(&["t", "s", "i", "1"])),
            5 => format!("{x} + {y}"),
            6 => format!("{x} * {y}"),
            7 => format!("({x} + {y} + 1) >> 1"),
            8 => format!("MIN({x} + {y}, {})", self.pick(&[255, 65535, 254])),
            9 => format!("({x} * 5 + {y}) {} {}", self.pick(&["/", "%"]), self.pick(&[3, 9, 255])),
            10 => format!("{}[{x} & 3]", self.pick(&["DIGITS", "FEES", "DAYS"])),
            11 => self.pick(&["DIGITS[X & 15]", "DIGITS[(uint8_t)X >> 4]", "FEES[X % 8]"]).replace('X', &x),
            12 => format!("({x} > {y} ? {x} - {y} : 0)"),
            _ => format!("({x} ^ {y})"),
        }
    }

    fn statement(&mut self, level: Level) -> String {
        let (place, value, other) = (self.place(level), self.value(level), self.load(level));
        let (test, order) = (format!("{other} < {}", self.load(level)), self.pick(&["<", ">", "<=", ">="]));
        if level == Level::Inner && !self.columns_first && self.rng.u8(..3) == 0 {
            return format!("{}[j] += {value};\n", self.arrays[0]);
        }
        let line = match self.rng.u8(..if matches!(level, Level::Single(_)) { 40 } else { 9 }) {
            0..=2 | 9 | 10 => format!("{place} = {value};"),
            3 | 4 => format!("{place} += {value};"),
            5 | 6 => format!("s += {value};"),
            7 => format!("{place} = t; t = {value};"),
            8 => format!("t = {value}; {place} = t;"),
            11 => format!("if ({test}) {place} = {value};"),
            12 => format!("if (b[i] {order} b[best]) best = i;"),
            13 => format!("top = b[i] {order} *top ? b + i : top;"),
            14 => format!("if ({test}) v->hits {};", self.pick(&["++", "+= i", "= i"])),
            15 => format!("if ({test}) c[7] += 1; else v->hits += 2;"),
            16 => format!("{place} = ({value}) + b[last]; last = i;"),
            17 => format!("if ({test}) a[k++] = {other};"),
            18 if self.is_float => {
                format!("u = __builtin_fmax{}(u, {other});", if self.wide == "float" { "f" } else { "" })
            }
            18 => format!("u = MAX(u, {other});"),
            19 => format!("k += {test};"),
            20 => format!("a[i] = a[i - {}] / 2 + {other};", self.pick(&[1, 2, 4, 4, 8, 16, 32])),
            21 => format!("if ({test}) {}[{}] = {other};", self.pick(&["a", "b", "c"]), self.pick(&["k++", "++k"])),
            22 => format!("if ({test}) *out++ = {value};"),
            23 => format!("u = {}(u, {other}); {place} = u;", self.pick(&["MIN", "MAX"])),
            24 => format!("if ({test} && {other} {order} u) u = {other}, last = i;"),
            25 => format!("{place} = {other} + b[i {}];", self.pick(&["/ 2", ">> 3", "/ 64", "% 4", "& 63", "& 1"])),
            26 => format!("{place} = i {} n - 1 ? {other} : {value};", self.pick(&["==", "!=", "<"])),
            27 => format!("bytes += (uint8_t)MIN({other}, 200);"),
            28 if !self.is_float => format!("s += __builtin_abs((uint8_t){other} - (uint8_t){});", self.load(level)),
            29 if !self.is_float => format!("s += (int16_t){other} * (int16_t){};", self.load(level)),
            30 if !self.is_float => {
                format!("if (__builtin_abs((int8_t){other}) {order} __builtin_abs(low)) low = {other}, last = i;")
            }
            31 => format!("{place} = (long)i & 2 ? {other} : ({})((float)(long)i / 2);", self.wide),
            32 => format!("{{ int d = {other} < 9; s += d; if ({test}) s += 1; }}"),
            33 => format!("{place} = (t + u) / 2; u = t; t = {value};"),
            34 => format!("k += (int8_t)({test} ? -1 : {other} == 5 ? 0 : 1) {order} 0;"),
            35 => format!(
                "{{ T d = 1; if ({test}) d = (uint8_t)i, c[i] = 1; bytes += d {order} 2 ? 5 : d < 256 ? d * 3 : 4; }}"
            ),
            36 => format!("if (({test} ? (c[i] = 2, {other} > 9) : (v->hits++, {value} == 4))) last = i;"),
            37 => "bytes += low & 2 ? (T)i : 3, low ^= 6;".to_owned(),
            38 if self.wide == "double" => {
                format!("{place} = __builtin_sqrt(__builtin_pow((int)MIN({other}, 999), 2));")
            }
            _ => format!("if ({other} == 7) break;"),
        };
        line + "\n"
    }
}
