//! Types. A named one is read when it is first needed.

use irmill_ir::{StrId, Type, TypeId, TypeKind, Types};
use smallvec::SmallVec;

use super::lexer::{Kind, decimal};
use super::{Fault, Parser, Result, shown};

#[derive(Clone, Copy)]
pub enum NamedType {
    /// With the index of its item.
    Unread(u32),
    BeingRead,
    /// With the offset at which its definition ends.
    Read(TypeId, usize),
}

type Parts = SmallVec<[TypeId; 16]>;

impl Parser<'_> {
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let (_, end) = self.named_type()?;
        self.seek(end);
        Ok(())
    }

    fn named_type(&mut self) -> Result<(TypeId, usize)> {
        let start = self.offset();
        let name = self.name()?;
        let item = match self.types.get(name).ok_or_else(|| self.undefined(start))? {
            NamedType::Read(ty, end) => return Ok((ty, end)),
            NamedType::Unread(item) => item,
            NamedType::BeingRead => {
                return Err(Fault::at(start, format!("the type {} contains itself", shown(self.token_at(start)))));
            }
        };
        let item = self.items[item as usize];
        let end = self.item_end(item.start);
        let outer = std::mem::replace(&mut self.skips_pointees, self.source[item.start..end].contains(&b'*'));
        self.types.replace(name, NamedType::BeingRead);
        let resume = self.rest;
        self.seek(item.start);
        self.advance();
        self.expect("=")?;
        self.expect("type")?;
        let ty = self.nested(|parser| parser.type_body(name.text()))?;
        self.skips_pointees = outer;
        let end = self.offset();
        self.rest = resume;
        self.types.replace(name, NamedType::Read(ty, end));
        Ok((ty, end))
    }

    fn type_body(&mut self, name: StrId) -> Result<TypeId> {
        if self.eat("opaque") {
            self.add_type(Type::Struct { name: Some(name), packed: false, opaque: true, fields: &[] })
        } else if self.is("{") || self.is("<") && self.peek().is("{") {
            self.struct_type(Some(name))
        } else {
            self.ty()
        }
    }

    /// Any type but `void` and function types.
    #[inline(never)]
    pub(super) fn ty(&mut self) -> Result<TypeId> {
        let start = self.offset();
        let ty = self.any_type()?;
        if matches!(self.module.types.kind(ty), TypeKind::Void | TypeKind::Function) {
            return Err(self.misplaced(start, ty, "the type of a value"));
        }
        Ok(ty)
    }

    #[inline(always)]
    pub(super) fn any_type(&mut self) -> Result<TypeId> {
        let simple = match self.first() {
            b'p' if self.eat("ptr") => TypeId::PTR,
            b'i' if self.eat("i64") => TypeId::I64,
            b'i' if self.eat("i32") => TypeId::I32,
            b'i' if self.eat("i8") => TypeId::I8,
            b'i' if self.eat("i1") => TypeId::I1,
            _ => return self.other_type(),
        };
        if matches!(self.first(), b'(' | b'*') || self.is("addrspace") { self.suffixed(simple) } else { Ok(simple) }
    }

    #[inline(never)]
    fn suffixed(&mut self, mut ty: TypeId) -> Result<TypeId> {
        if ty == TypeId::PTR {
            let space = self.address_space(0)?;
            ty = self.module.types.ptr(space);
        }
        self.type_suffix(ty)
    }

    #[inline(never)]
    fn other_type(&mut self) -> Result<TypeId> {
        let ty = match self.first() {
            b'v' if self.eat("void") => TypeId::VOID,
            b'd' if self.eat("double") => TypeId::DOUBLE,
            b'f' if self.eat("float") => TypeId::FLOAT,
            b'{' | b'[' | b'<' if self.depth == 0 => self.phrase(|parser| &mut parser.known_types, Self::rarer_type)?,
            _ => self.rarer_type()?,
        };
        self.type_suffix(ty)
    }

    #[inline]
    fn type_suffix(&mut self, mut ty: TypeId) -> Result<TypeId> {
        if self.is("(") {
            ty = self.nested(|parser| parser.function_type(ty))?;
        }
        if self.is("*") || self.is("addrspace") { self.old_suffixes(ty) } else { Ok(ty) }
    }

    /// Until LLVM 17, a pointer could be written as the type that it points to and a `*`.
    #[cold]
    fn old_suffixes(&mut self, mut ty: TypeId) -> Result<TypeId> {
        while self.is("*") || self.is("addrspace") {
            if matches!(ty, TypeId::VOID | TypeId::LABEL | TypeId::METADATA) {
                return Err(self.misplaced(self.offset(), ty, "what a pointer points to"));
            }
            let space = self.address_space(0)?;
            self.expect("*")?;
            ty = self.module.types.ptr(space);
            if self.is("(") {
                ty = self.nested(|parser| parser.function_type(ty))?;
            }
        }
        Ok(ty)
    }

    fn rarer_type(&mut self) -> Result<TypeId> {
        if self.is_local() {
            return Ok(self.named_type()?.0);
        }
        if let Some(bits) = self.word().strip_prefix(b"i").and_then(decimal) {
            if !(1..=1 << 23).contains(&bits) {
                return Err(self.fault("an integer type has 1 to 8388608 bits"));
            }
            self.advance();
            return Ok(self.module.types.int(bits as u32));
        }
        match self.token().text {
            b"{" => self.nested(|parser| parser.struct_type(None)),
            b"<" if self.peek().is("{") => self.nested(|parser| parser.struct_type(None)),
            b"<" => self.nested(Self::vector_type),
            b"[" => self.nested(Self::array_type),
            b"target" => self.nested(Self::target_type),
            b"x86_mmx" => {
                self.advance();
                Ok(self.module.types.vector(TypeId::I64, 1))
            }
            _ => {
                let is_simple = |kind: &TypeKind| (TypeKind::Half..=TypeKind::X86Amx).contains(kind);
                let kind = self.expect_keyword("a type", |word| TypeKind::from_name(word).filter(is_simple))?;
                self.add_type(Type::Simple(kind))
            }
        }
    }

    pub(super) fn add_type(&mut self, ty: Type) -> Result<TypeId> {
        let ty = self.module.types.add(ty);
        if self.module.types.depth(ty) > Types::MAX_DEPTH { Err(self.too_deep()) } else { Ok(ty) }
    }

    #[cold]
    pub(super) fn misplaced(&self, offset: usize, ty: TypeId, role: &str) -> Fault {
        Fault::at(offset, format!("`{}` cannot be {role}", self.module.type_name(ty)))
    }

    /// A member or a lane.
    fn part_type(&mut self) -> Result<TypeId> {
        if self.skips_pointees
            && let Some(star) = self.last_pointer_suffix()
        {
            self.seek(star);
            return self.old_suffixes(TypeId::I8);
        }
        self.ty()
    }

    fn member_type(&mut self) -> Result<TypeId> {
        let start = self.offset();
        match self.part_type()? {
            ty @ (TypeId::LABEL | TypeId::METADATA | TypeId::TOKEN) => Err(self.misplaced(start, ty, "a member")),
            ty => Ok(ty),
        }
    }

    /// Where the member that starts here has its last `*` or `addrspace(N)*`, if it ends in one.
    /// What it points to is then not read, since that may be the type being defined.
    fn last_pointer_suffix(&self) -> Option<usize> {
        let (mut token, mut depth, mut space, mut suffix) = (self.token(), 0usize, None, None);
        while token.kind != Kind::End {
            match token.text {
                b"," | b")" | b"]" | b"}" | b">" if depth == 0 => break,
                b"(" | b"[" | b"{" | b"<" => (depth, suffix) = (depth + 1, None),
                b")" | b"]" | b"}" | b">" => depth -= 1,
                b"addrspace" if depth == 0 => space = Some(token.start),
                b"*" if depth == 0 => suffix = space.take().or(Some(token.start)),
                _ => {}
            }
            token = self.token_at(token.end());
        }
        suffix
    }

    fn struct_type(&mut self, name: Option<StrId>) -> Result<TypeId> {
        let (packed, mut fields) = (self.eat("<"), Parts::new());
        self.expect("{")?;
        self.list("}", |parser| parser.member_type().map(|field| fields.push(field)))?;
        if packed {
            self.expect(">")?;
        }
        self.add_type(Type::Struct { name, packed, opaque: false, fields: &fields })
    }

    fn array_type(&mut self) -> Result<TypeId> {
        self.advance();
        let len = self.count_of_members()?;
        let element = self.member_type()?;
        self.expect("]")?;
        self.add_type(Type::Array { element, len })
    }

    fn vector_type(&mut self) -> Result<TypeId> {
        self.advance();
        let scalable = self.eat("vscale");
        if scalable {
            self.expect("x")?;
        }
        let count_start = self.offset();
        let lanes @ 1.. = self.count_of_members()? else {
            return Err(Fault::at(count_start, "a vector has at least one lane"));
        };
        let start = self.offset();
        let lane = self.part_type()?;
        let kind = self.module.types.kind(lane);
        if !(kind.is_float() || matches!(kind, TypeKind::Int | TypeKind::Ptr | TypeKind::Target)) {
            return Err(self.misplaced(start, lane, "the lane of a vector"));
        }
        self.expect(">")?;
        self.add_type(Type::Vector { lane, lanes, scalable })
    }

    fn function_type(&mut self, ret: TypeId) -> Result<TypeId> {
        self.advance();
        let (mut params, mut variadic) = (Parts::new(), false);
        self.list(")", |parser| {
            variadic = parser.ellipsis()?;
            if variadic { Ok(()) } else { parser.ty().map(|param| params.push(param)) }
        })?;
        self.add_type(Type::Function { ret, params: &params, variadic })
    }

    /// Takes a `...`, which must end its list.
    #[inline]
    pub(super) fn ellipsis(&mut self) -> Result<bool> {
        let found = self.eat("...");
        if found && !self.is(")") { Err(self.expected("`)`")) } else { Ok(found) }
    }

    fn target_type(&mut self) -> Result<TypeId> {
        self.advance();
        self.expect("(")?;
        let (name, mut types, mut ints) = (self.string()?, Parts::new(), Vec::new());
        while self.eat(",") {
            if ints.is_empty() && decimal(self.token().text).is_none() {
                types.push(self.any_type()?);
            } else {
                ints.push(self.number()?);
            }
        }
        self.expect(")")?;
        self.add_type(Type::Target { name, types: &types, ints: &ints })
    }

    /// An optional `addrspace(N)`.
    #[inline]
    pub(super) fn address_space(&mut self, default: u32) -> Result<u32> {
        if self.eat("addrspace") { self.in_parentheses(Self::space_number) } else { Ok(default) }
    }

    fn space_number(&mut self) -> Result<u32> {
        let layout = self.module.types.layout();
        let space = match self.token().text {
            b"\"A\"" => Some(layout.alloca_space),
            b"\"G\"" => Some(layout.globals_space),
            b"\"P\"" => Some(layout.program_space),
            digits => decimal(digits).filter(|&space| space < 1 << 24).map(|space| space as u32),
        };
        let space = space.ok_or_else(|| self.expected("an address space below 2^24"))?;
        self.advance();
        Ok(space)
    }

    /// An optional `addrspace(N)`, as the type of a pointer to code.
    pub(super) fn code_pointer_type(&mut self) -> Result<TypeId> {
        let space = self.address_space(self.module.types.layout().program_space)?;
        Ok(self.module.types.ptr(space))
    }
}
