//! Which symbol a case's `vertex` or `asm` means.

use ipu_asm::{Image, InlineStatement, LinkOptions, Object};
use ipu_isa::Address;
use ipu_isa::abi::{ENTRY_PREFIX, entry_symbol};

use crate::case::{Entry, Located};
use crate::error::{Error, Result, choices};

/// The symbol for the linker to start from.
pub(super) fn in_objects(entry: &Located<Entry>, objects: &[Object]) -> Result<String> {
    let name = match &entry.value {
        Entry::Vertex { name, .. } => name.as_deref(),
        Entry::Function { name, .. } => Some(name.as_str()),
        &Entry::Statement(number) => {
            let all: Vec<_> = objects
                .iter()
                .flat_map(Object::statements)
                .cloned()
                .collect();
            return Ok(statement(entry, number, &all)?.symbol.clone());
        }
    };
    let exports: Vec<_> = objects.iter().flat_map(Object::exports).collect();
    // Only an image lists local labels. If none links, the linker is left to say why.
    symbol(entry, name, &exports).or_else(|error| {
        match (
            ipu_asm::link(objects, &LinkOptions::new().open_stacks()),
            name,
        ) {
            (Ok(image), _) => symbol(entry, name, &labels(&image)),
            (Err(_), Some(name)) => Ok(name.to_owned()),
            (Err(_), None) => Err(error),
        }
    })
}

/// The symbol of the entry, if the objects define it.
pub(crate) fn defined(entry: &Located<Entry>, objects: &[Object]) -> Option<String> {
    (in_objects(entry, objects).ok()).filter(|symbol| has_symbol(objects, symbol))
}

/// Whether the objects export `symbol`, or link by themselves and have it as a label.
pub(super) fn has_symbol(objects: &[Object], symbol: &str) -> bool {
    let linked = || ipu_asm::link(objects, &LinkOptions::new().open_stacks());
    (objects.iter().flat_map(Object::exports)).any(|it| it == symbol)
        || linked().is_ok_and(|image| labels(&image).contains(&symbol))
}

/// The address at which the run starts. `linked` is the symbol that the image was linked from.
pub(super) fn in_image(
    entry: &Located<Entry>,
    linked: Option<&str>,
    image: &Image,
) -> Result<Address> {
    if let Some(symbol) = linked.and_then(|name| image.symbol(name))
        && !symbol.is_absolute
    {
        return in_code(entry, image, symbol.address);
    }
    let name = match (&entry.value, image.entry()) {
        (Entry::Vertex { name: None, .. }, Some(address)) => return in_code(entry, image, address),
        (Entry::Vertex { name, .. }, _) => symbol(entry, name.as_deref(), &labels(image))?,
        (Entry::Function { name, .. }, _) => symbol(entry, Some(name), &labels(image))?,
        (&Entry::Statement(number), _) => {
            statement(entry, number, image.statements())?.symbol.clone()
        }
    };
    match image.symbol(&name) {
        Some(symbol) => in_code(entry, image, symbol.address),
        None => entry.fail(format!("the image has no symbol `{name}`")),
    }
}

fn in_code(entry: &Located<Entry>, image: &Image, address: Address) -> Result<Address> {
    let mut code = image.segments().iter().filter(|segment| segment.is_code);
    if address.0.is_multiple_of(4) && code.any(|segment| segment.range().contains(&address)) {
        return Ok(address);
    }
    let error = entry.error(format!("there is no instruction at the entry, {address}"));
    Err(error
        .help("its label must stand before an instruction, in a section of code")
        .into())
}

pub(super) fn statement<'a>(
    entry: &Located<Entry>,
    number: usize,
    statements: &'a [InlineStatement],
) -> Result<&'a InlineStatement> {
    let mut found = statements
        .iter()
        .filter(|statement| statement.number == number);
    match (found.next(), found.next()) {
        (Some(statement), None) => Ok(statement),
        (None, _) => entry.fail(format!("the sources have no asm statement {number}")),
        _ => entry.fail(format!(
            "several sources have an asm statement {number}; keep one"
        )),
    }
}

fn labels(image: &Image) -> Vec<&str> {
    let places = image.symbols().iter().filter(|symbol| !symbol.is_absolute);
    places.map(|symbol| symbol.name.as_str()).collect()
}

/// The class whose entry is `symbol`, if it has a plain name, or else the symbol.
pub(crate) fn plain_name(symbol: &str) -> &str {
    let class = symbol.strip_prefix(ENTRY_PREFIX);
    (class.filter(|class| entry_symbol(class) == symbol)).unwrap_or(symbol)
}

/// The error for a run that names no entry.
pub(super) fn unnamed(entry: &Located<Entry>, example: Option<&str>) -> Error {
    let example = example.unwrap_or("SYMBOL");
    let error = entry.error("nothing says where to start");
    (error.help(format!("name the entry, as in `--entry {example}`"))).into()
}

/// The entry symbol of the class `name`, or else `name` itself.
fn symbol(entry: &Located<Entry>, name: Option<&str>, known: &[&str]) -> Result<String> {
    let offered = Vec::from_iter(known.iter().map(|symbol| plain_name(symbol)));
    let Some(name) = name else {
        return Err(unnamed(entry, offered.first().copied()));
    };
    let mangled = entry_symbol(name);
    if let Some(found) = [&mangled, name]
        .into_iter()
        .find(|symbol| known.contains(symbol))
    {
        return Ok(found.to_owned());
    }
    let error = entry.error(format!(
        "the sources define neither `{mangled}` nor `{name}`"
    ));
    let like = if name.contains(['<', ':']) {
        &mangled
    } else {
        name
    };
    Err(error.help(choices(like, "entries", &offered)).into())
}
