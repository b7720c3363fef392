//! What a search for modules passed over.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const MOST_EXAMPLES: usize = 3;

/// By reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Skipped(pub BTreeMap<String, Skips>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skips {
    pub count: u64,
    /// The first few files, members or modules.
    pub examples: Vec<String>,
}

impl Skipped {
    pub(super) fn add(&mut self, reason: &str, example: String) {
        self.0.entry(reason.to_owned()).or_default().add(|| example);
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|(reason, skips)| self.add_many(reason, skips));
    }

    pub(super) fn add_many(&mut self, reason: &str, Skips { count, examples }: &Skips) {
        let ours = self.0.entry(reason.to_owned()).or_default();
        ours.count += count;
        ours.examples.extend(examples.iter().take(MOST_EXAMPLES.saturating_sub(ours.examples.len())).cloned());
    }

    /// One for each reason, such as `2 (a.txt, b.txt): not LLVM IR`.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(reason, Skips { count, examples })| {
            let more = if *count > examples.len() as u64 { ", …" } else { "" };
            irmill_ir::printable(format!("{count} ({}{more}): {reason}", examples.join(", ")).as_bytes())
        })
    }
}

impl Skips {
    /// `example` is called only while there is room for one.
    pub(super) fn add(&mut self, example: impl FnOnce() -> String) {
        self.count += 1;
        self.examples.extend((self.examples.len() < MOST_EXAMPLES).then(example));
    }
}
