//! A module as flat columns, which is how an archive holds it: [`Module::to_image`] and [`Module::from_image`].
//!
//! Every id stays as it is. The order of the columns below is part of the archive format.

mod checks;
mod packed;

use std::borrow::Cow;

use bytemuck::{Pod, cast_slice};
use bytes::Bytes;

use crate::{Attributes, Comdat, ComdatKind, DataLayout, Global, MdId, Metadata, Module, NamedMetadata, Pool, Store};
use crate::{StrId, Strings, Types};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Image<'a> {
    pub words: Vec<Cow<'a, [u32]>>,
    pub bytes: Vec<Cow<'a, [u8]>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ImageError {
    #[error("its {0} are malformed")]
    Malformed(&'static str),
    #[error(transparent)]
    Invalid(#[from] crate::VerifyError),
}

use ImageError::Malformed;

impl<'a> Image<'a> {
    /// The same in about half the bytes, none of which can be read in place. It has no columns of words, and two more
    /// of bytes in front.
    pub fn packed(self) -> Self {
        let words = packed::pack_columns(&self.words).map(Cow::Owned);
        Self { words: Vec::new(), bytes: words.into_iter().chain(self.bytes).collect() }
    }

    fn add_pool<T: Pod>(&mut self, pool: &'a Pool<T>) {
        let (spans, items) = pool.parts();
        self.words.push(cast_slice(spans).into());
        if size_of::<T>() == 1 {
            self.bytes.push(cast_slice(items).into())
        } else {
            self.words.push(cast_slice(items).into())
        }
    }

    /// Lists of words, each as its key, its length and its items.
    fn add_lists<'l>(&mut self, lists: impl Iterator<Item = (u32, &'l [u32])>) {
        self.words.push(
            lists.flat_map(|(key, items)| [key, items.len() as u32].into_iter().chain(items.iter().copied())).collect(),
        );
    }
}

/// The columns that are still to be read.
struct Columns<W, B> {
    words: W,
    bytes: B,
}

impl<W: Iterator<Item = Bytes>, B: Iterator<Item = Bytes>> Columns<W, B> {
    fn store<T: Pod>(&mut self) -> Result<Store<T>, ImageError> {
        let column = if size_of::<T>() == 1 { self.bytes.next() } else { self.words.next() };
        column.and_then(Store::mapped).ok_or(Malformed("columns"))
    }

    fn pool<T: Pod>(&mut self) -> Result<Pool<T>, ImageError> {
        Pool::from_parts(self.store()?, self.store()?).ok_or(Malformed("tables"))
    }

    fn packed_pool(&mut self) -> Result<Pool<u32>, ImageError> {
        packed::unpack_pool(&self.store()?, &self.store()?).ok_or(Malformed("metadata nodes"))
    }

    fn lists(&mut self) -> Result<Vec<(u32, Vec<u32>)>, ImageError> {
        let (column, mut lists) = (self.store::<u32>()?, Vec::new());
        let mut words = &column[..];
        while let Some((&[key, len], rest)) = words.split_first_chunk() {
            let (items, rest) = rest.split_at_checked(len as usize).ok_or(Malformed("lists"))?;
            lists.push((key, items.to_vec()));
            words = rest;
        }
        Ok(lists)
    }
}

impl Module {
    pub fn to_image(&self) -> Image<'_> {
        let mut image = Image::default();
        let ((sets, lists), (nodes, attachments, kind_names)) = (self.attrs.pools(), self.metadata.pools());
        image
            .words
            .push([self.source_filename, self.triple, self.data_layout, self.asm].iter().map(|id| id.0).collect());
        image.add_pool(&self.strings.0);
        for pool in [self.types.pool(), &self.constants, &self.signatures, &self.shapes] {
            image.add_pool(pool);
        }
        image.bytes.extend(packed::pack_pool(nodes).map(Cow::Owned));
        image.add_pool(attachments);
        image.add_pool(kind_names);
        image.add_pool(sets);
        image.add_pool(lists);
        image.words.push(cast_slice(&self.sync_scopes).into());
        image.words.push(cast_slice(&self.order).into());
        image.words.push(self.comdats.iter().flat_map(|comdat| [comdat.name.0, comdat.kind as u32]).collect());
        image.add_lists(self.named_metadata.iter().map(|named| (named.name.0, cast_slice(&named.nodes))));
        image.words.push(cast_slice(&self.globals).into());
        let taken = (0..).zip(&self.bodies).map(|(id, body)| (id, body.taken_blocks()));
        image.add_lists(taken.filter(|(_, blocks)| !blocks.is_empty()));
        image.words.extend(self.bodies.iter().map(|body| Cow::Borrowed(&*body.words)));
        image
    }

    /// The module borrows the large columns, metadata nodes aside. Every id is checked, and all but the function bodies
    /// is verified.
    pub fn from_image(
        words: impl Iterator<Item = Bytes>,
        mut bytes: impl Iterator<Item = Bytes>,
    ) -> Result<Self, ImageError> {
        let mut words = words.peekable();
        let unpacked = match words.peek() {
            Some(_) => Vec::new(),
            None => {
                let parts = bytes.next().zip(bytes.next());
                parts
                    .and_then(|(lengths, words)| packed::unpack_columns(&lengths, &words))
                    .ok_or(Malformed("columns"))?
            }
        };
        let mut columns = Columns { words: words.chain(unpacked), bytes };
        let &[source_filename, triple, data_layout, asm] = &*columns.store::<StrId>()? else {
            return Err(Malformed("settings"));
        };
        let strings = Strings(columns.pool()?);
        let layout =
            (data_layout.index() < strings.count()).then(|| DataLayout::parse(&strings.lossy(data_layout)).ok());
        let layout = layout.flatten().ok_or(Malformed("settings"))?;
        let types = columns.pool()?;
        checks::check_types(&types, &strings)?;
        let [constants, signatures, shapes] = [columns.pool()?, columns.pool()?, columns.pool()?];
        let metadata = Metadata::from_pools(columns.packed_pool()?, columns.pool()?, columns.pool()?);
        let (sets, lists) = (columns.pool()?, columns.pool()?);
        checks::check_attr_pools(&sets, &lists)?;
        let comdat =
            |&[name, kind]: &[u32; 2]| Some(Comdat { name: StrId(name), kind: ComdatKind::from_code(kind.into())? });
        let named = |(name, nodes): (u32, Vec<u32>)| NamedMetadata {
            name: StrId(name),
            nodes: nodes.into_iter().map(MdId).collect(),
        };
        let mut module = Self {
            source_filename,
            triple,
            data_layout,
            asm,
            strings,
            types: Types::from_pool(types, layout),
            attrs: Attributes::from_pools(sets, lists),
            metadata,
            constants,
            signatures,
            shapes,
            sync_scopes: columns.store()?.to_vec(),
            order: columns.store()?.to_vec(),
            comdats: columns.store()?.iter().map(comdat).collect::<Option<_>>().ok_or(Malformed("comdats"))?,
            named_metadata: columns.lists()?.into_iter().map(named).collect(),
            globals: Vec::new(),
            bodies: Vec::new(),
            intrinsics: Vec::new(),
            declared_intrinsics: 0,
            intrinsic_ids: Default::default(),
            confinement: None,
            unexposed: Default::default(),
            recent_shapes: Default::default(),
        };
        module.read_globals(&mut columns)?;
        checks::check_ids(&module)?;
        let present = module.present_globals();
        module.intrinsic_ids.retain(|_, id| present[id.index()]);
        crate::verify::verify_tables(&module)?;
        Ok(module)
    }

    fn read_globals(
        &mut self,
        columns: &mut Columns<impl Iterator<Item = Bytes>, impl Iterator<Item = Bytes>>,
    ) -> Result<(), ImageError> {
        let (column, taken) = (columns.store::<u32>()?, columns.lists()?);
        let globals: &[Global] = bytemuck::checked::try_cast_slice(&column).map_err(|_| Malformed("globals"))?;
        self.globals.reserve(globals.len());
        self.bodies.reserve(globals.len());
        for &global in globals {
            if global.name.index() >= self.strings.count() {
                return Err(Malformed("globals"));
            }
            let id = self.reserve_global(global);
            self.bodies[id.index()].set_words(columns.store()?);
        }
        for (function, blocks) in taken {
            self.bodies.get_mut(function as usize).ok_or(Malformed("block addresses"))?.taken_blocks = blocks;
        }
        Ok(())
    }
}
