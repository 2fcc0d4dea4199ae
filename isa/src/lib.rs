//! What the Graphcore IPU tile is: targets, registers, the instruction table and the vertex ABI.
//! There is no I/O and no state here.
//!
//! ```
//! use ipu_isa::{Instruction, spellings};
//!
//! let add = Instruction::decode(0x2200_002a).unwrap();
//! assert_eq!(add.to_string(), "add $m0, $m0, 42");
//! assert_eq!(spellings("nop")[0].instruction(&[]).unwrap().encode(), 0x19e0_0000);
//! ```

pub mod abi;
mod amp;
mod csr;
pub mod exchange;
mod form;
mod instruction;
mod op;
mod operand;
mod register;
mod spelling;
mod table;
mod target;
mod units;
mod work;

pub use amp::AmpFlags;
pub use csr::{Csr, FpControl, weight_index};
pub use form::{CO_ISSUE, Class, Form, Lane, MAX_OPERANDS, Mode};
pub use instruction::{Instruction, OperandError};
pub use op::{AuxOp, MainOp, Op};
pub use operand::{OperandKind, Suffix};
pub use register::{Register, RegisterFile, RegisterGroup};
pub use spelling::{Spelling, mnemonics, spellings};
pub use table::{Description, Family, descriptions, families, forms};
pub use target::{BANK_BYTES, Target, UnknownTarget};
pub use units::{Address, Cycles, Slots, WORKERS};
pub use work::Work;
