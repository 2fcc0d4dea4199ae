//! The symbols of the compiler's stack checks, whose values only a loader knows.

use std::borrow::Cow;

use ipu_isa::Address;

use super::error::Problem;
use super::{LinkError, LinkOptions, runtime};
use crate::image::Image;
use crate::object::{Object, Relocation};

const WORKER_GROWTH: &str = "__worker_stack_max_growth_plus_one";
const SUPERVISOR_GROWTH: &str = "__supervisor_stack_max_growth_plus_one";
const SUPERVISOR_BASE: &str = "__supervisor_base";

pub(super) const SYMBOLS: [&str; 3] = [WORKER_GROWTH, SUPERVISOR_GROWTH, SUPERVISOR_BASE];

/// A reference to one of the symbols, which the link has left open.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StackUse {
    pub(super) symbol: &'static str,
    /// The index of its section in the image.
    pub(super) section: usize,
    pub(super) relocation: Relocation,
}

/// The symbols that this link leaves open.
pub(super) fn open_symbols(objects: &[Object], options: &LinkOptions) -> Vec<&'static str> {
    let is_open =
        |symbol: &&str| options.has_open_stacks && runtime::is_lacking(symbol, objects, options);
    SYMBOLS.into_iter().filter(is_open).collect()
}

impl Image {
    /// Fills in the stack checks that [`LinkOptions::open_stacks`] left open. Each context's stack
    /// has `bytes`, and the supervisor's grows down from `supervisor_base`, if that is known.
    ///
    /// # Errors
    ///
    /// If the code needs the supervisor's base and there is none, or a value does not fit its field.
    pub fn with_stacks(
        &self,
        bytes: u32,
        supervisor_base: Option<Address>,
    ) -> Result<Cow<'_, Self>, LinkError> {
        if self.stack_uses.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        // The checks compare with a 16-bit constant.
        let growth = bytes.saturating_add(1).min(u16::MAX.into());
        let (mut contents, memory) = (self.contents.clone(), self.target().memory());
        for StackUse {
            symbol,
            section,
            relocation,
        } in &self.stack_uses
        {
            let value = match (*symbol, supervisor_base) {
                (SUPERVISOR_BASE, Some(base)) => base.0,
                (SUPERVISOR_BASE, None) => {
                    let help =
                        "each tile has its own; compile supervisor code without stack checks";
                    return Err(Problem::undefined(symbol).help(help).into());
                }
                _ => growth,
            };
            let field = &mut contents.sections[*section].bytes[relocation.offset as usize..];
            let value = i64::from(value) + i64::from(relocation.addend);
            (relocation.kind.apply(value, memory.start.0, field)).map_err(|reason| {
                Problem::new(format!(
                    "`{symbol}` does not fit where it is used: {reason}"
                ))
            })?;
        }
        let addresses = self.addresses.clone();
        Ok(Cow::Owned(Self::new(contents, addresses, self.entry())))
    }
}
