//! The process that has the OpenCL driver loaded, and does what its parent asks on its standard input.

use super::protocol::{Code, Device, Launch, Request, receive, send};
use anyhow::{Context as _, Result, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self, CL_DEVICE_TYPE_ALL, CL_FP_DENORM};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;
use std::collections::HashMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

struct Session {
    context: Context,
    queue: CommandQueue,
    programs: HashMap<Code, Program>,
}

/// Answers requests until the parent closes the socket.
pub fn serve() -> Result<()> {
    let mut socket = UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let (mut session, text) = (None, |error: anyhow::Error| format!("{error:#}"));
    while let Ok(request) = receive(&mut socket) {
        match request {
            Request::Devices => send(&mut socket, &describe_all().map_err(text))?,
            Request::Run { device, code, launch } => {
                send(&mut socket, &run(&mut session, device, code, launch).map_err(text))?
            }
        }
    }
    Ok(())
}

fn devices() -> Result<Vec<(Platform, device::Device)>> {
    let platforms = get_platforms().context("no OpenCL driver is installed")?;
    let of = |platform: Platform| {
        let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        ids.into_iter().map(move |id| (platform, device::Device::new(id)))
    };
    Ok(platforms.into_iter().flat_map(of).collect())
}

fn describe_all() -> Result<Vec<Device>> {
    let describe = |(index, (platform, device)): (usize, (Platform, device::Device))| {
        let (name, extensions) = (device.name()?, device.extensions()?);
        let has = |extension| extensions.split(' ').any(|it| it == extension);
        let chip = if has("cl_nv_device_attribute_query") {
            Some(format!("sm_{}{}", device.compute_capability_major_nv()?, device.compute_capability_minor_nv()?))
        } else {
            name.split(':').next().filter(|it| it.starts_with("gfx")).map(String::from)
        };
        Ok(Device {
            index,
            platform: platform.name()?,
            driver_version: device.driver_version()?,
            chip,
            has_half: has("cl_khr_fp16"),
            has_double: has("cl_khr_fp64"),
            keeps_subnormals: device.single_fp_config()? & CL_FP_DENORM != 0,
            name,
        })
    };
    devices()?.into_iter().enumerate().map(describe).collect()
}

fn run(session: &mut Option<Session>, device: usize, code: Code, launch: Option<Launch>) -> Result<Vec<Vec<u64>>> {
    let session = match session {
        Some(open) => open,
        None => session.insert(Session::open(device)?),
    };
    if !session.programs.contains_key(&code) {
        let program = session.build(&code)?;
        session.programs.insert(code.clone(), program);
    }
    launch.map_or(Ok(Vec::new()), |launch| session.launch(&session.programs[&code], launch))
}

/// A driver that has its library built in would run that, and pass for ours.
fn check_redirection() -> Result<()> {
    // SAFETY: redirect.c defines the symbol as an `int`, if it is preloaded.
    let count =
        unsafe { libloading::os::unix::Library::this().get::<*const i32>("lanesmith_redirections").map(|it| **it) };
    ensure!(!matches!(count, Ok(0)), "the driver does not read its libclc from a file, so that cannot be replaced");
    Ok(())
}

impl Session {
    fn open(index: usize) -> Result<Self> {
        let (_, device) = *devices()?.get(index).context("the driver offers no device with this library")?;
        let context = Context::from_device(&device)?;
        Ok(Self { queue: CommandQueue::create_default(&context, 0)?, context, programs: HashMap::new() })
    }

    fn build(&self, code: &Code) -> Result<Program> {
        let context = &self.context;
        let mut program = match code {
            Code::Binary(path) => {
                // SAFETY: the driver checks the file, and this process is there to crash if it does not.
                unsafe { Program::create_from_binary(context, context.devices(), &[&std::fs::read(path)?]) }?
            }
            Code::Source { text, .. } => Program::create_from_source(context, text)?,
        };
        let options = if let Code::Source { options, .. } = code { options } else { "" };
        if let Err(error) = program.build(context.devices(), options) {
            let log = program.get_build_log(context.default_device())?;
            bail!("the driver cannot build the kernel: {error}\n{}", log.trim());
        }
        check_redirection().map(|()| program)
    }

    fn launch(&self, program: &Program, launch: Launch) -> Result<Vec<Vec<u64>>> {
        let Launch { kernel, range, mut buffers, first_output, number } = launch;
        let kernel = Kernel::create(program, &kernel)?;
        ensure!(kernel.num_args()? as usize == buffers.len() + 1, "the kernel has other parameters");
        let upload = |words: &mut Vec<u64>| {
            let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
            // SAFETY: the driver copies just these words.
            unsafe { Buffer::<u64>::create(&self.context, flags, words.len(), words.as_mut_ptr().cast()) }
        };
        let on_device = buffers.iter_mut().map(upload).collect::<Result<Vec<_>, _>>()?;
        let mut call = ExecuteKernel::new(&kernel);
        call.set_global_work_offsets(&range.offset).set_global_work_sizes(&range.global);
        // SAFETY: the parent wrote the kernel for these arguments, and each read fills one buffer of its own length.
        unsafe {
            for buffer in &on_device {
                call.set_arg(buffer);
            }
            call.set_arg(&number).set_local_work_sizes(&range.local).enqueue_nd_range(&self.queue)?.wait()?;
            for (buffer, words) in on_device.iter().zip(&mut buffers).skip(first_output) {
                self.queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, words, &[])?;
            }
        }
        Ok(buffers.split_off(first_output))
    }
}
