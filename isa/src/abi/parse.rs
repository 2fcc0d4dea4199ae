//! Reading a field's type from its C++ spelling: first the syntax, then its meaning.

use std::str::FromStr;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_while1};
use nom::character::complete::{char, multispace0, u32 as number};
use nom::combinator::{opt, value};
use nom::multi::{many0, many1, separated_list1};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::{Access, Element, FieldType, ListLayout, Shape, VectorLayout, VectorType};
use crate::BANK_BYTES;

/// More templates than any field type has. The limit bounds the parser's recursion.
const MAX_TEMPLATES: usize = 8;
/// The longest `T[N]`: more than any tile holds.
const MAX_ARRAY: u32 = 1 << 20;

/// Why some text is not a field type.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum TypeError {
    #[error("cannot read the type at `{0}`; a type looks like `Input<Vector<float, SPAN, 8>>`")]
    Syntax(String),
    #[error(
        "unknown element type `{0}`; use float, half, quarter, bool, an integer type, or a short \
         vector such as float2"
    )]
    Element(String),
    #[error("unknown layout `{name}`; the layouts here are {known}")]
    Layout { name: String, known: String },
    #[error("the alignment is `{0}`; it must be a power of two up to {BANK_BYTES}")]
    Alignment(String),
    #[error("the last argument says whether the data is interleaved: true or false, not `{0}`")]
    Interleaved(String),
    #[error("wrong template arguments; the form is `{0}`")]
    Arguments(&'static str),
    #[error("an array member has 1 to {MAX_ARRAY} elements of a plain type")]
    Array,
}

/// A name with its template arguments. Namespaces are dropped.
struct Term {
    name: String,
    constant: bool,
    arguments: Vec<Term>,
}

type Parsed<'a, T> = IResult<&'a str, T>;

fn mark<'a>(c: char) -> impl Parser<&'a str, Output = char, Error = nom::error::Error<&'a str>> {
    preceded(multispace0, char(c))
}

fn word(input: &str) -> Parsed<'_, &str> {
    let name = take_while1(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let path = preceded(opt(tag("::")), separated_list1(tag("::"), name));
    preceded(multispace0, path)
        .map(|path| path[path.len() - 1])
        .parse(input)
}

fn term(input: &str) -> Parsed<'_, Term> {
    let arguments = delimited(mark('<'), separated_list1(mark(','), term), mark('>'));
    let (rest, (mut words, arguments)) = (many1(word), opt(arguments)).parse(input)?;
    let constant = words.contains(&"const");
    words.retain(|word| !matches!(*word, "const" | "volatile"));
    Ok((
        rest,
        Term {
            name: words.join(" "),
            constant,
            arguments: arguments.unwrap_or_default(),
        },
    ))
}

#[derive(Clone, Copy)]
enum Suffix {
    Pointer,
    Array(u32),
}

fn suffix(input: &str) -> Parsed<'_, Suffix> {
    let qualifier = alt((tag("const"), tag("__restrict__"), tag("__restrict")));
    let reference = terminated(mark('&'), opt(char('&')));
    let pointer = value(
        Suffix::Pointer,
        (
            alt((mark('*'), reference)),
            many0(preceded(multispace0, qualifier)),
        ),
    );
    let array = delimited(mark('['), preceded(multispace0, number), mark(']'));
    alt((pointer, array.map(Suffix::Array))).parse(input)
}

impl FromStr for FieldType {
    type Err = TypeError;

    fn from_str(text: &str) -> Result<Self, TypeError> {
        let syntax = |at: &str| TypeError::Syntax(at.trim().chars().take(60).collect());
        if text.matches('<').count() > MAX_TEMPLATES {
            return Err(syntax(text));
        }
        let (rest, (term, suffix)) = (term, opt(suffix)).parse(text).map_err(|_| syntax(text))?;
        if !rest.trim().is_empty() {
            return Err(syntax(rest));
        }
        match suffix {
            None => field(&term),
            Some(Suffix::Pointer) => {
                let element = element(&term)?;
                let access = if term.constant {
                    Access::Input
                } else {
                    Access::InOut
                };
                Ok(Self {
                    access,
                    element,
                    shape: Shape::Vector(one_ptr(element)),
                })
            }
            Some(Suffix::Array(count @ 1..=MAX_ARRAY)) => {
                let shape = Shape::Value(count);
                Ok(Self {
                    access: Access::Member,
                    element: element(&term)?,
                    shape,
                })
            }
            Some(Suffix::Array(_)) => Err(TypeError::Array),
        }
    }
}

fn one_ptr(element: Element) -> VectorType {
    VectorType {
        layout: VectorLayout::OnePtr,
        align: element.align(),
        interleaved: false,
    }
}

/// Takes `Input<...>`, `Output<...>` or `InOut<...>` off a term.
fn edge(term: &Term) -> Result<(Access, &Term), TypeError> {
    let (access, form) = match term.name.as_str() {
        "Input" => (Access::Input, "Input<T>"),
        "Output" => (Access::Output, "Output<T>"),
        "InOut" => (Access::InOut, "InOut<T>"),
        _ => return Ok((Access::Member, term)),
    };
    match &term.arguments[..] {
        [inner] => Ok((access, inner)),
        _ => Err(TypeError::Arguments(form)),
    }
}

fn field(term: &Term) -> Result<FieldType, TypeError> {
    let (access, term) = edge(term)?;
    match (term.name.as_str(), &term.arguments[..]) {
        ("Vector", [item, rest @ ..]) if rest.len() <= 3 => {
            let item = field(item)?;
            let nested = |inner| {
                Ok(Shape::Nested {
                    outer: vector(rest, 4)?,
                    inner,
                })
            };
            let shape = match (access, item.shape) {
                (_, Shape::Value(_)) => {
                    let shape = Shape::Vector(vector(rest, item.element.align())?);
                    return Ok(FieldType {
                        access,
                        shape,
                        ..item
                    });
                }
                (Access::Member, Shape::Scalar) => nested(one_ptr(item.element)),
                (Access::Member, Shape::Vector(inner)) => nested(inner),
                _ => Err(TypeError::Arguments(
                    "Vector<Input<Vector<T, Inner>>, Outer>",
                )),
            }?;
            Ok(FieldType { shape, ..item })
        }
        ("Vector", _) => Err(TypeError::Arguments(
            "Vector<T, Layout, MinAlign, Interleaved>",
        )),
        ("VectorList", [item, name, rest @ ..]) if rest.len() <= 2 => {
            let element = element(item)?;
            let layout = layout(name, &ListLayout::ALL, ListLayout::name)?;
            let (align, interleaved) = placement(rest, element.align())?;
            Ok(FieldType {
                access,
                element,
                shape: Shape::List {
                    layout,
                    align,
                    interleaved,
                },
            })
        }
        ("VectorList", _) => Err(TypeError::Arguments(
            "VectorList<T, Layout, MinAlign, Interleaved>",
        )),
        _ => {
            let shape = if access == Access::Member {
                Shape::Value(1)
            } else {
                Shape::Scalar
            };
            Ok(FieldType {
                access,
                element: element(term)?,
                shape,
            })
        }
    }
}

fn element(term: &Term) -> Result<Element, TypeError> {
    let found = Element::from_name(&term.name).filter(|_| term.arguments.is_empty());
    found.ok_or_else(|| TypeError::Element(term.name.clone()))
}

fn vector(arguments: &[Term], natural: u32) -> Result<VectorType, TypeError> {
    let (layout, rest) = match arguments {
        [] => (VectorLayout::Span, arguments),
        [name, rest @ ..] => (layout(name, &VectorLayout::ALL, VectorLayout::name)?, rest),
    };
    let (align, interleaved) = placement(rest, natural)?;
    Ok(VectorType {
        layout,
        align,
        interleaved,
    })
}

fn layout<L: Copy>(term: &Term, all: &[L], name: fn(L) -> &'static str) -> Result<L, TypeError> {
    all.iter()
        .copied()
        .find(|&layout| name(layout) == term.name)
        .ok_or_else(|| {
            let known: Vec<_> = all.iter().copied().map(name).collect();
            TypeError::Layout {
                name: term.name.clone(),
                known: known.join(", "),
            }
        })
}

/// Reads the optional `MinAlign` and `Interleaved` arguments.
fn placement(arguments: &[Term], natural: u32) -> Result<(u32, bool), TypeError> {
    let text = |index: usize| arguments.get(index).map(|term| term.name.as_str());
    let align = text(0).map_or(Ok(1), |text| {
        let align = text.trim_end_matches(['u', 'U']).parse::<u32>().ok();
        let align = align.filter(|align| align.is_power_of_two() && *align <= BANK_BYTES);
        align.ok_or_else(|| TypeError::Alignment(text.to_owned()))
    })?;
    let interleaved = match text(1) {
        None | Some("false" | "0") => false,
        Some("true" | "1") => true,
        Some(other) => return Err(TypeError::Interleaved(other.to_owned())),
    };
    Ok((align.max(natural), interleaved))
}
