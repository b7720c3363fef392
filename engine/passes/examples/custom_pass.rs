//! A pass of one's own, run between irmill's: `cargo run -p irmill-passes --example custom_pass < in.ll`.

use std::error::Error;
use std::io::{self, Read, Write};

use irmill_analysis::solver::value_range;
use irmill_ir::{Func, Inst, Opcode, TypeId};
use irmill_passes::edit::Builder;
use irmill_passes::{Context, Optimizer, Pass, Pipeline, Run};

static OWN: &[Pass] = &[Pass::new("short-division", Run::Function(shorten_divisions), "Divides in 32 bits if it can")];

/// On older processors, a 64-bit division takes several times as long.
fn shorten_divisions(func: &mut Func, cx: &mut Context) {
    let fits = |&operand: &_| value_range(func, operand).is_some_and(|range| range.fits(32, false));
    let is_short = |&inst: &Inst| {
        func.op(inst) == Opcode::UDiv && func.head(inst).ty == TypeId::I64 && func.operands(inst).iter().all(fits)
    };
    for division in func.insts_by_row().filter(is_short).collect::<Vec<_>>() {
        let (operands, flags) = (func.leading(division), func.flags(division));
        let mut builder = Builder::new(func, division);
        let [left, right] = operands.map(|operand| builder.resize(operand, TypeId::I32, false));
        let quotient = builder.binary(Opcode::UDiv, flags, left, right);
        let wide = builder.resize(quotient, TypeId::I64, false);
        func.replace(division, wide);
        cx.count("shortened");
    }
}

fn optimize(text: &[u8]) -> Result<(Vec<u8>, Optimizer), Box<dyn Error>> {
    let (mut module, mut optimizer) = (irmill_text::parse(text)?, Optimizer::default());
    optimizer.run(&Pipeline::parse_with("sroa,short-division,instcombine", OWN)?, &mut module)?;
    Ok((irmill_text::print(&module), optimizer))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text)?;
    let (text, optimizer) = optimize(&text)?;
    for (pass, stats) in optimizer.stats.passes() {
        eprintln!("{}: {:?}", pass.name, stats.counters);
    }
    Ok(io::stdout().write_all(&text)?)
}

#[test]
fn only_the_short_division_is_shortened() {
    let source = "define i64 @f(i64 %x, i64 %y) {
      %high = lshr i64 %x, 32
      %low = and i64 %y, 65535
      %short = udiv i64 %high, %low
      %long = udiv i64 %x, %short
      ret i64 %long
    }";
    let (text, optimizer) = optimize(source.as_bytes()).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(text.contains("udiv i32") && text.contains("udiv i64 %x"), "{text}");
    let (_, stats) = optimizer.stats.passes().find(|(pass, _)| pass.name == "short-division").unwrap();
    assert_eq!(stats.counters["shortened"], 1);
}
