//! The requests and notifications of a running server.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use ipu_devtools::editor::{Position, Workspace};
use ipu_isa::Target;
use lsp_server::{ErrorCode, Notification, Request};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
    DidSaveTextDocument, Notification as _, PublishDiagnostics,
};
use lsp_types::request::{
    Completion, GotoDefinition, HoverRequest, InlayHintRefreshRequest, InlayHintRequest,
    Request as _,
};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    InitializeParams, InlayHintParams, PublishDiagnosticsParams, TextDocumentPositionParams, Uri,
};
use serde_json::{Value, json};

use super::server::{Fault, notify, parse, send};
use super::{convert, setup, uri};

/// An open file, as the client knows it.
struct Document {
    uri: Uri,
    version: i32,
    /// The version whose diagnostics were last sent.
    published: Option<i32>,
}

pub(super) struct Session {
    workspace: Workspace,
    documents: HashMap<PathBuf, Document>,
    /// The files whose diagnostics are due, with the one that was last edited first.
    due: VecDeque<PathBuf>,
    can_refresh_hints: bool,
    requests_sent: i32,
}

impl Session {
    pub(super) fn new(params: &InitializeParams, target: Target) -> Self {
        let workspace = params.capabilities.workspace.as_ref();
        let refresh = workspace.and_then(|it| it.inlay_hint.as_ref()?.refresh_support);
        Self {
            workspace: Workspace::new(setup::settings(params, target)),
            documents: HashMap::new(),
            due: VecDeque::new(),
            can_refresh_hints: refresh == Some(true),
            requests_sent: 0,
        }
    }

    pub(super) fn answer(
        &mut self,
        Request { method, params, .. }: Request,
    ) -> Result<Value, Fault> {
        Ok(match &*method {
            HoverRequest::METHOD => json!(self.at(params, Workspace::hover)?.map(convert::hover)),
            GotoDefinition::METHOD => json!(
                self.at(params, Workspace::definition)?
                    .and_then(convert::location)
            ),
            Completion::METHOD => json!(
                self.at(params, Workspace::completions)?
                    .map(convert::completions)
            ),
            InlayHintRequest::METHOD => {
                let InlayHintParams {
                    text_document,
                    range,
                    ..
                } = parse(params)?;
                let hints =
                    uri::to_path(&text_document.uri).map(|path| self.workspace.hints(&path));
                let hints = hints
                    .into_iter()
                    .flatten()
                    .filter(|it| (range.start.line..=range.end.line).contains(&it.at.line));
                json!(Vec::from_iter(hints.map(convert::hint)))
            }
            _ => {
                return Err((
                    ErrorCode::MethodNotFound,
                    format!("ipu lsp does not serve the request `{method}`"),
                ));
            }
        })
    }

    /// Asks about the position that a request names.
    fn at<T>(
        &mut self,
        params: Value,
        ask: fn(&mut Workspace, &Path, Position) -> Option<T>,
    ) -> Result<Option<T>, Fault> {
        let TextDocumentPositionParams {
            text_document,
            position,
        } = parse(params)?;
        let path = uri::to_path(&text_document.uri);
        Ok(path.and_then(|path| ask(&mut self.workspace, &path, convert::from_position(position))))
    }

    pub(super) fn note(
        &mut self,
        Notification { method, params }: Notification,
    ) -> Result<(), Fault> {
        match &*method {
            DidOpenTextDocument::METHOD => self.open(parse(params)?),
            DidChangeTextDocument::METHOD => self.change(parse(params)?),
            DidCloseTextDocument::METHOD => self.close(parse(params)?),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => self.workspace.reload(),
            _ => {}
        }
        for path in self.workspace.outdated() {
            if !self.due.iter().any(|it| it == path) {
                self.due.push_back(path.to_owned());
            }
        }
        Ok(())
    }

    fn open(
        &mut self,
        DidOpenTextDocumentParams {
            text_document: item,
        }: DidOpenTextDocumentParams,
    ) {
        if let Some(path) = uri::to_path(&item.uri) {
            self.workspace.open(&path, item.text);
            self.put_first(&path);
            let (uri, version, published) = (item.uri, item.version, None);
            self.documents.insert(
                path,
                Document {
                    uri,
                    version,
                    published,
                },
            );
        }
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        if let Some(path) = uri::to_path(&params.text_document.uri)
            && let Some(document) = self.documents.get_mut(&path)
        {
            document.version = params.text_document.version;
            for change in params.content_changes {
                let range = change
                    .range
                    .map(|it| convert::from_position(it.start)..convert::from_position(it.end));
                self.workspace.edit(&path, range, &change.text);
            }
            self.put_first(&path);
        }
    }

    fn close(&mut self, params: DidCloseTextDocumentParams) {
        if let Some(path) = uri::to_path(&params.text_document.uri)
            && let Some(document) = self.documents.remove(&path)
        {
            self.workspace.close(&path);
            notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                document.uri,
                Vec::new(),
                None,
            ));
        }
    }

    fn put_first(&mut self, path: &Path) {
        self.due.retain(|it| it != path);
        self.due.push_front(path.to_owned());
    }

    pub(super) fn next_to_publish(&mut self) -> Option<PathBuf> {
        self.due.pop_front()
    }

    pub(super) fn publish(&mut self, path: &Path) {
        let Some(document) = self.documents.get_mut(path) else {
            return;
        };
        let diagnostics = self
            .workspace
            .problems(path)
            .into_iter()
            .map(convert::diagnostic);
        let version = Some(document.version);
        notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
            document.uri.clone(),
            diagnostics.collect(),
            version,
        ));
        // The client asks for hints again after an edit, but cannot know what another file has changed.
        if std::mem::replace(&mut document.published, version) == version && self.can_refresh_hints
        {
            self.requests_sent += 1;
            send(Request::new(
                self.requests_sent.into(),
                InlayHintRefreshRequest::METHOD.into(),
                (),
            ));
        }
    }
}
