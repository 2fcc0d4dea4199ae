//! `Timed` reads and writes the words of the instruction table.

use ipu_isa::Instruction;
use ipu_isa::exchange::{Control, SendMode, Timed};

use super::dice::Dice;

fn control(number: u32, value: u32) -> Control {
    [
        Control::Mux,
        Control::PairMux,
        Control::Pointer,
        Control::Format,
    ][number as usize](value)
}

/// What the table's mnemonic and operands mean.
fn meaning([word, data]: [u32; 2]) -> Option<Timed> {
    let instruction = Instruction::decode(word)?;
    let values = Vec::from_iter(instruction.values().map(|value| value as u32));
    let cycles = values.first()?.wrapping_add(1);
    let mode = |bits: u32| SendMode(bits as u8);
    Some(match (instruction.form().mnemonic(), &values[1..]) {
        ("delay", []) => Timed::Delay { cycles },
        ("delayxpic", &[s, v]) => Timed::DelayThen {
            cycles,
            control: control(s, v),
        },
        ("delaypic", &[s, v]) => Timed::DelayThen {
            cycles,
            control: control(2 + s, v),
        },
        ("send", &[item, c]) => Timed::Send {
            cycles,
            item,
            mode: mode(c),
        },
        ("sendoff", &[delta, c]) => Timed::SendOn {
            cycles,
            delta,
            mode: mode(c),
        },
        ("sendpic", &[k, v]) => Timed::SendOnWith {
            cycles,
            control: control(k, v),
        },
        ("sendpicp", &[item, c, s]) => {
            let controls = [
                control(data >> 31, data >> 18 & 0x1fff),
                control(2 + s, data & 0x3ffff),
            ];
            Timed::SendWith {
                cycles,
                item,
                mode: mode(c),
                controls,
            }
        }
        _ => return None,
    })
}

#[test]
fn timed_instructions_agree_with_the_table() {
    let (mut dice, mut kinds) = (Dice::new(3), std::collections::HashSet::new());
    // All values of the bits that tell the forms apart.
    for top in 0..1 << 14 {
        let words = [top << 18 | dice.word() >> 14, dice.word()];
        assert_eq!(Timed::decode(words), meaning(words), "{words:x?}");
        if let Some(timed) = Timed::decode(words) {
            assert_eq!(timed.encode()[..timed.words()], words[..timed.words()]);
            assert!(timed.cycles() <= timed.most_cycles());
            kinds.insert(std::mem::discriminant(&timed));
        }
    }
    assert_eq!(kinds.len(), 6);
}
