//! Full disks and inputs that change fail their own job, and no other.

use std::fs::{self, File};

use crate::harness::{IRMILL, Scratch, eventually, module};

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

#[test]
fn a_torn_page_of_the_job_store_is_harmless_or_named() {
    let scratch = Scratch::with_modules(2).with("RUST_BACKTRACE", "0");
    let daemon = scratch.daemon("-j 1");
    scratch.shell("irmill submit in --paused; irmill wait $(irmill submit in); irmill daemon stop");
    drop(daemon);
    let (whole, mut refused) = (scratch.read("home/jobs.redb"), 0);
    let pages = whole.chunks(4096).enumerate().filter(|(_, page)| page.iter().any(|&byte| byte != 0));
    for (page, _) in pages.take(24) {
        let mut torn = whole.clone();
        torn[page * 4096..][..4096].fill(0);
        scratch.write("home/jobs.redb", torn);
        let said = scratch.shell("if irmill daemon -d -j1 2>&1; then irmill report 2; irmill daemon stop; fi");
        assert!(said.contains("move the file away") != said.contains("Optimized 2 modules"), "{said}");
        refused += usize::from(said.contains("move the file away"));
    }
    assert!(refused > 0 && !scratch.text("home/daemon.log").contains("panicked"));
}

#[test]
fn a_missing_temporary_folder_fails_the_job_and_keeps_the_archive() {
    let scratch = Scratch::with_modules(2).with("TMPDIR", "/nowhere");
    scratch.write("cat.toml", "command = ['cat']");
    scratch.write("out.irm", "before");
    let _daemon = scratch.daemon("");
    let arguments = "in --config cat.toml -o out.irm";
    for line in [format!("wait {}", scratch.submit(arguments)), format!("run {arguments}")] {
        scratch.run(&line, 2).tells("the temporary folder /nowhere cannot be used");
    }
    assert_eq!(scratch.text("out.irm"), "before");
}

#[test]
fn jobs_that_wait_hold_no_descriptor() {
    let scratch = Scratch::with_modules(2);
    scratch.shell("irmill pack in -o in.irm; tar czf in.tgz in");
    let start = || {
        let mut limited = scratch.program("bash");
        limited.args(["-c", "ulimit -n 48; exec \"$0\" daemon -j1", IRMILL]);
        scratch.serve(limited)
    };
    let daemon = start();
    let submit =
        |job: usize| scratch.submit(&format!("in.{} -o out/{job}.irm --paused", ["irm", "tgz"][job % 2])).to_string();
    let jobs: Vec<_> = (0..60).map(submit).collect();
    drop(daemon);
    let _daemon = start();
    scratch.run(&format!("resume {}", jobs.join(" ")), 0);
    jobs.iter().for_each(|job| _ = scratch.run(&format!("wait {job}"), 0));
    assert_eq!(scratch.files("out").len(), 60);
}

#[test]
fn cancelling_ends_an_outside_optimizer() {
    let scratch = Scratch::with_modules(1);
    scratch.write("slow.toml", "command = ['sh', '-c', 'touch began; exec sleep 9999']\ntimeout = 9999");
    let mut daemon = scratch.daemon("-j 1");
    for line in ["submit in --config slow.toml", "compare in --base slow.toml --new slow.toml --submit"] {
        let id = scratch.run(line, 0).stdout.trim().parse().unwrap();
        eventually(|| fs::remove_file(scratch.path("began")).ok());
        scratch.run(&format!("cancel {id}"), 0);
        assert_eq!(daemon.client.wait(id).unwrap().state.to_string(), "cancelled");
    }
}

#[test]
fn a_second_daemon_is_refused_even_without_the_lock_file() {
    let scratch = Scratch::with_modules(0);
    let _daemon = scratch.daemon("");
    fs::remove_file(scratch.path("home/daemon.lock")).unwrap();
    scratch.run("daemon", 2).tells("a daemon already runs here");
    scratch.run("jobs", 0);
}
