//! Picks modules by name.

use std::path::Path;

use glob::Pattern;

use crate::Failure;

/// The default takes every module.
#[derive(Default)]
pub struct Filter {
    include: Vec<Pattern>,
    exclude: Vec<Pattern>,
    /// What each glob of `include` spells out before its first wildcard.
    starts: Vec<String>,
}

impl Filter {
    /// It takes the names that some glob of `include` matches, or all if there is none, less those that `exclude` does.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, Failure> {
        let pattern = |glob: &String| {
            Pattern::new(glob.trim_end_matches('/'))
                .map_err(|error| Failure::new(format!("`{}` is not a glob: {}", glob.escape_debug(), error.msg)))
        };
        let patterns = |globs: &[String]| globs.iter().map(pattern).collect::<Result<_, _>>();
        let start = |glob: &String| {
            let is_plain = |letter: &char| !matches!(*letter, '*' | '?' | '[' | char::REPLACEMENT_CHARACTER);
            glob.trim_end_matches('/').chars().take_while(is_plain).collect()
        };
        Ok(Self {
            include: patterns(include)?,
            exclude: patterns(exclude)?,
            starts: include.iter().map(start).collect(),
        })
    }

    pub fn takes(&self, name: &Path) -> bool {
        // Comparing the start is many times as fast as matching, and rules most names out.
        let may_match =
            self.starts.iter().any(|start| name.as_os_str().as_encoded_bytes().starts_with(start.as_bytes()));
        (self.include.is_empty() || may_match && matches(&self.include, name)) && !self.excludes(name)
    }

    pub(super) fn excludes(&self, name: &Path) -> bool {
        matches(&self.exclude, name)
    }
}

/// A glob that matches a folder matches all that is in it.
fn matches(patterns: &[Pattern], name: &Path) -> bool {
    patterns.iter().any(|pattern| {
        let mut names = name.ancestors().map(Path::to_string_lossy);
        names.any(|name| !name.is_empty() && pattern.matches(&name))
    })
}
