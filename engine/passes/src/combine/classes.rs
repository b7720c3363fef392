//! Several tests of one integer against constants, such as those for a class of characters, become fewer.

use irmill_analysis::range::Range;
use irmill_ir::{Flags, Func, Inst, Int, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::compares::as_membership;
use super::{Folded, into};
use crate::edit::Builder;

const MAX_TESTS: usize = 8;

/// The numbers that are in a run once some bits are cleared.
#[derive(Clone, Copy)]
struct Class {
    run: Range,
    ignored: Option<Int>,
}

/// Each test is poison whenever the subject is, and the new ones only then, so the tests can be taken in any order.
pub(super) fn merge_tests(func: &mut Func, root: Inst, both: bool) -> Folded {
    let (mut work, mut subject): (SmallVec<[Value; MAX_TESTS]>, _) = (smallvec![root.into()], None);
    let mut classes = SmallVec::<[Class; MAX_TESTS]>::new();
    while let Some(part) = work.pop() {
        let inst = part.as_inst().filter(|&inst| inst == root || func.has_one_use(part))?;
        match irmill_analysis::solver::implied_parts(func, part, both)[..] {
            _ if work.len() + classes.len() >= MAX_TESTS || func.ty(inst) != TypeId::I1 => return None,
            [(first, one), (second, other)] if one == both && other == both => work.extend([first, second]),
            _ => {
                let (tested, members) = as_membership(func, inst)?;
                classes.push(Class { run: if both { members.complement() } else { members }, ignored: None });
                subject = Some(subject.unwrap_or(tested)).filter(|&subject| subject == tested);
                subject?;
            }
        }
    }
    let pairs = (0..classes.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    let (first, second, joined) = { pairs }.find_map(|(a, b)| Some((a, b, classes[a].joined(classes[b])?)))?;
    classes[first] = joined;
    classes.remove(second);
    let runs: SmallVec<[_; MAX_TESTS]> = classes.iter().map(|class| class.run.as_run()).collect::<Option<_>>()?;
    let (mut builder, subject, mut whole) = (Builder::new(func, root), subject?, Value::bool(both));
    for (class, (start, length)) in classes.iter().zip(runs) {
        let kept = class.ignored.map_or(-1, |ignored| (!ignored).signed());
        let tested = builder.binary_by(Opcode::And, Flags::NONE, subject, kept);
        let test = if both {
            builder.is_in_run(tested, start + length, -length)
        } else {
            builder.is_in_run(tested, start, length)
        };
        whole = builder.binary(if both { Opcode::And } else { Opcode::Or }, Flags::NONE, test, whole);
    }
    into("tests of a class merged", whole)
}

impl Class {
    /// One class for two that touch, or that differ in a single bit as upper and lower case do.
    fn joined(self, other: Self) -> Option<Self> {
        let union = self.run.union(other.run);
        if union.as_run().is_some() {
            return Some(Self { run: union, ignored: None });
        }
        let ((start, length), (their_start, their_length)) = (self.run.as_run()?, other.run.as_run()?);
        let bit = Some(start ^ their_start).filter(|bit| bit.is_power_of_two() && length == their_length)?;
        // No carry reaches that bit within a run.
        let is_below_bit = (start.unsigned() & (bit.unsigned() - 1)) + length.unsigned() <= bit.unsigned();
        is_below_bit
            .then_some(Self { run: if (start & bit).is_zero() { self.run } else { other.run }, ignored: Some(bit) })
    }
}
