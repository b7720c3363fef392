//! Heap memory that changes its type: a kernel stores through pointers of two types into the same bytes, and reads only
//! what was last stored with the type that it reads. Type tags that are trusted too far break these programs.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::accesses::{Action, Call, Kernel, WIDE};
use super::expressions::Expressions;

const CALLS: usize = 6;
const TRIES: usize = 40;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["y", "y", "(T)i", "z"]);
    let pairs = [["int", "float"], ["float", "unsigned"], ["long", "double"], ["long", "long long"]];
    let [first, second] = exprs.pick(&pairs);
    let actions =
        [Action::Read, Action::Read, Action::Write, Action::Write, Action::Write, Action::Update, Action::Clear];
    let actions = if exprs.rng.u8(..4) == 0 { &[Action::Pun, Action::Write][..] } else { &actions };
    let kernel = Kernel::new(exprs, actions);
    let puns = [0, 1].map(|pointer| format!("pun{number}_{pointer}"));
    let mut text = String::new();
    if actions.contains(&Action::Pun) {
        text += &(pun(&puns[0], second) + &pun(&puns[1], first));
    }
    let body = kernel.body(exprs, [&["p".into()], &["q".into()]], [&puns[0], &puns[1]]);
    let kind = exprs.pick(&["NOINLINE", "NOINLINE", "static", "static ALWAYS"]);
    text += &format!(
        "{kind} T kernel{number}({first} *p, {second} *q, const char *c, int n, int step, T y) {{\n{body}}}
static void run{number}(void) {{\n{first} *block;\n"
    );
    let mut tries: Vec<Call> = Vec::new();
    for _ in 0..TRIES {
        let n = exprs.pick(&[1, 2, 5, 9, 37, 70, 70]);
        tries.push(Call::overlapping(exprs, n));
    }
    let valid = tries.iter().copied().filter(|&call| reads_what_was_stored(&kernel, call));
    for Call { places: [p, q], n, step, period } in valid.take(CALLS - 1).chain([tries[0].apart()]) {
        let [q, n, step] = [q, n, step].map(|value| format!("{}({value})", exprs.pick(&["hide", "hide", "hide", ""])));
        text += &format!(
            "block = fresh_block();
mix(kernel{number}(block + {p}, ({second} *)(block + {q}), choices({period}), {n}, {step}, next()));
mix_bytes(block, 4096);\n"
        );
    }
    text + "}\n"
}

/// Reads a copy as another type. The reader is too large to be inlined until its second argument is known.
fn pun(name: &str, ty: &str) -> String {
    let round = |round| format!("hash = (hash ^ (from->item[{}] > 5)) * 2654435761u + (hash >> 7);\n", round % WIDE);
    let rounds: String = (0..24).map(round).collect();
    format!(
        "struct {name} {{ {ty} item[{WIDE}]; }};
T read_{name}(const struct {name} *from, int is_thorough) {{
T hash = (from->item[0] > 2000) + 2 * (from->item[1] > 1) + 4 * (from->item[0] < 1);
if (is_thorough) {{\n{rounds}}}\nreturn hash;\n}}
T {name}(const void *bytes, int is_thorough) {{
struct {name} copy;\n__builtin_memcpy(&copy, bytes, sizeof copy);\nreturn read_{name}(&copy, is_thorough);\n}}\n"
    )
}

fn reads_what_was_stored(kernel: &Kernel, call: Call) -> bool {
    let mut stored_through = BTreeMap::new();
    kernel.trace(call).into_iter().all(|(action, pointer, element)| {
        let is_own = stored_through.get(&element).is_none_or(|&last| last == pointer);
        if !matches!(action, Action::Read | Action::Pun) {
            stored_through.insert(element, pointer);
        }
        is_own || !matches!(action, Action::Read | Action::Update)
    })
}
