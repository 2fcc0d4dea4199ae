//! `ipu solve` by each method, against solutions that are known beforehand.

use ndarray::array;

use super::{Matrix, assert_within, load, load_array, norm, npy, text};
use crate::workspace::Workspace;

#[track_caller]
fn assert_solves(a: &Matrix, b: &Matrix, flags: &str, x: &Matrix, limit: f64) -> serde_json::Value {
    let workspace = Workspace::new(&[("a.txt", &text(a)), ("b.txt", &text(b))]);
    let report = workspace
        .ok(&format!("solve a.txt b.txt --tiles 4 --json{flags}"))
        .json();
    let found = load(&workspace, "X.npy");
    assert_eq!(found.dim(), x.dim());
    assert_within(flags, norm(&(found - x)) / norm(x), limit);
    assert_within("residual", report["residual"].as_f64().unwrap(), limit);
    report
}

#[test]
fn a_square_system_is_solved_by_lu_on_either_side() {
    let a = array![[0.0, 2.0, 1.0], [4.0, 1.0, -1.0], [2.0, 3.0, 5.0]];
    let x = array![[1.0, -2.0], [3.0, 0.5], [2.0, 4.0]];
    assert_eq!(assert_solves(&a, &a.dot(&x), "", &x, 1e-6)["method"], "lu");
    assert_solves(&a, &a.dot(&x), " --dtype half", &x, 1e-6);
    let x = x.reversed_axes();
    assert_solves(&a, &x.dot(&a), " --right", &x, 1e-6);
    // Rows in very different units are not a sign of singularity.
    let (a, x) = (array![[1e12, 2e12], [3e-12, 1e-12]], array![[1.0], [2.0]]);
    assert_solves(&a, &a.dot(&x), "", &x, 1e-6);
}

#[test]
fn a_tall_system_gets_its_least_squares_solution() {
    // The line through (1, 6), (2, 5), (3, 7) and (4, 10) is 3.5 + 1.4 t, and misses by √4.2.
    let a = array![[1.0, 1.0], [1.0, 2.0], [1.0, 3.0], [1.0, 4.0]];
    let (b, x) = (array![[6.0], [5.0], [7.0], [10.0]], array![[3.5], [1.4]]);
    let misfit = assert_solves(&a, &b, "", &x, 1e-6)["misfit"]
        .as_f64()
        .unwrap();
    assert_within("misfit", (misfit - (4.2_f64 / 210.0).sqrt()).abs(), 1e-6);
    let [a, b, x] = [a, b, x].map(Matrix::reversed_axes);
    assert_solves(&a, &b, " --right", &x, 1e-6);
}

#[test]
fn a_triangle_ignores_the_entries_that_it_does_not_use() {
    let full = array![[2.0, 3.0, -1.0], [1.0, 4.0, 2.0], [-3.0, 5.0, 8.0]];
    let x = array![[1.0, -2.0, 0.0], [3.0, 0.5, 1.0], [2.0, 4.0, -1.0]];
    for case in 0..16 {
        let [lower, right, unit, half] = [1, 2, 4, 8].map(|bit| case & bit != 0);
        let masked = |outside, diagonal| {
            Matrix::from_shape_fn((3, 3), |(row, column)| match row == column {
                true if unit => diagonal,
                false if (row > column) != lower => outside,
                _ => full[(row, column)],
            })
        };
        let b = if right {
            x.dot(&masked(0.0, 1.0))
        } else {
            masked(0.0, 1.0).dot(&x)
        };
        let flags = [
            (lower, " --lower"),
            (!lower, " --upper"),
            (right, " --right"),
            (unit, " --unit-diagonal"),
            (half, " --dtype half"),
        ];
        let flags = String::from_iter(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        assert_solves(
            &masked(f64::NAN, f64::NAN),
            &b,
            &flags,
            &x,
            if half { 1e-3 } else { 1e-6 },
        );
    }
}

#[test]
fn a_vector_gives_a_vector() {
    let workspace = Workspace::new(&[("a.txt", "2 0\n1 4\n")]);
    workspace.write("b.npy", npy("|u1", false, "2,", &[6, 8]));
    for (flags, x) in [
        ("", [3.0, 1.25]),
        (" --right", [2.0, 2.0]),
        (" --right --lower", [2.0, 2.0]),
    ] {
        workspace.ok(&format!("solve a.txt b.npy --tiles 1{flags}"));
        assert_eq!(
            load_array(&workspace, "X.npy"),
            ("<f4".into(), vec![2], x.into())
        );
    }
}

#[test]
fn random_systems_are_solved_by_every_method() {
    for flags in [
        "70x70",
        "70x70 --upper --unit-diagonal",
        "70x20",
        "20x70 --right",
    ] {
        let command = format!("solve --tiles 16 --json --random {flags}");
        let report = Workspace::new(&[]).ok(&command).json();
        assert_within(flags, report["residual"].as_f64().unwrap(), 1e-6);
    }
}

#[test]
fn a_system_without_one_solution_fails_and_writes_nothing() {
    let cases = [
        (
            "1 2 3\n2 4 6\n0 0 1",
            "",
            1,
            "singular: it has a zero pivot in column 2",
        ),
        (
            ".1 .2 .3\n.4 .5 .6\n.7 .8 .9",
            "",
            1,
            "the matrix is singular",
        ),
        (
            "1 0 0\n2 0 0\n3 4 5",
            " --lower",
            1,
            "its diagonal has a zero in row 2",
        ),
        ("1 0\n2 0\n3 0", "", 1, "rank-deficient"),
        (".1 .3\n.7 2.1\n1.1 3.3", "", 1, "rank-deficient"),
        ("1e-30 0 0\n1e30 1 0\n1 1 1", " --lower", 1, "overflowed"),
        (
            "1 0 0\n0 1 0\n0 0 1e-5",
            " --lower --dtype half",
            1,
            "overflow",
        ),
        (
            "1 2 3 4\n5 6 7 8\n9 1 2 3",
            "",
            2,
            "more unknowns than equations",
        ),
        ("1 2\n3 4\n5 6", " --upper", 2, "a triangle must be square"),
        ("1 2\n3 4", "", 2, "B needs 2 rows, and it is 3x1"),
        ("1", " --unit-diagonal", 2, "--lower"),
        ("1", " --lower --upper", 2, "cannot be used with"),
    ];
    for (a, flags, status, message) in cases {
        let workspace = Workspace::new(&[("a.txt", a), ("b.txt", "1\n2\n4\n")]);
        let command = format!("solve a.txt b.txt --tiles 2 --json{flags}");
        let failed = workspace.fails(&command, status, message);
        assert!(status == 2 || failed.json()["error"].is_string());
        assert_eq!(workspace.names(), ["a.txt", "b.txt"]);
    }
}

#[test]
fn the_forward_error_is_against_the_numbers_in_the_file() {
    // Half cannot tell the rows apart, and float keeps two digits of their difference.
    let (a, x) = (array![[1.0, 1.0], [1.0, 1.00001]], array![[1.0], [1.0]]);
    for flags in ["", " --dtype half"] {
        let report = assert_solves(&a, &a.dot(&x), flags, &x, 1e-6);
        assert_within("estimate", report["forward_error"].as_f64().unwrap(), 1e-6);
    }
    let third = array![[1.0 / 3.0]];
    let report = assert_solves(
        &array![[3.0]],
        &array![[1.0]],
        " --lower --dtype half",
        &third,
        1e-3,
    );
    super::assert_reported(&report["forward_error"], 1.0 / 4096.0);
}

#[test]
fn growth_in_lu_is_named_and_avoided() {
    let a = super::growing(100);
    let x = Matrix::from_shape_fn((100, 1), |(row, _)| (row as f64).sin());
    let report = assert_solves(&a, &a.dot(&x), "", &x, 1e-6);
    assert!(
        report["warnings"][0]
            .as_str()
            .unwrap()
            .contains("growth of 6e29")
    );
}

#[test]
fn a_solution_below_the_range_of_float_is_refused() {
    let workspace = Workspace::new(&[("a.txt", "2e30 1e30\n1e30 3e30"), ("b.txt", "1e-30\n1e-30")]);
    let failed = workspace.fails(
        "solve a.txt b.txt --tiles 1 --json",
        1,
        "below float's range",
    );
    assert!(failed.json()["forward_error"].is_null());
    assert_eq!(workspace.names(), ["a.txt", "b.txt"]);
}

#[test]
fn a_vast_system_is_refused_with_a_size_that_fits() {
    let workspace = Workspace::new(&[]);
    for (arguments, cure) in [
        ("20000x20000", "it fits with an A of "),
        ("2000x2000 --tiles 16", "it fits with more --tiles"),
        ("2000000x2", "there is room for about "),
    ] {
        workspace.fails(&format!("solve --random {arguments}"), 2, cure);
    }
}
