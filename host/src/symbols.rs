//! The C++ names of mangled symbols.

use cpp_demangle::{DemangleOptions, Symbol};

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    // A short plain name such as `f` would otherwise be read as a type.
    let symbol = Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?;
    symbol.demangle_with_options(&options).ok()
}

/// The name with the types of its parameters: `ns::dot(float const*, int)`.
pub fn signature(symbol: &str) -> Option<String> {
    demangle(symbol, DemangleOptions::new())
}

/// The qualified name, such as `Scale<int>::compute`. A symbol that is not mangled stays as it is.
pub fn readable(symbol: &str) -> String {
    let options = DemangleOptions::new().no_params().no_return_type();
    demangle(symbol, options).unwrap_or_else(|| symbol.to_owned())
}
