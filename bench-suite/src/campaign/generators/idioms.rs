//! What optimizers know by its shape: loops that count bits, search bytes or work out a CRC, calls of the C library
//! with constants, blocks on the heap that live briefly, and recursions over structs. Each comes with near misses.

use fastrand::Rng;

use super::expressions::Expressions;

pub const PRELUDE: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
void *mempcpy(void *, const void *, size_t), *memrchr(const void *, int, size_t);
static ALWAYS int SIGN(int order) { return (order > 0) - (order < 0); }
static ALWAYS long AT(const void *found, const char *start) { return found ? (const char *)found - start : -1; }
static char text[64], other[64], buffer[192];
static OPAQUE void refill(int round) {
  for (int i = 0; i < 63; i++) text[i] = other[i] = i < round * 2 ? "abc/"[next() & 3] : 0;
  if (round % 3) other[next() % 24] = 'b';
  for (int i = 0; i < 192; i++) buffer[i] = i == round % 4 ? 0 : 'z';
}
"#;

pub fn program(rng: &mut Rng, number: u64) -> String {
    let exprs = &mut Expressions::over(rng, &["(T)x", "y"]);
    let (mut before, mut body) = (String::new(), String::new());
    for _ in 0..3 {
        body += &match exprs.rng.u8(..12) {
            0 | 1 => bit_loop(exprs),
            2 | 3 => crc(exprs),
            4 => search(exprs),
            5 => heap(exprs),
            6 if before.is_empty() => {
                before = recursion(exprs, number);
                format!(
                    "z += walk{number}((struct state{number}){{{{x, y, 3}}}}, (struct state{number}){{{{y}}}}, y % 7);\n"
                )
            }
            _ => call(exprs),
        };
    }
    format!(
        "{before}NOINLINE uint64_t kernel{number}(char *s, char *t, uint64_t x, T y) {{\nuint64_t z = 0;\n{body}return z;\n}}
static void run{number}(void) {{
for (int round = 0; round < 24; round++) {{
refill(round);
uint64_t x = round ? next() >> round * 5 % 64 << round % 4 * 3 : 0;
mix(kernel{number}(text, other, x, next() >> round * 7 % 64)), mix_bytes(buffer, sizeof buffer);
}}\n}}\n"
    )
}

fn bit_loop(exprs: &mut Expressions) -> String {
    let word = exprs.pick(&["uint8_t", "uint16_t", "uint32_t", "uint32_t", "uint64_t", "uint64_t"]);
    let (counter, step) =
        (exprs.pick(&["int", "uint8_t", "uint64_t"]), exprs.pick(&["n++", "n++", "n -= 3", "n += w & 1"]));
    let (amount, bound) = (exprs.pick(&[1, 1, 1, 2, 7]), exprs.pick(&[0, 1, 2, 15, 127]));
    let shapes = [
        format!("while (w) {step}, w &= w - 1;"),
        format!("do {step}; while (w &= w - {});", exprs.pick(&["1", "1", "(w > 1 ? 2 : 1)"])),
        format!("for (; w; w >>= {amount}) {step};"),
        format!("while (w >>= {amount}) {step};"),
        format!("while (w > {bound}) {step}, w >>= {amount};"),
        format!("do {step}; while (w <<= {amount});"),
        format!("if (w) while (!(w & 1)) {step}, w >>= 1;"),
        format!("if (w) while (!(w >> (8 * sizeof w - 1))) {step}, w <<= 1;"),
        format!("for (int v = w; v > {bound}; v >>= {amount}) {step};"),
    ];
    let (shape, rest) = (exprs.pick(&shapes), exprs.pick(&["", " + w"]));
    format!("{{ {word} w = x; {counter} n = y & 3; {shape} z = z * 5 + n{rest}; }}\n")
}

fn crc(exprs: &mut Expressions) -> String {
    let bits = exprs.pick(&[8, 16, 32, 32, 64]);
    let (polynomial, top) = (format!("(uint{bits}_t){}u", exprs.rng.u64(..)), bits - 1);
    let steps = [
        format!("c = c & 1 ? c >> 1 ^ {polynomial} : c >> 1;"),
        format!("c = c >> 1 ^ ({polynomial} & -(c & 1));"),
        format!("c = c >> 1 ^ {polynomial} * (c & 1);"),
        format!("c = c >> {top} ? c << 1 ^ {polynomial} : c << 1;"),
        format!("{{ if ((c ^ d) & 1) c = c >> 1 ^ {polynomial}; else c >>= 1; d >>= 1; }}"),
        format!("c = (c >> {top} ^ d >> i % 8) & 1 ? c << 1 ^ {polynomial} : c << 1;"),
        format!("c = c & 3 ? c >> 1 ^ {polynomial} : c >> 1;"),
        format!("c = c & 1 ? (c >> 1 ^ d) + {polynomial} : c >> 1;"),
    ];
    let (step, rounds) = (exprs.pick(&steps), exprs.pick(&[5, 8, 8, 8, 16, 32]));
    format!("{{ uint{bits}_t c = x; uint8_t d = y; for (int i = 0; i < {rounds}; i++) {step} z = z * 5 + c; }}\n")
}

fn search(exprs: &mut Expressions) -> String {
    let (index, wanted) = (exprs.pick(&["int", "unsigned", "long"]), exprs.pick(&["'/'", "0", "(char)('a' + y % 4)"]));
    let shapes = [
        format!("{index} i = y & 3; while (s[i]) i++;"),
        format!("{index} i = 0; for (char *p = s; *p++;) i += 2;"),
        format!("{index} i = 0; while (s[i]) i += 2;"),
        format!("{index} i = 0; while (i < y % 60 && s[i] != {wanted}) i++;"),
        format!("char *p = s, *end = s + y % 60; for (; p != end; p++) if (*p == {wanted}) break; long i = p - s;"),
        "int i = 1; for (int at = 0; at < 24; at++) if (text[at] != other[at]) { i = 0; break; }".into(),
        "int i = 0; while (i < 24 && text[i] == other[i]) i++;".into(),
    ];
    format!("{{ {} z = z * 5 + i; }}\n", exprs.pick(&shapes))
}

fn heap(exprs: &mut Expressions) -> String {
    let (count, value) = (exprs.pick(&["1", "4", "9", "100", "(y % 9 + 1)"]), exprs.value(1));
    let makers = [
        format!("malloc(4 * {count}); if (!p) abort(); memset(p, 0, 4 * {count})"),
        format!("calloc({count}, 4)"),
        format!("malloc(4 * {count}); for (T *q = p; q != p + {count}; q++) *q = y"),
    ];
    let uses = [
        "",
        "z += p[0];",
        "z += p[x % #];",
        "p = realloc(p, 800); p[150] = 1;",
        "p = realloc(p, 800); z += p[0];",
        "z += *(T *)hide((long)p);",
        "z += *(x & 1 ? p : &y);",
        "memcpy(buffer + 8, p, 4);",
        "z += !memcmp(p, s, 4);",
    ];
    let (maker, used) = (exprs.pick(&makers), exprs.pick(&uses).replace('#', count));
    let around = exprs.pick(&["", "", "for (T i = 0; i < (y & 3); i++) "]);
    format!("{around}{{ T *p = {maker}; p[y % {count}] += {value}; {used} free(p); }}\n")
}

fn recursion(exprs: &mut Expressions, number: u64) -> String {
    let [first, second] = [(); 2].map(|()| exprs.pick(&["a", "b", "c"]));
    let (index, after) = (exprs.rng.u8(..3), exprs.pick(&["", "", " + n", " + a.item[0]"]));
    format!(
        "struct state{number} {{ uint64_t item[3]; }};
uint64_t walk{number}(struct state{number} a, struct state{number} b, int n) {{
if (!n) return a.item[0] + 3 * a.item[1] + 5 * b.item[2];
struct state{number} c = {{{{a.item[1], b.item[n % 3], a.item[0] + n}}}};
a.item[{index}] += b.item[0];\nreturn walk{number}({first}, {second}, n - 1){after};\n}}\n"
    )
}

/// In a shape, `@` is a constant string, `$` any string, `#` a size that fits all of them, and a backquote a character.
fn call(exprs: &mut Expressions) -> String {
    #[rustfmt::skip]
    let shapes = [
        "strlen($)", "!strlen($)", "strlen(x & 1 ? @ : @)", "strlen(\"abcabc\" + y % 7)", "strnlen($, #)",
        "SIGN(strcmp($, $))", "!strcmp(text, @)", "SIGN(strncmp($, $, #))", "!strncmp(other, @, #)",
        "SIGN(memcmp(s, t, #))", "!memcmp(s, t, #)", "!memcmp(s, \"abc/abc/a\", #)", "SIGN(memcmp(\"abc/abc/a\", \"abc/bbc/a\", #))",
        "!strchr($, `)", "AT(strchr(s, `), s)", "AT(strrchr(s, `), s)", "!strrchr(@, `)", "AT(memchr(s, `, #), s)",
        "!memchr(\"abc/abc/a\", `, #)", "!memrchr(\"abc/abc/a\", `, #)", "AT(strstr(s, @), s)", "!strstr(@, @)",
        "AT(strpbrk(s, @), s)", "!strpbrk(@, @)", "strspn($, $)", "strcspn($, $)",
        "AT(strcpy(buffer, $), buffer)", "AT(stpcpy(buffer, $), buffer)", "AT(strncpy(buffer, $, #), buffer)",
        "AT(stpncpy(buffer, $, #), buffer)", "AT(strncat(strcpy(buffer, s), $, #), buffer)", "AT(mempcpy(buffer, s, #), buffer)",
        "AT(strcat(strcpy(buffer, t), $), buffer)", "sprintf(buffer, @)", "sprintf(buffer, \"%s\", $)", "sprintf(buffer, \"%c\", `)",
        "snprintf(buffer, #, \"%s\", $)", "snprintf(buffer, #, @)", "(printf(@), 0)", "(printf(\"%s\\n\", @), 0)",
        "(printf(\"line\\n\"), 0)", "(fprintf(stdout, @), 0)", "(fprintf(stdout, \"%c\", 'c'), 0)", "(fputs(@, stdout), 0)",
        "ffs(y)", "atoi(\"-12\")",
    ];
    let shape = exprs.pick(&shapes);
    let constants = ["\"\"", "\"a\"", "\"/\"", "\"ab\"", "\"abc\"", "\"bca/\"", "\"a\\0b\""];
    let mut fill = |letter| match letter {
        '@' => exprs.pick(&constants).to_owned(),
        '$' if exprs.rng.bool() => exprs.pick(&constants).to_owned(),
        '$' => exprs.pick(&["s", "t"]).to_owned(),
        '#' => exprs.pick(&["0", "1", "2", "3", "4", "8", "y % 9"]).to_owned(),
        '`' => exprs.pick(&["0", "'a'", "'c'", "'/' + 256", "'a' + y % 4", "(int)y"]).to_owned(),
        letter => letter.into(),
    };
    format!("z = z * 5 + {};\n", shape.chars().map(&mut fill).collect::<String>())
}
