//! The C++ names that a frame can see.

use std::collections::HashSet;

use ipu_asm::{Place, Shape, SourceFrame, SourceVariable, TypeId};
use ipu_emulator::Status;
use ipu_isa::abi::{FieldType, Shape as FieldShape};
use ipu_isa::{Address, Register};

use super::object::{Located, Object, Seat, Storage};
use super::ty::{Kind, MAX_DEPTH, Ty, head, unqualified};
use crate::debug::inspect::error::Result;
use crate::debug::inspect::item::Item;
use crate::debug::inspect::{FrameScope, View};
use crate::debug::shape::word_at;
use crate::debug::sites::is_built_in;

/// Whether a qualified name ends with these whole words.
fn ends_with(qualified: &str, name: &str) -> bool {
    (qualified.strip_suffix(name)).is_some_and(|rest| rest.is_empty() || rest.ends_with("::"))
}

impl<'a> View<'a> {
    /// The frame in which names are looked up. Unless one was chosen, it is the innermost that is
    /// not in our headers.
    pub fn scope(self) -> FrameScope {
        self.scope.unwrap_or_else(|| self.frames_in_scope().0)
    }

    /// The scope, and its function followed by those that it is inlined into.
    pub(super) fn frames_in_scope(self) -> (FrameScope, Vec<SourceFrame>) {
        let pc = self.scope.map_or_else(|| self.pc(), |scope| scope.pc);
        let mut frames = match self.tile.status(self.context) {
            Status::Idle => Vec::new(),
            _ => self.image().frames_at(pc),
        };
        let is_users = |frame: &SourceFrame| !frame.line.as_ref().is_some_and(is_built_in);
        let scope = self.scope.unwrap_or_else(|| FrameScope {
            context: self.context,
            pc,
            inline_depth: frames.iter().position(is_users).unwrap_or(0),
            registers: None,
        });
        frames.drain(..scope.inline_depth.min(frames.len()));
        (scope, frames)
    }

    /// Whether the frame in scope is one of compiled C++.
    pub fn is_in_cpp(self) -> bool {
        !self.frames_in_scope().1.is_empty()
    }

    /// A register's value in the frame, if that is known.
    pub(in crate::debug::inspect) fn register_in(
        self,
        scope: &FrameScope,
        register: Register,
    ) -> Option<u32> {
        match scope.registers {
            Some(known) if register.is_writable() => known.get(register),
            _ => Some(self.tile.register(scope.context, register)),
        }
    }

    fn seat(self, scope: &FrameScope, place: Place) -> Option<Seat> {
        let sum = |base, offset| {
            let base = self.register_in(scope, base)?;
            Some(Address(base.wrapping_add_signed(offset)))
        };
        Some(match place {
            Place::Register(register) if scope.registers.is_some() => {
                Seat::Saved(register, self.register_in(scope, register)?.into())
            }
            Place::Register(register) => Seat::Register(scope.context, register, 0),
            Place::Constant(bits) => Seat::Constant(bits.into()),
            Place::Memory { base, offset } => Seat::Memory(sum(base, offset)?),
            Place::Indirect { base, offset } => {
                Seat::Memory(Address(word_at(self.tile, sum(base, offset)?)?))
            }
            Place::Address(address) => Seat::Memory(address),
        })
    }

    /// A variable of a frame, or a global one.
    pub(super) fn locate(
        self,
        scope: &FrameScope,
        is_local: bool,
        variable: &SourceVariable,
    ) -> Object {
        let pieces = variable.pieces.iter();
        // A static local outlives its frame.
        let is_static = (pieces.clone()).any(|it| matches!(it.place, Place::Address(_)));
        let pieces = pieces.filter_map(|it| Some((it.bytes.clone(), self.seat(scope, it.place)?)));
        Object::of_variable(Located {
            name: variable.name.clone(),
            ty: Ty::Source(variable.ty),
            owner: (is_local && !is_static).then_some(*scope),
            pieces: pieces.collect(),
        })
    }

    /// The variables of the frame in scope, with whether each is an argument. A hidden one comes
    /// after the one that hides it.
    pub(in crate::debug::inspect) fn frame_variables(self) -> Vec<(SourceVariable, Object)> {
        let (scope, frames) = self.frames_in_scope();
        let Some(frame) = frames.into_iter().next() else {
            return Vec::new();
        };
        let named = frame.variables.into_iter().filter(|it| !it.name.is_empty());
        let located = named.map(|variable| {
            let object = self.locate(&scope, true, &variable);
            let object = match &variable.name[..] {
                "this" => self.recovered(object),
                _ => object,
            };
            (variable, object)
        });
        located.collect()
    }

    /// A `this` that is gone is still known if it points to the vertex.
    fn recovered(self, this: Object) -> Object {
        let vertex = self.info.vertex_of(self.tile, self.context);
        let (Kind::Pointer(class), Some(vertex)) = (self.kind(&this), vertex) else {
            return this;
        };
        let is_vertex = head(&class.name(self.image())) == head(&vertex.name);
        match is_vertex && !vertex.state.is_empty() && this.is_gone(self.image()) {
            true => Object::new(this.ty, Storage::Result(vertex.state.start.0.into())),
            false => this,
        }
    }

    /// The objects whose members can be named alone: `*this` and, in a lambda, what it captured.
    fn receivers(self, variables: &[(SourceVariable, Object)]) -> Vec<(Object, Object)> {
        let receiver = |this: Object| match self.kind(&this) {
            Kind::Pointer(class) => Some((self.through(&this, class).ok()?, this)),
            _ => None,
        };
        let captured = |(closure, _): &(Object, Object)| {
            let member = |name| closure.named_member(self.image(), name);
            receiver(member("this").or_else(|| member("__this"))?)
        };
        let this = variables.iter().find(|it| it.0.name == "this");
        let first = this.and_then(|it| receiver(it.1.clone()));
        let all = std::iter::successors(first, captured);
        all.take(MAX_DEPTH).collect()
    }

    /// An argument, a local variable or a member of `*this`.
    pub(in crate::debug::inspect) fn local(self, name: &str) -> Option<Result<Item<'a>>> {
        let variables = self.frame_variables();
        let object = match variables.iter().find(|it| it.0.name == name) {
            Some(_) if name == "this" => self.receivers(&variables).pop()?.1,
            Some((_, object)) => object.clone(),
            None => (self.receivers(&variables).iter())
                .find_map(|(object, _)| object.named_member(self.image(), name))?,
        };
        Some(self.item_of(object))
    }

    /// A global variable: the one in the nearest namespace around the function, or else the only
    /// one whose name ends so.
    pub(in crate::debug::inspect) fn global(self, name: &str) -> Option<Result<Item<'a>>> {
        let globals = self.image().source_globals();
        let exactly = |name: &str| globals.iter().find(|it| it.name == name);
        let (scope, frames) = self.frames_in_scope();
        let function = frames.first().map_or("", |frame| &frame.function);
        let mut around = function.rmatch_indices("::").map(|it| &function[..it.0]);
        let mut alike = globals.iter().filter(|it| ends_with(&it.name, name));
        let global = match name.strip_prefix("::") {
            Some(name) => exactly(name),
            None => (around.find_map(|space| exactly(&format!("{space}::{name}"))))
                .or_else(|| exactly(name))
                .or_else(|| alike.next().filter(|_| alike.next().is_none())),
        }?;
        Some(self.item_of(self.locate(&scope, false, global)))
    }

    /// The types of the variables in scope and of the globals, and all that those are made of.
    fn types_in_use(self) -> Vec<TypeId> {
        let frames = self.frames_in_scope().1;
        let locals = frames.iter().flat_map(|frame| &frame.variables);
        let variables = locals.chain(self.image().source_globals());
        let mut types: Vec<_> = variables.map(|it| it.ty).collect();
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&id) = types.get(next) {
            next += 1;
            match &self.image().source_type(id).shape {
                _ if !seen.insert(id) => {}
                Shape::Pointer(to) | Shape::Reference(to) | Shape::Array { element: to, .. } => {
                    types.push(*to);
                }
                Shape::Struct { members, .. } => types.extend(members.iter().map(|it| it.ty)),
                _ => {}
            }
        }
        types
    }

    /// The type of this name, if it is built in or in use.
    pub(in crate::debug::inspect) fn type_named(self, name: &str) -> Option<Ty> {
        match (name, name.parse::<FieldType>()) {
            ("double", _) => Some(Ty::Double),
            ("__fp16", _) => self.type_named("half"),
            (_, Ok(ty)) if ty.shape == FieldShape::Value(1) => Some(ty.element.into()),
            _ => (self.types_in_use().into_iter().map(Ty::Source))
                .find(|ty| ends_with(unqualified(&ty.name(self.image())), name)),
        }
    }

    /// An enumerator, with or without the name of its enum, if only one value has that name.
    pub(in crate::debug::inspect) fn enumerator(self, name: &str) -> Option<Result<Item<'a>>> {
        let types = self.types_in_use().into_iter().map(Ty::Source);
        let mut found = types.filter_map(|ty| {
            let Kind::Enum(_, enumerators) = ty.kind(self.image()) else {
                return None;
            };
            let space = ty.name(self.image());
            let is_named = |own: &str| ends_with(&format!("{}::{own}", unqualified(&space)), name);
            let value = enumerators.iter().find(|it| is_named(&it.name))?.value;
            Some(Object::new(ty, Storage::Result(value as u64)))
        });
        let first = found.next()?;
        (found.all(|other| other.storage == first.storage)).then_some(Ok(Item::Object(first)))
    }

    /// The names of the variables in scope, of the members of `*this` and of the globals.
    pub(in crate::debug::inspect) fn source_names(self) -> Vec<String> {
        let variables = self.frame_variables();
        let receivers = self.receivers(&variables).into_iter();
        let members = receivers.flat_map(|(object, _)| object.ty.members(self.image()));
        let globals = self.image().source_globals().iter();
        (variables.iter().map(|it| it.0.name.clone()))
            .chain(members.map(|it| it.name))
            .chain(globals.map(|it| it.name.clone()))
            .collect()
    }
}
