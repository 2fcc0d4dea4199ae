//! `ipu histogram`: bins, columns, missing cells and the chart.

use serde_json::json;

use super::npy;
use crate::workspace::Workspace;

const WEATHER: &str = "\
day,Temp Min,wind,sky
2012-01-01,,3,rain
2012-01-02,-5,1,sun
2012-01-03,0,2,sun
2012-01-04,NA,2,snow
2012-01-05,-7.5,9,rain
2012-01-06,4.9,nan,rain
";

#[test]
fn an_edge_belongs_to_the_bin_above_and_missing_cells_to_none() {
    let workspace = Workspace::new(&[("w.csv", WEATHER)]);
    let cases = [
        ("--column temp_min --levels=-5,0,5", json!([1, 1, 2, 0]), 2),
        (
            "--column 2 --levels -5,0,5 --absolute --dtype half",
            json!([0, 0, 2, 2]),
            2,
        ),
        ("--column WIND --levels=2,2,9", json!([1, 0, 3, 1]), 1),
    ];
    for (flags, counts, missing) in cases {
        let finished = workspace.ok(&format!("histogram w.csv --tiles 2 --json {flags}"));
        assert_eq!(finished.json()["counts"], counts, "{flags}");
        assert_eq!(finished.json()["missing"], missing, "{flags}");
        assert!(
            finished
                .err
                .contains(&format!("{missing} in all, the first at line"))
        );
    }
    assert_eq!(workspace.names(), ["w.csv"]);
}

#[test]
fn every_entry_of_an_array_counts() {
    let sparse = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 1 -4\n2 3 inf\n";
    let workspace = Workspace::new(&[("a.mtx", sparse), ("a.txt", "-4 0 0\n0 0 9\n")]);
    workspace.write("a.npy", npy("|i1", false, "1, 2, 3", &[252, 0, 0, 0, 0, 9]));
    for name in ["a.mtx", "a.txt", "a.npy"] {
        let report = workspace.ok(&format!("histogram {name} --levels=0,1 --tiles 1 --json"));
        assert_eq!(report.json()["counts"], json!([1, 4, 1]), "{name}");
    }
}

#[test]
fn the_chart_has_a_bar_for_each_bin() {
    let workspace = Workspace::new(&[("x.txt", "Depth in m\n-1\n0\n1\n2\n2.25\n")]);
    let text = workspace.ok("histogram x.txt --levels=0,2.5 --tiles 1").out;
    let (short, long) = ("█".repeat(10), "█".repeat(40));
    let chart = format!(
        "        x < 0    1  {short}\n    0 ≤ x < 2.5  4  {long}\n  2.5 ≤ x        0\n  5 counted, 0 missing\n"
    );
    assert!(text.contains(&chart), "{text}");
}

#[test]
fn wrong_levels_and_columns_are_refused() {
    let workspace = Workspace::new(&[("w.csv", WEATHER)]);
    let cases = [
        (
            "--column wind --levels=1,5,3",
            "ascending order, and 3 comes after 5",
        ),
        ("--column wind --levels=1e999", "it overflows double"),
        ("--column wind --levels=1,nan", "expected numbers"),
        (
            "--column wind --levels=1e5 --dtype half",
            "the level 1e5 overflows half",
        ),
        (
            "--levels=1",
            "choose a column with --column: `Temp Min`, `wind`",
        ),
        (
            "--column rain --levels=1",
            "there is no column `rain`; it has `day`, ",
        ),
        (
            "--column sky --levels=1",
            "line 2: in column `sky`, `rain` is not a number",
        ),
    ];
    for (flags, message) in cases {
        workspace.fails(&format!("histogram w.csv {flags}"), 2, message);
    }
}
