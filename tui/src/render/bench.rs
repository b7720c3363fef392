//! A bench as a ranked table, for the terminal or as Markdown, and as a plot in SVG.

use irmill_daemon::report::bench::{Bench, Contender};
use plotters::coord::Shift;
use plotters::prelude::*;

use super::comparison::content::signed;
use super::table::{self, Table};
use super::text::{head, safe};
use super::units::{counted, grouped, percent, time};
use crate::terminal::FAINT;

const COLUMNS: &[&str] = &[
    ">#",
    "configuration",
    ">time",
    ">95%",
    ">ratio",
    ">p50",
    ">p99",
    ">instructions",
    ">AVX2 loops",
    ">hit rate",
    ">cost",
];
/// People with any kind of colour vision can tell these apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
/// In pixels.
const PLOT_SIZE: (u32, u32) = (720, 400);
const LEGEND_LINE: u32 = 20;

/// `±2.1%`
pub fn margin(contender: &Contender) -> String {
    contender
        .interval
        .map_or("–".into(), |[_, high]| format!("±{:.1}%", percent(high - contender.seconds, contender.seconds)))
}

pub fn quantile(microseconds: Option<f64>) -> String {
    microseconds.map_or("–".into(), |microseconds| time(microseconds / 1e6))
}

fn ranking(bench: &Bench) -> Table {
    let (ranked, mut rank) = (bench.ranked(), 0);
    let row = |(index, one): (usize, &&Contender)| {
        // Those whose times cannot be told apart share a rank.
        if one.interval.zip(ranked[rank].interval).is_none_or(|([low, _], [_, high])| low > high) {
            rank = index;
        }
        let cells = vec![
            (rank + 1).to_string(),
            head(&safe(&one.name), 32),
            time(one.seconds),
            margin(one),
            format!("{:.2}x", percent(one.seconds, ranked[0].seconds) / 100.0),
            quantile(one.p50_microseconds),
            quantile(one.p99_microseconds),
            grouped(one.instructions_out),
            grouped(one.avx2_loops),
            format!("{:.1}%", percent(one.avx2_loops as f64, one.loops as f64)),
            signed(one.cost_change_percent),
        ];
        (None, cells)
    };
    let rounds = counted(ranked.first().map_or(0, |one| one.rounds.len() as u64), "round");
    let title =
        format!("{}, {}, {rounds}", counted(bench.modules, "module"), counted(bench.instructions_in, "instruction"));
    Table { title, columns: COLUMNS, rows: ranked.iter().enumerate().map(row).collect(), left_out: 0 }
}

fn legend(bench: &Bench) -> String {
    let failed = match bench.failed.len() as u64 {
        0 => String::new(),
        failed => format!(" Left out for all: {} that failed.", counted(failed, "module")),
    };
    format!(
        "Processor time from bitcode to bitcode; p50 and p99 per function; cost estimated against the first given.{failed}"
    )
}

pub fn plain(bench: &Bench) -> String {
    format!("{}\n  {FAINT}{}{FAINT:#}\n", table::plain(&ranking(bench)), legend(bench))
}

pub fn markdown(bench: &Bench) -> String {
    format!("## irmill bench\n{}\n{}\n", table::markdown(&ranking(bench)), legend(bench))
}

/// The ends of the axes of compile time, as a logarithm, and of cost.
pub fn bounds(bench: &Bench) -> [[f64; 2]; 2] {
    let around = |values: Vec<f64>, least: f64| {
        let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let room = (0.15 * (high - low)).max(least);
        [low - room, high + room]
    };
    let places = || bench.configurations.iter().map(place);
    [around(places().map(|place| place.0).collect(), 0.05), around(places().map(|place| place.1).collect(), 0.5)]
}

/// A saved bench may hold any numbers, and an axis needs finite ends.
pub fn place(contender: &Contender) -> (f64, f64) {
    (log_seconds(contender.seconds), contender.cost_change_percent.clamp(-100.0, 1e9))
}

fn log_seconds(seconds: f64) -> f64 {
    seconds.clamp(1e-6, 1e9).log10()
}

/// Compile time against the estimated cost of the output.
pub fn svg(bench: &Bench) -> String {
    let (mut text, (width, height)) = (String::new(), PLOT_SIZE);
    let size = (width, height + LEGEND_LINE * bench.configurations.len() as u32);
    plot(bench, SVGBackend::with_string(&mut text, size).into_drawing_area()).expect("drawing into memory");
    text
}

fn plot(bench: &Bench, canvas: DrawingArea<SVGBackend, Shift>) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
    let ([left, right], [bottom, top]) = bounds(bench).into();
    let (font, (above, legend)) = (("sans-serif", 15).into_font(), canvas.split_vertically(PLOT_SIZE.1));
    canvas.fill(&WHITE)?;
    let mut chart = ChartBuilder::on(&above)
        .caption("Estimated cost of the output against compile time; lower left is better", ("sans-serif", 19))
        .margin(20)
        .x_label_area_size(20)
        .y_label_area_size(60)
        .build_cartesian_2d(left..right, bottom..top)?;
    chart
        .configure_mesh()
        .max_light_lines(0)
        .label_style(font.clone())
        .x_label_formatter(&|&seconds| time(10_f64.powf(seconds)))
        .y_label_formatter(&|cost| format!("{cost:+.1}%"))
        .draw()?;
    for (index, one) in bench.configurations.iter().enumerate() {
        let (colour, number, point @ (_, cost)) = (COLOURS[index % COLOURS.len()], index + 1, place(one));
        let interval = one.interval.unwrap_or([one.seconds; 2]).map(|end| (log_seconds(end).clamp(left, right), cost));
        chart.draw_series([PathElement::new(interval, colour.stroke_width(2))])?;
        let label = Text::new(number.to_string(), (6, -18), font.color(&colour));
        chart.draw_series([EmptyElement::at(point) + Circle::new((0, 0), 5, colour.filled()) + label])?;
        let (name, size) = (head(&safe(&one.name), 50), counted(one.instructions_out, "instruction"));
        let line = format!("{number}. {name}: {} {}, {size}", time(one.seconds), margin(one));
        legend.draw_text(&line, &font.color(&colour), (80, LEGEND_LINE as i32 * index as i32))?;
    }
    canvas.present()
}
