//! Proves every declared rule with z3.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{fs, thread};

use irmill_rules::{BIT_VECTORS, INTEGERS, Obligation, PRODUCTS, Rule, obligations, parse};

/// Odd and tiny widths catch rules that need room for their constants.
const NARROW: &[u32] = &[1, 2, 3, 6];
const REAL: &[u32] = &[1, 8, 16, 32, 64];

/// A z3 tactic and a limit on its steps, which unlike a timeout does not depend on the machine.
type Effort = (&'static str, u32);
const BITS: &str = "(! simplify :som true) qfbv";
const GLANCE: Effort = (BITS, 200_000);

/// Whether each set of assertions is `sat`, `unsat` or `unknown`.
fn solve(queries: &[String], (tactic, steps): Effort) -> Vec<String> {
    let check = format!(
        "(set-option :rlimit {steps})(check-sat-using (then simplify solve-eqs {tactic}))(set-option :rlimit 0)"
    );
    let script: String = queries.iter().map(|query| format!("(push)\n{query}{check}\n(pop)\n")).collect();
    let mut z3 =
        Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("z3 is installed");
    let mut input = z3.stdin.take().unwrap();
    thread::spawn(move || input.write_all(script.as_bytes()).unwrap());
    let answers: Vec<String> =
        String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap().lines().map(str::to_owned).collect();
    assert_eq!(answers.len(), queries.len(), "{answers:?}");
    answers
}

/// An obligation by index, and one of its cases or else all of it.
type Goal = (usize, Option<usize>);

/// Drops the goals that z3 proves, and says whether it found a counterexample to one.
fn attempt(goals: &mut Vec<Goal>, all: &[Obligation], effort: Effort) -> bool {
    let query = |&(index, case): &Goal| {
        let Obligation { premises, violation, cases, .. } = &all[index];
        format!("{premises}{}{violation}", case.map_or("", |case| &cases[case]))
    };
    let answers =
        if goals.is_empty() { Vec::new() } else { solve(&goals.iter().map(query).collect::<Vec<_>>(), effort) };
    let mut each = answers.iter();
    goals.retain(|_| each.next().unwrap() != "unsat");
    answers.iter().any(|answer| answer == "sat")
}

/// What is wrong with a rule, if z3 does not prove it or it can never fire.
fn fault(rule: &Rule) -> Option<String> {
    let encode =
        |theory| [NARROW, REAL].into_iter().flat_map(|widths| obligations(rule, widths, theory)).collect::<Vec<_>>();
    let exact = encode(&BIT_VECTORS);
    let mut goals: Vec<Goal> = (0..exact.len()).map(|index| (index, None)).collect();
    if attempt(&mut goals, &exact, GLANCE) {
        return Some(format!("refuted: {}", rule.text));
    }
    if rule.is_nonlinear() {
        attempt(&mut goals, &encode(&PRODUCTS), GLANCE);
    }
    goals = goals
        .iter()
        .flat_map(|&(index, _)| (0..exact[index].cases.len()).map(move |case| (index, Some(case))))
        .collect();
    if rule.is_nonlinear() {
        attempt(&mut goals, &exact, GLANCE);
        attempt(&mut goals, &encode(&INTEGERS), ("default", 20_000_000));
    }
    attempt(&mut goals, &exact, (BITS, 20_000_000));
    if let Some(&(index, _)) = goals.first() {
        return Some(format!("not proved at widths {:?}: {}", exact[index].widths, rule.text));
    }
    let premises: Vec<String> =
        obligations(rule, &[1, 4, 8], &BIT_VECTORS).into_iter().map(|one| one.premises).collect();
    solve(&premises, GLANCE).iter().all(|answer| answer != "sat").then(|| format!("never fires: {}", rule.text))
}

fn faults(rules: &[Rule]) -> Vec<String> {
    rules.iter().filter_map(fault).collect()
}

macro_rules! prove {
    ($($file:ident),*) => {
        $(#[test]
        fn $file() {
            let faults = faults(&parse(include_str!(concat!("../rules/", stringify!($file), ".rules"))).unwrap());
            assert!(faults.is_empty(), "{}", faults.join("\n"));
        })*

        #[test]
        fn every_file_is_proved() {
            let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).unwrap();
            assert_eq!(files.count(), [$(stringify!($file)),*].len());
        }
    };
}

prove!(arithmetic, bitwise, casts, compares, select_of_bools, selects, shifts);

#[test]
fn wrong_rules_are_rejected() {
    let wrong = parse(
        "lets_poison_through: a && b => a & b\n\
         keeps_a_flag: (x +[nsw] C1) +[nsw] C2 => x +[nsw] (C1 + C2)\n\
         holds_only_when_narrow: ctpop(x) <u 16 if typed(15, x) != -1 && typed(16, x) != 0 => true\n\
         reads_undef_twice: x << 1 => x + x\n\
         reuses_unseen_flags: (x & 16) == 0 ? t @ (x | 16) : x => t\n\
         divides_by_zero: y == 0 ? x : x - x => y == 0 ? x : 0 /u y\n\
         wide_product_wraps: (x * 256) /u 256 if typed(256, x) != 0 => x\n\
         cannot_fire: x + C if C <u C => x\n",
    )
    .unwrap();
    let faults = faults(&wrong);
    for rule in &wrong {
        assert!(faults.iter().any(|fault| fault.ends_with(&rule.text)), "accepted {}", rule.text);
    }
}
