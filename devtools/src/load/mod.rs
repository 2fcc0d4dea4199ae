//! Putting a program and its data in a tile, and launching it.

mod call;
mod half;
mod launch;
mod operands;
mod preset;
mod sequence;
mod state;

use std::borrow::Cow;

use ipu_asm::Diagnostic;
use ipu_emulator::{Context, OutsideMemory, Tile};
use ipu_isa::abi::{Shape, StateLayout, VertexKind};
use ipu_isa::{Address, Register, RegisterGroup};

use crate::build::Program;
use crate::case::{Case, Column, Entry, Field};
use crate::data::Data;
use crate::data::Output;
use crate::error::{Error, Result};
use crate::place::{FieldPlace, MemoryMap, place};
pub(crate) use launch::GENERATOR;
pub(crate) use operands::Bound;
pub(crate) use sequence::{LoadedStep, Part, STEP_BYTES};

/// A tile just before the first issue of the entry.
pub(crate) struct Loaded {
    pub(crate) tile: Tile,
    pub(crate) map: MemoryMap,
    pub(crate) outputs: Vec<Probe>,
    /// The operands or arguments that are in registers.
    pub(crate) operands: Vec<Bound>,
    /// What `[state]` has set.
    pub(crate) preset: Vec<(Context, ipu_check::StateWord)>,
    /// The vertices of a sequence.
    pub(crate) steps: Vec<LoadedStep>,
    /// The call, if the case runs a function.
    pub(crate) frame: Option<call::Frame>,
}

/// Where an output is to be read from.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    name: String,
    model: Data,
    columns: Vec<Column>,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Rows(Vec<Address>),
    /// A value in each of these contexts.
    Registers(Vec<Context>, RegisterGroup),
    /// A half that the register holds as a float.
    Widened(Vec<Context>, Register),
    Returned(call::Returned),
}

impl From<OutsideMemory> for Error {
    fn from(error: OutsideMemory) -> Self {
        Diagnostic::error(error.to_string()).into()
    }
}

pub(crate) fn load(case: &Case, program: &Program) -> Result<Loaded> {
    let target = program.image.target();
    let mut frame = match case.entry.value {
        Entry::Function { mode, .. } => Some(call::Frame::new(case, mode)?),
        _ => None,
    };
    let arguments = frame.as_ref().map_or(0, |frame| frame.bytes);
    let case = &*with_stack(case, case.stack.max(program.stack) + arguments);
    let operands = match &program.statement {
        Some(statement) => Some(operands::bind(case, statement)?),
        None => frame.as_ref().map(|frame| frame.bound(case)),
    };
    let layout = match operands {
        Some(_) => StateLayout::new(target, []),
        None => case.class().layout(target),
    };
    let state_bytes = match case.steps.is_empty() {
        true => layout.size(),
        false => sequence::state_bytes(case, target),
    };
    let placement = place(case, &program.image, state_bytes)?;

    let mut tile = Tile::new(target);
    let (stack, top) = (crate::place::stack(case), placement.supervisor_stack_top);
    let image = (program.image.with_stacks(stack, Some(top)))
        .map_err(|error| Diagnostic::error(error.to_string()))?;
    for segment in image.segments() {
        tile.write(segment.address, &segment.bytes)?;
    }
    for (address, bytes) in state::data(case, &placement) {
        tile.write(address, bytes)?;
    }
    state::check_overlaps(case, &placement, &tile)?;
    if operands.is_none() && case.steps.is_empty() {
        for (address, bytes) in state::records(case, target, &layout, &placement)? {
            tile.write(address, &bytes)?;
        }
    }
    let (steps, sequel) = sequence::load(&mut tile, case, program, &placement)?;
    launch::launch(&mut tile, case, program, &placement, &sequel)?;

    let contexts = launch::entering(case, program.kind);
    if operands.is_some() && program.kind != VertexKind::Supervisor {
        // The compiled code around a statement or a call would have set up a stack.
        for &worker in &contexts {
            tile.set_register(
                worker,
                Register::SP,
                placement.worker_bases[worker.index()].0,
            );
        }
    }
    let operands = operands.unwrap_or_default();
    let preset = preset::apply(&mut tile, case, program, &placement, &operands)?;
    if let Some(frame) = &mut frame {
        frame.write(&mut tile, contexts[0], case, &placement)?;
    }
    for (position, &context) in contexts.iter().enumerate() {
        for bound in operands.iter().filter(|_| frame.is_none()) {
            for (register, mut value) in bound.contents(case, &placement, position) {
                if bound.is_widened {
                    value = half::widen(&tile, context, value);
                }
                tile.set_register(context, register, value);
            }
        }
    }

    let fields = case.fields.iter().zip(&placement.fields).enumerate();
    let outputs = fields.filter_map(|(index, (field, place))| {
        if let Some(returned) = frame
            .as_ref()
            .and_then(|it| it.returned(index, contexts[0]))
        {
            return Some(Probe::at(field, Place::Returned(returned)));
        }
        Probe::new(
            field,
            place,
            operands.iter().find(|bound| bound.index == index),
            &contexts,
        )
    });
    let outputs: Vec<_> = outputs.collect();
    let names = Vec::from_iter(outputs.iter().flat_map(Probe::names));
    for expected in &case.expect.fields {
        let name = &expected.name.value;
        if !names.contains(&name) {
            return expected.name.fail(format!(
                "`{name}` is not an output, so nothing can be expected of it"
            ));
        }
    }
    tile.set_interrupt(case.interrupt.clone());
    Ok(Loaded {
        tile,
        map: placement.map,
        outputs,
        operands,
        preset,
        steps,
        frame,
    })
}

/// The case, with at least so many bytes of stack.
fn with_stack(case: &Case, bytes: u32) -> Cow<'_, Case> {
    let mut case = Cow::Borrowed(case);
    if case.stack < bytes {
        case.to_mut().stack = bytes;
    }
    case
}

impl Probe {
    /// `None` if the field is no output.
    fn new(
        field: &Field,
        place: &FieldPlace,
        operand: Option<&Bound>,
        contexts: &[Context],
    ) -> Option<Self> {
        let place = match field.ty.shape {
            Shape::Value(_) => match operand.filter(|bound| bound.is_written)? {
                bound if bound.is_widened => {
                    Place::Widened(contexts.into(), bound.registers.first())
                }
                bound => Place::Registers(contexts.into(), bound.registers),
            },
            _ if field.ty.access.is_writable() => {
                Place::Rows(place.rows.iter().map(|row| row.address).collect())
            }
            _ => return None,
        };
        Some(Self::at(field, place))
    }

    fn at(field: &Field, place: Place) -> Self {
        Self {
            name: field.name.value.clone(),
            model: field.data.clone(),
            columns: field.columns.clone(),
            place,
        }
    }

    fn names(&self) -> Vec<&String> {
        match &self.columns[..] {
            [] => vec![&self.name],
            columns => columns.iter().map(|it| &it.field.name.value).collect(),
        }
    }

    /// One output, or one for each member of a field of structs.
    pub(crate) fn read(&self, tile: &Tile) -> Vec<Output> {
        let bytes = match &self.place {
            Place::Rows(addresses) => {
                let rows = addresses
                    .iter()
                    .zip(self.model.row_bytes())
                    .map(|(&address, row)| {
                        tile.read(address, row.len())
                            .expect("fields are placed inside tile memory")
                    });
                rows.collect::<Vec<_>>().concat()
            }
            Place::Returned(returned) => returned.read(tile, self.model.bytes().len()),
            Place::Widened(contexts, register) => {
                let halves = contexts.iter().map(|&context| {
                    half::narrow(tile, context, tile.register(context, *register)) as u16
                });
                halves.flat_map(u16::to_le_bytes).collect()
            }
            Place::Registers(contexts, group) => {
                let size = self.model.bytes().len() / contexts.len();
                let value = |&context| {
                    let words = group.registers().map(move |it| tile.register(context, it));
                    words.flat_map(u32::to_le_bytes).take(size)
                };
                contexts.iter().flat_map(value).collect()
            }
        };
        if !self.columns.is_empty() {
            return self.columns.iter().map(|it| it.output(&bytes)).collect();
        }
        vec![Output {
            name: self.name.clone(),
            data: self.model.with_bytes(bytes),
        }]
    }
}
