//! What is found out about one function.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Its name, with control characters escaped.
    pub function: String,
    pub verdict: Verdict,
    pub coverage: Coverage,
}

/// Of the new version's blocks, but for those that only hold `unreachable`. Both are zero if it was not run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    pub blocks: u64,
    pub blocks_run: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Agreed,
    /// With the reason.
    Skipped(&'static str),
    Refuted(Counterexample),
}

pub const GONE: Verdict = Verdict::Skipped("it was inlined or unused, and is gone");
pub const THROUGH_CALLERS: Verdict = Verdict::Skipped("it was changed to suit its callers, and is judged through them");

impl Verdict {
    /// Whether the function was skipped only because its code is judged as a part of its callers.
    pub fn is_left_to_callers(&self) -> bool {
        *self == GONE || *self == THROUGH_CALLERS
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counterexample {
    /// How many inputs were tried before this one.
    pub trial: u64,
    /// The arguments and the first of the other inputs, in one line.
    pub input: String,
    /// What the optimized function does wrong, as a predicate: "returns 1 where the source returns 0".
    pub difference: String,
    /// The instruction at which that shows, unless it is at the exit.
    pub place: Option<String>,
    /// The arguments, the memory that is read and the results of unknown calls.
    pub inputs: Vec<String>,
    /// What each version does that can be seen from outside.
    pub before: Vec<String>,
    pub after: Vec<String>,
}
