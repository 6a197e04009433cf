//! A kernel as its user wrote it: a `[kernel.*]` table, or an expression.

use super::Reduction;
use super::plan::{INPUTS, RANK};
use crate::base::{Error, Result, Scalar, Source, Span, Spanned, is_identifier, is_reserved};
use crate::model::{Bindings, Const, Param, Unit, types_named};
use crate::syntax::{self, Expr, ExprKind, Name, Pattern, Stmt};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::sync::Arc;

type Text = Spanned<String>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KernelTable {
    /// Goes into the generated code as a comment.
    #[serde(default)]
    doc: String,
    /// The type of an element of each input, such as (c: bool, a: T).
    signature: Text,
    /// The values of T.
    #[serde(default)]
    #[schemars(with = "Vec<Scalar>")]
    types: Vec<Text>,
    /// The value of one element. index(AXIS) is its position.
    body: Text,
    /// Combines the elements.
    reduce: Option<Reduction>,
    /// The one axis to reduce. A negative one counts from the end.
    axis: Option<Spanned<isize>>,
}

/// A kernel that is in no spec.
#[derive(Clone, Debug, Default)]
pub struct Expression {
    pub body: String,
    pub inputs: Vec<(String, Scalar)>,
    /// Names for numbers, each of which takes the type of the arrays that it meets.
    pub numbers: Vec<(String, Const)>,
    pub reduction: Option<Reduction>,
}

/// A kernel for one set of types, before its body is checked.
#[derive(Clone, Debug)]
pub struct KernelSource {
    pub name: String,
    pub key: Name,
    pub doc: String,
    pub unit: Unit,
    pub inputs: Vec<(String, Scalar)>,
    pub indices: Vec<usize>,
    pub body: Expr,
    /// The type of the body, if it is declared.
    pub value: Option<Scalar>,
    pub reduction: Option<Reduction>,
    pub axis: Option<(isize, Span)>,
}

/// The variable that stands for `index(axis)`.
pub(crate) fn index_name(axis: usize) -> String {
    format!("index_of_axis{axis}")
}

fn path(name: impl ToString, span: &Span) -> Expr {
    Expr { kind: ExprKind::Path(vec![name.to_string()]), span: span.clone() }
}

/// Puts variables in place of the calls of `index`, and gives their axes.
fn take_indices(body: &mut Expr) -> Result<Vec<usize>> {
    let mut axes = BTreeSet::new();
    body.visit_mut(&mut |expr| {
        let ExprKind::Call(call) = &expr.kind else { return Ok(()) };
        match (call.name.as_str(), &call.args[..]) {
            ("index", &[Expr { kind: ExprKind::Int(axis), .. }]) if axis < RANK as i128 => {
                axes.insert(axis as usize);
                *expr = path(index_name(axis as usize), &expr.span);
            }
            ("index", _) => return Err(expr.span.error(format!("`index` takes an axis from 0 to {}", RANK - 1))),
            _ => {}
        }
        Ok(())
    })?;
    Ok(axes.into_iter().collect())
}

fn check_inputs<'a>(names: impl Iterator<Item = &'a String>, error: impl Fn(String) -> Error) -> Result<()> {
    let mut seen = BTreeSet::from_iter((0..RANK).map(index_name));
    for name in names {
        if !is_identifier(name) || syn::parse_str::<syn::Ident>(name).is_err() {
            return Err(error(format!("`{}` cannot name an input", name.escape_debug())));
        } else if !seen.insert(name.clone()) {
            return Err(error(format!("the name `{name}` is taken")));
        } else if seen.len() > RANK + INPUTS {
            return Err(error(format!("a kernel may have {INPUTS} inputs at most")));
        }
    }
    Ok(())
}

impl KernelSource {
    /// One for each of the table's types, and the value of `T` in it.
    pub(crate) fn of_table(
        key: &Text,
        table: &KernelTable,
        source: &Arc<Source>,
        unit: &Unit,
    ) -> Result<Vec<(Self, Bindings)>> {
        let span = |range| Span::new(source, range);
        let key = Name { text: key.get_ref().clone(), span: span(key.span()) };
        if !is_identifier(&key.text) || is_reserved(&key.text) {
            let error = key.span.error(format!("`{}` cannot name a kernel", key.text.escape_debug()));
            return Err(error.help("a name is an identifier that OpenCL C and Rust do not reserve"));
        }
        let signature = syntax::parse_signature(&syntax::Text::string(source, &table.signature))?;
        check_inputs(signature.params.iter().map(|it| &it.name.text), |it| span(table.signature.span()).error(it))?;
        let mut body = syntax::parse_body(&syntax::Text::string(source, &table.body))?;
        let indices = take_indices(&mut body)?;
        let types = table.types.iter().map(|it| types_named(it.get_ref(), &span(it.span())));
        let types = BTreeSet::from_iter(types.collect::<Result<Vec<_>>>()?.concat());

        let one = |ty: Option<Scalar>| {
            let bindings = Bindings(ty.map(|ty| (Param::T, Const::Type(ty))).into_iter().collect());
            let inputs = signature.params.iter().map(|it| Ok((it.name.text.clone(), bindings.element(&it.ty)?)));
            let is_declared = !matches!(&signature.result.kind, ExprKind::Tuple(parts) if parts.is_empty());
            let kernel = Self {
                name: ty.filter(|_| types.len() > 1).map_or(key.text.clone(), |ty| format!("{}_{ty}", key.text)),
                key: key.clone(),
                doc: table.doc.trim().into(),
                unit: unit.clone(),
                inputs: inputs.collect::<Result<_>>()?,
                indices: indices.clone(),
                body: body.clone(),
                value: is_declared.then(|| bindings.element(&signature.result)).transpose()?,
                reduction: table.reduce,
                axis: table.axis.as_ref().map(|it| (*it.get_ref(), span(it.span()))),
            };
            Ok((kernel, bindings))
        };
        types.iter().copied().map(Some).chain(types.is_empty().then_some(None)).map(one).collect()
    }

    /// `number_type` is given to the numbers. Without it, each stays as a literal is.
    pub(crate) fn of_expression(
        name: &str,
        expression: &Expression,
        number_type: Option<Scalar>,
        lock: usize,
    ) -> Result<Self> {
        let Expression { body, inputs, numbers, reduction } = expression;
        check_inputs(inputs.iter().map(|it| &it.0).chain(numbers.iter().map(|it| &it.0)), Error::new)?;
        let source = Source::new("expression", body);
        let span = Span::new(&source, 0..source.text.len());
        let mut body = syntax::parse_body(&syntax::Text::file(&source))?;
        let indices = take_indices(&mut body)?;
        let define = |(name, value): &(String, Const)| {
            let (kind, ty) = match *value {
                Const::Int(value) => (ExprKind::Int(value), number_type),
                Const::Float(value) => (ExprKind::Float(value), number_type),
                Const::Bool(value) => (ExprKind::Bool(value), None),
                other => return Err(Error::new(format!("`{name}` is `{other}`, which is not a number"))),
            };
            let pattern = Pattern::Name { name: Name { text: name.clone(), span: span.clone() }, mutable: false };
            Ok(Stmt::Let { pattern, ty: ty.map(|ty| path(ty, &span)), value: Expr { kind, span: span.clone() } })
        };
        let kind = ExprKind::Block(numbers.iter().map(define).collect::<Result<_>>()?, Some(body.into()));
        Ok(Self {
            name: name.into(),
            key: Name { text: name.into(), span: span.clone() },
            doc: String::new(),
            unit: Unit::of_expression(lock),
            inputs: inputs.clone(),
            indices,
            body: Expr { kind, span },
            value: None,
            reduction: *reduction,
            axis: None,
        })
    }

    /// The parameters of the body: the inputs, then the indices.
    pub fn params(&self) -> Vec<(String, Scalar)> {
        self.inputs.iter().cloned().chain(self.indices.iter().map(|&axis| (index_name(axis), Scalar::I64))).collect()
    }

    /// The body as a helper function of these types.
    pub fn element(&self, value: Scalar, bindings: &Bindings) -> syntax::Function {
        let span = &self.key.span;
        let name = |text: String| Name { text, span: span.clone() };
        let param = |(text, ty)| syntax::Param { name: name(text), ty: path(ty, span) };
        syntax::Function {
            name: name(format!("{}_element", self.name)),
            doc: Vec::new(),
            emulates: None,
            inlining: syntax::Inlining::Always,
            generics: bindings.0.iter().map(|(name, _)| name.to_string()).collect(),
            signature: syntax::Signature {
                params: self.params().into_iter().map(param).collect(),
                result: path(value, span),
            },
            body: self.body.clone(),
        }
    }
}
