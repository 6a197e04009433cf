//! The condition under which a target defines a builtin, rather than leaving it to its runtime.

use crate::base::Result;
use crate::model::{Bindings, Const};
use crate::syntax::{Expr, ExprKind, Name};

#[derive(Debug)]
pub struct Needs {
    condition: Expr,
    /// The names in it that are neither parameters nor constants.
    pub capabilities: Vec<Name>,
}

impl Needs {
    /// `bindings` has a value for each of the entry's parameters.
    pub(crate) fn new(condition: Expr, bindings: &Bindings) -> Self {
        let (mut capabilities, mut pending) = (Vec::new(), vec![&condition]);
        while let Some(expr) = pending.pop() {
            match (&expr.kind, expr.as_name()) {
                (ExprKind::Not(inner), _) => pending.push(inner),
                (ExprKind::Binary(_, left, right), _) => pending.extend([&**left, right]),
                (_, Some(name)) if bindings.evaluate(expr).is_err() => {
                    capabilities.push(Name { text: name.into(), span: expr.span.clone() })
                }
                _ => {}
            }
        }
        Self { condition, capabilities }
    }

    pub(crate) fn are_met(&self, bindings: &Bindings, has: impl Fn(&str) -> bool) -> Result<bool> {
        let capabilities =
            self.capabilities.iter().map(|name| (name.text.as_str().into(), Const::Bool(has(&name.text))));
        Bindings(bindings.0.iter().cloned().chain(capabilities).collect()).holds(&self.condition)
    }
}
