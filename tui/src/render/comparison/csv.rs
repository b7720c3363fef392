//! The changed functions of a comparison as CSV, worst first.

use irmill_daemon::compare::Comparison;

use crate::render::table::csv_text;
use crate::render::text::Demangler;

const COLUMNS: &str = "module,function,demangled,change,blame,through,edit,instructions_base,instructions_new,\
                       cost_base,cost_new,cost_change_percent,loops_lost,loops_won";

pub fn render(comparison: &Comparison) -> String {
    let (mut writer, mut names) = (csv::Writer::from_writer(Vec::new()), Demangler::default());
    let mut write = |cells: Vec<String>| writer.write_record(cells).expect("rows of one length, into memory");
    write(COLUMNS.split(',').map(String::from).collect());
    for one in &comparison.functions {
        let (name, through) = (names.name(&one.function), one.through.as_deref().unwrap_or_default());
        let texts = [&one.module, &one.function, name, one.change.name(), &one.blame, through, &one.edit].map(csv_text);
        let costs = [Some(one.cost[0]), Some(one.cost[1]), one.cost_change_percent()];
        let costs = costs.map(|cost| cost.map(|cost| format!("{cost:.2}")).unwrap_or_default());
        let [sizes, loops] =
            [one.instructions, [one.loops_lost, one.loops_won]].map(|pair| pair.map(|count| count.to_string()));
        write([&texts[..], &sizes, &costs, &loops].concat());
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes it")).into_owned()
}
