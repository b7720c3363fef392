//! `llvm.objectsize`: how many bytes lie between a pointer and the end of its object.
//!
//! A static question gets a bound over all that the pointer may be. A dynamic one gets code that follows the pointer
//! through its phis and selects.

use std::iter::successors;

use irmill_analysis::alias::{Alias, Location, Overlap};
use irmill_analysis::fold::constant_bytes;
use irmill_analysis::pointers::{as_gep, null_is_invalid};
use irmill_analysis::solver::value_range;
use irmill_ir::{AttrKind, Flags, Func, GepStep, GlobalKind, Inst, Linkage, Opcode, Predicate, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::edit::Builder;

/// How many values are followed for one question. It also bounds the recursion.
const MAX_STEPS: usize = 128;
/// How many instructions above a load are searched for the store that it reads.
const MAX_DISTANCE: usize = 128;
/// The second number of an `allocsize` that has only one.
const NO_COUNT: u32 = u32::MAX;

pub fn answer(func: &mut Func, call: Inst) -> Value {
    let ([_, pointer, wants_least, null_is_unknown, is_dynamic], ty) = (func.leading(call), func.head(call).ty);
    let mut question = Question {
        wants_least: wants_least == Value::TRUE,
        null_is_unknown: null_is_unknown == Value::TRUE,
        is_dynamic: is_dynamic == Value::TRUE,
        steps_left: MAX_STEPS,
    };
    if let Some(Span { after, .. }) = question.span(func, pointer).map(Span::or_outside) {
        if after.unbounded_shr(func.module.types.scalar_bits(ty)) == 0 {
            return func.module.int(ty, after);
        }
    } else if question.is_dynamic && question.can_compute(func, pointer) {
        let index_type = func.module.types.int(func.module.types.index_bits(func.ty(pointer)));
        let [size, offset] = Computer { question, index_type, made: FxHashMap::default() }.extent(func, pointer, call);
        let mut builder = Builder::new(func, call);
        let (is_outside, left) =
            (builder.compare(Predicate::Ult, size, offset), builder.binary(Opcode::Sub, Flags::NONE, size, offset));
        let (left, none) = (builder.resize(left, ty, false), builder.int(ty, 0));
        return builder.select(is_outside, none, left);
    }
    func.module.int(ty, if question.wants_least { 0 } else { -1 })
}

#[derive(Clone, Copy)]
struct Question {
    wants_least: bool,
    null_is_unknown: bool,
    is_dynamic: bool,
    steps_left: usize,
}

/// Where a pointer comes from.
enum Origin {
    /// It is the start of an object of this many bytes, times these numbers.
    Object(u64, SmallVec<[Value; 2]>),
    Same(Value),
    /// It is at an offset from this one.
    Offset(Value),
    /// It is one of a phi's or select's values.
    Choice(Inst),
}

/// The bytes of an object before a pointer, and from it on.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    before: i128,
    after: i128,
}

impl Span {
    fn or_outside(self) -> Self {
        if self.before < 0 || self.after < 0 { Self { before: 0, after: 0 } } else { self }
    }
}

fn arms(func: &Func, choice: Inst) -> SmallVec<[Value; 4]> {
    match func.op(choice) {
        Opcode::Select => func.operands(choice)[1..].into(),
        _ => func.incoming(choice).map(|(value, _)| value).collect(),
    }
}

impl Question {
    fn origin(&self, func: &Func, pointer: Value) -> Option<Origin> {
        let (module, fixed) = (&*func.module, |bytes| Some(Origin::Object(bytes, SmallVec::new())));
        if let Some((_, operands)) = as_gep(func, pointer) {
            return Some(Origin::Offset(operands[0]));
        }
        if let Some(index) = pointer.as_arg() {
            let kinds = [AttrKind::ByVal, AttrKind::ByRef, AttrKind::InAlloca, AttrKind::Preallocated];
            return fixed(
                module.types.alloc_size(kinds.into_iter().find_map(|kind| func.arg_attr(index, kind))?.ty())?,
            );
        }
        if let Some(id) = pointer.as_global() {
            // The definition that counts may be larger than this one, but not smaller.
            let (global, is_sure) =
                (module.global(id), !module.is_interposable(id) && !module.global(id).init.is_none());
            return match global.kind {
                GlobalKind::Alias if is_sure => Some(Origin::Same(global.init)),
                GlobalKind::Variable if is_sure || self.wants_least && global.linkage != Linkage::ExternWeak => {
                    fixed(module.types.alloc_size(global.value_type)?)
                }
                _ => None,
            };
        }
        let Some(inst) = pointer.as_inst() else {
            let is_nothing = module.is_zero(pointer) && !self.null_is_unknown && null_is_invalid(func, pointer);
            return fixed(0).filter(|_| is_nothing || module.is_undef_or_poison(pointer));
        };
        match func.op(inst) {
            Opcode::Alloca => Some(Origin::Object(
                module.types.alloc_size(func.head(inst).element())?,
                smallvec![func.operand(inst, 0)],
            )),
            Opcode::Phi | Opcode::Select => Some(Origin::Choice(inst)),
            Opcode::Load => stored_pointer(func, inst).map(Origin::Same),
            op if op.is_call() => result_of(func, inst),
            _ => None,
        }
    }

    /// The bound that is asked for. For a dynamic question it must be exact.
    fn span(&mut self, func: &Func, pointer: Value) -> Option<Span> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        match self.origin(func, pointer)? {
            Origin::Object(bytes, factors) => {
                let times = |bytes: u64, &factor| {
                    bytes.checked_mul(self.bound(func, factor, !self.wants_least)?.try_into().ok()?)
                };
                Some(Span { before: 0, after: factors.iter().try_fold(bytes, times)?.into() })
            }
            Origin::Same(other) => self.span(func, other),
            Origin::Offset(base) => {
                let ((head, operands), mut span) = (as_gep(func, pointer)?, self.span(func, base)?);
                for step in func.module.gep_steps(head.element(), &operands[1..]) {
                    let [back, ahead] = match step? {
                        GepStep::Field(offset) => [offset.into(); 2],
                        GepStep::Scaled(index, scale) => {
                            let bytes = |is_upper| self.bound(func, index, is_upper)?.checked_mul(scale.into());
                            [bytes(!self.wants_least)?, bytes(self.wants_least)?]
                        }
                    };
                    span = Span { before: span.before.checked_add(back)?, after: span.after.checked_sub(ahead)? };
                }
                Some(span)
            }
            Origin::Choice(choice) => {
                let spans: SmallVec<[Span; 4]> =
                    arms(func, choice).iter().map(|&arm| self.span(func, arm)).collect::<Option<_>>()?;
                let pick = if self.wants_least { i128::min } else { i128::max };
                let join = |ours: Span, theirs: Span| Span {
                    before: pick(ours.before, theirs.before),
                    after: pick(ours.after, theirs.after),
                };
                spans
                    .iter()
                    .copied()
                    .reduce(join)
                    .filter(|joined| !self.is_dynamic || spans.iter().all(|span| span == joined))
            }
        }
    }

    /// A constant, or for a static question a signed bound of a choice among constants.
    fn bound(&self, func: &Func, value: Value, is_upper: bool) -> Option<i128> {
        if let Some(int) = func.as_int(value) {
            return Some(int.signed());
        }
        let source = value.as_inst().filter(|_| !self.is_dynamic)?;
        let source = if func.op(source).is_cast() { func.operand(source, 0).as_inst()? } else { source };
        let chooses_constants = matches!(func.op(source), Opcode::Phi | Opcode::Select)
            && arms(func, source).iter().all(|arm| arm.is_const());
        let range = value_range(func, value).filter(|range| chooses_constants && !range.is_empty())?;
        Some(range.bounds(true)[usize::from(is_upper)])
    }

    /// Whether all that a pointer may come from has a size.
    fn can_compute(&self, func: &Func, pointer: Value) -> bool {
        let (mut found, mut next) = (vec![pointer], 0);
        while let Some(&pointer) = found.get(next).filter(|_| found.len() <= MAX_STEPS) {
            next += 1;
            let has_steps = |(head, operands): (irmill_ir::Head, &[Value])| {
                func.module.gep_steps(head.element(), &operands[1..]).all(|step| step.is_some())
            };
            let sources = match self.origin(func, pointer) {
                Some(Origin::Object(..)) => continue,
                Some(Origin::Same(other)) => smallvec![other],
                Some(Origin::Offset(base)) if as_gep(func, pointer).is_some_and(has_steps) => smallvec![base],
                Some(Origin::Choice(choice)) if func.insertion_point(func.block_of(choice)).is_some() => {
                    arms(func, choice)
                }
                _ => return false,
            };
            for source in sources {
                if !found.contains(&source) {
                    found.push(source);
                }
            }
        }
        next == found.len()
    }
}

fn result_of(func: &Func, inst: Inst) -> Option<Origin> {
    let call = func.call(inst);
    if let Some(index) = (0..call.args.len()).find(|&index| call.arg_attr(index, AttrKind::Returned).is_some()) {
        return Some(Origin::Same(call.args[index]));
    }
    if let Some(numbers) = call.attr(AttrKind::AllocSize).map(|attr| attr.int()) {
        let indices = [(numbers >> 32) as u32, numbers as u32].into_iter().filter(|&index| index != NO_COUNT);
        return Some(Origin::Object(
            1,
            indices.map(|index| call.args.get(index as usize).copied()).collect::<Option<_>>()?,
        ));
    }
    let id = call
        .function
        .filter(|&id| crate::library::is_library_function(func.module, id) && !call.has(AttrKind::NoBuiltin))?;
    let length = |text| constant_bytes(func, text)?.iter().position(|&byte| byte == 0).map(|length| length as u64);
    match (func.module.strings.get(func.module.global(id).name), call.args) {
        (b"malloc" | b"calloc", numbers) => Some(Origin::Object(1, numbers.into())),
        (b"realloc" | b"aligned_alloc", &[_, size]) => Some(Origin::Object(1, smallvec![size])),
        (b"strdup", &[text]) => Some(Origin::Object(length(text)? + 1, SmallVec::new())),
        (b"strndup", &[text, most]) => {
            Some(Origin::Object(length(text)?.min(func.as_int(most)?.to_u64()?) + 1, SmallVec::new()))
        }
        _ => None,
    }
}

/// The pointer that a load reads, if it was stored on the only path there.
fn stored_pointer(func: &Func, load: Inst) -> Option<Value> {
    let (location, mut alias) =
        (Location::of(func, load).filter(|_| func.head(load).is_simple_access())?, Alias::new());
    let above = |&inst: &Inst| func.previous(inst).or_else(|| func.sole_user(func.block_of(inst).into()));
    let store = successors(above(&load), above)
        .filter(|&inst| !func.op(inst).is_pure() && func.op(inst) != Opcode::Phi)
        .take(MAX_DISTANCE)
        .find(|&inst| alias.may_clobber(func, inst, location))?;
    let written = Location::of(func, store).filter(|_| func.op(store) == Opcode::Store)?;
    let value = func.operand(store, 0);
    (func.ty(value) == func.ty(load) && alias.overlap(func, written, location) == Overlap::Exact).then_some(value)
}

struct Computer {
    question: Question,
    index_type: TypeId,
    made: FxHashMap<Value, [Value; 2]>,
}

impl Computer {
    /// The size of a pointer's object, and its offset there. They are computed just before the pointer is, or for a
    /// constant, before `user`.
    fn extent(&mut self, func: &mut Func, pointer: Value, user: Inst) -> [Value; 2] {
        if let Some(&known) = self.made.get(&pointer) {
            return known;
        }
        let (ty, before) = (self.index_type, pointer.as_inst().unwrap_or(user));
        let zero = func.module.zero(ty);
        let extent = match self.question.origin(func, pointer) {
            Some(Origin::Object(bytes, factors)) => {
                let mut builder = Builder::new(func, before);
                let mut size = builder.int(ty, bytes.into());
                for factor in factors {
                    let factor = builder.resize(factor, ty, false);
                    size = builder.binary(Opcode::Mul, Flags::NONE, size, factor);
                }
                [size, zero]
            }
            Some(Origin::Same(other)) => self.extent(func, other, before),
            Some(Origin::Offset(base)) => {
                let [size, offset] = self.extent(func, base, before);
                [size, self.advance(func, offset, pointer, before)]
            }
            Some(Origin::Choice(select)) if func.op(select) == Opcode::Select => {
                let [condition, if_true, if_false] = func.leading(select);
                let [if_true, if_false] = [if_true, if_false].map(|arm| self.extent(func, arm, select));
                [0, 1].map(|part| Builder::new(func, select).select(condition, if_true[part], if_false[part]))
            }
            Some(Origin::Choice(phi)) => self.merge(func, phi),
            None => unreachable!("every origin was found before"),
        };
        self.made.insert(pointer, extent);
        extent
    }

    fn merge(&mut self, func: &mut Func, phi: Inst) -> [Value; 2] {
        let block = func.block_of(phi);
        let merged = [(); 2].map(|()| func.add_phi(block, self.index_type));
        self.made.insert(phi.into(), merged.map(Value::from));
        for (value, from) in func.incoming(phi).collect::<Vec<_>>() {
            let extent = self.extent(func, value, func.terminator(from));
            merged.into_iter().zip(extent).for_each(|(phi, part)| func.add_incoming(phi, part, from));
        }
        merged.map(Value::from)
    }

    fn advance(&self, func: &mut Func, mut offset: Value, pointer: Value, before: Inst) -> Value {
        let (head, operands) = as_gep(func, pointer).expect("an offset");
        let steps: Vec<GepStep> = func.module.gep_steps(head.element(), &operands[1..]).flatten().collect();
        let mut builder = Builder::new(func, before);
        for step in steps {
            let bytes = match step {
                GepStep::Field(bytes) => builder.int(self.index_type, bytes.into()),
                GepStep::Scaled(index, scale) => {
                    let index = builder.resize(index, self.index_type, true);
                    builder.binary_by(Opcode::Mul, Flags::NONE, index, scale.into())
                }
            };
            offset = builder.binary(Opcode::Add, Flags::NONE, offset, bytes);
        }
        offset
    }
}
