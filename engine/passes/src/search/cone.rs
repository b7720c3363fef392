//! Reads the expression around an instruction, and what is known of its inputs, into a [`Cone`].

use irmill_analysis::bits::known_bits;
use irmill_analysis::floats::{self, Classes};
use irmill_analysis::poison::{is_never_poison, is_well_defined};
use irmill_analysis::solver::value_range;
use irmill_ir::{Const, DomTree, Flags, Func, Inst, Intrinsic, Opcode, TypeId, TypeKind, Value};
use irmill_search::{Cone, Input, Kind, MAX_NODES, Node, Op, Sort};
use smallvec::SmallVec;

/// How many instructions before the root are searched for assumptions, and how many blocks above it for branches.
const MAX_LOOK_BACK: usize = 24;
const MAX_BRANCHES: usize = 3;
/// The widest product or quotient of two variables whose diagram is small enough.
const MAX_PRODUCT_BITS: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// With products and quotients, and the conditions that are known to hold.
    Wide,
    Plain,
    /// Only the operations that nothing else uses.
    Own,
    Small,
}

impl Extent {
    /// The most operations and inputs.
    fn limits(self) -> (usize, usize) {
        if self == Self::Small { (6, 3) } else { (12, 6) }
    }
}

/// Whether it may be the root of a cone.
#[inline]
pub fn is_operation(func: &Func, inst: Inst) -> bool {
    use Opcode::*;
    match func.op(inst) {
        Trunc | ZExt | SExt | BitCast | FNeg | ICmp | FCmp | Select | ExtractValue => true,
        Call => func.intrinsic(inst).is_pure() || floats::class_test(func, inst).is_some(),
        op => op.is_int_binary(),
    }
}

type Operands = SmallVec<[Value; 3]>;

struct Operation {
    inst: Inst,
    op: Op,
    flags: Flags,
    operands: Operands,
}

#[derive(Default)]
pub struct Extractor {
    /// The root first.
    operations: Vec<Operation>,
    given: Vec<(Value, bool)>,
    /// By node of the last cone.
    pub values: Vec<Value>,
    /// The type of each sort in it.
    pub types: Vec<(Sort, TypeId)>,
    pub differs_by_lane: bool,
}

fn sort_of(func: &Func, ty: TypeId) -> Sort {
    let types = &func.module.types;
    let kind = match types.scalar_kind(ty) {
        TypeKind::Int if types.scalar_bits(ty) <= 64 => Kind::Int,
        TypeKind::Half => Kind::Float(10),
        TypeKind::BFloat => Kind::Float(7),
        TypeKind::Float => Kind::Float(23),
        TypeKind::Double => Kind::Float(52),
        _ => return Sort { width: 64, kind: Kind::Opaque },
    };
    Sort { width: types.scalar_bits(ty) as u8, kind }
}

/// What an instruction is in a cone whose root has the type `shape`, if it can be more than an input.
fn describe(func: &Func, inst: Inst, shape: TypeId, extent: Extent) -> Option<Operation> {
    let (head, types, all) = (func.head(inst), &func.module.types, func.operands(inst));
    let is_int = |value: Value| sort_of(func, func.ty(value)).kind == Kind::Int;
    let is_float = |value: Value| matches!(sort_of(func, func.ty(value)).kind, Kind::Float(_)) && floats::is_ieee(func);
    let is_easy = |op: Opcode, left: Value, right: Value| {
        let is_narrow = || types.scalar_bits(func.ty(left)) <= MAX_PRODUCT_BITS;
        op != Opcode::Mul && !op.is_int_division()
            || extent == Extent::Wide && (right.is_const() && types.scalar_bits(func.ty(left)) <= 32 || is_narrow())
    };
    let checked = |pair: Value| {
        let call = pair.as_inst()?;
        let ((op, flag), &[_, left, right]) = (func.intrinsic(call).checked_operation()?, func.operands(call)) else {
            return None;
        };
        (is_int(left) && is_easy(op, left, right)).then_some((op, flag, left, right))
    };
    let plain = |op: Op, operands: &[Value]| Some(Operation { inst, op, flags: head.flags, operands: operands.into() });
    match head.op {
        op if op.is_int_binary() && is_int(all[0]) && is_easy(op, all[0], all[1]) => plain(Op::Plain(op), all),
        Opcode::Trunc | Opcode::ZExt | Opcode::SExt if is_int(all[0]) && is_int(inst.into()) => {
            plain(Op::Plain(head.op), all)
        }
        Opcode::BitCast => {
            let (from, to) = (all[0], inst.value());
            let is_lanewise = types.scalar_bits(func.ty(from)) == types.scalar_bits(head.ty)
                && types.is_vector(func.ty(from)) == types.is_vector(head.ty);
            plain(Op::Plain(head.op), all)
                .filter(|_| is_lanewise && (is_int(from) && is_float(to) || is_float(from) && is_int(to)))
        }
        Opcode::FNeg if is_float(all[0]) => plain(Op::Plain(head.op), all),
        Opcode::FCmp if is_float(all[0]) => plain(Op::Compare(head.predicate()), all),
        Opcode::ICmp => {
            // Equal pointers cannot stand for each other, so they are compared only where the root is no pointer.
            let is_address =
                types.scalar_kind(func.ty(all[0])) == TypeKind::Ptr && types.scalar_bits(func.ty(all[0])) == 64;
            plain(Op::Compare(head.predicate()), all)
                .filter(|_| is_int(all[0]) || is_address && sort_of(func, shape).kind != Kind::Opaque)
        }
        Opcode::Select
            if types.is_vector(func.ty(all[0])) == types.is_vector(head.ty) && !types.is_aggregate(head.ty) =>
        {
            plain(Op::Plain(head.op), all).filter(|_| head.flags.is_empty() || is_float(all[1]))
        }
        Opcode::ExtractValue => match checked(all[0])? {
            _ if all[1] == Value::index(0) => plain(Op::First, &all[..1]),
            (op, flag, left, right) => plain(Op::Overflows(op, flag), &[left, right, all[0]]),
        },
        Opcode::Call if func.call(inst).has_bundles() => None,
        Opcode::Call => {
            use Intrinsic::*;
            match func.intrinsic(inst) {
                intrinsic @ (Abs | Ctlz | Cttz) if is_int(all[1]) => {
                    let flags = if all[2] == Value::TRUE { Flags::NSW } else { Flags::NONE };
                    Some(Operation { inst, op: Op::Call(intrinsic), flags, operands: all[1..2].into() })
                }
                intrinsic @ (SMax | SMin | UMax | UMin | SCmp | UCmp | Ctpop | Bswap | BitReverse | Fshl | Fshr
                | SAddSat | UAddSat | SSubSat | USubSat)
                    if is_int(all[1]) && is_int(inst.into()) =>
                {
                    plain(Op::Call(intrinsic), &all[1..])
                }
                intrinsic @ (Fabs | CopySign) if is_float(all[1]) => plain(Op::Call(intrinsic), &all[1..]),
                Other => floats::class_test(func, inst)
                    .filter(|&(tested, _)| is_float(tested))
                    .and_then(|(tested, classes)| plain(Op::IsClass(classes), &[tested])),
                _ => checked(inst.into()).and_then(|(op, ..)| plain(Op::Pair(op), &all[1..])),
            }
        }
        _ => None,
    }
}

impl Extractor {
    fn position(&self, value: Value) -> Option<usize> {
        self.operations.iter().position(|operation| operation.inst.value() == value)
    }

    pub fn is_operation(&self, inst: Inst) -> bool {
        self.position(inst.into()).is_some()
    }

    fn operands(&self) -> impl Iterator<Item = Value> {
        self.operations.iter().flat_map(|operation| operation.operands.iter().copied())
    }

    /// Picks the operations of a cone, nearest to the root first. Says whether the root is one.
    pub fn gather(&mut self, func: &Func, dom: &DomTree, root: Inst, extent: Extent) -> bool {
        self.operations.clear();
        self.given.clear();
        let shape = func.head(root).ty;
        self.operations.extend(describe(func, root, shape, extent).filter(|root| !matches!(root.op, Op::Pair(_))));
        self.expand(func, 0, shape, extent);
        if extent == Extent::Wide && !self.operations.is_empty() && !func.module.types.is_vector(shape) {
            self.add_conditions(func, dom, root);
        }
        !self.operations.is_empty()
    }

    fn leaf_count(&self) -> [usize; 2] {
        let mut leaves: SmallVec<[Value; 16]> =
            self.operands().filter(|&value| self.position(value).is_none()).collect();
        leaves.sort_unstable();
        leaves.dedup();
        [leaves.iter().filter(|leaf| !leaf.is_const()).count(), leaves.len()]
    }

    fn expand(&mut self, func: &Func, mut next: usize, shape: TypeId, extent: Extent) {
        while let Some(operands) = self.operations.get(next).map(|operation| operation.operands.clone()) {
            // The members of a pair mean nothing without it.
            let needs_pair = matches!(self.operations[next].op, Op::First | Op::Overflows(..));
            for inst in operands.iter().filter_map(|operand| operand.as_inst()) {
                let is_pair = needs_pair && func.module.types.is_aggregate(func.head(inst).ty);
                let is_wanted = self.operations.len() < extent.limits().0
                    && (extent != Extent::Own || func.has_one_use(inst.into()));
                if (is_pair || is_wanted)
                    && self.position(inst.into()).is_none()
                    && let Some(operation) = describe(func, inst, shape, extent)
                {
                    self.operations.push(operation);
                    if !is_pair && self.operations.len() > 2 && self.leaf_count()[0] > extent.limits().1 {
                        self.operations.pop();
                    }
                }
            }
            next += 1;
        }
    }

    /// Adds the assumptions just before the root, and the branches above it, that speak of the cone's values.
    fn add_conditions(&mut self, func: &Func, dom: &DomTree, root: Inst) {
        let block = func.block_of(root);
        let above = std::iter::successors(dom.parent(block), |&block| dom.parent(block)).take(MAX_BRANCHES);
        let earlier = func.insts_before(root).chain(above.clone().flat_map(|block| func.insts_backwards(block)));
        let assumed = earlier
            .take(MAX_LOOK_BACK)
            .filter(|&inst| func.intrinsic(inst) == Intrinsic::Assume)
            .map(|assume| (func.operand(assume, 1), true));
        let tested = above.filter_map(|top| {
            let (condition, targets) = func.branch(top).filter(|(_, targets)| targets[0] != targets[1])?;
            Some((condition, (0..2).find(|&side| dom.edge_dominates(func, top, targets[side], block))? == 0))
        });
        let shape = func.head(root).ty;
        for (condition, truth) in assumed.chain(tested).filter(|(condition, _)| !condition.is_const()) {
            let (len, known): (_, SmallVec<[Value; 32]>) =
                (self.operations.len(), self.operands().filter(|value| !value.is_const()).collect());
            if !known.contains(&condition) {
                self.operations.extend(
                    condition
                        .as_inst()
                        .filter(|_| len < Extent::Wide.limits().0)
                        .and_then(|inst| describe(func, inst, shape, Extent::Wide)),
                );
                self.expand(func, len, shape, Extent::Wide);
                if !self.operations[len..]
                    .iter()
                    .any(|operation| operation.operands.iter().any(|operand| known.contains(operand)))
                {
                    self.operations.truncate(len);
                    continue;
                }
            }
            self.given.push((condition, truth));
        }
    }

    /// Whether an operation that only the root needs shares a variable operand with another operation.
    pub fn uses_value_twice(&self, func: &Func) -> bool {
        let removable = self.removable(func);
        let own = self.operations.iter().enumerate().filter(|&(at, _)| removable >> at & 1 != 0);
        let operands: SmallVec<[Value; 16]> = own
            .flat_map(|(_, operation)| operation.operands.iter().copied())
            .filter(|value| !value.is_const())
            .collect();
        removable.count_ones() > 1
            && operands.iter().any(|&value| self.operands().filter(|&other| other == value).nth(1).is_some())
    }

    /// By position. One in another block may run far less often than the root, and does not count.
    fn removable(&self, func: &Func) -> u32 {
        let (mut removable, mut before, block) = (1, 0, func.block_of(self.operations[0].inst));
        while std::mem::replace(&mut before, removable) != removable {
            for (at, Operation { inst, .. }) in self.operations.iter().enumerate().skip(1) {
                let is_removable = |user: Inst| self.position(user.into()).is_some_and(|at| removable >> at & 1 != 0);
                removable |=
                    u32::from(func.block_of(*inst) == block && func.users(inst.value()).all(is_removable)) << at;
            }
        }
        removable
    }

    /// One lane of what was gathered.
    pub fn cone(&mut self, func: &mut Func, lane: u32) -> Option<Cone> {
        if self.operations.len() + self.leaf_count()[1] > MAX_NODES {
            return None;
        }
        let (mut cone, removable) = (Cone::default(), self.removable(func));
        self.values.clear();
        self.types.clear();
        self.differs_by_lane = false;
        for index in 0..self.given.len() {
            let (condition, truth) = self.given[index];
            cone.given[usize::from(truth)] |= 1 << self.node(func, &mut cone, condition, lane, removable)?;
        }
        self.node(func, &mut cone, self.operations[0].inst.into(), lane, removable)?;
        Some(cone)
    }

    fn node(&mut self, func: &mut Func, cone: &mut Cone, value: Value, lane: u32, removable: u32) -> Option<usize> {
        if let Some(known) = self.values.iter().position(|&known| known == value) {
            return Some(known);
        }
        let position = self.position(value);
        let is_pair = position.is_some_and(|at| matches!(self.operations[at].op, Op::Pair(_)));
        let ty = if is_pair { func.module.types.member(func.ty(value), 0)? } else { func.ty(value) };
        let sort = sort_of(func, ty);
        match self.types.iter().find(|&&(known, _)| known == sort) {
            Some(&(_, other)) if other != ty => return None,
            Some(_) => {}
            None => self.types.push((sort, ty)),
        }
        let node = if let Some(at) = position {
            let Operation { op, flags, ref operands, .. } = self.operations[at];
            let args = operands
                .clone()
                .into_iter()
                .map(|operand| self.node(func, cone, operand, lane, removable))
                .collect::<Option<SmallVec<[usize; 3]>>>()?;
            let mut node = Node::new(op, sort, cone.nodes[args[0]].sort, &args);
            node.flags = flags;
            cone.removable |= (removable >> at & 1) << cone.nodes.len();
            node
        } else if let Some(bits) = self.constant_bits(func, value, sort, lane) {
            Node::leaf(Op::Constant(bits), sort)
        } else {
            cone.inputs.push(input(func, value, sort));
            Node::leaf(Op::Input(cone.inputs.len() as u8 - 1), sort)
        };
        cone.nodes.push(node);
        self.values.push(value);
        Some(cone.nodes.len() - 1)
    }

    fn constant_bits(&mut self, func: &mut Func, value: Value, sort: Sort, lane: u32) -> Option<u64> {
        if func.module.is_zero(value) {
            return Some(0);
        }
        let scalar = match func.module.constant(value).filter(|_| sort.kind != Kind::Opaque)? {
            Const::Aggregate(lanes) if lanes.iter().all(|&lane| func.module.scalar_bits(lane).is_some()) => {
                self.differs_by_lane |= lanes.iter().any(|&other| other != lanes[0]);
                lanes[lane as usize]
            }
            _ => value,
        };
        Some(func.module.scalar_bits(scalar)? as u64)
    }
}

fn input(func: &Func, value: Value, sort: Sort) -> Input {
    let is_defined = is_well_defined(func, value);
    let mut input =
        Input { may_be_undef: !is_defined, may_be_poison: !is_defined && !is_never_poison(func, value), ..Input::ANY };
    if let Kind::Float(_) = sort.kind {
        input.classes = floats::possible(func, value).map_or(Classes::all(), |floats| floats.classes);
        return input;
    }
    // Bits that contradict each other are those of poison.
    if let Some(bits) =
        known_bits(func, value).filter(|bits| sort.kind == Kind::Int && (bits.zeros & bits.ones).is_zero())
    {
        (input.zeros, input.ones) = (bits.zeros.unsigned() as u64, bits.ones.unsigned() as u64);
    }
    if let Some((start, count)) =
        value_range(func, value).filter(|range| range.width() == sort.width.into()).and_then(|range| range.as_run())
    {
        (input.start, input.span) = (start.unsigned() as u64, (count - count.with(1)).unsigned() as u64);
    }
    input
}
