//! What is said of one function that changed. Every pair is `[base, new]`.

use serde::{Deserialize, Serialize};

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Regressed,
    Appeared,
    #[default]
    Neutral,
    /// Its instructions are the same, but not its attributes or those of its calls.
    Attributes,
    Vanished,
    Improved,
}

/// It comes from helper processes in a format without names, so no field may be left out when it is written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FunctionChange {
    pub module: String,
    /// Mangled.
    pub function: String,
    pub change: Change,
    /// `PASS`, `instcombine.RULE` or `unknown`.
    pub blame: String,
    /// The other function whose change led to this one's.
    pub through: Option<String>,
    /// The kind of change, in words that like changes share.
    pub edit: String,
    pub instructions: [u64; 2],
    /// Estimated for one call, with the callees that only the other side inlined.
    pub cost: [f64; 2],
    /// Whether the two costs say anything when set side by side.
    pub is_cost_known: bool,
    pub vector_instructions: [u64; 2],
    pub loops_lost: u64,
    pub loops_won: u64,
    /// `FILE:LINE` of those lost loops that have debug information.
    #[serde(default)]
    pub lost_at: Vec<String>,
    /// How often it is called, if the IR has a profile.
    #[serde(default)]
    pub entry_count: Option<u64>,
    /// Of machine code. With these, `cost` comes from that too.
    #[serde(default)]
    pub bytes: Option<[u64; 2]>,
    pub diff: Option<String>,
    #[serde(default)]
    pub assembly_diff: Option<String>,
    /// A module's text.
    pub reproducer: Option<String>,
    /// The change as its reproducer shows it.
    #[serde(default)]
    pub reduced: Option<Box<FunctionChange>>,
}

impl Change {
    pub const ALL: [Self; 6] =
        [Self::Regressed, Self::Improved, Self::Neutral, Self::Appeared, Self::Vanished, Self::Attributes];

    pub fn name(self) -> &'static str {
        ["regressed", "appeared", "neutral", "attributes", "vanished", "improved"][self as usize]
    }
}

/// By how many percent the second is larger.
pub fn growth([base, new]: [f64; 2]) -> f64 {
    if base > 0.0 { 100.0 * (new / base - 1.0) } else { 0.0 }
}

impl FunctionChange {
    pub fn cost_change_percent(&self) -> Option<f64> {
        self.is_cost_known.then(|| growth(self.cost))
    }

    /// The cost that it adds, over all its calls if their number is known.
    pub fn loss(&self) -> f64 {
        (self.cost[1] - self.cost[0]) * self.entry_count.map_or(1.0, |count| count as f64)
    }

    /// Sets `change` by the figures. `tolerance` is in percent.
    pub fn judge(&mut self, tolerance: f64) {
        let time = self.cost_change_percent().unwrap_or(0.0);
        let size = self.bytes.map_or(0.0, |bytes| growth(bytes.map(|bytes| bytes as f64)));
        self.change = match if time.abs() > tolerance { time } else { size } {
            _ if matches!(self.change, Change::Appeared | Change::Vanished | Change::Attributes) => self.change,
            _ if self.loops_lost > 0 && (self.bytes.is_none() || time >= 0.0) => Change::Regressed,
            _ if self.loops_won > 0 && (self.bytes.is_none() || time <= 0.0) => Change::Improved,
            growth if growth > tolerance => Change::Regressed,
            growth if growth < -tolerance => Change::Improved,
            _ => Change::Neutral,
        };
    }

    /// The logarithm of the ratio of the costs, where it agrees with the judgement.
    pub fn weight(&self) -> f64 {
        let weight = if self.is_cost_known { (self.cost[1] / self.cost[0]).ln() } else { 0.0 };
        match self.change {
            Change::Regressed => weight.max(0.0),
            Change::Improved => weight.min(0.0),
            _ => weight,
        }
    }
}
