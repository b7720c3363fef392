//! The arguments that functions of the optimized module have been given in defined runs.
//!
//! Whatever an optimizer has assumed of one argument holds for each of those values. It is taken to know nothing of
//! how two arguments go together, nor of the memory that they point to.

use std::collections::BTreeSet;

use irmill_ir::GlobalId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::Class;
use crate::code::Code;
use crate::facts::Facts;
use crate::program::Program;
use crate::symbols::Side;
use crate::value::{Lane, Lanes, Scalar};

/// Of one argument.
const MOST_VALUES: usize = 128;

#[derive(Default)]
pub struct Sightings {
    seen: FxHashMap<GlobalId, Vec<Seen>>,
    /// The functions that a right run of the target gave other arguments than the source did.
    reshaped: FxHashSet<GlobalId>,
}

/// Of one lane of the arguments.
#[derive(Clone, Default)]
struct Seen {
    values: BTreeSet<u128>,
    /// Whether it was the address of an object that no constant names.
    was_variable: bool,
}

impl Sightings {
    /// Takes the target's calls that the source made too, which shows that the parameters mean what they did.
    pub fn add_run(&mut self, program: &Program, [source, target]: [&[(&Code, Lanes)]; 2], agrees: bool) {
        // Locals have other addresses in the target.
        let plain = |lane: &Lane| Some(lane.bits).filter(|_| Class::of(lane.address()) != Some(Class::Private));
        let call = |(callee, args): &(&Code, Lanes)| {
            (program.symbols.of(callee.side, callee.id).ids, Vec::from_iter(args.iter().map(plain)))
        };
        let made: FxHashSet<_> = source.iter().map(call).collect();
        for one @ (callee, args) in target.iter().filter(|(callee, _)| callee.side == Side::After) {
            if made.contains(&call(one)) {
                self.add(callee, args);
            } else if agrees {
                self.reshaped.insert(callee.id);
            }
        }
    }

    fn add(&mut self, callee: &Code, args: &[Lane]) {
        let scalars = callee.prototype.params.iter().flat_map(|shape| shape.scalars());
        for ((seen, lane), scalar) in self.of(callee.id, args.len()).iter_mut().zip(args).zip(scalars) {
            match Class::of(lane.address()) {
                _ if !lane.is_defined() => {}
                Some(Class::Shared | Class::Private) if scalar.is_ptr() => seen.was_variable = true,
                // The address of a local means nothing in another run.
                Some(Class::Private) => {}
                _ => seen.values.extend((seen.values.len() < MOST_VALUES).then_some(lane.bits)),
            }
        }
    }

    pub fn add_from(&mut self, other: &Self, callee: GlobalId) {
        self.reshaped.extend(other.reshaped.get(&callee));
        let Some(theirs) = other.seen.get(&callee) else { return };
        for (ours, theirs) in self.of(callee, theirs.len()).iter_mut().zip(theirs) {
            ours.values.extend(&theirs.values);
            ours.was_variable |= theirs.was_variable;
        }
    }

    fn of(&mut self, callee: GlobalId, lanes: usize) -> &mut [Seen] {
        self.seen.entry(callee).or_insert_with(|| vec![Seen::default(); lanes])
    }

    /// By lane of the callee's arguments, facts that allow only what was seen. `None` if too little was.
    pub fn facts(&self, callee: &Code) -> Option<Vec<Facts>> {
        if self.reshaped.contains(&callee.id) {
            return None;
        }
        let params = callee.prototype.params.iter().zip(&callee.contract.params);
        let lanes = params.flat_map(|(shape, facts)| shape.scalars().map(move |scalar| (scalar, facts)));
        let facts = |(lane, (scalar, own)): (usize, (Scalar, &Facts))| {
            let Seen { values, was_variable } = self.seen.get(&callee.id)?.get(lane)?;
            let mut facts = Facts { no_undef: true, ..own.clone() };
            if scalar.is_ptr() {
                facts.non_null |= !values.contains(&0);
                // A pointer that has had two values is no constant.
                return (*was_variable || values.len() > 1).then_some(facts);
            }
            facts.ranges = values.iter().map(|&value| (value, value.wrapping_add(1))).collect();
            (!values.is_empty()).then_some(facts)
        };
        lanes.enumerate().map(facts).collect()
    }
}
