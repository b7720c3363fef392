//! The input of one trial: the arguments, the caller's memory, and what unknown calls return.
//!
//! All of it is drawn when first read, in the type that it is read with, and then kept, so both runs see the same.

use fastrand::Rng;
use irmill_ir::TypeKind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::address::{self, Class};
use crate::cell::{Cell, PAGE};
use crate::facts::Facts;
use crate::ops::floats;
use crate::value::{Lane, Scalar, Term, mask, mix, sign_bit};

/// For each site.
const MOST_COMPARANDS: usize = 256;
const LONGEST_SPAN: u128 = 1024;
const LONGEST_ARRAY: u64 = 300;

#[derive(Default)]
pub struct World {
    /// The seed of the values that this trial draws, and that of all other choices, which it shares with its parent.
    trial: u64,
    seed: u64,
    /// The values of the input that this one is made from, by key and by place. `None` for one that is drawn again.
    inherited: FxHashMap<u64, Option<u128>>,
    pub style: Style,
    /// Where the bytes of a page start in `bytes`, by the key of their contents and the page's number.
    pages: FxHashMap<(u64, i64), u32>,
    /// `None` until drawn.
    pub bytes: Vec<Option<Cell>>,
    page_keys: Vec<u64>,
    pub draws: Vec<Draw>,
    /// The index of each draw by its key, and the number of draws at each site.
    indices: FxHashMap<u64, u32>,
    counts: FxHashMap<u32, u32>,
    pointers: Vec<u64>,
    /// While a pointer is drawn: the one that lies just before it in memory, with 1, or just after it, with -1.
    neighbour: Option<(u64, i64)>,
    last_number: u128,
    /// By site: the values that earlier trials compared its draws with.
    comparands: FxHashMap<u32, SmallVec<[u128; 2]>>,
    /// The constants of the function under test.
    hints: Vec<u128>,
    /// The small ones of its new version: the widths of vector rounds, and the distances that it tests for overlap.
    spans: Vec<u64>,
    wants_long_runs: bool,
    /// Whether this trial drew anything but arguments.
    pub was_consulted: bool,
}

/// One value of an input.
#[derive(Clone, Copy)]
pub struct Draw {
    /// Says which argument, bytes or result it is.
    key: u64,
    /// The site that drew it, and how many that had drawn before. They find it again once its address has changed.
    site: u32,
    serial: u32,
    pub scalar: Scalar,
    pub bits: u128,
    pub may_be_null: bool,
    /// Whether the next trial is to draw it again.
    pub must_redraw: bool,
}

/// An input that later ones may be made from.
pub struct Sample {
    seed: u64,
    style: Style,
    pub draws: Vec<Draw>,
}

impl Draw {
    fn place(&self) -> u64 {
        u64::from(self.site) << 32 | u64::from(self.serial)
    }
}

impl Sample {
    pub fn with(&self, draws: Vec<Draw>) -> Self {
        Self { draws, ..*self }
    }

    /// The same with arbitrary variables, which unknown calls leave alone.
    pub fn without_havoc(&self) -> Option<Self> {
        let style = Style { havoc: 0, is_fresh: false, ..self.style };
        (self.style.havoc != 0 || self.style.is_fresh).then(|| Self { style, ..self.with(self.draws.clone()) })
    }
}

fn typed(key: u64, scalar: Scalar) -> u64 {
    mix(key, u64::from(scalar.width) << 8 | scalar.kind as u64)
}

/// Most often zero, and else one up or down.
fn nudge(rng: &mut Rng) -> u128 {
    [0, 0, 0, 0, 1, u128::MAX][rng.usize(..6)]
}

/// The chances, in 256ths, that one trial draws with. Each trial has its own, since code that needs many tame values
/// and code that fails only on a wild one are both common.
#[derive(Clone, Copy, Default)]
pub struct Style {
    /// That a tame number is zero.
    zero: u8,
    /// That a number is wild: an edge case, or of any size.
    wild: u8,
    /// That a value is one that draws at its site have been compared with.
    comparand: u8,
    null: u8,
    /// That a pointer leads into an object that an earlier one does.
    alias: u8,
    /// That two pointers side by side are the ends of one array.
    range: u8,
    misalign: u8,
    pub poison: u8,
    /// That an unknown call overwrites an object that it can reach.
    pub havoc: u8,
    /// That an unknown call throws.
    pub unwind: u8,
    /// Unless it is zero, the input is made of arrays of this length, with varied elements.
    length: u64,
    /// The chance that a number which may be a length is that one.
    is_length: u8,
    /// Tame numbers are at most this.
    small: u8,
    /// Whether variables hold their initializers.
    pub is_fresh: bool,
}

impl Style {
    fn new(rng: &mut Rng) -> Self {
        let mut pick = |chances: &[u8]| chances[rng.usize(..chances.len())];
        Self {
            zero: pick(&[0, 0, 30, 80, 150, 220]),
            wild: pick(&[0, 0, 8, 30, 100, 255]),
            comparand: pick(&[30, 100, 160]),
            null: pick(&[0, 0, 0, 0, 0, 10, 10, 80]),
            alias: pick(&[0, 0, 0, 30, 150]),
            misalign: pick(&[0, 0, 0, 0, 0, 0, 0, 100]),
            poison: pick(&[0, 0, 0, 60]),
            havoc: pick(&[0, 0, 60, 200]),
            unwind: pick(&[0, 0, 0, 50]),
            length: 0,
            range: pick(&[0, 130, 250]),
            is_length: pick(&[60, 150, 230]),
            small: pick(&[1, 3, 4, 8, 20, 80]),
            is_fresh: pick(&[0, 0, 0, 1]) == 1,
        }
    }
}

impl World {
    /// Forgets what was learned, so that the inputs of a function do not depend on which were checked before it.
    pub fn start_search(&mut self, [old, new]: [Vec<u128>; 2], wants_long_runs: bool) {
        self.comparands.clear();
        self.spans = new
            .into_iter()
            .filter(|span| (2..=LONGEST_SPAN).contains(span))
            .map(|span| span as u64)
            .chain([4])
            .collect();
        self.spans.sort_unstable();
        self.spans.dedup();
        (self.hints, self.wants_long_runs) = (old, wants_long_runs);
    }

    /// Forgets the trial before, but not what was learned from it. With a `parent`, most values are that input's.
    pub fn begin(&mut self, trial: u64, parent: Option<&Sample>) {
        self.trial = mix(trial, 0);
        let rng = &mut Rng::with_seed(self.trial);
        (self.seed, self.style) = (self.trial, Style::new(rng));
        self.style.is_fresh |= trial == 0;
        if parent.is_none() && rng.u8(..) < if self.wants_long_runs { 150 } else { 12 } {
            // Some whole rounds, and a remainder.
            let round = self.spans[rng.usize(..self.spans.len())].min(LONGEST_ARRAY / 2);
            let length = (round * rng.u64(1..=3) + rng.u64(..round) * rng.u64(..2)).min(LONGEST_ARRAY - rng.u64(..32));
            let (alias, wild) = ([0, 0, 100, 200][rng.usize(..4)], [0, 0, 0, 100][rng.usize(..4)]);
            self.style = Style {
                length,
                alias,
                wild,
                zero: 2,
                null: 0,
                poison: 0,
                unwind: 0,
                misalign: 0,
                comparand: 10,
                small: 100,
                ..self.style
            };
        }
        self.inherited.clear();
        if let Some(parent) = parent {
            // What is new in it is mostly tame, so that the run goes on.
            let (own, wild) = (self.style, [0, 0, 0, 0, 8, 30][rng.usize(..6)]);
            let Style { havoc, is_fresh, length, .. } = parent.style;
            self.style =
                Style { havoc, is_fresh, length, wild, poison: 0, unwind: 0, misalign: 0, alias: 0, null: 0, ..own };
            self.seed = parent.seed;
            for draw in &parent.draws {
                let bits = (!draw.must_redraw).then_some(draw.bits);
                self.inherited.extend([(draw.key, bits), (draw.place(), bits)]);
            }
        }
        self.pages.clear();
        self.page_keys.clear();
        self.bytes.clear();
        self.draws.clear();
        self.indices.clear();
        self.counts.clear();
        self.pointers.clear();
        (self.last_number, self.was_consulted) = (0, false);
    }

    pub fn has_long_arrays(&self) -> bool {
        self.style.length != 0
    }

    /// The input of this trial.
    pub fn sample(&self) -> Sample {
        Sample { seed: self.seed, style: self.style, draws: self.draws.clone() }
    }

    /// It depends on where a byte is, and not on when it was first asked for.
    fn key_of(&self, index: u32) -> u64 {
        self.page_keys[index as usize / PAGE].wrapping_add(u64::from(index) % PAGE as u64)
    }

    pub fn rng(&self, key: u64) -> Rng {
        Rng::with_seed(mix(self.seed, key))
    }

    pub fn happens(&self, key: u64, chance: u8) -> bool {
        chance != 0 && self.rng(key).u8(..) < chance
    }

    /// The index in `bytes` of a page of the contents named `key`.
    pub fn page(&mut self, key: u64, page: i64) -> u32 {
        self.was_consulted = true;
        *self.pages.entry((key, page)).or_insert_with(|| {
            self.page_keys.push(mix(key, page as u64));
            self.bytes.resize(self.bytes.len() + PAGE, None);
            (self.bytes.len() - PAGE) as u32
        })
    }

    /// The value of a cell. A byte of the input is drawn now if it has not been.
    pub fn lane_of(&mut self, cell: Cell) -> Lane {
        match cell {
            Cell::Known { byte, unknown, state, .. } => Lane::partial(byte.into(), unknown.into(), state),
            Cell::Input(index) => Lane::new(self.byte(index).into()),
        }
    }

    /// A byte that is read without a type.
    pub fn byte(&mut self, index: u32) -> u8 {
        let random = self.rng(self.key_of(index)).u8(..);
        match *self.bytes[index as usize].get_or_insert(Cell::new(random)) {
            Cell::Known { byte, .. } => byte,
            Cell::Input(_) => random,
        }
    }

    /// Notes that a draw was compared with `value`. A few values that are no constants will do, and leave room for
    /// those.
    pub fn note_comparison(&mut self, draw: usize, value: u128, is_constant: bool) {
        let known = self.comparands.entry(self.draws[draw].site).or_default();
        if known.len() < if is_constant { MOST_COMPARANDS } else { 3 } && !known.contains(&value) {
            known.push(value);
        }
    }

    /// A value for the bytes from this one on.
    pub fn draw_at(&mut self, index: u32, scalar: Scalar, facts: &Facts, site: u32) -> Lane {
        let key = self.key_of(index);
        let beside = |side: i64| Some((self.known(typed(key.wrapping_add_signed(-8 * side), scalar))?.address(), side));
        self.neighbour =
            scalar.is_ptr().then(|| beside(1).or_else(|| beside(-1))).flatten().filter(|&(address, _)| address != 0);
        let lane = self.draw(key, scalar, facts, site);
        self.neighbour = None;
        lane
    }

    fn known(&self, key: u64) -> Option<Lane> {
        let index = *self.indices.get(&key)? as usize;
        Some(Lane { term: Term::of_draw(index), ..Lane::new(self.draws[index].bits) })
    }

    /// The same value for the same `key`. It keeps to the `facts` that it is first drawn with.
    pub fn draw(&mut self, key: u64, scalar: Scalar, facts: &Facts, site: u32) -> Lane {
        self.draw_with(key, scalar, facts, site, |world, rng, draw| world.fresh(rng, draw, facts))
    }

    /// A bit that is set with this chance, unless it is inherited.
    pub fn flag(&mut self, key: u64, chance: u8, site: u32) -> Lane {
        self.draw_with(key, Scalar::int(1), &Facts::default(), site, |_, rng, _| (rng.u8(..) < chance).into())
    }

    fn draw_with(
        &mut self,
        key: u64,
        scalar: Scalar,
        facts: &Facts,
        site: u32,
        fresh: impl FnOnce(&Self, &mut Rng, &Draw) -> u128,
    ) -> Lane {
        let key = typed(key, scalar);
        if let Some(lane) = self.known(key) {
            return lane;
        }
        let count = self.counts.entry(site).or_default();
        *count += 1;
        let may_be_null = !facts.non_null && facts.dereferenceable == 0;
        let mut draw = Draw { key, site, serial: *count, scalar, bits: 0, may_be_null, must_redraw: false };
        let inherited = self.inherited.get(&key).or_else(|| self.inherited.get(&draw.place())).copied();
        let rng = &mut Rng::with_seed(mix(self.trial, key));
        let is_allowed = |&bits: &u128| match scalar.kind {
            TypeKind::Ptr => {
                if bits == 0 {
                    may_be_null
                } else {
                    Class::of(bits as u64).is_some()
                }
            }
            _ => bits <= mask(scalar.width),
        };
        let bits = inherited.flatten().filter(is_allowed).unwrap_or_else(|| fresh(self, rng, &draw));
        draw.bits = match facts.ranges.get(rng.usize(..facts.ranges.len().max(1))) {
            _ if scalar.is_ptr() => (bits as u64).next_multiple_of(facts.align.clamp(1, address::REACH)).into(),
            Some(&(low, high)) if !facts.is_in_range(bits) => {
                let len = high.wrapping_sub(low) & mask(scalar.width);
                low.wrapping_add(bits.checked_rem(len).unwrap_or(0)) & mask(scalar.width)
            }
            _ => bits,
        };
        match scalar.kind {
            TypeKind::Ptr => self.pointers.extend((!facts.no_alias && bits != 0).then_some(draw.bits as u64)),
            _ if scalar.width > 1 => self.last_number = draw.bits,
            _ => {}
        }
        self.indices.insert(key, self.draws.len() as u32);
        self.draws.push(draw);
        Lane { term: Term::of_draw(self.draws.len() - 1), ..Lane::new(draw.bits) }
    }

    fn fresh(&self, rng: &mut Rng, &Draw { site, scalar, may_be_null, .. }: &Draw, facts: &Facts) -> u128 {
        let comparands = self.comparands.get(&site).filter(|_| rng.u8(..) < self.style.comparand);
        let comparand = comparands.map(|known| known[rng.usize(..known.len())]);
        match (scalar.kind, comparand) {
            (TypeKind::Ptr, _) => {
                let is_null = (comparand == Some(0) && rng.u8(..) < 150) || rng.u8(..) < self.style.null;
                if is_null && may_be_null { 0 } else { self.pointer(rng, facts).into() }
            }
            (TypeKind::Int, Some(comparand)) => comparand.wrapping_add(nudge(rng)) & mask(scalar.width),
            (TypeKind::Int, None) => self.int(rng, scalar.width) & mask(scalar.width),
            _ => self.float(rng, scalar),
        }
    }

    fn pointer(&self, rng: &mut Rng, facts: &Facts) -> u64 {
        let unit = if rng.u8(..) < self.style.misalign { 1 << rng.u32(..4) } else { 16 };
        match self.pointers.len() {
            _ if let Some((other, side)) = self.neighbour.filter(|_| rng.u8(..) < self.style.range) => {
                let size = [1, 4, 4, 8, 24, self.spans[rng.usize(..self.spans.len())]][rng.usize(..6)];
                let count = if self.style.length == 0 { rng.u64(..5) } else { self.style.length };
                other.wrapping_add_signed(side * (size * count) as i64)
            }
            // The end of an array, or a place that overlaps it up to a distance that the code tests, or just past that.
            known @ 1.. if self.style.length != 0 && rng.u8(..) < self.style.alias && !facts.no_alias => {
                let (size, span) = ([1, 4, 4, 8][rng.usize(..4)], self.spans[rng.usize(..self.spans.len())]);
                let distance = match rng.u32(..6) {
                    0..3 => self.style.length * size,
                    3 => size * rng.u64(1..=8),
                    4 => rng.u64(1..=span).next_multiple_of(size),
                    _ => span + size * rng.u64(..2),
                } as i64;
                let is_last = rng.u8(..) < 200;
                let other = self.pointers[if is_last { known - 1 } else { rng.usize(known.saturating_sub(4)..known) }];
                other.wrapping_add_signed(if rng.u8(..) < 170 { distance } else { -distance })
            }
            known @ 1.. if rng.u8(..) < self.style.alias && !facts.no_alias => {
                let distance = [0, 0, 4, 8, 8, 16][rng.usize(..6)] * rng.i64(-3..=4);
                self.pointers[rng.usize(known.saturating_sub(4)..known)].wrapping_add_signed(distance)
            }
            _ => Class::Shared.address(rng.u64(..)) + unit * rng.u64(..2),
        }
    }

    fn int(&self, rng: &mut Rng, width: u32) -> u128 {
        let style = self.style;
        if width == 1 {
            return rng.bool().into();
        }
        // Lengths are read before the elements are.
        if style.length != 0 && width >= 32 && self.draws.len() < 12 && rng.u8(..) < style.is_length {
            return style.length.into();
        }
        if rng.u8(..) >= style.wild {
            return if rng.u8(..) < style.zero { 0 } else { rng.u8(..=style.small).into() };
        }
        let hint = self.hints.get(rng.usize(..self.hints.len().max(1))).copied().unwrap_or(1);
        let edge = match rng.u32(..16) {
            0 | 1 => 0,
            2 => u128::MAX,
            3 => sign_bit(width),
            4 => sign_bit(width) - 1,
            5 => 1 << rng.u32(..width),
            6 | 7 => hint,
            8 => [0, sign_bit(width)][rng.usize(..2)].wrapping_sub(hint),
            9 => self.last_number,
            10 => rng.i128(-8..=i128::from(width)) as u128,
            11 => rng.u128(..) >> (128 - rng.u32(1..=width)),
            12 if width == 64 => return self.pointer(rng, &Facts::default()).into(),
            _ => rng.u128(..),
        };
        edge.wrapping_add(nudge(rng))
    }

    fn float(&self, rng: &mut Rng, scalar: Scalar) -> u128 {
        let magnitude = match rng.u32(..10) {
            _ if rng.u8(..) >= self.style.wild => {
                // Sums that may be reordered are only compared while they are small.
                let most = if self.style.length % 2 == 1 || self.style.length > 64 { 4 } else { self.style.small };
                return floats::from_f64(scalar, rng.i32(-2..=most.into()).into());
            }
            0 | 1 => 0.0,
            2 => f64::INFINITY,
            3 => f64::NAN,
            4 => [f64::MAX, f32::MAX.into(), 5e-324, 1e-45][rng.usize(..4)],
            5 => 2f64.powi(rng.i32(-4..66)),
            6 => f64::from(rng.u8(..)) / 2.0,
            _ => rng.f64() * 10f64.powi(rng.i32(-2..9)),
        };
        floats::from_f64(scalar, if rng.bool() { magnitude } else { -magnitude })
    }
}
