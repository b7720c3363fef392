//! The little of a frozen body that module passes look at, picked out once for all of them.

use std::sync::{Arc, OnceLock};

use super::Frozen;
use crate::{GlobalId, Head, Module, Opcode, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    /// The position of each call and return, and of its first operand.
    transfers: OnceLock<Arc<[[u32; 2]]>>,
    table_operands: OnceLock<Arc<[Value]>>,
}

/// Keeps the items that come with `true`, of which there are at most `most`. A branch for each would be mispredicted.
#[inline]
fn sift<T: Copy + Default>(most: usize, items: impl Iterator<Item = (T, bool)>) -> Arc<[T]> {
    let (mut kept, mut count) = (vec![T::default(); most], 0);
    for (item, is_kept) in items {
        kept[count] = item;
        count += usize::from(is_kept);
    }
    kept[..count].into()
}

impl Frozen {
    /// The operands that are globals, pooled constants or metadata, in order.
    pub fn table_operands(&self) -> &[Value] {
        let operands = self.operands();
        if operands.is_empty() {
            return operands;
        }
        let find = || sift(operands.len(), operands.iter().map(|&operand| (operand, operand.is_in_table())));
        self.outline.table_operands.get_or_init(find)
    }
}

impl Module {
    /// The position, head and operands of each call and return of a function, without thawing it.
    #[inline]
    pub fn frozen_transfers(&self, id: GlobalId) -> impl Iterator<Item = (usize, Head, &[Value])> + Clone {
        let (frozen, mut end) = (self.frozen(id), 0);
        let (shapes, operands) = frozen.code();
        let places = (0..).zip(shapes).map(|(position, &shape)| {
            let (head, len, _) = self.shape(shape);
            end += len;
            ([position, end - len], head.op.is_call() | (head.op == Opcode::Ret))
        });
        frozen.outline.transfers.get_or_init(|| sift(shapes.len(), places)).iter().map(move |&[position, start]| {
            let (head, len, _) = self.shape(shapes[position as usize]);
            (position as usize, head, &operands[start as usize..][..len as usize])
        })
    }

    /// The head of the instruction at a position in a frozen function.
    pub fn frozen_head(&self, id: GlobalId, position: usize) -> Head {
        self.shape(self.frozen(id).code().0[position]).0
    }
}
