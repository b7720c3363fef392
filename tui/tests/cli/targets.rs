//! Modules for other targets get the passes that need only a data layout.

use crate::harness::Scratch;

/// Its scripts have `$compile` for the target, and the folder `$sources`.
fn scratch(target: &str) -> Scratch {
    let compile = format!("clang-22 --target={target} -w -O2 -Xclang -disable-llvm-passes -emit-llvm -c");
    Scratch::new().with("compile", compile).with("sources", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sources"))
}

/// None of this code can run here, so LLVM folds calls of it down to their results.
#[test]
fn results_follow_the_byte_order_and_the_size_of_pointers() {
    let mut all = Vec::new();
    for target in ["aarch64-linux", "i686-linux", "powerpc-linux", "s390x-linux", "wasm32", "x86_64-windows-msvc"] {
        let scratch = scratch(target);
        let run = |script: &str| scratch.shell(script);
        run(r#"$compile "$sources/layout.c" -o before.bc; $compile -DPROBES "$sources/layout.c" -o probes.bc"#);
        let after = run(r#"irmill opt -O2 -verify-each before.bc -o after.bc; llvm-dis-22 <after.bc"#);
        assert!(!after.contains("alloca") && after.contains("@llvm.memset"), "{target}: {after}");
        let [wanted, found] = ["before", "after"].map(|module| {
            let flags = "'-internalize-public-api-list=probe_*' '-passes=internalize,default<O2>,default<O2>'";
            run(&format!("llvm-link-22 probes.bc {module}.bc | opt-22 -S {flags} | grep '^  '"))
        });
        assert!(
            wanted.lines().all(|line| line.starts_with("  ret i32 ") && !line.contains("poison")),
            "{target}: {wanted}"
        );
        assert_eq!(found, wanted, "{target}");
        all.push(found);
    }
    assert!(all[0] != all[1] && all[1] != all[2] && all[2] != all[3]);
}

#[test]
fn funclets_stay_well_formed() {
    for (target, flags) in [("x86_64-windows-msvc", ""), ("i686-windows-msvc", ""), ("wasm32", "-fwasm-exceptions")] {
        let script = format!(
            r#"$compile {flags} "$sources/funclets.cpp" -o before.bc
            irmill opt -O2 -verify-each before.bc | opt-22 -passes=verify -S"#
        );
        let after = scratch(target).shell(&script);
        assert!(after.contains("catchpad") && after.contains("phi i32"), "{target}: {after}");
        // A call in a funclet that does not name it is taken to be unreachable.
        let handlers = after
            .split("\n\n")
            .filter(|block| block.contains("cleanuppad within") || block.contains("catchpad within"));
        let mut calls = handlers.flat_map(str::lines).filter(|line| line.contains("risky") || line.contains("twice"));
        assert!(calls.all(|call| call.contains("\"funclet\"")), "{target}: {after}");
    }
}
