//! Finds what a unit declares outside its functions, from its tokens alone.

use std::ops::Range;

use super::token::{self, Token};

/// A function with a body. The ranges are those of the tokens within its brackets.
pub(super) struct Function<'a> {
    pub name: &'a Token,
    pub parameters: Range<usize>,
    pub body: Range<usize>,
}

pub(super) struct Variable<'a> {
    pub name: &'a Token,
    /// The qualifiers, and then the type.
    pub specifiers: &'a [Token],
}

impl Variable<'_> {
    pub fn has(&self, specifier: &str) -> bool {
        self.specifiers.iter().any(|token| token.is(specifier))
    }
}

#[derive(Default)]
pub(super) struct Globals<'a> {
    pub functions: Vec<Function<'a>>,
    /// With the fields of blocks that have no instance name.
    pub variables: Vec<Variable<'a>>,
}

impl<'a> Globals<'a> {
    /// The brackets in `tokens` must match.
    pub fn of(tokens: &'a [Token]) -> Self {
        let (mut globals, mut start, mut previous) = (Self::default(), 0, 0);
        for at in token::top_level(tokens) {
            if tokens[at].is("{") {
                let end = token::skip(tokens, at);
                if previous > 0 && tokens[previous].is("(") {
                    let (name, parameters, body) = (&tokens[previous - 1], previous + 1..at - 1, at + 1..end - 1);
                    globals.functions.push(Function { name, parameters, body });
                    start = end;
                } else if token::is_at(tokens, end, &[";"]) && tokens[start..at].iter().any(|it| it.is("uniform")) {
                    token::separated(&tokens[at + 1..end - 1], ";").into_iter().for_each(|it| globals.declare(it));
                }
            } else if tokens[at].is(";") {
                globals.declare(&tokens[start..at]);
                start = at + 1;
            }
            previous = at;
        }
        globals
    }

    fn declare(&mut self, declaration: &'a [Token]) {
        let mut specifiers = None;
        for declarator in token::separated(declaration, ",") {
            let before_value = token::top_level(declarator).take_while(|&at| !declarator[at].is("="));
            let last = before_value.filter(|&at| !declarator[at].is("[")).last();
            let Some(name) = last.filter(|&at| declarator[at].is_word()) else { return };
            let specifiers = *specifiers.get_or_insert(&declarator[..name]);
            self.variables.push(Variable { name: &declarator[name], specifiers });
        }
    }

    pub fn function(&self, name: &str) -> Option<&Function<'a>> {
        self.functions.iter().find(|function| function.name.is(name))
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.variables.iter().any(|variable| variable.name.is(name))
    }
}
