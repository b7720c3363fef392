//! Arithmetic on small structs of floats, passed by value and stored side by side, as in transforms and physics. The
//! arrays may overlap by any number of floats.

use fastrand::Rng;

use super::{pick, several};

pub const PRELUDE: &str = r#"#pragma clang fp contract(off)
float sqrtf(float);
typedef struct { float x, y; } Pair;
typedef struct { float x, y, z, w; } Quad;
static float floats[512];
static Pair add2(Pair a, Pair b) { return (Pair){a.x + b.x, a.y + b.y}; }
static Pair sub2(Pair a, Pair b) { return (Pair){a.x - b.x, a.y - b.y}; }
static Pair mul2(Pair a, Pair b) { return (Pair){a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
static Pair turn2(Pair a, Pair b) { return (Pair){a.x * b.x + a.y * b.y, -a.y * b.x + a.x * b.y}; }
static Pair scale2(Pair a, float by) { return (Pair){a.x * by, a.y * by}; }
static float dot2(Pair a, Pair b) { return a.x * b.x + a.y * b.y; }
static Quad add4(Quad a, Quad b) { return (Quad){a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w}; }
static Quad sub4(Quad a, Quad b) { return (Quad){a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w}; }
static Quad mul4(Quad a, Quad b) { return (Quad){a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w}; }
static Quad turn4(Quad a, Quad b) { return (Quad){a.y - b.x, a.z + b.y, a.x - b.z, a.w + b.w}; }
static Quad scale4(Quad a, float by) { return (Quad){a.x * by, a.y * by, a.z * by, a.w * by}; }
static float dot4(Quad a, Quad b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
static OPAQUE void fill_floats(void) {
  for (int i = 0; i < 512; i++) floats[i] = (int)(next() % 17 - 8) / 8.f;
}
// The sign and payload of a NaN are open.
static OPAQUE void mix_floats(void) {
  for (int i = 0; i < 512; i++) floats[i] = floats[i] == floats[i] ? floats[i] : 0;
  mix_bytes(floats, sizeof floats);
}
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let (ty, lanes) = pick(rng, &[("Pair", 2), ("Pair", 2), ("Quad", 4)]);
    let body = several(rng.usize(1..5), || {
        let target = pick(rng, &["p[i]", "p[i]", "q[i]", "p[i + 1]", "p[2 * i]", "u", "v"]);
        let guard = pick(rng, &["", "", "", "if (u.x > q[i].y) "]);
        // Through a local, since C forbids assigning a struct to one that overlaps it in part.
        format!("{guard}{{ {ty} t = {}; {target} = t; }}\n", value(rng, lanes, 3))
    });
    let (promise, distance) = match rng.bool() {
        true => ("restrict", 200),
        false => ("", pick(rng, &[0, 1, 2, 3, 4, 6, 200])),
    };
    let count = pick(rng, &[0, 1, 2, 3, 9, 20]);
    let end = pick(rng, &["n", "n", "1", "4"]);
    format!(
        "NOINLINE void kernel{number}({ty} *{promise} p, {ty} *q, int n, float s) {{
{ty} u = p[0], v = q[1];
for (int i = 0; i < {end}; i++) {{\n{body}}}
p[2] = u, p[3] = v;\n}}
static void run{number}(void) {{
fill_floats();
kernel{number}(({ty} *)floats, ({ty} *)(floats + hide({distance})), hide({count}), floats[500]);
mix_floats();\n}}\n"
    )
}

fn value(rng: &mut Rng, lanes: u32, depth: u32) -> String {
    if depth == 0 || rng.u8(..4) == 0 {
        return pick(rng, &["p[i]", "q[i]", "q[i]", "q[i + 1]", "q[2 * i]", "q[0]", "u", "v"]).to_owned();
    }
    let [left, right] = [(); 2].map(|()| value(rng, lanes, depth - 1));
    let factor = match rng.u8(..10) {
        0 => pick(rng, &["s", "-s", "q[i].x", "-u.y"]).to_owned(),
        1 => format!("dot{lanes}({right}, v)"),
        2 => format!("sqrtf(dot{lanes}({right}, {}))", pick(rng, &[&right, &right, "v"])),
        _ => return format!("{}{lanes}({left}, {right})", pick(rng, &["add", "sub", "mul", "turn"])),
    };
    format!("scale{lanes}({left}, {factor})")
}
