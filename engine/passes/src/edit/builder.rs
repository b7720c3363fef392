//! Makes instructions at one place, folding as it goes.

use irmill_analysis::floats::Classes;
use irmill_ir::{
    Align, AttrList, Flags, Func, GlobalId, Head, Inst, Int, Intrinsic, MemoryEffects, Opcode, Predicate, Signature,
    TypeId, Value,
};
use smallvec::SmallVec;

use crate::simplify::simplify;

/// Puts instructions before `before`, with that one's source location. An operation whose result is a constant or an
/// existing value makes no instruction.
pub struct Builder<'f, 'a> {
    pub func: &'f mut Func<'a>,
    pub before: Inst,
}

impl<'f, 'a> Builder<'f, 'a> {
    #[inline]
    pub fn new(func: &'f mut Func<'a>, before: Inst) -> Self {
        Self { func, before }
    }

    /// Any instruction but a phi or terminator.
    pub fn emit(&mut self, head: Head, operands: &[Value]) -> Value {
        simplify(self.func, head, operands).unwrap_or_else(|| self.func.insert(self.before, head, operands).into())
    }

    /// See [`Module::int`](irmill_ir::Module::int).
    #[inline]
    pub fn int(&mut self, ty: TypeId, value: i128) -> Value {
        self.func.module.int(ty, value)
    }

    pub fn binary(&mut self, op: Opcode, flags: Flags, left: Value, right: Value) -> Value {
        let operands = if op.is_commutative() && left.is_const() { [right, left] } else { [left, right] };
        self.emit(Head::new(op, self.func.ty(left)).with_flags(flags), &operands)
    }

    /// An integer operation with a constant on the right.
    pub fn binary_by(&mut self, op: Opcode, flags: Flags, left: Value, right: i128) -> Value {
        let right = self.int(self.func.ty(left), right);
        self.binary(op, flags, left, right)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_by(Opcode::Xor, Flags::NONE, value, -1)
    }

    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Value {
        let shape = self.func.ty(left);
        let ty = self.func.module.types.shaped_like(shape, TypeId::I1);
        self.emit(Head::compare(predicate, ty), &[left, right])
    }

    /// Whether an integer is one of the `count` numbers from `start` on, which may wrap.
    pub fn is_in_run(&mut self, value: Value, start: Int, count: Int) -> Value {
        let (end, one) = (start + count, start.with(1));
        let (predicate, subject, bound) = match () {
            () if count.is_one() => (Predicate::Eq, value, start),
            () if count.is_all_ones() => (Predicate::Ne, value, end),
            () if start.is_signed_min() => (Predicate::Slt, value, end),
            () if end.is_zero() => (Predicate::Ugt, value, start - one),
            () if end.is_signed_min() => (Predicate::Sgt, value, start - one),
            () => (Predicate::Ult, self.binary_by(Opcode::Add, Flags::NONE, value, (-start).signed()), count),
        };
        let bound = self.int(self.func.ty(value), bound.signed());
        self.compare(predicate, subject, bound)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Head::new(Opcode::Select, self.func.ty(if_true)), &[condition, if_true, if_false])
    }

    /// A cast to the value's own type is the value.
    pub fn cast(&mut self, op: Opcode, value: Value, ty: TypeId) -> Value {
        if self.func.ty(value) == ty { value } else { self.emit(Head::new(op, ty), &[value]) }
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, value: Value, ty: TypeId, signed: bool) -> Value {
        let types = &self.func.module.types;
        let widens = types.scalar_bits(self.func.ty(value)) < types.scalar_bits(ty);
        self.cast([Opcode::Trunc, if signed { Opcode::SExt } else { Opcode::ZExt }][usize::from(widens)], value, ty)
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.emit(Head::new(Opcode::Freeze, self.func.ty(value)), &[value])
    }

    /// A scalar pointer plus a number of bytes.
    pub fn offset(&mut self, pointer: Value, bytes: Value, flags: Flags) -> Value {
        let head = Head::new(Opcode::Gep, self.func.ty(pointer)).with_element(TypeId::I8);
        self.emit(head.with_flags(flags), &[pointer, bytes])
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: i64, flags: Flags) -> Value {
        let bits = self.func.module.types.index_bits(self.func.ty(pointer));
        let index_type = self.func.module.types.int(bits);
        let bytes = self.int(index_type, bytes.into());
        self.offset(pointer, bytes, flags)
    }

    pub fn load(&mut self, ty: TypeId, pointer: Value, align: Align) -> Inst {
        self.func.insert(self.before, Head::new(Opcode::Load, ty).with_align(align), &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, align: Align) -> Inst {
        self.func.insert(self.before, Head::new(Opcode::Store, TypeId::VOID).with_align(align), &[value, pointer])
    }

    /// `overloads` are the types that the intrinsic's name spells out.
    pub fn call(&mut self, intrinsic: Intrinsic, overloads: &[TypeId], ret: TypeId, args: &[Value]) -> Value {
        let (head, callee) = self.func.intrinsic_head(intrinsic, overloads, ret, args);
        let operands: SmallVec<[Value; 5]> = [callee].into_iter().chain(args.iter().copied()).collect();
        self.emit(head, &operands)
    }

    /// Like [`Builder::intrinsic`], with fast-math flags.
    pub fn float_intrinsic(&mut self, intrinsic: Intrinsic, flags: Flags, args: &[Value]) -> Value {
        let ty = self.func.ty(args[0]);
        let (head, callee) = self.func.intrinsic_head(intrinsic, &[ty], ty, args);
        let operands: SmallVec<[Value; 5]> = [callee].into_iter().chain(args.iter().copied()).collect();
        self.emit(head.with_flags(flags & Flags::FAST), &operands)
    }

    /// `llvm.is.fpclass`.
    pub fn is_class(&mut self, float: Value, classes: Classes) -> Value {
        let ty = self.func.ty(float);
        let ret = self.func.module.types.shaped_like(ty, TypeId::I1);
        let function_type = self.func.module.types.function(ret, &[ty, TypeId::I32]);
        let callee = self.func.module.declare_named_intrinsic("is.fpclass", MemoryEffects::NONE, &[ty], function_type);
        self.call_function(callee, function_type, &[float, Value::index(classes.bits().into())]).into()
    }

    /// A plain call, with no attributes of its own.
    pub fn call_function(&mut self, callee: GlobalId, function_type: TypeId, args: &[Value]) -> Inst {
        let (ret, ..) = self.func.module.types.signature(function_type).expect("a function's type");
        let signature = Signature { function_type, calling_convention: 0, attrs: AttrList::EMPTY, bundles: &[] };
        let head = Head::new(Opcode::Call, ret).with_signature(self.func.module.add_signature(signature));
        let operands: SmallVec<[Value; 5]> = [callee.into()].into_iter().chain(args.iter().copied()).collect();
        self.func.insert(self.before, head, &operands)
    }

    /// An intrinsic such as `umin`, which yields and is named after its first argument's type.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        let ty = self.func.ty(args[0]);
        self.call(intrinsic, &[ty], ty, args)
    }
}
