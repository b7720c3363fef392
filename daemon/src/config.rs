//! Configuration files: a pipeline, what to leave out of it, and how to tune it.

use std::path::Path;

use irmill_text::ParseError;
use serde::Deserialize;
use toml::Spanned;

use crate::{Failure, JobSpec, shown};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    passes: Option<Spanned<String>>,
    #[serde(default)]
    disable: Vec<Spanned<String>>,
    #[serde(default)]
    tune: Vec<Spanned<String>>,
    target_cpu: Option<Spanned<String>>,
}

/// The part of a job that a file describes.
pub fn read_config(path: &Path) -> Result<JobSpec, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| Failure::at(path, error))?;
    let fail = |span, message: &dyn std::fmt::Display| {
        let message = irmill_ir::printable(message.to_string().as_bytes());
        Failure::in_text(path, text.as_bytes(), ParseError::at(text.as_bytes(), span, message))
    };
    let config: Config = toml::from_str(&text).map_err(|error| fail(error.span().unwrap_or(0..0), &error.message()))?;
    let mut spec = JobSpec { label: Some(shown(path)), ..JobSpec::default() };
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
    Ok(spec)
}
