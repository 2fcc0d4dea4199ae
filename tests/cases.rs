//! The case files of the kernels and examples, under the checkers: one test for each.
//! `examples/blur` needs clang, so `tests/product/cpp.rs` runs it.

fn main() -> std::process::ExitCode {
    ipu_devtools::suite::cargo_test(["kernels/asm", "examples/axpy", "examples/tally"])
}
