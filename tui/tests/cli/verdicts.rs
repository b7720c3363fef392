//! From two configurations of `opt` to a report: blame, machine code, profiles and reduction, and what `check` runs.

use crate::harness::{SAMPLE, Scratch};

const SOURCE: &str = "
int other(int);
void add(int *to, const int *from, int n, int k) {
  if (other(k) > 3) other(k * 7);
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
  switch (k) { case 1: other(4); break; case 9: other(n); }
}
";
const SIDES: &str = "in.ll --base a.toml --new b.toml";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in.c", SOURCE);
    scratch.shell("clang-22 -O2 -g1 -march=x86-64-v3 -Xclang -disable-llvm-passes -emit-llvm -S in.c -o in.ll");
    scratch.write("a.toml", r#"command = ["opt-22", "-O2"]"#);
    scratch.write("b.toml", r#"command = ["opt-22", "-O2", "-vectorize-loops=false"]"#);
    scratch
}

#[test]
fn a_saved_comparison_of_opt_is_blamed_and_reduced_to_a_report() {
    let scratch = scratch();
    let saved = scratch.run(&format!("compare {SIDES} --json"), 1);
    let worst = &saved.json()["functions"][0];
    assert_eq!(worst["blame"], "loop-vectorize");
    assert!(worst["lost_at"][0].as_str().unwrap().ends_with("in.c:5"), "{worst}");
    scratch.write("saved.json", saved.stdout);
    scratch.run("compare --from saved.json --show 1 --reproducer small.ll", 1);
    let (small, report) = (scratch.text("small.ll"), scratch.text("small.ll.md"));
    assert!(!small.contains("@other") && small.lines().filter(|line| line.starts_with("  ")).count() < 20, "{small}");
    assert!(report.contains("opt-22 -O2 '-vectorize-loops=false' -S < small.ll > new.ll"), "{report}");
    let again = scratch.run("compare small.ll --base a.toml --new b.toml --json", 1).json();
    assert_eq!((&again["functions"][0]["blame"], &again["loops_lost"]), (&worst["blame"], &1.into()));
}

#[test]
fn machine_code_gives_bytes_and_an_assembly_diff() {
    let scratch = scratch();
    let worst = &scratch.run(&format!("compare {SIDES} --machine-code --json"), 1).json()["functions"][0];
    assert!(
        worst["bytes"][1].as_u64().unwrap() > 0 && worst["cost"][1].as_f64() > worst["cost"][0].as_f64(),
        "{worst}"
    );
    assert!(scratch.run(&format!("compare {SIDES} --machine-code --show add"), 1).stdout.contains("-  vmovdqu"));
    scratch.with("PATH", "").run("compare in.ll --base five --new -O2 --machine-code", 2).tells("needs `llc`");
}

#[test]
fn the_function_that_is_called_most_ranks_first() {
    let function = |name: &str, extra: &str, count: u32| {
        format!(
            "define i32 @{name}(i32 %x) !prof !{count} {{\n%a = add i32 %x, 1\n{extra}%b = sub i32 %a, 1\nret i32 %b\n}}\n!{count} = !{{!\"function_entry_count\", i64 {count}}}\n"
        )
    };
    let scratch = Scratch::new();
    scratch.write("in.ll", function("cold", "%unused = mul i32 %x, %x\n", 1) + &function("hot", "", 1000));
    let found = scratch.run("compare in.ll --base instcombine --new no-op-module --json", 1).json();
    assert_eq!(
        (&found["functions"][0]["function"], &found["functions"][0]["entry_count"]),
        (&"hot".into(), &1000.into())
    );
}

#[test]
fn a_loop_runs_as_often_whether_the_brief_loop_in_it_is_unrolled_or_not() {
    let scratch = Scratch::new();
    let source = "void blur(int *to, int *from, int n) {
        for (int i = 0; i < n; i++) for (int j = 0; j < 3; j++) to[i] += from[i + j];
    }";
    scratch.write("in.c", source);
    let build = "clang-22 -O2 -fno-vectorize -fno-slp-vectorize -emit-llvm -S in.c";
    scratch.shell(&format!("{build} -o unrolled.ll; {build} -fno-unroll-loops -o rolled.ll"));
    let found = &scratch.run("compare unrolled.ll rolled.ll --json", 1).json()["functions"][0];
    let [unrolled, rolled] = [0, 1].map(|side| found["cost"][side].as_f64().unwrap());
    assert!((unrolled..4.0 * unrolled).contains(&rolled), "{found}");
}

#[test]
fn wrong_code_is_reduced() {
    let scratch = scratch();
    scratch.write("wrong.toml", r#"command = ["sh", "-c", "opt-22 -S | sed 's/ = mul / = add /'"]"#);
    assert!(
        scratch
            .run("reduce in.ll --config wrong.toml -o small.ll", 1)
            .stdout
            .contains("irmill check small.ll after.ll")
    );
    let small = scratch.text("small.ll");
    assert!(small.contains(" = mul ") && !small.contains(" br "), "{small}");
    scratch.run("reduce in.ll -O2 -o none.ll", 0).tells("Nothing goes wrong");
}

#[test]
fn check_goes_through_vector_loops_and_passes_over_what_is_the_same() {
    let scratch = scratch();
    scratch.shell(r"opt-22 -O2 -S in.ll -o right.ll; sed -E '/icmp ult i64/s/, 128,/, 64,/' right.ll > wrong.ll");
    let right = scratch.run("check in.ll right.ll --json", 0).json();
    assert!(right["blocks"].as_u64() > Some(10) && right["blocks_run"] == right["blocks"], "{right}");
    scratch.run("check in.ll wrong.ll", 1);
    let same = scratch.run("check in.ll in.ll --json", 0).json();
    assert_eq!([&same["agreed"], &same["identical"], &same["blocks"]], [1, 1, 0]);
}

#[test]
fn the_states_of_a_threaded_scanner_do_not_multiply_its_cost() {
    for level in ["-O1", "-O2", "-O3"] {
        let command = format!("compare {SAMPLE}/scanner.ll --base sroa,simplifycfg --new {level} --json");
        let found = Scratch::new().run(&command, 0).json();
        let scan = found["functions"].as_array().unwrap().iter().find(|one| one["function"] == "scan").unwrap();
        let [before, after] = [0, 1].map(|side| scan["cost"][side].as_f64().unwrap());
        assert!((0.3..1.5).contains(&(after / before)), "{scan}");
    }
}
