//! Turns rules into Rust. The code calls the methods of a `Matcher`, which the including crate defines.
//!
//! Each rule is one function. A failed check is a `continue`, to the other order of the nearest commutative operation.

use std::collections::BTreeMap;

use irmill_ir::{Flags, Opcode, Predicate};

use crate::rule::{Kind, Literal, NodeId, Rule, TESTS, Test};
use crate::sieve;
use crate::typing::Class;

/// Gives `NAMES`; `simplify`, which tries the rules that make no instruction and ask no analysis; and `rewrite`, which
/// tries those and then the others. Both go in the order written.
pub fn generate(rules: &[Rule]) -> String {
    let mut names: Vec<&str> = rules.iter().map(|rule| rule.name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let mut code = format!("pub(crate) const NAMES: &[&str] = &{names:?};\n");
    let (simple, others): (Vec<_>, Vec<_>) = rules.iter().enumerate().partition(|(_, rule)| is_simple(rule));
    for (function, tried) in [("simplify", simple.clone()), ("rewrite", [simple, others].concat())] {
        let mut arms = BTreeMap::<String, String>::new();
        for (index, rule) in tried {
            let needs = sieve::of_pattern(rule);
            *arms.entry(root_key(rule)).or_default() += &format!(
                "if lacking & {needs:#x} == 0 && let Some(found) = rule_{index}(m) {{ return Some(found); }}\n"
            );
        }
        let arms: String = arms.iter().map(|(key, tries)| format!("{key} => {{\n{tries}}}\n")).collect();
        code += &format!(
            "pub(super) fn {function}(m: &mut Matcher) -> Option<Fired> {{\nlet lacking = !m.sieve;\nmatch m.key {{\n{arms}_ => {{}}\n}}\nNone\n}}\n"
        );
    }
    for (index, rule) in rules.iter().enumerate() {
        code += &format!(
            "// {}\n#[inline(never)]\nfn rule_{index}(m: &mut Matcher) -> Option<Fired> {{\n{}None\n}}\n",
            rule.text,
            Writer::write(rule)
        );
    }
    code
}

fn is_simple(rule: &Rule) -> bool {
    (rule.is_matched(rule.result) || rule.is_constant(rule.result))
        && !rule.nodes.iter().any(|node| matches!(node.kind, Kind::Test(_)))
}

fn root_key(rule: &Rule) -> String {
    match rule.nodes[rule.pattern].kind {
        Kind::Compare(predicate) => format!("Key::Compare(Predicate::{:?})", predicate.min(predicate.swapped())),
        kind => key(kind),
    }
}

fn key(kind: Kind) -> String {
    match kind {
        Kind::Op(op) => format!("Key::Op(Opcode::{op:?})"),
        Kind::Compare(predicate) => format!("Key::Compare(Predicate::{predicate:?})"),
        Kind::Call(intrinsic) => format!("Key::Call(Intrinsic::{intrinsic:?})"),
        _ => unreachable!("{kind:?} is no operation"),
    }
}

fn flags(flags: Flags) -> String {
    format!("Flags::from_bits_retain({})", flags.bits())
}

/// In the generated code node `N` has the value `vN`, the constant `cN`, the flags `fN` and the class width `wN`.
struct Writer<'a> {
    rule: &'a Rule,
    code: String,
    open_loops: usize,
    /// The nodes whose `vN` exists.
    bound: Vec<bool>,
    temporaries: usize,
}

impl<'a> Writer<'a> {
    fn write(rule: &'a Rule) -> String {
        let code = "for _ in 0..1 {\n".to_owned();
        let mut writer = Self { rule, code, open_loops: 1, bound: vec![false; rule.nodes.len()], temporaries: 0 };
        writer.match_operation(rule.pattern, "m.root");
        writer.check_widths();
        if let Some(guard) = rule.guard {
            let condition = writer.condition(guard);
            writer.require(&condition);
        }
        writer.compute_constants(rule.result);
        writer.require(&format!("m.is_enabled({:?})", rule.name));
        writer.build(rule.result);
        writer.code + &format!("return Some(({:?}, v{}));\n", rule.name, rule.result) + &"}\n".repeat(writer.open_loops)
    }

    fn require(&mut self, condition: &str) {
        self.code += &format!("if !({condition}) {{ continue; }}\n");
    }

    fn unwrap(&mut self, pattern: &str, option: &str) {
        self.code += &format!("let Some({pattern}) = {option} else {{ continue }};\n");
    }

    fn match_value(&mut self, id: NodeId, value: &str) {
        let node = &self.rule.nodes[id];
        if std::mem::replace(&mut self.bound[id], true) {
            return self.require(&format!("{value} == v{id}"));
        }
        self.code += &format!("let v{id} = {value};\n");
        match node.kind {
            Kind::Value => {}
            Kind::Constant => self.unwrap(&format!("c{id}"), &format!("m.constant(v{id})")),
            Kind::Literal(literal) => {
                self.unwrap(&format!("c{id}"), &format!("m.constant(v{id})"));
                if let Literal::Bool(_) = literal {
                    self.require(&format!("c{id}.width() == 1"));
                }
                self.require(&format!("c{id} == {}", literal_code(literal, &format!("c{id}.width()"))));
            }
            kind => {
                self.unwrap(&format!("o{id}"), &format!("m.operation(v{id}, {})", key(kind)));
                self.match_operation(id, &format!("o{id}"));
            }
        }
        if node.one_use {
            self.require(&format!("m.has_one_use(v{id})"));
        }
    }

    /// `operation` has the right key, or for a compare at the root, that of its mirror image.
    fn match_operation(&mut self, id: NodeId, operation: &str) {
        let node = &self.rule.nodes[id];
        self.code += &format!("let f{id} = {operation}.flags;\n");
        if !node.flags.is_empty() {
            self.require(&format!("f{id}.contains({})", flags(node.flags)));
        }
        let operands = match node.kind {
            Kind::Compare(predicate) => format!("{operation}.facing(Predicate::{predicate:?})"),
            _ => format!("{operation}.operands"),
        };
        let commutes = match node.kind {
            Kind::Op(op) => op.is_commutative(),
            Kind::Compare(predicate) => matches!(predicate, Predicate::Eq | Predicate::Ne),
            Kind::Call(intrinsic) => intrinsic.is_min_max(),
            _ => false,
        };
        self.temporaries += 1;
        let list = format!("a{}", self.temporaries);
        // Constants stand on the right, so an operation with one has only one order.
        if commutes && !self.rule.is_constant(node.args[1]) {
            self.code += &format!("for {list} in both_orders({operands}) {{\n");
            self.open_loops += 1;
        } else {
            self.code += &format!("let {list} = {operands};\n");
        }
        for (index, &arg) in node.args.iter().enumerate() {
            self.match_value(arg, &format!("{list}[{index}]"));
        }
    }

    fn check_widths(&mut self) {
        let classes = &self.rule.classes;
        for id in (0..=self.rule.pattern).filter(|&id| classes.matched[id] == Class::Of(id)) {
            if classes.untyped.contains(&classes.needed[id]) {
                continue;
            }
            let width = if id == self.rule.pattern { "m.root_width()".to_owned() } else { format!("m.width(v{id})") };
            self.unwrap(&format!("w{id}"), &width);
            if classes.needed[id] != Class::Of(id) {
                self.require(&format!("w{id} == {}", self.width(id)));
            }
        }
    }

    fn width(&self, id: NodeId) -> String {
        match self.rule.classes.needed[id] {
            Class::Bool => "1".to_owned(),
            Class::Of(first) => format!("w{first}"),
        }
    }

    fn flags_of(&self, id: NodeId) -> String {
        let node = &self.rule.nodes[id];
        let carried = node.carried.iter().map(|flag| {
            format!(
                " | {}{}",
                flags(flag),
                self.rule.carriers(flag).map(|carrier| format!(" & f{carrier}")).collect::<String>()
            )
        });
        flags(node.flags) + &carried.collect::<String>()
    }

    /// A guard, as a `bool`.
    fn condition(&self, id: NodeId) -> String {
        let node = &self.rule.nodes[id];
        let kind_of = |index: usize| self.rule.nodes[node.args[index]].kind;
        match node.kind {
            Kind::Test(test) => self.test(test, &node.args),
            Kind::Op(Opcode::Select) if kind_of(2) == Kind::Literal(Literal::Bool(false)) => {
                format!("({} && {})", self.condition(node.args[0]), self.condition(node.args[1]))
            }
            Kind::Op(Opcode::Select) if kind_of(1) == Kind::Literal(Literal::Bool(true)) => {
                format!("({} || {})", self.condition(node.args[0]), self.condition(node.args[2]))
            }
            _ => format!("{}.is_some_and(Int::is_one)", self.attempt(id)),
        }
    }

    fn test(&self, test: Test, args: &[NodeId]) -> String {
        let name = TESTS.iter().find(|&&(_, known, _)| known == test).map_or("", |&(name, ..)| name);
        match test {
            Test::Narrower => format!("({} < {})", self.width(args[0]), self.width(args[1])),
            Test::IsLegal => format!("m.{name}({})", self.width(args[0])),
            Test::Within | Test::HasSignBits => {
                format!("{}.is_some_and(|c| m.{name}(v{}, c))", self.attempt(args[1]), args[0])
            }
            Test::Implies => {
                let [(cause, truth), (effect, wanted)] = [args[0], args[1]].map(|arg| self.rule.polarity(arg));
                format!("m.{name}(v{cause}, {truth}, v{effect}, {wanted})")
            }
            _ => format!("m.{name}({})", args.iter().map(|arg| format!("v{arg}, ")).collect::<String>()),
        }
    }

    /// A constant expression, as an `Option<Int>` that is `None` where it would be poison.
    fn attempt(&self, id: NodeId) -> String {
        format!("(|| -> Option<Int> {{ Some({}) }})()", self.constant(id))
    }

    fn constant(&self, id: NodeId) -> String {
        let (node, width) = (&self.rule.nodes[id], self.width(id));
        let arg = |index: usize| self.constant(node.args[index]);
        match node.kind {
            Kind::Constant => format!("c{id}"),
            Kind::Literal(literal) => literal_code(literal, &width),
            Kind::WidthOf => format!("fitting({width}, {})?", self.width(node.args[0])),
            Kind::Typed => arg(0),
            Kind::Op(Opcode::ZExt | Opcode::Trunc) => format!("{}.zext({width})", arg(0)),
            Kind::Op(Opcode::SExt) => format!("{}.sext({width})", arg(0)),
            Kind::Op(Opcode::Select) => format!("(if {}.is_one() {{ {} }} else {{ {} }})", arg(0), arg(1), arg(2)),
            Kind::Op(op) => format!("int_binary(Opcode::{op:?}, {}, {}, {})?", self.flags_of(id), arg(0), arg(1)),
            Kind::Compare(predicate) => {
                format!("Int::new(1, Predicate::{predicate:?}.holds({}, {}).into())", arg(0), arg(1))
            }
            Kind::Call(intrinsic) => {
                format!(
                    "int_intrinsic(Intrinsic::{intrinsic:?}, &[{}])?",
                    (0..node.args.len()).map(|index| arg(index) + ", ").collect::<String>()
                )
            }
            Kind::Value | Kind::Test(_) => unreachable!("the parser lets only constants in here"),
        }
    }

    /// Computes the result's constants before anything is built, since one that is poison stops the rule.
    fn compute_constants(&mut self, id: NodeId) {
        if self.rule.is_matched(id) {
            return;
        }
        if self.rule.is_constant(id) {
            return self.unwrap(&format!("c{id}"), &self.attempt(id));
        }
        self.rule.nodes[id].args.iter().for_each(|&arg| self.compute_constants(arg));
    }

    fn build(&mut self, id: NodeId) {
        if std::mem::replace(&mut self.bound[id], true) {
            return;
        }
        let node = &self.rule.nodes[id];
        let value = if self.rule.is_constant(id) {
            format!("m.make_constant(c{id})")
        } else if node.kind == Kind::Typed {
            self.build(node.args[0]);
            format!("v{}", node.args[0])
        } else {
            node.args.iter().for_each(|&arg| self.build(arg));
            let args: String = node.args.iter().map(|arg| format!("v{arg}, ")).collect();
            match node.kind {
                Kind::Op(op) if op.is_cast() => {
                    format!("m.make_cast(Opcode::{op:?}, {}, {args} {})", self.flags_of(id), self.width(id))
                }
                kind => format!("m.make({}, {}, &[{args}])", key(kind), self.flags_of(id)),
            }
        };
        self.code += &format!("let v{id} = {value};\n");
    }
}

fn literal_code(literal: Literal, width: &str) -> String {
    match literal {
        Literal::Number(number) => format!("Int::from_signed({width}, {number})"),
        Literal::Bool(truth) => format!("Int::new(1, {})", u8::from(truth)),
        Literal::SignedMin => format!("Int::signed_min({width})"),
        Literal::SignedMax => format!("Int::signed_max({width})"),
        Literal::Width => format!("Int::new({width}, u128::from({width} as u32))"),
    }
}
