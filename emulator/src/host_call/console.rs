//! What a tile has printed. Each context fills a line of its own, so that their lines do not mix.

use crate::Context;
use ipu_isa::Cycles;
use std::fmt::{self, Write};
use std::sync::Arc;

/// What a line counts for against [`Printed::LIMIT`], besides its text.
const LINE_COST: usize = 32;

/// A line of `printf`'s output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrintedLine {
    /// The `$TILE_ID` of its tile.
    pub tile: u32,
    /// Who printed it.
    pub context: Context,
    /// When its last byte was printed, by the tile's clock.
    pub cycle: Cycles,
    /// Its text, without the newline. Bytes that are not UTF-8 are replaced.
    pub text: String,
    /// Whether it has its newline.
    pub is_ended: bool,
}

/// It names the tile and the context, and escapes control characters.
impl fmt::Display for PrintedLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = Visible(&self.text);
        write!(f, "[tile {}, {}] {text}", self.tile, self.context)
    }
}

/// The output of `printf`, up to a limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// The lines that were kept. Those of one tile are in the order of their cycles.
    pub lines: Vec<PrintedLine>,
    /// Whether more was printed.
    pub is_cut: bool,
    size: usize,
}

impl Printed {
    /// The bytes after which output is dropped. A line counts for 32 more than its text.
    pub const LIMIT: usize = 1 << 20;

    /// Adds later output, as far as the limit allows.
    pub fn append(&mut self, later: Self) {
        for line in later.lines {
            self.is_cut |= self.size >= Self::LIMIT;
            if !self.is_cut {
                self.size += line.text.len() + LINE_COST;
                self.lines.push(line);
            }
        }
        self.is_cut |= later.is_cut;
    }
}

/// Each line with a newline, and then a notice if the output was cut.
impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for line in &self.lines {
            writeln!(f, "{line}")?;
        }
        if self.is_cut {
            writeln!(f, "[the output stops here, at {} MiB]", Self::LIMIT >> 20)?;
        }
        Ok(())
    }
}

/// Text in which nothing can steer a terminal.
pub(super) struct Visible<'a>(pub(super) &'a str);

impl fmt::Display for Visible<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|it| match it {
            _ if it.is_control() && it != '\t' => write!(f, "{}", it.escape_default()),
            _ => f.write_char(it),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Line {
    context: Context,
    cycle: Cycles,
    bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Text {
    ended: Vec<Line>,
    open: [Option<Line>; Context::ALL.len()],
    size: usize,
    is_cut: bool,
}

/// Its text is shared, since the fast engine and the debugger copy a tile's state often.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Console(Option<Arc<Text>>);

impl Console {
    /// Whether it is full, in which case it notes that something was lost.
    pub(super) fn refuses(&mut self) -> bool {
        let full = self.0.as_mut().filter(|text| text.size >= Printed::LIMIT);
        full.is_some_and(|text| {
            if !text.is_cut {
                Arc::make_mut(text).is_cut = true;
            }
            true
        })
    }

    pub(super) fn write(&mut self, context: Context, cycle: Cycles, bytes: &[u8]) {
        let text = Arc::make_mut(self.0.get_or_insert_default());
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            let open = &mut text.open[context.index()];
            text.size += if open.is_none() { LINE_COST } else { 0 };
            let mut bytes = open.take().map(|line| line.bytes).unwrap_or_default();
            let before_newline = piece.strip_suffix(b"\n");
            let added = before_newline.unwrap_or(piece);
            bytes.extend(added);
            text.size += added.len();
            let line = Line {
                context,
                cycle,
                bytes,
            };
            match before_newline {
                Some(_) => text.ended.push(line),
                None => *open = Some(line),
            }
        }
    }

    pub(super) fn printed(&self, tile: u32) -> Printed {
        let Some(text) = &self.0 else {
            return Printed::default();
        };
        let ended = text.ended.iter().map(|line| (line, true));
        let open = text.open.iter().flatten().map(|line| (line, false));
        let mut lines: Vec<_> = ended
            .chain(open)
            .map(|(line, is_ended)| PrintedLine {
                tile,
                context: line.context,
                cycle: line.cycle,
                text: String::from_utf8_lossy(&line.bytes).into_owned(),
                is_ended,
            })
            .collect();
        lines.sort_by_key(|line| line.cycle);
        Printed {
            lines,
            is_cut: text.is_cut,
            size: text.size,
        }
    }
}
