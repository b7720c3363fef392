//! What became of loops, seeds and calls, as LLVM's optimization remarks, in the YAML that its tools read.

use std::fmt::Write;

use irmill_daemon::report::hits::{Candidate, Kind, ModuleRate, source_position};
use irmill_ir::{Module, printable};
use irmill_passes::Reshaping;

/// Within single quotes, which are all that LLVM's reader takes off. Names hold no control characters by now.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// Those that make remarks. The first two go by the kind of their candidates.
pub const PASSES: [&str; 14] = [
    "loop-vectorize",
    "slp-vectorizer",
    "loop-interchange",
    "loop-unroll-and-jam",
    "loop-distribute",
    "loop-split",
    "loop-flatten",
    "loop-load-elim",
    "loop-unroll",
    "loop-unroll-full",
    "inline",
    "always-inline",
    "licm",
    "gvn",
];

pub struct Remark {
    pub pass: &'static str,
    pub has_passed: bool,
    name: &'static str,
    function: String,
    /// The file, line and column.
    position: (String, u32, u32),
    /// Whether the sentence names the function.
    is_whole: bool,
    /// Each with its key. Joined, they read as a sentence.
    parts: Vec<(&'static str, String)>,
}

impl Remark {
    pub fn of_candidates(module: &ModuleRate) -> impl Iterator<Item = Self> {
        module.candidates().map(|(function, candidate)| Self {
            pass: PASSES[candidate.kind as usize],
            has_passed: candidate.bits.is_some(),
            name: if candidate.bits.is_some() { "Vectorized" } else { "NotVectorized" },
            function: function.function.to_string(),
            position: (candidate.file.clone(), candidate.line, candidate.column),
            is_whole: false,
            parts: message(candidate),
        })
    }

    pub fn of_reshaping(reshaping: &Reshaping, module: &Module) -> Self {
        let (Reshaping { pass, outcome: Ok(text) | Err(text), .. }, has_passed) =
            (*reshaping, reshaping.outcome.is_ok());
        let [function, callee] = [reshaping.function, reshaping.callee].map(|name| printable(module.strings.get(name)));
        let (word, is_whole) = (|text: &str| ("String", text.to_owned()), pass.ends_with("inline"));
        let (names, parts) = match pass {
            _ if is_whole => {
                let verb = if has_passed { "' inlined into '" } else { "' not inlined into '" };
                let reason = ("Reason", text.trim_start_matches("left: ").into());
                let parts =
                    vec![word("'"), ("Callee", callee), word(verb), ("Caller", function.clone()), word("': "), reason];
                (["NotInlined", "Inlined"], parts)
            }
            "licm" => {
                (["", "Hoisted"], vec![word(if text == "hoisted" { "instruction hoisted" } else { "load hoisted" })])
            }
            "gvn" => (["", "LoadElim"], vec![word("load eliminated")]),
            _ => (["NotReshaped", "Reshaped"], vec![word(&format!("loop {text}"))]),
        };
        let position = source_position(module, reshaping.location);
        Self { pass, has_passed, name: names[usize::from(has_passed)], function, position, is_whole, parts }
    }

    /// As `opt` prints it.
    pub fn line(&self) -> String {
        let ((file, line, column), function) = (&self.position, &self.function);
        let sentence: String = self.parts.iter().map(|(_, part)| part.as_str()).collect();
        let place = if self.is_whole { String::new() } else { format!(" in {function}") };
        format!("remark: {}:{line}:{column}: {sentence}{place}\n", if *line == 0 { "<unknown>" } else { file })
    }

    pub fn yaml(&self) -> String {
        let tag = if self.has_passed { "Passed" } else { "Missed" };
        let mut out = format!("--- !{tag}\nPass:            {}\nName:            {}\n", self.pass, self.name);
        if let (file, line @ 1.., column) = &self.position {
            _ = writeln!(out, "DebugLoc:        {{ File: {}, Line: {line}, Column: {column} }}", quoted(file));
        }
        _ = writeln!(out, "Function:        {}\nArgs:", quoted(&self.function));
        for (key, part) in &self.parts {
            _ = writeln!(out, "  - {:16} {}", format!("{key}:"), quoted(part));
        }
        out + "...\n"
    }
}

pub fn sentence(candidate: &Candidate) -> String {
    message(candidate).into_iter().map(|(_, part)| part).collect()
}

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
    Remark::of_candidates(module).map(|remark| remark.yaml()).collect()
}
