//! Holds what scalar evolution says of every small counted loop against running the loop, for all starts and ends.

use std::rc::Rc;

use irmill_analysis::evolution::{Evolution, Expr, Node};
use irmill_analysis::loops::Loops;
use irmill_ir::{Bump, DomTree, Func, Int, Intrinsic, Opcode, Predicate};

const WIDTH: u32 = 4;

#[derive(Clone, Copy, Debug)]
struct Counted {
    predicate: Predicate,
    step: i128,
    flag: &'static str,
    tests_next: bool,
    is_guarded: bool,
}

/// The counter and the two sums that are stacked on it, in each iteration.
type Run = Vec<[Int; 3]>;

impl Counted {
    fn text(self) -> String {
        let Self { step, flag, .. } = self;
        let (predicate, tested) = (self.predicate.keyword(), if self.tests_next { "%next" } else { "%i" });
        let enter = if self.is_guarded { "i1 %enter, label %loop, label %out" } else { "label %loop" };
        format!(
            "define void @f(i4 %start, i4 %end) {{
            entry:
              %enter = icmp {predicate} i4 %start, %end
              br {enter}
            loop:
              %i = phi i4 [ %start, %entry ], [ %next, %loop ]
              %s = phi i4 [ 0, %entry ], [ %s1, %loop ]
              %t = phi i4 [ 0, %entry ], [ %t1, %loop ]
              %next = add {flag} i4 %i, {step}
              %s1 = add i4 %s, %i
              %t1 = add i4 %t, %s
              %more = icmp {predicate} i4 {tested}, %end
              br i1 %more, label %loop, label %out
            out:
              ret void
            }}"
        )
    }

    /// `None` if the loop is not entered or branches on poison. An endless run is cut off after it has repeated.
    fn run(self, start: Int, end: Int) -> Option<Run> {
        if self.is_guarded && !self.predicate.holds(start, end) {
            return None;
        }
        let (step, mut run) = (start.with(self.step), vec![[start, start.with(0), start.with(0)]]);
        while run.len() <= 2 << WIDTH {
            let [i, s, t] = run[run.len() - 1];
            let next = match self.flag {
                "nsw" => i.add_signed(step),
                "nuw" => i.add_unsigned(step),
                _ => Some(i + step),
            };
            if !self.predicate.holds(if self.tests_next { next? } else { i }, end) {
                break;
            }
            run.push([next?, s + i, t + s]);
        }
        Some(run)
    }
}

fn evaluate(evolution: &Evolution, expr: Expr, args: [Int; 2]) -> Int {
    let (node, width) = (evolution.node(expr), evolution.width(expr));
    let parts: Vec<Int> = node.parts().into_iter().map(|part| evaluate(evolution, part, args)).collect();
    let ordered = parts.iter().copied();
    match *node {
        Node::Const(int) => int,
        Node::Value(value) => args[value.as_arg().unwrap()],
        Node::Cast(Opcode::SExt, _) => parts[0].sext(width),
        Node::Cast(..) => parts[0].zext(width),
        Node::Sum(_) => ordered.reduce(|sum, term| sum + term).unwrap(),
        Node::Product(_) => ordered.reduce(|product, factor| product * factor).unwrap(),
        Node::UDiv(..) => parts[0].udiv(parts[1]).unwrap_or(parts[0]),
        Node::Extreme(Intrinsic::UMin, ..) => ordered.min_by_key(|int| int.unsigned()).unwrap(),
        Node::Extreme(Intrinsic::UMax, ..) => ordered.max_by_key(|int| int.unsigned()).unwrap(),
        Node::Extreme(Intrinsic::SMin, ..) => ordered.min_by_key(|int| int.signed()).unwrap(),
        Node::Extreme(..) => ordered.max_by_key(|int| int.signed()).unwrap(),
        Node::Recurrence(_) => panic!("a recurrence outside its loop"),
    }
}

/// Says whether the loop's exact count is known.
fn check(counted: Counted) -> bool {
    let (arena, mut module) = (Bump::new(), irmill_text::parse(counted.text().as_bytes()).unwrap());
    let id = module.definitions().next().unwrap();
    let func = Func::thaw(&mut module, id, &arena);
    let dom = Rc::new(DomTree::new(&func));
    let loops = Rc::new(Loops::new(&func, &dom));
    let (id, mut evolution) = (loops.all().next().unwrap(), Evolution::new(dom, loops.clone()));
    let counts = evolution.counts(&func, id);
    let phis: Vec<Expr> = func.phis(loops.header(id)).map(|phi| evolution.of(&func, phi.into()).unwrap()).collect();
    let results: Vec<Option<Expr>> = phis.iter().map(|&phi| evolution.at_exit(&func, phi, id)).collect();
    assert_eq!(results[0].is_some(), counts.exact.is_some(), "{counted:?}");

    for args in (0..1 << (2 * WIDTH)).map(|bits| [Int::new(WIDTH, bits), Int::new(WIDTH, bits >> WIDTH)]) {
        let Some(run) = counted.run(args[0], args[1]) else { continue };
        let (taken, place) = (run.len() as u128 - 1, format!("{counted:?} with {args:?}"));
        assert!(counts.max.is_none_or(|max| taken <= max.into()), "{place}");
        assert!(counts.exact.is_none_or(|exact| evaluate(&evolution, exact, args).unsigned() == taken), "{place}");
        for (result, &last) in results.iter().zip(&run[run.len() - 1]) {
            assert!(result.is_none_or(|result| evaluate(&evolution, result, args) == last), "{place}");
        }
        for signed in [false, true] {
            let counters: Vec<i128> =
                run.iter().map(|[i, ..]| if signed { i.signed() } else { i.unsigned() as i128 }).collect();
            let interval = evolution.interval(phis[0], signed, &[]);
            assert!(counters.iter().all(|i| (interval.low..=interval.high).contains(i)), "{place}");
            let wraps = counters.windows(2).any(|pair| pair[1] - pair[0] != counted.step);
            assert!(!wraps || !evolution.no_wrap(phis[0]).holds(signed), "{place}");
        }
    }
    counts.exact.is_some()
}

#[test]
fn counts_results_and_bounds_are_those_of_the_run() {
    let mut solved = 0;
    for &predicate in Predicate::ALL.iter().filter(|predicate| !predicate.is_float()) {
        for (step, flag) in
            (-8..8).filter(|&step| step != 0).flat_map(|step| ["", "nsw", "nuw"].map(|flag| (step, flag)))
        {
            for [tests_next, is_guarded] in [[false, false], [false, true], [true, false], [true, true]] {
                solved += usize::from(check(Counted { predicate, step, flag, tests_next, is_guarded }));
            }
        }
    }
    assert!(solved >= 300, "only {solved} loops were solved");
}
