//! Inlining into a `strictfp` function, which may change the floating-point environment. The callee's operations
//! become constrained ones, so that they stay between those changes.

use irmill_ir::metadata::Draft;
use irmill_ir::{Attr, AttrKind, AttrList, Func, Inst, Intrinsic, MemoryEffects, Opcode, Predicate, TypeId, Value};

use crate::edit::Builder;

/// The intrinsics with a constrained form that is told how to round, and those whose form is not.
#[rustfmt::skip]
const ROUNDING: &[&str] = &[
    "sqrt", "fma", "fmuladd", "rint", "nearbyint", "pow", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh",
    "cosh", "tanh", "exp", "exp2", "log", "log2", "log10", "lrint", "llrint",
];
const EXACT: &[&str] =
    &["minnum", "maxnum", "minimum", "maximum", "floor", "ceil", "trunc", "round", "roundeven", "lround", "llround"];

/// Applies to the instructions from row `first` on.
pub fn constrain(func: &mut Func, first: usize) {
    for inst in (first..func.rows()).map(Inst::new) {
        if !func.is_placed(inst) {
            continue;
        }
        let inst = constrained_form(func, inst).map_or(inst, |(name, rounds)| replace(func, inst, name, rounds));
        if func.op(inst).is_call() {
            let (head, attrs) = (func.head(inst), func.call(inst).signature.attrs);
            let attrs =
                func.module.attrs.edit_set(attrs, AttrList::FUNCTION, |own| own.push(Attr::flag(AttrKind::StrictFp)));
            let signature = func.module.signature_with_attrs(head.signature(), attrs);
            func.set_head(inst, head.with_signature(signature));
        }
    }
}

/// The last part of the intrinsic's name, and whether it rounds.
fn constrained_form(func: &Func, inst: Inst) -> Option<(&'static str, bool)> {
    use Opcode::*;
    match func.op(inst) {
        op @ (FAdd | FSub | FMul | FDiv | FRem | FPTrunc | SIToFP | UIToFP) => Some((op.name(), true)),
        op @ (FPExt | FPToSI | FPToUI) => Some((op.name(), false)),
        FCmp if !matches!(func.head(inst).predicate(), Predicate::False | Predicate::True) => Some(("fcmp", false)),
        Call if func.intrinsic(inst) != Intrinsic::None => {
            let name = func.module.strings.get(func.module.global(func.call(inst).function?).name);
            let stem = name.split(|&byte| byte == b'.').nth(1)?;
            let find = |names: &[&'static str]| names.iter().copied().find(|name| name.as_bytes() == stem);
            find(ROUNDING).map(|name| (name, true)).or(find(EXACT).map(|name| (name, false)))
        }
        _ => Option::None,
    }
}

fn replace(func: &mut Func, inst: Inst, name: &str, rounds: bool) -> Inst {
    let head = func.head(inst);
    let mut args: Vec<Value> = func.operands(inst)[usize::from(head.op == Opcode::Call)..].to_vec();
    let mut params: Vec<_> = args.iter().map(|&arg| func.ty(arg)).collect();
    let overloads = match head.op {
        Opcode::FCmp => vec![params[0]],
        _ if head.ty == params[0] => vec![head.ty],
        _ => vec![head.ty, params[0]],
    };
    let predicate = (head.op == Opcode::FCmp).then(|| head.predicate().keyword());
    for text in [predicate, rounds.then_some("round.tonearest"), Some("fpexcept.ignore")].into_iter().flatten() {
        args.push(func.module.metadata.add(Draft::string(text.as_bytes())).into());
        params.push(TypeId::METADATA);
    }
    let (ty, stem) = (func.module.types.function(head.ty, &params), format!("experimental.constrained.{name}"));
    let callee = func.module.declare_named_intrinsic(&stem, MemoryEffects::INACCESSIBLE, &overloads, ty);
    let call = Builder::new(func, inst).call_function(callee, ty, &args);
    func.replace(inst, call.into());
    call
}
