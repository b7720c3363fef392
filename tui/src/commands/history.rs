//! `irmill history`: the series, or one of them with its steps.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::series::{Mover, Point, Shelf, Step, find_steps, movers};
use irmill_daemon::{Failure, read_json};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Outcome;
use crate::render::history::{self, LISTED_STEPS};
use crate::render::text::safe;
use crate::render::units::counted;
use crate::terminal;

/// List the series that `run --series` records, or show where one has moved
#[derive(clap::Args)]
pub struct Args {
    /// [default: list them all]
    series: Option<String>,
    /// Print the points and steps as JSON
    #[arg(long, group = "action")]
    json: bool,
    /// Print the points as CSV
    #[arg(long, group = "action", requires = "series")]
    csv: bool,
    /// Print the JSON with each point's projects, passes and functions, for --import
    #[arg(long, group = "action", requires = "series")]
    export: bool,
    /// Add the points that --export or --json has printed; `-` is standard input
    #[arg(long, value_name = "FILE", group = "action", requires = "series")]
    import: Option<PathBuf>,
    /// Remove the points with this label or id
    #[arg(long, value_name = "LABEL", group = "action", requires = "series")]
    remove: Option<String>,
    /// Remove the whole series
    #[arg(long, group = "action", requires = "series")]
    remove_all: bool,
    /// Exit with 1 if the latest point makes or confirms a step for the worse
    #[arg(long, requires = "series", conflicts_with_all = ["import", "remove", "remove_all"])]
    check: bool,
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    step: &'a Step,
    movers: &'a [Mover],
}

pub fn run(args: &Args) -> Outcome {
    let shelf = Shelf::from_environment()?;
    let Some(name) = &args.series else { return list(&shelf, args.json).map(|()| ExitCode::SUCCESS) };
    if let Some(path) = &args.import {
        return import(&shelf, name, path).map(|()| ExitCode::SUCCESS);
    }
    if shelf.stamp(name).is_none() {
        return Err(Failure::new(format!("there is no series `{}`; `irmill history` lists them", safe(name))));
    }
    let mut points = read(&shelf, name)?;
    if args.remove_all || args.remove.is_some() {
        return remove(&shelf, name, &points, args.remove.as_ref()).map(|()| ExitCode::SUCCESS);
    }
    let steps = find_steps(&points);
    let has_failed = steps.iter().any(|step| step.is_worse && step.confirmed_by + 1 == points.len());
    let explain = |step: &Step| {
        let sides = [step.point - 1, step.point].map(|position| shelf.details(name, &points[position]));
        sides[0].as_ref().zip(sides[1].as_ref()).map_or(Vec::new(), |sides| movers(sides.into(), step.metric))
    };
    let latest = steps.len().saturating_sub(if args.csv { 0 } else { LISTED_STEPS });
    let movers: Vec<_> = steps[latest..].iter().map(explain).collect();
    if args.export {
        points.iter_mut().for_each(|point| point.details = shelf.details(name, point).map(Box::new));
    }
    terminal::show(&if args.json || args.export {
        let movers = std::iter::repeat_n(&[][..], latest).chain(movers.iter().map(Vec::as_slice));
        let steps: Vec<_> = steps.iter().zip(movers).map(|(step, movers)| Explained { step, movers }).collect();
        let changes = points.windows(2).filter(|pair| pair[0].corpus != pair[1].corpus).map(|pair| &pair[1].label);
        let all = json!({"series": name, "points": points, "steps": steps, "corpus_changes": Vec::from_iter(changes)});
        if args.export { format!("{all}\n") } else { terminal::json(&all) }
    } else if args.csv {
        history::csv(&points, &steps)
    } else {
        history::plain(name, &points, &steps, &movers)
    })?;
    Ok(ExitCode::from(u8::from(args.check && has_failed)))
}

fn read(shelf: &Shelf, name: &str) -> Result<Vec<Point>, Failure> {
    let series = shelf.read(name)?;
    if series.unreadable > 0 {
        let lines = counted(series.unreadable as u64, "record");
        terminal::tell(&format!("note: left out of `{}`: {lines}, damaged or of a later irmill\n", safe(name)));
    }
    Ok(series.points)
}

fn list(shelf: &Shelf, json: bool) -> Result<(), Failure> {
    let one = |name: String| {
        read(shelf, &name)
            .map(|points| (find_steps(&points).len(), points))
            .map(|(steps, points)| (name, points, steps))
    };
    let all = shelf.names()?.into_iter().map(one).collect::<Result<Vec<_>, _>>()?;
    let rows = all.iter().map(
        |(name, points, steps)| json!({"name": name, "points": points.len(), "steps": steps, "latest": points.last()}),
    );
    terminal::show(&if json { terminal::json(&json!({"series": Vec::from_iter(rows)})) } else { history::list(&all) })
}

fn import(shelf: &Shelf, name: &str, path: &Path) -> Result<(), Failure> {
    #[derive(Deserialize)]
    struct Exported {
        points: Vec<Point>,
    }
    let Exported { points } = read_json(path, "an exported series")?;
    let count = counted(points.len() as u64, "point");
    shelf.add(name, points)?;
    terminal::tell(&format!("Imported {count} into `{}`\n", safe(name)));
    Ok(())
}

fn remove(shelf: &Shelf, name: &str, points: &[Point], label: Option<&String>) -> Result<(), Failure> {
    let doomed: Vec<_> =
        points.iter().filter(|point| label.is_none_or(|label| [&point.label, &point.id].contains(&label))).collect();
    match label {
        None => shelf.remove_series(name)?,
        Some(label) if doomed.is_empty() => {
            return Err(Failure::new(format!("no point has the label or id `{}`", safe(label))));
        }
        Some(_) => shelf.remove(name, &doomed)?,
    }
    terminal::tell(&format!("Removed {} of `{}`\n", counted(doomed.len() as u64, "point"), safe(name)));
    Ok(())
}
