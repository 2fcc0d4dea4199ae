//! The instruction reference: the table and descriptions of `ipu_isa`, and the costs of `ipu_emulator`.
//!
//! ```
//! use ipu_devtools::reference::{Topic, look_up};
//!
//! let Ok(Topic::Instruction(div)) = look_up("f32div") else { panic!() };
//! assert_eq!(div.usage(), "f32div d, x, y");
//! assert!(look_up("f32dvi").unwrap_err().to_string().contains("did you mean `f32div`?"));
//! ```

mod cost;
mod entry;
mod pages;

use ipu_isa::{Csr, Description, Mode, Target, descriptions};

pub use entry::{InstructionEntry, Property, Syntax};
pub use pages::{Page, pages};

/// Something that the reference describes.
#[derive(Clone, Debug)]
pub enum Topic {
    /// A mnemonic or an alias.
    Instruction(InstructionEntry),
    /// A control and status register.
    Csr(CsrEntry),
}

/// What the reference says of a control and status register.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CsrEntry {
    /// The register.
    pub csr: Csr,
    /// What it holds. Backquotes mark code.
    pub meaning: &'static str,
}

impl CsrEntry {
    fn new(csr: Csr) -> Self {
        let meaning = csr.description();
        Self { csr, meaning }
    }

    /// The kinds of context that have it.
    pub fn contexts(&self) -> Vec<Mode> {
        modes(|mode| self.csr.exists_in(mode))
    }

    /// The chips that have it.
    pub fn targets(&self) -> Vec<Target> {
        targets_since(self.csr.first_target())
    }

    /// The instructions that read and write it.
    pub fn access(&self) -> [&'static str; 2] {
        if self.csr.index() == u16::from(self.csr.operand()) {
            ["get", "put"]
        } else {
            ["uget", "uput"]
        }
    }
}

/// A name that the reference does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no instruction or CSR is named `{name}`{}", .near.as_ref().map(|near| format!("; did you mean `{near}`?")).unwrap_or_default())]
pub struct UnknownTopic {
    name: String,
    near: Option<String>,
}

/// The entry of a mnemonic, an alias or a CSR, in either case. The `$` of a CSR is optional.
///
/// # Errors
///
/// [`UnknownTopic`], which names the nearest known one if any is close.
pub fn look_up(name: &str) -> Result<Topic, UnknownTopic> {
    let bare = name.trim().trim_start_matches('$').to_lowercase();
    let csr = || Csr::from_name(&bare.to_uppercase()).map(|csr| Topic::Csr(CsrEntry::new(csr)));
    let found = InstructionEntry::new(&bare)
        .map(Topic::Instruction)
        .or_else(csr);
    found.ok_or_else(|| {
        let known = mnemonics()
            .into_iter()
            .chain(Csr::ALL.iter().map(|csr| csr.name()));
        UnknownTopic {
            name: name.to_owned(),
            near: ipu_asm::correction(&bare, known).map(str::to_owned),
        }
    })
}

/// Every mnemonic and alias that is described, in alphabetical order.
pub fn mnemonics() -> Vec<&'static str> {
    let mut names: Vec<_> = descriptions().flat_map(Description::mnemonics).collect();
    names.sort_unstable();
    names
}

fn modes(keep: impl Fn(Mode) -> bool) -> Vec<Mode> {
    [Mode::Worker, Mode::Supervisor]
        .into_iter()
        .filter(|&mode| keep(mode))
        .collect()
}

fn targets_since(first: Target) -> Vec<Target> {
    Target::ALL
        .iter()
        .copied()
        .filter(|&target| target >= first)
        .collect()
}

fn list<T: ToString>(items: &[T]) -> String {
    items
        .iter()
        .map(T::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
