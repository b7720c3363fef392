//! The flags that say what machine a module is for, as `opt` reads them.

use irmill_ir::Module;
use irmill_passes::{native_processor, set_processor, set_triple};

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
        if self.mcpu.as_deref() == Some("help") {
            return Err("-mcpu takes the name of a processor, such as x86-64-v3".into());
        }
        let processor = self.mcpu.as_deref().map(|name| if name == "native" { native_processor() } else { name });
        set_processor(module, processor, &self.mattr);
        Ok(())
    }
}
