//! Expressions, statements, patterns and written types.

#![allow(missing_docs, reason = "a part that is named as in the grammar needs no comment")]

use qlpipe_mir::source::Span;

use super::{ExprId, LocalId, Name, PatternId, TypeId};

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// Where a comment names a [`Meaning`](crate::typeck::Meaning), the type checker has recorded one.
#[derive(Debug)]
pub enum ExprKind {
    Error,
    /// Means `Literal`. A `-` straight before a number is part of it.
    Literal(Literal),
    /// A string or f-string, which can only be the argument of `print`.
    Text(Vec<TextPiece>),
    /// A name or `self`. Means `Local`, `Global`, `Length`, `Function` or `Construct` (a unit variant).
    Name(Name),
    /// `base.name`. Means `Field` or `Swizzle`; or it is a path, means what a name can, and `base` is no value.
    Member {
        base: ExprId,
        name: Name,
    },
    /// Means `Field` on a tuple, where the index is evaluated only for its effects. Otherwise it has no meaning, and
    /// takes an element of an array or slice, a component of a vector or a column of a matrix, by any integer type.
    Index {
        base: ExprId,
        index: ExprId,
    },
    /// Means `Call`, or `Construct` for a tuple variant. The meaning lists all that is evaluated.
    Call {
        callee: ExprId,
        arguments: Vec<Argument>,
    },
    /// `path { fields }`. Means `Construct`.
    Record {
        path: ExprId,
        fields: Vec<FieldValue>,
    },
    /// `()` is the value of `Void`.
    Tuple(Vec<ExprId>),
    Array(Vec<ExprId>),
    /// `[value; count]`. The value is evaluated once and the count not at all: the type holds it.
    Repeat {
        value: ExprId,
        count: ExprId,
    },
    Unary(UnaryOperator, ExprId),
    Binary(BinaryOperator, ExprId, ExprId),
    /// `target = value`, or with an operator `target += value`. Its own value is what was stored.
    ///
    /// The target is a mutable local, or fields, swizzles and indices of one or of a temporary.
    Assign {
        operator: Option<BinaryOperator>,
        target: ExprId,
        value: ExprId,
    },
    /// Converts a number or `Bool` to a number, or each component of a vector. To or from an opaque type, and from a
    /// type to itself, it changes nothing.
    Cast {
        value: ExprId,
        ty: TypeId,
    },
    /// A block, with or without `unsafe`.
    Block(Block),
    If {
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    },
    Match {
        scrutinee: ExprId,
        arms: Vec<Arm>,
    },
    While {
        condition: ExprId,
        body: ExprId,
    },
    Loop {
        body: ExprId,
    },
    /// The pattern always fits.
    For {
        pattern: PatternId,
        iterable: Iterable,
        body: ExprId,
    },
    /// Never leaves a closure or a `defer`, and nor does `Continue`. In a loop's head it belongs to the loop outside.
    Break,
    Continue,
    /// Leaves the innermost function or closure. Never leaves a `defer`.
    Return(Option<ExprId>),
    /// Its captures are in [`Resolutions::captures`](crate::resolve::Resolutions::captures).
    Closure {
        parameters: Vec<(LocalId, Option<TypeId>)>,
        body: ExprId,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Integer(i128),
    /// The literal rounded to `F32` and to `F64` separately, to avoid double rounding.
    Float(f32, f64),
}

#[derive(Debug)]
pub enum TextPiece {
    /// With its escapes replaced.
    Text(String),
    /// Of any type that holds no function.
    Value(ExprId),
}

#[derive(Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub value: ExprId,
}

/// `name: value`. The shorthand `name` has a value that is a name with the same span.
#[derive(Debug)]
pub struct FieldValue {
    pub name: Name,
    pub value: ExprId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    /// On any number, vector of numbers or matrix.
    Negate,
    /// On a `Bool`, an integer or a vector of them.
    Not,
}

/// Operands have one type, except that a scalar is broadcast over a vector or matrix of its type, and as noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    /// Whether all leaves are equal: of scalars, vectors, matrices, enums without fields and opaque types of those.
    Equal,
    NotEqual,
    /// This and the next three compare scalar numbers.
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    /// This and the next two take integers, `Bool`s or vectors of them.
    BitOr,
    BitXor,
    BitAnd,
    /// The count of either shift may be of any integer type.
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    /// Between a matrix and a matrix or vector, in either order, this is the product of linear algebra.
    Multiply,
    Divide,
    /// On floats, `a - b * trunc(a / b)`.
    Remainder,
}

impl BinaryOperator {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "||",
            Self::And => "&&",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessEqual => "<=",
            Self::Greater => ">",
            Self::GreaterEqual => ">=",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::BitAnd => "&",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
        }
    }
}

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// The last expression, if no `;` follows it.
    pub tail: Option<ExprId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Statement {
    /// `let` or `var`. The pattern always fits.
    Let {
        pattern: PatternId,
        ty: Option<TypeId>,
        value: ExprId,
    },
    Defer(ExprId),
    Expr(ExprId),
}

#[derive(Clone, Copy, Debug)]
pub struct Arm {
    pub pattern: PatternId,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

/// What a `for` goes over. It is evaluated once, before the loop.
#[derive(Clone, Copy, Debug)]
pub enum Iterable {
    /// Two integers of one type.
    Range { start: ExprId, end: ExprId, inclusive: bool },
    /// An array, a slice, or a tuple whose elements have one type.
    Elements(ExprId),
}

#[derive(Debug)]
pub struct Local {
    pub name: Name,
    pub is_mutable: bool,
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

/// Those with a path have an entry in [`Typing::destructurings`](crate::typeck::Typing::destructurings).
#[derive(Debug)]
pub enum PatternKind {
    Error,
    Wildcard,
    Binding(LocalId),
    /// A unit variant, if it has a destructuring. Otherwise a literal, const or static to compare with as `==` does.
    Value(ExprId),
    Tuple(Vec<PatternId>),
    /// One for each element.
    Array(Vec<PatternId>),
    Variant {
        path: ExprId,
        fields: Vec<PatternId>,
    },
    Record {
        path: ExprId,
        fields: Vec<FieldPattern>,
        has_rest: bool,
    },
}

/// `name: pattern`. The shorthand `name` has a pattern that binds it.
#[derive(Debug)]
pub struct FieldPattern {
    pub name: Name,
    pub pattern: PatternId,
}

#[derive(Debug)]
pub struct TypeExpr {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum TypeKind {
    Error,
    Named {
        path: ExprId,
        arguments: Vec<TypeId>,
    },
    Tuple(Vec<TypeId>),
    Array {
        element: TypeId,
        length: ExprId,
    },
    Function {
        parameters: Vec<TypeId>,
        result: TypeId,
    },
    /// A generic argument that starts with a number.
    Length(ExprId),
}

impl ExprKind {
    /// Visits each expression directly within this one, in the order of the source, but none in a pattern or type.
    pub fn for_each_child(&self, mut visit: impl FnMut(ExprId)) {
        match self {
            Self::Error | Self::Literal(_) | Self::Name(_) | Self::Break | Self::Continue => {}
            Self::Member { base: only, .. }
            | Self::Unary(_, only)
            | Self::Cast { value: only, .. }
            | Self::Loop { body: only }
            | Self::Closure { body: only, .. } => visit(*only),
            Self::Index { base: first, index: second }
            | Self::Repeat { value: first, count: second }
            | Self::Binary(_, first, second)
            | Self::Assign { target: first, value: second, .. }
            | Self::While { condition: first, body: second }
            | Self::For { iterable: Iterable::Elements(first), body: second, .. } => {
                [*first, *second].into_iter().for_each(visit);
            }
            Self::For { iterable: Iterable::Range { start, end, .. }, body, .. } => {
                [*start, *end, *body].into_iter().for_each(visit);
            }
            Self::Text(pieces) => {
                for piece in pieces {
                    if let TextPiece::Value(value) = piece {
                        visit(*value);
                    }
                }
            }
            Self::Call { callee, arguments } => {
                visit(*callee);
                arguments.iter().for_each(|argument| visit(argument.value));
            }
            Self::Record { path, fields } => {
                visit(*path);
                fields.iter().for_each(|field| visit(field.value));
            }
            Self::Tuple(elements) | Self::Array(elements) => elements.iter().copied().for_each(visit),
            Self::Block(block) => {
                let statements = block.statements.iter().map(|statement| match *statement {
                    Statement::Let { value, .. } | Statement::Defer(value) | Statement::Expr(value) => value,
                });
                statements.chain(block.tail).for_each(visit);
            }
            Self::If { condition, then, otherwise } => {
                [*condition, *then].into_iter().chain(*otherwise).for_each(visit)
            }
            Self::Match { scrutinee, arms } => {
                visit(*scrutinee);
                arms.iter().flat_map(|arm| arm.guard.into_iter().chain([arm.body])).for_each(visit);
            }
            Self::Return(value) => value.iter().copied().for_each(visit),
        }
    }
}

impl PatternKind {
    /// The patterns directly within this one.
    pub fn children(&self) -> impl Iterator<Item = PatternId> {
        let (listed, named): (&[PatternId], &[FieldPattern]) = match self {
            Self::Tuple(listed) | Self::Array(listed) | Self::Variant { fields: listed, .. } => (listed, &[]),
            Self::Record { fields, .. } => (&[], fields),
            Self::Error | Self::Wildcard | Self::Binding(_) | Self::Value(_) => (&[], &[]),
        };
        listed.iter().copied().chain(named.iter().map(|field| field.pattern))
    }
}
