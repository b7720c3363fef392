//! Every instruction but calls. Each reader leaves the operands with the builder, and the verifier judges their types.

use irmill_ir::{Align, Atomic, Flags, Head, Opcode, Ordering, RmwOp, TailKind, TypeId};
use smallvec::SmallVec;

use super::function::FunctionParser;
use super::{Fault, Result};

impl FunctionParser<'_, '_> {
    #[inline]
    pub fn instruction(&mut self) -> Result<Head> {
        // These make up most of what front ends write.
        match self.first() {
            b'l' if self.eat("load") => self.access(Opcode::Load),
            b's' if self.eat("store") => self.access(Opcode::Store),
            b'b' if self.eat("br") => self.branch(),
            b'g' if self.eat("getelementptr") => self.gep(),
            b'c' if self.eat("call") => self.call(Opcode::Call),
            b'a' if self.eat("alloca") => self.alloca(),
            _ => self.rarer_instruction(),
        }
    }

    /// With the flags that come next, and no type yet.
    #[inline(always)]
    pub fn head(&mut self, op: Opcode) -> Head {
        Head::new(op, TypeId::VOID).with_flags(self.flags(op))
    }

    #[inline(never)]
    fn rarer_instruction(&mut self) -> Result<Head> {
        let Some(op) = self.keyword(Opcode::from_name) else {
            let tail = self.expect_keyword("an instruction", TailKind::from_name)?;
            self.expect("call")?;
            return Ok(self.call(Opcode::Call)?.with_tail(tail));
        };
        if op.is_call() {
            return self.call(op);
        }
        let head = self.head(op);
        let ty = match op {
            Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => return self.atomic_operation(head),
            Opcode::ICmp | Opcode::FCmp => return self.compare(head),
            Opcode::LandingPad | Opcode::CatchPad | Opcode::CleanupPad | Opcode::CatchSwitch => return self.pad(head),
            _ if op.is_terminator() => return self.terminator(head),
            _ if op.is_binary() => self.operand_pair()?,
            _ if op.is_cast() || op == Opcode::VaArg => {
                self.operand()?;
                self.expect(if op == Opcode::VaArg { "," } else { "to" })?;
                self.ty()?
            }
            Opcode::Phi => self.phi()?,
            Opcode::ExtractValue | Opcode::InsertValue => self.member_access(op)?,
            Opcode::FNeg | Opcode::Freeze => self.operand()?,
            Opcode::ExtractElement => {
                let types = [self.operand()?, self.next_operand()?];
                self.result_type(op, &types)
            }
            _ => {
                let types = [self.operand()?, self.next_operand()?, self.next_operand()?];
                self.result_type(op, &types)
            }
        };
        Ok(head.with_type(ty))
    }

    /// A type and a value; returns the type.
    #[inline(always)]
    pub fn operand(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        self.operand_of(ty).map(|()| ty)
    }

    #[inline]
    fn next_operand(&mut self) -> Result<TypeId> {
        self.expect(",")?;
        self.operand()
    }

    #[inline]
    pub fn operand_of(&mut self, ty: TypeId) -> Result<()> {
        self.value(ty).map(|value| self.body.operands.push(value))
    }

    fn operand_pair(&mut self) -> Result<TypeId> {
        let ty = self.operand()?;
        self.expect(",")?;
        self.operand_of(ty).map(|()| ty)
    }

    pub fn label(&mut self) -> Result<()> {
        self.expect("label")?;
        self.operand_of(TypeId::LABEL)
    }

    fn next_label(&mut self) -> Result<()> {
        self.expect(",")?;
        self.label()
    }

    /// `[label %a, label %b]`
    pub fn labels(&mut self) -> Result<()> {
        self.expect("[")?;
        let mut first = true;
        while self.list_continues(&mut first, "]")? {
            self.label()?;
        }
        Ok(())
    }

    /// Takes a comma, unless the attachments start with it.
    #[inline(always)]
    fn goes_on(&mut self) -> bool {
        let comma = self.rest;
        let goes_on = self.eat(",") && !self.is_meta_name();
        if !goes_on {
            self.rest = comma;
        }
        goes_on
    }

    fn branch(&mut self) -> Result<Head> {
        if self.is("label") {
            return self.label().map(|()| Head::new(Opcode::Br, TypeId::VOID));
        }
        self.operand()?;
        self.next_label()?;
        self.next_label().map(|()| Head::new(Opcode::CondBr, TypeId::VOID))
    }

    fn terminator(&mut self, head: Head) -> Result<Head> {
        match head.op {
            Opcode::Ret if self.eat("void") => {}
            Opcode::Ret | Opcode::Resume => drop(self.operand()?),
            Opcode::Switch => {
                self.operand()?;
                self.next_label()?;
                self.expect("[")?;
                while !self.eat("]") {
                    self.operand()?;
                    self.next_label()?;
                }
            }
            Opcode::IndirectBr => {
                self.operand()?;
                self.expect(",")?;
                self.labels()?;
            }
            Opcode::CatchRet | Opcode::CleanupRet => {
                self.expect("from")?;
                self.operand_of(TypeId::TOKEN)?;
                if head.op == Opcode::CatchRet {
                    self.expect("to")?;
                    self.label()?;
                } else {
                    self.unwind_target()?;
                }
            }
            _ => {}
        }
        Ok(head)
    }

    /// Whether it is a block, and not the caller.
    fn unwind_target(&mut self) -> Result<bool> {
        self.expect("unwind")?;
        if self.eat("to") { self.expect("caller").map(|()| false) } else { self.label().map(|()| true) }
    }

    fn pad(&mut self, mut head: Head) -> Result<Head> {
        if head.op == Opcode::LandingPad {
            head.ty = self.ty()?;
            head.flags.set(Flags::CLEANUP, self.eat("cleanup"));
            while self.is("catch") || self.is("filter") {
                let (clause, ty) = (self.advance(), self.operand()?);
                if clause.is("filter") != (self.module.types.kind(ty) == irmill_ir::TypeKind::Array) {
                    return Err(Fault::at(clause.start, "a `filter` takes an array, and a `catch` does not"));
                }
            }
            return Ok(head);
        }
        self.expect("within")?;
        self.operand_of(TypeId::TOKEN)?;
        if head.op == Opcode::CatchSwitch {
            self.labels()?;
            head.flags.set(Flags::UNWINDS_TO_BLOCK, self.unwind_target()?);
        } else {
            self.expect("[")?;
            let mut first = true;
            while self.list_continues(&mut first, "]")? {
                let ty = self.ty()?;
                self.argument(ty)?;
            }
        }
        Ok(head.with_type(TypeId::TOKEN))
    }

    fn compare(&mut self, head: Head) -> Result<Head> {
        let predicate = self.predicate(head.op)?;
        let ty = self.operand_pair()?;
        Ok(Head::compare(predicate, self.module.types.shaped_like(ty, TypeId::I1)).with_flags(head.flags))
    }

    fn phi(&mut self) -> Result<TypeId> {
        let ty = self.ty()?;
        let mut more = self.is("[");
        while more {
            self.expect("[")?;
            self.operand_of(ty)?;
            self.expect(",")?;
            self.operand_of(TypeId::LABEL)?;
            self.expect("]")?;
            more = self.goes_on();
        }
        Ok(ty)
    }

    fn member_access(&mut self, op: Opcode) -> Result<TypeId> {
        let whole = self.operand()?;
        if op == Opcode::InsertValue {
            self.next_operand()?;
        }
        self.expect(",")?;
        let mut member = whole;
        loop {
            let start = self.offset();
            let index: u32 = self.number()?;
            let missing = || Fault::at(start, format!("`{}` has no member {index}", self.module.type_name(member)));
            member = self.module.types.aggregate_member(member, index.into()).ok_or_else(missing)?;
            self.body.operands.push(self.parser.module.int(TypeId::I32, index.into()));
            if !self.goes_on() {
                return Ok(if op == Opcode::InsertValue { whole } else { member });
            }
        }
    }

    fn gep(&mut self) -> Result<Head> {
        let (head, element) = (self.head(Opcode::Gep), self.ty()?);
        let mut types = SmallVec::<[TypeId; 8]>::new();
        types.push(self.next_operand()?);
        while self.goes_on() {
            types.push(self.operand()?);
        }
        Ok(head.with_element(element).with_type(self.result_type(Opcode::Gep, &types)))
    }

    fn alloca(&mut self) -> Result<Head> {
        let (head, element) = (self.head(Opcode::Alloca), self.ty()?);
        let (mut align, mut space) = (None, 0);
        while self.goes_on() {
            if self.eat("align") {
                align = Some(self.alignment()?);
            } else if self.is("addrspace") || !self.body.pending_operands().is_empty() {
                space = self.address_space(space)?;
            } else {
                self.operand()?;
            }
        }
        if self.body.pending_operands().is_empty() {
            self.body.operands.push(irmill_ir::Value::index(1));
        }
        let align = align.unwrap_or_else(|| self.module.types.preferred_align(element));
        Ok(head.with_element(element).with_align(align).with_type(self.module.types.ptr(space)))
    }

    #[inline(always)]
    fn access(&mut self, op: Opcode) -> Result<Head> {
        let (is_atomic, mut head) = (self.eat("atomic"), self.head(op));
        let moved = if head.op == Opcode::Load { self.ty()? } else { self.operand()? };
        if head.op == Opcode::Load {
            head.ty = moved;
        }
        self.next_operand()?;
        if is_atomic {
            head = head.with_atomic(self.scope_and_ordering()?);
        }
        let natural = self.module.types.align(moved);
        Ok(head.with_align(self.align_or(natural)?))
    }

    #[inline(always)]
    fn align_or(&mut self, default: Align) -> Result<Align> {
        if self.goes_on() { self.expect("align").and_then(|()| self.alignment()) } else { Ok(default) }
    }

    fn atomic_operation(&mut self, head: Head) -> Result<Head> {
        if head.op == Opcode::Fence {
            return Ok(head.with_atomic(self.scope_and_ordering()?));
        }
        let is_exchange = head.op == Opcode::CmpXchg;
        let operation = if is_exchange { RmwOp::Xchg } else { self.expect_keyword("an operation", RmwOp::from_name)? };
        self.operand()?;
        let moved = self.next_operand()?;
        if is_exchange {
            self.next_operand()?;
        }
        let mut atomic = Atomic { operation, ..self.scope_and_ordering()? };
        let mut ty = moved;
        if is_exchange {
            atomic.failure = self.ordering()?;
            ty = self.module.types.tuple(&[moved, TypeId::I1]);
        }
        let natural = self.module.types.store_size(moved).and_then(Align::from_bytes).unwrap_or(Align::ONE);
        Ok(head.with_type(ty).with_atomic(atomic).with_align(self.align_or(natural)?))
    }

    fn scope_and_ordering(&mut self) -> Result<Atomic> {
        let mut scope = 0;
        if self.eat("syncscope") {
            let name = self.in_parentheses(|parser| parser.bytes())?;
            scope = self.module.sync_scope(&name).ok_or_else(|| self.fault("too many synchronization scopes"))?;
        }
        Ok(Atomic { scope, ordering: self.ordering()?, ..Atomic::NONE })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.expect_keyword("an ordering such as `seq_cst`", Ordering::from_name)
    }
}
