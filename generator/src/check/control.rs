//! Checks control flow. Lanes may disagree, so each construct blends the values of its paths.

use super::body::{Checker, Variable};
use super::untyped::{Untyped, depth_above};
use super::value::Val;
use crate::base::{Result, Scalar, Span, Type, limits};
use crate::ir::{self, SiteKind, Value};
use crate::model::{Const, Effect};
use crate::syntax::{Expr, ExprKind, Pattern, Range, Stmt};

/// The bound of a loop that tries again until no other work-item is in its way.
const UNBOUNDED: &str = "none";

/// Gives the value of an `if` where its condition holds, or where it does not.
type Arm<'f, C> = dyn Fn(&mut C, bool) -> Result<Val> + 'f;

struct Condition<'c> {
    test: Value,
    cold: bool,
    at: &'c Span,
}

impl Checker<'_, '_> {
    /// A constant condition picks an arm, and the other is not checked. Otherwise both arms run and
    /// are blended, unless the condition is `unlikely` or an arm has an effect.
    pub fn branch(&mut self, condition: &Expr, then: &Expr, otherwise: Option<&Expr>, at: &Span) -> Result<Val> {
        let (condition, cold) = match &condition.kind {
            ExprKind::Call(call) if call.name == "unlikely" && call.args.len() == 1 => (&call.args[0], true),
            _ => (condition, false),
        };
        let arm = |this: &mut Self, arm: Option<&Expr>| arm.map_or(Ok(Val::UNIT), |arm| this.expr(arm));
        let test = match self.expr(condition)? {
            Val::Const(Const::Bool(known)) => return arm(self, if known { Some(then) } else { otherwise }),
            val => self.coerce(&val, Scalar::Bool, &condition.span)?,
        };
        let condition = Condition { test, cold, at: &condition.span };
        self.paths(condition, &|this, holds| arm(this, if holds { Some(then) } else { otherwise }), at)
    }

    /// An `if` that the generator itself writes, whose first arm is a cold path.
    pub fn if_unlikely(&mut self, condition: &Val, arm: &Arm<Self>, at: &Span) -> Result<Val> {
        let test = self.coerce(condition, Scalar::Bool, at)?;
        self.paths(Condition { test, cold: true, at }, arm, at)
    }

    fn paths(&mut self, condition: Condition, arm: &Arm<Self>, at: &Span) -> Result<Val> {
        let Condition { test, cold, .. } = condition;
        // An arm's outcome is its value and the variables as it leaves them.
        let before = self.saved_variables(at)?;
        let run = |this: &mut Self, holds| -> Result<_> {
            this.builder.enter(Default::default());
            let val = arm(this, holds)?;
            let after = std::mem::replace(&mut this.scope.variables, before.clone());
            Ok((this.builder.leave(), Val::Tuple(after.into_iter().map(|it| it.val).chain([val]).collect())))
        };
        let ((then_block, then), (else_block, otherwise)) = (run(self, true)?, run(self, false)?);
        let mut widened = |block, val: &Val, other: &Val| -> Result<_> {
            self.builder.enter(block);
            let val = self.as_wide_as(val, other, at)?;
            Ok((self.builder.leave(), val))
        };
        let (mut then_block, then) = widened(then_block, &then, &otherwise)?;
        let (mut else_block, otherwise) = widened(else_block, &otherwise, &then)?;
        self.same_shape(&then, &otherwise, at)?;
        let differing: Vec<_> = then.leaves().into_iter().zip(otherwise.leaves()).filter(|(a, b)| !a.is(b)).collect();

        let ordered = then_block.ordered || else_block.ordered;
        let merged = if ordered || cold {
            if ordered && !self.ty(test).is_scalar() {
                return Err(condition.at.error("an effect cannot depend on a condition of several lanes"));
            } else if !ordered {
                self.builder.splice(std::mem::take(&mut else_block));
            }
            let types = differing.iter().map(|pair| self.common_type(pair, test, at)).collect::<Result<Vec<_>>>()?;
            let convert = |this: &mut Self, vals: Vec<&Val>| {
                vals.iter().zip(&types).map(|(val, &ty)| this.convert(val, ty, at)).collect::<Result<Vec<_>>>()
            };
            self.builder.enter(else_block);
            let usual = convert(self, differing.iter().map(|it| &it.1).collect())?;
            else_block = self.builder.leave();
            if !ordered {
                self.builder.splice(std::mem::take(&mut else_block));
            }
            self.builder.enter(then_block);
            let mut yields = convert(self, differing.iter().map(|it| &it.0).collect())?;
            if !ordered {
                yields = self.blend_all(test, &yields, &usual, at)?;
            }
            then_block = self.builder.leave();
            let results: Vec<_> = types.iter().map(|&ty| self.builder.value(ty, None)).collect();
            let (then, otherwise) = (then_block.finish(yields), else_block.finish(usual));
            let site = self.builder.site(SiteKind::If, test, at);
            self.builder.push(ir::Stmt::If { results: results.clone(), condition: test, cold, then, otherwise, site });
            results.into_iter().map(Val::Ir).collect()
        } else {
            self.builder.splice(then_block);
            self.builder.splice(else_block);
            differing.into_iter().map(|(a, b)| self.choose(test, a, b, at)).collect::<Result<Vec<_>>>()?
        };

        let mut merged = merged.into_iter();
        let mut leaves = then
            .leaves()
            .into_iter()
            .zip(otherwise.leaves())
            .filter_map(|(a, b)| if a.is(&b) { Some(a) } else { merged.next() });
        let Val::Tuple(mut outcome) = then.with_leaves(&mut leaves) else { unreachable!("an outcome is a tuple") };
        let val = outcome.pop().unwrap_or(Val::UNIT);
        for (index, val) in outcome.into_iter().enumerate().filter(|(index, val)| !val.is(&before[*index].val)) {
            self.scope.variables[index].val = self.name(val, &before[index].name);
        }
        Ok(val)
    }

    fn same_shape(&self, a: &Val, b: &Val, at: &Span) -> Result<()> {
        match (a, b, self.type_of(a).zip(self.type_of(b))) {
            (Val::Tuple(a), Val::Tuple(b), _) if a.len() == b.len() => {
                a.iter().zip(b).try_for_each(|(a, b)| self.same_shape(a, b, at))
            }
            (Val::Wide(a, _), Val::Wide(b, _), _) if a == b => Ok(()),
            (_, _, Some((a, b))) if a.scalar == b.scalar => Ok(()),
            (Val::Tuple(_) | Val::Wide(..), ..) | (_, Val::Tuple(_) | Val::Wide(..), _) | (_, _, Some(_)) => {
                Err(at.error(format!("one path gives {} and the other {}", self.describe(a), self.describe(b))))
            }
            _ => Ok(()),
        }
    }

    fn common_type(&mut self, (a, b): &(Val, Val), condition: Value, at: &Span) -> Result<Type> {
        let known = self.typed(if self.type_of(a).is_some() { a } else { b }, at)?;
        let lanes =
            [a, b, &Val::Ir(condition)].into_iter().filter_map(|val| self.type_of(val)).map(|ty| ty.lanes).max();
        Ok(Type { lanes: lanes.unwrap_or(1), ..self.ty(known) })
    }

    /// A value of the `if` at this place.
    pub fn choose(&mut self, condition: Value, then: Val, otherwise: Val, at: &Span) -> Result<Val> {
        if self.type_of(&then).or(self.type_of(&otherwise)).is_none() {
            let arms = [then, otherwise];
            let depth = depth_above(&arms, at)?;
            return Ok(Untyped::Choice { condition, arms, wraps: false, at: at.clone(), depth }.into());
        }
        let known = self.builder.values.len();
        let val = self.primitive("select", &[], vec![Val::Ir(condition), then, otherwise], at)?;
        if let Val::Ir(value) = val {
            self.builder.mark(&[value], known, SiteKind::If, condition, at);
        }
        Ok(val)
    }

    fn blend_all(&mut self, condition: Value, then: &[Value], otherwise: &[Value], at: &Span) -> Result<Vec<Value>> {
        let blend = |(&a, &b)| {
            let val = self.primitive("select", &[], [condition, a, b].map(Val::Ir).into(), at)?;
            self.convert(&val, self.ty(b), at)
        };
        then.iter().zip(otherwise).map(blend).collect()
    }

    /// A `while` loop. A lane whose condition fails keeps its values while the others go on.
    pub fn repeat(&mut self, bound: &Expr, condition: &Expr, body: &Expr) -> Result<()> {
        let at = &condition.span;
        let bound = match bound.as_name() {
            Some(UNBOUNDED) if !self.scope.variables.iter().any(|it| it.name == UNBOUNDED) => None,
            _ => Some(self.count(bound, "the bound", 1..=limits::LOOP_BOUND)? as u32),
        };
        let mut names = Vec::new();
        assigned(body, &mut names);
        let before = self.saved_variables(at)?;
        let carried: Vec<_> =
            (0..before.len()).filter(|&it| before[it].mutable && names.contains(&before[it].name.as_str())).collect();

        let (mut start, mut state) = (Vec::new(), Vec::new());
        self.scope.variables.iter_mut().for_each(|it| it.mutable = false);
        for &index in &carried {
            let Variable { name, val, .. } = &before[index];
            let first = state.len();
            for leaf in val.leaves() {
                let value = self
                    .typed(&leaf, at)
                    .map_err(|error| error.help(format!("the loop changes `{name}`, so declare its type")))?;
                start.push(value);
                state.push(self.builder.value(self.ty(value), Some(name.clone())));
            }
            self.scope.variables[index].val = val.with_leaves(&mut state[first..].iter().copied().map(Val::Ir));
        }
        let inside = self.scope.variables.clone();

        self.builder.enter(Default::default());
        let go_on = self.expr(condition)?;
        let go_on = self.coerce(&go_on, Scalar::Bool, at)?;
        self.builder.enter(Default::default());
        carried.iter().for_each(|&index| self.scope.variables[index].mutable = true);
        self.expr(body)?;
        let mut next = Vec::new();
        for &index in &carried {
            let val = self.scope.variables[index].val.clone();
            self.same_shape(&inside[index].val, &val, at)?;
            for leaf in val.leaves() {
                next.push(self.convert(&leaf, self.ty(state[next.len()]), at)?);
            }
        }
        let known = self.builder.values.len();
        let next = self.blend_all(go_on, &next, &state, at)?;
        self.builder.mark(&next, known, SiteKind::Loop, go_on, at);
        let step = self.builder.leave().finish(next);
        let test = self.builder.leave().finish(vec![go_on]);

        if bound.is_none() && self.traits.effect < Effect::Ordered {
            return Err(at.error("only a loop that waits on an atomic can go without a bound"));
        }
        self.builder.push(ir::Stmt::Loop { state, start, bound, test, step });
        self.scope.variables =
            inside.into_iter().zip(before).map(|(now, old)| Variable { val: now.val, ..old }).collect();
        Ok(())
    }

    /// Evaluates `body` for each value of a constant range.
    pub fn unroll(&mut self, range: &Range, body: &Expr) -> Result<Vec<Val>> {
        let start = self.count(&range.start, "the start of an unrolled range", -(1 << 32)..=1 << 32)?;
        let end = self.count(&range.end, "the end of an unrolled range", start..=start + limits::UNROLLING)?;
        let once = |index| {
            self.scope.variables.push(Variable::new(&range.variable.text, Val::Const(Const::Int(index))));
            let val = self.expr(body);
            self.scope.variables.pop();
            val
        };
        (start..end).map(once).collect()
    }
}

/// The names that the statements of `expr` assign to.
fn assigned<'e>(expr: &'e Expr, names: &mut Vec<&'e str>) {
    fn targets<'e>(pattern: &'e Pattern, names: &mut Vec<&'e str>) {
        match pattern {
            Pattern::Ignore => {}
            Pattern::Name { name, .. } => names.push(&name.text),
            Pattern::Tuple(parts, _) => parts.iter().for_each(|part| targets(part, names)),
        }
    }
    match &expr.kind {
        ExprKind::If(_, then, otherwise) => [then].into_iter().chain(otherwise).for_each(|arm| assigned(arm, names)),
        ExprKind::Block(stmts, tail) => {
            for stmt in stmts {
                match stmt {
                    Stmt::Assign { pattern, .. } => targets(pattern, names),
                    Stmt::While { body, .. }
                    | Stmt::For { body, .. }
                    | Stmt::Expr(body)
                    | Stmt::Let { value: body, .. } => assigned(body, names),
                    Stmt::Comment(_) => {}
                }
            }
            tail.iter().for_each(|tail| assigned(tail, names));
        }
        _ => {}
    }
}
