//! The body language as written: a small tree made from Rust syntax.
//!
//! Bodies, references, signatures and the formulas of requests all use it. A type is an expression too.

mod decimal;
mod extent;
mod parse;
mod print;
mod spelling;
mod tokens;
mod visit;

pub use decimal::Decimal;
pub use parse::{parse_body, parse_functions, parse_signature};
pub use spelling::{Argument, Line, Piece, Spelling, Template, Token};
pub use tokens::Text;

use crate::base::Span;
use strum::{Display, EnumString};

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Int(i128),
    /// A number that a double holds exactly.
    Float(f64),
    Decimal(Decimal),
    Bool(bool),
    /// `x`, `T::Bits::MAX`.
    Path(Vec<String>),
    Neg(Box<Expr>),
    Not(Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Cast(Box<Expr>, Box<Expr>),
    Call(Call),
    Macro(Macro),
    Tuple(Vec<Expr>),
    Field(Box<Expr>, usize),
    Index(Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Block(Vec<Stmt>, Option<Box<Expr>>),
    /// The type `[T; N]`.
    VectorType(Box<Expr>, Box<Expr>),
    /// The type `Ptr<S, T>`, `ConstPtr<S, T>`, `Volatile<S, T>` or `Atomic<S, T>`.
    PointerType {
        mutable: bool,
        qualifier: Option<Qualifier>,
        space: Box<Expr>,
        element: Box<Expr>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
pub enum Qualifier {
    Volatile,
    /// Volatile too.
    Atomic,
}

/// `namespace::name::<generics>(args)`.
#[derive(Clone, Debug)]
pub struct Call {
    pub namespace: Option<String>,
    pub name: String,
    pub name_span: Span,
    pub generics: Vec<Expr>,
    pub args: Vec<Expr>,
}

/// `name!(subject, variable in start..end, option = value)`.
#[derive(Clone, Debug)]
pub struct Macro {
    pub name: String,
    pub subject: Box<Expr>,
    pub ranges: Vec<Range>,
    pub options: Vec<(Name, Expr)>,
}

/// `variable in start..end`.
#[derive(Clone, Debug)]
pub struct Range {
    pub variable: Name,
    pub start: Expr,
    pub end: Expr,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
pub enum BinaryOp {
    #[strum(to_string = "+")]
    Add,
    #[strum(to_string = "-")]
    Sub,
    #[strum(to_string = "*")]
    Mul,
    #[strum(to_string = "/")]
    Div,
    #[strum(to_string = "%")]
    Rem,
    #[strum(to_string = "&")]
    BitAnd,
    #[strum(to_string = "|")]
    BitOr,
    #[strum(to_string = "^")]
    BitXor,
    #[strum(to_string = "<<")]
    Shl,
    #[strum(to_string = ">>")]
    Shr,
    #[strum(to_string = "&&")]
    And,
    #[strum(to_string = "||")]
    Or,
    #[strum(to_string = "==")]
    Eq,
    #[strum(to_string = "!=")]
    Ne,
    #[strum(to_string = "<")]
    Lt,
    #[strum(to_string = "<=")]
    Le,
    #[strum(to_string = ">")]
    Gt,
    #[strum(to_string = ">=")]
    Ge,
}

impl BinaryOp {
    /// What a comparison says of an ordering, which is `None` beside a NaN. `None` for other operators.
    pub fn compare(self, ordering: Option<std::cmp::Ordering>) -> Option<bool> {
        use std::cmp::Ordering::*;
        Some(match self {
            Self::Eq => ordering == Some(Equal),
            Self::Ne => ordering != Some(Equal),
            Self::Lt => ordering == Some(Less),
            Self::Le => matches!(ordering, Some(Less | Equal)),
            Self::Gt => ordering == Some(Greater),
            Self::Ge => matches!(ordering, Some(Greater | Equal)),
            _ => return None,
        })
    }
}

#[derive(Clone, Debug)]
pub enum Stmt {
    /// One line of a `///` comment.
    Comment(String),
    Let {
        pattern: Pattern,
        ty: Option<Expr>,
        value: Expr,
    },
    Assign {
        pattern: Pattern,
        value: Expr,
    },
    While {
        bound: Expr,
        condition: Expr,
        body: Expr,
    },
    For {
        range: Range,
        body: Expr,
    },
    Expr(Expr),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Ignore,
    Name { name: Name, mutable: bool },
    Tuple(Vec<Pattern>, Span),
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub params: Vec<Param>,
    /// The empty tuple when nothing is returned.
    pub result: Expr,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: Name,
    pub ty: Expr,
}

/// A function of a `.lane` file.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: Name,
    pub doc: Vec<String>,
    pub inlining: Inlining,
    /// `#[emulates(fma)]`: the core operation that it computes in software.
    pub emulates: Option<Name>,
    pub generics: Vec<String>,
    pub signature: Signature,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inlining {
    /// `#[inline]`: expanded where it is called, so that constant arguments stay constants.
    Expand,
    /// Emitted as a function that the compiler must inline.
    Always,
    /// Left to the compiler.
    Free,
    /// `#[inline(never)]`.
    Never,
    /// `#[cold]`: never inlined, and seldom called.
    Cold,
}

impl Expr {
    /// The identifier that the expression consists of, if so.
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Path(path) if path.len() == 1 => Some(&path[0]),
            _ => None,
        }
    }
}
