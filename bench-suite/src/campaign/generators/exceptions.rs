//! C++ functions that throw through each other, with destructors that read and write locals, handlers that rethrow,
//! and objects on the heap.

use fastrand::Rng;

use super::expressions::Expressions;
use super::several;

pub const PRELUDE: &str = "struct Error { T code; };
struct Worse : Error { Worse(T code) : Error{code} {} ~Worse() { mix(code); } };
struct Logs { T &seen; ~Logs() { mix(seen); } };
struct Bumps { T *place, by; ~Bumps() { *place = *place * 3 + by; } };
struct Box {
  T *item;
  Box(T value) : item(new T(value)) {}
  Box(const Box &other) : item(new T(*other.item + 1)) {}
  ~Box() { delete item; }
};
static inline void check(T value) { if (value % 8 == 0) throw Error{value}; }
struct Picky { Box box; Picky(T value) : box(value) { check(value); } ~Picky() { mix(*box.item); } };
struct Shape { virtual T area(T) const = 0; virtual ~Shape() {} };
struct Square : Shape { T side; Square(T side) : side(side) {} T area(T x) const { return side * side + x; } };
struct Brittle : Shape { T area(T x) const { check(x); return x / 2; } ~Brittle() { mix(1); } };
static T cells[8];
static OPAQUE void may_throw(T value) { if (value % 16 == 1) throw (int)value; }
";

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["x", "y", "z", "out[0]", "cells[1]"]);
    let (mut text, count) = (String::new(), exprs.rng.u64(1..4));
    for level in 0..count {
        let callee = (level > 0).then(|| format!("level{number}_{}", level - 1));
        let kind = exprs.pick(&["static", "static", "inline", "static ALWAYS", "static NOINLINE", ""]);
        let body = several(exprs.rng.usize(2..4), || statement(exprs, callee.as_deref(), 2));
        text += &format!("{kind} T level{number}_{level}(T *out, T x, T y) {{\nT z = 1;\n{body}return x + z;\n}}\n");
    }
    format!(
        "{text}static void run{number}() {{
for (T round = 0; round < 24; round++) {{
T out[8] = {{round}};
try {{ mix(level{number}_{}(out, next(), round)); }} catch (const Error &error) {{ mix(error.code); }} catch (int code) {{ mix(code); }}
mix_bytes(out, sizeof out), mix_bytes(cells, sizeof cells), __builtin_memset(cells, 0, sizeof cells);
}}\n}}\n",
        count - 1
    )
}

fn statement(exprs: &mut Expressions, callee: Option<&str>, depth: u32) -> String {
    let (value, local) = (exprs.value(1), exprs.pick(&["x", "z", "z"]));
    let place = exprs.pick(&["x", "z", "out[0]", "out[1]", "cells[1]", "out[y & 7]"]);
    let block = |exprs: &mut Expressions| several(exprs.rng.usize(1..3), || statement(exprs, callee, depth - 1));
    match (exprs.rng.u8(if depth == 0 { 0..10 } else { 0..22 }), callee) {
        (0 | 1, _) => format!("{}({value});\n", exprs.pick(&["check", "may_throw"])),
        (2, _) => {
            let leave = exprs.pick(&["throw Worse(x)", "throw (int)z", "return z"]);
            format!("if ({value} % 4 == 0) {leave};\n")
        }
        (3..6, Some(callee)) => format!("{{ T result = {callee}(out, {value}, y); {local} += result; }}\n"),
        (6, _) => format!("{{ Box one({value}), two = one; check(y); {local} ^= *two.item; }}\n"),
        (7, _) => format!(
            "{{ Square square(y); Brittle brittle; {local} += (x & 1 ? (Shape &)square : brittle).area({value}); }}\n"
        ),
        (10..13, _) => {
            let handler = exprs.pick(&["const Error &error", "Worse error", "int", "..."]);
            let (tried, handled) = (block(exprs), block(exprs));
            format!("try {{\n{tried}}} catch ({handler}) {{\n{handled}{}}}\n", exprs.pick(&["", "", "throw;\n"]))
        }
        (13 | 14, _) => format!("{{\nLogs logs{{{place}}};\n{}}}\n", block(exprs)),
        (15 | 16, _) => format!("{{\nBumps bumps{{&{place}, {value}}};\n{}}}\n", block(exprs)),
        (17, _) => format!("{{\nPicky picky[2] = {{{value}, y}};\n{}}}\n", block(exprs)),
        (18 | 19, _) => {
            let leave = exprs.pick(&["", "if (z & 2) break;\n", "if (x & 1) continue;\n"]);
            format!(
                "for (T i = 0; i < {}; i++) {{\n{place} += i;\n{leave}{}}}\n",
                exprs.pick(&["3", "(y & 7)"]),
                block(exprs)
            )
        }
        (20, _) => format!("if {} {{\n{}}} else {{\n{}}}\n", exprs.condition(0), block(exprs), block(exprs)),
        (21, _) => format!("{{ T result = [&]() -> T {{\n{}return z;\n}}(); x += result; }}\n", block(exprs)),
        _ => format!("{place} = {value};\n"),
    }
}
