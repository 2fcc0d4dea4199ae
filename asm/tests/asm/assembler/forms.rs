//! Every form, from random operands to text, to a word, and back.

use ipu_isa::{Instruction, Mode, OperandKind, forms};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A value of the kind. The two ends of its range come up often.
fn value(kind: OperandKind, random: u32) -> i64 {
    let (least, most) = match kind {
        // The pairs above `$m10:11` have no storage, and do not decode.
        OperandKind::Register {
            count: 2,
            file: ipu_isa::RegisterFile::Main,
            ..
        } => (0, 10),
        OperandKind::Upper12 => (0, *kind.range().end()),
        _ => kind.range().into_inner(),
    };
    match random % 8 {
        0 => least,
        1 => most,
        _ => least + i64::from(random / 8) % ((most - least) / kind.granule() + 1) * kind.granule(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_form_round_trips(randoms: [u32; 5]) {
        let (mut source, mut expected) = (String::from(".allow_invalid_repeat\n"), Vec::new());
        for form in forms() {
            let values: Vec<_> = form.operands().iter().zip(randoms).map(|(&kind, random)| value(kind, random)).collect();
            let instruction = Instruction::new(form, &values).unwrap();
            let mode = if form.runs_in(Mode::Worker) { Mode::Worker } else { Mode::Supervisor };
            source += &format!(".{mode}\n{instruction}\n");
            expected.push(instruction);
        }
        let words = words_of(&linked(try_for(Target::Ipu21, source), &LinkOptions::new()));
        prop_assert_eq!(words.len(), 368);
        for (word, instruction) in words.into_iter().zip(expected) {
            let decoded = Instruction::decode(word).unwrap();
            if instruction.spelling().is_some() {
                prop_assert_eq!(decoded, instruction);
            } else {
                // An earlier form takes the same text, so only the meaning can come back.
                prop_assert_eq!(decoded.form().mnemonic(), instruction.form().mnemonic());
                prop_assert!(decoded.values().eq(instruction.values()), "{}", instruction);
            }
        }
    }
}

#[test]
fn a_form_of_a_later_chip_names_the_target_that_it_needs() {
    let later: Vec<_> = forms()
        .filter(|form| form.first_target() > Target::Ipu1)
        .collect();
    assert!(!later.is_empty());
    for form in later {
        let values: Vec<_> = form.operands().iter().map(|&kind| value(kind, 1)).collect();
        let source = format!(
            ".allow_invalid_execution_mode\n{}",
            Instruction::new(form, &values).unwrap()
        );
        let errors = errors_of(try_for(Target::Ipu1, source.as_str()));
        assert_sole(
            &errors,
            form.mnemonic(),
            &format!("`--target {}`", form.first_target()),
        );
        assert!(try_for(form.first_target(), source).is_ok());
    }
}
