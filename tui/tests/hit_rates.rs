//! The vectorizer's figures as users get them: at every level, as remarks, and with advice.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

const SOURCE: &str = "void visit(int);
void walk(int n) {
  for (int i = 0; i < n; i++) visit(i);
}
void add(int *restrict to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[i];
}
";

struct Corpus(TempDir);

impl Corpus {
    /// Each module is the same source, compiled with its own flags.
    fn new(modules: &[(&str, &str)]) -> Self {
        let corpus = Self(tempfile::tempdir().unwrap());
        fs::write(corpus.0.path().join("it's.c"), SOURCE).unwrap();
        for (name, flags) in modules {
            fs::create_dir_all(corpus.0.path().join("in").join(name).parent().unwrap()).unwrap();
            let front_end = "--target=x86_64-linux-gnu -g -c -emit-llvm -Xclang -disable-llvm-passes it's.c";
            corpus.output("clang-22", &format!("{front_end} {flags} -o in/{name}.bc"));
        }
        corpus
    }

    fn output(&self, program: &str, line: &str) -> String {
        let done = Command::new(program).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    fn irmill(&self, line: &str) -> String {
        self.output(env!("CARGO_BIN_EXE_irmill"), line)
    }

    fn report(&self, flags: &str) -> Value {
        serde_json::from_str(&self.irmill(&format!("run in --no-cache --json {flags}"))).unwrap()
    }
}

#[test]
fn rates_add_up_from_candidates_to_the_corpus() {
    let corpus = Corpus::new(&[("new/a", "-O2 -mavx2"), ("new/b", "-O2 -mavx2"), ("old/c", "-O2")]);
    let report = corpus.report("-O2");
    let tally =
        |candidates, vectorized, avx2| json!({"candidates": candidates, "vectorized": vectorized, "avx2": avx2});
    let (rates, module) = (&report["hit_rates"], &report["hit_rates"]["modules"]["new/a"]);
    assert_eq!(report["loops"]["missed"], json!({"the loop has a call": 3}));
    assert_eq!(
        [&rates["projects"]["new"]["loops"], &rates["projects"]["old"]["loops"]],
        [&tally(4, 2, 2), &tally(2, 1, 0)]
    );
    assert_eq!(
        [&module["rate"]["loops"], &module["functions"][0]["rate"]["loops"]],
        [&tally(2, 1, 1), &tally(1, 1, 1)]
    );
    let hit = &module["functions"][0]["candidates"][0];
    assert_eq!(json!([hit["bits"], hit["missed"], hit["file"], hit["line"]]), json!([256, null, "it's.c", 6]));
    assert!(hit["vector_cost"].as_i64().unwrap() < hit["scalar_cost"].as_i64().unwrap());

    let summary = corpus.irmill("run in --no-cache");
    assert!(
        ["50.0%  new\n", "50.0%  new/a\n", "100.0%  add in new/a\n"].iter().all(|row| summary.contains(row)),
        "{summary}"
    );
}

#[test]
fn the_report_says_what_keeps_the_input_from_avx2() {
    let corpus = Corpus::new(&[("plain", "-O2"), ("unoptimized", "-O0")]);
    let summary = corpus.irmill("run in --no-cache");
    assert!(
        summary.contains("For 2 of 4 functions, the function is optnone") && summary.contains("-disable-llvm-passes")
    );
    assert!(summary.contains("For 2 of 4 candidates, the function was compiled without AVX2. Add `--target-cpu"));
    assert_eq!(corpus.report("--target-cpu x86-64-v3")["loops"]["avx2"], 1);
    assert_eq!(corpus.report("-O2")["advice"].as_array().unwrap().len(), 2);
    assert_eq!(Corpus::new(&[("ready", "-O2 -march=x86-64-v3")]).report("-O2")["advice"], json!([]));
}

#[test]
fn llvm_reads_the_remarks() {
    let corpus = Corpus::new(&[("a", "-O2 -mavx2")]);
    corpus.irmill("opt -O2 in/a.bc -disable-output -pass-remarks-output=one.yaml");
    fs::write(corpus.0.path().join("report.json"), corpus.report("--pass-remarks-output all.yaml").to_string())
        .unwrap();
    let [one, all] = ["one.yaml", "all.yaml"].map(|name| fs::read_to_string(corpus.0.path().join(name)).unwrap());
    assert!(one == all && all == corpus.irmill("export remarks report.json"));
    assert!(one.contains("{ File: 'it''s.c', Line: 3, Column:") && one.contains("Bits:            '256'"), "{one}");
    let counts = corpus.output("llvm-remarkutil-22", "count --parser=yaml --group-by=function one.yaml");
    assert_eq!(counts, "Function,Count\nadd,1\nwalk,1\n");
}
