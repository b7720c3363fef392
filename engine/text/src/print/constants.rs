//! Constants.

use std::io::Write;

use irmill_ir::spelling::flags_of;
use irmill_ir::{
    Const, ConstExpr, Flags, GlobalId, Head, InlineAsm, Int, Opcode, StrId, Type, TypeId, TypeKind, Value,
};
use num_bigint::{BigInt, BigUint};

use super::Printer;
use crate::floats;

impl Printer<'_> {
    #[inline]
    pub(super) fn global_name(&mut self, id: GlobalId) -> &mut Self {
        let spell = |printer: &mut Self| {
            printer.put("@");
            match (printer.plain_names.as_ref().and_then(|names| names.get(&id)), printer.module.global(id).name) {
                (Some(name), _) => irmill_ir::spelling::write_name(&mut printer.out, name),
                (None, StrId::EMPTY) => {
                    let number = printer.unnamed_globals.meet(id.0);
                    printer.number(number);
                }
                (None, name) => _ = printer.name(name),
            }
        };
        self.remembered(|printer| &mut printer.global_snippets[id.index()], spell)
    }

    pub(super) fn typed_constant(&mut self, value: Value) -> &mut Self {
        self.ty(self.module.constant_type(value)).put(" ").constant(value)
    }

    fn typed_constants(&mut self, values: &[Value]) -> &mut Self {
        self.joined(values, ", ", |printer, &value| _ = printer.typed_constant(value))
    }

    pub(super) fn constant(&mut self, value: Value) -> &mut Self {
        match value.as_small() {
            Some((TypeId::I1, signed)) => return self.put(if signed == 0 { "false" } else { "true" }),
            Some((_, signed)) => return self.number(signed),
            None if let Some(id) = value.as_global() => return self.global_name(id),
            None => {}
        }
        let (module, ty) = (self.module, self.module.constant_type(value));
        match module.constant(value).expect("a constant") {
            Const::Global(id) => self.global_name(id),
            Const::Int(_) | Const::WideInt(_) => self.signed(value),
            Const::Float(bits) => self.float(module.types.kind(ty), bits),
            Const::Zero if module.types.is_ptr(ty) => self.put("null"),
            Const::Zero => self.put(if ty == TypeId::TOKEN { "none" } else { "zeroinitializer" }),
            Const::Undef => self.put("undef"),
            Const::Poison => self.put("poison"),
            _ if let Some(lane) = self.splat_number(value) => self.put("splat (").typed_constant(lane).put(")"),
            Const::Aggregate(members) => {
                let (open, close) = match module.types.get(ty) {
                    Type::Struct { packed: true, .. } => ("<{ ", " }>"),
                    Type::Struct { .. } => ("{ ", " }"),
                    Type::Vector { .. } => ("<", ">"),
                    _ => ("[", "]"),
                };
                self.put(open).typed_constants(members).put(close)
            }
            Const::Data(bytes) => self.data(module.types.parts(ty)[0], bytes),
            Const::Expr(expr) => self.expression(expr),
            Const::BlockAddress { function, slot } => {
                self.put("blockaddress(").global_name(function).put(", ").taken_label(function, slot).put(")")
            }
            Const::DsoLocalEquivalent(id) => self.put("dso_local_equivalent ").global_name(id),
            Const::NoCfi(id) => self.put("no_cfi ").global_name(id),
            Const::PtrAuth(parts) => {
                let needed = parts.iter().rposition(|&part| !module.is_zero(part)).unwrap_or(0).max(1);
                self.put("ptrauth (").typed_constants(&parts[..=needed]).put(")")
            }
            Const::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    /// The integer or float that fills a vector.
    fn splat_number(&self, value: Value) -> Option<Value> {
        let module = self.module;
        let expression = |value: Value, op: Opcode| match module.constant(value) {
            Some(Const::Expr(expr)) if expr.head.op == op => expr.operands.first_chunk::<3>().copied(),
            _ => None,
        };
        let scalable = || {
            let [inserted, _, mask] = expression(value, Opcode::ShuffleVector)?;
            let [_, lane, index] = expression(inserted, Opcode::InsertElement)?;
            (module.is_zero(mask) && module.is_zero(index)).then_some(lane)
        };
        let is_number =
            |&lane: &Value| matches!(module.constant(lane), Some(Const::Int(_) | Const::WideInt(_) | Const::Float(_)));
        module.splat_lane(value).or_else(scalable).filter(is_number)
    }

    pub(super) fn signed(&mut self, value: Value) -> &mut Self {
        self.integer(value, true)
    }

    pub(super) fn integer(&mut self, value: Value, is_signed: bool) -> &mut Self {
        match self.module.constant(value) {
            Some(Const::Int(int)) if is_signed => self.number(int.signed()),
            Some(Const::Int(int)) => self.number(int.unsigned()),
            Some(Const::WideInt(words)) => {
                let width = self.module.types.scalar_bits(self.module.constant_type(value));
                let number = BigInt::from(BigUint::from_slice(words));
                let is_negative = is_signed && number.bits() == u64::from(width);
                self.put(&(number - (BigInt::from(u8::from(is_negative)) << width)).to_string())
            }
            _ => self.put("0"),
        }
    }

    fn float(&mut self, kind: TypeKind, bits: u128) -> &mut Self {
        _ = match kind {
            TypeKind::Half => write!(self.out, "0xH{bits:04X}"),
            TypeKind::BFloat => write!(self.out, "0xR{bits:04X}"),
            TypeKind::X86Fp80 => write!(self.out, "0xK{bits:020X}"),
            TypeKind::Fp128 => write!(self.out, "0xL{:032X}", bits.rotate_left(64)),
            TypeKind::PpcFp128 => write!(self.out, "0xM{:032X}", bits.rotate_left(64)),
            _ => {
                let bits = if kind == TypeKind::Float { floats::widen(bits as u32) } else { bits as u64 };
                // Decimal is used where six digits give the value exactly.
                let text = format!("{:.5e}", f64::from_bits(bits));
                match text.split_once('e').filter(|_| text.parse().map(f64::to_bits) == Ok(bits)) {
                    Some((digits, power)) => write!(self.out, "{digits}0e{:+03}", power.parse::<i32>().unwrap_or(0)),
                    None => write!(self.out, "0x{bits:X}"),
                }
            }
        };
        self
    }

    fn data(&mut self, element: TypeId, bytes: &[u8]) -> &mut Self {
        if element == TypeId::I8 {
            return self.put("c").quoted(bytes);
        }
        let (kind, width) = (self.module.types.kind(element), self.module.types.scalar_bits(element));
        self.put("[").joined(bytes.chunks(width as usize / 8), ", ", |printer, bytes| {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            printer.ty(element).put(" ");
            if kind.is_float() {
                printer.float(kind, bits)
            } else {
                printer.number(Int::new(width, bits).signed() as i64)
            };
        });
        self.put("]")
    }

    fn expression(&mut self, ConstExpr { head, operands, in_range }: ConstExpr) -> &mut Self {
        self.put(head.op.name()).flags(head);
        if let Some([low, high]) = in_range {
            self.put(" inrange(").signed(low).put(", ").signed(high).put(")");
        }
        self.put(" (");
        if head.op == Opcode::Gep {
            self.ty(head.element()).put(", ");
        }
        self.typed_constants(operands);
        if head.op.is_cast() {
            self.put(" to ").ty(head.ty);
        }
        self.put(")")
    }

    /// Each with a space before it.
    #[inline]
    pub(super) fn flags(&mut self, head: Head) -> &mut Self {
        let mut left = head.flags;
        for &(name, flag) in flags_of(head.op).iter().take_while(|_| head.flags != Flags::NONE) {
            if left.contains(flag) {
                left -= flag;
                self.put(" ").put(name);
            }
        }
        self
    }

    fn inline_asm(&mut self, asm: InlineAsm) -> &mut Self {
        self.put("asm ").put_if(asm.side_effects, "sideeffect ").put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ").put_if(asm.unwinds, "unwind ");
        self.string(asm.text).put(", ").string(asm.constraints)
    }
}
