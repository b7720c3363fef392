//! What `check` and `compare` share: they pair the modules of two corpora, and read each as it is needed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use irmill_ir::Module;

use super::Input;
use crate::Failure;

/// The modules of the second side, each by the name that its partner in the first would have. Two single modules are a
/// pair whatever their names, unless both sides are folders.
pub(crate) fn by_name(first: &[Input], mut second: Vec<Input>, are_folders: bool) -> BTreeMap<PathBuf, Input> {
    if let ([one], [other], false) = (first, &mut second[..], are_folders) {
        other.name.clone_from(&one.name);
    }
    second.into_iter().map(|input| (input.name.clone(), input)).collect()
}

impl Input {
    pub fn read(&self) -> Result<Module, Failure> {
        self.decode(self.fetch(false).flatten()?, &irmill_ir::Serial)
    }
}
