//! Compares a string with a short literal byte by byte, in place of a call of `strcmp` or `strncmp`.

use irmill_analysis::pointers::is_sanitized;
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Flags, Func, Head, Inst, Opcode, Predicate, TypeId, Value};

use super::fold::{Folder, library_name};
use crate::Context;
use crate::edit::Builder;
use crate::edit::cfg::move_tail;

/// The most bytes that are compared, the terminator included.
const MAX_BYTES: usize = 4;

struct Comparison {
    text: Value,
    /// The bytes of the literal that count.
    bytes: Vec<u8>,
    is_literal_first: bool,
    /// Whether all that matters is if they are equal.
    is_only_tested: bool,
}

pub fn compare_in_line(func: &mut Func, cx: &mut Context) {
    let may_compare = |&call: &Inst| func.head(call).ty == TypeId::I32 && matches!(func.operands(call).len(), 3 | 4);
    for call in func.insts_of([Opcode::Call]).filter(may_compare).collect::<Vec<_>>() {
        if let Some(comparison) = Comparison::of(func, call).filter(|_| !is_kept_small(func) && !is_sanitized(func)) {
            comparison.replace(func, call);
            cx.count("literals compared");
        }
    }
}

impl Comparison {
    fn of(func: &mut Func, call: Inst) -> Option<Self> {
        let most = match library_name(func, call)? {
            b"strcmp" => usize::MAX,
            b"strncmp" => func.as_int(func.operand(call, 3))?.to_u64()?.try_into().ok()?,
            _ => return None,
        };
        let [_, left, right] = func.leading(call);
        let folder = Folder(Builder::new(func, call));
        let (mut bytes, text) = [(right, left), (left, right)]
            .into_iter()
            .find_map(|(literal, text)| Some((folder.text(literal)?, text)))?;
        bytes.push(0);
        bytes.truncate(most);
        let (is_literal_first, is_only_tested) = (text != left, folder.is_only_tested());
        (1..=MAX_BYTES).contains(&bytes.len()).then_some(Self { text, bytes, is_literal_first, is_only_tested })
    }

    /// A byte is read only if all before it have matched. None of those was zero, so the string goes on.
    fn replace(self, func: &mut Func, call: Inst) {
        let (mut block, location) = (func.block_of(call), func.notes(call).location);
        let rest = func.add_block_after(block);
        move_tail(func, call, rest);
        let order = func.add_phi(rest, TypeId::I32);
        for (position, &wanted) in self.bytes.iter().enumerate() {
            let end = func.append_jump(block, rest);
            func.notes_mut(end).location = location;
            let mut folder = Folder(Builder::new(func, end));
            let address = folder.advanced(self.text, position);
            let byte = folder.first_byte(address);
            // A byte that was never written was harmless in the call, and a branch on it is not.
            let byte = folder.0.freeze(byte);
            let is_last = position + 1 == self.bytes.len();
            let difference = if self.is_only_tested && !is_last {
                Value::index(1)
            } else {
                let sides = [folder.0.resize(byte, TypeId::I32, false), Value::index(wanted.into())];
                let [left, right] = if self.is_literal_first { [sides[1], sides[0]] } else { sides };
                folder.0.binary(Opcode::Sub, Flags::NSW, left, right)
            };
            func.add_incoming(order, difference, block);
            if !is_last {
                let wanted = func.module.int(TypeId::I8, wanted.into());
                let is_equal = Builder::new(func, end).compare(Predicate::Eq, byte, wanted);
                block = func.add_block_after(block);
                func.redefine(end, Head::new(Opcode::CondBr, TypeId::VOID), &[is_equal, block.into(), rest.into()]);
            }
        }
        func.replace(call, order.into());
    }
}
