//! The request handlers. A request about a document that is not open gets a null result.

use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionParams, CompletionResponse, DocumentFormattingParams, Documentation,
    GotoDefinitionParams, GotoDefinitionResponse, Hover, HoverContents, HoverParams, Location, MarkupContent,
    MarkupKind, ParameterInformation, ParameterLabel, ReferenceParams, SignatureHelp, SignatureHelpParams,
    SignatureInformation, TextDocumentPositionParams, TextEdit,
};
use qlpipe_lang::editor::{self, Completion, CompletionKind, Symbol};
use qlpipe_lang::{Analysis, Loader, Span};

use super::workspace::{Document, Workspace, canonical_path};
use crate::compilation::{WithBuiltInModules, analyze};

fn cursor<'a>(workspace: &'a Workspace, place: &TextDocumentPositionParams) -> Option<(&'a Document, u32)> {
    let document = workspace.document(&place.text_document.uri)?;
    Some((document, workspace.lines(&document.text).offset(place.position)))
}

fn documentation(text: Option<String>, markup: &MarkupKind) -> Option<Documentation> {
    text.map(|value| match markup {
        MarkupKind::Markdown => Documentation::MarkupContent(MarkupContent { kind: MarkupKind::Markdown, value }),
        MarkupKind::PlainText => Documentation::String(value),
    })
}

pub fn hover(workspace: &Workspace, request: HoverParams) -> Option<Hover> {
    let (document, offset) = cursor(workspace, &request.text_document_position_params)?;
    let analysis = workspace.analyze(document);
    let editor::Hover { span, signature, documentation } = analysis.hover(analysis.root(), offset)?;
    let comment = documentation.map(|text| format!("\n\n{text}")).unwrap_or_default();
    let kind = workspace.client.hover_markup.clone();
    let value = match kind {
        MarkupKind::Markdown => format!("```qlang\n{signature}\n```{comment}"),
        MarkupKind::PlainText => format!("{signature}{comment}"),
    };
    let contents = HoverContents::Markup(MarkupContent { kind, value });
    Some(Hover { contents, range: Some(workspace.lines(&document.text).range(span)) })
}

pub fn definition(workspace: &Workspace, request: GotoDefinitionParams) -> Option<GotoDefinitionResponse> {
    let (document, offset) = cursor(workspace, &request.text_document_position_params)?;
    let analysis = workspace.analyze(document);
    workspace.locate(&analysis, analysis.definition(analysis.root(), offset)?).map(GotoDefinitionResponse::Scalar)
}

pub fn references(workspace: &Workspace, request: ReferenceParams) -> Option<Vec<Location>> {
    let (document, offset) = cursor(workspace, &request.text_document_position)?;
    let analysis = workspace.analyze(document);
    let symbol = analysis.occurrence_at(analysis.root(), offset)?.symbol;
    let declaration = symbol.declaration(analysis.module());
    let mut found: Vec<Location> = uses(workspace, &analysis, |own| *own == symbol);

    // An analysis covers the files that a document imports, but not those that import it.
    if let Some(declared) = declaration {
        let home = canonical_path(analysis.sources().file(declared.file).path());
        for path in workspace.possible_importers(document).into_iter().filter(|path| *path != document.path) {
            let Some(text) = workspace.load(&path).ok().filter(|text| text.contains("use")) else { continue };
            let other = analyze(&path, &text, workspace);
            let Some((file, _)) = other.sources().files().find(|(_, file)| canonical_path(file.path()) == home) else {
                continue;
            };
            found.extend(uses(workspace, &other, |own| {
                own.declaration(other.module()) == Some(Span { file, ..declared })
            }));
        }
    }
    let declaration = declaration.and_then(|span| workspace.locate(&analysis, span));
    found.retain(|location| request.context.include_declaration || Some(location) != declaration.as_ref());
    found.sort_by_key(|location| (location.uri.as_str().to_owned(), location.range.start));
    found.dedup();
    Some(found)
}

fn uses(workspace: &Workspace, analysis: &Analysis, is_wanted: impl Fn(&Symbol) -> bool) -> Vec<Location> {
    let wanted = analysis.occurrences().into_iter().filter(|occurrence| is_wanted(&occurrence.symbol));
    wanted.filter_map(|occurrence| workspace.locate(analysis, occurrence.span)).collect()
}

pub fn completion(workspace: &Workspace, request: CompletionParams) -> Option<CompletionResponse> {
    let (document, offset) = cursor(workspace, &request.text_document_position)?;
    let found =
        editor::complete(&document.path, &document.text, offset, &WithBuiltInModules::new(&document.path, workspace));
    // The swizzles on offer grow with what has been typed, so the editor must ask again.
    let is_incomplete = found.iter().any(|completion| completion.kind == CompletionKind::Swizzle);
    let item = |(rank, completion): (usize, Completion)| CompletionItem {
        label: completion.text,
        kind: Some(workspace.client.completion_kind(match completion.kind {
            CompletionKind::Local => CompletionItemKind::VARIABLE,
            CompletionKind::Global => CompletionItemKind::CONSTANT,
            CompletionKind::Function => CompletionItemKind::FUNCTION,
            CompletionKind::Field | CompletionKind::Swizzle => CompletionItemKind::FIELD,
            CompletionKind::Variant => CompletionItemKind::ENUM_MEMBER,
            CompletionKind::Type => CompletionItemKind::STRUCT,
            CompletionKind::Trait => CompletionItemKind::INTERFACE,
            CompletionKind::Module => CompletionItemKind::MODULE,
            CompletionKind::Attribute | CompletionKind::Keyword => CompletionItemKind::KEYWORD,
        })),
        detail: completion.detail,
        documentation: documentation(completion.documentation, &workspace.client.completion_markup),
        sort_text: Some(format!("{rank:05}")),
        ..Default::default()
    };
    let items = found.into_iter().enumerate().map(item).collect();
    Some(CompletionResponse::List(lsp_types::CompletionList { is_incomplete, items }))
}

pub fn signature_help(workspace: &Workspace, request: SignatureHelpParams) -> Option<SignatureHelp> {
    let (document, offset) = cursor(workspace, &request.text_document_position_params)?;
    let help =
        editor::call_help(&document.path, &document.text, offset, &WithBuiltInModules::new(&document.path, workspace))?;
    let client = &workspace.client;
    let units = |byte: usize| client.encoding.length(&help.signature[..byte]);
    let parameter = |range: &std::ops::Range<usize>| ParameterInformation {
        label: match client.has_label_offsets {
            true => ParameterLabel::LabelOffsets([units(range.start), units(range.end)]),
            false => ParameterLabel::Simple(help.signature[range.clone()].to_owned()),
        },
        documentation: None,
    };
    let parameters = Some(help.parameters.iter().map(parameter).collect());
    let active_parameter = Some(help.active.unwrap_or(help.parameters.len()) as u32);
    let (label, documentation) = (help.signature, documentation(help.documentation, &client.signature_markup));
    let signatures = vec![SignatureInformation { label, documentation, parameters, active_parameter: None }];
    Some(SignatureHelp { signatures, active_signature: Some(0), active_parameter })
}

/// A text with syntax errors gets no edit, and the diagnostics say why.
pub fn formatting(workspace: &Workspace, request: DocumentFormattingParams) -> Option<Vec<TextEdit>> {
    let Document { path, text, .. } = workspace.document(&request.text_document.uri)?;
    let formatted = qlpipe_lang::format::format(path, text).ok()?;
    Some(Vec::from_iter((formatted != *text).then(|| TextEdit::new(workspace.lines(text).whole(), formatted))))
}
