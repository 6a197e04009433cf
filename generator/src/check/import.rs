//! A call of a builtin that the target leaves to its runtime.

use super::{Header, Source, Specialiser};
use crate::base::diagnostic::{Result, Span};
use crate::base::types::Language;
use crate::emit::clc::prototype;
use crate::ir::{Form, Function, Role};
use crate::model::declarator::Alias;
use crate::model::overload::{Overload, overloads};
use crate::model::spec::InstanceId;
use crate::syntax::{Expr, Inlining};

impl<'a> Specialiser<'a> {
    /// The runtime's function stands where a target's instruction would, and the body stays as its meaning.
    pub(super) fn import(
        &mut self,
        id: InstanceId,
        header: &Header<'a>,
        body: &Expr,
        language: Language,
        at: &Span,
    ) -> Result<Function> {
        let (catalog, variant) = (&self.project.catalog, self.variant);
        let (entry, instance) = catalog.get(id);
        // The runtime knows nothing of a prefix.
        let name = catalog
            .builtins
            .iter()
            .find(|(_, ids)| ids.contains(&id))
            .map(|(name, _)| name.clone())
            .unwrap_or_default();
        let is_simple = |it: &Overload| {
            it.params.iter().chain(&it.result).all(|ty| ty.is_scalar() && ty.scalar.bits() >= 32)
                && it.result == instance.results.first().copied()
                && it.declarators.iter().all(|declarator| declarator.alias != Some(Alias::EventT))
        };
        let Some(overload) = overloads(entry, instance, variant).pop().filter(is_simple) else {
            let error = at.error(format!("{variant} leaves `{name}` to its runtime"));
            return Err(
                error.help("a body can call such a builtin only if it takes and gives scalars of 32 or 64 bits")
            );
        };
        let overload = Overload { name, ..overload };
        let (spelling, preamble) = match language {
            Language::Clc => (overload.name.clone(), Some(prototype(&overload))),
            Language::Llvm | Language::Rust => (overload.symbol(variant), None),
        };
        let form = Form { lanes: None, spelling, preamble, returns: None, ulp: None, row: entry.key.span.clone() };
        self.lowering = None;
        let meaning = self.check(header, Source::Body(body));
        self.lowering = Some(language);
        let mut function = meaning?;
        function.traits.whole = true;
        Ok(Function { forms: vec![form], role: Role::Operation, inlining: Inlining::Always, ..function })
    }
}
