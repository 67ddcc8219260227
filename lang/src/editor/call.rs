//! The call that the cursor is in, and which of its parameters is being given.

use std::ops::Range;
use std::path::Path;

use super::{Prototype, Symbol, repair};
use crate::builtin::Builtin;
use crate::hir::{Parameter, TypeId};
use crate::token::TokenKind;
use crate::ty::Ty;
use crate::{Analysis, Loader};

/// What an editor shows while arguments are typed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CallHelp {
    /// The callee, as in `blend(from: F32, to: F32) -> F32`.
    pub signature: String,
    /// The bytes of the signature that each parameter takes.
    pub parameters: Vec<Range<usize>>,
    /// The position of the parameter at the cursor, unless there are too many arguments.
    pub active: Option<usize>,
    /// The callee's `///` comment.
    pub documentation: Option<String>,
}

/// Describes the innermost call around an offset of `text`. The arguments are otherwise those of
/// [`analyze`](crate::analyze).
pub fn call_help(path: &Path, text: &str, offset: u32, loader: &dyn Loader) -> Option<CallHelp> {
    repair::query_with_repairs(path, text, offset, loader, |analysis| analysis.call_help(offset))
}

impl Analysis {
    fn call_help(&self, offset: u32) -> Option<CallHelp> {
        let tokens = self.tokens();
        let is_call =
            |&at: &usize| at > 0 && (tokens[at - 1].kind, tokens[at].kind) == (TokenKind::Name, TokenKind::OpenParen);
        let opener = self.open_brackets(offset).find(is_call)?;
        let (_, name, base) = self.path_ending_in(tokens[opener - 1])?;
        // A method call with wrong arguments has no recorded meaning.
        let as_member = || Some(self.members(base?).into_iter().find(|(own, _)| *own == name.text)?.1);
        let known = self.occurrences().into_iter().find(|occurrence| occurrence.span == name.span);
        let symbol = known.map(|occurrence| occurrence.symbol).or_else(as_member)?;
        let (mut parameters, result) = self.parameters_of(&symbol)?;
        let has_receiver = base.is_some_and(|base| self.typing().exprs[base] != Ty::Error);
        if has_receiver && parameters.first().is_some_and(|first| first == "self") {
            parameters.remove(0);
        }

        let (position, label) = self.argument_at(opener, offset);
        let active = match label {
            Some(label) => parameters.iter().position(|parameter| parameter.split(':').next() == Some(label)),
            None if matches!(symbol, Symbol::Builtin(Builtin::Vector(..) | Builtin::Matrix(_))) => Some(0),
            None => Some(position).filter(|&position| position < parameters.len()),
        };
        let (mut signature, mut ranges) = (format!("{name}("), Vec::new());
        for parameter in &parameters {
            signature += if ranges.is_empty() { "" } else { ", " };
            ranges.push(signature.len()..signature.len() + parameter.len());
            signature += parameter;
        }
        signature += &result.map_or_else(|| ")".to_owned(), |result| format!(") -> {result}"));
        Some(CallHelp { signature, parameters: ranges, active, documentation: self.documentation(&symbol) })
    }

    /// The position of the argument at `offset` in the list that opens at `opener`, and its name if it has one.
    fn argument_at(&self, opener: usize, offset: u32) -> (usize, Option<&str>) {
        use TokenKind::*;
        let tokens = self.tokens();
        let (mut depth, mut position, mut first) = (0, 0, opener + 1);
        for at in (opener + 1..tokens.len()).take_while(|&at| tokens[at].span.start < offset) {
            match tokens[at].kind {
                OpenParen | OpenBracket | OpenBrace => depth += 1,
                CloseParen | CloseBracket | CloseBrace => depth -= 1,
                Comma if depth == 0 => (position, first) = (position + 1, at + 1),
                _ => {}
            }
        }
        let is_named = tokens.get(first + 1).is_some_and(|second| second.kind == Colon);
        (position, is_named.then(|| self.sources().text(tokens[first].span).trim_matches('`')))
    }

    /// The parameters and result of whatever can be called, as text.
    fn parameters_of(&self, symbol: &Symbol) -> Option<(Vec<String>, Option<String>)> {
        let (module, sources) = (self.module(), self.sources());
        let written = |ty: TypeId| sources.text(module.types[ty].span).to_owned();
        let of_value = |ty: &Ty| match ty {
            Ty::Function(parameters, result) => {
                Some((parameters.iter().map(|ty| ty.display(module)).collect(), Some(result.display(module))))
            }
            _ => None,
        };
        let of_builtin = |builtin, receiver| {
            let Prototype { parameters, result, .. } = Prototype::new(builtin, receiver);
            Some((parameters, result))
        };
        match *symbol {
            Symbol::Function(function) => {
                let describe = |Parameter { local, ty, default, .. }: &Parameter| {
                    let ty = ty.map(|ty| format!(": {}", written(ty)));
                    let default = default.map(|value| format!(" = {}", sources.text(module.exprs[value].span)));
                    format!("{}{}{}", module.locals[*local].name, ty.unwrap_or_default(), default.unwrap_or_default())
                };
                let function = module.function(function);
                Some((function.parameters.iter().map(describe).collect(), function.result.map(written)))
            }
            Symbol::Builtin(builtin) => of_builtin(builtin, None),
            Symbol::Method(method, ref receiver) => of_builtin(method, Some(receiver)),
            Symbol::Variant(item, variant) => {
                let fields = &module.data(item)?.variants[variant as usize].fields;
                Some((fields.iter().map(|field| written(field.ty)).collect(), None))
            }
            Symbol::Local(local) => of_value(&self.typing().locals[local]),
            Symbol::Item(item) => of_value(self.typing().globals.get(&item)?),
            Symbol::Field(item, variant, field) => {
                of_value(&self.typing().definitions.get(&item)?.variants[variant as usize][field as usize])
            }
            _ => None,
        }
    }
}
