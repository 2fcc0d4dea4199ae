//! What defines and undefines memory outside compute stages.

use super::{GraphFinding, StageChecker, bytes};
use crate::Backtrace;
use crate::compile::plan::{Block, Decision};
use crate::compile::storage::Purpose;
use crate::compile::{Compiled, TileImage, describe};
use crate::device::{Tiles, stretches};
use crate::exchange::Transfer;
use ipu_check::{Checker, Finding, Kind, Site, Workspace};
use ipu_emulator::Context;
use ipu_isa::abi::WORKER_SCRATCH_BYTES;
use ipu_isa::{Address, Cycles};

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
pub(in crate::device) fn begin_block(compiled: &Compiled, tiles: &mut Tiles, block: &Block) {
    let storage = &compiled.storage;
    for &id in &block.buffers {
        let buffer = storage.buffer(id);
        let Some(stage) = tiles.checker(buffer.tile) else {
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
        let (Some(stage), Some(variable)) = (tiles.checker(buffer.tile), owner) else {
            return;
        };
        let origin = format!("`{}` after `Program::undefine`", variable.name);
        for (offset, len) in stretches(segment, variable.size as usize) {
            (stage.checker).undefine(bytes(buffer.address + offset, len as u32), &origin);
        }
    }
}

/// What a tile receives is as defined as what was sent.
pub(in crate::device) fn exchange(tiles: &mut Tiles, transfers: &[Transfer]) {
    for transfer in transfers {
        let Transfer { from, to, .. } = *transfer;
        let [sender, receiver] = tiles.pair([from.tile, to.tile]);
        let (Some(sender), Some(receiver)) = (&sender.checker, &mut receiver.checker) else {
            return;
        };
        for piece in 0..transfer.pieces {
            let sent = bytes(from.address + piece * from.stride, transfer.bytes);
            let place = Address(to.address + piece * to.stride);
            (receiver.checker).set_definedness(place, &sender.checker.definedness(sent));
        }
    }
}

/// The finding for a program that branches on an undefined value.
pub(in crate::device) fn decide(
    compiled: &Compiled,
    tiles: &mut Tiles,
    decision: Decision,
    now: Cycles,
) -> Option<GraphFinding> {
    let buffer = compiled.storage.buffer(decision.value.buffer);
    let value = bytes(buffer.address + decision.value.offset, decision.size);
    let checker = &tiles.checker(buffer.tile)?.checker;
    let address = value.start + checker.definedness(value).undefined().next()?.start;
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
