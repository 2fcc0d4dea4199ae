//! The vertices of a sequence in one tile: a state for each, and the code that launches the next.

use ipu_emulator::Tile;
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Register, Target};

use super::launch::{ENTRY, STATE, start_word, sync_word, word};
use super::{Loaded, state};
use crate::build::Program;
use crate::case::{Case, Step};
use crate::error::Result;
use crate::place::{MemoryMap, Placement, Region, Role};

/// The most launch code that one more vertex takes.
pub(crate) const STEP_BYTES: u32 = 24;
/// The room after a state, so that a load past its fields reads no other state.
const GAP: u32 = 32;
/// A callee keeps this register, so the debugger can tell from it which supervisor vertex runs.
const KEPT_STATE: Register = Register::m(9);

/// A vertex of a sequence, as it lies in the tile.
#[derive(Clone, Debug)]
pub(crate) struct LoadedStep {
    /// Memory as this vertex knows it.
    pub(crate) map: MemoryMap,
    /// The launch code that follows it: where the supervisor goes on once it has started or called it.
    pub(crate) next: Address,
}

/// A vertex that a run has, whether alone or in a sequence.
pub(crate) struct Part<'a> {
    pub(crate) case: &'a Case,
    pub(crate) program: &'a Program,
    pub(crate) map: &'a MemoryMap,
}

impl Loaded {
    /// The vertices of its sequence, or else the one entry of the case.
    pub(crate) fn parts<'a>(&'a self, case: &'a Case, program: &'a Program) -> Vec<Part<'a>> {
        let steps = case.steps.iter().zip(&program.steps).zip(&self.steps);
        let part = |((step, program), loaded): ((&'a Step, _), &'a LoadedStep)| Part {
            case: &step.case,
            program,
            map: &loaded.map,
        };
        match self.steps.is_empty() {
            true => vec![Part {
                case,
                program,
                map: &self.map,
            }],
            false => steps.map(part).collect(),
        }
    }
}

fn room(step: &Step, target: Target) -> u32 {
    step.case.class().layout(target).size().next_multiple_of(16) + GAP
}

/// The bytes that the states of all steps take.
pub(super) fn state_bytes(case: &Case, target: Target) -> u32 {
    case.steps.iter().map(|step| room(step, target)).sum()
}

/// Writes the state of each step. Returns the steps, and the launch code that follows the first.
pub(super) fn load(
    tile: &mut Tile,
    case: &Case,
    program: &Program,
    placement: &Placement,
) -> Result<(Vec<LoadedStep>, Vec<u8>)> {
    let (target, mut address) = (tile.target(), placement.state);
    let (mut steps, mut code) = (Vec::new(), Vec::new());
    for (step, program) in case.steps.iter().zip(&program.steps) {
        let layout = step.case.class().layout(target);
        let own = Placement {
            state: address,
            fields: Vec::from_iter(step.shared.iter().map(|&it| placement.fields[it].clone())),
            map: map(case, step, &placement.map, address..address + layout.size()),
            ..placement.clone()
        };
        for (address, bytes) in state::records(&step.case, target, &layout, &own)? {
            tile.write(address, &bytes)?;
        }
        if !steps.is_empty() {
            code.extend(launch(program, &own, target));
        }
        steps.push(LoadedStep {
            map: own.map,
            next: placement.launch + 4 + code.len() as u32,
        });
        address = address + room(step, target);
    }
    if program
        .steps
        .last()
        .is_some_and(|it| it.kind != VertexKind::Supervisor)
    {
        code.extend(sync_word());
    }
    Ok((steps, code))
}

/// Waits for the workers of the step before, and starts this one.
fn launch(program: &Program, placement: &Placement, target: Target) -> Vec<u8> {
    let set = |register: Register, value: Address| {
        word("setzi", &[register.number().into(), value.0.into()])
    };
    let (state, entry) = (placement.state, program.entry);
    let setup = match program.kind {
        VertexKind::Supervisor => vec![
            set(STATE, state),
            set(KEPT_STATE, state),
            set(Register::SP, placement.supervisor_stack_top),
        ],
        VertexKind::Multi => vec![set(STATE, state), set(ENTRY, entry)],
        _ => vec![
            set(STATE, Address(state.0 - target.memory().start.0)),
            set(ENTRY, entry),
        ],
    };
    [vec![sync_word()], setup, vec![start_word(program)]]
        .concat()
        .concat()
}

/// `whole` with the fields under the step's own names. What belongs to other steps has the role of
/// the launch code, which no vertex may touch either.
fn map(case: &Case, step: &Step, whole: &MemoryMap, state: std::ops::Range<Address>) -> MemoryMap {
    let links = || step.shared.iter().zip(&step.case.fields).enumerate();
    let mut regions = Vec::new();
    for Region { range, role } in whole.regions() {
        let own = links().filter_map(|(index, (&shared, field))| {
            let name = field.name.value.clone();
            match *role {
                Role::Field { index: it, row, .. } if it == shared => {
                    Some(Role::Field { index, name, row })
                }
                Role::Table(ref it) if *it == case.fields[shared].name.value => {
                    Some(Role::Table(name))
                }
                _ => None,
            }
        });
        let mut roles = Vec::from_iter(own);
        match role {
            Role::State => {
                let others = [range.start..state.start, state.end + GAP..range.end];
                let others = others.into_iter().filter(|range| !range.is_empty());
                regions.extend(others.map(|range| Region {
                    range,
                    role: Role::Launch,
                }));
                regions.push(Region {
                    range: state.clone(),
                    role: Role::State,
                });
            }
            Role::Field { .. } | Role::Table(_) if roles.is_empty() => roles.push(Role::Launch),
            Role::Field { .. } | Role::Table(_) => {}
            other => roles.push(other.clone()),
        }
        regions.extend(roles.into_iter().map(|role| Region {
            range: range.clone(),
            role,
        }));
    }
    MemoryMap::new(regions)
}
