//! `byval` arguments of a recursion that becomes a loop. Each gets a stack slot, which the next level's value
//! overwrites.

use irmill_ir::{Align, AttrKind, Block, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};

use crate::edit::{bulk_call, set_pointer_aligns};

struct Copy {
    index: usize,
    size: Value,
    align: Align,
    /// What the body uses in the argument's place.
    current: Value,
    /// All new values are read before any is overwritten, since one may be made from another.
    staged: Value,
}

pub(super) struct Copies(Vec<Copy>);

impl Copies {
    pub fn new(func: &mut Func, entry: Block) -> Self {
        let (end, mut copies) = (func.terminator(entry), Vec::new());
        for index in 0..func.args().len() {
            let Some(ty) = func.arg_attr(index, AttrKind::ByVal).map(|attr| attr.ty()) else { continue };
            let (types, argument) = (&func.module.types, Value::arg(index));
            let stated = func.arg_attr(index, AttrKind::Align).and_then(|attr| Align::from_bytes(attr.int()));
            let (align, size) = (stated.unwrap_or(Align::ONE).max(types.align(ty)), types.alloc_size(ty).unwrap_or(0));
            let head = Head::new(Opcode::Alloca, func.ty(argument)).with_element(ty).with_align(align);
            let [current, staged] = [(); 2].map(|()| func.insert(end, head, &[Value::index(1)]).value());
            func.replace_uses(argument, current);
            let copy = Copy { index, size: func.module.int(TypeId::I64, size.into()), align, current, staged };
            copy.transfer(func, end, current, (argument, stated.unwrap_or(Align::ONE)));
            copies.push(copy);
        }
        Self(copies)
    }

    /// Each argument, with what has taken its place.
    pub fn stand_ins(&self) -> impl Iterator<Item = (Value, Value)> {
        self.0.iter().map(|copy| (Value::arg(copy.index), copy.current))
    }

    pub fn holds(&self, index: usize) -> bool {
        self.0.iter().any(|copy| copy.index == index)
    }

    pub fn stage(&self, func: &mut Func, call: Inst) {
        for copy in &self.0 {
            copy.transfer(func, call, copy.staged, (func.call(call).args[copy.index], Align::ONE));
        }
    }

    pub fn overwrite(&self, func: &mut Func, call: Inst) {
        self.0.iter().for_each(|copy| copy.transfer(func, call, copy.current, (copy.staged, copy.align)));
    }
}

impl Copy {
    fn transfer(&self, func: &mut Func, before: Inst, to: Value, (from, align): (Value, Align)) {
        let (head, operands) = bulk_call(func, Intrinsic::Memcpy, [to, from, self.size]);
        let call = func.insert(before, head, &operands);
        set_pointer_aligns(func, call, [Some(self.align), Some(align)]);
    }
}
