//! Constants. The type always comes first in text, so each is read knowing what it must be.

use irmill_ir::spelling::flags_of;
use irmill_ir::{
    Const, ConstExpr, Flags, GlobalId, Head, Int, Opcode, Predicate, Type, TypeId, TypeKind, Value, upgrade,
};
use num_bigint::{BigInt, Sign};
use smallvec::SmallVec;

use super::lexer::decimal;
use super::{Fault, Parser, Result};
use crate::floats;

/// A `splat` is stored lane by lane, so a few bytes of text could ask for gigabytes.
const MAX_SPLAT_LANES: u32 = 1 << 16;

pub type Values = SmallVec<[Value; 16]>;

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    fn constant_of(&mut self, wanted: TypeId) -> Result<Value> {
        let start = self.offset();
        match self.ty()? {
            ty if ty == wanted => self.constant(ty),
            ty => {
                let [ty, wanted] = [ty, wanted].map(|ty| self.module.type_name(ty));
                Err(Fault::at(start, format!("expected a constant of type `{wanted}`, found one of type `{ty}`")))
            }
        }
    }

    pub(super) fn constant(&mut self, ty: TypeId) -> Result<Value> {
        let kind = self.module.types.kind(ty);
        match self.first() {
            b'@' if self.is_global() => Ok(self.global(ty)?.into()),
            b'0'..=b'9' | b'-' if kind == TypeKind::Int => self.integer(ty),
            _ => self.other_constant(ty, kind),
        }
    }

    fn other_constant(&mut self, ty: TypeId, kind: TypeKind) -> Result<Value> {
        let token = self.token();
        let constant = match token.text {
            [b'0'..=b'9' | b'-' | b'+', ..] | [b'u' | b's', b'0', b'x', ..] => match kind {
                TypeKind::Int => return self.integer(ty),
                _ => float_bits(token.word(), kind).map(Const::Float),
            },
            b"true" | b"false" => (ty == TypeId::I1).then(|| Const::Int(Int::new(1, token.is("true").into()))),
            b"null" => (kind == TypeKind::Ptr).then_some(Const::Zero),
            b"none" => (kind == TypeKind::Token).then_some(Const::Zero),
            _ if matches!(kind, TypeKind::Label | TypeKind::Metadata) => None,
            b"zeroinitializer" => Some(Const::Zero),
            b"undef" => Some(Const::Undef),
            b"poison" => Some(Const::Poison),
            _ => return self.nested(|parser| parser.compound(ty)),
        };
        let constant = constant.ok_or_else(|| self.not_of_type(ty))?;
        self.skip(token.text.len());
        Ok(self.module.add_constant(ty, constant))
    }

    #[cold]
    fn not_of_type(&self, ty: TypeId) -> Fault {
        self.expected(&format!("a value of type `{}`", self.module.type_name(ty)))
    }

    /// A global that is used as `ty`.
    pub(super) fn global(&mut self, ty: TypeId) -> Result<GlobalId> {
        let start = self.offset();
        let name = self.expect_name(self.is_global(), "the name of a global")?;
        let id = self.globals.get(name).ok_or_else(|| self.undefined(start))?;
        if !self.module.types.is_ptr(ty) {
            return Err(self.wrong_type(start, TypeId::PTR, ty));
        }
        self.settle_type(id, ty).map_err(|actual| self.wrong_type(start, actual, ty))?;
        Ok(id)
    }

    /// The first use or definition of a global gives it its type. Fails with that type if it is not `ty`.
    pub(super) fn settle_type(&mut self, id: GlobalId, ty: TypeId) -> std::result::Result<(), TypeId> {
        let global = self.module.global_mut(id);
        if !std::mem::replace(&mut self.global_states[id.index()].typed, true) {
            global.ty = ty;
        }
        if global.ty == ty { Ok(()) } else { Err(global.ty) }
    }

    /// A literal of the integer type `ty`. As in LLVM, bits that do not fit are dropped.
    pub(super) fn integer(&mut self, ty: TypeId) -> Result<Value> {
        let long = |word: &[u8]| match word {
            [b'-', digits @ ..] => decimal(digits).map(|size| -i128::from(size)),
            digits => decimal(digits).map(i128::from),
        };
        if let Some(number) = self.short_number().map(i128::from).or_else(|| self.keyword(long)) {
            return Ok(self.module.int(ty, number));
        }
        let number = self.big_integer()?;
        Ok(self.big_constant(ty, &number))
    }

    pub(super) fn big_integer(&mut self) -> Result<BigInt> {
        self.expect_keyword("an integer", |word| match word {
            [b'u', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => BigInt::parse_bytes(digits, 16)
                .map(|bits| if bits.sign() == Sign::NoSign { bits } else { &bits - (BigInt::from(1) << bits.bits()) }),
            digits => BigInt::parse_bytes(digits, 10),
        })
    }

    pub(super) fn big_constant(&mut self, ty: TypeId, number: &BigInt) -> Value {
        let width = self.module.types.scalar_bits(ty);
        let bits = number & ((BigInt::from(1) << width) - 1u8);
        if width <= Int::MAX_WIDTH {
            return self.module.scalar_from_bits(ty, bits.try_into().expect("at most 128 bits"));
        }
        let (_, mut words) = bits.to_u32_digits();
        words.resize(width.div_ceil(32) as usize, 0);
        self.module.add_constant(ty, Const::WideInt(&words))
    }

    fn compound(&mut self, ty: TypeId) -> Result<Value> {
        let is_ptr = self.module.types.is_ptr(ty);
        match (self.token().text, self.module.types.get(ty)) {
            (b"c", Type::Array { element: TypeId::I8, len }) => {
                let start = self.advance().start;
                let bytes = self.bytes()?;
                if bytes.len() as u64 != len {
                    return Err(Fault::at(start, format!("this string has {} bytes, but its type {len}", bytes.len())));
                }
                Ok(self.module.add_constant(ty, Const::Data(&bytes)))
            }
            (b"[", Type::Array { .. }) => self.aggregate(ty, "]"),
            (b"<", Type::Vector { scalable: false, .. }) => self.aggregate(ty, ">"),
            (b"{", Type::Struct { packed: false, opaque: false, .. }) => self.aggregate(ty, "}"),
            (b"<", Type::Struct { packed: true, .. }) if self.peek().is("{") => {
                self.advance();
                let value = self.aggregate(ty, "}")?;
                self.expect(">").map(|()| value)
            }
            (b"splat", Type::Vector { lane, lanes, .. }) => {
                if lanes > MAX_SPLAT_LANES {
                    return Err(self.fault(format!("a splat may have at most {MAX_SPLAT_LANES} lanes")));
                }
                self.advance();
                let lane = self.in_parentheses(|parser| parser.constant_of(lane))?;
                Ok(self.module.splat(ty, lane))
            }
            (b"blockaddress", _) if is_ptr => {
                self.advance();
                self.in_parentheses(|parser| parser.block_address(ty))
            }
            (b"dso_local_equivalent" | b"no_cfi", _) if is_ptr => {
                let wrap = if self.advance().is("no_cfi") { Const::NoCfi } else { Const::DsoLocalEquivalent };
                let id = self.global(ty)?;
                Ok(self.module.add_constant(ty, wrap(id)))
            }
            (b"ptrauth", _) if is_ptr => self.ptr_auth(ty),
            _ if self.starts_expression() => {
                let start = self.offset();
                let value = self.expression()?;
                self.check_type(start, self.module.constant_type(value), ty).map(|()| value)
            }
            _ => Err(self.not_of_type(ty)),
        }
    }

    fn aggregate(&mut self, ty: TypeId, close: &str) -> Result<Value> {
        let start = self.advance().start;
        let (count, mut members) = (self.module.types.member_count(ty).unwrap_or(0), Values::new());
        let miscounted = || Fault::at(start, format!("this constant must have {count} members, as its type has"));
        self.list(close, |parser| {
            let member = parser.module.types.member(ty, members.len() as u64).ok_or_else(miscounted)?;
            parser.constant_of(member).map(|member| members.push(member))
        })?;
        if members.len() as u64 != count {
            return Err(miscounted());
        }
        Ok(self.module.add_constant(ty, Const::Aggregate(&members)))
    }

    /// The block is not known yet, so its slot number stands in for its position.
    fn block_address(&mut self, ty: TypeId) -> Result<Value> {
        let function = self.global(ty)?;
        self.expect(",")?;
        let start = self.offset();
        let label = self.expect_name(self.is_local(), "a label")?;
        let labels = self.taken_labels.entry(function).or_default();
        let slot = labels.iter().position(|&(other, _)| other == label).unwrap_or_else(|| {
            labels.push((label, start));
            labels.len() - 1
        });
        Ok(self.module.block_address(function, slot as u32))
    }

    fn ptr_auth(&mut self, ty: TypeId) -> Result<Value> {
        self.advance();
        self.expect("(")?;
        let mut parts = Values::new();
        for part in [ty, TypeId::I32, TypeId::I64, TypeId::PTR, TypeId::PTR] {
            let given = parts.is_empty() || self.eat(",");
            parts.push(match (given, parts.len()) {
                (true, 3) => self.typed_constant()?,
                (true, _) => self.constant_of(part)?,
                (false, 1) => return Err(self.expected("`,` and a key")),
                (false, _) => self.module.zero(part),
            });
        }
        self.expect(")")?;
        Ok(self.module.add_constant(ty, Const::PtrAuth(&parts)))
    }

    pub(super) fn starts_expression(&self) -> bool {
        Opcode::from_name(self.word()).is_some_and(Opcode::is_pure)
    }

    /// Whether the operands suit the operation is left to the verifier.
    pub(super) fn expression(&mut self) -> Result<Value> {
        let start = self.offset();
        let op = self.expect_keyword("a constant", Opcode::from_name)?;
        if matches!(op, Opcode::Freeze | Opcode::ExtractValue | Opcode::InsertValue) {
            return Err(self.blame(start, "is not a constant expression"));
        }
        if upgrade::is_retired(op) {
            self.first_retired.get_or_insert(start);
        }
        let predicate = matches!(op, Opcode::ICmp | Opcode::FCmp).then(|| self.predicate(op)).transpose()?;
        let mut head = Head::new(op, TypeId::VOID).with_flags(self.flags(op));
        let bounds = if op == Opcode::Gep && self.eat("inrange") { Some(self.bounds()?) } else { None };
        self.expect("(")?;
        if op == Opcode::Gep {
            head = head.with_element(self.ty()?);
            self.expect(",")?;
        }
        let mut operands = Values::new();
        let (least, most) = match op {
            Opcode::Gep => (1, usize::MAX),
            Opcode::InsertElement | Opcode::ShuffleVector | Opcode::Select => (3, 3),
            _ if op.is_cast() || op == Opcode::FNeg => (1, 1),
            _ => (2, 2),
        };
        operands.push(self.typed_constant()?);
        while operands.len() < least || operands.len() < most && self.is(",") {
            self.expect(",")?;
            // Until LLVM 19, this marked an index. It says nothing that LLVM 22 can spell.
            _ = op == Opcode::Gep && self.eat("inrange");
            operands.push(self.typed_constant()?);
        }
        let types: SmallVec<[_; 8]> = operands.iter().map(|&operand| self.module.constant_type(operand)).collect();
        head.ty = if op.is_cast() { self.expect("to").and_then(|()| self.ty())? } else { self.result_type(op, &types) };
        self.expect(")")?;
        if let Some(predicate) = predicate {
            head = Head::compare(predicate, self.module.types.shaped_like(head.ty, TypeId::I1));
        }
        if bounds.is_none() && upgrade::is_pointer_cast(&self.module, head, &operands) {
            return Ok(operands[0]);
        }
        let index = self.module.types.int(self.module.types.index_bits(head.ty));
        let in_range = bounds.map(|bounds| bounds.map(|bound| self.big_constant(index, &bound)));
        let value = self.module.add_constant(head.ty, Const::Expr(ConstExpr { head, operands: &operands, in_range }));
        self.expression_offsets.push((value, start));
        Ok(value)
    }

    pub(super) fn predicate(&mut self, op: Opcode) -> Result<Predicate> {
        let is_float = op == Opcode::FCmp;
        self.expect_keyword("a predicate", |word| match word {
            b"ugt" if is_float => Some(Predicate::FUgt),
            b"uge" if is_float => Some(Predicate::FUge),
            b"ult" if is_float => Some(Predicate::FUlt),
            b"ule" if is_float => Some(Predicate::FUle),
            _ => Predicate::from_name(word).filter(|found| found.is_float() == is_float && !word.contains(&b'.')),
        })
    }

    /// Two integers in parentheses.
    pub(super) fn bounds(&mut self) -> Result<[BigInt; 2]> {
        self.in_parentheses(|parser| {
            Ok([parser.big_integer()?, parser.expect(",").and_then(|()| parser.big_integer())?])
        })
    }

    /// The type that an operation yields, where its operands' types decide that.
    #[inline]
    pub(super) fn result_type(&mut self, op: Opcode, operands: &[TypeId]) -> TypeId {
        let (types, first) = (&mut self.module.types, operands[0]);
        match op {
            Opcode::Gep => match operands.iter().find(|&&ty| types.is_vector(ty)) {
                Some(&shape) if types.is_ptr(first) => types.shaped_like(shape, first),
                _ => first,
            },
            Opcode::ExtractElement => types.scalar(first),
            Opcode::ShuffleVector if types.is_vector(first) => types.shaped_like(operands[2], types.scalar(first)),
            Opcode::Select => operands[1],
            _ => first,
        }
    }

    #[inline(always)]
    pub(super) fn flags(&mut self, op: Opcode) -> Flags {
        let mut flags = Flags::NONE;
        // The first letters spare most comparisons.
        while let Some(&(_, flag)) =
            flags_of(op).iter().find(|(name, _)| name.as_bytes()[0] == self.first() && self.eat(name))
        {
            flags |= flag;
        }
        flags
    }
}

/// `None` unless the literal is exactly a float of this kind.
fn float_bits(word: &[u8], kind: TypeKind) -> Option<u128> {
    let word = str::from_utf8(word).ok()?;
    let Some(digits) = word.strip_prefix("0x") else {
        let double: f64 = word.parse().ok().filter(|_| word.contains('.'))?;
        return floats::narrow(double.to_bits(), kind).map(u128::from);
    };
    let bits = |len: usize| u128::from_str_radix(&digits[1..], 16).ok().filter(|_| digits.len() <= len + 1);
    match (digits.as_bytes().first()?, kind) {
        (b'H', TypeKind::Half) | (b'R', TypeKind::BFloat) => bits(4),
        (b'K', TypeKind::X86Fp80) => bits(20),
        // The low half is written first.
        (b'L', TypeKind::Fp128) | (b'M', TypeKind::PpcFp128) => bits(32).map(|bits| bits.rotate_left(64)),
        _ => floats::narrow(u64::from_str_radix(digits, 16).ok()?, kind).map(u128::from),
    }
}
