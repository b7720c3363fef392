//! Says what machine a module is for, as `-mtriple`, `-mcpu` and `-mattr` of `opt` do. Unlike retargeting a pipeline,
//! this may change how calls pass vectors.

use irmill_ir::{Attr, AttrList, GlobalKind, Intrinsic, Module, StrId, printable};

/// Gives `processor` to each function that names none, and adds `features` to each function's own.
pub fn set_processor(module: &mut Module, processor: Option<&str>, features: &[String]) {
    let signed = |feature: &String| format!("{}{feature}", if feature.starts_with(['+', '-']) { "" } else { "+" });
    let features: Vec<String> = features.iter().filter(|feature| !feature.is_empty()).map(signed).collect();
    let functions = module.globals_of(GlobalKind::Function).filter(|&id| module.intrinsic(id) == Intrinsic::None);
    for id in functions.collect::<Vec<_>>() {
        let own = module.attrs.of_function(module.global(id).attrs);
        let stated = |key| module.string_attr(own, key).map(|value| String::from_utf8_lossy(value).into_owned());
        let processor = processor.map(String::from).filter(|_| stated("target-cpu").is_none());
        let joined = || {
            stated("target-features")
                .into_iter()
                .filter(|own| !own.is_empty())
                .chain(features.clone())
                .collect::<Vec<_>>()
                .join(",")
        };
        let settings = [("target-cpu", processor), ("target-features", (!features.is_empty()).then(joined))];
        for (key, value) in settings.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            let attr = Attr::with_strings(module.strings.add(key.as_bytes()), module.strings.add(value.as_bytes()));
            module.edit_attrs(id, AttrList::FUNCTION, |attrs| attrs.push(attr));
        }
    }
}

/// A module without a data layout gets the usual one.
pub fn set_triple(module: &mut Module, triple: &str) -> Result<(), String> {
    let old = printable(module.strings.get(module.triple));
    let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().to_owned();
    if !old.is_empty() && module.data_layout() != StrId::EMPTY && architecture(&old) != architecture(triple) {
        return Err(format!("its data is laid out for {old}, so -mtriple cannot give it another architecture"));
    }
    module.triple = module.strings.add(triple.as_bytes());
    irmill_ir::upgrade::supply_layout(module);
    Ok(())
}
