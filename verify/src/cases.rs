//! Reads a table of inputs that somebody has listed, and checks the results that it expects against the oracle.

use crate::eval::literal::Literal;
use crate::inputs;
use crate::judge::Expected;
use crate::subject::{Subject, elements};
use crate::sweep::team;
use anyhow::{Context, Result, anyhow, bail, ensure};
use lanesmith::spec::InstanceId;
use lanesmith::types::{Scalar, Type};
use lanesmith::{Project, Source};
use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

/// In their order in a table without a header.
const COLUMNS: [&str; 5] = ["builtin", "arg_types", "args", "expected", "tolerance_ulp"];

/// One input of one builtin. A row of vectors has one for each lane, if the builtin works lane by lane.
pub struct Listed<'a> {
    pub subject: Subject<'a>,
    /// All elements of its arguments.
    pub case: Vec<u64>,
    /// The first elements of its outputs.
    pub expected: Vec<u64>,
    /// How far those may be from the exact values, in ULP. 0 asks for the correctly rounded ones.
    pub tolerance: f64,
    /// The file and the line.
    pub place: String,
}

/// A builtin at one width, and the types that a row gives its first arguments.
#[derive(Clone)]
struct Form<'a> {
    subject: Subject<'a>,
    width: usize,
    types: Vec<Type>,
}

/// `double`, `float4`, `f32` or `f32x4`.
fn type_named(name: &str) -> Result<Type> {
    let stem = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let vector = || {
        let is_opencl = |ty: &Scalar| ty.opencl() == stem;
        let scalar = stem.parse().ok().filter(is_opencl).or_else(|| stem.strip_suffix('x')?.parse().ok())?;
        Some(Type::vector(scalar, name[stem.len()..].parse().ok()?))
    };
    let ty = name.parse::<Scalar>().ok().map(Type::from).or_else(vector);
    ty.with_context(|| format!("`{}` is not a type, such as double, f64, float4 or f32x4", name.escape_debug()))
}

fn number(text: &str, ty: Scalar) -> Result<u64> {
    let bits = match text {
        "0" | "false" if ty == Scalar::Bool => Some(0),
        "1" | "-1" | "true" if ty == Scalar::Bool => Some(1),
        _ => Literal::read(text, None).and_then(|it| it.bits(ty)),
    };
    bits.with_context(|| format!("`{}` is not a value of `{ty}`", text.escape_debug()))
}

fn items(list: &str) -> Vec<&str> {
    list.split(',').map(str::trim).filter(|_| !list.is_empty()).collect()
}

impl<'a> Form<'a> {
    fn find(project: &'a Project, name: &str, types: &str) -> Result<Self> {
        let types = items(types).into_iter().map(type_named).collect::<Result<Vec<_>>>()?;
        let mut named = Vec::new();
        for id in project.catalog.select_in_all_formats(&[name.into()]).unwrap_or_default() {
            let subject @ Subject { entry, instance, .. } = Subject::new(project, id);
            let is_named = |&&width: &&u32| {
                let names = [instance.name.at(width), instance.opencl_name().at(width)];
                names.iter().any(|it| it == name)
            };
            named.extend(entry.interface.widths.iter().filter(is_named).map(|&width| (subject, width)));
        }
        ensure!(!named.is_empty(), "there is no builtin `{}`", name.escape_debug());
        let fits = |(subject, width): &&(Subject, u32)| {
            let Some((given, rest)) = subject.inputs().split_at_checked(types.len()) else { return false };
            // An argument may stay a scalar beside vectors. An offset and its memory may be left out.
            given.iter().zip(&types).all(|(param, ty)| [param.widen(*width), *param].contains(ty))
                && (*width == 1 || given != types)
                && (rest.is_empty() || rest.iter().any(|ty| ty.pointer.is_some()))
        };
        let &(subject, width) = named.iter().find(fits).ok_or_else(|| {
            let mut labels = Vec::from_iter(named.iter().map(|it| it.0.instance.label()));
            labels.dedup();
            let (types, more) = (Vec::from_iter(types.iter().map(Type::to_string)), labels.len() > 12);
            let labels = labels[..labels.len().min(12)].join(", ") + if more { " and more" } else { "" };
            anyhow!("no form of `{name}` takes ({}). It has {labels}", types.join(", "))
        })?;
        Ok(Self { subject, width: width as usize, types })
    }

    /// The elements that one call of the function has of these values, whose lanes are separated by spaces.
    fn elements(&self, lane: usize, values: &[&str], types: &[Type]) -> Result<Vec<u64>> {
        let mut all = Vec::new();
        for (value, ty) in values.iter().zip(types) {
            let (lanes, count) = (Vec::from_iter(value.split_whitespace()), ty.lanes as usize);
            let is_memory = ty.pointer.is_some() && (1..=elements(*ty)).contains(&lanes.len());
            ensure!(
                lanes.len() == count || is_memory,
                "`{}` has {} numbers, and `{ty}` has {count}",
                value.escape_debug(),
                lanes.len()
            );
            for text in if self.width > 1 { &lanes[lane % count..][..1] } else { &lanes[..] } {
                all.push(number(text, ty.scalar)?);
            }
        }
        Ok(all)
    }

    fn cases(&self, [args, expected, tolerance]: [&str; 3], place: &str) -> Result<Vec<Listed<'a>>> {
        let (subject, args, expected) = (self.subject, items(args), items(expected));
        let outputs = Vec::from_iter(subject.outputs().into_iter().map(|ty| ty.widen(self.width as u32)));
        ensure!(args.len() == self.types.len(), "it has {} types, but {} arguments", self.types.len(), args.len());
        ensure!(expected.len() <= outputs.len(), "it expects {} results of {}", expected.len(), outputs.len());
        let ulps = if tolerance.is_empty() { Some(0.0) } else { tolerance.parse().ok().filter(|&it: &f64| it >= 0.0) };
        let tolerance = ulps.with_context(|| format!("`{}` is not a tolerance in ULP", tolerance.escape_debug()))?;
        let of_lane = |lane| {
            let (mut case, expected) =
                (self.elements(lane, &args, &self.types)?, self.elements(lane, &expected, &outputs)?);
            case.resize(subject.element_types().len(), 0);
            Ok(Listed { subject, case, expected, tolerance, place: place.into() })
        };
        (0..self.width).map(of_lane).collect()
    }
}

/// The cases of a file of tab-separated values.
pub fn read<'a>(project: &'a Project, path: &Path) -> Result<Vec<Listed<'a>>> {
    let name = path.display();
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    let source = Source::new(name.to_string(), &(text + "\n"));
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(b'\t').comment(Some(b'#')).has_headers(false).flexible(true).trim(csv::Trim::All);
    let (mut reader, mut record) = (builder.from_reader(source.text.as_bytes()), csv::StringRecord::new());
    let (mut columns, mut forms, mut all) = ([0, 1, 2, 3, 4].map(Some), HashMap::new(), Vec::new());
    while reader.read_record(&mut record).with_context(|| format!("cannot read {name}"))? {
        let place = format!("{name}:{}", reader.position().line() - 1);
        if record.iter().find(|it| !it.is_empty()).is_none_or(|first| first.starts_with('#')) {
            continue;
        } else if record.iter().any(|it| it.eq_ignore_ascii_case(COLUMNS[0])) {
            columns = COLUMNS.map(|column| record.iter().position(|it| it.eq_ignore_ascii_case(column)));
            if let Some(at) = columns[..3].iter().position(Option::is_none) {
                bail!("{place}: the header lacks the column `{}`", COLUMNS[at]);
            }
            continue;
        }
        let [Some(builtin), Some(types), Some(args), expected, tolerance] = columns.map(|at| record.get(at?)) else {
            bail!("{place}: a row has a builtin, its argument types and its arguments, with tabs between them");
        };
        let form = match forms.entry((builtin.to_owned(), types.to_owned())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Form::find(project, builtin, types).context(place.clone())?),
        };
        let rest = [args, expected.unwrap_or_default(), tolerance.unwrap_or_default()];
        all.extend(form.cases(rest, &place).context(place.clone())?);
    }
    ensure!(!all.is_empty(), "{name} lists no input");
    Ok(all)
}

/// As [`Options::cases`](crate::Options::cases) takes them.
pub fn by_subject(listed: &[Listed]) -> BTreeMap<InstanceId, Vec<Vec<u64>>> {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    listed.iter().for_each(|it| cases.entry(it.subject.id).or_default().push(it.case.clone()));
    cases
}

impl Listed<'_> {
    /// Says so if the reference does not give what the row expects.
    pub fn disagreement(&self) -> Result<Option<String>> {
        let Self { subject, place, tolerance, .. } = self;
        if self.expected.is_empty() {
            return Ok(None);
        }
        let (inputs, outputs) = (inputs::columns(subject, std::slice::from_ref(&self.case)), subject.outputs());
        let right = match subject.entry.contract.team {
            Some(_) => team::expected_of_a_pair(subject, &inputs)?,
            None => subject.expected_of(&inputs, 0, &outputs, &Vec::new())?,
        };
        let types = outputs.iter().flat_map(|&ty| vec![ty.scalar; elements(ty)]);
        for ((right, ty), &wanted) in right.into_iter().zip(types).zip(&self.expected) {
            // A table cannot tell NaNs apart, and its tolerance is all that it gets.
            if right.bits.is_none()
                || !(Expected { strict: false, absolute: false, ..right }).judge(ty, wanted, *tolerance).1
            {
                let (name, arguments) = (subject.instance.name.at(1), subject.show(&inputs, 0));
                let (wanted, right) = (ty.show(wanted), right.bits.map_or("no result".into(), |bits| ty.show(bits)));
                return Ok(Some(format!(
                    "{place} expects {wanted} of {name}({arguments}), but the reference has {right}"
                )));
            }
        }
        Ok(None)
    }
}
