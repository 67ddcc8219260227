//! The syntax tree by token: which nodes each starts, and which keyword it belongs to.

use foldhash::HashMap;
use qlpipe_mir::source::Span;

use crate::hir::{ExprId, ExprKind, Module, Statement};
use crate::token::{Token, TokenKind};

/// Tokens are named by their positions.
pub(super) struct Outline {
    /// For each token, the last token of each expression, pattern, type, binding and arm that starts with it.
    pub ends: Vec<Vec<usize>>,
    /// For each `else`, and each `{` that follows a head or an `else`, the keyword that began the construct.
    pub owners: HashMap<usize, usize>,
}

impl Outline {
    pub fn new(module: &Module, tokens: &[Token]) -> Self {
        let first = |span: Span| tokens.partition_point(|token| token.span.start < span.start);
        let after = |span: Span| tokens.partition_point(|token| token.span.start < span.end);
        let span = |expr: ExprId| module.exprs[expr].span;
        let mut nodes: Vec<Span> = module.exprs.values().map(|expr| expr.span).collect();
        nodes.extend(module.patterns.values().map(|pattern| pattern.span));
        nodes.extend(module.types.values().map(|ty| ty.span));

        let mut owners = HashMap::default();
        for expr in module.exprs.values() {
            // The span of a parenthesised expression includes the parentheses.
            let keyword = || (first(expr.span)..).find(|&at| tokens[at].kind != TokenKind::OpenParen);
            let mut own = |token: usize| owners.extend(keyword().map(|keyword| (token, keyword)));
            match &expr.kind {
                ExprKind::If { then, otherwise, .. } => {
                    own(first(span(*then)));
                    if let Some(otherwise) = *otherwise {
                        let word = after(span(*then));
                        own(word);
                        let is_block = matches!(module.exprs[otherwise].kind, ExprKind::Block(_));
                        owners.extend(is_block.then_some((word + 1, word)));
                    }
                }
                ExprKind::While { body, .. } | ExprKind::For { body, .. } | ExprKind::Loop { body } => {
                    own(first(span(*body)));
                }
                ExprKind::Match { scrutinee, arms } => {
                    own(after(span(*scrutinee)));
                    nodes.extend(arms.iter().map(|arm| module.patterns[arm.pattern].span.to(span(arm.body))));
                }
                ExprKind::Block(block) => {
                    nodes.extend(block.statements.iter().filter_map(|statement| match *statement {
                        Statement::Let { pattern, value, .. } => Some(module.patterns[pattern].span.to(span(value))),
                        Statement::Defer(_) | Statement::Expr(_) => None,
                    }));
                }
                _ => {}
            }
        }
        for function in module.functions().map(|function| module.function(function)) {
            owners.extend(function.body.map(|body| (first(span(body)), first(function.header))));
        }

        let mut ends = vec![Vec::new(); tokens.len()];
        nodes.into_iter().for_each(|node| ends[first(node)].push(after(node) - 1));
        Self { ends, owners }
    }

    pub fn starts_node(&self, token: usize) -> bool {
        !self.ends[token].is_empty()
    }
}
