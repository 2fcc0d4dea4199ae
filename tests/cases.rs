//! The case files of the kernels and examples, under the checkers: one test for each.

fn main() -> std::process::ExitCode {
    ipu_devtools::suite::cargo_test(["kernels/asm", "examples"])
}
