//! The commands that show source and machine code.

use std::sync::Arc;

use ipu_devtools::debug::Location;
use ipu_devtools::debug::inspect::CodeRow;
use ipu_emulator::Context;
use ipu_isa::Address;

use super::words;
use crate::debug::debugger::{Answer, Debugger, Page, Refusal, refuse};
use crate::debug::report::numbered;

const PAGE_LINES: u32 = 10;
const MAX_ROWS: usize = 65536;
/// The most characters that a line of source has beside its code.
const SOURCE_WIDTH: usize = 56;

/// An address with its label, and what lies there.
pub type Row = [String; 2];

fn shortened(line: String) -> String {
    match line.chars().count() {
        ..=SOURCE_WIDTH => line,
        _ => String::from_iter(line.chars().take(SOURCE_WIDTH - 3)) + "...",
    }
}

impl Page {
    fn from(file: Arc<str>, first: u32) -> Self {
        let lines = first..first.saturating_add(PAGE_LINES);
        Self { file, lines }
    }

    fn around((file, line): (Arc<str>, u32)) -> Self {
        Self::from(file, line.saturating_sub(PAGE_LINES / 2).max(1))
    }
}

impl Debugger<'_> {
    pub fn list(&mut self, text: &str) -> Answer {
        let page = match (text, self.page.clone(), text.split_once(',')) {
            ("", Some(Page { file, lines }), _) => Page::from(file, lines.end),
            ("-", Some(Page { file, lines }), _) => match lines.start {
                ..=1 => return refuse(format!("the listing is at the start of {file}")),
                end => Page {
                    file,
                    lines: end.saturating_sub(PAGE_LINES).max(1)..end,
                },
            },
            ("" | "-" | ".", ..) => Page::around(self.line_of("")?),
            (_, _, Some((first, last))) => {
                let (file, first) = self.line_of(first.trim())?;
                let mut page = Page::from(file, first);
                if !last.is_empty() {
                    page.lines.end = words::number::<u32>(last, "line number")?.saturating_add(1);
                }
                page
            }
            _ => Page::around(self.line_of(text)?),
        };
        let Page { file, lines } = &page;
        if lines.is_empty() {
            return refuse("the last line comes before the first");
        }
        let listing = match self.view().listing(file, lines.clone()) {
            None => return refuse(format!("cannot read {file}")),
            Some(none) if none.is_empty() => {
                return refuse(format!("{file} ends before line {}", lines.start));
            }
            Some(listing) => listing,
        };
        for line in listing {
            let marker = self.marker(&line.contexts);
            self.say(format!("{marker} {}", numbered(line.number, &line.text)));
        }
        self.page = Some(page);
        Ok(())
    }

    /// Unlike a breakpoint, a listing can start at a line that has no code.
    fn line_of(&self, text: &str) -> Result<(Arc<str>, u32), Refusal> {
        let own = self.session.selected_frame().line;
        if let ("", Some(own)) = (text, &own) {
            return Ok((own.file.clone(), own.line));
        }
        let (location, line) = match (self.location(text)?, &self.page) {
            (Location::Line(None, line), Some(page)) => return Ok((page.file.clone(), line)),
            (Location::Line(file, line), _) => {
                let file = file.or(own.map(|own| own.file.to_string()));
                (Location::Line(file, 1), Some(line))
            }
            (location, _) => (location, None),
        };
        let addresses = match &location {
            Location::Address(address) => vec![*address],
            _ => self.session.resolve(&location)?,
        };
        let frames = addresses.iter().flat_map(|&it| self.view().frames(it));
        let mut frames = frames.filter(|frame| match &location {
            Location::Line(Some(file), _) => frame.file.ends_with(file.trim_start_matches("./")),
            _ => true,
        });
        match frames.next() {
            Some(frame) => Ok((frame.file, line.unwrap_or(frame.line))),
            None => refuse("that code has no source lines; try `disassemble`"),
        }
    }

    /// An arrow for the selected context, and a lesser mark for the others.
    fn marker(&self, contexts: &[Context]) -> &'static str {
        match contexts {
            [] => "  ",
            _ if contexts.contains(&self.session.selected()) => "=>",
            _ => " >",
        }
    }

    pub fn disassemble(&mut self, text: &str) -> Answer {
        let (letters, text) = words::slashed(text);
        if let Some(letter) = letters.chars().find(|&letter| !"rsm".contains(letter)) {
            return refuse(format!(
                "`/{letter}` is neither /r, for words, nor /s, for source"
            ));
        }
        let code = self.code_of(text)?;
        let rows: Vec<_> = code
            .iter()
            .map(|it| self.code_row(it, letters.contains('r')))
            .collect();
        let width = rows.iter().map(|[label, _]| label.len()).max().unwrap_or(0);
        let mut last_line = None;
        for (row, [label, text]) in code.iter().zip(rows) {
            if letters.contains(['s', 'm'])
                && last_line.replace(&row.source) != Some(&row.source)
                && let Some(frame) = self.view().frames(row.address).into_iter().next()
            {
                let source = frame.text.unwrap_or_default();
                self.say(format!("{}:{}  {}", frame.file, frame.line, source.trim()));
            }
            self.say(format!(
                "{label}{}  {text}",
                " ".repeat(width - label.len())
            ));
        }
        Ok(())
    }

    /// Each line of source, with its instructions to the right of it.
    pub fn side_by_side(&mut self, text: &str) -> Answer {
        let mut last_line = None;
        let row = |code: &CodeRow| {
            let is_new = last_line.replace(code.source.clone()).as_ref() != Some(&code.source);
            let source = (code.source.as_ref().filter(|_| is_new)).map(|line| {
                let text = self.view().text_of(line);
                text.map_or(line.to_string(), |text| numbered(line.line, text.trim()))
            });
            let address = format!("| {} {}", self.marker(&code.contexts), code.address);
            [
                shortened(source.unwrap_or_default()),
                address,
                code.text.clone(),
            ]
        };
        let code = self.code_of(text)?;
        let rows = Vec::from_iter(code.iter().map(row));
        self.say(self.locate(code[0].address));
        self.tabulate(&rows);
        Ok(())
    }

    /// The function around a location, or a range. It has at least one row.
    fn code_of(&self, text: &str) -> Result<Vec<CodeRow>, Refusal> {
        let code = match text.split_once(',') {
            Some((start, end)) => self.code_between(start.trim(), end.trim())?,
            None => self.view().disassemble_function(self.code_address(text)?),
        };
        match code.iter().all(|row| row.words.is_empty()) {
            true => refuse("there is no code there"),
            false => Ok(code),
        }
    }

    /// A location, or an expression such as `$pc`.
    fn code_address(&self, text: &str) -> Result<Address, Refusal> {
        let location = match text.starts_with(['$', '(']) {
            true => self.location(&format!("*{text}"))?,
            false => self.location(text)?,
        };
        match location {
            Location::Address(address) => Ok(address),
            _ => match self.session.resolve(&location)?.first() {
                Some(&address) => Ok(address),
                None => refuse("there is no code there"),
            },
        }
    }

    fn code_between(&self, start: &str, end: &str) -> Result<Vec<CodeRow>, Refusal> {
        let start = self.code_address(start)?;
        let end = match end.strip_prefix('+') {
            Some(bytes) => start
                .0
                .saturating_add(words::number(bytes, "number of bytes")?),
            None => self.code_address(end)?.0,
        };
        let words = end.saturating_sub(start.0).div_ceil(4) as usize;
        let mut code = self.view().disassemble(start, 0, words.min(MAX_ROWS));
        code.retain(|row| row.address.0 < end && !row.words.is_empty());
        Ok(code)
    }

    /// The rows of `x/i`, and the address after them.
    pub fn list_code(&self, start: Address, count: u32) -> Result<(Vec<Row>, Address), Refusal> {
        let mut code = self.view().disassemble(start, 0, count as usize);
        code.retain(|row| !row.words.is_empty());
        let Some(last) = code.last() else {
            return refuse(format!("there is no code at {start}"));
        };
        let rows = code.iter().map(|row| self.code_row(row, false));
        Ok((rows.collect(), last.address + 4 * last.words.len() as u32))
    }

    pub fn code_row(&self, row: &CodeRow, has_words: bool) -> Row {
        let symbol = row.symbol.as_ref().map(|symbol| format!(" <{symbol}>"));
        let words: String = row
            .words
            .iter()
            .map(|word| format!("{word:08x} "))
            .collect();
        let marker = self.marker(&row.contexts);
        [
            format!("{marker} {}{}:", row.address, symbol.unwrap_or_default()),
            match has_words {
                true => format!("{words:18} {}", row.text),
                false => row.text.clone(),
            },
        ]
    }

    pub fn info_source(&mut self, location: &str) -> Answer {
        let pc = self.code_address(location)?;
        self.say(format!("{pc} is {}", self.locate(pc)));
        let image = Arc::clone(&self.session.info().image);
        for step in image.line_at(pc).iter().flat_map(|line| line.expansions()) {
            self.say(format!("  {step}"));
        }
        Ok(())
    }
}
