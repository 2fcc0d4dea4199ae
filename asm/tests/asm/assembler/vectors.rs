//! Words that other assemblers made, and that chips ran.

use ipu_isa::Instruction;

use super::*;

fn hex(text: &str) -> u32 {
    u32::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn every_reference_vector_holds() {
    let shared = std::env::var("IPU_SHARED").expect("IPU_SHARED");
    let table = std::fs::read_to_string(format!("{shared}/reference/vectors.tsv")).unwrap();
    assert!(table.lines().count() > 300);
    for row in table.lines().skip(1) {
        let [text, expected, context, symbols, check, ..] = row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("short row: {row}");
        };
        let expected: Vec<_> = expected.split(' ').map(hex).collect();
        if check == "invalid" {
            assert_eq!(Instruction::decode(expected[0]), None, "{row}");
            continue;
        }
        let (mut target, mut options) = (Target::Ipu21, LinkOptions::new());
        for (name, value) in symbols.split(' ').filter_map(|pair| pair.split_once('=')) {
            match (name, hex(value)) {
                ("base", 0x40000) => target = Target::Ipu1,
                (_, value) => options = options.define(name, value),
            }
        }
        for mode in ["worker", "supervisor"]
            .into_iter()
            .filter(|&mode| [mode, "any"].contains(&context))
        {
            let mut source = format!(".{mode}\n{text}\n");
            if check == "disasm" {
                assert!(try_for(target, source.as_str()).is_err(), "{row}");
                source.insert_str(0, ".warn_on_invalid_bundles\n");
            }
            assert_eq!(
                words_of(&linked(try_for(target, source), &options)),
                expected,
                "{row}"
            );
        }
        if check == "both" {
            let decoded = Instruction::decode(expected[0]).expect(row);
            let source = format!(".allow_invalid_execution_mode\n{decoded}");
            assert_eq!(
                words_of(&linked(try_for(target, source), &options)),
                expected,
                "{row}"
            );
        }
    }
}
