//! The declarations of a file, found by their shape. Nothing is evaluated here.

use std::slice::from_ref;

use crate::cpp::{Kind, MAX_DEPTH, Token, split_at};

/// Words that may stand before a type and do not change it.
const SPECIFIERS: &[&str] = &["static", "constexpr", "inline", "mutable", "extern"];

/// A template's or a function's parameter.
#[derive(Clone)]
pub(super) struct Parameter<'a> {
    pub(super) name: Option<&'a Token>,
    pub(super) is_bool: bool,
    pub(super) default: Option<&'a [Token]>,
}

/// Something with a name.
pub(super) struct Entity<'a> {
    pub(super) name: &'a Token,
    /// The name, with the arguments of a specialisation.
    pub(super) written: &'a [Token],
    /// Such as `popops::expr::`.
    pub(super) namespace: String,
    pub(super) parameters: Vec<Parameter<'a>>,
    pub(super) body: Body<'a>,
}

pub(super) enum Body<'a> {
    /// An alias or a constant.
    Defined(&'a [Token]),
    /// A `constexpr` function's parameters and statements.
    Function(Vec<Parameter<'a>>, &'a [Token]),
    Class(Class<'a>),
    /// A class that is declared and not defined. It may carry the default arguments.
    Forward,
    Enum {
        underlying: &'a [Token],
        is_scoped: bool,
        items: Vec<&'a [Token]>,
    },
    /// A data member: its type, and what follows its name.
    Field(&'a [Token], &'a [Token]),
    /// A part of a class that may take space in a way that is not understood.
    Unreadable,
}

pub(super) struct Class<'a> {
    pub(super) attributes: &'a [Token],
    pub(super) bases: Vec<&'a [Token]>,
    pub(super) members: Vec<Entity<'a>>,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub(super) entities: Vec<Entity<'a>>,
    /// Each `template class X<...>;`, with its namespace.
    pub(super) instances: Vec<(String, &'a [Token])>,
}

/// Where declarations are being read.
#[derive(Clone, Copy, Default)]
struct Place<'p, 'a> {
    /// The template parameters of the declaration that is being read.
    template: &'p [Parameter<'a>],
    namespace: &'p str,
    class: Option<&'p Token>,
    depth: usize,
}

/// The first token outside all brackets that is one of `wanted`. With `angles`, a `<` after a name
/// is a bracket too, unless it has a space on both sides.
pub(super) fn find(tokens: &[Token], wanted: &[&str], angles: bool) -> Option<usize> {
    let (mut depth, mut open) = (0, 0);
    (0..tokens.len()).find(|&index| {
        let token = &tokens[index];
        let is_found = depth == 0 && open == 0 && token.is_any(wanted);
        let opens = || {
            let is_spaced =
                token.after_space && tokens.get(index + 1).is_some_and(|next| next.after_space);
            index > 0 && tokens[index - 1].kind == Kind::Name && !is_spaced
        };
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth > 0 => depth -= 1,
            "<" if angles && depth == 0 && opens() => open += 1,
            ">" if depth == 0 && open > 0 => open -= 1,
            _ => {}
        }
        is_found
    })
}

/// The inside of the bracket at the start, and what follows it.
pub(super) fn enclosed(tokens: &[Token]) -> (&[Token], &[Token]) {
    let is_angle = tokens.first().is_some_and(|first| first.is("<"));
    let inner = tokens.get(1..).unwrap_or_default();
    let close: &[&str] = if is_angle { &[">"] } else { &[")", "]", "}"] };
    find(inner, close, is_angle).map_or((inner, &[]), |end| (&inner[..end], &inner[end + 1..]))
}

/// The pieces between commas.
pub(super) fn list(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut pieces = Vec::new();
    while !tokens.is_empty() {
        let end = find(tokens, &[","], true).unwrap_or(tokens.len());
        pieces.push(&tokens[..end]);
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    pieces
}

pub(super) fn starts(tokens: &[Token], words: &[&str]) -> bool {
    tokens.first().is_some_and(|first| first.is_any(words))
}

fn parameters(tokens: &[Token]) -> Vec<Parameter<'_>> {
    list(tokens)
        .into_iter()
        .map(|piece| {
            let equals = find(piece, &["="], true);
            let head = &piece[..equals.unwrap_or(piece.len())];
            Parameter {
                name: head.last().filter(|_| head.len() > 1),
                is_bool: starts(head, &["bool"]),
                default: equals.map(|equals| &piece[equals + 1..]),
            }
        })
        .collect()
}

fn after_attributes(mut tokens: &[Token]) -> &[Token] {
    loop {
        tokens = match tokens {
            [a, b, ..] if a.is("[") && b.is("[") => enclosed(tokens).1,
            [a, rest @ ..] if a.is_any(&["__attribute__", "alignas"]) => enclosed(rest).1,
            // The SDK's macro for where the workers' code lies.
            [a, rest @ ..] if a.is("WORKER_ALIGN") => rest,
            _ => return tokens,
        };
    }
}

/// The words that move a member from its natural place.
pub(super) fn layout_attribute(tokens: &[Token]) -> Option<&Token> {
    let words = [
        "alignas",
        "aligned",
        "__aligned__",
        "packed",
        "__packed__",
        "virtual",
    ];
    tokens.iter().find(|token| token.is_any(&words))
}

impl<'a> Outline<'a> {
    pub(super) fn new(tokens: &'a [Token]) -> Self {
        let mut outline = Self::default();
        outline.block(tokens, Place::default());
        outline
    }

    fn block(&mut self, mut rest: &'a [Token], place: Place<'_, 'a>) {
        while let Some(first) = rest.first() {
            if first.is_any(&["public", "private", "protected", ":", ";"]) {
                rest = &rest[1..];
                continue;
            }
            if place.depth > MAX_DEPTH {
                return self.add(from_ref(first), Body::Unreadable, place);
            }
            // Outside a class, this can only be a macro of a missing header.
            if place.class.is_none() && first.kind == Kind::Name && starts(&rest[1..], &["("]) {
                rest = enclosed(&rest[1..]).1;
                continue;
            }
            let mut template = Vec::new();
            while starts(rest, &["template"]) && starts(&rest[1..], &["<"]) {
                let (inner, after) = enclosed(&rest[1..]);
                (template, rest) = (parameters(inner), after);
            }
            let own = Place {
                template: &template,
                ..place
            };
            let end = find(rest, &[";", "{"], false).unwrap_or(rest.len());
            let (head, after) = rest.split_at(end);
            let is_value = find(head, &["="], true).is_some()
                && !head.iter().any(|token| token.is("operator"));
            // As in `int a{1}, b{2};`.
            let is_list = starts(enclosed(after).1, &[","]) && find(head, &["("], true).is_none();
            if is_value || is_list || !starts(after, &["{"]) {
                let (whole, later) = rest.split_at(find(rest, &[";"], false).unwrap_or(rest.len()));
                self.simple(whole, own);
                rest = later;
            } else {
                let (inner, later) = enclosed(after);
                self.braced(head, inner, own);
                // As in `struct { ... } x;`.
                let is_type = starts(head, &["class", "struct", "enum"]);
                if is_type && place.class.is_some() && !starts(later, &[";"]) {
                    self.add(&head[..1], Body::Unreadable, place);
                }
                rest = later;
            }
        }
    }

    fn add(&mut self, written: &'a [Token], body: Body<'a>, place: Place<'_, 'a>) {
        if let Some(name) = written.first() {
            let namespace = place.namespace.to_owned();
            self.entities.push(Entity {
                name,
                written,
                namespace,
                parameters: place.template.to_vec(),
                body,
            });
        }
    }

    /// A declaration that has a block.
    fn braced(&mut self, head: &'a [Token], inner: &'a [Token], place: Place<'_, 'a>) {
        let Some((first, after)) = head.split_first() else {
            return;
        };
        let deeper = Place {
            template: &[],
            depth: place.depth + 1,
            ..place
        };
        let named = after_attributes(after);
        let colon = find(named, &[":"], true).unwrap_or(named.len());
        let (name, bases) = (&named[..colon], named.get(colon + 1..).unwrap_or_default());
        match &*first.text {
            "namespace" => {
                let names = name.iter().filter(|token| token.kind == Kind::Name);
                let namespace = names.fold(place.namespace.to_owned(), |path, name| {
                    path + &name.text + "::"
                });
                self.block(
                    inner,
                    Place {
                        namespace: &namespace,
                        ..deeper
                    },
                );
            }
            "extern" if after.len() == 1 => self.block(inner, deeper),
            "union" if place.class.is_some() => self.add(&head[..1], Body::Unreadable, place),
            "class" | "struct" => {
                let mut members = Self::default();
                members.block(
                    inner,
                    Place {
                        class: Some(name.first().unwrap_or(first)),
                        ..deeper
                    },
                );
                let attributes = &after[..after.len() - named.len()];
                let class = Class {
                    attributes,
                    bases: list(bases),
                    members: members.entities,
                };
                let length = name.iter().take_while(|token| !token.is("final")).count();
                self.add(&name[..length], Body::Class(class), place);
            }
            "enum" => {
                let is_scoped = starts(name, &["class", "struct"]);
                let items = split_at(inner, ",")
                    .filter(|item| !item.is_empty())
                    .collect();
                let name = if name.is_empty() {
                    &head[..1]
                } else {
                    &name[usize::from(is_scoped)..]
                };
                self.add(
                    name,
                    Body::Enum {
                        underlying: bases,
                        is_scoped,
                        items,
                    },
                    place,
                );
            }
            _ => match find(after_attributes(head), &["("], true) {
                Some(_) => self.function(after_attributes(head), inner, place),
                None => self.variable(head, Some(inner), place),
            },
        }
    }

    fn function(&mut self, head: &'a [Token], inner: &'a [Token], place: Place<'_, 'a>) {
        self.note_virtual(head, place);
        let open = find(head, &["("], true).unwrap_or(0);
        let name = find(&head[..open], &["<"], false)
            .filter(|_| open > 0 && head[open - 1].is(">"))
            .unwrap_or(open);
        if name > 0 && head.iter().any(|token| token.is("constexpr")) {
            let body = Body::Function(parameters(enclosed(&head[open..]).0), inner);
            self.add(&head[name - 1..open], body, place);
        }
    }

    /// A virtual function puts a hidden pointer in its class.
    fn note_virtual(&mut self, head: &'a [Token], place: Place<'_, 'a>) {
        if starts(head, &["virtual"]) {
            let template = &[];
            self.add(&head[..1], Body::Unreadable, Place { template, ..place });
        }
    }

    /// A declaration that ends with a semicolon.
    fn simple(&mut self, tokens: &'a [Token], place: Place<'_, 'a>) {
        match tokens {
            [a, name, equals, value @ ..] if a.is("using") && equals.is("=") => {
                self.add(from_ref(name), Body::Defined(value), place);
            }
            [a, value @ .., name] if a.is("typedef") => {
                self.add(from_ref(name), Body::Defined(value), place);
            }
            [a, b, name @ ..] if a.is("template") && b.is_any(&["class", "struct"]) => {
                self.instances
                    .push((place.namespace.to_owned(), after_attributes(name)));
            }
            [a, name] if a.is_any(&["class", "struct"]) => {
                self.add(from_ref(name), Body::Forward, place);
            }
            _ if starts(tokens, &["using", "friend", "static_assert", "template"]) => {}
            _ => {
                let equals = find(tokens, &["="], true);
                let head = &tokens[..equals.unwrap_or(tokens.len())];
                self.variable(head, equals.map(|equals| &tokens[equals + 1..]), place);
            }
        }
    }

    fn variable(&mut self, whole: &'a [Token], value: Option<&'a [Token]>, place: Place<'_, 'a>) {
        let head = after_attributes(whole);
        let has = |word: &str| head.iter().any(|token| token.is(word));
        let is_field = place.class.is_some() && !has("static") && !has("operator");
        if let Some(open) = find(head, &["("], true) {
            let call = &head[..open];
            let is_pointer = starts(&head[open + 1..], &["*"]);
            let is_typed = starts(call, &["decltype"])
                || call
                    .last()
                    .is_some_and(|last| last.is_any(&["__attribute__", "alignas"]));
            // A name alone that is no constructor is a macro of a missing header.
            let is_macro = matches!(call, [name] if !name.is("IS_EXTERNAL_CODELET") && place.class.is_some_and(|class| !name.is(&class.text)));
            if is_field && (is_pointer || is_typed || is_macro) {
                self.add(&head[..1], Body::Unreadable, place);
            }
            return self.note_virtual(head, place);
        }
        if !is_field {
            let end =
                find(head, &["<"], false).filter(|_| head.last().is_some_and(|last| last.is(">")));
            if let (Some(value), true) = (value, has("const") || has("constexpr")) {
                self.add(
                    &head[end.unwrap_or(head.len()).saturating_sub(1)..],
                    Body::Defined(value),
                    place,
                );
            }
            return;
        }
        if let Some(odd) = layout_attribute(&whole[..whole.len() - head.len()]) {
            return self.add(from_ref(odd), Body::Unreadable, place);
        }
        let head = &head[head
            .iter()
            .take_while(|token| token.is_any(SPECIFIERS))
            .count()..];
        let mut ty: &[Token] = &[];
        let template = &[];
        let place = Place { template, ..place };
        let others = value.map(list).unwrap_or_default().into_iter().skip(1);
        for piece in list(head).into_iter().chain(others.filter(|piece| {
            !starts(piece, &["{"]) && piece.first().is_some_and(|first| first.kind == Kind::Name)
        })) {
            let piece = &piece[..find(piece, &["=", "{"], true).unwrap_or(piece.len())];
            let end = find(piece, &["[", ":"], true).unwrap_or(piece.len());
            let (named, suffix) = piece.split_at(end);
            let is_first = ty.is_empty();
            match named {
                [before @ .., name]
                    if name.kind == Kind::Name
                        && !starts(suffix, &[":"])
                        && is_first != before.is_empty()
                        && !ty.last().is_some_and(|last| last.is("*")) =>
                {
                    ty = if is_first { before } else { ty };
                    self.add(from_ref(name), Body::Field(ty, suffix), place);
                }
                _ => self.add(piece, Body::Unreadable, place),
            }
        }
    }
}
