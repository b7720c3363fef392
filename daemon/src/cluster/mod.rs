//! A job on many machines: each takes a shard, and their archives are merged. `slurm` does all of that on a cluster.

pub(crate) mod merge;
pub(crate) mod shard;
pub mod slurm;
