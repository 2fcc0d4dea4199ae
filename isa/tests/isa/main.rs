//! Tests of the instruction table.

mod table;
