//! Rewrites the tokens that only Graphcore's compiler takes. Every line keeps its number.

use std::ops::Range;

use ipu_isa::{Register, RegisterFile, RegisterGroup};

use super::tokens::{Kind, Token, enclosed, marker, outermost, split, starts, string, tokens};
use crate::back::BUILT_IN;

/// A constraint becomes a static member with this prefix and its index.
pub const CONSTRAINT: &str = "__ipu_constraint_";
/// The annotation of a function with `target("supervisor")`.
pub const SUPERVISOR: &str = "ipu supervisor";
/// The annotation of a function with `colossus_vertex`.
pub const WORKER_ENTRY: &str = "ipu worker entry";
/// The annotation of a function that only workers run.
pub const WORKER: &str = "ipu worker";

/// What the text is for.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    /// Describing the file.
    Survey,
    /// Making code.
    Code {
        optimize: bool,
        /// Whether `template class ...;` stays. Clang would optimise every such instance.
        keeps_instances: bool,
    },
}

/// Text for stock clang.
pub struct Rewritten {
    pub text: String,
    /// The text of each `[[poplar::constraint]]`.
    pub constraints: Vec<String>,
}

struct Rewriter<'a> {
    text: &'a str,
    purpose: Purpose,
    edits: Vec<(Range<usize>, String)>,
    constraints: Vec<String>,
}

pub fn rewrite(text: &str, mut purpose: Purpose) -> Rewritten {
    let (directives, code): (Vec<_>, Vec<_>) =
        tokens(text).partition(|it| it.kind == Kind::Directive);
    // After `extern template`, only the explicit instance defines the members.
    if let Purpose::Code {
        keeps_instances, ..
    } = &mut purpose
    {
        *keeps_instances |= code
            .windows(2)
            .any(|pair| starts(pair, &["extern", "template"]));
    }
    let mut rewriter = Rewriter {
        text,
        purpose,
        edits: Vec::new(),
        constraints: Vec::new(),
    };
    for (index, token) in code.iter().enumerate() {
        let (before, rest) = (&code[..index], &code[index + 1..]);
        match token.text {
            "asm" | "__asm" | "__asm__" => rewriter.asm(before, rest),
            "__attribute__" if starts(rest, &["(", "("]) => rewriter.attributes(&rest[1..]),
            "[" if starts(rest, &["["]) => rewriter.attributes(rest),
            "isExternalCodelet" if starts(rest, &["="]) => rewriter.external(before),
            "template" => rewriter.instance(before, &code[index..]),
            _ => {}
        }
    }
    if let Purpose::Code {
        optimize: false, ..
    } = purpose
    {
        rewriter.optimize_only_our_headers(&directives);
    }
    rewriter.finish()
}

impl Rewriter<'_> {
    /// Puts `text` in the place of the tokens, and keeps the columns after them if it fits.
    fn replace(&mut self, tokens: &[Token], mut text: &str) {
        for token in tokens {
            let width = token.text.len();
            self.edits.push((
                token.range(),
                format!("{:width$}", std::mem::take(&mut text)),
            ));
        }
    }

    /// Gives ARM's names to clobbers, and to the register of a variable.
    fn asm(&mut self, before: &[Token], rest: &[Token]) {
        let qualifiers = rest.iter().take_while(|it| it.kind == Kind::Name).count();
        let inside = enclosed(&rest[qualifiers..]).0;
        let mut declaration = before
            .iter()
            .rev()
            .take_while(|it| ![";", "{", "}"].contains(&it.text));
        if declaration.any(|it| it.text == "register") {
            if let Some(name) = registers(inside).and_then(arm_name) {
                self.replace(inside, &name);
            }
            return;
        }
        let mut colons = 0;
        let sections = outermost(inside, false).filter(|it| it.1.starts_with(':'));
        let mut sections = sections.skip_while(|it| {
            colons += it.1.len();
            colons < 3
        });
        let Some((colon, _)) = sections.next() else {
            return;
        };
        let end = sections.next().map_or(inside.len(), |it| it.0);
        for clobber in split(&inside[colon + 1..end], ",", false) {
            if let Some(group) = registers(clobber) {
                let names = group.registers().filter_map(|it| arm_name(it.into()));
                self.replace(clobber, &Vec::from_iter(names).join(","));
            }
        }
    }

    /// Handles the list that `tokens` open.
    fn attributes(&mut self, tokens: &[Token]) {
        let (list, after) = enclosed(tokens);
        for whole in split(list, ",", false) {
            let is_scoped = whole.get(1).is_some_and(|it| it.text == "::");
            let Some((name, rest)) = whole[if is_scoped { 2 } else { 0 }..].split_first() else {
                continue;
            };
            let arguments = enclosed(rest).0;
            let annotation = match (name.text.trim_matches('_'), string(arguments).as_deref()) {
                ("constraint", _) if whole[0].text == "poplar" => {
                    self.constrain(arguments, after.get(1..).unwrap_or_default());
                    None
                }
                ("target", Some("worker")) => Some(WORKER),
                ("target", Some("supervisor")) => Some(SUPERVISOR),
                ("colossus_vertex", _) if is_scoped || tokens[0].text == "(" => Some(WORKER_ENTRY),
                _ => continue,
            };
            // An annotation would keep a function's body after all its calls are inlined.
            let scope = if is_scoped { "clang::" } else { "" };
            let text = annotation.filter(|_| matches!(self.purpose, Purpose::Survey));
            self.replace(
                whole,
                &text
                    .map(|it| format!("{scope}annotate(\"{it}\")"))
                    .unwrap_or_default(),
            );
        }
    }

    /// Marks the class whose head goes on in `head`.
    fn constrain(&mut self, arguments: &[Token], head: &[Token]) {
        let Some((body, "{")) = outermost(head, false).find(|it| ["{", ";"].contains(&it.1)) else {
            return;
        };
        for text in split(arguments, ",", false).into_iter().filter_map(string) {
            let member = format!("static const int {CONSTRAINT}{}=0;", self.constraints.len());
            let end = head[body].range().end;
            self.edits.push((end..end, member));
            self.constraints.push(text);
        }
    }

    /// In a template, only a member that is `const` and not inline has its value described.
    fn external(&mut self, before: &[Token]) {
        let is_survey = matches!(self.purpose, Purpose::Survey);
        let specifiers = before.iter().rev().take_while(|it| it.kind == Kind::Name);
        for &token in specifiers.filter(|_| is_survey) {
            match token.text {
                "constexpr" => self.replace(&[token], "const"),
                "inline" => self.replace(&[token], ""),
                _ => {}
            }
        }
    }

    fn instance(&mut self, before: &[Token], tokens: &[Token]) {
        let is_class =
            starts(tokens, &["template", "class"]) || starts(tokens, &["template", "struct"]);
        let is_first = before
            .last()
            .is_none_or(|it| [";", "{", "}"].contains(&it.text));
        if let Purpose::Code {
            keeps_instances: false,
            ..
        } = self.purpose
            && is_class
            && is_first
            && let Some(end) = tokens.iter().position(|it| it.text == ";")
        {
            self.replace(&tokens[..end], "");
        }
    }

    /// Our builtins still need their constant operands, and field accessors have no line to show.
    fn optimize_only_our_headers(&mut self, directives: &[Token]) {
        let mut was_ours = true;
        for directive in directives {
            let Some((_, file)) = marker(directive.text) else {
                continue;
            };
            let is_ours = file.starts_with(BUILT_IN.trim_end_matches('/'));
            if std::mem::replace(&mut was_ours, is_ours) != is_ours {
                let state = if is_ours { "on" } else { "off" };
                let pragma = format!("#pragma clang optimize {state}\n");
                self.edits.push((directive.start..directive.start, pragma));
            }
        }
    }

    fn finish(mut self) -> Rewritten {
        self.edits.sort_by_key(|edit| edit.0.start);
        let (mut text, mut done) = (String::with_capacity(self.text.len()), 0);
        for (range, replacement) in self.edits {
            if range.start >= done {
                text += &self.text[done..range.start];
                text += &replacement;
                done = range.end;
            }
        }
        Rewritten {
            text: text + &self.text[done..],
            constraints: self.constraints,
        }
    }
}

fn registers(tokens: &[Token]) -> Option<RegisterGroup> {
    let name = string(tokens)?;
    RegisterGroup::from_name(name.strip_prefix('$').unwrap_or(&name))
}

/// `$m0` to `$m15` stand as `s0` to `s15`, and `$a0` to `$a15` as `s16` to `s31`.
fn arm_name(group: RegisterGroup) -> Option<String> {
    let first: Register = group.first();
    let single = first.number()
        + if first.file() == RegisterFile::Aux {
            16
        } else {
            0
        };
    let letter = ["s", "d", "q"].get(group.count().ilog2() as usize)?;
    Some(format!("\"{letter}{}\"", single / group.count()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: Purpose = Purpose::Code {
        optimize: true,
        keeps_instances: false,
    };

    fn bare(text: &str, purpose: Purpose) -> String {
        rewrite(text, purpose).text.replace(' ', "")
    }

    #[test]
    fn only_clobbers_and_register_variables_get_arm_names() {
        let cases = [
            (
                r#"asm volatile("$m1":::"$a0:1","memory","$" "lr");"#,
                r#"asmvolatile("$m1":::"s16","s17","memory","s10");"#,
            ),
            (
                r#"asm("":"=r"(a?b:n::c)::"m2");"#,
                r#"asm("":"=r"(a?b:n::c)::"s2");"#,
            ),
            (
                r#"register float2 x asm("$a2:3");"#,
                r#"registerfloat2xasm("d9");"#,
            ),
            (
                r#"int f() asm("m1"); auto s = R"x(asm(:::"$m1"))x";"#,
                r#"intf()asm("m1");autos=R"x(asm(:::"$m1"))x";"#,
            ),
        ];
        for (source, expected) in cases {
            assert_eq!(bare(source, CODE), expected);
        }
    }

    #[test]
    fn attributes_are_annotations_only_in_the_survey() {
        let source =
            "__attribute__((noinline,target(\n\"supervisor\"))) void f(){target(\"worker\");}";
        assert_eq!(
            bare(source, CODE),
            "__attribute__((noinline,\n))voidf(){target(\"worker\");}"
        );
        assert!(bare(source, Purpose::Survey).contains("noinline,annotate(\"ipusupervisor\")\n))"));
    }

    #[test]
    fn instances_stay_if_nothing_else_would_make_them() {
        assert_eq!(bare("template class A<1>;", CODE), ";");
        let source = "extern template class A<1>; template class A<1>;";
        assert_eq!(rewrite(source, CODE).text, source);
    }

    proptest::proptest! {
        #[test]
        fn any_tokens_keep_their_lines(source in r#"(asm|register |__attribute__|template |class |namespace |poplar::constraint|target|a |R"|"\$m1"|é|[(){}<>\[\]:;,="'\n]){0,40}"#) {
            let lines = |text: &str| text.matches('\n').count();
            proptest::prop_assert_eq!(lines(&rewrite(&source, Purpose::Survey).text), lines(&source));
            crate::front::outline::templates(&source);
        }
    }
}
