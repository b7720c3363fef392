//! Pipeline text, in LLVM's syntax. `function(…)`, `loop(…)` and their like only group: the table says whether a pass
//! takes a function or the module.

use std::fmt;

use crate::presets::PRESETS;
use crate::{PASSES, Pass};

const GROUPS: &[&str] = &["module", "cgscc", "function", "loop", "loop-mssa"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PipelineError {
    #[error("unknown {what} `{}`{}", name.escape_debug(), hint(*suggestion))]
    Unknown { what: String, name: String, suggestion: Option<&'static str> },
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
}

impl Step {
    /// `own` are the rows that follow the table's.
    fn new(name: &str, own: &'static [Pass]) -> Result<Self, PipelineError> {
        let mut passes = PASSES.iter().chain(own);
        let row = find("pass", name, passes.clone().map(|pass| pass.name))?;
        Ok(Self { row, pass: passes.nth(row).expect("a row"), parameters: Vec::new(), disabled: Vec::new() })
    }

    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    /// Takes `NAME`, `NAME=NUMBER` or `no-RULE`.
    fn set(&mut self, given: &str) -> Result<(), PipelineError> {
        let pass = self.pass();
        if let Some(rule) =
            given.strip_prefix("no-").filter(|_| !pass.switches.is_empty() && !pass.parameters.contains(&given))
        {
            let switch = pass.switches[find(&format!("{} rule", pass.name), rule, pass.switches.iter().copied())?];
            self.disabled.extend((!self.disabled.contains(&switch)).then_some(switch));
            return Ok(());
        }
        let (name, number) = given.split_at(given.find('=').map_or(given.len(), |at| at + 1));
        let name = pass.parameters[find(&format!("{} parameter", pass.name), name, pass.parameters.iter().copied())?];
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
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Self, PipelineError> {
        Self::parse_with(text, &[])
    }

    /// The text may also name passes of the caller's own.
    pub fn parse_with(text: &str, own: &'static [Pass]) -> Result<Self, PipelineError> {
        let mut pipeline = Self { steps: Vec::new(), own };
        pipeline.add_list(text)?;
        Ok(pipeline)
    }

    /// The pass of each step, in order.
    pub fn passes(&self) -> impl ExactSizeIterator<Item = &'static Pass> {
        self.steps.iter().map(Step::pass)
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
        let row = Step::new(name, self.own)?.row;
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

    /// Starts by letting functions use a level of x86-64, such as `x86-64-v3`.
    pub fn retarget(&mut self, level: &str) -> Result<(), PipelineError> {
        self.start_with("retarget")?;
        self.steps[0].set(level)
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
            if word.is_empty() {
                return expected("a pass", rest);
            }
            if let Some(inside) = after.strip_prefix('(') {
                find("pass group", word.strip_suffix("<eager-inv>").unwrap_or(word), GROUPS.iter().copied())?;
                (rest, depth) = (inside, depth + 1);
                continue;
            }
            self.add_word(word)?;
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
        let passes = PASSES.iter().chain(self.own).map(|pass| pass.name);
        let takes_parameters = |&(name, _): &(&str, &str)| passes.clone().any(|pass| pass == name);
        let split = word.strip_suffix('>').and_then(|word| word.split_once('<')).filter(takes_parameters);
        let (name, parameters) = split.unwrap_or((word, ""));
        if let Some((_, lists)) = PRESETS.get(find("pass", name, PRESETS.iter().map(|&(name, _)| name).chain(passes))?)
        {
            return lists.iter().try_for_each(|list| self.add_list(list));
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
            let parameters: Vec<String> = given.chain(step.disabled.iter().map(|rule| format!("no-{rule}"))).collect();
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
    fn mistakes_are_named() {
        assert_eq!(outcome("loop-vectorize<width=3>"), "`width=` takes a power of two up to 64");
        assert_eq!(outcome("sroa,instcombien"), "unknown pass `instcombien`; did you mean `instcombine`?");
        assert_eq!(outcome("jump-threading<quik>"), "unknown jump-threading parameter `quik`; did you mean `quick`?");
        assert_eq!(outcome("function(sroa"), "expected `,` or `)` at column 14 of the pipeline");
        assert_eq!(outcome("sroa)"), "expected `,` at column 5 of the pipeline");
        assert_eq!(outcome("sroa,,adce"), "expected a pass at column 6 of the pipeline");
    }
}
