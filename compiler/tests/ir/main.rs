//! The reader of LLVM IR. These tests need no clang.

mod fuzz;
mod metadata;
mod modules;
mod refusals;

const SAMPLE: &str = include_str!("sample.ll");
