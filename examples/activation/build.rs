//! Generates `exp` and the functions and kernels of specs/activation.toml, in Rust and as OpenCL C for NVIDIA's GPUs.

fn main() -> lanesmith::Result<()> {
    lanesmith::Builder::new().spec("specs/activation.toml").only(["exp", "user/*"]).opencl("nvptx").generate()
}
