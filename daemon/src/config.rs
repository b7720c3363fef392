//! Configuration files: a pipeline, and what to leave out of it.

use std::path::Path;

use irmill_passes::Pipeline;
use irmill_text::ParseError;
use serde::Deserialize;
use toml::Spanned;

use crate::Failure;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    passes: Option<Spanned<String>>,
    #[serde(default)]
    disable: Vec<Spanned<String>>,
}

/// `default` is the pipeline of a file that names none.
pub fn read_config(path: &Path, default: &str) -> Result<Pipeline, Failure> {
    let text = std::fs::read_to_string(path).map_err(|error| Failure::at(path, error))?;
    let fail = |span, message: &dyn std::fmt::Display| {
        let message = irmill_ir::printable(message.to_string().as_bytes());
        Failure::in_text(path, text.as_bytes(), ParseError::at(text.as_bytes(), span, message))
    };
    let config: Config = toml::from_str(&text).map_err(|error| fail(error.span().unwrap_or(0..0), &error.message()))?;
    let mut pipeline = match config.passes {
        Some(passes) => Pipeline::parse(passes.get_ref()).map_err(|error| fail(passes.span(), &error))?,
        None => Pipeline::parse(default).map_err(Failure::new)?,
    };
    for name in config.disable {
        pipeline.disable(name.get_ref()).map_err(|error| fail(name.span(), &error))?;
    }
    Ok(pipeline)
}
