//! What `qlpipe check` says of a document, in the protocol's terms.

use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, PublishDiagnosticsParams};
use qlpipe_lang::diagnostic::Label;
use qlpipe_lang::resolve::Resolution;
use qlpipe_lang::source::FileId;
use qlpipe_lang::{Analysis, Diagnostic, Span};

use super::workspace::{Document, Workspace};

pub fn of(workspace: &Workspace, document: &Document) -> PublishDiagnosticsParams {
    let (analysis, lines) = (&workspace.analyze(document), workspace.lines(&document.text));
    let convert = |diagnostic: &Diagnostic| {
        let (span, is_own) = (diagnostic.span(), diagnostic.span().file == analysis.root());
        let place = if is_own { String::new() } else { format!("{}: ", analysis.sources().location(span)) };
        let label = Some(&diagnostic.labels[0].message).filter(|label| !diagnostic.message.contains(*label));
        let notes = label.cloned().into_iter().chain(diagnostic.help.iter().map(|help| format!("help: {help}")));
        let related = |Label { span, message }: &Label| {
            let message = if message.is_empty() { &diagnostic.message } else { message }.clone();
            Some(DiagnosticRelatedInformation { location: workspace.locate(analysis, *span)?, message })
        };
        let others = &diagnostic.labels[usize::from(is_own)..];
        // An editor that cannot show other places beside a diagnostic gets them in its message.
        let (related_labels, inlined_labels) = if workspace.client.has_related_information {
            (Some(others), &[][..])
        } else {
            (None, &diagnostic.labels[1..])
        };
        let inline = |Label { span, message }: &Label| format!("{}: {message}", analysis.sources().location(*span));
        let notes = notes.chain(inlined_labels.iter().map(inline));
        lsp_types::Diagnostic {
            range: lines.range(if is_own { span } else { import_of(analysis, span.file) }),
            severity: Some(if diagnostic.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
            code: Some(NumberOrString::String(diagnostic.code.name().to_owned())),
            source: Some("qlpipe".to_owned()),
            message: notes.fold(place + &diagnostic.message, |message, note| format!("{message}\n{note}")),
            related_information: related_labels.map(|labels| labels.iter().filter_map(related).collect()),
            ..Default::default()
        }
    };
    let concerns = |diagnostic: &&Diagnostic| diagnostic.is_error() || diagnostic.span().file == analysis.root();
    let diagnostics = analysis.diagnose().iter().filter(concerns).map(convert).collect();
    PublishDiagnosticsParams::new(
        document.uri.clone(),
        diagnostics,
        workspace.client.has_diagnostic_versions.then_some(document.version),
    )
}

/// Where to report an error that lies in an imported file: at the `use` that names it, or else at the document's start.
fn import_of(analysis: &Analysis, file: FileId) -> Span {
    let (module, root) = (analysis.module(), analysis.root());
    let segments = module.files[root]
        .imports
        .iter()
        .flat_map(|&import| module.imports[import].path.iter().zip(&analysis.resolutions().imports[import]));
    let mut naming = segments.filter(|(_, resolution)| **resolution == Some(Resolution::File(file)));
    naming.next().map_or(Span { file: root, start: 0, end: 0 }, |(name, _)| name.span)
}
