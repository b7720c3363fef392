//! Each case in `errors.txt` is a line that starts with `>` and holds part of the message, and then a module in which
//! `»` marks the place. The errors of the verifier are among them.

use irmill_ir::{Body, Bump, Head, Opcode, TypeId, verify_body};
use irmill_text::parse;

#[test]
fn errors_name_their_place_and_cause() {
    let mut wrong = Vec::new();
    for case in include_str!("errors.txt").split("\n> ").skip(1) {
        let (cause, marked) = case.split_once('\n').unwrap();
        let (before, after) = marked.split_once('»').unwrap();
        let place = (before.split('\n').count(), before.rsplit('\n').next().unwrap().chars().count() + 1);
        match parse(format!("{before}{after}").as_bytes()) {
            Err(error) if (error.line, error.column) == place && error.message.contains(cause) => {}
            outcome => wrong.push(format!("wanted {place:?} {cause}, got {:?}", outcome.err())),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn deep_nesting_is_refused() {
    const DEPTH: usize = 50_000;
    let named: String = (0..DEPTH).map(|index| format!("%{index} = type {{ %{} }}\n", index + 1)).collect();
    let texts = [
        format!("@g = external global {}", "[1 x ".repeat(DEPTH)),
        format!("@g = global ptr {}", "getelementptr (i8, ptr ".repeat(DEPTH)),
        format!("!0 = {}", "!{".repeat(DEPTH)),
        format!("declare {}", "i8 (".repeat(DEPTH)),
        format!("{named}%{DEPTH} = type {{}}"),
    ];
    for text in texts {
        assert!(parse(text.as_bytes()).unwrap_err().message.contains("at most 256 deep"));
    }
}

#[test]
fn an_edited_body_is_verified_as_it_stands() {
    let module = parse(b"define i8 @f(i8 %a) {\n%x = add i8 %a, 1\n%y = mul i8 %x, 2\nret i8 %y }").unwrap();
    let after = |edit: fn(&mut Body, [irmill_ir::Inst; 3])| {
        let arena = Bump::new();
        let mut body = Body::thaw(&module, module.definitions().next().unwrap(), &arena);
        let insts = body.all_insts().collect::<Vec<_>>().try_into().unwrap();
        edit(&mut body, insts);
        verify_body(&module, &body).map_err(|error| error.message)
    };
    assert_eq!(after(|_, _| {}), Ok(()));
    let erased = after(|body, [add, ..]| body.erase(add)).unwrap_err();
    assert_eq!(erased, "@f, block %0, `%y = mul` of type `i8`: an operand is not part of the function");
    assert!(
        after(|body, [add, _, ret]| body.place_before(add, ret)).unwrap_err().contains("not defined on every path")
    );
    assert!(after(|body, [.., ret]| body.erase(ret)).unwrap_err().contains("must end in a terminator"));
    assert!(
        after(|body, [add, mul, _]| body.set_name(add.into(), body.name(mul.into()))).unwrap_err().contains("named %y")
    );
    let flagged = after(|body, [add, ..]| {
        body.set_head(add, Head::new(Opcode::And, TypeId::I8).with_flags(irmill_ir::Flags::NSW))
    });
    assert!(flagged.unwrap_err().contains("a flag that its opcode does not take"));
}
