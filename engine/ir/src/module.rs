//! A module: its tables, globals and frozen function bodies.

use rustc_hash::FxHashMap;

use crate::{
    AttrKind, AttrSet, Attributes, Comdat, Const, DataLayout, Frozen, Global, GlobalId, GlobalKind, Intrinsic,
};
use crate::{LayoutError, MdId, Metadata, Pool, Types, Value};

id! {
    /// An interned string of bytes. Equal strings have equal ids.
    StrId
}

impl StrId {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Debug)]
pub struct Strings(pub(crate) Pool<u8>);

impl Default for Strings {
    fn default() -> Self {
        let mut pool = Pool::default();
        pool.push(b"");
        Self(pool)
    }
}

impl Strings {
    #[inline]
    pub fn add(&mut self, bytes: &[u8]) -> StrId {
        StrId(self.0.intern(bytes))
    }

    /// For a reader that knows about how many strings will come, and how many bytes they take.
    pub fn make_room(&mut self, strings: usize, bytes: usize) {
        self.0.make_room(strings, bytes);
    }

    #[inline]
    pub fn get(&self, id: StrId) -> &[u8] {
        self.0.get(id.0)
    }

    /// For messages.
    pub fn lossy(&self, id: StrId) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.get(id))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedMetadata {
    pub name: StrId,
    pub nodes: Vec<MdId>,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub source_filename: StrId,
    pub triple: StrId,
    pub(crate) data_layout: StrId,
    /// Module-level inline assembly; each line ends with a newline.
    pub asm: StrId,
    pub strings: Strings,
    pub types: Types,
    pub attrs: Attributes,
    pub metadata: Metadata,
    pub named_metadata: Vec<NamedMetadata>,
    pub comdats: Vec<Comdat>,
    /// The names of synchronization scopes; see [`Atomic`](crate::Atomic).
    pub sync_scopes: Vec<StrId>,
    /// The globals that belong to the module. Those of one kind are written in this order.
    pub order: Vec<GlobalId>,
    pub(crate) constants: Pool<u32>,
    pub(crate) signatures: Pool<u32>,
    /// The distinct heads of frozen instructions, each with its operand count and attachments.
    pub(crate) shapes: Pool<u32>,
    pub(crate) recent_shapes: crate::Memo<5, u32>,
    pub(crate) globals: Vec<Global>,
    /// By global. Empty for all but defined functions.
    pub(crate) bodies: Vec<Frozen>,
    /// By global.
    pub(crate) intrinsics: Vec<Intrinsic>,
    /// A bit for each kind among them.
    pub(crate) declared_intrinsics: u128,
    /// The declared intrinsics, by name.
    pub(crate) intrinsic_ids: FxHashMap<Box<[u8]>, GlobalId>,
    /// The function that a task works on, and the first global that the task may have added.
    pub(crate) confinement: Option<(GlobalId, GlobalId)>,
    /// A pass fills it for the function passes that follow, and they must keep it true. No format holds it.
    pub unexposed: Unexposed,
}

/// The variables whose address is never stored, passed or returned. Both lists are by global, and may be short.
#[derive(Clone, Debug, Default)]
pub struct Unexposed {
    pub variables: Vec<bool>,
    /// Those that a call of it may access and may write, as bits that several may share. Such a variable has its own
    /// bit in both.
    pub touched: Vec<[u64; 2]>,
}

impl Default for Module {
    fn default() -> Self {
        let mut strings = Strings::default();
        Self {
            source_filename: StrId::EMPTY,
            triple: StrId::EMPTY,
            data_layout: StrId::EMPTY,
            asm: StrId::EMPTY,
            sync_scopes: vec![StrId::EMPTY, strings.add(b"singlethread")],
            strings,
            types: Types::default(),
            attrs: Attributes::default(),
            metadata: Metadata::default(),
            named_metadata: Vec::new(),
            comdats: Vec::new(),
            order: Vec::new(),
            constants: Pool::default(),
            signatures: Pool::default(),
            shapes: Pool::default(),
            recent_shapes: crate::Memo::default(),
            globals: Vec::new(),
            bodies: Vec::new(),
            intrinsics: Vec::new(),
            declared_intrinsics: 0,
            intrinsic_ids: FxHashMap::default(),
            confinement: None,
            unexposed: Default::default(),
        }
    }
}

impl Module {
    pub fn data_layout(&self) -> StrId {
        self.data_layout
    }

    pub fn set_data_layout(&mut self, text: &str) -> Result<(), LayoutError> {
        self.types.set_layout(DataLayout::parse(text)?);
        self.data_layout = self.strings.add(text.as_bytes());
        Ok(())
    }

    /// Adds a global after all others.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let id = self.reserve_global(global);
        self.order.push(id);
        id
    }

    /// Gives a global an id, but no place in `order` yet.
    pub fn reserve_global(&mut self, global: Global) -> GlobalId {
        let id = GlobalId::new(self.globals.len());
        let name = self.strings.get(global.name);
        let intrinsic = Intrinsic::of(name);
        if intrinsic != Intrinsic::None {
            self.intrinsic_ids.insert(name.into(), id);
        }
        self.intrinsics.push(intrinsic);
        self.declared_intrinsics |= 1 << intrinsic as u8;
        self.globals.push(global);
        self.bodies.push(Frozen::default());
        id
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    /// The name is not changed through this: it decides which intrinsic a function is.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        self.assert_may_change(id);
        &mut self.globals[id.index()]
    }

    /// The length of side tables indexed by `GlobalId`.
    pub fn global_count(&self) -> usize {
        self.globals.len()
    }

    pub fn globals_of(&self, kind: GlobalKind) -> impl Iterator<Item = GlobalId> + Clone {
        self.order.iter().copied().filter(move |&id| self.global(id).kind == kind)
    }

    /// The functions that have a body, in order.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> + Clone {
        self.order.iter().copied().filter(|&id| self.has_body(id))
    }

    /// See [`Unexposed`].
    #[inline]
    pub fn is_unexposed(&self, id: GlobalId) -> bool {
        self.unexposed.variables.get(id.index()) == Some(&true)
    }

    pub fn has_body(&self, id: GlobalId) -> bool {
        !self.bodies[id.index()].is_empty()
    }

    pub fn frozen(&self, id: GlobalId) -> &Frozen {
        &self.bodies[id.index()]
    }

    pub fn instruction_count(&self) -> usize {
        self.definitions().map(|id| self.frozen(id).instruction_count()).sum()
    }

    /// The `blockaddress` of the block at `position` in a function's frozen order. The body may be given later.
    pub fn block_address(&mut self, function: GlobalId, position: u32) -> Value {
        let taken = &mut self.bodies[function.index()].taken_blocks;
        let slot = taken.iter().position(|&block| block == position).unwrap_or_else(|| {
            taken.push(position);
            taken.len() - 1
        });
        self.add_constant(self.global(function).ty, Const::BlockAddress { function, slot: slot as u32 })
    }

    /// Gives each `blockaddress` slot of a function its position, for a reader that learns them late.
    pub fn set_taken_blocks(&mut self, function: GlobalId, positions: Vec<u32>) {
        self.bodies[function.index()].taken_blocks = positions;
    }

    /// The index of a synchronization scope. `None` if there are too many.
    pub fn sync_scope(&mut self, name: &[u8]) -> Option<u16> {
        let name = self.strings.add(name);
        let index = self.sync_scopes.iter().position(|&scope| scope == name).unwrap_or_else(|| {
            self.sync_scopes.push(name);
            self.sync_scopes.len() - 1
        });
        index.try_into().ok()
    }

    /// Whether a function itself has this attribute.
    #[inline]
    pub fn has_attr(&self, id: GlobalId, kind: AttrKind) -> bool {
        self.attrs.digest(self.global(id).attrs).has(kind)
    }

    /// Rebuilds one of a function's sets of attributes; see [`AttrList`](crate::AttrList) for the positions.
    pub fn edit_attrs(&mut self, id: GlobalId, position: usize, edit: impl FnOnce(&mut Vec<crate::Attr>)) {
        self.global_mut(id).attrs = self.attrs.edit_set(self.global(id).attrs, position, edit);
    }

    /// The value of an entry in `!llvm.module.flags`.
    pub fn flag(&self, key: &str) -> Option<MdId> {
        let flags = self.named_metadata.iter().find(|named| self.strings.get(named.name) == b"llvm.module.flags")?;
        flags.nodes.iter().find_map(|&flag| match *self.metadata.get(flag).refs {
            [_, name, value] if self.metadata.get(name).as_string() == Some(key.as_bytes()) => Some(value),
            _ => None,
        })
    }

    /// Whether the linker or the loader may pick another definition that behaves differently.
    pub fn is_interposable(&self, id: GlobalId) -> bool {
        let global = self.global(id);
        let is_asked_for = || {
            let flag = self.flag("SemanticInterposition").and_then(|flag| self.metadata.get(flag).as_value());
            flag.is_some_and(|flag| !self.is_zero(flag))
        };
        global.linkage.is_interposable() || global.is_preemptible() && is_asked_for()
    }

    /// A variable's initializer, if it is the one that the program starts with.
    pub fn definitive_init(&self, id: GlobalId) -> Option<Value> {
        self.global(id).definitive_init().filter(|_| !self.is_interposable(id))
    }

    /// The value of a quoted attribute.
    pub fn string_attr(&self, set: AttrSet, key: &str) -> Option<&[u8]> {
        let pairs = self.attrs.set(set).iter().filter(|attr| attr.kind() == AttrKind::String);
        let [_, value] =
            pairs.map(|attr| attr.strings()).find(|&[name, _]| self.strings.get(name) == key.as_bytes())?;
        Some(self.strings.get(value))
    }
}
