//! A share of a corpus, which any machine works out alike from the same inputs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::Input;

/// More than a cluster runs at once.
const MOST_SHARDS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1 to `count`.
    pub number: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let numbers = numbers.filter(|&(number, count)| (1..=count).contains(&number) && count <= MOST_SHARDS);
        numbers
            .map(|(number, count)| Self { number, count })
            .ok_or_else(|| format!("a shard is K/N, such as 1/8, with K from 1 to N and N at most {MOST_SHARDS}"))
    }
}

impl Shard {
    /// `inputs` are sorted by name, and stay so.
    pub fn select(self, mut inputs: Vec<Input>) -> Vec<Input> {
        let mut owners = deal(&inputs.iter().map(|input| input.size).collect::<Vec<_>>(), self.count).into_iter();
        inputs.retain(|_| owners.next() == Some(self.number));
        inputs
    }
}

/// The shard of each size. The largest goes first, each to the shard that has least so far.
fn deal(sizes: &[u64], count: usize) -> Vec<usize> {
    let (mut order, mut owners): (Vec<usize>, _) = ((0..sizes.len()).collect(), vec![0; sizes.len()]);
    order.sort_by_key(|&index| Reverse(sizes[index]));
    let mut loads: BinaryHeap<_> = (1..=count).map(|number| Reverse((0u64, number))).collect();
    for index in order {
        let mut lightest = loads.peek_mut().expect("a shard");
        let Reverse((load, number)) = &mut *lightest;
        (owners[index], *load) = (*number, load.saturating_add(sizes[index].max(1)));
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_differ_by_less_than_a_module() {
        let mut rng = fastrand::Rng::with_seed(7);
        let sizes: Vec<u64> = (0..500).map(|_| rng.u64(1..1000)).collect();
        let mut loads = [0; 7];
        deal(&sizes, loads.len()).into_iter().zip(&sizes).for_each(|(number, size)| loads[number - 1] += size);
        assert!(loads.iter().max().unwrap() - loads.iter().min().unwrap() < 100, "{loads:?}");
        assert_eq!(deal(&[1, 9, 4, 4], 2), [2, 1, 2, 2]);
    }
}
