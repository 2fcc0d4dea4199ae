//! `ipu lu` and `ipu qr`: their files, reports and failures.

use ndarray::array;

use super::{assert_reported, assert_within, load, load_array, lu_residual, qr_errors};
use crate::workspace::Workspace;

const A: &str = "0 2 1\n4 1 -1\n2 3 5\n";

#[test]
fn lu_writes_its_factors_and_reports_their_residual() {
    let workspace = Workspace::new(&[("a.txt", A)]);
    let a = array![[0.0, 2.0, 1.0], [4.0, 1.0, -1.0], [2.0, 3.0, 5.0]];
    for dtype in ["float", "half"] {
        let report = workspace
            .ok(&format!("lu a.txt --tiles 4 --json --dtype {dtype}"))
            .json();
        let residual = lu_residual(&workspace, &a);
        assert_within("residual", residual, 1e-6);
        assert_reported(&report["residual"], residual);
        let expected = ("<u4".to_owned(), vec![3], vec![1.0, 2.0, 0.0]);
        assert_eq!(load_array(&workspace, "perm.npy"), expected);
    }
}

#[test]
fn qr_takes_tall_and_wide_matrices() {
    let workspace = Workspace::new(&[
        ("tall.txt", "3 1\n4 2\n0 7\n"),
        ("wide.txt", "3 4 0\n1 2 7\n"),
    ]);
    let tall = array![[3.0, 1.0], [4.0, 2.0], [0.0, 7.0]];
    for (name, a) in [("wide.txt", tall.t().to_owned()), ("tall.txt", tall)] {
        let report = workspace.ok(&format!("qr {name} --tiles 4 --json")).json();
        let (residual, orthogonality) = qr_errors(&workspace, &a);
        assert_within("residual", residual, 1e-6);
        assert_within("orthogonality", orthogonality, 1e-6);
        assert_reported(&report["residual"], residual);
        assert_reported(&report["orthogonality"], orthogonality);
    }
}

#[test]
fn the_report_accounts_for_every_cycle() {
    let workspace = Workspace::new(&[]);
    let report = workspace.ok("lu --random 40x30 --tiles 8 --json").json();
    let count = |value: &serde_json::Value| value.as_u64().unwrap();
    let parts = ["compute_cycles", "exchange_cycles", "sync_cycles"].map(|key| count(&report[key]));
    assert_eq!(parts.iter().sum::<u64>(), count(&report["cycles"]));
    let phases = report["phases"].as_array().unwrap().iter();
    assert_eq!(
        phases.map(|phase| count(&phase["cycles"])).sum::<u64>(),
        count(&report["cycles"])
    );
    assert!(count(&report["instructions"]) > 0);

    let text = workspace.ok("lu --random 40x30 --tiles 8");
    assert_eq!(text.err, "", "a pipe gets no progress bar");
    for part in [
        "residual",
        "GHz",
        "lu/panel",
        "Fullest: tile",
        "L.npy (40x40 float)",
    ] {
        assert!(text.out.contains(part), "{part}: {}", text.out);
    }
}

#[test]
fn random_data_depends_on_the_seed_and_not_on_the_threads() {
    let workspace = Workspace::new(&[]);
    let run = |flags| {
        workspace.ok(&format!("qr --random 9x5 --tiles 4 --out new/deep {flags}"));
        load(&workspace, "new/deep/R.npy")
    };
    assert_eq!(run("--threads 1"), run("--threads 3 --seed 0"));
    assert_ne!(run("--seed 1"), run("--seed 2"));
}

#[test]
fn a_zero_pivot_is_a_warning_with_pivoting_and_an_error_without() {
    let workspace = Workspace::new(&[("a.txt", A), ("rank1.txt", "1 2\n2 4\n")]);
    let failed = workspace.fails(
        "lu a.txt --no-pivot --tiles 1 --json",
        1,
        "zero pivot in column 1",
    );
    assert_eq!(failed.json()["zero_pivot"], 0);
    assert_eq!(workspace.names(), ["a.txt", "rank1.txt"]);

    let warning = workspace.ok("lu rank1.txt --tiles 1").err;
    assert!(
        warning.contains("singular: it has a zero pivot in column 2"),
        "{warning}"
    );
    assert_eq!(
        lu_residual(&workspace, &array![[1.0, 2.0], [2.0, 4.0]]),
        0.0
    );
}

#[test]
fn an_overflow_on_the_chip_fails_and_keeps_older_files() {
    let workspace = Workspace::new(&[("a.txt", "1e-30 1e30\n1e30 1\n"), ("L.npy", "")]);
    let failed = workspace.fails("lu a.txt --no-pivot --tiles 1 --json", 1, "overflowed");
    assert!(failed.json()["residual"].is_null());
    assert_eq!(workspace.names(), ["L.npy", "a.txt"]);
    assert_eq!(workspace.read("L.npy"), b"");
}

#[test]
fn wrong_usage_writes_nothing() {
    let workspace = Workspace::new(&[("a.txt", A), ("U.npy/file", ""), ("R.npy", "")]);
    let cases = [
        ("lu a.txt", "cannot write U.npy"),
        ("qr R.npy", "R.npy is an input"),
        ("qr a.txt --out a.txt/below", "not a directory"),
        ("qr absent.mtx", "cannot read absent.mtx"),
        ("qr a.txt --tiles 1473", "1 to 1472 tiles"),
        ("qr --random 500x500 --tiles 1", "does not fit"),
        ("qr --random 225x225 --tiles 1", "does not fit"),
        ("qr --random 0x3", "such as 64x32"),
        ("qr a.txt --random 3x3", "cannot be used with"),
    ];
    for (command, message) in cases {
        workspace.fails(command, 2, message);
    }
    assert_eq!(workspace.names(), ["R.npy", "U.npy", "a.txt"]);
}

#[test]
fn factors_that_are_wrong_for_the_numbers_in_the_file_are_refused() {
    let grown = super::text(
        &(super::growing(60)
            + ndarray::Array::from_shape_fn((60, 60), |(row, column)| {
                f64::from(column == 59) * (row as f64).sin() / 4.0
            })),
    );
    for (command, a, message) in [
        (
            "lu",
            "1 1e-50\n2 3e-50",
            "column 2 of the matrix is below float's range",
        ),
        (
            "qr",
            "1 1e-50\n2 3e-50",
            "column 2 of the matrix is below float's range",
        ),
        (
            "lu",
            "1 1\n1e-50 2e-50",
            "row 2 of the matrix is below float's range",
        ),
        ("lu", "2 2e-38\n1 2e-38", "column 2 of the result"),
        ("qr", "3 2e-38\n4 2e-38", "column 2 of the result"),
        ("lu", grown.as_str(), "growth"),
    ] {
        let workspace = Workspace::new(&[("a.txt", a)]);
        workspace.fails(&format!("{command} a.txt --tiles 2"), 1, message);
        assert_eq!(workspace.names(), ["a.txt"]);
    }
}
