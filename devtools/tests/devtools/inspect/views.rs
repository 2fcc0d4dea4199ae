//! Variables, source, code, memory and the barrel.

use ipu_devtools::debug::inspect::{Examine, Format, Group, Variable};
use ipu_emulator::Context;
use ipu_isa::{Address, Cycles};

use super::{Stopped, WORKER, expr};

fn lines(variables: &[Variable]) -> Vec<String> {
    variables
        .iter()
        .map(|it| format!("{} {} = {it}", it.ty, it.name))
        .collect()
}

#[test]
fn the_vertex_state_is_a_tree_of_fields() {
    let stopped = Stopped::after(0);
    let view = stopped.view();
    let fields = view.variables(Group::Fields, Format::Natural);
    assert_eq!(
        lines(&fields),
        [
            "float[4] y = {10, 20, 0.1, 40}",
            "half[2] h = {1, -2}",
            "short[2][] rows = {{1, 2}, {-3, 4, 5}}",
            "float2[2] v = {{1, 2}, {3, 4}}",
            "unsigned one = 9",
            "unsigned short n = 7",
        ]
    );
    assert_eq!(
        (fields[0].children, fields[0].address),
        (4, Some(Address(0x80000)))
    );
    let rows = view
        .children(&fields[2].expr, 1..9, Format::Natural)
        .unwrap();
    assert_eq!(lines(&rows), ["short[3] [1] = {-3, 4, 5}"]);
    let row = view.children(&rows[0].expr, 0..1, Format::Hex).unwrap();
    assert_eq!(
        (&*row[0].value, &*row[0].expr.to_string()),
        ("0xfffd", "rows[1][0]")
    );

    let long = view
        .evaluate(&expr("*(int*)0x90000@1000"), Format::Natural)
        .unwrap();
    assert_eq!(long.value, format!("{{{}...}}", "0, ".repeat(64)));
    assert_eq!(long.children, 1000);
}

#[test]
fn changes_are_marked() {
    let (before, after) = (Stopped::after(4), Stopped::after(5));
    let view = after.view().since(&before.tile);
    let registers = view.variables(Group::Registers, Format::Natural);
    let changed = registers
        .iter()
        .filter(|it| it.is_changed)
        .map(|it| &*it.name);
    assert_eq!(changed.collect::<Vec<_>>(), ["$m0", "$a1"]);
    let loaded = registers.iter().find(|it| it.name == "$a1").unwrap();
    assert_eq!(loaded.to_string(), "10 <halves {0, 2.562}>");
    let readings = view.children(&loaded.expr, 0..9, Format::Natural).unwrap();
    assert_eq!(
        lines(&readings)[1..],
        [
            "unsigned u = 1092616192",
            "float f = 10",
            "half[2] h = {0, 2.562}"
        ]
    );
    let is_changed = |text| {
        view.evaluate(&expr(text), Format::Natural)
            .unwrap()
            .is_changed
    };
    assert_eq!(
        ["$m0 + 1", "$m0 > 0", "y"].map(is_changed),
        [true, false, false]
    );
}

#[test]
fn each_kind_of_context_has_its_own_groups() {
    let stopped = Stopped::after(0);
    let names = |context, group| {
        let variables = stopped.view().of(context).variables(group, Format::Natural);
        variables.into_iter().map(|it| it.name).collect::<Vec<_>>()
    };
    let has = |context, name: &str| names(context, Group::Csrs).contains(&name.to_owned());
    assert!(has(WORKER, "$FP_CTL") && !has(WORKER, "$SSR") && has(Context::SUPERVISOR, "$SSR"));
    assert_eq!(names(WORKER, Group::Accumulators).len(), 32);
    assert_eq!(names(Context::SUPERVISOR, Group::Accumulators).len(), 0);
    assert_eq!(names(WORKER, Group::Weights).last().unwrap(), "$CWEI_15");
    assert_eq!(
        names(Context::SUPERVISOR, Group::Registers).last().unwrap(),
        "$m11"
    );
}

#[test]
fn the_source_comes_with_its_macro_calls() {
    let stopped = Stopped::after(1);
    let view = stopped.view();
    let frames = view.frames(view.pc());
    let shown: Vec<_> = frames
        .iter()
        .map(|it| (&*it.name, &*it.file, it.line))
        .collect();
    assert_eq!(
        shown,
        [("macro LOAD", "k.S", 6), ("__runCodelet_K+4", "k.S", 13)]
    );
    assert_eq!(frames[1].text.as_deref(), Some("    LOAD $count, 1"));

    let listing = view.listing("k.S", 12..15).unwrap();
    let marks: Vec<_> = listing
        .iter()
        .map(|line| (line.number, line.contexts.clone()))
        .collect();
    assert_eq!(marks, [(12, vec![]), (13, vec![WORKER]), (14, vec![])]);
    assert_eq!(view.listing("k.S", 500..u32::MAX), Some(vec![]));
    assert_eq!(view.listing("other.S", 1..2), None);
    assert_eq!(view.frames(Address(0)), []);
}

#[test]
fn code_is_read_from_the_tile_in_bundles() {
    let mut stopped = Stopped::after(4);
    let done = stopped.info.image.symbol("done").unwrap().address;
    // `add $m0, $m0, 42`, in place of the division.
    stopped
        .tile
        .write(done, &0x2200_002a_u32.to_le_bytes())
        .unwrap();
    let view = stopped.view();
    let rows = view.disassemble(done, -2, 5);
    assert_eq!(
        rows.iter().map(|row| &*row.text).collect::<Vec<_>>(),
        [
            "rpt $m1, 0",
            "{ ld32step $a1, $m15, $m0+=, 1 ; f32add $a0, $a0, $a1 }",
            "add $m0, $m0, 42",
            "get $m2, $WSR",
            "brz $m2, done2",
        ]
    );
    assert_eq!(
        (rows[1].words.len(), &rows[1].contexts[..]),
        (2, &[WORKER][..])
    );
    assert_eq!(rows[3].symbol.as_deref(), Some("done+4"));
    assert_eq!(view.disassemble(rows[1].address + 5, 0, 1), rows[1..2]);
    assert_eq!(view.disassemble_function(done)[3..8], rows);
    assert!(
        view.disassemble(Address(0), -1, 3)
            .iter()
            .all(|row| row.words.is_empty())
    );
}

#[test]
fn memory_is_listed_by_type() {
    let (before, mut stopped) = (Stopped::after(1), Stopped::after(1));
    stopped.tile.write(Address(0x81002), &[0, 0x42]).unwrap();
    let view = stopped.view().since(&before.tile);
    let list = |format: &str, text| {
        let listing = view.examine(&expr(text), format.parse().unwrap()).unwrap();
        let rows = listing.rows.iter().map(|row| {
            let values = row
                .values
                .iter()
                .map(|(text, is_changed)| format!(" {text}{}", if *is_changed { "*" } else { "" }));
            format!(
                "{}:{}",
                row.label.as_deref().unwrap_or("?"),
                values.collect::<String>()
            )
        });
        (rows.collect::<Vec<_>>().join("; "), listing.next.0)
    };
    assert_eq!(list("", "h"), ("h[0]: 1 3*".to_owned(), 0x81004));
    assert_eq!(
        list("5", "$ptr").0,
        "y[0]: 10 20 0.1 40; y[4], past the end: 0"
    );
    assert_eq!(list("2xh", "y").0, "y[0]: 0x0000 0x4120");
    assert_eq!(list("2fh", "y").0, "y[0]: 0 2.562");
    assert_eq!(list("a", "$mvertex_base").0, "record of y: 0x80000 <&y[0]>");
    assert_eq!(list("3d", "table").0, "table: 7 8 9");
    assert_eq!(list("i", "done2").0, "done2: exitz $m15");
    let end = stopped.tile.target().memory().end;
    let last = view
        .memory(Address(end.0 - 8), "9".parse().unwrap())
        .unwrap();
    assert_eq!((last.rows[0].values.len(), last.next), (2, end));
    assert!(view.memory(end, Examine::default()).is_err());
    for text in ["0", "99999999999", "4q", "-1", "4 x"] {
        assert!(text.parse::<Examine>().is_err(), "{text}");
    }
}

#[test]
fn a_worker_repeats_stalls_and_exits() {
    let stopped = Stopped::after(5);
    let state = stopped.view().state();
    assert_eq!(
        (&*state.doing, state.passes_left),
        ("in rpt, 3 passes left", Some(3))
    );
    assert_eq!((state.issues, state.next_issue), (5, Some(Cycles(30))));
    // The division issues at cycle 48 and takes three slots.
    let stopped = stopped.at(49);
    let state = stopped.view().state();
    assert_eq!(
        (&*state.doing, state.next_issue),
        ("stalled for 2 slots", Some(Cycles(66)))
    );
    let barrel = stopped.view().barrel();
    let turns: Vec<_> = barrel
        .iter()
        .map(|slot| (slot.cycle.0, slot.is_next))
        .collect();
    assert_eq!(turns[..3], [(54, false), (49, true), (50, false)]);
    assert_eq!(barrel[0].holder, Some(state));

    let stopped = stopped.at(1000);
    assert_eq!(stopped.view().state().doing, "exited");
    assert_eq!(
        stopped
            .view()
            .describe_address(stopped.view().pc())
            .unwrap(),
        "done2"
    );
    assert_eq!(
        stopped.view().of(Context::WORKERS[1]).state().doing,
        "not started"
    );
}

#[test]
fn the_supervisor_holds_the_slots_that_no_worker_does() {
    let source = ".globl __runCodelet_K
.supervisor
__runCodelet_K:
    setzi $m1, work
    runall $m1, $m0, 0
wait:
    sync 2
    br $lr
.worker
work:
    get $m0, $WSR
    brz $m0, out
    setzi $m1, 20
spin:
    brnzdec $m1, spin
out:
    exitz $mzero";
    let stopped = Stopped::vertex("supervisor", source, "").at(2);
    let supervisor = |stopped: &Stopped| stopped.view().of(Context::SUPERVISOR).state();
    // `runall` has tried to read `$m1` too early, at cycle 1, and tries again six cycles later.
    assert_eq!(supervisor(&stopped).doing, "stalled for 5 cycles");
    let stopped = stopped.at(20);
    assert_eq!(supervisor(&stopped).doing, "waiting for a free slot");
    let stopped = stopped.at(80);
    let state = supervisor(&stopped);
    assert_eq!(state.doing, "in sync, waiting for workers 1, 2, 3, 4, 5");
    assert_eq!(state.code.unwrap().symbol.as_deref(), Some("wait"));
    let holders = stopped
        .view()
        .barrel()
        .into_iter()
        .map(|slot| slot.holder.unwrap().context);
    assert_eq!(
        holders.take(2).collect::<Vec<_>>(),
        [Context::SUPERVISOR, Context::WORKERS[1]]
    );
}
