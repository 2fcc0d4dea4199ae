//! Each way to save a matrix gives the same numbers, or a message with the cause and the line.

use ndarray::array;

use super::{Matrix, load, npy};
use crate::workspace::Workspace;

/// A file's matrix and the warnings about it. Solving with the identity copies it to `X.npy`.
#[track_caller]
pub(super) fn read(
    name: &str,
    contents: impl AsRef<[u8]>,
    rows: usize,
    flags: &str,
) -> (Matrix, String) {
    let empty = format!("%%MatrixMarket matrix coordinate real general\n{rows} {rows} 0\n");
    let workspace = Workspace::new(&[("I.mtx", &empty)]);
    workspace.write(name, contents);
    let command = format!("solve I.mtx {name} --lower --unit-diagonal --tiles 1{flags}");
    let warnings = workspace.ok(&command).err;
    (load(&workspace, "X.npy"), warnings)
}

#[track_caller]
pub(super) fn refused(name: &str, contents: impl AsRef<[u8]>, message: &str) {
    let workspace = Workspace::new(&[]);
    workspace.write(name, contents);
    workspace.fails(&format!("lu {name}"), 2, message);
    assert_eq!(workspace.names(), [name]);
}

pub(super) fn market(rest: &str) -> String {
    format!("%%MatrixMarket matrix {rest}\n")
}

#[test]
fn delimited_text_is_read_as_people_save_it() {
    let clean = array![[1.5, -2.0, 0.0], [1250.0, 0.25, 7.0]];
    let files = [
        "1.5,-2,0\n1250,0.25,7\n",
        "\u{feff}1.5, -2, 0\r\n1250, .25, +7",
        "1.5\t-2\t0\r1.25D3\t2.5d-1\t7.\r",
        "1,5;-2;0\n1250;0,25;7\n",
        "x;y;z;\n1,5;−2;0;\n1.250,0;0,25;7;\n;;;\n",
        "sep=|\na|b|c\n1.5|-2|0\n1250|0.25|7\n",
        "# a b c\n  1.5e+00  -2    0\n  1250     0.25  7\n",
        "1,5 -2 0\n1250 0,25 7\n",
        "Run 3 of 4\n\nx,y,z\n1.5,-2,0\n\"1,250.0\",0.25,\"7\"\n",
        "Year,2024,\nx,y,z\n1.5,-2,0\n1250,0.25,7\n",
        ",0,1,2\n0,1.5,-2,0\n1,1250,0.25,7\n",
        "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 0\n\"2\" 1250 0.25 7\n",
        "name,x,y,z\n\"Smith, A\",1.5,-2,0\nJones,1250,0.25,7\n",
    ];
    for text in files {
        assert_eq!(
            read("a.txt", text, 2, ""),
            (clean.clone(), String::new()),
            "{text}"
        );
    }
    let wide = || "\u{feff}1.5\t-2\t0\r\n1250\t0.25\t7\r\n".encode_utf16();
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        assert_eq!(
            read("A.CSV", Vec::from_iter(wide().flat_map(order)), 2, "").0,
            clean
        );
    }
    let spaced = read("a.csv", "1.5,-2,0\n\n,,\n1250,0.25,7\n", 2, "");
    assert_eq!(spaced.0, clean);
}

#[test]
fn ambiguous_text_is_settled_by_an_option() {
    refused(
        "a.csv",
        "x\n1,5\n2,25\n",
        "line 2: `1,5` can be one number or two",
    );
    let column = read("a.csv", "x\n1,5\n2,25\n", 2, " --decimal comma").0;
    assert_eq!(column, array![[1.5], [2.25]]);
    let columns = read("a.csv", "1,5\n2,25\n", 2, " --separator comma").0;
    assert_eq!(columns, array![[1.0, 5.0], [2.0, 25.0]]);

    refused(
        "a.csv",
        "3;4\n1,250;2\n",
        "line 2: in column 1, `1,250` can mean 1250 or 1.25",
    );
    assert_eq!(
        read("a.csv", "1,250;2", 1, " --decimal point").0,
        array![[1250.0, 2.0]]
    );
    assert_eq!(
        read("a.csv", "1,250;2", 1, " --decimal comma").0,
        array![[1.25, 2.0]]
    );
    assert_eq!(
        read("a.csv", "0,1\n0.5,2", 1, " --header 1").0,
        array![[0.5, 2.0]]
    );
}

#[test]
fn damaged_text_names_the_cause_and_the_line() {
    let cases = [
        ("", "it is empty"),
        ("a,b\n", "no rows of numbers"),
        (
            "1,2,x\n3,4,5\n6,7,8\n",
            "line 1: in column 3, `x` is not a number",
        ),
        ("1,2,3\n\n4,5\n6,7,8\n", "line 3: the number of cells is 2"),
        (
            "a,b\n,\n1.0,\nNA,3\n4,5\n",
            "line 3 (row 1, column 2): 2 cells are missing",
        ),
        ("1 2\n3 NaN\n", "line 2 (row 2, column 2): the entry is NaN"),
        (
            "1 -Inf\n3 4\n",
            "line 1 (row 1, column 2): the entry is infinite",
        ),
        ("1 2\n3 1e39\n", "1e39 overflows float"),
        ("1 2\n3 1e999\n", "the entry overflows float"),
        ("(1+2j) (0+1j)\n", "`(1+2j)` is complex"),
        (
            "1.5,2\n3,\"4\n5,6\n",
            "line 2: a quote is opened and never closed",
        ),
        (
            "1.5;2.5\n3,5;4\n",
            "line 2: in column 1, `3,5` does not go with",
        ),
        ("n,x\na,1\nTotal,1\n", "line 3: this row is a total"),
        (
            "x\n#DIV/0!\n1\n2\n",
            "line 2: in column `x`, `#DIV/0!` is not a number",
        ),
        ("x\n\"\"\n1\n2\n", "line 2: 1 cell is missing"),
        ("PK\x03\x04", "zip archive"),
    ];
    for (text, message) in cases {
        refused("a.csv", text, message);
    }
}

#[test]
fn matrix_market_has_every_format_field_and_symmetry() {
    let (general, symmetric) = (
        array![[1.0, 3.0], [2.0, 4.0]],
        array![[1.0, 2.0], [2.0, 4.0]],
    );
    let skew = array![[0.0, -2.0], [2.0, 0.0]];
    let cases = [
        ("array real general\n2 2\n1\n2\n3\n.4D1", &general),
        (
            "ARRAY Integer Symmetric\r\n% note\r\n\r\n2 2\r\n1\r\n2\r\n\r\n4",
            &symmetric,
        ),
        ("array real skew-symmetric\n2 2\n2", &skew),
        (
            "coordinate real general\n2 2 4\n2 2 4\n1 1 1,0\n\t2\t1 2\n1 2 3",
            &general,
        ),
        (
            "coordinate real general\n2 2 5\n2 2 3\n1 1 1\n2 1 2\n1 2 3\n2 2 1",
            &general,
        ),
        (
            "coordinate integer symmetric\n2 2 3\n1 1 1\n1 2 2\n2 2 4",
            &symmetric,
        ),
        (
            "coordinate real hermitian\n2 2 3\n1 1 1\n2 1 2\n2 2 4",
            &symmetric,
        ),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 2", &skew),
        (
            "coordinate pattern symmetric\n2 2 1\n2 1",
            &array![[0.0, 1.0], [1.0, 0.0]],
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(read("a.dat", market(text), 2, "").0, expected, "{text}");
    }
    let pattern = read("a.smtx", "2, 3, 3\n0 2 3\n0 2 1\n", 2, "").0;
    assert_eq!(pattern, array![[1.0, 0.0, 1.0], [0.0, 1.0, 0.0]]);
}

#[test]
fn damaged_sparse_files_name_the_cause_and_the_line() {
    let cases = [
        (
            "coordinate complex general\n1 1 1\n1 1 1 2",
            "line 1: the matrix is complex",
        ),
        ("coordinate real diagonal\n1 1 0", "from `diagonal` on"),
        (
            "coordinate real general\n2 2",
            "line 2: expected `rows columns entries`",
        ),
        (
            "coordinate real general\n2 2 1\n0 1 5",
            "line 3: row 0, column 1 is outside",
        ),
        (
            "coordinate real general\n2 2 1\n1 1",
            "line 3: expected `row column value`",
        ),
        (
            "coordinate real general\n2 2 2\n1 1 5",
            "2 entries are declared, and the file ends after 1",
        ),
        (
            "coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5",
            "line 4: this entry is also stored",
        ),
        (
            "coordinate pattern general\n2 2 2\n1 1\n1 1",
            "line 4: a position of the pattern is listed again",
        ),
        ("coordinate real symmetric\n2 3 0", "must be square"),
        (
            "coordinate real skew-symmetric\n2 2 1\n1 1 5",
            "only zeros on its diagonal",
        ),
        (
            "coordinate real general\n2 2 1\n2 1 nan",
            "line 3 (row 2, column 1): the entry is NaN",
        ),
        (
            "coordinate real general\n0 4 0",
            "it is 0x4, so it is empty",
        ),
        (
            "array real general\n1 1\n1\n2",
            "line 4: there are more entries",
        ),
        (
            "array real general\n4000000000 4000000000\n1",
            "the file ends after 1",
        ),
        (
            "coordinate real general\n18446744073709551615 99999999999 0",
            "does not fit",
        ),
        ("coordinate real general\n100000 1 0", "does not fit"),
    ];
    for (text, message) in cases {
        refused("a.mtx", market(text), message);
    }
    refused("a.mtx", "2 2 0\n", "line 1: expected a banner");
    refused(
        "a.smtx",
        "2, 3, 3\n0 4 3\n0 2 1\n",
        "line 2: expected 3 row pointers",
    );
    refused(
        "a.smtx",
        "2, 3, 3\n0 2 3\n0 2 3\n",
        "line 3: there is no column 3",
    );
}

#[test]
fn npy_files_have_any_real_type_and_order() {
    let expected = array![[1.0, -2.0, 3.0], [4.0, 5.0, 6.0]];
    let doubles = [1.0, -2.0, 3.0, 4.0, 5.0, 6.0]
        .map(f64::to_le_bytes)
        .concat();
    let shorts = [1, 4, -2, 5, 3, 6].map(i16::to_be_bytes).concat();
    assert_eq!(
        read("a.npy", npy("<f8", false, "2, 3", &doubles), 2, "").0,
        expected
    );
    assert_eq!(
        read("a.npy", npy(">i2", true, "2, 3", &shorts), 2, "").0,
        expected
    );

    refused("a.npy", npy("<c16", false, "1, 3", &doubles), "complex");
    refused(
        "a.npy",
        npy("<f8", false, "1, 2, 3", &doubles),
        "it has 3 axes",
    );
    refused(
        "a.npy",
        npy("<f8", false, "3, 3", &doubles),
        "72 bytes of data, and it has 48",
    );
    refused(
        "a.npy",
        npy("<f8", false, "9999999999, 9999999999", &[]),
        "does not fit",
    );
    refused("a.npy", "1,2\n", "not a .npy file");
}

#[test]
fn rounding_to_half_reports_what_it_loses() {
    let workspace = Workspace::new(&[("a.txt", "0.1\n1e-9\n")]);
    let warning = workspace.ok("qr a.txt --tiles 1 --dtype half").err;
    assert_eq!(load(&workspace, "R.npy"), array![[1638.0 / 16384.0], [0.0]]);
    assert!(warning.contains("became zero: 1 in all"), "{warning}");
    let workspace = Workspace::new(&[("a.txt", "1 70000\n")]);
    workspace.fails(
        "qr a.txt --dtype half",
        2,
        "(row 1, column 2): 7e4 overflows half",
    );
}

#[test]
fn a_size_that_the_library_refuses_is_told_without_its_function_names() {
    let workspace = Workspace::new(&[]);
    workspace.fails(
        "lu --random 70000x4",
        2,
        "error: a 70000 x 4 matrix does not fit with its factors: there is room for about",
    );
    let wide = "spmm --random 8x40000 --density 0.001 --columns 1 --tiles 1";
    workspace.fails(wide, 2, "error: a 8x40000 matrix");
}
