//! What the passes did, summed over any number of functions.

use std::collections::BTreeMap;
use std::time::Duration;

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Func, Inst, MdId, StrId};

use crate::{PASSES, Pass};

/// A histogram that is cheap enough for every run of every pass: four buckets to each power of two.
#[derive(Clone, Debug, Default)]
pub struct RunTimes(Vec<u64>);

impl RunTimes {
    fn record(&mut self, time: Duration) {
        let nanoseconds = (time.as_nanos() as u64).max(4);
        let shift = nanoseconds.ilog2() - 2;
        self.add(4 * shift as usize + (nanoseconds >> shift) as usize - 4, 1);
    }

    fn add(&mut self, bucket: usize, count: u64) {
        if bucket >= self.0.len() {
            self.0.resize((bucket + 1).next_multiple_of(64), 0);
        }
        self.0[bucket] += count;
    }

    /// Each bucket that is not empty, as the nanoseconds at its middle and its count.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        let middle = |bucket: usize| ((9 + 2 * (bucket as u64 % 4)) << (bucket / 4)) / 2;
        self.0.iter().enumerate().filter(|&(_, &count)| count > 0).map(move |(bucket, &count)| (middle(bucket), count))
    }
}

#[derive(Clone, Debug, Default)]
pub struct PassStats {
    pub time: Duration,
    pub times: RunTimes,
    /// How many times the pass was given a function.
    pub runs: u64,
    /// How many of those runs changed it.
    pub changes: u64,
    /// The instructions that it was given, summed over its runs.
    pub work: u64,
    pub counters: BTreeMap<&'static str, u64>,
}

impl PassStats {
    pub(crate) fn record(&mut self, time: Duration, changed: bool, instructions: usize) {
        self.work += instructions as u64;
        self.time += time;
        self.times.record(time);
        self.runs += 1;
        self.changes += u64::from(changed);
    }
}

/// How the vectorizer's candidates of one kind ended. Each counts once: as vectorized, or as missed for one reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HitRate {
    pub vectorized: u64,
    /// Those vectorized at 256 bits.
    pub avx2: u64,
    pub missed: BTreeMap<&'static str, u64>,
    /// The candidates, vectorized or missed, that the way their function was compiled kept from 256 bits.
    pub restricted: BTreeMap<Restriction, u64>,
    /// One for each candidate. Not merged, since their ids are one module's.
    pub records: Vec<Candidate>,
}

/// A loop or a seed, and what became of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// Its name.
    pub function: StrId,
    /// A `DILocation`, or null.
    pub location: MdId,
    /// The width of the vectors in bits, or the one reason why there are none.
    pub outcome: Result<u32, &'static str>,
    /// `None` if it was missed before vector code could be priced.
    pub costs: Option<Costs>,
    pub restriction: Option<Restriction>,
    /// A guess at how much it matters: its instructions, times eight for each loop around them.
    pub weight: u64,
}

/// A loop, call or instruction that a pass reshaped, or would have liked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reshaping {
    pub pass: &'static str,
    pub function: StrId,
    pub location: MdId,
    /// The counter for what was done, or the one for why it was not.
    pub outcome: Result<&'static str, &'static str>,
    /// Of a call, or empty.
    pub callee: StrId,
}

/// Estimates in units of one simple instruction. A loop's are for all its iterations, checks and remainder included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Costs {
    pub scalar: i64,
    pub vector: i64,
}

/// Why no candidate of a function can become 256-bit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Restriction {
    OptNone,
    OtherTarget,
    /// The function is `noimplicitfloat`, or has SSE2 turned off.
    NoVectorRegisters,
    NoAvx2,
    Prefers128Bits,
}

impl Restriction {
    pub const ALL: [Self; 5] =
        [Self::OptNone, Self::OtherTarget, Self::NoVectorRegisters, Self::NoAvx2, Self::Prefers128Bits];

    pub fn remedy(self) -> &'static str {
        match self {
            Self::OptNone => "No pass changes it. Compile with `-O2 -Xclang -disable-llvm-passes`, not with -O0.",
            Self::OtherTarget => "Only x86-64 is vectorized; the other passes run as usual.",
            Self::NoVectorRegisters => "Compile without -mno-sse2, -mno-implicit-float and -mgeneral-regs-only.",
            Self::NoAvx2 => "Add `--target-cpu x86-64-v3`, or compile with -march=x86-64-v3 or -Ctarget-cpu=x86-64-v3.",
            Self::Prefers128Bits => "Compile without -mprefer-vector-width=128.",
        }
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::OptNone => "the function is optnone",
            Self::OtherTarget => "the target is not x86-64",
            Self::NoVectorRegisters => "the function may not use vector registers",
            Self::NoAvx2 => "the function was compiled without AVX2",
            Self::Prefers128Bits => "the function prefers 128-bit vectors",
        }
    }
}

impl Candidate {
    pub fn weigh(func: &Func, loops: &Loops, id: Loop) -> u64 {
        // Counting them at every level of a deep nest would take quadratic time.
        let size = if loops.is_shallow(id) { loops.insts(func, id).count() } else { loops.blocks(id).len() };
        (size as u64) << (3 * loops.depth(id).min(8))
    }

    /// That of the first of `insts` that has a source line, or null.
    pub fn locate(func: &Func, insts: impl IntoIterator<Item = Inst>) -> MdId {
        let mut locations = insts.into_iter().filter_map(|inst| func.notes(inst).location.get());
        locations.find(|&id| func.module.metadata.get(id).field("line") > 0).unwrap_or(MdId::NULL)
    }

    /// The branch back stands for a loop's own statement, while its header starts with the body.
    pub fn locate_loop(func: &Func, loops: &Loops, id: Loop) -> MdId {
        let branches = loops.latches(func, id).map(|latch| func.terminator(latch));
        Self::locate(func, branches.chain(func.insts(loops.header(id))))
    }
}

impl HitRate {
    pub fn candidates(&self) -> u64 {
        self.vectorized + self.missed.values().sum::<u64>()
    }

    pub fn record(&mut self, candidate: Candidate) {
        match candidate.outcome {
            Ok(bits) => {
                self.vectorized += 1;
                self.avx2 += u64::from(bits >= 256);
            }
            Err(reason) => *self.missed.entry(reason).or_default() += 1,
        }
        if let Some(restriction) = candidate.restriction {
            *self.restricted.entry(restriction).or_default() += 1;
        }
        self.records.push(candidate);
    }

    fn merge(&mut self, other: &Self) {
        self.vectorized += other.vectorized;
        self.avx2 += other.avx2;
        add_counts(&mut self.missed, &other.missed);
        add_counts(&mut self.restricted, &other.restricted);
    }
}

#[derive(Clone, Debug)]
pub struct Stats {
    /// By row of the pass table.
    pub(crate) passes: Vec<PassStats>,
    /// The passes whose rows follow the table's.
    own: &'static [Pass],
    pub loops: HitRate,
    pub seeds: HitRate,
    /// Not merged, since their ids are one module's.
    pub reshapings: Vec<Reshaping>,
    /// Whether the inliner, `licm`, `gvn` and the unroller add to those.
    pub wants_all_remarks: bool,
    /// What the `print<…>` passes wrote.
    pub printed: String,
}

impl Default for Stats {
    fn default() -> Self {
        let passes = vec![PassStats::default(); PASSES.len()];
        Self {
            passes,
            own: &[],
            loops: HitRate::default(),
            seeds: HitRate::default(),
            reshapings: Vec::new(),
            wants_all_remarks: false,
            printed: String::new(),
        }
    }
}

/// What one task has to say of its function, in order.
#[derive(Default)]
pub(crate) struct Remarks {
    loops: Vec<Candidate>,
    seeds: Vec<Candidate>,
    reshapings: Vec<Reshaping>,
    printed: String,
}

impl Remarks {
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut MdId> {
        let candidates = self.loops.iter_mut().chain(&mut self.seeds).map(|candidate| &mut candidate.location);
        candidates.chain(self.reshapings.iter_mut().map(|reshaping| &mut reshaping.location))
    }
}

impl Stats {
    /// Nothing counted, for the same passes.
    pub(crate) fn blank(&self) -> Self {
        let mut blank = Self { wants_all_remarks: self.wants_all_remarks, ..Self::default() };
        blank.make_room_for(self.own);
        blank
    }

    #[inline]
    pub(crate) fn swap_remarks(&mut self, remarks: &mut Remarks) {
        use std::mem::swap;
        swap(&mut self.loops.records, &mut remarks.loops);
        swap(&mut self.seeds.records, &mut remarks.seeds);
        swap(&mut self.reshapings, &mut remarks.reshapings);
        swap(&mut self.printed, &mut remarks.printed);
    }

    pub(crate) fn add_remarks(&mut self, remarks: Remarks) {
        self.loops.records.extend(remarks.loops);
        self.seeds.records.extend(remarks.seeds);
        self.reshapings.extend(remarks.reshapings);
        self.printed.push_str(&remarks.printed);
    }

    /// The passes that ran, in the table's order.
    pub fn passes(&self) -> impl Iterator<Item = (&'static Pass, &PassStats)> {
        PASSES.iter().chain(self.own).zip(&self.passes).filter(|(_, stats)| stats.runs > 0)
    }

    /// What was counted for another list of a caller's own passes is dropped.
    pub(crate) fn make_room_for(&mut self, own: &'static [Pass]) {
        if !own.is_empty() && own != self.own {
            self.passes.truncate(PASSES.len());
            self.passes.resize(PASSES.len() + own.len(), PassStats::default());
            self.own = own;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.make_room_for(other.own);
        for (ours, theirs) in self.passes.iter_mut().zip(&other.passes) {
            ours.time += theirs.time;
            theirs.times.0.iter().enumerate().for_each(|(bucket, &count)| ours.times.add(bucket, count));
            ours.runs += theirs.runs;
            ours.work += theirs.work;
            ours.changes += theirs.changes;
            add_counts(&mut ours.counters, &theirs.counters);
        }
        self.loops.merge(&other.loops);
        self.seeds.merge(&other.seeds);
        self.printed.push_str(&other.printed);
    }
}

fn add_counts<K: Copy + Ord>(sums: &mut BTreeMap<K, u64>, counts: &BTreeMap<K, u64>) {
    for (&name, &count) in counts {
        *sums.entry(name).or_default() += count;
    }
}
