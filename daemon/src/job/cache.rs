//! The result cache: one file for each key, shared by all processes of a user.
//!
//! An entry is the output's bytes, the encoded effect, the length of the first, its key, and a checksum of all that. A
//! ledger counts the blocks in use; past the limit, the entries used longest ago go. No process ever waits for another.
//! A cache that cannot be read or written only costs time, so its errors are not reported.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use blake3::Hash;
use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::report::outcome::Effect;
use crate::system::home::create_private_folder;
use crate::system::lock;
use crate::{Failure, Home, StagedFile, build_id, parse_size};

const DEFAULT_LIMIT: u64 = 2 << 30;
/// Files take whole blocks of the disk.
const BLOCK: u64 = 4096;
/// An entry's time of use is kept to this precision, which spares most hits a write.
const FRESHNESS: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    /// In bytes.
    pub limit: u64,
    build: String,
}

impl Cache {
    /// `IRMILL_CACHE_SIZE` sets the limit. Nothing is made until something is stored.
    pub fn new(home: &Home) -> Result<Self, Failure> {
        const VARIABLE: &str = "IRMILL_CACHE_SIZE";
        let text = std::env::var_os(VARIABLE).filter(|text| !text.is_empty());
        let limit = text.map_or(Ok(DEFAULT_LIMIT), |text| parse_size(&text.to_string_lossy()));
        let limit = limit.map_err(|cause| Failure::at(VARIABLE.as_ref(), cause))?;
        Ok(Self { folder: home.cache.clone(), limit, build: build_id()? })
    }

    /// The cache of the user's home. `None` for a user who has none.
    pub fn from_environment() -> Result<Option<Self>, Failure> {
        Home::from_environment().ok().as_ref().map(Self::new).transpose()
    }

    pub(crate) fn key(&self, parts: &[&[u8]]) -> Hash {
        let mut hasher = blake3::Hasher::new();
        // Parts are hashed one by one, so that where one ends is part of the key.
        for part in [self.build.as_bytes()].iter().chain(parts) {
            hasher.update(blake3::hash(part).as_bytes());
        }
        hasher.finalize()
    }

    fn entries_folder(&self) -> PathBuf {
        self.folder.join("results")
    }

    fn path(&self, key: Hash) -> PathBuf {
        let name = key.to_hex();
        self.entries_folder().join(&name[..2]).join(&name[2..])
    }

    pub(crate) fn get(&self, key: Hash) -> Option<(Effect, Vec<u8>)> {
        let (mut file, mut bytes) = (File::open(self.path(key)).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (checked, _) = bytes.split_last_chunk().filter(|(rest, sum)| xxh3_64(rest).to_le_bytes() == **sum)?;
        let (parts, length) = checked.strip_suffix(key.as_bytes())?.split_last_chunk()?;
        let length = u64::from_le_bytes(*length) as usize;
        let effect = postcard::from_bytes(parts.get(length..)?).ok()?;
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > FRESHNESS) {
            _ = file.set_modified(SystemTime::now());
        }
        bytes.truncate(length);
        Some((effect, bytes))
    }

    pub(crate) fn put(&self, key: Hash, effect: &Effect, bytes: &[u8]) {
        _ = self.try_put(key, effect, bytes);
    }

    fn try_put(&self, key: Hash, effect: &Effect, bytes: &[u8]) -> io::Result<()> {
        let mut tail = postcard::to_stdvec(effect).map_err(io::Error::other)?;
        tail.extend((bytes.len() as u64).to_le_bytes());
        tail.extend(key.as_bytes());
        let mut checksum = Xxh3Default::new();
        [bytes, &tail].iter().for_each(|part| checksum.update(part));
        tail.extend(checksum.digest().to_le_bytes());
        let size = ((bytes.len() + tail.len()) as u64).next_multiple_of(BLOCK);
        if size > self.limit {
            return Ok(());
        }
        // The ledger comes first, so that a crash leaves it too high and never too low.
        self.make_room(size)?;
        let path = &self.path(key);
        let mut file = StagedFile::create(path).or_else(|_| {
            path.parent().map_or(Ok(()), create_private_folder).map_err(io::Error::other)?;
            StagedFile::create(path)
        })?;
        [bytes, &tail].iter().try_for_each(|part| file.write_all(part))?;
        file.commit()
    }

    /// The length of this file is the number of blocks in use. Appending is atomic, so it needs no lock.
    fn ledger(&self) -> io::Result<File> {
        let open = || File::options().append(true).create(true).open(self.folder.join("blocks"));
        open().or_else(|_| create_private_folder(&self.folder).map_err(io::Error::other).and_then(|()| open()))
    }

    fn make_room(&self, size: u64) -> io::Result<()> {
        // One thread evicts for the whole process. Two processes that do so at once only take a little more.
        static EVICTING: Mutex<()> = Mutex::new(());
        let (mut ledger, _turn) = (self.ledger()?, lock(&EVICTING));
        let before = ledger.metadata()?.len();
        // An empty ledger may be a lost one.
        if before == 0 || before.saturating_mul(BLOCK).saturating_add(size) > self.limit {
            let left = self.evict_to((self.limit - size).min(self.limit / 4 * 3));
            ledger.set_len(left / BLOCK + ledger.metadata()?.len().saturating_sub(before))?;
        }
        ledger.write_all(&vec![0; (size / BLOCK) as usize])
    }

    /// Each file's path, time of use and size.
    fn entries(&self) -> impl Iterator<Item = (PathBuf, SystemTime, u64)> {
        WalkDir::new(self.entries_folder()).into_iter().flatten().filter_map(|entry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((entry.into_path(), metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK)))
        })
    }

    /// Returns the bytes that are left. The folder is walked twice, so that no list of names is held.
    fn evict_to(&self, target: u64) -> u64 {
        let mut ages: Vec<_> = self.entries().map(|(_, used_at, size)| (used_at, size)).collect();
        ages.sort_unstable();
        let (mut left, mut cutoff) = (ages.iter().map(|&(_, size)| size).sum::<u64>(), None);
        for (used_at, size) in ages {
            if left > target {
                (left, cutoff) = (left - size, Some(used_at));
            }
        }
        if cutoff.is_none() {
            return left;
        }
        let kept =
            self.entries().filter(|(path, used_at, _)| Some(*used_at) > cutoff || fs::remove_file(path).is_err());
        kept.map(|(.., size)| size).sum()
    }

    /// The number of entries, and their bytes.
    pub fn usage(&self) -> (u64, u64) {
        self.entries().fold((0, 0), |(count, bytes), (.., size)| (count + 1, bytes + size))
    }

    pub fn clear(&self) -> Result<(), Failure> {
        self.ledger()
            .and_then(|ledger| ledger.set_len(self.evict_to(0) / BLOCK))
            .map_err(|error| Failure::at(&self.folder, error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache_in(folder: &std::path::Path) -> Cache {
        Cache { folder: folder.to_owned(), limit: 8 * BLOCK, build: "one".into() }
    }

    #[test]
    fn a_damaged_or_misplaced_entry_or_another_build_misses() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        let key = cache.key(&[b"ab", b"c"]);
        assert_ne!(key, cache.key(&[b"a", b"bc"]));
        assert_ne!(key, Cache { build: "two".into(), ..cache.clone() }.key(&[b"ab", b"c"]));
        cache.put(key, &Effect::default(), b"output");
        assert_eq!(cache.get(key).unwrap().1, b"output");
        let whole = fs::read(cache.path(key)).unwrap();
        let other = cache.key(&[b"other"]);
        cache.put(other, &Effect::default(), b"");
        fs::write(cache.path(other), &whole).unwrap();
        assert!(cache.get(other).is_none());
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &whole[..index]] {
                fs::write(cache.path(key), damaged).unwrap();
                assert!(cache.get(key).is_none());
            }
        }
    }

    #[test]
    fn the_entries_used_longest_ago_make_room() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache_in(folder.path());
        let key = |number: u8| cache.key(&[&[number]]);
        for number in 0..40 {
            cache.put(key(number), &Effect::default(), &[number]);
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
            File::open(cache.path(key(number))).unwrap().set_modified(long_ago).unwrap();
            assert!(cache.get(key(0)).is_some() && cache.usage().1 <= cache.limit);
        }
        assert!(cache.get(key(1)).is_none() && cache.get(key(39)).is_some());
        cache.clear().unwrap();
        assert_eq!(cache.usage(), (0, 0));
    }
}
