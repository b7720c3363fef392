//! Files that cannot be read get an error that says why, and never a panic.

use irmill_bitcode::{read, write};

use crate::llvm::{assemble, current_fixtures, old_fixtures, run};

fn refusal(bytes: &[u8]) -> String {
    let error = read(bytes).map(|_| ()).unwrap_err();
    assert!(error.offset <= bytes.len());
    error.to_string()
}

#[test]
fn other_files_are_not_bitcode() {
    for bytes in [&b""[..], b"BC", b"; text"] {
        assert!(!irmill_bitcode::is_bitcode(bytes));
        assert_eq!(refusal(bytes), "at byte 0: not LLVM bitcode");
    }
    assert_eq!(refusal(b"BC\xc0\xde"), "at byte 4: the file holds no module");
    assert_eq!(refusal(b"\xde\xc0\x17\x0b"), "at byte 0: the wrapper header points past the end of the file");
}

#[test]
fn every_cut_is_noticed() {
    let whole = write(&read(&assemble(include_str!("fixtures/exceptions.ll"))).unwrap());
    for len in 0..whole.len() {
        refusal(&whole[..len]);
    }
}

#[test]
fn an_unsupported_producer_is_named() {
    // The name is near the start, six bits to a letter. These changes turn a `4` into a `0`, and a `2` into a `3`.
    for (bitcode, change, words) in [
        (
            include_bytes!("old/llvm14.bc").to_vec(),
            0b1100_u128,
            "`LLVM10.0.6` with an older format; bitcode of LLVM 14 to 22",
        ),
        (assemble(""), 1, "`LLVM23."),
    ] {
        let is_named = |bit: u32| {
            let start = u128::from_le_bytes(*bitcode[12..].first_chunk().unwrap()) ^ change << bit;
            let changed = [&bitcode[..12], &start.to_le_bytes(), &bitcode[28..]].concat();
            read(&changed).is_err_and(|error| error.cause.contains(words))
        };
        assert!((0..124).any(is_named), "{words}");
    }
}

#[test]
fn several_modules_are_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, assemble("@x = global i8 1")).unwrap();
    let path = file.path().to_str().unwrap();
    let refusal = refusal(&run(&["llvm-cat-22", path, path, "-o", "-"], b""));
    assert!(refusal.contains("`LLVM22") && refusal.contains("several modules"), "{refusal}");
}

#[test]
fn nesting_has_a_limit() {
    let array = |depth: usize| format!("@x = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(read(&assemble(array(256))).is_ok());
    assert!(refusal(&assemble(array(257))).ends_with("types nest over 256 deep"));

    let address = |depth: usize| {
        format!("@x = global ptr {}@x{}", "getelementptr (i8, ptr ".repeat(depth), ", i64 1)".repeat(depth))
    };
    assert!(read(&assemble(address(256))).is_ok());
    assert!(refusal(&assemble(address(257))).ends_with("nest over 256 deep"));
}

/// Whatever is read can be verified, and whatever is valid can be printed, written and read again.
#[test]
fn flipped_bits_never_cause_a_panic() {
    let rounds = std::env::var("IRMILL_FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(22);
    let (mut refused, mut accepted) = (0, 0);
    for (_, llvms) in current_fixtures().into_iter().chain(old_fixtures()) {
        let files = [write(&read(&llvms).unwrap()), llvms];
        for round in 0..rounds {
            let mut bytes = files[round % 2].clone();
            for _ in 0..random.usize(1..3) {
                let place = random.usize(..bytes.len());
                bytes[place] ^= 1 << random.u8(..8);
            }
            match read(&bytes) {
                Ok(module) if irmill_ir::verify(&module).is_ok() => {
                    irmill_text::print(&module);
                    read(&write(&module)).unwrap();
                    accepted += 1;
                }
                _ => refused += 1,
            }
        }
    }
    assert!(refused > rounds && accepted > rounds, "{refused} refused, {accepted} accepted");
}
