//! `capture` and `build`, on small projects of each kind.

use serde_json::{Value, json};

use crate::harness::Scratch;

const MAKEFILE: &str = r#"
CC := $(shell command -v clang-22)
FLAGS = -O2 -g -Werror -Wall
main: first.o again.o other.o twin.o main.cpp
	clang++-22 $(FLAGS) main.cpp first.o other.o twin.o -o main
first.o:
	echo 'int main(void) { return 0; }' > trial7.c && $(CC) trial7.c -o trial7 && rm trial7*
	cp 'my code/part.c' conftest.c && $(CC) @flags -c conftest.c
	$(CC) $(FLAGS) @flags -MD -ffunction-sections -c 'my code/part.c' -o $@
again.o:
	$(CC) $(FLAGS) @flags -fPIC -DPIC -c 'my code/part.c' -o $@
other.o:
	$(CC) -DNAME=other -c 'my code/part.c' -o $@
twin.o:
	gcc -c legacy.c -o $@
"#;

fn project() -> Scratch {
    let project = Scratch::new();
    project.write("Makefile", MAKEFILE);
    project.write("flags", "\"-DNAME=first\"\n");
    project.write("main.cpp", include_str!("../sources/main.cpp"));
    project.write("my code/part.c", "static int twice(int x) { return 2 * x; } int NAME(int x) { return twice(x); }");
    project.write("legacy.c", "int legacy;");
    project
}

fn names(project: &Scratch, archive: &str) -> Vec<String> {
    project.shell(&format!("rm -rf text; irmill unpack {archive} -S -o text"));
    project.files("text").keys().map(|path| path.with_extension("").display().to_string()).collect()
}

fn tally(project: &Scratch, script: &str) -> Value {
    serde_json::from_str(&project.shell(script)).unwrap()
}

#[test]
fn a_capture_holds_each_unit_once_and_leaves_the_build_as_it_was() {
    let project = project();
    project.shell("make -s; mkdir usual; mv main *.o first.d usual");
    let tally = tally(&project, "irmill capture --json -o all.irm -- make -s -j3");
    assert_eq!([&tally["units"], &tally["duplicates"], &tally["probes"]], [3, 1, 1]);
    assert_eq!(tally["left"][0]["unit"], "legacy.c");
    assert_eq!(names(&project, "all.irm"), ["main", "my code/part", "my code/part~2"]);
    for file in ["first.o", "first.d", "main"] {
        assert!(project.read(file) == project.read(&format!("usual/{file}")), "{file}");
    }
    // The second was built at -O0.
    for (name, function) in [("part", "@first"), ("part~2", "@other")] {
        let text = project.text(&format!("text/my code/{name}.ll"));
        assert!(text.contains(function) && text.contains("@twice") && !text.contains("noinline"), "{text}");
    }
    let archive = project.read("all.irm");
    project.run("capture -o all.irm -- make", 2).tells("clean it first");
    project.run("capture -o all.irm -- make first.o main.c", 2).tells("The build failed");
    project.run("capture -o all.irm -- no-such-tool", 2).tells("no-such-tool: No such file");
    project.run("capture -o Makefile/all.irm -- touch begun", 2);
    assert!(archive == project.read("all.irm") && !project.path("begun").exists());
}

#[test]
fn compile_commands_are_captured_without_building() {
    let (project, folder) = (project(), ".");
    let entries = json!([
        {"directory": folder, "file": "my code/part.c", "command": "clang-22 @flags -MD -c 'my code/part.c' -o part.o"},
        {"directory": folder, "file": "main.cpp", "arguments": ["ccache", "clang++-22", "-flto", "-c", "main.cpp"]},
        {"directory": folder, "file": "legacy.c", "command": "gcc -c legacy.c"},
        {"directory": folder, "file": "made.c", "command": "clang-22 -c made.c"},
    ]);
    project.write("commands.json", entries.to_string());
    let before = project.files(".").len();
    let ran = project.run("capture -o all.irm --compile-commands commands.json", 0);
    ran.tells("compiled by GCC").tells("made.c").tells("Captured 2 modules");
    assert_eq!(project.files(".").len(), before + 1);
    assert_eq!(names(&project, "all.irm"), ["main", "my code/part"]);
    project.run("capture -o commands.json --compile-commands commands.json", 2).tells("would replace");
    project.run("capture -o all.irm --compile-commands flags", 2).tells("not a list of compile commands");
}

#[test]
fn a_build_gets_irmills_passes_and_keeps_its_flags() {
    let project = project();
    let expected = project.shell("make -s; ./main; mv first.d usual.d; rm main *.o");
    assert_eq!(tally(&project, "irmill build --json -- make -s -j3")["units"], 4);
    assert_eq!(project.shell("./main"), expected);
    assert_eq!(project.text("first.d"), project.text("usual.d"));
    assert!(project.shell("llvm-objdump-22 -h first.o").contains(".text.first"));
    assert!(!project.shell("llvm-nm-22 first.o").contains("twice"));
    // LLVM's passes would have inlined it.
    assert!(
        project
            .shell("rm first.o; irmill build --passes sroa -- make -s first.o; llvm-nm-22 first.o")
            .contains("twice")
    );

    project.run("build -- clang-22 -fsanitize=address -c legacy.c", 0).tells("a sanitizer\n  legacy.c");
    assert!(project.shell("llvm-nm-22 legacy.o").contains("__asan_init"));
    project.run("build -- clang-14 -O2 -g -c legacy.c", 0).tells("irmill optimized 1 unit");
    project.write("wrong.c", "int f(void) { return gone; }");
    assert_eq!(project.run("build -- clang-22 -c wrong.c", 1).stderr.matches("undeclared identifier").count(), 1);
    project.run("build --passes sroaa -- touch begun", 2).tells("did you mean");
}

fn workspace() -> Scratch {
    let project = Scratch::new().with("CARGO_TARGET_DIR", "target");
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let needs =
        "[dependencies]\nparts.path = 'parts'\n[build-dependencies]\naid.path = 'aid'\n[profile.release]\nlto = true";
    project.write("Cargo.toml", package("app") + needs);
    project.write("build.rs", "fn main() { aid::help() }");
    project.write("src/main.rs", "fn main() { println!(\"{}\", parts::total(std::env::args().count() as u32 + 9)) }");
    project.write("aid/Cargo.toml", package("aid"));
    project.write("aid/src/lib.rs", "pub fn help() {}");
    project.write("parts/Cargo.toml", package("parts") + "[lib]\ncrate-type = ['lib', 'staticlib']");
    let parts = "fn square(x: u32) -> u32 { x * x }
        #[inline(never)] pub fn total(n: u32) -> u32 {
            let sum = std::thread::spawn(move || (0..n).map(square).sum()).join().unwrap();
            if std::panic::catch_unwind(|| assert!(n == 0)).is_err() { sum } else { 0 }
        }";
    project.write("parts/src/lib.rs", parts);
    project
}

#[test]
fn a_cargo_build_is_captured_without_its_tools() {
    let project = workspace();
    assert_eq!(tally(&project, "irmill capture --json -o all.irm -- cargo build -q --offline")["tools"], 2);
    assert_eq!(names(&project, "all.irm"), ["app/bin/app", "parts/parts"]);
    assert!(project.text("text/parts/parts.ll").contains("mul.with.overflow"));
}

#[test]
fn cargo_and_rustc_give_working_programs_and_libraries() {
    let project = workspace();
    let tally = tally(&project, "irmill build --json -- cargo build -q --offline --release");
    assert_eq!([&tally["units"], &tally["left"]], [&json!(2), &json!([])]);
    assert_eq!(project.shell("target/release/app"), "285\n");
    project.write("entry.rs", include_str!("../sources/entry.rs"));
    let printed =
        project.shell("irmill build -O2 -- rustc --crate-type=staticlib entry.rs; gcc libentry.a -o entry; ./entry");
    assert!(printed.ends_with("[Some(\"MILL\"), None, Some(\"THE\")]\n"), "{printed}");
}
