//! What the generated Rust offers its users: which builtins, under which names, and with what documentation.

use super::cfg::Cfg;
use super::gangs::gang_exports;
use super::syntax::{Registers, Token, escaped};
use super::{Layout, Options};
use crate::base::{Scalar, Tier};
use crate::emit::names::param_names;
use crate::ir::{Blocks, Export, Function, FunctionId, Library};
use crate::model::{Const, Entry, Instance, InstanceId};
use crate::syntax::Expr;
use indexmap::IndexMap;

/// A builtin for one set of types, in one tier.
pub struct Overload<'a> {
    /// That of each library which has it.
    pub exports: Vec<Option<&'a Export>>,
    /// Those of the last such library.
    pub export: &'a Export,
    pub function: &'a Function,
    pub entry: &'a Entry,
    pub instance: &'a Instance,
    /// It takes the vectors of a gang, or blocks, and not one lane of each slice.
    pub is_gang: bool,
    pub cfg: Cfg,
    /// The name of the generic function that computes it.
    pub kernel: String,
    /// That of its copy without cold paths, if any library has one.
    pub block_kernel: Option<String>,
}

/// The name of a builtin's slice function in the module of an instruction set: `ldexp_f32_i32`.
pub fn slice_function(instance: &Instance) -> String {
    instance.name_with_types()
}

/// The builtins that have slice functions: the lane-wise ones. Of two entries that differ only in their widths, the last.
pub fn exports<'l>(library: &'l Library) -> Vec<&'l Export> {
    let lanewise = library
        .exports
        .iter()
        .filter(|export| !library.program[export.function].traits.whole && library.describe(export).1.is_lanewise());
    let by_name: IndexMap<_, _> =
        lanewise.map(|export| ((export.tier, slice_function(library.describe(export).1)), export)).collect();
    by_name.into_values().collect()
}

/// A tier after the first defines only the names whose code differs, and passes on the others.
pub fn overloads<'a>(libraries: &'a [Library], options: &Options) -> Vec<Overload<'a>> {
    let mut all = IndexMap::new();
    for (isa, library) in libraries.iter().enumerate().rev() {
        let (catalog, lanewise) = (&library.project.catalog, exports(library).into_iter().map(|it| (it, false)));
        for (export, is_gang) in lanewise.chain(gang_exports(library).map(|it| (it, true))) {
            let (entry, instance) = library.describe(export);
            let is_own = |id: &InstanceId| options.defines(catalog.get(*id).0, export.tier);
            if !(is_own(&export.id) || !is_gang && catalog.namesakes(export.id).iter().any(is_own)) {
                continue;
            }
            let has_features = options.layout == Layout::Crate && entry.interface.gang.is_none();
            let cfg = if has_features { Cfg::of(entry, instance) } else { Cfg::always() };
            let (exports, function) = (vec![None; libraries.len()], &library.program[export.function]);
            let (kernel, block_kernel) = Default::default();
            let overload = Overload { exports, export, function, entry, instance, is_gang, cfg, kernel, block_kernel };
            all.entry((export.id, export.tier, is_gang)).or_insert(overload).exports[isa] = Some(export);
        }
    }
    all.into_values().collect()
}

impl Overload<'_> {
    /// Whether every instruction set has a function on slices for it.
    pub fn is_everywhere(&self) -> bool {
        !self.is_gang && self.exports.iter().all(Option::is_some)
    }

    /// Whether it has a function on the vectors of `fearless_simd`.
    pub fn is_on_vectors(&self) -> bool {
        [Scalar::F32, Scalar::F64].iter().any(|ty| self.elements().iter().all(|it| it == ty))
    }

    /// The vectors that its slices go through.
    pub fn slice_token<'l>(&self, library: &Library<'l>, export: &Export) -> Token<'l> {
        let registers =
            Registers::all(library.variant).into_iter().find(|it| it.is_widest()).expect("one is the widest");
        Token { registers, width: if self.is_gang { 1 } else { library.native_width(export) } }
    }

    /// How its slices take several of those at a time, if they do.
    pub fn blocks(&self, library: &Library) -> Option<Blocks> {
        library.blocks.get(&(self.export.id, self.export.tier)).copied().filter(|_| !self.is_gang)
    }

    /// The copy without cold paths that those blocks go through, if they need one.
    pub fn usual_function(&self, isa: usize, library: &Library) -> Option<FunctionId> {
        self.blocks(library).map(|it| it.function).filter(|&it| self.exports[isa].is_some_and(|own| own.function != it))
    }

    /// The slices say what their types are, so the name does not: `convert_int_sat` is `convert_sat`.
    pub fn generic_name(&self, library: &Library) -> String {
        let name = self.instance.name.at(1);
        let [result] = &self.instance.results[..] else { return name };
        let word = if result.scalar.is_stored() { &result.scalar.format().name } else { result.scalar.opencl() };
        let is_parameter = self.instance.bindings.0.iter().any(|(_, value)| *value == Const::Type(result.scalar));
        let plain = name.split('_').filter(|&part| part != word).collect::<Vec<_>>().join("_");
        let is_free = plain.starts_with(&self.entry.key.text) && !library.project.catalog.builtins.contains_key(&plain);
        if is_parameter && is_free && !crate::base::is_reserved(&plain) { plain } else { name }
    }

    /// The types of the inputs, then of the outputs.
    pub fn elements(&self) -> Vec<Scalar> {
        self.instance.params.iter().chain(&self.instance.results).map(|ty| ty.scalar).collect()
    }

    /// The names of the inputs, then of the outputs.
    pub fn names(&self) -> Vec<String> {
        let outputs =
            (0..self.instance.results.len()).map(|at| if at == 0 { "out".into() } else { format!("out{at}") });
        param_names(self.function).into_iter().chain(outputs).collect()
    }

    /// `(x: f32, n: i32) -> (out: f32)`, as the macros of the generated code take it.
    pub fn signature(&self, ty: impl Fn(Scalar) -> String) -> String {
        let all = self.names().into_iter().zip(self.elements()).map(|(name, it)| format!("{name}: {}", ty(it)));
        let all: Vec<_> = all.collect();
        let (inputs, outputs) = all.split_at(self.instance.params.len());
        format!("({}) -> ({})", inputs.join(", "), outputs.join(", "))
    }

    /// What it computes, in Markdown.
    pub fn description(&self) -> String {
        let modes = self.instance.bindings.0.iter().filter_map(|(name, value)| match value {
            Const::Bool(true) => Some(format!("With {}.", escaped(&name.as_str().to_lowercase()))),
            Const::Rounding(mode) => mode.direction().map(|direction| format!("Rounds {direction}.")),
            _ => None,
        });
        let lines = self.entry.doc.lines().map(escaped).chain(modes);
        lines.collect::<Vec<_>>().join(" ")
    }

    /// How far the result may be off, in Markdown.
    pub fn bound(&self) -> String {
        let (Self { entry, instance, .. }, tier) = (self, self.export.tier);
        let formula = |formula: &Expr| {
            escaped(&formula.span.text().trim_matches('"').split_whitespace().collect::<Vec<_>>().join(" "))
        };
        if entry.contract.reference.is_none() {
            return "Its spec states no bound.".into();
        }
        let has_floats = || entry.instances.iter().flat_map(|it| &it.results).any(|ty| ty.scalar.is_float());
        let is_rounded = tier == Tier::Rounded && entry.contract.bound.is_rounded(&instance.bindings);
        let mut text = match entry.contract.bound.ulp(&instance.bindings, tier) {
            f64::INFINITY => "The error has no bound".into(),
            0.0 if !is_rounded && entry.contract.bound.is_ambiguous => {
                "Correctly rounded, within the freedom described".into()
            }
            0.0 if has_floats() => "Exact, or correctly rounded".into(),
            0.0 => "Exact".into(),
            ulp => format!("Within {ulp} ULP"),
        };
        if let Some(absolute) = entry.contract.bound.absolute(&instance.bindings).filter(|_| !is_rounded) {
            let factor = entry.contract.bound.ulp(&instance.bindings, tier)
                / entry.contract.bound.ulp(&instance.bindings, Tier::Precise);
            let factor = if factor > 1.0 { format!("{factor} times ") } else { String::new() };
            let ulp = entry.contract.bound.ulp(&instance.bindings, Tier::Precise).to_string();
            text += &format!(", or within an absolute error of {factor}{}", formula(absolute).replace("ULP", &ulp));
        }
        text.extend(entry.contract.domain.iter().map(|domain| format!(", where {}", formula(domain))));
        let is_reproducible = tier == Tier::Rounded && entry.contract.bound.is_reproducible(&instance.bindings);
        text + if is_reproducible {
            ". It is not correctly rounded, but has the same bits on every machine."
        } else {
            "."
        }
    }
}
