//! The record of each debug-information node, in terms of the fields that the IR's schema gives it.

use std::sync::LazyLock;

use irmill_ir::MdKind;
use irmill_ir::metadata::schema::{self, FieldType, Width};

/// No node has more references, or more plain words.
pub const MAX_PLACES: usize = 20;

/// The first field of a `DIExpression` record, but for the bit that makes it distinct.
pub const EXPRESSION_VERSION: u64 = 3 << 1;

/// In `Slot::Language`: the number is a `DW_LNAME`, and not a `DW_LANG`.
pub const LANGUAGE_NAME: u64 = 1 << 63;

/// The shift and width of each part of `Slot::PtrAuth`.
pub const PTR_AUTH_PARTS: [(u32, u32); 5] = [(0, 4), (4, 1), (5, 16), (21, 1), (22, 1)];

/// What one field of a record holds. Each names a place among the node's references, or among its plain words.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    /// Cut to 32 bits.
    Word(usize),
    /// Sign-extended from 32 bits.
    Signed(usize),
    /// This word and the next.
    Long(usize),
    /// One more than the number of a node, or zero.
    Ref(usize),
    /// A `Ref` that LLVM ignores at the end of a record, since some producers had another field there.
    FollowedRef(usize),
    /// The number of a node.
    RequiredRef(usize),
    /// A `Ref`, or before LLVM 21 the size itself.
    Size(usize),
    /// A number, or `none` for none.
    Optional {
        place: usize,
        none: u64,
    },
    /// This word, or the next one if `LANGUAGE_NAME` is set.
    Language(usize),
    /// This word and the next four, packed.
    PtrAuth(usize),
    /// The width of an integer whose words end the record.
    BitWidth(usize),
    TrailingWords(usize),
    /// An integer's count of words and width in one field, and then the words.
    CountedWords(usize),
    Unused,
}

pub struct Layout {
    pub kind: MdKind,
    pub code: u32,
    /// The bits of the first field that tell the record's version. Its lowest bit makes the node distinct.
    pub version: u64,
    /// The one of those that says that sizes are nodes, if there are sizes.
    pub size_bit: u64,
    /// A word of the node that the first field holds in its second bit.
    pub flag: Option<usize>,
    pub slots: Vec<Slot>,
    pub ref_count: usize,
    /// The words that a short record leaves out.
    pub defaults: [u32; MAX_PLACES],
}

/// The kind, the code, the version bits, and the slots after the first. A slot is the name of a field, with a colon and
/// a form where the field's type does not settle that.
#[rustfmt::skip]
const RECORDS: &[(MdKind, u32, u64, &str)] = &[
    (MdKind::Location, 7, 0, "line column scope:required inlinedAt isImplicitCode atomGroup atomRank"),
    (MdKind::Subrange, 13, 4, "count lowerBound upperBound stride"),
    (MdKind::Enumerator, 14, 4, "isUnsigned:flag value:width name value:trailing"),
    (MdKind::BasicType, 15, 2, "tag name size align encoding flags num_extra_inhabitants dataSize"),
    (MdKind::File, 16, 0, "filename directory checksumkind checksum source"),
    (MdKind::DerivedType, 17, 2, "tag name file line scope baseType size align offset flags extraData \
        dwarfAddressSpace annotations:followed ptrAuthKey:packed"),
    (MdKind::CompositeType, 18, 6, "tag name file line scope baseType size align offset flags elements runtimeLang \
        vtableHolder templateParams identifier discriminator dataLocation associated allocated rank annotations \
        num_extra_inhabitants specification enumKind:optional32 bitStride"),
    (MdKind::SubroutineType, 19, 2, "flags types cc"),
    (MdKind::CompileUnit, 20, 0, "language:either file producer isOptimized flags runtimeVersion splitDebugFilename \
        emissionKind enums retainedTypes - globals imports dwoId macros splitDebugInlining debugInfoForProfiling \
        nameTableKind rangesBaseAddress sysroot sdk sourceLanguageVersion"),
    (MdKind::Subprogram, 21, 6, "scope name linkageName file line type scopeLine containingType spFlags virtualIndex \
        flags unit templateParams declaration retainedNodes thisAdjustment thrownTypes annotations targetFuncName \
        keyInstructions"),
    (MdKind::LexicalBlock, 22, 0, "scope file line column"),
    (MdKind::LexicalBlockFile, 23, 0, "scope file discriminator"),
    (MdKind::Namespace, 24, 0, "exportSymbols:flag scope name"),
    (MdKind::TemplateTypeParameter, 25, 0, "name type defaulted"),
    (MdKind::TemplateValueParameter, 26, 0, "tag name type defaulted value"),
    (MdKind::GlobalVariable, 27, 4, "scope name linkageName file line type isLocal isDefinition declaration \
        templateParams align annotations"),
    (MdKind::LocalVariable, 28, 2, "scope name file line type arg flags align annotations"),
    (MdKind::ObjCProperty, 30, 0, "name file line setter getter attributes type"),
    (MdKind::ImportedEntity, 31, 0, "tag scope entity line name file elements"),
    (MdKind::Module, 32, 0, "file scope name configMacros includePath apinotes line isDecl"),
    (MdKind::Macro, 33, 0, "type line name value"),
    (MdKind::MacroFile, 34, 0, "type line file nodes"),
    (MdKind::GlobalVariableExpression, 37, 0, "var expr"),
    (MdKind::Label, 40, 0, "isArtificial:flag scope name file line column coroSuspendIdx:optional64"),
    (MdKind::StringType, 41, 2, "tag name stringLength stringLengthExpression stringLocationExpression size align \
        encoding"),
    (MdKind::CommonBlock, 44, 0, "scope declaration name file line"),
    (MdKind::GenericSubrange, 45, 0, "count lowerBound upperBound stride"),
    (MdKind::AssignId, 47, 0, ""),
    (MdKind::SubrangeType, 48, 2, "name file line scope size align flags baseType lowerBound upperBound stride bias"),
    (MdKind::FixedPointType, 49, 2, "tag name size align encoding flags kind factor numerator denominator"),
];

impl Layout {
    fn new(&(kind, code, version, slots): &(MdKind, u32, u64, &str)) -> Self {
        let fields = schema::fields(kind);
        let (mut ref_count, mut defaults, mut words) = (0, [0; MAX_PLACES], 0);
        for field in fields {
            match field.ty.width() {
                Width::Ref => ref_count += 1,
                width => (defaults[words], words) = (field.default.unwrap_or(0) as u32, words + width as usize),
            }
        }
        let mut layout = Self { kind, code, version, size_bit: 0, flag: None, slots: Vec::new(), ref_count, defaults };
        for slot in slots.split_whitespace() {
            let (name, form) = slot.split_once(':').unwrap_or((slot, ""));
            if name == "-" {
                layout.slots.push(Slot::Unused);
                continue;
            }
            let field = fields.iter().find(|field| field.name == name).expect("a field of the schema");
            let place = schema::place(kind, name);
            let slot = match (form, field.ty) {
                ("flag", _) => {
                    layout.flag = Some(place);
                    continue;
                }
                ("followed", _) => Slot::FollowedRef(place),
                ("required", _) => Slot::RequiredRef(place),
                ("optional32", _) => Slot::Optional { place, none: u32::MAX.into() },
                ("optional64", _) => Slot::Optional { place, none: u64::MAX },
                ("either", _) => Slot::Language(place),
                ("packed", _) => Slot::PtrAuth(place),
                ("width", _) => Slot::BitWidth(place),
                ("trailing", _) => Slot::TrailingWords(place),
                (_, FieldType::BigInt) => Slot::CountedWords(place),
                (_, FieldType::I32) => Slot::Signed(place),
                (_, FieldType::Size) => {
                    // It is the latest of the version bits.
                    layout.size_bit = 1 << version.ilog2();
                    Slot::Size(place)
                }
                (_, ty) => match ty.width() {
                    Width::Ref => Slot::Ref(place),
                    Width::Word => Slot::Word(place),
                    Width::TwoWords => Slot::Long(place),
                },
            };
            layout.slots.push(slot);
        }
        layout
    }
}

pub struct Layouts {
    all: Vec<Layout>,
    /// Places in `all`, or a number past its end.
    by_code: [u8; 64],
    by_kind: [u8; 64],
}

pub static LAYOUTS: LazyLock<Layouts> = LazyLock::new(|| {
    let all = RECORDS.iter().map(Layout::new).collect();
    let mut layouts = Layouts { all, by_code: [u8::MAX; 64], by_kind: [u8::MAX; 64] };
    for (place, layout) in (0..).zip(&layouts.all) {
        layouts.by_code[layout.code as usize] = place;
        layouts.by_kind[layout.kind as usize] = place;
    }
    layouts
});

impl Layouts {
    pub fn of_code(&self, code: u32) -> Option<&Layout> {
        self.all.get(usize::from(*self.by_code.get(code as usize)?))
    }

    pub fn of_kind(&self, kind: MdKind) -> Option<&Layout> {
        self.all.get(usize::from(self.by_kind[kind as usize]))
    }
}

#[test]
fn every_field_of_the_schema_has_a_slot() {
    for &kind in MdKind::ALL.iter().filter(|&&kind| !schema::fields(kind).is_empty()) {
        let layout = LAYOUTS.of_kind(kind).expect("a layout for every kind with fields");
        let (mut refs, mut words) = (Vec::new(), Vec::from_iter(layout.flag));
        for &slot in &layout.slots {
            match slot {
                Slot::Ref(place) | Slot::FollowedRef(place) | Slot::RequiredRef(place) | Slot::Size(place) => {
                    refs.push(place)
                }
                Slot::Word(place) | Slot::Signed(place) | Slot::Optional { place, .. } => words.push(place),
                Slot::TrailingWords(place) | Slot::CountedWords(place) => words.push(place),
                Slot::Long(place) | Slot::Language(place) => words.extend(place..place + 2),
                Slot::PtrAuth(place) => words.extend(place..place + PTR_AUTH_PARTS.len()),
                Slot::BitWidth(_) | Slot::Unused => {}
            }
        }
        let word_count = schema::fields(kind).iter().map(|field| field.ty.width() as usize).sum();
        for (mut covered, count) in [(refs, layout.ref_count), (words, word_count)] {
            covered.sort_unstable();
            assert_eq!(covered, Vec::from_iter(0..count), "{kind:?}");
            assert!(covered.len() <= MAX_PLACES, "{kind:?}");
        }
    }
}
