//! Jobs from submission to removal.

use irmill_daemon::report::snapshot::{JobState, Scope};
use serde_json::{Value, json};

use crate::harness::{Scratch, eventually, module};

#[test]
fn a_job_gives_what_run_gives() {
    let scratch = Scratch::with_modules(12);
    scratch.write("in/bad.ll", "define");
    scratch.write("lean.toml", "passes = 'scalar'\ndisable = ['sroa']");
    scratch.run("pack in -o in.irm", 1);
    let _daemon = scratch.daemon("-j 2");
    let cases = [("in", "folder", 1), ("in -S --config lean.toml", "text", 1), ("in.irm -j 1 --verify", "out.irm", 0)];
    for (arguments, output, status) in cases {
        let wanted = scratch.report(&format!("run {arguments} -o run/{output} --no-cache"), status);
        let id = scratch.submit(&format!("{arguments} -o job/{output}"));
        for report in [scratch.report(&format!("wait {id}"), status), scratch.report(&format!("report {id}"), 0)] {
            assert_eq!((report.modules, report.fresh, &report.loops), (wanted.modules, wanted.fresh, &wanted.loops));
            assert_eq!((&report.pipeline, json!(report.failed)), (&wanted.pipeline, json!(wanted.failed)));
        }
    }
    assert!(scratch.files("job") == scratch.files("run"));
    let jobs: Value = serde_json::from_str(&scratch.run("jobs --json", 0).stdout).unwrap();
    let first = ["id", "state", "modules", "modules_done", "modules_failed"].map(|key| &jobs[0][key]);
    assert_eq!(json!(first), json!([1, "done", 13, 13, 1]));
    assert!(scratch.run("jobs", 0).stdout.contains("in → job/text (lean.toml)"));
}

#[test]
fn what_run_refuses_is_refused_at_submission() {
    let scratch = Scratch::with_modules(2);
    scratch.pipe("pipe.ll");
    let mut daemon = scratch.daemon("");
    scratch.run("submit missing", 2).tells("missing: No such file");
    scratch.run("submit in --passes srao", 2).tells("did you mean `sroa`");
    scratch.run("submit in -S -o in", 2).tells("would replace this input");
    for streams in ["in -o -", "/dev/stdin", "pipe.ll"] {
        scratch.run(&format!("submit {streams}"), 2).tells("not on pipes");
    }
    scratch.run("wait 7", 2).tells("there is no job 7");
    assert_eq!(daemon.client.jobs().unwrap(), []);
}

#[test]
fn priority_decides_and_equals_take_turns() {
    let scratch = Scratch::with_modules(30);
    scratch.write("one.ll", module(0, 1));
    scratch.pipe("gate/one.bc");
    let mut daemon = scratch.daemon("-j 1");
    scratch.submit("one.ll -o gate");
    scratch.await_flight();
    let jobs = ["in --priority -1", "in", "one.ll", "in"].map(|job| scratch.submit(&format!("{job} --no-cache")));
    scratch.run(&format!("priority {} 5", jobs[3]), 0);
    assert_eq!(daemon.job(jobs[0]).state, JobState::Queued);
    scratch.read("gate/one.bc");
    let [low, large, small, high] = jobs.map(|id| {
        let spans = scratch.report(&format!("wait {id}"), 0).spans;
        spans.iter().map(|span| span.start).collect::<Vec<_>>()
    });
    assert!(high[29] < large[0] && high[29] < small[0] && large[29] < low[0]);
    assert!(small[0] < large[1], "the small job waits for one module at most");
}

#[test]
fn jobs_are_paused_resumed_cancelled_and_removed() {
    let scratch = Scratch::with_modules(6);
    scratch.pipe("out/m0.bc");
    let mut daemon = scratch.daemon("-j 1");
    let paused = scratch.submit("in -o out");
    scratch.await_flight();
    scratch.run(&format!("pause {paused}"), 0).tells("is paused");
    scratch.read("out/m0.bc");
    let later = scratch.submit("in --priority -1");
    scratch.run(&format!("wait {later}"), 0);
    assert_eq!(scratch.report(&format!("report {paused}"), 0).modules, 1);

    let cancelled = scratch.submit("in -o gone/out.irm --paused");
    scratch.run(&format!("remove {cancelled}"), 2).tells("irmill cancel");
    scratch.run(&format!("cancel {cancelled} {later}"), 1).tells("is cancelled").tells("has already ended");
    scratch.run(&format!("wait {cancelled}"), 2).tells("was cancelled after 0 of 6");
    assert!(scratch.files("gone").is_empty());

    std::fs::remove_file(scratch.path("out/m0.bc")).unwrap();
    drop(daemon);
    daemon = scratch.daemon("-j 1");
    let states = [paused, later, cancelled].map(|id| daemon.job(id).state);
    assert_eq!(states, [JobState::Paused, JobState::Done, JobState::Cancelled]);
    assert_eq!(daemon.snapshot().report.modules, 6, "the output that went missing is not counted as done");
    scratch.run(&format!("resume {paused}"), 0);
    scratch.run(&format!("wait {paused}"), 0);
    assert_eq!((scratch.files("out").len(), daemon.snapshot().report.modules), (6, 6));

    scratch.run(&format!("remove {later}"), 0);
    assert_eq!(daemon.snapshot().report.modules, 6);
    scratch.run("clean", 0).tells("Removed 2 jobs");
    assert!(daemon.client.jobs().unwrap().is_empty() && scratch.submit("in") > cancelled);
}

#[test]
fn the_memory_budget_holds_a_module_back() {
    let scratch = Scratch::with_modules(4);
    scratch.pipe("out/m0.bc");
    let mut daemon = scratch.daemon("-j 2 --memory-budget 1K");
    let id = scratch.submit("in -o out");
    let snapshot = eventually(|| Some(daemon.snapshot()).filter(|snapshot| snapshot.system.unwrap().holding_back));
    let in_work = snapshot.workers.iter().filter(|worker| worker.activity.is_some()).count();
    assert_eq!((in_work, snapshot.system.unwrap().memory_budget), (1, 1024));
    scratch.read("out/m0.bc");
    assert_eq!(scratch.report(&format!("wait {id}"), 0).modules, 4);
}

#[test]
fn a_snapshot_places_missed_loops_at_their_source_lines() {
    let scratch = Scratch::with_modules(0);
    scratch.write("walk.c", "void visit(int);\nvoid walk(int n) {\n  for (int i = 0; i < n; i++)\n    visit(i);\n}\n");
    let flags = "-O2 -g -Xclang -disable-llvm-passes -emit-llvm -c walk.c".split(' ');
    assert!(scratch.program("clang-22").args(flags).status().unwrap().success());
    let mut daemon = scratch.daemon("");
    for is_cached in [false, true] {
        let id = scratch.submit("walk.bc");
        daemon.client.wait(id).unwrap();
        let report =
            daemon.client.snapshot(Scope { job: Some(id), sites: true, spans: true, comparison: true }).unwrap().report;
        let sites = report.hit_rates.modules["walk"].candidates();
        let sites: Vec<_> = sites.map(|(function, site)| (&function.function, &site.file, site.line)).collect();
        assert_eq!(json!(sites), json!([["walk", "walk.c", 3]]));
        assert_eq!((report.spans[0].cached, report.slowest.is_empty()), (is_cached, is_cached));
        assert!(report.passes.iter().all(|pass| pass.times.histogram().len() == if is_cached { 0 } else { pass.runs }));
    }
    let brief = daemon.snapshot();
    assert!(brief.report.hit_rates.modules.is_empty() && brief.report.spans.is_empty());
    assert!(brief.report.loops.candidates == 1 && brief.system.unwrap().memory > 0);
}
