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
fn the_modules_in_an_output_folder_that_irmill_did_not_write_are_inputs() {
    let scratch = Scratch::with_modules(1);
    scratch.write("in/lib/own.ll", module(1, 1));
    for _ in 0..2 {
        assert_eq!(scratch.report("run in -S -o in/lib", 0).modules, 2);
    }
    scratch.write("in/own.ll", module(2, 1));
    for filter in ["", "--exclude lib", "--shard 1/2", "--shard 2/2"] {
        scratch.run(&format!("run in -S -o in/lib {filter}"), 2).tells("own.ll: the output would replace this input");
    }
    assert_eq!(scratch.text("in/lib/own.ll"), module(1, 1));
}

#[test]
fn no_file_that_is_read_or_written_is_replaced_by_another_output() {
    let scratch = Scratch::with_modules(2);
    scratch.write("c.toml", "passes = 'sroa'");
    scratch.shell("irmill pack in -o a.irm; irmill pack in/m0.ll -o b.irm; mkdir linked; ln -s m0.bc linked/m1.bc");
    let before = scratch.files("");
    let [read, twice] = ["would replace this input", "two outputs would be written"];
    for (line, cause) in [
        ("run in --config c.toml --pass-remarks-output c.toml", read),
        ("run in --exclude m1 --pass-remarks-output in/m1.ll", read),
        ("run in -o x.irm --pass-remarks-output new/../x.irm", twice),
        ("run in -o out --pass-remarks-output out/m1.bc", twice),
        ("run in -o linked", twice),
        ("pack in --include m0 -o in/m1.ll", read),
        ("pack in/m1.ll b.irm --include m1 -o b.irm", read),
        ("unpack a.irm -o linked", twice),
        ("merge b.irm --order-of in -o in/m1.ll", read),
        ("compare in --base c.toml --new adce --show f0 --reproducer c.toml", read),
        ("opt in/m0.ll -o x -pass-remarks-output=x", twice),
        ("opt in/m0.ll -o x -time-trace -pass-remarks-output=x.time-trace", twice),
        ("opt -S -time-trace -time-trace-file=in/m0.ll <in/m0.ll", read),
    ] {
        scratch.run(line, if line.starts_with("opt") { 1 } else { 2 }).tells(cause);
    }
    assert!(scratch.files("") == before);
    assert!(scratch.shell("! irmill run in --json --pass-remarks-output r 2>&1 >r").contains(twice));
}

#[test]
fn jobs_share_a_folder_but_no_file() {
    let scratch = Scratch::with_modules(2);
    let _daemon = scratch.daemon("");
    scratch.submit("in -o out --paused");
    for arguments in ["in/m1.ll -o out", "in -O0 -o in/../out", ". --include in -o out/in/.. --exclude in/m0"] {
        let is_free = arguments.starts_with('.');
        scratch.run(&format!("submit {arguments}"), if is_free { 0 } else { 2 });
    }
    scratch.submit("in -S -o out");
}

#[test]
fn a_job_is_not_done_while_an_output_is_missing_and_can_be_retried() {
    let scratch = Scratch::with_modules(3);
    scratch.pipe("out/m1.bc");
    let mut daemon = scratch.daemon("-j 1");
    let id = scratch.submit("in -o out");
    eventually(|| (daemon.job(id).modules_done == 2).then_some(()));
    fs::remove_file(scratch.path("out/m0.bc")).unwrap();
    scratch.read("out/m1.bc");
    scratch.run(&format!("wait {id}"), 2).tells("m0.bc: this output was removed or changed");
    fs::remove_file(scratch.path("out/m1.bc")).unwrap();
    scratch.shell(&format!("irmill wait $(irmill retry {id})"));
    assert_eq!(scratch.files("out").len(), 3);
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
        scratch.run(&format!("submit in -o {output}"), 2).tells("job 1 will write this file");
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
