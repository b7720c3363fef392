//! Whether `irmill compare` finds and blames what is switched off, stays quiet when nothing is, and how long it takes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::command;
use crate::process::{cpu_seconds_to_status, median, output};

const FAMILIES: [&[&str]; 5] = [
    &["jump-threading", "correlated-propagation"],
    &["loop-vectorize", "slp-vectorizer"],
    &["tailcallelim"],
    &["indvars", "loop-deletion"],
    &["instcombine"],
];

#[derive(clap::Args)]
pub struct Options {
    /// A folder of modules, such as the `ir` of a corpus
    modules: PathBuf,
    #[arg(long, default_value = "five")]
    passes: String,
    /// Which parts to run [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// On how many of the modules where a rule fires it is switched off, smallest first
    #[arg(long, default_value_t = 4)]
    modules_per_rule: usize,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Part {
    Families,
    Rules,
    Itself,
    Time,
}

#[derive(Deserialize)]
struct Comparison {
    verdict: String,
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    module: String,
    function: String,
    blame: String,
}

struct Sweep<'a> {
    irmill: &'a Path,
    options: &'a Options,
    scratch: tempfile::TempDir,
}

pub fn sweep(irmill: &Path, options: &Options) -> Result<()> {
    let sweep = Sweep { irmill, options, scratch: tempfile::tempdir()? };
    let parts: [(Part, &dyn Fn() -> Result<()>); 4] = [
        (Part::Families, &|| sweep.families()),
        (Part::Rules, &|| sweep.rules()),
        (Part::Itself, &|| sweep.itself()),
        (Part::Time, &|| sweep.time()),
    ];
    parts
        .iter()
        .filter(|(part, _)| options.only.is_empty() || options.only.contains(part))
        .try_for_each(|(_, run)| run())
}

impl Sweep<'_> {
    fn without(&self, names: &[&str]) -> Result<PathBuf> {
        let path = self.scratch.path().join("new.toml");
        fs::write(&path, format!("passes = {:?}\ndisable = {names:?}\n", self.options.passes))?;
        Ok(path)
    }

    /// Fails if anything else is blamed than what is switched off.
    fn compare(&self, input: &Path, names: &[&str]) -> Result<Comparison> {
        let (base, new) = (&self.options.passes, self.without(names)?);
        let done = command!(self.irmill, "compare", input, "--base", base, "--new", new, "--json").output()?;
        let comparison: Comparison =
            serde_json::from_slice(&done.stdout).with_context(|| String::from_utf8_lossy(&done.stderr).into_owned())?;
        ensure!(done.status.code() == Some((comparison.verdict == "regressed").into()), "{names:?}: {}", done.status);
        for Function { module, function, blame } in &comparison.functions {
            ensure!(names.contains(&&**blame), "without {names:?}, {blame} is blamed for {function} in {module}");
        }
        Ok(comparison)
    }

    /// A function that changes without one pass of a pair, and not without the other, is that pass's to answer for.
    fn families(&self) -> Result<()> {
        println!(
            "| Switched off | Verdict | Functions changed | Blamed as when switched off singly |\n|---|---|--:|--:|"
        );
        for family in FAMILIES {
            let mut movers = BTreeMap::<(String, String), BTreeSet<&str>>::new();
            for pass in family {
                let Comparison { verdict, functions } = self.compare(&self.options.modules, &[pass])?;
                ensure!(!functions.is_empty(), "the lack of {pass} goes unnoticed");
                println!("| `{pass}` | {verdict} | {} | |", functions.len());
                functions
                    .into_iter()
                    .for_each(|one| _ = movers.entry((one.module, one.function)).or_default().insert(pass));
            }
            if family.len() > 1 {
                let Comparison { verdict, functions } = self.compare(&self.options.modules, family)?;
                let count = functions.len();
                let agree = |one: Function| Some(movers.get(&(one.module, one.function))?.contains(&*one.blame));
                let agreements: Vec<bool> = functions.into_iter().filter_map(agree).collect();
                let agreed = agreements.iter().filter(|&&agrees| agrees).count();
                println!("| `{}` | {verdict} | {count} | {agreed} of {} |", family.join("`, `"), agreements.len());
            }
        }
        Ok(())
    }

    /// Where `compare` finds nothing, the outputs' text must agree, apart from names.
    fn rules(&self) -> Result<()> {
        let mut modules = BTreeMap::<String, BTreeSet<(u64, PathBuf)>>::new();
        for path in
            glob::glob(&format!("{}/**/*.[bl][cl]", glob::Pattern::escape(&self.options.modules.to_string_lossy())))?
        {
            let (path, passes) = (path?, &self.options.passes);
            let report: Value = serde_json::from_slice(&output(command!(
                self.irmill,
                "run",
                &path,
                "--passes",
                passes,
                "--no-cache",
                "--json"
            ))?)?;
            let combiner = report["passes"].as_array().into_iter().flatten().find(|pass| pass["name"] == "instcombine");
            let counters =
                combiner.and_then(|pass| pass["counters"].as_object()).into_iter().flat_map(|all| all.keys());
            for rule in counters {
                modules
                    .entry(format!("instcombine.{rule}"))
                    .or_default()
                    .insert((path.metadata()?.len(), path.clone()));
            }
        }
        // The other counters are those of hand-written folds, which cannot be switched off.
        modules.retain(|name, _| {
            let passes = format!("-passes={}>", name.replacen('.', "<no-", 1));
            output(command!(self.irmill, "opt", passes, "-disable-output")).is_ok()
        });
        let mut redundant = Vec::new();
        'rules: for (rule, modules) in &modules {
            for (_, module) in modules.iter().take(self.options.modules_per_rule) {
                if !self.compare(module, &[rule])?.functions.is_empty() {
                    continue 'rules;
                }
                ensure!(
                    self.code(module, &[])? == self.code(module, &[rule])?,
                    "the lack of {rule} goes unnoticed in {module:?}"
                );
            }
            redundant.push(&**rule);
        }
        let (all, same) = (modules.len(), redundant.len());
        println!(
            "\n{all} rules fire. The lack of {} is found and blamed; that of {same} changes no output: {redundant:?}",
            all - same
        );
        Ok(())
    }

    /// The instructions of the output, without local names and attachments.
    fn code(&self, module: &Path, names: &[&str]) -> Result<Vec<String>> {
        let out = tempfile::tempdir()?;
        output(command!(
            self.irmill,
            "run",
            module,
            "--config",
            self.without(names)?,
            "--no-cache",
            "-S",
            "-o",
            out.path()
        ))?;
        let text = fs::read_to_string(crate::process::entries(out.path())?.first().context("no output")?)?;
        let lines = text.lines().filter(|line| line.starts_with("  ") && !line.trim_start().starts_with('#'));
        let words = |line: &str| {
            let words = line.split(", !").next().unwrap_or_default().split_whitespace();
            words.filter(|word| !word.contains(['%', '#', '!'])).collect()
        };
        Ok(lines.map(words).collect())
    }

    fn itself(&self) -> Result<()> {
        for _ in 0..20 {
            let Comparison { verdict, .. } = self.compare(&self.options.modules, &[])?;
            ensure!(verdict == "unchanged", "against itself, the verdict is {verdict}");
        }
        println!("\n20 comparisons of `{}` with itself are unchanged.", self.options.passes);
        Ok(())
    }

    fn time(&self) -> Result<()> {
        let (modules, passes) = (&self.options.modules, &self.options.passes);
        let run = median(|| {
            cpu_seconds_to_status(command!(self.irmill, "run", modules, "--passes", passes, "--no-cache"), 0)
        })?;
        println!("\n| Command | Processor time | Of one run |\n|---|--:|--:|\n| `run` | {run:.2} s | |");
        for names in [FAMILIES[0], FAMILIES[4]] {
            let new = self.without(names)?;
            let time = median(|| {
                cpu_seconds_to_status(command!(self.irmill, "compare", modules, "--base", passes, "--new", &new), 1)
            })?;
            println!("| `compare`, without `{}` | {time:.2} s | {:.1}x |", names.join("`, `"), time / run);
        }
        Ok(())
    }
}
