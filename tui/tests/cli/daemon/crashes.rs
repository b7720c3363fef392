//! Daemons and runs that are killed.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use irmill_daemon::report::snapshot::{JobId, JobState};
use rustix::process::Signal;

use crate::harness::{Daemon, IRMILL, Process, Scratch, eventually, module, signal};

#[test]
fn fifty_kills_change_no_byte_and_redo_no_finished_module() {
    const MODULES: u64 = 120;
    let scratch = Scratch::with_modules(MODULES as usize);
    scratch.write("in/bad.ll", "define");
    scratch.run("pack in -o in.irm", 1);
    let kinds = [("in --no-cache", ""), ("in --no-cache", ".irm"), ("in.irm", ".irm"), ("in.irm --no-cache", "")];
    let wanted = [0, 1, 2, 3].map(|kind| {
        let (arguments, extension) = kinds[kind];
        let input = arguments.split(' ').next().unwrap();
        scratch.report(&format!("run {input} --no-cache -o run/{kind}{extension}"), i32::from(input == "in"))
    });
    let identity =
        |name: &str| fs::metadata(scratch.path(name)).map(|file| (file.ino(), file.modified().unwrap())).ok();

    let mut random = fastrand::Rng::with_seed(9);
    // Each job's output, kind and modules seen done; and each finished file as it was first seen.
    let (mut jobs, mut finished) = (BTreeMap::<JobId, (String, usize, u64)>::new(), BTreeMap::new());
    for kill in 0..50 {
        if kill % 5 == 0 {
            let _starting = Process::start(&mut scratch.command("daemon -j 2"));
            std::thread::sleep(Duration::from_micros(random.u64(..15_000)));
            continue;
        }
        let mut daemon = scratch.daemon("-j 2");
        let listed = daemon.client.jobs().unwrap();
        assert!(listed.iter().map(|job| &job.id).eq(jobs.keys()));
        assert!(listed.iter().all(|job| job.modules_done >= jobs[&job.id].2), "{listed:?} after {jobs:?}");
        for _ in listed.iter().filter(|job| !job.state.has_ended()).count()..2 {
            let kind = jobs.len() % kinds.len();
            let output = format!("job/{}{}", jobs.len(), kinds[kind].1);
            jobs.insert(scratch.submit(&format!("{} -o {output}", kinds[kind].0)), (output, kind, 0));
        }
        std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
        for job in listed.iter().filter(|job| !job.state.has_ended()) {
            let (report, (output, _, done)) = (daemon.client.report(job.id).unwrap(), jobs.get_mut(&job.id).unwrap());
            *done = report.modules;
            for name in report.spans.iter().map(|span| format!("{output}/{}.bc", span.module)) {
                finished.entry(name).or_insert_with_key(|name| identity(name));
            }
        }
    }

    let mut daemon = scratch.daemon("-j 2");
    for (&id, (output, kind, _)) in &jobs {
        assert_eq!(daemon.client.wait(id).unwrap().state, JobState::Done);
        let (report, wanted) = (daemon.client.report(id).unwrap(), &wanted[*kind]);
        assert_eq!((report.modules, report.failed.len()), (wanted.modules, wanted.failed.len()));
        assert_eq!((report.instructions_out, &report.loops), (wanted.instructions_out, &wanted.loops));
        assert!(scratch.files(output) == scratch.files(&format!("run/{kind}{}", kinds[*kind].1)), "{output}");
    }
    assert!(finished.iter().all(|(name, first)| identity(name) == *first), "a finished module was written again");
    assert_eq!(fs::read_dir(scratch.path("job")).unwrap().count(), jobs.len(), "a temporary file is left");
    eventually(|| (fs::read_dir(scratch.path("home/spool")).unwrap().count() == 0).then_some(()));
}

/// Submits `in`, and kills two daemons while they have `m0` in hand. The third is returned.
fn after_two_deaths(scratch: &Scratch) -> Daemon {
    scratch.pipe("out/m0.bc");
    for death in 0..2 {
        let _daemon = scratch.daemon("-j 1");
        if death == 0 {
            scratch.submit("in -o out --no-cache");
        }
        scratch.await_flight();
    }
    fs::remove_file(scratch.path("out/m0.bc")).unwrap();
    scratch.daemon("-j 1")
}

#[test]
fn a_module_in_flight_at_two_deaths_gets_a_child() {
    let scratch = Scratch::with_modules(3);
    let _daemon = after_two_deaths(&scratch);
    assert_eq!(scratch.report("wait 1", 0).isolated, 1);
    scratch.run("run in -o wanted", 0);
    assert!(scratch.files("out") == scratch.files("wanted"));
}

/// An optimizer that sends this signal to the process that runs it, on each module that has `@fatal`.
fn with_fatal_modules(signal: &str) -> Scratch {
    let scratch = Scratch::with_modules(5);
    ["in/one.ll", "in/two.ll"].iter().for_each(|name| scratch.write(name, module(9, 3) + "@fatal = global i8 0"));
    // Other threads run on until a signal is taken, so a fatal module must not be answered.
    let fatal = format!("kill -{signal} $PPID; sleep 1");
    let script = format!("cat >$$.bc; if grep -q fatal $$.bc; then {fatal}; else cat $$.bc; fi; rm $$.bc");
    scratch.write("fatal.toml", format!("command = ['sh', '-c', '{script}']"));
    scratch
}

#[test]
fn a_module_that_kills_its_process_fails_alone() {
    for signal in ["KILL", "ABRT"] {
        let scratch = with_fatal_modules(signal);
        scratch.shell("tar czf in.tgz -C in .; irmill pack in -o in.irm");
        let mut daemon = scratch.daemon("-j 2");
        let job = scratch.submit("in --config fatal.toml -o out/job.irm");
        let runs =
            ["in", "in.tgz", "in.irm"].map(|input| format!("run {input} --config fatal.toml -o out/{input}.irm"));
        for line in [format!("wait {job}")].iter().chain(&runs) {
            let failed = scratch.report(line, 1).failed;
            assert_eq!(Vec::from_iter(failed.iter().map(|failed| &failed.module)), ["one", "two"], "{line}");
            assert!(failed[0].reason.cause.contains("crashed or ran out of memory (signal"), "{failed:?}");
        }
        assert_eq!(scratch.files("out").len(), 4, "a temporary file is left");
        assert!(scratch.read("out/job.irm") == scratch.read("out/in.irm"));
        assert_eq!(scratch.run("ls out/in.irm.irm", 0).stdout.lines().count(), 5);
        assert_eq!(daemon.client.hello().unwrap().pid, daemon.pid());
    }
}

#[test]
fn a_module_that_exhausts_memory_fails_alone() {
    let scratch = Scratch::with_modules(3);
    scratch.write("in/huge.ll", String::from_iter((0..1_500_000).map(|index| format!("@{index}=global i8 0\n"))));
    for line in
        ["run in -o out.irm", "pack in -o out.irm", "verify in", "check in in", "compare in --base sroa --new adce"]
    {
        let said = scratch.shell(&format!("ulimit -c 0 -d 200000; irmill {line} -j1 2>&1 >/dev/null || test $? = 1"));
        assert!(said.contains("memory allocation of") && said.contains("(module `huge`)"), "{line}: {said}");
    }
    assert_eq!(scratch.run("ls out.irm", 0).stdout.lines().count(), 3);
}

#[test]
fn sigterm_finishes_the_module_in_work_and_leaves_nothing_behind() {
    let scratch = Scratch::with_modules(5);
    scratch.pipe("out/m0.bc");
    let mut daemon = scratch.daemon("-j 1");
    let waiting = scratch.submit("in -o archive/out.irm --paused");
    let running = scratch.submit("in -o out");
    scratch.await_flight();
    let mut reader = Process::start(
        scratch.program("sh").args(["-c", "while [ -S home/daemon.sock ]; do sleep 0.01; done; exec cat out/m0.bc"]),
    );
    signal(daemon.pid(), Signal::TERM);
    assert!(daemon.process.ended().success() && reader.ended().success());
    assert!(scratch.files("archive").is_empty() && scratch.read("home/in-flight").is_empty());

    fs::remove_file(scratch.path("out/m0.bc")).unwrap();
    let _daemon = scratch.daemon("-j 1");
    scratch.run(&format!("resume {waiting}"), 0);
    assert_eq!([waiting, running].map(|id| scratch.report(&format!("wait {id}"), 0).modules), [5, 5]);
}

#[test]
fn an_interrupted_run_removes_its_temporary_file() {
    let scratch = Scratch::with_modules(2);
    scratch.pipe("endless.ll");
    for interrupt in [Signal::INT, Signal::TERM] {
        // A shell starts a background command with SIGINT ignored, and it would stay so.
        let words = ["--default-signal=INT", IRMILL, "run", "in", "endless.ll", "-o", "out/all.irm"];
        let mut run = Process::start(scratch.program("env").args(words));
        eventually(|| (scratch.files("out").len() == 1).then_some(()));
        signal(run.0.id(), interrupt);
        assert_eq!(run.ended().signal(), Some(interrupt.as_raw()));
        assert!(scratch.files("out").is_empty());
    }
}
