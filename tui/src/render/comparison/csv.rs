//! The changed functions of a comparison as CSV, worst first.

use irmill_daemon::compare::{Comparison, FunctionChange};

use crate::render::table::{self, csv_text};
use crate::render::text::Demangler;

const COLUMNS: &str = "module,function,demangled,change,blame,through,edit,instructions_base,instructions_new,\
                       cost_base,cost_new,cost_change_percent,loops_lost,loops_won";

pub fn render(comparison: &Comparison) -> String {
    let mut names = Demangler::default();
    let row = |one: &FunctionChange| {
        let (name, through) = (names.name(&one.function), one.through.as_deref().unwrap_or_default());
        let texts = [&one.module, &one.function, name, one.change.name(), &one.blame, through, &one.edit].map(csv_text);
        let costs = [Some(one.cost[0]), Some(one.cost[1]), one.cost_change_percent()];
        let costs = costs.map(|cost| cost.map(|cost| format!("{cost:.2}")).unwrap_or_default());
        let [sizes, loops] =
            [one.instructions, [one.loops_lost, one.loops_won]].map(|pair| pair.map(|count| count.to_string()));
        [&texts[..], &sizes, &costs, &loops].concat()
    };
    table::csv(COLUMNS, comparison.functions.iter().map(row))
}
