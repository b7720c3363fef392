//! `partially-inline-libcalls`: squares a number with one multiplication, and calls `pow` only where it may set
//! `errno`.

use irmill_analysis::floats::{Classes, number};
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{AttrKind, Flags, Func, Head, Inst, Opcode, Predicate, TailKind, TypeId};

use crate::Context;
use crate::edit::Builder;
use crate::edit::cfg::move_tail;

/// A call of the C library that is one instruction, but for the arguments at which it sets `errno`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checked {
    /// `sqrt(x)`, which fails below zero.
    Root,
    /// `pow(x, 2)`, which fails if the result is no normal number though `x` is not zero.
    Square,
}

impl Checked {
    pub fn of(func: &Func, inst: Inst) -> Option<Self> {
        let ty = func.ty(inst);
        if func.op(inst) != Opcode::Call || !matches!(ty, TypeId::FLOAT | TypeId::DOUBLE) {
            return None;
        }
        let (call, module) = (func.call(inst), &*func.module);
        let (kind, names) = match *call.args {
            [_] => (Self::Root, ["sqrt", "sqrtf"]),
            [_, exponent] if number(module, exponent) == Some(2.0) => (Self::Square, ["pow", "powf"]),
            _ => return None,
        };
        let name = names[usize::from(ty == TypeId::FLOAT)];
        let is_named = |id| !module.has_body(id) && module.strings.get(module.global(id).name) == name.as_bytes();
        let is_builtin = call.function.is_some_and(is_named)
            && call.args.iter().all(|&arg| func.ty(arg) == ty)
            && !(call.has_bundles() || call.has(AttrKind::NoBuiltin) || call.has(AttrKind::StrictFp))
            && ["no-builtins", &format!("no-builtin-{name}")]
                .iter()
                .all(|key| module.string_attr(module.attrs.of_function(func.global().attrs), key).is_none());
        is_builtin.then_some(kind)
    }

    /// The results for which a square may have set `errno`.
    pub fn failures() -> Classes {
        !Classes::PLUS_NORMAL
    }
}

/// The code generator does the same for `sqrt`.
pub fn inline_squares(func: &mut Func, cx: &mut Context) {
    let is_square = |&call: &Inst| {
        Checked::of(func, call) == Some(Checked::Square)
            && func.use_count(call.into()) > 0
            && func.head(call).tail() != TailKind::MustTail
    };
    let calls: Vec<Inst> = func.insts_of([Opcode::Call]).filter(is_square).collect();
    if calls.is_empty() || is_kept_small(func) {
        return;
    }
    for call in calls {
        let (top, ty, location) = (func.block_of(call), func.ty(call), func.notes(call).location);
        let (base, zero) = (func.operand(call, 1), func.module.zero(ty));
        let mut builder = Builder::new(func, call);
        // Poison was harmless as an argument, and a branch on it is not.
        let base = builder.freeze(base);
        let square = builder.emit(Head::new(Opcode::FMul, ty), &[base, base]);
        let (is_odd, is_nonzero) =
            (builder.is_class(square, Checked::failures()), builder.compare(Predicate::One, base, zero));
        let may_fail = builder.binary(Opcode::And, Flags::NONE, is_odd, is_nonzero);

        let (slow, after) = (func.add_block_after(top), func.next(call).expect("a call ends no block"));
        let rest = func.add_block_after(slow);
        move_tail(func, after, rest);
        func.place_at_end(call, slow);
        let branch = func.append(top, Head::new(Opcode::CondBr, TypeId::VOID), &[may_fail, slow.into(), rest.into()]);
        [branch, func.append_jump(slow, rest)].into_iter().for_each(|jump| func.notes_mut(jump).location = location);
        // The call only sets `errno`: it would give the same result.
        func.replace_uses(call.into(), square);
        cx.count("squares");
    }
}
