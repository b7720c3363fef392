//! Draws the speed-ups in the tables that `peer` printed, as an SVG with one panel for each pipeline.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::peer::SPEED_UPS;

/// The background is clear, so each colour must stand out from both white and black.
const INK: RGBColor = RGBColor(0x7d, 0x85, 0x90);
const BARS: [RGBColor; 2] = [RGBColor(0x2f, 0x81, 0xf7), RGBColor(0xd9, 0x82, 0x2b)];
/// In pixels.
const NAMES_WIDTH: i32 = 170;
const PANEL_WIDTH: i32 = 300;
const ROW_HEIGHT: i32 = 24;
const TOP: i32 = 30;
const BOTTOM: i32 = 50;

#[derive(clap::Args)]
pub struct Options {
    /// A Markdown page with tables of `peer`
    page: PathBuf,
    /// The SVG to write
    #[arg(short)]
    output: PathBuf,
}

#[derive(Debug, PartialEq)]
struct Figure<'a> {
    pipeline: &'a str,
    project: &'a str,
    /// From an archive, and from files.
    speed_ups: [f64; 2],
}

pub fn draw(options: &Options) -> Result<()> {
    let page = fs::read_to_string(&options.page).with_context(|| options.page.display().to_string())?;
    let figures = read_figures(&page);
    ensure!(!figures.is_empty(), "{} holds no table of `peer`", options.page.display());
    let pipelines = distinct(figures.iter().map(|figure| figure.pipeline));
    let projects = distinct(figures.iter().map(|figure| figure.project));
    let most = figures.iter().flat_map(|figure| figure.speed_ups).fold(0.0, f64::max);

    let (width, bottom) =
        (NAMES_WIDTH + PANEL_WIDTH * pipelines.len() as i32, TOP + ROW_HEIGHT * projects.len() as i32);
    let canvas = SVGBackend::new(&options.output, (width as u32, (bottom + BOTTOM) as u32)).into_drawing_area();
    for (row, project) in (0..).zip(&projects) {
        canvas.draw_text(project, &style(HPos::Right), (NAMES_WIDTH - 10, TOP + ROW_HEIGHT * row + ROW_HEIGHT / 2))?;
    }
    for (column, pipeline) in (0..).zip(pipelines) {
        let panel = canvas.clone().shrink((NAMES_WIDTH + PANEL_WIDTH * column, 0), (PANEL_WIDTH, bottom + BOTTOM / 2));
        let of = |project| figures.iter().find(|figure| (figure.pipeline, figure.project) == (pipeline, project));
        draw_panel(&panel, pipeline, &Vec::from_iter(projects.iter().map(|&project| of(project))), most)?;
    }
    for (index, (label, colour)) in (0..).zip(SPEED_UPS.iter().zip(BARS)) {
        let (x, y) = (NAMES_WIDTH + 130 * index, bottom + BOTTOM - 12);
        canvas.draw(&Rectangle::new([(x, y - 4), (x + 16, y + 4)], colour.filled()))?;
        canvas.draw_text(label, &style(HPos::Left), (x + 22, y))?;
    }
    Ok(canvas.present()?)
}

fn style(anchor: HPos) -> TextStyle<'static> {
    ("sans-serif", 16).into_font().color(&INK).pos(Pos::new(anchor, VPos::Center))
}

fn draw_panel(panel: &DrawingArea<SVGBackend, Shift>, name: &str, rows: &[Option<&Figure>], most: f64) -> Result<()> {
    panel.draw_text(&format!("{name}: times as fast as opt-22"), &style(HPos::Left), (0, TOP / 2))?;
    let mut chart = ChartBuilder::on(panel)
        .margin_top(TOP)
        .margin_right(24)
        .x_label_area_size(BOTTOM / 2)
        .build_cartesian_2d(0.0..most * 1.02, rows.len() as f64..0.0)?;
    chart
        .configure_mesh()
        .disable_y_mesh()
        .x_labels(7)
        .x_label_formatter(&|times| format!("{times:.0}"))
        .label_style(style(HPos::Center))
        .axis_style(INK)
        .bold_line_style(INK.mix(0.35))
        .max_light_lines(0)
        .draw()?;
    for (row, figure) in rows.iter().enumerate().filter_map(|(row, figure)| Some((row as f64, (*figure)?))) {
        let bars = [row + 0.15, row + 0.5].into_iter().zip(figure.speed_ups).zip(BARS);
        chart.draw_series(
            bars.map(|((y, times), colour)| Rectangle::new([(0.0, y), (times, y + 0.35)], colour.filled())),
        )?;
    }
    Ok(())
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    names.filter(|&name| seen.insert(name)).collect()
}

/// A table's last row is in bold, and so holds no numbers.
fn read_figures(page: &str) -> Vec<Figure<'_>> {
    let (mut figures, mut pipeline) = (Vec::new(), None);
    for line in page.lines() {
        let ["", name, archive, files, ..] = Vec::from_iter(line.split('|').map(str::trim))[..] else {
            pipeline = None;
            continue;
        };
        let numbers = [archive, files].map(|cell| cell.strip_suffix('x')?.parse().ok());
        if [archive, files] == SPEED_UPS[..2] {
            pipeline = Some(name.trim_matches('`'));
        } else if let (Some(pipeline), [Some(archive), Some(files)]) = (pipeline, numbers) {
            figures.push(Figure { pipeline, project: name, speed_ups: [archive, files] });
        }
    }
    figures
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_projects_in_tables_of_peer_are_read() {
        let page = "| `-O2` | From archive | From files |\n|---|--:|--:|\n| lua | 12.5x | 9.0x |\n\
                    | **All** | **12.5x** | **9.0x** |\n\n| Over | Mean | Least |\n| gcc | 1.7x | 0.6x |\n";
        assert_eq!(read_figures(page), [Figure { pipeline: "-O2", project: "lua", speed_ups: [12.5, 9.0] }]);
    }
}
