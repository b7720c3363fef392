//! The vectorizer's figures as tables: why candidates were missed and where, and hit rates down to each candidate.

use std::collections::HashMap;

use irmill_daemon::report::hits::{Candidate, Hits, Kind, Rate};
use irmill_daemon::report::{Name, Report};

use super::lists::{largest, rows};
use crate::dashboard::widgets::table::Kind::{Bar, Number, Path, Text, Word};
use crate::dashboard::widgets::table::{Cell, Column, Table, column};
use crate::dashboard::widgets::theme::{FAINT, GOOD, PLAIN, WARNING};
use crate::render::text::Demangler;
use crate::render::units::{counted, percent, rounded};

/// One reason why candidates of one kind were missed.
struct Missed<'r> {
    kind: Kind,
    hits: &'r Hits,
    reason: &'r Name,
    count: u64,
}

fn missed(report: &Report) -> impl Iterator<Item = Missed<'_>> {
    [(Kind::Loop, &report.loops), (Kind::Seed, &report.seeds)]
        .into_iter()
        .flat_map(|(kind, hits)| hits.missed.iter().map(move |(reason, &count)| Missed { kind, hits, reason, count }))
}

pub fn reasons(report: &Report) -> Table {
    const COLUMNS: &[Column] = &[
        column("kind", Word),
        column("reason", Text),
        column("missed", Number),
        column("share", Number).needing(70),
        column("", Bar).needing(70),
    ];
    let most = largest(missed(report).map(|missed| missed.count as f64));
    let rows = rows(missed(report), |Missed { kind, hits, reason, count }| {
        let kind = if kind == Kind::Loop { "loops" } else { "seeds" };
        let share = Cell::percent(percent(count as f64, hits.candidates as f64));
        let bar = Cell::bar(count as f64, most).styled(WARNING);
        (format!("{kind} {reason}"), vec![Cell::text(kind), Cell::text(reason), Cell::count(count), share, bar])
    });
    let when_empty = "No candidate for vectorization has been missed.";
    Table { title: "Missed vectorization".into(), columns: COLUMNS, order: 2, rows, when_empty }
}

/// The candidates of one place in the source, which inlining has copied. It shows the heaviest of them.
#[derive(Clone, Copy)]
pub struct Site<'r> {
    pub module: &'r str,
    pub function: &'r str,
    pub candidate: &'r Candidate,
    copies: u64,
    weight: u64,
}

/// `reason` is the index of a row of [`reasons`].
pub fn sites(report: &Report, reason: Option<usize>) -> Vec<Site<'_>> {
    let wanted = reason.and_then(|index| missed(report).nth(index)).map(|missed| (missed.kind, Some(missed.reason)));
    let (mut sites, mut known) = (Vec::<Site>::new(), HashMap::new());
    for (module, rate) in &report.hit_rates.modules {
        for (function, candidate) in
            rate.candidates().filter(|(_, one)| wanted == Some((one.kind, one.missed.as_ref())))
        {
            let site = Site { module, function: &function.function, candidate, copies: 1, weight: candidate.weight };
            // Two projects may each have a file of one name.
            let place =
                (module.split_once('/').map(|(project, _)| project), &candidate.file, candidate.line, candidate.column);
            let at = if candidate.line == 0 { sites.len() } else { *known.entry(place).or_insert(sites.len()) };
            match sites.get_mut(at) {
                None => sites.push(site),
                Some(first) => {
                    let heaviest = if candidate.weight > first.candidate.weight { site } else { *first };
                    *first =
                        Site { copies: first.copies + 1, weight: first.weight.saturating_add(site.weight), ..heaviest };
                }
            }
        }
    }
    sites
}

fn source(candidate: &Candidate) -> Cell {
    match candidate.line {
        0 => Cell::text("no line").styled(FAINT),
        line => Cell::text(&format!("{}:{line}", candidate.file)),
    }
}

pub fn places(report: &Report, reason: Option<usize>, names: &mut Demangler) -> Table {
    const COLUMNS: &[Column] = &[
        column("function", Text),
        column("source", Path),
        column("module", Path).needing(100),
        column("copies", Number).needing(60),
        column("weight", Number),
    ];
    let sites = sites(report, reason);
    let listed: u64 = sites.iter().map(|site| site.copies).sum();
    let rows = rows(sites.into_iter().enumerate(), |(index, Site { module, function, candidate, copies, weight })| {
        let mut cells = vec![Cell::text(names.name(function)), source(candidate), Cell::text(module).styled(FAINT)];
        cells.extend([Cell::count(copies), Cell::number(weight as f64, rounded(weight))]);
        (format!("{module} {function} {index}"), cells)
    });
    let title = reason.and_then(|index| missed(report).nth(index)).map_or("Places".into(), |missed| {
        let first = if listed < missed.count { "first " } else { "" };
        format!("{}: {first}{}", missed.reason, counted(rows.len() as u64, "place"))
    });
    Table { title, columns: COLUMNS, order: 4, rows, when_empty: "No place is known." }
}

/// A part of the corpus that has a hit rate.
enum Part<'r> {
    Project(&'r str, Rate),
    Module(&'r str, Rate),
}

fn parts(report: &Report) -> impl Iterator<Item = Part<'_>> {
    let projects = report.hit_rates.projects.iter().map(|(name, &rate)| Part::Project(name, rate));
    projects.chain(report.hit_rates.modules.iter().map(|(name, module)| Part::Module(name, module.rate)))
}

const RATE_COLUMNS: &[Column] = &[
    column("of", Word).needing(60),
    column("name", Text),
    column("loops", Number),
    column("AVX2", Number),
    column("seeds", Number).needing(70),
    column("AVX2", Number).needing(70),
    column("narrower", Number).needing(100),
    column("hit rate", Number),
    column("", Bar).needing(100),
];

fn rate_cells(level: &str, name: &str, rate: Rate) -> Vec<Cell> {
    let (Rate { loops, seeds }, both) = (rate, rate.both());
    let counts =
        [loops.candidates, loops.avx2, seeds.candidates, seeds.avx2, both.vectorized.saturating_sub(both.avx2)];
    let mut cells = vec![Cell::text(level).styled(FAINT), Cell::text(name)];
    cells.extend(counts.map(Cell::count));
    let [hits, all] = [both.avx2, both.candidates].map(|count| count as f64);
    cells.push(Cell::percent(percent(hits, all)).styled(if both.avx2 > 0 { GOOD } else { PLAIN }));
    cells.push(Cell::bar(hits, all).styled(GOOD));
    cells
}

pub fn rates(report: &Report) -> Table {
    let rows = rows(parts(report), |part| match part {
        Part::Project(name, rate) => (format!("{name}/"), rate_cells("project", name, rate)),
        Part::Module(name, rate) => (name.to_owned(), rate_cells("module", name, rate)),
    });
    let title = match &report.hit_rates.listed_until {
        Some(until) => format!("AVX2 hit rates; modules before {until}"),
        None => "AVX2 hit rates".into(),
    };
    Table { title, columns: RATE_COLUMNS, order: 2, rows, when_empty: "The vectorizer has met no candidate." }
}

/// `part` is the index of a row of [`rates`].
pub fn functions(report: &Report, part: Option<usize>, names: &mut Demangler) -> Table {
    let part = part.and_then(|index| parts(report).nth(index));
    let modules = report.hit_rates.modules.iter().filter(|(module, _)| match part {
        Some(Part::Project(name, _)) => module.split_once('/').is_some_and(|(project, _)| project == name),
        Some(Part::Module(name, _)) => *module == name,
        None => false,
    });
    let functions = modules.flat_map(|(module, rate)| rate.functions.iter().map(move |function| (module, function)));
    let rows = rows(functions, |(module, function)| {
        (
            format!("{module} {}", function.function),
            rate_cells("function", names.name(&function.function), function.rate),
        )
    });
    let title = match part {
        Some(Part::Project(name, _) | Part::Module(name, _)) => format!("Functions of {name}"),
        None => "Functions".into(),
    };
    Table { title, columns: RATE_COLUMNS, order: 2, rows, when_empty: "No function is listed." }
}
