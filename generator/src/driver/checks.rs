//! The runs of the pipeline that verifying and fitting need.

use super::compile;
use crate::base::{Error, Errors, Language, Result, Scalar, Tier, Type, in_parallel, with_deep_stack};
use crate::check::Specialiser;
use crate::ir::{Form, Library};
use crate::model::{Effect, InstanceId, Project, Request, Variant};
use crate::passes::{Lowering, whole_constants};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use strum::VariantArray;

impl Project {
    /// A library without the rows whose forms are not accepted. Their operations keep their generic bodies.
    #[doc(hidden)]
    pub fn library_of_some_rows<'a>(
        &'a self,
        chosen: &[InstanceId],
        variant: Variant<'a>,
        language: Option<Language>,
        tiers: &[Tier],
        accepts: fn(&Form) -> bool,
    ) -> Result<Library<'a>> {
        if let Some(language) = language.filter(|&it| (it == Language::C) != variant.is_of_header()) {
            let error = Error::new(format!("{variant} has no output in `{language}`"));
            return Err(error.help("the targets c, cuda and hip make the C header, and nothing else: build -o FILE.h"));
        }
        with_deep_stack(|| {
            compile(&mut Specialiser::new(self, variant), chosen, tiers, Lowering { language, accepts, version: None })
        })
    }

    /// The library of one builtin, with zeros for the digits that no lock file has yet, and all that it requests.
    #[doc(hidden)]
    pub fn draft<'a>(&'a self, id: InstanceId, variant: Variant<'a>) -> Result<(Library<'a>, Vec<Request>)> {
        self.draft_in(id, variant, Tier::Precise)
    }

    #[doc(hidden)]
    pub fn draft_in<'a>(
        &'a self,
        id: InstanceId,
        variant: Variant<'a>,
        tier: Tier,
    ) -> Result<(Library<'a>, Vec<Request>)> {
        with_deep_stack(|| {
            let mut checker = Specialiser::new(self, variant);
            checker.tolerate_missing_fits = true;
            let lowering = Lowering { language: variant.languages().next(), accepts: |_| true, version: None };
            Ok((compile(&mut checker, &[id], &[tier], lowering)?, checker.requests))
        })
    }

    /// Checks the chosen builtins and all primitives on these variants, in each tier and language.
    pub fn check(&self, chosen: &[InstanceId], variants: &[Variant]) -> Result<()> {
        self.check_with(chosen, self.catalog.primitives.values().flatten(), variants, false).map(drop)
    }

    /// What the chosen builtins request on any target, by lock file and key. Missing digits are no error here.
    pub fn requests(&self, chosen: &[InstanceId]) -> Result<BTreeMap<(usize, String), Request>> {
        let primitives = self.catalog.primitives.values().flatten().filter(|&&id| !self.catalog.is_embedded(id));
        let mut requests = self.check_with(chosen, primitives, &self.variants().collect::<Vec<_>>(), true)?;
        let has_standard = chosen.iter().any(|id| self.catalog.entries[id.entry].unit.is_standard());
        if has_standard && self.catalog.locks[0].path.is_some() {
            requests.extend(self.requests_of_wide_functions()?);
        }
        Ok(requests.into_iter().map(|request| ((request.lock, request.to_string()), request)).collect())
    }

    fn requests_of_wide_functions(&self) -> Result<Vec<Request>> {
        let requests = in_parallel(&self.distinct(self.variants()), |&variant| {
            let mut checker = Specialiser::new(self, variant);
            checker.tolerate_missing_fits = true;
            checker.wide_functions().map(|()| checker.requests)
        });
        Ok(Errors::collect(requests?.into_iter())?.concat())
    }

    fn check_with<'a>(
        &self,
        chosen: &[InstanceId],
        primitives: impl Iterator<Item = &'a InstanceId>,
        variants: &[Variant],
        tolerate_missing_fits: bool,
    ) -> Result<Vec<Request>> {
        let pure = primitives.filter(|id| self.catalog.entries[id.entry].kind.effect() == Effect::None);
        // A device without doubles has none in its memory.
        let is_absent = |ty: &Type| self.catalog.omits_doubles && ty.pointer.is_some() && ty.scalar == Scalar::F64;
        let pure = Vec::from_iter(pure.filter(|&&id| !self.catalog.get(id).1.params.iter().any(is_absent)));
        let has_ended = AtomicBool::new(false);
        let requests = in_parallel(&self.distinct(variants.iter().copied()), |&variant| {
            let own = pure.iter().copied().filter(|&&id| variant.target.tries(self.catalog.get(id).1));
            let chosen = Vec::from_iter(own.chain(chosen).copied());
            let mut checker = Specialiser::new(self, variant);
            checker.tolerate_missing_fits = tolerate_missing_fits;
            let languages = variant.languages().take_while(|_| !has_ended.load(Ordering::Relaxed));
            let lowerings =
                languages.map(|language| Lowering { language: Some(language), accepts: |_| true, version: None });
            Errors::collect(
                lowerings.map(|lowering| compile(&mut checker, &chosen, Tier::VARIANTS, lowering).map(drop)),
            )
            .inspect_err(|error| _ = has_ended.fetch_or(error.ends_the_run(), Ordering::Relaxed))?;
            Ok(checker.requests)
        });
        Ok(Errors::collect(requests?.into_iter())?.concat())
    }
}

impl Library<'_> {
    /// The library that the symbols of the vector function ABI call, which are not inlined into a loop.
    #[doc(hidden)]
    pub fn for_vector_abi(&self) -> Self {
        let mut library = self.clone();
        if self.variant.table.whole_constants {
            whole_constants::run(&mut library);
        }
        library
    }
}
