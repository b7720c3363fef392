//! What can be known about a function without changing it. Every query has a step budget, and answers "unknown" past
//! it.

pub mod alias;
pub mod bits;
pub mod dependence;
pub mod evolution;
pub mod floats;
pub mod fold;
pub mod frequency;
pub mod heat;
pub mod loops;
pub mod pointers;
pub mod poison;
pub mod profile;
pub mod range;
pub mod solver;
