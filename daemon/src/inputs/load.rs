//! Makes a module of the bytes of a file.

use std::path::Path;

use irmill_ir::{Module, Serial, StrId, Workers};

use super::kind::has_extension;
use super::survey::unwrapped;
use crate::{Failure, Format};

/// Reads and verifies a module. The content decides the format; it may be compressed, or lie in an object.
pub fn load(path: &Path, bytes: &[u8]) -> Result<Module, Failure> {
    load_on(path, bytes, &Serial)
}

/// The same, with what can be shared among workers.
pub fn load_on(path: &Path, bytes: &[u8], workers: &dyn Workers) -> Result<Module, Failure> {
    // An empty text is a valid module, but an empty `.bc` is what a failed write leaves.
    if bytes.is_empty() && has_extension(path, &[Format::Bitcode.extension()]) {
        return Err(Failure::at(path, "the file is empty"));
    }
    let bytes = &*unwrapped(bytes).map_err(|error| Failure::at(path, error))?;
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = bytes {
        return Err(Failure::at(path, "this text is in UTF-16; save it as UTF-8"));
    }
    if !irmill_bitcode::is_bitcode(bytes) {
        let mut module = irmill_text::parse(bytes).map_err(|error| Failure::in_text(path, bytes, error))?;
        // As in LLVM, text that names no source file is its own.
        if module.source_filename == StrId::EMPTY {
            module.source_filename = module.strings.add(path.as_os_str().as_encoded_bytes());
        }
        return Ok(module);
    }
    let module = irmill_bitcode::read(bytes).map_err(|error| Failure::at(path, error))?;
    irmill_ir::verify_on(&module, workers).map_err(|error| Failure::at(path, error))?;
    Ok(module)
}
