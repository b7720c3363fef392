//! Vector code whose constants differ by lane, mostly in just one. A fold that looks at one lane alone gets these wrong.
//! They are written as vectors, as rows of scalars that `slp-vectorizer` packs, and as loops that use their counter.

use fastrand::Rng;

use super::expressions::Expressions;
use super::{pick, several};

pub fn program(rng: &mut Rng, number: u64) -> String {
    let (bits, count) = pick(rng, &[(8, 16), (16, 8), (16, 16), (32, 4), (32, 8), (64, 2), (64, 4)]);
    let (rounds, depth) = (pick(rng, &["1", "n"]), rng.u32(1..4));
    let lanes = &mut Lanes { rng, bits, count, recent: None };
    let steps =
        several(lanes.rng.usize(1..4), || format!("{} = {};\n", pick(lanes.rng, &["x", "y"]), lanes.value(depth)));
    let shape = Expressions::over(rng, &["a[@]", "b[@]", "K", "K", "L"]).value(2);
    let [first, second] = [(); 2].map(|()| Lanes { rng, bits: 32, count: 8, recent: None }.numbers(u32::MAX.into()));
    let lane = |at: usize| {
        let text = format!("out[@] = {shape};\n").replace('@', &at.to_string());
        text.replace('K', &format!("(T){}", first[at])).replace('L', &format!("(T){}", second[at]))
    };
    let row: String = (0..8).map(lane).collect();
    let (counter, order) = (pick(rng, &["T", "uint64_t", "int64_t"]), pick(rng, &["<", "<=", "==", "!=", ">"]));
    let test = format!("(T)(({counter})i {order} ({counter})w)");
    let counted =
        Expressions::over(rng, &["(T)i", "(T)(i ^ w)", "(T)(i * i + w)", "(T)(k - i)", "a[i]", &test]).value(3);
    let (start, length) = (rng.u8(..3), pick(rng, &["n", "n", "10", "34"]));
    let text = format!(
        "typedef uint{bits}_t U# __attribute__((vector_size({size})));
typedef int{bits}_t I# __attribute__((vector_size({size})));
NOINLINE void vectors#(U# *all, T n) {{
  for (T i = 0; i < {rounds}; i++) {{ U# x = all[i], y = all[i + 1];\n{steps}all[i] = x + y; }}
}}
NOINLINE void row#(T *restrict out, const T *a, const T *b) {{\n{row}}}
NOINLINE void counted#(T *restrict out, const T *a, T k, uint64_t w, T n) {{
  for ({counter} i = {start}; i < {length}; i++) out[i] = {counted};
}}
static void run#(void) {{
  U# all[5]; T in[64], out[64] = {{0}};
  for (T round = 0; round < 6; round++) {{
    for (T i = 0; i < 5 * {count}; i++) all[i / {count}][i % {count}] = next() >> next() % 64;
    for (T i = 0; i < 64; i++) in[i] = next() >> next() % 64;
    vectors#(all, 4), mix_bytes(all, sizeof all);
    row#(out, in, in + 8), mix_bytes(out, 32);
    counted#(out, in, in[0], next() % 40 + (next() % 3 - 1 << (31 + round % 2)), next() % 64), mix_bytes(out, sizeof out);
  }}
}}\n",
        size = bits / 8 * count
    );
    text.replace('#', &number.to_string())
}

struct Lanes<'a> {
    rng: &'a mut Rng,
    bits: u32,
    count: u32,
    /// Many folds want two constants to be equal, so the last one comes again, give or take a lane.
    recent: Option<u64>,
}

impl Lanes<'_> {
    /// One for each lane, within a mask.
    fn numbers(&mut self, mask: u64) -> Vec<u64> {
        let sign = 1 << (self.bits - 1);
        let special = |rng: &mut Rng| pick(rng, &[0, 0, 1, 1, 2, 3, 4, 7, 8, 15, 255, sign - 1, sign, u64::MAX]);
        let usual = self.recent.filter(|_| self.rng.u8(..3) == 0).unwrap_or_else(|| special(self.rng));
        let (kind, odd_lane) = (self.rng.u8(..6), self.rng.u64(..u64::from(self.count)));
        self.recent = Some(usual);
        let number = |lane: u64| match kind {
            0 => usual.wrapping_add(lane),
            1 if lane > 0 => special(self.rng),
            2..=4 if lane == odd_lane => special(self.rng),
            _ => usual,
        };
        (0..u64::from(self.count)).map(number).map(|number| number & mask).collect()
    }

    /// Each lane has only the bits of `mask`, and is at least `least`.
    fn constant(&mut self, mask: u64, least: u64) -> String {
        let numbers = self.numbers(mask & u64::MAX >> (64 - self.bits));
        format!("(U#){{{}}}", numbers.iter().map(|&number| format!("{}u,", number.max(least))).collect::<String>())
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return pick(self.rng, &["x", "x", "y"]).into();
        }
        let (left, any) = (self.value(depth - 1), self.constant(u64::MAX, 0));
        let right = if self.rng.u8(..3) == 0 { self.value(depth - 1) } else { self.constant(u64::MAX, 0) };
        let (amount, ty) = (self.constant(u64::from(self.bits - 1), 0), pick(self.rng, &["U#", "I#"]));
        let test = format!("(U#)(({ty}){left} {} ({ty}){right})", pick(self.rng, &["<", "<=", ">", "==", "!="]));
        match self.rng.u8(..14) {
            0 => format!("({left} << {amount})"),
            1 => format!("(U#)(({ty}){left} >> ({ty}){amount})"),
            2 => format!("({left} << {amount} | {left} >> (-{amount} & {}))", self.bits - 1),
            3 => format!("(U#)(({ty}){left} {} ({ty}){})", pick(self.rng, &["/", "%"]), self.constant(127, 1)),
            4 => test,
            5 => format!("({test} & {any} | ~{test} & {left})"),
            6 => format!("(U#)__builtin_elementwise_{}(({ty}){left}, ({ty}){right})", pick(self.rng, &["min", "max"])),
            7 => format!(
                "(U#)__builtin_elementwise_{}_sat(({ty}){left}, ({ty}){right})",
                pick(self.rng, &["add", "sub"])
            ),
            8 => {
                let order = several(self.count as usize, || format!(", {}", self.rng.u32(..2 * self.count)));
                format!("__builtin_shufflevector({left}, ({right}){order})")
            }
            9 => format!("({any} - {left})"),
            _ => format!("({left} {} {right})", pick(self.rng, &["+", "-", "*", "&", "|", "^"])),
        }
    }
}
