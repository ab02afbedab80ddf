//! Takes each message of the protocol to the part that deals with it.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::mpsc::Sender;
use std::time::Instant;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    Diagnostic, DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams,
    DidSaveTextDocumentParams, PublishDiagnosticsNotification, PublishDiagnosticsParams,
    RenameParams, TextDocumentPositionParams,
};
use serde::Deserialize;
use serde_json::{Value, from_value, json};
use url::Url;

use super::authoring::{Authoring, Kind, Spot};
use super::documents::{Document, Documents};
use super::events::{self, Events, Report};
use super::{Input, surviving, transport};
use crate::context::Context;

pub struct Server<'c> {
    pub stage: Stage,
    context: &'c Context,
    documents: Documents,
    events: Events,
    /// The open files whose diagnostics may be out of date, the one being edited first.
    stale: VecDeque<Url>,
    published: BTreeMap<Url, Vec<Diagnostic>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Starting,
    Serving,
    ShutDown,
    Exited { is_orderly: bool },
}

/// Why a request is not answered.
struct Refusal(ErrorCode, String);

impl From<serde_json::Error> for Refusal {
    fn from(error: serde_json::Error) -> Self {
        Self(ErrorCode::InvalidParams, error.to_string())
    }
}

impl<'c> Server<'c> {
    pub fn new(context: &'c Context, reports: Sender<Input>) -> Self {
        Self {
            stage: Stage::Starting,
            context,
            documents: Documents::default(),
            events: Events::new(reports),
            stale: VecDeque::new(),
            published: BTreeMap::new(),
        }
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Request(Request { id, method, params }) => {
                let crashed = || Err(Refusal(ErrorCode::InternalError, "nav crashed".to_owned()));
                let answer = surviving(|| self.answer(&method, params)).unwrap_or_else(crashed);
                transport::send(match answer {
                    Ok(result) => Response::new_ok(id, result),
                    Err(Refusal(code, why)) => Response::new_err(id, code as i32, why),
                });
            }
            Message::Notification(Notification { method, .. }) if method == "exit" => {
                self.stage = Stage::Exited { is_orderly: self.stage == Stage::ShutDown };
            }
            Message::Notification(Notification { method, params }) => {
                if self.stage == Stage::Serving
                    && let Err(error) = self.hear(&method, params)
                {
                    transport::log(&format!("`{method}` is ignored: {error}"));
                }
            }
            Message::Response(_) => {}
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Result<Value, Refusal> {
        let refuse = |code, why: &str| Err(Refusal(code, why.to_owned()));
        match (self.stage, method) {
            (Stage::Starting, "initialize") => Ok(self.initialize(&params)),
            (Stage::Starting, _) => {
                refuse(ErrorCode::ServerNotInitialized, "send `initialize` first")
            }
            (Stage::Serving, "initialize") => {
                refuse(ErrorCode::InvalidRequest, "already initialized")
            }
            (Stage::Serving, "shutdown") => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (Stage::Serving, _) => self.assist(method, params),
            _ => refuse(ErrorCode::InvalidRequest, "the server has shut down"),
        }
    }

    /// Only the folders are read, so that no capability which is new to us can be in the way.
    fn initialize(&mut self, params: &Value) -> Value {
        let folders = params["workspaceFolders"].as_array().into_iter().flatten();
        let uris = folders.map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
        let mut dirs: Vec<PathBuf> =
            uris.filter_map(|uri| Url::deserialize(uri).ok()?.to_file_path().ok()).collect();
        if dirs.is_empty() {
            dirs.push(self.context.dir.clone());
        }
        self.events.start(&dirs, self.context.home());
        self.stage = Stage::Serving;
        json!({
            "serverInfo": {"name": "nav", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "textDocumentSync": {"openClose": true, "change": 2, "save": {"includeText": true}},
                "completionProvider": {"triggerCharacters": ["\"", "'", ".", "{", "[", "$"]},
                "hoverProvider": true,
                "definitionProvider": true,
                "renameProvider": {"prepareProvider": true},
            },
        })
    }

    fn assist(&self, method: &str, params: Value) -> Result<Value, Refusal> {
        let authoring = self.authoring();
        let spot = || -> Result<Option<Spot<'_>>, Refusal> {
            let at = TextDocumentPositionParams::deserialize(&params)?;
            Ok(authoring.spot(&at.text_document.uri, at.position))
        };
        Ok(match method {
            "textDocument/completion" => json!(spot()?.map(|spot| spot.completions())),
            "textDocument/hover" => json!(spot()?.and_then(|spot| spot.hover())),
            "textDocument/definition" => json!(spot()?.and_then(|spot| spot.definition())),
            "textDocument/prepareRename" => json!(spot()?.and_then(|spot| spot.renamable())),
            "textDocument/rename" => {
                let name = RenameParams::deserialize(&params)?.new_name;
                let edit = spot()?.map(|spot| spot.rename(&name)).transpose();
                json!(edit.map_err(|why| Refusal(ErrorCode::RequestFailed, why))?)
            }
            _ => return Err(Refusal(ErrorCode::MethodNotFound, format!("no method `{method}`"))),
        })
    }

    fn hear(&mut self, method: &str, params: Value) -> serde_json::Result<()> {
        match method {
            "initialized" => self.events.tell_of_settings(self.context.home()),
            "textDocument/didOpen" => self.open(from_value(params)?),
            "textDocument/didChange" => self.change(from_value(params)?),
            "textDocument/didSave" => self.save(from_value(params)?),
            "textDocument/didClose" => self.close(from_value(params)?),
            events::STATE_METHOD => self.events.take_state(from_value(params)?),
            _ => {}
        }
        Ok(())
    }

    fn open(&mut self, params: DidOpenTextDocumentParams) {
        let document = Document::open(params.text_document);
        let uri = document.uri.clone();
        self.events.opened(&document);
        self.documents.0.insert(uri.clone(), document);
        self.touch(&uri);
    }

    fn change(&mut self, params: DidChangeTextDocumentParams) {
        let uri = params.text_document.text_document_identifier.uri;
        let Some(document) = self.documents.0.get_mut(&uri) else { return };
        document.version = params.text_document.version;
        let changes = params.content_changes.iter();
        self.events.edit(document, |document| changes.for_each(|change| document.change(change)));
        self.touch(&uri);
    }

    fn save(&mut self, params: DidSaveTextDocumentParams) {
        let uri = params.text_document.uri;
        let Some(document) = self.documents.0.get_mut(&uri) else { return };
        if let Some(text) = params.text {
            self.events.edit(document, |document| document.replace(&text));
        }
        self.events.saved(&uri, &self.documents);
        self.touch(&uri);
    }

    fn close(&mut self, params: DidCloseTextDocumentParams) {
        let uri = params.text_document.uri;
        self.touch(&uri);
        self.documents.0.remove(&uri);
        self.events.closed(&uri);
        if self.published.remove(&uri).is_some() {
            let params = PublishDiagnosticsParams { uri, version: None, diagnostics: Vec::new() };
            transport::notify::<PublishDiagnosticsNotification>(params);
        }
    }

    /// Has a file checked again and, after it, the open definitions that may depend on it.
    fn touch(&mut self, uri: &Url) {
        let path = self.documents.0.get(uri).and_then(|document| document.path.as_deref());
        let folder = path.and_then(|path| path.parent());
        let depends = |other: &&Document| {
            let kind = other.path.as_deref().and_then(|path| Kind::of(path, self.context));
            let is_beside = other.path.as_deref().and_then(|path| path.parent()) == folder;
            let is_in_flows = folder.is_some_and(|folder| folder.ends_with("flows"));
            kind.is_some_and(|kind| is_beside || (kind == Kind::Test && is_in_flows))
        };
        for other in self.documents.0.values().filter(depends) {
            if !self.stale.contains(&other.uri) {
                self.stale.push_back(other.uri.clone());
            }
        }
        self.stale.retain(|other| other != uri);
        self.stale.push_front(uri.clone());
    }

    pub fn take_report(&mut self, report: Report) {
        if let Some(remarked) = self.events.take_report(report, &self.documents) {
            self.stale.push_front(remarked);
        }
    }

    /// When there is something to do even if no message comes.
    pub fn next_chore(&self) -> Option<Instant> {
        let next =
            if self.stale.is_empty() { self.events.next_due() } else { Some(Instant::now()) };
        next.filter(|_| self.stage == Stage::Serving)
    }

    pub fn do_chore(&mut self) {
        match self.stale.pop_front() {
            Some(uri) => self.publish(uri),
            None => self.events.raise_due(&self.documents),
        }
    }

    /// Definitions always get an answer. Other files get one only when their remarks change.
    fn publish(&mut self, uri: Url) {
        let Some(document) = self.documents.0.get(&uri) else { return };
        let mistakes = self.authoring().diagnostics(document);
        let is_definition = mistakes.is_some();
        let diagnostics = [mistakes.unwrap_or_default(), self.events.remarks(document)].concat();
        let before = self.published.get(&uri).map_or(&[][..], Vec::as_slice);
        if is_definition || diagnostics != before {
            self.published.insert(uri.clone(), diagnostics.clone());
            let params =
                PublishDiagnosticsParams { uri, version: Some(document.version), diagnostics };
            transport::notify::<PublishDiagnosticsNotification>(params);
        }
    }

    fn authoring(&self) -> Authoring<'_> {
        Authoring { context: self.context, documents: &self.documents }
    }

    pub fn finish(self) {
        self.events.finish();
    }
}
