//! The manual: its walk-throughs run as they are written, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::Scratch;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn pages(folder: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

/// Commands that take over the terminal stand in `console` blocks, and are the dashboard's tests' to try.
#[test]
fn the_walkthroughs_run() {
    for page in pages("docs/walkthroughs") {
        let text = fs::read_to_string(&page).unwrap();
        let script: String = text.split("```").filter_map(|block| block.strip_prefix("sh\n")).collect();
        let script = script.replace("# exits with 1", "&& exit 9 || test $? = 1");
        let printed = Scratch::new().shell(&format!("trap 'irmill daemon stop || true' EXIT\n{script}"));
        assert!(!printed.is_empty(), "{page:?}");
    }
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
        heading.trim_start_matches('#').trim().to_lowercase().replace(|letter| !kept(letter), "").replace(' ', "-")
    };
    for page in ["", "corpora", "docs", "docs/passes", "docs/walkthroughs"].into_iter().flat_map(pages) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for (link, _) in prose.split("](").skip(1).filter_map(|rest| rest.split_once(')')) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            let is_there = fs::read_to_string(target).is_ok_and(|text| heading.is_empty() || has_heading(text));
            assert!(is_there || link.contains("://"), "{page:?}: {link}");
        }
    }
}
