//! The cycles of instructions, gathered on the functions that hold them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use ipu_asm::{CodeItem, Image};
use ipu_host::symbols::{function_at, readable};
use ipu_isa::{Address, MainOp, Mode};

use super::Tally;
use super::sites::{Key, Site};
use super::text::plain;

/// The name of code that no label comes before.
const NO_NAME: &str = "(no name)";

/// A function that ran, in one kind of context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its label or its C++ name, without control characters.
    pub name: String,
    /// The function that holds its code, if the compiler has inlined it.
    pub inlined_in: Option<String>,
    /// Who ran it.
    pub mode: Mode,
    /// Its own instructions, without those of what it calls.
    pub tally: Tally,
}

/// The functions of a run, with the costliest first.
pub(super) struct Functions {
    pub(super) all: Vec<Function>,
    pub(super) places: HashMap<Key, usize>,
}

impl Functions {
    pub(super) fn new(sites: &[&Site], image: &Image, items: &[CodeItem]) -> Self {
        let calls = items.iter().filter(|it| it.main_op() == Some(MainOp::Call));
        let called = calls.filter_map(|call| Some(Address(items[call.target?].address)));
        let launched = sites.iter().filter(|it| it.is_launched).map(|it| it.key.pc);
        let entries = BTreeSet::from_iter(called.chain(launched));

        let mut groups = BTreeMap::<_, Vec<&Site>>::new();
        for &site in sites {
            let entry = entries.range(..=site.key.pc).next_back().copied();
            let (name, inlined_in) = names(image, site.key.pc, entry);
            let group = groups.entry((name, inlined_in, site.key.is_worker));
            group.or_default().push(site);
        }
        let mut groups =
            Vec::from_iter(groups.into_iter().map(|((name, inlined_in, _), sites)| {
                let function = Function {
                    name,
                    inlined_in,
                    mode: sites[0].key.mode(),
                    tally: sites.iter().map(|site| site.tally()).sum(),
                };
                (function, sites)
            }));
        groups.sort_by_key(|(function, _)| Reverse(function.tally.cycles()));
        let places = (groups.iter().enumerate())
            .flat_map(|(index, (_, sites))| sites.iter().map(move |site| (site.key, index)))
            .collect();
        let all = groups.into_iter().map(|group| group.0).collect();
        Self { all, places }
    }
}

/// The innermost function at an address, and the outermost if that is another.
fn names(image: &Image, pc: Address, entry: Option<Address>) -> (String, Option<String>) {
    match &image.frames_at(pc)[..] {
        [] => {
            let symbol = function_at(image, pc, entry);
            let name = symbol.map_or(NO_NAME, |symbol| &symbol.name);
            (plain(&readable(name)), None)
        }
        [only] => (plain(&only.function), None),
        [inner, .., outer] => (plain(&inner.function), Some(plain(&outer.function))),
    }
}
