//! One line of a function's IR, as far as probes care. Operands stay text, since they go back to clang.

use crate::ir::NodeId;

/// An operand with its type, such as `ptr %3`.
pub type Operand<'a> = &'a str;

/// The value of an operand, without its type.
pub fn value(operand: Operand<'_>) -> &str {
    operand.rsplit(' ').next().unwrap_or(operand)
}

/// What a line does. A `ty` is the type that is allocated, accessed or stepped through.
#[derive(Clone, Debug)]
pub enum Action<'a> {
    Label(&'a str),
    Allocate {
        ty: &'a str,
    },
    /// The debug information's note that a variable's scope starts.
    Declare {
        address: Operand<'a>,
        /// Nothing, if the variable lies elsewhere than at the address itself.
        variable: Option<NodeId>,
    },
    Load {
        ty: &'a str,
        address: Operand<'a>,
    },
    Store {
        ty: &'a str,
        stored: &'a str,
        address: Operand<'a>,
    },
    /// `getelementptr`, or with no indices a cast.
    Derive {
        ty: &'a str,
        from: Operand<'a>,
        indices: Vec<Operand<'a>>,
    },
    /// `memcpy`, `memmove` or `memset`.
    Copy {
        to: String,
        from: Option<String>,
        count: String,
    },
    /// A hint that uses no variable's value.
    Hint,
    Return,
    Other,
}

#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub text: &'a str,
    /// The name that it defines, or nothing.
    pub result: &'a str,
    pub action: Action<'a>,
}

/// The parts of a list, which ends with the text or at a bracket that it did not open.
fn parts(text: &str) -> Vec<&str> {
    let (mut parts, mut start, mut end) = (Vec::new(), 0, text.len());
    let (mut depth, mut is_quoted) = (0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' if depth == 0 => {
                end = at;
                break;
            }
            b')' | b']' | b'}' | b'>' => depth -= 1,
            b',' if depth == 0 => {
                parts.push(text[std::mem::replace(&mut start, at + 1)..at].trim())
            }
            _ => {}
        }
    }
    parts.push(text[start..end].trim());
    parts
}

/// The text after any of these words at its start.
fn without<'a>(mut text: &'a str, words: &[&str]) -> &'a str {
    while let Some((_, rest)) = text.split_once(' ').filter(|it| words.contains(&it.0)) {
        text = rest;
    }
    text
}

fn node(text: &str) -> Option<NodeId> {
    text.strip_prefix('!')?.parse().ok().map(NodeId)
}

/// The node after `!dbg`, in an instruction or the head of a function.
pub fn debug_node(text: &str) -> Option<NodeId> {
    node(text.rsplit_once("!dbg ")?.1.split([',', ' ']).next()?)
}

/// An argument whose type is one word, without its attributes. A constant expression gives nothing.
fn argument(text: &str) -> Option<String> {
    let ty = text.split(' ').next().filter(|_| !text.ends_with(')'))?;
    Some(format!("{ty} {}", value(text)))
}

fn call<'a>(callee: &str, arguments: &[&'a str]) -> Option<Action<'a>> {
    let is = |name| callee.starts_with(name);
    Some(match *arguments {
        [address, variable, expression, ..] if is("llvm.dbg.declare") || is("#dbg_declare") => {
            let bare = |text| without(text, &["metadata"]);
            Action::Declare {
                address: bare(address),
                variable: node(bare(variable)).filter(|_| bare(expression) == "!DIExpression()"),
            }
        }
        _ if is("llvm.dbg.") || is("#dbg_") || is("llvm.lifetime.") => Action::Hint,
        [to, from, count, _] if is("llvm.mem") => Action::Copy {
            to: argument(to).unwrap_or_default(),
            from: argument(from).filter(|_| !is("llvm.memset")),
            count: argument(count)?,
        },
        _ => return None,
    })
}

fn action(text: &str) -> Option<Action<'_>> {
    if let Some((callee, arguments)) = text.trim_start_matches("call void @").split_once('(')
        && !callee.contains(' ')
    {
        return call(callee, &parts(arguments));
    }
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    if let Some(label) = word.strip_suffix(':') {
        return Some(Action::Label(label));
    }
    let parts = parts(without(rest, &["volatile", "inbounds", "nuw", "nusw"]));
    Some(match (word, &parts[..]) {
        ("alloca", &[ty, next, ..]) if next.starts_with("align") => Action::Allocate { ty },
        ("load", &[ty, address, ..]) if !ty.starts_with("atomic") => Action::Load { ty, address },
        ("store", &[stored, address, ..]) if !stored.starts_with("atomic") => Action::Store {
            ty: leading_type(stored),
            stored: value(stored),
            address,
        },
        ("getelementptr", &[ty, from, ref rest @ ..]) => Action::Derive {
            ty,
            from,
            indices: Vec::from_iter(rest.iter().copied().filter(|it| !it.starts_with('!'))),
        },
        ("bitcast", &[cast, ..]) => Action::Derive {
            ty: "",
            from: cast.rsplit_once(" to ").filter(|it| it.1.ends_with('*'))?.0,
            indices: Vec::new(),
        },
        ("ret", _) => Action::Return,
        _ => return None,
    })
}

/// The type at the start of an operand, whose value may be a constant with spaces in it.
fn leading_type(operand: Operand<'_>) -> &str {
    let (mut depth, mut is_quoted) = (0, false);
    let end = operand.bytes().enumerate().position(|(at, byte)| {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => return byte == b' ' && depth == 0 && !operand[at..].starts_with(" ("),
        }
        false
    });
    &operand[..end.unwrap_or(operand.len())]
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let whole = text.trim_start();
        let named = whole.split_once(" = ").filter(|_| whole.starts_with('%'));
        let (result, rest) = named.unwrap_or(("", whole));
        Self {
            text,
            result,
            action: action(rest).unwrap_or(Action::Other),
        }
    }

    /// The values and labels that it uses, each with its `%`.
    pub fn mentions(&self) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        let code = match self.action {
            Action::Label(_) => "",
            _ => self.text,
        };
        let words = code.split([' ', ',', '(', ')', '[', ']']);
        words.filter(|it| it.starts_with('%') && *it != self.result)
    }

    /// Its place in the source, as in `!12`.
    pub fn debug(&self) -> Option<String> {
        let record = self.text.trim_start().strip_prefix("#dbg_declare(");
        let node = match record {
            Some(operands) => node(parts(operands).last()?),
            None => debug_node(self.text),
        };
        node.map(|it| format!("!{}", it.0))
    }
}
