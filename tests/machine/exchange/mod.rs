//! Programs on several tiles. Expected values come from published counts and formulas, and from a
//! model of the fabric that shares no code with the emulator.

mod bench;
mod counts;
mod dice;
mod encoding;
mod geometry;
mod host;
mod mishaps;
mod model;
mod noise;
mod plan;
mod row;
mod sync;
mod transfers;
