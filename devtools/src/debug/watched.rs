//! A watchpoint on a C++ value.

use ipu_check::CallStacks;
use ipu_emulator::Tile;

use super::DebugInfo;
use super::inspect::{FrameScope, View, WatchedValue};
use super::lifetime::Lifetime;

/// What a watchpoint knows beyond its places.
#[derive(Debug)]
pub(super) struct Watched {
    pub(super) value: WatchedValue,
    /// That of the frame, for a local variable.
    pub(super) lifetime: Option<Lifetime>,
    /// How many functions lie around the variable's own in that frame, which it is inlined into.
    pub(super) outer_functions: usize,
}

/// What can be seen of a watched local variable on one side of an issue.
#[derive(Clone, Debug, Default)]
pub(super) struct Sighting {
    /// Whether its frame exists.
    pub(super) is_alive: bool,
    /// Its bytes, if it moves between registers. Those that are gone are `None`.
    pub(super) bytes: Vec<Option<u8>>,
}

impl Sighting {
    /// Whether the variable has a value here that it was not known to have before.
    pub(super) fn differs_from(&self, before: &Self) -> bool {
        let mut pairs = self.bytes.iter().zip(&before.bytes);
        pairs.any(|(new, old)| new.is_some() && new != old)
    }
}

impl Watched {
    /// The tile as the variable's frame sees it, if that exists.
    pub(super) fn view<'a>(
        &self,
        info: &'a DebugInfo,
        tile: &'a Tile,
        calls: &CallStacks,
    ) -> Option<View<'a>> {
        let scope = self.lifetime.as_ref()?.scope(tile, calls)?;
        let functions = info.image.frames_at(scope.pc).len();
        Some(View::new(info, tile, scope.context).in_frame(FrameScope {
            inline_depth: functions.saturating_sub(self.outer_functions + 1),
            ..scope
        }))
    }

    /// Only an issue of the variable's own context can change a value that is in registers, so
    /// the bytes are left out unless `is_own`.
    pub(super) fn sight(
        &self,
        info: &DebugInfo,
        tile: &Tile,
        calls: &CallStacks,
        is_own: bool,
    ) -> Sighting {
        let lifetime = self.lifetime.as_ref();
        let scope = lifetime.filter(|_| is_own && self.value.moves());
        let scope = scope.and_then(|it| it.scope(tile, calls));
        let view = scope.map(|scope| View::new(info, tile, scope.context).in_frame(scope));
        Sighting {
            is_alive: lifetime.is_none_or(|it| it.holds(tile, calls)),
            bytes: view.map_or(Vec::new(), |view| self.value.bytes(view)),
        }
    }
}
