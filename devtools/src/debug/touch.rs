//! What one bundle did to a watched place.

use std::ops::ControlFlow;

use ipu_emulator::{AccessKind, Context, Effects, Issue, Observer, Tile};
use ipu_isa::Cycles;

use super::exchange::Share;
use super::inspect::View;
use super::replay::Witness;
use super::scan::first_use;
use super::shape::Shapes;
use super::timeline::Timeline;
use super::{Breakpoint, DebugInfo, Place, Touch, Trigger};

/// Keeps the one issue that it sees.
struct Single(Option<(Issue, Effects)>);

impl Observer for Single {
    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        self.0 = Some((*issue, *effects));
        ControlFlow::Continue(())
    }
}

impl Witness for Single {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Some(self)
    }
}

fn contents(tile: &Tile, place: &Place) -> Vec<u8> {
    match *place {
        Place::Register(context, register) => tile.register(context, register).to_le_bytes().into(),
        Place::Memory(ref range) => {
            let bytes = tile.read(range.start, (range.end.0 - range.start.0) as usize);
            bytes.unwrap_or_default().to_vec()
        }
    }
}

/// The tile on either side of one cycle.
pub(super) struct Replayed {
    before: Tile,
    after: Tile,
    issue: Single,
    share: Option<Share>,
}

impl Replayed {
    pub(super) fn new(timeline: &Timeline, cycle: Cycles, near: &Tile) -> Self {
        let before = timeline.tile_at(cycle, Some(near));
        let (mut after, mut issue) = (before.clone(), Single(None));
        super::replay::one_cycle(&mut after, &mut issue);
        Self {
            before,
            after,
            issue,
            share: timeline.share().cloned(),
        }
    }

    /// How the cycle set off a watchpoint, if it did.
    pub(super) fn touch(&self, trigger: &Trigger, origin: Cycles) -> Option<Touch> {
        (self.by_issue(trigger, origin)).or_else(|| self.by_exchange(trigger, origin))
    }

    fn by_exchange(&self, trigger: &Trigger, origin: Cycles) -> Option<Touch> {
        let (Trigger::Data(places, watch), Some(share)) = (trigger, &self.share) else {
            return None;
        };
        let cycle = self.before.now()..self.before.now() + Cycles(1);
        let item = share.touches((places, *watch), &cycle).pop()?.since(origin);
        let place = Place::Memory(item.range.clone());
        Some(Touch {
            context: Context::SUPERVISOR,
            pc: item.pc,
            cycle: item.cycle,
            kind: item.kind(),
            old: contents(&self.before, &place),
            new: contents(&self.after, &place),
            place,
            value: None,
            transfer: Some(item),
        })
    }

    fn by_issue(&self, trigger: &Trigger, origin: Cycles) -> Option<Touch> {
        let (Trigger::Data(places, watch), Some((issue, effects))) = (trigger, &self.issue.0)
        else {
            return None;
        };
        let shape = Shapes::default().of(issue);
        let (kind, place) = first_use((places, *watch), issue.context, &shape, effects)?;
        Some(Touch {
            context: issue.context,
            pc: issue.pc,
            cycle: issue.cycle - origin,
            kind,
            old: contents(&self.before, &place),
            new: contents(&self.after, &place),
            place,
            value: None,
            transfer: None,
        })
    }

    /// The same for a watchpoint of the user's, which may be on a C++ value.
    pub(super) fn watchpoint_touch(
        &self,
        watchpoint: &Breakpoint,
        timeline: &Timeline,
        info: &DebugInfo,
    ) -> Option<Touch> {
        let touch = self.touch(&watchpoint.trigger, info.origin);
        let (Some(watched), Some((issue, _))) = (&watchpoint.watched, &self.issue.0) else {
            return touch;
        };
        let views = [&self.before, &self.after].map(|tile| {
            let own = watched
                .lifetime
                .as_ref()
                .and_then(|_| watched.view(info, tile, &timeline.calls_at(tile.now())));
            own.unwrap_or(View::new(info, tile, issue.context))
        });
        let touch = touch.unwrap_or_else(|| {
            let known = |view| watched.value.bytes(view).into_iter().flatten().collect();
            Touch {
                context: issue.context,
                pc: issue.pc,
                cycle: issue.cycle - info.origin,
                kind: AccessKind::Store,
                place: (watched.value.place(views[1])).unwrap_or(Place::Memory(issue.pc..issue.pc)),
                old: known(views[0]),
                new: known(views[1]),
                value: None,
                transfer: None,
            }
        });
        let value = Some(watched.value.touched(&touch.place, views));
        Some(Touch { value, ..touch })
    }
}
