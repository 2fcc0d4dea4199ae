//! Walks the tree of an expression.

use ipu_isa::abi::{Element, Scalar};
use ipu_isa::{Address, RegisterFile};

use super::View;
use super::cpp::Object;
use super::error::{Result, unsuitable};
use super::expr::Expr;
use super::item::{Home, Item, Stored, Type, to_address};
use super::operator::{calculate, compare, convert, whole};
use super::tree::{Arithmetic, Binary, Cast, Node, Unary};
use crate::data::Literal;

impl<'a> View<'a> {
    /// Whether an expression is other than zero.
    pub fn holds(self, condition: &Expr) -> Result<bool> {
        self.is_true(&condition.root)
    }

    /// The address that an expression stands for: a number, a pointer, or where an array starts.
    pub fn address(self, expr: &Expr) -> Result<Address> {
        Ok(self.target_of(&self.item(&expr.root)?)?.0)
    }

    pub(super) fn item(self, node: &Node) -> Result<Item<'a>> {
        match node {
            Node::Number(number) => Ok(Item::Number(*number)),
            Node::Name(name) => self.named(name),
            Node::Registers(group) => self.registers(*group).map(Item::Stored),
            Node::Dollar(name) => self.dollar(name),
            Node::In(context, inner) => self.of(*context).item(inner),
            Node::Unary(operator, operand) => self.unary(*operator, operand),
            Node::Binary(operator, left, right) => self.binary(*operator, left, right),
            Node::Choice(test, yes, no) => self.item(if self.is_true(test)? { yes } else { no }),
            Node::Cast(cast, operand) => self.cast(cast, &self.item(operand)?),
            Node::Index(base, index) => self.index(&self.item(base)?, self.whole(index)?),
            Node::Member(base, name) if matches!(&**base, Node::Dollar(it) if it == "vertex") => {
                self.launched_field(name)
            }
            Node::Member(base, name) => self.member(&self.item(base)?, name),
            Node::List(nodes) => {
                let items = nodes.iter().map(|node| self.item(node));
                items.collect::<Result<_>>().map(Item::List)
            }
        }
    }

    /// An item as one number. As in C, an array in memory stands for its address.
    pub(super) fn number(self, item: &Item) -> Result<Literal> {
        match *item {
            Item::Number(Literal::Bits(bits)) => Ok(Literal::Integer(bits.into())),
            Item::Number(number) => Ok(number),
            Item::Stored(stored) => Ok(match item.array() {
                Some((start, _)) => Literal::Integer(start.0.into()),
                None => stored.value(self.tile)?.into(),
            }),
            Item::Object(ref object) => self.number_of(object),
            Item::Rows(..) => {
                unsuitable("a field with rows is not one value; choose a row with `[0]`")
            }
            Item::List(_) => unsuitable("a list is not one value; choose an element with `[0]`"),
        }
    }

    fn whole(self, node: &Node) -> Result<i128> {
        whole(self.number(&self.item(node)?)?)
    }

    fn is_true(self, node: &Node) -> Result<bool> {
        let number = self.number(&self.item(node)?)?;
        Ok(compare(number, Literal::Integer(0)).is_none_or(|order| order.is_ne()))
    }

    /// The address that an item holds, and the type that it is declared to point to.
    pub(super) fn target_of(self, item: &Item) -> Result<(Address, Option<Element>)> {
        let number = match self.number(item)? {
            Literal::Float(_) => {
                return unsuitable("a float is not an address; `&` gives its address");
            }
            number => whole(number)?,
        };
        let number = if is_word(item) {
            (number as u32).into()
        } else {
            number
        };
        let element = match item {
            Item::Object(object) => {
                (self.pointee_of(object)).and_then(|it| it.element(self.image()))
            }
            _ => pointee(item).flatten(),
        };
        Ok((to_address(number)?, element))
    }

    /// What an item points to. A bare address takes the type of the field that it lies in.
    pub(super) fn contents(self, item: &Item) -> Result<Stored> {
        let (address, element) = self.target_of(item)?;
        let element = element.or_else(|| self.scalar_at(address).map(Element::from));
        Ok(Stored::at(
            address,
            element.unwrap_or(Scalar::U32.into()).into(),
        ))
    }

    fn index(self, base: &Item<'a>, index: i128) -> Result<Item<'a>> {
        let element = match base {
            Item::Object(object) => self.subscript(object, index),
            _ => base.get(index),
        };
        element.unwrap_or_else(|| {
            let first = self.contents(base)?;
            first.element(first.ty, index).map(Item::Stored)
        })
    }

    fn unary(self, operator: Unary, operand: &Node) -> Result<Item<'a>> {
        Ok(match operator {
            Unary::Not => Item::integer(!self.is_true(operand)?),
            Unary::Complement => {
                let minus_one = Literal::Integer(-1);
                let number = Literal::Integer(self.whole(operand)?);
                Item::Number(calculate(Arithmetic::BitXor, number, minus_one)?)
            }
            Unary::Negate => {
                let operand = self.item(operand)?;
                let negated = match self.number(&operand)? {
                    Literal::Float(float) => Literal::Float(-float),
                    integer => calculate(Arithmetic::Subtract, Literal::Integer(0), integer)?,
                };
                self.result_of(negated, &[&operand])
            }
            Unary::Contents => match self.item(operand)? {
                Item::Object(object) if self.is_field_value(&object) => Item::Object(object),
                pointer => self.index(&pointer, 0)?,
            },
            Unary::AddressOf => match self.item(operand)? {
                Item::Object(object) => Item::Object(self.address_of(&object)?),
                Item::Stored(it) if it.home == Home::Memory => {
                    Stored::pointer(Address(it.offset), Some(element_of(it.ty))).into()
                }
                // A label is its own address.
                label
                    if matches!(
                        (label.ty(), operand),
                        (Some(Type::Pointer(None)), Node::Name(_))
                    ) =>
                {
                    label
                }
                Item::Rows(..) => {
                    return unsuitable("each row has its own address; choose one with `[0]`");
                }
                _ => return unsuitable("only what is in memory has an address"),
            },
        })
    }

    fn binary(self, operator: Binary, left: &Node, right: &Node) -> Result<Item<'a>> {
        Ok(match operator {
            Binary::Or => Item::integer(self.is_true(left)? || self.is_true(right)?),
            Binary::And => Item::integer(self.is_true(left)? && self.is_true(right)?),
            Binary::Repeat => self.repeat(&self.item(left)?, self.whole(right)?)?,
            Binary::Compare(comparison) => {
                let (left, right) = (self.item(left)?, self.item(right)?);
                let (first, second) = (self.beside(&left, &right)?, self.beside(&right, &left)?);
                Item::integer(comparison.contains(&compare(first, second)))
            }
            Binary::Arithmetic(operator) => {
                self.arithmetic(operator, &self.item(left)?, &self.item(right)?)?
            }
        })
    }

    /// A number in the type of what it is compared with, so that `y[0] == 0.1` and
    /// `$m0 == 0xffffffff` can hold.
    fn beside(self, item: &Item, other: &Item) -> Result<Literal> {
        let number = self.number(item)?;
        let scalar = match other {
            Item::Object(object) => self.kind(object).scalar(),
            _ => other.ty().map(Type::scalar),
        };
        Ok(match (item, number, scalar) {
            (Item::Number(_), Literal::Float(_), Some(scalar)) if scalar.is_float() => {
                number.to_value(scalar).map_or(number, Literal::from)
            }
            (Item::Number(_), Literal::Integer(high @ 0x8000_0000..=0xffff_ffff), _)
                if is_word(other) =>
            {
                Literal::Integer((high as i32).into())
            }
            _ => number,
        })
    }

    fn arithmetic(self, operator: Arithmetic, left: &Item, right: &Item) -> Result<Item<'a>> {
        let (first, second) = (self.number(left)?, self.number(right)?);
        let moved = |pointer: &Item, start, bytes: i128| {
            let address = to_address(whole(start)? + bytes)?;
            if let Item::Object(object) = pointer
                && let Some(to) = self.pointee_of(object)
            {
                return Ok(Item::Object(Object::pointer(address, to)));
            }
            Ok(Stored::pointer(address, pointee(pointer).flatten()).into())
        };
        match (operator, self.stride(left), self.stride(right)) {
            (Arithmetic::Add, Some(stride), None) => moved(left, first, whole(second)? * stride),
            (Arithmetic::Add, None, Some(stride)) => moved(right, second, whole(first)? * stride),
            (Arithmetic::Subtract, Some(stride), None) => {
                moved(left, first, -whole(second)? * stride)
            }
            (Arithmetic::Subtract, Some(stride), Some(_)) => {
                Ok(Item::integer((whole(first)? - whole(second)?) / stride))
            }
            _ => Ok(self.result_of(calculate(operator, first, second)?, &[left, right])),
        }
    }

    /// The bytes by which it steps, if it is a pointer or an array.
    fn stride(self, item: &Item) -> Option<i128> {
        let size = match item {
            Item::Object(object) => self.pointee_of(object)?.size(self.image()),
            _ => pointee(item)?.map_or(1, Element::size),
        };
        Some(size.max(1).into())
    }

    fn repeat(self, first: &Item, count: i128) -> Result<Item<'a>> {
        let Some(count) = u32::try_from(count).ok().filter(|&count| count > 0) else {
            return unsuitable(format!(
                "`@` needs a positive count that fits in 32 bits, not {count}"
            ));
        };
        match *first {
            Item::Object(ref object) => self.repeated(object, count).map(Item::Object),
            Item::Stored(stored) if matches!(stored.home, Home::Memory | Home::Accumulators(_)) => {
                let array = stored.with_type(Type::Array(element_of(stored.ty), count));
                array.bytes(self.tile)?;
                Ok(array.into())
            }
            _ => unsuitable("`@` follows an element in memory, as in `y[2]@4` or `*$m0@4`"),
        }
    }

    fn cast(self, cast: &Cast, operand: &Item) -> Result<Item<'a>> {
        Ok(Item::Stored(match *cast {
            Cast::Named(ref name, stars) => {
                return self.cast_to(name, stars, operand).map(Item::Object);
            }
            Cast::Pointer(to) => Stored::pointer(self.target_of(operand)?.0, to),
            Cast::Value(element) if element.lanes == 1 => {
                Stored::of_value(convert(self.number(operand)?, element.scalar)?)
            }
            Cast::Value(element) => match operand {
                Item::Object(object) => return self.cast(cast, &self.as_stored(object)?.into()),
                Item::Stored(stored) if stored.ty.size() == element.size() => {
                    stored.with_type(element.into())
                }
                _ => {
                    return unsuitable(format!(
                        "that cast needs a value of {} bytes",
                        element.size()
                    ));
                }
            },
        }))
    }
}

/// Whether it is one `$m` register.
fn is_word(item: &Item) -> bool {
    item.ty() == Some(Type::Words(RegisterFile::Main, 1))
}

/// What it points to, if it is a pointer or an array in memory.
fn pointee(item: &Item) -> Option<Option<Element>> {
    match item.ty()? {
        Type::Pointer(to) => Some(to),
        _ => item.array().map(|(_, element)| Some(element)),
    }
}

/// The elements of an array, or else the type itself.
fn element_of(ty: Type) -> Element {
    match ty {
        Type::Array(element, _) => element,
        _ => ty.scalar().into(),
    }
}
