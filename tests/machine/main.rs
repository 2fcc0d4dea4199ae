//! Assembled programs, each run on every engine. Expected values come from the manual, from
//! published hardware counts or from plain Rust.

mod c600;
mod harness;
mod instructions;
mod launch;
mod lu;
mod table;
mod timing;
