//! Races the code that `derive` has written against the standard library's, which is written by hand.

use crate::gpu;
use crate::ratios::{Goal, Ratios};
use crate::set::Spread::Even;
use crate::set::{Function, function};
use anyhow::Result;
use lanesmith::Project;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Options {
    /// A copy of cli/tests/formulas/formulas.toml, whose builtins have been derived
    #[arg(long, default_value = "target/derived/formulas.toml", value_name = "FILE")]
    spec: PathBuf,
    /// Time them on an NVIDIA GPU, not on this processor
    #[arg(long)]
    gpu: bool,
    #[command(flatten)]
    on_gpu: gpu::Compiled,
    #[arg(long, default_value_t = 200)]
    turns: usize,
}

/// The code by hand and the derived code: each with its project, and its functions in the same order.
pub type Sides<'a> = [(Project, Vec<&'a Function>); 2];

pub const GOAL: Goal = Goal::of_mean(0.6);

/// A derived function, and the name of the same by hand.
type Pair = (Function, &'static str);

static PAIRS: [Pair; 9] = [
    (function("logistic", &[Even(-10.0, 10.0)]), "sigmoid"),
    (function("swish", &[Even(-10.0, 10.0)]), "silu"),
    (function("soft_plus", &[Even(-10.0, 10.0)]), "softplus"),
    (function("gaussian_unit", &[Even(-8.0, 8.0)]), "gelu"),
    (function("cubic_unit", &[Even(-8.0, 8.0)]), "gelu_tanh"),
    (function("scaled_erfc", &[Even(-3.0, 30.0)]), "erfcx"),
    (function("probit", &[Even(0.0, 1.0)]), "normcdfinv"),
    (function("area_sine", &[Even(-10.0, 10.0)]), "asinh"),
    (function("hyperbolic_tangent", &[Even(-5.0, 5.0)]), "tanh"),
];

pub fn run(root: Option<&Path>, only: &[String], options: &Options, times: bool) -> Result<Vec<Ratios>> {
    let pairs = Vec::from_iter(PAIRS.iter().filter(|it| only.is_empty() || only.iter().any(|name| name == it.0.name)));
    let by_hand = Vec::from_iter(pairs.iter().map(|it| function(it.1, it.0.arguments)));
    let sides = [
        (Project::load(root, &["std:activations".into()])?, Vec::from_iter(&by_hand)),
        (Project::load(root, std::slice::from_ref(&options.spec))?, pairs.iter().map(|it| &it.0).collect()),
    ];
    match options.gpu {
        #[cfg(target_arch = "x86_64")]
        false => crate::cpu::derived::run(&sides, options.turns, times),
        _ => gpu::derived(&sides, &options.on_gpu, times),
    }
}
