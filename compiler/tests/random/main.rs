//! Random programs, compiled and run on the emulator. They need clang, and some need csmith.

mod csmith;
mod rig;
mod typed;
