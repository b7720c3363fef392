//! The flags that report on a finished run: counters, times and remarks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use irmill_daemon::Failure;
use irmill_daemon::report::hits::ModuleRate;
use irmill_ir::Module;
use irmill_passes::Stats;
use regex_lite::Regex;

use crate::commands::write_output;
use crate::render::remarks::{PASSES, Remark};
use crate::terminal;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Print the passes' counters that are not zero
    #[arg(long)]
    stats: bool,
    /// Print them as JSON
    #[arg(long)]
    stats_json: bool,
    /// Print the time that each pass took
    #[arg(long)]
    time_passes: bool,
    /// Print what the passes whose names match have done
    #[arg(long, value_name = "REGEX", value_parser = pass_pattern)]
    pass_remarks: Option<Regex>,
    /// Print what they have not, and why
    #[arg(long, value_name = "REGEX", value_parser = pass_pattern)]
    pass_remarks_missed: Option<Regex>,
    /// The same: each miss has one reason
    #[arg(long, value_name = "REGEX", value_parser = pass_pattern)]
    pass_remarks_analysis: Option<Regex>,
    /// Write what became of each loop and seed, as LLVM's remark YAML
    #[arg(long, value_name = "FILE")]
    pass_remarks_output: Option<PathBuf>,
    /// Write only the remarks of the passes whose names match
    #[arg(long, value_name = "REGEX", value_parser = pass_pattern, requires = "pass_remarks_output")]
    pass_remarks_filter: Option<Regex>,
    /// The one format of that file
    #[arg(long, value_name = "FORMAT", value_parser = ["yaml"])]
    pass_remarks_format: Option<String>,
}

fn pass_pattern(text: &str) -> Result<Regex, String> {
    let pattern = Regex::new(text).map_err(|error| error.to_string())?;
    let matches = PASSES.iter().any(|pass| pattern.is_match(pass));
    matches
        .then_some(pattern)
        .ok_or_else(|| format!("only {} make remarks; -stats counts what other passes do", PASSES.join(", ")))
}

impl Args {
    pub fn file(&self) -> Option<&Path> {
        self.pass_remarks_output.as_deref()
    }

    pub fn wants_remarks(&self) -> bool {
        self.file().is_some()
            || [&self.pass_remarks, &self.pass_remarks_missed, &self.pass_remarks_analysis]
                .iter()
                .any(|one| one.is_some())
    }

    pub fn make(&self, stats: &Stats, module: &Module) -> Result<(), Failure> {
        let rate = ModuleRate::of(stats, module);
        let reshapings = stats.reshapings.iter().map(|reshaping| Remark::of_reshaping(reshaping, module));
        let mut remarks: Vec<Remark> = reshapings.chain(Remark::of_candidates(&rate)).collect();
        let mut text = stats.printed.clone();
        text.extend(remarks.iter().filter(|remark| self.prints(remark)).map(Remark::line));
        if self.stats_json {
            let by_key: BTreeMap<_, _> =
                counters(stats).map(|(pass, name, count)| (format!("{pass}.{name}"), count)).collect();
            text += &terminal::json(&by_key);
        } else if self.stats {
            text.extend(counters(stats).map(|(pass, name, count)| format!("{count:>8} {pass} - {name}\n")));
        }
        for (pass, stats) in stats.passes().filter(|_| self.time_passes) {
            let milliseconds = stats.time.as_secs_f64() * 1e3;
            text += &format!("{milliseconds:>8.3} ms {} ({} runs, {} changed)\n", pass.name, stats.runs, stats.changes);
        }
        terminal::tell(&text);
        let Some(path) = &self.pass_remarks_output else { return Ok(()) };
        remarks.retain(|remark| self.pass_remarks_filter.as_ref().is_none_or(|filter| filter.is_match(remark.pass)));
        write_output(path, remarks.iter().map(Remark::yaml).collect::<String>().as_bytes())
    }

    fn prints(&self, remark: &Remark) -> bool {
        let patterns = match remark.has_passed {
            true => [&self.pass_remarks, &None],
            false => [&self.pass_remarks_missed, &self.pass_remarks_analysis],
        };
        patterns.into_iter().flatten().any(|pattern| pattern.is_match(remark.pass))
    }
}

/// Each count that is not zero, with its pass and its name.
fn counters(stats: &Stats) -> impl Iterator<Item = (&'static str, String, u64)> {
    let of_passes = stats
        .passes()
        .flat_map(|(pass, stats)| stats.counters.iter().map(|(&name, &count)| (pass.name, name.to_owned(), count)));
    let of_candidates = [("loops", &stats.loops), ("seeds", &stats.seeds)].into_iter().flat_map(|(kind, rate)| {
        let missed = rate.missed.iter().map(move |(reason, &count)| (kind, format!("missed: {reason}"), count));
        [(kind, "vectorized".into(), rate.vectorized), (kind, "avx2".into(), rate.avx2)].into_iter().chain(missed)
    });
    of_passes.chain(of_candidates).filter(|&(.., count)| count > 0)
}
