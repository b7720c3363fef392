//! Files of each stored format, which every release must open. `tui/tests/fixtures/README.md` describes them.

use serde_json::Value;

use crate::harness::Scratch;

fn scratch() -> Scratch {
    let scratch = Scratch::new().with("fixture", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1"));
    scratch.shell(r#"cp -R "$fixture"/* .; mkdir -m 700 home; gzip -d <jobs.redb.gz >home/jobs.redb"#);
    scratch
}

fn saved(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_slice(&scratch.read(name)).unwrap()
}

/// A later release may add keys, and reading a number may move its last digit.
#[track_caller]
fn assert_holds(found: &Value, wanted: &Value, place: &str) {
    match (found, wanted) {
        (Value::Object(_), Value::Object(wanted)) => {
            wanted.iter().for_each(|(key, wanted)| assert_holds(&found[key], wanted, &format!("{place}.{key}")));
        }
        (Value::Array(found), Value::Array(wanted)) if found.len() == wanted.len() => {
            found.iter().zip(wanted).for_each(|(found, wanted)| assert_holds(found, wanted, &format!("{place}[]")));
        }
        _ => match found.as_f64().zip(wanted.as_f64().filter(|_| wanted.is_f64())) {
            Some((found, wanted)) => assert!((found - wanted).abs() <= 1e-12 * wanted.abs(), "{place}: {found}"),
            None => assert_eq!(found, wanted, "{place}"),
        },
    }
}

#[test]
fn an_archive_holds_the_modules_that_were_packed() {
    let scratch = scratch();
    scratch.run("unpack sample.irm -S -o unpacked", 0);
    scratch.run("run sample --passes no-op-module -S -o read", 0);
    assert!(scratch.files("read").len() == 4 && scratch.files("unpacked") == scratch.files("read"));

    scratch.run("pack sample -o today.irm", 0);
    let [listed, wanted] = ["sample", "today"].map(|name| {
        let rows = scratch.run(&format!("ls {name}.irm --json"), 0).json();
        Vec::from_iter(
            rows.as_array()
                .unwrap()
                .iter()
                .map(|row| ["module", "functions", "instructions"].map(|key| row[key].clone())),
        )
    });
    assert_eq!(listed, wanted);
    assert_eq!(scratch.report("run sample.irm --verify", 0).fresh.modules, 4);
}

#[test]
fn a_packed_archive_holds_the_modules_that_were_optimized() {
    let scratch = Scratch::new().with("fixture", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-2"));
    scratch.shell(r#"cp -R "$fixture"/* ."#);
    scratch.run("unpack five.irm -S -o unpacked", 0);
    scratch.run("run five --passes no-op-module -S -o read", 0);
    assert!(scratch.files("read").len() == 4 && scratch.files("unpacked") == scratch.files("read"));
}

#[test]
fn a_report_and_a_comparison_are_read_whole() {
    let scratch = scratch();
    for (line, file) in
        [("export json report.json", "report.json"), ("compare --from comparison.json --json", "comparison.json")]
    {
        assert_holds(&scratch.run(line, 0).json(), &saved(&scratch, file), file);
    }
}

#[test]
fn a_job_store_keeps_its_jobs_and_their_reports() {
    let scratch = scratch();
    let _daemon = scratch.daemon("-j1");
    assert_holds(&scratch.run("wait 1 --json", 0).json(), &saved(&scratch, "report.json"), "job 1");
    assert_holds(&scratch.run("wait 2 --json", 0).json(), &saved(&scratch, "comparison.json"), "job 2");

    // The paused job is taken up again, as far as finding that the first of its stored inputs is gone.
    let (jobs, mut wanted) = (scratch.run("jobs --json", 0).json(), saved(&scratch, "jobs.json"));
    assert!(jobs[3]["error"].as_str().unwrap().contains("sample/scanner.ll: this input was"), "{}", jobs[3]);
    (wanted[3]["state"], wanted[3]["error"]) = ("failed".into(), jobs[3]["error"].clone());
    assert_holds(&jobs, &wanted, "jobs");
    assert_eq!(scratch.submit("sample --paused"), 5);
}
