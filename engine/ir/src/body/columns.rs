//! A frozen body as it lies, for code that only walks it from start to end. See [`Module::columns`].

use std::ops::Range;

use bytemuck::cast_slice;

use super::frozen::HEADER;
use super::{DebugRecord, Frozen, RecordKind};
use crate::{Attachments, GlobalId, Head, Inst, MdId, Module, StrId, Transfer, TypeId, Value};

/// All that a frozen instruction is, but for its operands, location and name.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub head: Head,
    pub operand_count: u32,
    pub attachments: Attachments,
}

/// The module's shapes as they lie: five words each, one after another.
#[derive(Clone, Copy)]
pub(crate) struct ShapeTable<'a> {
    /// Those that forks share, and the rest.
    parts: [&'a [[u32; 5]]; 2],
}

impl<'a> ShapeTable<'a> {
    #[inline(always)]
    pub fn words(self, id: u32) -> &'a [u32; 5] {
        let [shared, own] = self.parts;
        own.get((id as usize).wrapping_sub(shared.len())).unwrap_or_else(|| &shared[id as usize])
    }

    #[inline(always)]
    pub fn get(self, id: u32) -> Shape {
        let &[first, ty, extra, operand_count, attachments] = self.words(id);
        Shape { head: Head::from_words([first, ty, extra]), operand_count, attachments: Attachments(attachments) }
    }
}

impl Module {
    /// What each id in [`Columns::shapes`] stands for.
    pub fn shapes(&self) -> Vec<Shape> {
        let table = self.shape_table();
        (0..self.shapes.len() as u32).map(|id| table.get(id)).collect()
    }

    #[inline]
    pub(crate) fn shape_table(&self) -> ShapeTable<'_> {
        ShapeTable { parts: self.shapes.items().map(|words| words.as_chunks().0) }
    }

    /// The function has a body.
    pub fn columns(&self, id: GlobalId) -> Columns<'_> {
        let (_, args, _) = self.types.signature(self.global(id).value_type).expect("a function");
        Columns { args, ..self.frozen(id).columns(args.len()) }
    }
}

#[derive(Clone, Copy)]
pub struct Columns<'a> {
    pub args: &'a [TypeId],
    /// How many instructions lie in and before each block.
    pub block_ends: &'a [u32],
    pub shapes: &'a [u32],
    pub operands: &'a [Value],
    /// By instruction, or empty.
    pub locations: &'a [MdId],
    /// By row and then by block, or empty.
    pub names: &'a [StrId],
    records: &'a [u32],
}

impl Frozen {
    /// All but the types of the arguments, of which there are `args`.
    #[inline]
    pub(super) fn columns(&self, args: usize) -> Columns<'_> {
        let (header, mut rest) = self.words.split_first_chunk::<HEADER>().expect("a function with a body");
        let [blocks, insts, operands, _, has_locations, has_names] = header.map(|word| word as usize);
        let mut column = |len: usize| rest.split_off(..len).expect("a whole column");
        Columns {
            args: &[],
            block_ends: column(blocks),
            shapes: column(insts),
            operands: cast_slice(column(operands)),
            locations: cast_slice(column(has_locations * insts)),
            names: cast_slice(column(has_names * (args + insts + blocks))),
            records: rest,
        }
    }

    /// The body as the target of a transfer holds it.
    pub(crate) fn transferred(&self, args: usize, transfer: &mut Transfer) -> Self {
        let old @ Columns { block_ends, shapes, operands, locations, names, .. } = self.columns(args);
        let mut words = Vec::with_capacity(self.words.len());
        words.extend_from_slice(&self.words[..HEADER + block_ends.len()]);
        words.extend(shapes.iter().map(|&shape| transfer.shape(shape)));
        words.extend(operands.iter().map(|&operand| transfer.value(operand).0));
        words.extend(locations.iter().map(|&location| transfer.node(location).0));
        words.extend(names.iter().map(|&name| transfer.string(name).0));
        for (before, mut record) in old.records() {
            let DebugRecord { variable, expression, location, assign_id, address_expression, .. } = &mut record;
            for id in [variable, expression, location, assign_id, address_expression] {
                *id = transfer.node(*id);
            }
            (record.value, record.address) = (transfer.value(record.value), transfer.value(record.address));
            let listed = record.list.map_or(&[][..], |list| old.record_list(list));
            push_record(&mut words, before, &record, &Vec::from_iter(listed.iter().map(|&one| transfer.value(one))));
        }
        let (taken_blocks, dirty) = (self.taken_blocks.clone(), self.dirty.clone());
        Self { words: words.into(), taken_blocks, dirty, ..Self::default() }
    }
}

impl<'a> Columns<'a> {
    /// The positions of each block's instructions.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let mut start = 0;
        self.block_ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
    }

    /// The shape and operands of each instruction. `shapes` are the module's.
    #[inline(always)]
    pub fn insts<'s>(&self, shapes: &'s [Shape]) -> impl Iterator<Item = (&'s Shape, &'a [Value])> + use<'a, 's> {
        let mut rest = self.operands;
        self.shapes.iter().map(move |&id| {
            let shape = &shapes[id as usize];
            (shape, rest.split_off(..shape.operand_count as usize).expect("a whole column"))
        })
    }

    /// Each debug record in order, with the instruction that it stands before.
    #[inline]
    pub fn records(&self) -> impl Iterator<Item = (Inst, DebugRecord)> + use<'a> {
        let (len, mut rest) = (self.records.len(), self.records);
        std::iter::from_fn(move || {
            let &[before, form, variable, expression, location, value] = rest.split_off(..6)? else { return None };
            let kind = RecordKind::from_code((form & 255).into()).expect("a known kind of record");
            let mut record = DebugRecord::new(kind, Value(value), MdId(variable), MdId(expression), MdId(location));
            if let Some(listed) = (form >> 8).checked_sub(1) {
                record.list = Some([(len - rest.len()) as u32, listed]);
                rest = &rest[listed as usize..];
            }
            if kind == RecordKind::Assign {
                let Some(&[id, address, expression]) = rest.split_off(..3) else { panic!("a whole record") };
                (record.assign_id, record.address, record.address_expression) =
                    (MdId(id), Value(address), MdId(expression));
            }
            Some((Inst(before), record))
        })
    }

    #[inline]
    pub fn record_list(&self, [start, len]: [u32; 2]) -> &'a [Value] {
        cast_slice(&self.records[start as usize..][..len as usize])
    }

    /// A record's listed values, value and address. Those that it lacks are `Value::NONE`.
    #[inline]
    pub fn record_values(&self, record: &DebugRecord) -> impl Iterator<Item = Value> + use<'a> {
        self.record_list(record.list.unwrap_or_default()).iter().copied().chain([record.value, record.address])
    }
}

/// Appends what [`Columns::records`] reads back.
#[inline]
pub(super) fn push_record(words: &mut Vec<u32>, before: Inst, record: &DebugRecord, listed: &[Value]) {
    let form = record.kind as u32 | record.list.map_or(0, |[_, len]| len + 1) << 8;
    words.extend([before.0, form, record.variable.0, record.expression.0, record.location.0, record.value.0]);
    words.extend(listed.iter().map(|value| value.0));
    if record.kind == RecordKind::Assign {
        words.extend([record.assign_id.0, record.address.0, record.address_expression.0]);
    }
}
