//! What a vertex finds defined when it starts, and must leave defined when it ends.

use super::shadow::{Shadow, Stamp};
use super::state::File;
use super::{Defined, bytes, explain};
use crate::finding::{Kind, Site};
use crate::registers::Slot;
use crate::report::{Details, Report};
use crate::scope::Scope;
use crate::vertex::{Call, Field, Operand, Vertex};
use ipu_emulator::{Context, Tile};
use ipu_isa::abi::Access;
use ipu_isa::{Address, Register};

fn operands(vertex: &Vertex) -> &[Operand] {
    match &vertex.call {
        Call::Vertex => &[],
        Call::Function(operands) | Call::Statement { operands, .. } => operands,
    }
}

impl Defined {
    /// The vertices of the scope are about to run.
    pub(crate) fn begin(&mut self, scope: &Scope) {
        for range in self.open.drain(..) {
            self.memory.set_open(range, false);
        }
        let fields = || scope.vertices.iter().flat_map(|vertex| &vertex.fields);
        let states = scope.vertices.iter().map(|vertex| &vertex.state);
        self.open
            .extend(states.chain(fields().map(|field| &field.range)).map(bytes));
        let inputs = fields().filter(|field| field.access != Access::Output);
        let mut kept: Vec<_> = inputs.map(|field| bytes(&field.range)).collect();
        kept.sort_unstable_by_key(|range| range.start);
        let mut reach = 0;
        for range in &mut kept {
            reach = reach.max(range.end);
            range.end = reach;
        }
        // An output that shares memory with an input is computed in place.
        for output in fields().filter(|field| field.access == Access::Output) {
            let range = bytes(&output.range);
            let earlier = &kept[..kept.partition_point(|input| input.start < range.end)];
            if earlier.last().is_none_or(|input| input.end <= range.start) {
                self.memory.forget(range);
            }
        }
        for range in &self.open {
            self.memory.set_open(range.clone(), true);
        }
        if !std::mem::replace(&mut self.has_begun, true) {
            let workspace = &scope.workspace;
            let shared = workspace.code.iter().chain(&workspace.data);
            let own = workspace
                .worker_stacks
                .iter()
                .chain(&workspace.worker_scratch);
            for range in shared.chain(own).chain([&workspace.supervisor_stack]) {
                self.memory.set_open(bytes(range), true);
            }
        }
        (self.last, self.called) = ([None; _], [None; _]);
        self.leave_weights_over();
    }

    /// A context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, tile: &Tile, site: Site, scope: &Scope) {
        let (context, supervisor) = (site.context, Context::SUPERVISOR);
        let Some(vertex) = scope.vertex(context) else {
            return;
        };
        if context == supervisor {
            self.leave_weights_over();
            for worker in Context::WORKERS {
                self.reset(worker, Address(u32::MAX), scope);
            }
        } else if scope.index(supervisor).is_some() {
            // Workers keep their registers from one launch to the next of the same vertex.
            for slot in Slot::MODES {
                let mode = self.files[supervisor.index()].get(slot);
                self.files[context.index()].set(slot, mode);
            }
            return self.files[context.index()].set(Slot::STATUS, Shadow::DEFINED);
        }
        let (m0, sp, lr) = (Register::m(0), Register::SP, Register::LR);
        let set: &[Register] = match vertex.call {
            Call::Vertex if context == supervisor => &[m0, sp, lr],
            Call::Vertex => &[],
            Call::Function(_) => &[sp, lr],
            Call::Statement { .. } => &[sp],
        };
        let top = if set.is_empty() {
            u32::MAX
        } else {
            tile.register(context, sp)
        };
        self.reset(context, Address(top), scope);
        let inputs = operands(vertex)
            .iter()
            .filter(|operand| operand.access != Access::Output);
        let inputs = inputs.flat_map(|operand| operand.registers.registers());
        for register in inputs.chain(set.iter().copied()) {
            self.files[context.index()].set(Slot::of(register), Shadow::DEFINED);
        }
        self.called[context.index()] = scope.index(context);
    }

    /// Makes a context's registers undefined, with its scratch space and its stack below `top`.
    fn reset(&mut self, context: Context, top: Address, scope: &Scope) {
        let (workspace, lane) = (&scope.workspace, context.index());
        self.leave_file_over(context, scope.target);
        let stack = workspace
            .worker_stacks
            .get(lane)
            .unwrap_or(&workspace.supervisor_stack);
        self.memory.forget(stack.start.0..stack.end.min(top).0);
        if let Some(scratch) = workspace.worker_scratch.get(lane) {
            self.memory.forget(bytes(scratch));
        }
    }

    /// The vertices of the scope have all ended.
    pub(crate) fn end(&mut self, tile: &Tile, scope: &Scope, report: &mut Report) {
        self.spend_preset();
        for vertex in &scope.vertices {
            let before = report.findings.len();
            for field in vertex
                .fields
                .iter()
                .filter(|field| field.access.is_writable() && !field.is_scratch)
            {
                self.check_field(field, tile, scope, report);
            }
            name(report, before, vertex);
        }
        for context in Context::ALL {
            let lane = context.index();
            if let (Some(index), Some((cycle, pc))) = (self.called[lane], self.last[lane])
                && let Some(vertex) = scope.vertices.get(index)
            {
                let site = Site::new(context, pc, cycle);
                let before = report.findings.len();
                for result in operands(vertex)
                    .iter()
                    .filter(|operand| operand.access.is_writable())
                {
                    self.check_result(result, &self.files[lane], site, scope, report);
                }
                name(report, before, vertex);
            }
        }
    }

    /// Reports the undefined values stored in a field. What is reported is then taken as defined,
    /// and so are the unwritten bytes of an output, which are a finding of their own.
    fn check_field(&mut self, field: &Field, tile: &Tile, scope: &Scope, report: &mut Report) {
        let undefined = self.memory.undefined(bytes(&field.range));
        let stored: Vec<u32> = undefined
            .filter(|&at| self.memory.history(at).1 != Stamp::NONE)
            .collect();
        if let Some(&first) = stored.first() {
            let (origin, store) = self.memory.history(first);
            let offset = first - field.range.start.0;
            let effect = match stored.len() {
                1 => format!("an undefined value reaches byte {offset} of {field}"),
                count => format!(
                    "an undefined value reaches {count} bytes of {field}, from byte {offset}"
                ),
            };
            if let Some(site) = store.site(tile.now()) {
                let details = Details {
                    address: Some(Address(first)),
                    field: Some(field.name.clone()),
                    ..explain::details(&effect, origin, site, scope, &self.labels)
                };
                report.error_of_field(Kind::Uninitialized, site, details);
            }
        }
        for address in stored {
            self.memory.define(address..address + 1);
        }
        if field.access == Access::Output {
            self.memory.define(bytes(&field.range));
        }
    }

    fn check_result(
        &self,
        result: &Operand,
        file: &File,
        site: Site,
        scope: &Scope,
        report: &mut Report,
    ) {
        let mut words = result
            .registers
            .registers()
            .zip(0..)
            .map(|(register, word)| {
                let held = result.bytes.saturating_sub(4 * word).min(4);
                file.get(Slot::of(register))
                    .only(u32::MAX.unbounded_shr(32 - 8 * held))
            });
        if let Some(shadow) = words.find(|shadow| !shadow.is_defined()) {
            let effect = format!("an undefined value reaches the result `{}`", result.name);
            let details = Details {
                field: Some(result.name.clone()),
                ..explain::details(&effect, shadow.origin(), site, scope, &self.labels)
            };
            report.error_of_field(Kind::Uninitialized, site, details);
        }
    }
}

/// Gives the findings from `first` on the name of a vertex.
fn name(report: &mut Report, first: usize, vertex: &Vertex) {
    for finding in &mut report.findings[first..] {
        finding.vertex = Some(vertex.name.clone());
    }
}
