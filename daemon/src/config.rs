//! Configuration files: a pipeline, and what to leave out of it.

use std::path::Path;

use irmill_text::ParseError;
use serde::Deserialize;
use toml::Spanned;

use crate::{Failure, JobSpec, shown};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    passes: Option<Spanned<String>>,
    #[serde(default)]
    disable: Vec<Spanned<String>>,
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
    Ok(spec)
}
