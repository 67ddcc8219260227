//! Pairs the arguments of a call with its parameters, and the fields of a literal with those of its type.

use qlpipe_mir::source::Span;

use super::{Checker, Input};
use crate::diagnostic::{Code, Diagnostic, count, enumerate};
use crate::hir::{ExprId, Name};
use crate::ty::Ty;

/// What happens if a call leaves a parameter out.
#[derive(Clone, Copy)]
pub(super) enum Omission {
    Error,
    Default(ExprId),
    /// The built-in supplies its own default.
    Allowed,
}

/// A parameter or field.
pub(super) struct Formal<'a> {
    /// Absent if it can only be given by position.
    pub name: Option<&'a str>,
    pub ty: Ty,
    pub omission: Omission,
    /// Its declaration.
    pub span: Option<Span>,
}

impl Formal<'_> {
    pub fn unnamed(ty: Ty) -> Self {
        Self { name: None, ty, omission: Omission::Error, span: None }
    }
}

/// An argument or field value as it is written.
pub(super) type Actual<'a> = (Option<&'a Name>, ExprId);

/// A call or a literal.
pub(super) struct CallSite<'a> {
    pub span: Span,
    /// What diagnostics call the thing that is called or made.
    pub subject: &'a dyn Fn() -> String,
    pub declaration: Option<Span>,
    /// It has been checked already, and is the first argument.
    pub receiver: Option<ExprId>,
    pub is_record: bool,
}

impl Checker<'_> {
    /// The inputs in order of evaluation, unchecked. On failure it checks the arguments itself, to report their errors.
    pub(super) fn pair(
        &mut self,
        site: &CallSite<'_>,
        formals: &[Formal<'_>],
        actuals: &[Actual<'_>],
    ) -> Option<Vec<Input>> {
        self.table.spend(formals.len());
        self.table.scan(formals.len() * actuals.iter().filter(|(name, _)| name.is_some()).count());
        if self.is_aborted(site.span) {
            return None;
        }
        match pair(site, formals, actuals) {
            Ok(inputs) => Some(inputs),
            Err(errors) => {
                self.diagnostics.extend(errors);
                self.check_after_error(actuals.iter().map(|(_, value)| *value));
                for formal in formals {
                    self.table.unify(&formal.ty, &Ty::Error);
                }
                None
            }
        }
    }

    /// Pairs the arguments, and checks each against its parameter's type.
    pub(super) fn pass(
        &mut self,
        site: &CallSite<'_>,
        formals: &[Formal<'_>],
        actuals: &[Actual<'_>],
    ) -> Option<Vec<Input>> {
        let inputs = self.pair(site, formals, actuals)?;
        for input in inputs.iter().skip(site.receiver.iter().len()) {
            let formal = &formals[input.position as usize];
            if input.is_default {
                self.depend(input.value, site.span);
            } else {
                self.expr_as_declared(input.value, &formal.ty, formal.span);
            }
        }
        self.check_ready_closures();
        Some(inputs)
    }
}

fn pair(site: &CallSite<'_>, formals: &[Formal<'_>], actuals: &[Actual<'_>]) -> Result<Vec<Input>, Vec<Diagnostic>> {
    let first = site.receiver.iter().len();
    let mut inputs: Vec<Input> =
        site.receiver.iter().map(|&value| Input { position: 0, value, is_default: false }).collect();
    let mut given: Vec<Option<Span>> =
        (0..formals.len()).map(|position| (position < first).then_some(site.span)).collect();
    let (mut errors, mut named) = (Vec::new(), None);
    for (at, &(name, value)) in actuals.iter().enumerate() {
        let position = match (name, named) {
            (Some(name), _) => {
                named = Some(name.span);
                find_named(site, formals, &given, name)
            }
            (None, Some(named)) => {
                let error =
                    Diagnostic::error(Code::Arguments, named, "a positional argument cannot follow a named one");
                return Err(vec![error.with_label("every argument after this needs a name too")]);
            }
            (None, None) if first + at < formals.len() => Ok(first + at),
            (None, None) => return Err(vec![wrong_count(site, &formals[first..], actuals.len())]),
        };
        match position {
            Ok(position) => {
                given[position] = Some(name.map_or(site.span, |name| name.span));
                inputs.push(Input { position: position as u32, value, is_default: false });
            }
            Err(error) => errors.push(error),
        }
    }
    let mut missing = Vec::new();
    for (position, formal) in formals.iter().enumerate().filter(|(position, _)| given[*position].is_none()) {
        match formal.omission {
            Omission::Default(value) => inputs.push(Input { position: position as u32, value, is_default: true }),
            Omission::Allowed => {}
            Omission::Error => missing.push(formal.name),
        }
    }
    if errors.is_empty() && !missing.is_empty() {
        let names: Vec<&str> = missing.into_iter().flatten().collect();
        let label = if names.is_empty() { String::new() } else { format!("{} not given", enumerate(&names)) };
        errors.push(match site.is_record {
            true => Diagnostic::error(
                Code::MissingField,
                site.span,
                format!("this {} lacks {}", (site.subject)(), enumerate(&names)),
            ),
            false => wrong_count(site, &formals[first..], actuals.len()).with_label(label),
        });
    }
    if errors.is_empty() { Ok(inputs) } else { Err(errors) }
}

fn find_named(
    site: &CallSite<'_>,
    formals: &[Formal<'_>],
    given: &[Option<Span>],
    name: &Name,
) -> Result<usize, Diagnostic> {
    let (what, code) = if site.is_record { ("field", Code::UnknownMember) } else { ("parameter", Code::Arguments) };
    let Some(position) = formals.iter().position(|formal| formal.name == Some(&name.text)) else {
        let error = Diagnostic::error(code, name.span, format!("{} has no {what} `{name}`", (site.subject)()));
        return Err(match formals.first() {
            Some(Formal { name: None, .. }) => error.with_help("it takes its arguments by position"),
            _ => error.with_suggestion(&name.text, formals.iter().filter_map(|formal| formal.name)),
        });
    };
    let Some(earlier) = given[position] else { return Ok(position) };
    let error = Diagnostic::error(Code::Duplicate, name.span, format!("the {what} `{name}` is given twice"));
    Err(if earlier == site.span {
        error.with_label("already given by position")
    } else {
        error.with_related(earlier, "first given here")
    })
}

fn wrong_count(site: &CallSite<'_>, formals: &[Formal<'_>], given: usize) -> Diagnostic {
    let required = formals.iter().filter(|formal| matches!(formal.omission, Omission::Error)).count();
    let least = if required < formals.len() { format!("{required} to ") } else { String::new() };
    let takes = format!("{least}{}", count(formals.len(), "argument"));
    let error = Diagnostic::error(
        Code::Arguments,
        site.span,
        format!("{} takes {takes}, but this call has {given}", (site.subject)()),
    );
    site.declaration.into_iter().fold(error, |error, declaration| error.with_related(declaration, "declared here"))
}
