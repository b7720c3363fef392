//! The records of instructions.

use irmill_ir::{Atomic, Flags, Head, Opcode, Ordering, TailKind, TypeId, TypeKind, Value};

use super::function::FunctionWriter;
use crate::format::codes::function;
use crate::format::{METADATA_MARKER, alloca, call, from_signed, operations};

impl FunctionWriter<'_, '_> {
    /// Pushes the fields of an instruction's record, and returns its code.
    #[inline(always)]
    pub fn instruction(&mut self, head: Head, flags: u64, operands: &[Value]) -> u32 {
        let code = match (head.op, operands) {
            (Opcode::Load, &[pointer]) => {
                self.push_typed(pointer);
                self.writer.push_type(head.ty);
                self.access(head, [function::LOAD, function::ATOMIC_LOAD])
            }
            (Opcode::Store, &[stored, pointer]) => {
                self.push_all_typed(&[pointer, stored]);
                self.access(head, [function::STORE, function::ATOMIC_STORE])
            }
            (Opcode::Alloca, &[count]) => self.alloca(head, count),
            (Opcode::Gep, _) => {
                self.writer.push(flags);
                self.writer.push_type(head.element());
                self.push_all_typed(operands);
                return function::GEP;
            }
            (Opcode::Call | Opcode::Invoke | Opcode::CallBr, _) => return self.call(head, operands, flags),
            (Opcode::Br, _) => {
                self.push_blocks(operands);
                function::BR
            }
            (Opcode::CondBr, [condition, targets @ ..]) => {
                self.push_blocks(targets);
                self.push_value(*condition);
                function::BR
            }
            (Opcode::Ret, _) => self.all_typed(function::RET, operands),
            (Opcode::Freeze, _) => self.all_typed(function::FREEZE, operands),
            (Opcode::Resume, _) => self.all_typed(function::RESUME, operands),
            (Opcode::ExtractElement, _) => self.all_typed(function::EXTRACT_ELEMENT, operands),
            (Opcode::Unreachable, _) => function::UNREACHABLE,
            (Opcode::ICmp | Opcode::FCmp, &[left, right]) => {
                self.push_typed(left);
                self.push_value(right);
                self.writer.push(head.predicate() as u8);
                function::COMPARE
            }
            (Opcode::FNeg, &[operand]) => {
                self.push_typed(operand);
                self.writer.push(0u8);
                function::UNARY
            }
            (Opcode::Select, &[condition, if_true, if_false]) => {
                self.triple(function::SELECT, [if_true, if_false, condition])
            }
            (Opcode::InsertElement, &[vector, lane, index]) => {
                self.triple(function::INSERT_ELEMENT, [vector, lane, index])
            }
            (Opcode::ShuffleVector, &[left, right, mask]) => self.triple(function::SHUFFLE, [left, right, mask]),
            (Opcode::ExtractValue, _) => self.member_access(function::EXTRACT_VALUE, operands.split_at(1)),
            (Opcode::InsertValue, _) => self.member_access(function::INSERT_VALUE, operands.split_at(2)),
            (Opcode::Phi, _) => {
                self.writer.push_type(head.ty);
                for &[value, block] in operands.as_chunks().0 {
                    self.writer.push(from_signed(i64::from(self.position) - i64::from(self.number(value))));
                    self.push_blocks(&[block]);
                }
                function::PHI
            }
            (Opcode::Switch, &[value, default, ref cases @ ..]) => {
                self.push_type_and_value(value);
                self.push_blocks(&[default]);
                for &[case, target] in cases.as_chunks().0 {
                    self.writer.push_constant(case);
                    self.push_blocks(&[target]);
                }
                function::SWITCH
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.push_type_and_value(*address);
                self.push_blocks(targets);
                function::INDIRECT_BR
            }
            (Opcode::VaArg, &[list]) => {
                self.push_type_and_value(list);
                self.writer.push_type(head.ty);
                function::VA_ARG
            }
            (Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw, _) => self.atomic(head, operands),
            (op, &[left, right]) if op.is_binary() => {
                self.push_typed(left);
                self.push_value(right);
                self.writer.push(operations::binary_code(op));
                function::BINARY
            }
            (op, &[source]) if op.is_cast() => {
                self.push_typed(source);
                self.writer.push_type(head.ty);
                self.writer.push(operations::cast_code(op));
                function::CAST
            }
            _ => self.exception_handling(head, operands),
        };
        if flags != 0 {
            self.writer.push(flags);
        }
        code
    }

    /// Operands count back from the instruction, and wrap around to reach those ahead.
    #[inline(always)]
    fn push_relative(&mut self, number: u32) {
        self.writer.push(self.position.wrapping_sub(number));
    }

    /// An operand whose type follows from the rest of the record.
    #[inline(always)]
    pub fn push_value(&mut self, value: Value) {
        self.push_relative(self.number(value));
    }

    /// An operand that is followed by its type if it lies ahead.
    #[inline(always)]
    fn push_typed(&mut self, value: Value) {
        let number = self.number(value);
        self.push_relative(number);
        if number >= self.position {
            self.push_type_of(value);
        }
    }

    #[inline(never)]
    fn push_type_of(&mut self, value: Value) {
        self.writer.push_type(self.type_of(value));
    }

    fn push_type_and_value(&mut self, value: Value) {
        self.push_type_of(value);
        self.push_value(value);
    }

    #[inline(always)]
    fn push_all_typed(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.push_typed(value));
    }

    #[inline(always)]
    fn push_blocks(&mut self, blocks: &[Value]) {
        blocks.iter().for_each(|block| self.writer.push(block.as_block().expect("a block").0));
    }

    fn all_typed(&mut self, code: u32, operands: &[Value]) -> u32 {
        self.push_all_typed(operands);
        code
    }

    /// Three operands, of which the first settles the type of the second.
    fn triple(&mut self, code: u32, [first, second, third]: [Value; 3]) -> u32 {
        self.push_typed(first);
        self.push_value(second);
        self.push_typed(third);
        code
    }

    fn member_access(&mut self, code: u32, (values, indices): (&[Value], &[Value])) -> u32 {
        self.push_all_typed(values);
        for &index in indices {
            self.writer.push(self.writer.module.as_int(index).expect("an index").unsigned() as u64);
        }
        code
    }

    #[inline(always)]
    fn access(&mut self, head: Head, [plain, atomic]: [u32; 2]) -> u32 {
        self.writer.push(head.align().0 + 1);
        self.writer.push(head.flags.contains(Flags::VOLATILE));
        if head.is_simple_access() || head.atomic().ordering == Ordering::NotAtomic {
            return plain;
        }
        self.push_synchronization(head.atomic());
        atomic
    }

    fn push_synchronization(&mut self, atomic: Atomic) {
        let scope = self.writer.sync_scopes.number(atomic.scope);
        self.writer.fields.extend([atomic.ordering as u64, scope.into()]);
    }

    #[inline(never)]
    fn atomic(&mut self, head: Head, operands: &[Value]) -> u32 {
        let (atomic, volatile) = (head.atomic(), head.flags.contains(Flags::VOLATILE));
        let code = match *operands {
            [pointer, expected, new] => {
                self.push_all_typed(&[pointer, expected]);
                self.push_value(new);
                self.writer.push(volatile);
                self.push_synchronization(atomic);
                self.writer.fields.extend([atomic.failure as u64, head.flags.contains(Flags::WEAK).into()]);
                function::CMPXCHG
            }
            [_, _] => {
                self.push_all_typed(operands);
                self.writer.fields.extend([atomic.operation as u64, volatile.into()]);
                self.push_synchronization(atomic);
                function::ATOMIC_RMW
            }
            _ => {
                self.push_synchronization(atomic);
                return function::FENCE;
            }
        };
        self.writer.push(head.align().0 + 1);
        code
    }

    fn alloca(&mut self, head: Head, count: Value) -> u32 {
        self.writer.push_type(head.element());
        self.push_type_of(count);
        self.writer.push(self.number(count));
        let bit = |flag: Flags, bit: u64| if head.flags.contains(flag) { bit } else { 0 };
        let marks = bit(Flags::IN_ALLOCA, alloca::IN_ALLOCA) | bit(Flags::SWIFT_ERROR, alloca::SWIFT_ERROR);
        self.writer.push(alloca::spread_align(u64::from(head.align().0) + 1) | alloca::EXPLICIT_TYPE | marks);
        let types = &self.writer.module.types;
        let space = if head.ty == TypeId::PTR { 0 } else { types.space(head.ty) };
        if space != types.layout().alloca_space {
            self.writer.push(space);
        }
        function::ALLOCA
    }

    #[inline(never)]
    fn call(&mut self, head: Head, operands: &[Value], fast_math: u64) -> u32 {
        let site = self.writer.module.call(head, operands);
        let mut bundled = site.bundle_operands;
        for bundle in site.signature.bundles {
            self.bundle(bundle.tag, bundled.split_off(..bundle.len as usize).expect("a bundle's operands"));
        }
        self.writer.push_attributes(site.signature.attrs);
        let convention = u64::from(site.signature.calling_convention);
        let targets = &operands[1 + site.args.len() + site.bundle_operands.len()..];
        let code = match head.op {
            Opcode::Invoke => {
                self.writer.push(convention | call::INVOKE_EXPLICIT_TYPE);
                self.push_blocks(targets);
                function::INVOKE
            }
            Opcode::CallBr => {
                self.writer.push(convention << 1 | call::EXPLICIT_TYPE);
                self.push_blocks(&targets[..1]);
                self.writer.push(targets.len() as u64 - 1);
                self.push_blocks(&targets[1..]);
                function::CALL_BR
            }
            _ => {
                let tail = match head.tail() {
                    TailKind::None => 0,
                    TailKind::Tail => call::TAIL,
                    TailKind::MustTail => call::TAIL | call::MUST_TAIL,
                    TailKind::NoTail => call::NO_TAIL,
                };
                let word = convention << 1 | call::EXPLICIT_TYPE | tail;
                match fast_math {
                    0 => self.writer.push(word),
                    _ => self.writer.fields.extend([word | call::FAST_MATH, fast_math]),
                }
                function::CALL
            }
        };
        self.writer.push_type(site.signature.function_type);
        self.push_typed(site.callee);
        let params = self.locals.params[head.signature().index()];
        for (&param, &arg) in params.iter().zip(site.args) {
            match param {
                TypeId::LABEL => self.push_blocks(&[arg]),
                TypeId::METADATA => self.push_metadata(arg),
                _ => self.push_value(arg),
            }
        }
        self.push_all_typed(&site.args[params.len()..]);
        code
    }

    fn push_metadata(&mut self, value: Value) {
        let number = self.metadata_number(value);
        self.push_relative(number);
    }

    /// A record of its own, which comes before the call's.
    #[inline(never)]
    fn bundle(&mut self, tag: irmill_ir::StrId, operands: &[Value]) {
        let tag = self.writer.bundle_tags.number(tag);
        self.writer.push(tag);
        for &operand in operands {
            if operand.as_meta().is_some() {
                self.writer.push(METADATA_MARKER);
                self.push_metadata(operand);
            } else {
                self.push_typed(operand);
            }
        }
        self.writer.emit_plain(function::BUNDLE);
    }

    #[inline(never)]
    fn exception_handling(&mut self, head: Head, operands: &[Value]) -> u32 {
        let module = self.writer.module;
        if head.op == Opcode::LandingPad {
            self.writer.push_type(head.ty);
            self.writer.fields.extend([head.flags.contains(Flags::CLEANUP).into(), operands.len() as u64]);
            for &clause in operands {
                self.writer.push(module.types.kind(self.type_of(clause)) == TypeKind::Array);
                self.push_typed(clause);
            }
            return function::LANDING_PAD;
        }
        let (&pad, rest) = operands.split_first().expect("a pad or parent");
        self.push_value(pad);
        match head.op {
            Opcode::CatchRet | Opcode::CleanupRet => {
                self.push_blocks(rest);
                if head.op == Opcode::CatchRet { function::CATCH_RET } else { function::CLEANUP_RET }
            }
            Opcode::CatchSwitch => {
                self.writer.push(rest.len() as u64 - u64::from(head.flags.contains(Flags::UNWINDS_TO_BLOCK)));
                self.push_blocks(rest);
                function::CATCH_SWITCH
            }
            Opcode::CatchPad | Opcode::CleanupPad => {
                self.writer.push(rest.len() as u64);
                self.push_all_typed(rest);
                if head.op == Opcode::CatchPad { function::CATCH_PAD } else { function::CLEANUP_PAD }
            }
            op => panic!("`{}` has the wrong operands", op.name()),
        }
    }
}
