//! Runs PTX on an NVIDIA GPU, through a driver that is loaded at run time.

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::driver::{CudaContext, CudaModule, CudaSlice, LaunchConfig, PushKernelArg, sys};
use cudarc::nvrtc;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

pub struct Gpu {
    context: Arc<CudaContext>,
    pub name: String,
    /// As clang spells it.
    pub chip: String,
}

/// Groups in the grid, and work-items in each group.
#[derive(Clone, Copy)]
pub struct Launch {
    pub groups: (u32, u32, u32),
    pub group: (u32, u32, u32),
}

pub struct Program {
    gpu: &'static Gpu,
    module: Arc<CudaModule>,
    /// Held while a launch depends on the value of a global variable.
    globals: Mutex<()>,
}

/// Words in the GPU's memory.
pub struct Buffer(CudaSlice<u64>);

impl Gpu {
    /// The first GPU, or why there is none.
    pub fn find() -> Result<&'static Self> {
        static FOUND: LazyLock<Result<Gpu>> = LazyLock::new(|| {
            // SAFETY: this only tries to load NVIDIA's own driver.
            ensure!(unsafe { sys::is_culib_present() }, "no NVIDIA driver is installed");
            let context = CudaContext::new(0).context("the NVIDIA driver finds no GPU")?;
            let (major, minor) = context.compute_capability()?;
            Ok(Gpu { name: context.name()?, chip: format!("sm_{major}{minor}"), context })
        });
        FOUND.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    pub fn load(&'static self, ptx: &Path) -> Result<Program> {
        self.program(std::fs::read_to_string(ptx)?.into())
            .with_context(|| format!("{} does not accept {}", self.name, ptx.display()))
    }

    /// Compiles CUDA C with NVRTC, which is loaded at run time too. Nothing is contracted.
    pub fn compile(&'static self, source: &str) -> Result<Program> {
        self.compile_with(source, nvrtc::CompileOptions { fmad: Some(false), ..Default::default() })
    }

    /// The same with nvcc's defaults, for this GPU.
    pub fn compile_as_nvcc(&'static self, source: &str) -> Result<Program> {
        self.compile_as_nvcc_with(source, &[])
    }

    /// The same with more options.
    pub fn compile_as_nvcc_with(&'static self, source: &str, flags: &[String]) -> Result<Program> {
        let chip = format!("--gpu-architecture={}", self.chip.replace("sm", "compute"));
        self.compile_with(source, nvrtc::CompileOptions { options: [&[chip], flags].concat(), ..Default::default() })
    }

    fn compile_with(&'static self, source: &str, options: nvrtc::CompileOptions) -> Result<Program> {
        // SAFETY: this only tries to load NVIDIA's own compiler.
        ensure!(unsafe { nvrtc::sys::is_culib_present() }, "NVIDIA's libnvrtc.so is not on the library path");
        self.program(nvrtc::compile_ptx_with_opts(source, options)?)
    }

    fn program(&'static self, ptx: nvrtc::Ptx) -> Result<Program> {
        Ok(Program { gpu: self, module: self.context.load_module(ptx)?, globals: Mutex::default() })
    }

    pub fn zeros(&self, words: usize) -> Result<Buffer> {
        Ok(Buffer(self.context.default_stream().alloc_zeros(words.max(1))?))
    }

    pub fn upload(&self, words: &[u64]) -> Result<Buffer> {
        Ok(Buffer(self.context.default_stream().clone_htod(if words.is_empty() { &[0][..] } else { words })?))
    }

    /// Returns once all that was started has ended.
    pub fn wait(&self) -> Result<()> {
        Ok(self.context.default_stream().synchronize()?)
    }
}

impl Buffer {
    /// Starts to copy all of another buffer into this one.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        Ok(other.0.stream().memcpy_dtod(&other.0, &mut self.0)?)
    }

    /// The first so many words, once all kernels that were started before have ended.
    pub fn download(&self, words: usize) -> Result<Vec<u64>> {
        let stream = self.0.stream();
        let words = stream.clone_dtoh(&self.0.slice(..words.min(self.0.len())))?;
        stream.synchronize()?;
        Ok(words)
    }
}

impl Program {
    /// How many groups of this size the driver says that the whole GPU can run at once.
    pub(crate) fn resident_groups(&self, name: &str, group: u32) -> Result<u32> {
        let each = self.module.load_function(name)?.occupancy_max_active_blocks_per_multiprocessor(group, 0, None)?;
        ensure!(each > 0, "{} cannot run {group} work-items of `{name}` as a group", self.gpu.name);
        let attribute = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        Ok(each * self.gpu.context.attribute(attribute)?.unsigned_abs())
    }

    /// Starts a kernel that takes the buffers and then a number.
    ///
    /// # Safety
    /// The kernel must have those parameters, and keep within the buffers.
    pub unsafe fn start(&self, name: &str, launch: Launch, buffers: &[&Buffer], number: u64) -> Result<()> {
        let (stream, kernel) = (self.gpu.context.default_stream(), self.module.load_function(name)?);
        let mut call = stream.launch_builder(&kernel);
        for buffer in buffers {
            call.arg(&buffer.0);
        }
        let config = LaunchConfig { grid_dim: launch.groups, block_dim: launch.group, shared_mem_bytes: 0 };
        // SAFETY: passed on to the caller.
        unsafe { call.arg(&number).launch(config) }?;
        Ok(())
    }

    /// Runs such a kernel on copies of the buffers. Those from `first_output` on are copied back.
    ///
    /// # Safety
    /// As for [`Program::start`].
    pub unsafe fn launch(
        &self,
        name: &str,
        launch: Launch,
        buffers: &mut [Vec<u64>],
        first_output: usize,
        count: usize,
    ) -> Result<()> {
        let on_device = buffers.iter().map(|buffer| self.gpu.upload(buffer)).collect::<Result<Vec<_>>>()?;
        // SAFETY: passed on to the caller.
        unsafe { self.start(name, launch, &Vec::from_iter(&on_device), count as u64) }?;
        for (buffer, result) in buffers.iter_mut().zip(&on_device).skip(first_output) {
            *buffer = result.download(buffer.len())?;
        }
        Ok(())
    }

    /// Runs `launches` with this value in a global variable. Code that never reads the variable does not have it.
    pub fn with_global<T>(&self, name: &str, value: &[u64], launches: impl FnOnce() -> Result<T>) -> Result<T> {
        let _alone = self.globals.lock().map_err(|_| anyhow!("an earlier launch panicked"))?;
        let stream = self.gpu.context.default_stream();
        match self.module.get_global(name, &stream) {
            Err(error) if error.0 == sys::CUresult::CUDA_ERROR_NOT_FOUND => {}
            found => {
                let bytes: Vec<u8> = value.iter().flat_map(|word| word.to_le_bytes()).collect();
                stream.memcpy_htod(&bytes, &mut found?)?;
                stream.synchronize()?;
            }
        }
        launches()
    }
}
