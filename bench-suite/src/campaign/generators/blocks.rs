//! Small blocks of pixels, as in codecs: short rows at a stride, branches whose arms read the same element, maxima by
//! reference, and a row that is put together on the stack.

use fastrand::Rng;

use super::{pick, several};

pub const PRELUDE: &str = r#"static void *pixels;
#define GREATER(a, b) (*(a) < *(b) ? (b) : (a))
static OPAQUE void fill_pixels(void) {
  pixels = pixels ? pixels : __builtin_malloc(8192);
  for (int i = 0; i < 1024; i++) ((Word *)pixels)[i] = next();
}
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let ty = pick(rng, &["unsigned char", "unsigned char", "short", "int"]);
    let (width, height) = (pick(rng, &[2, 4, 8, 8, 12, 16, 16, 32]), pick(rng, &["1", "4", "16", "n"]));
    let (slot, promise) = (rng.u8(..3) == 0, pick(rng, &["", "restrict"]));
    let target = if slot { "row[x]" } else { "p[x]" };
    let body = several(rng.usize(1..4), || match rng.u8(..5) {
        0 => format!("total += {};\n", value(rng, 2)),
        1 => "total += q[x], squares += (T)q[x] * q[x];\n".to_owned(),
        2 => format!("if (q[x] & 4) {target} = {}; else total ^= {};\n", value(rng, 1), value(rng, 1)),
        _ => format!("{target} = {};\n", value(rng, 2)),
    });
    let copy = if slot { "__builtin_memcpy(p, row, sizeof row);\n" } else { "" };
    let distance = if promise.is_empty() { pick(rng, &[0, 1, 3, 8, 17, 800]) } else { 800 };
    let (stride, count) = (pick(rng, &[1, 1, 0, -1, width, -width, 33]), pick(rng, &[0, 1, 3, 16]));
    format!(
        "NOINLINE T kernel{number}({ty} *{promise} p, const {ty} *q, const {ty} *r, long stride, int n) {{
T total = 0, squares = 0;
for (int y = 0; y < {height}; y++, p += stride, q += stride) {{
{ty} row[{width}] = {{0}};
for (int x = 0; x < {width}; x++) {{\n{body}}}\n{copy}}}
return total ^ squares;\n}}
static void run{number}(void) {{
fill_pixels();
{ty} *all = pixels;
mix(kernel{number}(all + 600, all + 600 + {distance}, all, hide({stride}), hide({count})));
mix_bytes(pixels, 8192);\n}}\n"
    )
}

fn value(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let greatest = "*GREATER(GREATER(q + x, q + x + 1), r + x)";
        return format!(
            "(T){}",
            pick(rng, &["q[x]", "q[x + 1]", "r[x]", "r[x]", "r[x]", "p[x]", "r[x & 1]", greatest])
        );
    }
    let [left, right] = [(); 2].map(|()| value(rng, depth - 1));
    match rng.u8(..3) {
        0 => format!("(q[x] & {} ? {left} * 3 : {right} >> 1)", 1 << rng.u8(..8)),
        _ => format!("({left} {} {right})", pick(rng, &["+", "-", "*", "^"])),
    }
}
