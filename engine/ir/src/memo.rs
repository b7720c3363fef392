//! A small cache in front of a table, for code that asks the same few questions over and over.

/// It starts small, since touching fresh memory is most of the cost of reading a small module.
const FIRST_PLACES: usize = 32;
const PLACES: usize = 1024;

/// Remembers the latest answer for each hash of a key.
#[derive(Clone, Debug)]
pub struct Memo<const N: usize, T> {
    entries: Vec<Option<Entry<N, T>>>,
    misses: usize,
}

type Entry<const N: usize, T> = ([u32; N], T);

impl<const N: usize, T: Copy> Default for Memo<N, T> {
    fn default() -> Self {
        Self { entries: vec![None; FIRST_PLACES], misses: 0 }
    }
}

impl<const N: usize, T: Copy> Memo<N, T> {
    /// `answer` must give the same for equal keys.
    #[inline(always)]
    pub fn get(&mut self, key: [u32; N], answer: impl FnOnce() -> T) -> T {
        let hash = key.iter().fold(0u32, |hash, &word| hash.wrapping_add(word).wrapping_mul(0x9e37_79b1));
        let place = |places: usize| ((u64::from(hash) * places as u64) >> 32) as usize;
        // Word by word, since the key has mostly just been put together that way.
        let is_same = |known: &[u32; N]| known.iter().zip(key).all(|(&known, word)| known == word);
        if let Some((known, found)) = &self.entries[place(self.entries.len())]
            && is_same(known)
        {
            return *found;
        }
        self.misses += 1;
        if self.misses == FIRST_PLACES {
            self.entries.resize(PLACES, None);
        }
        let place = place(self.entries.len());
        self.entries[place].insert((key, answer())).1
    }
}

#[test]
fn keys_that_share_a_place_keep_their_own_answers() {
    let (mut memo, mut asked) = (Memo::default(), 0);
    for key in (0..4 * PLACES as u32).flat_map(|number| [[number, 1], [number, 1], [1, number + 2]]) {
        let answer = || {
            asked += 1;
            key
        };
        assert_eq!(memo.get(key, answer), key);
    }
    assert_eq!(asked, 8 * PLACES);
}
