//! Checks that every record of an image is whole, and that every id in it lies within its table.

use bytemuck::cast_slice;

use super::ImageError;
use crate::constants::tags;
use crate::metadata::schema::FieldType;
use crate::value::SHIFT;
use crate::{
    Attr, AttrForm, AttrKind, AttrSet, Const, Frozen, Global, GlobalKind, Head, Md, MdKind, Module, Opcode, Ordering,
    Pool,
};
use crate::{Predicate, RecordKind, RmwOp, Strings, TailKind, TypeId, TypeKind, Types, Value};

type Check = Result<(), ImageError>;

fn require(holds: bool, what: &'static str) -> Check {
    if holds { Ok(()) } else { Err(ImageError::Malformed(what)) }
}

fn records<T: bytemuck::Pod>(pool: &Pool<T>) -> impl Iterator<Item = &[T]> {
    let (spans, items) = pool.parts();
    spans.iter().map(|&[start, end]| &items[start as usize..end as usize])
}

#[inline]
fn all_below(ids: &[u32], count: u32) -> bool {
    ids.iter().fold(true, |all, &id| all & (id < count))
}

/// A length in bytes, and enough words for them.
fn holds_bytes(words: &[u32]) -> bool {
    words.split_first().is_some_and(|(&len, rest)| len.div_ceil(4) as usize == rest.len())
}

pub fn check_types(pool: &Pool<u32>, strings: &Strings) -> Check {
    let is_string = |id: u32| (id as usize) < strings.count();
    let is_whole = |(id, record): (u32, &[u32])| {
        let (&kind, rest) = record.split_first()?;
        let parts = match (TypeKind::from_code(kind.into())?, rest) {
            (TypeKind::Int, [1..=0x80_0000]) | (TypeKind::Ptr, [_]) => &[],
            (TypeKind::Vector | TypeKind::ScalableVector, [_, lane @ ..]) | (TypeKind::Array, [_, _, lane @ ..])
                if lane.len() == 1 =>
            {
                lane
            }
            (TypeKind::Struct, [_, fields @ ..]) => fields,
            (TypeKind::NamedStruct, &[name, _, _, ref fields @ ..]) if is_string(name) => fields,
            (TypeKind::Function, [_, parts @ ..]) if !parts.is_empty() => parts,
            (TypeKind::Target, &[name, count, ref rest @ ..]) if is_string(name) => rest.get(..count as usize)?,
            (_, []) if id <= TypeId::X86_AMX.0 => &[],
            _ => return None,
        };
        all_below(parts, id).then_some(())
    };
    let builtin = Types::default();
    let has_builtins = records(pool).take(builtin.count()).eq(records(builtin.pool()));
    require(has_builtins && (0..).zip(records(pool)).all(|entry| is_whole(entry).is_some()), "types")
}

pub fn check_attr_pools(sets: &Pool<Attr>, lists: &Pool<AttrSet>) -> Check {
    let attrs: &[[u32; 3]] = cast_slice(sets.parts().1);
    require(attrs.iter().all(|attr| AttrKind::from_code(attr[0].into()).is_some()), "attributes")?;
    require(!sets.is_empty() && all_below(cast_slice(lists.parts().1), sets.len() as u32), "attributes")
}

/// For each tag of a [`Value`], the first word that is allowed and how many are.
#[derive(Clone, Copy, Default)]
struct Values([[u32; 2]; 8]);

impl Values {
    fn with(mut self, first: Value, count: u32) -> Self {
        self.0[(first.0 >> SHIFT) as usize] = [first.0, count];
        self
    }

    #[inline]
    fn has(&self, word: u32) -> bool {
        let [first, count] = self.0[(word >> SHIFT) as usize];
        word.wrapping_sub(first) < count
    }

    #[inline]
    fn has_all(&self, words: &[u32]) -> bool {
        words.iter().fold(true, |all, &word| all & self.has(word))
    }

    fn or_none(self) -> Self {
        self.with(Value::NONE, 1)
    }
}

/// A module, and the lengths of its tables.
struct Bounds<'m> {
    module: &'m Module,
    strings: u32,
    types: u32,
    nodes: u32,
    attachments: u32,
    attr_lists: u32,
    globals: u32,
    constants: Values,
}

pub fn check_ids(module: &Module) -> Check {
    let ((sets, lists), (nodes, attachments, kind_names)) = (module.attrs.pools(), module.metadata.pools());
    let globals = module.global_count() as u32;
    let last_small = Value::try_small(TypeId::I128, -1).expect("a small integer");
    let bounds = Bounds {
        module,
        strings: module.strings.count() as u32,
        types: module.types.count() as u32,
        nodes: nodes.len() as u32,
        attachments: attachments.len() as u32,
        attr_lists: lists.len() as u32,
        globals,
        constants: Values::default()
            .with(crate::GlobalId(0).into(), globals)
            .with(Value::pooled(0), module.constant_count() as u32)
            .with(Value::FALSE, last_small.0 - Value::FALSE.0 + 1),
    };
    let starts_empty = [
        records(&module.strings.0).next().map(<[_]>::len),
        records(sets).next().map(<[_]>::len),
        records(lists).next().map(<[_]>::len),
        records(attachments).next().map(<[_]>::len),
    ];
    require(starts_empty == [Some(0); 4] && records(nodes).next() == Some(&[MdKind::Null as u32]), "tables")?;
    require(module.sync_scopes.len() >= 2, "synchronization scopes")?;
    let settings =
        [module.source_filename, module.triple, module.asm].into_iter().chain(module.sync_scopes.iter().copied());
    let names =
        module.comdats.iter().map(|comdat| comdat.name).chain(module.named_metadata.iter().map(|named| named.name));
    require(settings.chain(names).all(|name| name.0 < bounds.strings), "names")?;
    require(records(&module.constants).all(|record| bounds.is_constant(record)), "constants")?;
    require(sets.parts().1.iter().all(|&attr| bounds.is_attr(attr)), "attributes")?;
    require(records(&module.signatures).all(|record| bounds.is_signature(record)), "signatures")?;
    require(records(nodes).skip(1).all(|record| bounds.is_node(record)), "metadata nodes")?;
    require(
        module.named_metadata.iter().all(|named| all_below(cast_slice(&named.nodes), bounds.nodes)),
        "metadata nodes",
    )?;
    let mut pairs = attachments.parts().1.iter();
    require(
        pairs.all(|pair| pair.kind.index() < kind_names.len() && (1..bounds.nodes).contains(&pair.node.0)),
        "attachments",
    )?;
    require(
        all_below(cast_slice(&module.order), globals) && module.globals.iter().all(|global| bounds.is_global(global)),
        "globals",
    )?;
    require(module.present_globals().iter().filter(|&&is| is).count() == module.order.len(), "globals")?;
    require(module.shapes.is_dense(), "instructions")?;
    let operand_counts: Option<Vec<u32>> = records(&module.shapes).map(|shape| bounds.operand_count(shape)).collect();
    let operand_counts = operand_counts.ok_or(ImageError::Malformed("instructions"))?;
    let mut bodies = module.globals.iter().zip(&module.bodies).filter(|(_, body)| !body.is_empty());
    require(bodies.all(|(global, body)| bounds.check_body(global, body, &operand_counts).is_some()), "function bodies")
}

impl Bounds<'_> {
    fn is_constant(&self, record: &[u32]) -> bool {
        let &[tag, ty, ref rest @ ..] = record else { return false };
        let has_width = |kind: fn(TypeKind) -> bool| {
            let (types, ty) = (&self.module.types, TypeId(ty));
            kind(types.kind(ty)) && rest.len() == types.scalar_bits(ty).div_ceil(32) as usize
        };
        ty < self.types
            && match (tag, rest) {
                (tags::INT, _) => has_width(|kind| kind == TypeKind::Int),
                (tags::FLOAT, _) => has_width(TypeKind::is_float),
                (tags::ZERO | tags::UNDEF | tags::POISON, []) => true,
                (tags::AGGREGATE | tags::PTR_AUTH, parts) => self.constants.has_all(parts),
                (tags::DATA, _) => holds_bytes(rest),
                (tags::EXPR, &[first, extra, low, high, ref operands @ ..]) => {
                    let has_range = [low, high] == [0, 0] || self.constants.has_all(&[low, high]);
                    self.is_head([first, ty, extra]) && has_range && self.constants.has_all(operands)
                }
                (tags::BLOCK_ADDRESS, &[id, _]) | (tags::DSO_LOCAL_EQUIVALENT | tags::NO_CFI, &[id]) => {
                    id < self.globals
                }
                (tags::INLINE_ASM, &[ty, text, constraints, _]) => {
                    ty < self.types && all_below(&[text, constraints], self.strings)
                }
                _ => false,
            }
    }

    fn is_head(&self, [first, ty, extra]: [u32; 3]) -> bool {
        let Some(op) = Opcode::from_code((first & 255).into()) else { return false };
        let detail = u64::from(Head::from_words([first, ty, extra]).detail);
        let is_ordering = |shift: u32| Ordering::from_code((extra >> shift & 15).into()).is_some();
        ty < self.types
            && match op {
                Opcode::None => false,
                Opcode::ICmp | Opcode::FCmp => Predicate::from_code(detail).is_some(),
                Opcode::Alloca | Opcode::Gep => extra < self.types && detail < 64,
                Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => {
                    let has_scope = (extra >> 16) < self.module.sync_scopes.len() as u32;
                    let has_operation = RmwOp::from_code((extra >> 8 & 255).into()).is_some();
                    is_ordering(0) && is_ordering(4) && has_operation && has_scope && detail < 64
                }
                _ if op.is_call() => {
                    (extra as usize) < self.module.signature_count() && TailKind::from_code(detail).is_some()
                }
                _ => true,
            }
    }

    fn is_attr(&self, attr: Attr) -> bool {
        let [first, second] = attr.constants().map(|value| value.0);
        match attr.kind().form() {
            AttrForm::Flag | AttrForm::Int => true,
            AttrForm::Type => first < self.types,
            AttrForm::Range => self.constants.has_all(&[first, second]),
            AttrForm::RangeList => self.constants.has(first),
            AttrForm::String => all_below(&[first, second], self.strings),
        }
    }

    fn is_signature(&self, record: &[u32]) -> bool {
        let &[ty, _, attrs, ref bundles @ ..] = record else { return false };
        let has_bundles = bundles.chunks(2).all(|bundle| matches!(*bundle, [tag, _] if tag < self.strings));
        ty < self.types && attrs < self.attr_lists && has_bundles
    }

    #[inline]
    fn is_node(&self, record: &[u32]) -> bool {
        let Some(node) = Md::try_from_record(record) else { return false };
        all_below(cast_slice(node.refs), self.nodes)
            && match node.kind {
                // Only the first node is null.
                MdKind::Null => false,
                MdKind::Location => node.refs.first().is_some_and(|&scope| scope != crate::MdId::NULL),
                MdKind::String => holds_bytes(node.words),
                MdKind::Value => matches!(*node.words, [value] if self.constants.has(value)),
                MdKind::Enumerator | MdKind::FixedPointType => node.fields().all(|(field, content)| {
                    field.ty != FieldType::BigInt || content == 0 || self.is_int(content as u32)
                }),
                _ => true,
            }
    }

    fn is_int(&self, word: u32) -> bool {
        self.constants.has(word) && matches!(self.module.constant(Value(word)), Some(Const::Int(_) | Const::WideInt(_)))
    }

    fn is_global(&self, global: &Global) -> bool {
        let constants = [global.init, global.prefix, global.prologue, global.personality];
        all_below(&[global.section.0, global.partition.0, global.gc.0], self.strings)
            && all_below(&[global.ty.0, global.value_type.0], self.types)
            && self.constants.or_none().has_all(cast_slice(&constants))
            && global.comdat.index() <= self.module.comdats.len()
            && global.attachments.0 < self.attachments
            && global.attrs.0 < self.attr_lists
    }

    /// `None` unless the shape is whole.
    fn operand_count(&self, shape: &[u32]) -> Option<u32> {
        let &[first, ty, extra, operands, attachments] = shape else { return None };
        (self.is_head([first, ty, extra]) && attachments < self.attachments).then_some(operands)
    }

    /// Follows the layout that `body/frozen.rs` describes.
    fn check_body(&self, global: &Global, body: &Frozen, operand_counts: &[u32]) -> Option<()> {
        let (_, params, _) =
            self.module.types.signature(global.value_type).filter(|_| global.kind == GlobalKind::Function)?;
        let (&[blocks, insts, operands, _, has_locations @ 0..=1, has_names @ 0..=1], mut rest) =
            body.words.split_first_chunk()?
        else {
            return None;
        };
        let mut column = |len: u64| rest.split_off(..usize::try_from(len).ok()?);
        let (block_ends, shapes, operands) = (column(blocks.into())?, column(insts.into())?, column(operands.into())?);
        let locals = params.len() as u64 + u64::from(insts) + u64::from(blocks);
        let (locations, names) = (column((has_locations * insts).into())?, column(u64::from(has_names) * locals)?);

        let args = params.len() as u32;
        let values = (self.constants.with(Value::arg(0), args).with(crate::Inst(args).into(), insts))
            .with(crate::Block(0).into(), blocks)
            .with(crate::MdId(1).into(), self.nodes - 1);
        let counted =
            shapes.iter().try_fold(0, |sum, &shape| Some(sum + *operand_counts.get(shape as usize)? as usize))?;
        let is_whole = block_ends.first() > Some(&0)
            && block_ends.is_sorted_by(|earlier, later| earlier < later)
            && block_ends.last() == Some(&insts)
            && counted == operands.len()
            && values.has_all(operands)
            && all_below(locations, self.nodes)
            && all_below(names, self.strings)
            && all_below(body.taken_blocks(), blocks);
        is_whole.then(|| self.check_records(rest, args..args + insts, values.or_none()))?
    }

    fn check_records(&self, mut words: &[u32], rows: std::ops::Range<u32>, values: Values) -> Option<()> {
        while !words.is_empty() {
            let &[before, form, variable, expression, location, value] = words.split_off(..6)? else { return None };
            let list = words.split_off(..(form >> 8).saturating_sub(1) as usize)?;
            let mut is_whole = rows.contains(&before) && all_below(&[variable, expression, location], self.nodes);
            if RecordKind::from_code((form & 255).into())? == RecordKind::Assign {
                let &[id, address, expression] = words.split_off(..3)? else { return None };
                is_whole &= all_below(&[id, expression], self.nodes) && values.has(address);
            }
            if !is_whole || !values.has(value) || !values.has_all(list) {
                return None;
            }
        }
        Some(())
    }
}
