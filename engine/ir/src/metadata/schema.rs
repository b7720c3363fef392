//! The fields of each debug-information node. Archives store fields in this order, so new ones go at the end.

use super::MdKind;

/// No node has more fields.
pub const MAX_FIELDS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldType {
    Node,
    /// A string node; null stands for the empty string.
    String,
    /// A node; text spells an `i64` constant as a signed number.
    Bound,
    /// A node; text spells the expression `DW_OP_consts, N` as the number `N`.
    ExpressionBound,
    /// A node; text spells an `i64` constant as an unsigned number, and leaves out zero.
    Size,
    Bool,
    U32,
    I32,
    U64,
    /// One more than the number, so that zero is none.
    OptionalU32,
    /// The bits of a `Value` that is an integer constant, whose width is the number's. Zero is none.
    BigInt,
    Tag,
    Encoding,
    Language,
    LanguageName,
    CallingConvention,
    MacroType,
    /// One more than the `DW_APPLE_ENUM_KIND`, so that zero is none.
    EnumKind,
    Flags,
    SubprogramFlags,
    ChecksumKind,
    EmissionKind,
    NameTableKind,
    FixedPointKind,
}

/// Where a field is stored, numbered by how many plain words it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Ref = 0,
    Word = 1,
    TwoWords = 2,
}

impl FieldType {
    #[inline]
    pub const fn width(self) -> Width {
        match self {
            Self::Node | Self::String | Self::Bound | Self::ExpressionBound | Self::Size => Width::Ref,
            Self::U64 => Width::TwoWords,
            _ => Width::Word,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: &'static str,
    pub ty: FieldType,
    /// The content when text leaves the field out; `None` if text must give it.
    pub default: Option<u64>,
}

/// Where a node keeps one of its fields: among its references, or else among its plain words.
pub fn place(kind: MdKind, name: &str) -> usize {
    let index = fields(kind).iter().position(|field| field.name == name).expect("a field of the schema");
    let earlier = fields(kind)[..index].iter().map(|field| field.ty.width());
    match fields(kind)[index].ty.width() {
        Width::Ref => earlier.filter(|&width| width == Width::Ref).count(),
        _ => earlier.map(|width| width as usize).sum(),
    }
}

macro_rules! schema {
    ($($kind:ident { $($name:ident: $ty:ident $(= $default:tt)?),* })*) => {
        /// Empty for kinds that have no named fields.
        #[inline]
        pub const fn fields(kind: MdKind) -> &'static [Field] {
            match kind {
                $(MdKind::$kind => &[$(
                    Field { name: stringify!($name), ty: FieldType::$ty, default: schema!(@ $($default)?) }
                ),*],)*
                _ => &[],
            }
        }
    };
    (@) => { Some(0) };
    (@ required) => { None };
    (@ $default:literal) => { Some($default) };
}

schema! {
    Location {
        scope: Node = required, inlinedAt: Node, line: U32, column: U32, isImplicitCode: Bool, atomGroup: U64,
        atomRank: U32
    }
    Subrange { count: Bound, lowerBound: Bound, upperBound: Bound, stride: Bound }
    GenericSubrange {
        count: ExpressionBound, lowerBound: ExpressionBound, upperBound: ExpressionBound, stride: ExpressionBound
    }
    Enumerator { name: String = required, value: BigInt = required, isUnsigned: Bool }
    BasicType {
        tag: Tag = 0x24, name: String, size: Size, align: U32, dataSize: U32, encoding: Encoding,
        num_extra_inhabitants: U32, flags: Flags
    }
    FixedPointType {
        tag: Tag = 0x24, name: String, size: Size, align: U32, encoding: Encoding, flags: Flags, kind: FixedPointKind,
        factor: I32, numerator: BigInt, denominator: BigInt
    }
    StringType {
        tag: Tag = 0x12, name: String, stringLength: Node, stringLengthExpression: Node, stringLocationExpression: Node,
        size: Size, align: U32, encoding: Encoding
    }
    DerivedType {
        tag: Tag = required, name: String, scope: Node, file: Node, line: U32, baseType: Node = required, size: Size,
        align: U32, offset: Size, flags: Flags, extraData: Node, dwarfAddressSpace: OptionalU32, annotations: Node,
        ptrAuthKey: U32, ptrAuthIsAddressDiscriminated: Bool, ptrAuthExtraDiscriminator: U32, ptrAuthIsaPointer: Bool,
        ptrAuthAuthenticatesNullValues: Bool
    }
    SubrangeType {
        name: String, scope: Node, file: Node, line: U32, size: Size, align: U32, flags: Flags, baseType: Node,
        lowerBound: Bound, upperBound: Bound, stride: Bound, bias: Bound
    }
    CompositeType {
        tag: Tag = required, name: String, scope: Node, file: Node, line: U32, baseType: Node, size: Size, align: U32,
        offset: Size, num_extra_inhabitants: U32, flags: Flags, elements: Node, runtimeLang: Language,
        vtableHolder: Node, templateParams: Node, identifier: String, discriminator: Node, dataLocation: Node,
        associated: Node, allocated: Node, rank: Bound, annotations: Node, specification: Node, enumKind: EnumKind,
        bitStride: Node
    }
    SubroutineType { flags: Flags, cc: CallingConvention, types: Node = required }
    File {
        filename: String = required, directory: String = required, checksumkind: ChecksumKind, checksum: String,
        source: String
    }
    CompileUnit {
        language: Language, sourceLanguageName: LanguageName, sourceLanguageVersion: U32, file: Node = required,
        producer: String, isOptimized: Bool, flags: String, runtimeVersion: U32, splitDebugFilename: String,
        emissionKind: EmissionKind, enums: Node, retainedTypes: Node, globals: Node, imports: Node, macros: Node,
        dwoId: U64, splitDebugInlining: Bool = 1, debugInfoForProfiling: Bool, nameTableKind: NameTableKind,
        rangesBaseAddress: Bool, sysroot: String, sdk: String
    }
    Subprogram {
        name: String, linkageName: String, scope: Node, file: Node, line: U32, type: Node, scopeLine: U32,
        containingType: Node, virtualIndex: U32, thisAdjustment: I32, flags: Flags, spFlags: SubprogramFlags,
        unit: Node, templateParams: Node, declaration: Node, retainedNodes: Node, thrownTypes: Node, annotations: Node,
        targetFuncName: String, keyInstructions: Bool
    }
    LexicalBlock { scope: Node = required, file: Node, line: U32, column: U32 }
    LexicalBlockFile { scope: Node = required, file: Node, discriminator: U32 = required }
    Namespace { name: String, scope: Node = required, exportSymbols: Bool }
    CommonBlock { scope: Node = required, declaration: Node, name: String, file: Node, line: U32 }
    Module {
        scope: Node = required, name: String = required, configMacros: String, includePath: String, apinotes: String,
        file: Node, line: U32, isDecl: Bool
    }
    TemplateTypeParameter { name: String, type: Node = required, defaulted: Bool }
    TemplateValueParameter { tag: Tag = 0x30, name: String, type: Node, defaulted: Bool, value: Node = required }
    GlobalVariable {
        name: String, linkageName: String, scope: Node, file: Node, line: U32, type: Node, isLocal: Bool,
        isDefinition: Bool = 1, declaration: Node, templateParams: Node, align: U32, annotations: Node
    }
    GlobalVariableExpression { var: Node = required, expr: Node = required }
    LocalVariable {
        name: String, arg: U32, scope: Node = required, file: Node, line: U32, type: Node, flags: Flags, align: U32,
        annotations: Node
    }
    Label {
        scope: Node = required, name: String = required, file: Node = required, line: U32 = required, column: U32,
        isArtificial: Bool, coroSuspendIdx: OptionalU32
    }
    ObjCProperty { name: String, file: Node, line: U32, setter: String, getter: String, attributes: U32, type: Node }
    ImportedEntity {
        tag: Tag = required, name: String, scope: Node = required, entity: Node, file: Node, line: U32, elements: Node
    }
    Macro { type: MacroType = required, line: U32, name: String = required, value: String }
    MacroFile { type: MacroType = 3, line: U32, file: Node = required, nodes: Node }
}
