//! Calls of `llvm.dbg.*`, which became debug records in LLVM 19.
//!
//! A reader passes a `DIArgList` as a null node, with the list's values after the call's last argument.

use super::UpgradeError;
use crate::metadata::Draft;
use crate::{Body, Bump, DebugRecord, GlobalId, GlobalKind, Inst, Intrinsic, MdId, Module, Opcode, RecordKind};
use crate::{MdKind, TypeId, Value};

/// Until LLVM 17, this was `llvm.dbg.value` with a load at the end of its expression.
const ADDRESS: &[u8] = b"llvm.dbg.addr";

/// The kind of record that calls of this function stand for.
pub fn debug_intrinsic(module: &Module, id: GlobalId) -> Option<RecordKind> {
    let global = module.global(id);
    if module.intrinsic(id) != Intrinsic::Other || global.kind != GlobalKind::Function {
        return None;
    }
    let kind = match module.strings.get(global.name) {
        b"llvm.dbg.value" | ADDRESS => RecordKind::Value,
        b"llvm.dbg.declare" => RecordKind::Declare,
        b"llvm.dbg.assign" => RecordKind::Assign,
        b"llvm.dbg.label" => RecordKind::Label,
        _ => return None,
    };
    let expected = (TypeId::VOID, &[TypeId::METADATA; 6][..argument_count(kind)], false);
    (module.types.signature(global.value_type) == Some(expected)).then_some(kind)
}

fn argument_count(kind: RecordKind) -> usize {
    match kind {
        RecordKind::Label => 1,
        RecordKind::Assign => 6,
        _ => 3,
    }
}

pub fn upgrade(module: &mut Module) -> Result<(), UpgradeError> {
    let mut retired = vec![];
    for &id in &module.order {
        if let Some(kind) = debug_intrinsic(module, id) {
            retired.resize(module.global_count(), None);
            retired[id.index()] = Some(kind);
        }
    }
    if retired.is_empty() {
        return Ok(());
    }
    let kind_of = |value: Value| retired[value.as_global()?.index()];
    let is_retired = |value: Value| kind_of(value).is_some();
    let misuse = || UpgradeError("an `llvm.dbg` intrinsic is used other than in a call with its own arguments".into());
    let mut arena = Bump::new();
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let mut body = Body::thaw(module, id, &arena);
        for inst in (body.args().len()..body.rows()).map(Inst::new) {
            let operands = body.operands(inst);
            let kind = operands.first().and_then(|&callee| kind_of(callee)).filter(|_| body.op(inst) == Opcode::Call);
            if operands[usize::from(kind.is_some())..].iter().copied().any(is_retired) {
                return Err(misuse());
            }
            if let Some(kind) = kind {
                let name = operands[0].as_global().map(|callee| module.strings.get(module.global(callee).name));
                let is_address = name == Some(ADDRESS);
                let mut record = record_for(module, &mut body, inst, kind).ok_or_else(misuse)?;
                if is_address {
                    record.expression = with_load(module, record.expression).ok_or_else(misuse)?;
                }
                body.add_record(inst, record);
                body.erase(inst);
            }
        }
        if body.all_records().any(|(_, record)| body.record_values(record).any(is_retired)) {
            return Err(misuse());
        }
        body.freeze(module);
    }
    if values_outside_bodies(module).any(is_retired) {
        return Err(misuse());
    }
    module.order.retain(|id| retired[id.index()].is_none());
    Ok(())
}

fn record_for(module: &Module, body: &mut Body, inst: Inst, kind: RecordKind) -> Option<DebugRecord> {
    let call = body.call_in(module, inst);
    let (args, listed) = call.args.split_at_checked(argument_count(kind)).filter(|_| call.function.is_some())?;
    let node = |index: usize| args[index].as_meta()?.get();
    let unwrapped =
        |index: usize| node(index).and_then(|node| module.metadata.get(node).as_value()).unwrap_or(args[index]);
    let location = body.notes(inst).location;
    if kind == RecordKind::Label {
        return Some(DebugRecord::new(kind, Value::NONE, node(0)?, MdId::NULL, location));
    }
    let mut record = DebugRecord::new(kind, unwrapped(0), node(1)?, node(2)?, location);
    if kind == RecordKind::Assign {
        (record.assign_id, record.address, record.address_expression) = (node(3)?, unwrapped(4), node(5)?);
    }
    if record.value == MdId::NULL.into() {
        let listed = listed.to_vec();
        (record.value, record.list) = (Value::NONE, Some(body.add_record_list(&listed)));
    }
    Some(record)
}

/// The expression with `DW_OP_deref` after its operations, but before a fragment.
fn with_load(module: &mut Module, expression: MdId) -> Option<MdId> {
    const DEREF: u64 = 0x06;
    const FRAGMENT: u64 = 0x1000;
    let node = Some(module.metadata.get(expression)).filter(|node| node.kind == MdKind::Expression)?;
    let mut operations: Vec<u64> = node.operations().collect();
    let fragment = if matches!(operations[..], [.., FRAGMENT, _, _]) { 3 } else { 0 };
    operations.insert(operations.len() - fragment, DEREF);
    Some(module.metadata.add(Draft::expression(operations)))
}

/// Every value that a global, constant or metadata node names.
fn values_outside_bodies(module: &Module) -> impl Iterator<Item = Value> {
    use crate::Const::{BlockAddress, DsoLocalEquivalent, NoCfi};
    let constants = (0..module.constant_count() as u32).map(Value::pooled);
    let named = constants.clone().filter_map(|constant| match module.constant(constant)? {
        BlockAddress { function: id, .. } | DsoLocalEquivalent(id) | NoCfi(id) => Some(id.value()),
        _ => None,
    });
    let wrapped = (0..module.metadata.count()).filter_map(|id| module.metadata.get(MdId::new(id)).as_value());
    let parts = constants.flat_map(|constant| module.constant_parts(constant)).copied();
    module.order.iter().flat_map(|&id| module.held_constants(id)).chain(parts).chain(named).chain(wrapped)
}
