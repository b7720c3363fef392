//! Numbers for the entries of a small table, in the order of their first use.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct Numbering<K> {
    numbers: FxHashMap<K, u32>,
    keys: Vec<K>,
}

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), keys: Vec::new() }
    }
}

impl<K: Copy + Eq + Hash> Numbering<K> {
    #[inline]
    pub fn number(&mut self, key: K) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() as u32 - 1
        })
    }

    /// Counts from one, and keeps zero for the default key.
    #[inline]
    pub fn optional_number(&mut self, key: K) -> u32
    where
        K: Default,
    {
        if key == K::default() { 0 } else { self.number(key) + 1 }
    }

    pub fn keys(&self) -> &[K] {
        &self.keys
    }

    pub fn clear(&mut self) {
        for key in self.keys.drain(..) {
            self.numbers.remove(&key);
        }
    }
}

impl<K: Copy + Eq + Hash> FromIterator<K> for Numbering<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut numbering = Self::default();
        for key in keys {
            numbering.number(key);
        }
        numbering
    }
}
