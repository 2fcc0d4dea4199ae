//! Packed files, NumPy's and SciPy's `.npz`, and the formats that are refused by name.

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use ndarray::array;
use serde_json::json;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::input::{market, read, refused};
use super::npy;
use crate::workspace::Workspace;

type Member<'a> = (&'a str, Vec<u8>);

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn tar(members: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, text) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        (builder.append_data(&mut header, name, text.as_bytes())).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(members: &[Member]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        (writer.start_file(*name, SimpleFileOptions::default())).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn shaped(shape: &str, values: &[i64]) -> Vec<u8> {
    let bytes = Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    npy("<i8", false, shape, &bytes)
}

fn vector(values: &[i64]) -> Vec<u8> {
    shaped(&format!("{},", values.len()), values)
}

/// A 2x4 matrix as `save_npz` lays it out.
fn scipy(format: &str, data: Vec<u8>, indices: &[(&str, &[i64])]) -> Vec<u8> {
    let mut members = vec![
        ("format.npy", npy("|S3", false, "", format.as_bytes())),
        ("shape.npy", vector(&[2, 4])),
        ("data.npy", data),
    ];
    members.extend(indices.iter().map(|&(name, values)| (name, vector(values))));
    zip(&members)
}

#[test]
fn packed_files_give_their_matrix() {
    let matrix = market("array real general\n2 2\n5\n6\n7\n8");
    let side = market("array real general\n2 1\n1\n9");
    let suite = gzip(tar(&[
        ("m/m_b.mtx", &side),
        ("m/m.mtx", &matrix),
        ("m/m_coord.mtx", &side),
    ]));
    let files = [
        ("m.mtx.gz", gzip(&matrix)),
        ("m.csv.gz", [gzip("u,v\n5,7\n"), gzip("6,8\n")].concat()),
        ("m.tar.gz", suite.clone()),
        ("m.tar", tar(&[("._m.txt", "\0"), ("m.txt", "5 7\n6 8\n")])),
        ("m.zip", zip(&[("m.mtx", matrix.into())])),
        (
            "m.npz",
            zip(&[("arr_0.npy", shaped("2, 2", &[5, 7, 6, 8]))]),
        ),
    ];
    for (name, bytes) in files {
        assert_eq!(
            read(name, bytes, 2, "").0,
            array![[5.0, 7.0], [6.0, 8.0]],
            "{name}"
        );
    }
    assert_eq!(
        read("m.tgz", &suite, 2, " --member m_b").0,
        array![[1.0], [9.0]]
    );
    assert_eq!(
        read("m.smtx.gz", gzip("1, 2, 1\n0 1\n1\n"), 1, "").0,
        array![[0.0, 1.0]]
    );

    let workspace = Workspace::new(&[]);
    workspace.write("m.tgz", suite);
    let left_out = |member| json!({ "file": "m.tgz", "member": member, "reason": "not chosen" });
    assert_eq!(
        workspace.ok("lu m.tgz --tiles 1 --json").json()["left_out"],
        json!([left_out("m/m_b.mtx"), left_out("m/m_coord.mtx")])
    );
}

#[test]
fn every_sparse_format_of_scipy_is_read() {
    #[rustfmt::skip]
    let files = [
        scipy("csr", vector(&[1, 2, 3]), &[("indptr.npy", &[0, 2, 3]), ("indices.npy", &[0, 3, 0])]),
        scipy("csc", vector(&[1, 3, 2]), &[("indptr.npy", &[0, 2, 2, 2, 3]), ("indices.npy", &[0, 1, 0])]),
        scipy("coo", vector(&[2, 1, 2, 1]), &[("row.npy", &[1, 0, 0, 1]), ("col.npy", &[0, 0, 3, 0])]),
        scipy("coo", vector(&[3, 1, 2]), &[("coords.npy", &[1, 0, 0, 0, 0, 3])]),
        scipy("bsr", shaped("2, 2, 2", &[1, 0, 3, 0, 0, 2, 0, 0]), &[("indptr.npy", &[0, 2]), ("indices.npy", &[0, 1])]),
        scipy("dia", shaped("3, 4", &[3, 9, 9, 9, 1, 0, 9, 9, 9, 9, 9, 2]), &[("offsets.npy", &[-1, 0, 3])]),
    ];
    for (index, bytes) in files.iter().enumerate() {
        let expected = array![[1.0, 0.0, 0.0, 2.0], [3.0, 0.0, 0.0, 0.0]];
        assert_eq!(read("a.npz", bytes, 2, "").0, expected, "file {index}");
    }
}

#[test]
fn damaged_and_ambiguous_archives_are_refused() {
    let packed = gzip("1 2\n3 4\n");
    refused(
        "a.gz",
        &packed[..packed.len() - 6],
        "the gzip file is damaged",
    );
    refused(
        "a.tar",
        &tar(&[("a.txt", "1 2\n3 4\n")])[..515],
        "the tar archive is damaged",
    );
    refused("a.tar", tar(&[("a.txt", "1 2\n3\n")]), "in `a.txt`, line 2");
    let two = zip(&[("A.npy", vector(&[1])), ("b.npy", shaped("1, 1", &[2]))]);
    refused("a.npz", &two, "choose one with --member: `A`, `b`");
    assert_eq!(read("a.npz", two, 1, " --member b").0, array![[2.0]]);

    let csr = |pointers, columns| {
        scipy(
            "csr",
            vector(&[1]),
            &[("indptr.npy", pointers), ("indices.npy", columns)],
        )
    };
    refused("a.npz", csr(&[0, 1, 1], &[4]), "outside its 2x4 shape");
    refused("a.npz", csr(&[0, 1, 1], &[-1]), "`indices` has a negative");
    refused("a.npz", csr(&[0, 5, 1], &[0]), "`indptr` does not fit");
    refused("a.npz", csr(&[0, 1, 2], &[0, 1]), "differ in number");

    // The directory's record of a member has its unpacked size at byte 24.
    let mut vast = zip(&[("a.npy", vector(&[1]))]);
    let record = vast.windows(4).rposition(|it| it == b"PK\x01\x02").unwrap();
    vast[record + 24..][..4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    refused("a.npz", vast, "it unpacks to over 1 GiB");
}

#[test]
fn other_formats_are_refused_by_name() {
    let cases: [(&[u8], &str); 9] = [
        (
            b"BZh91AY&SY\x01",
            "bzip2, which ipu does not read; unpack it with `bunzip2`",
        ),
        (b"\xfd7zXZ\0\0", "xz"),
        (
            b"MATLAB 5.0 MAT-file, Platform: GLNXA64\0",
            "MATLAB MAT file",
        ),
        (b"\x89HDF\r\n\x1a\n\0", "HDF5"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"[[1, 2], [3, 4]]", "JSON"),
        (
            b"One\n3 1 1 1\nrsa 1 1 1 0\n(8I3) (8I3) (4E16.8)\n1 2\n1\n2.5\n",
            "Harwell-Boeing",
        ),
        (
            b"# name: D\n# type: diagonal matrix\n# rows: 2\n# columns: 2\n4\n6\n",
            "Octave",
        ),
        (
            b"# name: a\n# type: scalar\n4\n\n# name: b\n# type: scalar\n6\n",
            "Octave",
        ),
    ];
    for (bytes, message) in cases {
        refused("a.dat", bytes, message);
    }
    refused(
        "a.xlsx",
        zip(&[("xl/workbook.xml", Vec::new())]),
        "Excel .xlsx workbook",
    );
    assert_eq!(
        read("a.csv", "PAR1,PAR2\n4,6\n", 1, "").0,
        array![[4.0, 6.0]]
    );
}
