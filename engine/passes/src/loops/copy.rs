//! What the passes that copy loops share: a loop's size, the rounds over a nest, and the [`Copier`].

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{AttachmentKind, Block, DomTree, Func, Inst, Intrinsic, MdId, Opcode, Value};
use smallvec::SmallVec;

use crate::edit::cfg::copy_incoming;
use crate::edit::{Cloner, copy_size};

pub(crate) type Values = SmallVec<[Value; 8]>;

/// A loop in canonical form.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub loops: &'a Loops,
    pub id: Loop,
    pub header: Block,
    pub latch: Block,
}

impl<'a> Frame<'a> {
    pub fn of(func: &Func, loops: &'a Loops, id: Loop) -> Option<Self> {
        loops.preheader(func, id).filter(|_| loops.is_shallow(id))?;
        Some(Self { loops, id, header: loops.header(id), latch: loops.latch(func, id)? })
    }

    pub fn preheader(self, func: &Func) -> Block {
        self.loops.preheader(func, self.id).expect("a loop in canonical form")
    }

    pub fn blocks(self) -> &'a [Block] {
        self.loops.blocks(self.id)
    }

    pub fn contains(self, block: Block) -> bool {
        self.loops.contains(self.id, block)
    }

    /// What the header's phis are given along one edge.
    pub fn inputs(self, func: &Func, from: Block) -> Values {
        func.phis(self.header).map(|phi| func.incoming_from(phi, from).expect("an entry for the edge")).collect()
    }

    /// The size of the loop, if it can be copied and is within the limit.
    pub fn size(self, func: &Func, dom: &DomTree, limit: usize) -> Option<usize> {
        let mut size = 0;
        for (count, inst) in self.loops.insts(func, self.id).enumerate() {
            size += copy_size(func, inst)?;
            if size > limit || count > 4 * limit {
                return None;
            }
        }
        let is_bound = self.blocks().iter().any(|&block| func.is_address_taken(block));
        (!is_bound && !self.loops.holds_irreducible_cycle(func, dom, self.id)).then_some(size)
    }

    /// Scopes that are declared in a loop hold within one iteration, so its accesses leave them before iterations are
    /// put in a row. The declarations stay, for accesses after the loop.
    pub fn forget_scopes(self, func: &mut Func) {
        let declares = |func: &Func, inst| func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl;
        if !self.loops.insts(func, self.id).any(|inst| declares(func, inst)) {
            return;
        }
        for inst in self.loops.insts(func, self.id).collect::<Vec<_>>() {
            func.attach(inst, AttachmentKind::ALIAS_SCOPE, MdId::NULL);
            func.attach(inst, AttachmentKind::NOALIAS, MdId::NULL);
        }
    }
}

/// Picks loops of which none holds another, inner ones first. Changing one leaves the analyses true of the others.
pub(super) fn pick_disjoint<T>(loops: &Loops, mut plan: impl FnMut(Loop) -> Option<T>) -> Vec<T> {
    let (mut is_stale, mut plans) = (vec![false; loops.len()], Vec::new());
    for id in loops.inside_out() {
        if !is_stale[id.index()]
            && let Some(plan) = plan(id)
        {
            plans.push(plan);
            is_stale[id.index()] = true;
        }
        if let Some(parent) = loops.parent(id) {
            is_stale[parent.index()] |= is_stale[id.index()];
        }
    }
    plans
}

/// One run through a loop's blocks.
pub(crate) struct Iteration<'a> {
    /// The block that the header is copied into, and what stands for the header's phis.
    pub start: Block,
    pub inputs: &'a [Value],
    /// Where the back edge leads.
    pub next: Block,
    /// The blocks whose way out is known.
    pub decided: &'a [(Block, Block)],
}

/// Copies iterations of loops whose values leave through phis, folding as it goes. What cannot run is not copied.
#[derive(Default)]
pub(crate) struct Copier {
    pub values: Cloner,
    /// By block, its copy and the latest block to lead there.
    blocks: Vec<Option<(Block, Block)>>,
    /// Each edge that was copied, with the copy of its source.
    edges: Vec<([Block; 2], Block)>,
}

impl Copier {
    /// Makes a second loop that the preheader is yet to jump to. Gives its header, and its latch if it can come round.
    pub fn duplicate(&mut self, func: &mut Func, frame: Frame) -> (Block, Option<Block>) {
        let (preheader, start) = (frame.preheader(func), func.add_block_before(frame.header));
        let phis = add_header_phis(func, &frame.inputs(func, preheader), start, preheader);
        let latch = self.copy(func, frame, Iteration { start, inputs: &phis, next: start, decided: &[] });
        latch.inspect(|&latch| add_entries(func, &phis, &self.outputs(func, frame), latch));
        (start, latch)
    }

    /// What the latest copy hands to the header's phis.
    pub fn outputs(&self, func: &Func, frame: Frame) -> Values {
        frame.inputs(func, frame.latch).into_iter().map(|value| self.values.map(value)).collect()
    }

    /// Returns the copy of the latch, if the back edge can be taken.
    pub fn copy(&mut self, func: &mut Func, frame: Frame, iteration: Iteration) -> Option<Block> {
        self.blocks.resize(func.block_rows(), None);
        frame.blocks().iter().for_each(|block| self.blocks[block.index()] = None);
        self.blocks[frame.header.index()] = Some((iteration.start, frame.latch));
        func.phis(frame.header).zip(iteration.inputs).for_each(|(phi, &input)| self.values.set(phi.into(), input));
        let mut merges = SmallVec::<[Block; 8]>::new();
        for &block in frame.blocks() {
            let Some((copy, source)) = self.blocks[block.index()] else { continue };
            if block != frame.header {
                let is_merge = func.predecessor_count(copy) > 1 || frame.loops.headed_by(block).is_some();
                merges.extend(is_merge.then_some(block));
                self.copy_phis(func, block, copy, Some(source).filter(|_| !is_merge));
            }
            self.values.copy_body(func, block, copy);
            self.copy_terminator(func, frame, &iteration, block, copy);
        }
        let mut latch = None;
        for ([from, to], copy) in std::mem::take(&mut self.edges) {
            if to == frame.header {
                latch = Some(copy);
            } else if !frame.contains(to) {
                copy_incoming(func, to, from, copy, |value| self.values.map(value));
            } else if merges.contains(&to) {
                for phi in func.phis(to).collect::<SmallVec<[Inst; 8]>>() {
                    let value = self.values.map(func.incoming_from(phi, from).expect("an entry for the edge"));
                    func.add_incoming(self.values.map(phi.into()).as_inst().expect("a copied phi"), value, copy);
                }
            }
        }
        latch
    }

    fn copy_phis(&mut self, func: &mut Func, block: Block, copy: Block, sole_source: Option<Block>) {
        for phi in func.phis(block).collect::<SmallVec<[Inst; 8]>>() {
            let (passed, ty) = (sole_source.and_then(|from| func.incoming_from(phi, from)), func.head(phi).ty);
            self.values
                .set(phi.into(), passed.map_or_else(|| func.add_phi(copy, ty).into(), |value| self.values.map(value)));
        }
    }

    fn copy_terminator(&mut self, func: &mut Func, frame: Frame, iteration: &Iteration, block: Block, copy: Block) {
        let end = func.terminator(block);
        let tested =
            func.operands(end).first().map(|&tested| self.values.map(tested)).filter(|&v| func.as_int(v).is_some());
        let decided = iteration.decided.iter().find(|&&(from, _)| from == block).map(|&(_, to)| to);
        let decided = decided.or_else(|| match (func.op(end), tested?) {
            (Opcode::CondBr, truth) => Some(func.target(end, if truth == Value::TRUE { 1 } else { 2 })),
            (Opcode::Switch, tested) => {
                Some(func.cases(end).find(|&(case, _)| case == tested).map_or(func.target(end, 1), |(_, to)| to))
            }
            _ => None,
        });
        let mut operands = decided.map_or_else(|| Values::from_slice(func.operands(end)), |to| [to.value()][..].into());
        for operand in &mut operands {
            let Some(to) = operand.as_block() else {
                *operand = self.values.map(*operand);
                continue;
            };
            self.edges.push(([block, to], copy));
            if to == frame.header {
                *operand = iteration.next.into();
            } else if frame.contains(to) {
                let target = self.blocks[to.index()].map_or_else(|| func.add_block_before(frame.header), |(at, _)| at);
                (self.blocks[to.index()], *operand) = (Some((target, block)), target.into());
            }
        }
        let mut operands = operands.into_iter();
        let last = match decided {
            Some(_) => func.append_jump(copy, operands.next().and_then(Value::as_block).expect("a target")),
            None => func.duplicate(end, |_| operands.next().expect("an operand for each")),
        };
        if !func.is_placed(last) {
            func.place_at_end(last, copy);
        }
        func.notes_mut(last).location = func.notes(end).location;
        if block == frame.latch {
            func.attach(last, AttachmentKind::LOOP, MdId::NULL);
        }
        self.values.set(end.into(), last.into());
    }
}

/// Gives an empty block a phi for each of a header's, which takes that one's first value from `from`.
pub(crate) fn add_header_phis(func: &mut Func, starts: &[Value], block: Block, from: Block) -> Values {
    let add = |&start: &Value| {
        let ty = func.ty(start);
        let phi = func.add_phi(block, ty);
        func.add_incoming(phi, start, from);
        phi.value()
    };
    starts.iter().map(add).collect()
}

/// Gives each phi its value for one more edge.
pub(crate) fn add_entries(func: &mut Func, phis: &[Value], values: &[Value], from: Block) {
    for (phi, &value) in phis.iter().filter_map(|phi| phi.as_inst()).zip(values) {
        func.add_incoming(phi, value, from);
    }
}
