//! Carries `dbg_declare` records over to a slot's pieces, and turns them into a `dbg_value` at each assignment.

use irmill_ir::metadata::dwarf;
use irmill_ir::{DebugRecord, Func, Inst, MdId, MdKind, Opcode, RecordId, RecordKind, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A record, and its id unless it was made here and is not in the function yet.
type Declaration = (Option<RecordId>, DebugRecord);

pub(crate) struct Declarations(FxHashMap<Inst, SmallVec<[Declaration; 1]>>);

/// How many typedefs and qualifiers a variable's size is looked for behind.
const MAX_TYPE_DEPTH: usize = 32;

impl Declarations {
    pub fn of(func: &Func) -> Self {
        let mut by_slot = FxHashMap::<Inst, SmallVec<_>>::default();
        for (id, record) in func.all_records().filter(|(_, record)| record.kind == RecordKind::Declare) {
            if let Some(alloca) = func.def(record.value, Opcode::Alloca) {
                by_slot.entry(alloca).or_default().push((Some(id), *record));
            }
        }
        Self(by_slot)
    }

    /// Declares `piece` to hold what the bytes from `start` to `end` of `whole` held.
    pub fn share(&mut self, func: &mut Func, whole: Inst, piece: Inst, start: u64, end: u64) {
        let Some(declarations) = self.0.get(&whole) else { return };
        let shared = declarations.iter().filter_map(|&(_, record)| {
            let mut expression = func.module.metadata.expression(record.expression);
            let [base, size] = expression.fragment.or_else(|| Some([0, variable_bits(func, record.variable)?]))?;
            let (start, end) = (8 * start, size.min(8 * end));
            if !expression.operations.is_empty() || start >= end {
                return None;
            }
            if end - start < size {
                expression.fragment = Some([base + start, end - start]);
            }
            Some((
                None,
                DebugRecord {
                    value: piece.into(),
                    expression: func.module.metadata.add_expression(&expression),
                    ..record
                },
            ))
        });
        let shared = shared.collect();
        self.0.insert(piece, shared);
    }

    /// The records that say that the variables in a slot have this value.
    fn values(&self, func: &Func, alloca: Inst, value: Value) -> SmallVec<[DebugRecord; 1]> {
        // An expression that starts by reading the slot goes on to mean the same; an offset into it does not.
        let first_operation = |record: &DebugRecord| func.module.metadata.get(record.expression).operations().next();
        let records = self.0.get(&alloca).into_iter().flatten().map(|&(_, record)| record);
        let records =
            records.filter(|record| matches!(first_operation(record), None | Some(dwarf::DEREF | dwarf::FRAGMENT)));
        records.map(|record| DebugRecord { kind: RecordKind::Value, value, ..record }).collect()
    }

    #[inline]
    pub fn describe_store(&self, func: &mut Func, alloca: Inst, store: Inst) {
        if !self.0.is_empty() {
            self.values(func, alloca, func.operand(store, 0))
                .into_iter()
                .for_each(|record| func.add_record(store, record));
        }
    }

    pub fn describe_phi(&self, func: &mut Func, alloca: Inst, phi: Inst) {
        if self.0.contains_key(&alloca)
            && let Some(first) = func.insertion_point(func.block_of(phi))
        {
            self.values(func, alloca, phi.into()).into_iter().for_each(|record| func.add_record_first(first, record));
        }
    }

    pub fn forget(&mut self, func: &mut Func, alloca: Inst) {
        if !self.0.is_empty() {
            self.0.remove(&alloca).into_iter().flatten().filter_map(|(id, _)| id).for_each(|id| func.drop_record(id));
        }
    }

    /// Puts in the records of the pieces that stay in memory.
    pub fn restore(self, func: &mut Func) {
        for (alloca, declarations) in self.0 {
            for (_, record) in declarations.into_iter().filter(|(id, _)| id.is_none()) {
                let after = func.next(alloca).expect("a block ends in a terminator");
                func.add_record(after, record);
            }
        }
    }
}

fn variable_bits(func: &Func, variable: MdId) -> Option<u64> {
    let metadata = &func.module.metadata;
    let base_type =
        |&ty: &MdId| Some(metadata.get(ty)).filter(|ty| ty.kind == MdKind::DerivedType)?.field_ref("baseType").get();
    let types = std::iter::successors(metadata.get(variable).field_ref("type").get(), base_type).take(MAX_TYPE_DEPTH);
    types
        .filter_map(|ty| func.as_int(metadata.get(metadata.get(ty).field_ref("size")).as_value()?)?.to_u64())
        .find(|&bits| bits != 0)
}
