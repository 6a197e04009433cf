//! Requests for constants, and the lock file that holds their digits.

use super::InstanceId;
use crate::base::{FORMAT_VERSION, Folder, Result, Scalar, Span, Wide, limits::LOCK_BYTES, parse_toml};
use crate::syntax::{Decimal, Expr};
use serde::Deserialize;
use std::{collections::BTreeMap, fmt, fmt::Write, path::PathBuf};
use toml::Spanned;

/// What a body asks `lanesmith fit` for. Its formulas hold no generic parameter any more.
#[derive(Clone, Debug)]
pub struct Request {
    pub ty: Scalar,
    /// Each number of the answer is one of these, in words of `ty`.
    pub wide: Option<Wide>,
    pub formula: Expr,
    pub shape: Shape,
    /// Makes it a table: the request is met for each value of this variable, from 0 up to the count.
    pub index: Option<(String, u32)>,
    /// The index of the lock file that it belongs in.
    pub lock: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Shape {
    /// The nearest value.
    Value,
    /// Values whose sum is the formula. Each but the last has so many leading bits at most.
    Split {
        parts: u32,
        bits: Option<u32>,
    },
    Polynomial(Box<Polynomial>),
    /// Each float at which a `fast` double may round to the wrong float, and after it the right one.
    HardCases(Box<HardCases>),
}

#[derive(Clone, Debug)]
pub struct HardCases {
    /// The function of one float, and which of its results the formula is.
    pub instance: InstanceId,
    pub result: usize,
    /// All else that the answer depends on, for its key.
    pub terms: String,
}

#[derive(Clone, Debug)]
pub struct Polynomial {
    pub variable: String,
    pub start: Expr,
    pub end: Expr,
    pub degree: u32,
    /// Asks for the least degree that errs by no more. `degree` is then that of the answer, if there is one yet.
    pub error: Option<f64>,
    /// The fitter proves that the error is no more than this anywhere in the interval, or else fails.
    pub bound: Option<f64>,
    /// The error is multiplied by this. Without it the error is relative.
    pub weight: Option<Expr>,
    /// So many leading coefficients are the sum of two values. Their low parts come after all others.
    pub wide: u32,
    /// Makes it the numerator of a rational function. The coefficients of a denominator of this degree follow its own.
    pub denominator: Option<u32>,
}

impl Polynomial {
    pub const GREATEST_DEGREE: u32 = crate::base::limits::DEGREE as u32;

    /// Its own, and that of its denominator.
    pub fn degrees(&self) -> impl Iterator<Item = u32> {
        [self.degree].into_iter().chain(self.denominator)
    }

    /// How many numbers it has without its denominator.
    pub fn own_columns(&self) -> usize {
        (self.degree + 1 + self.wide) as usize
    }
}

impl HardCases {
    pub const MOST: usize = crate::base::limits::TABLE_ENTRIES as usize;
}

impl Request {
    /// How many values answer it, per table entry.
    pub fn columns(&self) -> usize {
        let numbers = match &self.shape {
            Shape::Value => 1,
            Shape::Split { parts, .. } => *parts as usize,
            Shape::Polynomial(it) => it.degrees().map(|degree| (degree + 1 + it.wide) as usize).sum(),
            Shape::HardCases(_) => 2,
        };
        numbers * self.words()
    }

    /// How many values each number has.
    pub fn words(&self) -> usize {
        self.wide.map_or(1, Wide::words)
    }

    /// Whether a lock file's entry has the right number of values.
    pub fn is_answered_by(&self, fit: &Fit) -> bool {
        match self.shape {
            Shape::HardCases(_) => fit.values.len().is_multiple_of(2) && fit.values.len() / 2 <= HardCases::MOST,
            _ => fit.values.len() == self.rows() * self.columns(),
        }
    }

    pub fn rows(&self) -> usize {
        self.index.as_ref().map_or(1, |(_, count)| *count as usize)
    }
}

/// The key in the lock file.
impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.shape {
            Shape::HardCases(_) => write!(f, "{}: {}", self.ty, self.formula)?,
            _ => write!(f, "{}: {:#}", self.ty, self.formula)?,
        }
        match &self.shape {
            Shape::Value => {}
            Shape::HardCases(it) => write!(f, ", hard cases of {}", it.terms)?,
            Shape::Split { parts, bits } => {
                write!(f, ", parts = {parts}")?;
                bits.iter().try_for_each(|bits| write!(f, ", bits = {bits}"))?;
            }
            Shape::Polynomial(it) => {
                write!(f, ", {} in {:#}..{:#}", it.variable, it.start, it.end)?;
                match it.error {
                    Some(error) => write!(f, ", error = {error:e}")?,
                    None => write!(f, ", degree = {}", it.degree)?,
                }
                it.denominator.iter().try_for_each(|degree| write!(f, ", denominator = {degree}"))?;
                it.bound.iter().try_for_each(|bound| write!(f, ", bound = {bound:e}"))?;
                it.weight.iter().try_for_each(|weight| write!(f, ", weight = {weight:#}"))?;
                (it.wide > 0).then(|| write!(f, ", wide = {}", it.wide)).transpose()?;
            }
        }
        self.wide.iter().try_for_each(|wide| write!(f, ", as {wide}"))?;
        self.index.iter().try_for_each(|(variable, count)| write!(f, ", {variable} in 0..{count}"))
    }
}

/// The answer to a request.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    pub ty: Scalar,
    /// The bits of the values, row by row.
    pub values: Vec<u64>,
    /// log₂ of a polynomial's greatest weighted error, with its coefficients as rounded.
    pub log2_error: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Lock {
    /// `None` for the embedded one.
    pub path: Option<PathBuf>,
    /// The option of `lanesmith fit` that makes it write this file.
    pub option: String,
    pub fits: BTreeMap<String, Fit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LockFile {
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    fit: Vec<FitTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FitTable {
    request: Spanned<String>,
    log2_error: Option<f64>,
    values: Vec<Spanned<String>>,
}

/// How the decimals of a request were read when its digits were computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimals {
    Exact,
    /// As in the first release, whose keys do not mark them. The digits may be stale.
    Doubles,
}

impl Lock {
    pub fn find(&self, request: &Request) -> Option<(&Fit, Decimals)> {
        let key = request.to_string();
        let unmarked = || Some((self.fits.get(&Decimal::rounded_in(&key))?, Decimals::Doubles));
        self.fits.get(&key).map(|fit| (fit, Decimals::Exact)).or_else(unmarked)
    }

    /// The text of the file, unless that is more than can be read again.
    pub fn text(&self) -> Result<String> {
        let text = self.to_string();
        // A checkout may add a carriage return to each line.
        if (text.len() + text.lines().count()) as u64 <= LOCK_BYTES {
            return Ok(text);
        }
        let (name, most) = (self.path.clone().unwrap_or_default(), LOCK_BYTES >> 20);
        let error =
            crate::Error::new(format!("{} would have more than the {most} MiB that a lock file may", name.display()));
        Err(error.help("request smaller tables, or move some builtins to another spec, which has its own lock file"))
    }

    /// A file that does not exist yet is empty.
    pub(super) fn load(folder: &Folder, name: &str, option: String) -> Result<Self> {
        let mut lock = Self { path: folder.writable(name), option, fits: BTreeMap::new() };
        if !folder.has(name) {
            return Ok(lock);
        }
        let source = folder.read_up_to(LOCK_BYTES, name, None)?;
        let damaged =
            |at, what: &str| Span::new(&source, at).error(what).help("remove the entry and run `lanesmith fit`");
        for FitTable { request, log2_error, values } in parse_toml::<LockFile>(&source)?.fit {
            let ty = request.get_ref().split_once(':').and_then(|(ty, _)| ty.parse::<Scalar>().ok());
            let ty = ty.ok_or_else(|| damaged(request.span(), "a request starts with its type"))?;
            let read = |it: &Spanned<String>| {
                ty.read(it.get_ref()).ok_or_else(|| damaged(it.span(), &format!("not a value of `{ty}`")))
            };
            lock.fits.insert(
                request.into_inner(),
                Fit { ty, values: values.iter().map(read).collect::<Result<_>>()?, log2_error },
            );
        }
        Ok(lock)
    }
}

/// The text of the file.
impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# Written by `lanesmith fit`: the digits of each constant that the specs request.")?;
        writeln!(f, "version = {FORMAT_VERSION}")?;
        for (request, fit) in &self.fits {
            writeln!(f, "\n[[fit]]\nrequest = {}", toml::Value::from(request.as_str()))?;
            fit.log2_error.iter().try_for_each(|error| writeln!(f, "log2_error = {error:.1}"))?;
            let mut lines = String::new();
            for line in fit.values.chunks(4) {
                let line: Vec<_> = line.iter().map(|&bits| format!("\"{}\"", fit.ty.show(bits))).collect();
                write!(lines, "\n    {},", line.join(", "))?;
            }
            match fit.values.len() {
                ..=4 => writeln!(f, "values = [{}]", lines.trim().trim_end_matches(','))?,
                _ => writeln!(f, "values = [{lines}\n]")?,
            }
        }
        Ok(())
    }
}
