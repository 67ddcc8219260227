//! What the editor said in `initialize` that it understands. Whatever it leaves out, it lacks.

use lsp_types::{CompletionItemKind, MarkupKind, Uri};
use serde_json::{Value, from_value};

use super::lines::Encoding;

pub struct Client {
    pub encoding: Encoding,
    pub hover_markup: MarkupKind,
    pub completion_markup: MarkupKind,
    pub signature_markup: MarkupKind,
    /// The kinds that it lists. Every editor has those of the protocol's first version.
    completion_kinds: Vec<CompletionItemKind>,
    /// Whether a parameter may be given as offsets into its signature.
    pub has_label_offsets: bool,
    pub has_related_information: bool,
    pub has_diagnostic_versions: bool,
    /// Whether the server may ask to be told of changes to files on disk.
    pub can_watch_files: bool,
    pub roots: Vec<Uri>,
}

impl Client {
    /// Reads each capability by itself, so that one which is malformed or newer than this server spoils no other.
    pub fn new(parameters: &Value) -> Self {
        let capabilities = &parameters["capabilities"];
        let document = &capabilities["textDocument"];
        let (completion, signature) = (&document["completion"], &document["signatureHelp"]["signatureInformation"]);
        let folders = parameters["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        Self {
            encoding: preferred(&capabilities["general"]["positionEncodings"], Encoding::named).unwrap_or_default(),
            hover_markup: markup(&document["hover"]["contentFormat"]),
            completion_markup: markup(&completion["completionItem"]["documentationFormat"]),
            signature_markup: markup(&signature["documentationFormat"]),
            completion_kinds: from_value(completion["completionItemKind"]["valueSet"].clone()).unwrap_or_default(),
            has_label_offsets: signature["parameterInformation"]["labelOffsetSupport"] == true,
            has_related_information: document["publishDiagnostics"]["relatedInformation"] == true,
            has_diagnostic_versions: document["publishDiagnostics"]["versionSupport"] == true,
            can_watch_files: capabilities["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true,
            roots: folders.chain([&parameters["rootUri"]]).filter_map(|uri| uri.as_str()?.parse().ok()).collect(),
        }
    }

    /// `kind`, or the nearest that the protocol's first version has.
    pub fn completion_kind(&self, kind: CompletionItemKind) -> CompletionItemKind {
        match kind {
            _ if self.completion_kinds.contains(&kind) => kind,
            CompletionItemKind::CONSTANT | CompletionItemKind::ENUM_MEMBER => CompletionItemKind::VALUE,
            CompletionItemKind::STRUCT => CompletionItemKind::CLASS,
            _ => kind,
        }
    }
}

/// The first name that `parse` knows, of a list in the editor's order of preference.
fn preferred<T>(names: &Value, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
    names.as_array()?.iter().find_map(|name| parse(name.as_str()?))
}

fn markup(formats: &Value) -> MarkupKind {
    preferred(formats, |name| from_value(name.into()).ok()).unwrap_or(MarkupKind::PlainText)
}
