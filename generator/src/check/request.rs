//! Checks the macros that request constants, and takes their digits from the lock files.

use super::body::Checker;
use super::untyped::Untyped;
use super::value::Val;
use crate::base::{Result, Scalar, Span, limits};
use crate::ir::{Body, Coefficient, FunctionId, SiteKind, Value};
use crate::model::{Const, Decimals, Declared, Fit, Polynomial, Request, Scheme, Shape};
use crate::syntax::{Decimal, Expr, ExprKind, Macro, Range};
use std::rc::Rc;

/// Each macro, with its options.
const MACROS: [(&str, &[&str]); 6] = [
    ("real", &[]),
    ("table", &[]),
    ("split", &["parts", "bits"]),
    ("poly", &["degree", "error", "bound", "weight", "scheme", "wide"]),
    ("rational", &["degree", "denominator", "bound", "weight", "scheme", "wide"]),
    ("coefficients", &["degree", "bound", "weight", "wide"]),
];

impl<'a> Checker<'_, 'a> {
    pub fn request(&mut self, call: &Macro, at: &Span) -> Result<Val> {
        let Some((name, options)) = MACROS.into_iter().find(|(name, _)| *name == call.name) else {
            return Err(at
                .error(format!("unknown macro `{}!`", call.name))
                .suggest(&call.name, MACROS.map(|it| it.0).iter().chain(&["vector", super::choice::MACRO])));
        };
        if let Some((unknown, _)) = call.options.iter().find(|(option, _)| !options.contains(&option.text.as_str())) {
            return Err(unknown
                .span
                .error(format!("`{name}!` has no option `{}`", unknown.text))
                .suggest(&unknown.text, options));
        }
        let option =
            |wanted: &str| call.options.iter().find(|(option, _)| option.text == wanted).map(|(_, value)| value);
        let count = |this: &mut Self, name: &str, range| {
            option(name).map(|it| this.count(it, &format!("`{name}`"), range).map(|n| n as u32)).transpose()
        };
        let free: Vec<_> = call.ranges.iter().map(|range| range.variable.text.as_str()).collect();

        let (interval, index) = match (name, &call.ranges[..]) {
            ("real" | "split", []) => (None, None),
            ("table" | "split", [index]) => (None, Some(index)),
            ("poly" | "rational" | "coefficients", [interval, index @ ..]) if index.len() < 2 => {
                (Some(interval), index.first())
            }
            _ => {
                return Err(at.error(format!(
                    "`{name}!` does not take {} ranges of the form `x in start..end`",
                    call.ranges.len()
                )));
            }
        };
        let shape = match interval {
            Some(Range { variable, start, end }) => {
                let denominator = count(self, "denominator", 1..=limits::DEGREE)?;
                if name == "rational" && (denominator.is_none() || option("degree").is_none()) {
                    return Err(
                        at.error("a rational function needs `degree = N` for its numerator, and `denominator = M`")
                    );
                }
                let error = option("error").map(|it| self.tolerance(it, "error")).transpose()?;
                let degree = count(self, "degree", 0..=limits::DEGREE)?.xor(error.map(|_| 1)).ok_or_else(|| {
                    let error = at.error("a polynomial needs `degree = N`, or else `error = E`");
                    error.help("for `poly!`, `fit` finds the least degree that errs by E at most")
                })?;
                if let Some(wide) = option("wide").filter(|_| error.is_some()) {
                    return Err(wide.span.error("`wide` needs a `degree`"));
                }
                Shape::Polynomial(Box::new(Polynomial {
                    variable: variable.text.clone(),
                    start: self.interval_end(start, &free[1..])?,
                    end: self.interval_end(end, &free[1..])?,
                    degree,
                    error,
                    bound: option("bound").map(|it| self.tolerance(it, "bound")).transpose()?,
                    weight: option("weight").map(|weight| self.formula(weight, &free)).transpose()?,
                    wide: count(self, "wide", 0..=(degree.min(denominator.unwrap_or(degree)) + 1).into())?.unwrap_or(0),
                    denominator,
                }))
            }
            None if name == "split" => {
                Shape::Split { parts: count(self, "parts", 2..=8)?.unwrap_or(2), bits: count(self, "bits", 1..=53)? }
            }
            None => Shape::Value,
        };
        let (entries, index) = index.map(|range| self.table_index(range)).transpose()?.unzip();
        let mut request = Request {
            ty: Scalar::F64,
            wide: None,
            formula: self.formula(&call.subject, &free)?,
            shape,
            index: entries,
            lock: self.scope.unit.lock,
            span: at.clone(),
        };
        if let Some(interval) = interval.filter(|_| option("error").is_some()) {
            self.take_fitted_degree(&mut request, interval)?;
        }
        let request = Rc::new(request);
        let column =
            |column| Val::Untyped(Untyped::Fitted { request: request.clone(), column, index, name: None }.into());
        let columns: Vec<_> = (0..request.columns() / request.words()).map(column).collect();

        match (name, interval, &request.shape) {
            ("poly" | "rational", Some(interval), Shape::Polynomial(polynomial)) => {
                let scheme = option("scheme").map_or(Ok(Scheme::Horner), |it| self.scheme(it))?;
                let (x, lows) = (self.variable_of(interval)?, option("wide").map(|_| polynomial.wide as usize));
                let mut value = |columns| self.polynomial_at((&x, &interval.variable.span), columns, lows, scheme, at);
                match columns.split_at(polynomial.own_columns()) {
                    (own, []) => value(own),
                    (above, below) => Ok(Val::Tuple(vec![value(above)?, value(below)?])),
                }
            }
            ("real" | "table", ..) => Ok(columns[0].clone()),
            _ => Ok(Val::Tuple(columns)),
        }
    }

    /// It only says where the nodes of a fit lie, so a double for a decimal changes nothing that is approximated.
    fn interval_end(&mut self, end: &Expr, free: &[&str]) -> Result<Expr> {
        let mut end = self.formula(end, free)?;
        end.visit_mut(&mut |part| {
            if let ExprKind::Decimal(decimal) = &part.kind {
                part.kind = ExprKind::Float(decimal.nearest);
            }
            Ok(())
        })?;
        Ok(end)
    }

    fn tolerance(&mut self, expr: &Expr, option: &str) -> Result<f64> {
        match self.expr(expr)?.real_constant()? {
            Some(Const::Float(error)) if error > 0.0 && error.is_finite() => Ok(error),
            _ => Err(expr
                .span
                .error(format!("`{option}` must be a positive float constant"))
                .help("such as `T::EPSILON / 8`")),
        }
    }

    fn take_fitted_degree(&mut self, request: &mut Request, interval: &Range) -> Result<()> {
        (request.ty, request.wide) = match self.variable_of(interval)? {
            Val::Wide(wide, _) => (wide.word(), Some(wide)),
            _ => (self.free_variable(interval).map(|x| self.ty(x).scalar)?, None),
        };
        let fit = self.specialiser.project.catalog.locks[request.lock].find(request).map(|(fit, _)| fit);
        let terms = fit
            .map(|fit| fit.values.len() / request.rows() / request.words())
            .filter(|it| (1..=limits::DEGREE as usize + 1).contains(it));
        if let (Some(terms), Shape::Polynomial(polynomial)) = (terms, &mut request.shape) {
            polynomial.degree = terms as u32 - 1;
        }
        Ok(())
    }

    fn variable_of(&mut self, Range { variable, .. }: &Range) -> Result<Val> {
        self.expr(&Expr { kind: ExprKind::Path(vec![variable.text.clone()]), span: variable.span.clone() })
    }

    fn free_variable(&mut self, range: &Range) -> Result<Value> {
        let val = self.variable_of(range)?;
        self.typed(&val, &range.variable.span)
    }

    fn table_index(&mut self, range: &Range) -> Result<((String, u32), Value)> {
        self.count(&range.start, "the first index", 0..=0)?;
        let entries = self.count(&range.end, "the length of a table", 2..=limits::TABLE_ENTRIES)? as u32;
        if !entries.is_power_of_two() {
            return Err(range
                .end
                .span
                .error("the length of a table must be a power of two, so that any index can be masked into range"));
        }
        let index = self.free_variable(range)?;
        if !self.ty(index).scalar.is_integer() {
            return Err(self.mismatch("an integer", &Val::Ir(index), &range.variable.span));
        }
        Ok(((range.variable.text.clone(), entries), index))
    }

    /// The answer to a request. `None` only while the fitter collects the requests.
    pub fn digits(&mut self, request: &Request) -> Result<Option<&'a Fit>> {
        let (project, is_collecting) = (self.specialiser.project, self.specialiser.tolerate_missing_fits);
        let lock = &project.catalog.locks[request.lock];
        let found = lock.find(request).filter(|(fit, _)| request.is_answered_by(fit));
        let refuse = |why: String| Err(request.span.error(why).help(format!("run `lanesmith fit {}`", lock.option)));
        match found {
            _ if is_collecting => {}
            None => return refuse(format!("the lock file has no digits for `{request}`")),
            Some((fit, Decimals::Doubles)) if !project.refitter.confirms(project, request, fit)? => {
                let key = Decimal::rounded_in(&request.to_string());
                return refuse(format!("the lock file's entry `{key}` is stale: its decimals were read as doubles"));
            }
            Some(_) => {}
        }
        self.specialiser.requests.push(request.clone());
        Ok(found.map(|(fit, _)| fit))
    }

    /// One column of the answer to a request: a constant, or an entry of a table.
    pub fn fitted(
        &mut self,
        request: &Request,
        column: usize,
        index: Option<Value>,
        name: Option<String>,
    ) -> Result<Value> {
        let (ty, at) = (request.ty, &request.span);
        if !ty.is_float() && request.wide.is_none() && !matches!(request.shape, Shape::Value) {
            return Err(at.error(format!("this makes floats, and meets `{ty}`")));
        }
        let fit = self.digits(request)?;
        let entries: Vec<_> = match fit {
            Some(fit) => fit.values.iter().copied().skip(column).step_by(request.columns()).collect(),
            None => vec![0; request.rows()],
        };
        let Some(index) = index else {
            return Ok(match fit.filter(|_| ty.is_float() && matches!(request.shape, Shape::Polynomial(_))) {
                Some(fit) => self.builder.coefficient(
                    ty.into(),
                    entries[0],
                    name,
                    Coefficient { all: fit.values[..].into(), column },
                ),
                None => self.builder.constant(ty.into(), entries[0], name),
            });
        };
        let label = name.clone().unwrap_or_else(|| {
            self.tables += 1;
            format!("table{}", self.tables)
        });
        let table = self.specialiser.table(self.header, &label, ty, entries, at)?;
        let entry = self.look_up(table, Val::Ir(index), at)?;
        let entry = name.into_iter().fold(entry, |entry, name| self.name(entry, &name));
        self.typed(&entry, at)
    }

    pub fn look_up(&mut self, table: FunctionId, index: Val, at: &Span) -> Result<Val> {
        let ty = self.specialiser.program[table].results[0];
        let index = self.cast(index, ty.scalar.signed(), at)?;
        let (position, known) = (self.typed(&index, at)?, self.builder.values.len());
        let entry = self.call_function(table, &[index], &Declared::One(ty), at)?;
        if let (Val::Ir(value), Body::Table(entries)) = (&entry, &self.specialiser.program[table].body) {
            self.builder.mark(&[*value], known, SiteKind::Table(entries.len()), position, at);
        }
        Ok(entry)
    }
}
