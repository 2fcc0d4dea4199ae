//! What defines and undefines memory outside compute stages.

use super::{GraphFinding, StageChecker, bytes};
use crate::Backtrace;
use crate::compile::plan::{Block, Decision};
use crate::compile::storage::Purpose;
use crate::compile::{Compiled, TileImage, describe};
use crate::device::stretches;
use crate::device::tiles::{Checkers, Tiles};
use ipu_check::{Checker, Finding, Kind, Site, Workspace};
use ipu_emulator::{Context, Delivery};
use ipu_isa::Cycles;
use ipu_isa::abi::WORKER_SCRATCH_BYTES;

fn workspace(compiled: &Compiled, image: &TileImage) -> Workspace {
    let mut workspace = Workspace::default();
    for segment in compiled.image.segments() {
        match segment.is_code {
            true => workspace.code.push(segment.range()),
            false => workspace.data.push(segment.range()),
        }
    }
    let stacks = Context::WORKERS.map(|worker| image.stacks.of(worker));
    workspace.worker_scratch = (stacks.each_ref()).map(|it| it.end..it.end + WORKER_SCRATCH_BYTES);
    workspace.compiled.extend(compiled.image.compiled_code());
    workspace.worker_stacks = stacks;
    workspace.supervisor_stack = image.stacks.of(Context::SUPERVISOR).start..image.stacks.pointer();
    workspace
}

/// The checkers of a tile that has just been loaded.
pub(in crate::device) fn load(compiled: &Compiled, image: &TileImage) -> StageChecker {
    let checker = Checker::new(compiled.target, workspace(compiled, image));
    let mut stage = StageChecker::new(checker, compiled.symbols.starts());
    for &id in &image.buffers {
        let buffer = compiled.storage.buffer(id);
        let owner = compiled.storage.owner(id);
        let range = bytes(buffer.address, buffer.bytes);
        if matches!(buffer.purpose, Purpose::Values(_)) || owner.is_some_and(|it| it.constant) {
            stage.checker.define(range);
        } else if buffer.lives_for_ever() {
            let name = describe(&compiled.storage, &compiled.names, id);
            stage.checker.undefine(range, &name);
        }
    }
    stage
}

/// Undefines the temporaries of a block, the variables that take over memory in it, and whatever
/// `Program::undefine` names.
pub(in crate::device) fn begin_block(compiled: &Compiled, tiles: &Tiles, block: &Block) {
    let storage = &compiled.storage;
    for &id in &block.buffers {
        let buffer = storage.buffer(id);
        let Some(mut stage) = tiles.checker(buffer.tile) else {
            return;
        };
        if buffer.lives_for_ever() || buffer.bytes == 0 {
            continue;
        }
        let range = bytes(buffer.address, buffer.bytes);
        if stage.occupy(id, range.clone()) || matches!(buffer.purpose, Purpose::Transit(_)) {
            (stage.checker).undefine(range, &describe(storage, &compiled.names, id));
        }
    }
    for &segment in &block.undefines {
        let buffer = storage.buffer(segment.buffer);
        let owner = storage.owner(segment.buffer);
        let (Some(mut stage), Some(variable)) = (tiles.checker(buffer.tile), owner) else {
            return;
        };
        let origin = format!("`{}` after `Program::undefine`", variable.name);
        for (offset, len) in stretches(segment, variable.size as usize) {
            (stage.checker).undefine(bytes(buffer.address + offset, len as u32), &origin);
        }
    }
}

/// What a tile receives is as defined as what was sent.
pub(in crate::device) fn exchange(checkers: &Checkers, deliveries: &[Delivery]) {
    for Delivery {
        from, to, address, ..
    } in deliveries
    {
        let sent = bytes(from.address.0, from.bytes());
        let Some(state) = checkers
            .of(from.by.site)
            .map(|it| it.checker.definedness(sent))
        else {
            return;
        };
        (checkers.of(to.site).iter_mut())
            .for_each(|it| it.checker.set_definedness(*address, &state));
    }
}

/// The finding for a program that branches on an undefined value.
pub(in crate::device) fn decide(
    compiled: &Compiled,
    tiles: &Tiles,
    decision: &Decision,
    now: Cycles,
) -> Option<GraphFinding> {
    let buffer = compiled.storage.buffer(decision.value.buffer);
    let value = bytes(buffer.address + decision.value.offset, decision.size);
    let state = tiles
        .checker(buffer.tile)?
        .checker
        .definedness(value.clone());
    let address = value.start + state.undefined().next()?.start;
    let name = describe(&compiled.storage, &compiled.names, decision.value.buffer);
    let site = Site::new(Context::SUPERVISOR, compiled.symbols.finished, now);
    let message = format!("the program branches on an undefined element of {name}");
    let mut finding = Finding::error(Kind::Uninitialized, site, message);
    finding.address = Some(address);
    finding.field = (compiled.storage.owner(decision.value.buffer)).map(|it| it.name[..].into());
    Some(GraphFinding {
        backtrace: Backtrace::new(&compiled.image, site.pc, None),
        finding,
        tile: buffer.tile,
        tiles: [buffer.tile].into(),
        compute_set: "branch".into(),
        vertex: None,
        line: None,
    })
}
