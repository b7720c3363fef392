//! Replaces a cone of boolean operations over at most three inputs by the shortest form that can stand for it.

use irmill_analysis::poison::is_well_defined;
use irmill_ir::{Flags, Func, Inst, Opcode, Predicate, TypeId, Value};
use irmill_rules::booleans::Gate::{self, And, Equal, False, First, Or, Second, Select, Third, True, Xor};
use irmill_rules::booleans::{Form, Table};
use smallvec::SmallVec;

use super::{Folded, in_place};
use crate::edit::{Builder, erase_with_operands};

/// By plain truth table, cheapest first. The build script searches for them.
static FORMS: [&[Form]; 256] = include!(concat!(env!("OUT_DIR"), "/boolean_forms.rs"));

const MAX_OPERATIONS: usize = 48;

/// Tries the largest cone around an instruction first: a part that is rewritten on its own settles what it yields for
/// poison, which may spoil the best form of the whole.
pub(super) fn fold(func: &mut Func, inst: Inst) -> Folded {
    gate_of(func, inst)?;
    let user = |&inner: &Inst| func.users(inner.into()).take(4).find(|&user| gate_of(func, user).is_some());
    let top = std::iter::successors(Some(inst), user).take(8).last()?;
    shorten(func, top).or_else(|| (top != inst).then(|| shorten(func, inst))?)
}

#[inline]
fn gate_of(func: &Func, inst: Inst) -> Option<Gate> {
    let head = func.head(inst);
    let gate = match head.op {
        Opcode::And => And,
        Opcode::Or => Or,
        // The rules make this in order to fold it into the compare.
        Opcode::Xor if is_negated_compare(func, inst) => return None,
        Opcode::Xor => Xor,
        Opcode::Select => Select,
        Opcode::ICmp if head.predicate() == Predicate::Eq => Equal,
        _ => return None,
    };
    (func.module.types.scalar(head.ty) == TypeId::I1 && func.ty(func.operand(inst, 0)) == head.ty).then_some(gate)
}

fn is_negated_compare(func: &Func, xor: Inst) -> bool {
    let [operand, mask] = func.leading(xor);
    mask.is_const() && func.op_of(operand).is_compare() && func.has_one_use(operand)
}

/// Whether one compare is true exactly when the other is false.
fn are_opposites(func: &Func, first: Value, second: Value) -> bool {
    func.def(first, Opcode::ICmp).zip(func.def(second, Opcode::ICmp)).is_some_and(|(first, second)| {
        let ([left, right], opposite) = (func.leading(first), func.head(first).predicate().inverse());
        let theirs = (func.head(second).predicate(), func.leading(second));
        func.flags(first).is_empty()
            && [(opposite, [left, right]), (opposite.swapped(), [right, left])].contains(&theirs)
    })
}

#[derive(Default)]
struct Cone {
    inputs: SmallVec<[Value; 3]>,
    /// Each after its operands.
    operations: SmallVec<[(Inst, Table); 8]>,
}

impl Cone {
    /// Flags are ignored: they only make the source more free than this shows.
    fn table(&mut self, func: &Func, value: Value, depth: usize) -> Option<Table> {
        if let Some(truth) = func.module.as_splat_int(value) {
            return Some(Table::constant(truth.is_one()));
        }
        let Some((inst, gate)) = value.as_inst().and_then(|inst| Some((inst, gate_of(func, inst)?))) else {
            if let Some(input) = self.inputs.iter().position(|&input| are_opposites(func, input, value)) {
                return Some(Table::input(input).combine(Xor, Table::constant(true)));
            }
            let known = self.inputs.iter().position(|&input| input == value);
            let input = Some(known.unwrap_or(self.inputs.len())).filter(|&input| input < 3)?;
            self.inputs.extend(known.is_none().then_some(value));
            return Some(Table::input(input));
        };
        if let Some(&(_, table)) = self.operations.iter().find(|&&(known, _)| known == inst) {
            return Some(table);
        }
        if depth + self.operations.len() >= MAX_OPERATIONS {
            return None;
        }
        let mut operand = |index: usize| self.table(func, func.operand(inst, index), depth + 1);
        let (first, second) = (operand(0)?, operand(1)?);
        let table = if gate == Select { first.select(second, operand(2)?) } else { first.combine(gate, second) };
        self.operations.push((inst, table));
        Some(table)
    }

    /// How many operations go when the last one does.
    fn removable(&self, func: &Func) -> usize {
        let mut dying = SmallVec::<[Inst; 8]>::new();
        for &(inst, _) in self.operations.iter().rev() {
            if dying.is_empty() || func.users(inst.into()).all(|user| dying.contains(&user)) {
                dying.push(inst);
            }
        }
        dying.len()
    }
}

fn shorten(func: &mut Func, root: Inst) -> Folded {
    let mut cone = Cone::default();
    let table = cone.table(func, root.into(), 0).filter(|_| cone.operations.len() > 1)?;
    let removable = cone.removable(func);
    let mut shorter = FORMS[table.function()].iter().take_while(|form| usize::from(form.cost) < removable).peekable();
    shorter.peek()?;
    // An input that the cone lacks is taken to be false.
    let is_defined = |&input: &usize| cone.inputs.get(input).is_none_or(|&value| is_well_defined(func, value));
    let rows = (0..3).filter(is_defined).fold(u64::MAX, |rows, input| rows & Table::defined_rows(input));
    let form = shorter.find(|form| form.table.refines(table, rows))?;
    let value = build(&mut Builder::new(func, root), form, &cone.inputs);
    func.replace_uses(root.into(), value);
    erase_with_operands(func, root);
    in_place("shortest boolean forms")
}

fn build(builder: &mut Builder, form: &Form, inputs: &[Value]) -> Value {
    let ty = builder.func.head(builder.before).ty;
    let (no, yes) = (builder.int(ty, 0), builder.int(ty, 1));
    let inputs = [0, 1, 2].map(|input| match inputs.get(input) {
        Some(&value) if form.frozen >> input & 1 != 0 => builder.freeze(value),
        value => value.copied().unwrap_or(no),
    });
    let mut stack = SmallVec::<[Value; 8]>::new();
    for &gate in form.gates() {
        let (count, value) = match (gate, &stack[..]) {
            (First | Second | Third, _) => (0, inputs[gate as usize]),
            (False, _) => (0, no),
            (True, _) => (0, yes),
            (Select, &[.., condition, if_true, if_false]) => (3, builder.select(condition, if_true, if_false)),
            (Equal, &[.., left, right]) => (2, builder.compare(Predicate::Eq, left, right)),
            (And, &[.., left, right]) => (2, builder.binary(Opcode::And, Flags::NONE, left, right)),
            (Or, &[.., left, right]) => (2, builder.binary(Opcode::Or, Flags::NONE, left, right)),
            (Xor, &[.., left, right]) => (2, builder.binary(Opcode::Xor, Flags::NONE, left, right)),
            _ => unreachable!("a formula in postfix order"),
        };
        stack.truncate(stack.len() - count);
        stack.push(value);
    }
    stack[0]
}
