//! The passes that follow memory from block to block. They share one list of each block's [`accesses`].

mod accesses;
pub mod copies;
pub mod dse;
pub mod fields;
pub mod gvn;
