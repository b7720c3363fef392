//! Reads and rewrites the properties in `!llvm.loop`.

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::metadata::Draft;
use irmill_ir::{AttachmentKind, Block, Func, Md, MdId, Value};

/// The number that a property states.
pub fn number(func: &Func, loops: &Loops, id: Loop, name: &str) -> Option<u32> {
    let &first = loops.property(func, id, name)?.first()?;
    u32::try_from(func.as_int(func.module.metadata.get(first).as_value()?)?.unsigned()).ok()
}

/// The property whose number is the same for all loops that were made of one, so that hit rates count them once.
const ORIGIN: &str = "irmill.loop.origin";

pub fn origin(func: &Func, loops: &Loops, id: Loop) -> Option<u32> {
    number(func, loops, id, ORIGIN)
}

/// Gives a loop an origin if it has none, and returns its hints, for those that are made of it.
pub fn hints_with_origin(func: &mut Func, loops: &Loops, id: Loop) -> Option<MdId> {
    let latch = loops.latch(func, id)?;
    if origin(func, loops, id).is_none() {
        // No other loop's latch has ever had this row.
        let number = Value::index(func.terminator(latch).index() as u32);
        rewrite_hints(func, latch, loops.metadata(func, id), &[], ORIGIN, Some(number));
    }
    loops.metadata(func, id)
}

/// Gives a latch a `!llvm.loop` node of its own with the same properties as another.
pub fn copy_hints(func: &mut Func, latch: Block, hints: Option<MdId>) {
    let Some(hints) = hints else { return };
    let properties: Vec<MdId> = func.module.metadata.get(hints).refs.iter().skip(1).copied().collect();
    let node = func.module.metadata.add_self_named(&properties);
    func.attach(func.terminator(latch), AttachmentKind::LOOP, node);
}

/// Gives a latch a new `!llvm.loop` node: `old` without the properties whose names start as in `spent`, and one more.
pub fn rewrite_hints(
    func: &mut Func,
    latch: Block,
    old: Option<MdId>,
    spent: &[&str],
    name: &str,
    value: Option<Value>,
) {
    let metadata = &mut func.module.metadata;
    let parts = [Draft::string(name.as_bytes())].into_iter().chain(value.map(Draft::value));
    let parts: Vec<MdId> = parts.map(|part| metadata.add(part)).collect();
    let (mark, node) = (metadata.add(Md::tuple(&parts)), metadata.reserve());
    let is_spent = |property: MdId| {
        let name = metadata.get(property).refs.first().and_then(|&name| metadata.get(name).as_string());
        name.is_some_and(|name| spent.iter().any(|start| name.starts_with(start.as_bytes())))
    };
    let kept = old.iter().flat_map(|&old| metadata.get(old).refs.iter().skip(1)).copied().filter(|&one| !is_spent(one));
    let refs: Vec<MdId> = [node].into_iter().chain(kept).chain([mark]).collect();
    metadata.define(node, Md { distinct: true, ..Md::tuple(&refs) });
    func.attach(func.terminator(latch), AttachmentKind::LOOP, node);
}
