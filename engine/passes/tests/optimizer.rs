//! The optimizer as a library: switches, counters and functions that are left alone.

use irmill_ir::Func;
use irmill_passes::{CONDITIONS, Context, Optimizer, Pass, Pipeline, Run};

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

#[test]
fn a_condition_needs_no_other_pass_before_it() {
    let text = "define i8 @spin(i8 %x) {\n  br label %loop\nloop:\n  %half = udiv i8 %x, 2\n  br label %loop\n}\n";
    let lets_through = |name: &&str| {
        let mut module = irmill_text::parse(text.as_bytes()).unwrap();
        Optimizer::default().run(&Pipeline::parse(&format!("dce<{name}>")).unwrap(), &mut module).unwrap();
        !String::from_utf8(irmill_text::print(&module)).unwrap().contains("udiv")
    };
    let open: Vec<_> = CONDITIONS.iter().map(|condition| condition.name).filter(lets_through).collect();
    assert_eq!(open, ["if-loops", "if-kept"]);
}

/// The lines of text that `-O2` makes of functions with debug information, each of which calls the one before.
fn lines_of_wrappers(levels: usize, calls: usize) -> usize {
    let mut text = "declare i32 @leaf(i32)\n!llvm.dbg.cu = !{!0}\n!llvm.module.flags = !{!2}\n\
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)\n\
        !1 = !DIFile(filename: \"a.c\", directory: \"\")\n!2 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
        .to_owned();
    for level in 0..=levels {
        let [scope, variable, location] = [3, 4, 5].map(|first| format!("!{}", first + 3 * level));
        let (callee, calls) =
            if level == 0 { ("leaf".to_owned(), calls % 2) } else { (format!("f{}", level - 1), calls) };
        let linkage = if level == levels { "" } else { "internal" };
        text += &format!("define {linkage} i32 @f{level}(i32 %x0) !dbg {scope} {{\n");
        text += &format!("#dbg_value(i32 %x0, {variable}, !DIExpression(), {location})\n");
        for call in 0..calls {
            text += &format!("%x{} = call i32 @{callee}(i32 %x{call}), !dbg {location}\n", call + 1);
        }
        text += &format!(
            "ret i32 %x{calls}, !dbg {location}\n}}\n\
             {scope} = distinct !DISubprogram(name: \"f\", line: {level}, unit: !0, spFlags: DISPFlagDefinition)\n\
             {variable} = !DILocalVariable(name: \"x\", scope: {scope})\n{location} = !DILocation(line: 1, scope: {scope})\n"
        );
    }
    let mut module = irmill_text::parse(text.as_bytes()).unwrap();
    Optimizer::default().run(&Pipeline::parse("default<O2>").unwrap(), &mut module).unwrap();
    irmill_text::print(&module).split(|&byte| byte == b'\n').count()
}

#[test]
fn debug_information_stays_in_proportion_to_the_code() {
    assert_eq!(lines_of_wrappers(14, 2), lines_of_wrappers(7, 2));
    assert_eq!(lines_of_wrappers(400, 1), lines_of_wrappers(200, 1));
}

/// What `-O2` makes of a module, and the sum of one of its counters.
fn optimized(text: &str, counter: &str) -> (irmill_ir::Module, u64) {
    let (mut module, mut optimizer) = (irmill_text::parse(text.as_bytes()).unwrap(), Optimizer::default());
    optimizer.verify_each = false;
    optimizer.run(&Pipeline::parse("default<O2>").unwrap(), &mut module).unwrap();
    (module, optimizer.stats.passes().filter_map(|(_, stats)| stats.counters.get(counter)).sum())
}

#[test]
fn a_chain_of_forced_calls_is_not_copied_whole_at_every_link() {
    let copied = |links: usize| {
        let mut text = "declare i32 @leaf(i32)\ndeclare i32 @f0(i32)\n".to_owned();
        for link in 1..=links {
            let [linkage, attribute] = if link == links { ["", ""] } else { ["internal", "alwaysinline"] };
            text += &format!("define {linkage} i32 @f{link}(i32 %x) {attribute} {{\n%y = call i32 @leaf(i32 %x)\n");
            text += &format!("%z = call i32 @f{}(i32 %y)\nret i32 %z\n}}\n", link - 1);
        }
        let (module, copied) = optimized(&text, "instructions copied");
        assert_eq!((module.definitions().count(), module.instruction_count()), (1, links + 2));
        copied
    };
    assert!(copied(2700) < 4 * copied(900));
}

#[test]
fn a_function_gets_one_list_of_attributes_however_many_parameters_it_has() {
    let lists = |count: usize| {
        let parameters: Vec<String> = (0..count).map(|index| format!("ptr %p{index}")).collect();
        let (module, described) =
            optimized(&format!("define void @f({}) {{\nret void\n}}", parameters.join(",")), "readnone");
        assert_eq!(described, count as u64);
        module.attrs.pools().1.len()
    };
    assert_eq!(lists(10), lists(100));
}

#[test]
fn a_function_pass_cannot_change_another_function() {
    fn meddle(func: &mut Func, _: &mut Context) {
        let other = func.module.definitions().find(|&id| id != func.id()).unwrap();
        func.module.global_mut(other).dso_local = true;
    }
    static OWN: &[Pass] = &[Pass::new("meddle", Run::Function(meddle), "")];
    let mut module = irmill_text::parse(format!("{HALVES}{}", HALVES.replace("halve", "other")).as_bytes()).unwrap();
    let failure = Optimizer::default().run(&Pipeline::parse_with("meddle", OWN).unwrap(), &mut module).unwrap_err();
    assert!(failure.to_string().contains("may change only its own function"), "{failure}");
}

#[test]
fn only_a_long_function_s_loop_that_always_calls_is_cold() {
    let hoisted = |padding: usize, callee: &str| {
        let stores = "store volatile i32 0, ptr %p\n".repeat(padding);
        let text = format!(
            "declare void @writes(i32)\ndeclare void @reads(i32) memory(read)\n\
             define void @f(ptr %p, i32 %x) {{\n{stores}br label %loop\nloop:\n%square = mul i32 %x, %x\n\
             call void @{callee}(i32 %square)\n%more = load volatile i1, ptr %p\n\
             br i1 %more, label %loop, label %out\nout:\nret void\n}}"
        );
        optimized(&text, "hoisted").1
    };
    assert_eq!([hoisted(10, "writes"), hoisted(100, "reads"), hoisted(100, "writes")], [1, 1, 0]);
}
