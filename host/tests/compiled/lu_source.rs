//! Graphcore's LU vertices, which are read from `IPU_SHARED`, and what their tests share.

use ipu_asm::DiskFiles;
use ipu_host::{Graph, Result, Target, Tensor};
use ndarray::Array2;
use std::path::PathBuf;

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var("IPU_SHARED").expect("IPU_SHARED")).join(path)
}

pub fn path() -> PathBuf {
    shared("seeds/lu_codelets.cpp")
}

pub fn graph(tiles: u32) -> Graph {
    let mut graph = Graph::new(Target::Ipu2, tiles).unwrap();
    graph.add_source(path(), &DiskFiles).unwrap();
    graph
}

/// The full name of a class such as `Core`. Only the templates have an alignment.
pub fn class(name: &str, align: Option<u32>) -> String {
    let arguments = align.map_or(String::new(), |align| format!("<{align}>"));
    format!("poplin::experimental::LUD{name}Vertex{arguments}")
}

pub fn rows(matrix: &Tensor) -> Result<Vec<Tensor>> {
    (0..matrix.shape()[0]).map(|y| matrix.index(y)).collect()
}

/// Floats between -1 and 1, with `diagonal` added to the diagonal.
pub fn random(shape: (usize, usize), diagonal: usize, seed: u64) -> Array2<f64> {
    let mut numbers = ipu_data::random::unit_interval(seed);
    Array2::from_shape_fn(shape, |(y, x)| {
        let number = 2.0 * numbers.next().unwrap() - 1.0;
        f64::from((number + if y == x { diagonal as f64 } else { 0.0 }) as f32)
    })
}

/// The Frobenius norm of the difference, over that of `expected`.
pub fn relative_error(found: &Array2<f64>, expected: &Array2<f64>) -> f64 {
    let norm = |matrix: &Array2<f64>| matrix.iter().map(|x| x * x).sum::<f64>().sqrt();
    norm(&(found - expected)) / norm(expected).max(f64::MIN_POSITIVE)
}

pub fn floats<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<f32> {
    values.into_iter().map(|&x| x as f32).collect()
}

pub fn read(device: &ipu_host::Device, matrix: &Tensor) -> Array2<f64> {
    let (shape, values) = (matrix.shape(), device.read::<f32>(matrix).unwrap());
    let values = values.into_iter().map(f64::from).collect();
    Array2::from_shape_vec((shape[0], shape[1]), values).unwrap()
}
