//! Named values with their children: C++ variables, fields, registers, CSRs, accumulators and weights.

use std::fmt;
use std::ops::Range;

use ipu_isa::{Address, Csr, Mode, Register, RegisterFile, RegisterGroup};

use super::View;
use super::cpp::{GONE, Kind, Ty};
use super::error::{ExprError, Result};
use super::expr::Expr;
use super::format::Format;
use super::item::{Home, Item, Stored, Type};
use super::member::{decoded, listed_members, unpack};

/// The most children that one call gives.
const MAX_CHILDREN: usize = 1 << 16;

/// A named value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// `$m0`, `y`, `[3]` or the text of an expression.
    pub name: String,
    /// A register's other names here, such as `$sp` or `$ptr`.
    pub aliases: Vec<String>,
    /// The value on one line. A long list ends in `...`.
    pub value: String,
    /// Its C++ type.
    pub ty: String,
    /// What else the value means: `&y[3]`, or the flags of a CSR.
    pub note: Option<String>,
    /// Whether it differs from the previous tile's.
    pub is_changed: bool,
    /// The memory that it lies in or, if it is a pointer or a register, points to.
    pub address: Option<Address>,
    /// How many children [`View::children`] gives for `expr`.
    pub children: usize,
    /// Whether those are numbered elements, and not named readings.
    pub is_indexed: bool,
    /// What evaluates to it, in the same context.
    pub expr: Expr,
}

impl fmt::Display for Variable {
    /// Writes the value and its note: `0x80008 <&y[2]>`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.note {
            Some(note) => f.pad(&format!("{} <{note}>", self.value)),
            None => f.pad(&self.value),
        }
    }
}

/// A set of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Group {
    /// The arguments of the C++ function in scope, with `this`.
    Arguments,
    /// Its other variables that are in scope, those of inner blocks first.
    Locals,
    /// The global variables of the C++ code.
    Globals,
    /// The fields of the vertex, or the operands of a statement or function.
    Fields,
    /// `$pc`, both register files, and the groups of registers that have names.
    Registers,
    /// The CSRs that the context has.
    Csrs,
    /// A worker's `$AACC`.
    Accumulators,
    /// `$CWEI`, one variable for each AMP unit.
    Weights,
}

/// What a view lists below an item.
pub(super) enum Children {
    Elements(usize),
    /// Other readings of its bits, the flags of a CSR, or the members of a class.
    Named(Vec<String>),
    /// What a pointer points to, if that is no class.
    Target,
}

impl Children {
    fn count(&self) -> usize {
        match self {
            Self::Elements(count) => *count,
            Self::Named(names) => names.len(),
            Self::Target => 1,
        }
    }
}

impl View<'_> {
    /// The value of an expression.
    pub fn evaluate(self, expr: &Expr, format: Format) -> Result<Variable> {
        self.variable(expr, &self.item(&expr.root)?, format)
    }

    fn variable(self, expr: &Expr, item: &Item, format: Format) -> Result<Variable> {
        let children = self.children_of(item);
        let in_memory = match item {
            Item::Stored(stored) if stored.ty.size() > 0 => stored.address(),
            Item::Object(object) if !matches!(self.kind(object), Kind::Pointer(_)) => {
                object.address(self.image())
            }
            _ => None,
        };
        Ok(Variable {
            name: expr.to_string(),
            aliases: Vec::new(),
            value: self.text(item, format)?,
            ty: self.type_name(item),
            note: self.note(item, format),
            is_changed: self.has_changed(expr, item),
            address: in_memory.or_else(|| self.pointer_in(item, format)),
            children: children.count(),
            is_indexed: matches!(children, Children::Elements(_)),
            expr: expr.clone(),
        })
    }

    /// One of a list of values. If it cannot be read, the reason takes the place of its value.
    pub(super) fn entry(self, expr: &Expr, item: Result<Item>, format: Format) -> Variable {
        let ty = (item.as_ref()).map_or(String::new(), |item| self.type_name(item));
        let variable = item.and_then(|item| self.variable(expr, &item, format));
        variable.unwrap_or_else(|error| Variable {
            name: expr.to_string(),
            aliases: Vec::new(),
            value: match error {
                ExprError::Gone(_) => GONE.to_owned(),
                error => format!("<{error}>"),
            },
            ty,
            note: None,
            is_changed: false,
            address: None,
            children: 0,
            is_indexed: false,
            expr: expr.clone(),
        })
    }

    pub(super) fn children_of(self, item: &Item) -> Children {
        let image = self.image();
        let members =
            |ty: &Ty| Children::Named(ty.members(image).into_iter().map(|it| it.name).collect());
        let Item::Object(object) = item else {
            return match (listed_members(item), item.len()) {
                (names, Some(count)) if names.is_empty() => Children::Elements(count),
                (names, _) => Children::Named(names.into_iter().map(str::to_owned).collect()),
            };
        };
        match self.kind(object) {
            _ if object.is_gone(image) => Children::Named(Vec::new()),
            Kind::Array(_, count) => Children::Elements(count as usize),
            Kind::Pointer(to) if self.pointer_in(item, Format::Natural).is_some() => {
                match to.kind(image) {
                    Kind::Struct { .. } | Kind::Opaque => members(&to),
                    _ => Children::Target,
                }
            }
            _ => members(&object.ty),
        }
    }

    /// Those children of an expression that are in `range`: elements, rows, members, readings or
    /// flags. At most 65536.
    pub fn children(
        self,
        expr: &Expr,
        range: Range<usize>,
        format: Format,
    ) -> Result<Vec<Variable>> {
        let item = self.item(&expr.root)?;
        let (children, is_object) = (self.children_of(&item), matches!(item, Item::Object(_)));
        let child = |index: usize| {
            let (name, child, format) = match &children {
                Children::Elements(_) => (format!("[{index}]"), expr.element(index), format),
                Children::Target => ("[0]".to_owned(), expr.element(0), format),
                Children::Named(names) => {
                    let format = if is_object { format } else { Format::Natural };
                    (names[index].clone(), expr.member(&names[index]), format)
                }
            };
            Variable {
                name,
                ..self.entry(&child, self.item(&child.root), format)
            }
        };
        let indices = range.start..range.end.min(children.count());
        Ok(indices.take(MAX_CHILDREN).map(child).collect())
    }

    /// The variables of a group. It is empty if the context has none.
    pub fn variables(self, group: Group, format: Format) -> Vec<Variable> {
        let units = 0..self.tile.target().amp_units() as usize;
        let exprs: Vec<_> = match group {
            Group::Registers => return self.register_variables(format),
            Group::Arguments | Group::Locals => {
                return self.locals(group == Group::Arguments, format);
            }
            Group::Globals => return self.globals(format),
            Group::Fields => {
                let fields = self.fields().iter().map(|field| &field.name);
                let operands = self.info.operands.iter().map(|operand| &operand.name);
                let undeclared = operands.filter(|&name| fields.clone().all(|field| field != name));
                let field = |name: &String| {
                    let expr = self.field_expr(name);
                    let name = Expr::name(name).to_string();
                    Some(Variable {
                        name,
                        ..self.listed(&expr, format)?
                    })
                };
                return fields.clone().chain(undeclared).filter_map(field).collect();
            }
            Group::Csrs => self.csrs().map(|csr| Expr::dollar(csr.name())).collect(),
            Group::Accumulators => {
                let all = Expr::dollar("AACC");
                (0..2 * units.end).map(|index| all.element(index)).collect()
            }
            Group::Weights => units
                .map(|unit| Expr::dollar(&format!("CWEI_{unit}")))
                .collect(),
        };
        exprs
            .iter()
            .filter_map(|expr| self.listed(expr, format))
            .collect()
    }

    /// What means a field here, where a C++ variable may have the same name.
    fn field_expr(self, name: &str) -> Expr {
        match self.is_in_cpp() && self.fields().iter().any(|it| it.name == name) {
            true => Expr::dollar("vertex").member(name),
            false => Expr::name(name),
        }
    }

    /// In a list, floating-point registers that may hold halves show them too.
    fn listed(self, expr: &Expr, format: Format) -> Option<Variable> {
        let mut variable = self.evaluate(expr, format).ok()?;
        if let item @ Item::Stored(stored) = self.item(&expr.root).ok()?
            && matches!(
                (stored.ty, format),
                (Type::Words(RegisterFile::Aux, _), Format::Natural)
            )
            && stored.bytes(self.tile).ok()?.iter().any(|&byte| byte != 0)
        {
            variable.note = Some(format!("halves {}", self.text(&item, Format::Half).ok()?));
        }
        Some(variable)
    }

    fn register_variables(self, format: Format) -> Vec<Variable> {
        let mut names = self.register_names();
        let (mains, auxes) = match self.context.mode() {
            Mode::Worker => (14, 8),
            Mode::Supervisor => (12, 0),
        };
        let singles = (0..mains)
            .map(Register::m)
            .chain((0..auxes).map(Register::a));
        let mut groups: Vec<_> = singles.map(RegisterGroup::from).collect();
        let mut wide: Vec<_> = names
            .iter()
            .map(|named| named.0)
            .filter(|it| it.count() > 1)
            .collect();
        wide.sort_by_key(|group| (group.first(), group.count()));
        wide.dedup();
        groups.extend(wide);
        let special = |name| Some((RegisterGroup::from_name(name)?, name));
        names.extend(RegisterGroup::special_names().filter_map(special));
        let variable = |group| {
            let aliases = names.iter().filter(|named| named.0 == group);
            let aliases = aliases.map(|(_, name)| format!("${name}")).collect();
            Some(Variable {
                aliases,
                ..self.listed(&Expr::registers(group), format)?
            })
        };
        let pc = self.listed(&Expr::dollar(Csr::Pc.name()), format);
        let pc = pc.map(|pc| Variable {
            name: "$pc".to_owned(),
            ..pc
        });
        pc.into_iter()
            .chain(groups.into_iter().filter_map(variable))
            .collect()
    }

    fn note(self, item: &Item, format: Format) -> Option<String> {
        let Item::Stored(stored) = *item else {
            return self.pointer_note(item, format);
        };
        let meaning = match (stored.home, stored.ty) {
            (Home::Csr(..), Type::Scalar(_)) => {
                decoded(stored, stored.value(self.tile).ok()?.bits() as u32)
            }
            (_, Type::Words(RegisterFile::Main, 2)) => self.packed_note(stored),
            _ => None,
        };
        meaning.or_else(|| self.pointer_note(item, format))
    }

    /// The three pointers in a pair of registers, if it seems to come from `tapack`.
    fn packed_note(self, pair: Stored) -> Option<String> {
        let addresses = unpack(&pair.bytes(self.tile).ok()?);
        let described = addresses.map(|address| match address.0 {
            0 => Some("0".to_owned()),
            _ => self.describe_pointer(address),
        });
        let described: Vec<_> = described.into_iter().collect::<Option<_>>()?;
        (addresses[2].0 != 0).then(|| format!("packed {}", described.join(", ")))
    }

    /// What is kept on the tile has changed if its bytes have; a result, if it came out otherwise.
    fn has_changed(self, expr: &Expr, item: &Item) -> bool {
        let Some(previous) = self.previous else {
            return false;
        };
        if let Item::Object(object) = item {
            let before = Self {
                tile: previous,
                scope: None,
                ..self
            };
            let address = object.address(self.image());
            let old = match address {
                Some(_) if object.owner().is_none() => before.text(item, Format::Hex),
                // A local variable may have been elsewhere, or not have existed.
                _ => match before.item(&expr.root) {
                    Ok(Item::Object(old))
                        if address.is_none_or(|it| old.address(self.image()) == Some(it)) =>
                    {
                        before.object_text(&old, Format::Hex)
                    }
                    _ => return false,
                },
            };
            return old.is_ok_and(|old| old != GONE && Ok(old) != self.text(item, Format::Hex));
        }
        let pieces = item.pieces();
        if pieces
            .iter()
            .any(|piece| matches!(piece.home, Home::Result(_)))
        {
            let before = Self {
                tile: previous,
                ..self
            }
            .item(&expr.root);
            return before.is_ok_and(|before| before.pieces() != pieces);
        }
        pieces.iter().any(|piece| match piece.ty {
            Type::Bits { .. } => piece.value(previous) != piece.value(self.tile),
            _ => piece.bytes(previous) != piece.bytes(self.tile),
        })
    }

    pub(super) fn type_name(self, item: &Item) -> String {
        match item {
            Item::Number(number) => Stored::of_number(*number).ty.name(),
            Item::Stored(stored) => stored.ty.name(),
            Item::Object(object) => self.type_name_of(object),
            Item::Rows(element, rows) => {
                format!("{}[]", Type::Array(*element, rows.len() as u32).name())
            }
            Item::List(items) => format!("list of {}", items.len()),
        }
    }
}
