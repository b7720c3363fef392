//! Retargeting adds features, and leaves alone whatever would then pass a vector in other registers.

use irmill_ir::Module;
use irmill_passes::{Retargeted, TargetCpu, retarget};

const MODULE: &str = r#"
target triple = "x86_64-pc-linux-gnu"
define void @bare() { ret void }
define void @plain(<4 x float> %v) "target-cpu"="x86-64" "target-features"="+aes,-avx" { ret void }
define void @named() "target-cpu"="westmere" { ret void }
define void @later() "target-cpu"="x86-64-v4" { ret void }
define void @has_avx2(<8 x float> %v) "target-cpu"="x86-64-v3" { ret void }
define void @kernel() "target-features"="-sse2,+soft-float" { ret void }
define void @intrinsic() { %v = call <8 x float> @llvm.fabs.v8f32(<8 x float> zeroinitializer) ret void }
define void @calls_pinned() { call void @passes() ret void }

define void @takes(<8 x float> %v) { ret void }
define { i8, [1 x <3 x i64>] } @returns() { ret { i8, [1 x <3 x i64>] } poison }
define void @mask(<32 x i1> %v) { ret void }
define void @passes() { call void @outside(<8 x float> zeroinitializer) ret void }
define void @indirect(ptr %f) { %v = call <4 x i64> %f() ret void }
define void @variadic() { call void (...) @any(<8 x float> zeroinitializer) ret void }
define void @forced() alwaysinline { call void @outside(<8 x float> zeroinitializer) ret void }
define void @host() { call void @forced() ret void }

declare void @outside(<8 x float>)
declare void @any(...)
declare <8 x float> @llvm.fabs.v8f32(<8 x float>)
"#;
const PINNED: [&str; 8] = ["takes", "returns", "mask", "passes", "indirect", "variadic", "forced", "host"];

fn retargeted(text: &str, cpu: &str) -> (Module, Retargeted) {
    let mut module = irmill_text::parse(text.as_bytes()).unwrap();
    let counts = retarget(&mut module, cpu.parse().unwrap());
    irmill_ir::verify(&module).unwrap();
    (module, counts)
}

fn attr(module: &Module, function: &str, key: &str) -> String {
    let id = module.definitions().find(|&id| module.strings.lossy(module.global(id).name) == function).unwrap();
    let value = module.string_attr(module.attrs.of_function(module.global(id).attrs), key);
    String::from_utf8(value.unwrap_or_default().to_vec()).unwrap()
}

#[test]
fn features_are_only_added() {
    let (mut module, counts) = retargeted(MODULE, "x86-64-v3");
    assert_eq!(counts, Retargeted { changed: 5, pass_wide_vectors: 8, other_target: 1 });
    let cpus =
        ["bare", "plain", "intrinsic", "calls_pinned", "named", "later"].map(|name| attr(&module, name, "target-cpu"));
    assert_eq!(cpus, ["x86-64-v3", "x86-64-v3", "x86-64-v3", "x86-64-v3", "westmere", "x86-64-v4"]);
    let features = attr(&module, "plain", "target-features");
    assert!(features.starts_with("+aes,") && !features.contains("-avx"), "{features}");
    assert!(attr(&module, "named", "target-features").contains("+avx2"));
    assert_eq!(retarget(&mut module, TargetCpu::V3).changed, 0);
}

#[test]
fn wide_vectors_keep_their_registers() {
    let [v2, v3, v4] = ["x86-64-v2", "x86-64-v3", "x86-64-v4"].map(|cpu| retargeted(MODULE, cpu).0);
    for name in PINNED {
        assert_eq!([&v2, &v3, &v4].map(|module| attr(module, name, "target-cpu")), ["x86-64-v2", "", ""], "{name}");
    }
    assert_eq!(attr(&v4, "has_avx2", "target-cpu"), "x86-64-v4");
}

#[test]
fn other_targets_and_names_are_refused() {
    let (_, counts) = retargeted(&MODULE.replace("x86_64-pc", "aarch64"), "x86-64-v3");
    assert_eq!(counts, Retargeted { other_target: 16, ..Retargeted::default() });
    assert!("haswell".parse::<TargetCpu>().unwrap_err().contains("x86-64-v3"));
}
