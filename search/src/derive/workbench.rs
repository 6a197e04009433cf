//! One builtin in one format: what its reference gives, and what trial code for it costs and gives.

use super::arithmetic::{Names, Routines};
use super::term::{Node, Reader, Term};
use anyhow::Result;
use lanesmith::spec::{Entry, Fit, InstanceId, Request};
use lanesmith::types::Scalar;
use lanesmith::{Library, Project};
use lanesmith_verify::backend::interpret::interpret;
use lanesmith_verify::judge::Expected;
use lanesmith_verify::subject::{Column, Subject};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Trial code also runs here, where products are rounded before they are added.
pub const UNFUSED: &str = "generic";

pub struct Workbench {
    /// Its own copy, in which the entry's source is that of the last trial.
    pub project: Project,
    pub id: InstanceId,
    pub format: Scalar,
    /// The variants whose costs count.
    pub targets: Vec<String>,
    pub arguments: Vec<Term>,
    pub reference: Term,
    pub domain: Option<Term>,
    pub routines: Routines,
}

/// The head of the function that is an entry's body.
pub fn head_of(Entry { key, signature, instances, .. }: &Entry) -> String {
    let generics = if instances[0].bindings.ty().is_some() { "<T>" } else { "" };
    let params = Vec::from_iter(signature.params.iter().map(|it| format!("{}: {}", it.name.text, it.ty)));
    format!("fn {}{generics}({}) -> {}", key.text, params.join(", "), signature.result)
}

impl Workbench {
    pub fn new(mut project: Project, entry: usize, format: Scalar, targets: &[String]) -> Result<Self> {
        let id = project.catalog.instance_for(entry, format);
        let (entry, instance) = project.catalog.get(id);
        let names = Vec::from_iter(
            entry.signature.params.iter().map(|it| (it.name.text.clone(), Term::variable(&it.name.text))),
        );
        let arguments = names.iter().map(|it| it.1).collect();
        let mut reader = Reader { names, bindings: &instance.bindings, format };
        let reference = reader.formula(Subject::new(&project, id).reference()?)?;
        let domain = entry.contract.domain.as_ref().and_then(|it| reader.formula(it).ok());
        let routines = Routines::new(&project.catalog, entry, format);
        Ok(Self { project, id, format, targets: targets.into(), arguments, reference, domain, routines })
    }

    pub fn entry(&self) -> &Entry {
        self.project.catalog.get(self.id).0
    }

    pub fn label(&self) -> String {
        format!("{}({})", self.entry().key.text, vec![self.format.to_string(); self.arguments.len()].join(", "))
    }

    /// The first argument.
    pub fn x(&self) -> Term {
        self.arguments[0]
    }

    /// Those of the arguments, and of the variables of the reference's macros.
    pub fn names(&self) -> Names {
        let mut names = Names(self.arguments.iter().map(Term::to_string).collect());
        self.reference.transform(&mut |part| {
            names.0.extend(if let Node::Macro(_, _, variable, _) = part.node() {
                Some(variable.to_string())
            } else {
                None
            });
            part
        });
        names
    }

    fn columns(&self, cases: &[f64]) -> Vec<Column> {
        let column =
            |at| cases.iter().skip(at).step_by(self.arguments.len()).map(|&it| self.format.encode(it)).collect();
        (0..self.arguments.len()).map(column).collect()
    }

    /// For the arguments of one case. Where the reference has only a limit, that alone is right.
    pub fn expected(&self, case: &[f64]) -> Result<Expected> {
        let expected = Subject::new(&self.project, self.id).expected(&self.columns(case))?[0][0];
        let other = expected.beside_limit.map_or(expected.other, |it| it.either_zero.then(|| self.format.encode(-0.0)));
        Ok(Expected { other, beside_limit: None, ..expected })
    }

    /// For the arguments of many cases, one case after the other.
    pub fn all_expected(&self, cases: &[f64]) -> Result<Vec<Expected>> {
        cases.par_chunks(self.arguments.len()).map(|case| self.expected(case)).collect()
    }

    /// As if the entry had no `domain`.
    pub fn expected_anywhere(&mut self, x: f64) -> Option<Expected> {
        let domain = self.project.catalog.entries[self.id.entry].contract.domain.take();
        let expected = self.expected(&[x]).ok();
        self.project.catalog.entries[self.id.entry].contract.domain = domain;
        expected
    }

    /// The correctly rounded result, or NaN if there is none.
    pub fn rounded(&self, expected: &Expected) -> f64 {
        expected.bits.map_or(f64::NAN, |bits| self.format.decode(bits))
    }

    /// The head of a helper that takes the arguments in the format.
    pub fn helper_head(&self, name: &str) -> String {
        let params = Vec::from_iter(self.arguments.iter().map(|it| format!("{it}: {}", self.format)));
        format!("fn {name}({}) -> {}", params.join(", "), self.format)
    }

    /// A call of such a helper.
    pub fn call(&self, name: &str) -> String {
        format!("{name}({})", Vec::from_iter(self.arguments.iter().map(Term::to_string)).join(", "))
    }

    /// The digits of all that was tried.
    pub fn fits(&self) -> BTreeMap<String, Fit> {
        self.project.catalog.locks[self.entry().unit.lock].fits.clone()
    }

    /// Makes the first of these helpers the builtin's code, and gives all that it requests.
    pub fn install(&mut self, name: &str, helpers: &str) -> Result<Vec<Request>> {
        let (args, format) = (self.arguments.iter(), self.format);
        let args = Vec::from_iter(args.map(|it| format!("{it} as {format}"))).join(", ");
        let text =
            format!("{} {{ {name}({args}) as {} }}\n{helpers}", head_of(self.entry()), self.entry().signature.result);
        self.project.catalog.replace_source(self.id.entry, &text)?;
        let (lock, first) = (self.entry().unit.lock, self.project.variant(&self.targets[0])?);
        Ok(self.project.draft(self.id, first)?.1.into_iter().filter(|it| it.lock == lock).collect())
    }

    fn library(&self, target: &str) -> Result<Library<'_>> {
        Ok(self.project.draft(self.id, self.project.variant(target)?)?.0)
    }

    /// Of the installed code, in multiply-adds of the format: the mean over the targets.
    pub fn cost(&self) -> Result<f64> {
        let costs =
            self.targets.par_iter().map(|it| Ok(crate::cost::of(&self.library(it)?))).collect::<Result<Vec<_>>>()?;
        Ok(costs.iter().sum::<f64>() / costs.len() as f64 / f64::from(self.format.bits() / 32))
    }

    /// The digits of a request, which the project then has.
    pub fn fit(&mut self, request: &Request) -> Result<Fit> {
        let (fits, key) = (&mut self.project.catalog.locks[request.lock].fits, request.to_string());
        let known = fits.get(&key).filter(|fit| request.is_answered_by(fit)).cloned();
        let fit = known.map_or_else(|| lanesmith_oracle::fit::fit(request), Ok)?;
        fits.insert(key, fit.clone());
        Ok(fit)
    }

    /// The greatest error of the installed code on any target, for each case, as interpreted.
    pub fn errors(&self, cases: &[f64], expected: &[Expected]) -> Result<Vec<f64>> {
        let (subject, columns) = (Subject::new(&self.project, self.id), self.columns(cases));
        let run =
            |target: &str| Ok(interpret(&self.library(target)?, &subject, &columns, expected.len())?.0.swap_remove(0));
        let targets = Vec::from_iter(self.targets.iter().map(String::as_str).chain([UNFUSED]));
        let results = targets.into_par_iter().map(run).collect::<Result<Vec<_>>>()?;
        let worst = |(at, it): (usize, &Expected)| {
            results.iter().map(|all| it.judge(self.format, all[at], f64::MAX).0).fold(0.0, f64::max)
        };
        Ok(expected.iter().enumerate().map(worst).collect())
    }
}
