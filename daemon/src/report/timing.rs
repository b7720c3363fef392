//! Compile times. The two sides take turns on each module, so that both meet the same machine, and the difference
//! between two turns of one side is the noise. [`Timing::of`] says what can be told from that.

use distrs::StudentsT;
use serde::{Deserialize, Serialize};

/// With fewer samples of the noise, nothing is concluded.
const FEWEST_SAMPLES: usize = 4;
/// No timing on a shared machine is trusted to within less than this.
const LEAST_NOISE: f64 = 0.01;

/// Of each turn of each side on one module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ModuleTimes {
    pub seconds: [Vec<f64>; 2],
}

/// What [`Timing`] needs of all modules.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TimeSums {
    seconds: [f64; 2],
    /// The sum of each module's squared time, over its repeats.
    squares: f64,
    /// Of the squared logarithm of the ratio between two turns of one side.
    noise: f64,
    samples: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    Faster,
    Slower,
    Inconclusive,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// Of the processor, for one turn of base and of new.
    pub seconds: [f64; 2],
    pub change_percent: f64,
    /// The 99% interval of the change. It and the noise are `None` with too few samples.
    pub interval_percent: Option<[f64; 2]>,
    /// By how much two turns of one side on one module typically differ.
    pub noise_percent: Option<f64>,
    pub verdict: Speed,
}

impl TimeSums {
    pub fn add(&mut self, ModuleTimes { seconds }: &ModuleTimes) {
        // A turn that only samples the noise has no partner, and is left out of the means.
        let repeats = seconds[0].len().min(seconds[1].len());
        let means = seconds.each_ref().map(|turns| turns[..repeats].iter().sum::<f64>() / repeats as f64);
        self.seconds = [self.seconds[0] + means[0], self.seconds[1] + means[1]];
        self.squares += means[0].powi(2) / repeats as f64;
        for pair in seconds.iter().flat_map(|turns| turns.windows(2)).filter(|pair| pair[0] > 0.0 && pair[1] > 0.0) {
            (self.noise, self.samples) = (self.noise + (pair[1] / pair[0]).ln().powi(2), self.samples + 1);
        }
    }
}

impl Timing {
    /// `None` if nothing was timed.
    pub(super) fn of(sums: TimeSums) -> Option<Self> {
        let TimeSums { seconds, squares, noise, samples } = sums;
        let ratio = Some(seconds[1] / seconds[0]).filter(|ratio| ratio.is_normal())?;
        let noise = (samples >= FEWEST_SAMPLES).then(|| (noise / samples as f64).sqrt());
        let margin = noise.map(|noise| {
            let standard_error = noise * squares.sqrt() / seconds[0];
            (StudentsT::ppf(0.995, samples as f64) * standard_error).max(LEAST_NOISE)
        });
        let percent = |ratio: f64| 100.0 * (ratio - 1.0);
        let interval_percent = margin.map(|margin| [-margin, margin].map(|end| percent(ratio * end.exp())));
        let verdict = match interval_percent {
            Some([low, _]) if low > 0.0 => Speed::Slower,
            Some([_, high]) if high < 0.0 => Speed::Faster,
            _ => Speed::Inconclusive,
        };
        let noise_percent = noise.map(|noise| percent(noise.exp()));
        Some(Self { seconds, change_percent: percent(ratio), interval_percent, noise_percent, verdict })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of modules whose turns are off by up to a tenth.
    fn verdict(seed: u64, modules: usize, ratio: f64) -> Speed {
        let (mut random, mut sums) = (fastrand::Rng::with_seed(seed), TimeSums::default());
        for _ in 0..modules {
            let time = random.f64() + 0.01;
            let mut turn = |scale: f64| time * scale * (0.9 + 0.2 * random.f64());
            sums.add(&ModuleTimes { seconds: [vec![turn(1.0), turn(1.0)], vec![turn(ratio)]] });
        }
        Timing::of(sums).unwrap().verdict
    }

    #[test]
    fn noise_is_inconclusive_and_a_real_change_is_not() {
        assert!((0..200).filter(|&seed| verdict(seed, 30, 1.0) != Speed::Inconclusive).count() <= 4);
        assert_eq!([verdict(1, 30, 1.2), verdict(1, 30, 0.8)], [Speed::Slower, Speed::Faster]);
        assert_eq!(verdict(1, FEWEST_SAMPLES - 1, 2.0), Speed::Inconclusive);
    }
}
