//! Carries out directives, and defines and describes symbols.

use std::ops::Range;

use super::Assembler;
use super::keyword::{Data, Directive, Padding};
use super::lexer::Kind;
use super::statement::Statement;
use super::symbols::Definition;
use super::value::{SymbolId, Value};
use crate::literal;
use crate::object::{Binding, SymbolKind};
use crate::source::{Outcome, Problem, Site};

impl Assembler<'_> {
    pub(super) fn directive(&mut self, directive: Directive, statement: &mut Statement) -> Outcome {
        if let (Directive::Data(_) | Directive::Section(_), Some(bundle)) =
            (directive, &self.bundle)
        {
            let message = format!("`{}` cannot be in a bundle", statement.head_text());
            return Err(Problem::error(statement.head_site(), message)
                .note(bundle.site, "the bundle starts here"));
        }
        match directive {
            Directive::Conditional(branch) => return self.conditional(branch, statement),
            Directive::Expansion(directive) => {
                return self.expansion_directive(directive, statement);
            }
            Directive::Data(data) => self.data(data, statement)?,
            Directive::Section(change) => self.change_section(change, statement)?,
            Directive::Mode(mode) => self.mode = mode,
            Directive::Switch(switch, is_on) => self.switches.set(switch, is_on),
            Directive::Set | Directive::SetOnce => {
                let name = statement.name("the name of a symbol")?;
                statement.expect(Kind::Comma, "a comma")?;
                self.assign(name, directive == Directive::Set, statement)?;
            }
            Directive::Bind(binding) => self.bind(binding, statement)?,
            Directive::WeakReference => self.weak_reference(statement)?,
            Directive::Mention => {
                statement.list(|statement| statement.name("the name of a symbol").map(drop))?
            }
            Directive::Type => {
                let id = self.symbol(statement)?;
                statement.eat(Kind::Comma);
                self.symbols[id].kind = symbol_kind(statement)?;
            }
            Directive::Size => {
                let id = self.symbol(statement)?;
                statement.expect(Kind::Comma, "a comma")?;
                let mark = statement.mark();
                let size = self.expression(statement)?;
                self.symbols
                    .sizes
                    .push((id, size, statement.site(statement.since(mark))));
            }
            Directive::Common(binding) => self.common(binding, statement)?,
            Directive::Error => return Err(message(statement)?),
            Directive::Warning => self.report.add(message(statement)?.warning()),
            Directive::End => self.input.close(),
            // Line information that is faulty costs only the lines.
            Directive::File => return self.number_file(statement).map_err(Problem::warning),
            Directive::Location => return self.locate(statement).map_err(Problem::warning),
            Directive::Ignored => return Ok(()),
        }
        statement.expect_end()
    }

    fn symbol(&mut self, statement: &mut Statement) -> Outcome<SymbolId> {
        let name = statement.name("the name of a symbol")?;
        Ok(self.symbols.named(statement.slice(name)))
    }

    /// `name:` or `name = value`.
    pub(super) fn definition(&mut self, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        if statement.head().kind == Kind::Number && statement.peek() == Some(Kind::Colon) {
            let malformed =
                |_| Problem::error(site, "a label that starts with a digit must be an integer");
            let id = self
                .symbols
                .reach(literal::integer(statement.head_text()).map_err(malformed)?);
            return self.label(id, site);
        }
        if statement.head_text() == "." && statement.eat(Kind::Assign) {
            return self.directive(Directive::Data(Data::Padding(Padding::Org)), statement);
        }
        statement.rewind();
        let name = statement.name("the name of a symbol")?;
        if statement.eat(Kind::Assign) {
            self.assign(name, true, statement)?;
            return statement.expect_end();
        }
        let id = self.definable(name, statement)?;
        self.label(id, site)
    }

    fn definable(&mut self, name: Range<usize>, statement: &Statement) -> Outcome<SymbolId> {
        match statement.slice(name.clone()) {
            "." => Err(statement
                .error(name, "`.` cannot be defined")
                .help("`.org` moves it forward")),
            text => Ok(self.symbols.named(text)),
        }
    }

    fn label(&mut self, id: SymbolId, site: Site) -> Outcome {
        self.check_new(id, site)?;
        self.symbols[id].definition = Definition::At(self.sections.place());
        self.symbols[id].site = Some(site);
        Ok(())
    }

    fn check_new(&self, id: SymbolId, site: Site) -> Outcome {
        let Some(earlier) = self.symbols[id].site else {
            return Ok(());
        };
        let problem = Problem::error(
            site,
            format!("`{}` is already defined", self.symbols.spelling(id)),
        );
        Err(match earlier.origin.span == site.origin.span {
            true => problem.help("this line is assembled more than once; use a numeric label, or put `\\@` in the name"),
            false => problem.note(earlier, "the earlier definition is here"),
        })
    }

    fn assign(
        &mut self,
        name: Range<usize>,
        may_repeat: bool,
        statement: &mut Statement,
    ) -> Outcome {
        let site = statement.site(name.clone());
        let id = self.definable(name, statement)?;
        let read = self
            .immediate(statement)
            .and_then(|(value, variant)| match variant {
                Some(_) => Err(Problem::error(
                    site,
                    "a relocation suffix belongs where the symbol is used",
                )),
                None => Ok(value),
            });
        // A faulty value still defines the name, so that its uses draw no errors of their own.
        let latest = read.as_ref().map_or(Value::Number(1), |&value| value);
        if !(may_repeat && matches!(self.symbols[id].definition, Definition::Set(_))) {
            self.check_new(id, site)?;
        }
        self.symbols.set(id, latest, site);
        read.map(drop)
    }

    /// `.weakref alias, target`. The target is weak if it is only used through the alias.
    fn weak_reference(&mut self, statement: &mut Statement) -> Outcome {
        let name = statement.name("the name of a symbol")?;
        let (site, alias) = (
            statement.site(name.clone()),
            self.definable(name, statement)?,
        );
        statement.expect(Kind::Comma, "a comma")?;
        let target = self.symbol(statement)?;
        self.check_new(alias, site)?;
        self.symbols.set(alias, Value::Offset(target, 0), site);
        self.symbols[alias].is_private = true;
        self.symbols[target].has_weak_alias = true;
        Ok(())
    }

    fn bind(&mut self, binding: Binding, statement: &mut Statement) -> Outcome {
        statement.list(|statement| {
            // Published code has `.globl name, @function`, meaning `.type`.
            if statement.peek() == Some(Kind::At) {
                return symbol_kind(statement).map(drop);
            }
            let id = self.symbol(statement)?;
            let symbol = &mut self.symbols[id];
            if (symbol.binding, binding) != (Some(Binding::Weak), Binding::Global) {
                symbol.binding = Some(binding);
            }
            Ok(())
        })
    }

    /// `.comm name, size[, alignment]` or `.lcomm`: zeroed room in a section of its own.
    fn common(&mut self, binding: Binding, statement: &mut Statement) -> Outcome {
        let name = statement.name("the name of a symbol")?;
        let (id, site) = (
            self.definable(name.clone(), statement)?,
            statement.site(name.clone()),
        );
        statement.expect(Kind::Comma, "a comma")?;
        let size = self.count(statement)?;
        let alignment = if statement.eat(Kind::Comma) {
            self.alignment(statement)?
        } else {
            4
        };
        self.sections.push();
        let outcome = self
            .sections
            .switch(&format!(".bss.{}", statement.slice(name)), None, site)
            .and_then(|()| {
                self.resume_subsection();
                self.align(alignment, &[0], None, site)?;
                self.label(id, site)?;
                self.sections.fill(size, &[0], site)
            });
        self.sections.pop();
        self.resume_subsection();
        self.symbols[id].is_common =
            binding == Binding::Weak && self.symbols[id].binding != Some(Binding::Local);
        self.symbols[id].binding.get_or_insert(binding);
        self.symbols[id].kind = SymbolKind::Object;
        outcome.map(|()| {
            self.symbols
                .sizes
                .push((id, Value::Number(size as i64), site))
        })
    }
}

fn symbol_kind(statement: &mut Statement) -> Outcome<SymbolKind> {
    let range = statement.tag("the symbol's type")?;
    match statement.slice(range.clone()) {
        "function" | "STT_FUNC" => Ok(SymbolKind::Function),
        "object" | "STT_OBJECT" | "common" | "STT_COMMON" | "gnu_unique_object" => {
            Ok(SymbolKind::Object)
        }
        "notype" | "STT_NOTYPE" => Ok(SymbolKind::Unspecified),
        other => {
            let problem = statement.error(range.clone(), format!("unknown symbol type `{other}`"));
            Err(problem.help("the types are `@function`, `@object` and `@notype`"))
        }
    }
}

/// What `.error` or `.warning` has to say.
fn message(statement: &mut Statement) -> Outcome<Problem> {
    let text = match statement.peek() {
        None => format!("`{}` was reached", statement.head_text()),
        Some(_) => {
            let token = statement.expect(Kind::String, "a message in quotes")?;
            statement.slice(token.start + 1..token.end - 1).to_owned()
        }
    };
    Ok(Problem::error(statement.head_site(), text))
}
