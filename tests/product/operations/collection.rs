//! Real matrices and weather data, against the figures of LAPACK and NumPy. `IPU_SHARED` names the
//! directory whose `data` holds them.

use std::collections::HashMap;
use std::fs;

use super::{Matrix, assert_reported, assert_within, load, lu_residual, norm, qr_errors};
use crate::workspace::Workspace;

type Record = HashMap<String, String>;

fn contents(name: &str) -> String {
    let root = std::env::var("IPU_SHARED").expect("IPU_SHARED is not set");
    fs::read_to_string(format!("{root}/data/{name}")).unwrap()
}

fn records(name: &str) -> Vec<Record> {
    let text = contents(name);
    let mut rows = text.lines().map(|line| line.split('\t').map(str::to_owned));
    let names = rows.next().unwrap();
    rows.map(|row| names.clone().zip(row).collect()).collect()
}

fn figure(record: &Record, key: &str) -> f64 {
    record[key].parse().unwrap()
}

fn limit(record: &Record, key: &str) -> f64 {
    (10.0 * figure(record, key)).max(1e-6)
}

/// A well-formed Matrix Market file rounded to float, read without the product's parser.
fn matrix(name: &str) -> Matrix {
    let text = contents(name);
    let banner = text.lines().next().unwrap();
    let mut lines = (text.lines().filter(|line| !line.starts_with('%'))).map(|line| {
        Vec::from_iter(
            line.split_whitespace()
                .map(|word| word.parse::<f64>().unwrap()),
        )
    });
    let size = lines.next().unwrap();
    let mut a = Matrix::zeros((size[0] as usize, size[1] as usize));
    for (index, numbers) in lines.enumerate() {
        let (row, column, value) = match numbers[..] {
            [value] => (index % a.nrows(), index / a.nrows(), value),
            [row, column] => (row as usize - 1, column as usize - 1, 1.0),
            [row, column, value] => (row as usize - 1, column as usize - 1, value),
            _ => panic!("{name}: {numbers:?}"),
        };
        if banner.contains("symmetric") {
            a[(column, row)] = if banner.contains("skew") {
                -value
            } else {
                value
            };
        }
        a[(row, column)] = value;
    }
    a.mapv(|value| f64::from(value as f32))
}

/// Each real matrix with its figures, and a directory that holds it as `a.mtx`.
fn real_matrices() -> impl Iterator<Item = (Record, Matrix, Workspace)> {
    let mut records = records("expected.tsv");
    records
        .retain(|record| record["file"].ends_with(".mtx") && !record["kind"].contains("complex"));
    assert_eq!(records.len(), 11);
    records.into_iter().map(|record| {
        let a = matrix(&record["file"]);
        assert_within(
            "norm",
            (norm(&a) / figure(&record, "frobenius") - 1.0).abs(),
            1e-7,
        );
        let workspace = Workspace::new(&[("a.mtx", &contents(&record["file"]))]);
        (record, a, workspace)
    })
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn lu_is_as_accurate_as_lapack() {
    for (record, a, workspace) in real_matrices() {
        let report = workspace.ok("lu a.mtx --json").json();
        let residual = lu_residual(&workspace, &a);
        println!(
            "{:16} {residual:.1e} {:>9} cycles",
            record["file"], report["cycles"]
        );
        assert_within(&record["file"], residual, limit(&record, "lapack_lu_resid"));
        assert_reported(&report["residual"], residual);
        assert_eq!(
            report["warnings"] == serde_json::json!([]),
            record["lapack_lu_info"] == "0"
        );
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn lu_without_pivoting_stops_at_the_same_zero_pivot() {
    for (record, a, workspace) in real_matrices() {
        let finished = workspace.ipu("lu a.mtx --no-pivot --tiles 64 --json");
        if let Some(column) = record["nopiv_lu"].strip_prefix("zero_pivot@") {
            assert_eq!(finished.status, 1, "{}", record["file"]);
            assert_eq!(finished.json()["zero_pivot"].to_string(), column);
        } else {
            let residual = lu_residual(&workspace, &a);
            assert_within(&record["file"], residual, limit(&record, "nopiv_lu_resid"));
        }
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn qr_is_as_accurate_as_lapack() {
    for (record, a, workspace) in real_matrices() {
        let report = workspace.ok("qr a.mtx --tiles 64 --json").json();
        let (residual, orthogonality) = qr_errors(&workspace, &a);
        println!("{:16} {residual:.1e} {orthogonality:.1e}", record["file"]);
        assert_within(&record["file"], residual, limit(&record, "lapack_qr_resid"));
        assert_within(
            &record["file"],
            orthogonality,
            limit(&record, "lapack_qr_orth"),
        );
        assert_reported(&report["residual"], residual);
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn square_systems_are_solved_unless_they_are_singular() {
    for (record, a, workspace) in real_matrices().filter(|(_, a, _)| a.is_square()) {
        workspace.write("b.txt", "1\n".repeat(a.nrows()));
        let command = "solve a.mtx b.txt --tiles 64";
        if record["rank"] != record["rows"] {
            workspace.fails(command, 1, "singular");
            continue;
        }
        workspace.ok(command);
        let x = load(&workspace, "X.npy");
        let residual = norm(&(a.dot(&x) - 1.0)) / (norm(&a) * norm(&x));
        assert_within(&record["file"], residual, limit(&record, "lapack_lu_resid"));
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn least_squares_satisfies_the_normal_equations() {
    let names = ["well1033.mtx", "well1033_b.mtx"];
    let workspace = Workspace::new(&[
        ("a.mtx", &contents(names[0])),
        ("b.mtx", &contents(names[1])),
    ]);
    workspace.ok("solve a.mtx b.mtx");
    let ([a, b], x) = (names.map(matrix), load(&workspace, "X.npy"));
    let error = a.dot(&x) - &b;
    let normal = norm(&a.t().dot(&error)) / norm(&a.t().dot(&b));
    assert_within("normal equations", normal, 1e-6);
    // `numpy.linalg.lstsq` in float64 leaves 0.75216.
    assert_within("misfit", (norm(&error) - 0.752_16).abs(), 1e-3);
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn histograms_equal_numpys() {
    let records = records("expected_histograms.tsv");
    assert_eq!(records.len(), 5);
    for record in records {
        let workspace = Workspace::new(&[("data.csv", &contents(&record["file"]))]);
        let absolute = if record["absolute"] == "true" {
            " --absolute"
        } else {
            ""
        };
        let (column, levels) = (&record["column"], &record["levels"]);
        let command =
            format!("histogram data.csv --json --column {column} --levels={levels}{absolute}");
        let report = workspace.ok(&command).json();
        assert_eq!(
            report["counts"].to_string(),
            format!("[{}]", record["counts"])
        );
        assert_eq!(report["missing"].to_string(), record["missing"]);
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn complex_data_and_an_overflow_of_half_are_refused() {
    let workspace = Workspace::new(&[
        ("w.mtx", &contents("w156.mtx")),
        ("p.mtx", &contents("pores_1.mtx")),
    ]);
    workspace.fails("lu w.mtx", 2, "complex");
    workspace.fails("lu p.mtx --dtype half", 2, "overflows half");
}
