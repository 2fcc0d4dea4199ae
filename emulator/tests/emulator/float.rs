//! Floating-point results and flags against references that share no code with the emulator.

mod arithmetic;
mod conversions;
mod functions;
mod inputs;
mod lanes;
mod order;
mod reference;
mod rig;
mod stochastic;
