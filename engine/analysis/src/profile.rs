//! What a profile in the IR says: how often functions are entered, and which counts are hot or cold.

use irmill_ir::{AttachmentKind, AttrKind, Func, MdId, Module};

/// In millionths: the share of all counts that the hot ones make up, and the share that the cold ones lie outside.
const HOT_CUTOFF: u64 = 990_000;
const COLD_CUTOFF: u64 = 999_999;

#[derive(Clone, Copy)]
pub struct Profile {
    /// How often the function was entered.
    pub entries: u64,
    least_hot: u64,
    most_cold: u64,
}

impl Profile {
    /// `None` unless the function has a measured count and the module has a summary.
    pub fn of(func: &Func) -> Option<Self> {
        let module = &*func.module;
        let entries = entry_count(func)?;
        let detailed = field(module, module.flag("ProfileSummary")?, "DetailedSummary")?;
        let least_count = |cutoff| {
            let rows = module.metadata.get(detailed).refs.iter().map(|&row| module.metadata.get(row).refs);
            let mut rows = rows.filter_map(|row| Some((number(module, *row.first()?)?, number(module, *row.get(1)?)?)));
            rows.find(|&(share, _)| share >= cutoff).map(|(_, count)| count)
        };
        Some(Self { entries, least_hot: least_count(HOT_CUTOFF)?.max(1), most_cold: least_count(COLD_CUTOFF)? })
    }

    /// For code that runs this often for each call of the function.
    pub fn is_hot(self, frequency: f32) -> bool {
        self.entries as f32 * frequency >= self.least_hot as f32
    }

    pub fn is_cold(self, frequency: f32) -> bool {
        self.entries as f32 * frequency <= self.most_cold as f32 && !self.is_hot(frequency)
    }
}

pub fn entry_count(func: &Func) -> Option<u64> {
    let metadata = &func.module.metadata;
    let &[kind, count, ..] = metadata.get(metadata.attached(func.global().attachments, AttachmentKind::PROF)?).refs
    else {
        return None;
    };
    // All ones stands for a function that has no samples.
    number(func.module, count)
        .filter(|&count| count != u64::MAX && metadata.get(kind).as_string() == Some(b"function_entry_count"))
}

/// Whether a function is to be kept small: by its attributes, or because the profiled runs never came to it.
pub fn is_kept_small(func: &Func) -> bool {
    func.has_attr(AttrKind::OptSize)
        || func.has_attr(AttrKind::MinSize)
        || Profile::of(func).is_some_and(|profile| profile.entries == 0)
}

fn number(module: &Module, node: MdId) -> Option<u64> {
    module.as_int(module.metadata.get(node).as_value()?)?.to_u64()
}

fn field(module: &Module, summary: MdId, name: &str) -> Option<MdId> {
    module.metadata.get(summary).refs.iter().find_map(|&pair| match *module.metadata.get(pair).refs {
        [key, value] if module.metadata.get(key).as_string() == Some(name.as_bytes()) => Some(value),
        _ => None,
    })
}
