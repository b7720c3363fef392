//! Puts a planned doubled loop into the function. See [`build`].

use irmill_ir::{
    AttachmentKind, Block, Const, Flags, Func, Head, Inst, MemoryEffects, Opcode, Predicate, TypeId, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::forms::{Form, vector_bits};
use super::{Doubling, Total};
use crate::edit::Builder;
use crate::edit::cfg::set_incoming;
use crate::vectorize::loops::mark_vectorized;
use crate::vectorize::loops::skeleton::{advance, end_with, merge, new_block};

type Values = SmallVec<[Value; 4]>;

/// ```text
/// preheader ─▶ doubled loop ─▶ resume ─▶ old loop
///     └──────────────────────────▲
/// ```
pub fn build(func: &mut Func, Doubling { block, preheader, insts, steps, totals, count, is_safe, .. }: Doubling) {
    let [body, resume] = [(); 2].map(|()| new_block(func, block, block));
    let [setup, end, resumed] = [preheader, body, resume].map(|block| func.terminator(block));
    let mut builder = Builder::new(func, setup);
    let (done, [zero, one]) =
        (builder.binary_by(Opcode::And, Flags::NONE, count, -2), [0, 1].map(|n| builder.int(TypeId::I64, n)));
    let is_long = builder.compare(Predicate::Ne, done, zero);
    let enters = builder.binary(Opcode::And, Flags::NONE, is_long, is_safe);

    let counter = func.add_phi(body, TypeId::I64);
    let skipped = merge(func, resume, [(zero, preheader), (done, body)]);
    let mut doubler = Doubler { func, setup, end, halves: FxHashMap::default(), wholes: FxHashMap::default() };
    for (phi, step) in steps {
        let func = &mut *doubler.func;
        let position = func.incoming(phi).position(|(_, from)| from == preheader).expect("an entry for the edge");
        let (start, mut builder) = (func.operand(phi, 2 * position), Builder::new(func, end));
        let first = advance(&mut builder, start, step, counter.into());
        doubler.halves.insert(phi.into(), [first, advance(&mut builder, first, step, one)]);
        let start = advance(&mut Builder::new(func, resumed), start, step, skipped);
        func.set_operand(phi, 2 * position, start);
    }
    let firsts: Values = totals.iter().map(|total| doubler.open_total(total, preheader)).collect();
    insts.into_iter().for_each(|(inst, form)| doubler.double(inst, form));
    totals.iter().zip(firsts).for_each(|(total, first)| doubler.close_total(total, first, resumed));

    let mut builder = Builder::new(func, end);
    let next = builder.binary_by(Opcode::Add, Flags::NUW, counter.into(), 2);
    let is_done = builder.compare(Predicate::Eq, next, done);
    [(zero, preheader), (next, body)].into_iter().for_each(|(value, from)| func.add_incoming(counter, value, from));
    end_with(func, preheader, Some(enters), &[body, resume]);
    end_with(func, body, Some(is_done), &[resume, body]);
    end_with(func, resume, None, &[block]);
    func.rename_incoming(block, preheader, resume);
    let hints = func.attached(func.terminator(block), AttachmentKind::LOOP);
    [body, block].into_iter().for_each(|latch| mark_vectorized(func, latch, hints));
}

struct Doubler<'d, 'a> {
    func: &'d mut Func<'a>,
    /// The terminators of the preheader and of the doubled loop.
    setup: Inst,
    end: Inst,
    /// What stands for a value in the two iterations, apart and in one vector. The other form is made when it is
    /// wanted.
    halves: FxHashMap<Value, [Value; 2]>,
    wholes: FxHashMap<Value, Value>,
}

impl Doubler<'_, '_> {
    /// Makes the wide phi, and gives what it starts with. The upper half must add nothing to the lower.
    fn open_total(&mut self, total: &Total, preheader: Block) -> Value {
        let (start, ty) =
            (self.func.incoming_from(total.phi, preheader).expect("an entry for the edge"), self.func.ty(total.phi));
        let upper = self.func.module.int(ty, if total.op == Opcode::And { -1 } else { 0 });
        let first = self.shuffle(self.setup, [start, upper], (0..2 * self.lanes(start)).map(Some));
        let (body, wide) = (self.func.block_of(self.end), self.wider(ty));
        let phi = self.func.add_phi(body, wide);
        self.func.add_incoming(phi, first, preheader);
        self.wholes.insert(total.phi.into(), phi.into());
        first
    }

    /// Lets the old loop start with both halves combined.
    fn close_total(&mut self, total: &Total, first: Value, resumed: Inst) {
        let [preheader, body, resume] = [self.setup, self.end, resumed].map(|end| self.func.block_of(end));
        let wide = |inst: &Inst| self.wholes[&inst.value()].as_inst().expect("a wide instruction");
        let (phi, steps): (_, SmallVec<[Inst; 4]>) = (wide(&total.phi), total.steps.iter().map(wide).collect());
        // A share may wrap where the whole does not.
        steps.iter().for_each(|&step| self.func.set_flags(step, Flags::NONE));
        let next = steps[steps.len() - 1].into();
        self.func.add_incoming(phi, next, body);
        let (shares, lanes) =
            (merge(self.func, resume, [(first, preheader), (next, body)]), self.lanes(total.phi.into()));
        let [lower, upper] = [0, lanes].map(|from| self.shuffle(resumed, [shares; 2], (from..from + lanes).map(Some)));
        let start = Builder::new(self.func, resumed).binary(total.op, Flags::NONE, lower, upper);
        set_incoming(self.func, total.phi, preheader, start);
    }

    fn double(&mut self, inst: Inst, form: Option<Form>) {
        let Some(form) = form else {
            let operands: SmallVec<[[Value; 2]; 4]> =
                self.func.copy_operands(inst).into_iter().map(|operand| self.halves(operand)).collect();
            let copies = [0, 1].map(|half| {
                self.add(inst, self.func.head(inst), &operands.iter().map(|pair| pair[half]).collect::<Values>())
            });
            self.halves.insert(inst.into(), copies);
            return;
        };
        let (head, ty) = (self.func.head(inst), self.wider(self.func.ty(inst)));
        let old = self.func.copy_operands(inst);
        let inputs = if matches!(form, Form::Shuffle) { &old[..2] } else { &old[..] };
        let widen = |&operand: &Value| {
            if vector_bits(self.func, operand).is_some() { self.whole(operand) } else { self.halves(operand)[0] }
        };
        let mut operands: Values = inputs.iter().map(widen).collect();
        let whole = match form {
            Form::Same => self.add(inst, head.with_type(ty), &operands),
            Form::Shuffle => {
                let (lanes, count) = (self.lanes(old[0]), self.lanes(inst.into()));
                let source = |lane: u32| {
                    let index = self.func.module.member(old[2], (lane % count).into())?;
                    let index = self.func.as_int(index)?.unsigned() as u32;
                    Some(index + lanes * (index / lanes + lane / count))
                };
                let mask: SmallVec<[_; 32]> = (0..2 * count).map(source).collect();
                self.shuffle(self.end, [operands[0], operands[1]], mask.into_iter())
            }
            Form::Generic(kind) => {
                let (wide, callee) = self.func.intrinsic_head(kind, &[ty], ty, &operands[1..]);
                operands[0] = callee;
                self.add(inst, wide.with_flags(head.flags), &operands)
            }
            Form::Native(name) => {
                let parameters: SmallVec<[TypeId; 4]> =
                    operands[1..].iter().map(|&operand| self.func.ty(operand)).collect();
                let function = self.func.module.types.function(ty, &parameters);
                let callee = self.func.module.declare_named_intrinsic(
                    &format!("x86.{name}"),
                    MemoryEffects::NONE,
                    &[],
                    function,
                );
                Builder::new(self.func, self.end).call_function(callee, function, &operands[1..]).into()
            }
        };
        self.wholes.insert(inst.into(), whole);
    }

    /// An instruction with the source location of an old one, and none of its other notes.
    fn add(&mut self, old: Inst, head: Head, operands: &[Value]) -> Value {
        let new = self.func.insert(self.end, head, operands);
        self.func.notes_mut(new).location = self.func.notes(old).location;
        new.into()
    }

    fn lanes(&self, vector: Value) -> u32 {
        self.func.module.types.lanes(self.func.ty(vector)).expect("a vector")
    }

    fn wider(&mut self, ty: TypeId) -> TypeId {
        let types = &mut self.func.module.types;
        types.lanes(ty).map_or(ty, |lanes| types.vector(types.scalar(ty), 2 * lanes))
    }

    fn halves(&mut self, value: Value) -> [Value; 2] {
        if let Some(&known) = self.halves.get(&value) {
            return known;
        }
        let Some(&whole) = self.wholes.get(&value) else { return [value; 2] };
        let (lanes, ty) = (self.lanes(value), self.func.ty(whole));
        let unused = self.func.module.poison(ty);
        let halves = [0, lanes].map(|first| self.shuffle(self.end, [whole, unused], (first..first + lanes).map(Some)));
        *self.halves.entry(value).or_insert(halves)
    }

    fn whole(&mut self, value: Value) -> Value {
        if let Some(&known) = self.wholes.get(&value) {
            return known;
        }
        let before = if self.halves.contains_key(&value) { self.end } else { self.setup };
        let (halves, lanes) = (*self.halves.entry(value).or_insert([value; 2]), self.lanes(value));
        let whole = self.shuffle(before, halves, (0..2 * lanes).map(Some));
        *self.wholes.entry(value).or_insert(whole)
    }

    /// A lane without a source is poison.
    fn shuffle(&mut self, before: Inst, [first, second]: [Value; 2], mask: impl Iterator<Item = Option<u32>>) -> Value {
        let source = self.func.ty(first);
        let module = &mut *self.func.module;
        let unused = module.poison(TypeId::I32);
        let mask: SmallVec<[Value; 32]> = mask.map(|lane| lane.map_or(unused, Value::index)).collect();
        let [ty, mask_type] =
            [module.types.scalar(source), TypeId::I32].map(|lane| module.types.vector(lane, mask.len() as u32));
        let mask = module.add_constant(mask_type, Const::Aggregate(&mask));
        Builder::new(self.func, before).emit(Head::new(Opcode::ShuffleVector, ty), &[first, second, mask])
    }
}
