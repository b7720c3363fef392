//! `irmill opt` with the flags that scripts give to `opt`.

use serde_json::Value;

use crate::harness::{Ran, Scratch};

const SOURCE: &str = "void visit(int);
static int twice(int x) { return 2 * x; }
void walk(int n) {
  for (int i = 0; i < n; i++) visit(twice(i));
}
void add(int *restrict to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[i];
}
void pair(long *restrict to, const long *from) { to[0] = from[0] + 1, to[1] = from[1] + 2; }
void three(void) {
  for (int i = 0; i < 3; i++) visit(i);
}
";
const BARE: &str = "define void @f() {\n  ret void\n}\n";

/// A folder with `a.bc`, compiled from the source above, and `bare.ll`.
struct Folder(Scratch);

impl Folder {
    fn new() -> Self {
        let scratch = Scratch::new();
        scratch.write("a.c", SOURCE);
        scratch.write("bare.ll", BARE);
        scratch
            .shell("clang-22 --target=x86_64-linux-gnu -O2 -g -mavx2 -c -emit-llvm -Xclang -disable-llvm-passes a.c");
        Self(scratch)
    }

    /// Standard output and standard error.
    #[track_caller]
    fn ends_with(&self, status: i32, flags: &str) -> [String; 2] {
        let Ran { stdout, stderr, .. } = self.0.run(&format!("opt -S {flags}"), status);
        [stdout, stderr]
    }

    #[track_caller]
    fn out(&self, flags: &str) -> String {
        let [out, _] = self.ends_with(0, flags);
        out
    }

    #[track_caller]
    fn told(&self, flags: &str) -> String {
        let [_, told] = self.ends_with(0, flags);
        told
    }
}

#[test]
fn tuning_flags_change_the_code_and_replay_from_the_printed_pipeline() {
    let folder = Folder::new();
    let usual = folder.out("a.bc -O2");
    let cases = [
        ("-vectorize-loops=false", " x i32>", false),
        ("-vectorize-slp=0", "<2 x i64>", false),
        ("-slp-threshold=100", "<2 x i64>", false),
        ("-force-vector-width=2 -force-vector-interleave=1", "<2 x i32>", true),
        ("-disable-loop-unrolling", "@visit(i32 noundef 2)", false),
        ("-opt-disable=inline,licm", "@twice", true),
        ("-strip-debug", "!DI", false),
    ];
    for (flags, text, is_there) in cases {
        let tuned = folder.out(&format!("a.bc -O2 {flags}"));
        assert_eq!((usual.contains(text), tuned.contains(text)), (!is_there, is_there), "{flags}");
        let pipeline = folder.out(&format!("-O2 {flags} -print-pipeline-passes"));
        assert_eq!(folder.out(&format!("a.bc -passes={}", pipeline.trim_end())), tuned, "{flags}");
    }
    assert_eq!(folder.out("a.bc -O2 -vectorize-loops -vectorize-slp=true -slp-threshold -0"), usual);
}

#[test]
fn printing_follows_the_passes_and_changes_nothing() {
    let folder = Folder::new();
    let titles = |flags: &str| -> Vec<String> {
        let told = folder.told(&format!("a.bc -passes=sroa,adce,globaldce -filter-print-funcs=twice {flags}"));
        assert!(told.contains("define internal i32 @twice(") && !told.contains("@walk"), "{told}");
        told.lines()
            .filter_map(|line| line.strip_prefix("; *** IR Dump ")?.strip_suffix(" ***"))
            .map(String::from)
            .collect()
    };
    assert_eq!(titles("-print-changed=quiet"), ["After sroa on twice"]);
    assert_eq!(titles("-print-after=adce,globaldce"), ["After adce on twice", "After globaldce on [module]"]);
    assert_eq!(
        titles("-print-changed")[..3],
        ["At Start", "After sroa on twice", "After adce on twice omitted because no change"]
    );
    assert_eq!(folder.out("a.bc -O2 -print-after-all"), folder.out("a.bc -O2"));
}

#[test]
fn bisection_runs_a_prefix() {
    let folder = Folder::new();
    let [out, told] = folder.ends_with(0, "a.bc -passes=sroa -opt-bisect-limit=1");
    assert!(
        told.starts_with("BISECT: running pass (1) sroa on walk\nBISECT: NOT running pass (2) sroa on twice\n"),
        "{told}"
    );
    let (first, rest) = out.split_once("@twice(i32 noundef %0)").unwrap();
    assert!(!first.contains("alloca") && rest.contains("alloca"));
    assert_eq!(folder.out("a.bc -O2 -opt-bisect-limit=-1"), folder.out("a.bc -O2"));
    assert_eq!(folder.out("a.bc -O2 -opt-bisect-limit=0"), folder.out("a.bc"));
}

#[test]
fn counters_times_and_remarks() {
    let folder = Folder::new();
    let stats: Value = serde_json::from_str(&folder.told("a.bc -O2 -stats -stats-json")).unwrap();
    assert_eq!([&stats["inline.cheap"], &stats["loops.avx2"]], [1, 1]);
    folder.out("a.bc -passes=sroa -time-trace -o out.ll");
    let trace: Value = serde_json::from_slice(&folder.0.read("out.ll.time-trace")).unwrap();
    assert_eq!([&trace["traceEvents"][0]["name"], &trace["traceEvents"][0]["args"]["detail"]], ["sroa", "walk"]);

    let hits = folder.told("a.bc -O2 -pass-remarks=loop-vec");
    assert!(
        hits.starts_with("remark: a.c:7:3: loop vectorized at 256 bits (scalar cost") && hits.lines().count() == 1,
        "{hits}"
    );
    let misses = folder.told("a.bc -O2 -pass-remarks-missed=.*");
    assert_eq!(misses, "remark: a.c:4:3: loop not vectorized: the loop has a call in walk\n");
    let file = folder
        .out("a.bc -O2 -disable-output -pass-remarks-output=- -pass-remarks-filter=slp -pass-remarks-format=yaml");
    assert!(file.contains("'pair'") && !file.contains("loop-vectorize"));
}

#[test]
fn the_target_is_set_as_opt_sets_it() {
    let folder = Folder::new();
    let out = folder.out("bare.ll -mtriple=x86_64-linux-gnu -mcpu=haswell -mattr=aes,-fma");
    assert!(out.contains("datalayout = \"e-m:e-") && out.contains("triple = \"x86_64-linux-gnu\""));
    assert!(out.contains(r#"{ "target-cpu"="haswell" "target-features"="+aes,-fma" }"#), "{out}");
    assert!(!folder.out("a.bc -mcpu=haswell").contains("haswell"));
}

#[test]
fn what_cannot_be_honoured_is_an_error() {
    let folder = Folder::new();
    let cases = [
        ("-pass-remarks=sroa", "only loop-vectorize, slp-vectorizer, "),
        ("-pass-remarks-format=bitstream", "yaml"),
        ("-print-changed=dot-cfg", "invalid value"),
        ("-print-after=sroa,gvm", "did you mean `gvn`"),
        ("-force-vector-width=3", "a power of two"),
        ("-mtriple=aarch64-linux-gnu", "another architecture"),
        ("-mcpu=help", "the name of a processor"),
        ("-target-cpu=x86-64-v9", "did you mean `x86-64-v"),
        ("-enable-new-pm", "unexpected argument"),
    ];
    for (flags, cause) in cases {
        let [out, told] = folder.ends_with(1, &format!("a.bc -O2 {flags}"));
        assert!(out.is_empty() && told.contains(cause), "{flags}: {told}");
    }
}

#[test]
fn a_large_module_gives_the_same_on_any_number_of_threads() {
    let scratch = Scratch::new();
    scratch.write("large.ll", crate::harness::module(1, 800));
    let alone = scratch.run("opt -O2 -S large.ll", 0).stdout;
    assert!(alone == scratch.run("opt -O2 -S large.ll -j3", 0).stdout && alone.contains("@f799"));
    scratch.write("after.ll", alone.replace("ret i32 %", "ret i32 0 ; "));
    let commands =
        [("check large.ll after.ll", 1, "refuted"), ("compare large.ll --base dce --new sroa", 0, "functions")];
    for (command, status, key) in commands {
        let [one, three] = [1, 3].map(|jobs| scratch.run(&format!("{command} --json -j {jobs}"), status).json());
        assert!(one[key] == three[key] && one[key].as_array().unwrap().len() == 800, "{command}");
    }
}

const CALLER: &str = "static int twice(int x) { return 2 * x; } int seen, *to; int hidden;
    int main(void) { for (int i = 0; i < seen; i++) if (to[i] > 0) to[i] = hidden ^ 5; return twice(4) != 8; }";

fn with_caller() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", CALLER);
    scratch.shell("clang-22 -O2 -gline-tables-only -Xclang -disable-llvm-passes -emit-llvm -S a.c");
    scratch
}

#[test]
fn every_pipeline_that_llvm_prints_runs() {
    let scratch = with_caller();
    let levels = ["O0", "O1", "O2", "O3", "Os", "Oz"].map(|level| format!("default<{level}>"));
    for name in levels
        .into_iter()
        .chain(["thinlto-pre-link", "lto-pre-link", "thinlto", "lto"].map(|name| format!("{name}<O2>")))
    {
        scratch.shell(&format!(
            "echo \"'-passes=$(opt-22 '-passes={name}' -print-pipeline-passes -disable-output a.ll)'\" > flags"
        ));
        let ran = scratch.run("opt a.ll -S @flags", 0);
        assert!(
            ran.stderr.lines().count() <= 1 && ran.stdout.contains("@twice") == name.contains("O0"),
            "{name}: {}",
            ran.stderr
        );
    }
    scratch.run("opt a.ll -S -passes=msan", 1).tells("run it with opt");
    let names = scratch.shell(
        "opt-22 -print-passes | sed '/^Machine/,$d' | sed -n '/passes.*:$/,/analyses:$/s/^  \\([^<]*\\).*/\\1/p'",
    );
    for name in names.lines() {
        let outcome = irmill_passes::Pipeline::parse(name).map_err(|error| error.to_string());
        assert!(outcome.err().is_none_or(|told| !told.contains("unknown") || told.contains("default")), "{name}");
    }
}

#[test]
fn parameters_restrict_their_passes() {
    let scratch = with_caller();
    for (pass, restriction, counter) in [
        ("licm", "no-allowspeculation", "licm.hoisted"),
        ("loop-rotate", "no-header-duplication", "loop-rotate.rotated"),
    ] {
        scratch.write("b.ll", "define void @f(ptr %p, i32 %a, i1 %c) { br label %top top: %v = load volatile i1, ptr %p
            br i1 %v, label %body, label %end body: %b = add i32 %a, 1 store i32 %b, ptr %p br label %top end: ret void }");
        let counts =
            |passes: String| scratch.run(&format!("opt b.ll -disable-output -stats-json -passes={passes}"), 0).stderr;
        assert!(
            counts(pass.into()).contains(counter) && !counts(format!("{pass}<{restriction}>")).contains(counter),
            "{pass}"
        );
    }
}

#[test]
fn printing_remarks_and_the_small_tools() {
    let scratch = with_caller();
    let run = |flags: &str| scratch.run(&format!("opt a.ll -S {flags}"), 0);
    let ran = run("-passes=sroa,instcombine -print-before=instcombine -print-module-scope -print-changed=diff-quiet");
    ran.tells("\n-  %2 = alloca i32").tells("Before instcombine on twice ***\n").tells("\n @seen =");
    run("-O2 -pass-remarks=inline|licm").tells("a.c:2:95: 'twice' inlined into 'main'");
    run("-passes=instcount -stats").tells("2 instcount - functions");
    assert!(run("-passes=instnamer").stdout.contains("@twice(i32 noundef %arg)"));
    assert!(!run("-passes=strip").stdout.contains("twice"));
    let hidden = run("-passes=internalize<preserve-gv=main> -internalize-public-api-list=se*").stdout;
    assert!(
        ["@seen = dso_local", "@hidden = internal", "define dso_local i32 @main"]
            .iter()
            .all(|text| hidden.contains(text))
    );
    assert!(run("-target-cpu=znver4").stdout.contains("znver4") && run("-target-cpu=native").stdout.contains("x86-64"));
    assert!(
        run("-print-passes").stdout.contains("  instnamer\n") && run("-version").stdout.contains("LLVM version 22")
    );
}
