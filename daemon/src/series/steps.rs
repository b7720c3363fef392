//! Where a metric of a series really moved. Points are judged in order, each against the level since the last step.

use serde::Serialize;

use super::{Metric, Point};

/// The least change of an exact metric, as a share of its level. Smaller ones add up until they pass it.
const LEAST_EXACT: f64 = 0.002;
/// A noisy metric must stay at its new level for so many points, and have been at its old one for as many.
const CONFIRMING: usize = 3;
/// How many earlier points give the level, and the noise.
const REMEMBERED: usize = 40;
/// As logarithms of ratios.
const LEAST_TIME: f64 = 0.08;
const LEAST_MEMORY: f64 = 0.2;

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    /// Of its first new point, which has this position in the series.
    pub label: String,
    pub point: usize,
    pub metric: Metric,
    pub from: f64,
    pub to: f64,
    pub is_worse: bool,
    /// The position of the point that made it certain.
    pub confirmed_by: usize,
}

/// In the order of their points. Nothing is compared across a change of the corpus.
pub fn find_steps(points: &[Point]) -> Vec<Step> {
    let (mut steps, mut first) = (Vec::new(), 0);
    for stretch in points.chunk_by(|one, next| one.corpus == next.corpus) {
        for metric in Metric::ALL {
            let sample = |(position, point)| Some(Sample { position, point, value: metric.of(point)? });
            let samples: Vec<_> = (first..).zip(stretch).filter_map(sample).collect();
            if metric.is_exact() { exact(&samples, metric, &mut steps) } else { noisy(&samples, metric, &mut steps) }
        }
        first += stretch.len();
    }
    steps.sort_by_key(|step| step.point);
    steps
}

struct Sample<'a> {
    position: usize,
    point: &'a Point,
    value: f64,
}

fn step(metric: Metric, new: &[Sample], [from, to]: [f64; 2]) -> Step {
    let (label, point, confirmed_by) = (new[0].point.label.clone(), new[0].position, new[new.len() - 1].position);
    Step { label, point, metric, from, to, is_worse: (to > from) != (metric == Metric::Avx2Loops), confirmed_by }
}

fn exact(samples: &[Sample], metric: Metric, steps: &mut Vec<Step>) {
    let mut level = samples.first().map_or(0.0, |first| first.value);
    for sample in samples {
        if (sample.value - level).abs() > LEAST_EXACT * level {
            steps.push(step(metric, std::slice::from_ref(sample), [level, sample.value]));
            level = sample.value;
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

fn level(samples: &[Sample]) -> f64 {
    median(samples.iter().map(|sample| sample.value))
}

/// The standard deviation of one run's logarithm, on the safe side when there are few. It is taken from the differences
/// between neighbours, of which a step or a stray run spoils only one or two.
fn noise(samples: &[Sample]) -> f64 {
    let differences = samples.windows(2).map(|pair| (pair[1].value / pair[0].value).ln().abs());
    1.05 * median(differences) * (1.0 + 2.0 / samples.len() as f64)
}

fn noisy(samples: &[Sample], metric: Metric, steps: &mut Vec<Step>) {
    let least = if metric == Metric::Seconds { LEAST_TIME } else { LEAST_MEMORY };
    let (mut start, mut at) = (0, CONFIRMING);
    while let Some(new) = samples.get(at..at + CONFIRMING) {
        let (earliest, old) = (at.saturating_sub(REMEMBERED), &samples[start.max(at.saturating_sub(REMEMBERED))..at]);
        let (from, to) = (level(old), level(new));
        let (shift, sign) = ((to / from).ln().abs(), (to - from).signum());
        at += 1;
        if shift < least {
            continue;
        }
        let noise = noise(&samples[earliest..at - 1 + CONFIRMING]);
        let moved = |value: f64| sign * (value / from).ln();
        let has_left = new.iter().all(|sample| moved(sample.value) > (2.0 * noise).max(0.5 * shift.min(2.0 * least)));
        // Nor has it left its level if it has often been there before.
        let is_new = old.iter().filter(|sample| moved(sample.value) > 0.75 * shift).count() * 10 <= old.len();
        let usual = median(old.iter().map(|sample| sample.point.pace.max(1.0)));
        let is_machine = metric == Metric::Seconds
            && new.iter().all(|sample| sign * (sample.point.pace.max(1.0) / usual).ln() > 0.5 * shift);
        // The same code on the same input has only the machine to blame, unless the change is here to stay.
        let is_passing = new[0].point.repeats(old[old.len() - 1].point)
            && (metric == Metric::Memory || moved(level(&samples[at - 1..samples.len().min(at + REMEMBERED)])) < least);
        if shift > 3.0 * noise && has_left && is_new && !is_machine && !is_passing {
            steps.push(step(metric, new, [from, to]));
            (start, at) = (at - 1, at - 1 + CONFIRMING);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs that are off by up to 3%, and of which one in ten is far slower.
    fn series(seed: u64, len: usize, change: impl Fn(usize, &mut Point)) -> Vec<Point> {
        let mut random = fastrand::Rng::with_seed(seed);
        let point = |index| {
            let mut point = Point { label: format!("p{index}"), pace: 1000.0, ..Point::default() };
            let stray = if index % 10 == seed as usize % 10 { 1.0 + random.f64() } else { 1.0 };
            point.figures.seconds = stray * (0.97 + 0.03 * (random.f64() + random.f64()));
            point.figures.instructions_out = 100_000;
            change(index, &mut point);
            point
        };
        (0..len).map(point).collect()
    }

    fn found(points: &[Point]) -> Vec<(usize, Metric)> {
        find_steps(points).iter().map(|step| (step.point, step.metric)).collect()
    }

    #[test]
    fn noise_and_stray_runs_are_no_step() {
        (0..300).for_each(|seed| assert_eq!(found(&series(seed, 50, |_, _| {})), [], "{seed}"));
    }

    #[test]
    fn a_slowdown_of_15_percent_is_found_within_three_points() {
        let slower = |index, point: &mut Point| point.figures.seconds *= if index < 20 { 1.0 } else { 1.15 };
        // A stray run just before it cannot be told from its start.
        for seed in (0..300).filter(|seed| seed % 10 != 9) {
            assert_eq!(found(&series(seed, 23, slower)), [(20, Metric::Seconds)], "{seed}");
        }
    }

    #[test]
    fn a_slow_machine_and_a_changed_corpus_are_no_step() {
        let busy = |index, point: &mut Point| {
            let factor = if index < 20 { 1.0 } else { 1.3 };
            (point.figures.seconds, point.pace) = (point.figures.seconds * factor, point.pace * factor);
        };
        let grown = |index, point: &mut Point| {
            if index >= 20 {
                (point.corpus, point.figures.instructions_out, point.figures.seconds) = ("b".into(), 1, 9.0);
            }
        };
        assert_eq!([found(&series(1, 40, busy)), found(&series(1, 40, grown))], [[], []]);
    }

    #[test]
    fn small_exact_changes_add_up() {
        let creeping = |index, point: &mut Point| point.figures.instructions_out += 90 * index as u64;
        assert_eq!(found(&series(1, 5, creeping)), [(3, Metric::InstructionsOut)]);
    }
}
