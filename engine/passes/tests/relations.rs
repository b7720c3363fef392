//! Random guards, loops and checks over integers so narrow that they often wrap. The checker judges what the passes
//! that reason about relations make of them.

use std::fmt::Write;

use fastrand::Rng;
use irmill_check::{Counterexample, Finding, Options, Verdict};
use irmill_passes::{Optimizer, Pipeline};

const FUNCTIONS: u64 = 400;
const PREDICATES: [&str; 12] = ["ult", "ult", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "ne", "ne", "eq"];

struct Writer {
    rng: Rng,
    text: String,
    /// The values that are available, latest last.
    values: Vec<String>,
    block: String,
    names: u32,
}

impl Writer {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn start(&mut self, block: String) {
        writeln!(self.text, "{block}:").unwrap();
        self.block = block;
    }

    fn define(&mut self, what: String) -> String {
        let name = self.name("%v");
        self.line(format!("{name} = {what}"));
        name
    }

    fn value(&mut self) -> String {
        let count = self.values.len();
        self.values[self.rng.usize(..count).max(self.rng.usize(..count))].clone()
    }

    fn operand(&mut self) -> String {
        if self.rng.u8(..3) == 0 { self.rng.i8(-2..4).to_string() } else { self.value() }
    }

    fn flags(&mut self) -> &'static str {
        self.rng.choice(["", "", "nuw", "nsw"]).unwrap()
    }

    fn compare(&mut self, left: String) -> String {
        let (predicate, right) = (self.rng.choice(PREDICATES).unwrap(), self.operand());
        self.define(format!("icmp {predicate} i8 {left}, {right}"))
    }

    fn condition(&mut self) -> String {
        let left = self.value();
        let first = self.compare(left);
        if self.rng.u8(..6) > 0 {
            return first;
        }
        let second = self.condition();
        self.define(format!("select i1 {first}, i1 {second}, i1 false"))
    }

    fn compute(&mut self) {
        let (left, right, flags) = (self.value(), self.operand(), self.flags());
        let what = match self.rng.u8(..12) {
            0..4 => format!("add {flags} i8 {left}, {right}"),
            4 | 5 => format!("sub {flags} i8 {left}, {right}"),
            6 => format!("{} {flags} i8 {left}, 2", self.rng.choice(["shl", "mul"]).unwrap()),
            7 => format!("{} i8 {left}, 2", self.rng.choice(["lshr", "ashr", "udiv", "sdiv"]).unwrap()),
            8 => format!("{} i8 {left}, {right}", self.rng.choice(["and", "or", "xor", "urem"]).unwrap()),
            9 => format!("select i1 {}, i8 {left}, i8 {right}", self.condition()),
            _ => {
                let name = self.rng.choice(["umin", "umin", "umax", "smin", "smax", "usub.sat"]).unwrap();
                format!("call i8 @llvm.{name}.i8(i8 {left}, i8 {right})")
            }
        };
        let value = self.define(what);
        self.values.push(value);
    }

    fn check(&mut self) {
        let (condition, passed, failed) = (self.condition(), self.name("passed"), self.name("failed"));
        self.line(format!("br i1 {condition}, label %{passed}, label %{failed}"));
        self.start(failed);
        self.line(format!("call void @fail(i32 {})", self.names));
        self.line("unreachable".into());
        self.start(passed);
    }

    /// Two counters, of which the second may trail the first, meet it, or be a flag.
    fn repeat(&mut self, depth: u32) {
        let (before, header, latch, exit) =
            (self.block.clone(), self.name("top"), self.name("latch"), self.name("exit"));
        let (counters, nexts) = ([(); 2].map(|()| self.name("%i")), [(); 2].map(|()| self.name("%next")));
        let (first, distance) = (self.operand(), self.rng.i8(-1..3));
        let (other, flags) = (self.operand(), self.flags());
        let near = self.define(format!("add {flags} i8 {first}, {distance}"));
        let form = self.rng.u8(..4);
        self.line(format!("br label %{header}"));
        self.start(header.clone());
        for (index, start) in [first, if form == 0 { near } else { other }].into_iter().enumerate() {
            self.line(format!("{} = phi i8 [ {start}, %{before} ], [ {}, %{latch} ]", counters[index], nexts[index]));
        }
        self.values.extend(counters.clone());
        self.statements(depth + 1);
        self.line(format!("br label %{latch}"));
        self.start(latch);
        let (step, flags) = (self.rng.choice([1, 1, 1, 2, -1]).unwrap(), [self.flags(), self.flags()]);
        self.line(format!("{} = add {} i8 {}, {step}", nexts[0], flags[0], counters[0]));
        let (source, step) = match form {
            0 => (counters[0].as_str(), step + distance),
            1 => ("0", 0),
            _ => (counters[1].as_str(), -self.rng.i8(1..3)),
        };
        self.line(format!("{} = add {} i8 {source}, {step}", nexts[1], flags[1]));
        self.values.extend(nexts.iter().rev().cloned());
        let condition = self.condition();
        self.line(format!("br i1 {condition}, label %{header}, label %{exit}"));
        self.start(exit);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(2..7) {
            match self.rng.u8(..8) {
                0 | 1 if depth < 2 => self.repeat(depth),
                0..4 => self.compute(),
                _ => self.check(),
            }
        }
    }
}

fn function(seed: u64) -> String {
    let text = format!("define i8 @f{seed}(i8 noundef %a, i8 noundef %b) {{\nentry:\n");
    let values = vec!["%a".into(), "%b".into()];
    let mut writer = Writer { rng: Rng::with_seed(seed), text, values, block: "entry".into(), names: 0 };
    writer.statements(0);
    let result = writer.value();
    format!("{}  ret i8 {result}\n}}\n", writer.text)
}

/// `fires` are counters that must each be reached several times.
fn judge(passes: &str, fires: &[&str]) {
    let first: u64 = std::env::var("IRMILL_SEED").map_or(0, |seed| seed.parse().unwrap());
    let mut text: String = (first..first + FUNCTIONS).map(function).collect();
    text.push_str("declare void @fail(i32) noreturn\n");
    for name in ["umin", "umax", "smin", "smax", "usub.sat"] {
        writeln!(text, "declare i8 @llvm.{name}.i8(i8, i8)").unwrap();
    }
    let original = irmill_text::parse(text.as_bytes()).unwrap();
    let (mut module, mut optimizer) = (original.clone(), Optimizer::default());
    optimizer.run(&Pipeline::parse(passes).unwrap(), &mut module).unwrap();
    for &counter in fires {
        let count: u64 = optimizer.stats.passes().filter_map(|(_, stats)| stats.counters.get(counter)).sum();
        assert!(count >= 3, "`{counter}` was reached {count} times");
    }
    for Finding { function: name, verdict, .. } in irmill_check::check(&original, &module, &Options::default()) {
        if let Verdict::Refuted(Counterexample { input, difference, .. }) = verdict {
            panic!("after {passes}, @{name} {difference} (input: {input})\n{}", function(name[1..].parse().unwrap()));
        }
    }
}

#[test]
fn checks_that_are_proved_pass() {
    judge("constraint-elimination", &["compares proved"]);
}

#[test]
fn counters_that_trail_or_meet_keep_their_values() {
    judge("instsimplify,indvars", &["trailing phis"]);
}

#[test]
fn peeled_and_unswitched_loops_do_the_same() {
    judge("instsimplify,licm,loop-peel,simple-loop-unswitch<nontrivial>", &["peeled", "loops copied"]);
}

#[test]
fn all_of_them_together_do_the_same() {
    judge("default<O2>", &["compares proved"]);
}
