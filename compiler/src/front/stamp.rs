//! The compiler's name, which its code carries through objects and images to the reports.

use ipu_asm::Image;

/// What the first line of the assembly starts with.
const COMMENT: &str = "// Compiled by ipu ";
/// What the name of a local symbol starts with. The rest is the compiler's.
const SYMBOL: &str = "__compiled_by_";

/// The name of this compiler with a clang of this major version.
pub fn name(clang: u32) -> String {
    format!("ipu {} with clang {clang}", env!("CARGO_PKG_VERSION"))
}

/// The first lines of the assembly.
pub fn heading(clang: u32) -> String {
    let name = name(clang);
    let (versions, symbol) = (name.trim_start_matches("ipu "), name.replace(' ', "_"));
    format!("{COMMENT}{versions}\n.set \"{SYMBOL}{symbol}\", 0\n")
}

/// Whether `text` starts as the assembly of [`Compiled`](crate::Compiled) does.
pub fn is_our_assembly(text: &str) -> bool {
    text.starts_with(COMMENT)
}

/// The compiler's name, such as `ipu 0.1.0 with clang 19`, if it made any object of the image.
/// If several versions did, they are all named.
pub fn compiler_of(image: &Image) -> Option<String> {
    let stamps = (image.symbols().iter()).filter_map(|symbol| symbol.name.strip_prefix(SYMBOL));
    let mut names = Vec::from_iter(stamps.map(|stamp| stamp.replace('_', " ")));
    names.sort();
    names.dedup();
    (!names.is_empty()).then(|| names.join(" and "))
}
