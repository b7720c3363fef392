//! The flags that say what machine a module is for, as `opt` reads them.

use irmill_ir::{Attr, AttrList, GlobalKind, Intrinsic, Module, StrId, printable};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The module's target triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The processor of each function that names none
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add to each function's own, such as +avx2,-fma
    #[arg(long, value_name = "FEATURES", value_delimiter = ',')]
    mattr: Vec<String>,
}

impl Args {
    pub fn apply(&self, module: &mut Module) -> Result<(), String> {
        self.mtriple.iter().try_for_each(|triple| set_triple(module, triple))?;
        if matches!(self.mcpu.as_deref(), Some("native" | "help")) {
            return Err("-mcpu takes the name of a processor, such as x86-64-v3".into());
        }
        let signed = |feature: &String| format!("{}{feature}", if feature.starts_with(['+', '-']) { "" } else { "+" });
        let features: Vec<String> = self.mattr.iter().filter(|feature| !feature.is_empty()).map(signed).collect();
        let functions = module.globals_of(GlobalKind::Function).filter(|&id| module.intrinsic(id) == Intrinsic::None);
        for id in functions.collect::<Vec<_>>() {
            let own = module.attrs.of_function(module.global(id).attrs);
            let stated = |key| module.string_attr(own, key).map(|value| String::from_utf8_lossy(value).into_owned());
            let processor = self.mcpu.clone().filter(|_| stated("target-cpu").is_none());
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
        Ok(())
    }
}

fn set_triple(module: &mut Module, triple: &str) -> Result<(), String> {
    let old = printable(module.strings.get(module.triple));
    let architecture = |triple: &str| triple.split('-').next().unwrap_or_default().to_owned();
    if !old.is_empty() && module.data_layout() != StrId::EMPTY && architecture(&old) != architecture(triple) {
        return Err(format!("its data is laid out for {old}, so -mtriple cannot give it another architecture"));
    }
    module.triple = module.strings.add(triple.as_bytes());
    irmill_ir::upgrade::supply_layout(module);
    Ok(())
}
