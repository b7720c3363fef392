//! What can be known about a function without changing it. Every query has a step budget, and answers "unknown" past it.

pub mod alias;
pub mod loops;
pub mod pointers;
