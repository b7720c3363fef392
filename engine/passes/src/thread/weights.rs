//! Keeps a profile true: what goes through a copy no longer comes to the branch that it was made for.

use irmill_analysis::frequency::{edge_share, stated_weights};
use irmill_ir::metadata::Draft;
use irmill_ir::{AttachmentKind, Func, Md, MdId, TypeId};

use super::search::Decision;

/// To be called before the path is copied. `frequencies` is by block, and is kept up.
pub(super) fn divert(
    func: &mut Func,
    frequencies: &mut [f32],
    Decision { sources, path, target }: &Decision,
) -> Option<()> {
    let entering = sources.iter().map(|&from| frequencies[from.index()] * edge_share(func, from, path[0])).sum::<f32>();
    let diverted = path.windows(2).fold(entering, |flow, edge| flow * edge_share(func, edge[0], edge[1]));
    let &last = path.last()?;
    let (before, weights) = (frequencies[last.index()], stated_weights(func, last)?);
    frequencies[last.index()] = (before - diverted).max(0.0);

    let kept = (1.0 - diverted / (before * edge_share(func, last, *target))).max(0.0);
    let scaled =
        func.successors(last).zip(weights).map(|(next, weight)| if next == *target { weight * kept } else { weight });
    let numbers: Vec<u32> = scaled.map(|weight| weight.round() as u32).collect();
    let module = &mut *func.module;
    let mut members: Vec<MdId> = vec![module.metadata.add(Draft::string(b"branch_weights"))];
    for number in numbers {
        let number = module.int(TypeId::I32, number.into());
        members.push(module.metadata.add(Draft::value(number)));
    }
    let (node, branch) = (module.metadata.add(Md::tuple(&members)), func.terminator(last));
    func.attach(branch, AttachmentKind::PROF, node);
    Some(())
}
