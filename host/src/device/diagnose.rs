//! Saying which vertex a stopped tile was running, and what it was near.

use super::VertexFault;
use super::stage::Setting;
use super::tiles::allocated;
use crate::compile::describe;
use crate::compile::storage::BufferId;
use crate::{Backtrace, TileId};
use ipu_check::CallStack;
use ipu_emulator::{Context, Fault, Status, Tile};
use ipu_isa::{Address, Csr};

/// The buffer of this step that is nearest to an address, if any is near, and where the address lies in it.
fn nearest(setting: &Setting, tile: TileId, Address(address): Address) -> Option<String> {
    let (compiled, block) = (setting.compiled, setting.block);
    let distance = |&id: &BufferId| {
        let buffer = compiled.storage.buffer(id);
        buffer.address.saturating_sub(address)
            + address.saturating_sub(buffer.address + buffer.bytes.max(1) - 1)
    };
    let id = block
        .buffers
        .iter()
        .copied()
        .filter(|&id| compiled.storage.buffer(id).tile == tile)
        .min_by_key(distance)
        .filter(|id| distance(id) <= ipu_check::NEAR_BYTES)?;
    let (buffer, name) = (
        compiled.storage.buffer(id),
        describe(&compiled.storage, &compiled.names, id),
    );
    let bytes = buffer.bytes;
    Some(match address.checked_sub(buffer.address) {
        None => format!(
            "{} bytes before {name}, which has {bytes} here",
            buffer.address - address
        ),
        Some(offset) if offset < bytes => {
            format!("byte {offset} of the {bytes} that {name} has here")
        }
        Some(offset) => format!(
            "{} bytes past the end of {name}, which has {bytes} here",
            offset - bytes
        ),
    })
}

/// The context that stopped a tile.
pub(super) fn stopper(tile: &Tile, fault: Option<Fault>) -> Context {
    // The supervisor waits for the workers, so a busy worker is the one that overruns.
    let busy = Context::WORKERS
        .into_iter()
        .find(|&context| tile.status(context) != Status::Idle);
    fault
        .map(|fault| fault.context)
        .or(busy)
        .unwrap_or(Context::SUPERVISOR)
}

/// Without a fault, the tile has reached the cycle limit. `stack` is that of its [`stopper`].
pub(super) fn diagnose(
    setting: &Setting,
    id: TileId,
    tile: &Tile,
    fault: Option<Fault>,
    stack: Option<&CallStack>,
) -> VertexFault {
    let (compiled, image) = (setting.compiled, setting.compiled.tile(id));
    let context = stopper(tile, fault);
    let pc = tile.pc(context);
    let culprit = fault.map_or(pc, |fault| tile.culprit(&fault));
    let backtrace = Backtrace::of_fault(&compiled.image, pc, culprit, stack);
    let label = |state: u32| {
        let labels = &image.tables.labels;
        labels
            .binary_search_by_key(&state, |label| label.state.0)
            .ok()
            .map(|found| labels[found])
    };
    // The runtime notes the state of the supervisor vertex that it calls.
    let called = allocated(tile, image.stacks.pointer().0 + 4, 4)
        .first_chunk()
        .map(|&word| u32::from_le_bytes(word));
    let label = tile
        .csr(context, Csr::VertexBase)
        .and_then(label)
        .or_else(|| called.and_then(label));
    VertexFault {
        tile: id,
        superstep: setting.superstep,
        compute_set: compiled.names[setting.block.name].clone(),
        vertex: label.map(|label| {
            (
                label.index as usize,
                compiled.classes[label.class as usize].name.clone(),
            )
        }),
        context,
        line: backtrace.line().cloned(),
        backtrace,
        fault,
        assertion: fault.and_then(|fault| tile.failed_assertion(&fault)),
        near: fault.and_then(|fault| nearest(setting, id, fault.cause.address()?)),
    }
}
