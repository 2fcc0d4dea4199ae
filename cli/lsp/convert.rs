//! Our results as the protocol's types.

use ipu_asm::{DefinitionKind, Severity};
use ipu_devtools::editor::{self, CompletionKind};
use lsp_types::{
    CompletionItem, CompletionItemKind, Diagnostic, DiagnosticRelatedInformation,
    DiagnosticSeverity, Hover, HoverContents, InlayHint, Location, MarkupContent, MarkupKind,
    Position, Range, TextEdit,
};

use super::uri;

pub(super) fn from_position(Position { line, character }: Position) -> editor::Position {
    editor::Position {
        line,
        column: character,
    }
}

fn position(at: editor::Position) -> Position {
    Position::new(at.line, at.column)
}

fn range(range: std::ops::Range<editor::Position>) -> Range {
    Range::new(position(range.start), position(range.end))
}

pub(super) fn location(location: editor::Location) -> Option<Location> {
    Some(Location::new(
        uri::from_path(&location.path)?,
        range(location.range),
    ))
}

pub(super) fn diagnostic(problem: editor::Problem) -> Diagnostic {
    let related = Vec::from_iter(problem.related.into_iter().filter_map(|(at, message)| {
        let location = location(at)?;
        Some(DiagnosticRelatedInformation { location, message })
    }));
    Diagnostic {
        range: range(problem.range),
        severity: Some(match problem.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            _ => DiagnosticSeverity::HINT,
        }),
        source: Some("ipu".into()),
        message: problem.message,
        related_information: (!related.is_empty()).then_some(related),
        ..Default::default()
    }
}

pub(super) fn hover(hover: editor::Hover) -> Hover {
    Hover {
        contents: HoverContents::Markup(MarkupContent {
            kind: MarkupKind::Markdown,
            value: hover.markdown,
        }),
        range: Some(range(hover.range)),
    }
}

pub(super) fn completions(completions: editor::Completions) -> Vec<CompletionItem> {
    let typed = range(completions.range);
    let item = |it: editor::Completion| CompletionItem {
        kind: Some(match it.kind {
            CompletionKind::Instruction => CompletionItemKind::OPERATOR,
            CompletionKind::Directive => CompletionItemKind::KEYWORD,
            CompletionKind::Register => CompletionItemKind::VARIABLE,
            CompletionKind::Defined(DefinitionKind::Macro) => CompletionItemKind::FUNCTION,
            CompletionKind::Defined(DefinitionKind::Label) => CompletionItemKind::REFERENCE,
            CompletionKind::Defined(DefinitionKind::Define | DefinitionKind::Set) => {
                CompletionItemKind::CONSTANT
            }
            CompletionKind::Key => CompletionItemKind::PROPERTY,
        }),
        text_edit: Some(TextEdit::new(typed, it.word.clone()).into()),
        label: it.word,
        detail: it.detail,
        ..Default::default()
    };
    completions.items.into_iter().map(item).collect()
}

pub(super) fn hint(hint: editor::Hint) -> InlayHint {
    InlayHint {
        position: position(hint.at),
        label: hint.label.into(),
        tooltip: hint.details.map(Into::into),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        data: None,
    }
}
