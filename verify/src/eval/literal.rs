//! Reads a call whose arguments are literals of OpenCL C or Rust, and finds the overload that it means.

use crate::subject::Subject;
use anyhow::{Context, Result, anyhow, ensure};
use lanesmith::Project;
use lanesmith::types::{Rounding, Scalar, Type};
use lanesmith_oracle::number;
use regex::Regex;
use rug::Float;
use std::sync::LazyLock;

/// Enough that rounding a decimal to this first changes no later rounding.
const PRECISION: u32 = 4096;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let digits =
        r"0[xX][0-9a-fA-F.]+[pP][-+]?[0-9]+|0[xX][0-9a-fA-F]+|[0-9.]+(?:[eE][-+]?[0-9]+)?|(?i:infinity|inf|nan)";
    Regex::new(&format!("^([-+]?)({digits})_?([a-zA-Z][a-zA-Z0-9]*)?$")).expect("the pattern is valid")
});
static CAST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\(([a-z][a-z0-9_]*)\)(.+)$").expect("the pattern is valid"));

/// One lane of an argument.
pub(crate) struct Literal {
    value: Float,
    is_integer: bool,
    ty: Option<Scalar>,
}

impl Literal {
    pub fn read(text: &str, cast: Option<Scalar>) -> Option<Self> {
        let parts = NUMBER.captures(text)?;
        let digits = parts[2].to_lowercase();
        let (size, is_integer) = match digits.strip_prefix("0x") {
            Some(hex) => {
                let (significand, exponent) =
                    hex.split_once('p').map_or((hex, Some(0)), |(it, exponent)| (it, exponent.parse::<i16>().ok()));
                (
                    Float::with_val(PRECISION, Float::parse_radix(significand, 16).ok()?) << i32::from(exponent?),
                    !hex.contains('p'),
                )
            }
            None => {
                (Float::with_val(PRECISION, Float::parse(&digits).ok()?), digits.bytes().all(|it| it.is_ascii_digit()))
            }
        };
        let own = match parts.get(3).map(|suffix| suffix.as_str().to_lowercase()).as_deref() {
            None => None,
            Some("h") => Some(Scalar::F16),
            Some("f") => Some(Scalar::F32),
            Some("u") => Some(Scalar::U32),
            Some("l") => Some(Scalar::I64),
            Some("ul" | "lu") => Some(Scalar::U64),
            Some(name) => Some(name.parse().ok()?),
        };
        let mut literal = Self { value: if &parts[1] == "-" { -size } else { size }, is_integer, ty: own };
        // As in C, a suffix rounds before a cast does.
        if let Some(own) = own.filter(|ty| ty.is_float()) {
            literal.value = number::from_bits(own, literal.bits(own)?);
        }
        Some(Self { ty: cast.or(own), ..literal })
    }

    /// `None` if it is not a value of that type.
    pub fn bits(&self, ty: Scalar) -> Option<u64> {
        match ty {
            _ if self.ty.is_some_and(|own| own != ty) => None,
            _ if ty.is_float() => Some(number::round(ty, &self.value, Rounding::Rte)),
            _ => number::exactly(ty, &self.value).filter(|_| self.is_integer),
        }
    }
}

/// The less, the likelier it is that a plain literal means this type: `int` and `double`, as in C.
fn rank(ty: Scalar) -> usize {
    let order = [Scalar::I32, Scalar::I64, Scalar::U64, Scalar::F64, Scalar::F32];
    order.iter().position(|&it| it == ty).unwrap_or(order.len() + usize::from(ty.is_stored()))
}

/// Splits at the commas that are in no brackets.
fn split(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_separator = |c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        c == ',' && depth == 0
    };
    text.split(is_separator).filter(|_| !text.is_empty()).collect()
}

/// `1.5f`, `200u8`, `(uchar)200`, `(float2)(1, 2)` or `[1.0f, 2.0f]`.
fn argument(text: &str) -> Result<Vec<Literal>> {
    let named = |name: &str| name.parse().or_else(|_| name.trim_end_matches(char::is_numeric).parse()).ok();
    let cast = CAST.captures(text).and_then(|parts| Some((named(&parts[1])?, parts.get(2)?.as_str())));
    let (ty, rest) = cast.map_or((None, text), |(ty, rest)| (Some(ty), rest));
    let lanes = rest.strip_prefix(['(', '[']).and_then(|it| it.strip_suffix([')', ']'])).map_or(vec![rest], split);
    let lane = |lane: &str| {
        Literal::read(lane, ty).with_context(|| {
            format!("`{}` is not a literal, such as 1.5f, 0x1p-3h, 7u or (uchar)200", lane.escape_debug())
        })
    };
    lanes.into_iter().map(lane).collect()
}

/// The builtin that is called, and all elements of its arguments.
pub fn resolve<'a>(project: &'a Project, call: &str) -> Result<(Subject<'a>, Vec<u64>)> {
    let compact: String = call.split_whitespace().collect();
    let parts = compact.trim_end_matches(';').strip_suffix(')').and_then(|it| it.split_once('('));
    let (name, arguments) = parts.context("expected a call, such as 'exp(1.0f)'")?;
    let arguments = split(arguments).into_iter().map(argument).collect::<Result<Vec<_>>>()?;
    let chosen = project.catalog.select_in_all_formats(&[name.into()])?.into_iter().map(|id| Subject::new(project, id));
    let mut named =
        Vec::from_iter(chosen.filter(|it| it.instance.name.at(1) == name || it.instance.opencl_name().at(1) == name));
    ensure!(
        !named.is_empty(),
        "`{name}` is not the name of a builtin for scalars; `lanesmith list --only '{name}'` shows what it matches"
    );
    named.retain(|it| {
        it.entry.contract.team.is_none() && !it.is_only_probed() && it.inputs().iter().all(|ty| ty.pointer.is_none())
    });
    ensure!(!named.is_empty(), "`{name}` needs memory or other work-items, so only `verify` can run it");

    let fit = |subject: &Subject<'a>| {
        let lanes = |(lanes, ty): (&Vec<Literal>, &Type)| lanes.len() == ty.lanes as usize;
        let has_shape = arguments.len() == subject.inputs().len() && arguments.iter().zip(subject.inputs()).all(lanes);
        let pairs = || {
            arguments.iter().zip(subject.inputs()).flat_map(|(lanes, ty)| lanes.iter().map(|lane| (lane, ty.scalar)))
        };
        let bits = pairs().map(|(lane, ty)| lane.bits(ty)).collect::<Option<Vec<_>>>().filter(|_| has_shape)?;
        Some((pairs().map(|(_, ty)| rank(ty)).sum::<usize>(), *subject, bits))
    };
    let (_, subject, bits) = named.iter().filter_map(fit).min_by_key(|it| it.0).ok_or_else(|| {
        let forms = Vec::from_iter(named.iter().take(12).map(|it| it.instance.label()));
        anyhow!(
            "no form of `{name}` takes these arguments. It has {}{}",
            forms.join(", "),
            if named.len() > forms.len() { " and more" } else { "" }
        )
    })?;
    Ok((subject, bits))
}
