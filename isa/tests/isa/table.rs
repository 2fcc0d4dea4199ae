//! The table against itself, and against the reference list of forms.

use ipu_isa::{Class, Form, Instruction, Lane, Mode, OperandKind, Target, forms};

#[test]
fn no_two_forms_overlap() {
    assert!(forms().count() >= 368, "a known form is missing");
    for (index, a) in forms().enumerate() {
        for b in forms().skip(index + 1) {
            let differ = (a.fixed_bits() ^ b.fixed_bits()) & a.fixed_mask() & b.fixed_mask();
            assert_ne!(differ, 0, "{a:?} overlaps {b:?}");
        }
    }
}

#[test]
fn the_printer_picks_a_spelling_that_keeps_the_word() {
    let text = |word| Instruction::decode(word).unwrap().to_string();
    assert_eq!(text(0x2000_002a), "addz $m0, $m0, 42");
    assert_eq!(text(0x2000_8000), "add $m0, $m0, 0x8000");
    assert_eq!(text(0x2200_ffff), "add $m0, $m0, -1");
    assert_eq!(text(0x99e0_0000), "nop");
}

fn kind_name(kind: OperandKind) -> String {
    match kind {
        OperandKind::Register {
            file,
            count: 1,
            suffix,
        } => format!("{}{}", file.letter(), suffix.text()),
        OperandKind::Register {
            file,
            count,
            suffix,
        } => format!("{}{count}{}", file.letter(), suffix.text()),
        OperandKind::Unsigned(bits) => format!("zimm{bits}"),
        OperandKind::Signed(bits) => format!("simm{bits}"),
        OperandKind::Upper12 => "iz12".into(),
        OperandKind::Absolute(bits) => format!("abs{bits}"),
        OperandKind::Branch(bits) => format!("addr{bits}"),
        OperandKind::RunOffset => "run16".into(),
    }
}

/// The word bit of each bit of an operand's field, lowest first.
fn positions(pattern: &str, split: &str, letter: char) -> Vec<u32> {
    if !split.starts_with(letter) {
        return (0..)
            .zip(pattern.chars().rev())
            .filter(|&(_, c)| c == letter)
            .map(|(bit, _)| bit)
            .collect();
    }
    let piece = |text: &str| {
        let (high, low) = text.split_once('=').unwrap().1.split_once(':').unwrap();
        low.parse().unwrap()..=high.parse().unwrap()
    };
    split.split(' ').rev().flat_map(piece).collect()
}

fn check_fields(form: &'static Form, pattern: &str, split: &str) {
    let fixed = u32::from_str_radix(&pattern.replace(|c| c != '1', "0"), 2).unwrap();
    for ((index, &kind), letter) in form.operands().iter().enumerate().zip('p'..) {
        let positions = positions(pattern, split, letter);
        for (bit, position) in positions.iter().enumerate() {
            let mut values = vec![0; form.operands().len()];
            values[index] = match kind {
                OperandKind::Upper12 => 1 << (bit + 20),
                OperandKind::Signed(_) if bit + 1 == positions.len() => -1 << bit,
                _ => 1 << bit,
            };
            if values[index] % kind.granule() == 0 {
                let word = Instruction::new(form, &values).unwrap().encode();
                assert_eq!(
                    word,
                    fixed | 1 << position,
                    "{} {values:?}",
                    form.mnemonic()
                );
            }
        }
    }
}

#[test]
#[ignore = "reads IPU_SHARED"]
fn every_reference_form_is_in_the_table() {
    let shared = std::env::var("IPU_SHARED").unwrap();
    let text = std::fs::read_to_string(format!("{shared}/reference/forms.tsv")).unwrap();
    assert_eq!(text.lines().count() - 1, forms().count());
    for line in text.lines().skip(1) {
        let row: Vec<_> = line.split('\t').collect();
        let operands = |form: &Form| {
            form.operands()
                .iter()
                .map(|&kind| kind_name(kind))
                .collect::<Vec<_>>()
                .join(",")
        };
        let form = forms()
            .find(|form| form.mnemonic() == row[0] && operands(form) == row[1])
            .expect(line);
        check_fields(form, row[2], row[8]);
        assert_eq!(
            form.fixed_mask().count_ones() as usize,
            row[2].matches(['0', '1']).count(),
            "{line}"
        );
        assert_eq!(form.lane() == Lane::Main, row[3] == "main", "{line}");
        assert_eq!(form.runs_in(Mode::Worker), row[4] != "supervisor", "{line}");
        assert_eq!(form.runs_in(Mode::Supervisor), row[4] != "worker", "{line}");
        assert_eq!(form.can_co_issue(), row[5] == "yes", "{line}");
        let class = match form.class() {
            Class::Plain => "-",
            Class::Control => "control",
            Class::System => "system",
        };
        assert_eq!(class, row[6], "{line}");
        let first = row[7].trim_end_matches('+').parse().unwrap_or(Target::Ipu1);
        assert_eq!(form.first_target(), first, "{line}");
        for (index, letter) in ('p'..='t').enumerate() {
            assert_eq!(
                form.writes_operand(index),
                row[9].contains(letter),
                "{line}"
            );
        }
    }
}
