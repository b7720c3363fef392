//! What a coroutine must keep across its suspensions, and where in the frame.

use irmill_analysis::pointers::{alloca_size, is_static_alloca};
use irmill_ir::{Align, Block, Flags, Func, Inst, Intrinsic, Opcode, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::split::Shape;
use super::{pointer_size, stem_of};
use crate::edit::Builder;

/// A place in the frame.
#[derive(Clone, Copy)]
pub struct Field {
    offset: u64,
    align: Align,
    /// An alignment that the allocator does not give. The field then has room to be aligned at run time.
    realigned: Option<Align>,
}

pub struct Frame {
    pub size: u64,
    pub align: Align,
    /// The number of the latest suspension.
    pub index: Field,
    /// Whether the frame is to be freed.
    pub is_on_heap: Field,
    pub slots: Vec<(Inst, Field)>,
    /// Each value with the suspensions that it lives across.
    pub spills: Vec<(Value, Field, Vec<usize>)>,
    most_align: Align,
}

impl Field {
    pub fn at(offset: u64, align: Align) -> Self {
        Self { offset, align, realigned: None }
    }

    fn address(self, func: &mut Func, before: Inst, frame: Value) -> Value {
        let mut builder = Builder::new(func, before);
        let start = builder.offset_by(frame, self.offset as i64, Flags::INBOUNDS | Flags::NSW);
        let Some(align) = self.realigned else { return start };
        let ty = builder.func.module.types.int(builder.func.module.types.index_bits(TypeId::PTR));
        let (number, zero) = (builder.cast(Opcode::PtrToInt, start, ty), builder.int(ty, 0));
        let lacking = builder.binary(Opcode::Sub, Flags::NONE, zero, number);
        let lacking = builder.binary_by(Opcode::And, Flags::NONE, lacking, (align.bytes() - 1).into());
        builder.offset(start, lacking, Flags::INBOUNDS | Flags::NSW)
    }

    /// Its address, in the address space of the slot that it replaces.
    pub fn stand_in(self, func: &mut Func, before: Inst, frame: Value, slot: Inst) -> Value {
        let (address, ty) = (self.address(func, before, frame), func.ty(slot));
        Builder::new(func, before).cast(Opcode::AddrSpaceCast, address, ty)
    }

    pub fn store(self, func: &mut Func, before: Inst, frame: Value, value: Value) {
        let address = self.address(func, before, frame);
        Builder::new(func, before).store(value, address, self.align);
    }

    pub fn load(self, func: &mut Func, before: Inst, frame: Value, ty: TypeId) -> Value {
        let address = self.address(func, before, frame);
        Builder::new(func, before).load(ty, address, self.align).into()
    }
}

impl Frame {
    /// `None` if something that must be kept has no fixed size. `most_align` is what the allocator gives.
    pub fn plan(func: &mut Func, shape: &Shape, most_align: Align) -> Option<Self> {
        let (pointer, outside) =
            (pointer_size(func.module), func.module.metadata.attachment_kind(b"coro.outside.frame"));
        let (func, unset, align) = (&*func, Field::at(0, Align::ONE), func.module.types.align(TypeId::PTR));
        let (slots, spills) = Default::default();
        let mut frame = Self { size: 2 * pointer, align, most_align, index: unset, is_on_heap: unset, slots, spills };
        if let Some(promise) = shape.promise {
            // Holders of a handle find it by its alignment alone.
            let offset = frame.size.next_multiple_of(func.head(promise).align().bytes());
            (frame.size, frame.align) =
                (offset + alloca_size(func, promise)?, frame.align.max(func.head(promise).align().min(most_align)));
            frame.slots.push((promise, Field::at(offset, Align::ONE)));
        }
        let flow = Flow::new(func, shape);
        let is_slot = |value: Value| func.def(value, Opcode::Alloca).is_some_and(|inst| is_static_alloca(func, inst));
        let values = func.args().chain(func.all_insts().map(Value::from));
        let values =
            values.filter(|&value| !is_slot(value) && value != shape.begin.into() && func.ty(value) != TypeId::TOKEN);
        let spills: Vec<_> =
            values.map(|value| (value, flow.crossed_by(value))).filter(|(_, crossed)| !crossed.is_empty()).collect();
        let spilled: FxHashSet<Value> = spills.iter().map(|&(value, _)| value).collect();
        for slot in func.insts(func.entry()).filter(|&inst| is_slot(inst.into()) && Some(inst) != shape.promise) {
            if func.attached(slot, outside).is_none() && flow.outlives_a_suspension(slot, &spilled) {
                let field = frame.add(alloca_size(func, slot)?, func.head(slot).align());
                frame.slots.push((slot, field));
            }
        }
        for (value, crossed) in spills {
            let (types, ty) = (&func.module.types, func.ty(value));
            let field = frame.add(types.alloc_size(ty)?, types.align(ty).min(most_align));
            frame.spills.push((value, field, crossed));
        }
        (frame.index, frame.is_on_heap) = (frame.add(4, Align(2).min(most_align)), frame.add(1, Align::ONE));
        frame.size = frame.size.next_multiple_of(frame.align.bytes());
        Some(frame)
    }

    fn add(&mut self, size: u64, wanted: Align) -> Field {
        let align = wanted.min(self.most_align);
        let offset = self.size.next_multiple_of(align.bytes());
        (self.size, self.align) = (offset + size + wanted.bytes() - align.bytes(), self.align.max(align));
        Field { offset, align, realigned: (wanted > align).then_some(wanted) }
    }
}

/// The paths of a coroutine as it is written: a suspension is an edge into its landing.
struct Flow<'f, 'a> {
    func: &'f Func<'a>,
    landings: FxHashMap<Block, usize>,
    /// By block, whether it can run after a suspension. What follows the coroutine's end cannot.
    is_resumed: Vec<bool>,
    has_ended: Vec<bool>,
}

impl<'f, 'a> Flow<'f, 'a> {
    fn new(func: &'f Func<'a>, shape: &Shape) -> Self {
        let landings = shape.suspensions.iter().enumerate().map(|(index, one)| (one.landing, index)).collect();
        let reached = |mut work: Vec<Block>, barred: &[Block]| {
            let mut is_reached = vec![false; func.block_rows()];
            while let Some(block) = work.pop() {
                if !barred.contains(&block) && !std::mem::replace(&mut is_reached[block.index()], true) {
                    work.extend(func.successors(block));
                }
            }
            is_reached
        };
        let is_resumed = reached(shape.suspensions.iter().map(|one| one.landing).collect(), &shape.exits);
        Self { func, landings, is_resumed, has_ended: reached(shape.exits.clone(), &[]) }
    }

    /// The suspensions from which one of `starts` is reached without passing a block that `stops`.
    fn suspensions_before(&self, mut starts: Vec<Block>, stops: impl Fn(Block) -> bool) -> Vec<usize> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(block) = starts.pop() {
            if self.is_resumed[block.index()] && !stops(block) && seen.insert(block) {
                found.extend(self.landings.get(&block));
                starts.extend(self.func.predecessors(block));
            }
        }
        found.sort_unstable();
        found
    }

    fn crossed_by(&self, value: Value) -> Vec<usize> {
        let home = value.as_inst().map(|inst| self.func.block_of(inst));
        self.suspensions_before(self.func.uses(value).map(|slot| self.func.use_block(slot)).collect(), |block| {
            Some(block) == home
        })
    }

    fn outlives_a_suspension(&self, slot: Inst, spilled: &FxHashSet<Value>) -> bool {
        let func = self.func;
        let (mut pointers, mut seen) = (vec![slot.value()], FxHashSet::default());
        let (mut accesses, mut markers, mut escapes) = (Vec::new(), FxHashMap::<Block, Vec<Inst>>::default(), false);
        while let Some(pointer) = pointers.pop() {
            if spilled.contains(&pointer) {
                return true;
            }
            for (user, index) in func.uses(pointer).map(|slot| (func.user(slot), func.operand_index(slot))) {
                match (func.op(user), index) {
                    (Opcode::Gep | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select, _) => {
                        pointers.extend(seen.insert(user).then_some(user.value()));
                        continue;
                    }
                    (Opcode::Load, _) | (Opcode::Store, 1) => {}
                    (Opcode::Call, _) if func.intrinsic(user).is_lifetime() => {
                        markers.entry(func.block_of(user)).or_default().push(user);
                        continue;
                    }
                    (op, 1..)
                        if op.is_call() && stem_of(func, user).is_none() && index <= func.call(user).args.len() =>
                    {
                        escapes |= func.call(user).may_capture(index - 1);
                    }
                    _ => escapes = true,
                }
                accesses.push(func.block_of(user));
            }
        }
        if !markers.is_empty() {
            return self.is_alive_at_a_suspension(&markers);
        }
        // The ramp may use its result after the frame is gone.
        let is_result = accesses.iter().all(|block| !self.is_resumed[block.index()])
            && accesses.iter().any(|&block| self.has_ended[block.index()]);
        !is_result && (escapes || accesses.iter().any(|block| self.is_resumed[block.index()]))
    }

    /// `markers` are the starts and ends of a slot's lifetime, by block.
    fn is_alive_at_a_suspension(&self, markers: &FxHashMap<Block, Vec<Inst>>) -> bool {
        let func = self.func;
        let ends_alive = |block: &Block| {
            let last = markers
                .get(block)?
                .iter()
                .copied()
                .reduce(|one, other| if func.comes_before(one, other) { other } else { one })?;
            Some(func.intrinsic(last) == Intrinsic::LifetimeStart)
        };
        let mut work: Vec<Block> = markers.keys().copied().filter(|block| ends_alive(block) == Some(true)).collect();
        // A slot whose lifetime only ends is alive from the start.
        if markers.values().flatten().all(|&marker| func.intrinsic(marker) == Intrinsic::LifetimeEnd) {
            return true;
        }
        let mut seen = FxHashSet::default();
        while let Some(block) = work.pop() {
            for next in func.successors(block).filter(|&next| seen.insert(next)) {
                if self.landings.contains_key(&next) {
                    return true;
                }
                work.extend(ends_alive(&next).is_none().then_some(next));
            }
        }
        false
    }
}
