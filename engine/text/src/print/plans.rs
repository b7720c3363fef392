//! How LLVM prints each kind of debug-information node, beyond what the schema says. See [`Plan::of`].

use std::sync::OnceLock;

use irmill_ir::metadata::schema::{self, Field};
use irmill_ir::{Md, MdKind};

use super::snippets::{Snippet, Snippets};

pub struct Plan {
    /// In the order of the text.
    pub fields: Vec<PlannedField>,
    pub labels: Snippets,
    /// The places of the references that are numbered first, in their order. The others follow in the schema's.
    pub numbered_first: Vec<usize>,
}

pub struct PlannedField {
    pub field: Field,
    /// In the schema.
    pub index: usize,
    /// `, name: `
    pub label: Snippet,
    /// Whether it is printed even when it has its default.
    pub is_always_printed: Option<fn(Md) -> bool>,
}

impl Plan {
    #[inline]
    pub fn of(kind: MdKind) -> &'static Self {
        static PLANS: [OnceLock<Plan>; MdKind::ALL.len()] = [const { OnceLock::new() }; _];
        PLANS[kind as usize].get_or_init(|| Self::new(kind))
    }

    fn new(kind: MdKind) -> Self {
        let mut labels = Snippets::default();
        let plan = |(index, &field): (usize, &Field)| {
            let label = labels.add(|text| text.extend(format!(", {}: ", field.name).bytes()));
            PlannedField { field, index, label, is_always_printed: is_always_printed(kind, field.name) }
        };
        let mut fields: Vec<_> = schema::fields(kind).iter().enumerate().map(plan).collect();
        labels.pad();
        if kind == MdKind::Location {
            // The line and column come first.
            fields[..4].rotate_left(2);
        }
        let numbered_first = numbered_first(kind).iter().map(|name| schema::place(kind, name)).collect();
        Self { fields, labels, numbered_first }
    }
}

fn numbered_first(kind: MdKind) -> &'static [&'static str] {
    match kind {
        MdKind::DerivedType | MdKind::CompositeType | MdKind::SubrangeType => &["file", "scope"],
        MdKind::LexicalBlock | MdKind::LexicalBlockFile | MdKind::Module => &["file"],
        MdKind::ImportedEntity => &["scope", "entity"],
        MdKind::Subprogram => &["file", "scope", "type", "unit", "declaration", "retainedNodes"],
        _ => &[],
    }
}

fn is_always_printed(kind: MdKind, name: &str) -> Option<fn(Md) -> bool> {
    Some(match (kind, name) {
        (MdKind::Location, "line")
        | (MdKind::CompileUnit, "isOptimized" | "runtimeVersion" | "emissionKind")
        | (MdKind::GlobalVariable, "scope" | "isLocal" | "isDefinition")
        | (MdKind::Subprogram, "scope" | "spFlags")
        | (MdKind::FixedPointType, "kind") => |_| true,
        (MdKind::CompileUnit, "language") => |node| node.field("sourceLanguageName") == 0,
        (MdKind::Subprogram, "virtualIndex") => |node| node.field("spFlags") & 3 != 0,
        (MdKind::File, "checksum") => |node| node.field("checksumkind") != 0,
        _ => return None,
    })
}
