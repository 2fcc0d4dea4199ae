//! What a Graphcore IPU does, cycle by cycle: a [`Tile`], and a [`Chip`] of them.
//! The emulator sees only bytes in tile memory.
//!
//! ```
//! use ipu_emulator::{Context, Engine, Stop, Tile};
//! use ipu_isa::{Cycles, Register, Target};
//!
//! let mut tile = Tile::new(Target::Ipu2);
//! let entry = Target::Ipu2.executable().start;
//! // add $m0, $m0, 42; exitz $mzero
//! let code = [0x2200_002a_u32, 0x43f0_4000].map(u32::to_le_bytes);
//! tile.write(entry, code.as_flattened())?;
//!
//! let worker = Context::WORKERS[0];
//! tile.start(worker, entry);
//! assert_eq!(tile.run(Engine::Fast, Cycles(1000)), Stop::Idle);
//! assert_eq!(tile.register(worker, Register::m(0)), 42);
//! assert_eq!(tile.elapsed(&Context::ALL), Cycles(12));
//! # Ok::<(), ipu_emulator::OutsideMemory>(())
//! ```

mod assumption;
mod aux_pipe;
mod chip;
mod context;
mod csr;
mod decode;
mod effects;
mod engine;
mod fault;
mod float;
mod host_call;
mod interrupt;
mod main_pipe;
mod memory;
mod monitor;
mod observer;
mod packed;
mod permute;
mod port;
mod random;
mod replay;
mod state;
mod tile;
mod timing;
mod vector;

pub use assumption::Assumptions;
pub use aux_pipe::{Accumulate, AmpUnits, Entries, ResultSource, Term};
pub use chip::{
    BadSite, Chip, ChipStop, Delivery, Driver, Gravity, Mishap, MishapKind, Sending, Site, Spot,
    Tally,
};
pub use context::{Activity, Context, Status};
pub use effects::{Access, AccessKind, Effects};
pub use engine::{Engine, Stop};
pub use fault::{Cause, Fault, FaultKind};
pub use host_call::{Assertion, Printed, PrintedLine};
pub use interrupt::Interrupt;
pub use memory::OutsideMemory;
pub use monitor::{Crew, Monitor, Passes, Round, Stream};
pub use observer::{Issue, Observer};
pub use packed::pack_addresses;
pub use replay::Script;
pub use tile::Tile;
pub use timing::{
    SUPERVISOR_RESULT, SUPERVISOR_RETRY, SupervisorCost, TIMING_VERSION, best_slots, select_delay,
    supervisor_cost, worst_slots, write_delay,
};
