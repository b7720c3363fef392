//! Where a function spends its time, and so where costly work may pay.
//!
//! A short function is hot throughout, since a loop may call it. A longer one is taken to spend its time in its loops,
//! but not in one that makes a call in every round: beside the call, a few instructions more count for nothing. If it
//! has no loop, it is hot unless it has so many blocks that no one of them matters.

use std::rc::Rc;

use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, MemoryEffects};

use crate::loops::{Loop, Loops};

/// The most instructions in a short function.
const SHORT: usize = 64;
/// The most blocks in a longer function that is hot without a loop.
const MAX_HOT_BLOCKS: usize = 32;
/// How many back edges of a loop are looked at.
const MAX_LATCHES: usize = 8;

pub struct Heat {
    loops: Rc<Loops>,
    /// By loop.
    always_calls: Vec<bool>,
    /// The calls that make those loops cold.
    calls: Vec<Inst>,
    is_hot_outside_loops: bool,
    /// In a short function, even what seldom succeeds costs little to try.
    pub is_short: bool,
}

impl Heat {
    pub fn new(func: &Func, dom: &DomTree, loops: Rc<Loops>) -> Self {
        let (mut always_calls, is_short) = (vec![false; loops.len()], func.inst_count() <= SHORT);
        let mut calls = Vec::new();
        for inst in func.calls().take_while(|_| !loops.is_empty() && !is_short) {
            let block = func.block_of(inst);
            let Some(id) = loops.innermost(block).filter(|id| !always_calls[id.index()]) else { continue };
            // A call that changes nothing may yet be hoisted or made a vector operation.
            always_calls[id.index()] = func.intrinsic(inst) == Intrinsic::None
                && loops.latches(func, id).take(MAX_LATCHES).all(|latch| dom.dominates(block, latch))
                && func.effects(inst).without(MemoryEffects::ERRNO).writes();
            calls.extend(always_calls[id.index()].then_some(inst));
        }
        let is_plain = loops.is_empty() && func.block_count() <= MAX_HOT_BLOCKS;
        Self {
            is_hot_outside_loops: is_short || is_plain || loops.has_irreducible_cycle(),
            loops,
            always_calls,
            calls,
            is_short,
        }
    }

    /// Whether a cold loop has lost its call, which can happen with no change to the control-flow graph.
    pub fn is_outdated(&self, func: &Func) -> bool {
        self.calls.iter().any(|&call| !func.is_placed(call))
    }

    #[inline]
    pub fn is_hot(&self, block: Block) -> bool {
        self.loops.innermost(block).map_or(self.is_hot_outside_loops, |id| self.is_hot_loop(id))
    }

    #[inline]
    pub fn is_hot_loop(&self, id: Loop) -> bool {
        !self.always_calls[id.index()]
    }

    pub fn has_hot_loop(&self) -> bool {
        self.always_calls.contains(&false)
    }
}
