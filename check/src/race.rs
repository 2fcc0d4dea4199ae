//! Races: two contexts use one word, at least one stores, and no launch or `sync` lies between.

use ipu_emulator::{AccessKind, Context, Status, Tile};
use ipu_isa::{Address, Cycles};

use crate::finding::{Kind, Related, Severity, Site};
use crate::history::{History, Stamp};
use crate::marks::Marks;
use crate::report::{Details, Report};
use crate::scope::Scope;

/// What orders the accesses of one step.
#[derive(Clone, Copy, Debug, Default)]
struct Order {
    /// By worker: its launch, while it runs. The supervisor's earlier accesses come before its own.
    launched: [Stamp; 8],
    /// When the supervisor last saw all workers idle. Their earlier accesses come before any other.
    joined: Stamp,
    is_syncing: bool,
}

impl Order {
    #[inline(always)]
    fn races(&self, other: Stamp, ours: Stamp) -> bool {
        if !other.is_some() || other.context() == ours.context() {
            return false;
        }
        let (earlier, later) = (other.min(ours), other.max(ours));
        match earlier.context() == Context::SUPERVISOR.index() {
            true => earlier > self.launched[later.context()],
            false => earlier > self.joined,
        }
    }
}

/// The race checker of one step.
#[derive(Clone, Debug, Default)]
pub(crate) struct Races {
    history: History,
    pub(crate) marks: Marks,
    start: Cycles,
    order: Order,
}

impl Races {
    /// The step starts in this cycle.
    pub(crate) fn begin(&mut self, start: Cycles) {
        self.start = start;
    }

    #[inline(always)]
    pub(crate) fn stamp(&self, site: Site) -> Stamp {
        Stamp::new(site, self.start)
    }

    pub(crate) fn site(&self, stamp: Stamp) -> Site {
        stamp.site(self.start)
    }

    /// The supervisor has made an issue, which may be a `sync`. Returns whether it has just found
    /// all workers ended.
    pub(crate) fn supervise(&mut self, site: Site, is_sync: bool) -> bool {
        let has_synced = std::mem::replace(&mut self.order.is_syncing, is_sync);
        if has_synced {
            self.order.joined = self.stamp(site);
        }
        has_synced && !self.order.launched.iter().any(|launch| launch.is_some())
    }

    /// Workers may have been started, at this site at the latest.
    pub(crate) fn launch(&mut self, tile: &Tile, site: Site) {
        let stamp = self.stamp(site);
        for worker in Context::WORKERS {
            let launched = &mut self.order.launched[worker.index()];
            if !launched.is_some() && tile.status(worker) != Status::Idle {
                *launched = stamp;
                self.marks.share();
            }
        }
    }

    pub(crate) fn exit(&mut self, worker: Context) {
        self.order.launched[worker.index()] = Stamp::default();
    }

    /// A load whose value is used. Others may have stored to the word since.
    #[inline(always)]
    pub(crate) fn load(
        &mut self,
        address: Address,
        ours: Stamp,
        scope: &Scope,
        report: &mut Report,
    ) {
        let [word] = self.history.words(address);
        if word.loads[0].context() != ours.context() {
            word.loads[1] = word.loads[0];
        }
        word.loads[0] = ours;
        let other = word.store;
        if self.order.races(other, ours) {
            let accesses = [(ours, AccessKind::Load), (other, AccessKind::Store)];
            Self::report(
                self.start,
                address,
                accesses,
                Severity::Error,
                scope,
                report,
            );
        }
    }

    /// A store of `N` words. `is_unchanged` says whether the word at an index kept its value.
    #[inline(always)]
    pub(crate) fn store<const N: usize>(
        &mut self,
        address: Address,
        ours: Stamp,
        is_unchanged: impl Fn(u32) -> bool,
        scope: &Scope,
        report: &mut Report,
    ) {
        for (index, word) in (0..).zip(self.history.words::<N>(address)) {
            let earlier = std::mem::replace(&mut word.store, ours);
            let racing = |other, kind| self.order.races(other, ours).then_some((other, kind));
            if let Some(other) = racing(word.loads[0], AccessKind::Load)
                .or_else(|| racing(word.loads[1], AccessKind::Load))
                .or_else(|| racing(earlier, AccessKind::Store))
            {
                // Two stores of one value give the same in either order.
                let severity = match other.1 == AccessKind::Store && is_unchanged(index) {
                    true => Severity::Warning,
                    false => Severity::Error,
                };
                let accesses = [(ours, AccessKind::Store), other];
                Self::report(
                    self.start,
                    address + 4 * index,
                    accesses,
                    severity,
                    scope,
                    report,
                );
            }
        }
    }

    /// Reports the later access, with the earlier as related.
    #[cold]
    #[inline(never)]
    fn report(
        start: Cycles,
        address: Address,
        mut accesses: [(Stamp, AccessKind); 2],
        severity: Severity,
        scope: &Scope,
        report: &mut Report,
    ) {
        let context = accesses[0].0.site(start).context;
        let mut intended = scope
            .vertex(context)
            .into_iter()
            .flat_map(|vertex| &vertex.intended_races);
        if intended.any(|range| range.start < address + 4 && address < range.end) {
            return;
        }
        accesses.sort_by_key(|access| access.0);
        let [(earlier, first), (later, second)] = accesses.map(|(stamp, kind)| {
            let noun = match kind {
                AccessKind::Load => "load",
                AccessKind::Store => "store",
            };
            (stamp.site(start), noun)
        });
        let outcome = match severity {
            Severity::Error => "",
            _ => ", though with equal values",
        };
        report.fold(Kind::Race, severity, later, || {
            let field = (0..4).find_map(|byte| scope.field_at(context, address + byte));
            let within = field.map(|field| format!(" in {field}")).unwrap_or_default();
            Details {
                local: None,
                message: format!(
                    "this {second} and a {first} by {} use the word at {address}{within} in no fixed order{outcome}",
                    earlier.context
                ),
                address: Some(address),
                field: field.map(|field| field.name.clone()),
                related: Some(Related::new(format!("the earlier {first}"), Some(earlier))),
                help: Some("give each worker whole words of its own, or declare the race in `intended_races`".to_owned()),
            }
        });
    }
}
