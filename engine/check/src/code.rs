//! A function in the form that the machine runs: operations on numbered slots, with no reference to its module's
//! tables.

use std::rc::Rc;

use irmill_ir::{Attachments, Flags, GlobalId, Inst, Opcode, Predicate, RmwOp};

use crate::facts::{Contract, Facts};
use crate::symbols::Side;
use crate::value::{Lane, Scalar, Shape};

/// The first lane of a value: in the frame, or among the function's constants.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot(pub u32);

impl Slot {
    pub const CONSTANT: u32 = 1 << 31;

    pub fn plus(self, lanes: u32) -> Self {
        Self(self.0 + lanes)
    }
}

pub struct Code {
    pub side: Side,
    pub id: GlobalId,
    pub ops: Vec<Op>,
    pub constants: Vec<Lane>,
    /// The parameters come first.
    pub frame_lanes: u32,
    /// The first operation of each block.
    pub starts: Vec<u32>,
    /// By the number of each edge, the block that it leads to.
    pub edges: Vec<u32>,
    pub prototype: Prototype,
    pub contract: Contract,
    /// One site for each parameter starts here.
    pub first_site: u32,
}

impl Code {
    pub fn terminator(&self, block: usize) -> &Kind {
        &self.ops[self.starts.get(block + 1).map_or(self.ops.len(), |&next| next as usize) - 1].kind
    }

    /// Whether a block only holds `unreachable`.
    pub fn is_dead_end(&self, block: usize) -> bool {
        matches!(self.ops[self.starts[block] as usize].kind, Kind::Unreachable)
    }
}

/// What a call and its callee must agree on.
#[derive(Default)]
pub struct Prototype {
    pub params: Vec<Rc<Shape>>,
    pub result: Rc<Shape>,
    /// The parameters before the `...`, if there is one.
    pub fixed: Option<usize>,
    pub convention: u16,
    /// Equal for equal function types, in either module.
    pub digest: u64,
}

pub struct Op {
    pub kind: Kind,
    pub to: Slot,
    /// Of the result, or of what is stored or returned.
    pub lanes: u32,
    pub inst: Inst,
}

pub enum Kind {
    Copy(Slot),
    /// Each lane from a slot of its own.
    Gather(Box<[Slot]>),
    Binary(Opcode, Flags, Scalar, [Slot; 2]),
    Compare(Predicate, Flags, Scalar, [Slot; 2]),
    Cast(Opcode, Flags, [Scalar; 2], Slot),
    /// A `bitcast` that changes the number of lanes. The widths are those of a lane before and after.
    Repack([u32; 2], Slot),
    Negate(Scalar, Slot),
    /// Applies fast-math flags to the result of the operation before.
    Constrain(Flags, Scalar),
    /// Applies metadata to the result of the operation before.
    Enforce(Rc<Shape>, Box<Facts>),
    /// Checks an assumption about the value in the slot of the result.
    Require(Rc<Shape>, Box<Facts>),
    Select {
        condition: Slot,
        is_per_lane: bool,
        arms: [Slot; 2],
        /// Of a lane.
        width: u32,
    },
    Freeze(Rc<Shape>, Slot),
    Extract {
        vector: Slot,
        len: u32,
        index: Slot,
    },
    Insert {
        vector: Slot,
        lane: Slot,
        index: Slot,
    },
    Gep(Flags, Stepped, Box<[GepIndex]>),
    Alloca {
        size: u64,
        count: Slot,
        align: u64,
        starts_dead: bool,
    },
    Load(Box<Access>),
    Store(Box<Access>, Slot),
    Update(Box<Access>, RmwOp, Slot),
    /// The expected and the new value.
    Exchange(Box<Access>, [Slot; 2]),
    Call(Box<CallSite>),
    /// Receives the exception.
    Land,
    Resume(Slot),
    Jump(Edge),
    Branch(Slot, Box<[Edge; 2]>),
    /// Sorted cases, and the default. Without one, this is an `indirectbr`.
    Switch(Slot, Box<[(u128, Edge)]>, Option<Box<Edge>>),
    Return(Slot),
    Unreachable,
    Unsupported(&'static str),
}

impl Kind {
    /// Each with the value of the condition that takes it, if there is just one. That of an `invoke` is whether it
    /// unwinds.
    pub fn edges(&self) -> impl Iterator<Item = (Option<u128>, &Edge)> {
        let (cases, others) = match self {
            Self::Jump(edge) => (&[][..], [Some((None, edge)), None]),
            Self::Branch(_, edges) => (&[][..], [Some((Some(1), &edges[0])), Some((Some(0), &edges[1]))]),
            Self::Switch(_, cases, default) => (&cases[..], [default.as_deref().map(|edge| (None, edge)), None]),
            Self::Call(site) if let Some((normal, pad)) = &site.edges => {
                (&[][..], [Some((Some(0), normal)), pad.as_ref().map(|pad| (Some(1), pad))])
            }
            _ => (&[][..], [None, None]),
        };
        cases.iter().map(|(case, edge)| (Some(*case), edge)).chain(others.into_iter().flatten())
    }
}

/// An operand that is a vector, or a scalar that stands for each lane.
#[derive(Clone, Copy)]
pub struct Stepped {
    pub slot: Slot,
    pub stride: u32,
}

pub struct GepIndex {
    pub index: Stepped,
    pub width: u32,
    pub scale: u64,
}

pub struct Access {
    pub pointer: Slot,
    pub shape: Rc<Shape>,
    pub align: u64,
    pub is_volatile: bool,
    pub is_invariant: bool,
    pub facts: Facts,
    pub attachments: Attachments,
    pub site: u32,
}

pub struct CallSite {
    pub callee: Slot,
    pub args: Vec<Slot>,
    /// With a parameter for each argument.
    pub prototype: Prototype,
    pub contract: Contract,
    pub is_tail: bool,
    /// Its metadata, if any of that is about aliasing.
    pub aliasing: Option<Attachments>,
    pub flags: Flags,
    /// Of its result. The next is that of whether it unwinds.
    pub site: u32,
    /// For an `invoke`: where it returns, and where it unwinds if the pad there takes a foreign exception.
    pub edges: Option<(Edge, Option<Edge>)>,
}

pub struct Edge {
    /// Edges between the same two blocks share it.
    pub number: u32,
    pub block: u32,
    /// What the phis of the block receive: one lane each, from the second slot to the first.
    pub moves: Box<[(Slot, Slot)]>,
}
