//! Disassembles what is in the tile's memory now, which the code or the user may have changed.

use std::ops::Range;

use ipu_asm::SourceLine;
use ipu_emulator::{Context, Status};
use ipu_isa::{Address, CO_ISSUE, Instruction, Lane};

use super::View;

const MAX_ROWS: usize = 1 << 16;

/// An instruction or a bundle.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRow {
    /// Where it is.
    pub address: Address,
    /// One or two words. Outside tile memory there are none.
    pub words: Vec<u32>,
    /// Its assembly.
    pub text: String,
    /// `axpy` or `axpy+8`.
    pub symbol: Option<String>,
    /// The line that made it.
    pub source: Option<SourceLine>,
    /// The active contexts that are at it.
    pub contexts: Vec<Context>,
}

fn back(address: Address, bytes: u32) -> Address {
    Address(address.0.wrapping_sub(bytes))
}

impl View<'_> {
    /// The context's next instruction, the `sync` that it waits in, or its last one if it has ended.
    /// Before it has started, this is the entry of the vertex.
    pub fn pc(self) -> Address {
        let (tile, context) = (self.tile, self.context);
        match tile.status(context) {
            Status::Idle if tile.activity(context).first_issue.is_none() => {
                let vertex = self.info.vertex_of(tile, context);
                vertex.map_or(tile.pc(context), |vertex| vertex.entry)
            }
            Status::Idle | Status::Syncing => self.row_start(back(tile.pc(context), 4)),
            _ => tile.pc(context),
        }
    }

    /// The active contexts, and where they are.
    pub(super) fn positions(self) -> impl Iterator<Item = (Context, Address)> {
        let active =
            (Context::ALL.into_iter()).filter(move |&it| self.tile.status(it) != Status::Idle);
        active.map(move |context| (context, self.of(context).pc()))
    }

    /// `count` rows of code, starting `offset` rows from the one at `address`. Neither goes beyond
    /// 65536.
    pub fn disassemble(self, address: Address, offset: i64, count: usize) -> Vec<CodeRow> {
        let mut first = self.row_start(address);
        for _ in 0..offset.unsigned_abs().min(MAX_ROWS as u64) {
            first = match offset < 0 {
                true => self.row_start(back(first, 4)),
                false => self.row_end(first),
            };
        }
        self.rows_from(first).take(count.min(MAX_ROWS)).collect()
    }

    /// The code of the function around an address or, outside the program, 16 rows from there.
    pub fn disassemble_function(self, address: Address) -> Vec<CodeRow> {
        let Some(Range { start, end }) = self.function_around(address) else {
            return self.disassemble(address, 0, 16);
        };
        let rows = self.rows_from(self.row_start(start)).take(MAX_ROWS);
        rows.take_while(|row| row.address < end).collect()
    }

    /// A function starts at a label that is global or has a `.size`, and ends at the next one.
    pub(in crate::debug) fn function_around(self, address: Address) -> Option<Range<Address>> {
        let image = &self.info.image;
        let (section, _) = image.section_around(address)?;
        let labels = image
            .symbols()
            .iter()
            .filter(|it| !it.is_absolute && (it.is_global || it.size > 0));
        let borders = labels.flat_map(|label| [label.address, label.address + label.size]);
        Some(
            borders.fold(section, |range, border| match border <= address {
                true => range.start.max(border)..range.end,
                false => range.start..range.end.min(border),
            }),
        )
    }

    fn word(self, address: Address) -> Option<u32> {
        let bytes = self.tile.read(address, 4).ok()?;
        Some(u32::from_le_bytes(bytes.try_into().ok()?))
    }

    fn starts_bundle(self, address: Address) -> bool {
        let is_half = |address, lane| {
            let word = self.word(address).filter(|word| word & CO_ISSUE != 0);
            let form = word
                .and_then(Instruction::decode_as_hardware)
                .map(Instruction::form);
            form.is_some_and(|form| form.can_co_issue() && form.lane() == lane)
        };
        is_half(address, Lane::Main) && is_half(address + 4, Lane::Aux)
    }

    /// The start of the instruction or bundle that holds a byte.
    fn row_start(self, address: Address) -> Address {
        let word = Address(address.0 & !3);
        if self.starts_bundle(back(word, 4)) {
            back(word, 4)
        } else {
            word
        }
    }

    fn row_end(self, start: Address) -> Address {
        start + if self.starts_bundle(start) { 8 } else { 4 }
    }

    fn rows_from(self, first: Address) -> impl Iterator<Item = CodeRow> {
        let starts = std::iter::successors(Some(first), move |&start| Some(self.row_end(start)));
        starts.map(move |address| self.code_row(address))
    }

    pub(super) fn code_row(self, address: Address) -> CodeRow {
        let image = &self.info.image;
        let second = self.starts_bundle(address).then(|| address + 4);
        let words: Vec<_> = std::iter::once(address)
            .chain(second)
            .filter_map(|at| self.word(at))
            .collect();
        let text = |word| match Instruction::decode_as_hardware(word) {
            Some(instruction) => image.instruction_text(instruction, self.context.mode()),
            None => format!(".word {word:#010x}"),
        };
        let data = (self.word(back(address, 4)).zip(self.word(address)))
            .and_then(|words| ipu_asm::data_word_text(words.into()));
        let here = self.positions().filter(|&(_, pc)| pc == address);
        CodeRow {
            address,
            text: match words[..] {
                [main, aux] => format!("{{ {} ; {} }}", text(main), text(aux)),
                [word] => data.unwrap_or_else(|| text(word)),
                _ => "(outside tile memory)".to_owned(),
            },
            words,
            symbol: crate::symbols::place(image, address),
            source: image.line_at(address).cloned(),
            contexts: here.map(|(context, _)| context).collect(),
        }
    }
}
