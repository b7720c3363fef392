//! Modules in containers.

use std::fs::{self, File};
use std::io::{self, Read};
use std::sync::Arc;

use irmill_daemon::Report;
use irmill_daemon::report::snapshot::{Action, JobState};
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;

use crate::harness::{Scratch, module};

impl Scratch {
    /// With the same modules as bitcode in `bc`.
    fn with_bitcode(modules: usize) -> Self {
        let scratch = Self::with_modules(modules);
        scratch.run("run in -O0 --no-cache -o bc", 0);
        scratch
    }

    fn compress(&self, from: &str, to: &str) {
        self.write(to, zstd::encode_all(&self.read(from)[..], 1).unwrap());
    }

    /// Two rows go to a group.
    fn parquet(&self, name: &str, column: &str, codec: Compression, rows: &[Option<Vec<u8>>]) {
        let schema = format!("message shard {{ optional binary language (UTF8); optional binary {column}; }}");
        let schema = Arc::new(parquet::schema::parser::parse_message_type(&schema).unwrap());
        let properties = Arc::new(WriterProperties::builder().set_compression(codec).build());
        let mut writer =
            SerializedFileWriter::new(File::create(self.place(name)).unwrap(), schema, properties).unwrap();
        for rows in rows.chunks(2) {
            let values = Vec::from_iter(rows.iter().flatten().cloned().map(ByteArray::from));
            let levels = Vec::from_iter(rows.iter().map(|row| i16::from(row.is_some())));
            let mut group = writer.next_row_group().unwrap();
            for values in [vec!["c".into(); values.len()], values] {
                let mut column = group.next_column().unwrap().unwrap();
                column.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None).unwrap();
                column.close().unwrap();
            }
            group.close().unwrap();
        }
        writer.close().unwrap();
    }

    /// The modules of `input` must be those of `bc`, as `pairs` of names say.
    #[track_caller]
    fn assert_holds(&self, input: &str, pairs: &[(&str, &str)]) -> Report {
        _ = fs::remove_dir_all(self.path("out"));
        let report = self.report(&format!("run {input} -O0 --no-cache -o out"), 0);
        let wanted = pairs.iter().map(|(name, own)| (format!("{name}.bc").into(), self.read(&format!("bc/{own}.bc"))));
        let found = self.files("out");
        assert!(found == wanted.collect(), "{input}: {:?}", found.keys());
        report
    }
}

fn skipped(report: &Report) -> Vec<(&str, u64)> {
    report
        .skipped
        .0
        .iter()
        .map(|(reason, skips)| (reason.split([',', '(']).next().unwrap().trim(), skips.count))
        .collect()
}

fn failed(report: &Report) -> Vec<&str> {
    report.failed.iter().map(|failed| failed.module.as_str()).collect()
}

#[test]
fn tarballs_stand_for_folders() {
    let scratch = Scratch::with_bitcode(3);
    scratch
        .shell("cp -r bc t; gzip t/m1.bc; cp t/m0.bc t/m0.thinlto.bc; echo hi >t/notes; ln -s m0.bc t/link.bc; tar cf a.tar -C t .; gzip -k a.tar");
    scratch.compress("a.tar", "more/a.TAR.ZST");
    for input in ["a.tar", "a.tar.gz", "more/a.TAR.ZST"] {
        let report = scratch.assert_holds(input, &[("m0", "m0"), ("m1", "m1"), ("deep/m2", "deep/m2")]);
        assert_eq!(skipped(&report), [("a ThinLTO index", 1), ("a link", 1), ("not LLVM IR", 1)]);
    }
    scratch.assert_holds("more --exclude */deep", &[("a/m0", "m0"), ("a/m1", "m1")]);
}

#[test]
fn files_are_known_by_content() {
    let scratch = Scratch::with_bitcode(2);
    scratch.run("opt -S bc/m0.bc -o m0.ll", 0);
    let windows = format!("\u{feff}{}", String::from_utf8(scratch.read("m0.ll")).unwrap().replace('\n', "\r\n"));
    scratch.write("x/模块 один.LL", &windows);
    scratch.write("x/text.txt", &windows);
    scratch.write("x/text.txt~", &windows);
    scratch.write("x/empty", "");
    scratch.compress("m0.ll", "x/packed.ll.zst");
    scratch.shell(
        "cp bc/m1.bc x/bare; gzip <bc/m1.bc >x/hidden.bc; llvm-cat-22 bc/m0.bc bc/m1.bc -o - | gzip >x/two.bc.gz",
    );
    scratch.shell("cat bc/m1.bc bc/m0.bc >x/joined.bc");
    let names = ["模块 один", "text", "packed", "two/0", "joined/1"].map(|name| (name, "m0"));
    let others = ["bare", "hidden", "two/1", "joined/0"].map(|name| (name, "m1"));
    let report = scratch.assert_holds("x", &[&names[..], &others].concat());
    assert_eq!(skipped(&report), [("a backup or temporary file", 1), ("not LLVM IR", 1)]);
    assert!(scratch.run("run x", 0).stdout.contains("1 (x/empty): not LLVM IR"));
    assert_eq!(scratch.run("opt -S x/packed.ll.zst", 0).stdout.as_bytes(), scratch.read("m0.ll"));
}

#[test]
fn objects_and_libraries_give_their_bitcode() {
    let scratch = Scratch::with_modules(0);
    scratch.write("f.c", "int f(int x) { return x + 1; }");
    scratch.write("r.rs", "#![no_std] #[unsafe(no_mangle)] pub fn r(x: u8) -> u8 { x / 3 }");
    scratch.shell(
        "mkdir x again; c='clang-22 -O1 -c f.c'
        $c -fembed-bitcode -o x/elf.o; $c -flto=thin -o x/thin.o; $c -flto -ffat-lto-objects -o x/fat.o; $c -o x/plain.o
        $c -fembed-bitcode --target=arm64-apple-macos -o x/mach.o; $c -flto --target=arm64-apple-macos -o x/wrapped.o
        $c -fembed-bitcode --target=x86_64-pc-windows-msvc -o x/coff.obj; $c -fembed-bitcode=marker -o x/marker.o
        cp x/thin.o again/elf.o; llvm-ar-22 qc x/lib.a x/elf.o x/plain.o again/elf.o; tar czf x/t.tgz -C x lib.a
        rustc --crate-type rlib -Ccodegen-units=1 -Cembed-bitcode=yes r.rs",
    );
    let report = scratch.report("run x libr.rlib -o all.irm", 0);
    let mut names = scratch.listed("all.irm");
    assert_eq!(names.extract_if(.., |name| name.starts_with("libr/")).count(), 1);
    assert_eq!(
        names,
        ["coff", "elf", "fat", "lib/elf", "lib/elf~2", "mach", "t/lib/elf", "t/lib/elf~2", "thin", "wrapped"]
    );
    assert_eq!((report.functions, skipped(&report)), (11, vec![("an object without bitcode", 5)]));
    assert!(scratch.run("opt -S x/elf.o", 0).stdout.contains("@f("));
    scratch.run("pack x/plain.o -o none.irm", 2).tells("-fembed-bitcode");
}

#[test]
fn parquet_rows_are_modules() {
    let scratch = Scratch::with_bitcode(2);
    let [m0, m1] = ["bc/m0.bc", "bc/m1.bc"].map(|name| Some(scratch.read(name)));
    let rows = [m1.clone(), None, m0, Some(b"prose".into()), m1];
    scratch.parquet("x/other.parquet", "text", Compression::UNCOMPRESSED, &rows);
    let [gzip, zstd] = [Compression::GZIP(Default::default()), Compression::ZSTD(Default::default())];
    for codec in [Compression::UNCOMPRESSED, Compression::SNAPPY, gzip, zstd] {
        scratch.parquet("x/train-0.parquet", "content", codec, &rows);
        let pairs = [("train-0/000000", "m1"), ("train-0/000002", "m0"), ("train-0/000004", "m1")];
        let report = scratch.assert_holds("x", &pairs);
        assert_eq!(skipped(&report), [("a Parquet file without a `content` column of bytes", 1), ("not LLVM IR", 2)]);
    }
}

#[test]
fn a_description_says_which_files_are_modules() {
    let scratch = Scratch::with_bitcode(2);
    scratch.shell("mkdir -p x/c/src; cp bc/m0.bc x/c/src/a.o.bc; cp bc/m1.bc x/c/stale.bc; cp bc/m1.bc x/z.bc");
    scratch.write("x/c/src/a.o.cmd", "-cc1\0-O2");
    scratch.write("x/c/corpus_description.json", r#"{"has_thinlto": false, "modules": ["src/a.o"]}"#);
    let report = scratch.assert_holds("x", &[("c/src/a.o", "m0"), ("z", "m1")]);
    assert_eq!(skipped(&report), [("not listed in corpus_description.json", 2)]);

    scratch.write("x/c/corpus_description.json", r#"{"modules": ["src/a.o", "gone.o", "../z"]}"#);
    assert_eq!(failed(&scratch.report("run x/c", 1)), ["\"..%2Fz\"", "gone.o"]);
    scratch.write("x/c/corpus_description.json", "{}");
    scratch.run("run x", 2).tells("c/corpus_description.json: this is not a list of modules: missing field `modules`");
}

#[test]
fn no_name_leads_outside_the_output() {
    let scratch = Scratch::with_modules(0);
    let (mut tar, text) = (tar::Builder::new(Vec::new()), module(1, 1));
    for name in ["../up.ll", "a/../../up.ll", "/rooted.ll", "./b//fine.ll"] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(text.len() as u64);
        header.set_cksum();
        tar.append(&header, text.as_bytes()).unwrap();
    }
    scratch.write("x.tar", tar.into_inner().unwrap());
    assert_eq!(scratch.report("run x.tar -o out/in", 1).failed.len(), 2);
    let written = Vec::from_iter(scratch.files("out").into_keys());
    assert_eq!(written, ["in/b/fine.bc", "in/rooted.bc"].map(std::path::PathBuf::from));
}

#[test]
fn a_damaged_container_is_never_taken_as_whole() {
    let scratch = Scratch::with_bitcode(2);
    scratch.shell("tar cf a.tar -C bc m1.bc m0.bc; gzip -k a.tar; llvm-ar-22 qcS a.a bc/m1.bc bc/m0.bc");
    scratch.parquet("a.parquet", "content", Compression::SNAPPY, &[Some(scratch.read("bc/m0.bc"))]);
    let (tar, mut gzip) = (scratch.read("a.tar"), scratch.read("a.tar.gz"));
    let first = 512 + scratch.read("bc/m1.bc").len().next_multiple_of(512);
    for end in [first, first + 100, first + 600] {
        scratch.write("cut.tar", &tar[..end]);
        scratch.compress("cut.tar", "cut.tar.zst");
        for input in ["cut.tar", "cut.tar.zst"] {
            assert_eq!(failed(&scratch.report(&format!("run {input}"), 1)), ["cut"], "{input} of {end} bytes");
        }
    }
    let checksum = gzip.len() - 6;
    gzip[checksum] ^= 1;
    scratch.write("b.tar.gz", gzip);
    assert_eq!(scratch.report("run b.tar.gz", 1).modules, 1);

    let mut random = fastrand::Rng::with_seed(1);
    for name in ["a.tar", "a.tar.gz", "a.a", "a.parquet"] {
        for round in 0..40 {
            let mut bytes = scratch.read(name);
            let place = random.usize(..bytes.len());
            bytes[place] = random.u8(..);
            bytes.truncate(if round % 4 == 0 { place } else { usize::MAX });
            scratch.write(&format!("many/{round}-{}", name.replace('.', "-")), bytes);
        }
    }
    scratch.run("verify many", 1).tells("Verified");
}

#[test]
fn a_bomb_is_refused() {
    let scratch = Scratch::with_modules(1);
    let mut frame = Vec::new();
    zstd::stream::copy_encode(io::repeat(b' ').take(16 << 20), &mut frame, 1).unwrap();
    // A gibibyte.
    scratch.write("in/bomb.ll.zst", frame.repeat(1 << 6));
    assert_eq!(scratch.run("verify in", 1).tells("expands to over 256 MiB and 200 times its size").stdout, "bomb\n");
}

#[test]
fn the_daemon_resumes_containers_and_pins_them() {
    let scratch = Scratch::with_bitcode(30);
    scratch.shell("mkdir x; tar czf x/a.tgz in; tar cf x/b.tar bc");
    scratch.parquet("x/c.parquet", "content", Compression::SNAPPY, &vec![Some(scratch.read("bc/m0.bc")); 5]);
    scratch.write("x/notes", "");
    scratch.run("run x --exclude */m1 --no-cache -o wanted", 0);

    // The worker stops at this module, partway through a stream.
    scratch.pipe("out/a/in/m13.bc");
    let mut daemon = scratch.daemon("-j 1");
    let id = scratch.submit("x --exclude */m1 --no-cache -o out");
    crate::harness::eventually(|| {
        let activity = daemon.snapshot().workers[0].activity.clone();
        activity.filter(|activity| activity.module == "a/in/m13")
    });
    drop(daemon);
    fs::remove_file(scratch.path("out/a/in/m13.bc")).unwrap();
    let mut daemon = scratch.daemon("-j 2");
    assert_eq!(daemon.client.wait(id).unwrap().state, JobState::Done);
    assert!(scratch.files("out") == scratch.files("wanted"));
    assert_eq!(
        skipped(&daemon.client.report(id).unwrap()),
        [("left out by --include or --exclude", 2), ("not LLVM IR", 1)]
    );

    let id = scratch.submit("x/a.tgz --paused");
    scratch.shell("tar czf x/a.tgz bc");
    daemon.client.control(id, Action::Resume).unwrap();
    assert!(daemon.client.wait(id).unwrap().error.unwrap().contains("changed after the job was submitted"));
}

#[test]
fn zeros_may_fill_the_last_block_of_a_compressed_file() {
    let scratch = Scratch::with_modules(2);
    scratch.shell("tar cf in.tar in; gzip -k in.tar");
    for packed in [scratch.read("in.tar.gz"), zstd::encode_all(&scratch.read("in.tar")[..], 1).unwrap()] {
        scratch.write("padded", [&packed[..], &[0; 70_000]].concat());
        assert_eq!(scratch.report("run padded", 0).modules, 2);
        scratch.write("padded", [&packed[..], &[0; 10], b"but this is not padding"].concat());
        scratch.run("run padded", 1);
    }
}

#[test]
fn no_name_turns_a_line_around() {
    let scratch = Scratch::with_modules(1);
    scratch.write("in/a\u{202e}b.ll", "@\"\u{202e}\" = global \u{202e}");
    scratch.write("in/c\u{2067}d.ll", module(0, 1));
    let said = scratch
        .shell("irmill pack in -o a.irm 2>&1 || irmill ls a.irm; ! irmill verify in 2>&1; ! irmill check in in 2>&1");
    assert!(said.contains(r"a\u{202e}b") && !said.contains(['\u{202e}', '\u{2067}']), "{said}");
}

#[test]
fn xz_and_thin_libraries_are_read() {
    let scratch = Scratch::with_modules(2);
    scratch.shell("irmill unpack in -o bc; xz -k bc/m0.bc; tar cJf all.tar.xz -C in .; mkdir lib; llvm-ar-22 rcT lib/thin.a bc/*.bc");
    assert_eq!(scratch.report("run bc/m0.bc.xz", 0).functions, 20);
    assert_eq!(
        [scratch.report("run all.tar.xz", 0).functions, scratch.report("run lib/thin.a -o out", 0).functions],
        [22; 2]
    );
    assert!(scratch.path("out/thin/m1.bc").exists() && scratch.run("opt -S bc/m0.bc.xz", 0).stdout.contains("@f19"));
    ["lib/thin.a", "bc/m1.bc"]
        .into_iter()
        .for_each(|file| _ = scratch.run(&format!("pack lib/thin.a -o {file}"), 2).tells("would replace"));
    scratch.shell("rm bc/m1.bc; truncate -s -20 bc/m0.bc.xz");
    scratch.run("run lib/thin.a", 1).tells("m1.bc: No such file");
    scratch.run("run bc/m0.bc.xz", 1).tells("cut short");
}
