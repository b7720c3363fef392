//! An expression as a short list of nodes, each after its operands. A vector is given as one of its lanes.

use irmill_analysis::floats::Classes;
use irmill_ir::{Flags, Int, Intrinsic, Opcode, Predicate};
use smallvec::SmallVec;

/// Sets of nodes are words.
pub const MAX_NODES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int,
    /// An IEEE format with this many bits of fraction.
    Float(u8),
    /// A pointer, or anything else that is only chosen or compared. Its one constant is zero.
    Opaque,
}

/// A type of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sort {
    pub width: u8,
    pub kind: Kind,
}

impl Sort {
    pub const BOOL: Self = Self::int(1);

    pub const fn int(width: u8) -> Self {
        Self { width, kind: Kind::Int }
    }

    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    #[inline]
    pub(crate) const fn sign(self) -> u64 {
        1 << (self.width - 1)
    }

    #[inline]
    pub(crate) const fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.width)) as i64 >> (64 - self.width)
    }

    #[inline]
    pub(crate) fn number(self, bits: u64) -> Int {
        Int::new(self.width.into(), bits.into())
    }

    /// Whether it is an integer wider than a bool.
    pub(crate) fn is_number(self) -> bool {
        self.kind == Kind::Int && self.width > 1
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float(_))
    }

    /// A float's least normal number.
    pub(crate) fn least_normal(self) -> u64 {
        if let Kind::Float(fraction) = self.kind { 1 << fraction } else { 1 }
    }

    pub(crate) fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    pub(crate) fn class(self, bits: u64) -> Classes {
        let (size, is_negative) = (bits & !self.sign(), bits & self.sign() != 0);
        let positive = match size {
            0 => Classes::PLUS_ZERO,
            _ if size < self.least_normal() => Classes::PLUS_SUBNORMAL,
            _ if size < self.infinity() => Classes::PLUS_NORMAL,
            _ if size == self.infinity() => Classes::PLUS_INFINITY,
            _ if size & self.least_normal() >> 1 != 0 => Classes::QUIET_NAN,
            _ => Classes::SIGNALING_NAN,
        };
        if is_negative { positive.negated() } else { positive }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// By its place in `Cone::inputs`, which are in the order of their nodes.
    Input(u8),
    Constant(u64),
    /// An integer operation or cast, `bitcast`, `select` or `fneg`.
    Plain(Opcode),
    Compare(Predicate),
    /// With `Flags::NSW`, `abs`, `ctlz` and `cttz` have their last argument set.
    Call(Intrinsic),
    IsClass(Classes),
    /// A checked operation. It has the value of its first member, but cannot stand for that.
    Pair(Opcode),
    /// The first member of its operand, a pair.
    First,
    /// Whether the operation on the first two operands breaks the flag. The third is the pair that says so.
    Overflows(Opcode, Flags),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub sort: Sort,
    /// That of the first operand.
    pub from: Sort,
    pub flags: Flags,
    pub(crate) arity: u8,
    pub(crate) args: [u16; 3],
}

impl Node {
    #[inline]
    pub fn new(op: Op, sort: Sort, from: Sort, args: &[usize]) -> Self {
        let padded = std::array::from_fn(|index| args.get(index).map_or(0, |&arg| arg as u16));
        Self { op, sort, from, flags: Flags::NONE, arity: args.len() as u8, args: padded }
    }

    pub fn leaf(op: Op, sort: Sort) -> Self {
        Self::new(op, sort, sort, &[])
    }

    #[inline]
    pub fn args(&self) -> impl Iterator<Item = usize> + use<> {
        self.args.into_iter().take(self.arity.into()).map(usize::from)
    }

    /// Those that it lacks are node 0.
    #[inline]
    pub(crate) fn padded_args(&self) -> [usize; 3] {
        self.args.map(usize::from)
    }

    pub(crate) fn map_args(mut self, mut map: impl FnMut(usize) -> usize) -> Self {
        self.args[..self.arity.into()].iter_mut().for_each(|arg| *arg = map((*arg).into()) as u16);
        self
    }

    pub fn is_leaf(&self) -> bool {
        self.arity == 0
    }

    pub fn constant(&self) -> Option<u64> {
        if let Op::Constant(bits) = self.op { Some(bits) } else { None }
    }

    pub(crate) fn is_part_of_pair(&self) -> bool {
        matches!(self.op, Op::Pair(_) | Op::First | Op::Overflows(..))
    }

    /// The operand that says how far it shifts.
    pub(crate) fn amount(&self) -> Option<usize> {
        match self.op {
            Op::Plain(op) if op.is_shift() => self.args().nth(1),
            Op::Call(Intrinsic::Fshl | Intrinsic::Fshr) => self.args().nth(2),
            _ => None,
        }
    }
}

/// What is known of an input whenever it is not poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub zeros: u64,
    pub ones: u64,
    /// It is at most `span` above `start`, wrapping around.
    pub start: u64,
    pub span: u64,
    pub classes: Classes,
    pub may_be_poison: bool,
    pub may_be_undef: bool,
}

impl Input {
    pub const ANY: Self = Self {
        zeros: 0,
        ones: 0,
        start: 0,
        span: u64::MAX,
        classes: Classes::all(),
        may_be_poison: true,
        may_be_undef: true,
    };

    #[inline]
    pub(crate) fn allows(&self, sort: Sort, bits: u64) -> bool {
        bits & self.zeros == 0
            && !bits & self.ones == 0
            && bits.wrapping_sub(self.start) & sort.mask() <= self.span
            && (self.classes.is_all() || self.classes.contains(sort.class(bits)))
    }
}

/// Every node has been computed by the time that the root is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cone {
    /// The root is the last.
    pub nodes: SmallVec<[Node; 16]>,
    pub inputs: SmallVec<[Input; 4]>,
    /// The operations that nothing needs but the root, and the root.
    pub removable: u32,
    /// The conditions that are known to be false, and true, at the root.
    pub given: [u32; 2],
}

impl Cone {
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// Each known condition with its truth.
    pub(crate) fn givens(&self) -> impl Iterator<Item = (usize, bool)> {
        [false, true]
            .into_iter()
            .flat_map(|truth| members(self.given[usize::from(truth)].into()).map(move |at| (at, truth)))
    }

    /// Whether the root may be either zero where it is one.
    pub(crate) fn ignores_zero_sign(&self) -> bool {
        let root = &self.nodes[self.root()];
        root.sort.is_float() && root.flags.contains(Flags::NSZ)
    }

    /// The nodes that shift amounts are made from.
    pub(crate) fn amounts(&self) -> u32 {
        self.nodes.iter().enumerate().rev().fold(0, |set, (at, node)| match set >> at & 1 {
            0 => set | node.amount().map_or(0, |amount| 1 << amount),
            _ => node.args().fold(set, |set, arg| set | 1 << arg),
        })
    }
}

/// What is to stand for a cone's root.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Form {
    /// New nodes, numbered on from the cone's.
    pub nodes: Vec<Node>,
    pub result: usize,
    /// The cone's nodes that it is computed from, and those of them that must lose their flags.
    pub reused: u32,
    pub stripped: u32,
}

impl Form {
    pub(crate) fn find_reused(&self, cone: &Cone) -> u32 {
        let named = self.nodes.iter().flat_map(Node::args).chain([self.result]);
        let direct = named.filter(|&at| at < cone.nodes.len()).fold(0, |set, at| set | 1 << at);
        let add_operands =
            |set: u32, (at, node): (usize, &Node)| node.args().fold(set, |all, arg| all | (set >> at & 1) << arg);
        cone.nodes.iter().enumerate().rev().fold(direct, add_operands)
    }
}

/// The positions of the set bits.
#[inline]
pub(crate) fn members(mut set: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
