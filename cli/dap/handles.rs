//! The numbers by which the client opens scopes and variables.

use super::ids::FrameId;
use super::memory;
use ipu_devtools::debug::inspect::{Expr, Group, Variable};
use serde_json::{Value, json};
use std::collections::HashMap;

/// Something that the client can open.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Parent {
    Group(Group),
    Barrel,
    /// The text of an expression, and whether its children are numbered.
    Value(String, bool),
}

#[derive(Debug)]
pub(super) struct Handle {
    pub(super) frame: FrameId,
    pub(super) parent: Parent,
    /// The children that the client has been shown, by their names.
    pub(super) children: HashMap<String, Expr>,
}

/// A `variablesReference` is a place here, from 1. It holds for as long as the launch.
#[derive(Debug, Default)]
pub(super) struct Handles {
    pub(super) handles: Vec<Handle>,
    references: HashMap<(FrameId, Parent), usize>,
}

impl Handles {
    pub(super) fn reference(&mut self, frame: FrameId, parent: Parent) -> usize {
        let entry = self.references.entry((frame, parent.clone()));
        *entry.or_insert_with(|| {
            self.handles.push(Handle {
                frame,
                parent,
                children: HashMap::new(),
            });
            self.handles.len()
        })
    }

    pub(super) fn get(&self, reference: usize) -> Result<&Handle, String> {
        let handle = self.handles.get(reference.wrapping_sub(1));
        handle.ok_or_else(|| format!("there are no variables with the reference {reference}"))
    }

    pub(super) fn child(&self, reference: usize, name: &str) -> Result<(FrameId, Expr), String> {
        let handle = self.get(reference)?;
        match handle.children.get(name) {
            Some(expr) => Ok((handle.frame, expr.clone())),
            None => Err(format!("`{name}` is no register or memory of this list")),
        }
    }

    /// What the protocol says of a value, wherever it appears. `key` is its name for the text.
    pub(super) fn describe(&mut self, frame: FrameId, variable: &Variable, key: &str) -> Value {
        let parent = || Parent::Value(variable.expr.to_string(), variable.is_indexed);
        let reference = match variable.children {
            0 => 0,
            _ => self.reference(frame, parent()),
        };
        json!({
            key: variable.to_string(),
            "type": variable.ty,
            "variablesReference": reference,
            "indexedVariables": variable.is_indexed.then_some(variable.children),
            "memoryReference": variable.address.map(memory::reference),
        })
    }
}
