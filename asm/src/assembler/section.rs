//! The sections being filled, and the directives that switch between them.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use foldhash::HashMap;
use ipu_isa::Form;

use super::Assembler;
use super::keyword::SectionChange;
use super::lexer::Kind;
use super::statement::Statement;
use super::subsection::Subsection;
use crate::limits;
use crate::object::{Section, SectionKind};
use crate::source::{LocationId, Outcome, Problem, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SectionId(pub(super) usize);

/// An address before linking.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) section: SectionId,
    pub(super) offset: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Instruction {
        form: &'static Form,
        is_bundled: bool,
    },
    Data,
}

/// What a statement put in a section, from `offset` on.
pub(super) struct Row {
    pub(super) offset: u32,
    pub(super) site: Site,
    pub(super) content: Content,
}

/// A section being filled.
pub(super) struct Draft {
    pub(super) section: Section,
    /// Data has rows only in a section for code.
    pub(super) rows: Vec<Row>,
    /// It is not for code, and has drawn the warning about instructions in it.
    pub(super) has_stray_code: bool,
    /// What its last `.loc` said.
    pub(super) location: Option<LocationId>,
    /// The number of the subsection that `section` and `rows` hold, and its offset.
    pub(super) subsection: u32,
    pub(super) start: u32,
    pub(super) parked: BTreeMap<u32, Subsection>,
}

pub(super) struct Sections {
    pub(super) drafts: Vec<Draft>,
    by_name: HashMap<String, SectionId>,
    /// The current section and the one before it, each with the number of a subsection.
    chosen: [(SectionId, u32); 2],
    stack: Vec<[(SectionId, u32); 2]>,
    /// The bytes in all of them.
    pub(super) size: usize,
}

impl Index<SectionId> for Sections {
    type Output = Draft;

    fn index(&self, id: SectionId) -> &Draft {
        &self.drafts[id.0]
    }
}

impl IndexMut<SectionId> for Sections {
    fn index_mut(&mut self, id: SectionId) -> &mut Draft {
        &mut self.drafts[id.0]
    }
}

impl Sections {
    /// Only `.text`, which is current.
    pub(super) fn new() -> Self {
        let (drafts, by_name, stack) = Default::default();
        let mut sections = Self {
            drafts,
            by_name,
            chosen: [(SectionId(0), 0); 2],
            stack,
            size: 0,
        };
        sections.create(".text", SectionKind::Code);
        sections
    }

    fn create(&mut self, name: &str, kind: SectionKind) -> SectionId {
        let id = SectionId(self.drafts.len());
        self.drafts.push(Draft {
            section: Section::new(name, kind),
            rows: Vec::new(),
            has_stray_code: false,
            location: None,
            subsection: 0,
            start: 0,
            parked: BTreeMap::new(),
        });
        self.by_name.insert(name.to_owned(), id);
        id
    }

    /// Makes a section current. `kind` is what its flags say, if it has any.
    pub(super) fn switch(&mut self, name: &str, kind: Option<SectionKind>, site: Site) -> Outcome {
        let id = match self.by_name.get(name) {
            Some(&id) => id,
            None if self.drafts.len() >= limits::SECTIONS => {
                return Err(Problem::error(
                    site,
                    format!("more than {} sections", limits::SECTIONS),
                )
                .fatal());
            }
            None => self.create(name, kind.unwrap_or_else(|| kind_of(name, "", false))),
        };
        self.chosen = [(id, 0), self.chosen[0]];
        if kind.is_some_and(|kind| kind != self[id].section.kind) {
            return Err(Problem::error(
                site,
                format!("`{name}` was first declared with other flags"),
            ));
        }
        Ok(())
    }

    pub(super) fn exists(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub(super) fn push(&mut self) {
        self.stack.push(self.chosen);
    }

    pub(super) fn pop(&mut self) -> bool {
        self.stack
            .pop()
            .map(|chosen| self.chosen = chosen)
            .is_some()
    }

    pub(super) fn current(&mut self) -> &mut Draft {
        &mut self.drafts[self.chosen[0].0.0]
    }

    /// Where the next byte goes.
    pub(super) fn place(&self) -> Place {
        let (section, _) = self.chosen[0];
        Place {
            section,
            offset: self[section].start + self[section].section.bytes.len() as u32,
        }
    }

    pub(super) fn emit(&mut self, bytes: &[u8], content: Content, site: Site) -> Outcome {
        self.grow(bytes.len(), bytes, content, site)?
            .extend_from_slice(bytes);
        Ok(())
    }

    /// Appends `count` copies of a pattern.
    pub(super) fn fill(&mut self, count: usize, pattern: &[u8], site: Site) -> Outcome {
        let size = count.saturating_mul(pattern.len());
        if size > 0 {
            self.grow(size, pattern, Content::Data, site)?
                .extend_from_slice(&pattern.repeat(count));
        }
        Ok(())
    }

    /// Leaves room for instructions that had errors.
    pub(super) fn skip_words(&mut self, count: usize) {
        let bytes = &mut self.current().section.bytes;
        bytes.resize(bytes.len() + 4 * count, 0);
    }

    /// Accounts for `size` more bytes, made up of those in `sample`.
    fn grow(
        &mut self,
        size: usize,
        sample: &[u8],
        content: Content,
        site: Site,
    ) -> Outcome<&mut Vec<u8>> {
        self.size = self.size.saturating_add(size);
        if self.size > limits::OBJECT_BYTES {
            let message = format!(
                "the sections come to over {} MiB",
                limits::OBJECT_BYTES >> 20
            );
            return Err(Problem::error(site, message)
                .help("a tile has less than 1 MiB of memory")
                .fatal());
        }
        let offset = self.place().offset;
        let Draft { section, rows, .. } = self.current();
        if section.kind == SectionKind::Zeroed && sample.iter().any(|&byte| byte != 0) {
            return Err(only_zeros(section, site));
        }
        let is_data = matches!(content, Content::Data);
        if !is_data
            || (section.kind == SectionKind::Code
                && rows.last().is_none_or(|last| last.site != site))
        {
            rows.push(Row {
                offset,
                site,
                content,
            });
        }
        Ok(&mut section.bytes)
    }
}

pub(super) fn only_zeros(section: &Section, site: Site) -> Problem {
    Problem::error(site, format!("`{}` can hold only zeros", section.name))
        .help("put this in `.data`")
}

/// What a section holds, by its flags together with those that its name implies.
fn kind_of(name: &str, flags: &str, is_nobits: bool) -> SectionKind {
    let is = |family: &str| {
        name.strip_prefix(family)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let is_loaded =
        flags.contains('a') || [".text", ".data", ".rodata", ".bss"].into_iter().any(is);
    if is(".text") || flags.contains('x') {
        SectionKind::Code
    } else if !is_loaded {
        SectionKind::Metadata
    } else if is(".bss") || is_nobits {
        SectionKind::Zeroed
    } else if is(".data") || flags.contains('w') {
        SectionKind::Data
    } else {
        SectionKind::ReadOnly
    }
}

impl Assembler<'_> {
    pub(super) fn change_section(
        &mut self,
        change: SectionChange,
        statement: &mut Statement,
    ) -> Outcome {
        let site = statement.head_site();
        let outcome = match change {
            SectionChange::Standard => self
                .sections
                .switch(&statement.head_text().to_ascii_lowercase(), None, site)
                .and_then(|()| self.subsection_number(statement))
                .map(|number| self.sections.chosen[0].1 = number),
            SectionChange::Subsection => self.subsection_number(statement).map(|number| {
                let current = self.sections.chosen[0];
                self.sections.chosen = [(current.0, number), current];
            }),
            SectionChange::Named => self.named_section(false, statement),
            SectionChange::Push => {
                self.sections.push();
                self.named_section(true, statement)
            }
            SectionChange::Pop if self.sections.pop() => Ok(()),
            SectionChange::Pop => Err(Problem::error(site, "`.popsection` has no `.pushsection`")),
            SectionChange::Previous => {
                self.sections.chosen.reverse();
                Ok(())
            }
        };
        self.resume_subsection();
        outcome
    }

    /// Has the next bytes go to the subsection that is chosen.
    pub(super) fn resume_subsection(&mut self) {
        let (section, number) = self.sections.chosen[0];
        let start = self.guesses.starts.get(&(section.0, number));
        self.sections[section].resume(number, start.copied().unwrap_or(0));
    }

    fn subsection_number(&mut self, statement: &mut Statement) -> Outcome<u32> {
        match statement.peek() {
            None => Ok(0),
            Some(_) => Ok(self.constant_in(statement, 0..=i32::MAX.into())? as u32),
        }
    }

    /// Reads `name[, "flags"[, @type[, ...]]]`. `.pushsection` may have a subsection after the name.
    fn named_section(&mut self, is_push: bool, statement: &mut Statement) -> Outcome {
        let name = section_name(statement)?;
        let mut number = 0;
        let is_number = statement
            .rest()
            .get(1)
            .is_some_and(|next| next.kind != Kind::String);
        if is_push && is_number && statement.eat(Kind::Comma) {
            number = self.subsection_number(statement)?;
        }
        let mut kind = None;
        if statement.eat(Kind::Comma) {
            let token = statement.expect(Kind::String, "the section's flags in quotes")?;
            let is_nobits = statement.eat(Kind::Comma) && section_type(statement)?;
            let flags = statement.spelling(token).trim_matches('"');
            if let Some(flag) = flags.chars().find(|&flag| !"awxoMSGTRe?".contains(flag)) {
                let problem =
                    statement.error(token.range(), format!("unknown section flag `{flag}`"));
                return Err(problem
                    .help("\"ax\" is for code, \"a\" for constants and \"aw\" for variables"));
            }
            kind = Some(kind_of(statement.slice(name.clone()), flags, is_nobits));
            // An entry size, a group or a linked section makes no difference to a tile image.
            if statement.peek() == Some(Kind::Comma) {
                statement.advance(statement.rest().len());
            }
        }
        self.sections
            .switch(statement.slice(name.clone()), kind, statement.site(name))?;
        self.sections.chosen[0].1 = number;
        Ok(())
    }
}

/// A string, or any tokens that touch.
fn section_name(statement: &mut Statement) -> Outcome<std::ops::Range<usize>> {
    if matches!(
        statement.peek(),
        None | Some(Kind::String | Kind::Comma | Kind::Backslash)
    ) {
        return statement.name("the name of a section");
    }
    let pairs = statement.rest().windows(2);
    let more = pairs.take_while(|pair| {
        pair[0].end == pair[1].start && !matches!(pair[1].kind, Kind::Comma | Kind::Backslash)
    });
    Ok(statement.next_tokens(1 + more.count()))
}

/// Reads a section's type, and returns whether it is `@nobits`.
fn section_type(statement: &mut Statement) -> Outcome<bool> {
    let range = statement.tag("the section's type")?;
    match statement.slice(range.clone()) {
        "nobits" => Ok(true),
        "progbits" | "note" | "init_array" | "fini_array" | "preinit_array" => Ok(false),
        other => {
            let problem = statement.error(range.clone(), format!("unknown section type `{other}`"));
            Err(problem.help("the usual types are `@progbits` and `@nobits`"))
        }
    }
}
