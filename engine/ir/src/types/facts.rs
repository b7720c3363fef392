//! What is asked of a type most often, worked out once: its kind, size and alignment.

use super::{Type, TypeId, TypeKind, Types};
use crate::Align;

#[derive(Clone, Copy, Debug)]
pub(super) struct Facts {
    pub kind: TypeKind,
    /// The kind of a vector's lanes, or else `kind` again.
    pub scalar_kind: TypeKind,
    /// Whether `store_size` and `alloc_size` are known at compile time.
    pub fixed: bool,
    pub sized: bool,
    /// Whether it is or holds a scalable vector.
    pub scalable: bool,
    pub align: Align,
    pub preferred: Align,
    pub scalar: TypeId,
    pub scalar_bits: u32,
    pub lanes: u32,
    /// For a struct, where its fields lie in `offsets`.
    pub offsets: [u32; 2],
    /// How many types deep this one is.
    pub depth: u32,
    pub store_size: u64,
    pub alloc_size: u64,
}

impl Types {
    pub(super) fn measure_new(&mut self) {
        let mut offsets = std::mem::take(&mut self.offsets);
        for id in self.facts.len()..self.pool.len() {
            let facts = self.measure(TypeId::new(id), &mut offsets);
            self.facts.push(facts);
        }
        self.offsets = offsets;
    }

    fn measure(&self, id: TypeId, offsets: &mut Vec<u64>) -> Facts {
        let kind = TypeKind::from_code(self.pool.get(id.0)[0].into()).expect("a known kind of type");
        let of = |part: TypeId| &self.facts[part.index()];
        let mut facts = Facts {
            kind,
            scalar_kind: kind,
            fixed: true,
            sized: match self.get(id) {
                Type::Simple(kind) => kind.is_float() || kind == TypeKind::X86Amx,
                Type::Function { .. } | Type::Struct { opaque: true, .. } => false,
                Type::Target { .. } => true,
                _ => self.parts(id).iter().all(|&part| of(part).sized),
            },
            scalable: kind == TypeKind::ScalableVector || self.parts(id).iter().any(|&part| of(part).scalable),
            align: Align::ONE,
            preferred: Align::ONE,
            scalar: id,
            scalar_bits: 0,
            lanes: 0,
            offsets: [offsets.len() as u32; 2],
            depth: self.parts(id).iter().map(|&part| of(part).depth + 1).max().unwrap_or(0),
            store_size: 0,
            alloc_size: 0,
        };
        // A size that overflows makes the type one of unknown size.
        let mut size = None;
        let [align, preferred] = match self.get(id) {
            Type::Int(bits) => {
                facts.scalar_bits = bits;
                self.layout.int_align(bits)
            }
            Type::Ptr { space } => {
                facts.scalar_bits = self.layout.pointer(space).bits;
                [self.layout.pointer(space).align; 2]
            }
            Type::Simple(kind) if kind.is_float() => {
                facts.scalar_bits = match kind {
                    TypeKind::Half | TypeKind::BFloat => 16,
                    TypeKind::Float => 32,
                    TypeKind::Double => 64,
                    TypeKind::X86Fp80 => 80,
                    _ => 128,
                };
                self.layout.float_align(facts.scalar_bits.into())
            }
            Type::Vector { lane, lanes, scalable } => {
                let bits = u64::from(of(lane).scalar_bits) * u64::from(lanes);
                facts = Facts {
                    scalar: lane,
                    scalar_kind: of(lane).kind,
                    scalar_bits: of(lane).scalar_bits,
                    lanes,
                    ..facts
                };
                size = (!scalable).then_some(bits.div_ceil(8));
                self.layout.vector_align(bits)
            }
            Type::Array { element, len } => {
                size = self.alloc_size(element).and_then(|each| each.checked_mul(len));
                [of(element).align.bytes(), of(element).preferred.bytes()]
            }
            Type::Struct { packed, opaque, fields, .. } => {
                let (mut end, mut widest) = ((!opaque).then_some(0u64), 1);
                for &field in fields {
                    let align = if packed { 1 } else { of(field).align.bytes() };
                    let start = end.and_then(|end| end.checked_next_multiple_of(align));
                    offsets.push(start.unwrap_or(0));
                    end = start.zip(self.alloc_size(field)).and_then(|(start, size)| start.checked_add(size));
                    widest = widest.max(align);
                }
                facts.offsets[1] = offsets.len() as u32;
                size = end.and_then(|end| end.checked_next_multiple_of(widest));
                let abi = if packed { 1 } else { widest.max(self.layout.aggregate_align) };
                [abi, widest.max(self.layout.aggregate_preferred)]
            }
            Type::Simple(TypeKind::X86Amx) => [64, 64],
            Type::Simple(_) | Type::Function { .. } | Type::Target { .. } => [1, 1],
        };
        if facts.lanes == 0 && facts.scalar_bits != 0 {
            size = Some(facts.scalar_bits.div_ceil(8).into());
        }
        let padded = size.and_then(|size| size.checked_next_multiple_of(align)).filter(|&size| size < 1 << 61);
        Facts {
            fixed: padded.is_some(),
            align: Align::of_offset(align),
            preferred: Align::of_offset(preferred),
            store_size: size.unwrap_or(0),
            alloc_size: padded.unwrap_or(0),
            ..facts
        }
    }
}
