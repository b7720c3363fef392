//! Module settings, comdats, variables, aliases, ifuncs and the headers of functions.

use irmill_ir::{
    Attachment, AttrKind, AttrSet, BodyBuilder, Comdat, ComdatId, ComdatKind, DllStorage, Global, GlobalId,
};
use irmill_ir::{GlobalKind, Linkage, Sanitizers, StrId, ThreadLocal, Type, TypeId, UnnamedAddr, Visibility};
use smallvec::{SmallVec, smallvec};

use super::attrs::Owner;
use super::function::{FunctionParser, ParamName};
use super::lexer::Kind;
use super::names::Name;
use super::{Fault, Parser, Result};
use crate::spellings;

impl Parser<'_> {
    pub(super) fn setting(&mut self) -> Result<()> {
        if self.token().kind == Kind::Comdat {
            return self.comdat_definition();
        }
        let first = self.advance();
        if first.is("module") {
            self.expect("asm")?;
            return self.module_asm();
        }
        if first.is("source_filename") {
            self.expect("=")?;
            self.module.source_filename = self.string()?;
        } else if self.eat("triple") {
            self.expect("=")?;
            self.module.triple = self.string()?;
        } else if self.eat("datalayout") {
            self.expect("=")?;
            let start = self.offset();
            let text = self.bytes()?;
            let outcome = self.module.set_data_layout(&irmill_ir::printable(&text));
            outcome.map_err(|error| Fault::at(start, error.to_string()))?;
        } else {
            return Err(self.expected("`triple` or `datalayout`"));
        }
        Ok(())
    }

    fn module_asm(&mut self) -> Result<()> {
        let line = self.bytes()?;
        self.asm.extend_from_slice(&line);
        if self.asm.last().is_some_and(|&last| last != b'\n') {
            self.asm.push(b'\n');
        }
        Ok(())
    }

    fn comdat_name(&mut self) -> Result<StrId> {
        if self.token().kind != Kind::Comdat {
            return Err(self.expected("the name of a comdat"));
        }
        let text = self.advance().content();
        Ok(self.module.strings.add(&text))
    }

    fn comdat_definition(&mut self) -> Result<()> {
        let start = self.offset();
        let name = self.comdat_name()?;
        self.expect("=")?;
        self.expect("comdat")?;
        let kind = self.expect_keyword("a selection kind such as `any`", ComdatKind::from_name)?;
        self.module.comdats.push(Comdat { name, kind });
        if self.comdats.set_new(Name::Text(name), ComdatId::new(self.module.comdats.len())) {
            return Ok(());
        }
        Err(self.defined_twice(start))
    }

    /// The keywords that every global may start with. Also says whether a linkage was written.
    fn linkage_and_visibility(&mut self) -> (Global, bool) {
        let mut global = Global::new(GlobalKind::Variable, StrId::EMPTY, TypeId::VOID);
        let linkage = self.keyword(Linkage::from_name);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.dso_local = !self.eat("dso_preemptable") && self.eat("dso_local");
        global.visibility = self.keyword(Visibility::from_name).unwrap_or(Visibility::Default);
        global.dll_storage = self.keyword(DllStorage::from_name).unwrap_or(DllStorage::Default);
        global.dso_local |= global.is_always_dso_local();
        (global, linkage.is_some())
    }

    fn unnamed_addr(&mut self) -> UnnamedAddr {
        self.keyword(UnnamedAddr::from_name).unwrap_or(UnnamedAddr::No)
    }

    /// The global that the outline found under the current name, and where that starts.
    fn defined_global(&mut self) -> Result<(GlobalId, usize)> {
        let start = self.offset();
        let name = self.expect_name(self.is_global(), "a name such as `@main`")?;
        let id = self.globals.get(name).ok_or_else(|| self.undefined(start))?;
        Ok((id, start))
    }

    fn define_global(&mut self, id: GlobalId, name: usize, global: Global) -> Result<()> {
        self.settle_type(id, global.ty).map_err(|used| self.wrong_type(name, global.ty, used))?;
        *self.module.global_mut(id) = global;
        Ok(())
    }

    pub(super) fn variable_or_alias(&mut self) -> Result<()> {
        let (id, name) = self.defined_global()?;
        self.expect("=")?;
        let (mut global, has_linkage) = self.linkage_and_visibility();
        global.name = self.module.global(id).name;
        if self.eat("thread_local") {
            let model = |parser: &mut Self| parser.expect_keyword("a thread-local model", ThreadLocal::from_name);
            global.thread_local = if self.is("(") { self.in_parentheses(model)? } else { ThreadLocal::GeneralDynamic };
        }
        global.unnamed_addr = self.unnamed_addr();
        if self.is("alias") || self.is("ifunc") {
            global.kind = if self.advance().is("alias") { GlobalKind::Alias } else { GlobalKind::IFunc };
            global.value_type = self.any_type()?;
            self.expect(",")?;
            global.init = if self.starts_expression() { self.expression()? } else { self.typed_constant()? };
            global.ty = self.module.constant_type(global.init);
        } else {
            let space = self.address_space(0)?;
            global.ty = self.module.types.ptr(space);
            global.externally_initialized = self.eat("externally_initialized");
            global.is_constant = self.eat("constant");
            if !global.is_constant && !self.eat("global") {
                return Err(self.expected("`global`, `constant`, `alias` or `ifunc`"));
            }
            global.value_type = self.ty()?;
            if !(has_linkage && matches!(global.linkage, Linkage::External | Linkage::ExternWeak)) {
                global.init = self.constant(global.value_type)?;
            }
        }
        let mut attachments = Vec::new();
        while self.eat(",") {
            if self.is_meta_name() {
                attachments.push(self.attachment()?);
            } else if !self.placement(&mut global)? {
                self.variable_property(&mut global)?;
            }
        }
        global.attachments = self.module.metadata.add_attachments(&attachments);
        let attrs = self.attrs(Owner::Function)?;
        global.attrs = self.module.attrs.add_list(&[attrs]);
        self.define_global(id, name, global)
    }

    /// Reads a section, partition, alignment or comdat, if one comes next.
    fn placement(&mut self, global: &mut Global) -> Result<bool> {
        let start = self.offset();
        if self.eat("section") {
            global.section = self.string()?;
        } else if self.eat("partition") {
            global.partition = self.string()?;
        } else if self.eat("align") {
            global.align_code = self.alignment()?.0 + 1;
        } else if self.eat("comdat") {
            let name = if self.is("(") { self.in_parentheses(Self::comdat_name)? } else { global.name };
            let missing =
                || format!("the comdat `${}` is not defined", irmill_ir::printable(self.module.strings.get(name)));
            global.comdat = self.comdats.get(Name::Text(name)).ok_or_else(|| Fault::at(start, missing()))?;
        }
        Ok(self.offset() != start)
    }

    fn variable_property(&mut self, global: &mut Global) -> Result<()> {
        if self.eat("code_model") {
            let start = self.offset();
            let model = spellings::CODE_MODELS.number(&self.bytes()?);
            global.code_model = model.ok_or_else(|| Fault::at(start, "unknown code model"))? as u8;
        } else {
            let bit = |word| Sanitizers::KEYWORDS.iter().position(|keyword| keyword.as_bytes() == word);
            global.sanitizers.0 |= 1 << self.expect_keyword("a property such as `align` or `section`", bit)?;
        }
        Ok(())
    }

    pub(super) fn function(&mut self, body: &mut BodyBuilder) -> Result<()> {
        let has_body = self.advance().is("define");
        let mut attachments = Vec::new();
        self.function_attachments(!has_body, &mut attachments)?;
        let (mut global, _) = self.linkage_and_visibility();
        global.kind = GlobalKind::Function;
        global.calling_convention = self.calling_convention()?;
        let mut sets: SmallVec<[AttrSet; 12]> = smallvec![AttrSet::EMPTY, self.attrs(Owner::Value)?];
        let ret = self.any_type()?;
        let (id, name) = self.defined_global()?;
        global.name = self.module.global(id).name;

        let (mut params, mut names) = (SmallVec::<[TypeId; 8]>::new(), SmallVec::<[ParamName; 8]>::new());
        let mut variadic = false;
        self.expect("(")?;
        self.list(")", |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                params.push(parser.ty()?);
                sets.push(parser.attrs(Owner::Value)?);
                let start = parser.offset();
                names.push((if parser.is_local() { Some(parser.name()?) } else { None }, start));
            }
            Ok(())
        })?;
        global.value_type = self.add_type(Type::Function { ret, params: &params, variadic })?;
        global.unnamed_addr = self.unnamed_addr();
        global.ty = self.code_pointer_type()?;
        sets[0] = self.function_properties(&mut global)?;
        global.attrs = self.module.attrs.add_list(&sets);
        self.function_attachments(has_body, &mut attachments)?;
        global.attachments = self.module.metadata.add_attachments(&attachments);
        self.define_global(id, name, global)?;
        if has_body {
            FunctionParser::read(self, id, &names, &params, body)?;
        }
        Ok(())
    }

    fn function_attachments(&mut self, belong_here: bool, attachments: &mut Vec<Attachment>) -> Result<()> {
        while belong_here && self.is_meta_name() {
            attachments.push(self.attachment()?);
        }
        Ok(())
    }

    /// Returns the function's own attributes.
    fn function_properties(&mut self, global: &mut Global) -> Result<AttrSet> {
        let mut set = self.attrs(Owner::Function)?;
        if let Some(align) = self.module.attrs.find(set, AttrKind::Align) {
            global.align_code = align.int().trailing_zeros() as u8 + 1;
            let others: Vec<_> = self.module.attrs.set(set).iter().copied().filter(|&attr| attr != align).collect();
            set = self.module.attrs.add_set(&others);
        }
        while self.placement(global)? {}
        if self.eat("gc") {
            global.gc = self.string()?;
        }
        let Global { prefix, prologue, personality, .. } = global;
        for (keyword, slot) in [("prefix", prefix), ("prologue", prologue), ("personality", personality)] {
            if self.eat(keyword) {
                *slot = self.typed_constant()?;
            }
        }
        Ok(set)
    }

    /// Reads each function whose blocks have their address taken once more, now that all such labels are known.
    pub(super) fn resolve_block_addresses(&mut self, body: &mut BodyBuilder) -> Result<()> {
        let mut functions: Vec<GlobalId> = self.taken_labels.keys().copied().collect();
        functions.sort();
        let mut positions = Vec::new();
        for &id in &functions {
            self.locals.clear();
            if self.module.has_body(id) {
                self.seek(self.global_states[id.index()].offset);
                self.function(body)?;
            }
            let position = |&(label, start): &(Name, usize)| {
                let block = self.locals.get(label).and_then(|local| local.value.as_block());
                block.map(|block| block.0).ok_or_else(|| self.undefined(start))
            };
            positions.push(self.taken_labels[&id].iter().map(position).collect::<Result<Vec<u32>>>()?);
        }
        for (id, positions) in functions.into_iter().zip(positions) {
            self.module.set_taken_blocks(id, positions);
        }
        Ok(())
    }
}
