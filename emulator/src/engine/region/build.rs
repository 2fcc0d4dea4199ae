//! Decodes a region, and gives each issue its steps.

use super::announce::{self, Announce, Gate};
use super::step::{Done, Handler, Link, RegionStep};
use super::work::{self, EndPass, Keep, Leave, Nothing, Unstage};
use super::{Announced, Key, Region, Workers};
use crate::decode::{Broadcast, Cache, Decoded, Traits};
use crate::engine::fused::Plan;
use crate::engine::preview;
use crate::engine::worker::LOOK_AHEAD;
use crate::memory::{Map, Ram, Window};
use crate::state::Slot;
use crate::{aux_pipe, main_pipe, timing};
use ipu_isa::{AuxOp, BANK_BYTES, MainOp, Op};
use std::rc::Rc;

/// A region ends here at the latest, unless it is in an `rpt` body.
const MOST_BYTES: u32 = 384;

/// An issue in its place.
struct Placed {
    pc: u32,
    decoded: Decoded,
    /// The start of the `rpt` body that it ends, or 0.
    ends_body: u32,
}

impl Placed {
    /// As [`RegionStep::target`].
    fn target(&self) -> u32 {
        let Decoded { main, bytes, .. } = self.decoded;
        match main.op {
            MainOp::Rpt => self.pc + u32::from(bytes) + 8 * (u32::from(main.body) + 1),
            _ if self.ends_body != 0 => self.ends_body,
            _ => main.target(),
        }
    }
}

/// The issues of a region. They stop before the first that only the strict engine executes.
fn issues<C: Workers>(key: Key, map: Map, ram: &Ram, cache: &mut Cache) -> Vec<Placed> {
    let (mut issues, mut pc) = (Vec::new(), key.start);
    let (mut body, mut furthest) = (key.start..key.body_end, pc);
    // The next bank may hold data, which the window of a region must leave out.
    let bank_end = (pc.min(map.end) + LOOK_AHEAD + 1).next_multiple_of(BANK_BYTES);
    let limit = pc.saturating_add(MOST_BYTES).min(bank_end - LOOK_AHEAD);
    while pc != key.return_address && (pc < limit || body.contains(&pc)) {
        let place = match body.contains(&pc) {
            true => Traits::REPEAT,
            false => Traits::WORKER,
        };
        let fetched = cache.fetch(ram, pc);
        let is_taken =
            |it: &&Decoded| it.is_plain_in(place) && work::can_run(it) && C::takes(it, key.traps);
        let Some(&decoded) = fetched.filter(is_taken) else {
            break;
        };
        let following = pc + u32::from(decoded.bytes);
        let issue = Placed {
            pc,
            decoded,
            ends_body: if following == body.end { body.start } else { 0 },
        };
        let target = issue.target();
        issues.push(issue);
        pc = following;
        match decoded.main.op {
            MainOp::Rpt => body = pc..target,
            MainOp::Br | MainOp::Bri if furthest < pc => break,
            MainOp::Br | MainOp::Call => {}
            op if work::jumps(op) && map.is_executable(target) => {
                furthest = furthest.max(target);
            }
            _ => {}
        }
    }
    issues
}

/// Whether the main half writes a source of the aux half.
fn is_overwritten(decoded: &Decoded) -> bool {
    let is_loaded = |source: &Slot| {
        source
            .aux_number()
            .is_some_and(|n| decoded.loads >> n & 1 != 0)
    };
    decoded.aux.read.iter().any(is_loaded)
}

fn worst_slots(decoded: &Decoded) -> u16 {
    let [main, aux] = [Op::Main(decoded.main.op), Op::Aux(decoded.aux.op)];
    timing::worst_slots(main).max(timing::worst_slots(aux)).0 as u16
}

/// A step that has yet to get its place.
struct Part<C> {
    run: Handler<C>,
    decoded: Decoded,
    may_trap: bool,
    done: Done,
}

/// The work of one issue, in order, with `main` as the step for its main half.
fn parts<C: Workers>(whole: Decoded, key: Key, main: Handler<C>) -> Vec<Part<C>> {
    let (mut parts, mut decoded, mut done) = (Vec::new(), whole, Done::default());
    let mut add = |run, decoded, may_trap, done| {
        parts.push(Part {
            run,
            decoded,
            may_trap,
            done,
        })
    };
    match (key.announced, preview::has_accesses(&whole)) {
        (Announced::Nothing, _) => {}
        (Announced::Accesses, false) => add(C::handler::<Gate>(), whole, false, done),
        (Announced::Accesses, true) => add(announce::log(whole.main.op), whole, false, done),
        (_, true) => add(C::handler::<Announce<true>>(), whole, false, done),
        (_, false) => add(C::handler::<Announce<false>>(), whole, false, done),
    }
    done.announced = key.announced == Announced::Issues;
    let (op, has) = (whole.aux.op, |half| whole.traits.contains(half));
    let is_harmless = aux_pipe::is_bitwise(op) || matches!(op, AuxOp::Uget | AuxOp::Uput);
    let may_trap = key.traps && has(Traits::AUX) && !is_harmless;
    if has(Traits::AUX)
        && (whole.aux.broadcast != Broadcast::None || !may_trap && is_overwritten(&whole))
    {
        add(C::handler::<Keep>(), whole, false, done);
        decoded.aux.read = [0, 1, 2, 3].map(|word| Slot::KEPT.plus(word));
        decoded.aux.broadcast = Broadcast::None;
    }
    if may_trap && has(Traits::MAIN) {
        for (word, slot) in (0..whole.aux.results).zip(&mut decoded.aux.write) {
            *slot = Slot::STAGED.plus(word);
        }
        add(C::aux(&decoded), decoded, true, done);
        add(main, whole, false, Done { aux: true, ..done });
        if whole.aux.results != 0 {
            add(C::handler::<Unstage>(), whole, false, done);
        }
        return parts;
    }
    if has(Traits::MAIN) {
        add(main, whole, false, done);
    }
    if has(Traits::AUX) {
        add(C::aux(&decoded), decoded, may_trap, done);
    }
    parts
}

/// For each issue, the plan of the loop that it starts or is in.
fn plans(key: Key, issues: &[Placed]) -> Vec<Option<Rc<Plan>>> {
    let mut plans = vec![None; issues.len()];
    for (last, issue) in issues.iter().enumerate().filter(|it| it.1.ends_body != 0) {
        let first = issues.partition_point(|it| it.pc < issue.ends_body);
        let body = issues[first..=last].iter().map(|it| it.decoded).collect();
        let plan = Plan::new(issue.ends_body, body, key.target).map(Rc::new);
        plans[first.saturating_sub(1)..=last].fill(plan);
    }
    plans
}

/// For each issue, the most slots from it until the budget is next looked at.
fn worst_stretches(issues: &[Placed]) -> Vec<u16> {
    let mut worst = vec![0; issues.len() + 1];
    for (index, issue) in issues.iter().enumerate().rev() {
        let looks = issue.ends_body != 0 || issue.decoded.main.op == MainOp::Rpt;
        worst[index] = worst_slots(&issue.decoded) + if looks { 0 } else { worst[index + 1] };
    }
    worst
}

impl<C: Workers> Region<C> {
    /// Adds the steps of an issue, which are yet to be linked.
    fn add(
        &mut self,
        issues: &[Placed],
        index: usize,
        worst: u16,
        plan: Option<Rc<Plan>>,
        ram: &Ram,
    ) {
        let issue = &issues[index];
        let (decoded, is_last) = (issue.decoded, index + 1 == issues.len());
        let (has_aux, target) = (decoded.traits.contains(Traits::AUX), issue.target());
        let linked = work::linked::<C>(decoded.main.op).filter(|_| {
            let stays = issues.iter().any(|it| it.pc == target);
            stays && !has_aux && !main_pipe::splits_fetch(ram, target)
        });
        let leaves = has_aux || is_last && decoded.main.op == MainOp::Rpt;
        let main = linked.unwrap_or_else(|| work::main(&decoded, leaves));
        let mut parts = parts(decoded, self.key, main);
        let last = if issue.ends_body != 0 && !is_last {
            Some(C::handler::<EndPass>())
        } else if is_last || has_aux && work::jumps(decoded.main.op) {
            Some(C::handler::<Leave>())
        } else {
            parts.is_empty().then(C::handler::<Nothing>)
        };
        parts.extend(last.map(|run| Part {
            run,
            decoded,
            may_trap: false,
            done: Done::default(),
        }));
        self.entries[(issue.pc - self.key.start) as usize / 4] = Some(self.steps.len() as u16);
        self.steps.extend(parts.into_iter().map(|part| RegionStep {
            run: part.run,
            decoded: part.decoded,
            may_trap: part.may_trap,
            done: part.done,
            pc: issue.pc,
            ends_body: issue.ends_body,
            ordinal: index as u16,
            horizon: index as u16 + worst,
            target,
            link: Link::NONE,
            plan: plan.clone(),
            fewest_passes: plan.as_deref().map_or(i32::MAX as u32, Plan::fewest_passes),
        }));
    }

    fn link(&mut self) {
        for index in 0..self.steps.len() {
            if let Some(rest) = self.steps_from(self.steps[index].target) {
                self.steps[index].link = Link {
                    index: (self.steps.len() - rest.len()) as u16,
                    back: self.steps[index].ordinal as i16 + 1 - rest[0].ordinal as i16,
                    horizon: rest[0].horizon,
                };
            }
        }
    }
}

#[cold]
pub(super) fn region<C: Workers>(
    key: Key,
    map: Map,
    ram: &Ram,
    cache: &mut Cache,
) -> Option<Box<Region<C>>> {
    let issues = issues::<C>(key, map, ram, cache);
    let end = issues
        .last()
        .map(|it| it.pc + u32::from(it.decoded.bytes))?;
    // A body may go on beyond the last issue that a region can hold.
    let loops = issues.iter().filter(|it| it.decoded.main.op == MainOp::Rpt);
    let body_end = loops.map(Placed::target).fold(key.body_end, u32::max);
    let mut region = Region {
        key,
        code: ram[key.start as usize..end as usize].to_vec(),
        window: Window {
            first: key.start,
            last: body_end.max(end - 4 + LOOK_AHEAD),
        },
        is_light: issues
            .iter()
            .all(|it| crate::engine::solo::is_light(&it.decoded)),
        steps: Vec::new(),
        entries: vec![None; (end - key.start) as usize / 4],
    };
    for (index, (plan, worst)) in plans(key, &issues)
        .into_iter()
        .zip(worst_stretches(&issues))
        .enumerate()
    {
        // Announced issues look at the budget themselves.
        let worst = if key.announced == Announced::Nothing {
            worst
        } else {
            1
        };
        region.add(&issues, index, worst, plan, ram);
    }
    region.link();
    let unused = RegionStep {
        run: C::handler::<Leave>(),
        plan: None,
        ..*region.steps.last()?
    };
    region.steps.push(unused);
    Some(Box::new(region))
}
