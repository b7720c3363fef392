//! Blame for LLVM's `opt`, from what it prints with [`FLAGS`]: each pass that runs, and a function each time that it
//! changes.
//!
//! Two runs need not have the same passes. So a function's two histories are joined at the last form that both reach,
//! and the blame goes to the pass that takes one side away from that form first.

use std::io::{self, BufRead};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

/// A limit of -1 skips nothing, and prints each pass by its name in pipelines.
pub const FLAGS: [&str; 2] = ["-print-changed", "-opt-bisect-limit=-1"];
/// From LLVM 20 on. Without it, a loop pass prints only its loop.
pub const WHOLE_FUNCTIONS: &str = "-print-loop-func-scope";

/// The hashes of a function's instructions, and of those with its attributes.
type Form = [u64; 2];
const GONE: Form = [0; 2];

struct Step {
    pass: String,
    /// `None` if the pass changed nothing.
    form: Option<Form>,
}

/// By function.
#[derive(Default)]
pub struct Dumps(FxHashMap<String, Vec<Step>>);

/// `LoopVectorizePass` as `loop-vectorize`, for a pass whose own name is not printed.
fn pipeline_name(class: &str) -> String {
    let class = class.strip_suffix("Pass").unwrap_or(class).as_bytes();
    let starts_word = |at: usize| {
        at > 0
            && class[at].is_ascii_uppercase()
            && (class[at - 1].is_ascii_lowercase() || class.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    let name: String = (0..class.len())
        .flat_map(|at| starts_word(at).then_some('-').into_iter().chain([char::from(class[at].to_ascii_lowercase())]))
        .collect();
    match &*name {
        "inliner" => "inline".into(),
        "always-inliner" => "always-inline".into(),
        "inst-combine" | "simplify-cfg" | "global-opt" | "global-dce" | "inst-simplify" => name.replace('-', ""),
        _ => name,
    }
}

/// Hashes lines with their local names numbered as they come, and without metadata, comments or attribute groups.
#[derive(Default)]
struct Hasher {
    hash: Xxh3,
    locals: FxHashMap<String, usize>,
}

impl Hasher {
    fn add(&mut self, line: &str) {
        let code = line.split(", !").next().and_then(|code| code.split(" ; ").next()).unwrap_or_default().trim();
        let label = code.strip_suffix(':').filter(|_| !line.starts_with(' ')).map(|label| format!("%{label}"));
        for word in label
            .as_deref()
            .unwrap_or(code)
            .split([' ', ',', '(', ')', '[', ']'])
            .filter(|word| !word.starts_with(['#', '!']))
        {
            if word.starts_with('%') {
                let next = self.locals.len();
                self.hash.update(&self.locals.entry(word.to_owned()).or_insert(next).to_le_bytes());
            } else {
                self.hash.update(word.as_bytes());
            }
        }
    }
}

/// The forms of the functions in one dump. Those of a lone loop have no name.
fn forms(lines: &[String]) -> Vec<(String, Form)> {
    let (mut found, mut attributes, mut open) = (Vec::new(), "", None);
    for line in lines {
        if let Some(listed) = line.strip_prefix("; Function Attrs:") {
            attributes = listed;
        } else if let Some((_, rest)) = line.strip_prefix("define ").and_then(|rest| rest.split_once('@')) {
            let name = rest.strip_prefix('"').map_or_else(|| rest.split('(').next(), |rest| rest.split('"').next());
            let (mut header, mut code) = (Hasher::default(), Hasher::default());
            [std::mem::take(&mut attributes), line].into_iter().for_each(|text| header.add(text));
            code.locals.clone_from(&header.locals);
            open = Some((name.unwrap_or_default().to_owned(), code, header.hash.digest()));
        } else if line == "; Preheader:" && open.is_none() {
            open = Some((String::new(), Hasher::default(), 0));
        } else if line == "}" {
            found.extend(open.take());
        } else if let Some((_, code, _)) = open.as_mut().filter(|_| !line.trim_start().starts_with([';', '#'])) {
            code.add(line);
        }
    }
    found
        .into_iter()
        .chain(open)
        .map(|(name, code, header)| (name, [code.hash.digest() | 1, code.hash.digest() ^ header | 1]))
        .collect()
}

impl Dumps {
    /// Follows these functions through all that `opt` wrote to standard error.
    pub fn read(text: impl BufRead, functions: &[String]) -> io::Result<Self> {
        let mut dumps = Self(functions.iter().map(|name| (name.clone(), Vec::new())).collect());
        let (mut announced, mut dump, mut lines) = (None::<String>, None::<(String, String)>, Vec::new());
        for line in text.split(b'\n').chain([Ok(b"*** IR".to_vec())]) {
            let line = String::from_utf8_lossy(&line?).into_owned();
            if !line.starts_with("*** IR") && !line.starts_with("BISECT: ") {
                lines.extend(dump.is_some().then_some(line));
                continue;
            }
            if let Some((pass, unit)) = dump.take() {
                dumps.add(&pass, &unit, Some(forms(&std::mem::take(&mut lines))));
            }
            if let Some((_, rest)) = line.strip_prefix("BISECT: ").and_then(|rest| rest.split_once(") ")) {
                announced = rest.split(' ').next().map(str::to_owned);
            } else if line.starts_with("*** IR Dump At Start") {
                dump = Some((String::new(), "[module]".into()));
            } else if let Some((class, rest)) =
                line.strip_prefix("*** IR Dump After ").and_then(|rest| rest.split_once(" on "))
            {
                let (name, rest) =
                    (announced.take().unwrap_or_else(|| class.to_owned()), rest.trim_end_matches(" ***"));
                let pass = if name.starts_with(char::is_uppercase) { pipeline_name(&name) } else { name };
                match rest.strip_suffix(" omitted because no change") {
                    Some(unit) => dumps.add(&pass, unit, None),
                    None if rest.ends_with(" filtered out") => {}
                    None => dump = Some((pass, rest.to_owned())),
                }
            }
        }
        Ok(dumps)
    }

    fn add(&mut self, pass: &str, unit: &str, forms: Option<Vec<(String, Form)>>) {
        let is_module = unit == "[module]";
        let note = |name: &str, steps: &mut Vec<Step>| {
            let form = forms.as_ref().and_then(|forms| {
                forms
                    .iter()
                    .find(|(own, _)| own == name || own.is_empty())
                    .map(|&(_, form)| form)
                    .or(is_module.then_some(GONE))
            });
            let is_new = form != steps.iter().rev().find_map(|step| step.form);
            steps.push(Step { pass: pass.to_owned(), form: form.filter(|_| is_new) });
        };
        if is_module {
            return self.0.iter_mut().for_each(|(name, steps)| note(name, steps));
        }
        for name in unit.rsplit(" in function ").next().unwrap_or(unit).trim_matches(['(', ')']).split(", ") {
            self.0.get_mut(name).into_iter().for_each(|steps| note(name, steps));
        }
    }

    /// The pass after which a function's two versions are never the same again.
    pub fn parting(both: &[Self; 2], function: &str) -> Option<String> {
        let histories = [both[0].0.get(function)?, both[1].0.get(function)?];
        let last = |steps: &[Step]| steps.iter().rposition(|step| step.form.is_some());
        let ends = [last(histories[0])?, last(histories[1])?];
        let is_gone = [0, 1].map(|side| histories[side][ends[side]].form == Some(GONE));
        if is_gone[0] != is_gone[1] {
            let side = usize::from(is_gone[1]);
            let pass = &histories[side][ends[side]].pass;
            // The inliner prints nothing when it deletes a function, so only a later pass shows that.
            return Some(
                if pass.starts_with("global") || pass == "elim-avail-extern" || pass == "mergefunc" {
                    pass
                } else {
                    "inline"
                }
                .to_owned(),
            );
        }
        let forms = |side: usize, aspect: usize| {
            histories[side]
                .iter()
                .enumerate()
                .filter_map(move |(at, step)| Some((at, step.form.filter(|&form| form != GONE)?[aspect])))
        };
        // Where the code differs in the end, only the code is followed.
        let aspect = (0..2).find(|&aspect| {
            forms(0, aspect).next_back().map(|(_, form)| form) != forms(1, aspect).next_back().map(|(_, form)| form)
        })?;
        let theirs: FxHashMap<u64, usize> = forms(1, aspect).map(|(at, form)| (form, at)).collect();
        let (common, joints) = forms(0, aspect).rev().find_map(|(at, form)| Some((form, [at, *theirs.get(&form)?])))?;
        // On each side, the passes that leave that form as it is, and the one that ends it.
        let [base, new] = [0, 1].map(|side| {
            let end = forms(side, aspect).find(|&(at, form)| at > joints[side] && form != common).map(|(at, _)| at);
            (
                &histories[side][joints[side] + 1..end.unwrap_or(histories[side].len())],
                end.map(|at| &histories[side][at].pass),
            )
        });
        let (Some(first), Some(second)) = (base.1, new.1) else { return base.1.or(new.1).cloned() };
        let count = |steps: &[Step], pass: &String| steps.iter().filter(|step| step.pass == *pass).count();
        let is_passed_over = |pass, own: &[Step], other: &[Step]| count(other, pass) > count(own, pass);
        Some(
            match () {
                () if is_passed_over(first, base.0, new.0) != is_passed_over(second, new.0, base.0) => {
                    if is_passed_over(first, base.0, new.0) { first } else { second }
                }
                () if count(histories[1], first) < count(histories[0], first) => first,
                () if count(histories[0], second) < count(histories[1], second) || new.0.len() < base.0.len() => second,
                () => first,
            }
            .clone(),
        )
    }
}
