//! The examples at the end of each command's help.

/// A command, or none for the program itself; then its examples, each a line and what it does.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &[(&str, &str)])] = &[
    ("", &[
        ("sample ir", "Write the sample corpus"),
        ("run ir -o out", "Optimize it at -O2, on all cores"),
        ("run ir --tui", "Watch that on the dashboard"),
    ]),
    ("run", &[
        ("run ir -o out.irm", "A folder at -O2, into an archive"),
        ("run ir --passes five --json", "The five families alone, and only a report"),
        ("run ir --target-cpu x86-64-v3 -o out", "With AVX2, though it was compiled without"),
        ("run corpus.irm --slurm 32 -j 8 -o out.irm", "On a cluster, in 32 tasks of 8 CPUs"),
    ]),
    ("opt", &[
        ("opt -O2 ir/image.bc -o image.opt.bc", "One module, for llc"),
        ("opt -S -passes=sroa,instcombine -print-changed ir/scanner.ll", "Follow two passes"),
    ]),
    ("compare", &[
        ("compare ir --base five --new scalar", "What is lost without the vectorizer, worst first"),
        ("compare ir --base five --new scalar --show 1", "The diff of the worst function"),
        ("compare before.irm after.irm --markdown", "Two saved results, for a pull request"),
    ]),
    ("bench", &[
        ("bench ir --with -O1 --with -O2 --with five", "Three pipelines, ranked"),
        ("bench ir --with -O2 --with llvm.toml --svg plot.svg", "Against an outside optimizer"),
    ]),
    ("history", &[
        ("run ir --series nightly --label monday", "Record a point"),
        ("history nightly --check", "Show the steps, and fail if the latest is for the worse"),
    ]),
    ("check", &[("check ir out", "Test that each function of out does what that of ir did")]),
    ("reduce", &[("reduce ir --module scanner -O2 -o small.ll", "Shrink a module, if -O2 fails on it or makes wrong code")]),
    ("capture", &[
        ("capture -o corpus.irm -- make -j8 CC=clang", "A corpus of your own project"),
        ("capture -o corpus.irm -- cargo build --release", "The same for Rust"),
        ("capture -o corpus.irm --compile-commands build/compile_commands.json", "Without building"),
    ]),
    ("build", &[
        ("build -- make -j8 check CC=clang", "Build and test a project with irmill's passes"),
        ("build -O3 -- cargo test --release", "At a level of your choice"),
    ]),
    ("pack", &[("pack ir -o corpus.irm", "Make an archive, which is read in place")]),
    ("unpack", &[("unpack out.irm -o text -S", "Write each module as text")]),
    ("ls", &[("ls corpus.irm", "List the modules"), ("ls corpus.irm --include zlib", "Only those of one folder")]),
    ("merge", &[("merge 1.irm 2.irm -o all.irm", "Join the results of two shards")]),
    ("verify", &[("verify corpus.irm", "Name the modules that are damaged")]),
    ("daemon", &[("daemon --detach", "Start it in the background"), ("daemon stop", "Stop it")]),
    ("submit", &[("submit corpus.irm -o later.irm", "Queue a job, and print its id")]),
    ("top", &[("top", "Watch the daemon"), ("top report.json", "Browse a saved report")]),
    ("export", &[("export trace report.json -o trace.json", "A timeline for Perfetto")]),
    ("completions", &[("completions bash > ~/.local/share/bash-completion/completions/irmill", "For bash")]),
    ("man", &[("man ~/.local/share/man/man1", "Then `man irmill-run`")]),
];

pub fn add_to(mut program: clap::Command) -> clap::Command {
    for &(name, examples) in EXAMPLES {
        let lines = examples.iter().flat_map(|&(line, meaning)| ["\n  # ", meaning, "\n  irmill ", line]);
        let text: String = ["Examples:"].into_iter().chain(lines).collect();
        program = match name {
            "" => program.after_help(text),
            _ => program.mut_subcommand(name, |command| command.after_help(text)),
        };
    }
    program
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    #[test]
    fn every_example_is_a_valid_command() {
        for (line, _) in super::EXAMPLES.iter().flat_map(|(_, examples)| *examples) {
            let words = ["irmill"].into_iter().chain(line.split(' ').take_while(|&word| word != ">"));
            let mut words: Vec<OsString> = words.map(OsString::from).collect();
            if line.starts_with("opt") {
                crate::opt::normalize_dashes(&mut words[2..]);
            }
            crate::definition().try_get_matches_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }
}
