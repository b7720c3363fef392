//! The input of one trial: the arguments, the caller's memory, and what unknown calls return.
//!
//! All of it is drawn when first read, in the type that it is read with, and then kept, so both runs see the same.

use fastrand::Rng;
use irmill_ir::TypeKind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::address::{self, Class};
use crate::facts::Facts;
use crate::memory::PAGE;
use crate::ops::floats;
use crate::value::{Lane, Origin, Scalar, mask, mix, sign_bit};

/// For each site.
const MOST_LESSONS: usize = 256;

#[derive(Default)]
pub struct World {
    seed: u64,
    pub style: Style,
    /// Where the bytes of a page start in `bytes`, by the key of their contents and the page's number.
    pages: FxHashMap<(u64, i64), u32>,
    /// `None` until drawn.
    pub bytes: Vec<Option<(u8, Origin)>>,
    answers: FxHashMap<u64, Lane>,
    pointers: Vec<u64>,
    last_int: u128,
    /// By site: the values that earlier trials compared its draws with.
    lessons: FxHashMap<u32, SmallVec<[u128; 2]>>,
    /// The constants of the function under test.
    hints: Vec<u128>,
    /// Whether this trial drew anything but arguments.
    pub was_consulted: bool,
}

/// The chances, in 256ths, that one trial draws with. Each trial has its own, since code that needs many tame values
/// and code that fails only on a wild one are both common.
#[derive(Clone, Copy, Default)]
pub struct Style {
    zero: u8,
    wild: u8,
    lesson: u8,
    null: u8,
    alias: u8,
    misalign: u8,
    pub poison: u8,
    pub havoc: u8,
    pub unwind: u8,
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
            lesson: pick(&[30, 100, 160]),
            null: pick(&[0, 0, 0, 10, 40, 120]),
            alias: pick(&[0, 0, 0, 30, 150]),
            misalign: pick(&[0, 0, 0, 0, 0, 0, 0, 100]),
            poison: pick(&[0, 0, 0, 60]),
            havoc: pick(&[0, 60, 200]),
            unwind: pick(&[0, 0, 0, 50]),
            small: pick(&[1, 3, 4, 8, 20, 80]),
            is_fresh: pick(&[0, 1]) == 1,
        }
    }
}

impl World {
    /// Forgets what was learned, so that the inputs of a function do not depend on which were checked before it.
    pub fn start_search(&mut self, constants: impl Iterator<Item = u128>) {
        self.lessons.clear();
        self.hints = constants.collect();
    }

    /// Forgets the trial before, but not what was learned from it.
    pub fn begin(&mut self, trial: u64) {
        self.seed = mix(trial, 0);
        self.style = Style::new(&mut Rng::with_seed(self.seed));
        self.style.is_fresh |= trial == 0;
        self.pages.clear();
        self.bytes.clear();
        self.answers.clear();
        self.pointers.clear();
        (self.last_int, self.was_consulted) = (0, false);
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
            self.bytes.resize(self.bytes.len() + PAGE, None);
            (self.bytes.len() - PAGE) as u32
        })
    }

    /// A byte that is read without a type.
    pub fn byte(&mut self, index: u32) -> u8 {
        let random = self.rng(index.into()).u8(..);
        self.bytes[index as usize].get_or_insert((random, Origin::NONE)).0
    }

    /// Notes that a value from `origin` was compared with `value`.
    pub fn learn(&mut self, origin: Origin, value: u128) {
        if let Some(site) = origin.site() {
            let known = self.lessons.entry(site).or_default();
            if known.len() < MOST_LESSONS && !known.contains(&value) {
                known.push(value);
            }
        }
    }

    /// The same value for the same `key`.
    pub fn answer(&mut self, key: u64, scalar: Scalar, facts: &Facts, site: u32) -> Lane {
        let key = mix(key, scalar.width.into());
        self.was_consulted = true;
        if let Some(&lane) = self.answers.get(&key) {
            return lane;
        }
        let lane = self.draw(key, scalar, facts, site);
        self.answers.insert(key, lane);
        lane
    }

    /// A value that keeps to `facts`.
    pub fn draw(&mut self, key: u64, scalar: Scalar, facts: &Facts, site: u32) -> Lane {
        let rng = &mut self.rng(key);
        let bits = match scalar.kind {
            TypeKind::Ptr => return Lane::new(self.pointer(rng, facts).into()),
            TypeKind::Int => self.int(rng, scalar.width, site) & mask(scalar.width),
            _ => return Lane::new(self.float(rng, scalar)),
        };
        self.last_int = match facts.ranges.get(rng.usize(..facts.ranges.len().max(1))) {
            Some(&(low, high)) if !facts.is_in_range(bits) => {
                let len = high.wrapping_sub(low) & mask(scalar.width);
                low.wrapping_add(bits.checked_rem(len).unwrap_or(0)) & mask(scalar.width)
            }
            _ => bits,
        };
        Lane { origin: Origin::of_site(site), ..Lane::new(self.last_int) }
    }

    fn pointer(&mut self, rng: &mut Rng, facts: &Facts) -> u64 {
        let style = self.style;
        if rng.u8(..) < style.null && !facts.non_null && facts.dereferenceable == 0 {
            return 0;
        }
        let unit = if rng.u8(..) < style.misalign { 1 << rng.u32(..4) } else { 16 };
        let address = match self.pointers.len() {
            known @ 1.. if rng.u8(..) < style.alias && !facts.no_alias => {
                let distance = [0, 0, 4, 8, 8, 16][rng.usize(..6)] * rng.i64(-3..=4);
                self.pointers[rng.usize(known.saturating_sub(4)..known)].wrapping_add_signed(distance)
            }
            _ => Class::Shared.address(rng.u64(..)) + unit * rng.u64(..2),
        };
        let address = address.next_multiple_of(facts.align.clamp(1, address::REACH));
        self.pointers.extend((!facts.no_alias).then_some(address));
        address
    }

    fn int(&mut self, rng: &mut Rng, width: u32, site: u32) -> u128 {
        let style = self.style;
        let nudge = [0, 0, 0, 0, 1, u128::MAX][rng.usize(..6)];
        if rng.u8(..) < style.lesson
            && let Some(known) = self.lessons.get(&site)
        {
            return known[rng.usize(..known.len())].wrapping_add(nudge);
        }
        if width == 1 {
            return rng.bool().into();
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
            9 => self.last_int,
            10 => rng.i128(-8..=i128::from(width)) as u128,
            11 => rng.u128(..) >> (128 - rng.u32(1..=width)),
            12 if width == 64 => return self.pointer(rng, &Facts::default()).into(),
            _ => rng.u128(..),
        };
        edge.wrapping_add(nudge)
    }

    fn float(&mut self, rng: &mut Rng, scalar: Scalar) -> u128 {
        let magnitude = match rng.u32(..10) {
            _ if rng.u8(..) >= self.style.wild => {
                return floats::from_f64(scalar, rng.i32(-2..=self.style.small.into()).into());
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
