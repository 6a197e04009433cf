//! `[[override.NAME]]`: another body for a builtin, on some types or targets. Its signature, reference and bound stay.

use super::file::Text;
use super::load::agree;
use super::{Catalog, InstanceId, Unit, types_named};
use crate::base::{Errors, Result, Scalar, Source, Span, Spanned};
use crate::model::{Target, Variant};
use crate::syntax::{self, Expr, Function, Name};
use schemars::JsonSchema;
use serde::Deserialize;
use std::sync::Arc;
use wildmatch::WildMatch;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OverrideTable {
    /// The default is all.
    #[schemars(with = "Option<Vec<Scalar>>")]
    types: Option<Vec<Text>>,
    /// Globs of NAME or NAME:VARIANT. The default is all.
    targets: Option<Vec<Text>>,
    /// The code.
    body: Option<Text>,
    /// A .lane file that has the function of the builtin's name.
    pub(super) source: Option<Text>,
}

#[derive(Debug)]
pub struct Override {
    pub name: Name,
    pub span: Span,
    /// The stem of the spec file.
    pub(super) family: Arc<str>,
    /// The values of `T` for which it holds, each with the place that names it. `None` is all.
    types: Option<Vec<(Vec<Scalar>, Span)>>,
    /// Globs of `NAME` or `NAME:VARIANT`. `None` is all.
    targets: Option<Vec<Name>>,
    /// The function of a `.lane` file that it was taken from, if it was.
    function: Option<Function>,
    pub body: Expr,
    pub unit: Unit,
    pub instances: Vec<InstanceId>,
}

fn names(glob: &Name, variant: Variant) -> bool {
    let pattern = WildMatch::new(&glob.text);
    pattern.matches(&variant.target.name) || pattern.matches(&variant.to_string())
}

impl Override {
    /// `functions` are those of the table's `source`, from which it takes its own unless it has a `body`.
    pub(super) fn new(
        key: &Text,
        table: &Spanned<OverrideTable>,
        source: &Arc<Source>,
        family: Arc<str>,
        unit: Unit,
        functions: Option<&mut Vec<Function>>,
    ) -> Result<Self> {
        let at = |text: &Text| Span::new(source, text.span());
        let name = |text: &Text| Name { text: text.get_ref().clone(), span: at(text) };
        let (span, table) = (Span::new(source, table.span()), table.get_ref());
        let (function, body) = match (&table.body, table.source.as_ref().zip(functions)) {
            (Some(body), _) => (None, syntax::parse_body(&syntax::Text::string(source, body))?),
            (None, Some((path, functions))) => {
                let position = functions.iter().position(|it| it.name.text == *key.get_ref());
                let function = functions
                    .remove(position.ok_or_else(|| at(path).error(format!("{path} has no function `{key}`")))?);
                (Some(function.clone()), function.body)
            }
            (None, None) => return Err(span.error("an override needs a `body` or a `source`")),
        };
        let group = |it: &Text| Ok((types_named(it.get_ref(), &at(it))?, at(it)));
        let types = table.types.as_ref().map(|listed| listed.iter().map(group).collect::<Result<_>>()).transpose()?;
        let targets = table.targets.as_ref().map(|listed| listed.iter().map(name).collect());
        Ok(Self { name: name(key), span, family, types, targets, function, body, unit, instances: Vec::new() })
    }

    /// Finds the instances that it replaces.
    pub(super) fn resolve(mut self, catalog: &Catalog) -> Result<Self> {
        let Name { text: name, span } = &self.name;
        let unknown = || span.error(format!("there is no builtin `{name}` to override"));
        let all = catalog.builtins.get(name).ok_or_else(|| unknown().suggest(name, catalog.builtins.keys()))?;
        let is_among = |id: &InstanceId, types: &[Scalar]| {
            let instance = catalog.get(*id).1;
            let own = instance.bindings.ty().or(instance.params.first().map(|ty| ty.scalar));
            own.is_some_and(|ty| types.contains(&ty))
        };
        self.instances = all.clone();
        self.instances.retain(|&id| self.types.is_some() || !catalog.get(id).1.is_opt_in);
        if let Some(groups) = &self.types {
            if let Some((_, at)) = groups.iter().find(|(types, _)| !all.iter().any(|id| is_among(id, types))) {
                let error = at.error(format!("`{name}` does not exist for this type"));
                return Err(error.help("a `[builtin.KEY]` with this `name` adds it"));
            }
            self.instances.retain(|id| groups.iter().any(|(types, _)| is_among(id, types)));
        }
        for (entry, instance) in self.instances.iter().map(|&id| catalog.get(id)) {
            self.function.iter().try_for_each(|function| agree(entry, instance, function))?;
        }
        Ok(self)
    }

    /// Whether it holds on this variant because its `targets` say so.
    pub fn names(&self, variant: Variant) -> bool {
        self.targets.is_some() && self.holds_on(variant)
    }

    pub fn holds_on(&self, variant: Variant) -> bool {
        self.targets.as_ref().is_none_or(|globs| globs.iter().any(|glob| names(glob, variant)))
    }
}

impl Catalog {
    pub fn has_overrides(&self) -> bool {
        !self.overrides.is_empty()
    }

    /// Whether all its code is of the embedded specs, whose lock file is complete and cannot be written.
    pub fn is_embedded(&self, id: InstanceId) -> bool {
        self.locks[0].path.is_none()
            && self.entries[id.entry].unit.lock == 0
            && !self.overrides.iter().any(|it| it.instances.contains(&id))
    }

    /// The override whose body an instance has on a variant, if there is one.
    pub fn override_of(&self, id: InstanceId, variant: Variant) -> Option<&Override> {
        self.overrides.iter().find(|it| it.instances.contains(&id) && it.holds_on(variant))
    }

    /// Refuses an override for no target, and two for the same case.
    pub(crate) fn check_overrides(&self, targets: &[Target]) -> Result<()> {
        let variants = || targets.iter().flat_map(Target::variants);
        let mut errors = Errors::default();
        for (index, own) in self.overrides.iter().enumerate() {
            for glob in own.targets.iter().flatten().filter(|glob| !variants().any(|it| names(glob, it))) {
                let known = variants().flat_map(|it| [it.target.name.clone(), it.to_string()]);
                errors.push(glob.span.error(format!("no target matches `{}`", glob.text)).suggest(&glob.text, known));
            }
            for other in self.overrides[..index].iter().filter(|other| other.name.text == own.name.text) {
                let instance = own.instances.iter().find(|id| other.instances.contains(id));
                if let Some((&id, variant)) =
                    instance.zip(variants().find(|&it| own.holds_on(it) && other.holds_on(it)))
                {
                    let error =
                        own.span.error(format!("`{}` is overridden twice for {variant}", self.get(id).1.label()));
                    let help = "give each its own `types` or `targets`";
                    errors.push(error.note(|| format!("the other override is at {:?}", other.span)).help(help));
                }
            }
        }
        errors.finish(())
    }
}
