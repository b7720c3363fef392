//! The result cache, which `run` and the daemon share.

use crate::harness::{Scratch, module};

/// How many modules were optimized, and how many came from the cache.
#[track_caller]
fn work(scratch: &Scratch, line: &str) -> (u64, u64) {
    let report = scratch.report(line, 0);
    (report.fresh.modules, report.cached.modules)
}

#[test]
fn only_what_has_changed_is_optimized_again() {
    let scratch = Scratch::with_modules(6);
    for output in ["out", "out.irm"] {
        assert_eq!(work(&scratch, &format!("run in -o first/{output}")), (6, 0));
        assert_eq!(work(&scratch, &format!("run in -o second/{output}")), (0, 6));
    }
    let spoiled: Vec<_> = scratch.read("second/out/m1.bc").iter().map(|byte| !byte).collect();
    scratch.write("second/out/m1.bc", spoiled);
    assert_eq!(work(&scratch, "run in -o second/out"), (0, 6));
    assert!(scratch.files("first") == scratch.files("second"));
    let [fresh, cached] = ["run in", "run in"].map(|line| scratch.report(line, 0));
    assert_eq!(
        (fresh.fresh, &fresh.loops, &fresh.passes[0].counters),
        (cached.cached, &cached.loops, &cached.passes[0].counters)
    );
    assert_eq!((cached.seconds.optimizing, cached.instructions_per_second), (0.0, 0));

    scratch.write("in/m1.ll", module(77, 2));
    assert_eq!(work(&scratch, "run in -o out"), (1, 5));
    scratch.write("in/m3.ll", module(78, 2));
    let _daemon = scratch.daemon("");
    assert_eq!(work(&scratch, &format!("wait {}", scratch.submit("in -o out"))), (1, 5));
    assert_eq!(work(&scratch, &format!("wait {}", scratch.submit("in -o out --no-cache"))), (6, 0));
    assert_eq!(work(&scratch, "run in -o out"), (0, 6));
}

#[test]
fn all_that_decides_a_result_is_in_its_key() {
    let scratch = Scratch::with_modules(1);
    scratch.write("rule.toml", format!("disable = ['instcombine.{}']", first_rule()));
    for arguments in ["", "--passes sroa", "--config rule.toml", "--verify", "-o out", "-o out -S", "-o out.irm"] {
        assert_eq!(work(&scratch, &format!("run in {arguments}")), (1, 0), "{arguments}");
    }
    // Text that names no source file is named by its path.
    for (head, wanted) in [("", (2, 0)), ("; comment\nsource_filename = \"same.c\"\n", (1, 1))] {
        ["twins/a.ll", "twins/b.ll"].iter().for_each(|name| scratch.write(name, head.to_owned() + &module(5, 1)));
        assert_eq!(work(&scratch, "run twins -j 1 -o cached.irm"), wanted);
        assert_eq!(work(&scratch, "run twins -j 1 -o fresh.irm --no-cache"), (2, 0));
        assert!(scratch.read("cached.irm") == scratch.read("fresh.irm"));
    }
}

fn first_rule() -> &'static str {
    irmill_passes::PASSES.iter().find(|pass| pass.name == "instcombine").unwrap().switches[0]
}

#[test]
fn the_cache_is_bounded_and_optional() {
    let scratch = Scratch::with_modules(40);
    scratch.run("run in -o out --no-cache", 0);
    assert!(!scratch.path("home").exists());
    assert!(scratch.command("run in -o out").env("IRMILL_CACHE_SIZE", "64K").output().unwrap().status.success());
    let size: usize = scratch.files("home/cache").values().map(Vec::len).sum();
    assert!((100..=64 << 10).contains(&size), "{size}");
    assert!(scratch.run("cache clear", 0).stdout.starts_with("0 results"));
    // A cache that cannot be written is done without.
    assert!(scratch.command("run in").env("IRMILL_HOME", "in/m0.ll").output().unwrap().status.success());
}

#[test]
fn text_whose_source_name_ends_up_empty_takes_its_own_path() {
    for text in ["source_filename = \"x\"\nsource_filename = \"\"\n", "source_filename = \"\"\n"] {
        let scratch = Scratch::with_modules(0);
        for name in ["a.ll", "b.ll"] {
            scratch.write(name, text);
            scratch.run(&format!("run {name} -S -o out"), 0);
            assert_eq!(scratch.read(&format!("out/{name}")), format!("source_filename = \"{name}\"\n").as_bytes());
        }
    }
}

#[test]
fn an_empty_size_is_the_default() {
    let scratch = Scratch::with_modules(1);
    assert!(scratch.command("run in").env("IRMILL_CACHE_SIZE", "").output().unwrap().status.success());
    assert_eq!(scratch.report("run in", 0).cached.modules, 1);
}

#[test]
fn a_build_of_the_same_size_and_time_has_results_of_its_own() {
    let scratch = Scratch::with_modules(1);
    scratch.shell(r#"strip -o one "$(which irmill)"; sed 's/A batch optimizer/A botch optimizer/' one >two; cp one same; chmod +x two; touch -r one two"#);
    let cached = |program| scratch.shell(&format!("./{program} run in")).contains("cached");
    assert_eq!(["one", "two", "same"].map(cached), [false, false, true]);
}
