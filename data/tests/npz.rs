//! Integers that a double cannot hold keep every digit through `.npz` archives.

use std::io::Write;

use ipu_data::{Number, ReadOptions, Source, npy};
use ipu_isa::abi::Scalar;
use zip::write::{SimpleFileOptions, ZipWriter};

const LONG: [i64; 3] = [(1 << 53) + 1, i64::MIN + 1, i64::MAX];

fn vector(scalar: Scalar, values: &[i64]) -> Vec<u8> {
    let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    npy::write(scalar, &[values.len()], &bytes).unwrap()
}

fn stored(members: &[(&str, Vec<u8>)]) -> Vec<Option<i128>> {
    let mut writer = ZipWriter::new(tempfile::NamedTempFile::new().unwrap());
    for (name, bytes) in members {
        (writer.start_file(*name, SimpleFileOptions::default())).unwrap();
        writer.write_all(bytes).unwrap();
    }
    let source = Source::open(writer.finish().unwrap().path(), &ReadOptions::default());
    let matrix = source.unwrap().into_entries().unwrap().matrix;
    matrix.numbers().map(Number::long_integer).collect()
}

#[test]
fn a_dense_array_is_exact() {
    let read = |scalar| stored(&[("x.npy", vector(scalar, &LONG))]);
    assert_eq!(read(Scalar::I64), LONG.map(|it| Some(it.into())));
    assert_eq!(read(Scalar::U64), LONG.map(|it| Some((it as u64).into())));
}

#[test]
fn a_sparse_matrix_is_exact_and_so_are_its_sums() {
    let read = stored(&[
        ("format.npy", b"\ncoo".to_vec()),
        ("shape.npy", vector(Scalar::I64, &[1, 2])),
        ("data.npy", vector(Scalar::I64, &[LONG[1], LONG[0], 2])),
        ("row.npy", vector(Scalar::I64, &[0, 0, 0])),
        ("col.npy", vector(Scalar::I64, &[0, 1, 1])),
    ]);
    assert_eq!(read, [Some(LONG[1].into()), Some((1 << 53) + 3)]);
}
