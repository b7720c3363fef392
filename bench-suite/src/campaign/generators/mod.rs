//! The generators of programs. Each program is free of undefined behaviour, depends only on its number, and prints one
//! checksum. Many share a file, since starting a compiler costs more than compiling one of them.

mod accesses;
mod blocks;
mod exceptions;
mod exits;
mod expressions;
mod families;
mod geometry;
mod idioms;
mod jumps;
mod lanes;
mod libraries;
mod margins;
mod neighbours;
mod nests;
mod records;
mod restrict;
mod retyping;
mod rust;
mod statics;
mod switches;

use std::ops::Range;

use fastrand::Rng;

use super::front_end::Language;

pub struct Generator {
    pub name: &'static str,
    pub language: Language,
    /// Its weight when programs are dealt out. Those that are slow to judge have less.
    pub share: u64,
    pub programs_per_file: u64,
    prelude: &'static str,
    /// Defines `run` followed by the number, and gives all its other names that number too.
    program: fn(&mut Rng, u64) -> String,
}

const fn generator(
    name: &'static str,
    language: Language,
    [share, programs_per_file]: [u64; 2],
    prelude: &'static str,
    program: fn(&mut Rng, u64) -> String,
) -> Generator {
    Generator { name, language, share, programs_per_file, prelude, program }
}

pub static GENERATORS: [Generator; 18] = [
    generator("families", Language::C, [2, 20], families::PRELUDE, families::program),
    generator("retyping", Language::C, [4, 50], accesses::PRELUDE, retyping::program),
    generator("restrict", Language::C, [4, 50], accesses::PRELUDE, restrict::program),
    generator("exceptions", Language::Cpp, [3, 50], exceptions::PRELUDE, exceptions::program),
    generator("jumps", Language::C, [3, 50], jumps::PRELUDE, jumps::program),
    generator("switches", Language::C, [2, 50], "", switches::program),
    generator("libraries", Language::SharedC, [3, 50], "", libraries::program),
    generator("idioms", Language::C, [3, 50], idioms::PRELUDE, idioms::program),
    generator("exits", Language::C, [3, 50], exits::PRELUDE, exits::program),
    generator("nests", Language::C, [3, 25], nests::PRELUDE, nests::program),
    generator("margins", Language::C, [3, 25], margins::PRELUDE, margins::program),
    generator("neighbours", Language::C, [3, 25], neighbours::PRELUDE, neighbours::program),
    generator("records", Language::C, [3, 50], records::PRELUDE, records::program),
    generator("geometry", Language::C, [2, 25], geometry::PRELUDE, geometry::program),
    generator("statics", Language::C, [3, 50], statics::PRELUDE, statics::program),
    generator("blocks", Language::C, [2, 25], blocks::PRELUDE, blocks::program),
    generator("lanes", Language::C, [3, 25], "", lanes::program),
    generator("rust", Language::Rust, [1, 25], rust::PRELUDE, rust::program),
];

/// What C and C++ programs share. No optimizer looks into an `OPAQUE` function.
const C_PRELUDE: &str = r#"#include <stdint.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define OPAQUE __attribute__((noinline, optnone, no_instrument_function))
#define NOINLINE __attribute__((noinline))
#define ALWAYS inline __attribute__((always_inline))
typedef uint64_t __attribute__((may_alias)) Word;
typedef uint32_t T;
typedef int32_t S;
static uint64_t sum, state;
static OPAQUE uint64_t next(void) {
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}
static OPAQUE void mix(uint64_t result) { sum = (sum ^ sum >> 31) * 31 + result; }
static OPAQUE void mix_bytes(const void *bytes, unsigned long size) {
  for (unsigned long i = 0; i < size / 8; i++) sum = (sum ^ sum >> 31) * 3 + ((const Word *)bytes)[i];
}
static OPAQUE long hide(long value) { return value; }
#ifndef LIBRARY
#ifdef __cplusplus
extern "C" {
#endif
int printf(const char *, ...);
static volatile int was_entered;
OPAQUE void __cyg_profile_func_enter(void *function, void *site) { was_entered = 1; }
OPAQUE void __cyg_profile_func_exit(void *function, void *site) {}
static OPAQUE void report(unsigned long number) { printf("%lu: %lx %d\n", number, sum, was_entered), sum = state = 0; }
#ifdef __cplusplus
}
#endif
#endif
"#;

impl Generator {
    pub fn file(&self, numbers: Range<u64>) -> String {
        let program = |number| (self.program)(&mut Rng::with_seed(number), number);
        let programs: String = numbers.clone().map(program).collect();
        let calls: String = numbers.map(|number| format!("  run{number}(); report({number});\n")).collect();
        let prelude = self.prelude;
        match self.language {
            Language::Rust => format!("{prelude}{programs}fn main() {{\n  silence_panics();\n{calls}}}\n"),
            _ => format!("{C_PRELUDE}{prelude}{programs}#ifndef LIBRARY\nint main(void) {{\n{calls}}}\n#endif\n"),
        }
    }
}

/// The texts of `count` calls of `make`, joined.
fn several(count: usize, make: impl FnMut() -> String) -> String {
    std::iter::repeat_with(make).take(count).collect()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
