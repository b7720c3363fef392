//! Places in the source, from debug information.

use irmill_ir::{Md, MdId, Module};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// As the debug information has it, with its folder.
    pub path: Vec<u8>,
    pub line: u32,
}

pub fn located(module: &Module, location: MdId) -> Option<Source> {
    source_of(module, module.metadata.get(module.metadata.get(location).field_ref("scope")), location)
}

/// The file is that of `scope`, and the line that of `node`.
pub fn source_of(module: &Module, scope: Md, node: MdId) -> Option<Source> {
    let file = module.metadata.get(scope.field_ref("file"));
    let [folder, name] = ["directory", "filename"].map(|field| module.metadata.get(file.field_ref(field)).as_string());
    let (name, line) = (name?, module.metadata.get(node).field("line") as u32);
    let folder = folder.filter(|folder| !folder.is_empty() && !name.starts_with(b"/"));
    (line > 0).then(|| Source { path: folder.map_or(name.to_vec(), |folder| [folder, b"/", name].concat()), line })
}
