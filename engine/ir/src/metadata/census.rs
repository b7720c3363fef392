//! Which nodes stand for constants. Module passes ask again and again, and few nodes of debug information do.

use std::sync::Mutex;

use super::{MdId, MdKind, Metadata};

/// It covers the first `seen` nodes, and catches up when it is asked.
#[derive(Debug, Default)]
struct Lists {
    seen: usize,
    constants: Vec<MdId>,
    /// Those of them that a tuple lists.
    listed: Vec<MdId>,
}

#[derive(Debug, Default)]
pub(super) struct Census(Mutex<Lists>);

/// A copy counts anew.
impl Clone for Census {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Census {
    /// For a change to a node that may have been counted.
    pub fn forget(&mut self, changed: MdId) {
        let lists = self.0.get_mut().expect("no panic");
        if changed.index() < lists.seen {
            *lists = Lists::default();
        }
    }
}

impl Metadata {
    /// The nodes that stand for a constant or global.
    pub fn constant_nodes(&self) -> Vec<MdId> {
        self.with_census(|lists| lists.constants.clone())
    }

    /// Those of them that are members of a tuple.
    pub fn listed_constant_nodes(&self) -> Vec<MdId> {
        self.with_census(|lists| lists.listed.clone())
    }

    fn with_census<T>(&self, read: impl FnOnce(&Lists) -> T) -> T {
        let mut lists = self.census.0.lock().expect("no panic");
        let (is_constant, known) = (|&id: &MdId| self.is_of_kind(id, MdKind::Value), lists.listed.len());
        for id in (lists.seen..self.count()).map(MdId::new) {
            if is_constant(&id) {
                lists.constants.push(id);
            } else if self.is_of_kind(id, MdKind::Tuple) {
                lists.listed.extend(self.get(id).refs.iter().copied().filter(is_constant));
            }
        }
        if lists.listed.len() > known {
            lists.listed.sort_unstable();
            lists.listed.dedup();
        }
        lists.seen = self.count();
        read(&lists)
    }
}
