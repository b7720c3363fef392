//! The operations of `DIExpression` that transforms need, and the rewriting of expressions.

use smallvec::SmallVec;

use super::{Draft, MdId, Metadata};

pub const DEREF: u64 = 0x06;
pub const CONSTU: u64 = 0x10;
pub const CONSTS: u64 = 0x11;
pub const AND: u64 = 0x1a;
pub const MINUS: u64 = 0x1c;
pub const MUL: u64 = 0x1e;
pub const OR: u64 = 0x21;
pub const PLUS_UCONST: u64 = 0x23;
pub const SHL: u64 = 0x24;
pub const XOR: u64 = 0x27;
pub const STACK_VALUE: u64 = 0x9f;
pub const FRAGMENT: u64 = 0x1000;
pub const CONVERT: u64 = 0x1001;
pub const ENTRY_VALUE: u64 = 0x1003;
pub const ARG: u64 = 0x1005;
pub const ENCODING_SIGNED: u64 = 0x05;
pub const ENCODING_UNSIGNED: u64 = 0x08;

/// How many elements follow an operation as its arguments.
pub fn argument_count(operation: u64) -> usize {
    match operation {
        FRAGMENT | CONVERT | 0x92 | 0x1006 | 0x1007 => 2,
        CONSTU | CONSTS | PLUS_UCONST | ENTRY_VALUE | ARG | 0x70..=0x90 | 0x94 | 0x1002 => 1,
        _ => 0,
    }
}

/// A `DIExpression` taken apart.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expression {
    /// All but the two endings below.
    pub operations: SmallVec<[u64; 8]>,
    pub stack_value: bool,
    /// The offset and size, in bits, of the part of the variable that is described.
    pub fragment: Option<[u64; 2]>,
    /// Whether it names its inputs itself, so that operations cannot be put in front.
    pub names_inputs: bool,
}

impl Metadata {
    pub fn expression(&self, id: MdId) -> Expression {
        let mut expression = Expression::default();
        let mut elements = self.get(id).operations();
        while let Some(operation) = elements.next() {
            match operation {
                STACK_VALUE => expression.stack_value = true,
                FRAGMENT => expression.fragment = elements.next().zip(elements.next()).map(<[u64; 2]>::from),
                _ => {
                    expression.names_inputs |= matches!(operation, ARG | ENTRY_VALUE);
                    expression.operations.push(operation);
                    expression.operations.extend(elements.by_ref().take(argument_count(operation)));
                }
            }
        }
        expression
    }

    pub fn add_expression(&mut self, expression: &Expression) -> MdId {
        let ending = expression.stack_value.then_some(STACK_VALUE);
        let fragment = expression.fragment.into_iter().flat_map(|[offset, size]| [FRAGMENT, offset, size]);
        self.add(Draft::expression(expression.operations.iter().copied().chain(ending).chain(fragment)))
    }
}
