//! Truncation and extension, pushed as far towards the leaves as they provably go.

use irmill_ir::{Int, Intrinsic, Opcode};
use smallvec::{SmallVec, smallvec};

use super::algebra::Linear;
use super::{Expr, Exprs, Fact, NoWrap, Node, Parts, Recurrence, Span};

impl Exprs {
    /// The widest integers that are analysed. Wider ones occur only inside closed forms.
    pub const MAX_WIDTH: u32 = 64;

    pub(super) fn cast(&mut self, op: Opcode, expr: Expr, width: u32, facts: &[Fact]) -> Expr {
        self.resize(expr, op == Opcode::SExt, width, facts)
    }

    /// Extends or truncates, where `facts` hold. A pointer stands for its address.
    pub fn resize(&mut self, expr: Expr, signed: bool, width: u32, facts: &[Fact]) -> Expr {
        let expr = self.address(expr);
        if width <= self.width(expr) {
            return self.truncate(expr, width);
        }
        self.fold_extension(expr, signed, width, facts).unwrap_or_else(|| {
            let may_be_negative = signed && self.interval(expr, true, &[]).low < 0;
            self.intern(Node::Cast(if may_be_negative { Opcode::SExt } else { Opcode::ZExt }, expr), width)
        })
    }

    /// A pointer as an integer. Any other expression stays as it is.
    pub fn address(&mut self, expr: Expr) -> Expr {
        if !self.is_pointer(expr) {
            return expr;
        }
        match self.node(expr).clone() {
            Node::Sum(terms) => {
                let terms: Parts = terms.into_iter().map(|term| self.address(term)).collect();
                self.sum(&terms)
            }
            Node::Recurrence(Recurrence { of, start, step }) => {
                let start = self.address(start);
                self.recurrence(of, start, step)
            }
            _ => self.intern(Node::Cast(Opcode::PtrToInt, expr), self.width(expr)),
        }
    }

    pub(super) fn truncate(&mut self, expr: Expr, width: u32) -> Expr {
        if width == self.width(expr) {
            return expr;
        }
        let node = self.node(expr).clone();
        match node {
            Node::Const(int) => return self.constant(int.zext(width)),
            Node::Cast(op, source) if op != Opcode::PtrToInt => return self.cast(op, source, width, &[]),
            Node::Sum(_) | Node::Product(_) | Node::Recurrence(_) => {
                let parts: Parts = node.parts().into_iter().map(|part| self.truncate(part, width)).collect();
                let cuts =
                    parts.iter().filter(|&&part| matches!(self.node(part), Node::Cast(Opcode::Trunc, _))).count();
                match node {
                    Node::Recurrence(recurrence) => return self.recurrence(recurrence.of, parts[0], parts[1]),
                    Node::Sum(_) if cuts < 2 => return self.sum(&parts),
                    Node::Product(_) if cuts < 2 => return self.product(&parts),
                    _ => {}
                }
            }
            _ => {}
        }
        self.intern(Node::Cast(Opcode::Trunc, expr), width)
    }

    fn fold_extension(&mut self, expr: Expr, signed: bool, width: u32, facts: &[Fact]) -> Option<Expr> {
        let is_natural = |exprs: &Self| exprs.interval(expr, true, facts).low >= 0;
        let both =
            |exprs: &mut Self, parts: [Expr; 2], signed| parts.map(|part| exprs.resize(part, signed, width, facts));
        if let Some((dividend, divisor)) = self.as_remainder(expr).filter(|_| !signed || is_natural(self)) {
            let [dividend, divisor] = both(self, [dividend, divisor], false);
            return Some(self.urem(dividend, divisor));
        }
        match *self.node(expr) {
            Node::Const(int) => Some(self.constant(if signed { int.sext(width) } else { int.zext(width) })),
            Node::Cast(Opcode::ZExt, source) => Some(self.resize(source, false, width, facts)),
            Node::Cast(Opcode::SExt, source) if signed => Some(self.resize(source, true, width, facts)),
            Node::Cast(Opcode::Trunc, source) if self.width(source) <= Self::MAX_WIDTH => {
                let survives = Span::window(self.width(expr), signed).covers(self.interval(source, signed, facts));
                survives.then(|| self.resize(source, signed, width, facts))
            }
            _ if width > Self::MAX_WIDTH => None,
            Node::UDiv(dividend, divisor) if !signed || is_natural(self) => {
                let [dividend, divisor] = both(self, [dividend, divisor], false);
                Some(self.udiv(dividend, divisor))
            }
            Node::Extreme(kind, left, right) => {
                let compares_signed = matches!(kind, Intrinsic::SMin | Intrinsic::SMax);
                (compares_signed == signed || is_natural(self)).then(|| {
                    let [left, right] = both(self, [left, right], compares_signed);
                    self.extreme(kind, left, right, facts)
                })
            }
            Node::Recurrence(Recurrence { of, start, step }) => {
                let no_wrap = self.no_wrap(expr);
                let other_way = || no_wrap.holds(!signed) && self.interval(expr, true, &[]).low >= 0;
                let signed = if no_wrap.holds(signed) { signed } else { other_way().then_some(!signed)? };
                let (start, step) = (self.resize(start, signed, width, &[]), self.resize(step, true, width, &[]));
                let wide = self.recurrence(of, start, step);
                self.note_no_wrap(wide, NoWrap { signed: true, unsigned: !signed });
                Some(wide)
            }
            Node::Product(_) | Node::Sum(_) => {
                self.extend_product(expr, signed, width, facts).or_else(|| self.extend_sum(expr, signed, width, facts))
            }
            _ => None,
        }
    }

    fn extend_product(&mut self, expr: Expr, signed: bool, width: u32, facts: &[Fact]) -> Option<Expr> {
        let Node::Product(factors) = self.node(expr).clone() else { return None };
        let divides = |quotient, by| matches!(*self.node(quotient), Node::UDiv(_, divisor) if divisor == by);
        let rounds_down = matches!(factors[..], [first, second] if divides(first, second) || divides(second, first));
        if signed || !rounds_down {
            let mut intervals = factors.iter().map(|&factor| self.interval(factor, signed, facts));
            let exact = intervals.try_fold(Span::point(1), Span::times)?;
            if !Span::window(self.width(expr), signed).covers(exact) {
                return None;
            }
        }
        let factors: Parts = factors.into_iter().map(|factor| self.resize(factor, signed, width, facts)).collect();
        Some(self.product(&factors))
    }

    fn extend_sum(&mut self, expr: Expr, signed: bool, width: u32, facts: &[Fact]) -> Option<Expr> {
        let linear = self.linear(&[expr]);
        if matches!(linear.terms[..], [(only, _)] if only == expr) {
            return None;
        }
        let (constant, readings) = self.unwrapped_constant(&linear, signed, facts)?;
        let mut terms: Parts = smallvec![self.constant(Int::from_signed(width, constant))];
        for (&(term, coefficient), signed) in linear.terms.iter().zip(readings) {
            let term = self.resize(term, signed, width, facts);
            terms.push(self.mul_int(term, coefficient.signed()));
        }
        Some(self.sum(&terms))
    }

    /// The constant with which a linear form, computed without wrapping, gives its signed or unsigned value. With it
    /// comes, for each term, whether that is to be read as signed. Coefficients always are.
    pub(super) fn unwrapped_constant(
        &self,
        linear: &Linear,
        signed: bool,
        facts: &[Fact],
    ) -> Option<(i128, SmallVec<[bool; 4]>)> {
        let (mut total, mut readings) = (Span::point(linear.constant.signed()), SmallVec::new());
        for &(term, coefficient) in &linear.terms {
            let (span, width) = (self.span(term, facts), self.width(term));
            let reading = if span.reading(width, signed).is_some() { signed } else { !signed };
            total = total.plus(span.interval(width, reading).times(Span::point(coefficient.signed()))?)?;
            readings.push(reading);
        }
        let shift = total.reading(linear.constant.width(), signed)?.low - total.low;
        Some((linear.constant.signed() + shift, readings))
    }
}
