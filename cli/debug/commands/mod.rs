//! What each command does, as methods of the debugger.

mod code;
mod data;
mod info;
mod motion;
mod other;
mod points;
mod stack;
pub mod words;
