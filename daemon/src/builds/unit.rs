//! What a compiler's stand-in notes of each translation unit or crate.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::fresh_path;
use crate::system::place::resolved;
use crate::{Failure, WirePath};

/// The folders in which CMake and Meson try the compiler out.
const PROBE_FOLDERS: [&str; 5] = ["CMakeScratch", "CMakeTmp", "CompilerIdC", "CompilerIdCXX", "meson-private"];
/// How the names of the sources begin with which Autoconf, CMake and the `cc` crate do.
const PROBE_FILES: [&str; 5] =
    ["conftest", "CMakeCCompiler", "CMakeCXXCompiler", "flag_check", "detect_compiler_family"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Unit {
    /// Both are absolute.
    pub source: WirePath,
    pub object: Option<WirePath>,
    /// The name of a crate of Cargo's. Other units are named by their source.
    pub name: Option<String>,
    /// The flags that may give one source different meanings.
    pub variant: String,
    /// Of two units that differ in nothing else, the one with the lesser rank is kept.
    pub rank: String,
    /// The stem of a crate's library, and of those that it uses.
    pub library: Option<String>,
    pub uses: Vec<String>,
    /// Whether it runs only during the build: a build script or a procedural macro.
    pub is_tool: bool,
    /// The captured module.
    pub module: Option<WirePath>,
    /// Why irmill had no part in it.
    pub obstacle: Option<String>,
}

impl Unit {
    /// `None` for a probe of the compiler. Relative paths start from `folder`.
    pub fn new(folder: &Path, source: &Path, object: Option<&Path>) -> Option<Self> {
        let source = Some(folder.join(source)).filter(|path| source != Path::new("-") && path.is_file())?;
        let (source, object) = (resolved(&source), object.map(|object| resolved(&folder.join(object))));
        let name = source.file_name()?.to_string_lossy();
        let is_probe = PROBE_FILES.iter().any(|start| name.starts_with(start))
            || source.iter().chain(&resolved(folder)).any(|part| PROBE_FOLDERS.iter().any(|probe| part == *probe));
        (!is_probe).then(|| Self { source: WirePath(source), object: object.map(WirePath), ..Self::default() })
    }

    /// A script of any kind clears away what it has tried the compiler on.
    pub fn has_left_no_trace(&self) -> bool {
        !self.source.0.exists() && !self.object.as_ref().is_some_and(|object| object.0.exists())
    }

    pub fn note(&self, session: &Path) -> Result<(), Failure> {
        let (draft, path) = (fresh_path(session, "draft"), fresh_path(session, "unit"));
        let written = fs::write(&draft, serde_json::to_vec(self).expect("plain data"));
        written.and_then(|()| fs::rename(&draft, path)).map_err(|error| Failure::at(session, error))
    }

    pub fn all_in(session: &Path) -> Result<Vec<Self>, Failure> {
        let read = |path: PathBuf| Ok(serde_json::from_slice(&fs::read(path)?)?);
        let all = || -> std::io::Result<Vec<Self>> {
            let paths = fs::read_dir(session)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
            paths.into_iter().filter(|path| path.extension() == Some("unit".as_ref())).map(read).collect()
        };
        all().map_err(|error| Failure::at(session, error))
    }
}
