//! Times the Rust slices beside SVML, SLEEF and libmvec, in one run.
//!
//! The one argument is a folder that has the peers' libraries. Those that it lacks are sought in the system's.

#[cfg(target_arch = "x86_64")]
mod peers;
#[cfg(target_arch = "x86_64")]
mod race;

fn main() {
    #[cfg(target_arch = "x86_64")]
    race::run(&std::env::args_os().nth(1).map(std::path::PathBuf::from).unwrap_or_default());
    #[cfg(not(target_arch = "x86_64"))]
    println!("the peers are libraries for x86-64");
}
