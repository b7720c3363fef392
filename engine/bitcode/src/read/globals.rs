//! The records of globals and comdats.

use irmill_ir::{Align, Comdat, ComdatId, ComdatKind, DllStorage, Global, GlobalId, GlobalKind, Linkage, Sanitizers};
use irmill_ir::{StrId, ThreadLocal, TypeId, TypeKind, UnnamedAddr, Visibility};

use super::{Reader, Typed, keyword, numbered, optionally_numbered, undefined};
use crate::error::Result;
use crate::format::globals::{EXPLICIT_TYPE, Layout, Slot};
use crate::stream::Fields;

/// A global's mention of a constant, which comes later in the file.
pub struct Link {
    global: GlobalId,
    slot: Slot,
    number: u64,
}

impl Reader<'_> {
    fn table_string(&mut self, offset: u64, len: u64) -> Result<StrId> {
        if len == 0 {
            return Ok(StrId::EMPTY);
        }
        let text = || self.file.string_table.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(len).ok()?);
        let text = text().ok_or_else(|| fault!("a name lies outside the string table"))?;
        self.spend(len)?;
        Ok(self.module.strings.add(text))
    }

    pub(super) fn comdat(&mut self, mut fields: Fields) -> Result {
        let name = self.table_string(fields.next()?, fields.next()?)?;
        let kind = keyword(ComdatKind::from_code, fields.next()?, "comdat kind")?;
        self.module.comdats.push(Comdat { name, kind });
        Ok(())
    }

    pub(super) fn global(&mut self, layout: &Layout, mut fields: Fields) -> Result {
        let name = self.table_string(fields.next()?, fields.next()?)?;
        ensure!(fields.len() >= layout.required, "the record of a {} is too short", layout.kind.name());
        let (id, mut global) =
            (GlobalId::new(self.module.global_count()), Global::new(layout.kind, name, TypeId::VOID));
        for &slot in layout.slots {
            let Some(field) = fields.optional() else { break };
            match slot {
                Slot::ValueType => global.value_type = numbered(&self.types, field, "type")?,
                Slot::ConstantAndSpace if field & EXPLICIT_TYPE == 0 => {
                    return Err(self.file.too_old("implicit types"));
                }
                Slot::ConstantAndSpace => (global.is_constant, global.ty) = (field & 1 != 0, self.pointer(field >> 2)?),
                Slot::Space => global.ty = self.pointer(field)?,
                Slot::CallingConvention => {
                    ensure!(
                        field <= crate::format::call::CONVENTION_MASK,
                        "calling convention {field} is out of range"
                    );
                    global.calling_convention = field as u16;
                }
                Slot::IsDeclaration => self.awaited.extend((field == 0).then_some(id)),
                Slot::Target => self.global_links.push(Link { global: id, slot, number: field }),
                Slot::Initializer | Slot::Prologue | Slot::Prefix | Slot::Personality => {
                    self.global_links.extend(field.checked_sub(1).map(|number| Link { global: id, slot, number }));
                }
                Slot::Linkage => global.linkage = keyword(linkage, field, "linkage")?,
                Slot::Align => global.align_code = alignment(field)?.map_or(0, |align| align.0 + 1),
                Slot::Section => global.section = optionally_numbered(&self.sections, field, "section")?,
                Slot::Gc => global.gc = optionally_numbered(&self.gc_names, field, "garbage collector")?,
                Slot::Comdat if field > self.module.comdats.len() as u64 => return Err(undefined("comdat", field)),
                Slot::Comdat => global.comdat = ComdatId(field as u32),
                Slot::Attributes => global.attrs = optionally_numbered(&self.attribute_lists, field, "attribute list")?,
                Slot::Visibility => global.visibility = keyword(Visibility::from_code, field, "visibility")?,
                Slot::ThreadLocal => {
                    global.thread_local = keyword(ThreadLocal::from_code, field, "thread-local model")?
                }
                Slot::UnnamedAddr => global.unnamed_addr = keyword(UnnamedAddr::from_code, field, "unnamed_addr kind")?,
                Slot::ExternallyInitialized => global.externally_initialized = field != 0,
                Slot::DllStorage => global.dll_storage = keyword(DllStorage::from_code, field, "DLL storage class")?,
                Slot::DsoLocal => global.dso_local = field != 0,
                Slot::Partition => global.partition = self.table_string(field, fields.next()?)?,
                Slot::Sanitizers => global.sanitizers = Sanitizers(field as u8 & 15),
                Slot::CodeModel if field > 5 => return Err(undefined("code model", field)),
                Slot::CodeModel => global.code_model = field as u8,
            }
        }
        let is_function = self.module.types.kind(global.value_type) == TypeKind::Function;
        ensure!(is_function || global.kind != GlobalKind::Function, "a function has no function type");
        global.dso_local |= global.is_always_dso_local();
        self.values.push(Typed { value: self.module.add_global(global).into(), ty: global.ty });
        Ok(())
    }

    /// Fills in and checks what could not be known before the end of the module.
    pub(super) fn finish_globals(&mut self) -> Result {
        let name = |reader: &Self, id| reader.module.strings.lossy(reader.module.global(id).name).into_owned();
        if let Some(&id) = self.awaited.front() {
            bail!("the body of function {:?} is missing", name(self, id));
        }
        for Link { global, slot, number } in std::mem::take(&mut self.global_links) {
            let value = self.constant(number)?.value;
            let global = self.module.global_mut(global);
            *match slot {
                Slot::Prologue => &mut global.prologue,
                Slot::Prefix => &mut global.prefix,
                Slot::Personality => &mut global.personality,
                _ => &mut global.init,
            } = value;
        }
        for &id in &self.module.order {
            let frozen = self.module.frozen(id);
            let in_range = frozen.taken_blocks().iter().all(|&block| (block as usize) < frozen.block_count());
            ensure!(in_range, "a blockaddress names a block that {:?} does not have", name(self, id));
        }
        Ok(())
    }
}

/// LLVM still reads the codes that it has stopped writing, and other writers use them.
fn linkage(code: u64) -> Option<Linkage> {
    Some(match code {
        1 => Linkage::Weak,
        4 => Linkage::LinkOnce,
        5 | 6 => Linkage::External,
        10 => Linkage::WeakOdr,
        11 | 15 => Linkage::LinkOnceOdr,
        13 | 14 => Linkage::Private,
        _ => return Linkage::from_code(code),
    })
}

/// An alignment is written as one more than its logarithm, so that zero is none.
#[inline]
pub fn alignment(field: u64) -> Result<Option<Align>> {
    ensure!(field <= u64::from(Align::MAX.0) + 1, "an alignment is above 2^32");
    Ok((field as u8).checked_sub(1).map(Align))
}
