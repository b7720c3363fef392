//! What surrounds the module in a file: the wrapper, the magic number, the producer's name and the string table.

use crate::ReadError;
use crate::error::{Fault, Result};
use crate::format::MAGIC;
use crate::format::codes::{block, entry, identification};
use crate::stream::{Entry, Input};

/// Files for Apple's targets start with this, a version, and the offset and size of the bitcode.
pub const WRAPPER_MAGIC: [u8; 4] = 0x0b17_c0de_u32.to_le_bytes();

const OLDEST_VERSION: u32 = 14;
const NEWEST_VERSION: u32 = 22;

/// Whether the bytes start as bitcode does, with or without a wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&WRAPPER_MAGIC)
}

/// The blocks of a file, and the offset at which they start.
pub fn stream(bytes: &[u8]) -> std::result::Result<(usize, &[u8]), ReadError> {
    let refusal = |offset, cause: &str| ReadError { offset, cause: cause.to_owned() };
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.as_chunks().0.get(index)?) as usize);
    let wrapped = || Some((word(2)?, bytes.get(word(2)?..)?.get(..word(3)?)?));
    let (start, inner) = if bytes.starts_with(&WRAPPER_MAGIC) {
        wrapped().ok_or_else(|| refusal(0, "the wrapper header points past the end of the file"))?
    } else {
        (0, bytes)
    };
    let blocks = inner.strip_prefix(&MAGIC).ok_or_else(|| refusal(start, "not LLVM bitcode"))?;
    Ok((start + MAGIC.len(), blocks))
}

#[derive(Default)]
pub struct Contents<'a> {
    producer: String,
    pub string_table: &'a [u8],
}

/// Looks over the outermost blocks, and makes sure that one of them is a module.
pub fn survey<'a>(input: &mut Input<'a>) -> Result<Contents<'a>> {
    let (mut contents, mut modules, mut has_strings) = (Contents::default(), 0, false);
    while !input.is_finished() {
        match input.next()? {
            Some(Entry::Block(block::IDENTIFICATION)) => contents.identify(input)?,
            Some(Entry::Block(block::STRING_TABLE)) => {
                while let Some(code) = input.next_record()? {
                    if code == entry::STRING_TABLE {
                        (contents.string_table, has_strings) = (input.blob(), true);
                    }
                }
            }
            Some(Entry::Block(id)) => {
                modules += u32::from(id == block::MODULE);
                ensure!(
                    modules < 2,
                    "the file, written by {}, holds several modules, where one is expected",
                    contents.producer()
                );
                input.skip();
            }
            _ => bail!("expected a block"),
        }
    }
    ensure!(modules == 1, "the file holds no module");
    ensure!(
        has_strings,
        "the file, written by {}, has no string table: it is cut short or too old",
        contents.producer()
    );
    Ok(contents)
}

impl Contents<'_> {
    fn identify(&mut self, input: &mut Input) -> Result {
        input.records(|code, mut fields| {
            match code {
                identification::PRODUCER => {
                    self.producer = String::from_utf8_lossy(super::bytes_of(&mut Vec::new(), fields.rest())).into();
                    if self.version().is_some_and(|version| version < OLDEST_VERSION) {
                        return Err(self.too_old("an older format"));
                    }
                    ensure!(
                        self.version().is_none_or(|version| version <= NEWEST_VERSION),
                        "written by {}, which is newer than LLVM {NEWEST_VERSION}",
                        self.producer()
                    );
                }
                identification::EPOCH => ensure!(fields.next()? == 0, "{} uses a later bitcode epoch", self.producer()),
                _ => {}
            }
            Ok(())
        })
    }

    /// The major version, if the producer is a build of LLVM that says so.
    fn version(&self) -> Option<u32> {
        self.producer.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
    }

    fn producer(&self) -> String {
        match self.producer.as_str() {
            "" => "an unnamed producer".to_owned(),
            name => format!("`{}`", name.chars().take(80).collect::<String>().escape_debug()),
        }
    }

    pub fn too_old(&self, feature: &str) -> Fault {
        fault!(
            "written by {} with {feature}; bitcode of LLVM {OLDEST_VERSION} to {NEWEST_VERSION} can be read, so convert \
             it with `opt-{NEWEST_VERSION} IN -o OUT`",
            self.producer()
        )
    }
}
