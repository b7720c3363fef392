//! How two pipelines differ. [`Edits::between`] aligns their steps; every difference in their output stems from an
//! edit.

use std::ops::Range;

use irmill_passes::{Pass, Pipeline, Run};
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// A step that only one side has, or that the two take with different parameters or rules.
#[derive(Clone)]
pub struct Edit {
    pub pass: &'static Pass,
    /// The rules that only one side has.
    pub rules: Vec<&'static str>,
    /// The first later edit whose effects cannot reach back to this place. Within a bottom-up stage, what a late step
    /// does to a callee is seen by an early step on its caller.
    pub horizon: usize,
}

/// A place where functions are fingerprinted. Edit `n` lies between checkpoints `2n` and `2n + 1`.
#[derive(Clone)]
pub struct Checkpoint {
    /// The step that it comes before.
    pub step: usize,
    /// The rules whose firing is to be noted in that step.
    pub rules: Vec<&'static str>,
}

#[derive(Clone, Default)]
pub struct Edits {
    pub list: Vec<Edit>,
    checkpoints: [Vec<Checkpoint>; 2],
    /// For each edit, its step's text on each side.
    texts: Vec<[Option<String>; 2]>,
    /// The text of each common step, and `None` in the place of each edit.
    outline: Vec<Option<String>>,
}

impl Edits {
    pub fn between(base: &Pipeline, new: &Pipeline) -> Self {
        let pipelines = [base, new];
        let passes = pipelines.map(|pipeline| pipeline.passes().collect::<Vec<_>>());
        let texts = pipelines.map(|pipeline| pipeline.step_texts().collect::<Vec<_>>());
        let (mut edits, mut stage_start) = (Self::default(), 0);
        for (is_equal, steps) in align(&passes, &texts) {
            let side = usize::from(steps[0].is_empty());
            let pass = passes[side][steps[side].start];
            edits.outline.push(is_equal.then(|| texts[side][steps[side].start].clone()));
            if is_equal {
                if matches!(pass.run, Run::Module(_)) {
                    stage_start = edits.list.len();
                }
                continue;
            }
            let mut rules = Vec::new();
            if steps.iter().all(|range| !range.is_empty()) {
                let [ours, theirs] = [0, 1].map(|side| pipelines[side].disabled_rules(steps[side].start));
                rules.extend(ours.iter().chain(theirs).filter(|rule| ours.contains(rule) != theirs.contains(rule)));
            }
            for (checkpoints, range) in edits.checkpoints.iter_mut().zip(&steps) {
                checkpoints.push(Checkpoint { step: range.start, rules: rules.clone() });
                checkpoints.push(Checkpoint { step: range.end, rules: Vec::new() });
            }
            edits.texts.push([0, 1].map(|side| texts[side][steps[side].clone()].first().cloned()));
            edits.list.push(Edit { pass, rules, horizon: 0 });
            let count = edits.list.len();
            edits.list[stage_start..].iter_mut().for_each(|edit| edit.horizon = count);
        }
        if !edits.list.is_empty() {
            for (checkpoints, passes) in edits.checkpoints.iter_mut().zip(&passes) {
                checkpoints.push(Checkpoint { step: passes.len(), rules: Vec::new() });
            }
        }
        edits
    }

    /// The last one is the end of the pipeline.
    pub fn checkpoints(&self, side: usize) -> &[Checkpoint] {
        &self.checkpoints[side]
    }

    /// The base with only the edits of one pass. `None` if that has no step.
    pub fn base_with_only(&self, pass: &str) -> Option<Pipeline> {
        let mut edited =
            self.list.iter().zip(&self.texts).map(|(edit, texts)| &texts[usize::from(edit.pass.name == pass)]);
        let steps = self.outline.iter().filter_map(|common| common.as_deref().or_else(|| edited.next()?.as_deref()));
        Pipeline::parse(&steps.collect::<Vec<_>>().join(",")).ok()
    }

    /// Whether the edits are of more than one pass.
    pub fn are_several(&self) -> bool {
        self.list.windows(2).any(|pair| pair[0].pass.name != pair[1].pass.name)
    }

    /// Such as `-licm`, `+gvn` and `inline → inline<threshold=9>`, each once.
    pub fn describe(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for texts in &self.texts {
            let line = match texts {
                [Some(base), Some(new)] => format!("{base} → {new}"),
                [Some(base), None] => format!("-{base}"),
                [None, new] => format!("+{}", new.as_deref().unwrap_or_default()),
            };
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines
    }
}

/// Each step with its partner, if it has one, and whether they are equal. Equal steps pair first, then equal passes.
fn align(passes: &[Vec<&'static Pass>; 2], texts: &[Vec<String>; 2]) -> Vec<(bool, [Range<usize>; 2])> {
    let mut steps = Vec::new();
    for (tag, base, new) in capture_diff_slices(Algorithm::Lcs, &texts[0], &texts[1]).iter().map(|op| op.as_tag_tuple())
    {
        let names = |side: usize, range: &Range<usize>| {
            Vec::from_iter(passes[side][range.clone()].iter().map(|pass| pass.name))
        };
        let (mut ours, mut theirs) = (base.start, new.start);
        let mut push = |in_base: usize, in_new: usize| {
            steps.push((tag == DiffTag::Equal, [ours..ours + in_base, theirs..theirs + in_new]));
            (ours, theirs) = (ours + in_base, theirs + in_new);
        };
        for op in capture_diff_slices(Algorithm::Lcs, &names(0, &base), &names(1, &new)) {
            match op.as_tag_tuple() {
                (DiffTag::Equal, both, _) => both.for_each(|_| push(1, 1)),
                (_, removed, added) => {
                    removed.for_each(|_| push(1, 0));
                    added.for_each(|_| push(0, 1));
                }
            }
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(base: &str, new: &str) -> Vec<String> {
        Edits::between(&Pipeline::parse(base).unwrap(), &Pipeline::parse(new).unwrap()).describe()
    }

    #[test]
    fn steps_pair_by_text_and_then_by_pass() {
        assert_eq!(described("five", "five"), [""; 0]);
        assert_eq!(described("five", "scalar"), ["-loop-vectorize", "-slp-vectorizer"]);
        assert_eq!(
            described("sroa,inline,licm,adce", "sroa,inline<threshold=9>,adce,gvn"),
            ["inline → inline<threshold=9>", "-licm", "+gvn"]
        );
    }

    #[test]
    fn taking_out_any_pass_is_an_edit_of_that_pass_alone() {
        let whole = Pipeline::parse("default<O3>").unwrap();
        for pass in whole.passes() {
            let mut lacking = whole.clone();
            lacking.disable(pass.name).unwrap();
            assert!(Edits::between(&whole, &lacking).list.iter().all(|edit| edit.pass.name == pass.name));
        }
    }
}
