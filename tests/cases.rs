//! The case files of the kernels and examples, under the checkers: one test for each.
//! `examples/blur` and `examples/softmax` need clang, so the tests of `tests/product/cpp.rs` run them.

fn main() -> std::process::ExitCode {
    ipu_devtools::suite::cargo_test(["kernels/asm", "examples/axpy", "examples/tally"])
}
