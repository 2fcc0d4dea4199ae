//! Points that a sweep does not list, and the outputs of a run as `.npy` files.

use ipu_devtools::npy;
use ipu_host::Scalar;

use super::sweep::{DOUBLED, swept};
use super::{CASE, with_case};
use crate::workspace::Workspace;

#[test]
fn a_parameter_takes_any_value() {
    let expect = format!("{DOUBLED}cycles = 54");
    let workspace = with_case(&swept(
        "n = 1\ntarget = 'ipu2'\nplacement = 'default'",
        &expect,
    ));
    workspace.reports(
        "run a.toml --point n=10",
        0,
        &["Point: n=10,", "270 cycles", "As expected: y\n"],
    );
    workspace.reports(
        "run a.toml --point target=ipu1,placement=packed",
        0,
        &["on ipu1", "y at 0x4"],
    );
    workspace.reports("compare a.toml a.toml --point n=10", 0, &["270"]);
    workspace.reports(
        "debug a.toml --point n=10 --batch --ex continue",
        0,
        &["270"],
    );
    workspace.reports(
        "test --point n=10,placement=all",
        0,
        &["(11 points, 270 cycles)"],
    );
    for (point, message) in [
        ("n=", "cannot set `n`"),
        ("n=-1", "at the point n=-1"),
        ("n=1e9", "at the point n=1e9"),
        ("n=many", "at the point n=many"),
        ("target=ipu9", "cannot set `target`"),
        ("placement=stradle", "did you mean `straddle`"),
    ] {
        workspace.fails(&format!("run a.toml --point {point}"), 2, message);
    }
    // A formula holds at every point, and a case that lists the point keeps the others out.
    workspace.write("b.toml", swept("n = 10", "[expect]\ncycles = '${27 * n}'"));
    workspace.fails("run b.toml --point n=2", 1, "expected 54");
    workspace.reports("test --point n=10", 0, &["1 run: 1 passed, 1 skipped"]);
}

#[test]
fn a_field_may_be_its_data_alone_and_a_row_may_be_a_file() {
    let class = "class K : public poplar::Vertex { public:
        poplar::Vector<poplar::InOut<poplar::Vector<int>>> rows; poplar::InOut<int> one; };";
    let case = "sources = ['k.S', 'k.cpp']\nvertex = 'K'
        [fields]\nrows = ['a.npy', [3], 'a.npy']\none = 7
        [expect.fields]\nrows = [[1, 2], [3], [1, 2]]\none = 7";
    let code = ".globl __runCodelet_K\n__runCodelet_K: exitz $mzero";
    let workspace = Workspace::new(&[("k.S", code), ("k.cpp", class), ("k.toml", case)]);
    let row = npy::write(Scalar::I32, &[2], &[1, 0, 0, 0, 2, 0, 0, 0]);
    workspace.write("a.npy", row.unwrap());
    workspace.ok("run k.toml");
}

#[test]
fn outputs_are_written_as_arrays() {
    let case = "sources = ['k.S']\nvertex = 'k'\ntarget = 'ipu21'\n[fields]
        one = { type = 'InOut<int>', data = -7 }
        flags = { type = 'InOut<Vector<bool>>', data = [true, false] }
        rows = { type = 'Vector<InOut<Vector<half>>>', data = [[1, 2, 3], [4, 5, 0.5]] }
        ragged = { type = 'Vector<InOut<Vector<float>>>', data = [[1], [], [2, 3]] }
        small = { type = 'InOut<Vector<quarter>>', data = [1.5, -2] }";
    let workspace = Workspace::new(&[("k.S", "k: exitz $mzero"), ("k.toml", case)]);
    workspace
        .ok("run k.toml --out new/out")
        .says("Wrote new/out/one.npy");
    for (name, descr, shape, values) in [
        ("one", "i4", &[][..], &[-7.0][..]),
        ("flags", "b1", &[2], &[1.0, 0.0]),
        ("rows", "f2", &[2, 3], &[1.0, 2.0, 3.0, 4.0, 5.0, 0.5]),
        ("ragged", "f4", &[3], &[1.0, 2.0, 3.0]),
        ("ragged.lengths", "u4", &[3], &[1.0, 0.0, 2.0]),
        ("small", "f4", &[2], &[1.5, -2.0]),
    ] {
        let file = workspace.read(&format!("new/out/{name}.npy"));
        assert!(
            String::from_utf8_lossy(&file).contains(&format!("'<{descr}'")),
            "{name}"
        );
        let array = npy::read(&file, Scalar::F32).unwrap();
        assert_eq!(array.shape(), shape);
        assert_eq!(Vec::from_iter(array.values().map(|it| it.to_f64())), values);
    }
}

#[test]
fn arrays_replace_no_input_and_no_other_file() {
    let workspace = with_case(CASE);
    workspace.ok("run a.toml --out .");
    let first = workspace.read("y.npy");
    workspace.write("b.toml", CASE.replace("[1, 2]", "'y.npy'"));
    workspace.fails("run b.toml --out .", 2, "y.npy is an input");
    workspace.fails(
        "run a.toml --out . --max-cycles 9",
        1,
        "no .npy file was written",
    );
    assert_eq!(workspace.read("y.npy"), first);
    workspace.fails(
        "run a.toml --out new --trace new",
        2,
        "named for two outputs",
    );
    workspace.write("notes/y.npy", "notes");
    workspace.fails("run a.toml --out notes", 2, "is not a .npy array");
    workspace.write("b.toml", CASE.replace("\ny =", "\n'../y' ="));
    workspace.fails("run b.toml --out new", 2, "no file can be named");
    workspace.fails("run double.S --entry double --out new", 2, "has no outputs");
}
