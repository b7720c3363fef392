//! The memory of one run: objects made of pages of [`Cell`]s, and the handles that pointers reach them through.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::address;
use crate::cell::{Cell, PAGE};
use crate::value::{Lane, Origin};
use crate::world::World;

/// What an object holds where it has no page yet.
#[derive(Clone, Debug)]
pub enum Fill {
    Undef,
    Zero,
    /// The contents that the world keeps under this key.
    Input(u64),
    Image(Rc<[Cell]>),
}

impl Fill {
    /// The first `size` bytes, with these fields taken from the contents that the world keeps under `key`.
    pub fn with_inputs(
        &self,
        size: usize,
        key: u64,
        fields: impl Iterator<Item = Range<usize>>,
        world: &mut World,
    ) -> Self {
        let [mut cells, inputs] = [self, &Self::Input(key)].map(|fill| {
            (0..size.div_ceil(PAGE)).flat_map(|number| fill.page(number as i64, world)).take(size).collect::<Vec<_>>()
        });
        fields.filter(|field| field.end <= size).for_each(|field| cells[field.clone()].copy_from_slice(&inputs[field]));
        Self::Image(cells.into())
    }

    pub fn page(&self, number: i64, world: &mut World) -> [Cell; PAGE] {
        match self {
            Self::Undef => [Cell::UNDEF; PAGE],
            Self::Zero => [Cell::ZERO; PAGE],
            Self::Input(key) => {
                let first = world.page(*key, number);
                std::array::from_fn(|index| Cell::Input(first + index as u32))
            }
            Self::Image(cells) => {
                let first = (number as usize).wrapping_mul(PAGE);
                std::array::from_fn(|index| cells.get(first.wrapping_add(index)).copied().unwrap_or(Cell::UNDEF))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Stack,
    Heap,
    /// The caller's memory, or a variable that other modules see.
    Shared,
    /// A variable that only this module sees, and that both sides have.
    Internal,
    /// A variable that the optimizer took apart, made constant or removed.
    Dissolved,
    Constant,
}

impl Storage {
    pub fn is_private(self) -> bool {
        matches!(self, Self::Stack | Self::Heap)
    }
}

#[derive(Clone, Copy)]
pub struct Page {
    pub number: i64,
    /// Its index in `Memory::cells`.
    start: u32,
    pub is_written: bool,
}

pub struct Object {
    pub base: u64,
    /// `None` for an object that is as large as the source needs it to be.
    pub size: Option<u64>,
    /// Without a size: the offsets that are known to be in bounds.
    pub extent: (i64, i64),
    pub storage: Storage,
    pub fill: Fill,
    /// In order.
    pub pages: SmallVec<[Page; 2]>,
    pub is_alive: bool,
    /// Whether unknown code has a pointer to this private object.
    pub has_escaped: bool,
    /// Whether it was the subject of an `!invariant.load`.
    pub is_invariant: bool,
    /// Whether unknown code wrote it.
    pub was_clobbered: bool,
    /// Whether it is in the frame of a function that is making a `tail` call.
    pub is_hidden: bool,
    /// The open handles to it.
    pub guards: u32,
    pub root: usize,
}

/// A pointer's provenance: an object's root, or a parameter whose attributes limit what may be done to the object.
#[derive(Clone, Copy, Default)]
pub struct Handle {
    pub object: usize,
    pub parent: Option<usize>,
    /// Whether the function with the parameter is still running.
    pub is_open: bool,
    pub no_write: bool,
}

#[derive(Default)]
pub struct Memory {
    pub objects: Vec<Object>,
    pub handles: Vec<Handle>,
    by_region: FxHashMap<u32, usize>,
    cells: Vec<[Cell; PAGE]>,
}

impl Memory {
    pub fn clear(&mut self) {
        self.objects.clear();
        self.handles.clear();
        self.by_region.clear();
        self.cells.clear();
    }

    pub fn add(&mut self, base: u64, size: Option<u64>, storage: Storage, fill: Fill) -> usize {
        let (object, root) = (self.objects.len(), self.handles.len());
        self.handles.push(Handle { object, ..Handle::default() });
        self.by_region.insert(address::region(base), object);
        self.objects.push(Object {
            base,
            size,
            extent: (i64::MAX, i64::MIN),
            storage,
            fill,
            pages: SmallVec::new(),
            is_alive: true,
            has_escaped: false,
            is_invariant: false,
            was_clobbered: false,
            is_hidden: false,
            guards: 0,
            root,
        });
        object
    }

    /// The object in whose region an address lies.
    pub fn find(&self, address: u64) -> Option<usize> {
        self.by_region.get(&address::region(address)).copied()
    }

    pub fn start_of(&self, object: usize) -> Lane {
        Lane { origin: Origin::of_handle(self.objects[object].root), ..Lane::new(self.objects[object].base.into()) }
    }

    /// A handle, and those that it was derived from.
    pub fn lineage(&self, handle: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(handle), |&handle| self.handles[handle].parent)
    }

    pub fn is_read_only(&self, handle: usize) -> bool {
        self.lineage(handle).any(|handle| self.handles[handle].is_open && self.handles[handle].no_write)
    }

    pub fn refill(&mut self, object: usize, fill: Fill) {
        self.objects[object].fill = fill;
        self.objects[object].pages.clear();
    }

    pub fn cells_of(&self, page: Page) -> &[Cell; PAGE] {
        &self.cells[page.start as usize]
    }

    fn page(&mut self, object: usize, number: i64, will_write: bool, world: &mut World) -> &mut [Cell; PAGE] {
        let object = &mut self.objects[object];
        let position = object.pages.binary_search_by_key(&number, |page| page.number).unwrap_or_else(|position| {
            object.pages.insert(position, Page { number, start: self.cells.len() as u32, is_written: false });
            self.cells.push(object.fill.page(number, world));
            position
        });
        let page = &mut object.pages[position];
        page.is_written |= will_write;
        &mut self.cells[page.start as usize]
    }

    pub fn read(&mut self, object: usize, mut offset: i64, mut out: &mut [Cell], world: &mut World) {
        while !out.is_empty() {
            let page = self.page(object, offset.div_euclid(PAGE as i64), false, world);
            let cells = &page[offset.rem_euclid(PAGE as i64) as usize..];
            let (part, rest) = out.split_at_mut(cells.len().min(out.len()));
            part.copy_from_slice(&cells[..part.len()]);
            (offset, out) = (offset + part.len() as i64, rest);
        }
    }

    pub fn write(&mut self, object: usize, mut offset: i64, mut new: &[Cell], world: &mut World) {
        while !new.is_empty() {
            let page = self.page(object, offset.div_euclid(PAGE as i64), true, world);
            let cells = &mut page[offset.rem_euclid(PAGE as i64) as usize..];
            let (part, rest) = new.split_at(cells.len().min(new.len()));
            cells[..part.len()].copy_from_slice(part);
            (offset, new) = (offset + part.len() as i64, rest);
        }
    }
}
