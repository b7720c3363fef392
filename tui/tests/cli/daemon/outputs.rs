//! No command loses what was there before it, or leaves anything behind.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use crate::harness::{IRMILL, Process, Scratch, eventually, module, signal};

#[test]
fn an_archive_stays_when_every_module_fails() {
    let scratch = Scratch::with_modules(1);
    scratch.write("bad.ll", "define");
    scratch.write("out/g.irm", "before");
    let (before, _daemon) = (scratch.files("out"), scratch.daemon(""));
    scratch.run("pack bad.ll -o out/g.irm", 1).tells("Nothing written");
    for line in ["run bad.ll -o out/g.irm".into(), format!("wait {}", scratch.submit("bad.ll -o out/g.irm"))] {
        assert!(scratch.run(&line, 1).stdout.contains("nothing written: every module failed"));
    }
    assert_eq!(scratch.files("out"), before);
    assert_eq!(scratch.run("pack bad.ll -o -", 1).stdout, "");
}

#[test]
fn an_output_folder_below_an_input_is_not_searched() {
    let scratch = Scratch::with_modules(3);
    let _daemon = scratch.daemon("");
    for line in ["run in -o in/out", "run in -o in/out", "run in -S -o in/out", "run in -S -o ./in/out/"] {
        assert_eq!(scratch.report(line, 0).modules, 3);
    }
    assert_eq!(scratch.report(&format!("wait {}", scratch.submit("in -o in/out")), 0).modules, 3);
}

#[test]
fn an_export_spares_its_report() {
    let scratch = Scratch::with_modules(1);
    let report = scratch.run("run in --json", 0).stdout;
    scratch.write("r.json", &report);
    scratch.run("export trace r.json -o ./r.json", 2).tells("would replace this input");
    assert_eq!(scratch.read("r.json"), report.as_bytes());
}

#[test]
fn an_output_that_comes_to_lead_to_the_inputs_fails_its_job() {
    for restarts in [false, true] {
        let scratch = Scratch::with_modules(3);
        let (before, mut daemon) = (scratch.files("in"), scratch.daemon(""));
        let id = scratch.submit("in -S -o out --paused");
        fs::remove_dir(scratch.path("out")).unwrap();
        symlink("in", scratch.path("out")).unwrap();
        if restarts {
            drop(daemon);
            daemon = scratch.daemon("");
        } else {
            scratch.run(&format!("resume {id}"), 0);
        }
        assert!(daemon.client.wait(id).unwrap().error.unwrap().contains("would replace this input"));
        assert!(scratch.files("in") == before);
    }
}

#[test]
fn one_unfinished_job_at_most_names_an_archive() {
    let scratch = Scratch::with_modules(1);
    let _daemon = scratch.daemon("");
    let id = scratch.submit("in -o a.irm --paused");
    symlink("a.irm", scratch.path("link.irm")).unwrap();
    for output in ["a.irm", "new/../a.irm", "link.irm"] {
        scratch.run(&format!("submit in -o {output}"), 2).tells("job 1 will write this archive");
    }
    scratch.run(&format!("cancel {id}"), 0);
    scratch.run(&format!("wait {}", scratch.submit("in -o link.irm")), 0);
    assert!(scratch.path("link.irm").is_symlink() && scratch.path("a.irm").is_file());
}

#[test]
fn standard_output_gets_only_the_archive_by_any_name() {
    let scratch = Scratch::with_modules(2);
    scratch.run("run in -o a.irm", 0);
    symlink("/dev/stdout", scratch.path("link")).unwrap();
    for name in ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link"] {
        assert!(
            scratch.command(&format!("run in -o {name}")).output().unwrap().stdout == scratch.read("a.irm"),
            "{name}"
        );
    }
}

#[test]
fn printing_passes_go_by_module() {
    let scratch = Scratch::with_modules(6);
    let [one, four] =
        [1, 4].map(|jobs| scratch.run(&format!("run in --passes print<scalar-evolution> -j {jobs}"), 0).stderr);
    let headings: Vec<_> = one.lines().filter(|line| line.starts_with("Module `")).collect();
    assert!(headings.len() == 6 && headings.is_sorted(), "{one}");
    assert_eq!(one, four);
}

#[test]
fn a_name_that_ends_in_a_dot_is_no_duplicate() {
    let scratch = Scratch::with_modules(0);
    ["n/sub.ll", "n/sub/..ll"].iter().for_each(|name| scratch.write(name, module(0, 1)));
    scratch.run("run n", 1).tells("cannot have this name");
}

#[test]
fn a_hangup_removes_the_temporary_files_unless_it_is_ignored() {
    for is_ignored in [false, true] {
        let scratch = Scratch::with_modules(0);
        scratch.pipe("slow.ll");
        let handling = if is_ignored { "--ignore-signal=HUP" } else { "--default-signal=HUP" };
        let mut run =
            Process::start(scratch.program("env").args([handling, IRMILL, "run", "slow.ll", "-o", "out/a.irm"]));
        eventually(|| (!scratch.files("out").is_empty()).then_some(()));
        signal(run.0.id(), Signal::HUP);
        if is_ignored {
            scratch.write("slow.ll", module(0, 1));
        }
        assert_eq!(run.ended().signal(), (!is_ignored).then_some(Signal::HUP.as_raw()));
        assert_eq!(scratch.files("out").len(), usize::from(is_ignored));
    }
}

#[test]
fn a_limit_on_file_sizes_fails_the_write() {
    let scratch = Scratch::with_modules(1);
    let output =
        scratch.program("bash").args(["-c", "ulimit -f 1; exec \"$0\" run in -S -o out", IRMILL]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(str::from_utf8(&output.stderr).unwrap().contains("File too large"));
    assert!(scratch.files("out").is_empty());
}
