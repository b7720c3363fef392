//! Modules come back exactly, and no damage to an archive gives a panic or another module.

use std::path::Path;

use irmill_archive::{Archive, ArchiveError, Segment, Writer};
use irmill_ir::{Body, Bump, Module};
use irmill_text::{parse, print};
use xxhash_rust::xxh3::xxh3_64;

const TEXTS: [&str; 4] = [
    include_str!("../../text/tests/syntax/debug.ll"),
    include_str!("../../text/tests/syntax/globals.ll"),
    include_str!("../../text/tests/syntax/instructions.ll"),
    "",
];

fn modules() -> [Module; 4] {
    TEXTS.map(|text| parse(text.as_bytes()).unwrap())
}

fn written(segments: impl IntoIterator<Item = Segment>) -> Result<Vec<u8>, ArchiveError> {
    let mut writer = Writer::new(Vec::new())?;
    segments.into_iter().try_for_each(|segment| writer.add(segment))?;
    writer.finish()
}

fn packed(modules: &[Module]) -> Vec<u8> {
    written(
        modules
            .iter()
            .enumerate()
            .map(|(index, module)| Segment::new(format!("in/{index}").as_bytes(), module).unwrap()),
    )
    .unwrap()
}

fn unpacked(folder: &Path, bytes: &[u8]) -> Result<Vec<Module>, ArchiveError> {
    let file = tempfile::NamedTempFile::new_in(folder)?;
    std::fs::write(&file, bytes)?;
    let archive = Archive::open(file.path())?;
    archive.entries().iter().map(|entry| archive.read(entry)).collect()
}

#[test]
fn modules_come_back_with_the_same_ids() {
    let (modules, folder) = (modules(), tempfile::tempdir().unwrap());
    let back = unpacked(folder.path(), &packed(&modules)).unwrap();
    assert_eq!(back.len(), modules.len());
    for (mut back, mut original) in back.into_iter().zip(modules) {
        assert_eq!(print(&back), print(&original));
        // What is interned afterwards finds the same entries, too.
        for module in [&mut back, &mut original] {
            module.strings.add(b"singlethread");
            module.int(irmill_ir::TypeId::I64, 1 << 40);
            for id in module.definitions().collect::<Vec<_>>() {
                Body::thaw(module, id, &Bump::new()).freeze(module);
            }
        }
        assert_eq!(back.to_image(), original.to_image());
    }
}

#[test]
fn compacting_drops_only_what_is_unused() {
    for mut module in modules() {
        let compact = module.compacted();
        assert_eq!(print(&compact), print(&module));
        assert_eq!(irmill_ir::verify(&compact), Ok(()));
        module.metadata.add_self_named(&[]);
        module.strings.add(b"a name that nothing has");
        module.types.int(77);
        assert_eq!(module.compacted().to_image(), compact.to_image());
        assert_eq!(compact.compacted().to_image(), compact.to_image());
    }
}

#[test]
fn a_small_segment_gives_the_compacted_module() {
    let folder = tempfile::tempdir().unwrap();
    for module in modules() {
        let (small, compact) = (Segment::encode_small(&module).unwrap(), module.compacted());
        assert!(small.len() < Segment::encode(&compact).unwrap().len());
        let back = unpacked(folder.path(), &written([Segment::of_encoded(b"m", small, 0, 0)]).unwrap()).unwrap();
        assert_eq!(back[0].to_image(), compact.to_image());
    }
}

#[test]
fn a_global_that_is_listed_twice_is_refused() {
    let [_, mut module, ..] = modules();
    module.order.push(module.order[0]);
    let error = unpacked(tempfile::tempdir().unwrap().path(), &packed(&[module])).unwrap_err();
    assert!(error.to_string().contains("globals are malformed"), "{error}");
}

#[test]
fn damage_is_noticed() {
    let (modules, folder) = (modules(), tempfile::tempdir().unwrap());
    let (whole, mut random) = (packed(&modules), fastrand::Rng::with_seed(1));
    let ends = (0..16).chain(whole.len() - 300..whole.len());
    for at in ends.chain((0..500).map(|_| random.usize(..whole.len()))) {
        assert!(unpacked(folder.path(), &whole[..at]).is_err());
        let mut bytes = whole.clone();
        bytes[at] ^= 1 << (at % 8);
        // Only padding can change unnoticed.
        if let Ok(back) = unpacked(folder.path(), &bytes) {
            assert_eq!(whole[at], 0);
            assert!(back.iter().map(Module::to_image).eq(modules.iter().map(Module::to_image)));
        }
    }
}

/// With the checksum made right again, the id checks alone stand between the bytes and the tables.
#[test]
fn forged_segments_never_panic() {
    let (modules, folder) = (modules(), tempfile::tempdir().unwrap());
    let (mut random, mut refused) = (fastrand::Rng::with_seed(2), 0);
    for round in 0..6000 {
        let encode = if round % 2 == 0 { Segment::encode } else { Segment::encode_small };
        let mut segment = Segment::of_encoded(b"m", encode(&modules[round % 3]).unwrap(), 0, 0);
        let words = segment.bytes.as_chunks_mut::<4>().0;
        let at = random.usize(..words.len());
        let old = u32::from_le_bytes(words[at]);
        let choices =
            [old ^ 1 << random.u32(..32), old.wrapping_add(1), old.wrapping_sub(1), random.u32(..40), u32::MAX];
        words[at] = choices[random.usize(..choices.len())].to_le_bytes();
        segment.entry.extent.checksum = xxh3_64(&segment.bytes);
        match unpacked(folder.path(), &written([segment]).unwrap()) {
            Ok(back) if irmill_ir::verify(&back[0]).is_ok() => assert!(!print(&back[0]).is_empty()),
            Ok(_) => {}
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 1500);
}

#[test]
fn a_node_that_was_never_defined_is_refused() {
    let [mut module, ..] = modules();
    module.metadata.reserve();
    let error = unpacked(tempfile::tempdir().unwrap().path(), &packed(&[module])).unwrap_err();
    assert!(error.to_string().contains("metadata nodes"), "{error}");
}

#[test]
fn the_two_fixed_synchronization_scopes_are_needed() {
    let [.., mut module] = modules();
    module.sync_scopes.clear();
    let error = unpacked(tempfile::tempdir().unwrap().path(), &packed(&[module])).unwrap_err();
    assert!(error.to_string().contains("synchronization scopes"), "{error}");
}

#[test]
fn names_stay_below_the_folder() {
    let (module, folder) = (Module::default(), tempfile::tempdir().unwrap());
    let named = |name: &str| Segment::new(name.as_bytes(), &module).unwrap();
    for name in ["", "/a", "../a", "a/../../b", "a//b", "./a", "a/", "a\0"] {
        assert!(matches!(written([named(name)]), Err(ArchiveError::Name(_))), "{name}");
    }
    assert!(matches!(written([named("a"), named("b"), named("a")]), Err(ArchiveError::Name(_))));

    // An index that some other program wrote.
    let mut bytes = written([named("xx/a")]).unwrap();
    let footer = bytes.len() - 32;
    let [start, len] = [0, 8].map(|at| u64::from_le_bytes(bytes[footer + at..][..8].try_into().unwrap()) as usize);
    bytes[start..][..2].copy_from_slice(b"..");
    let checksum = xxh3_64(&bytes[start..][..len]);
    bytes[footer + 16..][..8].copy_from_slice(&checksum.to_le_bytes());
    assert!(unpacked(folder.path(), &bytes).unwrap_err().to_string().contains("a name or place that is not allowed"));
}

#[test]
fn other_versions_and_other_files_are_told_apart() {
    let (mut bytes, folder) = (packed(&[]), tempfile::tempdir().unwrap());
    assert!(unpacked(folder.path(), &bytes).unwrap().is_empty());
    bytes[8] = 9;
    assert!(matches!(unpacked(folder.path(), &bytes), Err(ArchiveError::Version(9))));
    assert!(matches!(unpacked(folder.path(), b"BC"), Err(ArchiveError::NotAnArchive)));
}
