//! Compares a string with a short literal byte by byte, in place of a call of `strcmp` or `strncmp`. A string that
//! has a length is compared with a literal in one piece.

use irmill_analysis::fold::constant_bytes;
use irmill_analysis::pointers::is_sanitized;
use irmill_analysis::profile::is_kept_small;
use irmill_analysis::solver::implied_parts;
use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};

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
        } else if compare_whole(func, call).is_some() {
            cx.count("literals compared whole");
        }
    }
}

/// `bcmp(text, literal, min(length, N)) == 0 && length == N`, as C++ compares strings, needs the bytes only if there are
/// `N`. Otherwise the literal stands in for the text. The size is then a constant, and the call can be expanded.
fn compare_whole(func: &mut Func, call: Inst) -> Option<()> {
    let (b"bcmp", &[_, left, right, size]) = (library_name(func, call)?, func.operands(call)) else { return None };
    let [_, length, whole] = func.leading(size.as_inst().filter(|&least| func.intrinsic(least) == Intrinsic::UMin)?);
    let count = usize::try_from(func.as_int(whole)?.to_u64()?).ok()?;
    let is_literal =
        |&[literal, _]: &[Value; 2]| constant_bytes(func, literal).is_some_and(|bytes| bytes.len() >= count);
    let [literal, text] = [[right, left], [left, right]].into_iter().find(is_literal)?;
    let test = func.sole_user(call.into()).filter(|&test| func.op(test) == Opcode::ICmp)?;
    let both = func.sole_user(test.into())?;
    let says_whole = |&(part, truth): &(Value, bool)| {
        func.def(part, Opcode::ICmp).is_some_and(|compare| {
            func.leading(compare) == [length, whole]
                && func.head(compare).predicate() == if truth { Predicate::Eq } else { Predicate::Ne }
        })
    };
    let needs_whole = |truth| implied_parts(func, both.into(), truth).iter().any(says_whole);
    if !(needs_whole(true) || needs_whole(false)) || func.flags(test).contains(Flags::SAMESIGN) {
        return None;
    }
    let mut folder = Folder(Builder::new(func, call));
    let is_whole = folder.0.compare(Predicate::Eq, length, whole);
    let compared = folder.0.select(is_whole, text, literal);
    let order = folder.call("bcmp", &[compared, literal, whole])?;
    func.replace(call, order);
    Some(())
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
