//! Turns a rule into SMT-LIB queries that ask for a counterexample: inputs for which the guard holds, the pattern is
//! defined, and the result is undefined, newly poison or different.
//!
//! Any value may be poison. One that the result uses more than once may also be undef: each of those uses then sees a
//! number of its own, and each use in the pattern may see any of them.

mod bit_vectors;
mod integers;

use std::collections::{BTreeMap, BTreeSet};

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::rule::{Kind, Literal, NodeId, Rule, Test};
use crate::typing::Class;
pub use bit_vectors::{BIT_VECTORS, PRODUCTS};
pub use integers::INTEGERS;

pub struct Obligation {
    /// The width of each type in the rule.
    pub widths: Vec<u32>,
    /// Declarations and assertions that hold if the rule can fire.
    pub premises: String,
    /// A further assertion that holds only for a counterexample.
    pub violation: String,
    /// Assertions of which one always holds. Each makes a shift amount or power of two a number, which is far easier.
    pub cases: Vec<String>,
}

/// One obligation for each way to give the rule's types these widths such that the pattern can match.
pub fn obligations(rule: &Rule, widths: &[u32], theory: &Theory) -> Vec<Obligation> {
    let mut choices = vec![BTreeMap::from([(Class::Bool, 1)])];
    for &class in rule.classes.needed.iter().filter(|&&class| class != Class::Bool).collect::<BTreeSet<_>>() {
        let with = |choice: &BTreeMap<Class, u32>, width| choice.clone().into_iter().chain([(class, width)]).collect();
        choices = choices.iter().flat_map(|choice| widths.iter().map(|&width| with(choice, width))).collect();
    }
    let encoders = choices.into_iter().map(|widths| Encoder {
        rule,
        theory,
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
    theory: &'a Theory,
    widths: BTreeMap<Class, u32>,
    text: String,
    names: usize,
    declared: BTreeSet<String>,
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
        Obligation {
            cases: self.cases(),
            widths: self.widths.into_values().skip(1).collect(),
            premises: self.text,
            violation,
        }
    }

    fn cases(&self) -> Vec<String> {
        let subject = self.rule.nodes.iter().find_map(|node| match node.kind {
            Kind::Op(op) if op.is_shift() => Some((node.args[1], false)),
            Kind::Call(Intrinsic::Ctpop) => Some((node.args[0], true)),
            _ => None,
        });
        let (name, width, is_power) = match subject.map(|(id, is_power)| (self.rule.nodes[id].kind, id, is_power)) {
            Some((Kind::Constant, id, is_power)) => (format!("c{id}"), self.width(id), is_power),
            Some((Kind::Value, id, is_power)) => (format!("x{id}_0"), self.width(id), is_power),
            _ => return vec![String::new()],
        };
        let is = |count: u32| {
            format!("(= {name} {})", (self.theory.number)(if is_power { 1 << count } else { count.into() }, width))
        };
        let none = format!("(not {})", join("or", "false", (0..width).map(is)));
        (0..width).map(is).chain([none]).map(|case| format!("(assert {case})\n")).collect()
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

    fn unknown(&mut self, name: String, width: u32) -> String {
        let (is_new, name) = (!self.declared.contains(&name), self.declare(name, &(self.theory.sort)(width)));
        if is_new {
            self.text += &format!("(assert {})\n", (self.theory.domain)(&name, width));
        }
        name
    }

    fn is_true(&self, value: &str) -> String {
        format!("(= {value} {})", (self.theory.number)(1, 1))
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
                return format!("(and (not {poison}) (not {undefined}) {})", self.is_true(&value));
            }
        };
        format!("({operator} {} {})", self.condition(node.args[0], choose), self.condition(second, choose))
    }

    fn test(&mut self, test: Test, args: &[NodeId], choose: Chooser) -> String {
        let terms: Vec<Term> = args.iter().map(|&arg| self.term(arg, choose)).collect();
        let (first, last, width) = (&terms[0], &terms[terms.len() - 1], self.width(args[0]));
        let Theory { number, compare, binary, .. } = *self.theory;
        let (x, y, zero) = (&first.value, &last.value, number(0, width));
        let apply = |op, left: &str, right: &str| binary(op, left, right, width).0;
        let claim = match test {
            Test::NonNegative => compare(Predicate::Sge, x, &zero, width),
            Test::Within => format!("(= {} {x})", apply(Opcode::And, x, y)),
            Test::HasSignBits => {
                let spare = apply(Opcode::Sub, y, &number(1, width));
                let restored = apply(Opcode::AShr, &apply(Opcode::Shl, x, &spare), &spare);
                let fits = compare(Predicate::Ule, y, &number(width.into(), width), width);
                format!("(or (= {y} {zero}) (and {fits} (= {restored} {x})))")
            }
            Test::Disjoint => format!("(= {} {zero})", apply(Opcode::And, x, y)),
            Test::Implies => format!("(=> {} {})", self.is_true(x), self.is_true(y)),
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
        let (sort, number) = ((self.theory.sort)(width), self.theory.number);
        let clean = |value: String, poison: String| Term { value, poison, undefined: "false".to_owned() };
        let constant = |value: i128| clean(number(value, width), "false".to_owned());
        match node.kind {
            Kind::Value => {
                clean(self.unknown(format!("x{id}_{}", choose(id)), width), self.declare(format!("poison{id}"), "Bool"))
            }
            Kind::Constant => clean(self.unknown(format!("c{id}"), width), "false".to_owned()),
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
        let Theory { number, compare, cast, binary, call, .. } = *self.theory;
        let mut undefined = "false".to_owned();
        let (value, broken) = match node.kind {
            Kind::Op(Opcode::Select) => {
                let choose = |part: fn(&Term) -> &String| {
                    format!("(ite {} {} {})", self.is_true(x), part(&args[1]), part(&args[2]))
                };
                let poison = format!("(or {} {})", args[0].poison, choose(|arm| &arm.poison));
                return Term { value: choose(|arm| &arm.value), poison, undefined };
            }
            Kind::Op(Opcode::Freeze) => {
                let arbitrary = self.unknown(format!("frozen{id}"), width);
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
                let is_negative = |side: &str| compare(Predicate::Slt, side, &number(0, from), from);
                let signs_differ = format!("(distinct {} {})", is_negative(x), is_negative(&last.value));
                let value =
                    format!("(ite {} {} {})", compare(predicate, x, &last.value, from), number(1, 1), number(0, 1));
                (value, vec![(Flags::SAMESIGN, signs_differ)])
            }
            Kind::Call(intrinsic) => {
                call(intrinsic, &args.iter().map(|arg| arg.value.as_str()).collect::<Vec<_>>(), width)
            }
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

/// How values and operations are spelled in one SMT theory. The numbers are widths.
pub struct Theory {
    sort: fn(u32) -> String,
    /// What holds of any value.
    domain: fn(&str, u32) -> String,
    number: fn(i128, u32) -> String,
    compare: fn(Predicate, &str, &str, u32) -> String,
    cast: fn(Opcode, &str, u32, u32) -> Meaning,
    binary: fn(Opcode, &str, &str, u32) -> Meaning,
    call: fn(Intrinsic, &[&str], u32) -> Meaning,
}
