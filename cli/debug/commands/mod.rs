//! What each command does, as methods of the debugger.

mod code;
mod data;
mod info;
mod motion;
mod other;
mod points;
mod stack;
mod tiles;
pub mod words;
