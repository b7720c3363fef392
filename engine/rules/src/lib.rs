//! The peephole language. [`parse`] reads rules, [`generate`] turns them into a Rust matcher, and [`obligations`]
//! turns one into SMT-LIB queries that are unsatisfiable if it is right. `docs/rules.md` describes the language.

pub mod booleans;
mod generate;
mod parse;
mod prove;
mod rule;
pub mod sieve;
mod typing;

pub use generate::generate;
pub use parse::{RuleError, parse};
pub use prove::{BIT_VECTORS, INTEGERS, Obligation, PRODUCTS, Theory, obligations};
pub use rule::Rule;
