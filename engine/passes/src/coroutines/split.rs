//! Splits one coroutine. Its code is first made to keep its state in the frame. The two functions that go on from a
//! suspension are then copies with another entry, and the original becomes the ramp.

use irmill_analysis::pointers::{alloca_size, is_static_alloca};
use irmill_ir::{Align, Attr, AttrKind, AttrList, AttrSet, Block, DomTree, Flags, Func, Global, GlobalId, GlobalKind};
use irmill_ir::{Head, Inst, Intrinsic, MdId, MemoryEffects, Opcode, Signature, TailKind, TypeId, Value};

use super::frame::{Field, Frame};
use super::handles::{TABLE, add_local, add_table, function_of, resuming_head};
use super::{FAST_CALL, calls_of, debug, pointer_size, stem_of};
use crate::Context;
use crate::edit::cfg::{cut_off, decided_target, keep_only_edge, move_tail, remove_unreachable, split_predecessors};
use crate::edit::{Builder, SsaBuilder, bulk_call};

/// The targets whose code generators can always make a jump of a call.
const WITH_TAIL_CALLS: [&str; 7] = ["x86_64", "i386", "i686", "aarch64", "arm64", "riscv", "loongarch"];

/// A coroutine in which each suspension and each normal end lies between two blocks.
pub struct Shape {
    pub begin: Inst,
    pub promise: Option<Inst>,
    pub suspensions: Vec<Suspension>,
    /// The blocks that follow the coroutine's ends. Only the ramp runs them.
    pub exits: Vec<Block>,
}

pub struct Suspension {
    /// It ends in a jump to the `landing`, whose one phi says why the code goes on: -1 to leave, 0 to resume, 1 to
    /// destroy.
    block: Block,
    pub landing: Block,
    is_final: bool,
    /// From this instruction on, another thread may resume the coroutine.
    save: Inst,
    /// The call that resumes another coroutine in its stead.
    transfer: Option<Inst>,
}

/// An error is the counter for why it is left as it is.
pub fn split(func: &mut Func, cx: &mut Context) -> Result<(), &'static str> {
    cx.remove_unreachable(func);
    let (&[id], &[begin]) = (&calls_of(func, "id")[..], &calls_of(func, "begin")[..]) else {
        return Err("left: not of C++");
    };
    let is_scalable = |value: Value| {
        func.module.types.is_vector(func.ty(value)) && func.module.types.alloc_size(func.ty(value)).is_none()
    };
    if func.all_insts().any(|inst| {
        matches!(func.op(inst), Opcode::CleanupPad | Opcode::CatchSwitch | Opcode::IndirectBr)
            || is_scalable(inst.into())
    }) {
        return Err("left: funclets, computed gotos or scalable vectors");
    }
    calls_of(func, "frame").into_iter().for_each(|call| func.replace(call, begin.into()));
    copy_byval_arguments(func);
    // What the front end keeps in slots around the freeing of the frame must not end up in it.
    if func.has_attr(AttrKind::OptNone) {
        crate::sroa::promote_whole_slots(func, cx)
    } else {
        crate::sroa::run(func, cx)
    }
    let shape = Shape::of(func, id, begin);
    let stated = func.as_int(func.operand(id, 1)).and_then(|bytes| Align::from_bytes(bytes.to_u64()?));
    let usual = stated.or(Align::from_bytes(2 * pointer_size(func.module))).unwrap_or(Align::ONE);
    // An allocator that is told the alignment gives any.
    let most_align = if calls_of(func, "align").is_empty() { usual } else { Align(31) };
    let frame = Frame::plan(func, &shape, most_align).expect("all that it keeps has a size");
    keep_state(func, &shape, &frame);

    let name = func.module.strings.get(func.global().name).to_vec();
    let parts = [".resume", ".destroy"].map(|suffix| declare_part(func, &[&name, suffix.as_bytes()].concat(), &frame));
    for (reason, id) in parts.into_iter().enumerate() {
        // A copy has the same rows, so the shape holds for it too.
        let original = func.id();
        make_part(&mut Func { body: func.body.copy_for(id), module: func.module }, original, &shape, &frame, reason);
    }
    let table =
        add_table(func.module, &[&name, &b".resumers"[..]].concat(), &[parts[0], parts[1], parts[1]].map(Value::from));
    make_ramp(func, id, &shape, &frame, parts, table);
    Ok(())
}

/// The caller's copy is gone once the ramp returns.
fn copy_byval_arguments(func: &mut Func) {
    let first = func.first_non_phi(func.entry());
    for (index, arg) in func.args().enumerate() {
        let Some(ty) = func.arg_attr(index, AttrKind::ByVal).map(Attr::ty) else { continue };
        let stated = func.arg_attr(index, AttrKind::Align).and_then(|attr| Align::from_bytes(attr.int()));
        let head = Head::new(Opcode::Alloca, func.ty(arg))
            .with_element(ty)
            .with_align(stated.unwrap_or(func.module.types.align(ty)));
        let copy = func.insert(first, head, &[Value::index(1)]);
        func.replace_uses(arg, copy.into());
        copy_slot(func, first, copy, [copy.into(), arg]);
    }
}

fn copy_slot(func: &mut Func, before: Inst, slot: Inst, [to, from]: [Value; 2]) {
    let size = func.module.int(TypeId::I64, alloca_size(func, slot).unwrap_or(0).into());
    let (head, operands) = bulk_call(func, Intrinsic::Memcpy, [to, from, size]);
    func.insert(before, head, &operands);
}

/// Moves all after an instruction to a new block, which it returns.
fn cut_after(func: &mut Func, inst: Inst) -> Block {
    let block = func.block_of(inst);
    let (rest, next) = (func.add_block_after(block), func.next(inst).expect("it is no terminator"));
    move_tail(func, next, rest);
    let jump = func.append_jump(block, rest);
    func.notes_mut(jump).location = func.notes(inst).location;
    rest
}

impl Shape {
    fn of(func: &mut Func, id: Inst, begin: Inst) -> Self {
        let mut transfers = Vec::new();
        for kind in ["void", "bool", "handle"] {
            for call in calls_of(func, &format!("await.suspend.{kind}")) {
                call_wrapper(func, call, kind == "handle");
                match suspension_after(func, call) {
                    _ if kind != "handle" => {}
                    Some(suspend) => transfers.push((suspend, call)),
                    None => {
                        let before = place_after(func, call);
                        resume_handle(func, before, call.into());
                    }
                }
            }
        }
        let ends: Vec<_> =
            calls_of(func, "end").into_iter().filter(|&end| func.operand(end, 2) == Value::bool(false)).collect();
        let exits = ends.into_iter().map(|end| cut_after(func, end)).collect();
        let mut cuts = Vec::new();
        for suspend in calls_of(func, "suspend") {
            let transfer = transfers
                .iter()
                .find(|&&(other, _)| other == suspend)
                .map(|&(_, next)| resume_handle(func, suspend, next.into()));
            let (landing, leave) = (cut_after(func, suspend), func.module.int(TypeId::I8, -1));
            let (reason, block) = (func.add_phi(landing, TypeId::I8), func.block_of(suspend));
            func.add_incoming(reason, leave, block);
            let (save, is_final) = (func.operand(suspend, 1).as_inst(), func.operand(suspend, 2) == Value::bool(true));
            func.replace(suspend, reason.into());
            cuts.push(Suspension { block, landing, is_final, save: save.unwrap_or(func.terminator(block)), transfer });
        }
        Self { begin, promise: func.def(func.operand(id, 2), Opcode::Alloca), suspensions: cuts, exits }
    }
}

/// `await_suspend` is called through a wrapper, so that nothing of it is inlined before the split.
fn call_wrapper(func: &mut Func, call: Inst, gives_handle: bool) {
    let (head, mut operands) = (func.head(call), func.copy_operands(call));
    let ret = if gives_handle { TypeId::PTR } else { head.ty };
    let function_type = func.module.types.function(ret, &[TypeId::PTR; 2]);
    let attrs = func.module.attrs.of_function(func.module.signature(head.signature()).attrs);
    let attrs = func.module.attrs.add_list(&[attrs]);
    let signature = func.module.add_signature(Signature { function_type, calling_convention: 0, attrs, bundles: &[] });
    operands[0] = operands.remove(3);
    func.redefine(call, head.with_type(ret).with_signature(signature), &operands);
}

fn resume_handle(func: &mut Func, before: Inst, handle: Value) -> Inst {
    let (callee, head) = (function_of(func, before, handle, 0), resuming_head(func.module));
    func.insert(before, head, &[callee, handle])
}

/// The instruction before which a result can first be used.
fn place_after(func: &mut Func, inst: Inst) -> Inst {
    match func.op(inst) {
        Opcode::Invoke => {
            let (block, normal) = (func.block_of(inst), func.target(inst, func.operands(inst).len() - 2));
            let edge = split_predecessors(func, normal, &[block]);
            func.terminator(edge)
        }
        Opcode::Phi => func.insertion_point(func.block_of(inst)).expect("no funclet"),
        _ => func.next(inst).expect("it is no terminator"),
    }
}

/// The `coro.suspend` that a call leads straight to.
fn suspension_after(func: &Func, call: Inst) -> Option<Inst> {
    let enter = |block| func.sole_predecessor(block).and(func.first(block));
    let next = |&inst: &Inst| match func.op(inst) {
        Opcode::Invoke => enter(func.target(inst, func.operands(inst).len() - 2)),
        Opcode::Br => enter(func.target(inst, 0)),
        _ => func.next(inst),
    };
    std::iter::successors(Some(call), next).take(func.rows()).find(|&inst| stem_of(func, inst) == Some("suspend"))
}

/// Adds what all three functions do: they note where they are, and save each value that is needed later.
fn keep_state(func: &mut Func, shape: &Shape, frame: &Frame) {
    let (handle, dom) = (shape.begin.value(), DomTree::new(func));
    let start = func.next(shape.begin).expect("it is no terminator");
    for &(value, field, _) in &frame.spills {
        let before = match value.as_inst().filter(|&inst| dom.is_available(func, handle, inst)) {
            None => start,
            Some(inst) => place_after(func, inst),
        };
        field.store(func, before, handle, value);
    }
    let (resume_slot, null) = (function_slot(func, 0), func.module.zero(TypeId::PTR));
    let last = shape.suspensions.iter().position(|one| one.is_final);
    let saves = shape.suspensions.iter().enumerate().map(|(index, one)| (one.save, Some(index), one.is_final));
    // An exception that leaves the coroutine takes it to its final suspension.
    let throws = calls_of(func, "end").into_iter().filter(|&end| func.operand(end, 2) == Value::bool(true));
    for (before, index, is_done) in saves.chain(throws.map(|end| (end, last, true))).collect::<Vec<_>>() {
        index.into_iter().for_each(|index| frame.index.store(func, before, handle, Value::index(index as u32)));
        if is_done {
            resume_slot.store(func, before, handle, null);
        }
    }
    for (stem, number) in [("size", frame.size), ("align", frame.align.bytes())] {
        for call in calls_of(func, stem) {
            let value = func.module.int(func.ty(call), number.into());
            func.replace(call, value);
        }
    }
    calls_of(func, "save").into_iter().for_each(|save| func.erase(save));
    for &(slot, _) in &frame.slots {
        let markers: Vec<_> = func
            .users(slot.into())
            .filter(|&user| func.op(user) == Opcode::Call && func.intrinsic(user).is_lifetime())
            .collect();
        markers.into_iter().for_each(|marker| func.erase(marker));
    }
}

fn function_slot(func: &Func, index: u64) -> Field {
    Field::at(index * pointer_size(func.module), func.module.types.align(TypeId::PTR))
}

/// Answers `coro.end` and `coro.is_in_ramp`.
fn settle_ends(func: &mut Func, is_ramp: bool) {
    calls_of(func, "is_in_ramp").into_iter().for_each(|call| func.replace(call, Value::bool(is_ramp)));
    // Before LLVM 22, `coro.end` gave the opposite answer itself.
    for end in calls_of(func, "end") {
        if func.ty(end) == TypeId::VOID { func.erase(end) } else { func.replace(end, Value::bool(!is_ramp)) }
    }
}

/// Takes the branches whose conditions are constants, and drops the code that can then no longer run.
fn prune(func: &mut Func) {
    for block in func.blocks().collect::<Vec<_>>() {
        let last = func.terminator(block);
        if matches!(func.op(last), Opcode::CondBr | Opcode::Switch)
            && let Some(target) = decided_target(func.module, func, last, func.operand(last, 0))
        {
            keep_only_edge(func, block, target);
        }
    }
    let dom = DomTree::new(func);
    remove_unreachable(func, &dom);
}

/// It has the coroutine's own type until it has its body.
fn declare_part(func: &mut Func, name: &[u8], frame: &Frame) -> GlobalId {
    let Global { value_type, attrs, personality, section, gc, ty, align_code, .. } = *func.global();
    let table = &mut func.module.attrs;
    let mut own = table.set(table.of_function(attrs)).to_vec();
    own.retain(|attr| {
        !matches!(
            attr.kind(),
            AttrKind::PresplitCoroutine | AttrKind::NoReturn | AttrKind::Memory | AttrKind::AllocSize
        )
    });
    // `coro-elide` reads the frame's size and alignment from these.
    let of_frame = [
        Attr::flag(AttrKind::NoUndef),
        Attr::flag(AttrKind::NonNull),
        Attr::with_int(AttrKind::Align, frame.align.bytes()),
        Attr::with_int(AttrKind::Dereferenceable, frame.size),
    ];
    let sets = [table.add_set(&own), AttrSet::EMPTY, table.add_set(&of_frame)];
    let (attrs, blank) = (table.add_list(&sets), Global::new(GlobalKind::Function, Default::default(), value_type));
    add_local(
        func.module,
        name,
        Global { attrs, personality, section, gc, ty, align_code, calling_convention: FAST_CALL, ..blank },
    )
}

/// `reason` is 0 for the function that resumes, and 1 for the one that destroys.
fn make_part(func: &mut Func, original: GlobalId, shape: &Shape, frame: &Frame, reason: usize) {
    let (handle, old_entry) = (func.create(Head::new(Opcode::None, TypeId::PTR), &[]).value(), func.entry());
    func.replace_uses(shape.begin.into(), handle);
    let (entry, lost) = (func.add_block_before(old_entry), func.add_block_after(old_entry));
    func.append(lost, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
    let switch = func.append(entry, Head::new(Opcode::Switch, TypeId::VOID), &[Value::index(0), lost.into()]);
    func.notes_mut(switch).location = MdId::NULL;
    for slot in func
        .insts(old_entry)
        .filter(|&inst| func.op(inst) == Opcode::Alloca && func.operand(inst, 0).is_const())
        .collect::<Vec<_>>()
    {
        func.place_before(slot, switch);
    }
    for &(slot, field) in &frame.slots {
        let address = field.stand_in(func, switch, handle, slot);
        func.replace(slot, address);
    }
    let index = frame.index.load(func, switch, handle, TypeId::I32);
    func.set_operand(switch, 0, index);
    let (reason, mut entries) = (func.module.int(TypeId::I8, reason as i128), Vec::new());
    for (index, one) in shape.suspensions.iter().enumerate() {
        // A coroutine that is done cannot be resumed.
        entries.push((!one.is_final || !func.module.is_zero(reason)).then(|| {
            let (block, phi) = (func.add_block_before(one.landing), func.first_phi(one.landing).expect("its reason"));
            func.append_jump(block, one.landing);
            func.add_incoming(phi, reason, block);
            func.push_operands(switch, &[Value::index(index as u32), block.into()]);
            block
        }));
    }
    leave_early(func, shape);
    for free in calls_of(func, "free") {
        let (is_on_heap, null) = (frame.is_on_heap.load(func, free, handle, TypeId::I1), func.module.zero(TypeId::PTR));
        let memory = Builder::new(func, free).select(is_on_heap, handle, null);
        func.replace(free, memory);
    }
    // A value is loaded at once, since the code that needs it may come after the frame is freed.
    let mut ssa = SsaBuilder::default();
    for &(value, field, ref crossed) in &frame.spills {
        let (home, ty) = (value.as_inst().map_or(old_entry, |inst| func.block_of(inst)), func.ty(value));
        let uses: Vec<_> = func.uses(value).filter(|&slot| func.use_block(slot) != home).collect();
        ssa.start(func, ty);
        ssa.define(home, value);
        for block in crossed.iter().filter_map(|&index| entries[index]) {
            ssa.define(block, field.load(func, func.terminator(block), handle, ty));
        }
        uses.into_iter().for_each(|slot| ssa.rewrite_use(func, slot));
    }
    settle_ends(func, false);
    prune(func);
    debug::give_own_scopes(func, original);
    let (id, ty) = (func.id(), func.module.types.function(TypeId::VOID, &[TypeId::PTR]));
    func.module.global_mut(id).value_type = ty;
    func.body.freeze_with_args(func.module, [handle].into_iter());
}

/// Returns at the coroutine's ends, and where another coroutine takes over.
fn leave_early(func: &mut Func, shape: &Shape) {
    let triple = func.module.strings.get(func.module.triple);
    let has_tail_calls = WITH_TAIL_CALLS.iter().any(|start| triple.starts_with(start.as_bytes()));
    let mut lasts: Vec<Block> = shape.exits.iter().filter_map(|&exit| func.sole_predecessor(exit)).collect();
    for (block, transfer) in shape.suspensions.iter().filter_map(|one| Some((one.block, one.transfer?))) {
        // Coroutines may resume each other without end, so the stack must not grow.
        func.set_tail(transfer, if has_tail_calls { TailKind::MustTail } else { TailKind::Tail });
        let last = func.terminator(block);
        func.place_before(transfer, last);
        lasts.push(block);
    }
    for block in lasts {
        cut_off(func, func.terminator(block));
        let last = func.terminator(block);
        func.redefine(last, Head::new(Opcode::Ret, TypeId::VOID), &[]);
    }
    // Any other return is the ramp's, as when no frame could be had.
    let typed: Vec<_> = func.insts_of([Opcode::Ret]).filter(|&ret| !func.operands(ret).is_empty()).collect();
    typed.into_iter().for_each(|ret| func.truncate_operands(ret, 0));
}

fn make_ramp(func: &mut Func, id: Inst, shape: &Shape, frame: &Frame, parts: [GlobalId; 2], table: GlobalId) {
    let (handle, null) = (shape.begin.value(), func.module.zero(TypeId::PTR));
    func.set_operand(id, 2, null);
    func.set_operand(id, TABLE, table.into());
    for one in &shape.suspensions {
        let reason = func.first_phi(one.landing).expect("its reason");
        let leave = func.operand(reason, 0);
        func.replace(reason, leave);
    }
    settle_ends(func, true);
    prune(func);

    let (start, dom) = (func.next(shape.begin).expect("it is no terminator"), DomTree::new(func));
    (0..).zip(parts).for_each(|(slot, part)| function_slot(func, slot).store(func, start, handle, part.into()));
    let is_asked = calls_of(func, "alloc").into_iter().find(|&call| dom.is_available(func, call.into(), start));
    frame.is_on_heap.store(func, start, handle, is_asked.map_or(Value::bool(true), Value::from));
    frame.slots.iter().for_each(|&(slot, field)| move_slot(func, &dom, shape.begin, start, slot, field));

    let (own, attrs) = (func.id(), func.module.signature(func.head(shape.begin).signature()).attrs);
    let attrs = func.module.attrs.edit_set(attrs, AttrList::RESULT, |set| set.push(Attr::flag(AttrKind::NonNull)));
    let head = func.head(shape.begin);
    let head = head.with_signature(func.module.signature_with_attrs(head.signature(), attrs));
    func.set_head(shape.begin, head);
    func.module
        .edit_attrs(own, AttrList::FUNCTION, |attrs| attrs.retain(|attr| attr.kind() != AttrKind::PresplitCoroutine));
    // Two calls of one coroutine have frames of their own, so their marks must not be merged.
    let effects = Attr::with_int(AttrKind::Memory, MemoryEffects::INACCESSIBLE.0.into());
    let callee = func.call(id).function.expect("an intrinsic");
    func.module.edit_attrs(callee, AttrList::FUNCTION, |attrs| attrs.push(effects));
}

/// From `start` on, a slot lies in the frame. What it held until then is copied there.
fn move_slot(func: &mut Func, dom: &DomTree, begin: Inst, start: Inst, slot: Inst, field: Field) {
    debug_assert!(is_static_alloca(func, slot));
    let is_late = |func: &Func, at| {
        dom.is_available(func, begin.into(), func.terminator(func.use_block(at)))
            && (func.block_of(func.user(at)) != func.block_of(begin) || func.comes_before(begin, func.user(at)))
    };
    let (address, mut pointers) = (field.stand_in(func, start, begin.into(), slot), vec![slot]);
    if func.uses(slot.into()).all(|at| is_late(func, at)) {
        return func.replace(slot, address);
    }
    let mut moved = rustc_hash::FxHashMap::from_iter([(slot, address)]);
    while let Some(pointer) = pointers.pop() {
        for at in func.uses(pointer.into()).collect::<Vec<_>>() {
            let user = func.user(at);
            if is_late(func, at) {
                func.set_use(at, moved[&pointer]);
            } else if func.op(user) == Opcode::Gep && dom.is_available(func, user.into(), begin) {
                let twin = func.duplicate(user, |value| if value == pointer.into() { moved[&pointer] } else { value });
                func.place_before(twin, start);
                func.set_flags(twin, Flags::NONE);
                moved.insert(user, twin.into());
                pointers.push(user);
            }
        }
    }
    copy_slot(func, start, slot, [address, slot.into()]);
}
