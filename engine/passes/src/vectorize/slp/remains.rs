//! What becomes of the scalar instructions that a graph stands for. See [`Remains`].

use irmill_ir::{Func, Inst, Opcode, Use, Value};
use smallvec::SmallVec;

use super::discover::Packs;
use crate::edit::erase_if_dead;
use crate::vectorize::cost::{self, Cost};
use crate::vectorize::emit::extract;
use crate::vectorize::graph::{NodeId, Op, Place};

/// A scalar with more users than this stays, without a look at them.
const MAX_USERS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Erased,
    /// Its users read a lane of the vector instead.
    Extracted,
    Kept,
}

struct Scalar {
    inst: Inst,
    fate: Fate,
    /// The pack that it is in, if any.
    pack: Option<usize>,
    /// The pack's node and anchor, and the lane.
    source: Option<(NodeId, Inst, u32)>,
}

/// The scalars in the order of their ids.
pub struct Remains(SmallVec<[Scalar; 16]>);

impl Remains {
    /// `replaced` are the seed's own instructions, which go in any case.
    pub fn new(func: &Func, found: &Packs, replaced: &[Inst]) -> Self {
        let live = found.graph.live();
        let mut scalars: SmallVec<[Scalar; 16]> =
            replaced.iter().map(|&inst| Scalar { inst, fate: Fate::Erased, pack: None, source: None }).collect();
        for (index, pack) in found.packs.iter().enumerate() {
            scalars.extend((0..).zip(&pack.lanes).map(|(lane, &inst)| Scalar {
                inst,
                fate: Fate::Erased,
                pack: Some(index),
                source: Some((pack.node, pack.anchor, lane)),
            }));
        }
        scalars.sort_by_key(|scalar| scalar.inst);
        scalars.dedup_by_key(|scalar| scalar.inst);
        let mut remains = Self(scalars);
        // Each value that is wanted as a scalar, and where.
        let mut wanted = SmallVec::<[(Value, Inst); 16]>::new();
        for node in live.into_iter().map(|id| &found.graph[id]) {
            if let (Op::Value(value), Place::Before(at)) = (&node.op, node.place) {
                wanted.push((*value, at));
            }
        }
        for scalar in remains.0.iter().filter(|scalar| scalar.pack.is_some()) {
            let value = scalar.inst.value();
            if func.use_count(value) > MAX_USERS {
                wanted.push((value, scalar.inst));
                continue;
            }
            let outside = func.uses(value).filter(|&slot| remains.position(func.user(slot).into()).is_none());
            wanted.extend(outside.map(|slot| (value, use_point(func, slot))));
        }
        while let Some((value, at)) = wanted.pop() {
            let Some(scalar) = remains.position(value).map(|index| &mut remains.0[index]) else { continue };
            let Some(pack) = scalar.pack.filter(|_| scalar.fate != Fate::Kept) else { continue };
            // Loading again is no dearer than reading a lane.
            if !is_loaded(func, scalar.inst) && at != scalar.inst && found.packs[pack].is_ready(func, at) {
                scalar.fate = Fate::Extracted;
                continue;
            }
            scalar.fate = Fate::Kept;
            match func.op(scalar.inst) {
                Opcode::Phi => {
                    wanted.extend(func.incoming(scalar.inst).map(|(value, from)| (value, func.terminator(from))))
                }
                _ => wanted.extend(func.operands(scalar.inst).iter().map(|&operand| (operand, scalar.inst))),
            }
        }
        remains
    }

    fn position(&self, value: Value) -> Option<usize> {
        self.0.binary_search_by_key(&value.as_inst()?, |scalar| scalar.inst).ok()
    }

    /// The nodes that lanes are read from.
    pub fn read_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().filter(|scalar| scalar.fate == Fate::Extracted).filter_map(|scalar| Some(scalar.source?.0))
    }

    /// What the scalars that go cost, and what reading lanes does.
    pub fn costs(&self, func: &Func, weight: &impl Fn(Place) -> Cost) -> (Cost, Cost) {
        let (mut gone, mut reads) = (0, 0);
        for scalar in self.0.iter().filter(|scalar| scalar.fate != Fate::Kept) {
            let weight = weight(Place::Before(scalar.inst));
            gone += weight * cost::of_inst(func, scalar.inst);
            if let (Fate::Extracted, Some((_, _, lane))) = (scalar.fate, scalar.source) {
                reads += weight * cost::extraction(func.ty(scalar.inst), lane);
            }
        }
        (gone, reads)
    }

    /// Erases the scalars, once the graph has been made with these values.
    pub fn apply(&self, func: &mut Func, values: &[Value]) {
        for scalar in self.0.iter().filter(|scalar| scalar.fate == Fate::Extracted) {
            let Some((node, anchor, lane)) = scalar.source else { continue };
            let top = || func.insertion_point(func.block_of(anchor)).filter(|_| func.op(scalar.inst) == Opcode::Phi);
            let before = top().unwrap_or(anchor);
            let read = extract(func, before, values[node.index()], lane);
            func.replace_uses(scalar.inst.into(), read);
        }
        let gone = || self.0.iter().filter(|scalar| scalar.fate != Fate::Kept).map(|scalar| scalar.inst);
        gone().for_each(|inst| func.erase(inst));
        for inst in gone() {
            (0..func.operands(inst).len()).for_each(|index| erase_if_dead(func, func.operand(inst, index)));
        }
    }
}

/// Whether it is a load, or an extension that a load does on the way.
fn is_loaded(func: &Func, inst: Inst) -> bool {
    match func.op(inst) {
        Opcode::ZExt | Opcode::SExt => func.op_of(func.operand(inst, 0)) == Opcode::Load,
        op => op == Opcode::Load,
    }
}

/// The instruction before which a use needs its value.
fn use_point(func: &Func, slot: Use) -> Inst {
    let user = func.user(slot);
    if func.op(user) == Opcode::Phi { func.terminator(func.use_block(slot)) } else { user }
}
