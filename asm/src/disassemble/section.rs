//! One section as text: instructions where the words are valid, and data everywhere else.

use std::collections::BTreeMap;
use std::sync::Arc;

use ipu_isa::{Instruction, Mode, Target};

use super::labels::{Labels, place_in};
use super::{Output, Row, RowContents, code, data_word_text};
use crate::image::Image;
use crate::object::{Object, Relocation, RelocationKind, Section, SectionKind};

/// The longest run of zeros that is written out among other data.
const SPELLED_ZEROS: usize = 8;

pub(super) struct SectionWriter<'a> {
    section: &'a Section,
    index: usize,
    name: Arc<str>,
    target: Target,
    image: Option<&'a Image>,
    labels: &'a Labels<'a>,
    output: &'a mut Output,
    /// The relocations that the text has yet to express, by offset.
    relocations: BTreeMap<u32, Vec<&'a Relocation>>,
    /// The words that only one kind of context can run, in order.
    modes: Vec<(u32, Mode)>,
}

/// The text for some bytes.
struct Item {
    text: String,
    size: u32,
    mode: Option<Mode>,
    /// The offsets of the relocations that the text expresses.
    relocated: Vec<u32>,
}

impl Item {
    fn data(text: String, size: usize) -> Self {
        Self {
            text,
            size: size as u32,
            mode: None,
            relocated: Vec::new(),
        }
    }
}

impl<'a> SectionWriter<'a> {
    pub(super) fn new(
        contents: &'a Object,
        index: usize,
        image: Option<&'a Image>,
        labels: &'a Labels<'a>,
        output: &'a mut Output,
    ) -> Self {
        let section = &contents.sections[index];
        let mut relocations = BTreeMap::<_, Vec<_>>::new();
        for relocation in &section.relocations {
            relocations
                .entry(relocation.offset)
                .or_default()
                .push(relocation);
        }
        let (name, target) = (section.name.as_str().into(), contents.target);
        let mut writer = Self {
            section,
            index,
            name,
            target,
            image,
            labels,
            output,
            relocations,
            modes: Vec::new(),
        };
        let words = (0..section.bytes.len() as u32)
            .step_by(4)
            .take_while(|_| section.kind == SectionKind::Code);
        writer.modes = words
            .filter(|&offset| writer.controls(offset).is_none())
            .filter_map(|offset| Some((offset, code::required_mode(writer.decode(offset)?.0)?)))
            .collect();
        writer
    }

    pub(super) fn write(mut self) {
        let flags = match self.section.kind {
            SectionKind::Code => "\"ax\", @progbits",
            SectionKind::ReadOnly => "\"a\", @progbits",
            SectionKind::Data => "\"aw\", @progbits",
            SectionKind::Zeroed => "\"aw\", @nobits",
            SectionKind::Metadata => "\"\", @progbits",
        };
        self.output.line("");
        self.output.line(format!(
            ".section {}, {flags}",
            self.labels.section(self.index)
        ));
        if self.section.align > 1 {
            self.output.line(format!(".align {}", self.section.align));
        }
        let (mut offset, mut follows_code) = (0, false);
        while (offset as usize) < self.section.bytes.len() {
            let controls = follows_code.then(|| self.controls(offset)).flatten();
            let instruction = self.instruction(offset).filter(|_| controls.is_none());
            follows_code = instruction.as_ref().is_some_and(|item| item.size == 4);
            let item = (instruction.or_else(|| self.reference(offset)))
                .or(controls)
                .unwrap_or_else(|| self.data(offset));
            offset = self.emit(offset, item);
        }
        self.preface(offset, u64::MAX);
    }

    /// Writes an item, and returns the offset after it.
    fn emit(&mut self, offset: u32, item: Item) -> u32 {
        let Item {
            text,
            size,
            mode,
            relocated,
        } = item;
        if let Some(mode) = mode.filter(|&mode| mode != self.output.mode) {
            self.output.mode = mode;
            self.output.line(format!(".{mode}"));
        }
        for offset in relocated {
            self.relocations.remove(&offset);
        }
        self.preface(offset, (offset + size).into());
        self.output.has_repeat |= text.trim_start_matches("{ ").starts_with("rpt ");
        let is_code = self.section.kind == SectionKind::Code
            && size <= 8
            && (offset | size).is_multiple_of(4);
        let contents = RowContents {
            section: self.name.clone(),
            address: self
                .image
                .map_or(offset, |image| (image.addresses[self.index] + offset).0),
            size,
            words: (offset..offset + size)
                .step_by(4)
                .take_while(|_| is_code)
                .filter_map(|offset| self.word(offset))
                .collect(),
            source: self.section.line_at(offset).cloned(),
            aux_source: (is_code && size == 8)
                .then(|| self.section.line_at(offset + 4).cloned())
                .flatten(),
        };
        self.output.rows.push(Row {
            text,
            contents: Some(contents),
        });
        offset + size
    }

    /// Writes the labels from `offset` to `end`, and the relocations there that no syntax expresses.
    fn preface(&mut self, offset: u32, end: u64) {
        for line in self.labels.definitions(self.index, offset.into()..end) {
            self.output.line(line);
        }
        while let Some(entry) = self
            .relocations
            .first_entry()
            .filter(|entry| u64::from(*entry.key()) < end)
        {
            for relocation in entry.remove() {
                let (ahead, kind) = (relocation.offset - offset, relocation.kind.name);
                self.output.line(format!(
                    ".reloc . + {ahead}, R_COLOSSUS_{kind}, {}",
                    self.labels.expression(relocation)
                ));
            }
        }
    }

    fn word(&self, offset: u32) -> Option<u32> {
        Some(u32::from_le_bytes(
            *self.section.bytes.get(offset as usize..)?.first_chunk()?,
        ))
    }

    /// The instruction at `offset`, if the target has it, and whether it is half of a bundle.
    fn decode(&self, offset: u32) -> Option<(Instruction, bool)> {
        let word = self
            .word(offset)
            .filter(|_| self.section.kind == SectionKind::Code && offset.is_multiple_of(4))?;
        let instruction = Instruction::decode(word)
            .filter(|instruction| instruction.form().first_target() <= self.target)?;
        Some((instruction, code::is_co_issued(instruction, word)))
    }

    /// The kind of context at `offset`, if the instructions on both sides agree on it.
    fn mode_around(&self, offset: u32) -> Option<Mode> {
        let (before, after) = self
            .modes
            .split_at(self.modes.partition_point(|word| word.0 < offset));
        let mut sides = before
            .last()
            .into_iter()
            .chain(after.first())
            .map(|word| word.1);
        sides
            .next()
            .filter(|&first| sides.all(|other| other == first))
    }

    fn instruction(&self, offset: u32) -> Option<Item> {
        let (main, is_bundle) = self.decode(offset)?;
        if !is_bundle {
            return self.half(
                offset,
                main,
                code::required_mode(main).or_else(|| self.mode_around(offset)),
            );
        }
        let (aux, _) = self
            .decode(offset + 4)
            .filter(|&(aux, is_bundle)| is_bundle && code::can_pair(main, aux))?;
        let mode = Some(Mode::Worker);
        let (main, aux) = (
            self.half(offset, main, mode)?,
            self.half(offset + 4, aux, mode)?,
        );
        let text = format!("{{ {} ; {} }}", main.text, aux.text);
        Some(Item {
            text,
            size: 8,
            mode,
            relocated: [main.relocated, aux.relocated].concat(),
        })
    }

    /// One word as an instruction, if some spelling gives that word and its relocation.
    fn half(&self, offset: u32, instruction: Instruction, mode: Option<Mode>) -> Option<Item> {
        let mut relocations = self
            .relocations
            .range(offset..offset + 4)
            .flat_map(|(_, all)| all);
        let (named, relocated) = match (relocations.next(), relocations.next()) {
            (None, _) => {
                instruction.spelling()?;
                let csr = mode.and_then(|mode| code::csr(instruction, mode, self.target));
                (csr.or_else(|| self.branch_label(instruction)), Vec::new())
            }
            (Some(relocation), None) if relocation.offset == offset => {
                let operand = code::relocated_operand(instruction, relocation.kind)?;
                (
                    Some((operand, self.labels.expression(relocation))),
                    vec![offset],
                )
            }
            _ => return None,
        };
        let text = named.map_or_else(
            || instruction.to_string(),
            |(operand, name)| code::with_name(instruction, operand, &name),
        );
        Some(Item {
            text,
            size: 4,
            mode,
            relocated,
        })
    }

    /// The data word, if a `sendpicp` is before it.
    fn controls(&self, offset: u32) -> Option<Item> {
        let words = [self.word(offset.checked_sub(4)?)?, self.word(offset)?];
        let (text, data) = (data_word_text(words)?, self.data(offset));
        // A label or a relocation may cut it up.
        Some(match data.size {
            4 => Item::data(text, 4),
            _ => data,
        })
    }

    fn branch_label(&self, instruction: Instruction) -> Option<(usize, String)> {
        let (operand, address) = code::branch_target(instruction)?;
        Some((
            operand,
            self.labels.at(place_in(self.image?, address)?)?.to_owned(),
        ))
    }

    /// Data that is one relocated field.
    fn reference(&self, offset: u32) -> Option<Item> {
        let [relocation] = self.relocations.get(&offset)?[..] else {
            return None;
        };
        let (directive, suffix) = match relocation.kind {
            RelocationKind::ABS_8 => (".byte", ""),
            RelocationKind::ABS_16 => (".short", ""),
            RelocationKind::ABS_32 => (".long", ""),
            RelocationKind::ABS_64 => (".quad", ""),
            RelocationKind::RELATIVE_16_S2 => (".short", "@relative@16@s2"),
            RelocationKind::ABS_18_S2 => (".long", "@abs18@s2"),
            RelocationKind::ABS_19_S2 => (".long", "@abs19@s2"),
            RelocationKind::ABS_21 => (".long", "@abs@21"),
            _ => return None,
        };
        let size = relocation.kind.size;
        if self.section.bytes[offset as usize..][..size]
            .iter()
            .any(|&byte| byte != 0)
        {
            return None;
        }
        let value = self.labels.expression(relocation);
        let value = if !suffix.is_empty() && value.contains(' ') {
            format!("({value})")
        } else {
            value
        };
        Some(Item {
            relocated: vec![offset],
            ..Item::data(format!("{directive} {value}{suffix}"), size)
        })
    }

    /// Plain bytes, up to the next label or relocation.
    fn data(&self, offset: u32) -> Item {
        let relocation = self
            .relocations
            .range(offset + 1..)
            .next()
            .map(|(&next, _)| next);
        let stops = [relocation, self.labels.next_after(self.index, offset)]
            .into_iter()
            .flatten();
        let bytes = &self.section.bytes
            [offset as usize..stops.fold(self.section.bytes.len() as u32, u32::min) as usize];
        let is_code = self.section.kind == SectionKind::Code;
        let zeros = bytes
            .iter()
            .take_while(|&&byte| byte == 0 && !is_code)
            .count();
        if zeros == bytes.len() || zeros > SPELLED_ZEROS {
            let size = if zeros == bytes.len() {
                zeros
            } else {
                zeros & !3
            };
            return Item::data(format!(".zero {size}"), size);
        }
        if let Some(word) = self
            .word(offset)
            .filter(|_| offset.is_multiple_of(4) && bytes.len() >= 4)
        {
            let meaning = Instruction::decode(word)
                .filter(|_| is_code)
                .map(|instruction| format!(" /* {instruction} */"));
            return Item::data(
                format!(".long {word:#010x}{}", meaning.unwrap_or_default()),
                4,
            );
        }
        let bytes: Vec<_> = bytes
            .iter()
            .take(4 - offset as usize % 4)
            .map(|byte| format!("{byte:#04x}"))
            .collect();
        Item::data(format!(".byte {}", bytes.join(", ")), bytes.len())
    }
}
