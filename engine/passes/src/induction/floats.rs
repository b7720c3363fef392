//! Loops that count in floats, as `for (float x = 0; x < 100; x++)` does. With whole numbers, an integer does the same.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::floats::number;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Flags, Func, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use crate::edit::Builder;

/// The sum of two numbers up to this is exact in a `float`.
const MAX_SIZE: f64 = (1 << 22) as f64;

pub(super) fn count_in_integers(func: &mut Func, loops: &Loops, id: Loop) -> Option<()> {
    let (header, latch) = (loops.header(id), loops.latch(func, id)?);
    let (condition, [if_true, if_false]) = func.branch(latch)?;
    let test = func.def(condition, Opcode::FCmp).filter(|_| if_true != if_false)?;
    let [next, end] = func.leading(test);
    let add = func.def(next, Opcode::FAdd).filter(|_| matches!(func.ty(next), TypeId::FLOAT | TypeId::DOUBLE))?;
    let phi = func.def(func.operand(add, 0), Opcode::Phi).filter(|&phi| func.block_of(phi) == header)?;
    let (first, _) = entry_and_next(func, loops, phi, id).filter(|&(_, again)| again == next)?;
    let [first, step, end] = [first, func.operand(add, 1), end].map(|value| whole_number(func, value));
    let (first, step, end, preheader) = (first?, step?, end?, loops.preheader(func, id)?);
    let (predicate, is_below) = match func.head(test).predicate() {
        Predicate::Olt | Predicate::FUlt => (Predicate::Slt, true),
        Predicate::Ole | Predicate::FUle => (Predicate::Sle, true),
        Predicate::Ogt | Predicate::FUgt => (Predicate::Sgt, false),
        Predicate::Oge | Predicate::FUge => (Predicate::Sge, false),
        _ => return None,
    };
    // A counter that moves towards its end stops within one step of it, or of its start.
    if step == 0 || (is_below == (if_true == header)) != (step > 0) {
        return None;
    }
    let counter = func.add_phi(header, TypeId::I32);
    let mut builder = Builder::new(func, add);
    let [first, end] = [first, end].map(|number| builder.int(TypeId::I32, number));
    let advanced = builder.binary_by(Opcode::Add, Flags::NSW, counter.into(), step);
    func.add_incoming(counter, first, preheader);
    func.add_incoming(counter, advanced, latch);
    let new_test = Builder::new(func, test).compare(predicate, advanced, end);
    func.replace(test, new_test);
    derive(func, phi, counter.into());
    derive(func, add, advanced);
    Some(())
}

/// An integer has no negative zero.
fn whole_number(func: &Func, value: Value) -> Option<i128> {
    let is_whole = |x: &f64| x.abs() <= MAX_SIZE && x.fract() == 0.0 && (*x != 0.0 || x.is_sign_positive());
    number(func.module, value).filter(is_whole).map(|x| x as i128)
}

/// Replaces a float by the integer that equals it.
fn derive(func: &mut Func, float: Inst, integer: Value) {
    let is_conversion = |&user: &Inst| matches!(func.op(user), Opcode::FPToSI | Opcode::FPToUI);
    for user in func.users(float.into()).filter(is_conversion).collect::<SmallVec<[Inst; 4]>>() {
        // A number that does not fit gave poison.
        let ty = func.ty(user);
        let resized = Builder::new(func, user).resize(integer, ty, true);
        func.replace(user, resized);
    }
    let (ty, is_phi) = (func.ty(float), func.op(float) == Opcode::Phi);
    let before = if is_phi { func.first_non_phi(func.block_of(float)) } else { float };
    let converted = Builder::new(func, before).cast(Opcode::SIToFP, integer, ty);
    func.replace(float, converted);
}
