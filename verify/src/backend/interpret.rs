//! Runs a subject in the interpreter, on columns of cases.

use super::simulator::Simulator;
use crate::subject::{Column, MEMORY_ELEMENTS, Subject, elements, is_written};
use crate::sweep::team::{Geometry, Group};
use anyhow::{Result, anyhow};
use lanesmith::Library;
use lanesmith::ir::{Interpreter, Observer, Opaque};
use lanesmith::types::Type;

/// Few enough cases that their columns stay in the cache.
const PIECE: usize = 480;

pub fn interpret(library: &Library, subject: &Subject, inputs: &[Column], cases: usize) -> Result<Vec<Column>> {
    let mut outputs = vec![Column::new(); subject.outputs().len()];
    for first in (0..cases).step_by(PIECE) {
        let homes: Vec<_> = (first..cases.min(first + PIECE)).map(Some).collect();
        let mut simulator = Simulator::new(library, None);
        step(&mut simulator, subject, inputs, (first, &homes), None, &mut outputs)?;
        crate::sweep::progress::advance(homes.len());
        if let Some(fault) = simulator.fault {
            return Err(anyhow!("in {}: {fault}", subject.instance.label()));
        }
    }
    Ok(outputs)
}

/// The work-items of a group run in step. The inner error is a rule that they broke.
pub fn interpret_teams(
    library: &Library,
    subject: &Subject,
    geometry: &Geometry,
    inputs: &[Column],
    homes: &[Option<usize>],
) -> Result<Result<Vec<Column>, String>> {
    let groups = geometry.groups();
    let mut simulators: Vec<_> = groups.iter().map(|group| Simulator::new(library, Some((geometry, group)))).collect();
    let mut outputs = vec![Column::new(); subject.outputs().len()];
    for round in (0..homes.len()).step_by(geometry.items()) {
        for (group, simulator) in groups.iter().zip(&mut simulators) {
            let first = round + group.first;
            step(simulator, subject, inputs, (first, &homes[first..][..group.items()]), None, &mut outputs)?;
        }
    }
    Ok(simulators.into_iter().find_map(|simulator| simulator.fault).map_or(Ok(outputs), Err))
}

/// Runs cases for an observer alone, and gives the number of operations. With a place, they are that group of a launch.
pub fn observe(
    (library, subject): (&Library, &Subject),
    place: Option<(&Geometry, &Group)>,
    inputs: &[Column],
    cases: (usize, &[Option<usize>]),
    observer: &mut dyn Observer,
) -> Result<usize> {
    let mut simulator = Simulator::new(library, place);
    simulator.perturbs = false;
    step(&mut simulator, subject, inputs, cases, Some(observer), &mut [])
}

/// Runs as many cases from `first` on as there are `homes`, appends to `outputs`, and gives the number of operations.
fn step(
    simulator: &mut Simulator,
    subject: &Subject,
    inputs: &[Column],
    (first, homes): (usize, &[Option<usize>]),
    observer: Option<&mut dyn Observer>,
    outputs: &mut [Column],
) -> Result<usize> {
    let (library, count) = (simulator.library, homes.len());
    let function =
        super::function_of(library, subject.id).ok_or_else(|| anyhow!("the subject is not in the library"))?;
    let mut interpreter = Interpreter::new(&library.program);
    interpreter.machine = Some(simulator);
    interpreter.observer = observer.map(|it| it as _);
    let mut written = Vec::new();
    let argument = |(column, &ty): (&Column, &Type)| {
        let piece = &column[first * elements(ty)..][..count * elements(ty)];
        if ty.pointer.is_none() {
            return piece.to_vec();
        }
        let start = interpreter.memory.len();
        interpreter.memory.extend(piece);
        written.extend(is_written(&ty).then_some(start..start + piece.len()));
        homes.iter().map(|home| (start + (home.unwrap_or(first) - first) * MEMORY_ELEMENTS) as u64).collect()
    };
    let arguments: Vec<Column> = inputs.iter().zip(subject.inputs()).map(argument).collect();
    let (arguments, active) =
        (Vec::from_iter(arguments.iter().map(Vec::as_slice)), homes.iter().map(Option::is_some).collect());
    let results = interpreter.run_some(function, &arguments, active).map_err(|Opaque(name)| {
        let label = subject.instance.label();
        anyhow!("{label} uses `{name}`, which the interpreter has only for an entry with a `team`, or not at all")
    })?;
    let memory = written.into_iter().map(|range| interpreter.memory[range].to_vec());
    outputs.iter_mut().zip(results.into_iter().chain(memory)).for_each(|(column, piece)| column.extend(piece));
    Ok(interpreter.operations)
}
