use pulldown_cmark::{html, Options, Parser};

#[no_mangle]
pub extern "C" fn main() -> i32 {
    let section = |i: u32| {
        let word = i.wrapping_mul(2654435761);
        format!(
            "## Part {i}\n\nSome *w{word:x}* and **bold `code`**, \"quoted\" &amp; [a link][r{i}][^n{i}] -- é <b>x</b>.\n\n\
             > 1. one\n>    - [x] ~~two~~\n\n| a | b |\n|--:|---|\n| {word} | <https://h{i}.example> |\n\n\
             ```rust\nlet x = {i} < 2;\n```\n\n[r{i}]: /to/{word:o} 'title'\n\n[^n{i}]: A note.\n\n"
        )
    };
    let text: String = (0..4000).map(section).collect();
    for options in [Options::empty(), Options::all()].repeat(5) {
        let mut page = String::new();
        html::push_html(&mut page, Parser::new_ext(&text, options));
        println!("{} {:x}", page.len(), page.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into())));
    }
    0
}
