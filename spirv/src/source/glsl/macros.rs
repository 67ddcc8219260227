//! Macro definitions and their expansion, which follows C's rules.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use qlpipe_mir::diagnostic::{Code, Diagnostic};
use qlpipe_mir::source::Span;

use super::token::{self, Token};
use crate::source::files::Files;
use crate::source::text::Result;

/// How many tokens the preprocessor may read and produce for one stage. A few lines of macros can ask for any number.
const MAX_TOKENS: usize = 1 << 22;

/// How deep macro calls may nest in each other's arguments.
const MAX_DEPTH: usize = 256;

/// glslang's limit on the length of a token.
pub(super) const MAX_TOKEN_BYTES: usize = 1000;

struct Macro {
    /// Absent if it takes no list of arguments.
    parameters: Option<HashMap<Rc<str>, usize>>,
    body: Vec<Token>,
}

#[derive(Default)]
pub(super) struct Macros {
    defined: HashMap<Rc<str>, Rc<Macro>>,
    /// Those whose expansions are being scanned.
    active: HashSet<Rc<str>>,
    tokens_used: usize,
}

/// What is left to scan, as an item of a stack.
enum Pending {
    Token(Token),
    EndOf(Rc<str>),
}

impl Macros {
    /// Takes the tokens after `#define`. A later definition replaces an earlier one.
    pub fn define(&mut self, directive: Span, tokens: &[Token]) -> Result<()> {
        let Some((name, mut body)) = tokens.split_first().filter(|(name, _)| name.is_word()) else {
            return Err(Diagnostic::error(Code::Syntax, directive, "`#define` needs a name").into());
        };
        let mut parameters = None;
        if let Some(open) = body.first().filter(|open| open.is("(") && open.is_adjacent) {
            let malformed = || Diagnostic::error(Code::Syntax, open.span, "expected a list of names, and then `)`");
            let close = body.iter().position(|token| token.is(")")).ok_or_else(malformed)?;
            let names = parameters.insert(HashMap::new());
            for listed in token::separated(&body[1..close], ",").into_iter().filter(|_| close > 1) {
                match listed {
                    [name] if name.is_word() && names.insert(name.text.clone(), names.len()).is_none() => {}
                    _ => return Err(malformed().into()),
                }
            }
            body = &body[close + 1..];
        }
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|token| token.is("##")) {
            return Err(Diagnostic::error(Code::Syntax, paste.span, "`##` needs a token on each side").into());
        }
        self.defined.insert(name.text.clone(), Rc::new(Macro { parameters, body: body.to_vec() }));
        Ok(())
    }

    /// Defines a macro of the compiler's own.
    pub fn predefine(&mut self, name: &str, value: u32, span: Span) {
        let body = vec![Token::new(&value.to_string(), span)];
        self.defined.insert(name.into(), Rc::new(Macro { parameters: None, body }));
    }

    pub fn undefine(&mut self, name: &str) {
        self.defined.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        self.defined.contains_key(name) || name == "__LINE__"
    }

    /// Counts tokens against the limit.
    pub fn charge(&mut self, tokens: usize, span: Span) -> Result<()> {
        self.tokens_used += tokens;
        if self.tokens_used > MAX_TOKENS {
            let message = format!("macros and includes expand to more than {MAX_TOKENS} tokens");
            return Err(Diagnostic::error(Code::Limit, span, message).into());
        }
        Ok(())
    }

    pub fn expand(&mut self, files: &Files, tokens: Vec<Token>) -> Result<Vec<Token>> {
        self.expand_at_depth(files, tokens, 0)
    }

    fn expand_at_depth(&mut self, files: &Files, tokens: Vec<Token>, depth: usize) -> Result<Vec<Token>> {
        let (mut pending, mut output): (Vec<_>, _) = (tokens.into_iter().rev().map(Pending::Token).collect(), vec![]);
        while let Some(mut token) = self.next(&mut pending) {
            let Some(definition) = self.defined.get(&token.text).filter(|_| !token.is_final).cloned() else {
                if token.is("__LINE__") {
                    token.text = files[token.span.file].line_number(token.span.start).to_string().into();
                }
                output.push(token);
                continue;
            };
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                let following = self.next(&mut pending);
                if !following.as_ref().is_some_and(|open| open.is("(")) {
                    pending.extend(following.map(Pending::Token));
                    output.push(token);
                    continue;
                }
                arguments = self.arguments(&token, parameters.len(), &mut pending)?;
            }
            if depth == MAX_DEPTH {
                let message = format!("macro calls are nested more than {MAX_DEPTH} deep");
                return Err(Diagnostic::error(Code::Limit, token.span, message).into());
            }
            let replacement = self.substitute(files, &definition, &arguments, token.span, depth)?;
            self.active.insert(token.text.clone());
            pending.push(Pending::EndOf(token.text));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(output)
    }

    fn next(&mut self, pending: &mut Vec<Pending>) -> Option<Token> {
        loop {
            match pending.pop()? {
                Pending::EndOf(name) => drop(self.active.remove(&name)),
                Pending::Token(token) => {
                    return Some(Token { is_final: token.is_final || self.active.contains(&token.text), ..token });
                }
            }
        }
    }

    /// Reads up to the `)` of a call whose `(` has been read.
    fn arguments(&mut self, name: &Token, wanted: usize, pending: &mut Vec<Pending>) -> Result<Vec<Vec<Token>>> {
        let error = |code, problem: String| Diagnostic::error(code, name.span, format!("`{}` {problem}", name.text));
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next(pending).ok_or_else(|| error(Code::Syntax, "has no closing `)`".to_owned()))?;
            self.charge(1, name.span)?;
            match &*token.text {
                ")" if depth == 0 => break,
                "," if depth == 0 => arguments.push(std::mem::take(&mut current)),
                _ => {
                    depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                    current.push(token);
                }
            }
        }
        if wanted > 0 || !current.is_empty() || !arguments.is_empty() {
            arguments.push(current);
        }
        match arguments.len() {
            given if given == wanted => Ok(arguments),
            given => {
                let plural = if wanted == 1 { "" } else { "s" };
                Err(error(Code::Arguments, format!("takes {wanted} argument{plural}, but is given {given}")).into())
            }
        }
    }

    /// The body with its parameters replaced, and its pastes done.
    fn substitute(
        &mut self,
        files: &Files,
        Macro { parameters, body }: &Macro,
        arguments: &[Vec<Token>],
        span: Span,
        depth: usize,
    ) -> Result<Vec<Token>> {
        let mut expanded = vec![None::<Vec<Token>>; arguments.len()];
        // `operand` is where the left operand of the next paste starts, which is at the end if that is empty.
        let (mut output, mut operand) = (Vec::<Token>::new(), 0);
        for (at, token) in body.iter().enumerate().filter(|(_, token)| !token.is("##")) {
            let follows_paste = at > 0 && body[at - 1].is("##");
            let own = [Token { span, ..token.clone() }];
            let mut tokens: &[Token] = match parameters.as_ref().and_then(|parameters| parameters.get(&token.text)) {
                None => &own,
                Some(&index) if follows_paste || token::is_at(body, at + 1, &["##"]) => &arguments[index],
                Some(&index) => match &mut expanded[index] {
                    Some(tokens) => tokens,
                    slot => slot.insert(self.expand_at_depth(files, arguments[index].clone(), depth + 1)?),
                },
            };
            self.charge(tokens.len() + 1, span)?;
            if !follows_paste {
                operand = output.len();
            } else if let Some((right, rest)) = tokens.split_first()
                && let Some(left) = output[operand..].last()
            {
                let pasted = format!("{}{}", left.text, right.text);
                if pasted.len() > MAX_TOKEN_BYTES {
                    return Err(too_long(span).into());
                }
                output.pop();
                output.extend(token::generated(&pasted, span));
                operand = operand.min(output.len());
                tokens = rest;
            }
            output.extend_from_slice(tokens);
        }
        Ok(output)
    }
}

pub(super) fn too_long(span: Span) -> Diagnostic {
    Diagnostic::error(Code::Limit, span, format!("a name or number is longer than {MAX_TOKEN_BYTES} characters"))
}
