//! What to show for the name under the cursor: its declaration and its `///` comment.

use super::{Occurrence, Symbol};
use crate::Analysis;
use crate::builtin::Form;
use crate::hir::{Attribute, ItemId, ItemKind, VariantForm};
use crate::syntax::TokenKind;
use qlpipe_mir::source::{FileId, Span};

/// A declaration with more lines than this is shown without what is in its braces or after its `=`.
const MAX_LINES: usize = 16;

/// What an editor shows for a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// The name that was asked about.
    pub span: Span,
    /// Its declaration in Qlang, with any inferred type written out.
    pub signature: String,
    /// The `///` lines above its declaration, without the slashes.
    pub documentation: Option<String>,
}

impl Analysis {
    /// Describes the name at the cursor.
    pub fn hover(&self, file: FileId, offset: u32) -> Option<Hover> {
        let Occurrence { span, symbol } = self.occurrence_at(file, offset)?;
        Some(Hover { span, signature: self.signature(&symbol)?, documentation: self.documentation(&symbol) })
    }

    /// A symbol's declaration as Qlang.
    pub fn signature(&self, symbol: &Symbol) -> Option<String> {
        let (module, typing, sources) = (self.module(), self.typing(), self.sources());
        let variant = |item, position: u32| Some(&module.data(item)?.variants[position as usize]);
        Some(match *symbol {
            Symbol::Local(id) => {
                let local = &module.locals[id];
                format!(
                    "{}{}: {}",
                    if local.is_mutable { "var " } else { "" },
                    local.name,
                    typing.locals[id].display(module)
                )
            }
            Symbol::Function(function) => {
                let function = module.function(function);
                let abi = function.abi.as_ref().map(|abi| format!("extern \"{}\" ", abi.name)).unwrap_or_default();
                format!("{}{abi}{}", self.attribute_text(&function.attributes), sources.text(function.header))
            }
            Symbol::Item(item) => self.item_signature(item)?,
            Symbol::Generic(generic) => module.generics[generic].name.to_string(),
            Symbol::Variant(item, position) => {
                let (variant, owner) = (variant(item, position)?, module.items[item].name()?);
                let fields =
                    variant.fields.iter().map(|field| (&field.name, sources.text(module.types[field.ty].span)));
                let fields = match variant.form {
                    VariantForm::Unit => String::new(),
                    VariantForm::Tuple => format!("({})", fields.map(|(_, ty)| ty).collect::<Vec<_>>().join(", ")),
                    VariantForm::Record => {
                        format!(
                            " {{ {} }}",
                            fields.map(|(name, ty)| format!("{name}: {ty}")).collect::<Vec<_>>().join(", ")
                        )
                    }
                };
                format!("{owner}.{}{fields}", variant.name)
            }
            Symbol::Field(item, position, field) => {
                let field = &variant(item, position)?.fields[field as usize];
                let end = field.default.map_or(module.types[field.ty].span, |default| module.exprs[default].span);
                format!("{}{}", self.attribute_text(&field.attributes), sources.text(field.name.span.to(end)))
            }
            Symbol::File(file) => format!("// {}", sources.file(file).path().display()),
            Symbol::Builtin(builtin) => match builtin.parameters() {
                [] if builtin.form() == Form::Special => format!("fn {}(components)", builtin.name()),
                parameters => format!("fn {}({})", builtin.name(), parameters.join(", ")),
            },
            Symbol::Type(ref ty) => ty.display(module),
            Symbol::Swizzle(expr) => {
                format!("{}: {}", sources.text(module.exprs[expr].span), typing.exprs[expr].display(module))
            }
        })
    }

    fn attribute_text(&self, attributes: &[Attribute]) -> String {
        attributes.iter().map(|attribute| format!("{} ", self.sources().text(attribute.span))).collect()
    }

    fn item_signature(&self, item: ItemId) -> Option<String> {
        let (module, sources) = (self.module(), self.sources());
        let item = &module.items[item];
        let whole = sources.text(item.span);
        let last = match &item.kind {
            ItemKind::Trait(declared) => declared.name.span,
            _ if whole.lines().count() <= MAX_LINES => item.span,
            ItemKind::Global(global) => module.types[global.ty].span,
            _ => item.name()?.span,
        };
        Some(sources.text(item.span.to(last)).replace("\r\n", "\n"))
    }

    /// The `///` lines above a symbol's declaration, which may have attributes between them and itself.
    pub fn documentation(&self, symbol: &Symbol) -> Option<String> {
        let name = symbol.declaration(self.module())?;
        let file = self.sources().file(name.file);
        let line = file.position(name.start).line;
        if matches!(symbol, Symbol::File(_)) || !self.is_first_on_line(name) {
            return None;
        }
        let above = (1..line).rev().map_while(|line| file.line(line)).map(str::trim);
        let is_attribute = |line: &&str| line.starts_with('@') && !line.contains([':', '{']) && !line.contains("fn ");
        let comments = above.skip_while(is_attribute).map_while(|line| line.strip_prefix("///"));
        let mut lines: Vec<&str> = comments.map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// Whether a name is the first that its line declares, and so the one that a comment above the line is about.
    fn is_first_on_line(&self, name: Span) -> bool {
        let tokens = &self.module().files[name.file].tokens;
        let position = tokens.partition_point(|token| token.span.start < name.start);
        let first = tokens[..=position].iter().rposition(|token| token.starts_line).unwrap_or(0);
        // The only brackets that can come before such a name are those of an attribute, and they have closed.
        let open = tokens[first..position].iter().try_fold(0, |open, token| match token.kind {
            TokenKind::OpenParen => Some(open + 1),
            TokenKind::CloseParen => Some(open - 1),
            TokenKind::OpenBrace | TokenKind::OpenBracket | TokenKind::Comma if open == 0 => None,
            _ => Some(open),
        });
        open == Some(0)
    }
}
