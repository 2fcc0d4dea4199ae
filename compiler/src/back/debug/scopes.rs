//! The scopes of one function, with the calls that were inlined into it, and their variables.

use foldhash::HashMap;

use super::super::BUILT_IN;
use super::super::program::users_place;
use crate::ir::{Metadata, Node, NodeId, Place};

/// How deep scopes may nest. Deeper ones count as the function's own.
const DEEPEST: usize = 400;

#[derive(Clone, Debug)]
pub(super) struct Scope {
    /// The `DISubprogram` or `DILexicalBlock`.
    pub(super) node: NodeId,
    /// It comes earlier in the list.
    pub(super) parent: Option<usize>,
    /// For an inlined function, the place of its call.
    pub(super) call: Option<Place>,
    pub(super) variables: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Variable {
    pub(super) node: NodeId,
    pub(super) size: u32,
    /// Its position among the parameters, from 1.
    pub(super) argument: Option<u32>,
}

/// The function's own scope is the first. Those of our own headers are left out.
#[derive(Clone, Debug, Default)]
pub(super) struct Scopes {
    pub(super) list: Vec<Scope>,
    pub(super) variables: Vec<Variable>,
}

impl Scopes {
    /// A scope and those around it.
    pub(super) fn around(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&it| self.list[it].parent)
    }
}

/// A node, and the call that it was inlined at.
type Key = (Option<NodeId>, Option<NodeId>);

pub(super) struct Finder<'a> {
    pub(super) scopes: Scopes,
    metadata: &'a Metadata,
    known_scopes: HashMap<Key, usize>,
    known_variables: HashMap<Key, Option<usize>>,
}

pub(super) fn is_built_in(metadata: &Metadata, node: Node) -> bool {
    (metadata.place(node)).is_none_or(|it| it.file.starts_with(BUILT_IN))
}

/// Whether the user declared a variable. Clang and our entries make up names that start with `__`.
pub(super) fn is_users(metadata: &Metadata, variable: Node) -> bool {
    let name = variable.string("name");
    name.is_some_and(|it| !it.starts_with("__")) && !is_built_in(metadata, variable)
}

/// The bytes that a variable takes.
pub(super) fn size_of(variable: Node) -> u32 {
    let Some(ty) = variable.node("type").and_then(Node::plain_type) else {
        return 0;
    };
    let is_address =
        (ty.text("tag")).is_some_and(|it| it.contains("pointer") || it.contains("reference"));
    let bits = ty.integer("size").or(is_address.then_some(32));
    bits.and_then(|it| (it / 8).try_into().ok()).unwrap_or(0)
}

impl<'a> Finder<'a> {
    pub(super) fn new(metadata: &'a Metadata, function: NodeId) -> Self {
        let mut finder = Self {
            scopes: Scopes::default(),
            metadata,
            known_scopes: HashMap::default(),
            known_variables: HashMap::default(),
        };
        finder.add(function, None, None, 0);
        finder
    }

    /// The scope of a `DILocation`.
    pub(super) fn scope_at(&mut self, location: NodeId) -> usize {
        self.located(self.metadata.node(location), 0)
    }

    fn located(&mut self, location: Option<Node<'a>>, depth: usize) -> usize {
        location.map_or(0, |it| {
            self.scope(it.node("scope"), it.node("inlinedAt"), depth + 1)
        })
    }

    fn scope(&mut self, node: Option<Node<'a>>, call: Option<Node<'a>>, depth: usize) -> usize {
        let Some((node, id)) = node
            .and_then(|it| Some((it, it.id?)))
            .filter(|_| depth < DEEPEST)
        else {
            return 0;
        };
        let key = (Some(id), call.and_then(|it| it.id));
        if let Some(&known) = self.known_scopes.get(&key) {
            return known;
        }
        let scope = if is_built_in(self.metadata, node) {
            self.located(call, depth)
        } else if node.kind == "DISubprogram" && call.is_none() {
            0
        } else {
            let parent = match node.kind {
                "DISubprogram" => self.located(call, depth),
                _ => self.scope(node.node("scope"), call, depth + 1),
            };
            // Finding the parent finds the scopes of its variables too.
            match self.known_scopes.get(&key) {
                Some(&known) => known,
                None if node.kind == "DILexicalBlockFile" => parent,
                None => self.add(id, Some(parent), call, depth),
            }
        };
        self.known_scopes.insert(key, scope);
        scope
    }

    fn add(
        &mut self,
        id: NodeId,
        parent: Option<usize>,
        call: Option<Node<'a>>,
        depth: usize,
    ) -> usize {
        let (index, call_id) = (self.scopes.list.len(), call.and_then(|it| it.id));
        self.scopes.list.push(Scope {
            node: id,
            parent,
            call: call_id.and_then(|it| users_place(self.metadata, it)),
            variables: Vec::new(),
        });
        self.known_scopes.insert((Some(id), call_id), index);
        let node = self.metadata.node(id);
        for variable in node.into_iter().flat_map(|it| it.list("retainedNodes")) {
            self.variable(variable, call, depth + 1);
        }
        index
    }

    /// The variable that a record is about, if it is one of the user's.
    pub(super) fn variable_at(&mut self, variable: NodeId, location: NodeId) -> Option<usize> {
        let call = self.metadata.node(location)?.node("inlinedAt");
        self.variable(self.metadata.node(variable)?, call, 0)
    }

    fn variable(&mut self, node: Node<'a>, call: Option<Node<'a>>, depth: usize) -> Option<usize> {
        let key = (node.id, call.and_then(|it| it.id));
        if let Some(&known) = self.known_variables.get(&key) {
            return known;
        }
        if node.kind != "DILocalVariable" || !is_users(self.metadata, node) {
            self.known_variables.insert(key, None);
            return None;
        }
        let index = self.scopes.variables.len();
        self.scopes.variables.push(Variable {
            node: node.id?,
            size: size_of(node),
            argument: node.integer("arg").and_then(|it| it.try_into().ok()),
        });
        self.known_variables.insert(key, Some(index));
        let scope = self.scope(node.node("scope"), call, depth);
        self.scopes.list[scope].variables.push(index);
        Some(index)
    }
}
