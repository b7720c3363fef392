//! What sets a loop's pace besides the number of its instructions: whether it is entered, and what each round waits
//! for.

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, Opcode};
use rustc_hash::FxHashMap;

/// How many simple instructions run in a cycle.
pub const WIDTH: f64 = 4.0;
/// A longer loop is held up by the number of its instructions alone.
const LONGEST_LOOP: usize = 1000;

/// For an edge, the most loops that count on a path from it to the end of the round or function that it is in.
pub fn loops_ahead<'a>(
    func: &Func,
    dom: &'a DomTree,
    loops: &'a Loops,
    counts: impl Fn(Loop) -> bool,
) -> impl Fn(Block, Block) -> u32 + 'a {
    // Leaving a loop is priced elsewhere, so it is as good as any way on.
    let along = move |ahead: &[u32], from: Block, to: Block| match loops.innermost(from) {
        Some(around) if !loops.contains(around, to) || loops.header(around) == to => 0,
        _ if dom.position(to) <= dom.position(from) => 0,
        _ => ahead[to.index()],
    };
    let mut ahead = vec![0; func.block_rows()];
    for &block in dom.reverse_postorder().iter().rev() {
        ahead[block.index()] = match loops.headed_by(block) {
            Some(id) => {
                let is_beside = |exit: Block| {
                    loops.innermost(exit) == loops.parent(id)
                        || loops.headed_by(exit).is_some_and(|next| loops.parent(next) == loops.parent(id))
                };
                let exits = loops
                    .exits(func, id)
                    .filter(|&(_, exit)| is_beside(exit) && dom.position(exit) > dom.position(block));
                u32::from(counts(id)) + exits.map(|(_, exit)| ahead[exit.index()]).max().unwrap_or(0)
            }
            None => func.successors(block).map(|next| along(&ahead, block, next)).max().unwrap_or(0),
        };
    }
    move |from, to| along(&ahead, from, to)
}

/// In cycles, on a recent x86-64.
fn latency(func: &Func, inst: Inst) -> f64 {
    match (func.op(inst), func.intrinsic(inst)) {
        (Opcode::Phi | Opcode::ZExt | Opcode::Trunc | Opcode::BitCast | Opcode::Freeze | Opcode::ExtractValue, _) => {
            0.0
        }
        (Opcode::Gep, _) => 0.5,
        (Opcode::Mul | Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FCmp, _) => 3.0,
        (Opcode::Load, _) | (_, Intrinsic::Fma | Intrinsic::FMulAdd | Intrinsic::MinNum | Intrinsic::MaxNum) => 4.0,
        (op, _) if op.is_int_division() && func.operand(inst, 1).is_const() => 5.0,
        (op, intrinsic) if op.is_int_division() || op == Opcode::FDiv || intrinsic == Intrinsic::Sqrt => 12.0,
        _ => 1.0,
    }
}

/// The longest chain from one of a loop's phis to its own next value. A loop that branches back takes a cycle at least.
pub fn carried_cycles(func: &Func, dom: &DomTree, loops: &Loops, id: Loop) -> f64 {
    let (header, mut blocks) = (loops.header(id), loops.blocks(id).to_vec());
    blocks.sort_by_key(|&block| dom.position(block));
    let insts: Vec<Inst> = blocks.iter().flat_map(|&block| func.insts(block)).take(LONGEST_LOOP).collect();
    let chain = |phi: Inst| {
        let mut ready = FxHashMap::from_iter([(phi.value(), 0.0)]);
        for &inst in insts.iter().filter(|&&inst| func.op(inst) != Opcode::Phi || func.block_of(inst) != header) {
            let start = func.operands(inst).iter().filter_map(|operand| ready.get(operand).copied()).reduce(f64::max);
            ready.extend(start.map(|start| (inst.value(), start + latency(func, inst))));
        }
        func.incoming(phi).filter_map(|(next, _)| ready.get(&next).copied()).fold(0.0, f64::max)
    };
    func.phis(header).take(32).map(chain).fold(1.0, f64::max)
}
