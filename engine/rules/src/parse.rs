//! Reads rules. A rule starts at the left margin, and goes on over indented lines.

use std::collections::HashMap;

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::rule::{Kind, Literal, Node, NodeId, Rule, TESTS};
use crate::typing::Classes;

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RuleError {
    pub line: usize,
    pub cause: String,
}

type Parsed<T> = Result<T, String>;

pub fn parse(text: &str) -> Result<Vec<Rule>, RuleError> {
    let mut sources: Vec<(usize, Vec<&str>)> = Vec::new();
    for (line, content) in (1..).zip(text.lines()) {
        let words = words(content.split('#').next().unwrap_or_default());
        match sources.last_mut() {
            Some((_, earlier)) if content.starts_with(' ') || words.is_empty() => earlier.extend(words),
            _ if words.is_empty() => {}
            _ => sources.push((line, words)),
        }
    }
    let mut rules = Vec::new();
    for (line, words) in sources {
        let instances =
            expand(&words).and_then(|all| all.iter().map(|words| parse_rule(words)).collect::<Parsed<Vec<_>>>());
        rules.extend(instances.map_err(|cause| RuleError { line, cause })?);
    }
    Ok(rules)
}

/// The binary operators, loosest first.
const LEVELS: &[&[(&str, Kind)]] = &[
    &[("||", Kind::Op(Opcode::Select))],
    &[("&&", Kind::Op(Opcode::Select))],
    &[
        ("==", Kind::Compare(Predicate::Eq)),
        ("!=", Kind::Compare(Predicate::Ne)),
        ("<u", Kind::Compare(Predicate::Ult)),
        ("<=u", Kind::Compare(Predicate::Ule)),
        (">u", Kind::Compare(Predicate::Ugt)),
        (">=u", Kind::Compare(Predicate::Uge)),
        ("<s", Kind::Compare(Predicate::Slt)),
        ("<=s", Kind::Compare(Predicate::Sle)),
        (">s", Kind::Compare(Predicate::Sgt)),
        (">=s", Kind::Compare(Predicate::Sge)),
    ],
    &[("|", Kind::Op(Opcode::Or))],
    &[("^", Kind::Op(Opcode::Xor))],
    &[("&", Kind::Op(Opcode::And))],
    &[("<<", Kind::Op(Opcode::Shl)), (">>u", Kind::Op(Opcode::LShr)), (">>s", Kind::Op(Opcode::AShr))],
    &[("+", Kind::Op(Opcode::Add)), ("-", Kind::Op(Opcode::Sub))],
    &[
        ("*", Kind::Op(Opcode::Mul)),
        ("/u", Kind::Op(Opcode::UDiv)),
        ("/s", Kind::Op(Opcode::SDiv)),
        ("%u", Kind::Op(Opcode::URem)),
        ("%s", Kind::Op(Opcode::SRem)),
    ],
];

const FUNCTIONS: &[(&str, Kind, usize)] = &[
    ("zext", Kind::Op(Opcode::ZExt), 1),
    ("sext", Kind::Op(Opcode::SExt), 1),
    ("trunc", Kind::Op(Opcode::Trunc), 1),
    ("freeze", Kind::Op(Opcode::Freeze), 1),
    ("umin", Kind::Call(Intrinsic::UMin), 2),
    ("umax", Kind::Call(Intrinsic::UMax), 2),
    ("smin", Kind::Call(Intrinsic::SMin), 2),
    ("smax", Kind::Call(Intrinsic::SMax), 2),
    ("uadd_sat", Kind::Call(Intrinsic::UAddSat), 2),
    ("usub_sat", Kind::Call(Intrinsic::USubSat), 2),
    ("abs", Kind::Call(Intrinsic::Abs), 1),
    ("ctpop", Kind::Call(Intrinsic::Ctpop), 1),
    ("ctlz", Kind::Call(Intrinsic::Ctlz), 1),
    ("cttz", Kind::Call(Intrinsic::Cttz), 1),
    ("fshl", Kind::Call(Intrinsic::Fshl), 3),
    ("width", Kind::WidthOf, 1),
    ("typed", Kind::Typed, 2),
];

fn words(mut line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = line.trim_start().chars().next() {
        line = line.trim_start();
        let operators = LEVELS.iter().flat_map(|level| level.iter().map(|&(word, _)| word)).chain(["=>"]);
        let operator = operators.filter(|word| line.starts_with(word)).map(str::len).max();
        let name = line.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(line.len());
        let (word, rest) = line.split_at(operator.unwrap_or(name.max(first.len_utf8())));
        words.push(word);
        line = rest;
    }
    words
}

/// Fills in each `for NAME… in WORD…, WORD…` clause at the end of a rule, in every combination.
fn expand<'a>(words: &[&'a str]) -> Parsed<Vec<Vec<&'a str>>> {
    let mut parts = words.split(|&word| word == "for");
    let mut instances = vec![parts.next().unwrap_or_default().to_vec()];
    for clause in parts {
        let (names, rows) = clause.split_at(clause.iter().position(|&word| word == "in").ok_or("expected `in`")?);
        let rows: Vec<_> = rows[1..].split(|&word| word == ",").collect();
        if rows.iter().any(|row| row.len() != names.len()) {
            return Err(format!("each choice of a `for` needs {} words", names.len()));
        }
        let fill = |instance: &Vec<&'a str>, row: &[&'a str]| {
            instance
                .iter()
                .map(|word| names.iter().position(|name| name == word).map_or(*word, |index| row[index]))
                .collect()
        };
        instances = instances.iter().flat_map(|instance| rows.iter().map(|row| fill(instance, row))).collect();
    }
    Ok(instances)
}

fn parse_rule(words: &[&str]) -> Parsed<Rule> {
    let mut parser = Parser { words, nodes: Vec::new(), names: HashMap::new(), in_pattern: true };
    let name = parser.next()?.to_owned();
    parser.expect(":")?;
    let pattern = parser.expression()?;
    if parser.nodes[pattern].args.is_empty() {
        return Err("a pattern is an operation".to_owned());
    }
    parser.in_pattern = false;
    let guard = parser.accept("if").then(|| parser.expression()).transpose()?;
    parser.expect("=>")?;
    let result = parser.expression()?;
    if let Some(extra) = parser.words.first() {
        return Err(format!("unexpected `{extra}`"));
    }
    let classes = Classes::infer(&parser.nodes, pattern, guard, result)?;
    let rule = Rule { name, text: words.join(" "), nodes: parser.nodes, pattern, guard, result, classes };
    if guard.is_some_and(|guard| !is_condition(&rule, guard)) || has_test(&rule, result) {
        return Err("a guard is made of constants and of tests, which only `&&` and `||` may join".to_owned());
    }
    Ok(rule)
}

fn is_condition(rule: &Rule, id: NodeId) -> bool {
    let node = &rule.nodes[id];
    let is_bool = |arg: NodeId| matches!(rule.nodes[arg].kind, Kind::Literal(Literal::Bool(_)));
    match (node.kind, &node.args[..]) {
        (Kind::Test(_), _) => true,
        (Kind::Op(Opcode::Select), &[_, second, third]) if is_bool(second) || is_bool(third) => {
            node.args.iter().all(|&arg| is_condition(rule, arg))
        }
        _ => rule.is_constant(id) && !has_test(rule, id),
    }
}

fn has_test(rule: &Rule, id: NodeId) -> bool {
    matches!(rule.nodes[id].kind, Kind::Test(_)) || rule.nodes[id].args.iter().any(|&arg| has_test(rule, arg))
}

struct Parser<'a> {
    words: &'a [&'a str],
    nodes: Vec<Node>,
    names: HashMap<&'a str, NodeId>,
    in_pattern: bool,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Parsed<&'a str> {
        Ok(self.words.split_off_first().ok_or("the rule ends too soon")?)
    }

    fn accept(&mut self, word: &str) -> bool {
        self.words.first() == Some(&word) && self.words.split_off_first().is_some()
    }

    fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.accept(word) { Ok(()) } else { Err(format!("expected `{word}` before `{}`", self.words.join(" "))) }
    }

    fn add(&mut self, kind: Kind, args: Vec<NodeId>, [flags, carried]: [Flags; 2]) -> NodeId {
        self.nodes.push(Node { kind, args, flags, carried, one_use: false });
        self.nodes.len() - 1
    }

    fn literal(&mut self, literal: Literal) -> NodeId {
        self.add(Kind::Literal(literal), Vec::new(), Default::default())
    }

    fn expression(&mut self) -> Parsed<NodeId> {
        let condition = self.binary(0)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let if_true = self.expression()?;
        self.expect(":")?;
        let if_false = self.expression()?;
        Ok(self.add(Kind::Op(Opcode::Select), vec![condition, if_true, if_false], Default::default()))
    }

    fn binary(&mut self, level: usize) -> Parsed<NodeId> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(&(word, kind)) = operators.iter().find(|(word, _)| self.accept(word)) {
            let (flags, right) = (self.flags()?, self.binary(level + 1)?);
            let args = match word {
                "&&" => vec![left, right, self.literal(Literal::Bool(false))],
                "||" => vec![left, self.literal(Literal::Bool(true)), right],
                _ => vec![left, right],
            };
            left = self.add(kind, args, flags);
        }
        Ok(left)
    }

    /// The required flags, and the carried ones.
    fn flags(&mut self) -> Parsed<[Flags; 2]> {
        let mut flags = [Flags::NONE; 2];
        let listed = self.accept("[");
        while listed && !self.accept("]") {
            let name = self.next()?;
            let flag = Flags::from_name(&name.to_uppercase()).ok_or(format!("unknown flag `{name}`"))?;
            flags[usize::from(self.accept("?"))] |= flag;
        }
        Ok(flags)
    }

    fn unary(&mut self) -> Parsed<NodeId> {
        let word = self.next()?;
        match word {
            "(" => self.expression().and_then(|inner| self.expect(")").and(Ok(inner))),
            "-" if let Some(number) = self.words.first().and_then(|word| word.parse::<i128>().ok()) => {
                self.next()?;
                Ok(self.literal(Literal::Number(-number)))
            }
            "-" => {
                let flags = self.flags()?;
                let args = vec![self.literal(Literal::Number(0)), self.unary()?];
                Ok(self.add(Kind::Op(Opcode::Sub), args, flags))
            }
            "!" | "~" => {
                let args = vec![
                    self.unary()?,
                    self.literal(if word == "!" { Literal::Bool(true) } else { Literal::Number(-1) }),
                ];
                Ok(self.add(Kind::Op(Opcode::Xor), args, Default::default()))
            }
            "true" | "false" => Ok(self.literal(Literal::Bool(word == "true"))),
            "MIN" => Ok(self.literal(Literal::SignedMin)),
            "MAX" => Ok(self.literal(Literal::SignedMax)),
            "WIDTH" => Ok(self.literal(Literal::Width)),
            "one" => self.unary().inspect(|&inner| self.nodes[inner].one_use = true),
            _ if let Ok(number) = word.parse() => Ok(self.literal(Literal::Number(number))),
            _ if self.accept("@") => self.unary().inspect(|&inner| _ = self.names.insert(word, inner)),
            _ => self.named(word),
        }
    }

    fn named(&mut self, name: &'a str) -> Parsed<NodeId> {
        let tests = TESTS.iter().map(|&(name, test, count)| (name, Kind::Test(test), count));
        if let Some((_, kind, count)) = FUNCTIONS.iter().copied().chain(tests).find(|&(known, ..)| known == name) {
            let (flags, mut args) = (self.flags()?, Vec::new());
            for index in 0..count {
                self.expect(if index == 0 { "(" } else { "," })?;
                args.push(self.expression()?);
            }
            self.expect(")")?;
            return Ok(self.add(kind, args, flags));
        }
        if let Some(&known) = self.names.get(name) {
            return Ok(known);
        }
        if !self.in_pattern || !name.starts_with(|letter: char| letter.is_ascii_alphabetic()) {
            return Err(format!("`{name}` is not bound by the pattern"));
        }
        let kind = if name.starts_with(char::is_uppercase) { Kind::Constant } else { Kind::Value };
        let id = self.add(kind, Vec::new(), Default::default());
        self.names.insert(name, id);
        Ok(id)
    }
}
