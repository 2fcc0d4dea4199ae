//! Tests of the instruction table.

mod abi;
mod table;
