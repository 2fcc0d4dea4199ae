//! The runtime, compiled and run on the emulator. These tests need clang.

mod exact;
mod math;
mod rig;
mod strings;
