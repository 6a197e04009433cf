//! Runs PTX on an NVIDIA GPU, through a driver that is loaded at run time.

use anyhow::{Context, Result, anyhow, ensure};
use cudarc::driver::{CudaContext, CudaModule, LaunchConfig, PushKernelArg, sys};
use std::path::Path;
use std::sync::{Arc, LazyLock};

pub struct Gpu {
    context: Arc<CudaContext>,
    pub name: String,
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
}

impl Gpu {
    /// The first GPU, or why there is none.
    pub fn find() -> Result<&'static Self> {
        static FOUND: LazyLock<Result<Gpu>> = LazyLock::new(|| {
            // SAFETY: this only tries to load NVIDIA's own driver.
            ensure!(unsafe { sys::is_culib_present() }, "no NVIDIA driver is installed");
            let context = CudaContext::new(0).context("the NVIDIA driver finds no GPU")?;
            Ok(Gpu { name: context.name()?, context })
        });
        FOUND.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    pub fn load(&'static self, ptx: &Path) -> Result<Program> {
        let module = self.context.load_module(std::fs::read_to_string(ptx)?.into());
        Ok(Program {
            gpu: self,
            module: module.with_context(|| format!("{} does not accept {}", self.name, ptx.display()))?,
        })
    }
}

impl Program {
    /// Runs a kernel that takes the buffers and then the count. Those from `first_output` on are copied back.
    ///
    /// # Safety
    /// The kernel must have those parameters, and keep within the buffers.
    pub unsafe fn launch(
        &self,
        name: &str,
        launch: Launch,
        buffers: &mut [Vec<u64>],
        first_output: usize,
        count: usize,
    ) -> Result<()> {
        let (stream, kernel, count) =
            (self.gpu.context.default_stream(), self.module.load_function(name)?, count as u64);
        let mut on_device = buffers.iter().map(|buffer| stream.clone_htod(buffer)).collect::<Result<Vec<_>, _>>()?;
        let mut call = stream.launch_builder(&kernel);
        for buffer in &mut on_device {
            call.arg(buffer);
        }
        // SAFETY: passed on to the caller.
        unsafe {
            call.arg(&count).launch(LaunchConfig {
                grid_dim: launch.groups,
                block_dim: launch.group,
                shared_mem_bytes: 0,
            })
        }?;
        for (buffer, result) in buffers.iter_mut().zip(&on_device).skip(first_output) {
            stream.memcpy_dtoh(result, buffer)?;
        }
        Ok(stream.synchronize()?)
    }
}
