//! Where the source assigns to each variable. Optimised IR cannot tell: clang deletes an assignment
//! whose value is not used, and may leave no record that the old value has ended.

use foldhash::HashMap;

use crate::ir::{self, Local, Node, Op, Value, ValueKind};

/// How a variable gets its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Assigned {
    /// In one place.
    Once,
    /// Only on the line that declares it, like the counter of a `for`.
    OnItsLine,
    /// Elsewhere too, or through its address.
    Anywhere,
}

/// How the variables of a file get their values. The default takes the IR's records on trust.
#[derive(Clone, Debug, Default)]
pub struct Assignments(HashMap<(String, i128), Assigned>);

/// Two translations of one text number their nodes differently.
fn key(variable: Node) -> Option<(String, i128)> {
    Some((
        variable.string("name")?,
        variable.integer("line").unwrap_or(0),
    ))
}

/// What a function does with one piece of its stack.
#[derive(Default)]
struct Uses {
    /// The line of each store.
    stores: Vec<Option<i128>>,
    escapes: bool,
}

const fn local(value: &Value) -> Option<Local> {
    match value.kind {
        ValueKind::Local(local) => Some(local),
        _ => None,
    }
}

fn uses(function: &ir::Function, metadata: &ir::Metadata) -> HashMap<Local, Uses> {
    let (mut uses, mut roots) = (HashMap::<_, Uses>::default(), HashMap::default());
    for instruction in function.blocks.iter().flatten() {
        let root = |value: &Value| roots.get(&local(value)?).copied();
        let mut escaping = Vec::new();
        match &instruction.op {
            Op::Alloca(..) => {
                roots.extend(instruction.result.map(|it| (it, it)));
                uses.extend(instruction.result.map(|it| (it, Uses::default())));
            }
            Op::Address(_, base, _) | Op::Cast(ir::Cast::Bits, base) => {
                let derived = instruction.result.zip(root(base));
                roots.extend(derived);
            }
            Op::Store(value, address, _) => {
                escaping.extend(root(value));
                if let Some(uses) = root(address).and_then(|it| uses.get_mut(&it)) {
                    let place = instruction.debug.and_then(|it| metadata.node(it));
                    uses.stores.push(place.and_then(|it| it.integer("line")));
                }
            }
            Op::Call(call) => escaping.extend(call.arguments.iter().flat_map(|it| root(&it.item))),
            Op::Phi(values) => escaping.extend(values.iter().flat_map(|it| root(&it.0))),
            Op::Select(_, yes, no) => escaping.extend([yes, no].into_iter().flat_map(root)),
            Op::Cast(_, value) | Op::InsertValue(_, value, _) => escaping.extend(root(value)),
            _ => {}
        }
        for root in escaping {
            uses.entry(root).or_default().escapes = true;
        }
    }
    uses
}

impl Assignments {
    /// Reads IR that LLVM has not touched, and that has no marks of lifetimes.
    pub fn of(module: &ir::Module) -> Self {
        let mut all = HashMap::default();
        for function in &module.functions {
            let uses = uses(function, &module.metadata);
            for record in function.blocks.iter().flatten().flat_map(|it| &it.records) {
                let Some(key) = module.metadata.node(record.variable).and_then(key) else {
                    continue;
                };
                let own = record.operand.as_ref().and_then(|it| uses.get(&local(it)?));
                let assigned = match own.filter(|it| !it.escapes).map(|it| &it.stores[..]) {
                    Some([] | [_]) => Assigned::Once,
                    Some(lines) if lines.iter().all(|&it| it == Some(key.1)) => Assigned::OnItsLine,
                    _ => Assigned::Anywhere,
                };
                let known = all.entry(key).or_insert(assigned);
                *known = assigned.max(*known);
            }
        }
        Self(all)
    }

    pub(super) fn get(&self, variable: Option<Node>) -> Assigned {
        let known = variable.and_then(key).and_then(|key| self.0.get(&key));
        match known {
            Some(&assigned) => assigned,
            None if self.0.is_empty() => Assigned::Once,
            None => Assigned::Anywhere,
        }
    }
}
