//! `ipu spmm` by each method, on whole numbers, whose products are exact.

use ndarray::array;

use super::{Matrix, load, load_array, npy, text};
use crate::workspace::Workspace;

const BANNER: &str = "%%MatrixMarket matrix coordinate real general";

/// Small whole numbers, a fifth of them stored, with an empty row and an empty column.
fn scattered(rows: usize, columns: usize) -> Matrix {
    Matrix::from_shape_fn((rows, columns), |(row, column)| {
        let stored = (row * row + 3 * column) % 5 == 0 && row != 2 && column != 7;
        f64::from(stored) * (((row + 2 * column) % 7) as f64 - 3.0)
    })
}

fn full(rows: usize, columns: usize) -> Matrix {
    Matrix::from_shape_fn((rows, columns), |(row, column)| {
        ((3 * row + column * column) % 5) as f64 - 2.0
    })
}

fn market(matrix: &Matrix) -> String {
    let stored = matrix.indexed_iter().filter(|(_, value)| **value != 0.0);
    let lines =
        stored.map(|((row, column), value)| format!("{} {} {value}\n", row + 1, column + 1));
    let (lines, (rows, columns)) = (Vec::from_iter(lines), matrix.dim());
    format!(
        "{BANNER}\n{rows} {columns} {}\n{}",
        lines.len(),
        lines.concat()
    )
}

#[test]
fn every_method_and_block_gives_the_product_and_its_transpose() {
    // No size is a multiple of a block or of a vector.
    let (a, b, d) = (scattered(37, 22), full(22, 5), full(37, 3));
    let files = [
        ("a.mtx", market(&a)),
        ("b.txt", text(&b)),
        ("d.txt", text(&d)),
    ];
    let workspace = Workspace::new(&files.each_ref().map(|(name, text)| (*name, &text[..])));
    for method in ["", " --static", " --dense"] {
        for (block, dtype) in [
            (1, "float"),
            (1, "half"),
            (4, "half"),
            (8, "float"),
            (16, "float"),
        ] {
            let flags = format!("--tiles 6 --block {block} --dtype {dtype}{method}");
            workspace.ok(&format!("spmm a.mtx b.txt {flags}"));
            assert_eq!(load(&workspace, "C.npy"), a.dot(&b), "{flags}");
            workspace.ok(&format!("spmm a.mtx d.txt --transpose {flags}"));
            assert_eq!(load(&workspace, "C.npy"), a.t().dot(&d), "{flags}");
        }
    }
}

#[test]
fn buckets_are_sized_for_a_pattern_that_is_all_in_one_corner() {
    let mut a = Matrix::zeros((300, 200));
    a.slice_mut(ndarray::s![..30, ..20]).fill(1.0);
    let b = full(200, 4);
    let workspace = Workspace::new(&[("a.mtx", &market(&a)), ("b.txt", &text(&b))]);
    let report = workspace.ok("spmm a.mtx b.txt --tiles 16 --json").json();
    assert_eq!(load(&workspace, "C.npy"), a.dot(&b));
    assert_eq!(
        (&report["non_zeros"], &report["residual"]),
        (&600.into(), &0.0.into())
    );
    let buckets = &report["buckets"];
    let room = buckets["count"].as_f64().unwrap() * buckets["values"].as_f64().unwrap();
    assert_eq!(
        (room * buckets["mean_fill"].as_f64().unwrap()).round(),
        600.0
    );

    let shown = workspace.ok("spmm a.mtx b.txt --tiles 16").out;
    for label in ["plan ", "bucket fill ", "distances (", " cycles ("] {
        assert!(shown.contains(label), "{shown}");
    }
}

#[test]
fn patterns_count_as_ones_and_duplicates_are_summed() {
    let twice = format!("{BANNER}\n2 3 3\n1 2 4\n2 3 1\n1 2 0.5\n");
    let empty = format!("{BANNER}\n2 3 0\n");
    let workspace = Workspace::new(&[
        ("a.smtx", "2, 3, 3\n0 2 3\n0 2 1\n"),
        ("twice.mtx", &twice),
        ("empty.mtx", &empty),
        ("dense.txt", "0 2 0\n1 0 0"),
    ]);
    let b = [1_f32, 10.0, 100.0].map(f32::to_le_bytes);
    workspace.write("b.npy", npy("<f4", false, "3,", b.as_flattened()));
    for (name, expected) in [
        ("a.smtx", [101.0, 10.0]),
        ("twice.mtx", [45.0, 100.0]),
        ("empty.mtx", [0.0, 0.0]),
        ("dense.txt", [20.0, 1.0]),
    ] {
        for method in ["", " --static"] {
            workspace.ok(&format!("spmm {name} b.npy --tiles 2{method}"));
            let (_, shape, values) = load_array(&workspace, "C.npy");
            assert_eq!((shape, values), (vec![2], expected.into()), "{name}");
        }
    }
}

#[test]
fn bad_operands_are_refused_with_their_place() {
    let nan = format!("{BANNER}\n2 3 2\n1 1 1\n2 3 nan\n");
    let vast = format!("{BANNER}\n3000000000 2 1\n1 1 1\n");
    let workspace = Workspace::new(&[
        (
            "a.mtx",
            &market(&array![[7e4, 0.0, 0.0], [0.0, 0.0, 300.0]]),
        ),
        ("big.mtx", &market(&array![[0.0, 0.0, 6e4]])),
        ("nan.mtx", &nan),
        ("vast.mtx", &vast),
        ("b.txt", "1 2\n3 4\n5 6"),
        ("d.txt", "1 2\n3 4"),
    ]);
    for (arguments, status, message) in [
        (
            "a.mtx d.txt",
            2,
            "must have 3 rows, and it is 2x2; did you mean --transpose?",
        ),
        ("nan.mtx b.txt", 2, "nan.mtx, line 4: the entry is NaN"),
        (
            "a.mtx b.txt --dtype half",
            2,
            "a.mtx, line 3: 7e4 overflows half",
        ),
        ("big.mtx b.txt --dtype half", 1, "3.00e5 overflows half"),
        ("vast.mtx d.txt", 2, "does not fit"),
        ("a.mtx b.txt --block 3", 2, "1, 4, 8, 16"),
        ("--random 8x8 --density 2", 2, "from 0 to 1"),
    ] {
        workspace.fails(&format!("spmm {arguments} --tiles 2"), status, message);
    }
    assert!(!workspace.names().contains(&"C.npy".to_owned()));
}

#[test]
fn a_product_too_large_for_its_plan_gets_a_cure_that_the_command_has() {
    let workspace = Workspace::new(&[]);
    let command = "spmm --random 1000x1000 --density 0.1 --columns 8 --tiles 1";
    workspace.fails(command, 2, "does not fit 1 tile: ");
    let cure = "; spread the columns or the batch over more tiles\n";
    workspace.fails("spmm --random 330x330 --tiles 1 --dense", 2, cure);
    for part in ["no partition fits 1 tile: ", "; use more tiles\n"] {
        workspace.fails(&format!("{command} --static"), 2, part);
    }
}

#[test]
fn a_matrix_too_sparse_for_buckets_is_multiplied_statically() {
    const ROWS: usize = 40_000;
    let ones = String::from_iter((1..=ROWS).map(|row| format!("{row} {row} 1\n")));
    let identity = format!("{BANNER}\n{ROWS} {ROWS} {ROWS}\n{ones}");
    let b = full(ROWS, 4);
    let workspace = Workspace::new(&[("a.mtx", &identity), ("b.txt", &text(&b))]);
    for flags in ["--block 1", "--block 4", "--transpose --dtype half"] {
        let command = format!("spmm a.mtx b.txt --tiles 8 --json {flags}");
        let report = workspace.ok(&command).json();
        assert_eq!(report["method"], "static", "{flags}");
        assert!(report["warnings"].to_string().contains("product is static"));
        assert_eq!(load(&workspace, "C.npy"), b, "{flags}");
    }
}

#[test]
fn a_vast_product_is_refused_with_a_size_that_fits() {
    let tall = format!("{BANNER}\n1000000000 2 3\n1 1 1\n5 2 1\n999999999 1 1\n");
    let workspace = Workspace::new(&[("tall.mtx", &tall), ("b.txt", "1 2\n3 4")]);
    for (arguments, cure) in [
        ("--random 1000000x1000000", "it fits with an A of "),
        ("tall.mtx b.txt", "it fits with an A of "),
        ("--random 5000x5000 --tiles 2", "it fits with more --tiles"),
        ("--random 9x9 --columns 99999999999", " of B's columns"),
        ("--random 20000x20000 --dense", "without --dense"),
    ] {
        workspace.fails(&format!("spmm {arguments}"), 2, cure);
    }
}

#[test]
fn a_random_pattern_has_its_density() {
    let workspace = Workspace::new(&[]);
    let entries = |flags: &str| {
        let command = format!("spmm --random 200x200 --columns 2 --tiles 4 --json {flags}");
        workspace.ok(&command).json()["non_zeros"].as_u64().unwrap()
    };
    assert_eq!(
        (entries("--density 0"), entries("--density 1")),
        (0, 40_000)
    );
    // Four standard deviations of the binomial distributions.
    assert!(entries("--density 0.1").abs_diff(4000) < 240);
    assert!(entries("--density 0.1 --block 4").abs_diff(4000) < 960);
}

#[test]
fn a_large_matrix_runs_on_the_whole_chip() {
    let workspace = Workspace::new(&[]);
    let command = "spmm --random 4096x4096 --density 0.01 --columns 64 --json";
    let report = workspace.ok(command).json();
    super::assert_within("residual", report["residual"].as_f64().unwrap(), 1e-7);
    assert!(report["buckets"]["count"].as_u64().unwrap() > 1000);
}

#[test]
fn a_flaw_beyond_the_first_panel_names_its_column() {
    let a = format!("{BANNER}\n600000 1 1\n1 1 1e-25\n");
    let workspace = Workspace::new(&[("a.mtx", &a), ("b.txt", "1 1e-25")]);
    let command = "spmm a.mtx b.txt --tiles 32 --static";
    workspace.fails(command, 1, "column 2 of the result");
}

#[test]
fn a_column_that_underflows_is_refused() {
    for (a, b) in [
        ("1e-25 0\n0 2e-25", "1 1e-25\n1 1e-25"),
        ("1 0\n0 2", "1 1e-50\n1 1e-50"),
    ] {
        let workspace = Workspace::new(&[("a.txt", a), ("b.txt", b)]);
        workspace.fails("spmm a.txt b.txt --tiles 2", 1, "column 2 of the result");
        assert_eq!(workspace.names(), ["a.txt", "b.txt"]);
    }
}
