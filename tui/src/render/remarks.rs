//! The vectorizer's candidates as LLVM's optimization remarks, in the YAML that its tools read.

use std::fmt::Write;

use irmill_daemon::report::hits::{Candidate, Kind, ModuleRate};

/// Within single quotes, which are all that LLVM's reader takes off. Names hold no control characters by now.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Those that make remarks, by the kind of their candidates.
pub const PASSES: [&str; 2] = ["loop-vectorize", "slp-vectorizer"];

pub fn pass_of(candidate: &Candidate) -> &'static str {
    PASSES[candidate.kind as usize]
}

pub fn sentence(candidate: &Candidate) -> String {
    message(candidate).into_iter().map(|(_, part)| part).collect()
}

/// The parts of a remark's message, each with its key. Joined, they read as a sentence.
fn message(candidate: &Candidate) -> Vec<(&'static str, String)> {
    let subject = if candidate.kind == Kind::Loop { "loop" } else { "seed" };
    let text = |text: &str| ("String", text.to_owned());
    let mut parts = match (candidate.bits, &candidate.missed) {
        (Some(bits), _) => vec![text(&format!("{subject} vectorized at ")), ("Bits", bits.to_string()), text(" bits")],
        (_, reason) => {
            vec![text(&format!("{subject} not vectorized: ")), ("Reason", reason.as_deref().unwrap_or_default().into())]
        }
    };
    if let (Some(scalar), Some(vector)) = (candidate.scalar_cost, candidate.vector_cost) {
        parts.extend([text(" (scalar cost "), ("ScalarCost", scalar.to_string())]);
        parts.extend([text(", vector cost "), ("VectorCost", vector.to_string()), text(")")]);
    }
    parts
}

/// One document for each candidate.
pub fn yaml(module: &ModuleRate) -> String {
    let mut out = String::new();
    for (function, candidate) in module.candidates() {
        let (tag, name) = if candidate.bits.is_some() { ("Passed", "Vectorized") } else { ("Missed", "NotVectorized") };
        _ = writeln!(out, "--- !{tag}\nPass:            {}\nName:            {name}", pass_of(candidate));
        if let Candidate { file, line: line @ 1.., column, .. } = candidate {
            _ = writeln!(out, "DebugLoc:        {{ File: {}, Line: {line}, Column: {column} }}", quoted(file));
        }
        _ = writeln!(out, "Function:        {}\nArgs:", quoted(&function.function));
        for (key, part) in message(candidate) {
            _ = writeln!(out, "  - {:16} {}", format!("{key}:"), quoted(&part));
        }
        out.push_str("...\n");
    }
    out
}
