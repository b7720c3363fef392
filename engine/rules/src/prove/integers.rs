//! Values as unsigned integers, where a solver can reason about wide products and quotients.
//!
//! What has no arithmetic meaning, such as most of `or`, is an unknown function. That keeps a proof valid, but a
//! counterexample may not be a real one.

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use super::{Meaning, Theory};

pub const INTEGERS: Theory = Theory {
    sort: |_| "Int".to_owned(),
    domain: |value, width| fits(value, width, false),
    number: |value, width| (value as u128 % (1 << width)).to_string(),
    compare,
    cast,
    binary,
    call,
};

fn fits(value: &str, width: u32, signed: bool) -> String {
    let below = if signed { 1u128 << (width - 1) } else { 0 };
    format!("(<= (- {below}) {value} {})", (1 << width) - below - 1)
}

fn read(value: &str, width: u32, signed: bool) -> String {
    if signed {
        format!("(ite (< {value} {}) {value} (- {value} {}))", 1u128 << (width - 1), 1u128 << width)
    } else {
        value.to_owned()
    }
}

/// The cases without a remainder are spelled out, since they are the ones that flags leave.
fn wrapped(exact: &str, width: u32) -> String {
    let size = 1u128 << width;
    format!("(let ((e {exact})) (ite (< (- {size}) e {size}) (ite (< e 0) (+ e {size}) e) (mod e {size})))")
}

/// A result for each power of two, chosen by the first `test` that holds.
fn by_power(width: u32, otherwise: String, case: impl Fn(u32, u128) -> [String; 2]) -> String {
    (0..width).rev().fold(otherwise, |rest, log| {
        let [test, result] = case(log, 1 << log);
        format!("(ite {test} {result} {rest})")
    })
}

/// Solvers give a division by zero no meaning but that of some function of the dividend.
fn unknown(tag: u8, x: &str, y: &str, width: u32) -> String {
    format!("(mod (div (+ {tag} (* 256 (+ {x} (* {} {y})))) 0) {})", 1u128 << width, 1u128 << width)
}

fn compare(predicate: Predicate, x: &str, y: &str, width: u32) -> String {
    let operator = match predicate.to_unsigned() {
        Predicate::Eq => "=",
        Predicate::Ne => "distinct",
        Predicate::Ult => "<",
        Predicate::Ule => "<=",
        Predicate::Ugt => ">",
        _ => ">=",
    };
    format!("({operator} {} {})", read(x, width, predicate.is_signed()), read(y, width, predicate.is_signed()))
}

fn cast(op: Opcode, x: &str, from: u32, to: u32) -> Meaning {
    let loses = |signed| format!("(not {})", fits(&read(x, from, signed), to, signed));
    let broken = match op {
        Opcode::Trunc if to < from => vec![(Flags::NUW, loses(false)), (Flags::NSW, loses(true))],
        Opcode::ZExt if to > from => vec![(Flags::NNEG, compare(Predicate::Slt, x, "0", from))],
        _ => Vec::new(),
    };
    (wrapped(&read(x, from, op == Opcode::SExt), to), broken)
}

fn binary(op: Opcode, x: &str, y: &str, width: u32) -> Meaning {
    let by_amount = |operator: &str, signed| {
        by_power(width, "0".to_owned(), |log, power| {
            [format!("(= {y} {log})"), format!("({operator} {} {power})", read(x, width, signed))]
        })
    };
    let too_far = (Flags::NONE, format!("(>= {y} {width})"));
    match op {
        Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => {
            let exact = |signed| match op {
                Opcode::Shl => by_amount("*", signed),
                _ => format!(
                    "({} {} {})",
                    ["+", "-", "*"][op as usize - Opcode::Add as usize],
                    read(x, width, signed),
                    read(y, width, signed)
                ),
            };
            let [stays_unsigned, stays_signed] = [false, true].map(|signed| fits(&exact(signed), width, signed));
            let value =
                format!("(ite {stays_signed} {} {})", wrapped(&exact(true), width), wrapped(&exact(false), width));
            let mut broken =
                vec![(Flags::NUW, format!("(not {stays_unsigned})")), (Flags::NSW, format!("(not {stays_signed})"))];
            broken.extend((op == Opcode::Shl).then_some(too_far));
            (format!("(ite {stays_unsigned} {} {value})", exact(false)), broken)
        }
        Opcode::LShr | Opcode::AShr => {
            let value = wrapped(&by_amount("div", op == Opcode::AShr), width);
            (value, vec![too_far, (Flags::EXACT, format!("(distinct 0 {})", by_amount("mod", false)))])
        }
        _ if op.is_int_division() => {
            let signed = matches!(op, Opcode::SDiv | Opcode::SRem);
            let (x, y) = (read(x, width, signed), read(y, width, signed));
            let towards_zero =
                |operator: &str| format!("(ite (< {x} 0) (- ({operator} (- {x}) {y})) ({operator} {x} {y}))");
            let value = towards_zero(if matches!(op, Opcode::UDiv | Opcode::SDiv) { "div" } else { "mod" });
            (wrapped(&value, width), vec![(Flags::EXACT, format!("(distinct 0 {})", towards_zero("mod")))])
        }
        Opcode::And => {
            let masked = |_, power: u128| [format!("(= {y} {})", power - 1), format!("(mod {x} {power})")];
            (by_power(width, unknown(op as u8, x, y, width), masked), Vec::new())
        }
        _ => (
            unknown(op as u8, x, y, width),
            vec![(Flags::DISJOINT, format!("(distinct 0 {})", binary(Opcode::And, x, y, width).0))],
        ),
    }
}

fn call(intrinsic: Intrinsic, args: &[&str], width: u32) -> Meaning {
    let x = args[0];
    let some_count = |least: u32| {
        format!("(+ {least} (mod {} {}))", unknown(128 + intrinsic as u8, x, "0", width), width + 1 - least)
    };
    let value = match intrinsic {
        Intrinsic::Ctpop => by_power(width, format!("(ite (= {x} 0) 0 {})", some_count(2)), |_, power| {
            [format!("(= {x} {power})"), "1".to_owned()]
        }),
        Intrinsic::Cttz => by_power(width, some_count(0), |log, power| [format!("(= {x} {power})"), log.to_string()]),
        _ => panic!("`{}` has no meaning in integers yet", intrinsic.name()),
    };
    (value, Vec::new())
}
