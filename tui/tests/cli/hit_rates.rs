//! The vectorizer's figures as users get them: at every level, as remarks, and with advice.

use serde_json::{Value, json};

use crate::harness::Scratch;

const SOURCE: &str = "void visit(int);
void walk(int n) {
  for (int i = 0; i < n; i++) visit(i);
}
void add(int *restrict to, const int *from, int n) {
  for (int i = 0; i < n; i++) to[i] += from[i];
}
";

/// Each module is the same source, compiled with its own flags.
fn compiled(modules: &[(&str, &str)]) -> Scratch {
    let corpus = Scratch::new();
    corpus.write("it's.c", SOURCE);
    for (name, flags) in modules {
        let front_end = "clang-22 --target=x86_64-linux-gnu -g -c -emit-llvm -Xclang -disable-llvm-passes \"it's.c\"";
        corpus.write(&format!("in/{name}.bc"), "");
        corpus.shell(&format!("{front_end} {flags} -o in/{name}.bc"));
    }
    corpus
}

fn report(corpus: &Scratch, flags: &str) -> Value {
    corpus.run(&format!("run in --no-cache --json {flags}"), 0).json()
}

#[test]
fn rates_add_up_from_candidates_to_the_corpus() {
    let corpus = compiled(&[("new/a", "-O2 -mavx2"), ("new/b", "-O2 -mavx2"), ("old/c", "-O2")]);
    let report = report(&corpus, "-O2");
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

    let summary = corpus.run("run in --no-cache", 0).stdout;
    assert!(
        ["50.0%  new\n", "50.0%  new/a\n", "100.0%  add in new/a\n"].iter().all(|row| summary.contains(row)),
        "{summary}"
    );
}

#[test]
fn the_report_says_what_keeps_the_input_from_avx2() {
    let corpus = compiled(&[("plain", "-O2"), ("unoptimized", "-O0")]);
    let summary = corpus.run("run in --no-cache", 0).stdout;
    assert!(
        summary.contains("For 2 of 4 functions, the function is optnone") && summary.contains("-disable-llvm-passes")
    );
    assert!(summary.contains("For 2 of 4 candidates, the function was compiled without AVX2. Add `--target-cpu"));
    assert_eq!(report(&corpus, "--target-cpu x86-64-v3")["loops"]["avx2"], 1);
    assert_eq!(report(&corpus, "-O2")["advice"].as_array().unwrap().len(), 2);
    assert_eq!(report(&compiled(&[("ready", "-O2 -march=x86-64-v3")]), "-O2")["advice"], json!([]));
}

#[test]
fn llvm_reads_the_remarks() {
    let corpus = compiled(&[("a", "-O2 -mavx2")]);
    corpus.run("opt -O2 in/a.bc -disable-output -pass-remarks-output=one.yaml", 0);
    corpus.write("report.json", report(&corpus, "--pass-remarks-output all.yaml").to_string());
    let [one, all] = ["one.yaml", "all.yaml"].map(|name| corpus.text(name));
    assert!(one == all && all == corpus.run("export remarks report.json", 0).stdout);
    assert!(one.contains("{ File: 'it''s.c', Line: 3, Column:") && one.contains("Bits:            '256'"), "{one}");
    let counts = corpus.shell("llvm-remarkutil-22 count --parser=yaml --group-by=function one.yaml");
    assert_eq!(counts, "Function,Count\nadd,1\nwalk,1\n");
}
