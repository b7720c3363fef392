//! The module's own records: its target, comdats and globals.

use irmill_ir::{ComdatId, GlobalId, StrId, Value};

use super::Writer;
use super::numbering::Numbering;
use crate::format::codes::module as record;
use crate::format::globals::{EXPLICIT_TYPE, LAYOUTS, Slot};

#[derive(Default)]
struct Tables {
    sections: Numbering<StrId>,
    gc_names: Numbering<StrId>,
    comdats: Numbering<ComdatId>,
    /// Where the names of comdats lie in the string table. Most are those of globals too.
    offsets: rustc_hash::FxHashMap<StrId, u64>,
}

/// The names of globals, end to end.
#[derive(Default)]
pub struct StringTable<'a> {
    pub parts: Vec<&'a [u8]>,
    len: u64,
}

impl Writer<'_> {
    /// Returns the globals in the order of their numbers.
    pub(super) fn number_globals(&mut self) -> Vec<GlobalId> {
        let module = self.module;
        let globals: Vec<_> = LAYOUTS.iter().flat_map(|layout| module.globals_of(layout.kind)).collect();
        self.values.number_globals(&globals);
        for &id in &globals {
            for constant in module.held_constants(id) {
                self.values.note(constant);
            }
        }
        globals
    }

    pub(super) fn globals(&mut self, globals: &[GlobalId]) {
        let (module, mut tables) = (self.module, Tables::default());
        for (code, text) in
            [(record::TRIPLE, module.triple), (record::DATA_LAYOUT, module.data_layout()), (record::ASM, module.asm)]
        {
            if text != StrId::EMPTY {
                self.out.text_record(code, module.strings.get(text));
            }
        }
        self.out.text_record(record::SOURCE_FILENAME, module.strings.get(module.source_filename));
        for global in globals.iter().map(|&id| module.global(id)) {
            tables.sections.optional_number(global.section);
            tables.gc_names.optional_number(global.gc);
            tables.comdats.optional_number(global.comdat);
        }
        for (code, names) in [(record::SECTION, &tables.sections), (record::GC, &tables.gc_names)] {
            names.keys().iter().for_each(|&name| self.out.text_record(code, module.strings.get(name)));
        }
        for comdat in tables.comdats.keys().iter().map(|id| module.comdats[id.index() - 1]) {
            tables.offsets.insert(comdat.name, self.string_table.len);
            self.push_new_name(comdat.name);
            self.push(comdat.kind as u8);
            self.emit_plain(record::COMDAT);
        }
        for &id in globals {
            self.global(id, &mut tables);
        }
    }

    fn push_new_name(&mut self, name: StrId) {
        let text = self.module.strings.get(name);
        self.fields.extend([if text.is_empty() { 0 } else { self.string_table.len }, text.len() as u64]);
        self.string_table.parts.push(text);
        self.string_table.len += text.len() as u64;
    }

    fn global(&mut self, id: GlobalId, tables: &mut Tables) {
        let (module, global) = (self.module, self.module.global(id));
        let layout = LAYOUTS.iter().find(|layout| layout.kind == global.kind).expect("a layout for every kind");
        match tables.offsets.get(&global.name) {
            Some(&offset) => self.fields.extend([offset, module.strings.get(global.name).len() as u64]),
            None => self.push_new_name(global.name),
        }
        let space = u64::from(module.types.space(global.ty));
        for &slot in layout.slots {
            let optional =
                |constant: Value| constant.get().map_or(0, |constant| u64::from(self.values.number(constant)) + 1);
            let field: u64 = match slot {
                Slot::ValueType => self.types.number(module, global.value_type).into(),
                Slot::ConstantAndSpace => u64::from(global.is_constant) | EXPLICIT_TYPE | space << 2,
                Slot::Space => space,
                Slot::CallingConvention => global.calling_convention.into(),
                Slot::IsDeclaration => (!module.has_body(id)).into(),
                Slot::Target => self.values.number(global.init).into(),
                Slot::Initializer => optional(global.init),
                Slot::Prologue => optional(global.prologue),
                Slot::Prefix => optional(global.prefix),
                Slot::Personality => optional(global.personality),
                Slot::Linkage => global.linkage as u64,
                Slot::Align => global.align_code.into(),
                Slot::Section => tables.sections.optional_number(global.section).into(),
                Slot::Gc => tables.gc_names.optional_number(global.gc).into(),
                Slot::Comdat => tables.comdats.optional_number(global.comdat).into(),
                Slot::Attributes => self.attribute_lists.optional_number(global.attrs).into(),
                Slot::Visibility => global.visibility as u64,
                Slot::ThreadLocal => global.thread_local as u64,
                Slot::UnnamedAddr => global.unnamed_addr as u64,
                Slot::ExternallyInitialized => global.externally_initialized.into(),
                Slot::DllStorage => global.dll_storage as u64,
                Slot::DsoLocal => (global.dso_local && !global.is_always_dso_local()).into(),
                Slot::Sanitizers => global.sanitizers.0.into(),
                Slot::CodeModel => global.code_model.into(),
                Slot::Partition => {
                    self.push_new_name(global.partition);
                    continue;
                }
            };
            self.push(field);
        }
        let used = self.fields.iter().rposition(|&field| field != 0).map_or(0, |last| last + 1);
        self.fields.truncate(used.max(2 + layout.required));
        self.emit_plain(layout.code);
    }
}
