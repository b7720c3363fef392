//! Which nodes of a rule have the same type. All its values are scalars, or vectors of one length, so a type is a
//! width.

use irmill_ir::Opcode;

use crate::rule::{Kind, Literal, Node, NodeId, Test};

/// A class is named by its lowest node, except that of `i1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Bool,
    Of(NodeId),
}

pub(crate) struct Classes {
    /// By node, as the whole rule needs them.
    pub needed: Vec<Class>,
    /// By node, as far as the pattern's own shape shows. The matcher checks the rest.
    pub matched: Vec<Class>,
    /// The classes that may be of any type. Equal pointers or floats cannot stand for each other, so a class that is
    /// both compared and chosen between is not among them.
    pub untyped: Vec<Class>,
}

impl Classes {
    pub fn infer(nodes: &[Node], pattern: NodeId, guard: Option<NodeId>, result: NodeId) -> Result<Self, String> {
        let mut needed: Vec<Class> = (0..nodes.len()).map(Class::Of).collect();
        (0..=pattern).for_each(|id| constrain(&mut needed, &nodes[id], id));
        let matched = needed.clone();
        (pattern + 1..nodes.len()).for_each(|id| constrain(&mut needed, &nodes[id], id));
        merge(&mut needed, &[pattern, result], false);
        merge(&mut needed, guard.as_slice(), true);
        if needed.iter().any(|&class| class > Class::Of(pattern)) {
            return Err("a type is not determined by the pattern; give it with `typed`".to_owned());
        }

        let touches = |class: Class, wanted: &dyn Fn(Kind) -> bool| {
            let of_node = |id: NodeId| needed[id] == class || nodes[id].args.iter().any(|&arg| needed[arg] == class);
            (0..nodes.len()).any(|id| wanted(nodes[id].kind) && of_node(id))
        };
        let is_select = |kind| kind == Kind::Op(Opcode::Select);
        let is_compare = |kind| matches!(kind, Kind::Compare(_));
        let is_untyped = |&class: &Class| {
            class != Class::Bool
                && (0..=pattern).all(|id| needed[id] != class || matched[id] == class)
                && !touches(class, &|kind| kind != Kind::Value && !is_select(kind) && !is_compare(kind))
                && !(touches(class, &is_select) && touches(class, &is_compare))
        };
        let untyped = needed.iter().copied().filter(is_untyped).collect();
        Ok(Self { needed, matched, untyped })
    }
}

fn constrain(classes: &mut [Class], node: &Node, id: NodeId) {
    let args = &node.args[..];
    match node.kind {
        Kind::Literal(literal) => merge(classes, &[id], matches!(literal, Literal::Bool(_))),
        Kind::Op(Opcode::Select) => {
            merge(classes, &args[..1], true);
            merge(classes, &[id, args[1], args[2]], false);
        }
        Kind::Op(op) if op.is_cast() => {}
        Kind::Op(_) | Kind::Call(_) | Kind::Typed => merge(classes, &[args, &[id]].concat(), false),
        Kind::Compare(_) | Kind::Test(_) => {
            merge(classes, &[id], true);
            if !matches!(node.kind, Kind::Test(Test::Narrower | Test::PoisonImplies)) {
                merge(classes, args, node.kind == Kind::Test(Test::Implies));
            }
        }
        Kind::Value | Kind::Constant | Kind::WidthOf => {}
    }
}

fn merge(classes: &mut [Class], ids: &[NodeId], is_bool: bool) {
    let old: Vec<Class> = ids.iter().map(|&id| classes[id]).chain(is_bool.then_some(Class::Bool)).collect();
    let Some(&new) = old.iter().min() else { return };
    classes.iter_mut().filter(|class| old.contains(class)).for_each(|class| *class = new);
}
