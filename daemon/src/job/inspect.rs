//! Finds a module of a report again, to look at one of its functions.

pub use irmill_compare::{Inspection, Obstacle, Source};

use crate::report::Origin;
use crate::{Failure, Filter, contain, find, shown};

/// `place` is the line and column of a candidate for vectorization.
pub fn inspect(
    origins: &[Origin],
    module: &str,
    function: &str,
    place: Option<(u32, u32)>,
) -> Result<Inspection, Failure> {
    let mut failure = Failure::new("this report does not say which inputs and passes it is of; make it again");
    for Origin { folder, inputs, pipeline } in origins {
        let paths: Vec<_> = inputs.iter().map(|input| folder.0.join(&input.0)).collect();
        let found = match paths.iter().find(|path| crate::Place::of(path).is_stream()) {
            Some(stream) => Err(Failure::at(stream, "a stream cannot be read again")),
            None => find("".as_ref(), &paths, None, &Filter::default()),
        };
        let input = found.and_then(|found| {
            let input = found.inputs.into_iter().find(|input| shown(&input.name) == module);
            input.ok_or_else(|| Failure::new("the module is no longer among the inputs"))
        });
        match input {
            Ok(input) => {
                let pipeline = irmill_passes::Pipeline::parse(pipeline).map_err(Failure::new)?;
                return contain(|| {
                    irmill_compare::inspect(input.read()?, &pipeline, function, place).map_err(Failure::new)
                });
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}
