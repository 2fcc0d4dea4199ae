//! The plain functions of debug information.

use std::collections::HashMap;

use ipu_asm::Diagnostic;
use ipu_isa::abi::{FieldType, Part, Passing};
use serde::{Deserialize, Serialize};

use super::fields::{self, Member, Record};
use super::messages::Line;
use super::names::{Speller, Style, tag};
use super::sources::Sources;
use super::{Error, ErrorKind};
use crate::ir::{self, Metadata, Node, Type};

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
    /// How each parameter is passed, and then the result.
    pub passed: Vec<Passed>,
}

/// What the type of a parameter or a result does not say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Passed {
    /// How it is passed.
    pub passing: Passing,
    /// The struct that it is or points to. In the type, a vector of integers stands for that.
    pub record: Option<Record>,
}

/// A function that takes no `this`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub symbol: String,
    pub at: Line,
    parameters: Vec<Member>,
    result: Option<Member>,
    /// For each parameter, and then the result; or why the function cannot be called.
    passing: Result<Vec<Stored>, String>,
}

/// A [`Passing`] as the cache keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stored {
    Parts(Vec<StoredPart>),
    Address,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredPart(#[serde(with = "PartFields")] Part);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Part")]
struct PartFields {
    offset: u32,
    bytes: u32,
    is_float: bool,
    is_vector: bool,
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
        let types = Vec::from_iter(types.flatten());
        if types.iter().any(|ty| ty.has_flag("DIFlagObjectPointer")) {
            return None;
        }
        let parameters = (0..).zip(&types).map(|(index, &ty)| {
            let name = names.get(&(index, id)).and_then(|it| it.string("name"));
            let name = name.unwrap_or(format!("arg{index}"));
            fields::parameter(metadata, name, ty, at.clone())
        });
        let result = result.filter(|ty| ty.plain_type().is_some());
        Some(Signature {
            parameters: parameters.collect(),
            name: Speller::new(Style::Plain).name(node)?,
            symbol: function.name.to_string(),
            result: result.map(|ty| fields::parameter(metadata, "return".into(), ty, at.clone())),
            passing: passing(function, &types, result, &metadata.half_vectors(id)?),
            at,
        })
    };
    functions.filter_map(signature).collect()
}

/// Matches the types of the source with those that clang made of them. `halves` is as
/// [`Metadata::half_vectors`] gives it.
fn passing(
    function: &ir::Function,
    parameters: &[Node],
    result: Option<Node>,
    halves: &[bool],
) -> Result<Vec<Stored>, String> {
    if function.is_variadic {
        return Err("it takes a variable number of arguments".into());
    }
    let mut lowered = function.parameters.iter().map(|it| &it.item);
    let returned = match (result, &function.result.item) {
        (None, _) => None,
        (Some(_), Type::Void) => lowered.next(),
        (Some(_), ty) => Some(ty),
    };
    if lowered.len() != parameters.len() || returned.is_some() != result.is_some() {
        return Err("it passes a struct that has no members".into());
    }
    let stored = |(source, lowered, is_halves): (Node, &Type, bool)| {
        let is_pointer = source
            .plain_type()
            .is_some_and(|it| tag(it) == "unspecified_type" || fields::POINTERS.contains(&tag(it)));
        if *lowered == Type::Pointer && !is_pointer {
            return Stored::Address;
        }
        let parts = crate::back::parts(lowered, is_halves);
        Stored::Parts(parts.into_iter().map(StoredPart).collect())
    };
    let parameters = (parameters.iter().zip(lowered).zip(&halves[1..]))
        .map(|((&source, lowered), &is_halves)| (source, lowered, is_halves));
    let result = result.zip(returned).map(|it| (it.0, it.1, halves[0]));
    Ok(parameters.chain(result).map(stored).collect())
}

impl Signature {
    pub fn resolve(&self, sources: &Sources) -> Result<Function, Error> {
        let passing = self.passing.as_ref().map_err(|problem| {
            let error = Diagnostic::error(format!("`{}` cannot be called: {problem}", self.name));
            let error = error.help("call it from another function, and run that");
            ErrorKind::Invalid.with(self.at.blame(error, sources))
        })?;
        let (mut parameters, mut passed) = (Vec::new(), Vec::new());
        for (member, stored) in self.parameters.iter().chain(&self.result).zip(passing) {
            let (field, record) = member.resolve(sources)?;
            parameters.push((field.name, field.ty));
            let passing = match stored {
                Stored::Parts(parts) => Passing::Parts(parts.iter().map(|it| it.0).collect()),
                Stored::Address => Passing::Address,
            };
            passed.push(Passed { passing, record });
        }
        let result = self.result.as_ref().and_then(|_| parameters.pop());
        Ok(Function {
            name: self.name.clone(),
            symbol: self.symbol.clone(),
            parameters,
            result: result.map(|it| it.1),
            passed,
        })
    }
}
