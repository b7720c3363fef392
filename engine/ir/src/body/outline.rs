//! The little of a frozen body that module passes look at, picked out once for all of them.

use std::sync::{Arc, OnceLock};

use super::{Frozen, Shape};
use crate::{GlobalId, Head, Intrinsic, Module, Opcode, TailKind, Value};

#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    /// The position of each transfer, and of its first operand.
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
    /// The position, head and operands of each return and call of a function, without thawing it. A call of an
    /// intrinsic is left out, unless it is `musttail`.
    #[inline]
    pub fn frozen_transfers(&self, id: GlobalId) -> impl Iterator<Item = (usize, Head, &[Value])> + Clone {
        let (frozen, table) = (self.frozen(id), self.shape_table());
        let (shapes, operands) = frozen.code();
        let places = frozen.outline.transfers.get_or_init(|| self.find_transfers(shapes, operands));
        places.iter().map(move |&[position, start]| {
            let Shape { head, operand_count, .. } = table.get(shapes[position as usize]);
            (position as usize, head, &operands[start as usize..][..operand_count as usize])
        })
    }

    fn find_transfers(&self, shapes: &[u32], operands: &[Value]) -> Arc<[[u32; 2]]> {
        let (table, mut end) = (self.shape_table(), 0);
        let places = (0..).zip(shapes).map(|(position, &shape)| {
            let Shape { head, operand_count, .. } = table.get(shape);
            let start = end;
            end += operand_count;
            let is_intrinsic = || {
                operands[start as usize]
                    .as_global()
                    .is_some_and(|id| self.intrinsic(id) != Intrinsic::None && !self.has_body(id))
            };
            (
                [position, start],
                (head.op == Opcode::Ret)
                    | (head.op.is_call() && (!is_intrinsic() || head.tail() == TailKind::MustTail)),
            )
        });
        sift(shapes.len(), places)
    }

    /// The head of the instruction at a position in a frozen function.
    pub fn frozen_head(&self, id: GlobalId, position: usize) -> Head {
        self.shape_table().get(self.frozen(id).code().0[position]).head
    }
}
