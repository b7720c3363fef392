//! What the calls in an inlined body take over from the call that it replaces: operand bundles, and the variable
//! arguments that a `musttail` call hands on.

use irmill_ir::{AttrList, AttrSet, Bundle, Func, Inst, Signature, Value};
use smallvec::SmallVec;

pub const CONVERGENCE: &str = "convergencectrl";
pub const FUNCLET: &str = "funclet";
pub const DEOPT: &str = "deopt";

/// Whether it is known what each of a call's bundles means for the callee's code.
pub fn can_inline(func: &Func, call: Inst) -> bool {
    let known = [CONVERGENCE, FUNCLET, DEOPT, "kcfi"].map(str::as_bytes);
    func.call(call).signature.bundles.iter().all(|bundle| known.contains(&func.module.strings.get(bundle.tag)))
}

/// Which of a call's bundles has a tag, and the index of its first operand. Without one, where another would go.
fn find(func: &Func, inst: Inst, tag: &str) -> (usize, usize) {
    let call = func.call(inst);
    let earlier =
        call.signature.bundles.iter().take_while(|bundle| func.module.strings.get(bundle.tag) != tag.as_bytes());
    earlier.fold((0, 1 + call.args.len()), |(count, start), bundle| (count + 1, start + bundle.len as usize))
}

pub fn operands<'f>(func: &'f Func, call: Inst, tag: &str) -> Option<&'f [Value]> {
    let (position, start) = find(func, call, tag);
    let bundle = func.call(call).signature.bundles.get(position)?;
    Some(&func.operands(call)[start..][..bundle.len as usize])
}

/// Puts values at the front of a call's bundle, which is added if need be.
pub fn prepend(func: &mut Func, call: Inst, tag: &str, values: &[Value]) {
    let ((position, start), old) = (find(func, call, tag), func.call(call).signature);
    let (mut bundles, attrs) = (SmallVec::<[Bundle; 2]>::from_slice(old.bundles), old.attrs);
    if position == bundles.len() {
        bundles.push(Bundle { tag: func.module.strings.add(tag.as_bytes()), len: 0 });
    }
    bundles[position].len += values.len() as u32;
    insert_operands(func, call, start, values, attrs, &bundles);
}

/// Gives a call the arguments of `site` past its fixed ones.
pub fn forward_varargs(func: &mut Func, call: Inst, site: Inst) {
    let (inner, outer, attrs) = (func.call(call), func.call(site), &func.module.attrs);
    let Some((_, fixed, true)) = func.module.types.signature(outer.signature.function_type) else { return };
    let (values, start) = (outer.args[fixed.len()..].to_vec(), 1 + inner.args.len());
    let mut sets = attrs.list(inner.signature.attrs).to_vec();
    sets.resize(AttrList::FIRST_PARAM + inner.args.len(), AttrSet::EMPTY);
    sets.extend((fixed.len()..outer.args.len()).map(|index| attrs.of_param(outer.signature.attrs, index)));
    let bundles = inner.signature.bundles.to_vec();
    let attrs = func.module.attrs.add_list(&sets);
    insert_operands(func, call, start, &values, attrs, &bundles);
}

fn insert_operands(func: &mut Func, call: Inst, index: usize, values: &[Value], attrs: AttrList, bundles: &[Bundle]) {
    let Signature { function_type, calling_convention, .. } = func.call(call).signature;
    let signature = func.module.add_signature(Signature { function_type, calling_convention, attrs, bundles });
    let (head, mut operands) = (func.head(call).with_signature(signature), func.copy_operands(call));
    operands.insert_from_slice(index, values);
    func.redefine(call, head, &operands);
}
