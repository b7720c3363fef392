//! A shared library, and a program that overrides some of its symbols. The file is compiled once for each, with
//! `LIBRARY` defined for the first. `INTERPOSES` is defined where the front end promises that any exported symbol may
//! be overridden; without it, only variables, weak symbols, and those that the library does not use by their exported
//! name may be.

use fastrand::Rng;

use super::expressions::Expressions;
use super::several;

/// What one symbol adds to each side, and an expression in `x` and `y` by which the library uses it.
struct Symbol {
    library: String,
    program: String,
    used: String,
}

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["x", "y"]);
    let symbols: Vec<Symbol> =
        (0..exprs.rng.u8(1..4)).map(|index| symbol(exprs, &format!("symbol{number}_{index}"))).collect();
    let library: String = symbols.iter().map(|symbol| &*symbol.library).collect();
    let program: String = symbols.iter().map(|symbol| &*symbol.program).collect();
    let uses: Vec<&str> = symbols.iter().map(|symbol| &*symbol.used).collect();
    let steps = several(exprs.rng.usize(2..5), || {
        let around = exprs.pick(&["", "", "for (T i = 0; i < (y & 3); i++) ", "if (x & 2) "]);
        let step = exprs.pick(&["x += @;", "x = x * 3 ^ @;", "(void)@;", "counter# = x;", "y += counter#;"]);
        format!("{around}{}\n", step.replace('@', exprs.pick(&uses)).replace('#', &number.to_string()))
    });
    format!(
        "#ifdef LIBRARY\nT counter{number};\n{library}T entry{number}(T x, T y) {{\n{steps}return x + y + {};\n}}
#else\nT counter{number} = 5, entry{number}(T, T);\n{program}static void run{number}(void) {{
for (T round = 0; round < 8; round++) mix(entry{number}(next(), round)), mix(counter{number});\n}}\n#endif\n",
        uses[0]
    )
}

fn symbol(exprs: &mut Expressions, name: &str) -> Symbol {
    let counter = name.replace("symbol", "counter");
    let counter = counter.split('_').next().unwrap_or_default();
    let (weak, hint) = (exprs.pick(&["", "", "__attribute__((weak))"]), exprs.pick(&["", "", "NOINLINE"]));
    let [ours, theirs] = [(); 2].map(|()| {
        let effect = exprs.pick(&[String::new(), format!("{counter} += y;")]);
        let depth = exprs.pick(&[0, 2]);
        format!("T {name}(T x, T y) {{ {effect} return {}; }}\n", exprs.value(depth))
    });
    let if_allowed = |text: String| if weak.is_empty() { format!("#ifdef INTERPOSES\n{text}#endif\n") } else { text };
    let (one, other) = (exprs.rng.u8(..), exprs.rng.u8(..));
    let (library, program, used) = match exprs.rng.u8(..7) {
        0 | 1 => {
            (format!("{weak} {hint} {ours}"), if_allowed(theirs), format!("{name}(x, {})", exprs.pick(&["y", "3"])))
        }
        // A hidden alias binds inside the library, whatever happens to the name of its target.
        2 => {
            let visibility = exprs.pick(&["hidden", "protected"]);
            let alias =
                format!("T own_{name}(T, T) __attribute__((alias(\"{name}\"), visibility(\"{visibility}\")));\n");
            (format!("{hint} {ours}{alias}"), theirs, format!("own_{name}(x, y)"))
        }
        // An exported alias can be overridden, though its target is local.
        3 => {
            let target = ours.replacen(name, &format!("own_{name}"), 1);
            let alias = format!("{weak} T {name}(T, T) __attribute__((alias(\"own_{name}\")));\n");
            (format!("static {hint} {target}{alias}"), if_allowed(theirs), format!("({name}(x, y) + own_{name}(1, 2))"))
        }
        4 => (
            format!("{weak} const T {name}[2] = {{1, {one}}};\nstatic T at_{name}(T i) {{ return {name}[i]; }}\n"),
            if_allowed(format!("const T {name}[2] = {{2, {other}}};\n")),
            format!("at_{name}({})", exprs.pick(&["1", "x & 1"])),
        ),
        5 => {
            let storage = exprs.pick(&["", "_Thread_local"]);
            let define = |value| format!("{storage} T {name} = {value};\n");
            (define(one), define(other), name.into())
        }
        // It may be absent.
        _ => {
            let program = exprs.pick(&[theirs, String::new()]);
            (format!("__attribute__((weak)) T {name}(T, T);\n"), program, format!("({name} ? {name}(x, y) : {one})"))
        }
    };
    Symbol { library, program, used }
}
