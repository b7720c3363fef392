//! The parts that views are drawn from.

pub mod charts;
pub mod table;
pub mod theme;
