//! Finding and showing symbols by their C++ names.

use ipu_asm::Image;
pub(crate) use ipu_host::symbols::{readable, signature};
use ipu_isa::Address;

/// Whether `name` means this mangled symbol. Outer scopes and template arguments may be left out.
pub(crate) fn is_named(symbol: &str, name: &str) -> bool {
    let full = readable(symbol);
    full != symbol && is_called(&full, name)
}

/// The same for a qualified name.
pub(crate) fn is_called(full: &str, name: &str) -> bool {
    let mut depth = 0;
    let bare = full.chars().filter(|&c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && c != '>'
    });
    let ends = |full: &str| {
        (full.strip_suffix(name)).is_some_and(|it| it.is_empty() || it.ends_with("::"))
    };
    ends(&String::from_iter(bare)) || ends(full)
}

/// An address as a readable name and an offset: `ns::dot+8`.
pub(crate) fn place(image: &Image, address: Address) -> Option<String> {
    let text = image.symbolic(address)?;
    let (symbol, offset) = text.split_at(text.find('+').unwrap_or(text.len()));
    Some(readable(symbol) + offset)
}
