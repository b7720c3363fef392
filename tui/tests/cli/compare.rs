//! `irmill compare` and outside optimizers, run as a user runs them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use crate::harness::{Ran, SAMPLE, Scratch, eventually};

/// `@caller` changes only by what `@callee` becomes, and `@dead` only by `adce`.
const CALLS: &str = "
define internal i32 @callee(i32 %x) {
  %up = shl nuw i32 %x, 3
  %down = lshr i32 %up, 3
  ret i32 %down
}
define i32 @caller(i32 %x) {
  %y = call i32 @callee(i32 %x)
  ret i32 %y
}
define i32 @dead(i32 %x, ptr %p) {
entry:
  br label %loop
loop:
  %unused = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = mul i32 %unused, %x
  %sum = add i32 %next, %x
  %stop = load volatile i1, ptr %p
  br i1 %stop, label %done, label %loop
done:
  ret i32 %x
}
";

/// It holds `sample` and `calls.ll`.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    std::os::unix::fs::symlink(SAMPLE, scratch.path("sample")).unwrap();
    scratch.write("calls.ll", CALLS);
    scratch
}

impl Scratch {
    /// Also checks that the status follows the verdict.
    #[track_caller]
    fn compare(&self, arguments: &str) -> Value {
        let done = self.command(&format!("compare {arguments} --json")).output().unwrap();
        let found: Value = serde_json::from_slice(&done.stdout).unwrap_or_else(|_| panic!("{done:?}"));
        assert_eq!(done.status.code(), Some((found["verdict"] == "regressed").into()), "{arguments}");
        found
    }
}

fn all<'v>(comparison: &'v Value, key: &str) -> BTreeSet<&'v str> {
    comparison["functions"].as_array().unwrap().iter().map(|function| function[key].as_str().unwrap()).collect()
}

fn function<'v>(comparison: &'v Value, name: &str) -> &'v Value {
    comparison["functions"].as_array().unwrap().iter().find(|function| function["function"] == name).unwrap()
}

#[test]
fn each_family_and_a_rule_is_found_and_blamed() {
    let scratch = scratch();
    let families: [&[&str]; 6] = [
        &["jump-threading", "correlated-propagation"],
        &["loop-vectorize", "slp-vectorizer"],
        &["tailcallelim"],
        &["indvars", "loop-deletion"],
        &["instcombine"],
        &["instcombine.extend_once"],
    ];
    for (passes, family) in ["five", "default<O2>"].into_iter().flat_map(|passes| families.map(|one| (passes, one))) {
        scratch.write("new.toml", format!("passes = {passes:?}\ndisable = {family:?}"));
        let found = scratch.compare(&format!("sample --base {passes} --new new.toml"));
        let blames = all(&found, "blame");
        assert!(
            blames.contains(family[0]) && blames.iter().all(|blame| family.contains(blame)),
            "{family:?}: {blames:?}"
        );
    }
}

#[test]
fn a_configuration_against_itself_is_unchanged() {
    let found = scratch().compare("sample --base -O2 --new default<O2> --repeats 3 --max-time-increase 0");
    assert_eq!([&found["verdict"], &found["functions"]], [&json!("unchanged"), &json!([])]);
    assert_eq!(found["totals"]["work"][0], found["totals"]["work"][1]);
    assert!(found["time"]["verdict"] == "inconclusive" && found["time"]["interval_percent"].is_array());
}

#[test]
fn a_lost_loop_regresses_and_growth_from_vectorizing_or_inlining_does_not() {
    let scratch = scratch();
    let lost = scratch.compare("sample --base five --new scalar");
    assert!(lost["verdict"] == "regressed" && lost["functions"][0]["loops_lost"].as_u64() > Some(0));
    assert_eq!(lost["functions"][0]["blame"], "loop-vectorize");
    let won = scratch.compare("sample --base scalar --new five");
    assert!(won["verdict"] == "improved" && won["loops_won"] == lost["loops_lost"]);
    assert!(won["totals"]["instructions"][1].as_u64() > won["totals"]["instructions"][0].as_u64());

    // It has a second vector loop for the remainder, and its scalar form is unrolled into two loops as well.
    scratch.write("plain.toml", r#"disable = ["loop-vectorize"]"#);
    assert_eq!(function(&scratch.compare("sample --base -O2 --new plain.toml"), "brighten")["loops_lost"], 1);

    let inlined = scratch.compare("calls.ll --base no-op-module --new inline");
    assert_eq!(function(&inlined, "caller")["instructions"], json!([2, 3]));
    assert!(
        function(&inlined, "caller")["change"] == "improved" && function(&inlined, "callee")["change"] == "vanished"
    );
}

#[test]
fn a_loop_is_lost_once_and_only_to_one_like_it() {
    let scratch = scratch();
    let turn = |name: &str, work: &str, hint: &str| {
        format!(
            "br label %{name}\n{name}:\n{work}\n%{name}.more = load volatile i1, ptr %p\n\
             br i1 %{name}.more, label %{name}, label %{name}.done{hint}\n{name}.done:\n"
        )
    };
    let function = |name: &str, code: &str| format!("define void @{name}(ptr %p) {{\n{code}ret void\n}}\n");
    let fill = function("fill", &turn("wide", "store <8 x i32> zeroinitializer, ptr %p", ", !llvm.loop !0"));
    let hint = "!0 = distinct !{!0, !1}\n!1 = !{!\"llvm.loop.isvectorized\", i32 1}\n";
    scratch.write("base.ll", fill + &function("f", &"call void @fill(ptr %p)\n".repeat(3)) + hint);
    for (work, lost) in
        [("store i32 0, ptr %p", 1), ("store i8 0, ptr %p", 0), ("store i32 0, ptr %p\ncall void %p()", 0)]
    {
        scratch.write("new.ll", function("f", &["a", "b", "c"].map(|name| turn(name, work, "")).concat()));
        assert_eq!(scratch.compare("base.ll new.ll")["loops_lost"], lost, "{work}");
    }
}

const LOOPS: &str = "
void tally(int *counts, unsigned char *keys, int n) { for (int i = 0; i < n; i++) counts[keys[i]]++; }
void tally_range(int *counts, unsigned char *key, unsigned char *end) { while (key != end) counts[*key++]++; }
void tally_many(int *counts, unsigned char *keys) { for (int i = 0; i < 1024; i++) counts[keys[i]]++; }
unsigned hash(unsigned char *keys, long n) { unsigned h = 0; while (n--) h = h * 33 ^ *keys++; return h; }
void mark(volatile int *flag) { for (int i = 0; i < 100; i++) *flag = 1; }
static void reset(int *zeros) { for (int i = 0; i < 257; i++) zeros[i] = 0; }
void reset_and_tally(int *zeros, int *counts, unsigned char *keys, int n) {
  for (int i = 0; i < 257; i++) zeros[i] = 0;
  for (int i = 0; i < n; i++) counts[keys[i]]++;
}
void restart(int *zeros) { reset(zeros); }
";

/// It holds `loops.bc`.
fn scratch_with_loops() -> Scratch {
    let scratch = scratch();
    scratch.write("loops.c", LOOPS);
    let mut clang = std::process::Command::new("clang-22");
    clang.args(["-O2", "-march=x86-64-v3", "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
    assert!(clang.arg(scratch.path("loops.c")).arg("-o").arg(scratch.path("loops.bc")).status().unwrap().success());
    scratch
}

#[test]
fn loops_that_llvm_unrolls_are_cheaper() {
    let scratch = scratch_with_loops();
    scratch.write("rolled.toml", r#"command = ["opt-22", "-O2", "-disable-loop-unrolling"]"#);
    scratch.write("unrolled.toml", r#"command = ["opt-22", "-O2"]"#);
    let found = scratch.compare("loops.bc --base rolled.toml --new unrolled.toml");
    assert!(found["verdict"] == "improved" && !all(&found, "change").contains("regressed"), "{found:#}");
    for name in ["tally", "tally_many", "mark"] {
        assert_eq!(function(&found, name)["change"], "improved", "{name}");
    }
}

#[test]
fn a_fill_is_no_lost_loop_and_no_pass_is_blamed_for_what_it_cannot_do() {
    let found = scratch_with_loops().compare("loops.bc --base five --new -O2");
    assert_eq!(found["loops_lost"], 0);
    assert!(!all(&found, "blame").contains("function-attrs"), "{found:#}");
    assert_eq!(function(&found, "reset")["blame"], "inline");
}

#[test]
fn a_copied_call_is_not_taken_for_one_that_the_other_side_inlined() {
    let scratch = scratch();
    let (callee, call) = ("  store volatile i32 0, ptr null\n".repeat(40), "  call void @large()\n");
    let module = |code: String| {
        format!("define void @large() {{\n{callee}  ret void\n}}\ndefine void @f(i1 %c) {{\n{code}  ret void\n}}\n")
    };
    scratch.write("a.ll", module(format!("  br i1 %c, label %x, label %y\nx:\n{call}  ret void\ny:\n{call}")));
    scratch.write("b.ll", module("  store volatile i1 %c, ptr null\n".repeat(5) + call));
    assert!(function(&scratch.compare("a.ll b.ll"), "f")["cost"][0].as_f64() < Some(20.0));
}

#[test]
fn blame_follows_callees_and_passes_over_what_closes_again() {
    let scratch = scratch();
    let found = scratch.compare("calls.ll --base instcombine,globaldce,inline --new globaldce,inline,reassociate");
    assert_eq!(function(&found, "caller")["blame"], "instcombine");
    assert_eq!(function(&found, "caller")["through"], "callee");
    // `early-cse` erases `%sum`, but so does `adce`; what lasts is `tailcallelim`'s mark.
    scratch.write("both.ll", CALLS.replace("  ret i32 %x\n", "  %y = call i32 @caller(i32 %x)\n  ret i32 %y\n"));
    let found = scratch.compare("both.ll --base early-cse,adce,tailcallelim --new adce");
    assert_eq!(function(&found, "dead")["blame"], "tailcallelim");
    // Here the mark is made while `%sum` still differs.
    let found = scratch.compare("both.ll --base early-cse,tailcallelim,adce --new adce");
    assert_eq!(function(&found, "dead")["blame"], "tailcallelim");
    assert_eq!(
        function(&scratch.compare("both.ll --base early-cse,tailcallelim --new no-op-module"), "dead")["blame"],
        "early-cse"
    );
}

#[test]
fn blame_follows_attributes_and_module_passes() {
    let scratch = scratch();
    scratch.write(
        "pure.ll",
        "define internal i32 @pure(i32 %x) {\n  %y = mul i32 %x, %x\n  ret i32 %y\n}\n\
         define void @user() {\n  %y = call i32 @pure(i32 3)\n  ret void\n}\n",
    );
    let found = scratch.compare("pure.ll --base function-attrs,adce,licm --new adce");
    assert_eq!(all(&found, "blame"), ["function-attrs"].into());
    assert_eq!(function(&found, "pure")["edit"], "attributes");
    let found = scratch.compare("pure.ll --base sroa,ipsccp,instcombine --new instcombine,gvn");
    assert_eq!(function(&found, "pure")["blame"], "ipsccp");
}

#[test]
fn of_several_rules_the_one_that_fired_is_blamed() {
    let scratch = scratch();
    let report: Value = scratch.run("run calls.ll --passes instcombine --json", 0).json();
    let (rule, _) =
        report["passes"][0]["counters"].as_object().unwrap().iter().find(|(name, _)| name.contains('_')).unwrap();
    let found =
        scratch.compare(&format!("calls.ll --base instcombine --new instcombine<no-logic_to_bitwise;no-{rule}>"));
    assert_eq!(function(&found, "callee")["blame"], format!("instcombine.{rule}"));
}

#[test]
fn names_numbers_and_debug_information_are_no_change() {
    let scratch = scratch();
    let module = |constant: &str, text: &str, helper: &str, local: &str| {
        format!(
            "%{local}.ty = type {{ i32, i8 }}\n@{constant} = private constant [2 x i8] c\"{text}\"\n\
             define internal void @{helper}(ptr %p) {{\n  ret void\n}}\n\
             define void @f() {{\n  %{local} = getelementptr %{local}.ty, ptr @{constant}, i64 1\n  \
             call void @{helper}(ptr %{local})\n  ret void\n}}\n"
        )
    };
    scratch.write("a.ll", module(".str.1", "ab", "_ZN1a1h17h0123456789abcdefE", "one"));
    scratch.write("b.ll", module("anon.7", "ab", "_ZN1a1h17hfedcba9876543210E.llvm.5", "two"));
    scratch.write("c.ll", module(".str.1", "ac", "_ZN1a1h17h0123456789abcdefE", "one"));
    assert_eq!(scratch.compare("a.ll b.ll")["verdict"], "unchanged");
    let found = scratch.compare("a.ll c.ll");
    assert_eq!([all(&found, "function"), all(&found, "blame")], [["f"].into(), ["unknown"].into()]);
    scratch.write("debug.ll", include_str!("../../../engine/text/tests/syntax/debug.ll"));
    assert_eq!(scratch.compare("debug.ll --base no-op-module --new strip-debug")["functions"], json!([]));
}

#[test]
fn saved_results_give_what_their_configurations_do() {
    let scratch = scratch();
    scratch.run("run sample --passes five -o base.irm", 0);
    scratch.run("run sample --passes scalar -S -o new", 0);
    let (saved, live) = (scratch.compare("base.irm new"), scratch.compare("sample --base five --new scalar"));
    assert_eq!(all(&saved, "function"), all(&live, "function"));
    assert!(saved["cost_change_percent"] == live["cost_change_percent"] && saved["time"].is_null());
}

#[test]
fn limits_drive_the_status() {
    let scratch = scratch();
    let lenient = "compare sample --base five --new scalar --max-lost-loops 99 --max-cost-increase 9999%";
    scratch.run(lenient, 0);
    assert!(scratch.run(&format!("{lenient} --max-regressed 1"), 1).stdout.contains("regressed functions:"));
    scratch.run("compare sample --base scalar --new five --max-size-increase 1", 1);
    scratch.run("compare sample --base scalar --new five --max-work-increase 1", 1);
    assert!(scratch.run("compare sample --base five --new fivr", 2).stderr.contains("did you mean `five`"));
    scratch.write("saved.json", scratch.run("compare sample --base five --new scalar --json", 1).stdout);
    scratch.run("compare --from saved.json --max-lost-loops 99 --max-cost-increase 9999", 0);
}

#[test]
fn one_function_as_a_diff_and_a_reproducer() {
    let scratch = scratch();
    let Ran { stdout: shown, .. } =
        scratch.run("compare calls.ll --base early-cse --new no-op-module --show dead --reproducer one.ll", 1);
    let changed: Vec<_> = shown.lines().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changed, ["+  %6 = add i32 %5, %0"], "{shown}");
    assert!(!scratch.text("one.ll").contains("@caller"));
    assert_eq!(all(&scratch.compare("one.ll --base early-cse --new no-op-module"), "function"), ["dead"].into());
    scratch
        .run("compare calls.ll --base instcombine,globaldce,inline --new inline --show caller --reproducer two.ll", 1);
    assert!(!scratch.text("two.ll").contains("@dead"));
    assert_eq!(
        all(&scratch.compare("two.ll --base instcombine,globaldce,inline --new inline"), "blame"),
        ["instcombine"].into()
    );
    assert!(scratch.run("compare calls.ll --base early-cse --new no-op-module --show 1", 1).stdout.contains("dead"));
    assert!(scratch.run("compare calls.ll --base adce --new adce --show dead", 0).stdout.contains("the same"));
}

#[test]
fn names_stay_text_in_every_format() {
    let scratch = scratch();
    scratch.write("odd.ll", CALLS.replace("@dead", r#"@"=1+1|`<b>\1B[2J""#));
    let shown = |format| scratch.run(&format!("compare odd.ll --base adce --new no-op-module {format}"), 1).stdout;
    assert!(shown("--csv").contains(r"odd,'=1+1|`<b>\u{1b}[2J,"));
    assert!(shown("--markdown").contains(r"| `` =1+1\|`<b>\u{1b}[2J `` |"));
    assert!(shown("--all").contains(r"\u{1b}[2J"));
}

#[test]
fn an_outside_optimizer_runs_and_compares() {
    let scratch = scratch();
    scratch.write("opt.toml", r#"command = ["opt-22", "-O3"]"#);
    for _ in 0..2 {
        let report: Value = scratch.run("run sample --config opt.toml --json -o out", 0).json();
        assert!(report["loops"]["avx2"].as_u64() > Some(0) && report["cached"]["modules"] == 0);
        assert!(report["unknown"].as_array().unwrap().contains(&json!("seeds")));
    }
    scratch.write("plain.toml", r#"command = ["opt-22", "-O3", "-S", "-vectorize-loops=false"]"#);
    let found = scratch.compare("sample --base opt.toml --new plain.toml");
    assert!(found["loops_lost"].as_u64() > Some(0) && found["totals"]["work"] == json!([null, null]));
    assert_eq!(all(&found, "blame"), ["loop-vectorize"].into());
    assert_eq!(scratch.compare("out --base no-op-module --new no-op-module")["verdict"], "unchanged");
}

#[test]
fn a_failing_program_fails_its_module_and_leaves_nothing_running() {
    let scratch = scratch();
    let told = |config: &str, status| {
        scratch.write("c.toml", config);
        scratch.run("run calls.ll --config c.toml", status).stderr
    };
    let crash = told(r#"command = ["sh", "-c", "echo boom >&2; kill -SEGV $$"]"#, 1);
    assert!(crash.contains("SIGSEGV") && crash.contains("boom"), "{crash}");
    assert!(told(r#"command = ["true"]"#, 1).contains("wrote nothing"));
    assert!(told(r#"command = ["echo", "$HOME"]"#, 1).contains("wrote no valid module"));
    assert!(told(r#"command = ["opt-22 -O3"]"#, 2).contains("no shell"));
    assert!(told("command = [\"cat\"]\npasses = \"five\"", 2).contains("goes with no `passes`"));
    assert!(
        told("command = [\"sh\", \"-c\", \"sleep 99 & echo $! >pid; wait\"]\ntimeout = 1", 1).contains("timed out")
    );
    let status = format!("/proc/{}/stat", scratch.text("pid").trim());
    eventually(|| fs::read_to_string(&status).ok().is_none_or(|status| status.contains(") Z")).then_some(()));
}
