//! Reports as text, for people and for other tools. Commands and the dashboard call this; it calls neither.

pub mod bench;
pub mod bug_report;
pub mod check;
pub mod comparison;
pub mod export;
pub mod history;
pub mod job_table;
pub mod remarks;
pub mod summary;
pub mod table;
pub mod text;
pub mod units;
