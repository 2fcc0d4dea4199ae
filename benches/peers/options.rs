//! What the command line and the environment ask for.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub static OPTIONS: LazyLock<Options> = LazyLock::new(Options::read);

pub struct Options {
    /// Parts of names, each with whether a workload has matched it.
    filters: Vec<(String, AtomicBool)>,
    /// How many times each thing is timed. Under `cargo test`, which only shows that all works, once.
    pub samples: usize,
    /// Whether the tables go into the page. They never do under `cargo test`.
    pub bless: bool,
}

impl Options {
    fn read() -> Self {
        let (flags, names): (Vec<_>, Vec<_>) =
            (std::env::args().skip(1)).partition(|argument| argument.starts_with('-'));
        let is_bench = flags.iter().any(|flag| flag == "--bench");
        Self {
            filters: names.into_iter().map(|name| (name, false.into())).collect(),
            samples: if is_bench { 5 } else { 1 },
            bless: is_bench && std::env::var_os("IPU_BLESS").is_some_and(|value| value == "1"),
        }
    }

    /// Whether to run the workload of this name.
    pub fn wants(&self, name: &str) -> bool {
        let mut is_wanted = self.filters.is_empty();
        for (filter, is_used) in &self.filters {
            if name.contains(filter) {
                is_used.store(true, Relaxed);
                is_wanted = true;
            }
        }
        is_wanted
    }

    /// The filters that have matched no workload so far.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let unused = self
            .filters
            .iter()
            .filter(|(_, is_used)| !is_used.load(Relaxed));
        unused.map(|(filter, _)| filter.as_str())
    }
}
