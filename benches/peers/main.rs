//! `cargo bench --bench peers`: our workloads and their peers, in turn. An argument picks workloads
//! by name. It prints the tables of `docs/performance.md`, which has the method.

mod assembler;
mod case;
mod emulated;
mod expected;
mod lu;
mod measure;
mod peer;
mod table;
mod workloads;

type Failure = Box<dyn std::error::Error>;

fn main() -> Result<(), Failure> {
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    let wanted = |name: &str| filter.as_ref().is_none_or(|filter| name.contains(filter));
    workloads::compare(&wanted)?;
    if wanted("lu") {
        lu::compare()?;
    }
    if wanted("assembler") {
        assembler::compare()?;
    }
    if wanted("case") {
        case::measure()?;
    }
    Ok(())
}
