//! The language server: the protocol's messages, answered by the queries of [`qlpipe_lang::editor`].
//!
//! A file is analysed afresh for each request, which leaves no cache to go stale.

mod client;
mod diagnostics;
mod lines;
mod requests;
mod workspace;

use std::error::Error;

use client::Client;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{
    DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument, DidSaveTextDocument, Exit,
    LogMessage, Notification as NotificationKind, PublishDiagnostics,
};
use lsp_types::request::{
    Completion, Formatting, GotoDefinition, HoverRequest, References, RegisterCapability, Request as RequestKind,
    Shutdown, SignatureHelpRequest,
};
use lsp_types::{
    CompletionOptions, LogMessageParams, MessageType, OneOf, PublishDiagnosticsParams, ServerCapabilities,
    SignatureHelpOptions, TextDocumentSyncKind, TextDocumentSyncOptions,
};
use serde_json::{from_value, json};
use workspace::Workspace;

type ServerResult<T = ()> = Result<T, Box<dyn Error>>;

fn capabilities(client: &Client) -> ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    ServerCapabilities {
        position_encoding: Some(client.encoding.name().into()),
        text_document_sync: Some(sync.into()),
        hover_provider: Some(true.into()),
        definition_provider: Some(OneOf::Left(true)),
        references_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        completion_provider: Some(CompletionOptions { trigger_characters: characters(".@"), ..Default::default() }),
        signature_help_provider: Some(SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// Asks to be told when a source file changes on disk, since an open document may use it.
fn watch_request() -> Request {
    let options = json!({ "watchers": [{ "globPattern": "**/*.ql" }] });
    let registration = json!({ "id": "sources", "method": DidChangeWatchedFiles::METHOD, "registerOptions": options });
    Request::new(
        "watch".to_owned().into(),
        RegisterCapability::METHOD.to_owned(),
        json!({ "registrations": [registration] }),
    )
}

struct Server {
    connection: Connection,
    workspace: Workspace,
    /// Whether a file has changed since diagnostics were last sent.
    is_stale: bool,
    is_shut_down: bool,
}

/// Serves until the editor sends `exit` or disconnects. Returns whether it had asked for a shutdown first.
pub fn serve(connection: Connection) -> ServerResult<bool> {
    let (id, parameters) = connection.initialize_start()?;
    let client = Client::new(&parameters);
    let about = json!({ "name": "qlpipe", "version": env!("CARGO_PKG_VERSION") });
    connection.initialize_finish(id, json!({ "capabilities": capabilities(&client), "serverInfo": about }))?;
    if client.can_watch_files {
        connection.sender.send(watch_request().into())?;
    }
    let workspace = Workspace::new(client);
    let mut server = Server { connection, workspace, is_stale: false, is_shut_down: false };
    while let Ok(message) = server.connection.receiver.recv() {
        match message {
            Message::Request(request) => {
                let response = server.answer(request);
                server.connection.sender.send(response.into())?;
            }
            Message::Notification(notification) if notification.method == Exit::METHOD => break,
            Message::Notification(notification) => {
                let method = notification.method.clone();
                if let Err(cause) = server.handle_notification(notification) {
                    let message = format!("cannot follow {method}: {cause}");
                    server.notify::<LogMessage>(LogMessageParams { typ: MessageType::ERROR, message })?;
                }
            }
            Message::Response(_) => {}
        }
        // Diagnostics wait until the queue is empty, so that fast typing analyses only the newest text.
        if server.connection.receiver.is_empty() && std::mem::take(&mut server.is_stale) {
            let mut all = server.workspace.documents().map(|document| diagnostics::of(&server.workspace, document));
            all.try_for_each(|diagnostics| server.notify::<PublishDiagnostics>(diagnostics))?;
        }
    }
    Ok(server.is_shut_down)
}

impl Server {
    fn notify<N: NotificationKind>(&self, parameters: N::Params) -> ServerResult {
        Ok(self.connection.sender.send(Notification::new(N::METHOD.to_owned(), parameters).into())?)
    }

    fn answer(&mut self, request: Request) -> Response {
        let refuse = |request: Request, code, message: &str| Response::new_err(request.id, code as i32, message.into());
        match request.method.as_str() {
            _ if self.is_shut_down => refuse(request, ErrorCode::InvalidRequest, "the server has been shut down"),
            Shutdown::METHOD => {
                self.is_shut_down = true;
                Response::new_ok(request.id, ())
            }
            HoverRequest::METHOD => self.respond::<HoverRequest>(request, requests::hover),
            GotoDefinition::METHOD => self.respond::<GotoDefinition>(request, requests::definition),
            References::METHOD => self.respond::<References>(request, requests::references),
            Completion::METHOD => self.respond::<Completion>(request, requests::completion),
            SignatureHelpRequest::METHOD => self.respond::<SignatureHelpRequest>(request, requests::signature_help),
            Formatting::METHOD => self.respond::<Formatting>(request, requests::formatting),
            _ => refuse(request, ErrorCode::MethodNotFound, "qlpipe does not serve this request"),
        }
    }

    fn respond<R: RequestKind>(&self, request: Request, handle: fn(&Workspace, R::Params) -> R::Result) -> Response {
        match from_value(request.params) {
            Ok(parameters) => Response::new_ok(request.id, handle(&self.workspace, parameters)),
            Err(cause) => Response::new_err(request.id, ErrorCode::InvalidParams as i32, cause.to_string()),
        }
    }

    fn handle_notification(&mut self, Notification { method, params }: Notification) -> ServerResult {
        match method.as_str() {
            DidOpenTextDocument::METHOD => {
                let document = from_value::<lsp_types::DidOpenTextDocumentParams>(params)?.text_document;
                self.workspace.edit(document.uri, document.version, document.text);
            }
            DidChangeTextDocument::METHOD => {
                let mut change = from_value::<lsp_types::DidChangeTextDocumentParams>(params)?;
                let whole = change.content_changes.pop().filter(|last| last.range.is_none());
                let text = whole.ok_or("the server takes only whole texts")?.text;
                self.workspace.edit(change.text_document.uri, change.text_document.version, text);
            }
            DidCloseTextDocument::METHOD => {
                let uri = from_value::<lsp_types::DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.workspace.close(&uri);
                self.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(uri, Vec::new(), None))?;
            }
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => {}
            _ => return Ok(()),
        }
        self.is_stale = true;
        Ok(())
    }
}
