//! Every Rust block of the README and of `docs/` as a doctest, named for its page and line.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/examples.rs"));
