//! Classes that clang lays out.

use serde_json::json;

use super::{SCALE, SCALE_CASE};
use crate::workspace::Workspace;

#[test]
#[ignore = "needs clang"]
fn a_template_is_instantiated_when_a_case_names_it() {
    let project = Workspace::cpp(SCALE, "");
    for ty in [
        "int",
        "float",
        "half",
        "short",
        "unsigned char",
        "long long",
    ] {
        for optimize in [0, 2] {
            let case = SCALE_CASE.replace("<int>", &format!("<{ty}>"));
            project.write("k.toml", format!("optimize = {optimize}\n{case}"));
            assert_eq!(project.clean_run()["fields"]["y"][2].as_f64(), Some(9.0));
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn a_case_cannot_contradict_a_compiled_class() {
    let other = "struct Other : MultiVertex { Output<int> z; void compute(unsigned) { *z = 1; } };";
    for (old, new, message) in [
        ("\na =", "\nb =", "has no field `b`"),
        ("\na =", "\n# a =", "the field `a` has no data"),
        ("Scale<", "Scal<", "did you mean `Scale<T>`?"),
        (
            "y = { ",
            "y = { type = 'Output<Vector<int, ONE_PTR>>', ",
            "does not match the C++",
        ),
        (
            "y = { ",
            "y = { type = 'Output<Vector<short>>', ",
            "does not match the C++",
        ),
        (
            "[fields]",
            "kind = 'supervisor'\n[fields]",
            "cannot run as a supervisor",
        ),
    ] {
        let project = Workspace::cpp(&[SCALE, other].concat(), &SCALE_CASE.replace(old, new));
        project.fails("run k.toml", 2, message);
    }
    let project = Workspace::cpp(&[SCALE, other].concat(), SCALE_CASE);
    project.fails("run k.toml --entry Other", 2, "has the field `z`");
    project.fails("run k.cpp --entry Other", 2, "has the field `z`");
    project.fails("run k.cpp", 2, "--entry Other");
}

#[test]
#[ignore = "needs clang"]
fn a_file_runs_without_a_case_as_the_kind_of_its_class() {
    let project = Workspace::cpp(
        "struct Idle : MultiVertex { void compute(unsigned) {} };",
        "",
    );
    project
        .ok("run k.cpp --entry Idle")
        .prints("a multi vertex");
}

#[test]
#[ignore = "needs clang"]
fn members_of_structs_are_fields_of_their_own() {
    let source = "struct Point { char tag; float x; };
    struct Line { short width; alignas(16) Point ends[2]; };
    struct K : Vertex {
      Output<float> out;
      Line line;
      char last;
      void compute() {
        Line copy = line;
        *out = copy.width * (copy.ends[1].x - copy.ends[0].x) + copy.ends[1].tag + last;
      }
    };";
    let case = "sources = ['k.cpp']\nvertex = 'K'\n[fields]\nout = {}\nlast = { data = 100 }
        line.width = { data = 10 }
        line.ends = [{ tag.data = 1, x.data = 0.5 }, { tag.data = 2, x.data = 4 }]";
    let project = Workspace::cpp(source, case);
    assert_eq!(project.clean_run()["fields"]["out"], 137.0);
    project.edit("k.toml", "line.width", "line.wide");
    project.fails("run k.toml", 2, "there is no `line.wide`");
    project.ok("init k.cpp -o new.toml").prints("Run it with");
}

#[test]
#[ignore = "needs clang"]
fn vectors_of_structs_are_given_and_expected_by_member() {
    let source = "struct Body { short id; float at[2]; char hits; };
    struct K : Vertex {
      Input<Vector<Body>> in;
      Output<Vector<Body>> out;
      void compute() {
        for (unsigned i = 0; i < in.size(); ++i) {
          out[i].id = in[i].id + 1;
          out[i].at[0] = in[i].at[1];
          out[i].at[1] = in[i].at[0];
          out[i].hits = in[i].hits;
        }
      }
    };";
    let case = "sources = ['k.cpp']\nvertex = 'K'\n[fields]\nout = { len = 2 }
        in = { data = { id = [7, -9], at = [[1, 2], [3, 4]], hits = 5 } }
        [expect]\nfields.out.id = { formula = 'in.id[i] + 1' }\nfields.out.hits = 5";
    let project = Workspace::cpp(source, case);
    let outputs = json!({"out.id": [8, -8], "out.at": [2.0, 1.0, 4.0, 3.0], "out.hits": [5, 5]});
    assert_eq!(project.clean_run()["fields"], outputs);
    project
        .ok("test k.toml")
        .prints("nothing is expected of `out.at`");
    project.ok("init k.cpp -o new.toml").prints("Run it with");
    for (old, new, status, message) in [
        (
            "hits = 5 }",
            "hits = 6 }",
            1,
            "out.hits[0] is 6, expected 5",
        ),
        (", hits = 5", "", 2, "`hits` of `Body` has no values"),
        (
            "hits = 5 }",
            "hits = [1] }",
            2,
            "`in.hits` has room for 2 values",
        ),
        (
            "{ len = 2 }",
            "{ data = [1, 2] }",
            2,
            "the values of each member",
        ),
    ] {
        project.write("k.toml", case.replace(old, new));
        project.fails("run k.toml", status, message);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_field_of_quarters_points_to_its_metadata() {
    let source = "#include <poplar/QuarterFloat.hpp>
    struct K : Vertex {
      Input<Vector<quarter, VectorLayout::ONE_PTR>> x;
      Output<Vector<float>> y;
      void compute() {
        for (unsigned i = 0; i < y.size(); ++i) y[i] = toFloat(x[i], unpackMetadata(x.getMetadata()));
      }
    };";
    for format in ["f143", "f152"] {
        let case = format!(
            "sources = ['k.cpp']\nvertex = 'K'\ntarget = 'ipu21'\nfp8.scale = -2
            fields.x = {{ data = [1, -6], format = '{format}' }}\nfields.y.len = 2"
        );
        let report = Workspace::cpp(source, &case).clean_run();
        assert_eq!(report["fields"], json!({"y": [0.25, -1.5]}));
    }
}

#[test]
#[ignore = "needs clang"]
fn constraints_of_the_class_hold() {
    let class = "struct [[poplar::constraint(\"elem(*x) != elem(*y)\")]] Scale";
    let case = SCALE_CASE.replace("3] }", "3], address = 0x60000 }");
    let case = case.replace("len = 3", "len = 3, address = 0x60100");
    let project = Workspace::cpp(&SCALE.replace("struct Scale", class), &case);
    project.fails("run k.toml", 2, "against `elem(*x) != elem(*y)`");
}

#[test]
#[ignore = "needs clang"]
fn the_stack_is_as_large_as_the_calls_need() {
    let source = "__attribute__((noinline)) int sum(volatile int *p, int n) {
      volatile int own[500];
      for (int i = 0; i < n; ++i) own[i] = p[i];
      return own[0] + own[n - 1];
    }
    struct K : MultiVertex {
      Output<Vector<int>> y;
      int n;
      void compute(unsigned worker) {
        volatile int big[500];
        for (int i = 0; i < n; ++i) big[i] = i + worker;
        y[worker] = sum(big, n);
      }
    };";
    let case =
        "sources = ['k.cpp']\nvertex = 'K'\nstack = 16\nfields.y.len = 6\nfields.n.data = 500
        expect.fields.y = { formula = '499 + 2 * i' }";
    Workspace::cpp(source, case).clean_run();
}
