//! The C++ names of mangled symbols.

use cpp_demangle::{DemangleOptions, Symbol};
use ipu_asm::Image;
use ipu_isa::Address;

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    // A short plain name such as `f` would otherwise be read as a type.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    symbol.demangle_with_options(&options).ok()
}

/// The name with the types of its parameters: `ns::dot(float const*, int)`.
pub(crate) fn signature(symbol: &str) -> Option<String> {
    demangle(symbol, DemangleOptions::new())
}

/// The qualified name, such as `Scale<int>::compute`. A symbol that is not mangled stays as it is.
pub(crate) fn readable(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    demangle(symbol, options).unwrap_or_else(|| symbol.to_owned())
}

/// Whether `name` means this mangled symbol. Outer scopes and template arguments may be left out.
pub(crate) fn is_named(symbol: &str, name: &str) -> bool {
    let full = readable(symbol);
    let mut depth = 0;
    let bare = full.chars().filter(|&c| {
        depth += i32::from(c == '<') - i32::from(c == '>');
        depth == 0 && c != '>'
    });
    let ends = |full: &str| {
        (full.strip_suffix(name)).is_some_and(|it| it.is_empty() || it.ends_with("::"))
    };
    full != symbol && (ends(&String::from_iter(bare)) || ends(&full))
}

/// An address as a readable name and an offset: `ns::dot+8`.
pub(crate) fn place(image: &Image, address: Address) -> Option<String> {
    let text = image.symbolic(address)?;
    let (symbol, offset) = text.split_at(text.find('+').unwrap_or(text.len()));
    Some(readable(symbol) + offset)
}
