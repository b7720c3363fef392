//! `expression-search`: replaces a small expression by a shorter one that is found, and proved, while compiling.
//!
//! It takes what no rule of `instcombine` foresaw. A search costs far more than a rule, so it goes by what there is to
//! win: it is thorough in functions so short that one instruction is a large share of them. With `loops`, in the
//! tight loops of other functions it takes a quick look at the expressions that use a value twice.

mod cone;
mod emit;

use std::cell::RefCell;

use irmill_analysis::loops::Loop;
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, TypeId, Value};
use irmill_search::{Cone, Effort, Form, Op, shorten};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::edit::erase_with_operands;
use cone::{Extent, Extractor, is_operation};

/// The most instructions of a function that is searched thoroughly. It has one load or phi at most.
const SHORT_FUNCTION: usize = 16;
/// The most instructions in a loop whose conditions are given a quick look. In one block of half as many, numbers are
/// too.
const TIGHT_LOOP: usize = 64;
/// The time of a search grows steeply with the operations that it may take in.
const MAX_OPERATIONS: usize = 8;
/// The most lanes of a vector whose constants differ from lane to lane.
const MAX_LANES: u32 = 4;
const MAX_REMEMBERED: usize = 1 << 14;

thread_local! {
    /// Real code repeats its expressions. A form depends on nothing but its key, so this cannot change any output.
    static FORMS: RefCell<FxHashMap<(Cone, Effort), Option<Form>>> = RefCell::default();
}

pub fn run(func: &mut Func, cx: &mut Context) {
    let is_thorough = cx.has_parameter("thorough") || is_formula(func) && !cx.has_cycle(func);
    if !is_thorough && (!cx.has_parameter("loops") || !cx.has_cycle(func)) {
        return;
    }
    let (effort, dom) = (if is_thorough { Effort::Thorough } else { Effort::Quick }, cx.dom(func));
    let (loops, heat) = (cx.loops(func), cx.heat(func));
    let is_tight =
        |&id: &Loop| loops.is_innermost(id) && heat.is_hot_loop(id) && loops.insts(func, id).nth(TIGHT_LOOP).is_none();
    let blocks = match is_thorough {
        true => dom.preorder().to_vec(),
        false => loops.all().filter(is_tight).flat_map(|id| loops.blocks(id)).copied().collect(),
    };
    let mut extractor = Extractor::default();
    for block in blocks {
        let mut next = func.first(block);
        while let Some(root) = next {
            next = func.next(root);
            // Each form has fewer operations than the last, so this ends.
            let mut root = Some(root).filter(|&root| is_operation(func, root) && func.use_count(root.into()) > 0);
            while let Some(old) = root.take() {
                let first_new = func.rows();
                let Some(value) = shorter_form(func, &dom, &mut extractor, old, effort) else { break };
                cx.count("expressions shortened");
                if value.as_inst().is_some_and(|new| new.index() >= first_new) {
                    let name = func.name(old.into());
                    func.set_name(old.into(), irmill_ir::StrId::EMPTY);
                    func.set_name(value, name);
                    root = value.as_inst();
                }
                func.replace_uses(old.into(), value);
                erase_with_operands(func, old);
            }
        }
    }
}

fn is_whole_loop(func: &Func, block: Block) -> bool {
    func.successors(block).any(|next| next == block) && func.insts(block).nth(TIGHT_LOOP / 2).is_none()
}

fn is_formula(func: &Func) -> bool {
    let mut operations = func.blocks().flat_map(|block| func.insts(block)).filter(|&inst| is_operation(func, inst));
    func.inst_count() <= SHORT_FUNCTION
        && func.insts_of([Opcode::Load, Opcode::Phi]).nth(1).is_none()
        && operations.nth(MAX_OPERATIONS).is_none()
}

fn shorter_form(
    func: &mut Func,
    dom: &DomTree,
    extractor: &mut Extractor,
    root: Inst,
    effort: Effort,
) -> Option<Value> {
    // A plain test as a number is the form that other passes and the code generator know, though some have a shorter
    // one.
    if func.op(root) == Opcode::ZExt
        && let Some(test) = func.def(func.operand(root, 0), Opcode::ICmp)
        && !func.operands(test).iter().any(|side| side.as_inst().is_some_and(|inst| is_operation(func, inst)))
    {
        return None;
    }
    if effort == Effort::Quick {
        let is_own = |&operand: &Value| {
            func.has_one_use(operand) && operand.as_inst().is_some_and(|inst| is_operation(func, inst))
        };
        if !func.operands(root).iter().any(is_own)
            || func.ty(root) != TypeId::I1 && !is_whole_loop(func, func.block_of(root))
            || !extractor.gather(func, dom, root, Extent::Small)
            || !extractor.uses_value_twice(func)
        {
            return None;
        }
        let cone = extractor.cone(func, 0)?;
        return build_shorter(func, extractor, root, cone, effort);
    }
    // A wider cone shows more, but may be too hard to prove anything of.
    let mut tried = None;
    for extent in [Extent::Wide, Extent::Plain, Extent::Own] {
        if !extractor.gather(func, dom, root, extent) {
            continue;
        }
        let Some(cone) = extractor.cone(func, 0).filter(|cone| tried.as_ref() != Some(cone)) else { continue };
        if let shorter @ Some(_) = build_shorter(func, extractor, root, cone.clone(), effort) {
            return shorter;
        }
        tried = Some(cone);
    }
    None
}

/// Makes a shorter form of what was gathered, given the cone of its first lane.
fn build_shorter(func: &mut Func, extractor: &mut Extractor, root: Inst, first: Cone, effort: Effort) -> Option<Value> {
    let forms = with_other_lanes(func, extractor, root, remembered(first, effort)?)?;
    Some(emit::build(func, extractor, root, &forms))
}

/// A form for each lane, if the cone's constants differ between them. They may differ in their constants alone.
fn with_other_lanes(func: &mut Func, extractor: &mut Extractor, root: Inst, first: Form) -> Option<Vec<Form>> {
    let mut forms = vec![first];
    if !extractor.differs_by_lane {
        return Some(forms);
    }
    let shape = |form: &Form| {
        let nodes = form.nodes.iter().map(|&(mut node)| {
            node.op = if node.constant().is_some() { Op::Constant(0) } else { node.op };
            node
        });
        Form { nodes: nodes.collect(), ..*form }
    };
    for lane in 1..func.module.types.lanes(func.ty(root)).filter(|&lanes| lanes <= MAX_LANES)? {
        forms.push(
            remembered(extractor.cone(func, lane)?, Effort::Thorough).filter(|form| shape(form) == shape(&forms[0]))?,
        );
    }
    Some(forms)
}

fn remembered(cone: Cone, effort: Effort) -> Option<Form> {
    FORMS.with_borrow_mut(|forms| {
        if forms.len() >= MAX_REMEMBERED {
            forms.clear();
        }
        forms.entry((cone, effort)).or_insert_with_key(|(cone, _)| shorten(cone, effort)).clone()
    })
}
