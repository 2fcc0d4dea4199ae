//! The `ipu` command.

fn main() {}
