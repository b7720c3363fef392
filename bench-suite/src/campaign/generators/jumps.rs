//! C that leaves a function by other ways than returning: `longjmp`, `asm goto`, computed `goto` and `musttail`. What
//! changes between `setjmp` and `longjmp` is volatile or not local, as C demands.

use fastrand::Rng;

use super::expressions::Expressions;
use super::several;

pub const PRELUDE: &str = "#include <setjmp.h>
static jmp_buf *handler;
static T cells[8];
static inline void check(T value) { if (value % 8 == 0) longjmp(*handler, 1 + (value & 8)); }
static OPAQUE void may_jump(T value) { if (value % 16 == 1) longjmp(*handler, 2); }
";

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["x", "y"]);
    let mut text = leaf(exprs, number);
    exprs.leaves = ["x", "y", "z", "out[0]", "cells[1]"].map(String::from).into();
    let (mut callee, count) = (format!("leaf{number}("), exprs.rng.u8(1..4));
    for level in 0..count {
        let name = format!("level{number}_{level}");
        let block = |exprs: &mut Expressions| several(exprs.rng.usize(1..4), || statement(exprs, &callee, 1));
        let (start, tried, handled) = (exprs.value(0).replace('z', "y"), block(exprs), block(exprs));
        let again = exprs.pick(&[String::new(), format!("if (y > 0 && y < 4) return {name}(out, z, y - 1);\n")]);
        let kind = exprs.pick(&["static", "static", "static inline", ""]);
        let body = if level + 1 == count || exprs.rng.bool() {
            format!(
                "volatile T z = 1;\nconst T kept = {start} * 3;\njmp_buf here, *outer = handler;\nhandler = &here;
if (setjmp(here) == 0) {{\n{tried}handler = outer;\n}} else {{\nhandler = outer;\nz += kept;\n{handled}}}\n"
            )
        } else {
            format!("T z = 1;\n{tried}{handled}")
        };
        text += &format!("{kind} T {name}(T *out, const T x, const T y) {{\n{body}{again}return x + z;\n}}\n");
        callee = format!("{name}(out, ");
    }
    format!(
        "{text}static void run{number}(void) {{
static T out[8];
for (volatile T round = 0; round < 24; round++) {{
jmp_buf top;
handler = &top;
if (setjmp(top) == 0) mix({callee}next(), round));
mix_bytes(out, sizeof out), mix_bytes(cells, sizeof cells), __builtin_memset(cells, 0, sizeof cells);
}}\n}}\n"
    )
}

/// A function of `x` and `y`. One that is `gnu_inline` has no copy to link with, so it must be inlined.
fn leaf(exprs: &mut Expressions, number: u64) -> String {
    let (one, other) = (exprs.value(2), exprs.value(2));
    let forced = exprs.pick(&["static", "static", "static ALWAYS", "extern ALWAYS __attribute__((gnu_inline))"]);
    match exprs.rng.u8(..12) {
        0 => format!(
            "{forced} T leaf{number}(T x, T y) {{
__asm__ goto(\"btl $1, %0; jc %l[set]\" : : \"r\"(x) : \"cc\" : set);\nreturn {one};\nset: return {other};\n}}\n"
        ),
        1 => format!(
            "NOINLINE T land{number}(T x, T y) {{ return {one}; }}
{forced} T leaf{number}(T x, T y) {{ __attribute__((musttail)) return land{number}({other}, y); }}\n"
        ),
        2..5 => format!(
            "static T leaf{number}(T x, T y) {{
static void *const steps[] = {{&&done, &&one, &&other}};\nT left = y & 7;
one: x = {one};\ngoto *steps[left ? left-- % 2 + 1 : 0];\nother: y = {other};\ngoto *steps[x & 1];\ndone: return x + y;\n}}\n"
        ),
        5..8 => format!(
            "static T leaf{number}(T x, T y) {{
T items[(y & 7) + 1];\nfor (T i = 0; i <= (y & 7); i++) items[i] = i + {one};\ncheck(x);\nreturn items[x % ((y & 7) + 1)];\n}}\n"
        ),
        _ => format!("{forced} T leaf{number}(T x, T y) {{ return {one}; }}\n"),
    }
}

/// `callee` is a call up to its last two arguments.
fn statement(exprs: &mut Expressions, callee: &str, depth: u32) -> String {
    let (value, place) = (exprs.value(1), exprs.pick(&["z", "out[0]", "out[0]", "cells[1]", "out[y & 7]"]));
    let block = |exprs: &mut Expressions| several(exprs.rng.usize(1..4), || statement(exprs, callee, depth - 1));
    match exprs.rng.u8(if depth == 0 { 0..8 } else { 0..11 }) {
        0 | 1 => format!("{}({value});\n", exprs.pick(&["check", "may_jump"])),
        2 | 3 => format!("{{ T result = {callee}{value}, y); {place} += result; }}\n"),
        8 | 9 => {
            format!("for (T i = 0; i < {}; i++) {{\n{place} += i;\n{}}}\n", exprs.pick(&["3", "(y & 7)"]), block(exprs))
        }
        10 => format!("if {} {{\n{}}}\n", exprs.condition(0), block(exprs)),
        _ => format!("{place} = {value};\n"),
    }
}
