//! Series, `history` and `bench`.

use serde_json::{Value, json};

use crate::harness::{Process, SAMPLE, Scratch, module};

fn history(scratch: &Scratch, series: &str) -> Value {
    scratch.run(&format!("history {series} --json"), 0).json()
}

fn each(list: &Value, key: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[test]
fn a_step_is_found_and_explained_and_a_new_corpus_is_none() {
    let scratch = Scratch::with_modules(3);
    let record =
        |label: &str, passes: &str| scratch.report(&format!("run in --series s --label {label} --passes {passes}"), 0);
    let first = record("a", "sroa");
    assert_eq!(record("b", "sroa").cached.modules, 0);
    scratch.run("history s --check", 0);
    record("c", "dce");
    let told = scratch.run("history s --check", 1).stdout;
    assert!(
        ["Worse at c: instructions", "project  m0", "pass     sroa", "function f"]
            .iter()
            .all(|text| told.contains(text)),
        "{told}"
    );
    scratch.write("in/m1.ll", module(77, 2));
    record("=d", "sroa");
    scratch.run("history s --check", 0);

    let all = history(&scratch, "s");
    assert_eq!(all["points"][0]["instructions_out"], first.instructions_out);
    assert_eq!(all["points"][0]["work"], first.passes[0].work);
    assert!(first.passes[0].work > 0 && all["points"][1]["seconds"].as_f64() > Some(0.0));
    assert!(
        each(&all["steps"], "label").iter().all(|label| label == "c")
            && all["steps"][0]["metric"] == "instructions_out"
    );
    assert_eq!(all["corpus_changes"], json!(["=d"]));
    assert!(scratch.run("history s --csv", 0).stdout.lines().last().unwrap().starts_with("'=d,"));
}

#[test]
fn points_are_written_at_once_and_carried_elsewhere() {
    let scratch = Scratch::with_modules(2);
    let _daemon = scratch.daemon("-j1");
    scratch.write("cat.toml", "command = ['cat']");
    let runs = [0, 1, 2]
        .map(|index| Process::start(&mut scratch.command(&format!("run in --series ../a.b --label r{index}"))));
    let id = scratch.submit("in --config cat.toml --series ../a.b --label job");
    scratch.run(&format!("wait {id}"), 0);
    assert!(runs.into_iter().all(|mut run| run.ended().success()));
    let listed = scratch.run("jobs", 0).stdout;
    assert!(listed.contains("job: in") && listed.contains("instructions, 0 AVX2 loops"), "{listed}");
    scratch.run("clean", 0);
    assert_eq!(scratch.run("history --json", 0).json()["series"][0]["name"], "../a.b");
    let exported = scratch.run("history ../a.b --export", 0);
    assert!(
        each(&exported.json()["points"], "details")
            .iter()
            .filter(|details| details["projects"]["m0"].is_object())
            .count()
            == 4
    );

    scratch.write("points.json", &exported.bytes);
    (0..2).for_each(|_| _ = scratch.run("history copy --import points.json", 0));
    assert_eq!(history(&scratch, "copy")["points"], history(&scratch, "../a.b")["points"]);
    scratch.shell("printf '{\"format\": 1, \"id' >> home/series/copy/points.jsonl; irmill history copy --remove job");
    assert_eq!(scratch.run("history copy --json", 0).tells("1 record").json()["points"].as_array().unwrap().len(), 3);
    scratch.run("history copy --remove job", 2).tells("no point has");
    scratch.run("history copy --import cat.toml", 2).tells("not an exported series");
    scratch.run("history copy --remove-all", 0);
    scratch.run("history copy", 2).tells("there is no series");
}

#[test]
fn a_bench_ranks_pipelines_and_outside_optimizers() {
    let scratch = Scratch::new();
    scratch.shell(&format!("mkdir in; cp '{SAMPLE}/image.bc' in; echo \"command = ['cat']\" > 'a&b.toml'"));
    let line = "bench in --with -O2 --with a&b.toml --with sroa --repeats 2";
    let ran = scratch.run(&format!("{line} --json --svg plot.svg"), 0);
    let (found, run) = (ran.json()["configurations"].clone(), scratch.report("run in", 0));
    assert_eq!(each(&found, "name"), ["-O2", "a&b.toml", "sroa"]);
    assert_eq!(each(&found, "instructions_out")[..2], [run.instructions_out, run.instructions_in]);
    assert_eq!(each(&found, "avx2_loops"), [run.loops.avx2, 0, 0]);
    assert!(
        found[1]["cost_change_percent"].as_f64() > Some(10.0)
            && found[0]["interval"].is_array()
            && found[1]["p50_microseconds"].is_null()
    );
    assert!(scratch.text("plot.svg").contains("2. a&amp;b.toml"));
    scratch.write("bench.json", &ran.bytes);
    assert!(scratch.run("bench --from bench.json --markdown", 0).stdout.contains("| `a&b.toml` |"));
    scratch.run("bench --from bench.json --svg bench.json", 2).tells("would replace");

    let _daemon = scratch.daemon("-j1");
    scratch.run(&format!("{line} --submit"), 0);
    assert_eq!(
        each(&scratch.run("wait 1 --json", 0).json()["configurations"], "instructions_out"),
        each(&found, "instructions_out")
    );
    scratch.run("compare in --base sroa --new sroa --submit", 0);
    scratch.run("wait 2", 0);
    let listed = scratch.run("jobs", 0).stdout;
    assert!(listed.contains("fastest: ") && listed.contains(": unchanged"), "{listed}");
}

#[test]
fn all_jobs_count_a_corpus_once() {
    let scratch = Scratch::with_modules(3);
    let mut daemon = scratch.daemon("-j1");
    for arguments in ["in --passes dce", "in --passes sroa", "in/deep --passes sroa"] {
        scratch.run(&format!("wait {}", scratch.submit(arguments)), 0);
    }
    let sum = daemon.snapshot().report;
    assert_eq!((sum.modules, &*sum.pipeline), (4, "sroa"));
}
