//! Every layout, read back out of a loaded tile as a kernel would unpack it; and constraints.

use ipu_asm::MemoryFiles;
use ipu_devtools::{Error, Program, Role, Run};

use crate::{HEAD, complaint, read};

fn load(rest: &str) -> Result<Run, Error> {
    let files = MemoryFiles::new().with("k.S", "K: exitz $mzero");
    let case = read(&format!("{HEAD}{rest}"), files.clone())?;
    Run::load(&case, &Program::build(&case, &files)?)
}

fn number(run: &Run, address: u32, bytes: usize) -> u32 {
    let bytes = run.tile().read(ipu_isa::Address(address), bytes).unwrap();
    bytes
        .iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn start(run: &Run, wanted: impl Fn(&Role) -> bool) -> u32 {
    let mut regions = run.map().regions().iter();
    regions
        .find(|region| wanted(&region.role))
        .unwrap()
        .range
        .start
        .0
}

/// The address in a record, its count if it has one, and its size.
fn unpack(run: &Run, layout: &str, at: u32) -> (u32, Option<u32>, u32) {
    let (word, short) = (number(run, at, 4), number(run, at, 2));
    match layout {
        "SPAN" => (word, Some(number(run, at + 4, 4)), 8),
        "SHORT_SPAN" => (word & 0xf_ffff, Some(word >> 20), 4),
        "ONE_PTR" => (word, None, 4),
        "SCALED_PTR32" => (0x40000 + (short << 2), None, 2),
        "SCALED_PTR64" => (short << 3, None, 2),
        _ => (short << 4, None, 2),
    }
}

#[test]
fn every_pair_of_vector_layouts_nests() {
    let all = [
        "SPAN",
        "SHORT_SPAN",
        "ONE_PTR",
        "SCALED_PTR128",
        "SCALED_PTR32",
        "SCALED_PTR64",
    ];
    for (target, count, compact, region) in [
        ("ipu1", 6, "SCALED_PTR64", 0x60000),
        ("ipu2", 4, "ONE_PTR", 0x80000),
    ] {
        let layouts: Vec<_> = all[..count]
            .iter()
            .map(|&name| (name, name))
            .chain([("COMPACT_PTR", compact)])
            .collect();
        for (outer, inner) in layouts
            .iter()
            .flat_map(|outer| layouts.iter().map(move |inner| (outer, inner)))
        {
            let ty = format!(
                "Vector<Input<Vector<short, {}, 32, true>>, {}, 8>",
                inner.0, outer.0
            );
            let run = load(&format!(
                "target = '{target}'\nfields.x = {{ type = '{ty}', data = [[1], [2, 3, 4]] }}"
            ))
            .unwrap();
            let (table, rows, _) = unpack(&run, outer.1, start(&run, |role| *role == Role::State));
            let (row, len, _) = unpack(&run, inner.1, table + unpack(&run, inner.1, table).2);
            assert_eq!(
                (
                    rows.unwrap_or(2),
                    len.unwrap_or(3),
                    number(&run, row + 4, 2)
                ),
                (2, 3, 4),
                "{ty}"
            );
            assert!(row % 32 == 0 && row >= region, "{ty}");
        }
    }
}

#[test]
fn lists_lead_to_their_rows_on_both_generations() {
    for (target, layout) in [
        ("ipu1", "DELTAN"),
        ("ipu1", "COMPACT_DELTAN"),
        ("ipu2", "DELTANELEMENTS"),
        ("ipu21", "COMPACT_DELTAN"),
    ] {
        for shift in 1..5 {
            let ty = format!("Input<VectorList<short, {layout}, {}>>", 1 << shift);
            let run = load(&format!(
                "target = '{target}'\nfields.x = {{ type = '{ty}', data = [[1], [2, 3, 4]] }}"
            ))
            .unwrap();
            let state = start(&run, |role| *role == Role::State);
            let (first, second) = (number(&run, state, 4), number(&run, state + 4, 4));
            let (base, rows, table, bits, unit) = match target {
                "ipu1" => (
                    first & 0xf_ffff,
                    first >> 20,
                    0x40000 + ((second & 0xffff) << 2),
                    18,
                    0,
                ),
                _ => (
                    first & 0xff_ffff,
                    first >> 24 << 8 | second >> 24,
                    second & 0xff_ffff,
                    21 - shift,
                    shift,
                ),
            };
            let entry = number(&run, table + 4, 4);
            let row = base + ((entry % (1 << bits)) << unit);
            assert_eq!(
                (rows, entry >> bits, number(&run, row + 4, 2)),
                (2, 3, 4),
                "{target} {ty}"
            );
        }
    }
}

#[test]
fn constraints_hold_when_fields_must_share_elements() {
    let fillers: String = (0..30)
        .map(|n| format!("f{n} = {{ type = 'float*', len = 1 }}\n"))
        .collect();
    let fields = format!(
        "[fields]\n{fillers}a = {{ type = 'float*', len = 4 }}\nb = {{ type = 'Vector<Input<Vector<float>>>', len = [2, 2] }}"
    );
    let elements = |constraints: &str| {
        let run = load(&format!("constraints = [{constraints}]\n{fields}")).unwrap();
        let data = |wanted: &str| {
            start(
                &run,
                |role| matches!(role, Role::Field { name, .. } if name == wanted),
            )
        };
        [
            data("a"),
            data("b"),
            start(&run, |role| matches!(role, Role::Table(_))),
        ]
        .map(|address| {
            address >> if address < 0x80000 { 14 } else { 15 } << u32::from(address >= 0x80000)
        })
    };
    let [a, rows, table] = elements("");
    assert!(a == rows && a == table);
    let [a, rows, table] = elements("'elem(*a) != elem(**b)'");
    assert!(a != rows && a == table);
    let [a, rows, table] = elements("'elem(*b)!=elem(*a)'");
    assert!(a == rows && a != table);
}

#[test]
fn pinned_addresses_and_wrong_constraints_are_checked() {
    let case = |constraint: &str, b: u32| {
        load(&format!("constraints = ['{constraint}']\n[fields]\nn = {{ type = 'int', data = 1 }}
        a = {{ type = 'float*', len = 2, address = 0x53ffc }}\nb = {{ type = 'float*', len = 2, address = {b} }}"))
    };
    assert!(case("elem(*a) != elem(*b)", 0x58000).is_ok());
    for (constraint, message) in [
        ("elem(*a) != elem(*b)", "share a memory element"),
        ("elem(*a) == elem(*b)", "cannot read the constraint"),
        ("elem(*a) != elem(*c)", "no field"),
        ("elem(*a) != elem(*n)", "plain value"),
        ("elem(*a) != elem(*a)", "the same memory"),
    ] {
        assert!(
            complaint(case(constraint, 0x57ff8))
                .message
                .contains(message),
            "{constraint}"
        );
    }
}
