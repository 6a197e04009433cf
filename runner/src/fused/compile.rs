//! From a request to the machine code or the PTX of its kernel.

use super::Request;
use super::cache::Slot;
use crate::compile::{OBJECT, Recipe, llc, opt, words};
use crate::{Compiled, Store, host};
use anyhow::{Context, Result, bail, ensure};
use lanesmith::emit::{File, llvm};
use lanesmith::kernel::{self, Expression, Reduction};
use lanesmith::target::{Device, Variant};
use lanesmith::types::{Language, Scalar, Tier, Type};
use lanesmith::{Project, Sources};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// The function of a CPU's kernel that takes the arguments as an array of words.
pub(super) const ENTRY: &str = "lanesmith.entry";
const NAME: &str = "lanesmith_expression";

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiler {
    /// The specs whose builtins and kernels a request can name.
    pub sources: Sources,
    pub tier: Tier,
    pub device: Device,
    /// `NAME` or `NAME:VARIANT`. The default is the best for this processor, or the oldest for a GPU.
    pub target: Option<String>,
}

/// All that running a kernel needs to know of it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Description {
    pub name: String,
    pub inputs: Vec<(String, Scalar)>,
    pub indices: Vec<usize>,
    pub value: Scalar,
    pub reduction: Option<Reduction>,
    pub axis: Option<isize>,
    pub lanes: usize,
}

/// Compiled code. It is loaded when it first runs.
pub struct Kernel {
    pub(super) description: Description,
    pub(super) device: Device,
    pub(super) path: Compiled,
    pub(super) code: OnceLock<super::job::Code>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self { sources: Sources::default(), tier: Tier::default(), device: Device::Host, target: None }
    }
}

impl Compiler {
    /// Takes it from the cache if it can, and then needs no LLVM.
    pub fn compile(&self, request: &Request) -> Result<Kernel> {
        let slot = Slot::of(self, &request.expression);
        let (path, description) = match slot.as_ref().and_then(Slot::read) {
            Some(known) => known,
            None => {
                // Looking for LLVM starts a process, which need not wait for the specs.
                let (project, _) = rayon::join(|| Project::open(&self.sources), crate::Llvm::find);
                let mut project = project?;
                let (path, description) = self.build(&mut project, &request.expression)?;
                let inputs = project.catalog.files_read.iter().chain(&self.sources.specs);
                slot.and_then(|slot| slot.write(&path, &description, inputs));
                (path, description)
            }
        };
        Ok(Kernel { description, device: self.device, path, code: OnceLock::new() })
    }

    fn variant<'a>(&self, project: &'a Project) -> Result<Variant<'a>> {
        let is_for_device = |variant: &Variant| variant.target.file.runs_on == Some(self.device);
        let mut variants = project.variants().filter(is_for_device);
        let variant = match (&self.target, self.device) {
            (Some(name), _) => Some(project.variant(name)?),
            (None, Device::Host) => variants.filter(|&it| host::check(it).is_ok()).max_by_key(|it| it.register_bits()),
            (None, Device::Cuda) => variants.next(),
        };
        let variant = variant.context("no target runs on this device")?;
        ensure!(is_for_device(&variant), "{variant} does not run on the chosen device");
        if self.device == Device::Host {
            host::check(variant).with_context(|| format!("{variant} cannot run here"))?;
        }
        Ok(variant)
    }

    fn build(&self, project: &mut Project, expression: &Expression) -> Result<(Compiled, Description)> {
        let kernel = match named(project, expression)? {
            Some(kernel) => kernel,
            None => project.add_kernel(NAME, expression)?,
        };
        let variant = self.variant(project)?;
        let library = project.library(&kernel.entries, variant, Some(Language::Llvm), &[self.tier])?;
        let mut sources = llvm::files(&library, &|_, _| true)?;
        let (root, last, product) = match self.device {
            Device::Host => {
                let params = &project.catalog.get(kernel.entries[0]).1.params;
                sources.push(File { path: "kernel-entry.ll".into(), text: entry(&kernel.name, params) });
                let link = words("ld.lld -shared --no-undefined library.o -o library.so");
                (ENTRY, vec![llc(variant, OBJECT), link], "library.so")
            }
            Device::Cuda => (kernel.name.as_str(), vec![llc(variant, "-o library.s")], "library.s"),
        };
        let link = words("llvm-link -o all.bc").into_iter().chain(sources.iter().map(|it| it.path.clone())).collect();
        let optimise = opt(
            variant,
            &format!(
                "-mtriple={} -passes=internalize,globaldce,default<O2> -internalize-public-api-list={root}",
                variant.target.file.triple
            ),
        );
        let path = Store::Cache.get(&Recipe {
            sources,
            steps: [vec![link, optimise], last].concat(),
            product,
            parts: Vec::new(),
        })?;
        let lanes = kernel.loops(variant).lanes;
        let kernel::Kernel { name, inputs, indices, value, reduction, axis, .. } = kernel;
        Ok((path, Description { name, inputs, indices, value, reduction, axis, lanes }))
    }
}

/// The kernel of the specs that the expression names, for the types of its arrays.
fn named(project: &Project, expression: &Expression) -> Result<Option<kernel::Kernel>> {
    let name = expression.body.trim();
    let given = || expression.inputs.iter().map(|it| &it.0).chain(expression.numbers.iter().map(|it| &it.0));
    let forms = Vec::from_iter(project.catalog.kernels.iter().filter(|it| it.key == name || it.name == name));
    if forms.is_empty() || given().any(|it| it == name) {
        return Ok(None);
    }
    ensure!(expression.reduction.is_none(), "the spec of the kernel `{name}` says what it reduces");
    let fits = |kernel: &&&kernel::Kernel| {
        kernel.inputs.len() == given().count()
            && kernel.inputs.iter().all(|input| given().any(|it| *it == input.0))
            && expression.inputs.iter().all(|input| kernel.inputs.contains(input))
    };
    let Some(&kernel) = forms.iter().rfind(fits) else {
        let list = |inputs: &[(String, Scalar)]| {
            Vec::from_iter(inputs.iter().map(|(name, ty)| format!("{name}: {ty}"))).join(", ")
        };
        let forms = Vec::from_iter(forms.iter().map(|it| format!("({})", list(&it.inputs))));
        bail!("the kernel `{name}` takes {}, and the arrays are ({})", forms.join(" or "), list(&expression.inputs));
    };
    Ok(Some(kernel.clone()))
}

fn entry(kernel: &str, params: &[Type]) -> String {
    let types =
        Vec::from_iter(params.iter().map(|ty| if ty.pointer.is_some() { "ptr".into() } else { ty.scalar.llvm() }));
    let load =
        |(at, ty)| format!("  %p{at} = getelementptr ptr, ptr %words, i64 {at}\n  %a{at} = load {ty}, ptr %p{at}\n");
    let args = Vec::from_iter(types.iter().enumerate().map(|(at, ty)| format!("{ty} %a{at}")));
    format!(
        "declare void @{kernel}({})\n\ndefine void @{ENTRY}(ptr %words, i64 %unused) {{\n{}  call void @{kernel}({}) noinline\n  ret void\n}}\n",
        types.join(", "),
        String::from_iter(types.iter().enumerate().map(load)),
        args.join(", "),
    )
}
