//! Whether the address of a local object gets out, and for a heap block, where that may have happened.

use irmill_ir::{Block, Func, Inst, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use super::Alias;

/// How many uses of an address are followed before it is taken to escape.
const MAX_USES: usize = 256;
/// How many escapes of a heap block are told apart, and how many blocks may follow them.
const MAX_ESCAPES: usize = 8;
const MAX_BLOCKS: usize = 48;

/// The part of a function in which an object may have escaped.
pub(super) struct Aftermath {
    cfg_epoch: u64,
    escapes: SmallVec<[(Inst, Block); MAX_ESCAPES]>,
    /// The blocks of the escapes, and all that they lead to.
    blocks: Vec<Block>,
}

impl Alias {
    /// Whether a pointer to the object may be kept somewhere when an instruction runs, or else at any time.
    pub(super) fn has_escaped(&mut self, func: &Func, object: Value, at: Option<Inst>) -> bool {
        // Any call may `longjmp` back to code that reads a heap block, which keeps its contents as slots need not.
        let mut may_go_back = || *self.calls_returns_twice.get_or_insert_with(|| func.calls_returns_twice());
        let escapes = *self.escapes.entry(object).or_insert_with(|| {
            each_escape(func, object, |_| false).is_none() || func.op_of(object) != Opcode::Alloca && may_go_back()
        });
        let Some(at) = at.filter(|&at| escapes && func.op_of(object).is_call() && func.is_placed(at)) else {
            return escapes;
        };
        let find = || Aftermath::of(func, object);
        let aftermath = self.aftermaths.entry(object).or_insert_with(|| find().filter(|_| !may_go_back()));
        if aftermath.as_ref().is_some_and(|aftermath| !aftermath.is_current(func)) {
            *aftermath = find();
        }
        aftermath.as_ref().is_none_or(|aftermath| aftermath.blocks.contains(&func.block_of(at)))
    }
}

impl Aftermath {
    fn of(func: &Func, object: Value) -> Option<Self> {
        let (mut escapes, mut blocks) = (SmallVec::new(), Vec::new());
        each_escape(func, object, |escape| {
            escapes.extend(func.is_placed(escape).then(|| (escape, func.block_of(escape))));
            func.is_placed(escape) && escapes.len() < MAX_ESCAPES
        })?;
        let mut work: SmallVec<[Block; 16]> = escapes.iter().map(|&(_, block)| block).collect();
        while let Some(block) = work.pop() {
            if !blocks.contains(&block) {
                if blocks.len() == MAX_BLOCKS {
                    return None;
                }
                blocks.push(block);
                work.extend(func.successors(block));
            }
        }
        Some(Self { cfg_epoch: func.cfg_epoch(), escapes, blocks })
    }

    /// Whether no edge has changed since, and no escape has moved.
    fn is_current(&self, func: &Func) -> bool {
        self.cfg_epoch == func.cfg_epoch()
            && self.escapes.iter().all(|&(escape, block)| func.is_placed(escape) && func.block_of(escape) == block)
    }
}

/// Visits each instruction that may keep a pointer to the object before the function returns. Atomic accesses count.
/// `None` if there are too many uses, or `goes_on` says to stop.
fn each_escape(func: &Func, object: Value, mut goes_on: impl FnMut(Inst) -> bool) -> Option<()> {
    let mut work: SmallVec<[Value; 16]> = smallvec![object];
    let (mut merges, mut steps) = (SmallVec::<[Value; 8]>::new(), 0..MAX_USES);
    while let Some(pointer) = work.pop() {
        for slot in func.uses(pointer) {
            let (user, index) = (func.user(slot), func.operand_index(slot));
            let head = func.head(user);
            let only_borrows = || {
                let call = func.call(user);
                (1..=call.args.len()).contains(&index) && !call.captures(index - 1).keeps_pointer()
            };
            steps.next()?;
            match head.op {
                Opcode::Load if head.is_simple_access() => {}
                Opcode::Store if head.is_simple_access() && index == 1 => {}
                Opcode::ICmp | Opcode::Ret => {}
                Opcode::Gep if func.module.types.is_ptr(head.ty) => work.push(user.into()),
                Opcode::Phi | Opcode::Select if merges.contains(&user.into()) => {}
                Opcode::Phi | Opcode::Select => {
                    merges.push(user.into());
                    work.push(user.into());
                }
                op if op.is_call() && only_borrows() => {}
                _ if goes_on(user) => {}
                _ => return None,
            }
        }
    }
    Some(())
}
