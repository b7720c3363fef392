//! Flat storage that is read in place from an archive until something is added to it.

use std::hash::BuildHasher;
use std::ops::Deref;
use std::sync::Arc;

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

    /// Makes clones share the items.
    pub(crate) fn share(&mut self)
    where
        T: Send,
    {
        if let Backing::Owned(items) = &mut self.0
            && !items.is_empty()
        {
            self.0 = Backing::Mapped(shared(std::mem::take(items)));
        }
    }

    #[cold]
    fn copy_out(&mut self) {
        let mut items = Vec::with_capacity(self.len() + self.len() / 4 + 16);
        items.extend_from_slice(self);
        self.0 = Backing::Owned(items);
    }
}

/// The items' bytes, which keep their alignment.
pub(crate) fn shared<T: Pod + Send>(items: Vec<T>) -> Bytes {
    struct Owner<T>(Vec<T>);
    impl<T: Pod> AsRef<[u8]> for Owner<T> {
        fn as_ref(&self) -> &[u8] {
            bytemuck::cast_slice(&self.0)
        }
    }
    Bytes::from_owner(Owner(items))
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
    /// While the module is [forked](crate::Module::fork), the records before `first`. The fields above hold the rest.
    shared: Option<Arc<Self>>,
    first: u32,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { spans: Store::default(), items: Store::default(), index: Index::default(), shared: None, first: 0 }
    }
}

impl<T: Pod> Pool<T> {
    /// `None` if a span lies outside `items`.
    pub fn from_parts(spans: Store<[u32; 2]>, items: Store<T>) -> Option<Self> {
        let fits = |&[start, end]: &[u32; 2]| start <= end && end as usize <= items.len();
        spans.iter().all(fits).then(|| Self { spans, items, ..Self::default() })
    }

    pub fn parts(&self) -> (&[[u32; 2]], &[T]) {
        assert!(self.shared.is_none(), "a forked table is not in one piece");
        (&self.spans, &self.items)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.first as usize + self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> &[T] {
        // The check of the bounds also tells a shared record, so an unforked table pays next to nothing.
        match self.spans.get(id.wrapping_sub(self.first) as usize) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            None => self.get_shared(id),
        }
    }

    #[inline(never)]
    fn get_shared(&self, id: u32) -> &[T] {
        let shared = self.shared.as_ref().expect("an id of this table");
        let [start, end] = shared.spans[id as usize];
        &shared.items[start as usize..end as usize]
    }

    /// Makes clones share the records so far.
    pub(crate) fn share(&mut self) {
        self.index.catch_up(&self.spans, &self.items, |_| true);
        self.share_unindexed();
    }

    /// The same for a table whose owner keeps the indexes.
    pub(crate) fn share_unindexed(&mut self) {
        assert!(self.shared.is_none(), "a fork is not forked");
        *self = Self { first: self.len() as u32, shared: Some(Arc::new(std::mem::take(self))), ..Self::default() };
    }

    pub(crate) fn unshare(&mut self) {
        let own = std::mem::take(self);
        *self = Arc::unwrap_or_clone(own.shared.expect("a forked table"));
        own.spans.iter().for_each(|&[start, end]| _ = self.push(&own.items[start as usize..end as usize]));
    }

    /// The items of the shared records, and of the rest.
    #[inline]
    pub(crate) fn items(&self) -> [&[T]; 2] {
        [self.shared.as_ref().map_or(&[], |shared| &shared.items), &self.items]
    }

    /// Whether the records lie one after another, with nothing between them.
    pub(crate) fn is_dense(&self) -> bool {
        let end = self.spans.iter().try_fold(0, |next, &[start, end]| (start == next).then_some(end));
        end.is_some_and(|end| end as usize == self.items.len())
    }

    /// How many records are shared with forks.
    #[inline]
    pub(crate) fn shared_len(&self) -> u32 {
        self.first
    }

    /// An index of the shared records that `covers` accepts.
    pub(crate) fn index_shared(&self, covers: impl Fn(&[T]) -> bool) -> Index {
        let mut index = Index::default();
        self.shared.iter().for_each(|shared| index.catch_up(&shared.spans, &shared.items, &covers));
        index
    }

    pub(crate) fn find_shared(&self, index: &Index, record: &[T]) -> Option<u32> {
        index.find(hash_of(record), record, |id| self.get(id))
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
        self.first + spans.len() as u32 - 1
    }

    /// The first record equal to this one, which is added if there is none.
    #[inline]
    pub fn intern(&mut self, record: &[T]) -> u32 {
        if let Some(found) = self.shared.as_ref().and_then(|shared| self.find_shared(&shared.index, record)) {
            return found;
        }
        let Self { spans, items, index, first, .. } = self;
        index.table.reserve(spans.len().saturating_sub(index.entered as usize), |&[hash, _]| spread(hash));
        index.find_or_claim(spans, items, record, |_| true).map(|own| *first + own).unwrap_or_else(|| self.push(record))
    }

    /// Like `intern`, through an index that covers only the unshared records that `covers` accepts.
    pub(crate) fn intern_among(&mut self, index: &mut Index, record: &[T], covers: impl Fn(&[T]) -> bool) -> u32 {
        let found = index.find_or_claim(&self.spans, &self.items, record, covers);
        found.map(|own| self.first + own).unwrap_or_else(|| self.push(record))
    }

    pub(crate) fn replace(&mut self, id: u32, record: &[T]) {
        let own = self.own(id);
        self.spans.to_mut()[own] = self.append(record);
    }

    pub(crate) fn get_mut(&mut self, id: u32) -> &mut [T] {
        let [start, end] = self.spans[self.own(id)];
        &mut self.items.to_mut()[start as usize..end as usize]
    }

    fn own(&self, id: u32) -> usize {
        id.checked_sub(self.first).expect("a shared record is not changed") as usize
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
        self.catch_up(spans, items, covers);
        let found = self.enter(record, self.entered, |id| record_in(spans, items, id));
        self.entered += u32::from(found.is_none());
        found
    }

    #[inline]
    fn catch_up<T: Pod>(&mut self, spans: &[[u32; 2]], items: &[T], covers: impl Fn(&[T]) -> bool) {
        let get = |id: u32| record_in(spans, items, id);
        for id in (self.entered..spans.len() as u32).filter(|&id| covers(get(id))) {
            self.enter(get(id), id, get);
        }
        self.entered = spans.len() as u32;
    }

    #[inline]
    fn find<'a, T: Pod>(&self, hash: u32, record: &[T], get: impl Fn(u32) -> &'a [T]) -> Option<u32> {
        let bytes: &[u8] = bytemuck::cast_slice(record);
        let same = |&[other, id]: &[u32; 2]| other == hash && bytemuck::cast_slice::<T, u8>(get(id)) == bytes;
        self.table.find(spread(hash), same).map(|&[_, found]| found)
    }

    #[inline]
    fn enter<'a, T: Pod>(&mut self, record: &[T], id: u32, get: impl Fn(u32) -> &'a [T]) -> Option<u32> {
        let hash = hash_of(record);
        let found = self.find(hash, record, get);
        if found.is_none() {
            self.table.insert_unique(spread(hash), [hash, id], |&[hash, _]| spread(hash));
        }
        found
    }
}

#[inline]
fn record_in<'a, T>(spans: &[[u32; 2]], items: &'a [T], id: u32) -> &'a [T] {
    let [start, end] = spans[id as usize];
    &items[start as usize..end as usize]
}

#[inline]
fn hash_of<T: Pod>(record: &[T]) -> u32 {
    FxBuildHasher.hash_one(bytemuck::cast_slice::<T, u8>(record)) as u32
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
