//! Copies a callee's body in place of a call. Each instruction is folded as it is made, and blocks that the arguments
//! rule out are never copied.

use std::hint::select_unpredictable;

use irmill_analysis::pointers::is_static_alloca;
use irmill_ir::{Align, AttachmentKind, Attachments, AttrKind, Block, Body, DebugRecord, Func, Head, Inst, Intrinsic};
use irmill_ir::{Attachment, Flags, MdId, Notes, Opcode, StrId, TailKind, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::funclets::{self, Caught};
use super::locations::Locations;
use super::scopes::Scopes;
use super::unwind::Unwinding;
use super::{Callee, Summary, bundles, strict};
use crate::edit::cfg::{decided_target, move_tail};
use crate::edit::{Builder, set_pointer_aligns};
use crate::simplify::simplify;

/// The attachments of which each copy of a callee needs its own.
const RENEWED: [AttachmentKind; 4] =
    [AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS, AttachmentKind::LOOP, AttachmentKind::ASSIGN_ID];

#[derive(Default)]
pub struct Copy {
    /// The copies of calls, intrinsics aside, each with whether it has a constant or slot that the original lacked.
    pub calls: Vec<(Inst, bool)>,
    /// Whether some of the caller's blocks may have become unreachable.
    pub may_have_cut: bool,
}

/// The copy of one of the callee's blocks.
#[derive(Clone, Copy, Default)]
struct Copied {
    block: Option<Block>,
    /// The callee's block that its terminator was folded to.
    only_target: Option<Block>,
    /// The latest phi that was given an entry for that one edge.
    entered: Option<Inst>,
}

/// What is known of the value that stands for one of the callee's, beyond what the callee knew of that.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    None,
    /// It was passed in or loaded, so nothing that merely takes an address can be folded with it.
    Little,
    Much,
}

struct Cloner<'c, 'f, 'a> {
    func: &'f mut Func<'a>,
    callee: &'c Callee<'c>,
    summary: &'c Summary,
    call: Inst,
    /// The first instruction after the call.
    after: Inst,
    /// By the callee's rows. One more entry takes all other values.
    values: Vec<(Value, News)>,
    /// By the callee's blocks.
    blocks: Vec<Copied>,
    /// The block being filled. Without one, instructions go before `after`.
    current: Option<Block>,
    /// The callee's block that is copied there.
    joined: Option<Block>,
    /// The callee's phis whose copies wait for entries from back edges.
    open_phis: Vec<Inst>,
    returns: SmallVec<[(Value, Block); 2]>,
    /// New slots whose lifetime nothing marks.
    unmarked: SmallVec<[Value; 4]>,
    /// Debug records that wait for the next instruction.
    records: Vec<DebugRecord>,
    locations: Locations,
    scopes: Scopes,
    attachments: FxHashMap<(Attachments, [u8; 2]), Attachments>,
    copy: Copy,
}

pub fn replace_call(func: &mut Func, call: Inst, callee: &Callee, summary: &Summary) -> Copy {
    // The call's block is about to be split, so it must not be one that something else names.
    let top = func.block_of(call);
    if func.is_address_taken(top) || func.unwind_target(call) == Some(top) {
        let rest = func.add_block_after(top);
        move_tail(func, call, rest);
        func.append_jump(top, rest);
    }
    let funclet = bundles::operands(func, call, bundles::FUNCLET).and_then(|pad| pad.first().copied());
    let is_caught = funclet.is_some()
        && summary.has_funclets
        && func.op(call) == Opcode::Call
        && Caught::from_row(func, 0).holds(func, call);
    let is_strict = |id| func.module.has_attr(id, AttrKind::StrictFp);
    let becomes_strict = is_strict(func.id()) && !is_strict(callee.body.id());
    let unwinding = Unwinding::take_from(func, call);
    let first_new = func.rows();
    let mut cloner = Cloner {
        after: func.next(call).expect("a block ends in a terminator"),
        values: vec![(Value::NONE, News::None); callee.body.rows() + 1],
        blocks: vec![Copied::default(); callee.body.block_rows()],
        current: None,
        joined: None,
        open_phis: Vec::new(),
        returns: SmallVec::new(),
        unmarked: SmallVec::new(),
        records: Vec::new(),
        locations: Locations::new(func, call),
        scopes: Scopes::declare(func, call, &summary.restrictions),
        attachments: FxHashMap::default(),
        copy: Copy { may_have_cut: unwinding.is_some(), ..Copy::default() },
        func,
        callee,
        summary,
        call,
    };
    cloner.pass_arguments();
    cloner.copy_blocks();
    let copy = cloner.finish();
    if becomes_strict {
        strict::constrain(func, first_new);
    }
    if let Some(unwinding) = unwinding {
        unwinding.catch_from(func, first_new);
    }
    if let Some(funclet) = funclet {
        funclets::nest(func, first_new, funclet, is_caught);
    }
    copy
}

impl<'c> Cloner<'c, '_, '_> {
    fn body(&self) -> &'c Body<'c> {
        &self.callee.body
    }

    fn pass_arguments(&mut self) {
        for index in 0..self.body().args().len() {
            let call = self.func.call(self.call);
            let (given, align) = (call.args[index], call.arg_align(index));
            let value = match call.arg_attr(index, AttrKind::ByVal) {
                Some(byval) => self.copy_argument(given, byval.ty(), align),
                None => given,
            };
            self.values[index] = (value, self.news(Opcode::None, value));
        }
    }

    fn copy_argument(&mut self, source: Value, ty: TypeId, align: Align) -> Value {
        let (pointer, types) = (self.func.ty(source), &self.func.module.types);
        let (align, size) = (align.max(types.preferred_align(ty)), types.store_size(ty).expect("a sized type"));
        let slot =
            self.add_slot(Head::new(Opcode::Alloca, pointer).with_element(ty).with_align(align), Value::index(1));
        let mut builder = Builder::new(self.func, self.call);
        let args = [slot, source, builder.int(TypeId::I64, size.into()), Value::FALSE];
        let copy = builder.call(Intrinsic::Memcpy, &[pointer, pointer, TypeId::I64], TypeId::VOID, &args);
        set_pointer_aligns(self.func, copy.as_inst().expect("a call"), [Some(align), None]);
        slot
    }

    fn add_slot(&mut self, head: Head, count: Value) -> Value {
        let (slot, first) = (self.func.create(head, &[count]), self.func.first(self.func.entry()));
        self.func.place_before(slot, first.expect("a block that holds the call, or ends in a terminator"));
        slot.into()
    }

    fn copy_blocks(&mut self) {
        let (body, order) = (self.body(), self.summary.order.blocks());
        let is_straight = body.op(body.terminator(body.entry())) == Opcode::Ret;
        let head = if is_straight { self.func.block_of(self.call) } else { self.func.split_after(self.call) };
        self.blocks[body.entry().index()].block = Some(head);
        // The rest of the call's block goes on from the callee's only return, which spares a jump and a later merge.
        let mut returns = body.insts_of([Opcode::Ret]).map(|ret| body.block_of(ret));
        self.joined = match is_straight {
            true => Some(body.entry()),
            false => returns.next().filter(|_| returns.next().is_none() && self.summary.drawback.is_none()),
        };
        for &block in order {
            if let Some(copy) = self.blocks[block.index()].block {
                self.current = Some(copy).filter(|_| self.joined != Some(block));
                body.insts(block).for_each(|inst| self.copy_inst(inst));
                // A return that is joined leaves no instruction, and its records must not wait for the next block.
                self.records.drain(..).rev().for_each(|record| self.func.add_record_first(self.after, record));
            }
        }
        for phi in std::mem::take(&mut self.open_phis) {
            let (entries, copy) = (self.entries(phi), self.values[phi.index()].0.as_inst().expect("a stand-in"));
            self.func.redefine(copy, body.head(phi), &entries);
        }
        let tail = self.func.block_of(self.after);
        let has_lost_edges = self.blocks.iter().any(|copied| copied.only_target.is_some());
        for copy in body.blocks().skip(1).filter_map(|block| self.blocks[block.index()].block) {
            if copy != tail {
                self.func.place_block_before(copy, tail);
            }
            if has_lost_edges {
                let last = self.func.terminator(copy);
                self.func.mark_dirty(last);
            }
        }
    }

    fn map(&mut self, value: Value) -> Value {
        match value.as_block() {
            Some(block) => {
                let is_joined = self.joined == Some(block);
                let make = || if is_joined { self.func.block_of(self.after) } else { self.func.create_block() };
                self.blocks[block.index()].block.get_or_insert_with(make).value()
            }
            None => select_unpredictable(value.row().is_some(), self.entry(value).0, value),
        }
    }

    #[inline(always)]
    fn entry(&self, value: Value) -> (Value, News) {
        self.values[value.row().unwrap_or(self.values.len() - 1)]
    }

    /// `op` is the opcode of the value in the callee.
    #[inline]
    fn news(&self, op: Opcode, new: Value) -> News {
        match self.func.op_of(new) {
            Opcode::None if new.as_arg().is_some() => News::Little,
            Opcode::None => News::Much,
            same if same == op => News::None,
            Opcode::Load => News::Little,
            _ => News::Much,
        }
    }

    /// The operands for the copy of a phi: its entries for the edges that were copied.
    fn entries(&mut self, phi: Inst) -> SmallVec<[Value; 8]> {
        let (body, mut entries) = (self.body(), SmallVec::new());
        for (value, from) in body.incoming(phi) {
            let source = &mut self.blocks[from.index()];
            let Some(copy) = source.block else { continue };
            if source
                .only_target
                .is_none_or(|only| only == body.block_of(phi) && source.entered.replace(phi) != Some(phi))
            {
                entries.extend([self.map(value), copy.into()]);
            }
        }
        entries
    }

    fn copy_inst(&mut self, inst: Inst) {
        let (body, head) = (self.body(), self.body().head(inst));
        if body.has_records() && self.locations.keeps_debug_information() {
            body.effective_records(inst).into_iter().for_each(|record| self.copy_record(record));
        }
        let value = match head.op {
            Opcode::Phi => self.copy_phi(inst),
            Opcode::Alloca if is_static_alloca(body, inst) => {
                let slot = self.add_slot(head, body.operand(inst, 0));
                self.func.notes_mut(slot.as_inst().expect("a slot")).attachments = self.attachments(inst);
                self.unmarked.extend((!head.flags.contains(Flags::SWIFT_ERROR)).then_some(slot));
                slot
            }
            Opcode::Call
                if self.summary.takes_token
                    && body.call_in(self.func.module, inst).intrinsic() == Intrinsic::ConvergenceEntry =>
            {
                bundles::operands(self.func, self.call, bundles::CONVERGENCE).expect("a token")[0]
            }
            Opcode::Ret => return self.copy_return(inst),
            Opcode::CondBr | Opcode::Switch if self.fold_branch(inst) => return,
            _ => {
                let (mut operands, mut news) = (body.copy_operands(inst), News::None);
                for operand in &mut operands[..] {
                    (news, *operand) = (news.max(self.entry(*operand).1), self.map(*operand));
                }
                // The callee was simplified already, and only its arguments can have given it more to go on.
                let takes_address = (head.op == Opcode::Gep) | (head.op == Opcode::Load) | (head.op == Opcode::Store);
                let knows_more = news > if takes_address { News::Little } else { News::None };
                if let Some(simpler) = knows_more.then(|| simplify(self.func, head, &operands)).flatten() {
                    simpler
                } else {
                    let is_call = head.op.is_call();
                    let copy = if is_call { self.copy_call(inst, operands) } else { self.emit(inst, head, &operands) };
                    self.values[inst.index()] = (self.settle(inst, copy, knows_more), News::None);
                    return;
                }
            }
        };
        self.values[inst.index()] = (value, self.news(head.op, value));
    }

    /// Spares later passes a copy in which they could find nothing new.
    #[inline]
    fn settle(&mut self, original: Inst, copy: Inst, knows_more: bool) -> Value {
        if !knows_more && !self.body().is_dirty(original) {
            self.func.clear_marks(copy);
        }
        copy.into()
    }

    fn copy_phi(&mut self, phi: Inst) -> Value {
        let body = self.body();
        if body.incoming(phi).any(|(_, from)| self.summary.order.goes_back(from, body.block_of(phi))) {
            // Folding must draw nothing from a phi that lacks entries, so for now it is a value of unknown origin.
            self.open_phis.push(phi);
            return self.emit(phi, Head::unknown(body.head(phi).ty), &[]).into();
        }
        let entries = self.entries(phi);
        match entries.iter().step_by(2).all(|&value| value == entries[0]) {
            true => entries[0],
            false => {
                let knows_more = entries.len() != body.operands(phi).len()
                    || body.incoming(phi).any(|(value, _)| self.entry(value).1 != News::None);
                let copy = self.emit(phi, body.head(phi), &entries);
                self.settle(phi, copy, knows_more)
            }
        }
    }

    fn fold_branch(&mut self, branch: Inst) -> bool {
        let (body, condition) = (self.body(), self.map(self.body().operand(branch, 0)));
        // In such a cycle, a block could turn out to be reached only after its turn.
        let target =
            decided_target(self.func.module, body, branch, condition).filter(|_| !self.summary.has_irreducible_cycle);
        let Some(target) = target else { return false };
        self.blocks[body.block_of(branch).index()].only_target = Some(target);
        let target = self.map(target.into());
        let jump = self.emit(branch, Head::new(Opcode::Br, TypeId::VOID), &[target]);
        self.func.notes_mut(jump).attachments = Attachments::NONE;
        true
    }

    fn copy_return(&mut self, ret: Inst) {
        let value = self.body().operands(ret).first().map_or(Value::NONE, |&value| self.map(value));
        // Nothing may come between a `musttail` call and its return.
        let last = self.current.and_then(|block| self.func.last(block));
        if last.is_some_and(|last| is_musttail(self.func, last)) {
            self.emit(ret, self.body().head(ret), value.get().as_slice());
            return;
        }
        let tail = self.func.block_of(self.after);
        self.returns.push((value, self.current.unwrap_or(tail)));
        if self.current.is_some() {
            self.emit(ret, Head::new(Opcode::Br, TypeId::VOID), &[tail.into()]);
        }
    }

    fn copy_call(&mut self, inst: Inst, mut operands: SmallVec<[Value; 8]>) -> Inst {
        let (body, mut head) = (self.body(), self.body().head(inst));
        // It is a tail call only as far as the call was, since through its arguments it may reach the caller's stack.
        head = match (head.tail(), self.func.head(self.call).tail()) {
            (TailKind::None | TailKind::NoTail, _) | (_, TailKind::MustTail) => head,
            (_, TailKind::Tail) => head.with_tail(TailKind::Tail),
            _ => head.with_tail(TailKind::None),
        };
        let intrinsic = operands[0].as_global().map_or(Intrinsic::None, |id| self.func.module.intrinsic(id));
        match (intrinsic, operands.get(1).and_then(|list| list.as_meta())) {
            (Intrinsic::NoAliasScopeDecl, Some(list)) => operands[1] = self.scopes.renew(self.func, list, 0).into(),
            (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd, _) => self.unmarked.retain(|slot| *slot != operands[1]),
            _ => {}
        }
        let copy = self.emit(inst, head, &operands);
        if is_musttail(body, inst) {
            bundles::forward_varargs(self.func, copy, self.call);
        }
        // The caller's frame lies below the callee's.
        if let Some(outer) = bundles::operands(self.func, self.call, bundles::DEOPT).map(<[Value]>::to_vec)
            && bundles::operands(self.func, copy, bundles::DEOPT).is_some()
        {
            bundles::prepend(self.func, copy, bundles::DEOPT, &outer);
        }
        if intrinsic == Intrinsic::None {
            let is_telling = |new: Value| new.is_const() || self.func.op_of(new) == Opcode::Alloca;
            let gains = |(&old, &new): (&Value, &Value)| self.entry(old).1 != News::None && is_telling(new);
            let knows_more = body.operands(inst).iter().zip(&operands).any(gains);
            self.copy.calls.push((copy, knows_more));
            self.locations.ensure(self.func, copy);
        }
        copy
    }

    fn emit(&mut self, original: Inst, head: Head, operands: &[Value]) -> Inst {
        let inst = self.func.create(head, operands);
        match self.current {
            Some(block) => self.func.place_at_end(inst, block),
            None => self.func.place_before(inst, self.after),
        }
        let location = self.locations.of_inst(self.func, self.body().notes(original).location);
        *self.func.notes_mut(inst) = Notes { name: StrId::EMPTY, location, attachments: self.attachments(original) };
        if !self.records.is_empty() {
            self.records.drain(..).for_each(|record| self.func.add_record(inst, record));
        }
        inst
    }

    #[inline]
    fn attachments(&mut self, original: Inst) -> Attachments {
        let (list, restriction) =
            (self.body().notes(original).attachments, self.scopes.applied_to(&self.summary.restrictions, original));
        let is_renewed = |one: &Attachment| RENEWED.contains(&one.kind);
        let has_renewed = || self.func.module.metadata.attachments(list).iter().any(is_renewed);
        if restriction == [0; 2] && (list == Attachments::NONE || !has_renewed()) {
            return list;
        }
        self.renew(list, restriction)
    }

    fn renew(&mut self, list: Attachments, restriction: [u8; 2]) -> Attachments {
        *self.attachments.entry((list, restriction)).or_insert_with(|| {
            let mut copies = SmallVec::<[_; 8]>::from_slice(self.func.module.metadata.attachments(list));
            for (kind, mask) in [AttachmentKind::ALIAS_SCOPE, AttachmentKind::NOALIAS].into_iter().zip(restriction) {
                if mask != 0 && copies.iter().all(|one| one.kind != kind) {
                    copies.push(Attachment { kind, node: MdId::NULL });
                }
            }
            for one in &mut copies {
                one.node = match one.kind {
                    AttachmentKind::ALIAS_SCOPE => self.scopes.renew(self.func, one.node, restriction[0]),
                    AttachmentKind::NOALIAS => self.scopes.renew(self.func, one.node, restriction[1]),
                    AttachmentKind::LOOP => self.locations.of_loop(self.func, one.node),
                    AttachmentKind::ASSIGN_ID => self.locations.of_assignment(self.func, one.node),
                    _ => one.node,
                };
            }
            self.func.module.metadata.add_attachments(&copies)
        })
    }

    fn copy_record(&mut self, mut record: DebugRecord) {
        if !self.locations.keeps_record(self.func, record.location, &self.callee.inlined_calls) {
            return;
        }
        let body = self.body();
        // A record may name a value that does not reach it.
        let map = |cloner: &mut Self, value: Value| match cloner.map(value) {
            Value::NONE if !value.is_none() => cloner.func.module.poison(body.type_in(cloner.func.module, value)),
            mapped => mapped,
        };
        (record.value, record.address) = (map(self, record.value), map(self, record.address));
        if let Some(list) = record.list {
            let values: SmallVec<[Value; 4]> = body.record_list(list).iter().map(|&value| map(self, value)).collect();
            record.list = Some(self.func.add_record_list(&values));
        }
        record.location = self.locations.of_inst(self.func, record.location);
        record.assign_id = self.locations.of_assignment(self.func, record.assign_id);
        self.records.push(record);
    }

    /// Hands over the result, ends the lifetimes of the callee's slots, and erases the call.
    fn finish(mut self) -> Copy {
        let (func, call, after) = (self.func, self.call, self.after);
        let ty = func.head(call).ty;
        if ty != TypeId::VOID {
            let result = match self.returns[..] {
                [] => func.module.poison(ty),
                [(first, _), ..] if self.returns.iter().all(|&(value, _)| value == first) => first,
                _ => {
                    let tail = func.block_of(after);
                    let phi = func.add_phi(tail, ty);
                    self.returns.iter().for_each(|&(value, from)| func.add_incoming(phi, value, from));
                    phi.into()
                }
            };
            func.replace_uses(call.into(), result);
        }
        let location = func.notes(call).location;
        let mark = |func: &mut Func, before, intrinsic, pointer: TypeId, ret, args: &[Value]| {
            let made = Builder::new(func, before).call(intrinsic, &[pointer], ret, args);
            func.notes_mut(made.as_inst().expect("a call")).location = location;
            made
        };
        // The return that follows a `musttail` call ends all that the callee began.
        let goes_on = !is_musttail(func, call);
        for slot in self.unmarked.into_iter().filter(|_| goes_on) {
            mark(func, call, Intrinsic::LifetimeStart, func.ty(slot), TypeId::VOID, &[slot]);
            mark(func, after, Intrinsic::LifetimeEnd, func.ty(slot), TypeId::VOID, &[slot]);
        }
        if self.summary.has_dynamic_stack && goes_on {
            let saved = mark(func, call, Intrinsic::StackSave, TypeId::PTR, TypeId::PTR, &[]);
            mark(func, after, Intrinsic::StackRestore, TypeId::PTR, TypeId::VOID, &[saved]);
        }
        func.erase(call);
        self.copy.may_have_cut |= self.returns.is_empty();
        self.copy
    }
}

fn is_musttail(body: &Body, inst: Inst) -> bool {
    body.op(inst) == Opcode::Call && body.head(inst).tail() == TailKind::MustTail
}
