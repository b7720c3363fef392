//! The records of instructions. Each pushes its operands to the builder, and then appends its head.

use irmill_ir::{Align, Atomic, Block, Bundle, Flags, Head, MdId, Opcode, Ordering, Predicate, RmwOp, Signature};
use irmill_ir::{TailKind, TypeId, TypeKind, Value, upgrade};

use super::function::{FunctionReader, Scratch};
use super::globals::alignment;
use super::metadata::Item;
use super::{Typed, keyword, numbered, optionally_numbered, undefined};
use crate::error::Result;
use crate::format::codes::function;
use crate::format::{METADATA_MARKER, alloca, call, operations, to_signed};
use crate::stream::Fields;

impl FunctionReader<'_, '_> {
    #[inline(always)]
    pub fn instruction(&mut self, code: u32, mut fields: Fields) -> Result {
        let fields = &mut fields;
        let void = |op| Head::new(op, TypeId::VOID);
        let head = match code {
            function::LOAD | function::ATOMIC_LOAD => {
                self.push_typed(fields)?;
                let ty = self.value_type(fields)?;
                return self.access(Head::new(Opcode::Load, ty), ty, code == function::ATOMIC_LOAD, fields);
            }
            function::STORE | function::ATOMIC_STORE => {
                let (pointer, stored) = (self.typed(fields)?, self.typed(fields)?);
                self.scratch.body.operands.extend([stored.value, pointer.value]);
                return self.access(void(Opcode::Store), stored.ty, code == function::ATOMIC_STORE, fields);
            }
            function::ALLOCA => return self.alloca(fields),
            function::GEP => return self.gep(fields),
            function::CALL => return self.call(fields),
            function::INVOKE | function::CALL_BR => return self.branching_call(code, fields),
            function::CMPXCHG | function::ATOMIC_RMW | function::FENCE => return self.atomic(code, fields),
            function::BR if fields.len() == 1 => {
                self.push_blocks(fields.rest())?;
                return self.append(void(Opcode::Br));
            }
            function::BR => {
                let targets = fields.take(2)?;
                self.push_value(fields)?;
                self.push_blocks(targets)?;
                void(Opcode::CondBr)
            }
            function::RET => {
                if !fields.is_empty() {
                    self.push_typed(fields)?;
                }
                void(Opcode::Ret)
            }
            function::BINARY => {
                let ty = self.push_typed(fields)?;
                self.push_value(fields)?;
                Head::new(self.reader.binary_opcode(fields.next()?, ty)?, ty)
            }
            function::COMPARE => {
                let ty = self.push_typed(fields)?;
                self.push_value(fields)?;
                let predicate = keyword(Predicate::from_code, fields.next()?, "predicate")?;
                Head::compare(predicate, self.reader.module.types.shaped_like(ty, TypeId::I1))
            }
            function::CAST => {
                self.push_typed(fields)?;
                let ty = self.value_type(fields)?;
                Head::new(keyword(operations::cast, fields.next()?, "cast")?, ty)
            }
            function::UNARY => {
                let ty = self.push_typed(fields)?;
                Head::new(keyword(|code| (code == 0).then_some(Opcode::FNeg), fields.next()?, "unary operation")?, ty)
            }
            function::FREEZE => Head::new(Opcode::Freeze, self.push_typed(fields)?),
            function::SELECT => {
                let (if_true, if_false, condition) = (self.typed(fields)?, self.value(fields)?, self.typed(fields)?);
                self.scratch.body.operands.extend([condition.value, if_true.value, if_false]);
                Head::new(Opcode::Select, if_true.ty)
            }
            function::PHI => {
                let ty = self.value_type(fields)?;
                while fields.len() >= 2 {
                    let value = self.value_at(self.absolute(to_signed(fields.next()?) as u64))?;
                    let block = self.block_operand(fields.next()?)?;
                    self.scratch.body.operands.extend([value, block]);
                }
                Head::new(Opcode::Phi, ty)
            }
            function::SWITCH => {
                self.value_type(fields)?;
                self.push_value(fields)?;
                self.push_blocks(fields.take(1)?)?;
                while !fields.is_empty() {
                    self.scratch.body.operands.push(self.reader.constant(fields.next()?)?.value);
                    self.push_blocks(fields.take(1)?)?;
                }
                void(Opcode::Switch)
            }
            function::INDIRECT_BR => {
                self.value_type(fields)?;
                self.push_value(fields)?;
                self.push_blocks(fields.rest())?;
                void(Opcode::IndirectBr)
            }
            function::UNREACHABLE => void(Opcode::Unreachable),
            function::VA_ARG => {
                self.value_type(fields)?;
                self.push_value(fields)?;
                Head::new(Opcode::VaArg, self.value_type(fields)?)
            }
            function::EXTRACT_VALUE | function::INSERT_VALUE => return self.member_access(code, fields),
            function::EXTRACT_ELEMENT | function::INSERT_ELEMENT | function::SHUFFLE => {
                return self.lane_access(code, fields);
            }
            _ => return self.exception_handling(code, fields),
        };
        self.append(head.with_flags(operations::flags(head.op, fields.optional().unwrap_or(0))))
    }

    /// Operands count back from the next value, and wrap around to reach those ahead.
    #[inline(always)]
    fn absolute(&self, field: u64) -> u32 {
        (self.reader.values.len() as u32).wrapping_sub(field as u32)
    }

    /// An operand whose type follows from the rest of the record.
    #[inline(always)]
    pub fn value(&mut self, fields: &mut Fields) -> Result<Value> {
        self.value_at(self.absolute(fields.next()?))
    }

    /// An operand that is followed by its type if it lies ahead.
    #[inline(always)]
    fn typed(&mut self, fields: &mut Fields) -> Result<Typed> {
        let number = self.absolute(fields.next()?);
        match self.reader.values.get(number as usize) {
            Some(&typed) => Ok(typed),
            None => Ok(Typed { value: self.value_ahead(number)?, ty: self.value_type(fields)? }),
        }
    }

    #[inline(always)]
    fn value_type(&self, fields: &mut Fields) -> Result<TypeId> {
        let ty = self.reader.ty(fields)?;
        let kind = self.reader.module.types.kind(ty);
        ensure!(!matches!(kind, TypeKind::Void | TypeKind::Function), "a value cannot have void or function type");
        Ok(ty)
    }

    #[inline(always)]
    pub fn block_operand(&self, number: u64) -> Result<Value> {
        if number < self.block_count as u64 { Ok(Block(number as u32).into()) } else { Err(undefined("block", number)) }
    }

    #[inline(always)]
    fn push_value(&mut self, fields: &mut Fields) -> Result {
        let value = self.value(fields)?;
        self.scratch.body.operands.push(value);
        Ok(())
    }

    #[inline(always)]
    fn push_typed(&mut self, fields: &mut Fields) -> Result<TypeId> {
        let Typed { value, ty } = self.typed(fields)?;
        self.scratch.body.operands.push(value);
        Ok(ty)
    }

    #[inline(always)]
    fn push_blocks(&mut self, numbers: &[u64]) -> Result {
        for &number in numbers {
            self.scratch.body.operands.push(self.block_operand(number)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn access(&mut self, head: Head, moved: TypeId, is_atomic: bool, fields: &mut Fields) -> Result {
        let align = alignment(fields.next()?)?.unwrap_or_else(|| self.reader.module.types.align(moved));
        let head = head.with_align(align).with_flags(flag_if(fields.flag()?, Flags::VOLATILE));
        self.append(if is_atomic { head.with_atomic(self.synchronization(fields)?) } else { head })
    }

    /// An ordering and a scope.
    fn synchronization(&self, fields: &mut Fields) -> Result<Atomic> {
        let ordering = keyword(Ordering::from_code, fields.next()?, "atomic ordering")?;
        let scope = match fields.next()? {
            // The file has `singlethread` first and the whole system second.
            number @ (0 | 1) => number as u16 ^ 1,
            number => numbered(&self.reader.sync_scopes, number, "synchronization scope")?,
        };
        Ok(Atomic { ordering, scope, ..Atomic::NONE })
    }

    #[inline(never)]
    fn atomic(&mut self, code: u32, fields: &mut Fields) -> Result {
        if code == function::FENCE {
            return self.append(Head::new(Opcode::Fence, TypeId::VOID).with_atomic(self.synchronization(fields)?));
        }
        self.push_typed(fields)?;
        let ty = self.push_typed(fields)?;
        let head = if code == function::CMPXCHG {
            self.push_value(fields)?;
            let (volatile, atomic) = (fields.flag()?, self.synchronization(fields)?);
            let failure = keyword(Ordering::from_code, fields.next()?, "atomic ordering")?;
            let flags = flag_if(volatile, Flags::VOLATILE) | flag_if(fields.flag()?, Flags::WEAK);
            let result = self.reader.module.types.tuple(&[ty, TypeId::I1]);
            Head::new(Opcode::CmpXchg, result).with_flags(flags).with_atomic(Atomic { failure, ..atomic })
        } else {
            let operation = keyword(RmwOp::from_code, fields.next()?, "atomicrmw operation")?;
            let head = Head::new(Opcode::AtomicRmw, ty).with_flags(flag_if(fields.flag()?, Flags::VOLATILE));
            head.with_atomic(Atomic { operation, ..self.synchronization(fields)? })
        };
        let natural = Align::of_offset(self.reader.module.types.store_size(ty).unwrap_or(1));
        self.append(head.with_align(alignment(fields.optional().unwrap_or(0))?.unwrap_or(natural)))
    }

    #[inline(always)]
    fn alloca(&mut self, fields: &mut Fields) -> Result {
        let (element, _) = (self.value_type(fields)?, fields.next()?);
        let (count, word) = (self.value_at(fields.word()?)?, fields.next()?);
        if word & alloca::EXPLICIT_TYPE == 0 {
            return Err(self.reader.file.too_old("implicit types"));
        }
        self.scratch.body.operands.push(count);
        let types = &self.reader.module.types;
        let align = alignment(alloca::gather_align(word))?.unwrap_or_else(|| types.preferred_align(element));
        let ty = self.reader.pointer(fields.optional().unwrap_or(types.layout().alloca_space.into()))?;
        let flags = flag_if(word & alloca::IN_ALLOCA != 0, Flags::IN_ALLOCA)
            | flag_if(word & alloca::SWIFT_ERROR != 0, Flags::SWIFT_ERROR);
        self.append(Head::new(Opcode::Alloca, ty).with_element(element).with_align(align).with_flags(flags))
    }

    #[inline(always)]
    fn gep(&mut self, fields: &mut Fields) -> Result {
        let (flags, element) = (operations::flags(Opcode::Gep, fields.next()?), self.reader.ty(fields)?);
        let mut ty = self.push_typed(fields)?;
        while !fields.is_empty() {
            let index = self.push_typed(fields)?;
            let types = &mut self.reader.module.types;
            if types.is_vector(index) && types.is_ptr(ty) {
                ty = types.shaped_like(index, ty);
            }
        }
        self.append(Head::new(Opcode::Gep, ty).with_flags(flags).with_element(element))
    }

    fn member_access(&mut self, code: u32, fields: &mut Fields) -> Result {
        let aggregate = self.push_typed(fields)?;
        if code == function::INSERT_VALUE {
            self.push_typed(fields)?;
        }
        let (module, mut member) = (&mut self.reader.module, aggregate);
        loop {
            let index = u64::from(fields.word()?);
            member = module.types.aggregate_member(member, index).ok_or_else(|| undefined("member", index))?;
            self.scratch.body.operands.push(module.int(TypeId::I32, index.into()));
            if fields.is_empty() {
                break;
            }
        }
        self.append(match code {
            function::INSERT_VALUE => Head::new(Opcode::InsertValue, aggregate),
            _ => Head::new(Opcode::ExtractValue, member),
        })
    }

    #[inline(never)]
    fn lane_access(&mut self, code: u32, fields: &mut Fields) -> Result {
        let vector = self.push_typed(fields)?;
        if code != function::EXTRACT_ELEMENT {
            self.push_value(fields)?;
        }
        let (last, types) = (self.push_typed(fields)?, &mut self.reader.module.types);
        ensure!(types.is_vector(vector), "a vector instruction is given no vector");
        let head = match code {
            function::EXTRACT_ELEMENT => Head::new(Opcode::ExtractElement, types.scalar(vector)),
            function::INSERT_ELEMENT => Head::new(Opcode::InsertElement, vector),
            _ => Head::new(Opcode::ShuffleVector, types.shaped_like(last, types.scalar(vector))),
        };
        self.append(head)
    }

    #[inline(never)]
    fn call(&mut self, fields: &mut Fields) -> Result {
        let (attrs, word) = (fields.next()?, fields.next()?);
        let flags = operations::flags(Opcode::Call, if word & call::FAST_MATH != 0 { fields.next()? } else { 0 });
        let tail = match word {
            _ if word & call::NO_TAIL != 0 => TailKind::NoTail,
            _ if word & call::MUST_TAIL != 0 => TailKind::MustTail,
            _ if word & call::TAIL != 0 => TailKind::Tail,
            _ => TailKind::None,
        };
        let head = self.call_site(Opcode::Call, attrs, word >> 1, fields)?.with_flags(flags).with_tail(tail);
        self.append(head)
    }

    #[inline(never)]
    fn branching_call(&mut self, code: u32, fields: &mut Fields) -> Result {
        let (attrs, word, first) = (fields.next()?, fields.next()?, fields.take(1)?);
        let (op, convention, others) = match code {
            function::INVOKE => (Opcode::Invoke, word, fields.take(1)?),
            _ => (Opcode::CallBr, word >> 1, fields.counted()?),
        };
        let head = self.call_site(op, attrs, convention, fields)?;
        self.push_blocks(first)?;
        self.push_blocks(others)?;
        let head = upgrade::asm_labels(&mut self.reader.module, head, &mut self.scratch.body);
        self.append(head)
    }

    /// Reads the function type, callee and arguments, and takes the bundles that came before.
    #[inline(always)]
    fn call_site(&mut self, op: Opcode, attrs: u64, convention: u64, fields: &mut Fields) -> Result<Head> {
        let attrs = optionally_numbered(&self.reader.attribute_lists, attrs, "attribute list")?;
        let function_type = self.reader.ty(fields)?;
        let signature = self.reader.module.types.signature(function_type);
        let Some((ret, params, variadic)) = signature else { bail!("a call has no function type") };
        let special = |&param: &TypeId| param == TypeId::METADATA || param == TypeId::LABEL;
        let (count, special_params) = (params.len(), params.iter().any(special).then(|| params.to_vec()));
        self.push_typed(fields)?;
        match special_params {
            Some(params) => self.special_arguments(op, function_type, &params, fields)?,
            None => (0..count).try_for_each(|_| self.push_value(fields))?,
        }
        ensure!(variadic || fields.is_empty(), "a call has too many arguments");
        while !fields.is_empty() {
            self.push_typed(fields)?;
        }
        let (module, Scratch { body, bundles, bundle_operands, signatures }) =
            (&mut self.reader.module, &mut *self.scratch);
        let calling_convention = (convention & call::CONVENTION_MASK) as u16;
        let mut add = || module.add_signature(Signature { function_type, calling_convention, attrs, bundles });
        let signature = if bundles.is_empty() {
            signatures.get([function_type.0, calling_convention.into(), attrs.0], add)
        } else {
            body.operands.append(bundle_operands);
            add()
        };
        bundles.clear();
        Ok(Head::new(op, ret).with_signature(signature))
    }

    /// Arguments among which are metadata or labels.
    #[inline(never)]
    fn special_arguments(
        &mut self,
        op: Opcode,
        function_type: TypeId,
        params: &[TypeId],
        fields: &mut Fields,
    ) -> Result {
        let mut listed = Default::default();
        for (index, &param) in params.iter().enumerate() {
            let value = match param {
                TypeId::LABEL => self.block_operand(fields.next()?)?,
                TypeId::METADATA => match self.reader.item(self.absolute(fields.next()?).into())? {
                    Item::List(start, end) if index == 0 && op == Opcode::Call && self.is_debug_call(function_type) => {
                        listed = self.list_values(start, end)?;
                        MdId::NULL.into()
                    }
                    item => self.metadata_operand(item)?,
                },
                _ => self.value(fields)?,
            };
            self.scratch.body.operands.push(value);
        }
        self.scratch.body.operands.extend(listed);
        Ok(())
    }

    fn is_debug_call(&self, function_type: TypeId) -> bool {
        let module = &self.reader.module;
        let callee = self.scratch.body.pending_operands()[0]
            .as_global()
            .filter(|&id| module.global(id).value_type == function_type);
        callee.is_some_and(|id| upgrade::debug_intrinsic(module, id).is_some())
    }

    pub fn bundle(&mut self, mut fields: Fields) -> Result {
        let tag = numbered(&self.reader.bundle_tags, fields.next()?, "bundle tag")?;
        let start = self.scratch.bundle_operands.len();
        while let Some(&first) = fields.rest().first() {
            let value = match first {
                METADATA_MARKER => self.reader.node(self.absolute(fields.take(2)?[1]).into())?.into(),
                _ => self.typed(&mut fields)?.value,
            };
            self.scratch.bundle_operands.push(value);
        }
        self.scratch.bundles.push(Bundle { tag, len: (self.scratch.bundle_operands.len() - start) as u32 });
        Ok(())
    }

    #[inline(never)]
    fn exception_handling(&mut self, code: u32, fields: &mut Fields) -> Result {
        let head = match code {
            function::RESUME => {
                self.push_typed(fields)?;
                Head::new(Opcode::Resume, TypeId::VOID)
            }
            function::LANDING_PAD => {
                let (ty, cleanup) = (self.value_type(fields)?, fields.flag()?);
                for _ in 0..fields.next()? {
                    let (is_filter, clause) = (fields.flag()?, self.push_typed(fields)?);
                    let is_array = self.reader.module.types.kind(clause) == TypeKind::Array;
                    ensure!(is_filter == is_array, "a landingpad clause does not match its type");
                }
                Head::new(Opcode::LandingPad, ty).with_flags(flag_if(cleanup, Flags::CLEANUP))
            }
            function::CATCH_RET | function::CLEANUP_RET => {
                self.push_value(fields)?;
                let catches = code == function::CATCH_RET;
                self.push_blocks(fields.take((catches || !fields.is_empty()).into())?)?;
                Head::new(if catches { Opcode::CatchRet } else { Opcode::CleanupRet }, TypeId::VOID)
            }
            function::CATCH_SWITCH => {
                self.push_value(fields)?;
                let handlers = fields.counted()?;
                ensure!(!handlers.is_empty() && fields.len() <= 1, "a catchswitch has the wrong number of targets");
                self.push_blocks(handlers)?;
                self.push_blocks(fields.rest())?;
                Head::new(Opcode::CatchSwitch, TypeId::TOKEN)
                    .with_flags(flag_if(!fields.is_empty(), Flags::UNWINDS_TO_BLOCK))
            }
            function::CATCH_PAD | function::CLEANUP_PAD => {
                self.push_value(fields)?;
                for _ in 0..fields.next()? {
                    self.push_typed(fields)?;
                }
                Head::new(
                    if code == function::CATCH_PAD { Opcode::CatchPad } else { Opcode::CleanupPad },
                    TypeId::TOKEN,
                )
            }
            _ => bail!("unknown instruction record {code}"),
        };
        self.append(head)
    }
}

#[inline]
fn flag_if(set: bool, flag: Flags) -> Flags {
    if set { flag } else { Flags::NONE }
}
