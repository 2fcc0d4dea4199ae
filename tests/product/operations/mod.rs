//! `ipu lu`, `qr`, `solve`, `histogram` and `spmm`, and the files that they read.

mod archives;
mod collection;
mod debug;
mod exact_histogram;
mod factor;
mod histogram;
mod input;
mod pinned;
mod solve;
mod spmm;
mod tables;

use half::f16;
use ndarray::{Array2, Axis};

use crate::workspace::Workspace;

type Matrix = Array2<f64>;

/// A `.npy` file as NumPy's format document describes it.
fn npy(descr: &str, fortran_order: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran_order { "True" } else { "False" };
    let text = format!("{{'descr': '{descr}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    [
        b"\x93NUMPY\x01\0v\0",
        format!("{text:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

/// The type, shape and values of a written file, read without the product's parser.
fn load_array(workspace: &Workspace, name: &str) -> (String, Vec<usize>, Vec<f64>) {
    let file = workspace.read(name);
    let text = String::from_utf8_lossy(&file[10..128]);
    let (descr, shape) = (
        text.split('\'').nth(3).unwrap(),
        text.split(['(', ')']).nth(1).unwrap(),
    );
    assert_eq!(file[..128], npy(descr, false, shape, &[]));
    let value = |bytes: &[u8]| match descr {
        "<f2" => f16::from_le_bytes(bytes.try_into().unwrap()).to_f64(),
        "<f4" => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        "<u4" => u32::from_le_bytes(bytes.try_into().unwrap()).into(),
        _ => panic!("{descr}"),
    };
    let values = file[128..].chunks(descr[2..].parse().unwrap()).map(value);
    let shape = shape
        .split_terminator(',')
        .map(|extent| extent.trim().parse().unwrap());
    (descr.to_owned(), shape.collect(), values.collect())
}

fn load(workspace: &Workspace, name: &str) -> Matrix {
    let (_, shape, values) = load_array(workspace, name);
    Matrix::from_shape_vec((shape[0], shape[1]), values).unwrap()
}

fn text(matrix: &Matrix) -> String {
    let row =
        |row: ndarray::ArrayView1<f64>| Vec::from_iter(row.iter().map(f64::to_string)).join(" ");
    Vec::from_iter(matrix.rows().into_iter().map(row)).join("\n")
}

/// Wilkinson's matrix, whose last column doubles at each step of LU.
fn growing(order: usize) -> Matrix {
    Matrix::from_shape_fn((order, order), |(row, column)| {
        f64::from(row == column || column == order - 1) - f64::from(row > column)
    })
}

fn norm(matrix: &Matrix) -> f64 {
    matrix.pow2().sum().sqrt()
}

#[track_caller]
fn assert_within(what: &str, value: f64, limit: f64) {
    assert!(value <= limit, "{what}: {value:e} is over {limit:e}");
}

#[track_caller]
fn assert_upper(matrix: &Matrix) {
    assert!((matrix.indexed_iter()).all(|((row, column), &value)| row <= column || value == 0.0));
}

/// Checks the form of the written LU factors, and returns their residual.
fn lu_residual(workspace: &Workspace, a: &Matrix) -> f64 {
    let (l, u) = (load(workspace, "L.npy"), load(workspace, "U.npy"));
    assert_upper(&u);
    assert_upper(&l.t().to_owned());
    assert!(l.diag().iter().all(|&value| value == 1.0));
    let (_, _, rows) = load_array(workspace, "perm.npy");
    let rows = Vec::from_iter(rows.iter().map(|&row| row as usize));
    assert!(rows.len() == a.nrows() && (0..a.nrows()).all(|row| rows.contains(&row)));
    norm(&(l.dot(&u) - a.select(Axis(0), &rows))) / norm(a)
}

/// Checks the form of the written R, and returns the residual and Q's loss of orthogonality.
fn qr_errors(workspace: &Workspace, a: &Matrix) -> (f64, f64) {
    let (q, r) = (load(workspace, "Q.npy"), load(workspace, "R.npy"));
    assert_upper(&r);
    let orthogonality = norm(&(q.t().dot(&q) - Matrix::eye(a.nrows())));
    (norm(&(q.dot(&r) - a)) / norm(a), orthogonality)
}

#[track_caller]
fn assert_reported(reported: &serde_json::Value, recomputed: f64) {
    let difference = (reported.as_f64().unwrap() - recomputed).abs();
    assert_within(
        "the reported figure's error",
        difference,
        1e-3 * recomputed + 1e-14,
    );
}
