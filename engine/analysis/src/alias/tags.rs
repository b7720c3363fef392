//! What the front end says of aliasing: type-based tags and alias scopes.

use std::iter::successors;

use irmill_ir::{AttachmentKind, Func, Inst, MdId, MdKind};

/// The longest path through type nodes that is followed.
const MAX_TYPE_DEPTH: usize = 32;
/// The most pairs of scopes that are compared.
const MAX_SCOPE_PAIRS: usize = 256;

/// An instruction's `!tbaa`, `!alias.scope` and `!noalias`. Any may be null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags {
    pub tbaa: MdId,
    pub scopes: MdId,
    pub noalias: MdId,
}

impl Tags {
    #[inline]
    pub fn of(func: &Func, inst: Inst) -> Self {
        let mut tags = Self::default();
        for attachment in func.module.metadata.attachments(func.notes(inst).attachments) {
            match attachment.kind {
                AttachmentKind::TBAA => tags.tbaa = attachment.node,
                AttachmentKind::ALIAS_SCOPE => tags.scopes = attachment.node,
                AttachmentKind::NOALIAS => tags.noalias = attachment.node,
                _ => {}
            }
        }
        tags
    }

    /// A scope that is declared in a loop says nothing about accesses in different iterations.
    pub fn without_scopes(self) -> Self {
        Self { tbaa: self.tbaa, ..Self::default() }
    }

    /// Whether the access may be to memory of any type, as one of `char` may.
    pub fn is_untyped(self, func: &Func) -> bool {
        let scalar = Path::of(func, self.tbaa).map(|path| Path { base: path.scalar, offset: 0, ..path });
        scalar.is_none_or(|scalar| scalar.steps(func).count() <= 2)
    }

    /// Whether a load with one of the types never reads what a store with the other has left.
    pub fn exclude_by_type(self, func: &Func, other: Self) -> bool {
        types_exclude(func, self.tbaa, other.tbaa) == Some(true)
    }

    #[inline]
    pub(super) fn exclude_by_scope(self, func: &Func, other: Self) -> bool {
        let pairs = [(self.scopes, other.noalias), (other.scopes, self.noalias)];
        pairs.into_iter().any(|(scopes, noalias)| {
            scopes != MdId::NULL && noalias != MdId::NULL && scopes_exclude(func, scopes, noalias)
        })
    }
}

/// Whether, in some domain, `noalias` lists all of `scopes`.
fn scopes_exclude(func: &Func, scopes: MdId, noalias: MdId) -> bool {
    let refs = |node| func.module.metadata.get(node).refs;
    let (scopes, noalias) = (refs(scopes), refs(noalias));
    let domain = |scope| refs(scope).get(1);
    let is_covered = |wanted| scopes.iter().all(|scope| domain(*scope) != wanted || noalias.contains(scope));
    scopes.len() * noalias.len() <= MAX_SCOPE_PAIRS
        && scopes.iter().any(|&scope| noalias.contains(&scope) && is_covered(domain(scope)))
}

/// An access to a scalar of type `scalar`, at `offset` in an object of type `base`.
#[derive(Clone, Copy)]
struct Path {
    base: MdId,
    scalar: MdId,
    offset: u64,
}

fn number(func: &Func, node: MdId) -> Option<u64> {
    func.as_int(func.module.metadata.get(node).as_value()?)?.to_u64()
}

impl Path {
    /// Only the struct-path format is understood, in which a type node starts with its name.
    fn of(func: &Func, tag: MdId) -> Option<Self> {
        let metadata = &func.module.metadata;
        let &[base, scalar, offset, ..] = metadata.get(tag).refs else { return None };
        let is_named = metadata.get(*metadata.get(base).refs.first()?).kind == MdKind::String;
        Some(Self { base, scalar, offset: number(func, offset)? }).filter(|_| is_named)
    }

    /// The types from the base down to the scalar and on up to the root, each with the access's offset in it.
    fn steps(self, func: &Func) -> impl Iterator<Item = (MdId, u64)> {
        let member = |&(ty, offset): &(MdId, u64)| match *func.module.metadata.get(ty).refs.get(1..)? {
            [parent] => Some((parent, offset)),
            ref members => {
                let members = members.as_chunks().0;
                let after = members.partition_point(|&[_, start]| number(func, start) <= Some(offset));
                let [member, start] = members[after.checked_sub(1)?];
                Some((member, offset.checked_sub(number(func, start)?)?))
            }
        };
        successors(Some((self.base, self.offset)), member).take(MAX_TYPE_DEPTH)
    }

    /// If this access goes through an object of the other's base type, whether the two may meet there.
    fn meets(self, func: &Func, other: Self) -> Option<bool> {
        let (ty, offset) = self.steps(func).find(|&(ty, _)| ty == other.base)?;
        Some(offset == other.offset || ty == self.scalar || other.base == other.scalar)
    }

    /// `None` if the path is too long to follow.
    fn root(self, func: &Func) -> Option<MdId> {
        self.steps(func).last().map(|(ty, _)| ty).filter(|&ty| func.module.metadata.get(ty).refs.len() < 2)
    }
}

fn types_exclude(func: &Func, first: MdId, second: MdId) -> Option<bool> {
    let (first, second) = (Path::of(func, first)?, Path::of(func, second)?);
    match first.meets(func, second).or_else(|| second.meets(func, first)) {
        Some(may_meet) => Some(!may_meet),
        None => Some(first.root(func)? == second.root(func)?),
    }
}
