//! Alignments that targets have raised. LLVM applies them to old modules too, so passes must see the same sizes.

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
    let arch = triple.split('-').next()?;
    let is_x86_32 = matches!(arch, "i386" | "i486" | "i586" | "i686");
    let mut parts: Vec<&str> = layout.split('-').collect();
    let has_wide_ints = parts.contains(&WIDE_INTS);
    if is_x86_32 || arch.starts_with("x86_64") || arch == "amd64" {
        let mangled = matches!(parts[..], ["e" | "E", mangling, _, ..] if mangling.starts_with("m:"));
        if mangled && !layout.contains(&MIXED_POINTERS.join("-")) {
            let place = 2 + usize::from(parts[2] == "p:32:32" && parts.len() > 3);
            parts.splice(place..place, MIXED_POINTERS);
        }
        // It goes after the mangling, pointers and integers, provided that those come first.
        let is_early = |part: &str| part.starts_with(['m', 'p', 'i']);
        let place = 1 + parts[1..].iter().take_while(|part| is_early(part)).count();
        if !has_wide_ints
            && !triple.contains("iamcu")
            && parts[0] == "e"
            && !parts[place..].iter().any(|part| is_early(part))
        {
            parts.insert(place, WIDE_INTS);
        }
        if is_x86_32
            && triple.contains("windows")
            && !["gnu", "cygnus", "itanium"].iter().any(|env| triple.contains(env))
        {
            parts.iter_mut().filter(|part| **part == "f80:32").for_each(|part| *part = "f80:128");
        }
    } else if ["sparc", "mips64", "powerpc64", "ppc64", "wasm"].iter().any(|family| arch.starts_with(family))
        && !has_wide_ints
        && !(arch.starts_with("mips64") && parts.contains(&"m:m"))
    {
        parts.insert(parts.iter().position(|&part| part == "i64:64")? + 1, WIDE_INTS);
    }
    Some(parts.join("-")).filter(|new| new != layout)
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
