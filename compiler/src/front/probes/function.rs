//! Which variables of a function can go wrong, and the probes that they need.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;

use super::line::{Action, Line, Operand, debug_node, value};
use super::variable::Variable;
use super::{Output, Probe};
use crate::ir::Metadata;

/// A variable that holds an array, or that some path may use before it is set.
struct Watched<'a> {
    variable: Variable,
    address: Operand<'a>,
}

/// The body of a function.
pub struct Body<'a> {
    lines: Vec<Line<'a>>,
    /// The line that defines each value.
    definitions: HashMap<&'a str, usize>,
    /// The line of each block, by its label.
    labels: HashMap<&'a str, usize>,
    /// By the value that is their address.
    watched: BTreeMap<&'a str, Watched<'a>>,
    /// Whether the compiler wrote it, as it does a copy constructor.
    is_implicit: bool,
    /// Whether it is the `operator[]` of a `std::array`.
    is_subscript: bool,
}

impl<'a> Body<'a> {
    pub fn read(head: &str, lines: impl Iterator<Item = &'a str>, metadata: &Metadata) -> Self {
        let lines = Vec::from_iter(lines.map(Line::read));
        let subprogram = debug_node(head).and_then(|it| metadata.node(it));
        let label = |(index, line): (usize, &Line<'a>)| match line.action {
            Action::Label(label) => Some((label, index)),
            _ => None,
        };
        let mut body = Self {
            definitions: (lines.iter().map(|it| it.result).zip(0..))
                .filter(|it| !it.0.is_empty())
                .collect(),
            labels: lines.iter().enumerate().filter_map(label).collect(),
            lines,
            watched: BTreeMap::new(),
            is_implicit: subprogram.is_some_and(|it| it.has_flag("DIFlagArtificial")),
            is_subscript: (head.contains("@_ZNSt5array") || head.contains("@_ZNKSt5array"))
                && head.contains("EixEj("),
        };
        let (mut declared, mut sizes) = (Vec::new(), HashMap::<_, HashSet<_>>::new());
        for (index, line) in body.lines.iter().enumerate() {
            if let Action::Declare { address, variable } = line.action {
                let variable = variable.and_then(|it| Variable::read(metadata, it));
                let size = variable.as_ref().map(|it| it.size);
                sizes.entry(value(address)).or_default().insert(size);
                declared.extend(variable.map(|variable| (index, Watched { variable, address })));
            }
        }
        for (index, watched) in declared {
            let (name, variable) = (value(watched.address), &watched.variable);
            // A member of an anonymous union, or a structured binding, is only a part of its object.
            if sizes[name].len() == 1
                && name.starts_with('%')
                && (variable.has_array
                    || !variable.starts_set && body.may_be_unset(index, name, variable))
            {
                body.watched.insert(name, watched);
            }
        }
        body
    }

    pub fn has_variables(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Whether the address of a watched variable is stored, passed or returned.
    pub fn lets_address_out(&self) -> bool {
        let is_watched = |name| self.watched.contains_key(value(self.root(name)));
        self.has_variables()
            && self.lines.iter().any(|line| match line.action {
                Action::Store { stored, .. } => is_watched(stored),
                Action::Other | Action::Return => line.mentions().any(is_watched),
                _ => false,
            })
    }

    fn definition(&self, operand: Operand) -> Option<&Line<'a>> {
        self.definitions
            .get(value(operand))
            .map(|&it| &self.lines[it])
    }

    /// The type of the room that the function allocates at this address.
    fn allocation(&self, address: Operand) -> Option<&'a str> {
        match self.definition(address)?.action {
            Action::Allocate { ty } => Some(ty),
            _ => None,
        }
    }

    /// The pointer that an address is derived from.
    fn root<'b>(&'b self, mut address: Operand<'b>) -> Operand<'b> {
        while let Some(&Action::Derive { from, .. }) = self.definition(address).map(|it| &it.action)
        {
            address = from;
        }
        address
    }

    /// Whether a path from the declaration, or around it, uses the variable before setting all of it.
    fn may_be_unset(&self, declaration: usize, name: &str, variable: &Variable) -> bool {
        let is_it = |address| value(self.root(address)) == name;
        let (mut starts, mut seen) = (vec![0, declaration], HashSet::new());
        while let Some(start) = starts.pop() {
            for line in &self.lines[start..] {
                match &line.action {
                    Action::Label(_) => break,
                    Action::Store { ty, address, .. }
                        if is_it(address) && self.allocation(name) == Some(ty) =>
                    {
                        break;
                    }
                    Action::Copy { to, count, .. }
                        if is_it(to) && value(count).parse() == Ok(variable.size) =>
                    {
                        break;
                    }
                    Action::Declare { .. } | Action::Hint | Action::Derive { .. } => {}
                    _ if line.mentions().any(is_it) => return true,
                    // A phi names the blocks before it.
                    _ if line.result.is_empty() => {
                        let next = line.mentions().filter_map(|it| self.labels.get(&it[1..]));
                        starts.extend(next.filter(|it| seen.insert(**it)).map(|it| it + 1));
                    }
                    _ => {}
                }
            }
        }
        // The room for a result is the caller's, which can read what was left unset.
        self.allocation(name).is_none()
    }

    /// The root of an address that may lie in a watched variable.
    fn suspect<'b>(&'b self, address: Operand<'b>, output: &Output) -> Option<Operand<'b>> {
        let root = self.root(address);
        let is_unknown =
            value(root).starts_with('%') && !root.ends_with(')') && self.allocation(root).is_none();
        (self.watched.contains_key(value(root)) || is_unknown && output.follows_pointers)
            .then_some(root)
    }

    /// The addresses of the elements and members that are loaded or stored, in whole or in part.
    fn used_addresses(&self) -> HashSet<&'a str> {
        let mut used = HashSet::new();
        for line in &self.lines {
            let (Action::Load { mut address, .. } | Action::Store { mut address, .. }) =
                line.action
            else {
                continue;
            };
            while let Some(Action::Derive { from, indices, .. }) =
                self.definition(address).map(|it| &it.action)
                && indices.first().is_none_or(|it| value(it) == "0")
                && used.insert(value(address))
            {
                address = from;
            }
        }
        used
    }

    /// Whether a load is the source's read of a number or a pointer, which must then have a value.
    /// Only such loads have an alias tag. Bytes may be copied unset, and `asm` may ignore an operand.
    fn needs_value(&self, line: &Line, ty: &str, asm_operands: &HashSet<&str>) -> bool {
        let is_byte = ty == "i8" && !line.text.contains("!range");
        line.text.contains("!tbaa ")
            && !ty.starts_with(['<', '[', '{'])
            && !is_byte
            && !self.is_implicit
            && !asm_operands.contains(line.result)
    }

    pub fn write(&self, output: &mut Output) {
        let used = self.used_addresses();
        let asm = self.lines.iter().filter(|it| it.text.contains(" asm "));
        let asm_operands = HashSet::from_iter(asm.flat_map(Line::mentions));
        let descriptions: HashMap<_, _> = (self.watched.iter())
            .map(|(name, it)| (*name, output.describe(&it.variable.description)))
            .collect();
        // The address of a large argument or result is a parameter, which has no definition.
        let is_own = |name| self.allocation(name).is_some();
        let is_framed = |name| is_own(name) || self.definition(name).is_none();
        let own = || self.watched.iter().filter(|it| is_framed(it.0));
        let is_prologue = |it: &&Line| matches!(it.action, Action::Allocate { .. });
        let prologue = self.lines.iter().take_while(is_prologue).count();
        for (index, line) in self.lines.iter().enumerate() {
            let debug = line.debug();
            let mut added = String::new();
            for (name, watched) in own().filter(|_| index == prologue) {
                let operands = [watched.address, &descriptions[name]];
                let enter = if is_own(name) {
                    Probe::Enter
                } else {
                    Probe::Borrow
                };
                added += &enter.call(&operands, None);
                // A jump can pass the declaration.
                if !watched.variable.is_argument {
                    added += &Probe::Unset.call(&operands, None);
                }
            }
            let mut access = |probe: Probe, ty: &str, address: Operand, count: Operand| {
                if let Some(root) = self.suspect(address, output) {
                    let end = format!("%probe.{index}.{}", probe as u32);
                    _ = writeln!(added, "  {end} = getelementptr {ty}, {address}, {count}");
                    let end = output.pointer(ty, &end);
                    added += &probe.call(&[root, address, &end], debug.as_deref());
                }
            };
            match &line.action {
                Action::Load { ty, address } if self.needs_value(line, ty, &asm_operands) => {
                    access(Probe::Read, ty, address, "i32 1");
                }
                Action::Load { ty, address } => access(Probe::Load, ty, address, "i32 1"),
                Action::Store { ty, address, .. } => access(Probe::Store, ty, address, "i32 1"),
                Action::Copy { to, from, count } => {
                    from.iter()
                        .for_each(|it| access(Probe::CopyFrom, "i8", it, count));
                    access(Probe::CopyTo, "i8", to, count);
                }
                Action::Derive { ty, from, indices } if self.suspect(from, output).is_some() => {
                    let is_used = self.is_subscript || used.contains(line.result);
                    added.extend(index_probe(ty, from, indices, is_used, debug.as_deref()));
                }
                Action::Return => {
                    let leave =
                        |it: (Operand, Operand)| Probe::Leave.call(&[it.0, it.1], debug.as_deref());
                    added.extend(own().map(|(name, it)| leave((it.address, &descriptions[name]))));
                }
                _ => {}
            }
            // LLVM must not conclude anything from an address that is out of bounds.
            let text = match line.action {
                Action::Derive { .. } => line.text.replacen(" inbounds ", " ", 1),
                _ => line.text.into(),
            };
            _ = writeln!(output.text, "{added}{text}");
            if let Action::Declare { address, .. } = line.action
                && let Some(watched) = self.watched.get(value(address))
                && !watched.variable.is_argument
            {
                let operands = [address, &descriptions[value(address)]];
                output.text += &Probe::Unset.call(&operands, debug.as_deref());
            }
        }
    }
}

/// The probe for a step into an array, unless its index is a constant within the bounds.
fn index_probe(
    ty: &str,
    array: Operand,
    indices: &[Operand],
    is_used: bool,
    debug: Option<&str>,
) -> Option<String> {
    let length: u32 = ty.strip_prefix('[')?.split_once(' ')?.0.parse().ok()?;
    let &["i32 0", index] = indices else {
        return None;
    };
    let is_within = value(index).parse().is_ok_and(|it: u32| it < length);
    let probe = if is_used {
        Probe::Element
    } else {
        Probe::Position
    };
    (length > 0 && !is_within && index.starts_with("i32 "))
        .then(|| probe.call(&[array, &format!("i32 {length}"), index], debug))
}
