//! The optimizer as a library: switches, counters and functions that are left alone.

use irmill_passes::{Optimizer, Pipeline};

const HALVES: &str = "define i8 @halve(i8 %x) {\n  %half = udiv i8 %x, 2\n  ret i8 %half\n}\n";

/// The text after `instcombine`, and that pass's counters.
fn combine(text: &str, disabled: Option<&str>) -> (String, Vec<(&'static str, u64)>) {
    let (mut module, mut pipeline) =
        (irmill_text::parse(text.as_bytes()).unwrap(), Pipeline::parse("instcombine").unwrap());
    disabled.inspect(|name| pipeline.disable(name).unwrap());
    let mut optimizer = Optimizer::default();
    optimizer.run(&pipeline, &mut module).unwrap();
    let counters = optimizer.stats.passes().flat_map(|(_, stats)| stats.counters.clone()).collect();
    (String::from_utf8(irmill_text::print(&module)).unwrap(), counters)
}

#[test]
fn a_rule_is_counted_and_can_be_switched_off() {
    let (text, counters) = combine(HALVES, None);
    assert!(text.contains("%half = lshr i8 %x, 1"), "{text}");
    assert_eq!(counters, [("udiv_power_of_two", 1)]);
    for name in ["instcombine.udiv_power_of_two", "instcombine"] {
        let (text, counters) = combine(HALVES, Some(name));
        assert!(text.contains("%half = udiv i8 %x, 2") && counters.is_empty(), "{text}");
    }
}

#[test]
fn optnone_is_honoured() {
    let (text, _) = combine(&HALVES.replace(") {", ") noinline optnone {"), None);
    assert!(text.contains("udiv"), "{text}");
}
