//! The table of interfaces has a figure in each cell. No figure is judged.

mod common;

#[test]
fn the_sample_fills_the_table() {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpora/sample");
    let table =
        common::bench(&["interfaces", sample, "formats", "archives", "pipelines", "tracking", "builds", "passes"]);
    let rows = Vec::from_iter(table.lines().map(|row| Vec::from_iter(row.split('|').map(str::trim))));
    assert_eq!(rows[0][3..], ["Large", "Small, `-g`", "Large, `-g`", ""], "{table}");
    let row = |start: &str| {
        rows.iter().find(|row| row[1].starts_with(start)).unwrap_or_else(|| panic!("no row {start} in\n{table}"))
    };
    for name in
        ["Reading text", "`pack`", "`-O2` from files", "`check`", "`bench`", "`history`", "`sroa`", "`loop-vectorize`"]
    {
        assert!(row(name)[3..6].iter().all(|cell| cell.contains(" ms")), "{table}");
    }
    assert!(["`capture`", "`build`"].iter().all(|name| row(name)[3].contains(" ms")), "{table}");
}
