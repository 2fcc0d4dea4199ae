//! What a file declares and defines, from its IR before any optimisation.

use std::collections::{BTreeMap, HashSet};

use ipu_asm::{MemoryFiles, assemble};
use ipu_isa::Target;
use serde::{Deserialize, Serialize};

use super::classes::{Vertex, family};
use super::functions::{Signature, signatures};
use super::outline::Template;
use super::rewrite::{SUPERVISOR, WORKER, WORKER_ENTRY};
use crate::ir::{Function, Linkage, Module, Name, Op, Type, Value, ValueKind};

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// A variable, or a function that runs in the context of its caller.
    Plain,
    /// A function for the supervisor.
    Supervisor,
    /// A function for workers, whichever context takes its address.
    Worker,
    /// A function that a worker is launched at.
    WorkerEntry,
    /// A label of the `asm` at file scope.
    Label,
}

/// A definition that outlasts optimisation, if it is used.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub role: Role,
    pub is_exported: bool,
    /// Whether it is a function whose convention differs between the contexts.
    pub passes_floats: bool,
}

/// All that is known of a file without making code.
#[derive(Debug, Serialize, Deserialize)]
pub struct Survey {
    pub vertices: Vec<Vertex>,
    pub templates: Vec<Template>,
    pub functions: Vec<Signature>,
    pub symbols: BTreeMap<String, Symbol>,
}

impl Survey {
    /// `module` is read from `text`.
    pub fn new(
        module: &Module,
        text: &str,
        constraints: &[String],
        templates: Vec<Template>,
        target: Target,
    ) -> Self {
        let (metadata, symbols) = (&module.metadata, symbols(module, text, target));
        let classes = metadata.nodes_of_kind("DICompositeType");
        let mut vertices = Vec::from_iter(
            classes.filter_map(|it| Some((it, Vertex::read(metadata, it, constraints)?))),
        );
        // An instance that only serves as a base is no vertex, and its `compute` may not compile.
        let bases: HashSet<_> = (vertices
            .iter()
            .flat_map(|it| family(it.0).into_iter().skip(1)))
        .map(|base| base.id)
        .collect();
        vertices.retain(|(node, vertex)| {
            let is_defined = vertex
                .compute
                .as_ref()
                .is_some_and(|it| symbols.contains_key(it));
            !vertex.name.contains('<')
                || !bases.contains(&node.id)
                || is_defined
                || vertex.is_external
        });
        let mut vertices = Vec::from_iter(vertices.into_iter().map(|it| it.1));
        vertices.sort_by(|a, b| (&a.entry.at, &a.name).cmp(&(&b.entry.at, &b.name)));
        let is_exported = |name: &str| symbols.get(name).is_some_and(|it| it.is_exported);
        let functions = signatures(
            metadata,
            module.functions.iter().filter(|it| is_exported(&it.name)),
        );
        Self {
            vertices,
            templates,
            functions,
            symbols,
        }
    }
}

fn symbols(module: &Module, text: &str, target: Target) -> BTreeMap<String, Symbol> {
    let functions = module.functions.iter().filter(|it| !it.blocks.is_empty());
    let variables = module.variables.iter().filter(|it| it.initial.is_some());
    let defined = (functions.map(|it| (&it.name, it.linkage)))
        .chain(variables.map(|it| (&it.name, it.linkage)));
    let inline = inline_definitions(text);
    let symbol = |role, is_exported| Symbol {
        role,
        is_exported,
        passes_floats: false,
    };
    let mut symbols: BTreeMap<_, _> = defined
        .filter(|(name, _)| !inline.contains(&***name) && !name.contains('.'))
        .map(|(name, linkage)| {
            (
                name.to_string(),
                symbol(Role::Plain, linkage != Linkage::Local),
            )
        })
        .collect();
    for function in module
        .functions
        .iter()
        .filter(|it| passes_floats(module, it))
    {
        symbols
            .entry(function.name.to_string())
            .and_modify(|it| it.passes_floats = true);
    }
    for (name, role) in annotations(module) {
        symbols.entry(name.to_string()).and_modify(|it| {
            if it.role != Role::WorkerEntry {
                it.role = role;
            }
        });
    }
    for (alias, name) in &module.aliases {
        symbols.extend(symbols.get(&**name).map(|&it| (alias.to_string(), it)));
    }
    if !module.asm.is_empty() {
        // Its errors are reported if it is compiled.
        let files = MemoryFiles::new().with("file.s", module.asm.as_str());
        if let Ok(assembly) = assemble("file.s", &files, &ipu_asm::Options::new(target)) {
            symbols.extend(
                assembly
                    .object
                    .exports()
                    .map(|name| (name.into(), symbol(Role::Label, true))),
            );
        }
    }
    symbols
}

fn passes_floats(module: &Module, function: &Function) -> bool {
    fn has_float(ty: &Type) -> bool {
        match ty {
            Type::Vector(_, item) | Type::Array(_, item) => has_float(item),
            Type::Struct(layout) => layout.members.iter().any(|member| has_float(&member.0)),
            _ => matches!(ty, Type::Half | Type::Float),
        }
    }
    let halves = function
        .debug
        .and_then(|it| module.metadata.half_vectors(it));
    let mut passed = function.parameters.iter().chain([&function.result]);
    passed.any(|it| has_float(&it.item)) || halves.is_some_and(|it| it.contains(&true))
}

/// The definitions that every file makes for itself, and that the optimiser is free to drop.
fn inline_definitions(text: &str) -> HashSet<&str> {
    let definitions = text.lines().filter_map(|line| {
        let (name, linkage) = match line.strip_prefix("define ") {
            Some(rest) => (rest.split_once('@')?.1.split('(').next()?, rest),
            None => line.strip_prefix('@')?.split_once(" = ")?,
        };
        (linkage.starts_with("linkonce") || linkage.starts_with("available_externally"))
            .then_some(name)
    });
    definitions.collect()
}

/// The functions that the rewrite has annotated.
fn annotations(module: &Module) -> Vec<(&Name, Role)> {
    let initial = |name: &str| {
        Some(
            &module
                .variables
                .iter()
                .find(|it| &*it.name == name)?
                .initial
                .as_ref()?
                .kind,
        )
    };
    let Some(ValueKind::Elements(rows)) = initial("llvm.global.annotations") else {
        return Vec::new();
    };
    let annotations = rows.iter().filter_map(|row| {
        let ValueKind::Elements(row) = &row.kind else {
            return None;
        };
        let ValueKind::Bytes(text) = initial(global(row.get(1)?)?)? else {
            return None;
        };
        let role = match std::str::from_utf8(text).ok()?.trim_end_matches('\0') {
            SUPERVISOR => Role::Supervisor,
            WORKER => Role::Worker,
            WORKER_ENTRY => Role::WorkerEntry,
            _ => return None,
        };
        Some((global(&row[0])?, role))
    });
    annotations.collect()
}

fn global(value: &Value) -> Option<&Name> {
    match &value.kind {
        ValueKind::Global(name) => Some(name),
        ValueKind::Expression(op) => match &**op {
            Op::Cast(_, inner) | Op::Address(_, inner, _) => global(inner),
            _ => None,
        },
        _ => None,
    }
}
