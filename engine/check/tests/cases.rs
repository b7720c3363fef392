//! The checker's verdicts on small modules.
//!
//! A file in `cases` opens with declarations that all its modules share. Each `;; before NAME` section is then judged
//! against the sections that follow it: `;; right` must agree, `;; wrong: WORDS` must be refuted with these words in
//! the difference, and `;; skipped: WORDS` must be skipped for such a reason. The verdict is that of `@f`.

use irmill_check::{Options, Verdict, check};

fn judge(file: &str) {
    let mut sections = file.split("\n;; ");
    let shared = sections.next().expect("the shared declarations");
    let (mut before, mut name, mut failures) = (None, "", Vec::new());
    for section in sections {
        let (title, text) = section.split_once('\n').expect("a title and a module");
        let module = irmill_text::parse(format!("{shared}\n{text}").as_bytes());
        let module = module.unwrap_or_else(|error| panic!("{name}, {title}: {error}"));
        if let Some(new) = title.strip_prefix("before ") {
            (before, name) = (Some(module), new);
            continue;
        }
        let options = Options { function: Some("f".into()), ..Options::default() };
        let run = || check(before.as_ref().expect("a source"), &module, &options).remove(0).verdict;
        let verdict = run();
        let is_expected = match (&verdict, title.split_once(": ").unwrap_or((title, ""))) {
            (Verdict::Agreed, ("right", _)) => true,
            (Verdict::Refuted(found), ("wrong", words)) => found.difference.contains(words) && run() == verdict,
            (Verdict::Skipped(reason), ("skipped", words)) => reason.contains(words),
            _ => false,
        };
        failures.extend((!is_expected).then(|| format!("{name}: expected {title}, but got {verdict:?}")));
    }
    assert!(before.is_some() && failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            judge(include_str!(concat!("cases/", stringify!($name), ".ll")));
        }
    )*};
}

files!(poison, values, floats, memory, calls, modules, x86);
