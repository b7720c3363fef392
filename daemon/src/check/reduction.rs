//! The smallest module on which an optimizer fails, or whose result `check` refutes. The entry point is
//! [`reduce_fault`].

use irmill_check::{Options, Verdict, check, has_defined_run};
use irmill_compare::{find_definition, reduce, shown_name};
use irmill_ir::Module;
use irmill_passes::Optimizer;

use super::bisection::{MANY_MODULES, find_miscompiling_pass};
use crate::spec::Optimization;
use crate::{Failure, JobSpec};

pub struct Reduced {
    pub function: String,
    /// What goes wrong with the small module.
    pub fault: String,
    pub is_wrong_code: bool,
    pub instructions: [usize; 2],
    pub text: String,
}

struct Fault {
    function: Option<String>,
    /// What must stay the same: the pass that fails, or the way that a program does. It is empty for wrong code.
    kind: String,
    message: String,
}

impl Optimization {
    fn fault(&self, module: &Module, function: Option<&str>) -> Option<Fault> {
        let after = match self {
            Self::Outside(outside) => outside.optimize(module).map(|(after, _)| after).map_err(|message| Fault {
                function: None,
                kind: message.split([';', ':']).next().unwrap_or_default().to_owned(),
                message,
            }),
            Self::Pipeline(pipeline) => {
                let (mut after, mut optimizer) = (module.clone(), Optimizer::default());
                optimizer.verify_each = true;
                let outcome = optimizer.run(pipeline, &mut after).map(drop);
                outcome.map(|()| after).map_err(|failure| Fault {
                    kind: failure.pass.into(),
                    message: failure.to_string(),
                    function: failure.function,
                })
            }
        };
        let options = Options { function: function.map(str::to_owned), modules: MANY_MODULES, ..Options::default() };
        let refutation = |after: Module| {
            check(module, &after, &options).into_iter().find_map(|finding| match finding.verdict {
                Verdict::Refuted(how) => {
                    let message = format!("@{} {} (input: {})", finding.function, how.difference, how.input);
                    Some(Fault { function: Some(finding.function), kind: String::new(), message })
                }
                _ => None,
            })
        };
        after.map_or_else(Some, refutation)
    }
}

/// `None` if nothing goes wrong. With `function`, only that is looked at.
pub fn reduce_fault(input: &Module, spec: &JobSpec, function: Option<&str>) -> Result<Option<Reduced>, Failure> {
    let subject = spec.optimization()?;
    let find = |name: &str| {
        find_definition(input, name)
            .ok_or_else(|| Failure::new(format!("the input defines no function `{}`", name.escape_debug())))
    };
    let asked = function.map(find).transpose()?;
    let Some(mut fault) = subject.fault(input, function) else { return Ok(None) };
    // A failure that names no function is looked for in each one, with all that it reaches.
    let fails_alone = |&id: &_| {
        subject.fault(&irmill_compare::extract(input, id, true), Some("")).is_some_and(|again| again.kind == fault.kind)
    };
    let named = fault.function.as_deref().and_then(|name| find_definition(input, name));
    let id = asked.or(named).or_else(|| input.definitions().find(fails_alone)).or(input.definitions().next());
    let id = id.ok_or_else(|| Failure::new(format!("the input has no function to reduce: {}", fault.message)))?;
    let (name, was_defined) = (shown_name(input, id), has_defined_run(input, id));
    let mut shows = |part: &Module| {
        let again = subject
            .fault(part, Some(&name))
            .filter(|again| again.kind == fault.kind && (!was_defined || has_defined_run(part, id)));
        again.map(|again| fault = again).is_some()
    };
    let module = reduce(input, id, &mut shows).unwrap_or_else(|| input.clone());
    if let (Optimization::Pipeline(pipeline), "") = (&subject, &*fault.kind)
        && let Some(pass) = find_miscompiling_pass(pipeline, &module, &name)
    {
        fault.message = format!("after {pass}, {}", fault.message);
    }
    let (instructions, text) =
        ([input, &module].map(Module::instruction_count), irmill_text::print(&module.compacted()));
    Ok(Some(Reduced {
        function: name,
        is_wrong_code: fault.kind.is_empty(),
        fault: fault.message,
        instructions,
        text: String::from_utf8_lossy(&text).into_owned(),
    }))
}
