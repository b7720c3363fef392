//! A histogram of durations. Serialized, it is a list of `[nanoseconds, count]`.

use hdrhistogram::Histogram;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const HOUR_IN_NANOSECONDS: u64 = 3_600_000_000_000;

/// In nanoseconds, within 1%. Times over an hour count as an hour.
#[derive(Clone, Debug)]
pub struct Times(Histogram<u64>);

impl Default for Times {
    /// It grows with the longest time.
    fn default() -> Self {
        Self(Histogram::new(2).expect("a valid precision"))
    }
}

impl Times {
    pub fn record(&mut self, nanoseconds: u64, count: u64) {
        self.0.record_n(nanoseconds.min(HOUR_IN_NANOSECONDS), count).expect("it grows");
    }

    pub fn merge(&mut self, other: &Self) {
        self.0.add(&other.0).expect("it grows");
    }

    /// The time that this share of all does not exceed.
    pub fn quantile(&self, share: f64) -> u64 {
        self.0.value_at_quantile(share)
    }

    /// Each bucket that is not empty, as its longest time and its count, shortest first.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64)> {
        self.0.iter_recorded().map(|bucket| (bucket.value_iterated_to(), bucket.count_at_value()))
    }

    pub fn histogram(&self) -> &Histogram<u64> {
        &self.0
    }
}

impl Serialize for Times {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.buckets())
    }
}

impl<'de> Deserialize<'de> for Times {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut times = Self::default();
        for (nanoseconds, count) in Vec::deserialize(deserializer)? {
            times.record(nanoseconds, count);
        }
        Ok(times)
    }
}
