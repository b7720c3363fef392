//! Proves every declared rule with z3.

use std::io::Write;
use std::process::{Command, Stdio};
use std::{fs, thread};

use irmill_rules::{Rule, obligations, parse};

/// What is wrong with each rule that z3 refutes or cannot decide, or that can never fire.
fn faults(rules: &[Rule]) -> Vec<String> {
    let all: Vec<_> = rules.iter().map(obligations).collect();
    let check = "(check-sat-using (then simplify solve-eqs qfbv))\n";
    let mut script = String::new();
    for obligation in all.iter().flatten() {
        script += &format!("(push)\n{}{check}{}{check}(pop)\n", obligation.premises, obligation.violation);
    }
    let mut z3 = Command::new("z3")
        .args(["-in", "-t:120000"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("z3 is installed");
    let mut input = z3.stdin.take().unwrap();
    thread::spawn(move || input.write_all(script.as_bytes()).unwrap());
    let output = String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap();
    assert!(!output.contains("(error"), "{output}");

    let mut answers = output.lines();
    let mut faults = Vec::new();
    for (rule, obligations) in rules.iter().zip(&all) {
        let verdicts: Vec<_> =
            obligations.iter().map(|one| (&one.widths, answers.next().unwrap(), answers.next().unwrap())).collect();
        if let Some((widths, _, answer)) = verdicts.iter().rfind(|&&(.., violated)| violated != "unsat") {
            faults.push(format!("{answer} at widths {widths:?}: {}", rule.text));
        } else if verdicts.iter().all(|&(_, fires, _)| fires != "sat") {
            faults.push(format!("never fires: {}", rule.text));
        }
    }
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
         cannot_fire: x + C if C <u C => x\n",
    )
    .unwrap();
    assert_eq!(faults(&wrong).len(), wrong.len());
}
