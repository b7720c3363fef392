//! The dashboard in a real terminal, and the exports.

mod daemon;
mod exports;
#[expect(dead_code, reason = "only the guard is tried")]
#[path = "../../../src/dashboard/screen.rs"]
mod screen;
mod tmux;

use std::fs;

use tmux::Tmux;

use crate::harness::IRMILL;

/// With `report.json`, the report on `in/`.
fn with_report() -> Tmux {
    let tmux = Tmux::new();
    fs::write(tmux.path("report.json"), tmux.output(IRMILL, "run in --passes five --json", 1).stdout).unwrap();
    tmux
}

#[test]
fn a_run_is_shown_in_every_view_and_then_summed_up() {
    let tmux = Tmux::new();
    tmux.start("./irmill run in --passes five --tui");
    tmux.sees(&["#1 done", "2/2", "1 module failed", "mean", "50.0%", "p99", "steal", "CPU", "memory"]);
    tmux.keys("Right");
    tmux.sees(&["2 of 2 modules (0 cached, 1 failed)"]);
    tmux.keys("l / l i c m Enter");
    tmux.sees(&["licm: time on one function", "!sroa"]);
    tmux.keys("Tab");
    tmux.sees(&["scale(int*, int const*, long)", "walk(int)"]);
    tmux.keys("5 / c a l l Enter Enter");
    tmux.sees(&["walk(int)", "source   loops.cpp:7"]);
    tmux.keys("6");
    tmux.sees(&["vectorization", "inner loops vectorized"]);
    tmux.keys("7");
    tmux.sees(&[r"bad\u{1b}]2;retitled\u{7}", "`%gone` is not defined"]);
    tmux.keys("?");
    tmux.sees(&["Keys"]);
    tmux.keys("q q");
    tmux.sees(&["ready>", "hit rate"]);
    tmux.is_restored(1);
    assert!(!tmux.call(&["display", "-p", "#{pane_title}"]).contains("retitled"));
}

#[test]
fn a_run_goes_on_when_its_dashboard_is_closed() {
    let tmux = Tmux::new();
    // The run cannot end until this test reads the pipe, which is too small for the module.
    fs::write(tmux.path("large.ll"), format!("@text = global [900000 x i8] c\"{}\"\n", "abc".repeat(300_000))).unwrap();
    tmux.output("mkfifo", "pipe", 0);
    tmux.start("./irmill run large.ll -o pipe --tui");
    let mut pipe = fs::File::open(tmux.path("pipe")).unwrap();
    tmux.sees(&["#1 running"]);
    tmux.keys("p");
    tmux.sees(&["#1 paused"]);
    tmux.keys("q");
    tmux.sees(&["The run goes on"]);
    std::io::copy(&mut pipe, &mut std::io::sink()).unwrap();
    tmux.sees(&["Optimized 1 module"]);
    tmux.is_restored(0);
}

#[test]
fn resizing_and_colour() {
    let tmux = with_report();
    let has_colour = || tmux.call(&["capture-pane", "-p", "-e"]).contains("\x1b[38;5;");
    tmux.start("./irmill top report.json");
    tmux.sees(&["Worker time", "q quit", "!Slowest functions"]);
    assert!(has_colour());
    for (size, text) in
        [(["-x160", "-y48"], "Slowest functions"), (["-x20", "-y3"], "Too small"), (["-x80", "-y24"], "AVX2")]
    {
        tmux.call(&["resize-window", size[0], size[1]]);
        tmux.sees(&[text]);
    }
    tmux.keys("q");
    tmux.is_restored(0);
    tmux.start("env NO_COLOR=1 ./irmill top report.json");
    tmux.sees(&["Worker time", "q quit"]);
    assert!(!has_colour());
}

#[test]
fn the_terminal_is_restored_after_each_signal() {
    let tmux = with_report();
    for (signal, status) in [("TERM", 143), ("HUP", 129), ("INT", 130), ("Ctrl-C", 130)] {
        tmux.start("./irmill top report.json");
        tmux.sees(&["Worker time"]);
        if signal == "Ctrl-C" {
            tmux.keys("/ C-c")
        } else {
            tmux.signal(signal)
        }
        tmux.is_restored(status);
    }
    tmux.start("./irmill top report.json");
    tmux.sees(&["Worker time"]);
    tmux.keys("C-z");
    tmux.is_restored(148);
    tmux.keys("fg Enter");
    tmux.sees(&["Worker time", "q quit"]);
    tmux.keys("q");
    tmux.is_restored(0);
}

#[test]
#[ignore = "the next test runs it in a terminal"]
fn panic_while_drawing() {
    _ = screen::Screen::open().unwrap().draw(|_| panic!("the brush broke"));
}

#[test]
fn the_terminal_is_restored_before_a_panic_is_told() {
    let tmux = Tmux::new();
    let this = std::env::current_exe().unwrap();
    tmux.start(&format!("'{}' --ignored --nocapture --test-threads 1 panic_while_drawing", this.display()));
    tmux.sees(&["\nthe brush broke"]);
    tmux.is_restored(101);
}

#[test]
fn what_cannot_be_shown_is_explained() {
    let tmux = with_report();
    for (words, why) in [
        ("top report.json", "needs a terminal"),
        ("run in --tui -o out", "leave out --tui"),
        ("top loops.cpp", "loops.cpp: this is not an irmill report"),
        ("top gone.json", "gone.json: No such file"),
        ("top", "irmill daemon --detach"),
    ] {
        let output = tmux.output(IRMILL, words, 2);
        let told = String::from_utf8(output.stderr).unwrap();
        assert!(output.stdout.is_empty() && told.contains(why), "{told}");
    }
    assert!(!tmux.path("out").exists());
}

#[test]
fn a_missed_loop_leads_to_its_cause_its_source_and_an_editor() {
    let tmux = with_report();
    fs::write(tmux.path("editor"), "echo \"$@\" > edited").unwrap();
    tmux.start("env 'EDITOR=sh editor' ./irmill top report.json");
    tmux.sees(&["#1 done"]);
    tmux.keys("5 Enter Enter");
    tmux.sees(&["the call of step(int) at loops.cpp:8", "7 ▶   for (int i = 0;", "Time by pass"]);
    tmux.keys("Right Right Right");
    tmux.sees(&["IR before", "alloca"]);
    tmux.keys("Right o");
    tmux.sees(&["IR after", "!alloca", "Back from sh editor"]);
    assert!(tmux.0.text("edited").starts_with("+7 /") && tmux.0.text("edited").ends_with("/loops.cpp\n"));
}

#[test]
fn trends_and_benches_need_no_daemon() {
    let tmux = Tmux::new();
    tmux.output(IRMILL, "run in --series nightly --label one", 1);
    tmux.output(IRMILL, "run in --series nightly --label two --passes scalar", 1);
    tmux.output(IRMILL, "bench in --with -O2 --with scalar", 1);
    tmux.start("./irmill top");
    tmux.sees(&["nightly", "AVX2 loops", "▼", "two", "!daemon"]);
    tmux.keys("Enter");
    tmux.sees(&["one → two", "default<O2> → scalar", "function scale("]);
    tmux.keys("0");
    tmux.sees(&["Time per function", "Cost against time", "B  scalar"]);
    tmux.keys("1");
    tmux.sees(&["No daemon"]);
    tmux.keys("q");
    tmux.is_restored(0);
}
