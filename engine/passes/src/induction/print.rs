//! `print<scalar-evolution>`: each value's expression and each loop's counts, in LLVM's layout.

use irmill_analysis::evolution::{Evolution, Expr, Node, Span};
use irmill_analysis::loops::Loop;
use irmill_ir::{Func, Inst, Int, Opcode};
use irmill_text::Speller;

use crate::Context;

pub fn print_evolution(func: &mut Func, cx: &mut Context) {
    let (func, loops) = (&*func, cx.loops(func));
    let mut evolution = Evolution::new(cx.dom(func), loops.clone());
    loops.all().for_each(|id| _ = evolution.counts(func, id));
    let mut printer = Printer { func, evolution, speller: Speller::new(func.module, func) };
    let name = printer.speller.value(func.id().into());
    let text = &mut cx.stats.printed;
    *text += &format!("Printing analysis 'Scalar Evolution Analysis' for function '{}':\n", &name[1..]);
    *text += &format!("Classifying expressions for: {name}\n");
    text.extend(func.all_insts().filter_map(|inst| printer.instruction(inst)));
    *text += &format!("Determining loop execution counts for: {name}\n");
    text.extend(loops.inside_out().into_iter().map(|id| printer.counts(id)));
}

struct Printer<'f, 'a> {
    func: &'f Func<'a>,
    evolution: Evolution,
    speller: Speller<'f>,
}

impl Printer<'_, '_> {
    fn instruction(&mut self, inst: Inst) -> Option<String> {
        let (func, loops) = (self.func, self.evolution.loops().clone());
        let expr = self.evolution.of(func, inst.into()).filter(|_| !func.op(inst).is_compare())?;
        let [unsigned, signed] = [false, true].map(|signed| self.range(expr, signed));
        let (name, operation) = (self.speller.value(inst.into()), self.speller.instruction(inst));
        let mut text = format!("  {name} = {operation}\n  -->  {} U: {unsigned} S: {signed}", self.expr(expr));
        if let Some(innermost) = loops.innermost(func.block_of(inst)) {
            let result = self.evolution.at_exit(func, expr, innermost);
            let result = result.map_or("<<Unknown>>".into(), |result| self.expr(result));
            let dispositions = loops.around(func.block_of(inst)).map(|id| {
                let disposition = match self.evolution.degree(expr, id) {
                    Some(0) => "Invariant",
                    Some(_) => "Computable",
                    None => "Variant",
                };
                format!("{}: {disposition}", self.label(id))
            });
            let dispositions = dispositions.collect::<Vec<_>>().join(", ");
            text += &format!("\t\tExits: {result}\t\tLoopDispositions: {{ {dispositions} }}");
        }
        Some(text + "\n")
    }

    /// Half open, with both ends written as signed numbers.
    fn range(&self, expr: Expr, signed: bool) -> String {
        let (interval, width) = (self.evolution.interval(expr, signed, &[]), self.evolution.width(expr));
        let [low, end] = [interval.low, interval.high + 1].map(|bound| Int::from_signed(width, bound).signed());
        if interval == Span::window(width, signed) { "full-set".into() } else { format!("[{low},{end})") }
    }

    fn label(&mut self, id: Loop) -> String {
        self.speller.value(self.evolution.loops().header(id).into())
    }

    fn counts(&mut self, id: Loop) -> String {
        let (counts, prefix) = (self.evolution.counts(self.func, id), format!("Loop {}: ", self.label(id)));
        let line = |what: &str, count: Option<String>| match count {
            Some(count) => format!("{what}backedge-taken count is {count}\n"),
            None => format!("Unpredictable {what}backedge-taken count.\n"),
        };
        let several = if counts.exits.len() == 1 { "" } else { "<multiple exits> " };
        let mut text = format!("{prefix}{several}{}", line("", counts.exact.map(|count| self.count(count))));
        for exit in counts.exits.iter().filter(|_| counts.exits.len() > 1) {
            let count = exit.exact.map_or("***COULDNOTCOMPUTE***".into(), |count| self.count(count));
            text += &format!("  exit count for {}: {count}\n", &self.speller.value(exit.block.into())[1..]);
        }
        let width = counts.symbolic_max.map_or(64, |count| self.evolution.width(count));
        let max = counts.max.map(|max| format!("i{width} {}", Int::new(width, max.into()).signed()));
        let symbolic_max = counts.symbolic_max.map(|count| self.count(count)).or(max.clone());
        text + &prefix + &line("constant max ", max) + &prefix + &line("symbolic max ", symbolic_max)
    }

    fn count(&mut self, count: Expr) -> String {
        let ty = self.evolution.as_const(count).map(|int| format!("i{} ", int.width()));
        ty.unwrap_or_default() + &self.expr(count)
    }

    fn expr(&mut self, expr: Expr) -> String {
        let node = self.evolution.node(expr).clone();
        let mut joined = |operator: &str| {
            let parts: Vec<String> = node.parts().into_iter().map(|part| self.expr(part)).collect();
            format!("({})", parts.join(&format!(" {operator} ")))
        };
        match node {
            Node::Const(int) => int.signed().to_string(),
            Node::Value(value) => self.speller.value(value),
            Node::Cast(op, source) => {
                let from =
                    if op == Opcode::PtrToInt { "ptr".into() } else { format!("i{}", self.evolution.width(source)) };
                format!("({} {from} {} to i{})", op.name(), self.expr(source), self.evolution.width(expr))
            }
            Node::Sum(_) => joined("+"),
            Node::Product(_) => joined("*"),
            Node::UDiv(..) => joined("/u"),
            Node::Extreme(kind, ..) => joined(kind.name()),
            Node::Recurrence(recurrence) => {
                let (mut text, mut rest) = ("{".to_owned(), expr);
                while let Some(level) = self.evolution.as_recurrence(rest).filter(|level| level.of == recurrence.of) {
                    (text, rest) = (text + &self.expr(level.start) + ",+,", level.step);
                }
                let known = self.evolution.no_wrap(expr);
                let rises = self.evolution.interval(recurrence.step, true, &[]).low >= 0;
                let flags = match (known.unsigned && rises, known.signed) {
                    (true, true) => "<nuw><nsw>",
                    (true, false) => "<nuw>",
                    (false, true) => "<nsw>",
                    (false, false) if known.unsigned => "<nw>",
                    (false, false) => "",
                };
                format!("{text}{}}}{flags}<{}>", self.expr(rest), self.label(recurrence.of))
            }
        }
    }
}
