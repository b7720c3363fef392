//! The vectorizer's part of a report: its hit rates by project, module and function, down to each candidate.

use std::collections::BTreeMap;
use std::sync::Arc;

use irmill_ir::{Md, Module, printable};
use irmill_passes::{HitRate, Stats};
use serde::{Deserialize, Serialize};

use crate::report::{Counters, Name, add_counters, counters};

/// How much is listed unless a job asks for all. It keeps a report's size from growing with the corpus.
const MOST_CANDIDATES: u64 = 25_000;
const MOST_PROJECTS: usize = 10_000;

/// Of loops or of seeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub candidates: u64,
    pub vectorized: u64,
    /// Those vectorized at 256 bits.
    pub avx2: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hits {
    pub candidates: u64,
    pub vectorized: u64,
    pub avx2: u64,
    /// The rest, by reason.
    pub missed: Counters,
    /// The candidates, vectorized or not, that the way their function was compiled kept from 256 bits.
    pub restricted: Counters,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub loops: Tally,
    pub seeds: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Loop,
    Seed,
}

/// A loop or a seed, and what became of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    pub kind: Kind,
    /// The width of its vectors. There is either this or a reason.
    pub bits: Option<u32>,
    pub missed: Option<Name>,
    /// None if it was missed before vector code could be priced.
    pub scalar_cost: Option<i64>,
    pub vector_cost: Option<i64>,
    /// Empty and zero without debug information.
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// A guess at how much it matters, by its size and the loops around it.
    #[serde(default)]
    pub weight: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionRate {
    /// Mangled.
    pub function: String,
    pub rate: Rate,
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModuleRate {
    pub rate: Rate,
    /// Those that have a candidate.
    pub functions: Vec<FunctionRate>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HitRates {
    /// By the first folder in a module's name.
    pub projects: BTreeMap<String, Rate>,
    /// Those that have a candidate, as far in the order of their names as `MOST_CANDIDATES` allows.
    pub modules: BTreeMap<String, Arc<ModuleRate>>,
    /// The name of the first module that is left out, if any is.
    pub listed_until: Option<String>,
    /// The candidates in `modules`.
    pub listed: u64,
    /// Whether there is no limit.
    pub lists_all: bool,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.candidates += other.candidates;
        self.vectorized += other.vectorized;
        self.avx2 += other.avx2;
    }
}

impl Hits {
    pub fn of(rate: &HitRate) -> Self {
        let restricted = rate.restricted.iter().map(|(restriction, &count)| (restriction.reason().into(), count));
        let (candidates, missed) = (rate.candidates(), counters(&rate.missed));
        Self { candidates, vectorized: rate.vectorized, avx2: rate.avx2, missed, restricted: restricted.collect() }
    }

    pub fn tally(&self) -> Tally {
        Tally { candidates: self.candidates, vectorized: self.vectorized, avx2: self.avx2 }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.candidates += other.candidates;
        self.vectorized += other.vectorized;
        self.avx2 += other.avx2;
        add_counters(&mut self.missed, &other.missed);
        add_counters(&mut self.restricted, &other.restricted);
    }
}

impl Rate {
    fn add(&mut self, other: Self) {
        self.loops.add(other.loops);
        self.seeds.add(other.seeds);
    }

    /// Loops and seeds together.
    pub fn both(mut self) -> Tally {
        self.loops.add(self.seeds);
        self.loops
    }
}

/// The file, line and column of a `DILocation`. The line is zero if there is none.
pub fn source_position(module: &Module, location: irmill_ir::MdId) -> (String, u32, u32) {
    let location = module.metadata.get(location);
    let node = |parent: Md, field| module.metadata.get(parent.field_ref(field));
    let file = printable(node(node(node(location, "scope"), "file"), "filename").as_string().unwrap_or_default());
    (file, location.field("line") as u32, location.field("column") as u32)
}

impl Candidate {
    fn of(kind: Kind, record: &irmill_passes::Candidate, module: &Module) -> Self {
        let (file, line, column) = source_position(module, record.location);
        Self {
            kind,
            bits: record.outcome.ok(),
            missed: record.outcome.err().map(Name::from),
            scalar_cost: record.costs.map(|costs| costs.scalar),
            vector_cost: record.costs.map(|costs| costs.vector),
            file,
            line,
            column,
            weight: record.weight,
        }
    }

    fn rate(&self) -> Rate {
        let tally =
            Tally { candidates: 1, vectorized: self.bits.is_some().into(), avx2: (self.bits >= Some(256)).into() };
        match self.kind {
            Kind::Loop => Rate { loops: tally, ..Rate::default() },
            Kind::Seed => Rate { seeds: tally, ..Rate::default() },
        }
    }
}

impl FunctionRate {
    pub fn new(function: String, candidates: Vec<Candidate>) -> Self {
        let mut rate = Rate::default();
        candidates.iter().for_each(|candidate| rate.add(candidate.rate()));
        Self { function, rate, candidates }
    }
}

impl ModuleRate {
    pub fn new(functions: Vec<FunctionRate>) -> Self {
        let mut rate = Rate::default();
        functions.iter().for_each(|function| rate.add(function.rate));
        Self { rate, functions }
    }

    /// `stats` are this one module's.
    pub fn of(stats: &Stats, module: &Module) -> Self {
        let kinds = [(Kind::Loop, &stats.loops), (Kind::Seed, &stats.seeds)];
        let mut records: Vec<_> =
            kinds.into_iter().flat_map(|(kind, rate)| rate.records.iter().map(move |record| (kind, record))).collect();
        records.sort_by_key(|(_, record)| module.strings.get(record.function));
        let functions = records.chunk_by(|one, next| one.1.function == next.1.function).map(|records| {
            let candidates = records.iter().map(|&(kind, record)| Candidate::of(kind, record, module)).collect();
            FunctionRate::new(printable(module.strings.get(records[0].1.function)), candidates)
        });
        Self::new(functions.collect())
    }

    pub fn candidates(&self) -> impl Iterator<Item = (&FunctionRate, &Candidate)> {
        self.functions
            .iter()
            .flat_map(|function| function.candidates.iter().map(move |candidate| (function, candidate)))
    }
}

impl HitRates {
    pub fn add(&mut self, name: &str, module: &Arc<ModuleRate>) {
        if let Some((project, _)) = name.split_once('/').filter(|_| !module.functions.is_empty()) {
            self.add_to_project(project, module.rate);
        }
        self.list(name, module);
    }

    /// What is listed does not depend on the order in which parts are merged.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.lists_all |= other.lists_all;
        other.projects.iter().for_each(|(project, &rate)| self.add_to_project(project, rate));
        self.listed_until = self.listed_until.iter().chain(&other.listed_until).min().cloned();
        self.trim();
        other.modules.iter().for_each(|(name, module)| self.list(name, module));
    }

    fn add_to_project(&mut self, project: &str, rate: Rate) {
        self.projects.entry(project.to_owned()).or_default().add(rate);
        if self.projects.len() > MOST_PROJECTS && !self.lists_all {
            self.projects.pop_last();
        }
    }

    fn list(&mut self, name: &str, module: &Arc<ModuleRate>) {
        if module.functions.is_empty() || self.listed_until.as_deref().is_some_and(|until| name >= until) {
            return;
        }
        self.listed += module.rate.both().candidates;
        // In the sum of several jobs, a name may come again.
        let again = |known: &mut Arc<ModuleRate>| {
            *known = ModuleRate::new([&known.functions[..], &module.functions].concat()).into()
        };
        self.modules.entry(name.to_owned()).and_modify(again).or_insert_with(|| Arc::clone(module));
        self.trim();
    }

    fn trim(&mut self) {
        while let Some(last) = self.modules.last_entry()
            && (self.listed > MOST_CANDIDATES && !self.lists_all
                || self.listed_until.as_ref().is_some_and(|until| last.key() >= until))
        {
            let (name, module) = last.remove_entry();
            self.listed = self.listed.saturating_sub(module.rate.both().candidates);
            self.listed_until = self.listed_until.take().into_iter().chain([name]).min();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn module(loops: u64) -> Arc<ModuleRate> {
        let (scalar_cost, vector_cost, file) = (None, None, String::new());
        let hit = Candidate {
            kind: Kind::Loop,
            bits: Some(256),
            missed: None,
            scalar_cost,
            vector_cost,
            file,
            line: 0,
            column: 0,
            weight: 1,
        };
        ModuleRate::new(vec![FunctionRate::new("f".into(), vec![hit; loops as usize])]).into()
    }

    #[test]
    fn the_same_modules_are_listed_in_any_order_and_projects_count_all() {
        let modules = [("p/a", module(MOST_CANDIDATES - 2)), ("p/b", module(3)), ("q/c", module(1))];
        let summed = |order: &[usize]| {
            let mut rates = HitRates::default();
            order.iter().for_each(|&index| rates.add(modules[index].0, &modules[index].1));
            rates
        };
        let whole = summed(&[0, 1, 2]);
        assert_eq!((whole.modules.len(), whole.listed_until.as_deref()), (1, Some("p/b")));
        assert_eq!(whole.projects["p"].loops.avx2, MOST_CANDIDATES + 1);
        assert!(whole == summed(&[2, 1, 0]) && whole == summed(&[2, 0, 1]));
        let mut merged = summed(&[2]);
        merged.merge(&summed(&[1, 0]));
        assert!(whole == merged);
    }
}
