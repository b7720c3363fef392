//! Finds the identified structs that a module uses, which the text defines before all else. See [`Structs::of_code`].

use irmill_ir::{AttrForm, AttrList, AttrSet, Const, GlobalId, GlobalKind, Head, MdId, Module, Opcode, Shape, StrId};
use irmill_ir::{Type, TypeId, Value};

use super::Numbering;

/// The types that have been met, in that order.
pub struct Structs<'m> {
    module: &'m Module,
    /// The identified structs without a name, which go by their numbers.
    unnamed: Numbering,
    others: Numbering,
    seen_constants: Vec<bool>,
    seen_sets: Vec<bool>,
}

impl<'m> Structs<'m> {
    pub fn new(module: &'m Module) -> Self {
        let [unnamed, others] = [(); 2].map(|()| Numbering::new(module.types.count()));
        let [seen_constants, seen_sets] =
            [module.constant_count(), module.attrs.pools().0.len()].map(|len| vec![false; len]);
        Self { module, unnamed, others, seen_constants, seen_sets }
    }

    /// Those that all but metadata uses, in the order of the text.
    pub fn of_code(module: &'m Module, shapes: &[Shape]) -> Self {
        let (mut structs, mut seen_shapes) = (Self::new(module), vec![false; shapes.len()]);
        for id in super::in_order(module) {
            structs.global(id);
            if module.has_body(id) {
                structs.body(id, shapes, &mut seen_shapes);
            }
        }
        structs
    }

    /// Meets those in all metadata, used or not, and tells whether any is new.
    pub fn finds_more_in_metadata(&mut self) -> bool {
        let (metadata, known) = (&self.module.metadata, self.identified().count());
        let constants = (0..metadata.count()).filter_map(|id| metadata.get(MdId::new(id)).as_value());
        constants.for_each(|constant| self.constant(constant));
        self.identified().count() > known
    }

    pub fn identified(&self) -> impl Iterator<Item = TypeId> {
        let met = self.unnamed.order.iter().chain(&self.others.order).map(|&id| TypeId(id));
        met.filter(|&ty| matches!(self.module.types.get(ty), Type::Struct { name: Some(_), .. }))
    }

    /// Meets the type and all that it is built from, and returns its number.
    #[inline]
    pub fn meet(&mut self, ty: TypeId) -> u32 {
        self.others.get(ty.0).or(self.unnamed.get(ty.0)).unwrap_or_else(|| self.meet_new(ty))
    }

    fn meet_new(&mut self, ty: TypeId) -> u32 {
        let is_unnamed = matches!(self.module.types.get(ty), Type::Struct { name: Some(StrId::EMPTY), .. });
        let number = if is_unnamed { &mut self.unnamed } else { &mut self.others }.meet(ty.0);
        self.module.types.parts(ty).iter().for_each(|&part| _ = self.meet(part));
        number
    }

    fn global(&mut self, id: GlobalId) {
        let global = self.module.global(id);
        if global.kind == GlobalKind::Function {
            self.signature(global.value_type, global.attrs, &[]);
        } else {
            self.meet(global.value_type);
            self.attrs(self.module.attrs.of_function(global.attrs));
        }
        self.module.held_constants(id).into_iter().for_each(|constant| self.constant(constant));
    }

    fn body(&mut self, id: GlobalId, shapes: &[Shape], seen_shapes: &mut [bool]) {
        let body = self.module.columns(id);
        let has_new_constants = body.operands.iter().any(|&operand| self.is_new(operand));
        for (&id, (shape, operands)) in body.shapes.iter().zip(body.insts(shapes)) {
            let has_new_shape = !std::mem::replace(&mut seen_shapes[id as usize], true);
            if has_new_shape || has_new_constants && operands.iter().any(|&operand| self.is_new(operand)) {
                self.instruction(shape.head, operands);
            }
        }
        for (_, record) in body.records() {
            body.record_values(&record).for_each(|value| self.constant(value));
        }
    }

    fn instruction(&mut self, head: Head, operands: &[Value]) {
        match head.op {
            Opcode::Gep | Opcode::Alloca => _ = self.meet(head.element()),
            Opcode::Load | Opcode::LandingPad => _ = self.meet(head.ty),
            op if op.is_call() => {
                let call = self.module.call(head, operands);
                self.signature(call.signature.function_type, call.signature.attrs, call.args);
            }
            _ => {}
        }
        operands.iter().for_each(|&operand| self.constant(operand));
        self.meet(head.ty);
    }

    /// `args` are those of a call.
    fn signature(&mut self, function_type: TypeId, attrs: AttrList, args: &[Value]) {
        let (ret, params, _) = self.module.types.signature(function_type).expect("a function type");
        let sets = self.module.attrs.list(attrs);
        let set = |position: usize| sets.get(position).copied().unwrap_or_default();
        self.attrs(set(AttrList::RESULT));
        self.meet(ret);
        for index in 0..params.len().max(sets.len()).max(args.len()) {
            params.get(index).into_iter().for_each(|&param| _ = self.meet(param));
            self.attrs(set(AttrList::FIRST_PARAM + index));
            args.get(index).into_iter().for_each(|&arg| self.constant(arg));
        }
        self.attrs(set(AttrList::FUNCTION));
    }

    #[inline]
    fn attrs(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && !std::mem::replace(&mut self.seen_sets[set.index()], true) {
            let with_types = self.module.attrs.set(set).iter().filter(|attr| attr.kind().form() == AttrForm::Type);
            with_types.for_each(|attr| _ = self.meet(attr.ty()));
        }
    }

    #[inline(always)]
    fn is_new(&self, value: Value) -> bool {
        value.as_pooled().is_some_and(|id| !self.seen_constants[id as usize])
    }

    /// Any value may be given. The verifier bounds the recursion.
    #[inline]
    fn constant(&mut self, value: Value) {
        if let Some(id) = value.as_pooled().filter(|_| self.is_new(value)) {
            self.seen_constants[id as usize] = true;
            self.meet(self.module.constant_type(value));
            if let Some(Const::Expr(expr)) = self.module.constant(value)
                && expr.head.op == Opcode::Gep
            {
                self.meet(expr.head.element());
            }
            self.module.constant_parts(value).iter().for_each(|&part| self.constant(part));
        }
    }
}
