//! The engines against each other, on random programs.

mod engines;
mod float;
mod generate;
mod monitored;
mod observed;
