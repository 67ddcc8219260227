//! Looks for a value that no arm of a `match` fits, by splitting on the constructors of one column at a time.

use super::fold::Value;
use super::{Checker, DefinitionKind};
use crate::diagnostic::{Code, Diagnostic};
use crate::hir::{ExprId, ExprKind, ItemId, PatternId, PatternKind, VariantForm};
use crate::ty::Ty;

/// How many cells the search may visit. The problem is NP-complete, and the answer only a warning.
const BUDGET: usize = 1 << 20;
const MAX_COLUMNS: u32 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Constructor {
    Tuple(usize),
    Array(usize),
    Variant(ItemId, u32),
    Bool(bool),
    /// A value of a type that has too many to list, such as an integer.
    Other,
}

enum Shape {
    Any,
    Made(Constructor, Vec<Shape>),
}

/// The remaining patterns of one arm, last column first.
type Row<'s> = Vec<&'s Shape>;

struct GaveUp;

impl Checker<'_> {
    pub(super) fn is_irrefutable(&self, pattern: PatternId) -> bool {
        let kind = &self.module.patterns[pattern].kind;
        let always_fits = match (kind, self.table.shallow(&self.typing.patterns[pattern])) {
            (_, Ty::Named(item, _)) if self.typing.destructurings.contains_key(&pattern) => {
                self.typing.definitions[item].variants.len() == 1
            }
            (PatternKind::Value(_), _) => false,
            _ => true,
        };
        always_fits && kind.children().all(|child| self.is_irrefutable(child))
    }

    pub(super) fn check_exhaustive(&mut self, match_expr: ExprId) {
        let ExprKind::Match { scrutinee, arms } = &self.module.exprs[match_expr].kind else { return };
        let is_empty = match &self.typing.exprs[*scrutinee] {
            Ty::Named(item, _) => self.typing.definitions[item].variants.is_empty(),
            ty => *ty == Ty::Never,
        };
        let unguarded = arms.iter().filter(|arm| arm.guard.is_none_or(|guard| self.is_literal_true(guard)));
        let shapes: Vec<Shape> = unguarded.map(|arm| self.shape(arm.pattern)).collect();
        let rows: Vec<Row<'_>> = shapes.iter().map(|shape| vec![shape]).collect();
        let mut budget = BUDGET;
        let uncovered = self.uncovered(&rows, 1, 0, &mut budget);
        self.table.scan(BUDGET - budget);
        let label = match uncovered {
            _ if is_empty => return,
            Ok(None) => return,
            Ok(Some(example)) if example.concat() != "_" => format!("`{}` is not covered", example.concat()),
            _ => "some values are not covered".to_owned(),
        };
        let span = self.span(match_expr).to(self.span(*scrutinee));
        let warning = Diagnostic::warning(Code::NonExhaustive, span, "this `match` may have no arm that fits");
        self.report(warning.with_label(label).with_help("such a value stops the run; add an arm such as `_ => ...`"));
    }

    fn shape(&self, pattern: PatternId) -> Shape {
        if self.is_irrefutable(pattern) {
            return Shape::Any;
        }
        if let (Some(parts), Ty::Named(item, _)) =
            (self.typing.destructurings.get(&pattern), &self.typing.patterns[pattern])
        {
            let constructor = Constructor::Variant(*item, parts.variant);
            let mut fields: Vec<Shape> = (0..self.arity(constructor)).map(|_| Shape::Any).collect();
            parts.fields.iter().for_each(|&(position, field)| fields[position as usize] = self.shape(field));
            return Shape::Made(constructor, fields);
        }
        let kind = &self.module.patterns[pattern].kind;
        let constructor = match kind {
            PatternKind::Tuple(elements) => Constructor::Tuple(elements.len()),
            PatternKind::Array(elements) => Constructor::Array(elements.len()),
            PatternKind::Value(value) if let Some(Value::Bool(value)) = self.fold(*value) => Constructor::Bool(value),
            _ => return Shape::Made(Constructor::Other, Vec::new()),
        };
        Shape::Made(constructor, kind.children().map(|child| self.shape(child)).collect())
    }

    fn arity(&self, constructor: Constructor) -> usize {
        match constructor {
            Constructor::Tuple(count) | Constructor::Array(count) => count,
            Constructor::Variant(item, variant) => self.typing.definitions[&item].variants[variant as usize].len(),
            Constructor::Bool(_) | Constructor::Other => 0,
        }
    }

    /// Every constructor of the type that has this one.
    fn siblings(&self, constructor: Constructor) -> Vec<Constructor> {
        match constructor {
            Constructor::Variant(item, _) => (0..self.typing.definitions[&item].variants.len() as u32)
                .map(|at| Constructor::Variant(item, at))
                .collect(),
            Constructor::Bool(_) => vec![Constructor::Bool(false), Constructor::Bool(true)],
            _ => vec![constructor],
        }
    }

    /// A value that fits no row, as the text of each column, last first.
    fn uncovered(
        &self,
        rows: &[Row<'_>],
        columns: usize,
        depth: u32,
        budget: &mut usize,
    ) -> Result<Option<Vec<String>>, GaveUp> {
        *budget = budget.checked_sub((rows.len() + 1) * (columns + 1)).filter(|_| depth < MAX_COLUMNS).ok_or(GaveUp)?;
        if rows.is_empty() {
            return Ok(Some(vec!["_".to_owned(); columns]));
        }
        if rows.iter().any(|row| row.iter().all(|shape| matches!(shape, Shape::Any))) {
            return Ok(None);
        }
        let seen = rows.iter().find_map(|row| match row.last() {
            Some(Shape::Made(constructor, _)) if *constructor != Constructor::Other => Some(*constructor),
            _ => None,
        });
        for constructor in self.siblings(seen.unwrap_or(Constructor::Other)) {
            self.table.scan(rows.len());
            let arity = self.arity(constructor);
            let narrowed = rows.iter().filter_map(|row| {
                let (head, rest) = row.split_last()?;
                let rest = rest.iter().copied();
                match head {
                    Shape::Any => Some(rest.chain(std::iter::repeat_n(*head, arity)).collect()),
                    Shape::Made(own, fields) if *own == constructor && seen.is_some() => {
                        Some(rest.chain(fields.iter().rev()).collect())
                    }
                    Shape::Made(..) => None,
                }
            });
            if let Some(mut example) =
                self.uncovered(&narrowed.collect::<Vec<_>>(), columns - 1 + arity, depth + 1, budget)?
            {
                let fields: Vec<String> = example.drain(columns - 1..).rev().collect();
                example.push(self.describe(constructor, &fields));
                return Ok(Some(example));
            }
        }
        Ok(None)
    }

    fn describe(&self, constructor: Constructor, fields: &[String]) -> String {
        match constructor {
            Constructor::Tuple(_) => format!("({})", fields.join(", ")),
            Constructor::Array(_) => format!("[{}]", fields.join(", ")),
            Constructor::Bool(value) => value.to_string(),
            Constructor::Variant(item, position) if let Some(data) = self.module.data(item) => {
                let variant = &data.variants[position as usize];
                let is_enum = self.typing.definitions[&item].kind == DefinitionKind::Enum;
                let path = if is_enum { format!("{}.{}", data.name, variant.name) } else { data.name.to_string() };
                let known = variant.fields.iter().zip(fields).filter(|(_, text)| *text != "_");
                let named: String = known.map(|(field, text)| format!("{}: {text}, ", field.name)).collect();
                match variant.form {
                    VariantForm::Unit => path,
                    VariantForm::Tuple => format!("{path}({})", fields.join(", ")),
                    VariantForm::Record => format!("{path} {{ {named}.. }}"),
                }
            }
            _ => "_".to_owned(),
        }
    }
}
