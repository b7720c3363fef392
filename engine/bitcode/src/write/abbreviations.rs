//! The short forms of common records. They do not depend on the module, and a record that fits none is written plainly.

use crate::format::call;
use crate::format::codes::{block, constant, entry, function, metadata, names, types};
use crate::stream::Encoding::{self, Char6, Fixed, Literal, Vbr};
use crate::stream::{Abbreviations, abbreviations};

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

pub static ALL: [&Abbreviations; 6] = [&TYPES, &CONSTANTS, &METADATA, &FUNCTION, &NAMES, &ATTACHMENTS];

pub static TYPES: Abbreviations = abbreviations! {
    block::TYPES;
    types::NAME => [] + Char6,
    types::NAME => [] + Fixed(7),
    types::NAMED_STRUCT => [Fixed(1)] + TYPE,
    types::FUNCTION => [Fixed(1)] + TYPE,
};

pub static CONSTANTS: Abbreviations = abbreviations! {
    block::CONSTANTS;
    constant::SET_TYPE => [TYPE],
    constant::ZERO => [],
    constant::POISON => [],
    constant::INT => [Vbr(8)],
    constant::AGGREGATE => [] + Vbr(8),
    constant::STRING => [] + Fixed(7),
    constant::STRING => [] + Fixed(8),
    constant::C_STRING => [] + Char6,
    constant::C_STRING => [] + Fixed(7),
    constant::C_STRING => [] + Fixed(8),
};

pub static METADATA: Abbreviations = abbreviations! {
    block::METADATA;
    metadata::VALUE => [TYPE, NUMBER],
    metadata::TUPLE => [] + NODE,
    metadata::DISTINCT_TUPLE => [] + NODE,
    metadata::LOCATION => [Fixed(1), Vbr(7), NUMBER, NODE, ZERO, ZERO, ZERO, ZERO],
    metadata::LOCATION => [Fixed(1), Vbr(7), NUMBER, NODE, NODE, ZERO, ZERO, ZERO],
};

pub static FUNCTION: Abbreviations = abbreviations! {
    block::FUNCTION;
    function::BLOCK_COUNT => [NUMBER],
    function::LOAD => [VALUE, TYPE, ALIGN, ZERO],
    function::STORE => [VALUE, VALUE, ALIGN, ZERO],
    function::ALLOCA => [TYPE, TYPE, Vbr(8), Fixed(7)],
    function::GEP => [Fixed(3), TYPE, VALUE, VALUE],
    function::GEP => [Fixed(3), TYPE, VALUE, VALUE, VALUE],
    function::BINARY => [VALUE, VALUE, Fixed(4)],
    function::BINARY => [VALUE, VALUE, Fixed(4), Fixed(2)],
    function::CAST => [VALUE, TYPE, Fixed(4)],
    function::CAST => [VALUE, TYPE, Fixed(4), Fixed(2)],
    function::COMPARE => [VALUE, VALUE, Fixed(6)],
    function::SELECT => [VALUE, VALUE, VALUE],
    function::EXTRACT_VALUE => [VALUE, Fixed(1)],
    function::PHI => [TYPE] + VALUE,
    function::CALL => [NUMBER, Literal(call::EXPLICIT_TYPE), TYPE, CALLEE] + VALUE,
    function::CALL => [NUMBER, Fixed(16), TYPE, CALLEE] + VALUE,
    function::INVOKE => [NUMBER, Fixed(14), BLOCK, BLOCK, TYPE, CALLEE] + VALUE,
    function::BR => [BLOCK],
    function::BR => [BLOCK, BLOCK, Vbr(3)],
    function::RET => [],
    function::RET => [VALUE],
    function::UNREACHABLE => [],
    function::SAME_LOCATION => [],
    function::LOCATION => [Vbr(7), NUMBER, NODE, ZERO, ZERO],
    function::LOCATION => [Vbr(7), NUMBER, NODE, NODE, ZERO],
    function::LOCATION => [Vbr(7), NUMBER, NODE, Vbr(6), ZERO, Vbr(4), Fixed(2)],
    function::DEBUG_PLAIN_VALUE => [NODE, NODE, NODE, VALUE],
    function::DEBUG_DECLARE => [NODE, NODE, NODE, NODE],
};

pub static NAMES: Abbreviations = abbreviations! {
    block::NAMES;
    names::VALUE => [Vbr(8)] + Char6,
    names::VALUE => [Vbr(8)] + Fixed(7),
    names::BLOCK => [BLOCK] + Char6,
    names::BLOCK => [BLOCK] + Fixed(7),
};

pub static ATTACHMENTS: Abbreviations = abbreviations! {
    block::ATTACHMENTS;
    entry::ATTACHMENT => [NUMBER, Vbr(3), NUMBER],
    entry::ATTACHMENT => [NUMBER, Vbr(3), NUMBER, Vbr(3), NUMBER],
};
