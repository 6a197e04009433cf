//! Resolves calls: to builtins, helpers, primitives, core operations, and the few words of the language itself.

use super::body::{Checker, Scope, Variable, result_span};
use super::header::Arithmetic;
use super::value::Val;
use crate::base::{Error, Result, Scalar, Span, Tier, Type, float::pow2, limits};
use crate::ir::{Core, FunctionId, Hint, Inst, Op};
use crate::model::{Bindings, Callee, Const, Declared, Effect, HelperId, InstanceId, Unit};
use crate::syntax::{Call, Expr, ExprKind, Inlining, Signature};

/// What a body writes for a function that only formulas have.
fn instead_of_formula_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "sum" | "largest" | "fold" => "a reduction is the outermost call of a kernel: `sum(…)`, `min(…)` or `max(…)`",
        "is_integer" => "in a body, write `floor(x) == x && isfinite(x)`",
        "wrap" | "nearest" => "in a body, write `x as T`",
        "saturate" | "above" | "below" | "round_integer" => {
            "in a body, call a conversion: `lanesmith list --only convert`"
        }
        "zeta" | "gamma_sign" | "lgamma_zero" | "either" => "only formulas have it, as in `real!(…)` and `poly!(…)`",
        _ => return None,
    })
}

/// All that a reproducible body is told of its target. Where they are lacking, they are computed in software.
const REPRODUCIBLE_CAPABILITIES: [&str; 2] = ["fma", "fp64"];

pub fn core_named(name: &str, at: &Span) -> Result<Core> {
    name.parse().map_err(|_| at.error(format!("unknown core operation `{name}`")))
}

impl<'a> Checker<'_, 'a> {
    pub fn call(&mut self, call: &Call, at: &Span) -> Result<Val> {
        let catalog = &self.specialiser.project.catalog;
        let (name, namespace) = (call.name.as_str(), call.namespace.as_deref());
        if let Some(val) = self.word(call).filter(|_| namespace.is_none()) {
            return val;
        }
        let generics = call.generics.iter().map(|it| self.generic(it)).collect::<Result<Vec<_>>>()?;
        let args = call.args.iter().map(|arg| self.expr(arg)).collect::<Result<Vec<_>>>()?;
        if let Some(wide) = Val::widest(&args).filter(|_| namespace.is_none())
            && let Some(val) = self.wide_call(wide, call, &generics, &args, at)?
        {
            return Ok(val);
        }
        let named_tier = namespace.and_then(|name| name.parse::<Tier>().ok());
        let as_builtin = catalog.by_formula_name.contains_key(name).then_some(Callee::Builtin);
        let callee = match namespace {
            None => catalog.callee(call, self.scope.unit)?.or(as_builtin),
            Some("core") => return self.core(call, &generics, args, at),
            Some("prim") => catalog.primitives.contains_key(name).then_some(Callee::Primitive),
            Some(_) if named_tier.is_none() => catalog.helper(call, namespace, self.scope.unit)?.map(Callee::Helper),
            Some(_) if catalog.builtins.contains_key(name) => Some(Callee::Builtin),
            Some(_) => match catalog.primitives.contains_key(name).then_some(Callee::Primitive).or(as_builtin) {
                None => catalog.helper(call, None, self.scope.unit)?.map(Callee::Helper),
                found => found,
            },
        };
        let before = self.traits;
        let val = match callee {
            Some(Callee::Builtin) => self.builtin(name, &generics, named_tier.unwrap_or(self.header.tier), args, at),
            Some(Callee::Helper(id)) => self.call_helper_in(named_tier, id, &generics, args, at),
            Some(Callee::Primitive) => self.primitive(name, &generics, args, at),
            None => Err(self.unknown_function(call)),
        };
        // The result of a call into a named tier is the same whichever tier the caller is in.
        self.traits.reads_tier &= before.reads_tier || named_tier.is_none();
        self.traits.calls_rounded &= before.calls_rounded || named_tier.is_none();
        val
    }

    fn unknown_function(&self, Call { namespace, name, name_span, .. }: &Call) -> Error {
        let catalog = &self.specialiser.project.catalog;
        let known = catalog.builtins.keys().chain(catalog.helper_names.keys()).chain(catalog.primitives.keys());
        let error = name_span.error(format!("unknown function `{name}`"));
        match (namespace.as_ref().zip(catalog.helpers_named(name).next()), instead_of_formula_function(name)) {
            (Some((module, (_, helper))), _) => error.help(format!("it is in {}, not in `{module}`", helper.unit.file)),
            (_, Some(advice)) => error.help(advice),
            _ => error.help("`lanesmith list` shows the builtins").suggest(name, known),
        }
    }

    fn generic(&mut self, expr: &Expr) -> Result<Const> {
        let val = self.expr(expr)?;
        val.constant().ok_or_else(|| self.mismatch("a type or a constant", &val, &expr.span))
    }

    /// The calls that are part of the language.
    fn word(&mut self, call: &Call) -> Option<Result<Val>> {
        let answer = |value| Val::Const(Const::Bool(value));
        Some(match (call.name.as_str(), &call.args[..]) {
            ("has", [wanted]) => {
                let (name, variant) = (wanted.as_name().unwrap_or_default(), self.specialiser.variant);
                let project = self.specialiser.project;
                let is_fixed = self.arithmetic == Arithmetic::Reproducible;
                let has = if is_fixed { REPRODUCIBLE_CAPABILITIES.contains(&name) } else { variant.has(name) };
                match (!project.capabilities.contains(name)).then(|| self.scope.bindings.element(wanted)) {
                    Some(Ok(ty)) => Ok(answer(if is_fixed { !ty.is_narrow() } else { variant.has_arithmetic(ty) })),
                    _ => project.capability(name, &wanted.span).map(|()| answer(has)),
                }
            }
            ("tier", [tier]) => {
                self.traits.reads_tier = true;
                let keeps_precise_bound = self.arithmetic == Arithmetic::Reproducible;
                let named = tier.as_name().and_then(|name| name.parse::<Tier>().ok());
                named
                    .map(|it| answer(it == self.header.tier || it == Tier::Precise && keeps_precise_bound))
                    .ok_or_else(|| tier.span.error("the tiers are `precise`, `fast` and `rounded`"))
            }
            ("pow2", [n]) => {
                self.count(n, "the exponent", -1074..=1023).map(|n| Val::Const(Const::Float(pow2(n as i32))))
            }
            ("register_lanes", [bits]) if !self.specialiser.project.catalog.defines(&call.name) => self
                .count(bits, "the size", 1..=64)
                .map(|bits| Val::Const(Const::Int(self.specialiser.variant.loop_lanes(bits as u32).into()))),
            ("store", [pointer, index, value]) => self.store(pointer, index, value),
            ("offset", [pointer, distance]) => self.moved(pointer, distance),
            ("unlikely", _) => Err(call.name_span.error("`unlikely(…)` must be the whole condition of an `if`")),
            _ => return None,
        })
    }

    pub fn primitive(&mut self, name: &str, generics: &[Const], args: Vec<Val>, at: &Span) -> Result<Val> {
        let ids = self.specialiser.project.catalog.primitives.get(name);
        let ids = ids.ok_or_else(|| at.error(format!("the specs do not define the primitive `{name}`")))?;
        self.call_overloaded(name, [ids, &[]], generics, Tier::Precise, args, at)
    }

    pub fn call_entry(&mut self, id: InstanceId, tier: Tier, args: Vec<Val>, at: &Span) -> Result<Val> {
        let (entry, instance) = self.specialiser.project.catalog.get(id);
        let result = instance.bindings.declared(&entry.signature.result)?;
        let args = self.arguments(&entry.signature, &instance.bindings, &args, at)?;
        let (bound, arithmetic) = (&entry.contract.bound, self.arithmetic);
        let is_inexact = bound.is_inexact(&instance.bindings);
        // No row may stand for an operation that could give other bits. A multiply-add needs no canonical NaN.
        let is_expanded = arithmetic == Arithmetic::Reproducible
            && (entry.kind.is_primitive() && is_inexact && entry.kind.effect() == Effect::None
                || bound.is_ambiguous && !bound.tiered && bound.is_rounded(&instance.bindings));
        match &entry.body {
            Some(body) if entry.kind.is_inline() || is_expanded => {
                let outside = std::mem::replace(&mut self.builder.in_primitive, entry.kind.is_primitive());
                // An operator is exact, so it may use whatever the target has.
                self.arithmetic = if entry.kind.is_inline() { Arithmetic::Native } else { arithmetic };
                let values = self
                    .inline(&entry.signature, body, instance.bindings.clone(), &entry.unit, args, at)
                    .and_then(|val| self.conform(&val, &result, result_span(body)));
                (self.builder.in_primitive, self.arithmetic) = (outside, arithmetic);
                Ok(Val::from_flat(&result, &mut values?.into_iter()))
            }
            _ => {
                let tier = match arithmetic {
                    Arithmetic::Exact if !bound.tiered => Tier::Precise,
                    Arithmetic::Reproducible if is_inexact => Tier::Rounded,
                    Arithmetic::Reproducible => Tier::Precise,
                    _ => tier,
                };
                let function = self.specialiser.entry(id, tier, at)?;
                let has_rounded = bound.tier(&instance.bindings, Tier::Rounded) == Tier::Rounded;
                self.traits.reads_tier |= has_rounded && bound.tiered;
                self.traits.calls_rounded |= has_rounded;
                self.call_function(function, &args, &result, at)
            }
        }
    }

    pub fn call_helper(&mut self, id: HelperId, generics: &[Const], args: Vec<Val>, at: &Span) -> Result<Val> {
        self.call_helper_in(None, id, generics, args, at)
    }

    /// A helper in a named tier is a function of its own.
    fn call_helper_in(
        &mut self,
        tier: Option<Tier>,
        id: HelperId,
        generics: &[Const],
        args: Vec<Val>,
        at: &Span,
    ) -> Result<Val> {
        let helper = &self.specialiser.project.catalog.helpers[id.0];
        let function = &helper.function;
        if args.len() != function.signature.params.len() {
            return Err(at.error(format!(
                "`{}` takes {} arguments, not {}",
                function.name.text,
                function.signature.params.len(),
                args.len()
            )));
        }
        let mut inferred = Bindings::default();
        function.signature.params.iter().zip(&args).for_each(|(param, arg)| self.infer(&param.ty, arg, &mut inferred));
        // Explicit generics are all of them, or else those that the arguments leave open.
        let (all_given, mut given) = (generics.len() == function.generics.len(), generics.iter().copied());
        let mut bindings = Bindings::default();
        for name in &function.generics {
            let value = inferred.get(name).filter(|_| !all_given).or_else(|| given.next());
            let unknown = || {
                at.error(format!("cannot tell what `{name}` is"))
                    .help(format!("say it: `{}::<…>(…)`", function.name.text))
            };
            bindings.0.push((name.as_str().into(), value.ok_or_else(unknown)?));
        }
        if given.next().is_some() {
            return Err(at.error(format!("too many generic arguments for `{}`", function.name.text)));
        }
        let result = bindings.declared(&function.signature.result)?;
        let args = self.arguments(&function.signature, &bindings, &args, at)?;
        if tier.is_none() && (function.inlining == Inlining::Expand || args.is_empty()) {
            for (param, arg) in function.signature.params.iter().zip(&args) {
                self.hint(arg, Hint::Argument(param.name.text.clone()));
            }
            let val = self.inline(&function.signature, &function.body, bindings, &helper.unit, args, at)?;
            self.hint(&val, Hint::Result(function.name.text.clone()));
            let values = self.conform(&val, &result, result_span(&function.body))?;
            // A constant stays one, so that a helper can give a degree or a count.
            return Ok(
                if let Some(value @ (Const::Int(_) | Const::Bool(_))) = val.constant()
                    && function.signature.params.is_empty()
                    && !self.ty(values[0]).scalar.is_float()
                {
                    if val.quotient().is_some() { Val::Const(value) } else { val }
                } else {
                    Val::from_flat(&result, &mut values.into_iter())
                },
            );
        }
        let mode = match (self.arithmetic, tier) {
            _ if self.arithmetic != self.header.arithmetic => Default::default(),
            (Arithmetic::Reproducible, _) | (_, None) => (self.header.tier, self.arithmetic),
            (_, Some(tier)) => (tier, Arithmetic::Native),
        };
        // A helper in a named tier is the same for all callers, so it keeps its defaults.
        let is_own = tier.is_none() && self.arithmetic == self.header.arithmetic;
        let id = self.specialiser.helper(id, bindings, mode, self.header.tuned.filter(|_| is_own), at)?;
        for choice in self.specialiser.program[id].choices.clone().into_iter().filter(|_| is_own) {
            self.note_choice(choice, at)?;
        }
        self.call_function(id, &args, &result, at)
    }

    fn infer(&self, ty: &Expr, arg: &Val, bindings: &mut Bindings) {
        let mut learn = |ty: &Expr, value| {
            bindings.0.extend(ty.as_name().filter(|name| bindings.get(name).is_none()).map(|name| (name.into(), value)))
        };
        match (&ty.kind, arg, self.type_of(arg)) {
            (ExprKind::Tuple(types), Val::Tuple(parts) | Val::Wide(_, parts), _) => {
                types.iter().zip(parts).for_each(|(ty, part)| self.infer(ty, part, bindings))
            }
            (ExprKind::VectorType(element, lanes), _, Some(found)) => {
                learn(element, Const::Type(found.scalar));
                learn(lanes, Const::Int(found.lanes.into()));
            }
            (ExprKind::PointerType { space, element, .. }, _, Some(Type { scalar, pointer: Some(pointer), .. })) => {
                learn(element, Const::Type(scalar));
                learn(space, Const::Space(pointer.space));
            }
            (_, Val::Wide(wide, _), _) => learn(ty, Const::Wide(*wide)),
            (_, _, Some(found)) => learn(ty, Const::Type(found.scalar)),
            _ => {}
        }
    }

    fn arguments(&mut self, signature: &Signature, bindings: &Bindings, args: &[Val], at: &Span) -> Result<Vec<Val>> {
        let typed = |(param, arg): (&crate::syntax::Param, &Val)| {
            let declared = bindings.declared(&param.ty)?;
            Ok(Val::from_flat(&declared, &mut self.conform(arg, &declared, at)?.into_iter()))
        };
        signature.params.iter().zip(args).map(typed).collect()
    }

    /// Checks a body in place, with these arguments for its parameters.
    pub fn inline(
        &mut self,
        signature: &Signature,
        body: &Expr,
        bindings: Bindings,
        unit: &'a Unit,
        args: Vec<Val>,
        at: &Span,
    ) -> Result<Val> {
        let inline_depth = self.scope.inline_depth + 1;
        if inline_depth > limits::CALL_DEPTH {
            return Err(at
                .error(format!("calls may nest {} deep at most", limits::CALL_DEPTH))
                .help("bodies cannot be recursive"));
        }
        let variables =
            signature.params.iter().zip(args).map(|(param, val)| Variable::new(&param.name.text, val)).collect();
        let may_use_core = self.builder.in_primitive;
        let outer = std::mem::replace(&mut self.scope, Scope { variables, bindings, unit, may_use_core, inline_depth });
        let val = self.expr(body);
        self.scope = outer;
        val
    }

    fn core(&mut self, call: &Call, generics: &[Const], args: Vec<Val>, at: &Span) -> Result<Val> {
        if !self.scope.may_use_core {
            return Err(call
                .name_span
                .error("only primitives may use `core::`, since some of it is not defined for all inputs"));
        }
        let op = core_named(&call.name, &call.name_span)?;
        let operands = args.get(usize::from(op == Core::Select)..).unwrap_or_default();
        let types = operands.iter().find_map(|arg| self.type_of(arg)).map(|ty| match generics {
            [Const::Type(to)] if matches!(op, Core::Cast | Core::Bitcast) => (ty.scalar, *to),
            _ => (ty.scalar, if op.compares() { Scalar::Bool } else { ty.scalar }),
        });
        let Some((ty, to)) = types.filter(|&(ty, to)| op.accepts(ty, to) && args.len() == op.param_names().len())
        else {
            return Err(at.error(format!("`core::{op}` does not take these arguments")));
        };
        let id = self.specialiser.core(op, ty, to, at)?;
        self.call_function(id, &args, &Declared::One(to.into()), at)
    }

    pub fn call_function(&mut self, id: FunctionId, args: &[Val], result: &Declared, at: &Span) -> Result<Val> {
        let callee = &self.specialiser.program[id];
        let (params, results, traits) =
            (Vec::from_iter(callee.params.iter().map(|it| it.1)), callee.results.clone(), callee.traits);
        let args: Vec<_> = args.iter().flat_map(Val::leaves).collect();
        let width = if traits.whole {
            1
        } else {
            args.iter().filter_map(|arg| self.type_of(arg)).map(|ty| ty.lanes).max().unwrap_or(1)
        };
        let args = args
            .iter()
            .zip(params)
            .map(|(arg, ty)| self.convert(arg, ty.widen(width), at))
            .collect::<Result<Vec<_>>>()?;
        self.traits.include(traits);

        let results: Vec<_> = results.iter().map(|ty| ty.widen(width)).collect();
        let values = match self.builder.folded(&self.specialiser.program[id], &args, &results) {
            Some(value) => vec![value],
            None => self.builder.emit(Inst { op: Op::Call(id), args }, &results, traits.effect >= Effect::Ordered),
        };
        Ok(Val::from_flat(result, &mut values.into_iter()))
    }
}
