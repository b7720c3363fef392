//! A kernel that reads and writes through two pointers, `p` and `q`, which may overlap. It can be written as C, and it
//! can be traced, which tells whether a given call keeps the rules of effective types or of `restrict`.

use super::expressions::Expressions;

/// Each word of a fresh block is a small number both as floats and as a double, and has no effective type.
pub const PRELUDE: &str = "void *malloc(unsigned long);
static OPAQUE void *fresh_block(void) {
  static unsigned char *block;
  if (!block) block = malloc(4096);
  for (int i = 0; i < 512; i++) ((Word *)block)[i] = next() & 0x00ffffff00ffffff | 0x4000000040000000;
  return block;
}
static OPAQUE const char *choices(int period) {
  static char taken[128];
  for (int i = 0; i < 128; i++) taken[i] = period && i % period == 0;
  return taken;
}
static void *escaped;
static NOINLINE void *same(void *pointer) { return pointer; }
";

/// How many elements from its place a wide access covers.
pub const WIDE: i64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Read,
    Write,
    Update,
    /// Stores a value that a `memset` could.
    Clear,
    /// Reads [`WIDE`] elements as bytes, into a local of the other pointer's type.
    Pun,
}

#[derive(Clone, Copy)]
enum Index {
    Fixed(i64),
    Rising(i64),
    Falling,
    Stepped,
}

#[derive(Clone, Copy)]
struct Access {
    action: Action,
    /// 0 for `p`, 1 for `q`.
    pointer: usize,
    index: Index,
    is_conditional: bool,
}

pub struct Kernel {
    /// Before, in and after the loop.
    parts: [Vec<Access>; 3],
}

/// The arguments of a call. Places count elements from the start of the block.
#[derive(Clone, Copy)]
pub struct Call {
    pub places: [i64; 2],
    pub n: i64,
    pub step: i64,
    /// A conditional access runs in each iteration that is a multiple of this; never, if it is zero.
    pub period: i64,
}

impl Call {
    pub fn overlapping(exprs: &mut Expressions, n: i64) -> Self {
        let distance = exprs.pick(&[0, 0, 0, 0, 1, -1, 2, -3, 8, n, -n]);
        Self { places: [120, 120 + distance], n, step: exprs.pick(&[0, 0, 1]), period: exprs.pick(&[0, 0, 1, 2, 5]) }
    }

    pub fn apart(self) -> Self {
        Self { places: [120, 320], ..self }
    }
}

impl Kernel {
    pub fn new(exprs: &mut Expressions, actions: &[Action]) -> Self {
        let counts = [exprs.pick(&[0, 0, 1, 2]), exprs.pick(&[0, 1, 2, 2, 2, 2, 3, 4]), exprs.pick(&[0, 0, 1, 3])];
        let indices = [Index::Rising(0), Index::Rising(0), Index::Rising(1), Index::Falling, Index::Stepped];
        let mut access = || Access {
            action: exprs.pick(actions),
            pointer: exprs.rng.usize(..2),
            index: if exprs.rng.u8(..4) == 0 { Index::Fixed(exprs.pick(&[0, 0, 1])) } else { exprs.pick(&indices) },
            is_conditional: exprs.rng.u8(..5) == 0,
        };
        Self { parts: counts.map(|count| std::iter::repeat_with(&mut access).take(count).collect()) }
    }

    /// What a call does, in order: to which element, through which pointer.
    pub fn trace(&self, call: Call) -> Vec<(Action, usize, i64)> {
        let [before, body, after] = &self.parts;
        let rounds = [(before, 0)].into_iter().chain((0..call.n).map(|i| (body, i))).chain([(after, 0)]);
        let mut trace = Vec::new();
        for (part, i) in rounds {
            let is_taken = call.period != 0 && i % call.period == 0;
            for access in part.iter().filter(|access| is_taken || !access.is_conditional) {
                let index = match access.index {
                    Index::Fixed(index) => index,
                    Index::Rising(offset) => i + offset,
                    Index::Falling => call.n - i,
                    Index::Stepped => i * call.step,
                };
                trace.push((access.action, access.pointer, call.places[access.pointer] + index));
            }
        }
        trace
    }

    /// The body of a function of `p`, `q`, `c`, `n`, `step` and `y`. `pointers` has the ways to spell each of the two,
    /// and `puns` the functions that read a copy of what each points to.
    pub fn body(&self, exprs: &mut Expressions, pointers: [&[String]; 2], puns: [&str; 2]) -> String {
        let mut statement = |access: &Access| {
            let index = match access.index {
                Index::Fixed(index) => index.to_string(),
                Index::Rising(offset) => format!("i + {offset}"),
                Index::Falling => "n - i".into(),
                Index::Stepped => "i * step".into(),
            };
            let place = format!("{}[{index}]", exprs.pick(pointers[access.pointer]));
            let work = match access.action {
                Action::Read => format!("z {} (T)(S){place};", exprs.pick(&["+=", "+=", "^=", "= z * 3 +"])),
                Action::Write => format!("{place} = (S)({} & 1023);", exprs.value(1)),
                Action::Update => format!("{place} += 1;"),
                Action::Clear => format!("{place} = 0;"),
                Action::Pun => format!("z = z * 3 + {}(&{place}, 0);", puns[access.pointer]),
            };
            format!("{}{work}\n", if access.is_conditional { "if (c[i]) " } else { "" })
        };
        let [before, body, after] =
            self.parts.each_ref().map(|part| part.iter().map(&mut statement).collect::<String>());
        format!("T z = 0;\nint i = 0;\n{before}for (int i = 0; i < n; i++) {{\n{body}}}\n{after}return z;\n")
    }
}
