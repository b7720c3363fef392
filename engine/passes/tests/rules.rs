//! Proves every declared rule with z3.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{fs, thread};

use irmill_rules::{BIT_VECTORS, INTEGERS, Obligation, Rule, Theory, obligations, parse};

/// Odd and tiny widths catch rules that need room for their constants.
const NARROW: &[u32] = &[1, 2, 3, 6];
const REAL: &[u32] = &[1, 8, 16, 32, 64];

/// Whether each set of assertions is `sat`, `unsat` or, past the limit on z3's steps, `unknown`.
fn solve(queries: &[String], steps: u32) -> Vec<String> {
    let check = format!(
        "(set-option :rlimit {steps})\n(check-sat-using (then simplify solve-eqs default))\n(set-option :rlimit 0)"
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

/// The obligations, by index, that z3 does not prove.
fn unproved(all: &[Obligation], open: Vec<usize>, by_cases: bool, steps: u32) -> Vec<usize> {
    let whole = [String::new()];
    let queries = |index: usize| {
        let Obligation { premises, violation, cases, .. } = &all[index];
        if by_cases { &cases[..] } else { &whole }
            .iter()
            .map(move |case| (index, format!("{premises}{case}{violation}")))
    };
    let (indices, queries): (Vec<_>, Vec<_>) = open.into_iter().flat_map(queries).unzip();
    let mut open: Vec<_> = indices
        .into_iter()
        .zip(solve(&queries, steps))
        .filter(|(_, answer)| answer != "unsat")
        .map(|(index, _)| index)
        .collect();
    open.dedup();
    open
}

/// What is wrong with each rule that z3 does not prove, or that can never fire.
fn faults(rules: &[Rule]) -> Vec<String> {
    let encode = |theory: &Theory, wanted: fn(&Rule) -> bool| -> (Vec<&Rule>, Vec<Obligation>) {
        let at = |rule, widths| obligations(rule, widths, theory).into_iter().map(move |one| (rule, one));
        rules.iter().filter(|rule| wanted(rule)).flat_map(|rule| at(rule, NARROW).chain(at(rule, REAL))).unzip()
    };
    let (owners, exact) = encode(&BIT_VECTORS, |_| true);
    let open = unproved(&exact, (0..exact.len()).collect(), false, 300_000);
    let (products, others): (Vec<_>, Vec<_>) = open.into_iter().partition(|&index| owners[index].is_nonlinear());
    let mut open = unproved(&exact, others, true, 200_000_000);

    // The same obligations in integers, for the rules that multiply or divide.
    let nonlinear: Vec<usize> = (0..exact.len()).filter(|&index| owners[index].is_nonlinear()).collect();
    let (_, arithmetic) = encode(&INTEGERS, Rule::is_nonlinear);
    let products =
        unproved(&exact, products, true, 300_000).iter().map(|index| nonlinear.binary_search(index).unwrap()).collect();
    open.extend(unproved(&arithmetic, products, true, 30_000_000).into_iter().map(|index| nonlinear[index]));

    let mut faults: Vec<_> = open
        .into_iter()
        .map(|index| format!("not proved at widths {:?}: {}", exact[index].widths, owners[index].text))
        .collect();
    let (owners, premises): (Vec<&Rule>, Vec<_>) = rules
        .iter()
        .flat_map(|rule| obligations(rule, &[1, 4, 8], &BIT_VECTORS).into_iter().map(move |one| (rule, one.premises)))
        .unzip();
    let answers = solve(&premises, 30_000_000);
    let fires =
        |rule: &Rule| owners.iter().zip(&answers).any(|(owner, answer)| owner.text == rule.text && answer == "sat");
    faults.extend(rules.iter().filter(|rule| !fires(rule)).map(|rule| format!("never fires: {}", rule.text)));
    faults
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
