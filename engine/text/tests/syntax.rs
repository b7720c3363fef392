//! The files in `syntax/` hold all of the language. LLVM must make the same of our text as of theirs.

use std::io::Write;
use std::process::{Command, Stdio};

use irmill_ir::{AttachmentKind, Body, Bump, Opcode};
use irmill_text::{parse, print, print_to};

const FILES: [&str; 4] = [
    include_str!("syntax/globals.ll"),
    include_str!("syntax/instructions.ll"),
    include_str!("syntax/debug.ll"),
    include_str!("syntax/old.ll"),
];

/// The lines, without those parts that depend on how a module was read.
fn lines(text: &[u8]) -> Vec<String> {
    let text = str::from_utf8(text).expect("printed text is ASCII");
    let kept = text.lines().filter(|line| !line.starts_with("; ModuleID"));
    kept.map(|line| line.split("; preds =").next().unwrap().to_owned()).collect()
}

fn through_llvm(text: &[u8]) -> Vec<u8> {
    let mut command = Command::new("opt-22");
    let mut child =
        command.arg("-S").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("opt-22 is installed");
    child.stdin.take().unwrap().write_all(text).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

fn reprinted(text: &[u8]) -> Vec<u8> {
    print(&parse(text).unwrap())
}

#[track_caller]
fn assert_same(ours: &[u8], theirs: &[u8]) {
    let (ours, theirs) = (lines(ours), lines(theirs));
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(ours.len(), theirs.len());
}

#[test]
fn nothing_is_lost() {
    for file in FILES.map(str::as_bytes) {
        assert_same(&through_llvm(&reprinted(file)), &through_llvm(file));
    }
}

#[test]
fn text_is_mended_as_llvm_mends_it() {
    let file = include_bytes!("syntax/handwritten.ll");
    let code = |text: &[u8]| -> Vec<String> {
        let kept =
            lines(&through_llvm(text)).into_iter().filter(|line| line.starts_with("  ") && !line.contains("value"));
        kept.map(|line| line.rsplit("= ").next().unwrap().to_owned()).collect()
    };
    assert_eq!(code(&reprinted(file)), code(file));
}

#[test]
fn the_text_looks_like_llvms() {
    for file in FILES.map(str::as_bytes) {
        // LLVM gives the bounds of this one node a type.
        let theirs = String::from_utf8(through_llvm(file))
            .unwrap()
            .replace("Bound: i64 ", "Bound: ")
            .replace("bias: i64 ", "bias: ");
        assert_same(&reprinted(theirs.as_bytes()), theirs.as_bytes());
    }
}

#[test]
fn every_opcode_is_covered() {
    let (module, arena) = (parse(FILES[1].as_bytes()).unwrap(), Bump::new());
    let bodies: Vec<_> = module.definitions().map(|id| Body::thaw(&module, id, &arena)).collect();
    for &op in Opcode::ALL {
        assert!(bodies.iter().any(|body| body.may_contain(op)), "{op:?}");
    }
}

#[test]
fn line_ends_and_byte_order_marks_change_nothing() {
    for file in FILES {
        let wanted = reprinted(file.as_bytes());
        for variant in [file.replace('\n', "\r\n"), format!("\u{feff}{file}"), file.trim_end().to_owned()] {
            assert_eq!(reprinted(variant.as_bytes()), wanted);
        }
    }
}

#[test]
fn raw_bytes_in_strings_survive() {
    assert_eq!(
        reprinted(b"@\"\xe9\" = global [2 x i8] c\"\xff\n\" ; \xfe"),
        b"\n@\"\\E9\" = global [2 x i8] c\"\\FF\\0A\"\n"
    );
}

#[test]
fn predecessors_are_listed() {
    let text = reprinted(b"define void @f(i1 %c) { br i1 %c, label %a, label %b a: br label %b b: ret void }");
    assert!(String::from_utf8(text).unwrap().contains(&format!("\n{:50}; preds = %a, %0\n", "b:")));
}

#[test]
fn equal_nodes_share_an_id_unless_distinct() {
    let text = "define void @f(ptr %p) {
          load i8, ptr %p, !noalias !0
          load i8, ptr %p, !noalias !1
          load i8, ptr %p, !noalias !{!3}
          load i8, ptr %p, !noalias !4
          ret void
        }
        !0 = !{!2} !1 = !{!3} !2 = !{!\"a\", !5} !3 = !{!\"a\", !5} !4 = distinct !{!2} !5 = distinct !{!0}";
    let (module, arena) = (parse(text.as_bytes()).unwrap(), Bump::new());
    let body = Body::thaw(&module, module.definitions().next().unwrap(), &arena);
    let attached = |inst| module.metadata.attached(body.notes(inst).attachments, AttachmentKind::NOALIAS);
    let nodes: Vec<_> = body.all_insts().filter_map(attached).collect();
    assert_eq!(nodes[1..3], [nodes[0]; 2]);
    assert_ne!(nodes[3], nodes[0]);
}

#[test]
fn long_chains_of_metadata_need_no_stack() {
    const LEN: usize = 100_000;
    let chain: String = (0..LEN).map(|index| format!("!{index} = !{{!{}}}\n", (index + 1) % LEN)).collect();
    let text = format!("\n!root = !{{!0}}\n\n{chain}");
    assert!(reprinted(text.as_bytes()) == text.as_bytes());
}

#[test]
fn a_missing_layout_is_the_targets() {
    let triples = [
        "x86_64-unknown-linux-gnu",
        "x86_64-pc-linux-gnux32",
        "x86_64-pc-windows-msvc",
        "i686-pc-linux-gnu",
        "aarch64-unknown-linux-gnu",
        "arm64-apple-macosx",
        "riscv64",
        "wasm32",
    ];
    for triple in triples {
        let text = format!("source_filename = \"a\"\ntarget triple = \"{triple}\"");
        assert_same(&reprinted(text.as_bytes()), &through_llvm(text.as_bytes()));
    }
}

/// Whatever a small change does to a file, it is refused at a place within it, or it prints as something that reads.
#[test]
fn mutated_text_never_panics() {
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..12_000 {
        let file = FILES[round % FILES.len()].as_bytes();
        let mut pieces: Vec<&[u8]> = file.split_inclusive(|byte| b" \n(),".contains(byte)).collect();
        let (at, other, byte) = (random.usize(..pieces.len()), random.usize(..pieces.len()), [random.u8(..)]);
        match random.u8(..6) {
            0 => pieces[at] = &byte,
            1 => pieces[at] = &[],
            2 => pieces.truncate(at),
            3 => pieces.insert(at, pieces[other]),
            _ => {
                let is_like = |piece: &&&[u8]| (piece[0], piece.last()) == (pieces[at][0], pieces[at].last());
                pieces[at] = pieces[other..].iter().find(is_like).unwrap_or(&pieces[other]);
            }
        }
        let text = pieces.concat();
        match parse(&text) {
            Ok(module) => {
                accepted += 1;
                parse(&print(&module)).unwrap_or_else(|error| panic!("round {round}: {error}"));
            }
            Err(error) => assert!(error.span.end <= text.len() && !error.message.contains(char::is_control)),
        }
    }
    assert!(accepted > 1000);
}

#[test]
fn text_that_starts_alike_is_not_taken_for_the_same() {
    let text = br#"
        %pair = type { i8, i8 }
        %wide = type { i64, i64 }
        declare void @f(...)
        define void @g(ptr %sixteen.letters.a, ptr %sixteen.letters.b, ptr %sixteen.letters., ptr %sixteen.letters) {
          %a = alloca [2 x %pair]
          %b = alloca [2 x %wide]
          call void (...) @f(ptr byval(%pair) %a, ptr byval(%wide) %b, ptr noundef %sixteen.letters.a)
          call void (...) @f(ptr "key%1" %sixteen.letters.b, ptr "key%2" %sixteen.letters., ptr noundef ; 1%
            nonnull %sixteen.letters, ptr noundef ; 1%
            %a)
          call void (...) @f(ptr noundef %a) [ "deopt"(i8 1) ]
          call void (...) @f(ptr noundef %a)
          call fastcc void (...) @f(ptr noundef %a)
          ret void
        }"#;
    assert_same(&through_llvm(&reprinted(text)), &through_llvm(text));
}

#[test]
fn every_struct_in_use_is_defined_and_no_other() {
    let uses = [
        "@g = external global [2 x %s]",
        "@g = global ptr getelementptr (%s, ptr @g, i64 1)",
        "declare void @f(ptr sret(%s))",
        "declare void @f() prefix %s zeroinitializer",
        "define void @f(ptr %p) { call void (...) %p(ptr byval(%s) %p) ret void }",
        "define void @f(ptr %p) { store i8 0, ptr %p store i8 0, ptr getelementptr (%s, ptr @f, i64 1) ret void }",
        "define void @f(ptr %p) { store %s poison, ptr %p ret void }",
        "define void @f(ptr %p) { %v = va_arg ptr %p, %s ret void }",
        "!used = !{!0} !0 = !{%s undef}",
    ];
    for text in uses {
        let text = format!("%s = type {{ i8 }} %unused = type {{}} {text} !1 = !{{%unused undef}}");
        for text in [&text, text.split_once(" !1").unwrap().0] {
            let printed = String::from_utf8(reprinted(text.as_bytes())).unwrap();
            assert!(printed.contains("%s = type { i8 }") && !printed.contains("%unused"), "{printed}");
        }
    }
}

#[test]
fn printing_in_pieces_gives_the_same_text_or_the_error() {
    let body = "%s = alloca i8\n".to_owned() + &"store i8 0, ptr %s\n".repeat(20_000);
    let module = parse(format!("define void @f() {{ {body} ret void }}").as_bytes()).unwrap();
    let mut text = Vec::new();
    print_to(&module, &mut text).unwrap();
    assert_eq!(text, print(&module));
    assert!(print_to(&module, &mut &mut text[1..]).is_err());
}
