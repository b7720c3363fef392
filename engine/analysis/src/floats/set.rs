//! Sets of floats of up to 64 bits, as classes and bounds.

use irmill_ir::{Flags, Predicate, TypeKind};

use crate::fold::rounded_to;

bitflags::bitflags! {
    /// Numbered as in `llvm.is.fpclass` and `nofpclass`. Those of numbers are in rising order.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Classes: u16 {
        const SIGNALING_NAN = 1;
        const QUIET_NAN = 1 << 1;
        const MINUS_INFINITY = 1 << 2;
        const MINUS_NORMAL = 1 << 3;
        const MINUS_SUBNORMAL = 1 << 4;
        const MINUS_ZERO = 1 << 5;
        const PLUS_ZERO = 1 << 6;
        const PLUS_SUBNORMAL = 1 << 7;
        const PLUS_NORMAL = 1 << 8;
        const PLUS_INFINITY = 1 << 9;
    }
}

impl Classes {
    pub const NAN: Self = Self::SIGNALING_NAN.union(Self::QUIET_NAN);
    pub const INFINITY: Self = Self::MINUS_INFINITY.union(Self::PLUS_INFINITY);
    pub const ZERO: Self = Self::MINUS_ZERO.union(Self::PLUS_ZERO);
    /// With the zero of that sign.
    pub const NEGATIVE: Self = Self::from_bits_retain(0xf << 2);
    pub const POSITIVE: Self = Self::from_bits_retain(0xf << 6);

    pub fn negated(self) -> Self {
        self & Self::NAN | Self::from_bits_retain(u16::from(((self.bits() >> 2) as u8).reverse_bits()) << 2)
    }

    /// Those that make an operation with these flags poison.
    pub fn barred_by(flags: Flags) -> Self {
        [(Flags::NNAN, Self::NAN), (Flags::NINF, Self::INFINITY)]
            .into_iter()
            .filter(|&(flag, _)| flags.contains(flag))
            .map(|(_, classes)| classes)
            .collect()
    }
}

/// The floats of some classes that are NaN or lie within bounds. Here, minus zero is below zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Floats {
    pub(super) kind: TypeKind,
    pub classes: Classes,
    bounds: [f64; 2],
}

/// A format's least subnormal, least normal and greatest finite number.
fn limits(kind: TypeKind) -> Option<[f64; 3]> {
    Some(match kind {
        TypeKind::Half => [2f64.powi(-24), 2f64.powi(-14), 65504.0],
        TypeKind::BFloat => [0x1_0000, 0x80_0000, 0x7f7f_0000].map(|bits| f32::from_bits(bits).into()),
        TypeKind::Float => [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX].map(f64::from),
        TypeKind::Double => [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX],
        _ => return None,
    })
}

fn lesser(a: f64, b: f64) -> f64 {
    std::cmp::min_by(a, b, f64::total_cmp)
}

fn greater(a: f64, b: f64) -> f64 {
    std::cmp::max_by(a, b, f64::total_cmp)
}

impl Floats {
    /// `None` for a wider format.
    pub fn any(kind: TypeKind) -> Option<Self> {
        limits(kind).map(|_| Self { kind, classes: Classes::all(), bounds: [f64::NEG_INFINITY, f64::INFINITY] })
    }

    pub(super) fn none(self) -> Self {
        Self { classes: Classes::empty(), bounds: [f64::INFINITY, f64::NEG_INFINITY], ..self }
    }

    pub fn within(self, classes: Classes) -> Self {
        Self { classes: self.classes & classes, ..self }
    }

    pub(super) fn is_unknown(self) -> bool {
        self.classes.is_all()
    }

    pub fn may_be(self, classes: Classes) -> bool {
        self.classes.intersects(classes)
    }

    /// The least and greatest member of each class of numbers that it has.
    pub fn pieces(self) -> impl Iterator<Item = (Classes, [f64; 2])> + Clone {
        let [tiny, normal, huge] = limits(self.kind).expect("a known format");
        let sizes = [[0.0; 2], [tiny, normal - tiny], [normal, huge], [f64::INFINITY; 2]];
        let all = sizes.into_iter().rev().map(|[low, high]| [-high, -low]).chain(sizes);
        (2..).zip(all).filter_map(move |(bit, [low, high])| {
            let (class, low, high) =
                (Classes::from_bits_retain(1 << bit), greater(low, self.bounds[0]), lesser(high, self.bounds[1]));
            (self.classes.contains(class) && low.total_cmp(&high).is_le()).then_some((class, [low, high]))
        })
    }

    /// Its one number, if it has no other and no NaN.
    pub fn single(self) -> Option<f64> {
        let mut pieces = self.pieces();
        let (_, [low, high]) = pieces.next()?;
        (low == high && pieces.next().is_none() && !self.may_be(Classes::NAN)).then_some(low)
    }

    pub(super) fn union(self, other: Self) -> Self {
        let bounds = [lesser(self.bounds[0], other.bounds[0]), greater(self.bounds[1], other.bounds[1])];
        Self { classes: self.classes | other.classes, bounds, ..self }
    }

    pub(super) fn with_nan(self, may_be_nan: bool) -> Self {
        Self { classes: if may_be_nan { self.classes | Classes::NAN } else { self.classes }, ..self }
    }

    /// With these results, as the format rounds them, and all numbers between them.
    pub(super) fn with_span(self, results: impl IntoIterator<Item = f64>) -> Self {
        let span = results.into_iter().fold(self.none(), |span, result| match rounded_to(self.kind, result) {
            result if result.is_nan() => span.with_nan(true),
            result => Self { bounds: [lesser(span.bounds[0], result), greater(span.bounds[1], result)], ..span },
        });
        let classes = Self { classes: Classes::all(), ..span }.pieces().map(|(class, _)| class).collect::<Classes>();
        self.union(Self { classes: classes | span.classes, ..span })
    }

    /// The results of a function that is monotonic within each class, in the format of `to`.
    pub(super) fn map(self, to: Self, function: impl Fn(f64) -> f64) -> Self {
        self.pieces()
            .fold(to.none().with_nan(self.may_be(Classes::NAN)), |all, (_, ends)| all.with_span(ends.map(&function)))
    }

    /// Likewise for one that is monotonic in each operand.
    pub(super) fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let pairs = self.pieces().flat_map(|(_, left)| other.pieces().map(move |(_, right)| (left, right)));
        pairs.fold(self.none(), |all, ([a, b], [c, d])| {
            all.with_span([function(a, c), function(a, d), function(b, c), function(b, d)])
        })
    }

    /// The orders that a member may have to one of another set, as the bits of a predicate.
    pub fn orders(self, other: Self) -> u8 {
        let unordered = if self.may_be(Classes::NAN) || other.may_be(Classes::NAN) { Predicate::Uno as u8 } else { 0 };
        let pairs = self.pieces().flat_map(|(_, left)| other.pieces().map(move |(_, right)| (left, right)));
        pairs.fold(unordered, |orders, ([a, b], [c, d])| {
            let cases = [(a < d, Predicate::Olt), (b > c, Predicate::Ogt), (a <= d && b >= c, Predicate::Oeq)];
            cases
                .into_iter()
                .fold(orders, |orders, (is_possible, order)| orders | (order as u8 * u8::from(is_possible)))
        })
    }
}
