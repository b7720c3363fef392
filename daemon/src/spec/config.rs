//! Configuration files: a pipeline, what to leave out of it, and how to tune it; or an outside optimizer.

use std::path::Path;

use irmill_text::ParseError;
use serde::Deserialize;
use toml::Spanned;

use crate::outside::{DEFAULT_TIMEOUT_SECONDS, find_program};
use crate::{Failure, JobSpec, Outside, WirePath, shown};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    passes: Option<Spanned<String>>,
    #[serde(default)]
    disable: Vec<Spanned<String>>,
    #[serde(default)]
    tune: Vec<Spanned<String>>,
    target_cpu: Option<Spanned<String>>,
    command: Option<Spanned<Vec<String>>>,
    timeout: Option<Spanned<f64>>,
    llc: Option<Spanned<String>>,
    llvm_mca: Option<Spanned<String>>,
}

/// The part of a job that a file describes.
pub fn read_config(path: &Path) -> Result<JobSpec, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| Failure::at(path, error))?;
    let fail = |span, message: &dyn std::fmt::Display| {
        let message = irmill_ir::printable(message.to_string().as_bytes());
        Failure::in_text(path, text.as_bytes(), ParseError::at(text.as_bytes(), span, message))
    };
    let config: Config = toml::from_str(&text).map_err(|error| fail(error.span().unwrap_or(0..0), &error.message()))?;
    let mut spec = JobSpec { label: Some(shown(path)), config: Some(WirePath(path.to_owned())), ..JobSpec::default() };
    // Each part is checked as it is added, so that an error points at it.
    if let Some(passes) = config.passes {
        spec.passes = Some(passes.get_ref().clone());
        spec.pipeline().map_err(|error| fail(passes.span(), &error))?;
    }
    let mut pipeline = spec.pipeline()?;
    for name in config.disable {
        pipeline.disable(name.get_ref()).map_err(|error| fail(name.span(), &error))?;
        spec.disable.push(name.into_inner());
    }
    for setting in config.tune {
        pipeline.tune(setting.get_ref()).map_err(|error| fail(setting.span(), &error))?;
        spec.tune.push(setting.into_inner());
    }
    if let Some(level) = config.target_cpu {
        pipeline.retarget(level.get_ref()).map_err(|error| fail(level.span(), &error))?;
        spec.target_cpu = Some(level.into_inner());
    }
    if let Some(timeout) = &config.timeout {
        if config.command.is_none() {
            return Err(fail(timeout.span(), &"`timeout` limits an outside `command`, and there is none"));
        }
        if !(timeout.get_ref().is_normal() && timeout.get_ref().is_sign_positive()) {
            return Err(fail(timeout.span(), &"`timeout` takes a number of seconds above zero"));
        }
    }
    let folder = std::path::absolute(path).map_err(|error| Failure::at(path, error))?.with_file_name("");
    for (tool, name) in
        [("llc", config.llc), ("llvm-mca", config.llvm_mca)].into_iter().filter_map(|(tool, name)| Some((tool, name?)))
    {
        let program = find_program(name.get_ref(), &folder).map_err(|error| fail(name.span(), &error))?;
        spec.tools.insert(tool.into(), WirePath(program));
    }
    if let Some(command) = config.command {
        let fail = |message: &dyn std::fmt::Display| fail(command.span(), message);
        let (name, arguments) = command.get_ref().split_first().ok_or_else(|| fail(&"`command` names no program"))?;
        spec.outside = Some(Outside {
            program: WirePath(find_program(name, &folder).map_err(|error| fail(&error))?),
            arguments: arguments.to_vec(),
            folder: WirePath(folder),
            timeout: config.timeout.map_or(DEFAULT_TIMEOUT_SECONDS, Spanned::into_inner),
            halt: Default::default(),
        });
        spec.pipeline().map_err(|error| fail(&error))?;
    }
    Ok(spec)
}
