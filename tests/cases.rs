//! The case files of the kernels, examples and benchmarks, under the checkers: one test for each.
//! `examples/blur` and `examples/softmax` need clang, so the tests of `tests/product/cpp.rs` run them.

fn main() -> std::process::ExitCode {
    ipu_devtools::suite::cargo_test([
        "kernels/asm",
        "examples/axpy",
        "examples/exchange/swap.toml",
        "examples/tally",
        "benches/peers/cases/kernels",
        "benches/peers/cases/awkward",
        "benches/peers/cases/loops",
    ])
}
