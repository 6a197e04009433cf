//! What the program and its OpenCL worker say to each other.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{Read, Write};
use std::path::PathBuf;

/// A device of an installed driver.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    /// Its place among the devices of all platforms.
    pub(super) index: usize,
    pub(super) platform: String,
    pub name: String,
    pub driver_version: String,
    /// The processor as clang names it, if the driver tells.
    pub chip: Option<String>,
    pub has_half: bool,
    pub has_double: bool,
    pub keeps_subnormals: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Code {
    /// A file in the driver's own format.
    Binary(PathBuf),
    /// OpenCL C for the driver's compiler.
    Source { text: String, options: String },
}

/// The work-items of a launch. Each list has an element for each dimension.
#[derive(Clone, Serialize, Deserialize)]
pub struct NdRange {
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    pub local: Vec<usize>,
}

/// A launch of a kernel that takes the buffers and then a number.
#[derive(Serialize, Deserialize)]
pub(super) struct Launch {
    pub kernel: String,
    pub range: NdRange,
    pub buffers: Vec<Vec<u64>>,
    /// The buffers from this one on come back.
    pub first_output: usize,
    pub number: u64,
}

/// Each is answered by a `Result` whose error is a text.
#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Gives a list of [`Device`].
    Devices,
    /// Builds the code unless it is built, and gives the output buffers of the launch, if there is one.
    Run { device: usize, code: Code, launch: Option<Launch> },
}

pub(super) fn send(stream: &mut impl Write, message: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(message)?;
    stream.write_all(&bytes.len().to_le_bytes())?;
    Ok(stream.write_all(&bytes)?)
}

pub(super) fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> Result<T> {
    let mut length = [0; size_of::<usize>()];
    stream.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_le_bytes(length)];
    stream.read_exact(&mut bytes)?;
    Ok(postcard::from_bytes(&bytes)?)
}
