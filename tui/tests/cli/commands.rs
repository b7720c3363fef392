//! The commands that work on files: `opt`, `run`, `pack`, `unpack`, `ls` and `check`.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::Scratch;

/// Its loop has no effect, so `loop-deletion` changes it.
const IDLE: &str = "source_filename = \"idle.c\"

define i32 @idle(i32 %a) {
entry:
  br label %loop

loop:                                             ; preds = %loop, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %done

done:                                             ; preds = %loop
  ret i32 %a
}
";
const BROKEN: &str = "define i32 @f() {\n  ret i32 %gone\n}\n";

/// Its `in/` holds four modules.
fn scratch() -> Scratch {
    // Two runs that are compared must both do the work.
    let scratch = Scratch::new().with("IRMILL_CACHE_SIZE", "0");
    scratch.write("in/idle.ll", IDLE);
    scratch.write("in/deep/er/debug.v2.ll", include_str!("../../../engine/text/tests/syntax/debug.ll"));
    scratch.write("in/deep/globals.ll", include_str!("../../../engine/text/tests/syntax/globals.ll"));
    scratch.write("in/with space é.ll", include_str!("../../../engine/text/tests/syntax/instructions.ll"));
    scratch.write("in/notes.txt", "not a module");
    scratch
}

#[test]
fn opt_takes_flags_with_one_dash_or_two() {
    let scratch = scratch();
    assert_eq!(scratch.run("opt -S <in/idle.ll", 0).stdout, IDLE);
    let wanted = scratch.run("opt -S -passes=loop-deletion in/idle.ll", 0).stdout;
    assert!(!wanted.contains("phi"));
    for line in [
        "opt --S --passes loop-deletion - -o - <in/idle.ll",
        "opt in/idle.ll -p loop-deletion -verify-each -S -o=/dev/stdout",
    ] {
        assert_eq!(scratch.run(line, 0).stdout, wanted);
    }
    let quiet = scratch.run("opt -disable-output -stats -time-passes -passes=loop-deletion in/idle.ll", 0);
    assert!(quiet.tells("1 loop-deletion - ").tells("ms loop-deletion (1 runs, 1 changed)").bytes.is_empty());
}

#[test]
fn the_content_decides_the_format() {
    let scratch = scratch();
    scratch.run("opt in/idle.ll -o bitcode.ll", 0);
    assert!(scratch.read("bitcode.ll").starts_with(b"BC"));
    assert_eq!(scratch.run("opt -S bitcode.ll", 0).stdout, IDLE);
    scratch.run("pack in -o archive.bc", 0);
    assert_eq!(scratch.run("run archive.bc --passes no-op-module --json", 0).json()["modules"], 4);
    scratch.run("opt archive.bc -S", 1).tells("this is an archive");
}

#[test]
fn text_without_a_source_file_is_its_own() {
    let scratch = scratch();
    scratch.write("a.ll", "");
    assert_eq!(scratch.run("opt -S a.ll", 0).stdout, "source_filename = \"a.ll\"\n");
}

#[test]
fn opt_fails_with_status_one_and_leaves_the_output_alone() {
    let scratch = scratch();
    scratch.write("bad.ll", BROKEN);
    scratch.write("out.ll", "before");
    scratch.run("opt -S bad.ll -o out.ll", 1).tells("bad.ll:2:11").tells("`%gone` is not defined").tells("^^^^^");
    scratch.write("empty.bc", "");
    scratch.run("opt -S empty.bc -o out.ll", 1).tells("empty.bc: the file is empty");
    scratch.run("opt -O4 in/idle.ll -o out.ll", 1).tells("the levels are");
    scratch.run("opt -S missing.ll -o out.ll", 1).tells("missing.ll: No such file");
    scratch.run("opt -pases=licm in/idle.ll -o out.ll", 1).tells("--passes");
    scratch.run("opt -passes=licn in/idle.ll -o out.ll", 1).tells("did you mean `licm`");
    scratch.run("opt in/idle.ll -o /dev/full", 1).tells("No space left");
    assert_eq!(scratch.read("out.ll"), b"before");
}

#[test]
fn outputs_keep_their_nature() {
    let scratch = scratch();
    for line in ["opt in/idle.ll -o /dev/null", "pack in -o /dev/null", "run in --passes licm -o /dev/null"] {
        scratch.run(line, 0);
        assert!(Path::new("/dev/null").metadata().unwrap().file_type().is_char_device());
    }
    scratch.write("real.ll", "");
    fs::set_permissions(scratch.path("real.ll"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.ll", scratch.path("link.ll")).unwrap();
    scratch.run("opt -S in/idle.ll -o link.ll", 0);
    assert!(scratch.path("link.ll").is_symlink() && scratch.read("real.ll").ends_with(IDLE.as_bytes()));
    assert_eq!(scratch.path("real.ll").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    scratch.run("pack in -o a.irm", 0);
    assert_eq!(scratch.run("pack in -o -", 0).bytes, scratch.read("a.irm"));
}

#[test]
fn pack_ls_and_unpack_keep_names_and_contents() {
    let scratch = scratch();
    symlink("..", scratch.path("in/deep/loop")).unwrap();
    scratch.run("pack in -o a.irm", 0).tells("Packed 4 modules");
    let listed = scratch.run("ls a.irm --json", 0).json();
    let names: Vec<_> = listed.as_array().unwrap().iter().map(|row| row["module"].as_str().unwrap()).collect();
    assert_eq!(names, ["deep/er/debug.v2", "deep/globals", "idle", "with space é"]);
    assert_eq!((&listed[2]["functions"], &listed[2]["instructions"]), (&json!(1), &json!(6)));
    assert_eq!(scratch.run("ls a.irm", 0).stdout.lines().count(), 4);
    scratch.run("unpack a.irm -o out -S", 0);
    assert!(scratch.files("out").into_keys().eq(names.iter().map(|name| PathBuf::from(format!("{name}.ll")))));
    assert_eq!(scratch.read("out/deep/er/debug.v2.ll"), scratch.run("opt -S in/deep/er/debug.v2.ll", 0).bytes);
}

#[test]
fn an_archive_does_not_keep_what_was_stripped() {
    let scratch = scratch();
    let module = "!llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
        !1 = !DIFile(filename: \"a.c\", directory: \"/private/folder\")
        !2 = !{i32 2, !\"Debug Info Version\", i32 3}";
    scratch.write("a.ll", module);
    for (pass, is_kept) in [("no-op-module", true), ("strip-debug", false)] {
        scratch.run(&format!("run a.ll --passes {pass} -o a.irm"), 0);
        assert_eq!(String::from_utf8_lossy(&scratch.read("a.irm")).contains("private/folder"), is_kept, "{pass}");
    }
}

#[test]
fn the_output_depends_on_neither_workers_nor_route() {
    let scratch = scratch();
    scratch.run("run in --passes no-op-module -o bitcode", 0);
    scratch.run("pack bitcode -o in.irm", 0);
    scratch.run("run bitcode --passes scalar -j 2 --no-cache --verify -o direct", 0);
    scratch.run("run in.irm -j 1 --passes scalar -o 1.irm", 0);
    scratch.run("run in.irm -j 4 --passes scalar -o 4.irm", 0);
    assert_eq!(scratch.read("1.irm"), scratch.read("4.irm"));
    scratch.run("unpack 4.irm -o unpacked", 0);
    assert_eq!(scratch.files("unpacked"), scratch.files("direct"));
    assert_ne!(scratch.read("direct/idle.bc"), scratch.read("bitcode/idle.bc"));
}

#[test]
fn the_report_adds_up() {
    let scratch = scratch();
    let before = scratch.files("");
    let report = scratch.run("run in/idle.ll --passes loop-deletion --json", 0).json();
    for (key, value) in
        [("modules", json!(1)), ("functions", json!(1)), ("instructions_in", json!(6)), ("failed", json!([]))]
    {
        assert_eq!(report[key], value);
    }
    assert!(report["instructions_out"].as_u64() < Some(6));
    assert_eq!(report["seeds"], json!({"candidates": 0, "vectorized": 0, "avx2": 0, "missed": {}, "restricted": {}}));
    assert_eq!((&report["passes"][0]["changes"], &report["slowest"][0]["function"]), (&json!(1), &json!("idle")));
    let summary = scratch.run("run in/idle.ll --passes scalar", 0);
    for words in ["Optimized 1 module ", "6 → ", "p99", "loop-deletion"] {
        assert!(summary.stdout.contains(words), "{}", summary.stdout);
    }
    assert_eq!(scratch.files(""), before);
}

#[test]
fn a_bad_module_fails_alone() {
    let scratch = scratch();
    scratch.write("in/bad.ll", BROKEN);
    scratch.write("in/cut.bc", &scratch.run("opt in/idle.ll", 0).bytes[..100]);
    symlink("nowhere", scratch.path("in/dangling.bc")).unwrap();
    let report = scratch.run("run in --passes licm -o out.irm --json", 1).tells("in/bad.ll:2:11").json();
    let failed: Vec<_> = report["failed"].as_array().unwrap().iter().map(|failed| &failed["module"]).collect();
    assert_eq!((&report["modules"], failed), (&json!(7), vec![&json!("bad"), &json!("cut"), &json!("dangling")]));
    assert_eq!(report["failed"][0]["reason"], "in/bad.ll:2:11: `%gone` is not defined");
    assert_eq!(scratch.run("ls out.irm", 0).stdout.lines().count(), 4);

    let mut bytes = scratch.read("out.irm");
    bytes[100] ^= 1;
    scratch.write("out.irm", bytes);
    scratch.run("unpack out.irm -o out", 1).tells("checksum does not match");
    assert_eq!(scratch.files("out").len(), 3);
}

#[test]
fn nothing_is_done_on_a_usage_error() {
    let scratch = scratch();
    scratch.run("pack in -o a.irm", 0);
    scratch.write("twin/idle.bc", "");
    scratch.write("cut.irm", &scratch.read("a.irm")[..200]);
    scratch.write("empty/notes.txt", "");
    let before = scratch.files("");
    let cases = [
        ("run in twin -o out", "two modules are named `idle`"),
        ("pack a.irm in/idle.ll -o b.irm", "two modules are named `idle`"),
        ("run missing -o out", "No such file"),
        ("run empty", "no modules found"),
        ("ls cut.irm", "cut short"),
        ("ls in/idle.ll", "not an irmill archive"),
        ("run in --pases licm", "--passes"),
        ("run in --passes licm -O2", "cannot be used with"),
        ("run in -j 0", "--jobs"),
        ("run in -S -o b.irm", "an archive holds no text"),
        ("run in -S -o -", "an archive holds no text"),
        ("unpack a.irm -o -", "need a folder"),
        ("run in -Ofast", "the levels are"),
        ("run a.irm -o in/idle.ll", "not a folder"),
        ("run a.irm -o ./a.irm", "would replace this input"),
        ("run in -S -o in", "would replace this input"),
        ("run in/idle.ll -S -o in/new/..", "would replace this input"),
        ("pack in -o in/idle.ll", "would replace this input"),
        ("pack in -o in/newer/../idle.ll", "would replace this input"),
        ("pack in -o /dev/full", "No space left"),
    ];
    for (line, words) in cases {
        let passes = if line.starts_with("run") && !line.contains("licm") { " --passes licm" } else { "" };
        scratch.run(&format!("{line}{passes}"), 2).tells(words);
        assert_eq!(scratch.files(""), before, "{line}");
    }
}

#[test]
fn a_configuration_chooses_the_passes() {
    let scratch = scratch();
    scratch.write("a.toml", "\u{feff}passes = \"licm,loop-deletion\"\r\ndisable = [\"loop-deletion\"]");
    assert_eq!(scratch.run("run in/idle.ll --config a.toml --json", 0).json()["pipeline"], "licm");
    scratch.write("a.toml", "passes = \"licm\"\ndisable = [\"licn\"]");
    scratch.run("run in --config a.toml", 2).tells("a.toml:2:12").tells("did you mean `licm`");
    scratch.write("a.toml", "pases = \"licm\"");
    scratch.run("run in --config a.toml", 2).tells("a.toml:1:1").tells("expected one of `passes`, `disable`");
}

#[test]
fn check_pairs_modules_and_replays_a_refutation() {
    let scratch = scratch();
    scratch.run("pack in -o same.irm", 0);
    let report = scratch.run("check in same.irm --json", 0).json();
    assert_eq!((&report["modules"], &report["refuted"]), (&json!(4), &json!([])));

    scratch.write("wrong/idle.ll", IDLE.replace("ret i32 %a", "ret i32 %next"));
    let report = scratch.run("check in/idle.ll wrong/idle.ll --json", 1).json();
    let refuted = &report["refuted"][0];
    assert_eq!((&refuted["module"], &refuted["function"]), (&json!("idle"), &json!("idle")));
    let replay = scratch.run("check in wrong --module idle --replay @idle", 1);
    let input = format!("input  {}\n  before returns ", refuted["input"].as_str().unwrap());
    assert!(replay.stdout.contains(&input) && replay.stdout.contains("after  returns 10"), "{}", replay.stdout);

    scratch.run("check in wrong", 1).tells("no module of that name");
    scratch.run("check in wrong --module idle --replay busy", 2).tells("no function `busy`");
    scratch.run("check in/deep wrong", 2).tells("no module name in common");
}

#[test]
fn run_counts_what_it_checked() {
    let scratch = scratch();
    assert_eq!(scratch.run("run in/idle.ll --json", 0).json()["checked"], Value::Null);
    assert_eq!(scratch.run("run in/idle.ll --check --json", 0).json()["checked"], json!({"agreed": 1, "skipped": 0}));
}

#[test]
fn the_summary_lists_the_slowest_passes_and_sums_up_the_rest() {
    let scratch = Scratch::new();
    scratch.run("sample ir", 0);
    let (passes, summary) =
        (scratch.report("run ir --no-cache", 0).passes.len(), scratch.run("run ir --no-cache", 0).stdout);
    let table = summary.split("\n\n").find(|section| section.starts_with("  pass ")).unwrap();
    assert_eq!(table.lines().count(), 17, "{summary}");
    assert!(table.lines().last().unwrap().starts_with(&format!("  {} more ", passes - 15)), "{summary}");
}

#[test]
fn text_from_windows_is_read_or_refused_by_its_encoding() {
    let (scratch, module) = (Scratch::new(), "@g = global i8 0\r\n");
    scratch.write("a.ll", format!("\u{feff}{module}"));
    scratch.write("flags", "\u{feff}-S\r\na.ll\r\n");
    assert!(scratch.run("opt @flags", 0).stdout.contains("@g = global i8 0"));
    scratch.write("wide.ll", Vec::from_iter(format!("\u{feff}{module}").encode_utf16().flat_map(u16::to_le_bytes)));
    scratch.run("opt -S wide.ll", 1).tells("wide.ll: this text is in UTF-16; save it as UTF-8");
}
