//! What the two sides tell each other in `initialize`.

use std::path::PathBuf;

use ipu_devtools::editor::Settings;
use ipu_isa::Target;
use lsp_types::{
    CompletionOptions, InitializeParams, InitializeResult, OneOf, ServerCapabilities, ServerInfo,
    TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde::Deserialize;

use super::server::warn;
use super::uri;

pub(super) fn capabilities() -> InitializeResult {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::INCREMENTAL),
        save: Some(true.into()),
        ..Default::default()
    };
    InitializeResult {
        capabilities: ServerCapabilities {
            text_document_sync: Some(sync.into()),
            hover_provider: Some(true.into()),
            definition_provider: Some(OneOf::Left(true)),
            completion_provider: Some(CompletionOptions {
                trigger_characters: Some(vec!["$".into(), ".".into()]),
                ..Default::default()
            }),
            inlay_hint_provider: Some(OneOf::Left(true)),
            ..Default::default()
        },
        server_info: Some(ServerInfo {
            name: "ipu".into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }),
    }
}

/// The initialization options.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Given {
    includes: Vec<PathBuf>,
    defines: Vec<String>,
    target: Option<String>,
}

/// Options that are wrong draw a warning, and the server does without them.
pub(super) fn settings(params: &InitializeParams, target: Target) -> Settings {
    #[expect(deprecated, reason = "some clients give no folders")]
    let root = params
        .root_uri
        .iter()
        .filter(|_| params.workspace_folders.is_none());
    let folders = params.workspace_folders.iter().flatten().map(|it| &it.uri);
    let roots = Vec::from_iter(folders.chain(root).filter_map(uri::to_path));
    let options = params.initialization_options.as_ref();
    let given = options.and_then(|it| usable("the initialization options", Given::deserialize(it)));
    let Given {
        includes,
        mut defines,
        target: name,
    } = given.unwrap_or_default();
    defines.retain(|it| usable(&format!("the define `{it}`"), ipu_asm::check_define(it)).is_some());
    let base = roots
        .first()
        .cloned()
        .or_else(|| std::env::current_dir().ok())
        .unwrap_or_default();
    Settings {
        includes: Vec::from_iter(includes.iter().map(|it| base.join(it))),
        defines,
        target: name
            .and_then(|it| usable("`target`", it.parse()))
            .unwrap_or(target),
        roots,
    }
}

fn usable<T>(what: &str, outcome: Result<T, impl std::fmt::Display>) -> Option<T> {
    outcome
        .map_err(|error| warn(format!("ipu lsp ignores {what}: {error}")))
        .ok()
}
