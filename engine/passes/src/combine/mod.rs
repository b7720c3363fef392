//! `instcombine`: the declared rules and the hand-written folds, applied to each instruction that has changed.
//!
//! It sweeps the function in dominator order, so operands are combined before their users and most work takes one
//! sweep. A rewrite's new instructions are looked at next. The first sweep numbers values as it goes, if much has
//! changed. Any other sweep skips the blocks in which nothing has.

mod aggregates;
mod bits;
mod booleans;
pub mod bytes;
mod clamps;
mod classes;
mod compares;
mod control;
mod copies;
mod counts;
mod distances;
mod flags;
mod float_compares;
mod floats;
mod lanes;
mod memory;
mod merges;
mod phis;
mod pointers;
mod quotients;
mod selects;
mod tables;

use irmill_analysis::fold::fold_expression;
use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, Opcode, StrId, Value};

use crate::Context;
use crate::edit::{erase_if_dead, erase_with_operands};
use crate::numbering::Numbering;
use crate::simplify::{simplify_by_hand, simplify_phi};

const MAX_SWEEPS: usize = 8;
/// Numbering visits every instruction, so it is only done if one in this many has changed.
const NUMBERED_SHARE: usize = 6;
/// How many rewrites are allowed for each instruction. This is what makes combining end, whatever the rules.
const REWRITES_PER_INST: usize = 16;

/// What a fold did. `None` stands for nothing.
enum Change {
    /// The instruction is to be replaced by this value.
    Into(Value),
    /// The instruction was changed where it stands, or erased.
    InPlace,
    /// It was changed where it stands, into a form that no fold takes further.
    Final,
}

/// The fold's counter, and what it did.
type Folded = Option<(&'static str, Change)>;

fn into(name: &'static str, value: impl Into<Value>) -> Folded {
    Some((name, Change::Into(value.into())))
}

fn in_place(name: &'static str) -> Folded {
    Some((name, Change::InPlace))
}

pub fn run(func: &mut Func, cx: &mut Context) {
    let dirty = func.dirty_count();
    if dirty == 0 {
        return;
    }
    let dom = cx.dom(func);
    let numbering = (dirty * NUMBERED_SHARE >= func.inst_count()).then(|| Numbering::new(func, &dom));
    let mut sweep = Sweep { dom: &dom, numbering, is_due: Vec::new(), budget: REWRITES_PER_INST * func.rows() };
    if sweep.numbering.is_some() {
        dom.preorder().iter().for_each(|&block| sweep.visit_block(func, cx, block));
        sweep.numbering = None;
    }
    for _ in 0..MAX_SWEEPS {
        if !sweep.find_due_blocks(func) {
            break;
        }
        for &block in dom.preorder() {
            if std::mem::take(&mut sweep.is_due[block.index()]) {
                sweep.visit_block(func, cx, block);
            }
        }
    }
    debug_assert!(sweep.budget > 0, "some rewrites undo each other");
    cx.count_many("budget spent", usize::from(sweep.budget == 0));
}

struct Sweep<'a> {
    dom: &'a DomTree,
    numbering: Option<Numbering<'a>>,
    /// By block, whether it may hold a dirty instruction. Empty during the sweep that numbers.
    is_due: Vec<bool>,
    budget: usize,
}

impl Sweep<'_> {
    /// Says whether there is any.
    fn find_due_blocks(&mut self, func: &Func) -> bool {
        let blocks = func.dirty_insts().map(|inst| func.block_of(inst));
        let mut blocks = blocks.filter(|&block| self.dom.is_reachable(block)).peekable();
        let is_any = blocks.peek().is_some();
        self.is_due.resize(if is_any { func.block_rows() } else { 0 }, false);
        blocks.for_each(|block| self.is_due[block.index()] = true);
        is_any
    }

    fn visit_block(&mut self, func: &mut Func, cx: &mut Context, block: Block) {
        if let Some(numbering) = &mut self.numbering {
            numbering.enter(func, block);
        }
        let mut next = func.first(block);
        while let Some(inst) = next.and_then(|next| func.surviving_from(next)) {
            if let Some(numbering) = &self.numbering {
                numbering.apply_truths(func, inst);
            }
            let first_new = func.rows();
            let is_dirty = func.take_dirty(inst);
            // Many folds look through a cast, so its users are as new as its operand.
            if is_dirty && func.op(inst).is_cast() {
                func.mark_users_dirty(inst.into());
            }
            if is_dirty && self.budget > 0 && self.rewrite(func, cx, inst) {
                self.budget -= 1;
                let is_new = |inst: &Inst| inst.index() >= first_new;
                // Only what was put right before it: the numbering must see instructions in order.
                let place = func.surviving_from(inst).and_then(|after| func.previous(after));
                let made = std::iter::successors(place, |&inst| func.previous(inst)).take_while(is_new).last();
                next = made.or(Some(inst));
                continue;
            }
            next = func.next(inst);
            if let Some(counter) =
                self.numbering.as_mut().and_then(|numbering| numbering.visit(func, inst).apply(func, inst))
            {
                cx.count(counter);
            }
        }
    }

    /// Says whether the instruction, or what has taken its place, is to be looked at again.
    fn rewrite(&mut self, func: &mut Func, cx: &mut Context, inst: Inst) -> bool {
        if func.is_dead(inst) {
            erase_with_operands(func, inst);
            return true;
        }
        if fold_constant_operands(func, inst) {
            cx.count("constant expressions");
            return true;
        }
        let first_new = func.rows();
        let may_be_long = matches!(func.op(inst), Opcode::Phi | Opcode::Switch);
        let operands = if may_be_long { Default::default() } else { func.copy_operands(inst) };
        let Some((name, change)) = self.fold(func, cx, inst, &operands) else { return false };
        cx.count(name);
        // A chain of folds may run through any number of blocks, and must not take a sweep for each.
        if !self.is_due.is_empty() {
            func.users(inst.into()).for_each(|user| self.is_due[func.block_of(user).index()] = true);
        }
        match change {
            Change::Into(value) => {
                if value.as_inst().is_some_and(|new| new.index() >= first_new) {
                    let name = func.name(inst.into());
                    func.set_name(inst.into(), StrId::EMPTY);
                    func.set_name(value, name);
                }
                func.replace_uses(inst.into(), value);
                erase_with_operands(func, inst);
            }
            Change::InPlace | Change::Final => {
                func.mark_dirty(inst);
                func.mark_users_dirty(inst.into());
                operands.iter().for_each(|&operand| erase_if_dead(func, operand));
            }
        }
        !(matches!(change, Change::Final) && func.take_dirty(inst))
    }

    fn fold(&self, func: &mut Func, cx: &Context, inst: Inst, operands: &[Value]) -> Folded {
        let head = func.head(inst);
        match head.op {
            Opcode::Phi => match simplify_phi(func, Some(self.dom), inst) {
                Some(value) => into("simplified", value),
                None => phis::fold_phi(func, self.dom, inst),
            },
            Opcode::Load => pointers::load_through_select(func, inst)
                .or_else(|| pointers::load_through_phi(func, inst))
                .or_else(|| memory::fold_load(func, inst)),
            Opcode::Store => memory::fold_store(func, inst),
            Opcode::Alloca => memory::fold_alloca(func, inst).or_else(|| tables::make_constant(func, inst)),
            Opcode::CondBr => control::fold_branch(func, inst),
            Opcode::Ret => float_compares::fold_return(func, inst),
            Opcode::Switch => control::fold_switch(func, inst),
            Opcode::Call if !func.intrinsic(inst).is_pure() => memory::fold_call(func, inst)
                .or_else(|| floats::fold_named(func, inst))
                .or_else(|| lanes::as_generic_shift(func, inst)),
            op if op.is_pure() || op == Opcode::Call => self.fold_computation(func, cx, inst, operands),
            _ => None,
        }
    }

    fn fold_computation(&self, func: &mut Func, cx: &Context, inst: Inst, operands: &[Value]) -> Folded {
        let head = func.head(inst);
        if let Some(value) = simplify_by_hand(func, head, operands) {
            return into("simplified", value);
        }
        if matches!(head.op, Opcode::Gep | Opcode::PtrToInt) {
            distances::wake_differences(func, inst);
        }
        if head.op == Opcode::Gep {
            // Loads look through an offset for a chosen pointer.
            if func.op_of(operands[0]) == Opcode::Select {
                func.mark_users_dirty(inst.into());
            }
            return memory::fold_gep(func, inst)
                .or_else(|| pointers::fold_scaled_index(func, inst))
                .or_else(|| pointers::widen_index(func, inst))
                .or_else(|| distances::fold_gep(func, inst));
        }
        let is_vector = func.module.types.is_vector(head.ty);
        if is_vector && lanes::complete_splats(func, inst) {
            return in_place("splats completed");
        }
        if put_constant_last(func, inst) {
            return in_place("constants put last");
        }
        if let folded @ Some(_) = booleans::fold(func, inst) {
            return folded;
        }
        if let Some((name, value)) = crate::rules::rewrite(func, inst, operands, &cx.step.disabled) {
            return into(name, value);
        }
        let by_opcode = match head.op {
            Opcode::ICmp => compares::fold_compare(func, inst).or_else(|| quotients::fold_compare(func, inst)),
            Opcode::UDiv | Opcode::SDiv | Opcode::URem => quotients::fold_division(func, inst),
            Opcode::Select if func.module.types.is_ptr(head.ty) => pointers::fold_select(func, inst),
            Opcode::And | Opcode::Or | Opcode::Select => compares::join(func, inst).or_else(|| bits::fold(func, inst)),
            Opcode::Call => aggregates::fold_checked_product(func, inst),
            Opcode::Sub => distances::fold_difference(func, inst),
            Opcode::Xor | Opcode::Shl | Opcode::LShr | Opcode::AShr | Opcode::Trunc => bits::fold(func, inst),
            Opcode::BitCast => memory::fold_cast(func, inst).or_else(|| aggregates::bitwise_without_casts(func, inst)),
            Opcode::ExtractValue | Opcode::ExtractElement | Opcode::InsertElement | Opcode::ShuffleVector => {
                aggregates::fold(func, inst).or_else(|| lanes::fold(func, inst))
            }
            _ => None,
        };
        by_opcode
            .or_else(|| floats::fold(func, inst))
            .or_else(|| merges::fold_into_merge(func, self.dom, inst))
            .or_else(|| matches!(head.op, Opcode::Select | Opcode::Sub).then(|| compares::as_ordering(func, inst))?)
            .or_else(|| matches!(head.op, Opcode::Select | Opcode::Trunc).then(|| clamps::fold(func, inst))?)
            .or_else(|| selects::fold(func, inst))
            .or_else(|| is_vector.then(|| lanes::fold_lanewise(func, inst))?)
    }
}

fn put_constant_last(func: &mut Func, inst: Inst) -> bool {
    let head = func.head(inst);
    let first = usize::from(head.op == Opcode::Call);
    let intrinsic = func.intrinsic(inst);
    let commutes = intrinsic.is_min_max()
        || matches!(intrinsic, Intrinsic::MinNum | Intrinsic::MaxNum)
        || intrinsic.checked_operation().is_some_and(|(op, _)| op.is_commutative());
    if !(head.op.is_commutative() || head.op.is_compare() || commutes) {
        return false;
    }
    let (left, right) = (func.operand(inst, first), func.operand(inst, first + 1));
    if !left.is_const() || right.is_const() {
        return false;
    }
    if head.op == Opcode::Call {
        // What the call says of its arguments goes by their places.
        let signature = func.module.signature_with_attrs(head.signature(), irmill_ir::AttrList::EMPTY);
        func.set_head(inst, head.with_signature(signature));
    }
    func.set_operand(inst, first, right);
    func.set_operand(inst, first + 1, left);
    if head.op.is_compare() {
        func.set_head(inst, irmill_ir::Head::compare(head.predicate().swapped(), head.ty).with_flags(head.flags));
    }
    true
}

#[inline]
fn fold_constant_operands(func: &mut Func, inst: Inst) -> bool {
    // The fourth is the length of a copy.
    let operands = func.padded::<4>(inst);
    let has_pooled = operands.iter().fold(false, |any, operand| any | operand.as_pooled().is_some());
    if !has_pooled || func.op(inst) == Opcode::Phi {
        return false;
    }
    let before = func.epoch();
    for (index, operand) in operands.into_iter().enumerate().filter(|(_, operand)| operand.as_pooled().is_some()) {
        let folded = fold_expression(func.module, operand);
        func.set_operand(inst, index, folded);
    }
    func.epoch() != before
}
