//! The data word of `sendpicp`.

use ipu_isa::exchange::{Control, NOBODY, Timed};

/// If the first word is a `sendpicp`, the second as data, with its two controls in a comment.
pub fn data_word_text(words: [u32; 2]) -> Option<String> {
    let Timed::SendWith { controls, .. } = Timed::decode(words)? else {
        return None;
    };
    let [first, second] = controls.map(|control| match control {
        Control::Mux(NOBODY) => "mux = nobody".to_owned(),
        Control::Mux(tile) => format!("mux = {tile}"),
        Control::PairMux(NOBODY) => "pair's mux = nobody".to_owned(),
        Control::PairMux(tile) => format!("pair's mux = {tile}"),
        Control::Pointer(words) => format!("pointer = {words:#x} words"),
        Control::Format(format) => format!("format = {format}"),
    });
    Some(format!(".long {:#010x} /* {first}, {second} */", words[1]))
}
