//! Every instruction against its table in `tables/`, and the check that no form lacks a row.

use ipu_isa::Mode::{self, Supervisor, Worker};
use ipu_isa::{Form, forms};

use crate::table;

macro_rules! tables {
    ($($name:ident: $modes:expr,)*) => {
        $(#[test]
        fn $name() {
            let text = include_str!(concat!("tables/", stringify!($name), ".txt"));
            table::check(stringify!($name), text, $modes);
        })*

        const TABLES: &[(&str, &[Mode])] =
            &[$((include_str!(concat!("tables/", stringify!($name), ".txt")), $modes)),*];
    };
}

tables! {
    accumulate: &[Worker],
    bitwise: &[Worker],
    branch: &[Worker, Supervisor],
    bundle: &[Worker],
    integer: &[Worker, Supervisor],
    memory: &[Worker, Supervisor],
    memory_aux: &[Worker],
    pace: &[Worker],
    repeat: &[Worker],
    single: &[Worker],
    single_pair: &[Worker],
    supervisor: &[Supervisor],
    worker_csr: &[Worker],
}

/// The forms that no table runs.
fn is_exempt(form: &Form) -> bool {
    // `trap` always faults. The others are in `launch` and `timing`.
    let elsewhere = ["trap", "run", "runall", "sync", "delay"];
    // Parts of the mnemonics of half and quarter floats, AMP, random numbers and exchange.
    let untested = [
        "f16", "f8v", "tof8", "siso", "rand", "rmask", "pic", "send", "sans",
    ];
    elsewhere.contains(&form.mnemonic())
        || untested.iter().any(|part| form.mnemonic().contains(part))
}

#[test]
fn the_tables_execute_every_form_that_is_not_exempt() {
    let executed: Vec<_> = TABLES
        .iter()
        .flat_map(|(text, modes)| table::forms(text, modes[0]))
        .collect();
    let wrong = forms().filter(|form| executed.contains(form) == is_exempt(form));
    let wrong: Vec<_> = wrong
        .map(|form| (form.mnemonic(), form.operands()))
        .collect();
    assert!(
        wrong.is_empty(),
        "without a row, or exempt although they have one: {wrong:?}"
    );
}
