//! Decodes a region, and gives each issue its steps.

use super::step::{Handler, RegionStep};
use super::work::{self, EndPass, Keep, Leave, Nothing, Trial};
use super::{Key, Region, Workers};
use crate::decode::{Broadcast, Cache, Decoded, Traits};
use crate::engine::fused::Plan;
use crate::engine::worker::LOOK_AHEAD;
use crate::memory::{Map, Ram, Window};
use crate::state::Slot;
use crate::{main_pipe, timing};
use ipu_isa::{BANK_BYTES, MainOp, Op};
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
fn issues(key: Key, map: Map, ram: &Ram, cache: &mut Cache) -> Vec<Placed> {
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
        let Some(&decoded) = fetched.filter(|it| it.is_plain_in(place) && work::exists(it)) else {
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

/// Whether the aux half must have its sources set aside before the main half runs.
fn needs_keeping(decoded: &Decoded) -> bool {
    let is_loaded = |source: &Slot| {
        source
            .aux_number()
            .is_some_and(|n| decoded.loads >> n & 1 != 0)
    };
    decoded.aux.broadcast != Broadcast::None || decoded.aux.read.iter().any(is_loaded)
}

fn worst_slots(decoded: &Decoded) -> u16 {
    let [main, aux] = [Op::Main(decoded.main.op), Op::Aux(decoded.aux.op)];
    timing::worst_slots(main).max(timing::worst_slots(aux)).0 as u16
}

/// The work of one issue, in order, with `main` as the step for its main half.
fn halves<C: Workers>(
    mut decoded: Decoded,
    traps: bool,
    main: Handler<C>,
) -> Vec<(Handler<C>, Decoded)> {
    let mut work = Vec::new();
    let has_aux = decoded.traits.contains(Traits::AUX);
    if has_aux && traps {
        work.push((C::handler::<Trial>(), decoded));
    }
    if has_aux && needs_keeping(&decoded) {
        work.push((C::handler::<Keep>(), decoded));
        decoded.aux.read = [0, 1, 2, 3].map(|word| Slot::KEPT.plus(word));
        decoded.aux.broadcast = Broadcast::None;
    }
    if decoded.traits.contains(Traits::MAIN) {
        work.push((main, decoded));
    }
    if has_aux {
        work.push((C::aux(&decoded), decoded));
    }
    work
}

/// A loop is fused after its `rpt`. If the region begins within it, then after any pass.
fn plan(key: Key, issues: &[Placed], index: usize) -> Option<Plan> {
    let Placed {
        decoded, ends_body, ..
    } = issues[index];
    let body = match decoded.main.op {
        MainOp::Rpt => issues.get(index + 1..index + 2 + usize::from(decoded.main.body))?,
        _ if ends_body == key.start && key.body_end != 0 => &issues[..=index],
        _ => return None,
    };
    Plan::new(body.iter().map(|it| it.decoded).collect())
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
    fn add(&mut self, issues: &[Placed], index: usize, worst: u16, ram: &Ram) {
        let (issue, plan) = (&issues[index], plan(self.key, issues, index).map(Rc::new));
        let (decoded, is_last) = (issue.decoded, index + 1 == issues.len());
        let (has_aux, target) = (decoded.traits.contains(Traits::AUX), issue.target());
        let linked = work::linked::<C>(decoded.main.op).filter(|_| {
            let stays = issues.iter().any(|it| it.pc == target);
            stays && !has_aux && !main_pipe::splits_fetch(ram, target)
        });
        let leaves = has_aux || is_last && decoded.main.op == MainOp::Rpt;
        let main = linked.unwrap_or_else(|| work::main(&decoded, leaves));
        let mut work = halves(decoded, self.key.traps, main);
        if issue.ends_body != 0 && plan.is_none() && !is_last {
            work.push((C::handler::<EndPass>(), decoded));
        } else if issue.ends_body != 0 || is_last || has_aux && work::jumps(decoded.main.op) {
            work.push((C::handler::<Leave>(), decoded));
        } else if work.is_empty() {
            work.push((C::handler::<Nothing>(), decoded));
        }
        self.entries[(issue.pc - self.key.start) as usize / 4] = Some(self.steps.len() as u16);
        self.steps
            .extend(work.into_iter().map(|(run, decoded)| RegionStep {
                run,
                decoded,
                pc: issue.pc,
                ends_body: issue.ends_body,
                ordinal: index as u16,
                horizon: index as u16 + worst,
                target,
                link: u16::MAX,
                plan: plan.clone(),
                fewest_passes: plan.as_deref().map_or(i32::MAX as u32, Plan::fewest_passes),
            }));
    }

    fn link(&mut self) {
        for index in 0..self.steps.len() {
            if let Some(rest) = self.steps_from(self.steps[index].target) {
                self.steps[index].link = (self.steps.len() - rest.len()) as u16;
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
    let issues = issues(key, map, ram, cache);
    let end = issues
        .last()
        .map(|it| it.pc + u32::from(it.decoded.bytes))?;
    let mut region = Region {
        key,
        code: ram[key.start as usize..end as usize].to_vec(),
        window: Window {
            first: key.start,
            last: end - 4 + LOOK_AHEAD,
        },
        steps: Vec::new(),
        entries: vec![None; (end - key.start) as usize / 4],
    };
    for (index, &worst) in worst_stretches(&issues)[..issues.len()].iter().enumerate() {
        region.add(&issues, index, worst, ram);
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
