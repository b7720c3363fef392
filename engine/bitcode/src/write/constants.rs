//! The numbers of globals and constants, and the blocks that define the constants.

use irmill_ir::{Const, ConstExpr, GlobalId, Module, Opcode, TypeId, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::Writer;
use super::abbreviations::CONSTANTS;
use crate::format::codes::constant;
use crate::format::{FP80_LOW_BITS, from_signed, operations};

const UNNUMBERED: u32 = u32::MAX;
/// A constant that has been noted has this number at first.
const NOTED: u32 = u32::MAX - 1;
/// Integers from minus half of this up to half of it have places in a table.
const TINY_RANGE: usize = 512;

pub struct Table {
    /// By global.
    globals: Vec<u32>,
    /// The pooled constants by id, and then the tiny integers by type and value.
    listed: Vec<u32>,
    pooled_count: usize,
    other_ints: FxHashMap<Value, u32>,
    /// The constants of the block being put together: the module's, or later a function's. Each has its type's number.
    noted: Vec<(Value, u32)>,
    /// The next number.
    pub count: u32,
}

impl Table {
    pub fn new(module: &Module) -> Self {
        Self {
            globals: vec![UNNUMBERED; module.global_count()],
            listed: vec![UNNUMBERED; module.constant_count() + TINY_RANGE * (TypeId::I128.index() + 1)],
            pooled_count: module.constant_count(),
            other_ints: FxHashMap::default(),
            noted: Vec::new(),
            count: 0,
        }
    }

    /// In `listed`. The constant is not a global.
    #[inline(always)]
    fn place(&self, constant: Value) -> Option<usize> {
        let Some((ty, signed)) = constant.as_small() else { return constant.as_pooled().map(|id| id as usize) };
        let offset = (signed as usize).wrapping_add(TINY_RANGE / 2);
        (offset < TINY_RANGE).then(|| self.pooled_count + ty.index() * TINY_RANGE + offset)
    }

    #[inline(always)]
    fn number_mut(&mut self, constant: Value) -> &mut u32 {
        match self.place(constant) {
            Some(place) => &mut self.listed[place],
            None => self.other_ints.entry(constant).or_insert(UNNUMBERED),
        }
    }

    pub fn number_globals(&mut self, globals: &[GlobalId]) {
        for id in globals {
            self.globals[id.index()] = self.count;
            self.count += 1;
        }
    }

    /// Sees to it that a value has a number after `number_constants`, if it is a constant.
    #[inline(always)]
    pub fn note(&mut self, value: Value) {
        if value.is_const()
            && value.as_global().is_none()
            && let number @ &mut UNNUMBERED = self.number_mut(value)
        {
            *number = NOTED;
            self.noted.push((value, 0));
        }
    }

    #[inline(never)]
    pub fn number(&self, constant: Value) -> u32 {
        let number = match constant.as_global() {
            Some(id) => self.globals[id.index()],
            None => self.place(constant).map_or_else(|| self.other_ints[&constant], |place| self.listed[place]),
        };
        assert!(number != UNNUMBERED, "a global that is in use belongs to the module");
        number
    }

    /// Ends the module's block: its constants keep their numbers.
    pub fn keep_constants(&mut self) {
        self.noted.clear();
    }

    /// Ends a function, before which `count` values had numbers.
    pub fn forget_constants(&mut self, count: u32) {
        while let Some((constant, _)) = self.noted.pop() {
            *self.number_mut(constant) = UNNUMBERED;
        }
        self.count = count;
    }
}

impl Writer<'_> {
    /// Numbers the noted constants and their parts.
    pub(super) fn number_constants(&mut self) {
        let (module, values, mut next) = (self.module, &mut self.values, 0);
        while let Some(&(constant, _)) = values.noted.get(next) {
            values.noted[next].1 = self.types.number(module, module.constant_type(constant));
            if constant.as_pooled().is_some() {
                module.constant_parts(constant).iter().for_each(|&part| values.note(part));
            }
            next += 1;
        }
        // A type is then stated only once.
        values.noted.sort_by_key(|&(_, ty)| ty);
        for index in 0..values.noted.len() {
            *values.number_mut(values.noted[index].0) = values.count;
            values.count += 1;
        }
    }

    pub(super) fn constant_block(&mut self) {
        if self.values.noted.is_empty() {
            return;
        }
        let (block, mut stated) = (&CONSTANTS, None);
        self.out.enter_abbreviated(block);
        for index in 0..self.values.noted.len() {
            let (value, ty) = self.values.noted[index];
            if stated.replace(ty) != Some(ty) {
                self.push(ty);
                self.emit(block, constant::SET_TYPE);
            }
            let code = self.constant_record(value);
            self.emit(block, code);
        }
        self.out.leave();
    }

    #[inline]
    pub(super) fn push_constant(&mut self, constant: Value) {
        self.push(self.values.number(constant));
    }

    pub(super) fn push_typed_constant(&mut self, constant: Value) {
        self.push_type(self.module.constant_type(constant));
        self.push_constant(constant);
    }

    fn constant_record(&mut self, value: Value) -> u32 {
        if let Some((_, signed)) = value.as_small().filter(|&(_, signed)| signed != 0) {
            self.push(from_signed(signed));
            return constant::INT;
        }
        let (module, ty) = (self.module, self.module.constant_type(value));
        match module.constant(value).expect("a constant") {
            Const::Global(_) => unreachable!("globals are not noted"),
            _ if module.is_zero(value) => constant::ZERO,
            Const::Zero => constant::ZERO,
            Const::Undef => constant::UNDEF,
            Const::Poison => constant::POISON,
            Const::Int(int) if int.width() <= 64 => {
                self.push(from_signed(int.signed() as i64));
                constant::INT
            }
            Const::Int(_) | Const::WideInt(_) => {
                self.push_wide_int(value);
                constant::WIDE_INT
            }
            Const::Float(bits) => {
                match module.types.kind(ty) {
                    TypeKind::X86Fp80 => self.fields.extend([(bits >> FP80_LOW_BITS) as u64, (bits as u16).into()]),
                    TypeKind::Fp128 | TypeKind::PpcFp128 => self.fields.extend([bits as u64, (bits >> 64) as u64]),
                    _ => self.push(bits as u64),
                }
                constant::FLOAT
            }
            Const::Data(bytes) => self.data(ty, bytes),
            Const::Aggregate(parts) => self.parts(constant::AGGREGATE, parts),
            Const::PtrAuth(parts) => self.parts(constant::PTR_AUTH, parts),
            Const::Expr(expr) => self.expression(expr),
            Const::BlockAddress { function, slot } => {
                self.push_typed_constant(function.into());
                self.push(module.frozen(function).taken_blocks()[slot as usize]);
                constant::BLOCK_ADDRESS
            }
            Const::DsoLocalEquivalent(id) => {
                self.push_typed_constant(id.into());
                constant::DSO_LOCAL_EQUIVALENT
            }
            Const::NoCfi(id) => {
                self.push_typed_constant(id.into());
                constant::NO_CFI
            }
            Const::InlineAsm(asm) => {
                self.push_type(asm.function_type);
                let flags = [asm.unwinds, asm.intel_dialect, asm.align_stack, asm.side_effects];
                self.push(flags.iter().fold(0, |bits, &flag| bits << 1 | u64::from(flag)));
                for text in [asm.text, asm.constraints].map(|text| module.strings.get(text)) {
                    self.push(text.len() as u64);
                    self.push_text(text);
                }
                constant::INLINE_ASM
            }
        }
    }

    fn parts(&mut self, code: u32, parts: &[Value]) -> u32 {
        parts.iter().for_each(|&part| self.push_constant(part));
        code
    }

    fn data(&mut self, ty: TypeId, bytes: &[u8]) -> u32 {
        let size = self.module.types.member(ty, 0).and_then(|element| self.module.data_element_size(element));
        match (size.expect("an array of numbers"), bytes) {
            (1, [text @ .., 0]) if !text.contains(&0) => {
                self.push_text(text);
                constant::C_STRING
            }
            (1, _) => {
                self.push_text(bytes);
                constant::STRING
            }
            (size, _) => {
                let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte));
                self.fields.extend(bytes.chunks(size).map(number));
                constant::DATA
            }
        }
    }

    fn expression(&mut self, ConstExpr { head, operands, in_range }: ConstExpr) -> u32 {
        let flags = operations::flags_field(head.op, head.flags);
        match (head.op, operands) {
            (Opcode::Gep, _) => {
                self.push_type(head.element());
                self.push(flags);
                in_range.into_iter().for_each(|bounds| self.push_range(bounds));
                operands.iter().for_each(|&operand| self.push_typed_constant(operand));
                if in_range.is_some() { constant::IN_RANGE_GEP } else { constant::GEP }
            }
            (op, &[source]) if op.is_cast() => {
                self.push(operations::cast_code(op));
                self.push_typed_constant(source);
                constant::CAST
            }
            (op, _) if op.is_binary() => {
                self.push(operations::binary_code(op));
                self.parts(constant::BINARY, operands);
                self.fields.extend((flags != 0).then_some(flags));
                constant::BINARY
            }
            (Opcode::ExtractElement, &[vector, index]) => {
                self.push_typed_constant(vector);
                self.push_typed_constant(index);
                constant::EXTRACT_ELEMENT
            }
            (Opcode::InsertElement, &[vector, lane, index]) => {
                self.push_constant(vector);
                self.push_constant(lane);
                self.push_typed_constant(index);
                constant::INSERT_ELEMENT
            }
            (Opcode::ShuffleVector, &[left, ..]) => {
                self.push_type(self.module.constant_type(left));
                self.parts(constant::RESIZING_SHUFFLE, operands)
            }
            (op, _) => panic!("LLVM 22 has no `{}` constant expression", op.name()),
        }
    }

    /// Pushes an integer's 64-bit words, lowest first, up to the last that is not zero. Returns their count.
    pub(super) fn push_wide_int(&mut self, value: Value) -> u64 {
        let start = self.fields.len();
        match self.module.constant(value) {
            Some(Const::Int(int)) => self.fields.extend([int.unsigned() as u64, (int.unsigned() >> 64) as u64]),
            Some(Const::WideInt(halves)) => {
                let word = |halves: &[u32]| halves.iter().rev().fold(0, |word, &half| word << 32 | u64::from(half));
                self.fields.extend(halves.chunks(2).map(word));
            }
            _ => panic!("{value:?} is not an integer"),
        }
        let count = self.fields[start..].iter().rposition(|&word| word != 0).map_or(1, |last| last + 1);
        self.fields.truncate(start + count);
        self.fields[start..].iter_mut().for_each(|word| *word = from_signed(*word as i64));
        count as u64
    }

    pub(super) fn int_width(&self, value: Value) -> u64 {
        self.module.types.scalar_bits(self.module.constant_type(value)).into()
    }

    /// Pushes the width of a range, and its bounds.
    pub(super) fn push_range(&mut self, bounds: [Value; 2]) {
        let (module, width) = (self.module, self.int_width(bounds[0]));
        self.push(width);
        if width <= 64 {
            self.fields.extend(bounds.map(|bound| from_signed(module.as_int(bound).expect("a bound").signed() as i64)));
        } else {
            let counts = self.fields.len();
            self.push(0u8);
            self.fields[counts] = self.push_wide_int(bounds[0]) | self.push_wide_int(bounds[1]) << 32;
        }
    }
}
