//! Cuts a slot wherever an access starts or ends, gives each piece a slot of its own, and rewrites the accesses.

use irmill_analysis::pointers::underlying_object;
use irmill_ir::{Align, Flags, Func, Inst, Intrinsic, Opcode, Type, TypeId, Value};
use smallvec::SmallVec;

use super::Variable;
use super::convert::{self, can_convert};
use super::debug::Declarations;
use super::slices::{Access, Slice, Slices};
use crate::edit::{Builder, set_pointer_aligns};

/// A slot is left whole if its accesses would become more than this many.
const MAX_REWRITES: usize = 4096;
/// A slot is left whole if one load or store would be cut into more pieces than this.
const MAX_CUTS: usize = 32;

struct Piece {
    start: u64,
    end: u64,
    /// `None` if the piece stays in memory.
    ty: Option<TypeId>,
    /// Whether some load or store has exactly these bytes and this type.
    exact: bool,
    read: bool,
    written: bool,
    /// The new slot, if the piece is both read and written.
    alloca: Option<Inst>,
}

pub(super) struct Outcome {
    pub variables: SmallVec<[Variable; 8]>,
    /// Other slots whose uses have changed.
    pub revisit: SmallVec<[Inst; 4]>,
}

/// `None` if nothing was done.
pub(super) fn split(
    func: &mut Func,
    alloca: Inst,
    slices: &Slices,
    declarations: &mut Declarations,
) -> Option<Outcome> {
    let mut pieces = cut(func, slices)?;
    if let [Piece { start: 0, end, ty: None, read: true, written: true, .. }] = pieces[..]
        && end == slices.size
    {
        return None;
    }
    let mut outcome = Outcome { variables: SmallVec::new(), revisit: SmallVec::new() };
    let (head, count) = (func.head(alloca), Value::index(1));
    for piece in pieces.iter_mut().filter(|piece| piece.read && piece.written) {
        let bytes = Type::Array { element: TypeId::I8, len: piece.end - piece.start };
        let element = piece.ty.unwrap_or_else(|| func.module.types.add(bytes));
        let slot =
            func.insert(alloca, head.with_element(element).with_align(head.align().at_offset(piece.start)), &[count]);
        piece.alloca = Some(slot);
        declarations.share(func, alloca, slot, piece.start, piece.end);
        match piece.ty {
            Some(ty) => outcome.variables.push(Variable { alloca: slot, ty }),
            None => outcome.revisit.push(slot),
        }
    }
    for &slice in &slices.accesses {
        let covered = &pieces[covering(&pieces, slice)];
        let mut builder = Builder::new(func, slice.inst);
        match slice.access {
            Access::Load(ty) => rewrite_load(&mut builder, slice, ty, covered),
            Access::Store(_) => {
                // With the store, the only reason may go that another slot's address escapes.
                let object = underlying_object(builder.func, builder.func.operand(slice.inst, 0));
                let is_dropped = covered.iter().all(|piece| piece.alloca.is_none());
                outcome.revisit.extend(builder.func.def(object, Opcode::Alloca).filter(|_| is_dropped));
                rewrite_store(&mut builder, slice, covered)
            }
            _ => rewrite_bulk(&mut builder, slice, covered, &mut outcome),
        }
    }
    for &inst in &slices.scaffolding {
        let keeps_marker = |piece: &&Piece| piece.ty.is_none() || func.intrinsic(inst) == Intrinsic::LifetimeStart;
        let marked = pieces.iter().filter(|_| func.op(inst) == Opcode::Call).filter(keeps_marker);
        for slot in marked.filter_map(|piece| piece.alloca).collect::<SmallVec<[Inst; 8]>>() {
            let (head, callee) = (func.head(inst), func.operand(inst, 0));
            func.insert(inst, head, &[callee, slot.into()]);
        }
        func.erase(inst);
    }
    declarations.forget(func, alloca);
    func.erase(alloca);
    Some(outcome)
}

fn covering(pieces: &[Piece], slice: Slice) -> std::ops::Range<usize> {
    pieces.partition_point(|piece| piece.start < slice.start)..pieces.partition_point(|piece| piece.start < slice.end)
}

fn cut(func: &mut Func, slices: &Slices) -> Option<SmallVec<[Piece; 8]>> {
    let mut cuts: SmallVec<[u64; 32]> = slices.accesses.iter().flat_map(|slice| [slice.start, slice.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let blank = |ends: &[u64]| Piece {
        start: ends[0],
        end: ends[1],
        ty: None,
        exact: false,
        read: false,
        written: false,
        alloca: None,
    };
    let mut pieces: SmallVec<[Piece; 8]> = cuts.windows(2).map(blank).collect();
    let mut rewrites = 0;
    for &slice in &slices.accesses {
        let range = covering(&pieces, slice);
        rewrites += range.len().saturating_sub(1);
        if rewrites > MAX_REWRITES || slice.access.ty().is_some() && range.len() > MAX_CUTS {
            return None;
        }
        let exact = range.len() == 1;
        for piece in &mut pieces[range] {
            *(if slice.access.reads() { &mut piece.read } else { &mut piece.written }) = true;
            let Some(ty) = slice.access.ty() else { continue };
            // Held as an integer, a pointer would lose track of its object, and poison in one lane would spread.
            let rank = |ty: TypeId| (func.module.types.is_ptr(ty), func.module.types.lanes(ty));
            if exact && (!piece.exact || Some(rank(ty)) > piece.ty.map(rank)) {
                (piece.ty, piece.exact) = (Some(ty), true);
            } else if piece.ty.is_none() {
                piece.ty = Some(convert::part_type(func, ty, piece.start - slice.start, piece.end - piece.start));
            }
        }
    }
    for piece in pieces.iter_mut().filter(|piece| piece.ty.is_none() && piece.end - piece.start <= 8) {
        piece.ty = Some(func.module.types.int(8 * (piece.end - piece.start) as u32));
    }
    // A type such as `i1` does not fill its bytes, so it can only be a piece that nothing else sees.
    for &slice in &slices.accesses {
        let range = covering(&pieces, slice);
        for piece in &mut pieces[range.clone()] {
            if piece.ty != slice.access.ty() && piece.ty.is_some_and(|ty| !can_convert(func, ty)) {
                piece.ty = Some(func.module.types.int(8 * (piece.end - piece.start) as u32));
            }
        }
    }
    let is_expressible = |slice: &Slice| {
        let covered = &pieces[covering(&pieces, *slice)];
        slice.access.ty().is_none_or(|ty| {
            can_convert(func, ty) || func.module.types.is_int(ty) || covered.len() == 1 && covered[0].ty == Some(ty)
        })
    };
    slices.accesses.iter().all(is_expressible).then_some(pieces)
}

impl Piece {
    fn load(&self, builder: &mut Builder) -> Value {
        let ty = self.ty.expect("a loaded piece has a type");
        match self.alloca {
            Some(slot) => builder.load(ty, slot.into(), Align::ONE).into(),
            None => builder.func.module.undef(ty),
        }
    }
}

fn rewrite_load(builder: &mut Builder, slice: Slice, ty: TypeId, covered: &[Piece]) {
    if let &[Piece { alloca: Some(slot), ty: Some(own), .. }] = covered
        && own == ty
    {
        return builder.func.set_operand(slice.inst, 0, slot.into());
    }
    let parts: SmallVec<[(u64, Value); 8]> =
        covered.iter().map(|piece| (piece.start - slice.start, piece.load(builder))).collect();
    let value = convert::assemble(builder, ty, &parts);
    builder.func.replace(slice.inst, value);
}

fn rewrite_store(builder: &mut Builder, slice: Slice, covered: &[Piece]) {
    if let &[Piece { alloca: Some(slot), ty, .. }] = covered
        && ty == slice.access.ty()
    {
        return builder.func.set_operand(slice.inst, 1, slot.into());
    }
    let whole = builder.func.operand(slice.inst, 0);
    for piece in covered {
        if let (Some(slot), Some(ty)) = (piece.alloca, piece.ty) {
            let part = convert::extract(builder, whole, piece.start - slice.start, ty);
            builder.store(part, slot.into(), Align::ONE);
        }
    }
    builder.func.erase(slice.inst);
}

/// Rewrites a `memset`, `memcpy` or `memmove`. Bytes that are never read, or never written, are not moved.
fn rewrite_bulk(builder: &mut Builder, slice: Slice, covered: &[Piece], outcome: &mut Outcome) {
    let (ours, theirs) = if slice.access == Access::CopyOut { (2, 1) } else { (1, 2) };
    let other = builder.func.operand(slice.inst, theirs);
    let other_align = builder.func.call(slice.inst).arg_align(theirs - 1);
    for (piece, slot) in covered.iter().filter_map(|piece| Some((piece, piece.alloca?))) {
        let offset = piece.start - slice.start;
        let align = other_align.at_offset(offset);
        let there = if slice.access == Access::Fill {
            other
        } else {
            builder.offset_by(other, offset as i64, Flags::INBOUNDS | Flags::NO_WRAP)
        };
        match (piece.ty, slice.access) {
            (Some(ty), Access::Fill) => {
                let value = convert::repeat_byte(builder, other, ty);
                builder.store(value, slot.into(), Align::ONE);
            }
            (Some(ty), Access::CopyIn) => {
                let value = builder.load(ty, there, align);
                builder.store(value.into(), slot.into(), Align::ONE);
            }
            (Some(_), _) => {
                let value = piece.load(builder);
                builder.store(value, there, align);
            }
            (None, _) => {
                let mut operands: [Value; 5] = builder.func.leading(slice.inst);
                let mut aligns = [None; 2];
                (operands[ours], operands[theirs]) = (slot.into(), there);
                (aligns[ours - 1], aligns[theirs - 1]) =
                    (Some(builder.func.head(slot).align()), (slice.access != Access::Fill).then_some(align));
                operands[3] = builder.int(builder.func.ty(operands[3]), (piece.end - piece.start).into());
                let head = builder.func.head(slice.inst);
                let part = builder.func.insert(slice.inst, head, &operands);
                set_pointer_aligns(builder.func, part, aligns);
            }
        }
    }
    if slice.access != Access::Fill {
        outcome.revisit.extend(builder.func.def(underlying_object(builder.func, other), Opcode::Alloca));
    }
    builder.func.erase(slice.inst);
}
