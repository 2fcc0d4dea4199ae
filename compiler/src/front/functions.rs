//! The plain functions of debug information.

use std::collections::HashMap;

use ipu_isa::abi::FieldType;
use serde::{Deserialize, Serialize};

use super::Error;
use super::fields::{self, Member};
use super::messages::Line;
use super::names::{Speller, Style};
use super::sources::Sources;
use crate::ir::{self, Metadata};

/// A plain C++ function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its qualified name.
    pub name: String,
    /// Its symbol.
    pub symbol: String,
    /// The name and type of each parameter. One without a name is `argN`, counted from 0.
    pub parameters: Vec<(String, FieldType)>,
    /// The type of its result, unless that is `void`.
    pub result: Option<FieldType>,
}

/// A function that takes no `this`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub symbol: String,
    pub at: Line,
    parameters: Vec<Member>,
    result: Option<Member>,
}

/// The signatures of those definitions that have one.
pub fn signatures<'a>(
    metadata: &Metadata,
    functions: impl Iterator<Item = &'a ir::Function>,
) -> Vec<Signature> {
    let names: HashMap<_, _> = (metadata.nodes_of_kind("DILocalVariable"))
        .filter_map(|it| Some(((it.integer("arg")? - 1, it.node("scope")?.id?), it)))
        .collect();
    let signature = |function: &ir::Function| {
        let (id, node) = (function.debug?, metadata.node(function.debug?)?);
        let at = Line::of(metadata, node);
        let mut types = node
            .node("type")?
            .node("types")?
            .items()
            .map(ir::Field::node);
        let result = types.next()?;
        let parameters = (0..).zip(types).map(|(index, ty)| {
            let ty = ty.filter(|ty| !ty.has_flag("DIFlagObjectPointer"))?;
            let name = names.get(&(index, id)).and_then(|it| it.string("name"));
            Some(fields::parameter(
                metadata,
                name.unwrap_or(format!("arg{index}")),
                ty,
                at.clone(),
            ))
        });
        Some(Signature {
            parameters: parameters.collect::<Option<_>>()?,
            name: Speller::new(Style::Plain).name(node)?,
            symbol: function.name.to_string(),
            result: result.map(|ty| fields::parameter(metadata, "return".into(), ty, at.clone())),
            at,
        })
    };
    functions.filter_map(signature).collect()
}

impl Signature {
    pub fn resolve(&self, sources: &Sources) -> Result<Function, Error> {
        let ty = |member: &Member| Ok(member.resolve(sources)?.0.ty);
        let parameters = self
            .parameters
            .iter()
            .map(|it| Ok((it.name.clone(), ty(it)?)));
        Ok(Function {
            name: self.name.clone(),
            symbol: self.symbol.clone(),
            parameters: parameters.collect::<Result<_, Error>>()?,
            result: self.result.as_ref().map(ty).transpose()?,
        })
    }
}
