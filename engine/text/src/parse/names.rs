//! What each name or number of one namespace stands for.

use irmill_ir::StrId;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    Text(StrId),
    Number(u32),
}

impl Name {
    /// Empty for a number.
    pub fn text(self) -> StrId {
        match self {
            Self::Text(text) => text,
            Self::Number(_) => StrId::EMPTY,
        }
    }
}

/// How far past the numbers so far a new one may lie and still be kept in the dense table.
const NEAR: usize = 128;

pub struct Names<T> {
    by_text: Vec<Option<T>>,
    /// The entries of `by_text` that are set.
    texts: Vec<StrId>,
    by_number: Vec<Option<T>>,
    far: FxHashMap<u32, T>,
}

impl<T> Default for Names<T> {
    fn default() -> Self {
        Self { by_text: Vec::new(), texts: Vec::new(), by_number: Vec::new(), far: FxHashMap::default() }
    }
}

impl<T: Copy> Names<T> {
    #[inline(always)]
    pub fn get(&self, name: Name) -> Option<T> {
        match name {
            Name::Text(text) => *self.by_text.get(text.index())?,
            Name::Number(number) => {
                let far = || if self.far.is_empty() { None } else { self.far.get(&number).copied() };
                self.by_number.get(number as usize).copied().flatten().or_else(far)
            }
        }
    }

    /// Returns what the name stood for until now.
    #[inline(always)]
    pub fn replace(&mut self, name: Name, meaning: T) -> Option<T> {
        let earlier = self.get(name);
        let (table, index) = match name {
            Name::Text(text) => {
                self.texts.push(text);
                (&mut self.by_text, text.index())
            }
            Name::Number(number) if number as usize <= self.by_number.len() + NEAR => {
                (&mut self.by_number, number as usize)
            }
            Name::Number(number) => return self.far.insert(number, meaning),
        };
        if table.len() <= index {
            table.resize(index + 16, None);
        }
        table[index] = Some(meaning);
        earlier
    }

    /// Whether the name was free.
    pub fn set_new(&mut self, name: Name, meaning: T) -> bool {
        self.replace(name, meaning).is_none()
    }

    pub fn clear(&mut self) {
        for text in self.texts.drain(..) {
            self.by_text[text.index()] = None;
        }
        self.by_number.clear();
        self.far = FxHashMap::default();
    }
}
