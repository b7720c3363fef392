//! Identities of roots, powers and logarithms. They hold of real numbers, so each operation must have all the
//! fast-math flags.

use irmill_analysis::floats::{constant, number};
use irmill_ir::{Flags, Func, Inst, Intrinsic, MemoryEffects, Opcode, TypeId, Value};

use super::math::intrinsic_stem;
use crate::edit::Builder;

/// The highest power with a half in it that is made of a root and products.
const MAX_EXPONENT: f64 = 8.0;

/// For a product, a quotient, or a call of an intrinsic.
#[inline]
pub fn apply_identity(func: &mut Func, inst: Inst) -> Option<Value> {
    let inst = fast(func, inst.into())?;
    let mut real = Real(Builder::new(func, inst));
    match real.0.func.op(inst) {
        Opcode::FMul => real.product(),
        Opcode::FDiv => real.quotient(),
        Opcode::Call => real.function(),
        _ => None,
    }
}

/// An operation on floats that has all the flags.
fn fast(func: &Func, value: Value) -> Option<Inst> {
    let is_float = |&inst: &Inst| func.module.types.scalar_kind(func.ty(inst)).is_float();
    value.as_inst().filter(|&inst| func.flags(inst).contains(Flags::FAST)).filter(is_float)
}

/// Builds before the instruction that is folded.
struct Real<'f, 'a>(Builder<'f, 'a>);

impl Real<'_, '_> {
    /// The first argument of a call of this intrinsic.
    fn argument(&self, value: Value, name: &str) -> Option<Value> {
        let func = &*self.0.func;
        let call = fast(func, value).filter(|&call| func.op(call) == Opcode::Call)?;
        (intrinsic_stem(func, call)? == name.as_bytes()).then(|| func.operand(call, 1))
    }

    fn operands(&self, value: Value, op: Opcode) -> Option<[Value; 2]> {
        fast(self.0.func, value).filter(|&inst| self.0.func.op(inst) == op).map(|inst| self.0.func.leading(inst))
    }

    fn binary(&mut self, op: Opcode, left: Value, right: Value) -> Value {
        self.0.binary(op, Flags::FAST, left, right)
    }

    fn call(&mut self, name: &str, argument: Value) -> Value {
        let (ty, module) = (self.0.func.ty(argument), &mut *self.0.func.module);
        let function_type = module.types.function(ty, &[ty]);
        let callee = module.declare_named_intrinsic(name, MemoryEffects::NONE, &[ty], function_type);
        let call = self.0.call_function(callee, function_type, &[argument]);
        self.0.func.set_flags(call, Flags::FAST);
        call.into()
    }

    fn product(&mut self) -> Option<Value> {
        let [left, right] = self.0.func.leading(self.0.before);
        if left == right {
            return self.argument(left, "sqrt");
        }
        let both = |name| Some((name, self.argument(left, name)?, self.argument(right, name)?));
        let are_own = self.0.func.has_one_use(left) && self.0.func.has_one_use(right);
        let (name, first, second) = ["exp", "exp2"].into_iter().filter(|_| are_own).find_map(both)?;
        let sum = self.binary(Opcode::FAdd, first, second);
        Some(self.call(name, sum))
    }

    fn quotient(&mut self) -> Option<Value> {
        let [dividend, divisor] = self.0.func.leading(self.0.before);
        let [above, below] = self.operands(divisor, Opcode::FDiv).filter(|_| self.0.func.has_one_use(divisor))?;
        let product = self.binary(Opcode::FMul, dividend, below);
        Some(self.binary(Opcode::FDiv, product, above))
    }

    fn function(&mut self) -> Option<Value> {
        let [_, first, second] = self.0.func.padded(self.0.before);
        match intrinsic_stem(self.0.func, self.0.before)? {
            b"log" => self.argument(first, "exp"),
            b"log2" => self.argument(first, "exp2"),
            b"sqrt" => {
                let [root, _] = self.operands(first, Opcode::FMul).filter(|[left, right]| left == right)?;
                Some(self.0.float_intrinsic(Intrinsic::Fabs, Flags::FAST, &[root]))
            }
            b"pow" => self.power(first, second),
            _ => None,
        }
    }

    fn power(&mut self, base: Value, exponent: Value) -> Option<Value> {
        let (ty, module) = (self.0.func.ty(base), &mut *self.0.func.module);
        if let Some(base) = number(module, base).filter(|&base| base > 0.0 && base.is_finite()) {
            let is_single = module.types.scalar(ty) == TypeId::FLOAT;
            let bits = constant(module, ty, if is_single { (base.log2() as f32).into() } else { base.log2() })?;
            let exponent = self.binary(Opcode::FMul, exponent, bits);
            return Some(self.call("exp2", exponent));
        }
        let exponent = number(module, exponent).filter(|x| x.abs().fract() == 0.5 && x.abs() < MAX_EXPONENT)?;
        let (one, base) = (constant(module, ty, 1.0)?, self.0.freeze(base));
        let root = self.0.float_intrinsic(Intrinsic::Sqrt, Flags::FAST, &[base]);
        // A step may overflow where the result does not.
        let flags = Flags::FAST - Flags::NINF;
        let power = (0..exponent.abs() as u32).fold(root, |power, _| self.0.binary(Opcode::FMul, flags, power, base));
        Some(if exponent < 0.0 { self.0.binary(Opcode::FDiv, flags, one, power) } else { power })
    }
}
