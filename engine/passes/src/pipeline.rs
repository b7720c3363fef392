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
    pub parameters: Vec<&'static str>,
    pub disabled: Vec<&'static str>,
}

impl Step {
    pub fn pass(&self) -> &'static Pass {
        &PASSES[self.row]
    }
}

/// The default pipeline runs no pass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pipeline {
    pub(crate) steps: Vec<Step>,
}

impl Pipeline {
    pub fn parse(text: &str) -> Result<Self, PipelineError> {
        let mut pipeline = Self::default();
        pipeline.add_list(text)?;
        Ok(pipeline)
    }

    /// The pass of each step, in order.
    pub fn passes(&self) -> impl ExactSizeIterator<Item = &'static Pass> {
        self.steps.iter().map(Step::pass)
    }

    /// Takes out a pass, named as `PASS`, or switches off a part of one, named as `PASS.PART`.
    pub fn disable(&mut self, name: &str) -> Result<(), PipelineError> {
        let (pass, part) = name.split_once('.').map_or((name, None), |(pass, part)| (pass, Some(part)));
        let row = find("pass", pass, PASSES.iter().map(|pass| pass.name))?;
        let Some(part) = part else {
            self.steps.retain(|step| step.row != row);
            return Ok(());
        };
        let switches = PASSES[row].switches;
        let switch = switches[find(&format!("{pass} rule"), part, switches.iter().copied())?];
        self.steps.iter_mut().filter(|step| step.row == row).for_each(|step| step.disabled.push(switch));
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
        let names = PASSES.iter().map(|pass| pass.name).chain(PRESETS.iter().map(|&(name, _)| name));
        let takes_parameters = |&(name, _): &(&str, &str)| PASSES.iter().any(|pass| pass.name == name);
        let split = word.strip_suffix('>').and_then(|word| word.split_once('<')).filter(takes_parameters);
        let (name, parameters) = split.unwrap_or((word, ""));
        let row = find("pass", name, names)?;
        let Some(pass) = PASSES.get(row) else {
            return PRESETS[row - PASSES.len()].1.iter().try_for_each(|list| self.add_list(list));
        };
        let known =
            |given| Ok(pass.parameters[find(&format!("{name} parameter"), given, pass.parameters.iter().copied())?]);
        let parameters = parameters.split_terminator(';').map(known).collect::<Result<_, _>>()?;
        self.steps.push(Step { row, parameters, disabled: Vec::new() });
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
            write!(out, "{}{}", if index == 0 { "" } else { "," }, PASSES[step.row].name)?;
            if !step.parameters.is_empty() {
                write!(out, "<{}>", step.parameters.join(";"))?;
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
    fn mistakes_are_named() {
        assert_eq!(outcome("sroa,instcombien"), "unknown pass `instcombien`; did you mean `instcombine`?");
        assert_eq!(outcome("jump-threading<quik>"), "unknown jump-threading parameter `quik`; did you mean `quick`?");
        assert_eq!(outcome("function(sroa"), "expected `,` or `)` at column 14 of the pipeline");
        assert_eq!(outcome("sroa)"), "expected `,` at column 5 of the pipeline");
        assert_eq!(outcome("sroa,,adce"), "expected a pass at column 6 of the pipeline");
    }
}
