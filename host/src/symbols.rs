//! The names of functions: the symbol that an address belongs to, and the C++ name of a mangled one.

use cpp_demangle::{DemangleOptions, Symbol};
use ipu_asm::{Image, ImageSymbol};
use ipu_isa::Address;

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

/// The nearest label that starts a function, as those of loops do not; or else the nearest label.
/// `entry` is where the function is known to have been entered.
pub fn function_at(image: &Image, pc: Address, entry: Option<Address>) -> Option<&ImageSymbol> {
    let (section, _) = image.section_around(pc)?;
    let symbols = image.symbols();
    let before = &symbols[..symbols.partition_point(|symbol| symbol.address <= pc)];
    let labels = before.iter().rev().filter(|symbol| !symbol.is_absolute);
    labels
        .take_while(|symbol| symbol.address >= section.start)
        .find(|it| it.is_global || Some(it.address) == entry || pc < it.address + it.size)
        .or_else(|| image.symbol_at(pc))
}
