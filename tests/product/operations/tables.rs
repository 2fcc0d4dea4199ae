//! Which rows and columns of a table are data, and what the report says of the others.

use ndarray::array;
use serde_json::json;

use super::input::{read, refused};
use crate::workspace::Workspace;

#[test]
fn an_index_is_never_data() {
    let files = [
        ",u,v\n0,4,1\n2,2,3\n9,6,5\n",
        ",u,v\n8,4,1\n-2,2,3\n8,6,5\n",
        ",u,v\n0.5,4,1\n1.5,2,3\n2.5,6,5\n",
        ",0,1\n7,4,1\n3,2,3\n5,6,5\n",
        ",2019,2020\na,4,1\nb,2,3\nc,6,5\n",
        ",,u,v\na,1,4,1\na,2,2,3\nb,1,6,5\n",
        ",,0,1\n1,1,4,1\n1,2,2,3\n2,1,6,5\n",
        ",p,p\n,u,v\n5,4,1\n3,2,3\n4,6,5\n",
        "Unnamed: 0,u,v\n5,4,1\n3,2,3\n4,6,5\n",
        ",Unnamed: 0,u,v\n0,5,4,1\n1,3,2,3\n2,4,6,5\n",
        "\"\",\"u\",\"v\"\n\"5\",4,1\n\"3\",2,3\n\"3.1\",6,5\n",
        "\"\";\"10\";\"20\"\n\"5\";4;1\n\"3\";2;3\n\"4\";6;5\n",
        "\"u\" \"v\"\n\"5\" 4 1\n\"3\" 2 3\n\"4\" 6 5\n",
        "u\tv\n5\t4\t1\n3\t2\t3\n4\t6\t5\n",
        "\"5\" 4 1\n\"3\" 2 3\n\"4\" 6 5\n",
    ];
    for text in files {
        let expected = array![[4.0, 1.0], [2.0, 3.0], [6.0, 5.0]];
        assert_eq!(read("a.csv", text, 3, "").0, expected, "{text}");
    }
    for text in [
        ",0\n5,4\n3,2\n",
        "\"x\"\n\"5\" 4\n\"3\" 2\n",
        "\"x\"\n\"5\",4\n\"3\",2\n",
    ] {
        assert_eq!(read("a.csv", text, 2, "").0, array![[4.0], [2.0]], "{text}");
    }
}

#[test]
fn what_only_resembles_an_index_is_data() {
    let files = [
        "t,v\n1,4\n2,7\n",
        "# t\n1 4\n2 7\n",
        "\"1\",\"4\"\n\"2\",\"7\"\n",
        "# name: A\n# type: matrix\n# rows: 2\n# columns: 2\n 1 4\n 2 7\n",
    ];
    for text in files {
        assert_eq!(
            read("a.csv", text, 2, "").0,
            array![[1.0, 4.0], [2.0, 7.0]],
            "{text}"
        );
    }
}

#[test]
fn true_and_false_are_one_and_zero() {
    for text in ["on,v\nTrue,4\nFalse,2\n", "TRUE;4\nFALSE;2\n"] {
        assert_eq!(read("a.csv", text, 2, "").0, array![[1.0, 4.0], [0.0, 2.0]]);
    }
    assert_eq!(
        read("a.csv", "on\nfalse\ntrue\n", 2, "").0,
        array![[0.0], [1.0]]
    );
    refused("a.csv", "k,False,True\na,3,4\n", "`False` is among numbers");
}

#[test]
fn a_doubt_is_refused_until_its_option_settles_it() {
    #[rustfmt::skip]
    let cases = [
        ("city,2010,2020\nOslo,4,1\nRome,2,3\n", "line 1: this row can be names or data", "--header 1"),
        ("0,1\n4.0,1.0\n2.0,3.0\n", "line 1: this row can be names or data", "--header 1"),
        ("0,1\n4,1\n2,3\n", "line 1: this row can be names or data", "--header 1"),
        ("u,v\n~9,<8\n4,1\n2,3\n", "line 2: `~9` is not a number", "--header 2"),
        ("n,u,v\na,9\nb,4,1\nc,2,3\n", "line 2: the number of cells is 2 here", "--header 2"),
        ("p,u,v\n$5,4,1\n$6,2,3\n", "column `p` has amounts such as `$5`", "--labels 1"),
        ("p,u,v\n5%,4,1\n6.5%,2,3\n", "column `p` has amounts such as `5%`", "--labels 1"),
        ("p,u,v\nyes,4,1\nno,2,3\n", "column `p` has answers", "--labels 1"),
        ("p,q,u,v\na,1,4,1\na,2,2,3\n", "column `p` repeats `a`", "--labels 2"),
        ("index,u,v\n7,4,1\n3,2,3\n", "column `index` can be an index or data", "--labels 1"),
        (",index,u,v\n0,7,4,1\n1,3,2,3\n", "column `index` can be an index or data", "--labels 2"),
        (",p,p\n,1,2\n7,4,1\n3,2,3\n", "line 2: this row can be names or data", "--header 2"),
        ("k,p,p\nl,1,2\na,4,1\nb,2,3\n", "line 2: this row can be names or data", "--header 2"),
        ("u v\n7 4 1\n3 2 3\n", "line 1 has one cell fewer", "--labels 1"),
        ("4,1\n2,3\n", "`4,1` can be one number or two", "--separator comma"),
    ];
    for (text, message, option) in cases {
        let workspace = Workspace::new(&[("a.csv", "1 0\n0 1\n"), ("b.csv", text)]);
        let error = workspace.fails("solve a.csv b.csv", 2, message).err;
        assert!(error.contains(option.split(' ').next().unwrap()), "{error}");
        let settled = read("b.csv", text, 2, &format!(" {option}")).0;
        assert_eq!(settled, array![[4.0, 1.0], [2.0, 3.0]], "{text}");
    }
    let counted = "0,1.5\n1,2.5\n2,4.5\n";
    refused("a.csv", counted, "column 1 can be an index or data");
    let kept = read("a.csv", counted, 3, " --labels 0").0;
    assert_eq!(kept, array![[0.0, 1.5], [1.0, 2.5], [2.0, 4.5]]);
    let kept = read("a.csv", "0,1\n0.5,2.5\n", 2, " --header 0").0;
    assert_eq!(kept, array![[0.0, 1.0], [0.5, 2.5]]);
    refused(
        "a.csv",
        "a,1,2\n#7,3,4\nb,5,6\n",
        "line 2: `#7` can start a comment",
    );
    assert_eq!(
        read("a.csv", "a,1\n\"#7\",3\n", 2, "").0,
        array![[1.0], [3.0]]
    );
}

#[test]
fn a_histogram_drops_no_value_and_no_column_of_amounts() {
    let cases = [
        ("depth\n>2.5\n1\n3\n", "line 2: `>2.5` is not a number"),
        ("about 2\n1\n3\n", "line 1: `about 2` is not a number"),
        ("depth\n２\n1\n3\n", "line 2: `２` is not a number"),
        ("price\n$5\n$6\n", "line 2: `$5` is not a number"),
        ("n,share\n1,5%\n2,6%\n", "--column: `n`, `share`"),
        ("price,n\n$5,1\n$6,2\n", "--column: `price`, `n`"),
        ("1,5\n2,25\n", "`1,5` can be one number or two"),
        ("1 250\n2 500\n", "`1 250` can be one number or two"),
    ];
    for (text, message) in cases {
        Workspace::new(&[("a.csv", text)]).fails("histogram a.csv --levels=2", 2, message);
    }
}

#[test]
fn the_report_names_all_that_is_left_out() {
    let text = "Survey\n,u,v\n3,4,1\n\n,,\n# checked\n8,2,3\n";
    let workspace = Workspace::new(&[("a.csv", text)]);
    let line = "Left out of a.csv: column 1 (row labels); lines 1-2 (heading); line 6 (comment); lines 4-5 (blank)\n";
    let report = workspace.ok("lu a.csv --tiles 1").out;
    assert!(report.contains(line), "{report}");
    let report = workspace.ok("histogram a.csv --column v --levels=2 --tiles 1 --json");
    let expected = json!([
        { "file": "a.csv", "reason": "row labels", "column": 1, "name": null },
        { "file": "a.csv", "reason": "not chosen", "column": 2, "name": "u" },
        { "file": "a.csv", "reason": "heading", "lines": [1, 2] },
        { "file": "a.csv", "reason": "comment", "lines": [6] },
        { "file": "a.csv", "reason": "blank", "lines": [4, 5] },
    ]);
    assert_eq!(report.json()["left_out"], expected);
}

#[test]
fn the_rows_of_two_tables_must_go_together() {
    let workspace = Workspace::new(&[
        ("a.csv", ",u,v\n7,2,0\n3,0,4\n"),
        ("b.csv", ",y\n3,8\n7,6\n"),
        ("plain.csv", "6\n8\n"),
        ("early.csv", "1\n\n2\n3\n"),
        ("late.csv", "1\n2\n\n3\n"),
    ]);
    workspace.fails(
        "solve a.csv b.csv",
        2,
        "row 1 is `7` in one and `3` in the other",
    );
    workspace.fails(
        "solve early.csv late.csv",
        2,
        "skip lines at different places",
    );
    workspace.fails(
        "lu a.csv --header 1 --header 1",
        2,
        "--header is given 2 times",
    );
    workspace.ok("solve a.csv b.csv --labels 1 --tiles 1");
    assert_eq!(super::load(&workspace, "X.npy"), array![[4.0], [1.5]]);
    workspace.ok("solve a.csv plain.csv --labels 1 --labels 0 --tiles 1");
    assert_eq!(super::load(&workspace, "X.npy"), array![[3.0], [2.0]]);
}
