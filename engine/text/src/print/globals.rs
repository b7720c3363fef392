//! Comdats, variables, aliases, ifuncs and the headers of functions.

use irmill_ir::{Comdat, Const, Global, GlobalId, GlobalKind, Linkage, Sanitizers, StrId, ThreadLocal};
use irmill_ir::{Value, Visibility};

use super::locals::Locals;
use super::{Numbering, Printer};
use crate::spellings;

impl Printer<'_> {
    fn comdat_of(&self, global: &Global) -> Option<Comdat> {
        global.comdat.index().checked_sub(1).map(|index| self.module.comdats[index])
    }

    pub(super) fn comdats(&mut self) {
        let module = self.module;
        let mut seen = Numbering::new(module.comdats.len() + 1);
        for id in module.globals_of(GlobalKind::Function).chain(module.globals_of(GlobalKind::Variable)) {
            let global = module.global(id);
            if let Some(comdat) = self.comdat_of(global).filter(|_| seen.get(global.comdat.0).is_none()) {
                seen.meet(global.comdat.0);
                self.put("\n$").name(comdat.name).put(" = comdat ").put(comdat.kind.name()).put("\n");
            }
        }
    }

    /// A keyword with a space before it, unless the keyword is empty.
    fn spaced(&mut self, keyword: &str) -> &mut Self {
        self.put_if(!keyword.is_empty(), " ").put(keyword)
    }

    fn linkage_and_visibility(&mut self, global: &Global) {
        let is_extern_variable = global.kind == GlobalKind::Variable && global.init.is_none();
        if global.linkage != Linkage::External || is_extern_variable {
            self.spaced(global.linkage.name());
        }
        self.put_if(global.dso_local && !global.is_always_dso_local(), " dso_local");
        if global.visibility != Visibility::Default {
            self.spaced(global.visibility.name());
        }
        self.spaced(global.dll_storage.name());
    }

    pub(super) fn variable_or_alias(&mut self, id: GlobalId) {
        let (module, global) = (self.module, self.module.global(id));
        self.global_name(id).put(" =").linkage_and_visibility(global);
        match global.thread_local {
            ThreadLocal::No => &mut *self,
            ThreadLocal::GeneralDynamic => self.put(" thread_local"),
            model => self.put(" thread_local(").put(model.name()).put(")"),
        }
        .spaced(global.unnamed_addr.name());
        if global.kind == GlobalKind::Variable {
            if let space @ 1.. = module.types.space(global.ty) {
                self.put(" ").address_space(space);
            }
            self.put_if(global.externally_initialized, " externally_initialized");
            self.put(if global.is_constant { " constant " } else { " global " }).ty(global.value_type);
            if let Some(init) = global.init.get() {
                self.put(" ").constant(init);
            }
        } else {
            self.spaced(global.kind.name()).put(" ").ty(global.value_type).put(", ");
            // The expressions that LLVM reads here have no type before them.
            match module.constant(global.init) {
                Some(Const::Expr(expr)) if spellings::is_untyped_target(expr.head.op) => self.constant(global.init),
                _ => self.typed_constant(global.init),
            };
        }
        self.placement(global, ", ");
        self.attachments(global.attachments, ", ").group(module.attrs.of_function(global.attrs));
    }

    /// Each part has `gap` before it.
    fn placement(&mut self, global: &Global, gap: &str) {
        for (keyword, text) in [("section ", global.section), ("partition ", global.partition)] {
            if text != StrId::EMPTY {
                self.put(gap).put(keyword).string(text);
            }
        }
        if let Some(model) = spellings::CODE_MODELS.name(global.code_model.into()) {
            self.put(gap).put("code_model ").quoted(model.as_bytes());
        }
        for (bit, keyword) in Sanitizers::KEYWORDS.iter().enumerate() {
            if global.sanitizers.0 >> bit & 1 != 0 {
                self.put(gap).put(keyword);
            }
        }
        if let Some(comdat) = self.comdat_of(global) {
            self.put(gap).put("comdat");
            if comdat.name != global.name {
                self.put("($").name(comdat.name).put(")");
            }
        }
        if let Some(align) = global.align() {
            self.put(gap).put("align ").number(align.bytes());
        }
    }

    pub(super) fn function(&mut self, id: GlobalId, locals: &mut Locals) {
        let (module, global) = (self.module, self.module.global(id));
        self.put("\n").attrs_comment(module.attrs.of_function(global.attrs));
        if module.has_body(id) {
            let body = module.columns(id);
            locals.fill(module, id, &body, &self.shapes);
            self.put("define").function_header(id, Some(locals));
            self.attachments(global.attachments, " ").put(" {").blocks(locals, &body);
            self.put("}");
        } else {
            self.put("declare").attachments(global.attachments, " ").function_header(id, None);
        }
        self.end_line();
    }

    pub(super) fn function_header(&mut self, id: GlobalId, locals: Option<&Locals>) {
        let (module, global) = (self.module, self.module.global(id));
        let (ret, params, variadic) = module.types.signature(global.value_type).expect("a function");
        self.linkage_and_visibility(global);
        self.calling_convention(global.calling_convention).attrs(module.attrs.of_result(global.attrs));
        self.put(" ").ty(ret).put(" ").global_name(id).put("(");
        self.joined(params.iter().enumerate(), ", ", |printer, (index, &param)| {
            printer.ty(param).attrs(module.attrs.of_param(global.attrs, index));
            if let Some(locals) = locals {
                printer.put(" ").value(locals, Value::arg(index));
            }
        });
        self.put_if(variadic && !params.is_empty(), ", ").put_if(variadic, "...").put(")");
        self.spaced(global.unnamed_addr.name());
        if let Some(space) = self.code_space(global.ty) {
            self.put(" ").address_space(space);
        }
        self.group(module.attrs.of_function(global.attrs)).placement(global, " ");
        if global.gc != StrId::EMPTY {
            self.put(" gc ").string(global.gc);
        }
        let extras =
            [(" prefix ", global.prefix), (" prologue ", global.prologue), (" personality ", global.personality)];
        for (keyword, value) in extras.into_iter().filter(|(_, value)| !value.is_none()) {
            self.put(keyword).typed_constant(value);
        }
    }
}
