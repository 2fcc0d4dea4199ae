//! Reading `.npy` files, written here byte by byte as NumPy's format describes them.

use ipu_asm::MemoryFiles;
use ipu_devtools::{Data, Error, Grouping};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{complaint, numbers, read, with_fields};

fn npy(descr: &str, fortran: &str, shape: &str, body: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\0",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        body,
    ]
    .concat()
}

fn load(ty: &str, file: Vec<u8>) -> Result<Data, Error> {
    let text = with_fields(&format!("x = {{ type = '{ty}', data = 'x.npy' }}"));
    Ok(read(&text, MemoryFiles::new().with("x.npy", file))?
        .fields
        .remove(0)
        .data)
}

#[test]
fn every_real_type_and_byte_order_converts() {
    let rows: [(&str, &[u8], f64); 10] = [
        ("|b1", &[1], 1.0),
        ("|i1", &[0xfe], -2.0),
        ("|u1", &[0xfe], 254.0),
        (">i2", &[0xff, 0xfd], -3.0),
        ("<u4", &[0, 1, 0, 0], 256.0),
        ("<i8", &(-5i64).to_le_bytes(), -5.0),
        ("<f2", &[0, 0x3e], 1.5),
        (">f4", &2.5f32.to_be_bytes(), 2.5),
        ("<f8", &0.1f64.to_le_bytes(), 0.1f32.into()),
        (">f8", &(-4f64).to_be_bytes(), -4.0),
    ];
    for (descr, body, number) in rows {
        let data = load("float*", npy(&format!("'{descr}'"), "False", "1,", body));
        assert_eq!(numbers(&data.unwrap()), [number], "{descr}");
    }
}

#[test]
fn a_signalling_nan_keeps_its_bits() {
    let body = [1, 0, 0xa0, 0xff];
    assert_eq!(
        load("float", npy("'<f4'", "False", "", &body))
            .unwrap()
            .bytes(),
        body
    );
}

#[test]
fn fortran_order_is_read_row_by_row() {
    let file = npy("'|u1'", "True", "2, 3", &[1, 4, 2, 5, 3, 6]);
    let data = load("Vector<Input<Vector<int>>>", file).unwrap();
    assert_eq!(numbers(&data), [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    assert_eq!(data.grouping(), &Grouping::Rows(vec![3, 3]));
    let cube = load(
        "int*",
        npy("'|u1'", "True", "2, 2, 2", &[0, 4, 2, 6, 1, 5, 3, 7]),
    )
    .unwrap();
    assert_eq!(numbers(&cube), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
}

#[test]
fn files_that_give_no_exact_values_are_refused() {
    let nested = "(".repeat(60);
    for (file, message) in [
        (b"1,2,3\n".to_vec(), "not a .npy file"),
        (
            b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(),
            "header is damaged",
        ),
        (npy(&nested, "False", "1,", &[0]), "header is damaged"),
        (
            npy("'<i4'", "False", "2,", &[0; 7]),
            "announces 8 bytes of data, and it has 7",
        ),
        (npy("'<i4'", "False", "1,", &[0; 8]), "announces 4 bytes"),
        (npy("'<c8'", "False", "1,", &[0; 8]), "real numbers"),
        (npy("'|O'", "False", "1,", &[0; 8]), "real numbers"),
        (
            npy("[('a', '<i4')]", "False", "1,", &[0; 4]),
            "real numbers",
        ),
        (
            npy("'<i4'", "False", "4294967296, 4294967296", &[]),
            "more than a tile holds",
        ),
        (
            npy("'<i4'", "False", "4294967296, 0", &[]),
            "more than a tile holds",
        ),
        (
            npy("'<f2'", "False", "2,", &[0, 0, 0, 0x3e]),
            "at index 1, 1.5 is not a whole",
        ),
    ] {
        let error = complaint(load("int*", file));
        assert!(error.message.contains(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_with_its_name(at in 0..70usize, byte: u8, cut in 0..200usize) {
        let mut file = npy("'<i2'", "True", "2, 3", &[1; 12]);
        file[at] = byte;
        file.truncate(cut);
        match load("float*", file) {
            Ok(data) => prop_assert_eq!(data.values().len(), 6),
            Err(error) => prop_assert!(error.to_string().contains("cannot read x.npy"), "{error}"),
        }
    }
}
