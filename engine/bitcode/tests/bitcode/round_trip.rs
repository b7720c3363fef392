//! What is read and written again is the same module to LLVM.

use std::fmt::Write;

use irmill_bitcode::{is_bitcode, read, write};
use irmill_ir::metadata::Draft;
use irmill_ir::{Attr, AttrKind, Type, TypeId};

use crate::llvm::{assemble, assert_same, canonical, current_fixtures, old_fixtures, run};

fn rewritten(bitcode: &[u8]) -> Vec<u8> {
    let module = read(bitcode).unwrap();
    irmill_ir::verify(&module).unwrap();
    write(&module)
}

#[test]
fn fixtures_come_back_as_bitcode_and_as_text() {
    for (name, bitcode) in current_fixtures() {
        assert!(is_bitcode(&bitcode));
        assert_same(&name, &rewritten(&bitcode), &bitcode);
        assert_same(&name, &irmill_text::print(&read(&bitcode).unwrap()), &bitcode);
    }
}

#[test]
fn fixtures_that_were_read_as_text_are_written_whole() {
    for (name, bitcode) in current_fixtures() {
        let module = irmill_text::parse(canonical(&bitcode).as_bytes()).unwrap();
        assert_same(&name, &write(&module), &bitcode);
    }
}

#[test]
fn old_modules_are_upgraded_as_llvm_upgrades_them() {
    for (name, bitcode) in old_fixtures() {
        assert_same(&name, &irmill_text::print(&read(&bitcode).unwrap()), &bitcode);
        // LLVM renames a block called `phi.constexpr` whenever it reads one from bitcode, even from its own.
        assert_same(&name, &rewritten(&bitcode), &run(&["opt-22", "-o", "-"], &bitcode));
    }
}

#[test]
fn old_intrinsics_in_text_are_upgraded_too() {
    let text = b"
        source_filename = \"old\"
        declare void @llvm.lifetime.end.p0(i64, ptr)
        declare ptr @llvm.stacksave()
        declare void @llvm.lifetime.start.p0(i64, ptr)
        declare void @llvm.dbg.value(metadata, metadata, metadata)
        define ptr @f() {
          %slot = alloca i8
          call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
          %stack = call ptr @llvm.stacksave()
          call void @llvm.lifetime.end.p0(i64 1, ptr %slot)
          ret ptr %stack
        }";
    assert_same("the old text", &write(&irmill_text::parse(text).unwrap()), text);
}

#[test]
fn passes_see_the_upgrades() {
    let module = read(include_bytes!("old/llvm17.bc")).unwrap();
    assert_eq!(module.types.align(TypeId::I128).bytes(), 16);
    let text = String::from_utf8(irmill_text::print(&module)).unwrap();
    for wanted in [
        "call void @llvm.lifetime.start.p0(ptr %slot)",
        "@llvm.masked.load.v2i32.p0(ptr align 8 %p, <2 x i1> %m,",
        "call ptr @llvm.stacksave.p0()",
        "#dbg_value(!DIArgList(i32 %x, i32 4),",
        "<1 x i64> @attributes(ptr readonly captures(none),",
        " = lshr exact i64 ptrtoint",
    ] {
        assert!(text.contains(wanted), "{wanted} is not in {text}");
    }
    assert!(!text.contains("llvm.dbg.value"));
}

#[test]
fn the_bytes_depend_only_on_the_content() {
    for (name, bitcode) in current_fixtures() {
        let mut module = read(&bitcode).unwrap();
        let once = write(&module);
        assert!(rewritten(&once) == once, "{name} changes when it is read again");

        let unused = module.strings.add(b"unused");
        let ty = module.types.add(Type::Struct { name: Some(unused), packed: false, opaque: true, fields: &[] });
        let constant = module.int(TypeId::I128, i128::MAX);
        module.metadata.add(Draft::value(constant));
        module.metadata.attachment_kind(b"unused");
        module.sync_scope(b"unused");
        let set = module.attrs.add_set(&[Attr::with_type(AttrKind::ByVal, ty)]);
        module.attrs.add_list(&[set]);
        assert!(write(&module) == once, "{name} changes with what nothing uses");
    }
}

#[test]
fn functions_can_be_loaded_one_at_a_time() {
    let bitcode = assemble(include_str!("fixtures/instructions.ll"));
    for command in
        [&["llvm-extract-22", "-func=calls", "-func=takes_address", "-func=jumps", "-"][..], &["llvm-link-22", "-"]]
    {
        assert_same(command[0], &run(command, &rewritten(&bitcode)), &run(command, &bitcode));
    }
}

#[test]
fn the_wrapper_of_apple_targets_is_read() {
    let bitcode = assemble("target triple = \"arm64-apple-macosx\"\n@x = global i8 1");
    assert!(!bitcode.starts_with(b"BC") && is_bitcode(&bitcode));
    assert_same("the wrapped module", &rewritten(&bitcode), &bitcode);
}

#[test]
fn a_quoted_attribute_may_hold_a_zero() {
    let text = br#"source_filename = "zero" declare void @f() "key"="a\00b" nounwind"#;
    assert_same("the attribute", &rewritten(&write(&irmill_text::parse(text).unwrap())), text);
}

#[test]
fn an_empty_module_comes_back() {
    assert_same("the empty module", &rewritten(&assemble("")), &assemble(""));
}

#[test]
fn a_long_chain_of_nodes_needs_no_stack() {
    const LENGTH: usize = 100_000;
    let mut module = irmill_ir::Module::default();
    let last = (0..LENGTH).fold(irmill_ir::MdId::NULL, |inner, _| module.metadata.add(irmill_ir::Md::tuple(&[inner])));
    let name = module.strings.add(b"chain");
    module.named_metadata.push(irmill_ir::NamedMetadata { name, nodes: vec![last] });
    assert_eq!(read(&write(&module)).unwrap().metadata.count(), LENGTH + 1);
}

#[test]
fn output_is_no_larger_than_llvms() {
    let mut source = String::new();
    for index in 0..200 {
        _ = writeln!(source, "int f{index}(int *p, int n) {{ int s = {index}; while (n--) s += p[n] * n; return s; }}");
    }
    for level in ["-O0", "-O2"] {
        let bitcode = run(&["clang-22", level, "-g", "-xc", "-", "-c", "-emit-llvm", "-o", "-"], source.as_bytes());
        let ours = rewritten(&bitcode);
        assert_same(level, &ours, &bitcode);
        assert!(ours.len() <= bitcode.len(), "{} bytes against {}", ours.len(), bitcode.len());
    }
}
