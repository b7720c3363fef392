//! What LLVM's reader of text mends in silence, and only hand-written text needs. It is tried on a module that has
//! failed the verifier, so no other pays for it.

use rustc_hash::FxHashSet;

use crate::verify::{check_attrs, has_right_type};
use crate::{
    Align, Attr, AttrKind, AttrList, Body, Bump, Global, GlobalId, GlobalKind, Head, Inst, Intrinsic, MdId, MdKind,
};
use crate::{Module, Opcode, Signature, Type, TypeId, Value};

/// Gives each call of an intrinsic today's form, and a declaration of the type that it is called with.
pub fn mend_handwritten(module: &mut Module) {
    let (mut arena, mut called) = (Bump::new(), FxHashSet::default());
    let is_intrinsic = |module: &Module, id| {
        module.intrinsic(id) != Intrinsic::None
            && module.global(id).kind == GlobalKind::Function
            && !module.has_body(id)
    };
    let declared: Vec<GlobalId> = module.order.iter().copied().filter(|&id| is_intrinsic(module, id)).collect();
    let is_wrong = |module: &Module, id| {
        module.intrinsic(id) > Intrinsic::Other
            && !has_right_type(&module.types, module.intrinsic(id), module.global(id).value_type)
    };
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let mut body = Body::thaw(module, id, &arena);
        for inst in (body.args().len()..body.rows()).map(Inst::new) {
            // LLVM drops debug information that is broken.
            if body.notes(inst).location.get().is_some_and(|node| module.metadata.get(node).kind != MdKind::Location) {
                body.notes_mut(inst).location = MdId::NULL;
            }
            let callee = body.op(inst).is_call().then(|| body.operand(inst, 0).as_global()).flatten();
            if let Some(callee) = callee.filter(|&callee| is_intrinsic(module, callee)) {
                called.insert(mend_call(module, &mut body, inst, callee));
            }
        }
        body.freeze(module);
    }
    let named: FxHashSet<Value> = module.order.iter().flat_map(|&id| module.references(id)).collect();
    let mut live = module.present_globals();
    for id in declared {
        // The attributes of an intrinsic are LLVM's own, whatever is written.
        let Global { attrs, value_type, .. } = *module.global(id);
        if module
            .types
            .signature(value_type)
            .is_some_and(|(ret, params, _)| check_attrs(module, attrs, ret, params).is_err())
        {
            let own = module.attrs.of_function(attrs);
            module.global_mut(id).attrs = module.attrs.add_list(&[own]);
        }
        live[id.index()] = called.contains(&id) || named.contains(&id.value()) || !is_wrong(module, id);
    }
    module.retain_globals(&live);
}

/// Returns the new callee.
fn mend_call(module: &mut Module, body: &mut Body, inst: Inst, callee: GlobalId) -> GlobalId {
    let (head, intrinsic, mut operands) = (body.head(inst), module.intrinsic(callee), body.operands(inst).to_vec());
    let Signature { mut function_type, mut attrs, calling_convention, bundles } = module.signature(head.signature());
    let Some((mut ret, params, variadic)) = module.types.signature(function_type) else { return callee };
    let (mut params, is_plain) = (params.to_vec(), head.op == Opcode::Call && bundles.is_empty() && !variadic);
    let is_old =
        is_plain && operands.len() == 1 + params.len() && !has_right_type(&module.types, intrinsic, function_type);
    match (intrinsic, params.len()) {
        _ if !is_old => {}
        (Intrinsic::Ctlz | Intrinsic::Cttz, 1) | (Intrinsic::ObjectSize, 2 | 3) => {
            params.resize(if intrinsic == Intrinsic::ObjectSize { 4 } else { 2 }, TypeId::I1);
            operands.resize(1 + params.len(), Value::bool(false));
        }
        (Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset, 5) => {
            params.remove(3);
            let align = module.as_int(operands.remove(4)).and_then(|bytes| Align::from_bytes(bytes.to_u64()?));
            let set = module.attrs.add_set(&[Attr::with_int(AttrKind::Align, align.unwrap_or(Align::ONE).bytes())]);
            let sets = [Default::default(), Default::default(), set, set];
            attrs = module
                .attrs
                .add_list(&sets[..AttrList::FIRST_PARAM + if intrinsic == Intrinsic::Memset { 1 } else { 2 }]);
        }
        _ => {}
    }
    // A result that is a named struct is built from the plain one.
    let named = match module.types.get(ret) {
        Type::Struct { name: Some(_), fields, .. } if is_plain && !fields.is_empty() => Some(fields.to_vec()),
        _ => None,
    };
    named.iter().for_each(|fields| ret = module.types.tuple(fields));
    let mut new_head = head;
    if is_plain {
        function_type = module.types.function(ret, &params);
        let signature = module.add_signature(Signature { function_type, calling_convention, attrs, bundles: &[] });
        new_head = head.with_type(ret).with_signature(signature);
    }
    let name = module.strings.lossy(module.global(callee).name).into_owned();
    let callee = module.intrinsic_of_type(name, function_type).unwrap_or_else(|name| {
        let (name, old) = (module.strings.add(name.as_bytes()), *module.global(callee));
        let attrs = module.attrs.add_list(&[module.attrs.of_function(old.attrs)]);
        module.add_global(Global { name, value_type: function_type, attrs, ..old })
    });
    operands[0] = callee.into();
    let Some(fields) = named else {
        body.redefine(inst, new_head, &operands);
        return callee;
    };
    let (call, mut whole) = (body.insert(inst, new_head, &operands), module.poison(head.ty));
    for (index, &field) in (0..).zip(&fields) {
        let part = body.insert(inst, Head::new(Opcode::ExtractValue, field), &[call.into(), Value::index(index)]);
        let (insert, operands) = (Head::new(Opcode::InsertValue, head.ty), [whole, part.into(), Value::index(index)]);
        if index as usize + 1 < fields.len() {
            whole = body.insert(inst, insert, &operands).into();
        } else {
            body.redefine(inst, insert, &operands);
        }
    }
    callee
}
