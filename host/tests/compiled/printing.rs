//! `printf` and `assert` in a graph.

use ipu_asm::MemoryFiles;
use ipu_host::{Device, DeviceOptions, Graph, Program, Target, TileId};

const CPP: &str = r#"#include <poplar/Vertex.hpp>
#include <assert.h>
#include <print.h>
struct Say : poplar::Vertex {
  unsigned n;
  void compute() {
    printf("n is %u\n", n);
    assert(n != 12);
  }
};"#;

#[test]
#[ignore = "needs clang"]
fn lines_come_in_order_up_to_a_failed_assert() {
    let mut graph = Graph::new(Target::Ipu2, 4).unwrap();
    let files = MemoryFiles::new().with("k.cpp", CPP);
    graph.add_source("k.cpp", &files).unwrap();
    let mut program = Program::new();
    for step in 0..2 {
        let set = graph.add_compute_set("say");
        for tile in (1..4_u32).rev() {
            let vertex = graph.add_vertex(set, "Say", TileId(tile)).unwrap();
            vertex.set("n", 10 * step + tile).unwrap();
        }
        program.execute(set);
    }
    let executable = graph.compile(&[program]).unwrap();
    let expected = [(1, 1), (2, 2), (3, 3), (1, 11), (2, 12)]
        .map(|(tile, n)| format!("[tile {tile}, worker 0] n is {n}\n"));
    for (threads, check) in [(1, true), (4, false)] {
        let mut options = DeviceOptions::default();
        (options.threads, options.check, options.echo) = (Some(threads), check, false);
        let mut device = Device::new(&executable, options).unwrap();
        let error = device.run(0).unwrap_err().to_string();
        let words = "at k.cpp:8: an assertion has failed: `n != 12` is false at k.cpp:8";
        assert!(error.contains("tile 2") && error.contains(words), "{error}");
        assert_eq!(device.printed().to_string(), expected.concat());
    }
}
