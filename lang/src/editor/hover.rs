//! What to show for the name under the cursor: its declaration and its `///` comment.

use qlpipe_mir::source::{FileId, Span};

use super::{Occurrence, Prototype, Symbol, reference};
use crate::Analysis;
use crate::hir::{Attribute, ItemId, ItemKind, VariantForm};
use crate::token::TokenKind;

/// A declaration with more lines than this is shown without what is in its braces or after its `=`.
const MAX_LINES: usize = 16;

/// What an editor shows for a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hover {
    /// The name that was asked about.
    pub span: Span,
    /// Its declaration in Qlang, with any inferred type written out.
    pub signature: String,
    /// The `///` lines above its declaration, without the slashes, or what a built-in does.
    pub documentation: Option<String>,
}

impl Analysis {
    /// Describes the name at the cursor.
    pub fn hover(&self, file: FileId, offset: u32) -> Option<Hover> {
        let Some(Occurrence { span, symbol }) = self.occurrence_at(file, offset) else {
            return self.attribute_hover(file, offset);
        };
        Some(Hover { span, signature: self.signature(&symbol)?, documentation: self.documentation(&symbol) })
    }

    fn attribute_hover(&self, file: FileId, offset: u32) -> Option<Hover> {
        let mut pairs = self.module().files[file].tokens.windows(2).filter(|pair| pair[0].kind == TokenKind::At);
        let pair = pairs.find(|pair| (pair[0].span.start..=pair[1].span.end).contains(&offset))?;
        let name = self.sources().text(pair[1].span);
        let documentation = Some(reference::attribute_documentation(name)?);
        Some(Hover { span: pair[0].span.to(pair[1].span), signature: format!("@{name}"), documentation })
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
            Symbol::Builtin(builtin) => format!("fn {}", Prototype::new(builtin, None).header(builtin.name())),
            Symbol::Method(method, ref ty) => format!("fn {}", Prototype::new(method, Some(ty)).header(method.name())),
            Symbol::Constant(constant) => format!("const {}: F32 = {}", constant.name(), constant.value() as f32),
            Symbol::Type(ref ty) => ty.display(module),
            Symbol::Swizzle(expr) => {
                format!("{}: {}", sources.text(module.exprs[expr].span), typing.exprs[expr].display(module))
            }
        })
    }

    fn attribute_text(&self, attributes: &[Attribute]) -> String {
        attributes.iter().map(|attribute| format!("{} ", self.sources().text(attribute.span))).collect()
    }

    fn item_signature(&self, id: ItemId) -> Option<String> {
        let (module, sources) = (self.module(), self.sources());
        let item = &module.items[id];
        let whole = sources.text(item.span);
        let last = match &item.kind {
            ItemKind::Trait(declared) => declared.name.span,
            ItemKind::Global(global) if global.ty.is_none() => {
                let (head, value) = whole.split_at((global.name.span.end - item.span.start) as usize);
                let value = if whole.lines().count() <= MAX_LINES { value } else { "" };
                let ty = self.typing().globals.get(&id)?.display(module);
                return Some(format!("{head}: {ty}{value}").replace("\r\n", "\n"));
            }
            _ if whole.lines().count() <= MAX_LINES => item.span,
            ItemKind::Global(global) => global.type_span(module),
            _ => item.name()?.span,
        };
        Some(sources.text(item.span.to(last)).replace("\r\n", "\n"))
    }

    /// What a built-in does, or the comment on a symbol's declaration.
    pub fn documentation(&self, symbol: &Symbol) -> Option<String> {
        match symbol {
            Symbol::Builtin(builtin) | Symbol::Method(builtin, _) => Some(reference::function_documentation(*builtin)),
            Symbol::Constant(constant) => Some(constant.summary().to_owned()),
            Symbol::Type(ty) => reference::type_documentation(ty),
            _ => self.comment(symbol),
        }
    }

    /// The `///` lines above a symbol's declaration, which may have attributes between them and itself.
    fn comment(&self, symbol: &Symbol) -> Option<String> {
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
