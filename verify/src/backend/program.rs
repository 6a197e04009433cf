//! Some subjects, made ready to run on one back end.

use super::interpret::{Cases, TeamRun, interpret_teams};
use super::packing::pack;
use super::{Backend, Call, Engine, folding, probe};
use crate::Options;
use crate::backend::foreign::Module;
use crate::inputs::search::Case;
use crate::subject::{Column, is_written};
use crate::sweep::team::Geometry;
use anyhow::{Result, anyhow};
use lanesmith::Library;
use lanesmith::spec::InstanceId;
use lanesmith_runner::cuda::{self, Buffer, Gpu};
use lanesmith_runner::{Crash, host, opencl, remote};
use lanesmith_runner::{Recipe, Store};
use std::collections::HashMap;

/// Where a CUDA host tells nvptx code the global offsets and the number of dimensions.
const LAUNCH_VARIABLE: &str = "__clc_launch";

pub(super) enum Code {
    Interpreted,
    /// Not compiled yet.
    Planned(Recipe),
    /// CUDA that is not compiled yet.
    ForNvrtc(String),
    /// The optimised library.
    Folded(Module),
    Host(host::Program),
    /// Each call is made in a process of its own.
    Untrusted(host::Program),
    Remote(remote::Program),
    Cuda(cuda::Program),
    OpenCl(opencl::Queue, Kernels),
    /// Saved for another machine or not needed, or there is nothing to call.
    Absent,
}

/// What an OpenCL driver gets.
pub(super) enum Kernels {
    Built {
        code: opencl::Code,
        _file: lanesmith_runner::Compiled,
    },
    /// Each call is a program of its own.
    Source {
        prelude: String,
        options: String,
    },
}

pub struct Program<'a> {
    pub backend: Backend<'a>,
    pub(super) calls: Vec<Call<'a>>,
    pub(super) code: Code,
    pub(crate) library: Library<'a>,
    /// The same without the code of its accurate stages, if it has any.
    pub(super) hot_library: Option<Library<'a>>,
    /// For each subject that it has, a hash of what its code computes.
    pub(crate) semantic_hashes: HashMap<InstanceId, u64>,
    /// The same for each function of the library.
    pub(super) function_hashes: Vec<u64>,
    /// Tells the text that was compiled, and how, from any other. Empty if nothing was.
    pub(crate) digest: String,
    /// The overloads and the functions on registers that `--widths` has left out.
    pub(crate) left_out: usize,
}

impl<'a> Program<'a> {
    /// Compiles and loads the code, or else drops its text.
    pub(crate) fn load_if(&mut self, is_needed: bool, options: &Options) -> Result<()> {
        self.code = match &self.code {
            Code::Planned(recipe) if is_needed => self.load(recipe, options)?,
            Code::ForNvrtc(text) if is_needed && !matches!(options.store, Store::Save(_)) => {
                Code::Cuda(Gpu::find()?.compile_as_nvcc_with(text, self.backend.flags(options))?)
            }
            Code::Planned(_) | Code::ForNvrtc(_) => Code::Absent,
            _ => return Ok(()),
        };
        Ok(())
    }

    fn load(&self, recipe: &Recipe, options: &Options) -> Result<Code> {
        let path = options.store.get(recipe)?;
        Ok(match self.backend.engine {
            _ if matches!(options.store, Store::Save(_)) => Code::Absent,
            Engine::Folded(_) => Code::Folded(Module::parse(&std::fs::read_to_string(path)?)),
            Engine::Cuda(_) => Code::Cuda(Gpu::find()?.load(&path)?),
            Engine::OpenCl(_, Some(device)) => {
                let (queue, code) = (opencl::Queue::new(device, None), opencl::Code::Binary(path.to_path_buf()));
                // Each launch reports such a failure again, as that of its own builtin.
                queue.build(&code).or_else(|error| if error.is::<Crash>() { Ok(()) } else { Err(error) })?;
                Code::OpenCl(queue, Kernels::Built { code, _file: path })
            }
            // SAFETY: it has only the functions that the caller needs, and so no initialisers.
            _ if options.library.is_some() => Code::Untrusted(unsafe { host::Program::load(&path) }?),
            _ if let Some(runner) = self.backend.runner() => {
                Code::Remote(remote::Program::new(runner, path, Call::symbols(&self.calls))?)
            }
            // SAFETY: the file was compiled from the text of the calls.
            _ => Code::Host(unsafe { host::Program::load(&path) }?),
        })
    }

    /// Whether its code for a subject guides the search for inputs, and has its coverage measured.
    pub(crate) fn is_explored(&self, subject: InstanceId) -> bool {
        self.calls_of(subject).next().is_some() && !self.backend.engine.checks_rows()
    }

    /// Two interpreters that have the same of this give the same results outside a team.
    pub(crate) fn interpretation(&self, subject: InstanceId) -> Option<(u64, bool)> {
        let hash = self.semantic_hashes.get(&subject).filter(|_| matches!(self.code, Code::Interpreted))?;
        Some((*hash, super::simulator::perturbs(self.library.variant)))
    }

    /// Runs a call's kernel on copies of the buffers that it was written for. Those from `first_output` on come back.
    fn launch(
        &self,
        call: &Call,
        geometry: &Geometry,
        buffers: &mut Vec<Vec<u64>>,
        first_output: usize,
        count: usize,
    ) -> Result<()> {
        match &self.code {
            // SAFETY: the kernel was written for these buffers.
            Code::Cuda(program) => unsafe {
                program.launch(&call.symbol, geometry.grid(), buffers, first_output, count)
            },
            Code::OpenCl(queue, kernels) => {
                let code = match kernels {
                    Kernels::Built { code, .. } => code,
                    Kernels::Source { prelude, options } => {
                        &opencl::Code::Source { text: format!("{prelude}{}", call.text), options: options.clone() }
                    }
                };
                queue.launch((code, &call.symbol), geometry.nd_range(), buffers, first_output, count)
            }
            _ => Err(anyhow!("this back end is not a GPU")),
        }
    }

    pub fn calls_of(&self, subject: InstanceId) -> impl Iterator<Item = &Call<'a>> {
        self.calls.iter().filter(move |call| call.subject.id == subject && !call.is_probe)
    }

    /// Runs a subject's probes: for each, how many work-items ran it, and how many of them saw something wrong.
    pub fn probe(&self, subject: InstanceId) -> Result<Vec<(usize, usize)>> {
        let [x, y, z] = probe::GROUP;
        let geometry = Geometry::plain(3, [probe::GROUPS * x, y, z], probe::GROUP, 0);
        let run = |call| {
            // A word of scratch and a word of verdict for each work-item.
            let mut buffers = vec![vec![0; probe::WORK_ITEMS]; 2];
            self.launch(call, &geometry, &mut buffers, 1, probe::WORK_ITEMS)?;
            Ok((probe::WORK_ITEMS, buffers[1].iter().filter(|&&verdict| verdict != 1).count()))
        };
        self.calls.iter().filter(|call| call.subject.id == subject && call.is_probe).map(run).collect()
    }

    /// Runs teams that call in one launch.
    pub(crate) fn run_teams(&self, call: &Call, geometry: &Geometry, cases: Cases) -> TeamRun {
        if let Code::Interpreted = self.code {
            return interpret_teams(&self.library, &call.subject, geometry, cases);
        }
        let (mut buffers, homes) = (call.pack(cases.inputs), cases.homes);
        call.add_results(&mut buffers, homes.len());
        buffers.push(homes.iter().map(|home| home.map_or(u64::MAX, |case| case as u64)).collect());
        let ([x, y, z], mut run) = (geometry.offset, || self.launch(call, geometry, &mut buffers, 0, geometry.items()));
        match &self.code {
            Code::Cuda(program) => {
                program.with_global(LAUNCH_VARIABLE, &[x, y, z, geometry.stated_dimensions().into()], run)?
            }
            _ => run()?,
        }
        Ok(Ok(call.outputs(&buffers, homes.len())))
    }

    /// The one result of each case that LLVM can compute on constants.
    pub(crate) fn fold(&self, call: &Call, cases: &[Case]) -> Result<Vec<Option<u64>>> {
        let Code::Folded(module) = &self.code else { return Err(anyhow!("this back end folds nothing")) };
        folding::results(module, self.library.variant, call, cases)
    }

    /// Starts a call on inputs that are on the GPU, and gives the buffers of its results.
    pub(crate) fn start_on_gpu(&self, call: &Call, inputs: &[&Buffer], cases: usize) -> Result<Vec<Buffer>> {
        let Code::Cuda(program) = &self.code else { return Err(anyhow!("this back end is not a GPU")) };
        let sizes = call.result_words(cases).into_iter().chain([call.scratch_words(cases)]);
        let mut results = sizes.map(|words| Gpu::find()?.zeros(words)).collect::<Result<Vec<_>>>()?;
        let buffers: Vec<_> = inputs.iter().copied().chain(&results).collect();
        // SAFETY: the kernel was written for these buffers.
        unsafe { program.start(&call.symbol, call.launch(cases).grid(), &buffers, cases as u64) }?;
        results.pop();
        Ok(results)
    }

    /// The output columns. A `bool` is 0 or 1 if it came as OpenCL has it, and 2 otherwise.
    pub fn run(&self, call: &Call, inputs: &[Column]) -> Result<Vec<Column>> {
        let cases = call.subject.cases(inputs);
        if let Code::Interpreted = self.code {
            return self.interpret(&call.subject, inputs, cases);
        }
        let mut buffers = call.pack(inputs);
        self.run_packed(call, &mut buffers, cases)?;
        Ok(call.outputs(&buffers, cases))
    }

    /// Makes one call on this processor, with the inputs and then the results at these addresses.
    ///
    /// # Safety
    /// Each address must be valid as far as the call goes.
    pub unsafe fn call_at(&self, call: &Call, addresses: &[*mut u64]) -> Result<()> {
        let Code::Host(program) = &self.code else { return Err(anyhow!("this back end is not this processor")) };
        // SAFETY: passed on to the caller. The last buffer is scratch memory, which only a GPU uses.
        unsafe { program.call_at(&call.symbol, &[addresses, &[std::ptr::null_mut()]].concat(), 1) }
    }

    /// `buffers` starts with the packed inputs, and ends up with the packed results after them.
    pub(crate) fn run_packed(&self, call: &Call, buffers: &mut Vec<Vec<u64>>, cases: usize) -> Result<()> {
        let inputs = call.subject.inputs();
        call.add_results(buffers, cases);
        let is_on_gpu = matches!(self.code, Code::Cuda(_) | Code::OpenCl(..));
        buffers.push(vec![0; if is_on_gpu { call.scratch_words(cases) } else { 1 }]);
        match &self.code {
            // SAFETY: the caller was written for these buffers, and the back end was checked against this machine.
            Code::Host(program) => unsafe { program.call(&call.symbol, buffers, cases) },
            Code::Remote(program) => program.call(&call.symbol, buffers, cases),
            // SAFETY: the code calls nothing outside itself but exact functions of libm.
            Code::Untrusted(program) => match unsafe { program.call_in_subprocess(&call.symbol, buffers, cases) } {
                Err(crash) if crash.is::<Crash>() => {
                    let case = call.unfinished_case(buffers, cases);
                    let arguments =
                        case.map_or("…".into(), |case| call.subject.show(&call.inputs(buffers, cases), case));
                    let width = call.overload.as_ref().map_or(1, |it| it.width);
                    Err(crash.context(format!("the call at width {width} that starts with ({arguments})")))
                }
                result => result,
            },
            Code::Cuda(_) | Code::OpenCl(..) => {
                let first_output = inputs.iter().position(is_written).unwrap_or(inputs.len());
                self.launch(call, &call.launch(cases), buffers, first_output, cases)
            }
            Code::Interpreted => {
                let outputs = self.interpret(&call.subject, &call.inputs(buffers, cases), cases)?;
                for (at, (column, ty)) in outputs.iter().zip(call.result_types()).enumerate() {
                    buffers[inputs.len() + at] = pack(column, ty.scalar);
                }
                Ok(())
            }
            Code::Absent | Code::Planned(_) | Code::ForNvrtc(_) | Code::Folded(_) => {
                Err(anyhow!("the code was not loaded"))
            }
        }
    }
}
