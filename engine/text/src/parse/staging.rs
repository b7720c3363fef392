//! Numbered metadata nodes wait here until all are read, since they refer to each other in any order. Then equal ones
//! are merged, from the leaves up, and the rest join the module.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use irmill_ir::{Md, MdId, MdKind, Metadata};
use rustc_hash::FxBuildHasher;

/// Marks a reference to a staged node. Strings and constants are in the module from the start.
const STAGED: u32 = 1 << 31;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Node {
    kind: MdKind,
    distinct: bool,
    /// Its references and then its plain words lie between these three places in `words`.
    bounds: [usize; 3],
}

#[derive(Default)]
pub struct Staging {
    nodes: Vec<Node>,
    words: Vec<u32>,
    /// Each node's id in the module, once finished.
    ids: Option<Vec<MdId>>,
}

impl Staging {
    pub fn reserve(&mut self) -> u32 {
        self.nodes.push(Node { kind: MdKind::Null, distinct: false, bounds: [0; 3] });
        self.nodes.len() as u32 - 1
    }

    pub fn make_room(&mut self, words: usize) {
        self.words.reserve(words);
    }

    pub fn define(&mut self, index: u32, node: Md) {
        let start = self.words.len();
        self.words.extend_from_slice(bytemuck::cast_slice(node.refs));
        self.words.extend_from_slice(node.words);
        let bounds = [start, start + node.refs.len(), self.words.len()];
        self.nodes[index as usize] = Node { kind: node.kind, distinct: node.distinct, bounds };
    }

    /// Adds a node that has no number: here, or to the module once this is finished.
    pub fn add(&mut self, node: Md, metadata: &mut Metadata) -> MdId {
        if self.ids.is_some() {
            return metadata.add(node);
        }
        let index = self.reserve();
        self.define(index, node);
        self.id(index)
    }

    #[inline]
    pub fn id(&self, index: u32) -> MdId {
        self.ids.as_ref().map_or(MdId(STAGED | index), |ids| ids[index as usize])
    }

    fn get(&self, index: u32) -> Md<'_> {
        let Node { kind, distinct, bounds: [start, middle, end] } = self.nodes[index as usize];
        Md { kind, distinct, refs: bytemuck::cast_slice(&self.words[start..middle]), words: &self.words[middle..end] }
    }

    pub fn finish(&mut self, metadata: &mut Metadata) {
        let stand_ins = self.merge_equal();
        let kept = || (0..).zip(&stand_ins).filter(|&(index, &stand_in)| index == stand_in).map(|(index, _)| index);
        let mut ids = vec![MdId::NULL; self.nodes.len()];
        for (id, index) in (metadata.count()..).zip(kept()) {
            ids[index as usize] = MdId::new(id);
        }
        let ids: Vec<MdId> = stand_ins.iter().map(|&stand_in| ids[stand_in as usize]).collect();
        for index in kept() {
            let [start, end, _] = self.nodes[index as usize].bounds;
            for word in self.words[start..end].iter_mut().filter(|word| **word & STAGED != 0) {
                *word = ids[(*word & !STAGED) as usize].0;
            }
            metadata.push(self.get(index));
        }
        *self = Self { ids: Some(ids), ..Self::default() };
    }

    /// For each node, the one that stands for it.
    fn merge_equal(&mut self) -> Vec<u32> {
        let own = |(index, node): (u32, &Node)| if node.distinct { index } else { UNSEEN };
        let mut stand_ins: Vec<u32> = (0..).zip(&self.nodes).map(own).collect();
        let mut table = HashTable::<[u32; 2]>::with_capacity(stand_ins.iter().filter(|&&id| id == UNSEEN).count());
        // A node, and the place of its next reference.
        let mut stack = Vec::new();
        for root in 0..self.nodes.len() {
            if stand_ins[root] == UNSEEN {
                stand_ins[root] = root as u32;
                stack.push((root as u32, self.nodes[root].bounds[0]));
            }
            while let Some((index, at)) = stack.last_mut() {
                let Node { kind, bounds: [start, refs_end, end], .. } = self.nodes[*index as usize];
                if *at == refs_end {
                    let hash = FxBuildHasher.hash_one((kind, &self.words[start..end])) as u32;
                    let same = |&[other, id]: &[u32; 2]| other == hash && self.get(id) == self.get(*index);
                    // The table looks at both ends of a hash.
                    let widened = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
                    match table.entry(widened(hash), same, |entry| widened(entry[0])) {
                        Entry::Occupied(equal) => stand_ins[*index as usize] = equal.get()[1],
                        Entry::Vacant(free) => drop(free.insert([hash, *index])),
                    }
                    stack.pop();
                    continue;
                }
                let target = (self.words[*at] ^ STAGED) as usize;
                match stand_ins.get(target) {
                    None => *at += 1,
                    Some(&UNSEEN) => {
                        stand_ins[target] = target as u32;
                        stack.push((target as u32, self.nodes[target].bounds[0]));
                    }
                    Some(&stand_in) => {
                        self.words[*at] = STAGED | stand_in;
                        *at += 1;
                    }
                }
            }
        }
        stand_ins
    }
}
