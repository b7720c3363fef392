//! Folds of the math functions, whether they are called in the library or as intrinsics. A call of the library may set
//! `errno`, so it goes only where it cannot fail or is known not to.

use irmill_analysis::floats::{Classes, constant, is_ieee, number, possible};
use irmill_ir::{AttrKind, Flags, Func, Head, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::fold::Folder;
use crate::edit::Builder;

/// The highest power that is multiplied out.
const MAX_EXPONENT: f64 = 32.0;

/// The name of an intrinsic without `llvm.` and its types, if that is one word.
pub fn intrinsic_stem<'f>(func: &'f Func, call: Inst) -> Option<&'f [u8]> {
    let name = func.module.strings.get(func.module.global(func.call(call).function?).name);
    name.strip_prefix(b"llvm.")?.split(|&letter| letter == b'.').next()
}

/// For a call of an intrinsic that is no [`Intrinsic`].
pub fn fold_math_intrinsic(func: &mut Func, call: Inst) -> Option<Value> {
    let is_float = func.module.types.scalar_kind(func.head(call).ty).is_float();
    if !is_float || func.call(call).has(AttrKind::StrictFp) {
        return None;
    }
    let stem = SmallVec::<[u8; 16]>::from_slice(intrinsic_stem(func, call)?);
    let args = SmallVec::<[Value; 4]>::from_slice(func.call(call).args);
    Folder(Builder::new(func, call)).fold_function(&stem, &args, false)
}

/// The same function for doubles and for floats.
macro_rules! both {
    (|$x:ident, $y:pat_param| $result:expr) => {
        (|$x: f64, $y: f64| $result, |$x: f32, $y: f32| $result)
    };
}

type Evaluators = (fn(f64, f64) -> f64, fn(f32, f32) -> f32);

fn evaluators(name: &[u8]) -> Option<Evaluators> {
    Some(match name {
        b"sqrt" => both!(|x, _| x.sqrt()),
        b"cbrt" => both!(|x, _| x.cbrt()),
        b"exp" => both!(|x, _| x.exp()),
        b"exp2" => both!(|x, _| x.exp2()),
        b"expm1" => both!(|x, _| x.exp_m1()),
        b"log" => both!(|x, _| x.ln()),
        b"log2" => both!(|x, _| x.log2()),
        b"log10" => both!(|x, _| x.log10()),
        b"log1p" => both!(|x, _| x.ln_1p()),
        b"sin" => both!(|x, _| x.sin()),
        b"cos" => both!(|x, _| x.cos()),
        b"tan" => both!(|x, _| x.tan()),
        b"asin" => both!(|x, _| x.asin()),
        b"acos" => both!(|x, _| x.acos()),
        b"atan" => both!(|x, _| x.atan()),
        b"sinh" => both!(|x, _| x.sinh()),
        b"cosh" => both!(|x, _| x.cosh()),
        b"tanh" => both!(|x, _| x.tanh()),
        b"pow" => both!(|x, y| x.powf(y)),
        b"fmod" => both!(|x, y| x % y),
        b"atan2" => both!(|x, y| x.atan2(y)),
        b"hypot" => both!(|x, y| x.hypot(y)),
        _ => return None,
    })
}

/// The bits of the `x86_fp80` that is nearest to the natural logarithm of a number from 2 up to 2^120.
fn extended_log(whole: u128) -> u128 {
    const POINT: u32 = 120;
    // -ln(1 - 2^-shift), in fixed point.
    let step = |shift: u32| (1..=POINT / shift).map(|n| (1u128 << (POINT - shift * n)) / u128::from(n)).sum::<u128>();
    let mut rest = whole << (POINT - whole.ilog2());
    let mut log = u128::from(whole.ilog2()) * step(1);
    for shift in 2..POINT {
        while rest - (rest >> shift) >= 1 << POINT {
            rest -= rest >> shift;
            log += step(shift);
        }
    }
    let rounded = log + (1 << (log.ilog2() - 64));
    (u128::from(0x3fff + rounded.ilog2() - POINT) << 64) | rounded >> (rounded.ilog2() - 63)
}

/// The intrinsic that does just what a function does, none of which sets `errno`.
fn exact_intrinsic(name: &[u8]) -> Option<Intrinsic> {
    Some(match name {
        b"fabs" => Intrinsic::Fabs,
        b"floor" => Intrinsic::Floor,
        b"ceil" => Intrinsic::Ceil,
        b"trunc" => Intrinsic::Trunc,
        b"round" => Intrinsic::Round,
        b"roundeven" => Intrinsic::RoundEven,
        b"rint" => Intrinsic::Rint,
        b"nearbyint" => Intrinsic::NearbyInt,
        b"copysign" => Intrinsic::CopySign,
        b"fmin" => Intrinsic::MinNum,
        b"fmax" => Intrinsic::MaxNum,
        _ => return None,
    })
}

/// Whether a double came from a float or a machine integer, so that its square neither overflows nor underflows.
fn is_widened_to_double(func: &Func, value: Value) -> bool {
    let is_widening = |cast| {
        matches!(func.op(cast), Opcode::FPExt | Opcode::SIToFP | Opcode::UIToFP)
            && func.module.types.scalar_bits(func.ty(func.operand(cast, 0))) <= 64
    };
    func.ty(value) == TypeId::DOUBLE && value.as_inst().is_some_and(is_widening)
}

/// Whether `fmod` cannot fail, as it does for an infinite dividend or a divisor of zero.
fn has_remainder(func: &Func, dividend: Value, divisor: Value) -> bool {
    let is_never = |value, classes| possible(func, value).is_some_and(|floats| !floats.may_be(classes));
    is_ieee(func) && is_never(dividend, Classes::INFINITY) && is_never(divisor, Classes::ZERO)
}

/// Whether `sqrt` need not fail, as for a sum of squares. The square of an undef may be negative, but may as well be a
/// NaN, which has the same root and sets no `errno`.
fn has_root(func: &Func, value: Value, depth: u32) -> bool {
    const MAX_DEPTH: u32 = 5;
    let has = |&part: &Value| has_root(func, part, depth + 1);
    let inst = value.as_inst().filter(|&inst| depth < MAX_DEPTH && !func.flags(inst).contains(Flags::REASSOC));
    match inst.map(|inst| (func.op(inst), func.intrinsic(inst), func.operands(inst))) {
        Some((Opcode::FMul, _, [left, right])) if left == right => true,
        Some((Opcode::FAdd | Opcode::FPExt, _, terms)) => terms.iter().all(has),
        Some((_, Intrinsic::Fma | Intrinsic::FMulAdd, [_, left, right, rest])) if left == right => has(rest),
        _ => possible(func, value).is_some_and(|floats| !floats.may_be(Classes::NEGATIVE - Classes::MINUS_ZERO)),
    }
}

pub(super) fn is_exact(name: &[u8]) -> bool {
    exact_intrinsic(name).is_some()
}

impl Folder<'_, '_> {
    pub(super) fn fold_math(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        let name = match self.0.func.head(self.0.before).ty {
            TypeId::FLOAT => name.strip_suffix(b"f")?,
            TypeId::DOUBLE => name,
            TypeId::X86_FP80 if name == b"logl" => return self.evaluate_extended_log(args[0]),
            _ => return None,
        };
        match exact_intrinsic(name) {
            Some(intrinsic) => Some(self.flagged_intrinsic(intrinsic, args)),
            None => self.fold_function(name, args, self.0.func.may_write(self.0.before)),
        }
    }

    fn fold_function(&mut self, name: &[u8], args: &[Value], sets_errno: bool) -> Option<Value> {
        if let Some(known) = self.evaluate(name, args) {
            return Some(known);
        }
        let func = &*self.0.func;
        match (name, args) {
            (b"pow", &[base, exponent]) => self.power(base, exponent, sets_errno),
            (b"powi", &[base, exponent]) => self.whole_power(base, func.as_int(exponent)?.signed() as f64, true),
            (b"sqrt", &[value]) if !sets_errno || has_root(func, value, 0) => {
                Some(self.flagged_intrinsic(Intrinsic::Sqrt, &[value]))
            }
            (b"sqrt", &[value]) => self.narrow_root(value),
            (b"fmod", &[left, right]) if !sets_errno || has_remainder(func, left, right) => {
                Some(self.arithmetic(Opcode::FRem, left, right))
            }
            // They are even.
            (b"cos" | b"cosh", &[value]) => {
                let inst = value.as_inst()?;
                let inner = match (func.op(inst), func.intrinsic(inst)) {
                    (Opcode::FNeg, _) => func.operand(inst, 0),
                    (_, Intrinsic::Fabs | Intrinsic::CopySign) => func.operand(inst, 1),
                    _ => return None,
                };
                let (head, callee) = (func.head(self.0.before), func.operand(self.0.before, 0));
                // What the call says of its argument spoke of the other one.
                let signature = self.0.func.module.signature(head.signature());
                let own = self.0.func.module.attrs.of_function(signature.attrs);
                let attrs = self.0.func.module.attrs.add_list(&[own]);
                let signature = self.0.func.module.signature_with_attrs(head.signature(), attrs);
                Some(self.0.emit(head.with_signature(signature), &[callee, inner]))
            }
            _ => None,
        }
    }

    /// With the library of this machine, as LLVM does. A result that is not a normal number may come with an error, but
    /// for the zero that zero or one gives.
    fn evaluate(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        let func = &mut *self.0.func;
        let (x, y) = (number(func.module, *args.first()?)?, number(func.module, *args.last()?)?);
        let ((double, single), ty) = (evaluators(name)?, func.head(self.0.before).ty);
        let (result, is_normal) = match func.module.types.scalar(ty) {
            TypeId::DOUBLE => (double(x, y), double(x, y).is_normal()),
            TypeId::FLOAT => (single(x as f32, y as f32).into(), single(x as f32, y as f32).is_normal()),
            _ => return None,
        };
        let is_exact_zero =
            result == 0.0 && (x == 0.0 || x == 1.0) && y != 0.0 || result == 0.0 && args.len() == 1 && x == 0.0;
        if !(x.is_finite() && y.is_finite() && (is_normal || is_exact_zero)) {
            return None;
        }
        constant(func.module, ty, result)
    }

    /// libstdc++ takes two of these for each random real number that it draws.
    fn evaluate_extended_log(&mut self, argument: Value) -> Option<Value> {
        let module = &mut *self.0.func.module;
        let whole = number(module, argument).filter(|x| (2.0..1e20).contains(x) && x.fract() == 0.0)?;
        Some(module.scalar_from_bits(TypeId::X86_FP80, extended_log(whole as u128)))
    }

    fn power(&mut self, base: Value, exponent: Value, sets_errno: bool) -> Option<Value> {
        let (module, flags) = (&*self.0.func.module, self.flags());
        match (number(module, base), number(module, exponent)) {
            (Some(1.0), _) => Some(base),
            (_, Some(exponent @ (0.0 | 1.0))) => self.whole_power(base, exponent, false),
            (_, Some(2.0)) if is_widened_to_double(self.0.func, base) => self.whole_power(base, 2.0, false),
            // Both are exact, and fail alike.
            (Some(2.0), None) if sets_errno => {
                let whole = self.0.func.operand(self.0.func.def(exponent, Opcode::SIToFP)?, 0);
                let ty = Some(self.0.func.ty(base)).filter(|_| self.0.func.ty(whole) == TypeId::I32)?;
                let one = constant(self.0.func.module, ty, 1.0)?;
                self.call(if ty == TypeId::FLOAT { "ldexpf" } else { "ldexp" }, &[one, whole])
            }
            _ if sets_errno => None,
            (_, Some(0.5)) => self.half_power(base),
            // One product or quotient is rounded once, as the power is.
            (_, Some(exponent)) => self.whole_power(base, exponent, flags.intersects(Flags::AFN | Flags::REASSOC)),
            _ => None,
        }
    }

    /// It is the root, but for negative zero and negative infinity.
    fn half_power(&mut self, base: Value) -> Option<Value> {
        let (flags, ty) = (self.flags(), self.0.func.ty(base));
        let [least, most] = [f64::NEG_INFINITY, f64::INFINITY].map(|limit| constant(self.0.func.module, ty, limit));
        let (least, most) = (least?, most?);
        let base = if flags.contains(Flags::NINF) { base } else { self.0.freeze(base) };
        let mut root = self.flagged_intrinsic(Intrinsic::Sqrt, &[base]);
        if !flags.contains(Flags::NSZ) {
            root = self.flagged_intrinsic(Intrinsic::Fabs, &[root]);
        }
        if flags.contains(Flags::NINF) {
            return Some(root);
        }
        let is_least = self.0.compare(Predicate::Oeq, base, least);
        Some(self.0.select(is_least, most, root))
    }

    /// The root of a float that is only wanted as a float. It rounds and fails as it would by way of a double.
    fn narrow_root(&mut self, square: Value) -> Option<Value> {
        let func = &*self.0.func;
        let narrow = Some(func.operand(func.def(square, Opcode::FPExt)?, 0))
            .filter(|&narrow| func.ty(narrow) == TypeId::FLOAT)?;
        let is_narrowing = |user| func.op(user) == Opcode::FPTrunc && func.ty(user) == TypeId::FLOAT;
        if !func.users(self.0.before.into()).all(is_narrowing) {
            return None;
        }
        let root = self.call("sqrtf", &[narrow])?;
        Some(self.0.cast(Opcode::FPExt, root, TypeId::DOUBLE))
    }

    fn whole_power(&mut self, base: Value, exponent: f64, may_round_often: bool) -> Option<Value> {
        let ty = self.0.func.ty(base);
        let one = constant(self.0.func.module, ty, 1.0)?;
        let is_allowed = (-1.0..=2.0).contains(&exponent) || may_round_often && exponent.abs() <= MAX_EXPONENT;
        if exponent.fract() != 0.0 || !is_allowed {
            return None;
        }
        let count = exponent.abs() as u32;
        let Some(top) = count.checked_ilog2() else { return Some(one) };
        // From the lowest bit up, which rounds as `powi` does at run time.
        let (mut square, mut power) = (base, None);
        for bit in 0..=top {
            if bit > 0 {
                square = self.arithmetic(Opcode::FMul, square, square);
            }
            if count >> bit & 1 != 0 {
                power = Some(power.map_or(square, |power| self.arithmetic(Opcode::FMul, power, square)));
            }
        }
        let power = power?;
        Some(if exponent < 0.0 { self.arithmetic(Opcode::FDiv, one, power) } else { power })
    }

    fn flags(&self) -> Flags {
        self.0.func.flags(self.0.before) & Flags::FAST
    }

    fn arithmetic(&mut self, op: Opcode, left: Value, right: Value) -> Value {
        // A step may overflow where the result does not.
        self.0.emit(Head::new(op, self.0.func.ty(left)).with_flags(self.flags() - Flags::NINF), &[left, right])
    }

    fn flagged_intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.0.float_intrinsic(intrinsic, self.flags(), args)
    }
}
