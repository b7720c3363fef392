//! Drops the metadata that nothing names any more. Inlining with debug information leaves more of that than it keeps.

use super::{Attachment, Attachments, Md, MdId, Metadata};
use crate::{Module, Pool};

/// Gives each node and list of attachments its new id when it is first met.
struct Collector<'a> {
    old: &'a Metadata,
    /// By old id. Zero, which is null or the empty list, also stands for not yet met.
    node_ids: Vec<MdId>,
    list_ids: Vec<Attachments>,
    /// The old id of each new node.
    met: Vec<MdId>,
    lists: Pool<Attachment>,
}

impl Module {
    /// Renumbers the metadata nodes, the lists of attachments and the shapes, and leaves out those that are unused.
    pub fn collect_metadata(&mut self) {
        let mut collector = Collector::new(&self.metadata);
        for named in &mut self.named_metadata {
            named.nodes.iter_mut().for_each(|node| *node = collector.node(*node));
        }
        let (mut shapes, mut shape_ids) = (Pool::default(), vec![None; self.shapes.len()]);
        for (global, body) in self.globals.iter_mut().zip(&mut self.bodies) {
            global.attachments = collector.list(global.attachments);
            let Some((_, params, _)) = self.types.signature(global.value_type).filter(|_| !body.is_empty()) else {
                continue;
            };
            body.map_nodes(params.len(), |node| collector.node(node));
            for shape in body.shapes_mut() {
                *shape = *shape_ids[*shape as usize].get_or_insert_with(|| {
                    let &[first, ty, extra, len, list] = self.shapes.get(*shape) else { panic!("a whole shape") };
                    shapes.push(&[first, ty, extra, len, collector.list(Attachments(list)).0])
                });
            }
        }
        (self.metadata, self.shapes) = (collector.finish(), shapes);
    }
}

impl<'a> Collector<'a> {
    fn new(old: &'a Metadata) -> Self {
        let mut lists = Pool::default();
        lists.push(&[]);
        let (node_ids, list_ids) = (vec![MdId::NULL; old.count()], vec![Attachments::NONE; old.attachments.len()]);
        Self { old, node_ids, list_ids, met: vec![MdId::NULL], lists }
    }

    #[inline]
    fn node(&mut self, id: MdId) -> MdId {
        let new = &mut self.node_ids[id.index()];
        if *new == MdId::NULL && id != MdId::NULL {
            *new = MdId::new(self.met.len());
            self.met.push(id);
        }
        *new
    }

    fn list(&mut self, id: Attachments) -> Attachments {
        if self.list_ids[id.index()] == Attachments::NONE && id != Attachments::NONE {
            let old = self.old.attachments(id).iter();
            let list: Vec<Attachment> = old.map(|&one| Attachment { node: self.node(one.node), ..one }).collect();
            self.list_ids[id.index()] = Attachments(self.lists.push(&list));
        }
        self.list_ids[id.index()]
    }

    /// Copies the nodes that were met, which meets those that they name.
    fn finish(mut self) -> Metadata {
        let lists = std::mem::take(&mut self.lists);
        let (mut new, mut refs) =
            (Metadata::from_pools(Pool::default(), lists, self.old.kind_names.clone()), Vec::new());
        while let Some(node) = self.met.get(new.count()).map(|&id| self.old.get(id)) {
            refs.clear();
            refs.extend(node.refs.iter().map(|&id| self.node(id)));
            new.push(Md { refs: &refs, ..node });
        }
        new
    }
}
