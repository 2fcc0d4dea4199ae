//! Registers that an inline statement changes behind the compiler's back.

use ipu_emulator::{Context, Tile};
use ipu_isa::RegisterGroup;

use crate::finding::{Kind, Site};
use crate::plan::Plan;
use crate::registers::{RegisterSet, Slot};
use crate::report::{Details, Report};
use crate::vertex::Operand;

/// Watches the context that runs a statement.
#[derive(Clone, Debug)]
pub(crate) struct Clobbers {
    pub(crate) context: Context,
    inputs: Vec<Operand>,
    /// Those that are outputs or clobbers, or whose first write has been noted.
    settled: RegisterSet,
    /// Those that were read before any write, and so can have been saved.
    saved: RegisterSet,
    initial: [u32; Slot::IN_SET],
    first_writes: [Option<Site>; Slot::IN_SET],
}

impl Clobbers {
    /// The statement is about to start.
    pub(crate) fn new(
        tile: &Tile,
        context: Context,
        operands: &[Operand],
        clobbers: &[RegisterGroup],
    ) -> Self {
        let (outputs, inputs): (Vec<_>, Vec<_>) = operands
            .iter()
            .cloned()
            .partition(|operand| operand.access.is_writable());
        let outputs = outputs.iter().map(|operand| operand.registers);
        let mut initial = [0; _];
        for register in Slot::registers() {
            initial[Slot::of(register).index()] = tile.register(context, register);
        }
        Self {
            context,
            saved: inputs.iter().map(|operand| operand.registers).collect(),
            inputs,
            settled: outputs.chain(clobbers.iter().copied()).collect(),
            initial,
            first_writes: [None; _],
        }
    }

    pub(crate) fn issue(&mut self, site: Site, plan: &Plan) {
        let flow = &plan.flow;
        self.saved |= flow.read - self.settled;
        for slot in (flow.written - self.settled).slots() {
            self.first_writes[slot.index()] = Some(plan.writer(slot, site));
        }
        self.settled |= flow.written;
    }

    /// The statement has ended. A register that it saved and restored is unchanged.
    pub(crate) fn end(&self, tile: &Tile, report: &mut Report) {
        for register in Slot::registers() {
            let slot = Slot::of(register);
            let is_restored = self.saved.contains(slot)
                && tile.register(self.context, register) == self.initial[slot.index()];
            let Some(site) = self.first_writes[slot.index()].filter(|_| !is_restored) else {
                continue;
            };
            let holds =
                |operand: &&Operand| operand.registers.registers().any(|own| own == register);
            let details = match self.inputs.iter().find(holds) {
                Some(Operand { name, .. }) => Details {
                    message: format!("the statement changes its input operand `{name}`"),
                    field: Some(name.clone()),
                    help: Some("the compiler may use the old value again; move the operand to the outputs, as \"+r\"".to_owned()),
                    ..Details::default()
                },
                None => Details {
                    message: format!("the statement changes {register}, which it does not declare"),
                    field: Some(register.to_string().into()),
                    help: Some(format!("add \"{register}\" to its clobbers")),
                    ..Details::default()
                },
            };
            report.error_of_field(Kind::Clobber, site, details);
        }
    }
}
