//! C programs that are aimed at the five families: loops of every shape, recursions with accumulators, and state
//! machines. Each is free of undefined behaviour, and prints one checksum over many lengths and overlaps.

use fastrand::Rng;

use super::expressions::Expressions;

/// A kernel's `n` is at most 70, and its pointers start at most 140 elements into arrays of 1,024.
pub const PRELUDE: &str = "static Word pools[3][1024];
static const int lengths[] = {0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 70};
static const int distances[] = {0, 1, -1, 2, 3, -4, 7, 8, -8, 16, 31, -33, 70};
static OPAQUE void fill(int round) {
  for (int i = 0; i < 3 * 1024; i++) pools[i / 1024][i % 1024] = next() & (round % 3 ? ~0ul : 0x0303030303030303u);
}
";

pub fn program(rng: &mut Rng, number: u64) -> String {
    let bits = if rng.u8(..4) == 0 { 64 } else { 32 };
    let mut exprs = Expressions { rng, bits, leaves: vec!["x".into(), "y".into()], helper: None };
    let types = ["uint8_t", "int8_t", "uint16_t", "int16_t", "uint32_t", "uint32_t", "int32_t", "uint64_t"];
    let (element, other) = (exprs.pick(&types), exprs.pick(&types));
    let (overlaps, is_restricted) = exprs.pick(&[(true, false), (false, true), (false, false)]);
    let (promise, helper) = (if is_restricted { "restrict" } else { "" }, exprs.value(2));
    exprs.helper = Some(format!("helper{number}"));
    let (recursion, body) = match exprs.rng.u8(..10) {
        0 | 1 => (recursion(&mut exprs, number), format!("x = recur{number}(a, n, x, y);")),
        2 => (String::new(), machine(&mut exprs)),
        3 => (String::new(), lanes(&mut exprs)),
        _ => (String::new(), (0..exprs.rng.u8(1..3)).map(|_| nest(&mut exprs)).collect()),
    };
    let second = if overlaps { "(E *)pools[0] + 70 + distances[round % 13]" } else { "(E *)pools[1] + 70" };
    let linkage = exprs.pick(&["", "", "static"]);
    format!(
        "#define T uint{bits}_t\n#define S int{bits}_t\n#define E {element}\n#define F {other}
static inline T helper{number}(T x, T y) {{ return {helper}; }}
{recursion}{linkage} T kernel{number}(E *{promise} a, E *{promise} b, F *{promise} c, int n, T x, T y) {{
T z = 0;\n{body}\nreturn x + 3 * y + 5 * z;\n}}
static void run{number}(void) {{
  for (int round = 0; round < 36; round++) {{
    fill(round);
    T x = next() >> round % 4 * 20, y = next() >> round % 5 * 15;
    mix(kernel{number}((E *)pools[0] + 70, {second}, (F *)pools[2] + 70, lengths[round % 18], x, y));
    mix_bytes(pools, sizeof pools);
  }}
}}
#undef T\n#undef S\n#undef E\n#undef F\n"
    )
}

/// An element of one of the arrays, for a counter from 0 to 71.
fn element(exprs: &mut Expressions, counter: &str) -> String {
    let (array, offset) = (exprs.pick(&["a", "a", "b", "b", "c"]), exprs.pick(&[0, 0, 0, 0, 1, 2, -1, 4, 9]));
    match exprs.rng.u8(..16) {
        0 | 1 => format!("{array}[{} * (int){counter} + {offset}]", exprs.rng.u8(2..5)),
        2 => format!("{array}[n - (int){counter} + {offset}]"),
        3 => format!("{array}[{offset}]"),
        4 => format!("{array}[c[{counter}] & 63]"),
        _ => format!("{array}[(long){counter} + {offset}]"),
    }
}

fn header(exprs: &mut Expressions, counter: &str) -> String {
    let (ty, limit) = (
        exprs.pick(&["int", "int", "long", "unsigned", "uint64_t", "uint8_t", "short"]),
        exprs.pick(&["n", "n", "n", "3", "8", "16", "37"]),
    );
    let (start, step) = (exprs.pick(&[0, 0, 0, 1, 3]), exprs.pick(&[1, 1, 1, 1, 2, 3]));
    match exprs.rng.u8(..8) {
        0 => format!("for ({ty} {counter} = {limit}; {counter}-- > 0;)"),
        1 => format!("for (int {counter} = {limit}; {counter} >= {start}; {counter} -= {step})"),
        2 => format!("for ({ty} {counter} = 0; {counter} != {limit}; {counter}++)"),
        3 => format!("for ({ty} {counter} = {start}; {counter} <= {limit}; {counter} += {step})"),
        _ => format!("for ({ty} {counter} = {start}; {counter} < {limit}; {counter} += {step})"),
    }
}

fn statement(exprs: &mut Expressions, counter: &str, depth: u32) -> String {
    let (value, place, scalar) = (exprs.value(2), element(exprs, counter), exprs.pick(&["x", "z", "z"]));
    match exprs.rng.u8(..20) {
        0..4 => format!("{scalar} {}= {value};\n", exprs.pick(&["+", "+", "-", "^", "|", "&", "*"])),
        4 => format!(
            "{scalar} = {}(({1}){scalar}, ({1}){value});\n",
            exprs.pick(&["MIN", "MAX"]),
            exprs.pick(&["T", "S"])
        ),
        5 => format!("{scalar} = {scalar} * {} + {value};\n", exprs.pick(&[0, 2, 31])),
        6 => format!("y = {value};\n"),
        7 => format!(
            "if {} {{ z = {counter}; {} }}\n",
            exprs.condition(1),
            exprs.pick(&["", "break;", "return x;", "continue;"])
        ),
        8..11 if depth > 0 => {
            let otherwise = if exprs.rng.bool() { statement(exprs, counter, depth - 1) } else { String::new() };
            format!("if {} {{\n{}}} else {{\n{otherwise}}}\n", exprs.condition(1), statement(exprs, counter, depth - 1))
        }
        11 => format!("{place} = (T){place} + {value};\n"),
        12 => format!("{place} = (int)((float)({value} & 1023) * 0.75f + (float)({} & 255));\n", exprs.value(1)),
        _ => format!("{place} = {value};\n"),
    }
}

/// Mostly what a loop may read without depending on its last round.
fn read_at(exprs: &mut Expressions, counters: &[&str]) {
    exprs.leaves = vec!["y".into(), exprs.pick(&["y", "y", "x", "z"]).into()];
    for counter in counters {
        let elements = [(); 3].map(|()| format!("(T){}", element(exprs, counter)));
        exprs.leaves.extend([elements.clone(), elements].concat().into_iter().chain([format!("(T){counter}")]));
    }
}

fn nest(exprs: &mut Expressions) -> String {
    read_at(exprs, &["i"]);
    let mut body: String = (0..exprs.pick(&[1, 1, 2, 3])).map(|_| statement(exprs, "i", 2)).collect();
    match exprs.rng.u8(..8) {
        0 => {
            read_at(exprs, &["i", "j"]);
            body += &format!("{} {{\n{}}}\n", header(exprs, "j"), statement(exprs, "j", 1));
        }
        1 => {
            exprs.leaves.extend(["(T)b[8 * j + i]".into(), "(T)j".into()]);
            body = format!("T t = y;\n{} t += {};\na[i] = t;\n", header(exprs, "j"), exprs.value(2));
        }
        // Arithmetic alone may have a closed form.
        2 => {
            exprs.leaves = ["(T)i", "(T)i * (T)i", "y", "(T)n", "x"].map(String::from).into();
            body = format!("z += {}; x += {};\n", exprs.value(1), exprs.pick(&["y", "1", "(T)i"]));
        }
        _ => {}
    }
    format!("{} {{\n{body}}}\n", header(exprs, "i"))
}

/// Like statements side by side, in a straight line or round a loop.
fn lanes(exprs: &mut Expressions) -> String {
    exprs.leaves = ["(T)a[@]", "(T)b[@]", "(T)c[@]", "(T)b[#]", "v[@]", "v[#]", "y"].map(String::from).into();
    let (count, shift, target) = (exprs.pick(&[2, 4, 4, 8]), exprs.rng.usize(1..4), exprs.pick(&["a[@]", "v[@]"]));
    let each = |pattern: &str| -> String {
        let lane =
            |lane: usize| pattern.replace('@', &lane.to_string()).replace('#', &((lane + shift) % count).to_string());
        (0..count).map(lane).collect()
    };
    let step = each(&format!("{target} = {};\n", exprs.value(2)));
    let around = exprs.pick(&["", "if (x & 1)", "for (int i = 0; i < n; i++, b++)"]);
    format!(
        "T v[{count}];\n{}{around} {{\n{step}}}\n{}",
        each("v[@] = c[@];\n"),
        each(exprs.pick(&["z += v[@];\n", "b[@] = v[@];\n"]))
    )
}

fn machine(exprs: &mut Expressions) -> String {
    read_at(exprs, &["i"]);
    let states = exprs.rng.u8(2..6);
    let case = |state| {
        let [one, other] = [(); 2].map(|()| exprs.rng.u8(..=states));
        let (work, test, end) = (statement(exprs, "i", 1), exprs.condition(1), exprs.pick(&["break;", "break;", ""]));
        format!("case {state}: {work} if {test} state = {one}; else state = {other}, flag = {}; {end}\n", one % 2)
    };
    let cases: String = (0..states).map(case).collect();
    let after = statement(exprs, "i", 1);
    format!(
        "int state = 0;\nfor (int i = 0; i < n; i++) {{\nint flag = 0;\nswitch (state) {{\n{cases}default: state = y % 2;\n}}\nif (flag) {after}}}\nz += state;"
    )
}

fn recursion(exprs: &mut Expressions, number: u64) -> String {
    exprs.leaves = ["x", "y", "(T)n", "(T)a[n]"].map(String::from).into();
    let again = |exprs: &mut Expressions| {
        let call =
            format!("recur{number}(a, n - {}, {}, {})", exprs.rng.u8(1..3), exprs.value(1), exprs.pick(&["y", "x"]));
        let (other, amount) = (exprs.value(1), exprs.rng.u8(1..6));
        let combined = match exprs.rng.u8(..8) {
            0 => "r".into(),
            1 => format!("r {} {amount}", exprs.pick(&["<<", ">>"])),
            2 => format!("(S)r >> {amount}"),
            3 => format!("{} * r + {other}", exprs.value(0)),
            4 => format!("{}(r, {other})", exprs.pick(&["MIN", "MAX"])),
            _ => format!("{other} {} r", exprs.pick(&["+", "-", "*", "^", "&", "|"])),
        };
        format!("{{ {}T r = {call}; return {combined}; }}", exprs.pick(&["", "", "", "a[n + 1] = x; "]))
    };
    let (base, stop, early) = (exprs.value(1), exprs.condition(1), exprs.value(0));
    let early = if exprs.rng.bool() { format!("if (n < 9 && {stop}) return {early};\n") } else { String::new() };
    let branch = if exprs.rng.bool() { format!("if {} {}\n", exprs.condition(1), again(exprs)) } else { String::new() };
    format!(
        "static T recur{number}(E *a, int n, T x, T y) {{\nif (n <= 0) return {base};\n{early}{branch}{}\n}}\n",
        again(exprs)
    )
}
