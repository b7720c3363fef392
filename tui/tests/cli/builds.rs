//! irmill between a front end and `llc`, by the commands of `docs/builds.md`.

use crate::harness::Scratch;

const PAGE: &str = include_str!("../../../docs/builds.md");
const FRONT_END: &str = "-O2 -march=x86-64-v3 -c -emit-llvm -Xclang -disable-llvm-passes";

/// The page's block of code that holds this text.
fn block_with(text: &str) -> &'static str {
    let block = PAGE.split("```").skip(1).step_by(2).find(|block| block.contains(text)).unwrap();
    block.split_once('\n').unwrap().1
}

fn sources() -> Scratch {
    let build = Scratch::new();
    build.write("main.cpp", include_str!("../sources/main.cpp"));
    build
}

#[test]
fn a_cpp_program_prints_the_same_at_every_level() {
    let build = sources();
    let expected = build.shell("clang++-22 -O0 main.cpp -o plain; ./plain");
    assert!(expected.contains("one: 101"));
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
        build.shell(&block_with("main.opt.bc").replace("opt -O2", &format!("opt {level}")));
        assert_eq!(build.shell("./main"), expected, "{level}");
    }
}

#[test]
fn coroutines_do_the_same_at_every_level_and_with_llvms_own() {
    let build = Scratch::new();
    build.write("tasks.cpp", include_str!("../sources/tasks.cpp"));
    let expected = build.shell("clang++-22 -std=c++20 tasks.cpp -o plain; ./plain");
    assert!(expected.ends_with("0 blocks are left\n"), "{expected}");
    for (front, level) in [("-O0", "-O0"), ("-O2 -g", "-O2"), ("-O1", "-O1")] {
        let printed = build.shell(&format!(
            "clang-22 -std=c++20 {front} -c -emit-llvm -Xclang -disable-llvm-passes tasks.cpp
            irmill opt {level} tasks.bc -stats 2>counts | opt-22 -passes=verify 2>told | llc-22 -O1 -filetype=obj -relocation-model=pic -o tasks.o
            clang++-22 tasks.o -o tasks; cat told; ./tasks"
        ));
        assert_eq!(printed, expected, "{level}");
        assert_eq!(build.text("counts").contains("frames on the stack"), level != "-O0");
    }
}

#[test]
fn the_make_rule_builds_an_object() {
    let build = sources();
    build.write("Makefile", block_with("%.o"));
    assert!(build.shell("make -s main.o; clang++-22 main.o -o main; ./main").contains("one: 101"));
}

#[test]
fn a_backtrace_shows_inlined_calls() {
    let build = sources();
    build.shell(block_with("main.opt.bc"));
    assert!(!build.shell("llvm-nm-22 -C main.o").contains("innermost"));
    build.shell("llvm-dwarfdump-22 --verify --quiet main.o");
    let trace = build.shell("gdb -batch -ex 'break fail' -ex run -ex backtrace main");
    let frames: Vec<&str> = trace.lines().filter(|line| line.starts_with('#')).collect();
    let expected = [("fail (code=", ":27"), ("innermost (", ":34"), ("catches_numbers (", ":41"), ("main (", ":55")];
    assert_eq!(frames.len(), expected.len(), "{trace}");
    for (frame, (function, line)) in frames.into_iter().zip(expected) {
        assert!(frame.contains(function) && frame.ends_with(line), "{trace}");
    }
}

#[test]
fn debug_information_does_not_change_the_code() {
    let build = sources();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/sample-src");
    for source in ["main.cpp", &format!("{samples}/image.c"), &format!("{samples}/scanner.c")] {
        build.shell(&format!(
            "clang-22 {FRONT_END} -g '{source}' -o with.bc; opt-22 -strip-debug with.bc -o without.bc"
        ));
        let [with, without] = ["with", "without"]
            .map(|name| build.shell(&format!("irmill opt -O2 < {name}.bc | opt-22 -strip-debug | llvm-dis-22")));
        let code = |text: &str| -> Vec<String> {
            let bare = |line: &str| line.split([';', '!']).next().unwrap().trim_end_matches([' ', ',']).to_owned();
            text.lines().map(bare).filter(|line| !line.is_empty()).collect()
        };
        assert_eq!(code(&with), code(&without), "{source}");
    }
}

#[test]
fn the_levels_for_size_make_less_code() {
    let build = sources();
    build.shell(&format!("clang-22 {FRONT_END} main.cpp -o main.bc"));
    let [for_speed, for_size] = ["-O2", "-Oz"].map(|level| {
        let sizes = build
            .shell(&format!("irmill opt {level} main.bc | llc-22 -O2 -filetype=obj -o main.o; llvm-size-22 -A main.o"));
        let code = sizes.lines().filter(|line| line.starts_with(".text"));
        code.map(|line| line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()).sum::<u64>()
    });
    assert!(for_size < for_speed, "{for_size} against {for_speed}");
}
