//! The short forms of common records. They do not depend on the module, and a record that fits none is written plainly.

use std::sync::LazyLock;

use crate::format::codes::{block, constant, entry, function, metadata, names, types};
use crate::stream::Abbreviations;
use crate::stream::Encoding::{self, Array, Char6, Fixed, Literal, Vbr};

/// An operand, counted back from its user.
const VALUE: Encoding = Vbr(6);
/// Most callees are globals, and so lie far back.
const CALLEE: Encoding = Vbr(8);
const TYPE: Encoding = Vbr(6);
const BLOCK: Encoding = Vbr(6);
const NODE: Encoding = Vbr(9);
const ALIGN: Encoding = Fixed(3);
const NUMBER: Encoding = Vbr(6);
const ZERO: Encoding = Literal(0);

pub struct Blocks {
    pub types: Abbreviations,
    pub constants: Abbreviations,
    pub metadata: Abbreviations,
    pub function: Abbreviations,
    pub names: Abbreviations,
    pub attachments: Abbreviations,
}

impl Blocks {
    pub fn all(&self) -> [&Abbreviations; 6] {
        [&self.types, &self.constants, &self.metadata, &self.function, &self.names, &self.attachments]
    }
}

pub static ABBREVIATIONS: LazyLock<Blocks> = LazyLock::new(|| Blocks {
    types: Abbreviations::new(
        block::TYPES,
        &[
            (types::NAME, &[Array, Char6]),
            (types::NAME, &[Array, Fixed(7)]),
            (types::NAMED_STRUCT, &[Fixed(1), Array, TYPE]),
            (types::FUNCTION, &[Fixed(1), Array, TYPE]),
        ],
    ),
    constants: Abbreviations::new(
        block::CONSTANTS,
        &[
            (constant::SET_TYPE, &[TYPE]),
            (constant::ZERO, &[]),
            (constant::POISON, &[]),
            (constant::INT, &[Vbr(8)]),
            (constant::AGGREGATE, &[Array, Vbr(8)]),
            (constant::STRING, &[Array, Fixed(7)]),
            (constant::STRING, &[Array, Fixed(8)]),
            (constant::C_STRING, &[Array, Char6]),
            (constant::C_STRING, &[Array, Fixed(7)]),
            (constant::C_STRING, &[Array, Fixed(8)]),
        ],
    ),
    metadata: Abbreviations::new(
        block::METADATA,
        &[
            (metadata::VALUE, &[TYPE, NUMBER]),
            (metadata::TUPLE, &[Array, NODE]),
            (metadata::DISTINCT_TUPLE, &[Array, NODE]),
            (metadata::LOCATION, &[Fixed(1), Vbr(7), NUMBER, NODE, ZERO, ZERO, ZERO, ZERO]),
            (metadata::LOCATION, &[Fixed(1), Vbr(7), NUMBER, NODE, NODE, ZERO, ZERO, ZERO]),
        ],
    ),
    function: Abbreviations::new(
        block::FUNCTION,
        &[
            (function::BLOCK_COUNT, &[NUMBER]),
            (function::LOAD, &[VALUE, TYPE, ALIGN, ZERO]),
            (function::STORE, &[VALUE, VALUE, ALIGN, ZERO]),
            (function::ALLOCA, &[TYPE, TYPE, Vbr(8), Fixed(7)]),
            (function::GEP, &[Fixed(3), TYPE, VALUE, VALUE]),
            (function::GEP, &[Fixed(3), TYPE, VALUE, VALUE, VALUE]),
            (function::BINARY, &[VALUE, VALUE, Fixed(4)]),
            (function::BINARY, &[VALUE, VALUE, Fixed(4), Fixed(2)]),
            (function::CAST, &[VALUE, TYPE, Fixed(4)]),
            (function::CAST, &[VALUE, TYPE, Fixed(4), Fixed(2)]),
            (function::COMPARE, &[VALUE, VALUE, Fixed(6)]),
            (function::SELECT, &[VALUE, VALUE, VALUE]),
            (function::EXTRACT_VALUE, &[VALUE, Fixed(1)]),
            (function::PHI, &[TYPE, Array, VALUE]),
            (function::CALL, &[NUMBER, Literal(crate::format::call::EXPLICIT_TYPE), TYPE, CALLEE, Array, VALUE]),
            (function::CALL, &[NUMBER, Fixed(16), TYPE, CALLEE, Array, VALUE]),
            (function::INVOKE, &[NUMBER, Fixed(14), BLOCK, BLOCK, TYPE, CALLEE, Array, VALUE]),
            (function::BR, &[BLOCK]),
            (function::BR, &[BLOCK, BLOCK, Vbr(3)]),
            (function::RET, &[]),
            (function::RET, &[VALUE]),
            (function::UNREACHABLE, &[]),
            (function::SAME_LOCATION, &[]),
            (function::LOCATION, &[Vbr(7), NUMBER, NODE, ZERO, ZERO]),
            (function::LOCATION, &[Vbr(7), NUMBER, NODE, NODE, ZERO]),
            (function::LOCATION, &[Vbr(7), NUMBER, NODE, Vbr(6), ZERO, Vbr(4), Fixed(2)]),
            (function::DEBUG_PLAIN_VALUE, &[NODE, NODE, NODE, VALUE]),
            (function::DEBUG_DECLARE, &[NODE, NODE, NODE, NODE]),
        ],
    ),
    names: Abbreviations::new(
        block::NAMES,
        &[
            (names::VALUE, &[Vbr(8), Array, Char6]),
            (names::VALUE, &[Vbr(8), Array, Fixed(7)]),
            (names::BLOCK, &[BLOCK, Array, Char6]),
            (names::BLOCK, &[BLOCK, Array, Fixed(7)]),
        ],
    ),
    attachments: Abbreviations::new(
        block::ATTACHMENTS,
        &[
            (entry::ATTACHMENT, &[NUMBER, Vbr(3), NUMBER]),
            (entry::ATTACHMENT, &[NUMBER, Vbr(3), NUMBER, Vbr(3), NUMBER]),
        ],
    ),
});
