//! Every engine must give the same state, faults and cycles, wherever a run is cut.

use crate::generate::Generator;
use ipu_emulator::{Context, Effects, Engine, Interrupt, Issue, Observer, Stop, Tile};
use ipu_isa::{CO_ISSUE, Csr, Cycles, MainOp, Op, Target, forms};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;
use std::ops::ControlFlow;

/// Notes the forms that complete.
#[derive(Default)]
struct Coverage(HashSet<u32>);

impl Observer for Coverage {
    fn after(&mut self, _: &Tile, issue: &Issue, _: &Effects) -> ControlFlow<()> {
        self.0.extend(
            issue
                .instructions()
                .map(|instruction| instruction.form().fixed_bits()),
        );
        ControlFlow::Continue(())
    }
}

/// Runs a tile in stretches on all engines. A faulting issue is stepped over, as a debugger could.
fn compare(
    mut oracle: Tile,
    mut stretch: impl FnMut() -> u64,
    coverage: &mut Coverage,
) -> Result<(), TestCaseError> {
    let engines = [Engine::Strict, Engine::Fast, Engine::Avx2, Engine::Portable];
    let mut others = engines.map(|engine| (engine, oracle.clone()));
    for _ in 0..40 {
        let deadline = oracle.now() + Cycles(stretch());
        let stop = oracle.run_observed(coverage, deadline);
        for (engine, tile) in &mut others {
            prop_assert_eq!(tile.run(*engine, deadline), stop, "{} engine", engine);
            prop_assert_eq!(&*tile, &oracle, "{} engine", engine);
        }
        match stop {
            Stop::Fault(fault) => {
                let bundled = oracle
                    .read(fault.pc, 4)
                    .is_ok_and(|word| word[3] & (CO_ISSUE >> 24) as u8 != 0);
                for tile in others.iter_mut().map(|(_, tile)| tile).chain([&mut oracle]) {
                    tile.set_csr(
                        fault.context,
                        Csr::Pc,
                        fault.pc.0.wrapping_add(if bundled { 8 } else { 4 }),
                    );
                }
            }
            Stop::Idle => break,
            _ => {}
        }
    }
    Ok(())
}

fn compare_seed(seed: u64, coverage: &mut Coverage) -> Result<(), TestCaseError> {
    let mut generator = Generator::new(seed);
    let longest = [40, 3000][generator.below(3).min(1) as usize];
    compare(
        generator.tile(),
        || generator.below(longest).into(),
        coverage,
    )
}

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1472),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    }
}

#[test]
fn engines_agree_on_random_programs_that_use_every_form() {
    let coverage = std::cell::RefCell::new(Coverage::default());
    proptest!(config(1500), |(seed: u64)| compare_seed(seed, &mut coverage.borrow_mut())?);
    let completed = coverage.into_inner().0;
    // These kinds always stop the tile.
    let can_complete = forms().filter(|form| {
        !matches!(
            form.op(),
            Op::Main(MainOp::Exchange | MainOp::Sans | MainOp::Trap)
        )
    });
    let missed: Vec<_> = can_complete
        .filter(|form| !completed.contains(&form.fixed_bits()))
        .map(|form| form.mnemonic())
        .collect();
    assert_eq!(missed, [""; 0]);
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn engines_agree_on_long_loops(seed: u64) {
        let mut generator = Generator::new(seed);
        let shortest = [1, 10_000][generator.below(4).min(1) as usize];
        let tile = generator.looping_tile();
        compare(tile, || shortest + u64::from(generator.below(1000)), &mut Coverage::default())?;
    }
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn engines_agree_on_random_bytes(
        code in prop::collection::vec(any::<u8>(), 0..400),
        target in prop::sample::select(Target::ALL),
        started in prop::sample::subsequence(&Context::ALL[..], 1..=7),
    ) {
        let (mut tile, entry) = (Tile::new(target), target.executable().start);
        tile.write(entry, &code).unwrap();
        started.into_iter().for_each(|context| tile.start(context, entry));
        compare(tile, || 500, &mut Coverage::default())?;
    }
}

#[test]
fn an_interrupt_changes_nothing_until_it_ends_an_endless_loop() {
    let (mut tile, entry) = (Tile::new(Target::Ipu2), Target::Ipu2.executable().start);
    let branch = forms().find(|form| form.mnemonic() == "bri").unwrap();
    tile.write(entry, &(branch.fixed_bits() | (entry.0 / 4)).to_le_bytes())
        .unwrap();
    Context::WORKERS
        .into_iter()
        .for_each(|worker| tile.start(worker, entry));
    for engine in [Engine::Strict, Engine::Fast] {
        let (mut plain, mut polled) = (tile.clone(), tile.clone());
        polled.set_interrupt(Some(Interrupt::polling(|now| match now.0 {
            ..1_000_000 => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        })));
        assert_eq!(polled.run(engine, Cycles(u64::MAX)), Stop::Interrupted);
        assert_eq!(polled.run(engine, Cycles(u64::MAX)), Stop::Interrupted);
        assert!((1_000_000..2_000_000).contains(&polled.now().0));
        assert_eq!(plain.run(engine, polled.now()), Stop::Deadline);
        assert_eq!(plain, polled);
    }
}
