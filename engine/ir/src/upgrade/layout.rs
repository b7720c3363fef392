//! Changes that targets have made to their layouts. LLVM applies them to old modules too, so passes must see the same
//! sizes.

use crate::{Module, StrId};

/// Gives a module that has no data layout its target's usual one, as `opt` and `llc` do.
pub fn supply_layout(module: &mut Module) {
    if module.data_layout() == StrId::EMPTY
        && let Some(layout) = usual(&module.strings.lossy(module.triple))
    {
        module.set_data_layout(&layout).expect("a valid layout");
    }
}

pub fn upgrade(module: &mut Module) {
    let [layout, triple] = [module.data_layout(), module.triple].map(|text| module.strings.lossy(text));
    if let Some(layout) = upgraded(&layout, &triple) {
        module.set_data_layout(&layout).expect("a valid layout stays valid");
    }
}

const WIDE_INTS: &str = "i128:128";
const MIXED_POINTERS: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];

fn usual(triple: &str) -> Option<String> {
    let names = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    let is_mach = names(&["darwin", "macos", "ios", "tvos", "watchos"]);
    let mangling = if is_mach {
        'o'
    } else if names(&["windows", "win32", "mingw", "cygwin", "uefi"]) {
        'w'
    } else {
        'e'
    };
    let mixed = MIXED_POINTERS.join("-");
    let rest = match (triple.split('-').next()?, mangling) {
        ("x86_64" | "x86_64h" | "amd64", _) => {
            let narrow = if triple.ends_with("x32") && triple.matches('-').count() > 2 { "p:32:32-" } else { "" };
            format!("{narrow}{mixed}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
        }
        ("i386" | "i486" | "i586" | "i686", 'e') => format!("p:32:32-{mixed}-i128:128-f64:32:64-f80:32-n8:16:32-S128"),
        ("aarch64" | "arm64", _) => {
            let own = match mangling {
                'e' => "-i8:8:32-i16:16:32",
                'w' => "-p:64:64-i32:32",
                _ => "",
            };
            format!("{mixed}{own}-i64:64-i128:128-n32:64-S128-Fn32")
        }
        ("riscv64", 'e') => "p:64:64-i64:64-i128:128-n32:64-S128".into(),
        ("riscv32", 'e') => "p:32:32-i64:64-n32-S128".into(),
        ("wasm32", 'e') => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20".into(),
        ("powerpc64le" | "ppc64le", 'e') => "Fn32-i64:64-i128:128-n32:64".into(),
        _ => return None,
    };
    Some(format!("e-m:{mangling}-{rest}"))
}

fn upgraded(layout: &str, triple: &str) -> Option<String> {
    let arch = triple.split('-').next().filter(|_| !layout.is_empty())?;
    let is = |families: &[&str]| families.iter().any(|family| arch.starts_with(family));
    let mut parts = Parts(layout.split('-').collect());
    if is(&["x86_64", "amd64"]) {
        parts.upgrade_x86(triple);
    } else if is(&["i386", "i486", "i586", "i686"]) {
        parts.upgrade_x86(triple);
        if triple.contains("windows") && !["gnu", "cygnus", "itanium"].iter().any(|env| triple.contains(env)) {
            parts.replace("f80:32", "f80:128");
        }
    } else if is(&["aarch64", "arm64"]) {
        parts.append_if_missing("Fn32", "Fn32");
        parts.add_mixed_pointers();
    } else if is(&["riscv64", "loongarch64"]) {
        parts.replace("n64", "n32:64");
    } else if is(&["spir"]) && (arch == "spir" || arch.ends_with("32") || arch.ends_with("64")) {
        parts.append_if_missing("G", "G1");
    } else if is(&["amdgcn", "r600"]) {
        parts.upgrade_amd(arch == "amdgcn");
    } else if is(&["sparc", "powerpc64", "ppc64", "wasm"]) || (is(&["mips64"]) && !parts.has("m:m")) {
        let place = parts.0.iter().position(|&part| part == "i64:64").filter(|_| !parts.has(WIDE_INTS));
        place.into_iter().for_each(|place| parts.0.insert(place + 1, WIDE_INTS));
    }
    if is(&["powerpc", "ppc"]) && triple.contains("-aix") && !parts.has("f64:32:64") {
        let place = parts.0.iter().position(|&part| part == "S128").unwrap_or(parts.0.len());
        parts.0.insert(place, "f64:32:64");
    }
    Some(parts.0.join("-")).filter(|new| new != layout)
}

/// The components of a layout; at least one.
struct Parts<'a>(Vec<&'a str>);

impl<'a> Parts<'a> {
    fn has(&self, prefix: &str) -> bool {
        self.0.iter().any(|part| part.starts_with(prefix))
    }

    fn replace(&mut self, old: &str, new: &'a str) {
        self.0.iter_mut().filter(|part| **part == old).for_each(|part| *part = new);
    }

    fn append_if_missing(&mut self, prefix: &str, part: &'a str) {
        if !self.has(prefix) {
            self.0.push(part);
        }
    }

    fn add_mixed_pointers(&mut self) {
        let is_mangled = matches!(self.0[..], ["e" | "E", mangling, _, ..] if mangling.starts_with("m:"));
        if is_mangled && !self.has(MIXED_POINTERS[0]) {
            let place = 2 + usize::from(self.0[2] == "p:32:32" && self.0.len() > 3);
            self.0.splice(place..place, MIXED_POINTERS);
        }
    }

    fn upgrade_x86(&mut self, triple: &str) {
        self.add_mixed_pointers();
        // Wide integers go after the mangling, pointers and other integers, provided that those come first.
        let is_early = |part: &&str| part.starts_with(['m', 'p', 'i']);
        let place = 1 + self.0[1..].iter().copied().take_while(is_early).count();
        let is_usual = self.0[0] == "e" && !self.0[place..].iter().any(is_early);
        if is_usual && !self.has(WIDE_INTS) && !triple.contains("iamcu") {
            self.0.insert(place, WIDE_INTS);
        }
    }

    fn upgrade_amd(&mut self, has_buffers: bool) {
        self.append_if_missing("G", "G1");
        if has_buffers {
            self.append_if_missing("ni", "ni:7:8:9");
            self.replace("ni:7", "ni:7:8:9");
            self.replace("ni:7:8", "ni:7:8:9");
            self.replace("p8:128:128", "p8:128:128:128:48");
            for pointer in ["p7:160:256:256:32", "p8:128:128:128:48", "p9:192:256:256:32"] {
                self.append_if_missing(&pointer[..3], pointer);
            }
        }
        if !self.has("m:e") {
            self.0.insert(0, "m:e");
        }
    }
}

#[test]
fn other_targets_get_what_llvm_gives_them() {
    for (triple, old, new) in [
        ("arm64-apple-ios", "e-m:o-i64:64-S128", "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-S128-Fn32"),
        ("powerpc64-ibm-aix", "E-m:a-i64:64-n32:64-S128", "E-m:a-i64:64-i128:128-n32:64-f64:32:64-S128"),
        ("loongarch64", "e-n64-S128", "e-n32:64-S128"),
        (
            "amdgcn-amd-amdhsa",
            "e-p7:64:64-p8:128:128-G1-ni:7:8",
            "m:e-e-p7:64:64-p8:128:128:128:48-G1-ni:7:8:9-p9:192:256:256:32",
        ),
    ] {
        assert_eq!(upgraded(old, triple).as_deref(), Some(new));
        assert_eq!(upgraded(new, triple), None);
    }
}

#[test]
fn old_layouts_gain_aligned_wide_integers() {
    let old = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128";
    let new = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128";
    let linux = "x86_64-unknown-linux-gnu";
    assert_eq!(upgraded(old, linux).as_deref(), Some(new));
    assert_eq!(upgraded("e-m:e-i64:64-f80:128-n8:16:32:64-S128", linux).as_deref(), Some(new));
    assert_eq!(
        upgraded("e-m:e-p:32:32-i64:64-n32:64", "wasm32").as_deref(),
        Some("e-m:e-p:32:32-i64:64-i128:128-n32:64")
    );
    assert_eq!([upgraded(new, linux), upgraded("", linux), upgraded(old, "riscv64")], [None, None, None]);
}
