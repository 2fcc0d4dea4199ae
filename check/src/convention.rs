//! The calling convention: `$sp` and the preserved registers must be as they were at the call.
//!
//! Hand-written helpers often have a private convention, and return results in any register. So a
//! change is an error only where the other side is known to rely on the standard one.

use ipu_emulator::{Context, Issue, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Cycles, Register};

use crate::calls::OpenCall;
use crate::finding::{Kind, Related, Severity, Site};
use crate::plan::{Flow, Plan};
use crate::registers::{RegisterSet, Slot};
use crate::report::{Details, Report};
use crate::scope::Scope;
use crate::vertex::Call;

/// The preserved registers but `$lr`, which no caller expects to keep across its own call.
const KEPT: [Register; 6] = [
    Register::m(7),
    Register::m(8),
    Register::m(9),
    Register::SP,
    Register::a(6),
    Register::a(7),
];

/// What a function owes its caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Duty {
    /// Nothing, as for a worker's vertex.
    #[default]
    None,
    /// What the two of them have agreed, which is not known.
    Private,
    /// `$sp`, and perhaps `$m9`. PopLibs saves that one, but overwrites `$m7` and `$m8`.
    SupervisorVertex,
    /// The whole convention.
    Standard,
}

/// One function that is under way.
#[derive(Clone, Debug, Default)]
struct Activation {
    duty: Duty,
    /// When it was called.
    cycle: Cycles,
    /// The values of [`KEPT`] then.
    initial: [u32; KEPT.len()],
    /// The first write to each, by it or a callee. For `$sp`, the last.
    writes: [Option<Site>; KEPT.len()],
    /// Those whose next write is to be noted.
    watched: RegisterSet,
    /// Those that it read before any write, and so can have saved.
    saved: RegisterSet,
    /// Those that its caller had set and not yet read.
    pending: RegisterSet,
}

/// Watches one context.
#[derive(Clone, Debug, Default)]
pub(crate) struct Convention {
    innermost: Activation,
    /// Its callers, outermost first.
    outer: Vec<Activation>,
    /// Where the outermost returns to, if it has a duty.
    return_to: Option<Address>,
    /// The registers that the innermost function has set and not yet read.
    unread: RegisterSet,
    /// Those of its unread values that a private callee overwrote, and the instructions that did.
    lost: RegisterSet,
    losses: [Option<Site>; KEPT.len()],
}

/// The sets of a [`Convention`] and its innermost function that every issue bears on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Traffic {
    watched: RegisterSet,
    saved: RegisterSet,
    unread: RegisterSet,
    lost: RegisterSet,
}

impl Traffic {
    /// Follows an issue. Returns whether its site must be noted.
    #[inline(always)]
    pub(crate) fn follow(&mut self, &Flow { read, written, .. }: &Flow) -> bool {
        self.saved |= read & self.watched;
        self.unread = (self.unread | written) - read;
        !((written & self.watched) | ((read | written) & self.lost)).is_empty()
    }
}

fn set_of(register: Register) -> RegisterSet {
    Slot::of(register).into()
}

impl Activation {
    fn new(duty: Duty, cycle: Cycles, value: impl Fn(Register) -> Option<u32>) -> Self {
        // A call's link register has no value to keep.
        let kept = KEPT.into_iter().filter(|&it| value(it).is_some());
        Self {
            duty,
            cycle,
            initial: KEPT.map(|register| value(register).unwrap_or(0)),
            watched: kept.map(Slot::of).collect(),
            ..Self::default()
        }
    }

    fn write(&mut self, index: usize, site: Site) {
        let register = KEPT[index];
        if self.watched.contains(Slot::of(register)) {
            self.writes[index] = Some(site);
            if register != Register::SP {
                self.watched = self.watched - set_of(register);
            }
        }
    }

    /// The registers that it has not restored, by position, and the instructions that changed them.
    /// An equal value that it never saved is chance, since the emulator starts with zeros.
    fn changes(&self, tile: &Tile, context: Context) -> impl Iterator<Item = (usize, Site)> {
        let writes = self.writes.into_iter().enumerate();
        writes.filter_map(move |(index, site)| {
            let (register, site) = (KEPT[index], site?);
            let is_restored = (register == Register::SP || self.saved.contains(Slot::of(register)))
                && tile.register(context, register) == self.initial[index];
            (!is_restored).then_some((index, site))
        })
    }

    /// Reports that it returns at `end` with a register that `site` changed.
    fn report(&self, (index, site): (usize, Site), end: Site, tile: &Tile, report: &mut Report) {
        let register = KEPT[index];
        let is_sp = register == Register::SP;
        let (who, severity) = match self.duty {
            Duty::SupervisorVertex if is_sp => ("vertex", Severity::Error),
            Duty::SupervisorVertex if register == Register::m(9) => ("vertex", Severity::Warning),
            Duty::SupervisorVertex => return,
            Duty::Standard => ("function", Severity::Error),
            Duty::Private | Duty::None => ("function", Severity::Warning),
        };
        let (message, help) = if is_sp {
            let moved = tile
                .register(end.context, register)
                .wrapping_sub(self.initial[index]);
            let (bytes, way) = match moved.cast_signed() {
                moved @ ..0 => (moved.unsigned_abs(), "lower"),
                _ => (moved, "higher"),
            };
            (
                format!("the {who} returns with $sp {bytes} bytes {way} than it found it"),
                "undo every change to $sp before returning".to_owned(),
            )
        } else {
            (
                format!("the {who} changes {register}, and returns without restoring it"),
                format!("save {register} on the stack and restore it, or use another register"),
            )
        };
        let details = Details {
            message,
            field: Some(name(register).into()),
            related: Some(Related::new("it returns here", Some(end))),
            help: Some(help),
            ..Details::default()
        };
        report.of_field(Kind::Clobber, severity, site, details);
    }
}

fn name(register: Register) -> String {
    match register {
        Register::SP => "$sp".to_owned(),
        _ => register.to_string(),
    }
}

impl Convention {
    /// The context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, tile: &Tile, site: Site, scope: &Scope) {
        let is_supervisor = site.context == Context::SUPERVISOR;
        let duty = match scope.vertex(site.context) {
            Some(vertex) if is_supervisor == (vertex.kind == VertexKind::Supervisor) => {
                match vertex.call {
                    Call::Function { .. } => Duty::Standard,
                    Call::Vertex if is_supervisor => Duty::SupervisorVertex,
                    _ => Duty::None,
                }
            }
            _ => Duty::None,
        };
        let value = |register| Some(tile.register(site.context, register));
        self.innermost = Activation::new(duty, site.cycle, value);
        if duty == Duty::None {
            self.innermost.watched = RegisterSet::default();
        }
        self.outer.clear();
        self.return_to = value(Register::LR)
            .filter(|_| duty != Duty::None)
            .map(Address);
        (self.unread, self.lost) = Default::default();
    }

    /// It has made an issue. This comes before any call or return that the issue makes.
    #[inline(always)]
    pub(crate) fn issue(&mut self, issue: &Issue, plan: &Plan, report: &mut Report) {
        let mut traffic = self.traffic();
        let is_notable = traffic.follow(&plan.flow);
        self.set_traffic(traffic);
        if is_notable {
            self.note(issue.into(), plan, report);
        }
    }

    #[inline(always)]
    pub(crate) fn traffic(&self) -> Traffic {
        Traffic {
            watched: self.innermost.watched,
            saved: self.innermost.saved,
            unread: self.unread,
            lost: self.lost,
        }
    }

    /// Takes what [`Traffic::follow`] has changed.
    #[inline(always)]
    pub(crate) fn set_traffic(&mut self, traffic: Traffic) {
        (self.innermost.saved, self.unread) = (traffic.saved, traffic.unread);
    }

    /// Where the launched function returns to, if it has a duty.
    pub(crate) fn return_to(&self) -> Option<Address> {
        self.return_to
    }

    #[cold]
    fn note(&mut self, site: Site, plan: &Plan, report: &mut Report) {
        let (read, written) = (plan.flow.read, plan.flow.written);
        for (index, register) in KEPT.into_iter().enumerate() {
            let slot = Slot::of(register);
            if let Some(loss) = self.losses[index].filter(|_| (read & self.lost).contains(slot)) {
                report.of_field(Kind::Clobber, Severity::Warning, loss, lost(register, site));
            }
            if written.contains(slot) {
                self.innermost.write(index, plan.writer(slot, site));
            }
        }
        self.lost = self.lost - (read | written);
    }

    /// It has made the last of these calls.
    pub(crate) fn call(&mut self, calls: &[OpenCall], scope: &Scope) {
        let [earlier @ .., call] = calls else {
            return;
        };
        // Calls that were only jumps have gone from the stack, and so have the forgotten ones.
        let caller = earlier.last().map(|call| call.cycle);
        while !self.outer.is_empty() && Some(self.innermost.cycle) != caller {
            self.abandon();
        }
        if self.outer.len() > earlier.len() {
            self.outer.drain(1..=self.outer.len() - earlier.len());
        }
        let is_compiled = |pc| scope.workspace.compiled.iter().any(|it| it.contains(&pc));
        let is_standard =
            call.link == Register::LR && (is_compiled(call.from) || is_compiled(call.target));
        let duty = if is_standard {
            Duty::Standard
        } else {
            Duty::Private
        };
        let mut callee = Activation::new(duty, call.cycle, |register| call.register(register));
        callee.pending = std::mem::take(&mut self.unread);
        self.lost = RegisterSet::default();
        self.outer
            .push(std::mem::replace(&mut self.innermost, callee));
    }

    /// Ends the innermost function, and gives it unless it is the one that was launched.
    fn pop(&mut self) -> Option<Activation> {
        let caller = self.outer.pop()?;
        Some(std::mem::replace(&mut self.innermost, caller))
    }

    /// The innermost function will not return, so all that it has done counts as its caller's.
    fn abandon(&mut self) {
        let Some(callee) = self.pop() else {
            return;
        };
        self.innermost.saved |= callee.saved & self.innermost.watched;
        for (index, site) in callee.writes.into_iter().enumerate() {
            if let Some(site) = site {
                self.innermost.write(index, site);
            }
        }
    }

    /// It has returned from `call` at `end`.
    pub(crate) fn back(
        &mut self,
        tile: &Tile,
        end: Site,
        call: &OpenCall,
        scope: &Scope,
        report: &mut Report,
    ) {
        while !self.outer.is_empty() && self.innermost.cycle > call.cycle {
            self.abandon();
        }
        let Some(callee) = self.pop() else {
            return;
        };
        // A helper may do the saving for its caller.
        self.innermost.saved |= callee.saved & self.innermost.watched;
        (self.unread, self.lost) = (callee.pending - callee.saved, RegisterSet::default());
        for (index, site) in callee.changes(tile, end.context) {
            let register = KEPT[index];
            let is_stack = register == Register::SP && is_in_stack(call.sp, end.context, scope);
            if callee.duty == Duty::Standard {
                callee.report((index, site), end, tile, report);
                continue;
            }
            if is_stack && call.link == Register::LR {
                callee.report((index, site), end, tile, report);
            } else if self.unread.contains(Slot::of(register)) {
                self.lost |= set_of(register);
                self.losses[index] = Some(site);
            }
            self.unread = self.unread - set_of(register);
            self.innermost.write(index, site);
        }
    }

    /// It has made a branch at `end`, which may be the return to the code that launched it.
    pub(crate) fn jump(&mut self, tile: &Tile, end: Site, report: &mut Report) {
        if self.return_to != Some(tile.pc(end.context)) {
            return;
        }
        while !self.outer.is_empty() {
            self.abandon();
        }
        for change in self.innermost.changes(tile, end.context) {
            self.innermost.report(change, end, tile, report);
        }
    }
}

/// Much code uses `$m11` as an ordinary register. It is `$sp` only while it points into the stack.
fn is_in_stack(sp: Address, context: Context, scope: &Scope) -> bool {
    let workspace = &scope.workspace;
    let stack = workspace.worker_stacks.get(context.index());
    let stack = stack.unwrap_or(&workspace.supervisor_stack);
    (stack.start..=stack.end).contains(&sp)
}

/// The caller reads a register at `site`, but the value that it put there is gone.
fn lost(register: Register, site: Site) -> Details {
    let name = name(register);
    Details {
        message: format!(
            "the function overwrites {name}, which its caller had set and not yet used"
        ),
        related: Some(Related::new("the caller reads it here", Some(site))),
        help: Some(format!(
            "unless {name} is a result, save and restore it, or use another register"
        )),
        field: Some(name.into()),
        ..Details::default()
    }
}
