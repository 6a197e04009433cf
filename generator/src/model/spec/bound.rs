//! How far a builtin's result may be from its reference.

use super::entry::{Instance, Kind, types_named};
use super::file::{EntryTable, Lean};
use crate::base::{Result, Scalar, Source, Span, Spanned, Tier};
use crate::model::Bindings;
use crate::syntax::{self, Expr, ExprKind};
use std::sync::Arc;
use toml::Value;

/// The formulas of a key that is one value, or a table of values by `T`.
#[derive(Debug, Default)]
struct ByType(Vec<(Option<Scalar>, Expr)>);

#[derive(Debug, Default)]
pub struct Bound {
    ulp: ByType,
    absolute: ByType,
    /// Also held to the bound of each tier.
    pub tiered: bool,
    /// The values of `T` that are correctly rounded in the `rounded` tier.
    rounded: Vec<Scalar>,
    /// For a function that has too many results next to a tie for a table, most of them on this side.
    pub near_ties: Option<Lean>,
    /// Its reference allows either of two results.
    pub is_ambiguous: bool,
    /// It is a builtin that computes floats alone, so that the `rounded` tier can fix its bits.
    can_be_reproduced: bool,
    /// It has no accuracy of its own, and calls the functions of whichever tier it is in.
    passes_tiers: bool,
    /// Set for code that promises no tier: `ulp` alone holds.
    pub ignores_tiers: bool,
    /// A NaN that the reference passes on must keep its bits.
    pub keeps_nans: bool,
}

impl Bound {
    pub(super) fn new(kind: Kind, table: &EntryTable, source: &Arc<Source>, instances: &[Instance]) -> Result<Self> {
        let computes_floats = |it: &Instance| {
            it.results.iter().any(|ty| ty.scalar.is_float()) && it.params.iter().all(|ty| ty.pointer.is_none())
        };
        let is_alone = table.team.is_none() && table.needs.is_none();
        let bound = Self {
            ulp: ByType::new(&table.ulp, source)?,
            absolute: ByType::new(&table.absolute, source)?,
            tiered: table.tiered,
            rounded: rounded_types(table, source, instances)?,
            near_ties: table.near_ties,
            is_ambiguous: is_ambiguous(table),
            can_be_reproduced: kind == Kind::Builtin && is_alone && instances.iter().all(computes_floats),
            passes_tiers: false,
            ignores_tiers: false,
            keeps_nans: table.keeps_nans,
        };
        for Instance { bindings, .. } in instances {
            if let Some(formula) = bound.ulp.get(bindings) {
                evaluate(formula, bindings)?;
            }
        }
        Ok(bound)
    }

    /// That of code which has no reference, and calls the functions of each tier.
    pub(super) fn of_tiers() -> Self {
        Self { tiered: true, passes_tiers: true, ..Self::default() }
    }

    /// Whether these types are correctly rounded in the `rounded` tier.
    pub fn is_rounded(&self, bindings: &Bindings) -> bool {
        bindings.ty().is_some_and(|ty| self.rounded.contains(&ty))
    }

    /// Whether they are not, but have code of their own there, which gives the same bits on every machine.
    pub fn is_reproducible(&self, bindings: &Bindings) -> bool {
        self.can_be_reproduced && self.is_inexact(bindings) && !self.is_rounded(bindings)
    }

    /// Whether more than one result is right for these types, outside the `rounded` tier.
    pub fn is_inexact(&self, bindings: &Bindings) -> bool {
        self.tiered || self.is_ambiguous || self.absolute(bindings).is_some() || self.own_ulp(bindings) > Some(0.0)
    }

    /// Whether any of its types can have other code in one of these tiers than in the other.
    pub fn differs(&self, one: Tier, other: Tier) -> bool {
        let has_bound = self.is_ambiguous || !self.ulp.0.is_empty() || !self.absolute.0.is_empty();
        let has_rounded = !self.rounded.is_empty() || self.can_be_reproduced && has_bound;
        one != other && (self.tiered || has_rounded && [one, other].contains(&Tier::Rounded))
    }

    /// The tier whose code these types have in a library of `tier`.
    pub fn tier(&self, bindings: &Bindings, tier: Tier) -> Tier {
        let has_it = match tier {
            Tier::Rounded => self.passes_tiers || self.is_rounded(bindings) || self.is_reproducible(bindings),
            _ => self.tiered,
        };
        if has_it { tier } else { Tier::Precise }
    }

    fn own_ulp(&self, bindings: &Bindings) -> Option<f64> {
        self.ulp.get(bindings).and_then(|formula| evaluate(formula, bindings).ok())
    }

    /// The bound in ULP. 0 asks for the correctly rounded result, and ∞ is an open bound.
    pub fn ulp(&self, bindings: &Bindings, tier: Tier) -> f64 {
        let is_as_precise = tier == Tier::Rounded && self.is_reproducible(bindings);
        let (own, tier) =
            (self.own_ulp(bindings), if is_as_precise { Tier::Precise } else { self.tier(bindings, tier) });
        match (self.tiered, self.ignores_tiers) {
            (true, false) if tier == Tier::Rounded => 0.0,
            (true, false) => own.unwrap_or(f64::INFINITY).min(tier.ulp()),
            (true, true) => own.unwrap_or(f64::INFINITY),
            (false, _) => own.unwrap_or(0.0),
        }
    }

    /// A formula of the arguments: an error up to this size passes too.
    pub(super) fn absolute_formulas(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.absolute.0.iter_mut().map(|(_, formula)| formula)
    }

    pub fn absolute(&self, bindings: &Bindings) -> Option<&Expr> {
        self.absolute.get(bindings)
    }
}

fn is_ambiguous(table: &EntryTable) -> bool {
    table.reference.as_ref().is_some_and(|it| it.get_ref().contains("either("))
}

fn rounded_types(table: &EntryTable, source: &Arc<Source>, instances: &[Instance]) -> Result<Vec<Scalar>> {
    let mut types = Vec::new();
    for name in &table.rounded {
        let at = Span::new(source, name.span());
        for ty in types_named(name.get_ref(), &at)? {
            let own = Vec::from_iter(instances.iter().filter(|it| it.bindings.ty() == Some(ty)));
            let is_of_own_type = |it: &&Instance| {
                let mut types = it.params.iter().chain(&it.results).map(|it| it.scalar);
                let has_own = [&it.params, &it.results].iter().all(|types| types.contains(&ty.into()));
                it.is_lanewise() && ty.is_float() && has_own && types.all(|it| it == ty || it == Scalar::I32)
            };
            let is_exact =
                table.ulp.is_none() && (table.absolute.is_none() || is_ambiguous(table)) && !table.keeps_nans;
            let mistake: String = if table.reference.is_none() {
                "`rounded` needs a `reference`".into()
            } else if !table.tiered && !is_exact {
                "`rounded` needs `tiered = true`, or an exact entry: one without `ulp`, `absolute` or `keeps_nans`"
                    .into()
            } else if own.is_empty() {
                format!("`{ty}` is not among the `types`")
            } else if !own.iter().all(is_of_own_type) {
                "only a function of floats, whose arguments and results are all `T` or `i32`, can be `rounded`".into()
            } else if table.tiered && own.iter().any(|it| it.retyped(Scalar::F64, instances).is_none()) {
                "`rounded` computes in doubles, so it needs `f64` among the `types`".into()
            } else {
                types.push(ty);
                continue;
            };
            return Err(at.error(mistake));
        }
    }
    Ok(types)
}

fn evaluate(formula: &Expr, bindings: &Bindings) -> Result<f64> {
    if formula.as_name() == Some("open") {
        return Ok(f64::INFINITY);
    }
    let ulp = bindings.evaluate(formula)?.as_float().filter(|&ulp| ulp >= 0.0);
    ulp.ok_or_else(|| formula.span.error("a bound is a number that is not negative, or \"open\""))
}

impl ByType {
    fn new(value: &Option<Spanned<Value>>, source: &Arc<Source>) -> Result<Self> {
        let Some(value) = value else { return Ok(Self::default()) };
        let span = Span::new(source, value.span());
        let formula = |part: &Value| match part {
            Value::Integer(number) => Ok(Expr { kind: ExprKind::Int((*number).into()), span: span.clone() }),
            Value::Float(number) => Ok(Expr { kind: ExprKind::Float(*number), span: span.clone() }),
            Value::String(text) => {
                syntax::parse_body(&syntax::Text::string(source, &Spanned::new(value.span(), text.clone())))
            }
            _ => Err(span.error("a bound is a number or a formula, or a table of them by type")),
        };
        let Value::Table(table) = value.get_ref() else { return Ok(Self(vec![(None, formula(value.get_ref())?)])) };
        let mut formulas = Vec::new();
        for (name, part) in table {
            for ty in types_named(name, &span)? {
                formulas.push((Some(ty), formula(part)?));
            }
        }
        Ok(Self(formulas))
    }

    fn get(&self, bindings: &Bindings) -> Option<&Expr> {
        self.0.iter().find(|(ty, _)| ty.is_none() || *ty == bindings.ty()).map(|(_, formula)| formula)
    }
}
