//! The disassembler. Its output is source text that assembles back to the same bytes.

pub(crate) mod code;
mod exchange;
pub(crate) mod labels;
mod section;
mod source;

use std::fmt;
use std::sync::Arc;

use ipu_isa::{Address, Instruction, Mode};

use labels::Labels;
use section::SectionWriter;

pub use self::exchange::data_word_text;
use crate::image::Image;
use crate::object::{Object, SectionKind, SourceLine};

/// An object or an image as assembly. It displays as source, with the rest in comments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disassembly {
    /// The text, in order.
    pub rows: Vec<Row>,
}

/// One line of a [`Disassembly`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// A label, directive, instruction or bundle; or nothing, between sections.
    pub text: String,
    /// The bytes that the text stands for, if it stands for any.
    pub contents: Option<RowContents>,
}

/// The bytes of one [`Row`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RowContents {
    /// The name of their section.
    pub section: Arc<str>,
    /// Their address in an image, or their offset in an object's section.
    pub address: u32,
    /// How many there are.
    pub size: u32,
    /// The same bytes as instruction words, if they are code.
    pub words: Vec<u32>,
    /// The line that made them.
    pub source: Option<SourceLine>,
    /// For a bundle, the line that made its second word.
    pub aux_source: Option<SourceLine>,
}

impl Object {
    /// The object as assembly. Relocated fields show their symbols.
    pub fn disassemble(&self) -> Disassembly {
        disassemble(self, None)
    }
}

impl Image {
    /// The image as assembly. Branch targets show as labels, so it must be linked at the same
    /// addresses to give the same bytes; the first comment says how.
    pub fn disassemble(&self) -> Disassembly {
        disassemble(&self.contents, Some(self))
    }

    /// One instruction as text, with the name of its CSR or of its branch target.
    pub fn instruction_text(&self, instruction: Instruction, mode: Mode) -> String {
        let branch = || {
            let (operand, target) = code::branch_target(instruction)?;
            Some((operand, self.symbolic(target)?))
        };
        match code::csr(instruction, mode, self.target()).or_else(branch) {
            Some((operand, name)) => code::with_name(instruction, operand, &name),
            None => instruction.to_string(),
        }
    }

    /// An address as `label` or `label+8`, if it lies in a section.
    pub fn symbolic(&self, address: Address) -> Option<String> {
        let symbol = self.symbol_at(address)?;
        Some(match address.0 - symbol.address.0 {
            0 => symbol.name.clone(),
            offset => format!("{}+{offset}", symbol.name),
        })
    }
}

/// The text so far, and the state that it leaves an assembler in.
struct Output {
    rows: Vec<Row>,
    mode: Mode,
    has_repeat: bool,
}

impl Output {
    fn line(&mut self, text: impl Into<String>) {
        self.rows.push(Row {
            text: text.into(),
            contents: None,
        });
    }
}

fn disassemble(contents: &Object, image: Option<&Image>) -> Disassembly {
    let labels = Labels::new(contents, image);
    let mut output = Output {
        rows: Vec::new(),
        mode: Mode::Worker,
        has_repeat: false,
    };
    output.line(format!("// {}", options(contents, image)));
    for index in 0..contents.sections.len() {
        SectionWriter::new(contents, index, image, &labels, &mut output).write();
    }
    let closing = labels.closing_directives();
    if !closing.is_empty() {
        output.line("");
    }
    closing.into_iter().for_each(|line| output.line(line));
    if output.has_repeat {
        // The words are as they are, whether or not their loops keep the rules.
        output.rows.insert(
            1,
            Row {
                text: ".allow_invalid_repeat".to_owned(),
                contents: None,
            },
        );
    }
    Disassembly { rows: output.rows }
}

/// How to get the same bytes back.
fn options(contents: &Object, image: Option<&Image>) -> String {
    let mut text = format!("Assemble with --target {}", contents.target);
    let Some(image) = image else { return text };
    let first = |is_code: bool| -> Option<&Address> {
        let mut placed = contents.sections.iter().zip(&image.addresses);
        Some(
            placed
                .find(|(section, _)| (section.kind == SectionKind::Code) == is_code)?
                .1,
        )
    };
    text += ", and link with";
    text.extend(first(true).map(|base| format!(" --base {base}")));
    text.extend(first(false).map(|base| format!(" --data-base {base}")));
    text
}

impl fmt::Display for Disassembly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sized = self.rows.iter().filter(|row| row.contents.is_some());
        let width = sized.map(|row| row.text.len()).max().unwrap_or(0).min(80);
        for Row { text, contents } in &self.rows {
            let Some(RowContents {
                address,
                words,
                source,
                ..
            }) = contents
            else {
                writeln!(f, "{text}")?;
                continue;
            };
            let words: Vec<_> = words.iter().map(|word| format!("{word:08x}")).collect();
            let source = source.as_ref().map(ToString::to_string).unwrap_or_default();
            let comment = format!(
                "{address:05x}  {:17}  {}",
                words.join(" "),
                source.replace(char::is_control, "?")
            );
            writeln!(f, "    {text:width$}  // {}", comment.trim_end())?;
        }
        Ok(())
    }
}
