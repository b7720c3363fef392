//! Which globals name which, and the removal of those that none names.

use crate::{
    Attachments, Body, Bump, ComdatId, Const, ConstExpr, Frozen, Global, GlobalId, GlobalKind, Linkage, Module,
};
use crate::{Value, metadata::Draft};

/// Finds the globals that constants are built from. Each pooled constant is entered once in the walk's life.
pub struct ConstantWalk {
    seen: Vec<bool>,
    work: Vec<Value>,
}

impl ConstantWalk {
    pub fn new(module: &Module) -> Self {
        Self { seen: vec![false; module.constant_count()], work: Vec::new() }
    }

    /// Any value may be given. A global is reported each time.
    #[inline]
    pub fn visit(&mut self, module: &Module, value: Value, mut found: impl FnMut(GlobalId)) {
        match (value.as_global(), value.as_pooled()) {
            (Some(id), _) => found(id),
            (_, Some(id)) if !self.seen[id as usize] => self.enter(module, value, &mut found),
            _ => {}
        }
    }

    fn enter(&mut self, module: &Module, root: Value, found: &mut impl FnMut(GlobalId)) {
        self.work.push(root);
        while let Some(value) = self.work.pop() {
            if value.as_pooled().is_none_or(|id| !std::mem::replace(&mut self.seen[id as usize], true)) {
                module.global_named_by(value).into_iter().for_each(&mut *found);
                self.work.extend(module.constant_parts(value).iter().filter(|part| part.as_small().is_none()));
            }
        }
    }
}

impl Module {
    /// The global that a constant is, or names other than through its parts.
    fn global_named_by(&self, value: Value) -> Option<GlobalId> {
        match self.constant(value)? {
            Const::Global(id) | Const::DsoLocalEquivalent(id) | Const::NoCfi(id) => Some(id),
            Const::BlockAddress { function, .. } => Some(function),
            _ => None,
        }
    }

    /// The constants that a global holds outside a function's body. Some may be `Value::NONE`.
    pub fn held_constants(&self, id: GlobalId) -> [Value; 4] {
        let Global { init, prefix, prologue, personality, .. } = *self.global(id);
        [init, prefix, prologue, personality]
    }

    /// Every global and pooled constant that a global's definition names, debug records aside, among other values.
    #[inline]
    pub fn references(&self, id: GlobalId) -> impl Iterator<Item = Value> {
        self.held_constants(id).into_iter().chain(self.frozen(id).table_operands().iter().copied())
    }

    /// Every value that the debug records of a global name. Some may be `Value::NONE`.
    pub(crate) fn recorded_values(&self, id: GlobalId) -> impl Iterator<Item = Value> {
        self.has_body(id).then(|| self.columns(id)).into_iter().flat_map(|columns| {
            columns.records().flat_map(move |(_, record)| {
                let listed = record.list.map_or(&[][..], |list| columns.record_list(list));
                listed.iter().copied().chain([record.value, record.address])
            })
        })
    }

    /// By global, whether it belongs to the module. One that was removed keeps its id.
    pub fn present_globals(&self) -> Vec<bool> {
        let mut present = vec![false; self.global_count()];
        self.order.iter().for_each(|id| present[id.index()] = true);
        present
    }

    /// Makes a function or variable an external declaration. No `blockaddress` may name it.
    pub fn drop_definition(&mut self, id: GlobalId) {
        self.bodies[id.index()] = Frozen::default();
        let global = self.global_mut(id);
        (global.linkage, global.comdat, global.attachments) = (Linkage::External, ComdatId::NONE, Attachments::NONE);
        [global.init, global.prefix, global.prologue, global.personality] = [Value::NONE; 4];
    }

    /// Removes the first variable of each pair, and makes all that named it name the second, which has its type.
    pub fn replace_variables(&mut self, pairs: &[(GlobalId, GlobalId)]) {
        let mut globals: Vec<Value> = (0..self.global_count()).map(|id| GlobalId::new(id).into()).collect();
        let mut live = self.present_globals();
        pairs.iter().for_each(|&(old, new)| (globals[old.index()], live[old.index()]) = (new.into(), false));
        let mut constants = Vec::with_capacity(self.constant_count());
        let map = |constants: &[Value], value: Value| match (value.as_global(), value.as_pooled()) {
            (Some(id), _) => globals[id.index()],
            (_, Some(id)) => constants.get(id as usize).copied().unwrap_or(value),
            _ => value,
        };
        // A constant's parts come before it.
        for value in (0..self.constant_count() as u32).map(Value::pooled) {
            if self.constant_parts(value).iter().all(|&part| map(&constants, part) == part) {
                constants.push(value);
                continue;
            }
            let parts: Vec<Value> = self.constant_parts(value).iter().map(|&part| map(&constants, part)).collect();
            let rebuilt = match self.constant(value) {
                Some(Const::Expr(ConstExpr { head, in_range, .. })) => {
                    Const::Expr(ConstExpr { head, operands: &parts, in_range })
                }
                Some(Const::PtrAuth(_)) => Const::PtrAuth(&parts),
                _ => Const::Aggregate(&parts),
            };
            constants.push(self.add_constant(self.constant_type(value), rebuilt));
        }
        for id in self.order.clone() {
            let held = self.held_constants(id).map(|value| map(&constants, value));
            let global = self.global_mut(id);
            [global.init, global.prefix, global.prologue, global.personality] = held;
            self.bodies[id.index()].map_operands(|value| map(&constants, value));
        }
        self.retain_globals(&live);
    }

    /// Removes the globals that are not `live`, which no live one names. Debug information that names one gets poison.
    pub fn retain_globals(&mut self, live: &[bool]) {
        let dead: Vec<GlobalId> = self.order.extract_if(.., |id| !live[id.index()]).collect();
        if dead.is_empty() {
            return;
        }
        self.intrinsic_ids.retain(|_, id| live[id.index()]);
        for id in dead {
            // The table of constants may still hold a `blockaddress`, which must stay valid.
            if self.global(id).kind == GlobalKind::Function && self.frozen(id).taken_blocks().is_empty() {
                self.drop_definition(id);
            }
        }
        // A constant's parts come before it.
        let mut stale = Vec::with_capacity(self.constant_count());
        let is_stale = |stale: &[bool], value: Value| match value.as_pooled() {
            Some(id) => stale.get(id as usize) == Some(&true),
            None => value.as_global().is_some_and(|id| !live[id.index()]),
        };
        for value in (0..self.constant_count() as u32).map(Value::pooled) {
            let names_dead = self.global_named_by(value).is_some_and(|id| !live[id.index()]);
            stale.push(names_dead || self.constant_parts(value).iter().any(|&part| is_stale(&stale, part)));
        }
        self.poison_debug_uses(|value| is_stale(&stale, value));
    }

    fn poison_debug_uses(&mut self, is_stale: impl Fn(Value) -> bool) {
        for node in self.metadata.constant_nodes() {
            if let Some(value) = self.metadata.get(node).as_value().filter(|&value| is_stale(value)) {
                let poison = self.poison(self.constant_type(value));
                self.metadata.define(node, Draft::value(poison));
            }
        }
        let mut arena = Bump::new();
        let names_stale = |&id: &GlobalId| self.recorded_values(id).any(&is_stale);
        for id in self.definitions().filter(|&id| self.frozen(id).has_records()).filter(names_stale).collect::<Vec<_>>()
        {
            arena.reset();
            let mut body = Body::thaw(self, id, &arena);
            let records = body.all_records().filter(|(_, record)| body.record_values(record).any(&is_stale));
            let records: Vec<_> = records.map(|(record, _)| record).collect();
            for &record in &records {
                body.map_record(record, |value| match is_stale(value) {
                    true => self.poison(self.constant_type(value)),
                    false => value,
                });
            }
            body.freeze(self);
        }
    }
}
