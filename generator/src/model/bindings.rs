//! The generic parameters of an entry or a helper, and the constants and types that follow from their values.

use super::constant::{Const, Declared, Member, member};
use crate::base::{Error, Pointer, Result, Rounding, Scalar, Span, Type, WIDTHS, Wide, Word};
use crate::syntax::{BinaryOp, Expr, ExprKind};
use std::fmt;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Param {
    /// The type of the operands.
    T,
    /// The type that a conversion gives.
    D,
    /// The number of lanes.
    N,
    Saturation,
    Rounding,
    Other(Word),
}

impl Param {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::T => "T",
            Self::D => "D",
            Self::N => "N",
            Self::Saturation => "SATURATION",
            Self::Rounding => "ROUNDING",
            Self::Other(name) => name.as_str(),
        }
    }
}

impl From<&str> for Param {
    fn from(name: &str) -> Self {
        let mut known = [Self::T, Self::D, Self::N, Self::Saturation, Self::Rounding].into_iter();
        known.find(|it| it.as_str() == name).unwrap_or_else(|| Self::Other(Word::new(name)))
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// The values of an entry's or a helper's generic parameters, in the order declared.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bindings(pub Vec<(Param, Const)>);

impl Bindings {
    /// The value of a name in the source.
    pub fn get(&self, name: &str) -> Option<Const> {
        self.0.iter().rev().find(|(known, _)| known.as_str() == name).map(|(_, value)| *value)
    }

    fn value(&self, param: Param) -> Option<Const> {
        self.0.iter().rev().find(|(known, _)| *known == param).map(|(_, value)| *value)
    }

    pub fn ty(&self) -> Option<Scalar> {
        if let Const::Type(ty) = self.value(Param::T)? { Some(ty) } else { None }
    }

    pub fn to(&self) -> Option<Scalar> {
        if let Const::Type(ty) = self.value(Param::D)? { Some(ty) } else { None }
    }

    pub fn lanes(&self) -> Option<u32> {
        if let Const::Int(lanes) = self.value(Param::N)? { lanes.try_into().ok() } else { None }
    }

    pub fn rounding(&self) -> Option<Rounding> {
        if let Const::Rounding(mode) = self.value(Param::Rounding)? { Some(mode) } else { None }
    }

    /// The float formats among them that OpenCL lacks.
    pub fn formats(&self) -> impl Iterator<Item = Scalar> {
        let types = self.0.iter().filter_map(|it| if let Const::Type(ty) = it.1 { Some(ty) } else { None });
        types.filter(|ty| ty.is_stored())
    }

    /// Those besides `T`.
    pub fn others(&self) -> impl Iterator<Item = (Param, Const)> {
        self.0.iter().copied().filter(|(param, _)| *param != Param::T)
    }

    /// The same, with another value for a parameter that it has.
    pub fn with(&self, param: Param, value: Const) -> Self {
        Self(self.0.iter().map(|&(own, old)| (own, if own == param { value } else { old })).collect())
    }

    /// The value of `N`, `f32`, `T::Bits::MAX` or `word::add`.
    pub fn path(&self, path: &[String], span: &Span) -> Result<Const> {
        if let [namespace, word] = path
            && namespace == "word"
        {
            return Ok(Const::Word(Word::new(word)));
        }
        let mut value = self.get(&path[0]).or_else(|| Const::named(&path[0])).ok_or_else(|| {
            let types = Scalar::VARIANTS.iter().map(Scalar::to_string);
            let known = self.0.iter().map(|(name, _)| name.to_string()).chain(types);
            span.error(format!("unknown name `{}`", path[0])).suggest(&path[0], known)
        })?;
        for name in &path[1..] {
            let found = match (value, name.parse()) {
                (Const::Type(ty), Ok(name)) => member(ty, name),
                _ => None,
            };
            let others = Member::VARIANTS.iter().map(Member::to_string).filter(|known| known != name);
            value = found.ok_or_else(|| span.error(format!("`{value}` has no `{name}`")).suggest(name, others))?;
        }
        Ok(value)
    }

    /// Evaluates an expression of these parameters alone.
    pub fn evaluate(&self, expr: &Expr) -> Result<Const> {
        let span = &expr.span;
        match &expr.kind {
            ExprKind::Int(value) => Ok(Const::Int(*value)),
            ExprKind::Float(value) => Ok(Const::Float(*value)),
            ExprKind::Decimal(value) => Ok(Const::Float(value.nearest)),
            ExprKind::Bool(value) => Ok(Const::Bool(*value)),
            ExprKind::Path(path) => self.path(path, span),
            ExprKind::Neg(inner) => self.evaluate(inner)?.negate(span),
            ExprKind::Not(inner) => self.evaluate(inner)?.invert(span),
            ExprKind::Binary(op, left, right) => match (op, self.evaluate(left)?) {
                (BinaryOp::And, decided @ Const::Bool(false)) | (BinaryOp::Or, decided @ Const::Bool(true)) => {
                    Ok(decided)
                }
                (_, left) => left.binary(*op, self.evaluate(right)?, span),
            },
            ExprKind::If(condition, then, Some(otherwise)) => {
                self.evaluate(if self.holds(condition)? { then } else { otherwise })
            }
            _ => Err(span.error("this must be a constant")),
        }
    }

    pub fn holds(&self, condition: &Expr) -> Result<bool> {
        match self.evaluate(condition)? {
            Const::Bool(value) => Ok(value),
            other => Err(expected("true or false", other, condition)),
        }
    }

    pub fn element(&self, expr: &Expr) -> Result<Scalar> {
        match self.evaluate(expr)? {
            Const::Type(ty) => Ok(ty),
            Const::Wide(wide) => Err(expr.span.error(format!("`{wide}` is for single values inside bodies only"))),
            other => Err(expected("a type", other, expr)),
        }
    }

    /// The wide type that an expression names, if it does.
    pub fn wide(&self, expr: &Expr) -> Option<Wide> {
        let name = expr.as_name()?;
        if let Const::Wide(wide) = self.get(name).or_else(|| name.parse().ok().map(Const::Wide))? {
            Some(wide)
        } else {
            None
        }
    }

    pub fn declared(&self, expr: &Expr) -> Result<Declared> {
        Ok(Declared::One(match &expr.kind {
            ExprKind::Tuple(parts) => {
                return parts.iter().map(|it| self.declared(it)).collect::<Result<_>>().map(Declared::Tuple);
            }
            ExprKind::VectorType(element, lanes) => match self.evaluate(lanes)? {
                Const::Int(lanes) if WIDTHS.map(i128::from).contains(&lanes) => {
                    Type::vector(self.element(element)?, lanes as u32)
                }
                other => return Err(expected("1, 2, 3, 4, 8 or 16 lanes", other, lanes)),
            },
            ExprKind::PointerType { mutable, space, element, .. } => {
                match (self.evaluate(space)?, self.declared(element)?) {
                    (Const::Space(space), Declared::One(Type { scalar, pointer: None, .. })) => {
                        Type { pointer: Some(Pointer { space, mutable: *mutable }), ..scalar.into() }
                    }
                    (Const::Space(_), _) => {
                        return Err(element.span.error("a pointer points to numbers or to vectors"));
                    }
                    (other, _) => return Err(expected("an address space", other, space)),
                }
            }
            _ if let Some(wide) = self.wide(expr) => return Ok(Declared::Wide(wide)),
            _ => self.element(expr)?.into(),
        }))
    }
}

fn expected(what: &str, found: Const, expr: &Expr) -> Error {
    expr.span.error(format!("expected {what}, found `{found}`"))
}

impl fmt::Display for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pairs: Vec<_> = self.0.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        f.write_str(&pairs.join(", "))
    }
}
