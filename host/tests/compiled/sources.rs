//! What a graph does with a C++ file.

use ipu_asm::MemoryFiles;
use ipu_host::{
    Device, DeviceOptions, Error, Graph, Program, Report, Result, RunError, Scalar, SourceOptions,
    Target, TileId, Vertex,
};

const CPP: &str = r#"#include <poplar/Vertex.hpp>
using namespace poplar;
using Words = InOut<Vector<unsigned>>;
template <unsigned N> struct Add : MultiVertex {
  Words x;
  void compute(unsigned worker) { for (unsigned i = worker; i < x.size(); i += 6) x[i] += N; }
};
struct Heap : Vertex { Words x; void compute() { *(volatile unsigned *)(x[0] = (unsigned)new int) = 1; } };
struct Line { unsigned char shift; unsigned slope; };
struct Point { float weight; unsigned index; };
struct Structs : Vertex {
  Line line; Input<Vector<Point>> points; Words x;
  void compute() { for (auto &p : points) x[p.index] = (unsigned(p.weight) * line.slope) << line.shift; }
};
__attribute__((noinline)) unsigned reversed(unsigned i) {
  volatile unsigned table[500];
  for (unsigned n = 0; n < 500; n++) table[n] = 499 - n;
  return table[i];
}
struct Deep : MultiVertex { Words x; void compute(unsigned w) { x[w] = reversed(x[w]); } };
unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
struct Recursive : MultiVertex { Words x; void compute(unsigned w) { x[w] = fibonacci(x[w]); } };
struct Wild : Vertex { Words x; void compute() { x[0] = *(unsigned *)x[1]; } };
extern "C" unsigned twice(unsigned n) { return 2 * reversed(n); }
struct ByHand : Vertex { Words x; void compute() { x[0] = 1; } };
unsigned huge(unsigned i) { volatile unsigned table[10000]; table[0] = i; table[9999] = 5; return table[0] + table[9999]; }
unsigned (*volatile functions[])(unsigned) = {huge, reversed};
struct Indirect : MultiVertex { Words x; void compute(unsigned w) { x[w] = functions[w % 2](x[w]); } };
struct Supervising : SupervisorVertex { Words x; void compute() { x[0] = huge(x[0]); } };
"#;

const BY_HAND: &str = "
    .globl __runCodelet_ByHand
    __runCodelet_ByHand:
      mov $sp, $mworker_base
      ld32 $m7, $mvertex_base, 0
      ld32 $m0, $m7, 0
#ifdef CALL
      call $lr, twice
#endif
      st32 $m0, $m7, 1
      exitz $mzero
";

fn files() -> MemoryFiles {
    (MemoryFiles::new().with("k.cpp", CPP)).with("k.S", BY_HAND)
}

fn graph() -> Graph {
    let mut graph = Graph::new(Target::Ipu2, 1).unwrap();
    graph.add_source("k.cpp", &files()).unwrap();
    graph
}

type Outcome = (Vec<u32>, Result<Report, RunError>);

/// Runs one vertex under the checkers, with `values` in its field `x`.
fn try_run(
    mut graph: Graph,
    class: &str,
    values: &[u32],
    more: impl FnOnce(Vertex) -> Result<Vertex>,
) -> Result<Outcome> {
    let x = graph.add_variable("x", Scalar::U32, &[values.len()])?;
    graph.set_tile(&x, TileId(0))?;
    graph.expose(&x)?;
    let (set, mut program) = (graph.add_compute_set("set"), Program::new());
    more(graph.add_vertex(set, class, TileId(0))?.connect("x", &x)?)?;
    program.execute(set);
    let mut options = DeviceOptions::default();
    (options.check, options.poison) = (true, true);
    let mut device = Device::new(&graph.compile(&[program])?, options)?;
    device.write(&x, values)?;
    let report = device.run(0);
    Ok((device.read(&x)?, report))
}

#[track_caller]
fn clean(outcome: Result<Outcome>) -> (Vec<u32>, Report) {
    let (values, report) = outcome.unwrap_or_else(|error| panic!("{error}"));
    let report = report.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(report.findings.first().map(ToString::to_string), None);
    (values, report)
}

#[track_caller]
fn run(graph: Graph, class: &str, values: &[u32]) -> (Vec<u32>, Report) {
    clean(try_run(graph, class, values, |vertex| Ok(vertex)))
}

#[test]
#[ignore = "needs clang"]
fn only_a_class_with_a_vertex_is_compiled() {
    let (values, report) = run(graph(), "Add<10>", &[1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(values, [11, 12, 13, 14, 15, 16, 17]);
    assert!(report.compiler.unwrap().contains("clang"));

    let error = try_run(graph(), "Heap", &[0], |it| Ok(it)).unwrap_err();
    assert!(error.to_string().contains("k.cpp:8"), "{error}");
    let error = try_run(graph(), "Nil", &[0], |it| Ok(it)).unwrap_err();
    assert!(matches!(error, Error::UnknownClass(_)), "{error}");
}

#[test]
#[ignore = "needs clang"]
fn a_source_has_its_own_includes_macros_and_optimisation() {
    let source = "#include <base.h>\nstruct Sum : poplar::Vertex { Words x;
        void compute() { for (unsigned i = 1; i < x.size(); i++) x[0] += SCALE * x[i]; } };";
    let files = (MemoryFiles::new().with("sum.cpp", source)).with("include/base.h", CPP);
    let options = SourceOptions::new(Target::Ipu2).include_dir("include");
    let [optimised, plain] = [true, false].map(|optimize| {
        let options = options.clone().define("SCALE=3").optimize(optimize);
        let mut graph = Graph::new(Target::Ipu2, 1).unwrap();
        graph.add_source_with("sum.cpp", &files, &options).unwrap();
        let (values, report) = run(graph, "Sum", &[1; 20]);
        assert_eq!(values[0], 58);
        report.total.compute
    });
    assert!(optimised < plain);
}

#[test]
fn options_for_another_chip_are_refused() {
    let error = graph().add_source_with("k.S", &files(), &SourceOptions::new(Target::Ipu1));
    assert!(error.unwrap_err().to_string().contains("are for ipu1"));
}

#[test]
#[ignore = "needs clang"]
fn structs_are_members_and_elements() {
    let points = [3_f32.to_bits(), 1, 5_f32.to_bits(), 0];
    let as_words = try_run(graph(), "Structs", &[0, 0], |vertex| {
        let vertex = vertex.set("line.shift", 2_u8)?.set("line.slope", 7_u32)?;
        vertex.set_all("points", &points)
    });
    assert_eq!(clean(as_words).0, [140, 84]);
    let as_floats = try_run(graph(), "Structs", &[0], |vertex| {
        let vertex = vertex.set("line.shift", 0_u8)?.set("line.slope", 1_u32)?;
        vertex.set_all("points", &[9_f32, 0.0])
    });
    assert_eq!(clean(as_floats).0, [9]);
    let half = try_run(graph(), "Structs", &[0], |it| {
        it.set_all("points", &[9_f32])
    });
    assert!(half.unwrap_err().to_string().contains("2 values, not 1"));
}

#[test]
#[ignore = "needs clang"]
fn the_stacks_are_as_deep_as_the_calls() {
    let inputs = [0, 1, 2, 7, 10, 12];
    assert_eq!(run(graph(), "Deep", &inputs).0, inputs.map(|i| 499 - i));
    assert_eq!(run(graph(), "Recursive", &inputs).0, [0, 1, 1, 13, 55, 144]);
    assert_eq!(
        run(graph(), "Indirect", &inputs).0,
        [5, 498, 7, 492, 15, 487]
    );
    assert_eq!(run(graph(), "Supervising", &[1]).0, [6]);
}

#[test]
#[ignore = "needs clang"]
fn a_fault_names_its_line() {
    let (_, report) = try_run(graph(), "Wild", &[0, 8], |it| Ok(it)).unwrap();
    let error = report.unwrap_err().to_string();
    assert!(error.contains("at k.cpp:23"), "{error}");
}

#[test]
fn assembly_takes_the_place_of_a_class_s_own_code() {
    let mut graph = graph();
    graph.add_source("k.S", &files()).unwrap();
    let (values, report) = run(graph, "ByHand", &[7, 0]);
    assert_eq!((values, report.compiler), (vec![7, 7], None));
}

#[test]
#[ignore = "needs clang"]
fn assembly_calls_a_compiled_function() {
    let (mut graph, options) = (graph(), SourceOptions::new(Target::Ipu2).define("CALL"));
    graph.add_source_with("k.S", &files(), &options).unwrap();
    assert_eq!(run(graph, "ByHand", &[9, 0]).0, [9, 980]);
}
