//! Full disks and inputs that change fail their own job, and no other.

use std::fs::{self, File};

use crate::harness::{IRMILL, Scratch, module};

#[test]
fn a_changed_or_removed_input_fails_its_job() {
    let scratch = Scratch::with_modules(2);
    for restarts in [false, true] {
        scratch.write("changed.ll", module(1, 1));
        scratch.write("removed.ll", module(1, 1));
        scratch.run("pack in -o cut.irm", 0);
        let mut daemon = scratch.daemon("");
        let jobs = ["changed.ll", "removed.ll", "cut.irm", "in"];
        let [changed, removed, cut, sound] =
            jobs.map(|input| scratch.submit(&format!("{input} --paused -o out/{input}.irm")));
        scratch.write("changed.ll", module(10, 1));
        fs::remove_file(scratch.path("removed.ll")).unwrap();
        File::options().write(true).open(scratch.path("cut.irm")).unwrap().set_len(100).unwrap();
        if restarts {
            drop(daemon);
            daemon = scratch.daemon("");
        }
        scratch.run(&format!("resume {changed} {removed} {cut} {sound}"), i32::from(restarts));
        scratch.run(&format!("wait {changed}"), 2).tells("changed.ll: this input was changed");
        scratch.run(&format!("wait {removed}"), 2).tells("removed.ll: this input was removed");
        scratch.run(&format!("wait {cut}"), 2).tells("cut.irm: this input was changed");
        assert_eq!(daemon.client.wait(sound).unwrap().error, None);
        assert_eq!(scratch.files("out").len(), 1);
    }
}

#[test]
fn a_full_disk_fails_the_job_that_writes_to_it() {
    let scratch = Scratch::with_modules(4);
    let _daemon = scratch.daemon("");
    for (output, file) in [("out", "out/m1.bc"), ("out.irm", "out.irm")] {
        std::os::unix::fs::symlink("/dev/full", scratch.place(file)).unwrap();
        let id = scratch.submit(&format!("in -o {output}"));
        scratch.run(&format!("wait {id}"), 2).tells(&format!("{file}: No space left on device"));
        scratch.run(&format!("run in -o {output}"), 2).tells("No space left on device");
    }
    scratch.run(&format!("wait {}", scratch.submit("in -o elsewhere")), 0);
}

#[test]
fn a_job_store_that_cannot_grow_fails_a_job_and_recovers() {
    let scratch = Scratch::with_modules(1);
    // Its name is kept with the module's progress.
    scratch.write("long.ll", format!("define void @{}() {{\n  ret void\n}}", "f".repeat(6 << 20)));
    let mut limited = scratch.program("bash");
    limited.args(["-c", "ulimit -f 4096; exec \"$0\" daemon", IRMILL]);
    let _daemon = scratch.serve(limited);
    let id = scratch.submit("long.ll --no-cache");
    scratch.run(&format!("wait {id}"), 2).tells("jobs.redb").tells("File too large");
    scratch.run(&format!("wait {}", scratch.submit("in")), 0);
}

#[test]
fn a_damaged_job_store_is_named() {
    let scratch = Scratch::with_modules(0);
    scratch.write("home/jobs.redb", "not a database");
    for line in ["daemon", "daemon --detach"] {
        scratch.run(line, 2).tells("jobs.redb").tells("move the file away");
    }
}
