//! Constant tables that are small enough to be looked up with a shuffle. See [`Table`].

use irmill_analysis::fold::load_constant_at;
use irmill_analysis::pointers::{as_gep, object_size};
use irmill_analysis::solver::value_range;
use irmill_ir::{Const, Func, GepStep, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::widen::{Built, Widener};
use crate::vectorize::graph::{Op, Place};
use crate::vectorize::target::{lane_bits, lane_bytes};

/// The entries that one shuffle chooses among, if they are bytes and if they have 32 bits.
const BYTE_ENTRIES: u32 = 16;
const WORD_ENTRIES: u32 = 8;

#[derive(Clone, Copy)]
pub struct Table {
    index: Value,
    /// The entries as a constant vector of bytes, and of 32-bit lanes, where they fit.
    bytes: Option<Value>,
    words: Option<Value>,
}

impl Table {
    pub fn read_by(func: &mut Func, load: Inst) -> Option<Self> {
        let (head, operands) = as_gep(func, func.operand(func.def(load.into(), Opcode::Load)?, 0))?;
        let (global, ty) = (operands[0], func.ty(load));
        let size = lane_bytes(ty).filter(|_| ty != TypeId::PTR && ty != TypeId::DOUBLE)?;
        if !func.module.global(global.as_global()?).is_constant {
            return None;
        }
        let mut index = None;
        for step in func.module.gep_steps(head.element(), &operands[1..]) {
            match step? {
                GepStep::Field(0) => {}
                GepStep::Scaled(zero, _) if func.as_int(zero).is_some_and(|zero| zero.is_zero()) => {}
                GepStep::Scaled(own, scale) if scale == size as u64 && index.is_none() => index = Some(own),
                _ => return None,
            }
        }
        let index = index.filter(|&index| lane_bits(func.ty(index)) >= 32)?;
        // An iteration that does the load stays within the table.
        let highest =
            value_range(func, index).filter(|range| !range.is_empty()).map_or(i128::MAX, |range| range.bounds(true)[1]);
        let count = i128::from(object_size(func, global)? / size as u64).min(highest.saturating_add(1));
        if !(1..=BYTE_ENTRIES.into()).contains(&count) {
            return None;
        }
        let read_as = if ty == TypeId::FLOAT { TypeId::I32 } else { ty };
        let entries = (0..count as i64).map(|entry| {
            let value = load_constant_at(func, global, entry * size, read_as)?;
            func.as_int(value)?.to_u64()
        });
        let entries: SmallVec<[u64; 16]> = entries.collect::<Option<_>>()?;
        let [bytes, words] = [(TypeId::I8, BYTE_ENTRIES), (TypeId::I32, WORD_ENTRIES)].map(|(lane, lanes)| {
            let fits = entries.len() <= lanes as usize && entries.iter().all(|entry| entry >> lane_bits(lane) == 0);
            fits.then(|| {
                let entry = |at| func.module.int(lane, entries.get(at).copied().unwrap_or(0).into());
                let padded: SmallVec<[Value; 16]> = (0..lanes as usize).map(entry).collect();
                let ty = func.module.types.vector(lane, lanes);
                func.module.add_constant(ty, Const::Aggregate(&padded))
            })
        });
        Some(Self { index, bytes, words })
    }
}

impl Widener<'_, '_> {
    /// A load from a table in all lanes, if a shuffle can do it. One that would be out of bounds gives any value.
    pub fn look_up(&mut self, table: Table, ty: TypeId, place: Place) -> Option<Built> {
        let bytes = table.bytes.filter(|_| self.lanes >= BYTE_ENTRIES).map(|bytes| (bytes, TypeId::I8, BYTE_ENTRIES));
        let words = table.words.filter(|_| self.lanes >= 4).map(|words| (words, TypeId::I32, WORD_ENTRIES));
        let choice = if lane_bits(ty) < 32 { bytes.or(words) } else { words.or(bytes) };
        let (entries, lane, count) = choice.filter(|_| self.target.has_avx2)?;
        Some(self.wide(table.index).map(|index| {
            let graph = &mut self.graph;
            let entries = graph.add(Op::Value(entries), lane, count, &[], Place::Setup);
            let index = graph.cast(Opcode::Trunc, index, lane, place);
            let found = graph.add_like(index, Op::Lookup, &[entries, index], place);
            let integer = if ty == TypeId::FLOAT { TypeId::I32 } else { ty };
            let found = graph.cast(
                if lane_bits(ty) < lane_bits(lane) { Opcode::Trunc } else { Opcode::ZExt },
                found,
                integer,
                place,
            );
            graph.cast(Opcode::BitCast, found, ty, place)
        }))
    }
}
