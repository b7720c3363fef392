//! Modules as the bytes of a file.

use std::io::{self, Write};

use irmill_ir::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Bitcode,
    Text,
}

impl Format {
    pub fn text_if(is_text: bool) -> Self {
        if is_text { Self::Text } else { Self::Bitcode }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Bitcode => "bc",
            Self::Text => "ll",
        }
    }

    pub fn encode(self, module: &Module) -> Vec<u8> {
        match self {
            Self::Bitcode => irmill_bitcode::write(module),
            Self::Text => irmill_text::print(module),
        }
    }

    /// Writes what `encode` gives, without holding all of a text in memory.
    pub fn write(self, module: &Module, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Self::Bitcode => out.write_all(&irmill_bitcode::write(module)),
            Self::Text => irmill_text::print_to(module, out),
        }
    }
}
