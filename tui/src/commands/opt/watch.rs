//! The flags that follow a run pass by pass: printing the IR, bisection, and a trace of the time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use irmill_daemon::{Failure, Place};
use irmill_ir::{Func, GlobalId, Module, printable};
use irmill_passes::{Observer, Pass, Pipeline, find_pass};
use serde_json::{Value, json};

use crate::commands::write_output;
use crate::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Print the IR after each pass that changes it; `diff` marks the lines, and `quiet` tells of nothing else
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, default_missing_value = "verbose", value_parser = ["verbose", "quiet", "diff", "diff-quiet", "cdiff", "cdiff-quiet"])]
    print_changed: Option<String>,
    /// Print the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the IR before every pass
    #[arg(long)]
    print_before_all: bool,
    /// Print the whole module, not only the function that a pass works on
    #[arg(long)]
    print_module_scope: bool,
    /// Print the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the IR after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    filter_print_funcs: Vec<String>,
    /// Run only this many passes, counting one for each function, and list all; -1 runs all
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = clap::value_parser!(i64).range(-1..))]
    opt_bisect_limit: Option<i64>,
    /// Write a Chrome trace of the passes
    #[arg(long)]
    time_trace: bool,
    /// Where it goes [default: the output's name and .time-trace]
    #[arg(long, value_name = "FILE", requires = "time_trace")]
    time_trace_file: Option<PathBuf>,
    /// Leave shorter passes out of it
    #[arg(long, value_name = "MICROSECONDS", default_value_t = 0, requires = "time_trace")]
    time_trace_granularity: u64,
}

pub struct Watcher<'a> {
    args: &'a Args,
    passes: Vec<&'static Pass>,
    runs: i64,
    pub trace_file: Option<PathBuf>,
    events: Vec<Value>,
    origin: Instant,
    /// Of the pass in hand, after `origin`.
    began: Duration,
    /// What was there before the pass in hand, if `-print-changed` needs it.
    before: Vec<u8>,
}

impl Args {
    fn is_verbose(&self) -> bool {
        self.print_changed.as_ref().is_some_and(|how| !how.ends_with("quiet"))
    }

    fn shows_diffs(&self) -> bool {
        self.print_changed.as_ref().is_some_and(|how| how.contains("diff"))
    }

    /// The passes then run on one thread, in one fixed order.
    pub fn is_wanted(&self) -> bool {
        self.print_changed.is_some() || self.prints_by_name() || self.opt_bisect_limit.is_some() || self.time_trace
    }

    fn prints_by_name(&self) -> bool {
        self.print_after_all || self.print_before_all || !self.print_after.is_empty() || !self.print_before.is_empty()
    }

    pub fn watcher(&self, pipeline: &Pipeline, output: &Path) -> Result<Watcher<'_>, Failure> {
        self.print_after
            .iter()
            .chain(&self.print_before)
            .try_for_each(|name| find_pass(name).map(drop))
            .map_err(Failure::new)?;
        let beside_output = || match Place::of(output) {
            Place::StandardOutput => "out.time-trace".into(),
            _ => output.with_added_extension("time-trace"),
        };
        let trace_file = self.time_trace.then(|| self.time_trace_file.clone().unwrap_or_else(beside_output));

        let (passes, events, before) = (pipeline.passes().collect(), Vec::new(), Vec::new());
        Ok(Watcher {
            args: self,
            passes,
            runs: 0,
            trace_file,
            events,
            origin: Instant::now(),
            began: Duration::ZERO,
            before,
        })
    }
}

fn subject(module: &Module, function: Option<GlobalId>) -> String {
    function.map_or("[module]".into(), |id| printable(module.strings.get(module.global(id).name)))
}

impl Watcher<'_> {
    pub fn start(&self, module: &Module) {
        if self.args.is_verbose() {
            dump("At Start", &self.text(module, None));
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        let trace = || json!({"traceEvents": self.events}).to_string() + "\n";
        self.trace_file.iter().try_for_each(|path| write_output(path, trace().as_bytes()))
    }

    fn is_shown(&self, module: &Module, id: GlobalId) -> bool {
        let (name, wanted) = (module.strings.get(module.global(id).name), &self.args.filter_print_funcs);
        wanted.is_empty() || wanted.iter().any(|wanted| wanted.as_bytes() == name)
    }

    fn text(&self, module: &Module, function: Option<GlobalId>) -> Vec<u8> {
        match function {
            _ if self.args.print_module_scope => irmill_text::print(module),
            Some(id) => irmill_text::print_function(module, id),
            None if self.args.filter_print_funcs.is_empty() => irmill_text::print(module),
            None => module
                .definitions()
                .filter(|&id| self.is_shown(module, id))
                .flat_map(|id| self.text(module, Some(id)))
                .collect(),
        }
    }

    fn is_printed_after(&self, step: usize) -> bool {
        self.args.print_after_all || self.args.print_after.iter().any(|name| name == self.passes[step].name)
    }

    fn trace(&mut self, step: usize, module: &Module, function: Option<GlobalId>) {
        let Some(length) = self.trace_file.as_ref().map(|_| self.origin.elapsed() - self.began) else { return };
        if length >= Duration::from_micros(self.args.time_trace_granularity) {
            let [start, length] = [self.began, length].map(|time| time.as_secs_f64() * 1e6);
            let (name, detail) = (self.passes[step].name, json!({"detail": subject(module, function)}));
            self.events
                .push(json!({"ph": "X", "pid": 1, "tid": 1, "name": name, "ts": start, "dur": length, "args": detail}));
        }
    }

    fn print(&self, step: usize, module: &Module, function: Option<GlobalId>, changed: bool) {
        let title = format!("After {} on {}", self.passes[step].name, subject(module, function));
        match self.args.print_changed.as_deref() {
            _ if changed && self.args.shows_diffs() => {
                dump(&title, diff(&self.before, &self.text(module, function)).as_bytes())
            }
            mode if self.is_printed_after(step) || mode.is_some() && changed => {
                dump(&title, &self.text(module, function))
            }
            _ if self.args.is_verbose() => dump(&format!("{title} omitted because no change"), b""),
            _ => {}
        }
    }
}

fn dump(title: &str, text: &[u8]) {
    terminal::tell(&format!("; *** IR Dump {title} ***\n{}", String::from_utf8_lossy(text)));
}

/// All lines, each after a `-`, a `+` or a space.
fn diff(before: &[u8], after: &[u8]) -> String {
    let [before, after] = [before, after].map(String::from_utf8_lossy);
    let changes = similar::TextDiff::from_lines(&*before, &*after);
    changes.iter_all_changes().map(|change| format!("{}{}", change.tag(), change.value())).collect()
}

impl Observer for Watcher<'_> {
    fn allows(&mut self, step: usize, module: &Module, function: Option<GlobalId>) -> bool {
        self.runs += 1;
        let is_allowed = self.args.opt_bisect_limit.is_none_or(|limit| limit < 0 || self.runs <= limit);
        if self.args.opt_bisect_limit.is_some() {
            let (not, name) = (if is_allowed { "" } else { "NOT " }, self.passes[step].name);
            terminal::tell(&format!(
                "BISECT: {not}running pass ({}) {name} on {}\n",
                self.runs,
                subject(module, function)
            ));
        }
        let (args, name) = (self.args, self.passes[step].name);
        let is_shown = is_allowed && function.is_none_or(|id| self.is_shown(module, id));
        if is_shown && (args.print_before_all || args.print_before.iter().any(|other| other == name)) {
            dump(&format!("Before {name} on {}", subject(module, function)), &self.text(module, function));
        }
        if is_shown && (args.shows_diffs() || function.is_none() && args.print_changed.is_some()) {
            self.before = self.text(module, function);
        }
        if self.trace_file.is_some() {
            self.began = self.origin.elapsed();
        }
        is_allowed
    }

    fn ran_on_function(&mut self, step: usize, func: &mut Func, changed: bool, _: &irmill_passes::Context) {
        self.trace(step, func.module, Some(func.id()));
        // What is printed is what the module holds.
        if changed && (self.args.print_changed.is_some() || self.args.prints_by_name()) {
            func.freeze();
        }
        if (self.args.print_changed.is_some() || self.is_printed_after(step)) && self.is_shown(func.module, func.id()) {
            self.print(step, func.module, Some(func.id()), changed);
        }
    }

    fn ran_on_module(&mut self, step: usize, module: &Module) {
        self.trace(step, module, None);
        let changed = self.args.print_changed.is_some() && self.before != self.text(module, None);
        self.print(step, module, None, changed);
    }
}
