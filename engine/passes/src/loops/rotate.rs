//! `loop-rotate`: turns `while (test) body` into `if (test) do body while (test)`, so that the body is sure to run once
//! the loop is entered, and each iteration takes one branch.

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{
    AttachmentKind, AttrKind, Block, DomTree, Func, Inst, Intrinsic, MdId, Opcode, RecordId, TypeId, Use, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::form::canonical_loops;
use crate::Context;
use crate::edit::cfg::{copy_incoming, keep_only_edge, move_tail};
use crate::edit::{Cloner, Folding, SsaBuilder, copy_size};
use crate::ipo::inline::give_up_scopes;

/// The size of the largest header that is copied.
const MAX_HEADER_SIZE: usize = 16;
/// The most blocks in a loop that is rotated though its body always makes a call.
const MAX_SIMPLE_BLOCKS: usize = 3;
/// How many dominators of the latch are searched for a call.
const MAX_SEARCHED_BLOCKS: usize = 16;

pub fn rotate_loops(func: &mut Func, cx: &mut Context) {
    // A second round of loop passes starts here, and only what is reshaped from now on needs tidying.
    let starts_round = cx.has_parameter("again");
    cx.is_reshaped &= !starts_round;
    if cx.has_new_innermost {
        cx.tidy_again(func);
    }
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    // Rotation puts one iteration's body and the next one's header in a row, where they would share the header's
    // scopes.
    let heat = cx.heat(func);
    let hot_loops = loops.all().filter(|&id| heat.is_hot_loop(id));
    // A loop that has lost its last access may now have a closed form.
    let only_computes = |id| loops.insts(func, id).all(|inst| !func.may_read(inst) && !func.may_write(inst));
    if starts_round && hot_loops.clone().any(only_computes) {
        cx.tidy_again(func);
    }
    for id in hot_loops.clone() {
        Shape::of(func, &loops, id).inspect(|shape| shape.lighten_header(func, &dom));
    }
    let rotated = hot_loops.clone().filter_map(|id| Shape::of(func, &loops, id));
    let rotated =
        rotated.filter(|shape| !shape.is_spent_in_calls(func, &dom, &loops) && is_worth_copying(func, shape.header));
    let headers = func.module.declares(Intrinsic::NoAliasScopeDecl).then_some(rotated).into_iter().flatten();
    let declarations: Vec<Inst> = headers.flat_map(|shape| scope_declarations(func, shape.header)).collect();
    give_up_scopes(func, &declarations);
    let mut rotator = Rotator {
        dom: &dom,
        loops: &loops,
        ssa: SsaBuilder::default(),
        copies: Cloner::new(Folding::Any),
        records: records_of_header_values(func, &loops),
    };
    for id in hot_loops {
        match Shape::of(func, &loops, id) {
            None => {}
            Some(shape) if shape.absorb_latch(func, &loops) => cx.count("latches absorbed"),
            Some(_) if cx.has_parameter("no-header-duplication") => cx.count("refused: no header may be copied"),
            Some(shape) if shape.is_spent_in_calls(func, &dom, &loops) => cx.count("refused: calls outweigh the gain"),
            Some(shape)
                if is_worth_copying(func, shape.header) && scope_declarations(func, shape.header).next().is_none() =>
            {
                rotator.rotate(func, shape);
                cx.count("rotated");
                cx.tidy_again(func);
            }
            Some(_) => cx.count("refused: header too large or not duplicable"),
        }
    }
}

/// A loop that tests at its top, and not at its bottom.
#[derive(Clone, Copy)]
struct Shape {
    id: Loop,
    preheader: Block,
    header: Block,
    /// The header's successors.
    body: Block,
    exit: Block,
    latch: Block,
}

impl Shape {
    fn of(func: &Func, loops: &Loops, id: Loop) -> Option<Self> {
        let (header, latch) = (loops.header(id), loops.latch(func, id)?);
        let (_, [first, second]) = func.branch(header)?;
        let (body, exit) = if loops.contains(id, first) { (first, second) } else { (second, first) };
        let is_empty = func.first(latch) == func.last(latch);
        let last_test = func.sole_predecessor(latch).filter(|_| is_empty).unwrap_or(latch);
        let tests_last = [latch, last_test].into_iter().any(|block| loops.is_exiting(func, id, block));
        let fits = !loops.contains(id, exit) && !tests_last && func.predecessor_count(body) == 1;
        Some(Self { id, preheader: loops.preheader(func, id).filter(|_| fits)?, header, body, exit, latch })
    }

    /// Whether every iteration makes a call, beside which the saved jump is nothing, and either the call would be
    /// copied or the loop has too many branches to be unrolled or vectorized once the call is inlined.
    fn is_spent_in_calls(self, func: &Func, dom: &DomTree, loops: &Loops) -> bool {
        let is_real_call = |inst| {
            func.op(inst).is_call() && {
                let call = func.call(inst);
                // One without effects may be hoisted once the body is sure to run.
                call.intrinsic() == Intrinsic::None && !call.has(AttrKind::AlwaysInline) && func.has_effects(inst)
            }
        };
        let is_large = loops.blocks(self.id).len() > MAX_SIMPLE_BLOCKS;
        let passed = std::iter::successors(Some(self.latch), |&block| dom.parent(block));
        let passed = passed.take_while(|&block| is_large && block != self.header).take(MAX_SEARCHED_BLOCKS);
        passed.chain([self.header]).any(|block| func.has_block(block) && func.insts(block).any(is_real_call))
    }

    /// Moves to the body what only the body needs. In the header it would be copied, and come round as a phi.
    fn lighten_header(self, func: &mut Func, dom: &DomTree) {
        if self.body == self.latch && func.first(self.body) == func.last(self.body) {
            return;
        }
        let mut previous = func.last(self.header);
        while let Some(inst) = previous {
            previous = func.previous(inst);
            let is_for_body = |slot| dom.dominates(self.body, func.use_block(slot));
            if func.op(inst).is_pure() && func.uses(inst.into()).all(is_for_body) {
                let first = func.first_non_phi(self.body);
                func.place_before(inst, first);
            }
        }
    }

    /// A body that only advances a counter joins the header, which gives the rotated form with no copy.
    fn absorb_latch(self, func: &mut Func, loops: &Loops) -> bool {
        let Self { id, header, latch, .. } = self;
        let (Some(step), jump) = (func.first(latch), func.terminator(latch)) else { return false };
        let op = func.op(step);
        let is_step = (matches!(op, Opcode::Add | Opcode::Sub | Opcode::Gep) || op.is_shift() || op.is_bitwise())
            && func.operands(step)[1..].iter().all(|&operand| loops.is_invariant(func, id, operand));
        let is_alone = func.next(step) == Some(jump) && func.op(jump) == Opcode::Br && !func.is_address_taken(latch);
        if self.body != latch || !is_step || !is_alone {
            return false;
        }
        let test = func.terminator(header);
        func.place_before(step, test);
        move_hints(func, jump, test);
        func.replace_operand(test, latch.into(), header.into());
        func.rename_incoming(header, latch, header);
        func.erase_block(latch);
        true
    }
}

fn move_hints(func: &mut Func, from: Inst, to: Inst) {
    let hints = func.attached(from, AttachmentKind::LOOP).unwrap_or_default();
    func.attach(from, AttachmentKind::LOOP, MdId::NULL);
    func.attach(to, AttachmentKind::LOOP, hints);
}

fn scope_declarations(func: &Func, block: Block) -> impl Iterator<Item = Inst> {
    func.insts(block).filter(|&inst| func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl)
}

fn is_worth_copying(func: &Func, header: Block) -> bool {
    let add = |size: usize, inst| Some(size + copy_size(func, inst)?).filter(|&size| size <= MAX_HEADER_SIZE);
    !func.has_attr(AttrKind::MinSize) && func.insts(header).try_fold(0, add).is_some()
}

/// For each value of a header, the debug records in other blocks that name it.
type Records = FxHashMap<Value, SmallVec<[(RecordId, Block); 2]>>;

fn records_of_header_values(func: &Func, loops: &Loops) -> Records {
    let mut records = Records::default();
    if func.has_records() {
        for (at, (id, record)) in func.all_insts().flat_map(|at| func.records(at).map(move |record| (at, record))) {
            let (value, block) = (func.replacement(record.value), func.block_of(at));
            let home = value.as_inst().filter(|&def| func.is_placed(def)).map(|def| func.block_of(def));
            if home.is_some_and(|home| home != block && loops.headed_by(home).is_some()) {
                records.entry(value).or_default().push((id, block));
            }
        }
    }
    records
}

/// Rotation adds no block, and what a loop's body and exit dominate stays the same. The analyses from before serve all
/// loops.
struct Rotator<'a> {
    dom: &'a DomTree,
    loops: &'a Loops,
    ssa: SsaBuilder,
    /// Each value of the header, as it is in the preheader.
    copies: Cloner,
    records: Records,
}

impl Rotator<'_> {
    fn rotate(&mut self, func: &mut Func, shape: Shape) {
        let Shape { preheader, header, body, exit, latch, .. } = shape;
        let guard = self.copy_header(func, shape);
        for successor in [body, exit] {
            copy_incoming(func, successor, header, preheader, |value| self.copies.map(value));
        }
        func.remove_incoming_edge(header, preheader);
        let (condition, targets) = func.branch(preheader).expect("a copy of the header's branch");
        if condition == Value::bool(targets[0] == body) {
            keep_only_edge(func, preheader, body);
        }
        func.attach(guard, AttachmentKind::LOOP, MdId::NULL);

        let values: SmallVec<[Inst; 16]> = func.insts(header).collect();
        for &inst in &values {
            self.repair(func, shape, inst);
        }
        while let Some(phi) = func.first_phi(header) {
            let next = func.operand(phi, 0);
            func.replace(phi, next);
        }
        self.copies.sweep(func);
        let jump = func.terminator(latch);
        if self.loops.innermost(latch) == Some(shape.id) {
            move_hints(func, jump, func.terminator(header));
        }
        if func.op(jump) == Opcode::Br && !func.is_address_taken(header) {
            func.erase(jump);
            move_tail(func, func.first_non_phi(header), latch);
            func.erase_block(header);
        }
    }

    /// Ends the preheader with the header's first run, and returns the new branch.
    fn copy_header(&mut self, func: &mut Func, Shape { id, preheader, header, .. }: Shape) -> Inst {
        self.copies.forget();
        let jump = func.terminator(preheader);
        func.erase(jump);
        for inst in func.insts(header).collect::<SmallVec<[Inst; 24]>>() {
            if func.op(inst) == Opcode::Phi {
                self.copies.set(inst.into(), func.incoming_from(inst, preheader).expect("an entry for the edge"));
                continue;
            }
            self.copies.copy_records(func, inst, preheader);
            let head = func.head(inst);
            if head.op.is_pure()
                && func.operands(inst).iter().all(|&operand| self.loops.is_invariant(func, id, operand))
            {
                func.place_at_end(inst, preheader);
                continue;
            }
            self.copies.copy_inst(func, inst, preheader);
        }
        func.terminator(preheader)
    }

    /// Makes the users outside the header take a value from the header or from its copy, whichever ran last.
    fn repair(&mut self, func: &mut Func, Shape { preheader, header, body, exit, .. }: Shape, inst: Inst) {
        if func.ty(inst) == TypeId::VOID {
            return;
        }
        let slots: SmallVec<[Use; 8]> = func.uses(inst.into()).filter(|&slot| func.use_block(slot) != header).collect();
        let copy = self.copies.map(inst.into());
        self.ssa.start(func, func.ty(inst));
        self.ssa.define(header, inst.into());
        self.ssa.define(preheader, copy);
        let dom = self.dom;
        // All that one of these dominates sees the value that enters it, which spares the search.
        let gate =
            |block| [body, exit].into_iter().position(|gate| dom.dominates(header, gate) && dom.dominates(gate, block));
        let mut entering = [None, None];
        for slot in slots {
            match gate(func.use_block(slot)) {
                Some(side) => {
                    let value = *entering[side].insert(self.ssa.value_at_start(func, [body, exit][side]));
                    func.set_use(slot, value);
                }
                None => self.ssa.rewrite_use(func, slot),
            }
        }
        if let (Opcode::Phi, Some(heir)) = (func.op(inst), entering[0]) {
            let name = func.name(inst.into());
            func.set_name(heir, name);
        }
        for (record, block) in self.records.remove(&inst.into()).unwrap_or_default() {
            let ty = func.ty(inst);
            let value = gate(block).and_then(|side| entering[side]).unwrap_or_else(|| func.module.poison(ty));
            func.record_mut(record).value = value;
        }
    }
}
