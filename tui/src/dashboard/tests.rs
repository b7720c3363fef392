//! The dashboard on a `TestBackend`, with keys and snapshots given by hand.

use irmill_daemon::report::hits::{Candidate, FunctionRate, HitRates, Hits, Kind, ModuleRate};
use irmill_daemon::report::snapshot::{
    Action, Activity, JobState, JobStatus, Scope, Snapshot, SystemStatus, WorkerStatus,
};
use irmill_daemon::report::{FailedModule, PassReport, Quantiles, SlowFunction, Span};
use irmill_daemon::series::Point;
use irmill_daemon::{Failure, Report, Times};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::style::Color;

use super::app::{App, Effect};
use super::chrome;
use super::feed::{News, Want};
use super::shelf::Trend;

/// `mark` ends every name.
fn sample(mark: &str) -> Snapshot {
    let name = |name: &str| format!("{name}{mark}");
    let mut times = Times::default();
    [(900, 50), (12_000, 49), (3_000_000, 1)].into_iter().for_each(|(time, count)| times.record(time, count));
    let pass = |pass: String, seconds, counter: String, count| PassReport {
        name: pass.into(),
        seconds,
        runs: 100,
        changes: 40,
        work: 0,
        counters: [(counter.into(), count)].into(),
        times: times.clone(),
    };
    let slow = |function, microseconds| SlowFunction { module: name("fmt/os"), function: name(function), microseconds };
    let site = |function, reason, line| {
        let (missed, file, scalar_cost, vector_cost) = (Some(name(reason).into()), name("lvm.c"), Some(4), Some(9));
        let candidate = Candidate {
            kind: Kind::Loop,
            bits: None,
            missed,
            scalar_cost,
            vector_cost,
            file,
            line,
            column: 0,
            weight: line.into(),
        };
        FunctionRate::new(name(function), vec![candidate])
    };
    let sites =
        vec![site("_Z4copyPfS_", "may alias", 412), site("bare", "may alias", 0), site("luaV_concat", "has a call", 7)];
    let mut hit_rates = HitRates::default();
    hit_rates.add(&name("lua/lvm"), &ModuleRate::new(sites).into());
    let loops = Hits {
        candidates: 40,
        vectorized: 12,
        avx2: 10,
        missed: [(name("has a call").into(), 20), (name("may alias").into(), 8)].into(),
        ..Hits::default()
    };
    let report = Report {
        modules: 60,
        functions: 100,
        instructions_in: 200_000,
        instructions_out: 90_000,
        failed: vec![FailedModule { module: name("bad"), reason: Failure::new(name("`%gone` is not defined")) }],
        function_microseconds: Quantiles { p50: 0.9, p99: 12.0, max: 3000.0 },
        function_times: times.clone(),
        slowest: vec![slow("_ZN3fmt5writeEi", 3000.0), slow("main", 12.0), slow("_RNvCs1_5regex7compile", 11.0)],
        passes: vec![
            pass(name("sroa"), 0.1, name("slots"), 9),
            pass(
                "instcombine".into(),
                0.3,
                irmill_passes::PASSES.iter().flat_map(|pass| pass.switches).next().unwrap().to_string(),
                77,
            ),
            pass(name("tailcallelim"), 0.2, name("marked"), 5),
        ],
        loops,
        hit_rates,
        seeds: Hits { candidates: 8, vectorized: 6, avx2: 1, ..Hits::default() },
        spans: vec![Span { module: name("lua/lvm"), optimizing: 5000, instructions: 9000, ..Span::default() }],
        ..Report::new(name("sroa"), 2)
    };
    let job = |id, state, bytes_done| JobStatus {
        id,
        state,
        inputs: vec![name(&format!("corpus{id}"))],
        configuration: name("five"),
        output: Some(name("out")),
        error: Some(name("disk")).filter(|_| !mark.is_empty()),
        modules: 200,
        modules_done: 2 * bytes_done,
        bytes: 100,
        bytes_done,
        seconds: 4.0,
        ..JobStatus::default()
    };
    let activity = Some(Activity { helping: false, job: 1, module: name("zstd/huf"), seconds: 0.25 });
    let busy = WorkerStatus { tasks: 0, activity, busy_seconds: 3.0, modules: 40, steals: 3 };
    let system = SystemStatus { cores: 2, cpu_percent: 150.0, memory: 64 << 20, ..SystemStatus::default() };
    Snapshot {
        uptime: 4.0,
        instructions: 200_000,
        jobs: vec![job(1, JobState::Running, 25), job(2, JobState::Paused, 5)],
        report,
        workers: vec![busy, WorkerStatus { steals: 4, ..WorkerStatus::default() }],
        system: Some(system),
    }
}

struct Desk {
    app: App,
    /// What the source would answer.
    world: Snapshot,
}

impl Desk {
    fn new(world: Snapshot) -> Self {
        let mut desk = Self { app: App::new("daemon", None, true), world };
        desk.tick();
        desk
    }

    fn tick(&mut self) {
        if let Want::Now(scope) | Want::Regularly(scope) = self.app.wants() {
            self.app.receive(News::Snapshot(scope, Box::new(self.world.clone())));
        }
    }

    /// `\n` is Enter, `\x1b` Esc and `\x08` Backspace. Returns the effect of the last key.
    fn keys(&mut self, keys: &str) -> Option<Effect> {
        let press = |letter| {
            let effect = self.app.press(KeyEvent::from(match letter {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                '\x08' => KeyCode::Backspace,
                '→' => KeyCode::Right,
                '↓' => KeyCode::Down,
                '⇟' => KeyCode::PageDown,
                _ => KeyCode::Char(letter),
            }));
            self.tick();
            self.buffer(80, 24);
            effect
        };
        keys.chars().map(press).fold(None, |_, effect| effect)
    }

    fn buffer(&mut self, width: u16, height: u16) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| chrome::draw(frame, &mut self.app)).unwrap().buffer.clone()
    }

    fn screen(&mut self, width: u16, height: u16) -> String {
        let buffer = self.buffer(width, height);
        let line = |row| (0..width).map(|column| buffer[(column, row)].symbol()).collect::<String>() + "\n";
        (0..height).map(line).collect()
    }

    /// At 80x24, in this order.
    #[track_caller]
    fn shows(&mut self, texts: &[&str]) {
        let screen = self.screen(80, 24);
        texts
            .iter()
            .fold(&*screen, |rest, text| rest.split_once(text).unwrap_or_else(|| panic!("{text}?\n{screen}")).1);
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) {
        let screen = self.screen(80, 24);
        assert!(!screen.contains(text), "{text}!\n{screen}");
    }
}

/// One key after the other leads through every view and mode.
const TOUR: &str = "12c\x1b345j\nj\x1b67/x\x1b?\x1be\x1b19\nj\x1b01f";

#[test]
fn the_first_screen_holds_all_the_main_figures() {
    let mut desk = Desk::new(sample(""));
    desk.shows(&["1 running, 1 paused · ETA 12 s", "corpus1 · five", " 25%", "50/200", "ETA 12 s", "1 module failed"]);
    desk.shows(&["200 k → 90.0 k instructions (-55.0%)", "Throughput", "now 50.0 k", "CPU", "150%", "67.1 MB"]);
    desk.shows(&["AVX2", "loops", "25.0%", "10 of 40", "seeds", "12.5%", "1 of 8"]);
    desk.shows(&["p50 0.90 µs", "p99 12.0 µs", "max 3.00 ms"]);
    desk.shows(&["1 of 2 busy · 7 steals", "75%", "40 modules", "3 steals", "zstd/huf #1 250 ms", "idle", "? help"]);
    desk.lacks("instcombine");
    let large = desk.screen(160, 48);
    assert!(["instcombine", "fmt::write(int)", "may alias"].iter().all(|text| large.contains(text)), "{large}");
}

#[test]
fn the_first_screen_has_room_for_many_workers() {
    let mut desk = Desk::new(sample(""));
    for (count, last) in [(4, "│ 3 ─"), (16, " 15 ─"), (128, "▁▁▁▁")] {
        desk.world.workers.resize(count, WorkerStatus::default());
        desk.tick();
        desk.shows(&["ETA", "Throughput", "memory", "seeds", &format!("1 of {count} busy"), last]);
    }
    let smallest = desk.screen(40, 10);
    assert!(smallest.contains("#1") && smallest.contains("Workers"), "{smallest}");
}

#[test]
fn a_saved_report_is_charted_from_its_spans() {
    let mut desk = Desk::new(Snapshot::of_report(sample("").report));
    desk.tick();
    desk.shows(&["done", "100%", "Worker time", "2.00 M", "████", "first 1 module", "5.00 ms", "100%  1 module"]);
    assert_eq!(desk.app.wants(), Want::Regularly(Scope::default()));
}

#[test]
fn each_list_shows_its_rows() {
    let mut desk = Desk::new(sample(""));
    desk.keys("→");
    desk.shows(&["paused", "corpus2", "running", "corpus1", "Job 2", "10 of 200 modules"]);
    desk.keys("l↓");
    desk.shows(&[
        "instcombine",
        "300 ms",
        "50.0%",
        "tailcallelim",
        "sroa",
        "tailcallelim: time",
        "█",
        "└1 µs",
        "└1 ms",
    ]);
    desk.keys("l");
    desk.shows(&["3.00 ms", "fmt::write(int)", "fmt/os", "main", "regex::compile", "_ZN3fmt5writeEi"]);
    desk.keys("6");
    desk.shows(&["combining", "instcombine", "rule", "77", "sroa", "slots", "recursion", "event", "marked"]);
    desk.keys("1hhhh");
    desk.shows(&["bad", "`%gone` is not defined", "Failure"]);
    desk.keys("?");
    desk.shows(&["Keys", "freeze the figures", "Chrome trace", "Ctrl-C"]);
    assert_eq!([desk.keys("q"), desk.keys("q")], [None, Some(Effect::Quit)]);
}

#[test]
fn a_missed_reason_leads_to_function_and_line() {
    let mut desk = Desk::new(sample(""));
    assert_eq!(desk.app.wants(), Want::Regularly(Scope::default()));
    desk.keys("5");
    assert_eq!(desk.app.wants(), Want::Regularly(Scope { sites: true, ..Scope::default() }));
    desk.shows(&["has a call", "20", "50.0%", "may alias", "luaV_concat", "lvm.c:7"]);
    desk.keys("j\n");
    desk.shows(&["copy(float*, float*)", "lvm.c:412", "bare", "no line"]);
    desk.keys("j");
    desk.shows(&["Place", "compile with -g", "may alias (scalar cost 4, vector cost 9)"]);
    desk.keys("\x1bk");
    desk.lacks("lvm.c:412");
}

#[test]
fn hit_rates_go_from_projects_down_to_functions() {
    let mut desk = Desk::new(sample(""));
    desk.keys("8");
    desk.shows(&["project", "lua", "3", "0.0%", "module", "lua/lvm", "Functions of lua", "copy(float*, float*)"]);
    desk.keys("j\n/bare\n");
    desk.shows(&["Functions of lua/lvm", "bare"]);
    desk.lacks("luaV_concat");
}

#[test]
fn filtering_and_sorting() {
    let mut desk = Desk::new(sample(""));
    desk.keys("3S");
    desk.shows(&["▲time", "sroa", "tailcallelim", "instcombine"]);
    desk.keys("sssss");
    desk.shows(&["▼time"]);
    assert_eq!(desk.keys("4/OS q\x08RegEx\n"), None);
    desk.shows(&["/OS RegEx: 1 of 3", "regex::compile"]);
    desk.lacks("main");
    desk.keys("/!");
    desk.shows(&["No row passes"]);
    desk.keys("\x1bs");
    desk.shows(&["function▲", "fmt::write", "main", "regex::compile"]);
}

#[test]
fn the_selection_stays_with_its_row_and_in_sight() {
    let mut desk = Desk::new(sample(""));
    desk.keys("3j");
    desk.world.report.passes[2].seconds = 0.9;
    desk.tick();
    desk.shows(&["tailcallelim", "instcombine", "1/3", "tailcallelim: time"]);

    let slow = |rank: u8| SlowFunction {
        function: format!("f{rank}_"),
        microseconds: (100 - rank).into(),
        ..Default::default()
    };
    desk.world.report.slowest = (0..100).map(slow).collect();
    desk.keys("4⇟");
    desk.shows(&["f12_", "13/100"]);
    desk.keys("G");
    desk.shows(&["f98_", "f99_", "100/100"]);
    desk.keys("g");
    desk.shows(&["f0_", " 1/100"]);
}

#[test]
fn controls_go_to_the_selected_job_and_ask_before_harm() {
    let mut desk = Desk::new(sample(""));
    assert_eq!(desk.keys("p"), None);
    desk.shows(&["Select a job first"]);
    assert_eq!(desk.keys("2r"), Some(Effect::Control(2, Action::Resume)));
    assert_eq!(desk.keys("j+"), Some(Effect::Control(1, Action::Priority(1))));
    assert_eq!(desk.keys("c"), None);
    desk.shows(&["Cancel job 1? y/n"]);
    assert_eq!([desk.keys("n"), desk.keys("y")], [None, None]);
    assert_eq!(desk.keys("xy"), Some(Effect::Control(1, Action::Remove)));
    assert_eq!(desk.keys("\np"), Some(Effect::Control(1, Action::Pause)));
    desk.lacks("corpus2");
    desk.keys("]");
    desk.shows(&["corpus2", "job 2"]);
    desk.app.receive(News::Refused("there is no job 2".into()));
    desk.tick();
    desk.shows(&["corpus1", "there is no job 2", "all jobs"]);
    desk.keys("2/");
    assert_eq!(desk.app.press(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)), Some(Effect::Interrupt));
}

#[test]
fn frozen_figures_serve_every_view_and_the_export() {
    let (mut desk, folder) = (Desk::new(sample("")), tempfile::tempdir().unwrap());
    desk.app.export_folder = folder.path().into();
    desk.keys("f");
    desk.world.report.functions = 321;
    desk.keys("5ej");
    desk.shows(&["lvm.c:7", "Wrote irmill.report.json", "FROZEN"]);
    desk.keys("1fej");
    desk.shows(&["321 functions", "Wrote irmill-2.report.json"]);
    let functions = |name| Report::from_json(&std::fs::read(folder.path().join(name)).unwrap()).unwrap().functions;
    assert_eq!(["irmill.report.json", "irmill-2.report.json"].map(functions), [100, 321]);
    desk.app.export_folder.push("gone");
    desk.keys("et");
    assert!(desk.app.notice.unwrap().unwrap_err().contains("irmill.trace.json: No such file"));
}

#[test]
fn a_lost_daemon_leaves_the_last_figures_and_is_not_hammered() {
    let mut desk = Desk::new(sample(""));
    desk.app.receive(News::Lost("it does not answer".into()));
    desk.shows(&["Daemon lost, reconnecting: it does not answer", "corpus1"]);
    desk.app.press(KeyCode::Char('5').into());
    assert!(matches!(desk.app.wants(), Want::Regularly(_)));
    desk.tick();
    desk.lacks("Daemon lost");
}

#[test]
fn control_characters_are_escaped_in_every_view() {
    let mut desk = Desk::new(sample("\x1b[2J\u{9b}\u{202e}\n"));
    for key in TOUR.chars() {
        desk.keys(&key.to_string());
        let screen = desk.screen(200, 50).replace('\n', "");
        assert!(!screen.contains(|letter: char| letter.is_control() || letter == '\u{202e}'), "{screen:?}");
        assert!(!screen.replace("}[2J", "").contains("[2J"), "{screen}");
    }
    desk.keys("7");
    desk.shows(&[r"bad\u{1b}[2J\u{9b}\u{202e}\n"]);
}

#[test]
fn without_colour_no_cell_has_any() {
    let mut desk = Desk::new(sample(""));
    let has_colour =
        |desk: &mut Desk| desk.buffer(160, 48).content.iter().any(|cell| [cell.fg, cell.bg] != [Color::Reset; 2]);
    assert!(has_colour(&mut desk));
    desk.app.has_colour = false;
    for key in TOUR.chars() {
        desk.keys(&key.to_string());
        assert!(!has_colour(&mut desk), "after {key:?}");
    }
}

#[test]
fn any_size_and_any_figures_can_be_drawn() {
    let mut crowded = sample("日本語".repeat(30).as_str());
    crowded.workers.resize(300, WorkerStatus::default());
    let mut absurd = sample("").report;
    absurd.spans.push(Span {
        start: u64::MAX,
        writing: u64::MAX,
        reading: u64::MAX,
        worker: usize::MAX,
        ..Span::default()
    });
    (absurd.seconds.wall, absurd.loops.avx2, absurd.passes[0].seconds) = (-1.0, u64::MAX, f64::MAX);
    absurd.function_times.record(0, u64::MAX);
    absurd.function_times.record(u64::MAX, u64::MAX);
    let sizes = [(0, 0), (1, 1), (39, 30), (200, 9), (40, 10), (41, 14), (57, 19), (79, 23), (105, 35), (250, 70)];
    for world in [Snapshot::default(), crowded, Snapshot::of_report(absurd)] {
        let mut desk = Desk::new(world);
        for key in TOUR.chars() {
            desk.keys(&key.to_string());
            for (width, height) in sizes {
                assert_eq!(desk.screen(width, height).contains("Too small"), width > 1 && (width < 40 || height < 10));
            }
        }
    }
}

#[test]
fn inlined_copies_of_a_line_are_one_place_and_the_heaviest_comes_first() {
    let mut world = sample("");
    let mut copies = ModuleRate::clone(&world.report.hit_rates.modules["lua/lvm"]);
    copies.functions[1].candidates[0] = Candidate { line: 9, weight: 900, ..copies.functions[0].candidates[0].clone() };
    world.report.hit_rates.add("lua/ldo", &copies.into());
    let mut desk = Desk::new(world);
    desk.keys("5j\n");
    desk.shows(&["first 3 places", "lvm.c:9", " 1 ", "900", "lvm.c:412", " 2 ", "824", "no line"]);
    let Some(Effect::Inspect(subject)) = desk.keys("\n") else { panic!("no function is asked for") };
    assert_eq!((&*subject.module, &*subject.function), ("lua/ldo", "bare"));
    desk.app.receive(News::Inspected(subject, Err("the module is gone".into())));
    desk.shows(&["lvm.c:412", "the module is gone"]);
}

#[test]
fn a_long_series_has_its_steps_marked_and_two_points_can_be_compared() {
    let point = |index: u64| {
        let mut point = Point { id: index.to_string(), label: format!("n{index}\x1b"), ..Point::default() };
        (point.figures.seconds, point.figures.instructions_out) = (2.0, if index < 9_998 { 1000 } else { 1100 });
        point
    };
    let mut desk = Desk::new(sample(""));
    desk.app.shelved.trend = Some(Trend::new("nightly".into(), (0..10_000).map(point).collect()));
    desk.keys("9");
    desk.shows(&["nightly", "compile time", "instructions", "1,100", "▲", "n9999\\u{1b}", "n9998", "▲ instructions"]);
    [(0, 0), (40, 10), (41, 16), (200, 50)].into_iter().for_each(|(width, height)| _ = desk.screen(width, height));
    desk.keys("Gmg\n");
    desk.shows(&["n0\\u{1b} → n9999", "1,000 → 1,100 (+10.0%)", "Esc back"]);
}
