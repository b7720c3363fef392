//! `asm goto` before LLVM 15, which passed the address of each label as an argument.

use crate::{BodyBuilder, Const, Head, InlineAsm, Module, Opcode, Signature, Value};

/// Takes the labels out of the arguments of an old `callbr`, and marks their constraints with `!`. Any other call
/// stays as it is. The pending operands of `body` are the callee, the arguments, and the blocks.
#[inline]
pub fn asm_labels(module: &mut Module, head: Head, body: &mut BodyBuilder) -> Head {
    match head.op {
        Opcode::CallBr => body.edit_pending_operands(|operands| without_labels(module, head, operands)).unwrap_or(head),
        _ => head,
    }
}

fn without_labels(module: &mut Module, head: Head, operands: &mut Vec<Value>) -> Option<Head> {
    let Const::InlineAsm(asm) = module.constant(operands[0])? else { return None };
    let labels = operands.iter().rev().take_while(|operand| operand.as_block().is_some()).count().checked_sub(1)?;
    let Signature { function_type, calling_convention, attrs, bundles } = module.signature(head.signature());
    let (ret, params, _) = module.types.signature(function_type)?;
    let kept = params.len().checked_sub(labels)?;
    let is_address = |&value: &Value| matches!(module.constant(value), Some(Const::BlockAddress { .. }));
    let (constraints, dropped) = (module.strings.get(asm.constraints), 1 + kept..1 + params.len());
    if labels == 0 || constraints.contains(&b'!') || !operands.get(dropped.clone())?.iter().all(is_address) {
        return None;
    }
    let mut arguments = 0;
    let marked = constraints.split(|&byte| byte == b',').map(|constraint| {
        // Clobbers have no argument, nor have outputs unless they are indirect.
        let has_argument = !matches!(constraint, [b'~' | b'=', ..]) || constraint.starts_with(b"=*");
        arguments += usize::from(has_argument);
        [if has_argument && arguments > kept { b"!" } else { &b""[..] }, constraint].concat()
    });
    let marked = marked.collect::<Vec<_>>().join(&b',');
    let (params, bundles) = (params[..kept].to_vec(), bundles.to_vec());
    let (function_type, constraints) = (module.types.function(ret, &params), module.strings.add(&marked));
    let pointer = module.constant_type(operands[0]);
    operands[0] = module.add_constant(pointer, Const::InlineAsm(InlineAsm { function_type, constraints, ..asm }));
    operands.drain(dropped);
    let sets: Vec<_> = module.attrs.list(attrs).iter().copied().take(2 + kept).collect();
    let signature =
        Signature { function_type, calling_convention, attrs: module.attrs.add_list(&sets), bundles: &bundles };
    Some(head.with_signature(module.add_signature(signature)))
}
