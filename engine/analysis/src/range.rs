//! Sets of integers of up to 64 bits, held as a few intervals. An operation's result holds every value that it can
//! yield without poison or undefined behaviour, and may hold more.

use irmill_ir::{AttachmentKind, AttrKind, Flags, Func, Int, Opcode, Predicate, Value};
use smallvec::SmallVec;

use crate::bits::KnownBits;

const MAX_PARTS: usize = 3;

/// The intervals are unsigned, inclusive, ascending, and neither overlap nor touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    parts: [[u64; 2]; MAX_PARTS],
    len: u8,
    width: u8,
}

/// Intervals in any order, on their way to a range.
type Pieces = SmallVec<[[u64; 2]; 12]>;

#[inline]
const fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

/// The range that a `range` attribute or attachment gives a value.
#[inline]
pub fn stated_range(func: &Func, value: Value) -> Option<Range> {
    let half_open = |[low, high]: [Value; 2]| {
        let (low, high) = (func.as_int(low).filter(|low| low.width() <= Range::MAX_WIDTH)?, func.as_int(high)?);
        let last = (high - low - low.with(1)).unsigned() + low.unsigned();
        Some(Range::wrapping(low.width(), low.unsigned() as i128, last as i128))
    };
    if let Some(index) = value.as_arg() {
        return half_open(func.arg_attr(index, AttrKind::Range)?.constants());
    }
    let inst = value.as_inst()?;
    if let Some(node) = func.attached(inst, AttachmentKind::RANGE) {
        let metadata = &func.module.metadata;
        let bound = |id| metadata.get(id).as_value();
        let mut ranges =
            metadata.get(node).refs.as_chunks().0.iter().map(|&[low, high]| half_open([bound(low)?, bound(high)?]));
        let first = ranges.next()??;
        return ranges.try_fold(first, |all, range| Some(all.union(range?)));
    }
    func.op(inst).is_call().then(|| half_open(func.call(inst).result_attr(AttrKind::Range)?.constants()))?
}

/// Whether a value comes from memory, a caller or a callee, with nothing said of its range.
#[inline]
pub fn is_unconstrained(func: &Func, value: Value) -> bool {
    let is_input = value.as_inst().map_or(!value.is_const(), |inst| match func.op(inst) {
        Opcode::Call => !func.intrinsic(inst).is_pure(),
        Opcode::Load => func.def(func.operand(inst, 0), Opcode::Gep).is_none_or(|gep| !func.operand(gep, 0).is_const()),
        op => op == Opcode::Invoke,
    });
    is_input && stated_range(func, value).is_none()
}

impl Range {
    pub const MAX_WIDTH: u32 = 64;

    #[inline]
    pub const fn empty(width: u32) -> Self {
        Self { parts: [[0; 2]; MAX_PARTS], len: 0, width: width as u8 }
    }

    #[inline]
    pub const fn between(width: u32, low: u64, high: u64) -> Self {
        if low > high {
            Self::empty(width)
        } else {
            Self { parts: [[low, high], [0; 2], [0; 2]], len: 1, width: width as u8 }
        }
    }

    #[inline]
    pub const fn full(width: u32) -> Self {
        Self::between(width, 0, mask(width))
    }

    #[inline]
    pub const fn non_zero(width: u32) -> Self {
        Self::between(width, 1, mask(width))
    }

    #[inline]
    pub const fn exactly(int: Int) -> Self {
        Self::between(int.width(), int.unsigned() as u64, int.unsigned() as u64)
    }

    /// `None` stands for either.
    #[inline]
    pub fn of_bool(truth: Option<bool>) -> Self {
        Self::between(1, truth.unwrap_or(false).into(), truth.unwrap_or(true).into())
    }

    /// The integers from `low` to `high`, each reduced to the width.
    #[inline]
    pub fn wrapping(width: u32, low: i128, high: i128) -> Self {
        let (first, last) = (low as u64 & mask(width), high as u64 & mask(width));
        if low > high {
            Self::empty(width)
        } else if high.abs_diff(low) >= u128::from(mask(width)) {
            Self::full(width)
        } else if first <= last {
            Self::between(width, first, last)
        } else {
            Self { parts: [[0, last], [first, mask(width)], [0; 2]], len: 2, width: width as u8 }
        }
    }

    /// The smallest range that holds the intervals.
    pub fn covering(width: u32, intervals: impl IntoIterator<Item = [u64; 2]>) -> Self {
        let mut pieces: Pieces = intervals.into_iter().collect();
        pieces.sort_unstable();
        pieces.dedup_by(|next, kept| {
            let joins = next[0] <= kept[1].saturating_add(1);
            kept[1] = if joins { kept[1].max(next[1]) } else { kept[1] };
            joins
        });
        if pieces.len() > MAX_PARTS {
            // Only the widest gaps stay open.
            let mut gaps: SmallVec<[usize; 12]> = (1..pieces.len()).collect();
            gaps.sort_unstable_by_key(|&index| (std::cmp::Reverse(pieces[index][0] - pieces[index - 1][1]), index));
            let mut starts = [0, gaps[0], gaps[1], pieces.len()];
            starts.sort_unstable();
            pieces = starts.windows(2).map(|run| [pieces[run[0]][0], pieces[run[1] - 1][1]]).collect();
        }
        let mut range = Self { len: pieces.len() as u8, ..Self::empty(width) };
        range.parts[..pieces.len()].copy_from_slice(&pieces);
        range
    }

    /// The values `x` for which `x predicate y` holds for some `y` in `other`.
    pub fn allowed(predicate: Predicate, other: Self) -> Self {
        let width = other.width();
        if other.is_empty() || predicate == Predicate::Eq {
            return other;
        }
        let signed = predicate.is_signed();
        let ([least, greatest], [low, high]) = (Self::full(width).bounds(signed), other.bounds(signed));
        let slack = i128::from(!predicate.holds_when_equal());
        match predicate.to_unsigned() {
            Predicate::Ne if low == high => Self::wrapping(width, low + 1, low + greatest),
            Predicate::Ult | Predicate::Ule => Self::wrapping(width, least, high - slack),
            Predicate::Ugt | Predicate::Uge => Self::wrapping(width, low + slack, greatest),
            _ => Self::full(width),
        }
    }

    #[inline]
    pub const fn width(&self) -> u32 {
        self.width as u32
    }

    #[inline]
    pub fn parts(&self) -> &[[u64; 2]] {
        &self.parts[..self.len as usize]
    }

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.len == 1 && self.parts[0] == [0, mask(self.width())]
    }

    #[inline]
    pub fn single(&self) -> Option<Int> {
        (self.len == 1 && self.parts[0][0] == self.parts[0][1]).then(|| Int::new(self.width(), self.parts[0][0].into()))
    }

    #[inline]
    pub fn contains(&self, value: u64) -> bool {
        self.parts().iter().any(|&[low, high]| (low..=high).contains(&value))
    }

    pub fn size(&self) -> u128 {
        self.parts().iter().map(|&[low, high]| u128::from(high - low) + 1).sum()
    }

    /// The least and greatest member, read as signed or unsigned. An empty range gives zeros.
    #[inline]
    pub fn bounds(&self, signed: bool) -> [i128; 2] {
        let (parts, half) = (self.parts(), 1u64 << (self.width() - 1));
        let (Some(&[least, _]), Some(&[_, greatest])) = (parts.first(), parts.last()) else { return [0, 0] };
        if !signed || greatest < half {
            return [least.into(), greatest.into()];
        }
        let negative = |value: u64| i128::from(value) - 2 * i128::from(half);
        let lowest = parts.iter().find(|part| part[1] >= half).map_or(half, |part| part[0].max(half));
        let highest =
            parts.iter().rfind(|part| part[0] < half).map_or(negative(greatest), |part| part[1].min(half - 1).into());
        [negative(lowest), highest]
    }

    /// The [`bounds`](Self::bounds), if every number between them is a member.
    pub fn as_interval(&self, signed: bool) -> Option<[i128; 2]> {
        Some(self.bounds(signed)).filter(|[low, high]| self.size() == (high - low + 1) as u128)
    }

    #[inline]
    pub fn is_non_negative(&self) -> bool {
        self.bounds(false)[1] >> (self.width() - 1) == 0
    }

    /// Whether every member can be held in this many bits.
    pub fn fits(&self, width: u32, signed: bool) -> bool {
        let ([least, greatest], [low, high]) = (Self::full(width).bounds(signed), self.bounds(signed));
        least <= low && high <= greatest
    }

    /// The bits that all members share.
    pub fn bits(&self) -> Option<KnownBits> {
        let int = |value: u64| Int::new(self.width(), value.into());
        self.parts().iter().map(|&[low, high]| KnownBits::between(int(low), int(high))).reduce(KnownBits::either)
    }

    /// The range as `start` and the `count` values from there on, wrapping, if it is one such run and not full.
    pub fn as_run(&self) -> Option<(Int, Int)> {
        let (first, last) = match *self.parts() {
            [[first, last]] if !self.is_full() => (first, last),
            [[0, last], [first, top]] if top == mask(self.width()) => (first, last),
            _ => return None,
        };
        let int = |value: u64| Int::new(self.width(), value.into());
        Some((int(first), int(last) - int(first) + int(1)))
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        match () {
            () if self.is_empty() || other.is_full() || self == other => other,
            () if other.is_empty() || self.is_full() => self,
            () if let (&[ours], &[theirs]) = (self.parts(), other.parts()) => {
                match (ours.min(theirs), ours.max(theirs)) {
                    (low, high) if high[0] <= low[1].saturating_add(1) => {
                        Self::between(self.width(), low[0], low[1].max(high[1]))
                    }
                    (low, high) => Self { parts: [low, high, [0; 2]], len: 2, ..self },
                }
            }
            () => Self::covering(self.width(), self.parts().iter().chain(other.parts()).copied()),
        }
    }

    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        match (self.parts(), other.parts()) {
            (&[ours], &[theirs]) => Self::between(self.width(), ours[0].max(theirs[0]), ours[1].min(theirs[1])),
            _ if self.is_full() => other,
            _ if other.is_full() => self,
            _ => self.intersect_parts(&other),
        }
    }

    fn intersect_parts(&self, other: &Self) -> Self {
        let (mut common, mut len) = ([[0; 2]; 2 * MAX_PARTS], 0);
        for ours in self.parts() {
            for theirs in other.parts() {
                let [low, high] = [ours[0].max(theirs[0]), ours[1].min(theirs[1])];
                common[len] = if low <= high { [low, high] } else { [0; 2] };
                len += usize::from(low <= high);
            }
        }
        match common {
            [first, second, third, ..] if len <= MAX_PARTS => {
                Self { parts: [first, second, third], len: len as u8, ..*self }
            }
            _ => Self::covering(self.width(), common.into_iter().take(len)),
        }
    }

    /// Exact if the range has at most two parts.
    pub fn complement(self) -> Self {
        let starts = [0].into_iter().chain(self.parts().iter().map(|part| i128::from(part[1]) + 1));
        let ends = self.parts().iter().map(|part| i128::from(part[0]) - 1).chain([mask(self.width()).into()]);
        Self::covering(
            self.width(),
            starts.zip(ends).filter(|(low, high)| low <= high).map(|(low, high)| [low as u64, high as u64]),
        )
    }

    /// Whether `x predicate y` has one outcome for all `x` in this range and `y` in the other.
    pub fn compare(self, predicate: Predicate, other: Self) -> Option<bool> {
        if self.is_empty() || other.is_empty() {
            return None;
        }
        if predicate.is_equality() {
            let are_equal = self.len == 1 && self.parts[0][0] == self.parts[0][1] && self == other;
            let meets =
                |ours: &[u64; 2]| other.parts().iter().any(|theirs| ours[0] <= theirs[1] && theirs[0] <= ours[1]);
            return (are_equal || !self.parts().iter().any(meets)).then_some(are_equal == (predicate == Predicate::Eq));
        }
        let (ours, theirs) = (self.bounds(predicate.is_signed()), other.bounds(predicate.is_signed()));
        let is_less = matches!(predicate.to_unsigned(), Predicate::Ult | Predicate::Ule);
        let (lesser, greater) = if is_less { (ours, theirs) } else { (theirs, ours) };
        let gap = i128::from(!predicate.holds_when_equal());
        let (always, never) = (lesser[1] + gap <= greater[0], lesser[0] + gap > greater[1]);
        (always || never).then_some(always)
    }

    fn pairwise(self, other: Self, combine: impl Fn([i128; 2], [i128; 2]) -> [i128; 2]) -> Self {
        let piece = |ours: [u64; 2], theirs: [u64; 2]| {
            let [low, high] = combine(ours.map(i128::from), theirs.map(i128::from));
            Self::wrapping(self.width(), low, high)
        };
        if let (&[ours], &[theirs]) = (self.parts(), other.parts()) {
            return piece(ours, theirs);
        }
        let mut pieces = Pieces::new();
        for &ours in self.parts() {
            other.parts().iter().for_each(|&theirs| pieces.extend_from_slice(piece(ours, theirs).parts()));
        }
        Self::covering(self.width(), pieces)
    }

    /// The least and greatest result of an `add`, `sub`, `mul` or `shl` on integers that do not wrap.
    fn exact_bounds(self, op: Opcode, other: Self, signed: bool) -> Option<[i128; 2]> {
        let [low, high] = self.bounds(signed);
        let [by_low, by_high] = match op {
            Opcode::Shl => other.bounds(false).map(|amount| 1 << amount.min(i128::from(self.width) - 1)),
            _ => other.bounds(signed),
        };
        match op {
            Opcode::Add => Some([low + by_low, high + by_high]),
            Opcode::Sub => Some([low - by_high, high - by_low]),
            _ => {
                let corners = [
                    low.checked_mul(by_low)?,
                    low.checked_mul(by_high)?,
                    high.checked_mul(by_low)?,
                    high.checked_mul(by_high)?,
                ];
                Some([corners.into_iter().min()?, corners.into_iter().max()?])
            }
        }
    }

    /// The no-wrap flags that an `add`, `sub`, `mul` or `shl` of these ranges can be given.
    pub fn no_wrap(self, op: Opcode, other: Self) -> Flags {
        let flag = |signed: bool, flag: Flags| {
            let [least, greatest] = Self::full(self.width()).bounds(signed);
            let fits = self.exact_bounds(op, other, signed).is_some_and(|[low, high]| least <= low && high <= greatest);
            if fits { flag } else { Flags::NONE }
        };
        flag(false, Flags::NUW) | flag(true, Flags::NSW)
    }

    /// The results of an integer binary operation.
    pub fn binary(self, op: Opcode, flags: Flags, other: Self) -> Self {
        let width = self.width();
        if self.is_empty() || other.is_empty() {
            return Self::empty(width);
        }
        if let (Some(left), Some(right)) = (self.single(), other.single()) {
            return crate::fold::int_binary(op, Flags::NONE, left, right).map_or(Self::full(width), Self::exactly);
        }
        let ([low, high], [by_low, by_high]) = (self.bounds(false), other.bounds(false));
        let within = |low, high| Self::wrapping(width, low, high);
        let amounts = || [by_low, by_high].map(|amount| amount.min(i128::from(width) - 1));
        let all_below = |value: i128| Int::low_mask(64, 128 - value.leading_zeros()).unsigned() as i128;
        match op {
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => self.arithmetic(op, flags, other),
            Opcode::And => within(0, high.min(by_high)),
            Opcode::Or => within(low.max(by_low), all_below(high | by_high)),
            Opcode::Xor if by_low == mask(width).into() => other.arithmetic(Opcode::Sub, Flags::NONE, self),
            Opcode::Xor => within(0, all_below(high | by_high)),
            Opcode::LShr => within(low >> amounts()[1], high >> amounts()[0]),
            Opcode::AShr => {
                let ([low, high], [few, many]) = (self.bounds(true), amounts());
                within((low >> few).min(low >> many), (high >> few).max(high >> many))
            }
            Opcode::UDiv => within(low / by_high.max(1), high / by_low.max(1)),
            Opcode::URem if high < by_low => self,
            Opcode::URem => within(0, high.min(by_high - 1).max(0)),
            Opcode::SDiv | Opcode::SRem if other.is_non_negative() && by_high > 0 => match (op, self.bounds(true)) {
                (Opcode::SDiv, [low, high]) => within(low.min(0) / by_low.max(1), high.max(0) / by_low.max(1)),
                (_, [low, high]) => within(low.clamp(1 - by_high, 0), high.clamp(0, by_high - 1)),
            },
            _ => Self::full(width),
        }
    }

    fn arithmetic(self, op: Opcode, flags: Flags, other: Self) -> Self {
        let full = Self::full(self.width());
        let mut range = match op {
            Opcode::Add => self.pairwise(other, |ours, theirs| [ours[0] + theirs[0], ours[1] + theirs[1]]),
            Opcode::Sub => self.pairwise(other, |ours, theirs| [ours[0] - theirs[1], ours[1] - theirs[0]]),
            _ => full,
        };
        for (signed, flag) in [(false, Flags::NUW), (true, Flags::NSW)] {
            let needed = flags.contains(flag) || matches!(op, Opcode::Mul | Opcode::Shl);
            if let Some([low, high]) = needed.then(|| self.exact_bounds(op, other, signed)).flatten() {
                let [least, greatest] = if flags.contains(flag) { full.bounds(signed) } else { [low, high] };
                let narrowed = range.intersection(Self::wrapping(self.width(), low.max(least), high.min(greatest)));
                // An operation that always overflows is taken to wrap, as constants do, and not to be unreachable.
                range = if narrowed.is_empty() { range } else { narrowed };
            }
        }
        range
    }

    /// Each member extended or truncated to another width.
    pub fn resize(self, width: u32, signed: bool) -> Self {
        if width >= self.width() && (!signed || self.is_non_negative()) {
            return Self { width: width as u8, ..self };
        }
        if self.is_full() || self.len == 1 && !signed {
            let [low, high] = self.bounds(signed);
            return Self::wrapping(width, low, high);
        }
        let (half, mut pieces) = (1i128 << (self.width() - 1), Pieces::new());
        let shift = if signed { 2 * half } else { 0 };
        for [low, high] in self.parts().iter().map(|part| part.map(i128::from)) {
            pieces.extend_from_slice(Self::wrapping(width, low, high.min(half - 1)).parts());
            pieces.extend_from_slice(Self::wrapping(width, low.max(half) - shift, high - shift).parts());
        }
        Self::covering(width, pieces)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fold::int_binary;

    const WIDTH: u32 = 4;

    /// A spread of sets of four-bit numbers, each as a range that holds it.
    fn ranges() -> impl Iterator<Item = Range> + Clone {
        let runs =
            (0..16).step_by(3).flat_map(|low| [0, 1, 4, 9, 15].map(|len| Range::wrapping(WIDTH, low, low + len)));
        let scattered = (1..12u32).map(|seed| seed.wrapping_mul(0x9e37_79b9) >> 13);
        runs.chain(
            scattered.map(|set| Range::covering(WIDTH, (0..16).filter(|bit| set >> bit & 1 != 0).map(|bit| [bit; 2]))),
        )
    }

    fn members(range: Range) -> impl Iterator<Item = Int> + Clone {
        (0..16).filter(move |&value| range.contains(value)).map(|value| Int::new(WIDTH, value.into()))
    }

    fn holds(range: Range, int: Int) -> bool {
        range.contains(int.unsigned() as u64)
    }

    #[test]
    fn operations_hold_every_result() {
        for (left, right) in ranges().flat_map(|left| ranges().map(move |right| (left, right))) {
            let pairs = || members(left).flat_map(|x| members(right).map(move |y| (x, y)));
            for &op in Opcode::ALL.iter().filter(|op| op.is_int_binary()) {
                for flags in [Flags::NONE, Flags::NUW, Flags::NSW, Flags::NO_WRAP] {
                    let range = left.binary(op, flags, right);
                    let mut results = pairs().filter_map(|(x, y)| int_binary(op, flags, x, y));
                    assert!(results.all(|result| holds(range, result)), "{op:?} {flags:?} {left:?} {right:?}");
                }
            }
            for op in [Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Shl] {
                let flags = left.no_wrap(op, right);
                assert!(pairs().all(|(x, y)| int_binary(op, flags, x, y) == int_binary(op, Flags::NONE, x, y)));
            }
            for &predicate in Predicate::ALL.iter().filter(|predicate| !predicate.is_float()) {
                let outcomes = |truth| pairs().any(|(x, y)| predicate.holds(x, y) == truth);
                let expected = (outcomes(true) != outcomes(false)).then(|| outcomes(true));
                assert_eq!(left.compare(predicate, right), expected, "{predicate:?} {left:?} {right:?}");
            }
            assert!(members(left).all(|x| holds(left.union(right), x)));
            assert!(
                members(left)
                    .all(|x| holds(if holds(right, x) { left.intersection(right) } else { right.complement() }, x))
            );
        }
    }

    #[test]
    fn resizing_holds_every_member() {
        for (range, width) in ranges().flat_map(|range| [2, 4, 7, 64].map(|width| (range, width))) {
            assert!(members(range).all(|x| holds(range.resize(width, false), x.zext(width))));
            assert!(members(range).all(|x| holds(range.resize(width, true), x.sext(width))));
        }
    }
}
