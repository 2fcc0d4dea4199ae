//! Decodes a region, and gives each issue its steps.

use super::step::{self, Handler, Keep, Leave, Step, Trial};
use super::{Crew, Key, Region};
use crate::decode::{Broadcast, Cache, Decoded, Traits};
use crate::engine::fused::Plan;
use crate::engine::worker::LOOK_AHEAD;
use crate::memory::{Map, Ram, Window};
use crate::state::Slot;
use crate::timing;
use ipu_isa::{BANK_BYTES, MainOp, Op};

/// A region ends here at the latest, unless it is in an `rpt` body.
const MOST_BYTES: u32 = 384;

/// An issue in its place.
struct Placed {
    pc: u32,
    decoded: Decoded,
    /// The start of the `rpt` body that it ends, or 0.
    ends_body: u32,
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
        let Some(&decoded) = fetched.filter(|it| it.is_plain_in(place) && step::exists(it)) else {
            break;
        };
        let following = pc + u32::from(decoded.bytes);
        issues.push(Placed {
            pc,
            decoded,
            ends_body: if following == body.end { body.start } else { 0 },
        });
        pc = following;
        match decoded.main.op {
            MainOp::Rpt => body = pc..pc + 8 * (u32::from(decoded.main.body) + 1),
            MainOp::Br | MainOp::Bri if furthest < pc => break,
            MainOp::Br | MainOp::Call => {}
            op if step::jumps(op) && map.is_executable(decoded.main.target()) => {
                furthest = furthest.max(decoded.main.target());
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

/// The work of one issue, in order. `leaves` asks for a return to the region's driver after it.
fn work<C: Crew>(mut decoded: Decoded, traps: bool, leaves: bool) -> Vec<(Handler<C>, Decoded)> {
    let (mut work, op) = (Vec::new(), decoded.main.op);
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
        work.push((step::main(&decoded, has_aux), decoded));
    }
    if has_aux {
        work.push((C::aux(&decoded), decoded));
    }
    if leaves || has_aux && step::jumps(op) {
        work.push((C::handler::<Leave>(), decoded));
    }
    work
}

#[cold]
pub(super) fn region<C: Crew>(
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
        plans: Vec::new(),
    };
    // From each issue, the most slots until the steps return to the driver.
    let mut worst = vec![0; issues.len() + 1];
    for (index, issue) in issues.iter().enumerate().rev() {
        let returns = issue.ends_body != 0 || issue.decoded.main.op == MainOp::Rpt;
        worst[index] = worst_slots(&issue.decoded) + if returns { 0 } else { worst[index + 1] };
    }
    for (index, issue) in issues.iter().enumerate() {
        let (decoded, mut plan) = (issue.decoded, None);
        // A loop is fused after its `rpt`. If the region begins within it, then after any pass.
        let body = match decoded.main.op {
            MainOp::Rpt => issues.get(index + 1..index + 2 + usize::from(decoded.main.body)),
            _ => issues
                .get(..=index)
                .filter(|_| issue.ends_body == key.start && key.body_end != 0),
        };
        if let Some(planned) =
            body.and_then(|body| Plan::new(body.iter().map(|it| it.decoded).collect()))
        {
            plan = Some(region.plans.len() as u8);
            region.plans.push(planned);
        }
        let leaves = issue.ends_body != 0 || index + 1 == issues.len();
        region.entries[(issue.pc - key.start) as usize / 4] = Some(region.steps.len() as u16);
        let mut work = work(decoded, key.traps, leaves);
        if work.is_empty() {
            work.push((C::handler::<step::Nothing>(), decoded));
        }
        let steps = work.into_iter().map(|(run, decoded)| Step {
            run,
            decoded,
            pc: issue.pc,
            ends_body: issue.ends_body,
            ordinal: index as u16,
            worst: worst[index],
            plan,
        });
        region.steps.extend(steps);
    }
    let unused = Step {
        run: C::handler::<Leave>(),
        ..*region.steps.last()?
    };
    region.steps.push(unused);
    Some(Box::new(region))
}
