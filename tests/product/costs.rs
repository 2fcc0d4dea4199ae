//! The static cost of every straight loop in `kernels/` is what the emulator takes for a pass.

use ipu_asm::{CodeItem, Image, LinkOptions, MemoryFiles, Options, assemble, link};
use ipu_devtools::analysis::{Analysis, Loop};
use ipu_emulator::{AccessKind, Context, Effects, Issue, Observer, Stop, Tile, pack_addresses};
use ipu_isa::{Address, Csr, Cycles, MainOp, Mode, Register, RegisterFile, Target, WORKERS};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

const TARGET: Target = Target::Ipu21;
/// An ordinary number, as a float and as two halves.
const ORDINARY: u32 = 0x3fc0_3e00;

/// The bytes that were loaded and stored.
#[derive(Default)]
struct Traffic([u64; 2]);

impl Observer for Traffic {
    fn after(&mut self, _: &Tile, _: &Issue, effects: &Effects) -> ControlFlow<()> {
        for access in effects.accesses() {
            self.0[usize::from(access.kind == AccessKind::Store)] += u64::from(access.size);
        }
        ControlFlow::Continue(())
    }
}

/// Sets the registers so that an item's addresses are valid, and its branch is taken only if it `closes` the loop.
fn prepare(tile: &mut Tile, context: Context, item: &CodeItem, closes: bool) {
    use MainOp::*;
    let places = [0, 1, 2].map(|element| TARGET.interleaved().start + 0x8000 * (2 * element + 1));
    for number in 0..12 {
        tile.set_register(context, Register::m(number), 0);
        tile.set_register(context, Register::a(number), ORDINARY);
    }
    for csr in [Csr::VertexBase, Csr::WorkerBase, Csr::Cccsload] {
        tile.set_csr(context, csr, places[2].0);
    }
    let (Some(op), Some(main)) = (item.main_op(), &item.main) else {
        return;
    };
    let groups = main
        .instruction
        .read()
        .filter(|it| it.first().file() == RegisterFile::Main);
    // The first operand of a store is its data.
    let is_data = |index| {
        index == 0
            && main
                .instruction
                .register(0)
                .is_some_and(|it| it.first().file() == RegisterFile::Main)
    };
    let is_store = matches!(op, St32 | St32Step | Stm32 | Stm32Step);
    let groups = Vec::from_iter(
        groups
            .enumerate()
            .filter(|&(index, _)| !(is_store && is_data(index)))
            .map(|it| it.1),
    );
    let has_base = groups
        .iter()
        .any(|it| matches!(it.first().number(), 12 | 13));
    let values = match op {
        Rpt => vec![2],
        Brz => vec![u32::from(!closes)],
        Brnz | Brnzdec => vec![u32::from(closes)],
        Brneg => vec![u32::from(closes).wrapping_neg()],
        Brpos => vec![u32::from(!closes).wrapping_neg()],
        _ if groups.first().is_some_and(|it| it.count() == 2) => pack_addresses(places).into(),
        Ldd16a32 | Ldd16a64 | Ldd16b16 | Ldd16v2a32 | Ld64a32 => vec![places[0].0, places[1].0],
        Ldb16b16 => vec![places[0].0, 0x8000_0000],
        _ if has_base => Vec::new(),
        _ => vec![places[0].0],
    };
    let registers = groups
        .iter()
        .flat_map(|it| it.registers())
        .filter(|it| it.is_writable());
    registers
        .zip(values)
        .for_each(|(register, value)| tile.set_register(context, register, value));
}

/// Runs one pass. Returns its slots or cycles, and its bytes.
fn execute(image: &Image, items: &[CodeItem], found: &Loop) -> (u64, [u64; 2]) {
    let (mut tile, (context, unit)) = (
        Tile::new(TARGET),
        match found.mode {
            Mode::Worker => (Context::WORKERS[0], WORKERS as u64),
            Mode::Supervisor => (Context::SUPERVISOR, 1),
        },
    );
    for segment in image.segments() {
        tile.write(segment.address, &segment.bytes).unwrap();
    }
    let (first, mut traffic, mut start) = (
        found.items.start - usize::from(found.is_repeat),
        Traffic::default(),
        Cycles(0),
    );
    tile.start(context, Address(items[first].address));
    for (index, item) in items.iter().enumerate().take(found.items.end).skip(first) {
        assert_eq!(tile.pc(context), Address(item.address), "{found:?}");
        if index == found.items.start {
            start = tile.next_issue(context).unwrap();
        }
        prepare(&mut tile, context, item, index + 1 == found.items.end);
        let issues = tile.issues();
        while tile.issues() == issues {
            let stop = tile.run_observed(&mut traffic, tile.now() + Cycles(1));
            assert_eq!(stop, Stop::Deadline, "{item:?}");
        }
    }
    assert_eq!(
        tile.pc(context),
        Address(items[found.items.start].address),
        "{found:?}"
    );
    (
        (tile.next_issue(context).unwrap() - start).0 / unit,
        traffic.0,
    )
}

#[test]
fn every_straight_loop_of_the_kernels_takes_its_static_cost() {
    let runtime = ipu_kernels::runtime();
    let units = ipu_kernels::vertices()
        .iter()
        .map(|vertex| &vertex.source)
        .chain([&runtime]);
    let units = BTreeMap::from_iter(units.map(|source| (source.path, source.text)));
    let headers = ipu_kernels::headers()
        .iter()
        .map(|source| (source.path, source.text));
    let files = headers
        .chain(units.clone())
        .fold(MemoryFiles::new(), |files, (path, text)| {
            files.with(path, text)
        });
    let mut counts = [0; 4];
    for path in units.keys() {
        let object = assemble(path, &files, &Options::new(TARGET))
            .unwrap()
            .object;
        let listed = Analysis::new(object.code());
        let image = link(&[object], &LinkOptions::new()).unwrap();
        let Analysis { items, loops, .. } = Analysis::new(image.code());
        let costs = |loops: &[Loop]| {
            let mut costs = Vec::from_iter(loops.iter().map(|it| it.cost));
            costs.sort_unstable();
            costs
        };
        assert_eq!(costs(&listed.loops), costs(&loops), "{path}");
        for found in loops.iter().filter(|it| it.is_straight) {
            let expected = (found.cost, [found.work.loaded, found.work.stored]);
            assert_eq!(execute(&image, &items, found), expected, "{found:?}");
            let kinds = [
                found.is_repeat,
                !found.is_repeat,
                found.mode == Mode::Supervisor,
                found.least_cost < found.cost,
            ];
            counts
                .iter_mut()
                .zip(kinds)
                .for_each(|(count, is)| *count += usize::from(is));
        }
    }
    println!("rpt loops, branch loops, the supervisor's, and with slow functions: {counts:?}");
    assert!(
        counts[0] > 100 && counts.iter().all(|&count| count > 0),
        "{counts:?}"
    );
}
