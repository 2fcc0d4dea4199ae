//! Every instruction against its table in `tables/`, and the check that no form lacks a row.

use ipu_isa::Mode::{self, Supervisor, Worker};
use ipu_isa::forms;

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
    accumulate_half: &[Worker],
    amp: &[Worker],
    bitwise: &[Worker],
    branch: &[Worker, Supervisor],
    bundle: &[Worker],
    code: &[Worker, Supervisor],
    convert: &[Worker],
    exchange: &[Supervisor],
    half: &[Worker],
    half_compare: &[Worker],
    integer: &[Worker, Supervisor],
    memory: &[Worker, Supervisor],
    memory_aux: &[Worker],
    pace: &[Worker],
    quarter: &[Worker],
    random: &[Worker],
    repeat: &[Worker],
    single: &[Worker],
    single_pair: &[Worker],
    stochastic: &[Worker],
    supervisor: &[Supervisor],
    targets: &[Worker],
    targets_supervisor: &[Supervisor],
    worker_csr: &[Worker],
}

#[test]
fn the_tables_execute_every_form() {
    let executed: Vec<_> = TABLES
        .iter()
        .flat_map(|(text, modes)| table::forms(text, modes[0]))
        .collect();
    let missing: Vec<_> = forms()
        .filter(|form| !executed.contains(form))
        .map(|form| (form.mnemonic(), form.operands()))
        .collect();
    assert!(missing.is_empty(), "without a row: {missing:?}");
}
