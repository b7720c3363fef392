//! Turns a rule into SMT-LIB queries that ask for a counterexample: inputs for which the guard holds, the pattern is
//! defined, and the result is undefined, newly poison or different.
//!
//! Any value may be poison. One that the result uses more than once may also be undef: each of those uses then sees a
//! number of its own, and each use in the pattern may see any of them.

use std::collections::{BTreeMap, BTreeSet};

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::rule::{Kind, Literal, NodeId, Rule, Test};
use crate::typing::Class;

const WIDTHS: &[u32] = &[1, 2, 3, 8, 32, 64];
/// Solvers do not finish wide products and quotients.
const NONLINEAR_WIDTHS: &[u32] = &[1, 2, 3, 4, 6];

pub struct Obligation {
    /// The width of each type in the rule.
    pub widths: Vec<u32>,
    /// Declarations and assertions that hold if the rule can fire.
    pub premises: String,
    /// A further assertion that holds only for a counterexample.
    pub violation: String,
}

/// One obligation for each choice of widths that the pattern can match.
pub fn obligations(rule: &Rule) -> Vec<Obligation> {
    let nonlinear =
        rule.nodes.iter().any(|node| matches!(node.kind, Kind::Op(op) if op == Opcode::Mul || op.is_int_division()));
    let mut choices = vec![BTreeMap::from([(Class::Bool, 1)])];
    for &class in rule.classes.needed.iter().filter(|&&class| class != Class::Bool).collect::<BTreeSet<_>>() {
        let with = |choice: &BTreeMap<Class, u32>, width| choice.clone().into_iter().chain([(class, width)]).collect();
        let widths = if nonlinear { NONLINEAR_WIDTHS } else { WIDTHS };
        choices = choices.iter().flat_map(|choice| widths.iter().map(|&width| with(choice, width))).collect();
    }
    let encoders = choices.into_iter().map(|widths| Encoder {
        rule,
        widths,
        text: String::new(),
        names: 0,
        declared: BTreeSet::new(),
    });
    encoders.filter(Encoder::casts_fit).map(Encoder::obligation).collect()
}

/// SMT terms for a value, for whether it is poison, and for whether computing it is undefined behaviour.
#[derive(Clone)]
struct Term {
    value: String,
    poison: String,
    undefined: String,
}

/// Says which of its numbers the next use of a value sees.
type Chooser<'a> = &'a mut dyn FnMut(NodeId) -> usize;

struct Encoder<'a> {
    rule: &'a Rule,
    widths: BTreeMap<Class, u32>,
    text: String,
    names: usize,
    declared: BTreeSet<String>,
}

fn number(value: i128, width: u32) -> String {
    format!("(_ bv{} {width})", value as u128 & (u128::MAX >> (128 - width)))
}

fn resize(value: &str, from: u32, to: u32, signed: bool) -> String {
    match to.checked_sub(from) {
        Some(extra) => format!("((_ {}_extend {extra}) {value})", if signed { "sign" } else { "zero" }),
        None => format!("((_ extract {} 0) {value})", to - 1),
    }
}

fn join(operator: &str, neutral: &str, terms: impl IntoIterator<Item = String>) -> String {
    format!("({operator} {neutral} {})", terms.into_iter().collect::<Vec<_>>().join(" "))
}

impl Encoder<'_> {
    fn width(&self, id: NodeId) -> u32 {
        self.widths[&self.rule.classes.needed[id]]
    }

    fn casts_fit(&self) -> bool {
        self.rule.nodes[..=self.rule.pattern].iter().enumerate().all(|(id, node)| match node.kind {
            Kind::Op(Opcode::Trunc) => self.width(id) < self.width(node.args[0]),
            Kind::Op(op) if op.is_cast() => self.width(id) > self.width(node.args[0]),
            _ => true,
        })
    }

    fn obligation(mut self) -> Obligation {
        let rule = self.rule;
        let mut copies = BTreeMap::<NodeId, usize>::new();
        let result = self.term(rule.result, &mut |id| *copies.entry(id).and_modify(|last| *last += 1).or_default());
        for (&id, &last) in &copies {
            for copy in 1..=last {
                let undef = self.declare(format!("undef{id}"), "Bool");
                self.text += &format!("(assert (or {undef} (= x{id}_0 x{id}_{copy})))\n");
            }
        }
        let last_copy = |id: NodeId| copies.get(&id).copied().unwrap_or(0);
        for copy in 0..=copies.values().copied().max().unwrap_or(0) {
            let holds = rule.guard.map(|guard| self.condition(guard, &mut |id| copy.min(last_copy(id))));
            self.text += &format!("(assert {})\n", holds.as_deref().unwrap_or("true"));
        }
        self.require_constants(rule.result);

        // Count through every way for the pattern's uses to choose.
        let mut refinements = Vec::new();
        for mut choice in 0.. {
            let pattern = self.term(rule.pattern, &mut |id| {
                let options = last_copy(id) + 1;
                let next = choice / options;
                std::mem::replace(&mut choice, next) % options
            });
            if choice > 0 {
                break;
            }
            let same = format!("(and (not {}) (= {} {}))", result.poison, result.value, pattern.value);
            refinements.push(format!(
                "(or {} (and (not {}) (or {} {same})))",
                pattern.undefined, result.undefined, pattern.poison
            ));
        }
        let violation = format!("(assert (not {}))\n", join("or", "false", refinements));
        Obligation { widths: self.widths.into_values().skip(1).collect(), premises: self.text, violation }
    }

    /// The matcher gives up if one of the result's constants is poison.
    fn require_constants(&mut self, id: NodeId) {
        if self.rule.is_constant(id) {
            let Term { poison, undefined, .. } = self.term(id, &mut |_| 0);
            self.text += &format!("(assert (not (or {poison} {undefined})))\n");
        } else if !self.rule.is_matched(id) {
            self.rule.nodes[id].args.iter().for_each(|&arg| self.require_constants(arg));
        }
    }

    fn declare(&mut self, name: String, sort: &str) -> String {
        if self.declared.insert(name.clone()) {
            self.text += &format!("(declare-const {name} {sort})\n");
        }
        name
    }

    fn define(&mut self, sort: &str, body: &str) -> String {
        self.names += 1;
        self.text += &format!("(define-fun t{} () {sort} {body})\n", self.names);
        format!("t{}", self.names)
    }

    fn condition(&mut self, id: NodeId, choose: Chooser) -> String {
        let node = &self.rule.nodes[id];
        let is = |index: usize, truth| self.rule.nodes[node.args[index]].kind == Kind::Literal(Literal::Bool(truth));
        let (operator, second) = match node.kind {
            Kind::Test(test) => return self.test(test, &node.args, choose),
            Kind::Op(Opcode::Select) if is(2, false) => ("and", node.args[1]),
            Kind::Op(Opcode::Select) if is(1, true) => ("or", node.args[2]),
            _ => {
                let Term { value, poison, undefined } = self.term(id, choose);
                return format!("(and (not {poison}) (not {undefined}) (= {value} #b1))");
            }
        };
        format!("({operator} {} {})", self.condition(node.args[0], choose), self.condition(second, choose))
    }

    fn test(&mut self, test: Test, args: &[NodeId], choose: Chooser) -> String {
        let terms: Vec<Term> = args.iter().map(|&arg| self.term(arg, choose)).collect();
        let (first, last, width) = (&terms[0], &terms[terms.len() - 1], self.width(args[0]));
        let (x, y, zero) = (&first.value, &last.value, number(0, width));
        let claim = match test {
            Test::NonNegative => format!("(bvsge {x} {zero})"),
            Test::Within => format!("(= (bvand {x} (bvnot {y})) {zero})"),
            Test::HasSignBits => {
                let spare = format!("(bvsub {y} {})", number(1, width));
                format!(
                    "(or (= {y} {zero}) (and (bvule {y} {}) (= (bvashr (bvshl {x} {spare}) {spare}) {x})))",
                    number(width.into(), width)
                )
            }
            Test::Disjoint => format!("(= (bvand {x} {y}) {zero})"),
            Test::Implies => format!("(=> (= {x} #b1) (= {y} #b1))"),
            Test::PoisonImplies => return format!("(=> {} {})", first.poison, last.poison),
            Test::WellDefined => {
                return format!("(not (or {} {}))", first.poison, self.declare(format!("undef{}", args[0]), "Bool"));
            }
            Test::Narrower => return (width < self.width(args[1])).to_string(),
            Test::IsVariable | Test::IsLegal | Test::NegatesFreely | Test::HasOneUse => return "true".to_owned(),
        };
        // The analyses speak only of values that are not poison, but a mask that is poison fails the test.
        match test {
            Test::Within | Test::HasSignBits => format!("(and (not {}) (or {} {claim}))", last.poison, first.poison),
            _ => format!("(or {} {} {claim})", first.poison, last.poison),
        }
    }

    /// Whether a node has a flag. A matched instruction may have flags that the pattern does not ask for.
    fn has_flag(&mut self, id: NodeId, flag: Flags) -> String {
        let (rule, node) = (self.rule, &self.rule.nodes[id]);
        if node.flags.contains(flag) {
            "true".to_owned()
        } else if rule.is_matched(id) {
            self.declare(format!("flag{id}_{}", flag.bits()), "Bool")
        } else if node.carried.contains(flag) {
            join("and", "true", rule.carriers(flag).map(|carrier| self.has_flag(carrier, flag)))
        } else {
            "false".to_owned()
        }
    }

    fn term(&mut self, id: NodeId, choose: Chooser) -> Term {
        let (node, width) = (&self.rule.nodes[id], self.width(id));
        let sort = format!("(_ BitVec {width})");
        let clean = |value: String, poison: String| Term { value, poison, undefined: "false".to_owned() };
        let constant = |value: i128| clean(number(value, width), "false".to_owned());
        match node.kind {
            Kind::Value => {
                clean(self.declare(format!("x{id}_{}", choose(id)), &sort), self.declare(format!("poison{id}"), "Bool"))
            }
            Kind::Constant => clean(self.declare(format!("c{id}"), &sort), "false".to_owned()),
            Kind::Literal(Literal::Number(value)) => constant(value),
            Kind::Literal(Literal::Bool(truth)) => constant(truth.into()),
            Kind::Literal(Literal::SignedMin) => constant(1 << (width - 1)),
            Kind::Literal(Literal::SignedMax) => constant((1 << (width - 1)) - 1),
            Kind::Literal(Literal::Width) => constant(width.into()),
            Kind::WidthOf => {
                let value = i128::from(self.width(node.args[0]));
                clean(number(value, width), (value >> width != 0).to_string())
            }
            Kind::Typed => self.term(node.args[0], choose),
            _ => {
                let args: Vec<Term> = node.args.iter().map(|&arg| self.term(arg, choose)).collect();
                let Term { value, poison, undefined } = self.operation(id, &args);
                let undefined = join("or", &undefined, args.into_iter().map(|arg| arg.undefined));
                Term {
                    value: self.define(&sort, &value),
                    poison: self.define("Bool", &poison),
                    undefined: self.define("Bool", &undefined),
                }
            }
        }
    }

    fn operation(&mut self, id: NodeId, args: &[Term]) -> Term {
        let (node, width) = (&self.rule.nodes[id], self.width(id));
        let (x, last, from) = (&args[0].value, &args[args.len() - 1], self.width(node.args[0]));
        let mut undefined = "false".to_owned();
        let (value, broken) = match node.kind {
            Kind::Op(Opcode::Select) => {
                let choose =
                    |part: fn(&Term) -> &String| format!("(ite (= {x} #b1) {} {})", part(&args[1]), part(&args[2]));
                let poison = format!("(or {} {})", args[0].poison, choose(|arm| &arm.poison));
                return Term { value: choose(|arm| &arm.value), poison, undefined };
            }
            Kind::Op(Opcode::Freeze) => {
                let arbitrary = self.declare(format!("frozen{id}"), &format!("(_ BitVec {width})"));
                return Term {
                    value: format!("(ite {} {arbitrary} {x})", last.poison),
                    poison: undefined.clone(),
                    undefined,
                };
            }
            Kind::Op(op) if op.is_cast() => cast(op, x, from, width),
            Kind::Op(op) => {
                if op.is_int_division() {
                    let (y, least) = (&last.value, number(1 << (width - 1), width));
                    let is_signed = matches!(op, Opcode::SDiv | Opcode::SRem);
                    let overflows = format!(
                        "(and {is_signed} (or {} (= {x} {least})) (= {y} {}))",
                        args[0].poison,
                        number(-1, width)
                    );
                    undefined = format!("(or {} (= {y} {}) {overflows})", last.poison, number(0, width));
                }
                binary(op, x, &last.value, width)
            }
            Kind::Compare(predicate) => {
                let signs_differ = format!("(bvslt (bvxor {x} {}) {})", last.value, number(0, from));
                (format!("(ite {} #b1 #b0)", compare(predicate, x, &last.value)), vec![(Flags::SAMESIGN, signs_differ)])
            }
            Kind::Call(intrinsic) => call(intrinsic, args, width),
            kind => unreachable!("{kind:?} is no operation"),
        };
        let mut causes: Vec<String> = args.iter().map(|arg| arg.poison.clone()).collect();
        causes.extend(broken.into_iter().map(|(flag, when)| format!("(and {} {when})", self.has_flag(id, flag))));
        if matches!(node.kind, Kind::Call(_)) && self.rule.is_matched(id) {
            // A call's attributes and flag arguments can make it poison in further ways.
            causes.push(self.declare(format!("attribute{id}"), "Bool"));
        }
        Term { value, poison: join("or", "false", causes), undefined }
    }
}

/// A value, and for each flag the case in which it makes poison. The empty flag always applies.
type Meaning = (String, Vec<(Flags, String)>);

fn compare(predicate: Predicate, x: &str, y: &str) -> String {
    match predicate {
        Predicate::Eq => format!("(= {x} {y})"),
        Predicate::Ne => format!("(distinct {x} {y})"),
        _ => format!("(bv{} {x} {y})", predicate.name()),
    }
}

fn cast(op: Opcode, x: &str, from: u32, to: u32) -> Meaning {
    let value = resize(x, from, to, op == Opcode::SExt);
    let loses = |signed| format!("(distinct {x} {})", resize(&value, to, from, signed));
    let broken = match op {
        Opcode::Trunc if to < from => vec![(Flags::NUW, loses(false)), (Flags::NSW, loses(true))],
        Opcode::ZExt if to > from => vec![(Flags::NNEG, format!("(bvslt {x} {})", number(0, from)))],
        _ => Vec::new(),
    };
    (value, broken)
}

fn binary(op: Opcode, x: &str, y: &str, width: u32) -> Meaning {
    let name = op.name();
    let value = format!("(bv{name} {x} {y})");
    let overflows = |signed| {
        let wide = |value: &str| resize(value, width, if op == Opcode::Mul { 2 * width } else { width + 1 }, signed);
        format!("(distinct {} (bv{name} {} {}))", wide(&value), wide(x), wide(y))
    };
    let not_undone_by = |inverse: &str| format!("(distinct {x} (bv{inverse} {value} {y}))");
    let too_far = (Flags::NONE, format!("(bvuge {y} {})", number(width.into(), width)));
    let broken = match op {
        Opcode::Add | Opcode::Sub | Opcode::Mul => vec![(Flags::NUW, overflows(false)), (Flags::NSW, overflows(true))],
        Opcode::Shl => vec![too_far, (Flags::NUW, not_undone_by("lshr")), (Flags::NSW, not_undone_by("ashr"))],
        Opcode::LShr | Opcode::AShr => vec![too_far, (Flags::EXACT, not_undone_by("shl"))],
        Opcode::UDiv | Opcode::SDiv => vec![(Flags::EXACT, not_undone_by("mul"))],
        Opcode::Or => vec![(Flags::DISJOINT, format!("(distinct (bvand {x} {y}) {})", number(0, width)))],
        _ => Vec::new(),
    };
    (value, broken)
}

fn call(intrinsic: Intrinsic, args: &[Term], width: u32) -> Meaning {
    let (x, y) = (&args[0].value, &args[args.len().min(2) - 1].value);
    let pick = |predicate| format!("(ite {} {x} {y})", compare(predicate, x, y));
    let bit = |index: u32| format!("((_ extract {index} {index}) {x})");
    let first_set = |position: &dyn Fn(u32) -> u32| {
        let otherwise = number(width.into(), width);
        (0..width).rev().fold(otherwise, |rest, count| {
            format!("(ite (= {} #b1) {} {rest})", bit(position(count)), number(count.into(), width))
        })
    };
    let value = match intrinsic {
        Intrinsic::UMin => pick(Predicate::Ult),
        Intrinsic::UMax => pick(Predicate::Ugt),
        Intrinsic::SMin => pick(Predicate::Slt),
        Intrinsic::SMax => pick(Predicate::Sgt),
        Intrinsic::USubSat => format!("(bvsub {} {y})", pick(Predicate::Ugt)),
        Intrinsic::Ctpop => {
            join("bvadd", &number(0, width), (0..width).map(|index| resize(&bit(index), 1, width, false)))
        }
        Intrinsic::Cttz => first_set(&|count| count),
        Intrinsic::Ctlz => first_set(&|count| width - 1 - count),
        Intrinsic::Fshl => {
            let amount =
                resize(&format!("(bvurem {} {})", args[2].value, number(width.into(), width)), width, 2 * width, false);
            format!("((_ extract {} {width}) (bvshl (concat {x} {y}) {amount}))", 2 * width - 1)
        }
        Intrinsic::Abs => {
            let value = format!("(ite (bvslt {x} {}) (bvneg {x}) {x})", number(0, width));
            return (value, vec![(Flags::NSW, format!("(= {x} {})", number(1 << (width - 1), width)))]);
        }
        _ => unreachable!("the parser knows no other intrinsic"),
    };
    (value, Vec::new())
}
