//! Values as bit vectors. This is exact, so a counterexample is a real one.

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use super::{Meaning, Theory, join};

pub const BIT_VECTORS: Theory = Theory {
    sort: |width| format!("(_ BitVec {width})"),
    domain: |_, _| "true".to_owned(),
    number,
    compare,
    cast,
    binary,
    call,
};

/// The same, with a left shift spelled as a product, so that it can be reordered with others.
pub const PRODUCTS: Theory = Theory {
    binary: |op, x, y, width| match binary(op, x, y, width) {
        (_, broken) if op == Opcode::Shl => (format!("(bvmul {x} (bvshl {} {y}))", number(1, width)), broken),
        meaning => meaning,
    },
    ..BIT_VECTORS
};

fn number(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & (u128::MAX >> (128 - width)))
}

fn resize(value: &str, from: u32, to: u32, signed: bool) -> String {
    match to.checked_sub(from) {
        Some(extra) => format!("((_ {}_extend {extra}) {value})", if signed { "sign" } else { "zero" }),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}

fn compare(predicate: Predicate, x: &str, y: &str, _width: u32) -> String {
    match predicate {
        Predicate::Eq => format!("(= {x} {y})"),
        Predicate::Ne => format!("(distinct {x} {y})"),
        _ => format!("(bv{} {x} {y})", predicate.name()),
    }
}

fn cast(op: Opcode, x: &str, from: u32, to: u32) -> Meaning {
    let value = resize(x, from, to, op == Opcode::SExt);
    let loses = |signed| format!("(distinct {x} {})", resize(&value, to, from, signed));
    let broken = match op {
        Opcode::Trunc if to < from => vec![(Flags::NUW, loses(false)), (Flags::NSW, loses(true))],
        Opcode::ZExt if to > from => vec![(Flags::NNEG, format!("(bvslt {x} {})", number(0, from)))],
        _ => Vec::new(),
    };
    (value, broken)
}

fn binary(op: Opcode, x: &str, y: &str, width: u32) -> Meaning {
    let name = op.name();
    let value = format!("(bv{name} {x} {y})");
    let overflows = |signed| {
        let wide = |value: &str| resize(value, width, if op == Opcode::Mul { 2 * width } else { width + 1 }, signed);
        format!("(distinct {} (bv{name} {} {}))", wide(&value), wide(x), wide(y))
    };
    let not_undone_by = |inverse: &str| format!("(distinct {x} (bv{inverse} {value} {y}))");
    let too_far = (Flags::NONE, format!("(bvuge {y} {})", number(width.into(), width)));
    let broken = match op {
        Opcode::Add | Opcode::Sub | Opcode::Mul => vec![(Flags::NUW, overflows(false)), (Flags::NSW, overflows(true))],
        Opcode::Shl => vec![too_far, (Flags::NUW, not_undone_by("lshr")), (Flags::NSW, not_undone_by("ashr"))],
        Opcode::LShr | Opcode::AShr => vec![too_far, (Flags::EXACT, not_undone_by("shl"))],
        Opcode::UDiv | Opcode::SDiv => vec![(Flags::EXACT, not_undone_by("mul"))],
        Opcode::Or => vec![(Flags::DISJOINT, format!("(distinct (bvand {x} {y}) {})", number(0, width)))],
        _ => Vec::new(),
    };
    (value, broken)
}

fn call(intrinsic: Intrinsic, args: &[&str], width: u32) -> Meaning {
    let (x, y) = (args[0], args[args.len().min(2) - 1]);
    let pick = |predicate| format!("(ite {} {x} {y})", compare(predicate, x, y, width));
    let bit = |index: u32| format!("((_ extract {index} {index}) {x})");
    let first_set = |position: &dyn Fn(u32) -> u32| {
        let otherwise = number(width.into(), width);
        (0..width).rev().fold(otherwise, |rest, count| {
            format!("(ite (= {} #b1) {} {rest})", bit(position(count)), number(count.into(), width))
        })
    };
    let value = match intrinsic {
        Intrinsic::UMin => pick(Predicate::Ult),
        Intrinsic::UMax => pick(Predicate::Ugt),
        Intrinsic::SMin => pick(Predicate::Slt),
        Intrinsic::SMax => pick(Predicate::Sgt),
        Intrinsic::UAddSat => format!("(bvadd {x} (ite (bvult (bvnot {x}) {y}) (bvnot {x}) {y}))"),
        Intrinsic::USubSat => format!("(bvsub {} {y})", pick(Predicate::Ugt)),
        // Guards mostly ask whether the count is one, which a solver cannot see in a long sum.
        Intrinsic::Ctpop => {
            let [zero, one, two] = [0, 1, 2].map(|count| number(count, width));
            let sum = join("bvadd", &zero, (0..width).map(|index| resize(&bit(index), 1, width, false)));
            let several = format!("(let ((sum {sum})) (ite (bvult sum {two}) {two} sum))");
            format!("(ite (= (bvand {x} (bvsub {x} {one})) {zero}) (ite (= {x} {zero}) {zero} {one}) {several})")
        }
        Intrinsic::Cttz => first_set(&|count| count),
        Intrinsic::Ctlz => first_set(&|count| width - 1 - count),
        Intrinsic::Fshl => {
            let amount =
                resize(&format!("(bvurem {} {})", args[2], number(width.into(), width)), width, 2 * width, false);
            format!("((_ extract {} {width}) (bvshl (concat {x} {y}) {amount}))", 2 * width - 1)
        }
        Intrinsic::Abs => {
            let value = format!("(ite (bvslt {x} {}) (bvneg {x}) {x})", number(0, width));
            return (value, vec![(Flags::NSW, format!("(= {x} {})", number(1 << (width - 1), width)))]);
        }
        _ => unreachable!("the parser knows no other intrinsic"),
    };
    (value, Vec::new())
}
