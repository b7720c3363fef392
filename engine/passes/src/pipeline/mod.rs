//! Pipeline text, in LLVM's syntax. `function(…)`, `loop(…)` and their like only group: the table says whether a pass
//! takes a function or the module.

mod llvm;

use std::fmt;

use llvm::Fate;

use crate::presets::PRESETS;
use crate::{CONDITIONS, PASSES, Pass, Run};

const GROUPS: &[&str] = &["module", "cgscc", "function", "loop", "loop-mssa", "devirt", "coro-cond"];
/// LLVM's pipelines for link-time optimization. On one module they are the `-O` levels, which before the link leave
/// out what is better done after it.
const LINK_TIME: [&str; 5] = ["thinlto-pre-link", "lto-pre-link", "fatlto-pre-link", "thinlto", "lto"];
const AFTER_THE_LINK: [&str; 4] = ["elim-avail-extern", "loop-vectorize", "slp-vectorizer", "loop-unroll"];
const KEPT_SYMBOL: &str = "preserve-gv=";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    #[error("unknown {what} `{}`{}", name.escape_debug(), hint(*suggestion))]
    Unknown { what: String, name: String, suggestion: Option<&'static str> },
    #[error("`{}` is a pass of LLVM's that irmill lacks, and cannot leave out since it has an effect; run it with opt", name.escape_debug())]
    Refused { name: String },
    #[error("`{name}` is a pass of LLVM's that irmill lacks")]
    Lacking { name: String },
    #[error("expected {expected} at column {column} of the pipeline")]
    Syntax { expected: &'static str, column: usize },
    #[error("`{}` takes {expected}", given.escape_debug())]
    Number { given: String, expected: &'static str },
}

fn hint(suggestion: Option<&str>) -> String {
    suggestion.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// The position of `name` among `known`, or an error that suggests the closest.
fn find(what: &str, name: &str, known: impl Iterator<Item = &'static str> + Clone) -> Result<usize, PipelineError> {
    known.clone().position(|known| known == name).ok_or_else(|| {
        let scored = known.map(|known| (strsim::jaro_winkler(name, known), known));
        let suggestion = scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known);
        PipelineError::Unknown { what: what.to_owned(), name: name.to_owned(), suggestion }
    })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    /// The pass's row in the table.
    pub row: usize,
    pass: &'static Pass,
    /// Each with its number, if it takes one.
    pub parameters: Vec<(&'static str, Option<i32>)>,
    pub disabled: Vec<&'static str>,
    /// The globs of `preserve-gv=`.
    pub words: Vec<String>,
}

impl Step {
    pub(crate) fn has(&self, parameter: &str) -> bool {
        self.parameters.iter().any(|&(name, _)| name == parameter)
    }

    /// `own` are the rows that follow the table's.
    fn new(name: &str, own: &'static [Pass]) -> Result<Self, PipelineError> {
        let mut passes = PASSES.iter().chain(own);
        let row = find("pass", name, passes.clone().map(|pass| pass.name)).map_err(|error| {
            if llvm::fate(name).is_some() { PipelineError::Lacking { name: name.into() } } else { error }
        })?;
        Ok(Self {
            row,
            pass: passes.nth(row).expect("a row"),
            parameters: Vec::new(),
            disabled: Vec::new(),
            words: Vec::new(),
        })
    }

    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// Takes `NAME`, `NAME=NUMBER` or `no-RULE`.
    fn set(&mut self, given: &str) -> Result<(), PipelineError> {
        let pass = self.pass();
        if let Some(glob) = given.strip_prefix(KEPT_SYMBOL).filter(|_| pass.parameters.contains(&KEPT_SYMBOL)) {
            glob::Pattern::new(glob)
                .map_err(|_| PipelineError::Number { given: KEPT_SYMBOL.into(), expected: "a name or a glob" })?;
            self.words.push(glob.into());
            return Ok(());
        }
        // LLVM's parameters come in pairs, of which the table has the one that differs from what the pass does anyway.
        let (key, stem) = (given.split_inclusive('=').next().unwrap_or_default(), given.strip_prefix("no-"));
        if llvm::parameters(pass.name).any(|known| known == stem.unwrap_or(key)) {
            let opposite = stem.map_or_else(|| format!("no-{given}"), String::from);
            self.parameters.retain(|&(other, _)| other != opposite);
            if !pass.parameters.contains(&key) {
                return Ok(());
            }
        }
        if let Some(rule) =
            given.strip_prefix("no-").filter(|_| !pass.switches.is_empty() && !pass.parameters.contains(&given))
        {
            let switch = pass.switches[find(&format!("{} rule", pass.name), rule, pass.switches.iter().copied())?];
            self.disabled.extend((!self.disabled.contains(&switch)).then_some(switch));
            return Ok(());
        }
        let (name, number) = given.split_at(given.find('=').map_or(given.len(), |at| at + 1));
        let conditions = CONDITIONS.iter().filter(|_| !matches!(pass.run, Run::Module(_)));
        let mut own = pass.parameters.iter().copied().chain(conditions.map(|condition| condition.name));
        let position = find(&format!("{} parameter", pass.name), name, own.clone().chain(llvm::parameters(pass.name)))?;
        let name = own.nth(position).expect("LLVM's other parameters were passed over");
        let (is_allowed, expected): (fn(&i32) -> bool, _) = match name {
            "width=" => (|&lanes| (1..=64).contains(&lanes) && lanes.count_ones() == 1, "a power of two up to 64"),
            "interleave=" => (|count| matches!(count, 1 | 2 | 4 | 8), "1, 2, 4 or 8"),
            _ => (|number| number.unsigned_abs() <= 1_000_000, "a whole number within a million of zero"),
        };
        let read =
            || number.parse().ok().filter(is_allowed).ok_or(PipelineError::Number { given: name.into(), expected });
        let number = name.ends_with('=').then(read).transpose()?;
        self.parameters.retain(|&(other, _)| other != name);
        self.parameters.push((name, number));
        Ok(())
    }
}

/// The row of the pass table that has this name.
pub fn find_pass(name: &str) -> Result<usize, PipelineError> {
    Step::new(name, &[]).map(|step| step.row)
}

/// The default pipeline runs no pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    pub(crate) steps: Vec<Step>,
    pub(crate) own: &'static [Pass],
    left_out: Vec<&'static str>,
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Self, PipelineError> {
        Self::parse_with(text, &[])
    }

    /// The text may also name passes of the caller's own.
    pub fn parse_with(text: &str, own: &'static [Pass]) -> Result<Self, PipelineError> {
        let mut pipeline = Self { own, ..Self::default() };
        pipeline.add_list(text)?;
        Ok(pipeline)
    }

    /// The pass of each step, in order.
    pub fn passes(&self) -> impl ExactSizeIterator<Item = &'static Pass> {
        self.steps.iter().map(Step::pass)
    }

    /// The optimizations of LLVM's that the text names and irmill lacks, each once.
    pub fn left_out(&self) -> &[&'static str] {
        &self.left_out
    }

    /// Each step as it is written.
    pub fn step_texts(&self) -> impl Iterator<Item = String> {
        self.steps.iter().map(|step| Self { steps: vec![step.clone()], ..Self::default() }.to_string())
    }

    pub fn disabled_rules(&self, step: usize) -> &[&'static str] {
        &self.steps[step].disabled
    }

    /// Takes out a pass, named as `PASS`, or switches off a part of one, named as `PASS.PART`.
    pub fn disable(&mut self, name: &str) -> Result<(), PipelineError> {
        if let Some((pass, part)) = name.split_once('.') {
            return self.tune(&format!("{pass}.no-{part}"));
        }
        let row = match Step::new(name, self.own) {
            Err(PipelineError::Lacking { .. }) => return Ok(()),
            step => step?.row,
        };
        self.steps.retain(|step| step.row != row);
        Ok(())
    }

    /// Gives every step of a pass a parameter, named as `PASS.PARAMETER` or `PASS.PARAMETER=NUMBER`.
    pub fn tune(&mut self, setting: &str) -> Result<(), PipelineError> {
        let (pass, parameter) = setting.split_once('.').unwrap_or((setting, ""));
        // A mistake is one even if the pipeline lacks the pass.
        let mut trial = Step::new(pass, self.own)?;
        trial.set(parameter)?;
        self.steps.iter_mut().filter(|step| step.row == trial.row).try_for_each(|step| step.set(parameter))
    }

    /// Starts by letting functions use a processor, such as `x86-64-v3`, `znver4` or `native`.
    pub fn retarget(&mut self, processor: &str) -> Result<(), PipelineError> {
        self.start_with("retarget")?;
        let named = if processor == "native" { crate::native_processor().into() } else { processor.replace('_', "-") };
        find("x86-64 processor", &named, self.steps[0].pass.parameters.iter().copied())?;
        self.steps[0].set(&named)
    }

    /// Lets `internalize` leave the symbols that match a glob as they are.
    pub fn preserve(&mut self, glob: &str) -> Result<(), PipelineError> {
        self.tune(&format!("internalize.{KEPT_SYMBOL}{glob}"))
    }

    /// Puts a pass before all others.
    pub fn start_with(&mut self, name: &str) -> Result<(), PipelineError> {
        self.steps.insert(0, Step::new(name, self.own)?);
        Ok(())
    }

    fn add_list(&mut self, text: &str) -> Result<(), PipelineError> {
        let (mut rest, mut depth) = (text, 0usize);
        let expected = |expected, rest: &str| {
            let column = text[..text.len() - rest.len()].chars().count() + 1;
            Err(PipelineError::Syntax { expected, column })
        };
        loop {
            let (word, after) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
            let word = word.trim();
            let is_empty_group = after.starts_with(')') && text[..text.len() - rest.len()].ends_with('(');
            if word.is_empty() && !is_empty_group {
                return expected("a pass", rest);
            }
            if let Some(inside) = after.strip_prefix('(') {
                find("pass group", word.split('<').next().unwrap_or(word), GROUPS.iter().copied())?;
                (rest, depth) = (inside, depth + 1);
                continue;
            }
            if !word.is_empty() {
                self.add_word(word)?;
            }
            rest = after;
            while let Some(after) = rest.strip_prefix(')').filter(|_| depth > 0) {
                (rest, depth) = (after.trim_start(), depth - 1);
            }
            match rest.strip_prefix(',') {
                Some(after) => rest = after,
                None if depth > 0 => return expected("`,` or `)`", rest),
                None if rest.is_empty() => return Ok(()),
                None => return expected("`,`", rest),
            }
        }
    }

    fn add_word(&mut self, word: &str) -> Result<(), PipelineError> {
        let (presets, passes) =
            (PRESETS.iter().map(|&(name, _)| name), PASSES.iter().chain(self.own).map(|pass| pass.name));
        if let Some((_, lists)) = PRESETS.iter().find(|&&(name, _)| name == word) {
            return lists.iter().try_for_each(|list| self.add_list(list));
        }
        let is_pass = |name| passes.clone().any(|pass| pass == name);
        let split = word.strip_suffix('>').and_then(|word| word.split_once('<')).filter(|_| !is_pass(word));
        let (name, parameters) = split.unwrap_or((word, ""));
        match (name, parameters) {
            ("inline", "only-mandatory") => return self.add_word("always-inline"),
            // The first is the code generator's work, and the second checks an analysis of LLVM's.
            ("ee-instrument", "post-inline") => return Ok(()),
            ("verify", _) if !parameters.is_empty() => return Ok(()),
            ("function-simplification", _) => return self.add_word("scalar"),
            _ if LINK_TIME.contains(&name) => {
                let (earlier, level) =
                    (std::mem::take(&mut self.steps), parameters.split(';').next().unwrap_or_default());
                self.add_word(&format!("default<{level}>"))?;
                self.steps.retain(|step| {
                    !(name.ends_with("lto-pre-link")
                        && name != "fatlto-pre-link"
                        && AFTER_THE_LINK.contains(&step.pass.name))
                });
                self.steps.splice(..0, earlier);
                return Ok(());
            }
            _ if is_pass(name) => {}
            _ => {
                match llvm::fate(name) {
                    Some(Fate::Refused) => return Err(PipelineError::Refused { name: word.into() }),
                    Some(Fate::LeftOut(name)) if !self.left_out.contains(&name) => self.left_out.push(name),
                    Some(_) => {}
                    None => _ = find("pass", word, presets.chain(passes.clone()).chain(llvm::names()))?,
                }
                return Ok(());
            }
        }
        let mut step = Step::new(name, self.own)?;
        parameters.split_terminator(';').try_for_each(|given| step.set(given))?;
        self.steps.push(step);
        Ok(())
    }
}

/// A flat list that parses back to the same passes.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.steps.is_empty() {
            return out.write_str("no-op-module");
        }
        for (index, step) in self.steps.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { "," }, step.pass.name)?;
            let given = step
                .parameters
                .iter()
                .map(|(name, number)| number.map_or(name.to_string(), |number| format!("{name}{number}")));
            let parameters: Vec<String> = given
                .chain(step.disabled.iter().map(|rule| format!("no-{rule}")))
                .chain(step.words.iter().map(|glob| format!("{KEPT_SYMBOL}{glob}")))
                .collect();
            if !parameters.is_empty() {
                write!(out, "<{}>", parameters.join(";"))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(text: &str) -> String {
        Pipeline::parse(text).map_or_else(|error| error.to_string(), |pipeline| pipeline.to_string())
    }

    #[test]
    fn groups_flatten_and_the_result_parses_back() {
        let flat = "sroa,loop-rotate,licm,jump-threading<quick>,print<scalar-evolution>";
        assert_eq!(
            outcome("function(sroa, loop-mssa(loop-rotate,licm)),jump-threading<quick>,print<scalar-evolution>"),
            flat
        );
        assert_eq!(outcome(flat), flat);
        assert_eq!(Pipeline::parse(&outcome("five")), Pipeline::parse("five"));
    }

    #[test]
    fn tuning_and_disabled_rules_are_part_of_the_text() {
        let mut pipeline = Pipeline::parse("instcombine,inline<threshold=9>").unwrap();
        let rule = crate::rules::NAMES[0];
        pipeline.disable(&format!("instcombine.{rule}")).unwrap();
        pipeline.tune("inline.threshold=-4").unwrap();
        assert_eq!(pipeline.to_string(), format!("instcombine<no-{rule}>,inline<threshold=-4>"));
        assert_eq!(Pipeline::parse(&pipeline.to_string()), Ok(pipeline));
    }

    #[test]
    fn llvms_names_and_parameters_are_known() {
        let text = "require<globals-aa>,function<eager-inv;no-rerun>(bdce,gvn<>,licm<no-allowspeculation>,bdce,loop()),\
            devirt<4>(inline<only-mandatory>),instcombine<max-iterations=1>,simplifycfg<switch-to-lookup;no-switch-to-lookup>";
        assert_eq!(outcome(text), "gvn,licm<no-allowspeculation>,always-inline,instcombine,simplifycfg");
        assert_eq!(Pipeline::parse(text).unwrap().left_out(), ["bdce"]);
        assert!(outcome("asan<kernel>").contains("run it with opt") && outcome("bdcee").ends_with("`bdce`?"));
        assert!(outcome("lto<O3>") == outcome("default<O3>") && !outcome("lto-pre-link<O2>").contains("vectorize"));
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(outcome("loop-vectorize<width=3>"), "`width=` takes a power of two up to 64");
        assert_eq!(outcome("sroa,instcombien"), "unknown pass `instcombien`; did you mean `instcombine`?");
        assert_eq!(outcome("jump-threading<quik>"), "unknown jump-threading parameter `quik`; did you mean `quick`?");
        assert_eq!(outcome("function(sroa"), "expected `,` or `)` at column 14 of the pipeline");
        assert_eq!(outcome("sroa)"), "expected `,` at column 5 of the pipeline");
        assert_eq!(outcome("sroa,,adce"), "expected a pass at column 6 of the pipeline");
    }
}
