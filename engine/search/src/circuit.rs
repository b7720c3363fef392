//! What each operation means: every bit of its result, and whether it is poison, as functions of the inputs' bits.

use irmill_analysis::floats::Classes;
use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::cone::{Input, Node, Op, Sort};
use crate::diagram::{Bit, Diagram};

/// The lowest bit first.
pub type Word = Vec<Bit>;

#[derive(Clone)]
pub struct Meaning {
    pub bits: Word,
    pub poison: Bit,
    /// Whether computing it, or an operand, is undefined behaviour.
    pub undefined: Bit,
}

pub fn constant(bits: u64, width: usize) -> Word {
    (0..width).map(|index| Bit::of(bits.unbounded_shr(index as u32) & 1 != 0)).collect()
}

fn sign(word: &[Bit]) -> Bit {
    word[word.len() - 1]
}

fn resized(word: &[Bit], width: usize, is_signed: bool) -> Word {
    word.iter().copied().chain(std::iter::repeat(if is_signed { sign(word) } else { Bit::FALSE })).take(width).collect()
}

fn inverted(word: &[Bit]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

fn with_sign(word: &[Bit], sign: Bit) -> Word {
    [&word[..word.len() - 1], &[sign]].concat()
}

impl Diagram {
    /// Of a node that is no input.
    pub fn meaning(&mut self, node: &Node, args: &[&Meaning]) -> Meaning {
        let (width, has) = (usize::from(node.sort.width), |flag| node.flags.contains(flag));
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(&[][..], |arg| &arg.bits));
        let mut undefined = self.any(args.iter().map(|arg| arg.undefined));
        let (bits, broken) = match node.op {
            Op::Input(_) => unreachable!("inputs are variables"),
            Op::Constant(bits) => (constant(bits, width), Bit::FALSE),
            Op::Plain(Opcode::Select) => (self.select(a[0], b, c), self.choose(a[0], args[1].poison, args[2].poison)),
            Op::Plain(Opcode::FNeg) => (with_sign(a, !sign(a)), Bit::FALSE),
            Op::Plain(Opcode::BitCast) | Op::First => (a.to_vec(), Bit::FALSE),
            Op::Plain(Opcode::SExt) => (resized(a, width, true), Bit::FALSE),
            Op::Plain(Opcode::ZExt) => (resized(a, width, false), if has(Flags::NNEG) { sign(a) } else { Bit::FALSE }),
            Op::Plain(Opcode::Trunc) => (a[..width].to_vec(), self.does_not_fit(a, width, node.flags)),
            Op::Plain(op) | Op::Pair(op) => {
                if op.is_int_division() {
                    let traps = self.division_traps(op, args[0], args[1]);
                    undefined = self.or(undefined, traps);
                }
                self.binary(op, node.flags, a, b)
            }
            Op::Overflows(op, flag) => (vec![self.binary(op, flag, a, b).1], Bit::FALSE),
            Op::Compare(predicate) if predicate.is_float() => {
                (vec![self.compare_floats(predicate, node.from, a, b)], Bit::FALSE)
            }
            Op::Compare(predicate) => {
                let signs_differ = if has(Flags::SAMESIGN) { self.xor(sign(a), sign(b)) } else { Bit::FALSE };
                (vec![self.compare(predicate, a, b)], signs_differ)
            }
            Op::IsClass(classes) => (vec![self.is_class(classes, node.from, a)], Bit::FALSE),
            Op::Call(intrinsic) => {
                let barred = if intrinsic == Intrinsic::Abs { node.from.sign() } else { 0 };
                let broken = if has(Flags::NSW) { self.equals(a, barred) } else { Bit::FALSE };
                (self.call(intrinsic, width, [a, b, c]), broken)
            }
        };
        // Of a select, only the condition and the result count.
        let operands = if node.op == Op::Plain(Opcode::Select) { &args[..1] } else { args };
        let mut poison = self.any(operands.iter().map(|arg| arg.poison).chain([broken]));
        let floats = operands.iter().map(|arg| (node.from, &arg.bits)).chain([(node.sort, &bits)]);
        for (sort, word) in floats.filter(|(sort, _)| sort.is_float() && node.flags.intersects(Flags::POISON)) {
            let is_barred = self.is_class(Classes::barred_by(node.flags), sort, word);
            poison = self.or(poison, is_barred);
        }
        Meaning { bits, poison, undefined }
    }

    /// Whether an input is as it is known to be.
    pub fn conforms(&mut self, input: &Input, sort: Sort, word: &[Bit]) -> Bit {
        let is_wrong = |index: usize| match (input.zeros >> index & 1, input.ones >> index & 1) {
            (1, _) => word[index],
            (_, 1) => !word[index],
            _ => Bit::FALSE,
        };
        let mut wrong = self.any((0..word.len()).map(is_wrong));
        if input.span < sort.mask() {
            let offset = self.subtract(word, &constant(input.start, word.len()));
            let is_outside = self.is_below(&constant(input.span, word.len()), &offset);
            wrong = self.or(wrong, is_outside);
        }
        if !input.classes.is_all() {
            let is_within = self.is_class(input.classes, sort, word);
            wrong = self.or(wrong, !is_within);
        }
        !wrong
    }

    fn zip(&mut self, left: &[Bit], right: &[Bit], gate: impl Fn(&mut Self, Bit, Bit) -> Bit) -> Word {
        left.iter().zip(right).map(|(&left, &right)| gate(self, left, right)).collect()
    }

    fn select(&mut self, condition: Bit, if_true: &[Bit], if_false: &[Bit]) -> Word {
        self.zip(if_true, if_false, |this, if_true, if_false| this.choose(condition, if_true, if_false))
    }

    fn differs(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        let differences = self.zip(left, right, Self::xor);
        self.any(differences)
    }

    pub fn equals(&mut self, word: &[Bit], bits: u64) -> Bit {
        !self.differs(word, &constant(bits, word.len()))
    }

    fn is_below(&mut self, left: &[Bit], right: &[Bit]) -> Bit {
        left.iter().zip(right).fold(Bit::FALSE, |below, (&left, &right)| {
            let differ = self.xor(left, right);
            self.choose(differ, right, below)
        })
    }

    fn compare(&mut self, predicate: Predicate, left: &[Bit], right: &[Bit]) -> Bit {
        let [left, right] =
            [left, right].map(|side| with_sign(side, if predicate.is_signed() { !sign(side) } else { sign(side) }));
        match predicate.to_unsigned() {
            Predicate::Eq => !self.differs(&left, &right),
            Predicate::Ne => self.differs(&left, &right),
            Predicate::Ult => self.is_below(&left, &right),
            Predicate::Uge => !self.is_below(&left, &right),
            Predicate::Ugt => self.is_below(&right, &left),
            _ => !self.is_below(&right, &left),
        }
    }

    fn add(&mut self, left: &[Bit], right: &[Bit], mut carry: Bit) -> Word {
        let full_adder = |(&left, &right)| {
            let differ = self.xor(left, right);
            let sum = self.xor(differ, carry);
            carry = self.choose(differ, carry, left);
            sum
        };
        left.iter().zip(right).map(full_adder).collect()
    }

    fn subtract(&mut self, left: &[Bit], right: &[Bit]) -> Word {
        self.add(left, &inverted(right), Bit::TRUE)
    }

    fn negated_if(&mut self, condition: Bit, word: &[Bit]) -> Word {
        let negation = self.subtract(&constant(0, word.len()), word);
        self.select(condition, &negation, word)
    }

    /// Whether cutting a word down to a width breaks one of the flags.
    fn does_not_fit(&mut self, word: &[Bit], width: usize, flags: Flags) -> Bit {
        (flags & Flags::NO_WRAP).iter().fold(Bit::FALSE, |broken, flag| {
            let is_lost = self.differs(word, &resized(&word[..width], word.len(), flag == Flags::NSW));
            self.or(broken, is_lost)
        })
    }

    fn arithmetic(&mut self, op: Opcode, left: &[Bit], right: &[Bit]) -> Word {
        match op {
            Opcode::Add => self.add(left, right, Bit::FALSE),
            Opcode::Sub => self.subtract(left, right),
            // A negative constant has far more set bits than its negation.
            _ if right.len() > 2 && right[right.len() - 2..] == [Bit::TRUE; 2] => {
                let negation = self.negated_if(Bit::TRUE, right);
                let product = self.multiply(left, &negation);
                self.negated_if(Bit::TRUE, &product)
            }
            _ => self.multiply(left, right),
        }
    }

    fn multiply(&mut self, left: &[Bit], right: &[Bit]) -> Word {
        let mut product = constant(0, left.len());
        for (index, &factor) in right.iter().enumerate().filter(|&(_, &factor)| factor != Bit::FALSE) {
            let sum = self.add(&product[index..], left, Bit::FALSE);
            let upper = self.select(factor, &sum, &product[index..]);
            product[index..].copy_from_slice(&upper);
        }
        product
    }

    /// The unsigned quotient and remainder, by long division.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> [Word; 2] {
        // What is left over is below the divisor, so it is no wider. One more bit holds it doubled.
        let length = divisor.iter().rposition(|&bit| bit != Bit::FALSE).unwrap_or(0) + 2;
        let (divisor, mut rest, mut quotient) =
            (resized(divisor, length, false), constant(0, length), dividend.to_vec());
        for digit in quotient.iter_mut().rev() {
            rest = [&[*digit], &rest[..length - 1]].concat();
            *digit = !self.is_below(&rest, &divisor);
            let reduced = self.subtract(&rest, &divisor);
            rest = self.select(*digit, &reduced, &rest);
        }
        [quotient, resized(&rest, dividend.len(), false)]
    }

    fn division_traps(&mut self, op: Opcode, dividend: &Meaning, divisor: &Meaning) -> Bit {
        let mut causes = [divisor.poison, self.equals(&divisor.bits, 0), Bit::FALSE];
        if matches!(op, Opcode::SDiv | Opcode::SRem) {
            let is_least = self.equals(&dividend.bits, 1 << (dividend.bits.len() - 1));
            let is_minus_one = self.equals(&divisor.bits, u64::MAX);
            causes[2] = self.and(is_least, is_minus_one);
        }
        self.any(causes)
    }

    /// One of `count` words, by the number in `index`. Past them it is the first.
    fn pick(&mut self, index: &[Bit], count: usize, mut word: impl FnMut(usize) -> Word) -> Word {
        (1..count).fold(word(0), |others, number| match self.equals(index, number as u64) {
            Bit::FALSE => others,
            is_chosen => self.select(is_chosen, &word(number), &others),
        })
    }

    fn shift(&mut self, op: Opcode, word: &[Bit], amount: &[Bit]) -> Word {
        let width = word.len();
        // A higher bit makes the result poison, and then its value does not matter.
        self.pick(&amount[..(width.ilog2() as usize + 1).min(width)], width, |amount| match op {
            Opcode::Shl => [&constant(0, amount), &word[..width - amount]].concat(),
            _ => resized(&word[amount..], width, op == Opcode::AShr),
        })
    }

    /// The result, and whether it is poison.
    fn binary(&mut self, op: Opcode, flags: Flags, left: &[Bit], right: &[Bit]) -> (Word, Bit) {
        let width = left.len();
        match op {
            Opcode::And => (self.zip(left, right, Self::and), Bit::FALSE),
            Opcode::Xor => (self.zip(left, right, Self::xor), Bit::FALSE),
            Opcode::Or => {
                let common =
                    if flags.contains(Flags::DISJOINT) { self.zip(left, right, Self::and) } else { Vec::new() };
                (self.zip(left, right, Self::or), self.any(common))
            }
            Opcode::Add | Opcode::Sub | Opcode::Mul => {
                let wide = if op == Opcode::Mul { 2 * width } else { width + 1 };
                let broken = (flags & Flags::NO_WRAP).iter().fold(Bit::FALSE, |broken, flag| {
                    let [left, right] = [left, right].map(|side| resized(side, wide, flag == Flags::NSW));
                    let exact = self.arithmetic(op, &left, &right);
                    let overflows = self.does_not_fit(&exact, width, flag);
                    self.or(broken, overflows)
                });
                (self.arithmetic(op, left, right), broken)
            }
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                let result = self.shift(op, left, right);
                let mut broken = self.is_below(&constant(width as u64 - 1, width), right);
                let inverses = [(Flags::NUW, Opcode::LShr), (Flags::NSW, Opcode::AShr), (Flags::EXACT, Opcode::Shl)];
                for (_, inverse) in inverses.into_iter().filter(|&(flag, _)| flags.contains(flag)) {
                    let undone = self.shift(inverse, &result, right);
                    let is_lost = self.differs(&undone, left);
                    broken = self.or(broken, is_lost);
                }
                (result, broken)
            }
            _ => {
                let is_signed = matches!(op, Opcode::SDiv | Opcode::SRem);
                let signs = [left, right].map(|side| if is_signed { sign(side) } else { Bit::FALSE });
                let (left, right) = (self.negated_if(signs[0], left), self.negated_if(signs[1], right));
                let ([quotient, rest], signs_differ) = (self.divide(&left, &right), self.xor(signs[0], signs[1]));
                let broken = if flags.contains(Flags::EXACT) { !self.equals(&rest, 0) } else { Bit::FALSE };
                match op {
                    Opcode::UDiv | Opcode::SDiv => (self.negated_if(signs_differ, &quotient), broken),
                    _ => (self.negated_if(signs[0], &rest), broken),
                }
            }
        }
    }

    fn call(&mut self, intrinsic: Intrinsic, width: usize, [a, b, c]: [&[Bit]; 3]) -> Word {
        let mut first_if = |predicate| {
            let holds = self.compare(predicate, a, b);
            self.select(holds, a, b)
        };
        match intrinsic {
            Intrinsic::UMin => first_if(Predicate::Ult),
            Intrinsic::UMax => first_if(Predicate::Ugt),
            Intrinsic::SMin => first_if(Predicate::Slt),
            Intrinsic::SMax => first_if(Predicate::Sgt),
            Intrinsic::Abs => self.negated_if(sign(a), a),
            Intrinsic::Fabs => with_sign(a, Bit::FALSE),
            Intrinsic::CopySign => with_sign(a, sign(b)),
            Intrinsic::BitReverse => a.iter().rev().copied().collect(),
            Intrinsic::Bswap => a.rchunks(8).flatten().copied().collect(),
            Intrinsic::SCmp | Intrinsic::UCmp => {
                let less = if intrinsic == Intrinsic::SCmp { Predicate::Slt } else { Predicate::Ult };
                resized(&[self.differs(a, b), self.compare(less, a, b)], width, true)
            }
            Intrinsic::Ctpop => {
                let zero = constant(0, width.ilog2() as usize + 1);
                resized(&a.iter().fold(zero.clone(), |count, &bit| self.add(&count, &zero, bit)), width, false)
            }
            Intrinsic::Ctlz | Intrinsic::Cttz => {
                (0..width).rev().fold(constant(width as u64, width), |later, count| {
                    let bit = a[if intrinsic == Intrinsic::Cttz { count } else { width - 1 - count }];
                    self.select(bit, &constant(count as u64, width), &later)
                })
            }
            Intrinsic::Fshl | Intrinsic::Fshr => {
                let amount = match width.is_power_of_two() {
                    true => c[..width.ilog2() as usize].to_vec(),
                    false => self.divide(c, &constant(width as u64, width))[1].clone(),
                };
                let both = [b, a].concat();
                let start = |amount| if intrinsic == Intrinsic::Fshl { width - amount } else { amount };
                self.pick(&amount, width, |amount| both[start(amount)..][..width].to_vec())
            }
            Intrinsic::UAddSat => self.saturating(Opcode::Add, Flags::NUW, a, b),
            Intrinsic::USubSat => self.saturating(Opcode::Sub, Flags::NUW, a, b),
            Intrinsic::SAddSat => self.saturating(Opcode::Add, Flags::NSW, a, b),
            Intrinsic::SSubSat => self.saturating(Opcode::Sub, Flags::NSW, a, b),
            _ => unreachable!("`{}` is no part of a cone", intrinsic.name()),
        }
    }

    fn saturating(&mut self, op: Opcode, flag: Flags, left: &[Bit], right: &[Bit]) -> Word {
        let (wrapped, overflows) = self.binary(op, flag, left, right);
        let bound = match flag {
            Flags::NUW => vec![Bit::of(op == Opcode::Add); left.len()],
            _ => with_sign(&vec![!sign(left); left.len()], sign(left)),
        };
        self.select(overflows, &bound, &wrapped)
    }

    fn is_class(&mut self, classes: Classes, sort: Sort, word: &[Bit]) -> Bit {
        let (size, normal, infinity) = (with_sign(word, Bit::FALSE), sort.least_normal(), sort.infinity());
        // Each class holds the sizes from its own bound up to the next.
        [0, 1, normal, infinity, infinity + 1, infinity + normal / 2].into_iter().fold(Bit::FALSE, |below, bound| {
            let [positive, negative] =
                [bound, bound | sort.sign()].map(|bits| Bit::of(classes.contains(sort.class(bits))));
            let (is_less, here) =
                (self.is_below(&size, &constant(bound, size.len())), self.choose(sign(word), negative, positive));
            self.choose(is_less, below, here)
        })
    }

    fn compare_floats(&mut self, predicate: Predicate, sort: Sort, left: &[Bit], right: &[Bit]) -> Bit {
        let accepts = |order: Predicate| Bit::of(predicate as u8 & order as u8 != 0);
        let [less, equal, greater] = [Predicate::Olt, Predicate::Oeq, Predicate::Ogt].map(accepts);
        let sizes = [left, right].map(|side| with_sign(side, Bit::FALSE));
        let (is_smaller, is_larger) = (self.is_below(&sizes[0], &sizes[1]), self.is_below(&sizes[1], &sizes[0]));
        let both_zero = !self.any(sizes[0].iter().zip(&sizes[1]).flat_map(|(&left, &right)| [left, right]));
        let [if_positive, if_negative] = [[less, greater], [greater, less]].map(|[if_smaller, if_larger]| {
            let unless_smaller = self.choose(is_larger, if_larger, equal);
            [self.choose(is_smaller, if_smaller, unless_smaller), self.choose(both_zero, equal, if_larger)]
        });
        let if_positive = self.choose(sign(right), if_positive[1], if_positive[0]);
        let if_negative = self.choose(sign(right), if_negative[0], if_negative[1]);
        let ordered = self.choose(sign(left), if_negative, if_positive);
        let nans = [left, right].map(|side| self.is_class(Classes::NAN, sort, side));
        let is_unordered = self.any(nans);
        self.choose(is_unordered, accepts(Predicate::Uno), ordered)
    }
}
