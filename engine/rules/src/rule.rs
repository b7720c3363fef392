//! A parsed rule.

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::typing::Classes;

/// One rule, with its `for` clauses filled in. Several may share a name.
pub struct Rule {
    pub name: String,
    /// The rule's words, for messages.
    pub text: String,
    pub(crate) nodes: Vec<Node>,
    pub(crate) pattern: NodeId,
    pub(crate) guard: Option<NodeId>,
    pub(crate) result: NodeId,
    pub(crate) classes: Classes,
}

/// An index into `Rule::nodes`. A name that is used again is the same node, and the pattern's nodes come first.
pub(crate) type NodeId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub args: Vec<NodeId>,
    /// Required in a pattern, and given to a result.
    pub flags: Flags,
    /// Written with `?`: a result has such a flag if every pattern node that is so marked has it.
    pub carried: Flags,
    pub one_use: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A lower-case name: any value.
    Value,
    /// An upper-case name: an integer constant, or a vector that repeats one.
    Constant,
    Literal(Literal),
    Op(Opcode),
    Compare(Predicate),
    Call(Intrinsic),
    /// The width of the argument's type, as a number.
    WidthOf,
    /// The first argument, with the type of the second.
    Typed,
    Test(Test),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Literal {
    Number(i128),
    Bool(bool),
    SignedMin,
    SignedMax,
    Width,
}

/// What a guard can ask of the analyses. A test that fails says nothing, so none may be negated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Test {
    NonNegative,
    /// No bit outside the mask is set.
    Within,
    HasSignBits,
    Disjoint,
    /// Either side may be negated.
    Implies,
    PoisonImplies,
    WellDefined,
    Narrower,
    /// The rest decide only whether a rule pays.
    IsVariable,
    IsLegal,
    NegatesFreely,
    HasOneUse,
}

/// Each test's name, which is also the matcher's method, and its number of arguments.
pub(crate) const TESTS: &[(&str, Test, usize)] = &[
    ("non_negative", Test::NonNegative, 1),
    ("within", Test::Within, 2),
    ("has_sign_bits", Test::HasSignBits, 2),
    ("disjoint", Test::Disjoint, 2),
    ("implies", Test::Implies, 2),
    ("poison_implies", Test::PoisonImplies, 2),
    ("well_defined", Test::WellDefined, 1),
    ("narrower", Test::Narrower, 2),
    ("is_variable", Test::IsVariable, 1),
    ("is_legal", Test::IsLegal, 1),
    ("negates_freely", Test::NegatesFreely, 1),
    ("has_one_use", Test::HasOneUse, 1),
];

impl Rule {
    /// Whether it multiplies or divides, which a solver that works bit by bit cannot follow at real widths.
    pub fn is_nonlinear(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.kind, Kind::Op(op) if op == Opcode::Mul || op.is_int_division()))
    }

    pub(crate) fn is_matched(&self, id: NodeId) -> bool {
        id <= self.pattern
    }

    /// Whether the node's value is known once the pattern has matched.
    pub(crate) fn is_constant(&self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        match node.kind {
            Kind::Value => false,
            Kind::Constant | Kind::Literal(_) | Kind::WidthOf | Kind::Test(_) => true,
            Kind::Typed => self.is_constant(node.args[0]),
            _ => !self.is_matched(id) && node.args.iter().all(|&arg| self.is_constant(arg)),
        }
    }

    /// A matched value that may be negated once, and whether it is not.
    pub(crate) fn polarity(&self, id: NodeId) -> (NodeId, bool) {
        if self.is_matched(id) { (id, true) } else { (self.nodes[id].args[0], false) }
    }

    /// The pattern nodes that decide whether a result has a carried flag.
    pub(crate) fn carriers(&self, flag: Flags) -> impl Iterator<Item = NodeId> {
        (0..=self.pattern).filter(move |&id| self.nodes[id].carried.contains(flag))
    }
}
