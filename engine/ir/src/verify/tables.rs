//! Everything outside function bodies: types, constants and globals.

use super::attrs::{are_bounds, check_attrs, is_well_formed};
use super::operations::{check_flags, check_operation};
use super::{Check, VerifyError, intrinsics, require};
use crate::{Align, AttrKind, ComdatId, Const, GlobalId, GlobalKind, Intrinsic, Linkage, MdKind, Module, StrId, Type};
use crate::{TypeId, TypeKind, Types, Value, Visibility, printable};

pub fn verify_tables(module: &Module) -> Result<(), VerifyError> {
    let mut is_struct_name = vec![false; module.strings.count()];
    for ty in (0..module.types.count()).map(TypeId::new) {
        check_type(&module.types, ty, &mut is_struct_name)
            .map_err(|rule| VerifyError::new(format!("type number {}: {rule}", ty.0)))?;
    }
    let mut depths = Vec::with_capacity(module.constant_count());
    for value in (0..module.constant_count() as u32).map(Value::pooled) {
        check_depth(module, value, &mut depths).and_then(|()| check_constant(module, value)).map_err(|rule| {
            let ty = module.type_name(module.constant_type(value));
            VerifyError { constant: Some(value), ..VerifyError::new(format!("a constant of type `{ty}`: {rule}")) }
        })?;
    }
    if let Some(attr) = module.attrs.pools().0.parts().1.iter().find(|&&attr| !is_well_formed(module, attr)) {
        return Err(VerifyError::new(format!("the attribute `{}` has malformed ranges", attr.kind().name())));
    }
    let (mut is_global_name, mut resolved) = (vec![false; module.strings.count()], vec![false; module.global_count()]);
    for &id in &module.order {
        require(is_new(&mut is_global_name, module.global(id).name), "two globals have this name")
            .and_then(|()| check_global(module, id))
            .and_then(|()| check_alias_chain(module, id, &mut resolved))
            .map_err(|rule| VerifyError::of_global(module, id, rule))?;
    }
    for named in &module.named_metadata {
        if named.nodes.iter().any(|&node| module.metadata.get(node).kind < MdKind::Tuple) {
            let name = printable(module.strings.get(named.name));
            return Err(VerifyError::new(format!("!{name}: named metadata must list nodes")));
        }
    }
    Ok(())
}

fn is_new(seen: &mut [bool], name: StrId) -> bool {
    name == StrId::EMPTY || !std::mem::replace(&mut seen[name.index()], true)
}

fn check_type(types: &Types, ty: TypeId, is_struct_name: &mut [bool]) -> Check {
    require(types.depth(ty) <= Types::MAX_DEPTH, "it is nested too deeply")?;
    let is_value = |ty: TypeId| !matches!(types.kind(ty), TypeKind::Void | TypeKind::Function);
    let is_member = |&ty: &TypeId| is_value(ty) && !matches!(ty, TypeId::LABEL | TypeId::METADATA | TypeId::TOKEN);
    match types.get(ty) {
        Type::Int(bits) => require((1..=1 << 23).contains(&bits), "an integer type has 1 to 8388608 bits"),
        Type::Vector { lane, lanes, .. } => {
            let is_lane = !types.is_vector(lane) && types.scalar_bits(lane) > 0 || types.kind(lane) == TypeKind::Target;
            require(lanes > 0 && is_lane, "a vector has at least one lane of numbers or pointers")
        }
        Type::Struct { name: Some(name), .. } if !is_new(is_struct_name, name) => Err("two types have its name"),
        Type::Array { .. } | Type::Struct { .. } => {
            require(types.parts(ty).iter().all(is_member), "a member has no values")
        }
        Type::Function { ret, params, .. } => {
            require(params.iter().all(|&param| is_value(param)), "a parameter has no values")?;
            require(
                is_member(&ret) || matches!(ret, TypeId::VOID | TypeId::TOKEN),
                "a function cannot return this type",
            )
        }
        _ => Ok(()),
    }
}

/// Parts come before the whole, so that code may recurse on constants.
fn check_depth(module: &Module, value: Value, depths: &mut Vec<u32>) -> Check {
    let mut depth = 0;
    for part in module.constant_parts(value) {
        require(part.is_const(), "a part is not a constant")?;
        if let Some(id) = part.as_pooled() {
            depth = depth.max(depths.get(id as usize).ok_or("it contains itself")? + 1);
        }
    }
    depths.push(depth);
    require(depth <= Types::MAX_DEPTH + 2, "it is nested too deeply")
}

fn check_constant(module: &Module, value: Value) -> Check {
    let (types, ty) = (&module.types, module.constant_type(value));
    let is_right = match module.constant(value).expect("a constant") {
        Const::Global(_) | Const::Int(_) => true,
        Const::WideInt(words) => types.is_int(ty) && words.len() == types.scalar_bits(ty).div_ceil(32) as usize,
        Const::Float(_) => types.kind(ty).is_float(),
        Const::Zero | Const::Undef | Const::Poison => !matches!(ty, TypeId::VOID | TypeId::LABEL | TypeId::METADATA),
        Const::Aggregate(members) => {
            let suits = |(index, &member)| types.member(ty, index) == Some(module.constant_type(member));
            types.member_count(ty) == Some(members.len() as u64) && (0..).zip(members).all(suits)
        }
        Const::Data(bytes) => match types.get(ty) {
            Type::Array { element, len } => {
                module.data_element_size(element).and_then(|size| len.checked_mul(size as u64))
                    == Some(bytes.len() as u64)
            }
            _ => false,
        },
        Const::Expr(expr) => {
            require(expr.head.op.is_constant_expression(), "LLVM 22 has no such constant expression")?;
            let of: Vec<TypeId> = expr.operands.iter().map(|&operand| module.constant_type(operand)).collect();
            require(expr.in_range.is_none_or(|bounds| are_bounds(module, bounds)), "`inrange` takes two integers")?;
            check_flags(types, expr.head)?;
            return check_operation(module, expr.head, expr.operands, &of);
        }
        Const::BlockAddress { function, slot } => {
            let frozen = module.frozen(function);
            let exists = |&block: &u32| (block as usize) < frozen.block_count();
            return require(frozen.taken_blocks().get(slot as usize).is_some_and(exists), "its block does not exist");
        }
        Const::DsoLocalEquivalent(id) | Const::NoCfi(id) => module.global(id).ty == ty,
        Const::PtrAuth(parts) => types.is_ptr(ty) && (2..=5).contains(&parts.len()),
        Const::InlineAsm(asm) => types.is_ptr(ty) && types.kind(asm.function_type) == TypeKind::Function,
    };
    require(is_right, "its content does not suit its type")
}

fn check_global(module: &Module, id: GlobalId) -> Check {
    let (global, types) = (module.global(id), &module.types);
    let constants = module.held_constants(id);
    require(constants.iter().all(|value| value.is_none() || value.is_const()), "it refers to something local")?;
    require(types.is_ptr(global.ty), "a global is a pointer")?;
    require(global.align().is_none_or(|align| align <= Align::MAX), "the alignment is too large")?;
    let is_defined = module.has_body(id) || !global.init.is_none();
    match global.linkage {
        Linkage::External => {}
        Linkage::ExternWeak => require(!is_defined, "a definition cannot be `extern_weak`")?,
        _ => require(is_defined, "a declaration must be `external` or `extern_weak`")?,
    }
    require(is_defined || global.comdat == ComdatId::NONE, "a declaration cannot be in a comdat")?;
    let is_hidden = global.visibility != Visibility::Default;
    require(!(global.linkage.is_local() && is_hidden), "a local symbol must have the default visibility")?;
    let attachments = module.metadata.attachments(global.attachments);
    require(
        attachments.iter().all(|one| module.metadata.get(one.node).kind >= MdKind::Tuple),
        "an attachment must be a node",
    )?;
    let is_data_linkage = matches!(global.linkage, Linkage::Appending | Linkage::Common);
    require(global.kind == GlobalKind::Variable || !is_data_linkage, "only a variable can have this linkage")?;
    if module.intrinsic(id) > Intrinsic::Other {
        let is_right = intrinsics::has_right_type(types, module.intrinsic(id), global.value_type);
        require(is_right && global.kind == GlobalKind::Function, "this is not the type that the intrinsic has")?;
    }
    let init = global.init.get().map(|init| module.constant_type(init));
    match global.kind {
        GlobalKind::Function => check_function(module, id),
        GlobalKind::Variable => {
            let is_appending = global.linkage == Linkage::Appending;
            require(
                !is_appending || types.kind(global.value_type) == TypeKind::Array,
                "only an array can be `appending`",
            )?;
            require(
                global.linkage != Linkage::Common || module.is_zero(global.init),
                "a `common` variable starts as zero",
            )?;
            require(!types.holds_scalable(global.value_type), "a variable cannot hold a scalable vector")?;
            require(init.is_none_or(|ty| ty == global.value_type), "the initializer must have the variable's type")?;
            require(init.is_none_or(|ty| types.is_sized(ty)), "the initializer must have a size")
        }
        GlobalKind::Alias | GlobalKind::IFunc => require(init == Some(global.ty), "the target must be a like pointer"),
    }
}

fn check_function(module: &Module, id: GlobalId) -> Check {
    let global = module.global(id);
    let (ret, params, _) = module.types.signature(global.value_type).ok_or("a function needs a function type")?;
    if module.intrinsic(id) == Intrinsic::None {
        let is_special = |ty: &TypeId| matches!(*ty, TypeId::METADATA | TypeId::TOKEN);
        require(!params.iter().chain([&ret]).any(is_special), "only intrinsics take or return `metadata` or `token`")?;
    } else {
        require(!module.has_body(id), "an intrinsic cannot be defined")?;
    }
    require(!(module.has_body(id) && params.contains(&TypeId::LABEL)), "a parameter cannot be a label")?;
    let has = |kind| module.attrs.has(module.attrs.of_function(global.attrs), kind);
    require(!(has(AttrKind::NoInline) && has(AttrKind::AlwaysInline)), "`noinline` contradicts `alwaysinline`")?;
    check_attrs(module, global.attrs, ret, params)
}

/// `resolved` marks the aliases that are known to lead somewhere.
fn check_alias_chain(module: &Module, id: GlobalId, resolved: &mut [bool]) -> Check {
    let (mut chain, mut target) = (Vec::new(), Value::from(id));
    loop {
        match target.as_global() {
            Some(alias) if module.global(alias).kind == GlobalKind::Alias && !resolved[alias.index()] => {
                require(chain.len() < resolved.len(), "aliases cannot form a cycle")?;
                chain.push(alias);
                target = module.global(alias).init;
            }
            _ if let [first, ..] = module.constant_parts(target) => target = *first,
            _ => break,
        }
    }
    for alias in chain {
        resolved[alias.index()] = true;
    }
    Ok(())
}
