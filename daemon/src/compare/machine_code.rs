//! Runs `llc` and `llvm-mca` on the changed functions of one side.

use irmill_compare::machine::{Compiled, ITERATIONS, Listing, for_compiler, symbol};
use irmill_ir::{GlobalId, Module};
use object::{Object, ObjectSymbol};

use crate::spec::Tools;

impl Tools {
    pub(super) fn compile(&self, module: &Module, ids: &[GlobalId]) -> Result<Vec<Compiled>, String> {
        let Some(&first) = ids.first() else { return Ok(Vec::new()) };
        let bitcode = irmill_bitcode::write(&for_compiler(module, ids));
        let llc =
            |kind: &str| Ok::<_, String>(self.llc.ask(&["-O2", "-relocation-model=pic", kind, "-o", "-"], &bitcode)?.0);
        let (listing, object) =
            (Listing::read(&String::from_utf8_lossy(&llc("-filetype=asm")?)), llc("-filetype=obj")?);
        let object =
            object::File::parse(&*object).map_err(|error| format!("llc wrote no object that can be read: {error}"))?;

        let triple = Some(module.strings.lossy(module.triple)).filter(|triple| !triple.is_empty());
        let triple = triple.unwrap_or("x86_64-unknown-linux-gnu".into());
        let stated = module
            .string_attr(module.attrs.of_function(module.global(first).attrs), "target-cpu")
            .map(String::from_utf8_lossy);
        // The levels of x86-64 are no processors, and have no model that knows all of their instructions.
        let processor = match stated.as_deref().filter(|name| !name.starts_with("x86-64")) {
            None if triple.starts_with("x86_64") => "znver4",
            name => name.unwrap_or("generic"),
        };
        let flags = [format!("-mtriple={triple}"), format!("-mcpu={processor}"), format!("-iterations={ITERATIONS}")];
        let quiet = ["-all-views=false", "-summary-view", "-skip-unsupported-instructions=any"];
        let (regions, flags) = (listing.regions(), Vec::from_iter(flags.iter().map(String::as_str).chain(quiet)));
        let report = if regions.is_empty() { Vec::new() } else { self.mca.ask(&flags, regions.as_bytes())?.0 };
        let mut priced = listing.priced(&String::from_utf8_lossy(&report))?;
        let sizes: std::collections::HashMap<&str, u64> =
            object.symbols().filter_map(|one| Some((one.name().ok()?, one.size()))).collect();
        let finish = |position: usize| {
            let lack = || "only code for ELF can be read from llc".to_owned();
            Ok(Compiled {
                bytes: *sizes.get(&*symbol(position)).ok_or_else(lack)?,
                ..priced.remove(&position).ok_or_else(lack)?
            })
        };
        (0..ids.len()).map(finish).collect()
    }
}
