//! A C++ value under a watchpoint: where it is as the code moves on, and how a use of it reads.

use std::collections::HashMap;
use std::ops::Range;

use ipu_asm::{Image, Piece, SourceFrame, SourceVariable};
use ipu_isa::{Address, Register};

use super::object::{Object, Storage};
use super::path::narrow;
use super::show::GONE;
use super::store::MAX_SCATTERED;
use super::ty::Kind;
use crate::debug::inspect::error::Result;
use crate::debug::inspect::item::{Item, value_of};
use crate::debug::inspect::{Expr, Format, FrameScope, View};
use crate::debug::{Place, Touch, TouchedValue};

/// The C++ value that an expression stood for when a watchpoint was set.
#[derive(Clone, Debug)]
pub(in crate::debug) struct WatchedValue {
    expr: Expr,
    object: Object,
    /// The variable at each instruction of its function, if it does not stay in one place in memory.
    moves: Option<HashMap<Address, SourceVariable>>,
}

/// The variable of this name among the frames at some instruction, if its frame is `own[0]` and is
/// inlined at the same places. `rank` counts the variables that it hides.
fn same_variable(
    frames: Vec<SourceFrame>,
    own: &[SourceFrame],
    (name, rank): (&str, usize),
) -> Option<SourceVariable> {
    let skipped = frames.len().checked_sub(own.len())?;
    let mut frames = frames.into_iter().skip(skipped);
    let frame = frames.next().filter(|it| it.function == own[0].function)?;
    let is_same_call = |(one, other): (SourceFrame, &SourceFrame)| one.line == other.line;
    let mut namesakes = frame.variables.into_iter().filter(|it| it.name == name);
    (namesakes.nth_back(rank)).filter(|_| frames.zip(&own[1..]).all(is_same_call))
}

/// Whether a piece lies below `$sp`, where the epilogue leaves it without moving it.
fn is_popped(piece: &Piece) -> bool {
    use ipu_asm::Place::{Indirect, Memory};
    matches!(piece.place, Memory { base, offset } | Indirect { base, offset }
        if base == Register::SP && offset < 0)
}

impl WatchedValue {
    /// The frame of the variable that it is part of, unless it outlives all frames.
    pub(in crate::debug) fn owner(&self) -> Option<FrameScope> {
        self.object.owner()
    }

    /// Whether it moves between registers and memory, so that only its value can be watched.
    pub(in crate::debug) fn moves(&self) -> bool {
        self.moves.is_some()
    }

    /// Where it is in the frame of a view, if it is in scope there.
    fn object_in(&self, view: View) -> Option<Object> {
        let (Some(moves), Storage::Variable(_, offset)) = (&self.moves, &self.object.storage)
        else {
            return Some(self.object.clone());
        };
        let scope = view.scope();
        let variable = view.locate(&scope, true, moves.get(&scope.pc)?);
        Some(Object {
            bits: self.object.bits.clone(),
            ..(variable.part((*offset).into(), self.object.ty.clone())).ok()?
        })
    }

    /// Its bytes in the frame of a view, with `None` for those that are gone.
    pub(in crate::debug) fn bytes(&self, view: View) -> Vec<Option<u8>> {
        let (image, object) = (view.image(), self.object_in(view));
        let byte = |index| view.byte(object.as_ref()?.seat(image, index)?).ok();
        let size = self.object.size(image).min(MAX_SCATTERED);
        (0..size).map(byte).collect()
    }

    /// The first of the places that hold it in the frame of a view.
    pub(in crate::debug) fn place(&self, view: View) -> Option<Place> {
        let places = view.places_of(&self.object_in(view)?).ok()?;
        places.into_iter().next()
    }

    /// The part of it that a use of `place` concerns, with its values in two views.
    pub(in crate::debug) fn touched(&self, place: &Place, views: [View; 2]) -> TouchedValue {
        let (image, mut name) = (views[0].image(), self.expr.to_string());
        let mut objects = views.map(|view| self.object_in(view));
        if let (Place::Memory(range), Some(start)) = (place, self.object.address(image))
            && !self.moves()
        {
            let (path, part) = touched_part(image, &self.object, start, range);
            if !path.is_empty() {
                name = match views[0].scalar_at(range.start) {
                    Some(scalar) if part.ty.element(image) == Some(scalar.into()) => {
                        views[0].describe_place(place)
                    }
                    _ => self.expr.operand() + &path,
                };
            }
            objects = [Some(part.clone()), Some(part)];
        }
        let [old, new] = [0, 1].map(|side| match &objects[side] {
            Some(object) => views[side].noted_text(object),
            None => GONE.to_owned(),
        });
        TouchedValue { name, old, new }
    }
}

/// The smallest part of an object at `start`, or the run of elements, that holds these bytes.
fn touched_part(
    image: &Image,
    whole: &Object,
    start: Address,
    bytes: &Range<Address>,
) -> (String, Object) {
    let size = bytes.end.0 - bytes.start.0;
    let offset = i64::from(bytes.start.0) - i64::from(start.0);
    let (path, part) = narrow(image, whole, (offset, size), None);
    if let (Kind::Array(element, _), Some(first)) = (part.ty.kind(image), part.address(image))
        && let stride @ 1.. = element.size(image)
        && let Some(offset) = bytes.start.0.checked_sub(first.0)
        && size < part.size(image)
        && offset.is_multiple_of(stride)
        && size.is_multiple_of(stride)
    {
        let (index, count) = (offset / stride, size / stride);
        let run = Object::at(bytes.start, element.array(count));
        return (format!("{path}[{index}]@{count}"), run);
    }
    (path, part)
}

impl View<'_> {
    /// What a watchpoint follows, if the expression is a value of C++.
    pub(in crate::debug) fn watched(self, expr: &Expr) -> Result<Option<WatchedValue>> {
        let object = match self.item(&expr.root)? {
            Item::Object(object) if !matches!(object.storage, Storage::Result(_)) => object,
            _ => return Ok(None),
        };
        let moves = self.moves_of(&object);
        if let (Some(moves), Storage::Variable(_, start)) = (&moves, &object.storage) {
            let end = start + i64::from(object.size(self.image()));
            let holds_some = |piece: &Piece| {
                let is_inside =
                    i64::from(piece.bytes.start) < end && *start < piece.bytes.end.into();
                is_inside && !matches!(piece.place, ipu_asm::Place::Constant(_))
            };
            if !moves.values().flat_map(|it| &it.pieces).any(holds_some) {
                return Err(self.not_in_memory(&object));
            }
        }
        Ok(Some(WatchedValue {
            expr: expr.clone(),
            moves,
            object,
        }))
    }

    /// Whether an expression is a variable of some frame, or a part of one.
    pub fn is_local(self, expr: &Expr) -> bool {
        matches!(self.item(&expr.root), Ok(Item::Object(it)) if it.owner().is_some())
    }

    fn moves_of(self, object: &Object) -> Option<HashMap<Address, SourceVariable>> {
        let (image, Storage::Variable(located, _)) = (self.image(), &object.storage) else {
            return None;
        };
        let (scope, own) = self.in_frame(located.owner?).frames_in_scope();
        let variables = own.first()?.variables.iter();
        let mut namesakes = variables.filter(|it| it.name == located.name);
        let (now, rank) = (namesakes.next()?, namesakes.count());
        let function = self.function_around(scope.pc)?;
        let code = (function.start.0..function.end.0).step_by(4).map(Address);
        let moves = HashMap::from_iter(code.filter_map(|pc| {
            let variable = same_variable(image.frames_at(pc), &own, (&now.name, rank));
            Some((pc, variable.filter(|it| it.ty == now.ty)?))
        }));
        let body = image.prologue_end(scope.pc).unwrap_or(function.start);
        let in_body = moves.iter().filter(|it| *it.0 >= body).map(|it| it.1);
        let homes = in_body.chain([now]).map(|it| &it.pieces);
        let homes = Vec::from_iter(homes.filter(|it| !it.is_empty() && !it.iter().any(is_popped)));
        let stays = homes.iter().all(|it| *it == homes[0]);
        (object.address(image).is_none() || !stays).then_some(moves)
    }

    /// The place that a bundle used, and what it held before and after, in the terms of the source.
    pub fn describe_touch(self, touch: &Touch) -> TouchedValue {
        let in_variable = || {
            let (Place::Memory(range), size @ ..=8) = (&touch.place, touch.old.len() as u32) else {
                return None;
            };
            let (name, part) = self.variable_at(range.start, size)?;
            let [old, new] = [&touch.old, &touch.new].map(|bytes| {
                let bits = value_of(ipu_isa::abi::Scalar::U64, bytes).bits();
                let storage = Storage::Result(bits);
                self.noted_text(&Object {
                    storage,
                    ..part.clone()
                })
            });
            (part.size(self.image()) == size).then_some(TouchedValue { name, old, new })
        };
        (touch.value.clone().or_else(in_variable)).unwrap_or_else(|| TouchedValue {
            name: self.describe_place(&touch.place),
            old: self.describe_bytes(&touch.place, &touch.old),
            new: self.describe_bytes(&touch.place, &touch.new),
        })
    }

    fn noted_text(self, object: &Object) -> String {
        match (
            self.object_text(object, Format::Natural),
            self.note_of(object, Format::Natural),
        ) {
            (Ok(text), Some(note)) => format!("{text} <{note}>"),
            (Ok(text), None) => text,
            (Err(error), _) => format!("<{error}>"),
        }
    }
}
