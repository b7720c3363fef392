//! Merging, filtering and verifying archives.

use std::path::PathBuf;

use crate::harness::Scratch;

impl Scratch {
    /// The names that `ls` gives.
    pub fn listed(&self, arguments: &str) -> Vec<String> {
        let rows: Vec<serde_json::Value> =
            serde_json::from_str(&self.run(&format!("ls --json {arguments}"), 0).stdout).unwrap();
        rows.iter().map(|row| row["module"].as_str().unwrap().to_owned()).collect()
    }
}

#[test]
fn merged_shares_have_the_bytes_of_one_run() {
    let scratch = Scratch::with_modules(14);
    scratch.run("run in -o whole.irm", 0);
    scratch.run("run in --include deep -o a.irm", 0);
    scratch.run("run in --exclude deep -o b.irm", 0);
    scratch.run("merge a.irm b.irm --order-of in -o merged.irm", 0).tells("Merged 14 modules");
    assert!(scratch.read("merged.irm") == scratch.read("whole.irm"));

    scratch.run("merge b.irm a.irm -o merged.irm", 0);
    scratch.run("merge a.irm b.irm -o swapped.irm", 0);
    assert!(scratch.read("merged.irm") == scratch.read("swapped.irm"));
    scratch.run("unpack merged.irm -o merged", 0);
    scratch.run("unpack whole.irm -o whole", 0);
    assert!(scratch.files("merged") == scratch.files("whole"));

    scratch.run("merge a.irm whole.irm -o x.irm", 2).tells("named `deep/m11`: one from a.irm and one from whole.irm");
    scratch.run("merge a.irm b.irm -o a.irm", 2).tells("would replace this input");
    scratch.run("merge in/m0.ll -o x.irm", 2).tells("not an irmill archive");
    assert!(!scratch.path("x.irm").exists());
}

#[test]
fn filters_pick_modules_by_name() {
    let scratch = Scratch::with_modules(6);
    scratch.run("pack in -o all.irm", 0);
    assert_eq!(scratch.listed("all.irm --include deep/"), ["deep/m2", "deep/m5"]);
    assert_eq!(scratch.listed("all.irm --include *[2-4] --include m0 --exclude m3"), ["deep/m2", "m0", "m4"]);
    scratch.run("ls all.irm --include [", 2).tells("`[` is not a glob");
    scratch.run("unpack all.irm --exclude m? -o out", 0).tells("Skipped 4 (m0, m1, m3, …): left out by");
    assert_eq!(Vec::from_iter(scratch.files("out").into_keys()), ["deep/m2.bc", "deep/m5.bc"].map(PathBuf::from));
    scratch.run("run all.irm --include none", 2).tells("no modules found; skipped 6");

    let mut daemon = scratch.daemon("-j 1");
    let id = scratch.submit("all.irm --include m* --exclude m0");
    daemon.client.wait(id).unwrap();
    let report = daemon.client.report(id).unwrap();
    assert_eq!((report.modules, report.skipped.0["left out by --include or --exclude"].count), (3, 3));
}

#[test]
fn damaged_modules_are_named_and_the_rest_stay_readable() {
    let scratch = Scratch::with_modules(4);
    scratch.run("pack in -o all.irm", 0);
    assert_eq!(scratch.run("verify all.irm", 0).tells("Verified 4 modules: none damaged").stdout, "");
    // The largest module comes first.
    let mut bytes = scratch.read("all.irm");
    bytes[100] ^= 1;
    scratch.write("all.irm", &bytes);
    assert_eq!(scratch.run("verify all.irm", 1).tells("checksum does not match").stdout, "m0\n");
    let json: serde_json::Value = serde_json::from_str(&scratch.run("verify all.irm --json", 1).stdout).unwrap();
    assert_eq!((&json["modules"], &json["damaged"][0]["module"]), (&4.into(), &"m0".into()));

    scratch.run("merge all.irm -o rest.irm", 2).tells("(module `m0`)");
    scratch.run("merge all.irm --exclude m0 -o rest.irm", 0);
    scratch.run("verify rest.irm", 0).tells("3 modules");
    scratch.write("all.irm", &bytes[..bytes.len() - 1]);
    scratch.run("verify all.irm", 2).tells("cut short");
}
