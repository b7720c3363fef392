//! Flat storage that is read in place from an archive until something is added to it.

use std::hash::BuildHasher;
use std::ops::Deref;

use bytemuck::Pod;
use bytes::Bytes;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A column that borrows mapped bytes, and is copied by the first write.
#[derive(Clone, Debug)]
pub struct Store<T>(Backing<T>);

#[derive(Clone, Debug)]
enum Backing<T> {
    Owned(Vec<T>),
    Mapped(Bytes),
}

impl<T: Pod> Store<T> {
    /// `None` if the bytes are misaligned for `T` or hold a partial element.
    pub fn mapped(bytes: Bytes) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::default());
        }
        bytemuck::try_cast_slice::<u8, T>(&bytes).is_ok().then_some(Self(Backing::Mapped(bytes)))
    }

    #[inline]
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if let Backing::Mapped(_) = self.0 {
            self.copy_out();
        }
        match &mut self.0 {
            Backing::Owned(items) => items,
            Backing::Mapped(_) => unreachable!("just copied"),
        }
    }

    #[cold]
    fn copy_out(&mut self) {
        let mut items = Vec::with_capacity(self.len() + self.len() / 4 + 16);
        items.extend_from_slice(self);
        self.0 = Backing::Owned(items);
    }
}

impl<T> Default for Store<T> {
    fn default() -> Self {
        Self(Backing::Owned(Vec::new()))
    }
}

impl<T> From<Vec<T>> for Store<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Backing::Owned(items))
    }
}

impl<T: Pod> Deref for Store<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Backing::Owned(items) => items,
            Backing::Mapped(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

/// Numbered records of varying length. Every module table is one of these.
#[derive(Clone, Debug)]
pub struct Pool<T> {
    /// Each record's start and end in `items`.
    spans: Store<[u32; 2]>,
    items: Store<T>,
    index: Index,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { spans: Store::default(), items: Store::default(), index: Index::default() }
    }
}

impl<T: Pod> Pool<T> {
    /// `None` if a span lies outside `items`.
    pub fn from_parts(spans: Store<[u32; 2]>, items: Store<T>) -> Option<Self> {
        let fits = |&[start, end]: &[u32; 2]| start <= end && end as usize <= items.len();
        spans.iter().all(fits).then(|| Self { spans, items, index: Index::default() })
    }

    pub fn parts(&self) -> (&[[u32; 2]], &[T]) {
        (&self.spans, &self.items)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> &[T] {
        let [start, end] = self.spans[id as usize];
        &self.items[start as usize..end as usize]
    }

    /// Makes room for this many more records and items. Growing by steps would touch twice the memory.
    pub(crate) fn make_room(&mut self, records: usize, items: usize) {
        self.spans.to_mut().reserve(records);
        self.items.to_mut().reserve(items);
    }

    /// Adds a record, even if an equal one exists.
    #[inline]
    pub fn push(&mut self, record: &[T]) -> u32 {
        self.push_with(|items| items.extend_from_slice(record))
    }

    /// Adds the record that `fill` appends to the items.
    #[inline]
    pub(crate) fn push_with(&mut self, fill: impl FnOnce(&mut Vec<T>)) -> u32 {
        let (spans, items) = (self.spans.to_mut(), self.items.to_mut());
        let start = items.len() as u32;
        fill(items);
        spans.push([start, u32::try_from(items.len()).expect("a module table holds under 2^32 items")]);
        spans.len() as u32 - 1
    }

    /// The first record equal to this one, which is added if there is none.
    #[inline]
    pub fn intern(&mut self, record: &[T]) -> u32 {
        let Self { spans, items, index } = self;
        index.table.reserve(spans.len().saturating_sub(index.entered as usize), |&[hash, _]| spread(hash));
        index.find_or_claim(spans, items, record, |_| true).unwrap_or_else(|| self.push(record))
    }

    /// Like `intern`, through an index that covers only the records that `covers` accepts.
    pub(crate) fn intern_among(&mut self, index: &mut Index, record: &[T], covers: impl Fn(&[T]) -> bool) -> u32 {
        index.find_or_claim(&self.spans, &self.items, record, covers).unwrap_or_else(|| self.push(record))
    }

    pub(crate) fn replace(&mut self, id: u32, record: &[T]) {
        self.spans.to_mut()[id as usize] = self.append(record);
    }

    pub(crate) fn get_mut(&mut self, id: u32) -> &mut [T] {
        let [start, end] = self.spans[id as usize];
        &mut self.items.to_mut()[start as usize..end as usize]
    }

    #[inline]
    fn append(&mut self, record: &[T]) -> [u32; 2] {
        let items = self.items.to_mut();
        let start = items.len() as u32;
        items.extend_from_slice(record);
        [start, u32::try_from(items.len()).expect("a module table holds under 2^32 items")]
    }
}

/// Finds records by content. It is built on first use, so a table that is only read never pays for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index {
    /// Each entry is a hash and a record id. With the hash at hand, growing never reads the records.
    table: HashTable<[u32; 2]>,
    /// Records below this id have been entered.
    pub(crate) entered: u32,
}

impl Index {
    /// The id of `record`. If it has none, the next id is entered for it, and the caller must push it.
    #[inline]
    fn find_or_claim<T: Pod>(
        &mut self,
        spans: &[[u32; 2]],
        items: &[T],
        record: &[T],
        covers: impl Fn(&[T]) -> bool,
    ) -> Option<u32> {
        let get = |id: u32| &items[spans[id as usize][0] as usize..spans[id as usize][1] as usize];
        let next = spans.len() as u32;
        for id in (self.entered..next).filter(|&id| covers(get(id))) {
            self.enter(get(id), id, get);
        }
        let found = self.enter(record, next, get);
        self.entered = next + u32::from(found.is_none());
        found
    }

    #[inline]
    fn enter<'a, T: Pod>(&mut self, record: &[T], id: u32, get: impl Fn(u32) -> &'a [T]) -> Option<u32> {
        let bytes: &[u8] = bytemuck::cast_slice(record);
        let hash = FxBuildHasher.hash_one(bytes) as u32;
        let same = |&[other, id]: &[u32; 2]| other == hash && bytemuck::cast_slice::<T, u8>(get(id)) == bytes;
        if let Some(&[_, found]) = self.table.find(spread(hash), same) {
            return Some(found);
        }
        self.table.insert_unique(spread(hash), [hash, id], |&[hash, _]| spread(hash));
        None
    }
}

/// A hash for a `HashTable`, from the 32 bits that its entries keep.
#[inline]
pub fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26)
}

/// Appends a length in bytes and then the bytes, padded to whole words.
pub(crate) fn push_bytes(words: &mut impl Extend<u32>, bytes: &[u8]) {
    let (whole, rest) = bytes.as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.extend([bytes.len() as u32]);
    words.extend(whole.iter().map(|&word| u32::from_ne_bytes(word)));
    words.extend((!rest.is_empty()).then_some(u32::from_ne_bytes(last)));
}

/// Reads back what `push_bytes` wrote.
#[inline]
pub(crate) fn read_bytes(words: &[u32]) -> &[u8] {
    &bytemuck::cast_slice(&words[1..])[..words[0] as usize]
}

#[inline]
pub(crate) const fn split(wide: u64) -> [u32; 2] {
    [wide as u32, (wide >> 32) as u32]
}

#[inline]
pub(crate) const fn join(low: u32, high: u32) -> u64 {
    low as u64 | (high as u64) << 32
}
