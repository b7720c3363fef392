//! Attributes and attachments must suit the types that they describe, since passes draw facts from them.

use super::operations::holds_floats;
use super::{Check, require};
use crate::{
    Align, Attachment, AttachmentKind, Attr, AttrForm, AttrKind, AttrList, Const, Head, MdId, MdKind, Module, Opcode,
};
use crate::{TypeId, TypeKind, Value};

pub fn check_attrs(module: &Module, list: AttrList, ret: TypeId, params: &[TypeId]) -> Check {
    let sets = module.attrs.list(list);
    require(sets.len() <= params.len() + 2, "there are attributes past the last parameter")?;
    let own = module.attrs.set(module.attrs.of_function(list));
    let is_own = |attr: &Attr| describes(attr.kind()) != Describes::Value;
    require(own.iter().all(is_own), "an attribute of parameters stands among the function's")?;
    for (position, (&set, &ty)) in sets.iter().skip(1).zip([ret].iter().chain(params)).enumerate() {
        let suits = |&attr: &Attr| suits(module, attr, ty) && (attr.kind() != AttrKind::Returned || position > 0);
        require(
            module.attrs.set(set).iter().all(suits),
            "an attribute does not suit the type of its parameter or result",
        )?;
    }
    Ok(())
}

#[derive(PartialEq, Eq)]
enum Describes {
    Function,
    Value,
    Either,
}

fn describes(kind: AttrKind) -> Describes {
    use AttrKind::*;
    match kind {
        _ if needs_pointer(kind) && kind != Preallocated => Describes::Value,
        NoUndef | SignExt | ZeroExt | NoExt | AllocAlign | Align | NoFpClass | Range | WriteOnly | InReg | Returned
        | ImmArg | SwiftSelf | SwiftAsync => Describes::Value,
        NoFree | AlignStack | Preallocated | String => Describes::Either,
        _ => Describes::Function,
    }
}

fn needs_pointer(kind: AttrKind) -> bool {
    use AttrKind::*;
    kind.form() == AttrForm::Type
        || matches!(kind, NoAlias | NonNull | Dereferenceable | DereferenceableOrNull | Captures | ReadNone | ReadOnly)
        || matches!(kind, Nest | Writable | SwiftError | AllocPtr | DeadOnUnwind | DeadOnReturn | Initializes)
}

fn suits(module: &Module, attr: Attr, ty: TypeId) -> bool {
    use AttrKind::*;
    let types = &module.types;
    match attr.kind() {
        NoUndef => ty != TypeId::VOID,
        SignExt | ZeroExt | AllocAlign => types.is_int(ty),
        Align => types.scalar_kind(ty) == TypeKind::Ptr && is_alignment(attr.int()),
        ByVal | ByRef | InAlloca | Preallocated => types.is_ptr(ty) && types.is_sized(attr.ty()),
        NoFpClass => holds_floats(types, ty),
        Range => attr.constants().iter().all(|&bound| is_bound(module, bound, ty)),
        kind if needs_pointer(kind) => types.is_ptr(ty),
        kind => describes(kind) != Describes::Function,
    }
}

/// What holds of an attribute wherever it stands.
pub fn is_well_formed(module: &Module, attr: Attr) -> bool {
    match attr.kind().form() {
        AttrForm::Range => are_bounds(module, attr.constants()),
        AttrForm::RangeList => {
            matches!(module.constant(attr.constants()[0]), Some(Const::Data(bytes)) if bytes.len().is_multiple_of(16))
        }
        _ => true,
    }
}

pub fn are_bounds(module: &Module, bounds: [Value; 2]) -> bool {
    bounds.iter().all(|&bound| is_bound(module, bound, module.constant_type(bounds[0])))
}

fn is_alignment(bytes: u64) -> bool {
    Align::from_bytes(bytes).is_some()
}

fn is_bound(module: &Module, bound: Value, ty: TypeId) -> bool {
    matches!(module.constant(bound), Some(Const::Int(_) | Const::WideInt(_)))
        && module.constant_type(bound) == module.types.scalar(ty)
}

/// `choices` is the number of weights that a branch, switch or select needs.
pub fn check_attachment(module: &Module, head: Head, choices: Option<usize>, attachment: Attachment) -> Check {
    let node = module.metadata.get(attachment.node);
    require(node.kind >= MdKind::Tuple, "an attachment must be a node")?;
    let constant = |id: &MdId| module.metadata.get(*id).as_value();
    let text = |index: usize| node.refs.get(index).and_then(|&id| module.metadata.get(id).as_string());
    let yields_pointer = module.types.is_ptr(head.ty);
    match attachment.kind {
        AttachmentKind::RANGE => {
            let has_bounds =
                node.refs.iter().all(|id| constant(id).is_some_and(|bound| is_bound(module, bound, head.ty)));
            let has_pairs = !node.refs.is_empty() && node.refs.len().is_multiple_of(2);
            require(head.op == Opcode::Load || head.op.is_call(), "`!range` belongs on a load or call")?;
            require(has_bounds && has_pairs, "`!range` must hold pairs of the result's type")
        }
        AttachmentKind::NONNULL => {
            require(head.op == Opcode::Load && yields_pointer, "`!nonnull` belongs on a load of a pointer")
        }
        AttachmentKind::ALIGN | AttachmentKind::DEREFERENCEABLE | AttachmentKind::DEREFERENCEABLE_OR_NULL => {
            let bytes = node.refs.first().and_then(constant).and_then(|value| module.as_int(value)?.to_u64());
            let is_right = bytes.is_some_and(|bytes| attachment.kind != AttachmentKind::ALIGN || is_alignment(bytes));
            require(yields_pointer && is_right, "`!align` and `!dereferenceable` give a pointer a number of bytes")
        }
        AttachmentKind::PROF if text(0) == Some(b"branch_weights") => {
            let weights = node.refs.len() - 1 - usize::from(text(1).is_some());
            let is_right = choices.map_or(head.op.is_call() || head.op == Opcode::Br, |choices| choices == weights);
            require(is_right, "`branch_weights` must have one weight for each choice")
        }
        AttachmentKind::PROF => require(text(0).is_some(), "`!prof` must start with the name of its kind"),
        _ => Ok(()),
    }
}
