//! What the dashboard shows of the series and benches on the shelf. It reads them itself, so it needs no daemon.

use std::rc::Rc;
use std::time::SystemTime;

use irmill_daemon::report::bench::Bench;
use irmill_daemon::series::{Point, Shelf, Step, find_steps};

use super::keys::cycled;
use super::views::trends;
use super::widgets::table::Table;

#[derive(Default)]
pub struct Shelved {
    pub shelf: Option<Shelf>,
    pub series_names: Vec<String>,
    pub trend: Option<Trend>,
    pub bench_names: Vec<String>,
    /// With its name on the shelf, which one from a file lacks.
    pub bench: Option<(Option<String>, Bench)>,
}

pub struct Trend {
    pub name: String,
    pub points: Vec<Point>,
    pub steps: Vec<Step>,
    /// Made once, since it may be long.
    pub table: Rc<Table>,
    /// The id of the point that others are compared with.
    pub marked: Option<String>,
    stamp: Option<(u64, SystemTime)>,
}

impl Trend {
    pub fn new(name: String, points: Vec<Point>) -> Self {
        let steps = find_steps(&points);
        Self { table: Rc::new(trends::table(&points, &steps)), name, points, steps, marked: None, stamp: None }
    }

    pub fn marked_position(&self) -> Option<usize> {
        self.points.iter().position(|point| Some(&point.id) == self.marked.as_ref())
    }
}

impl Shelved {
    /// Goes on by `steps` series, at first from the one that changed last, and reads it if need be. Tells whether it
    /// has.
    pub fn cycle_series(&mut self, steps: isize) -> Result<bool, String> {
        let Some(shelf) = &self.shelf else { return Ok(false) };
        self.series_names = shelf.names().map_err(|failure| failure.to_string())?;
        let latest = || self.series_names.iter().max_by_key(|name| shelf.stamp(name).map(|(_, time)| time)).cloned();
        let next = self.trend.as_ref().and_then(|trend| cycled(&self.series_names, &trend.name, steps));
        let Some(name) = next.cloned().or_else(latest) else {
            return Ok(self.trend.take().is_some());
        };
        let stamp = shelf.stamp(&name);
        if self.trend.as_ref().is_some_and(|trend| (&trend.name, trend.stamp) == (&name, stamp)) {
            return Ok(false);
        }
        let points = shelf.read(&name).map_err(|failure| failure.to_string())?.points;
        self.trend =
            Some(Trend { stamp, marked: self.trend.take().and_then(|trend| trend.marked), ..Trend::new(name, points) });
        Ok(true)
    }

    /// The same for benches. One that has just ended comes to the front.
    pub fn cycle_bench(&mut self, steps: isize) -> Result<bool, String> {
        let Some(shelf) = self.shelf.as_ref().filter(|_| !matches!(self.bench, Some((None, _)))) else {
            return Ok(false);
        };
        let (names, current) = (shelf.bench_names(), self.bench.as_ref().and_then(|(name, _)| name.as_ref()));
        let next = current.filter(|_| names == self.bench_names).and_then(|name| cycled(&names, name, steps));
        let name = next.or(names.last()).cloned();
        self.bench_names = names;
        let Some(name) = name.filter(|name| Some(name) != current) else { return Ok(false) };
        let bench = shelf.bench(&name);
        self.bench = Some((Some(name), bench.as_ref().cloned().unwrap_or_default()));
        bench.map(|_| true).map_err(|failure| failure.to_string())
    }
}
