use core::fmt;

/// The most dimensions of an array.
pub const RANK: usize = 4;
/// The most inputs of a kernel.
pub const INPUTS: usize = 16;
/// The work-items that share a piece of work on a GPU.
pub const GROUP: usize = 256;
/// The most partial results of a reduction on a CPU.
pub const PARTIALS: usize = 1 << 10;
/// The most elements, which keeps each loop within its bound.
const ELEMENTS: u64 = 1 << 34;
/// The inputs, the indices and the result.
const OPERANDS: usize = INPUTS + RANK + 1;
/// The words of a plan before its strides.
const HEADER: usize = 14;

/// Where the strides of an operand are among the words of a plan.
pub const fn strides_of(operand: usize) -> usize {
    HEADER + (RANK + 1) * operand
}

/// How the elements of an array lie in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    /// The last index runs fastest.
    #[default]
    C,
    /// The first index runs fastest.
    Fortran,
}

/// The extents of an array, as a slice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    rank: usize,
    extents: [usize; RANK],
}

impl Shape {
    /// `None` if there are too many dimensions.
    pub fn new(extents: &[usize]) -> Option<Self> {
        let mut shape = Self { rank: extents.len(), extents: [0; RANK] };
        shape.extents.get_mut(..extents.len())?.copy_from_slice(extents);
        Some(shape)
    }

    /// The number of elements, or `usize::MAX` if that is less.
    pub fn elements(&self) -> usize {
        self.iter().fold(1, |product, &extent| product.saturating_mul(extent))
    }

    /// The extent that is so many places before the last. 1 before the first.
    fn back(&self, places: usize) -> usize {
        self.iter().rev().nth(places).copied().unwrap_or(1)
    }
}

impl core::ops::Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.extents[..self.rank]
    }
}

/// `2×3`, and `()` for a scalar.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some((first, rest)) = self.split_first() else { return f.write_str("()") };
        write!(f, "{first}")?;
        rest.iter().try_for_each(|extent| write!(f, "×{extent}"))
    }
}

/// The shape of a result, and its order, which is that of the largest input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The extents.
    pub shape: Shape,
    /// How the elements lie.
    pub order: Order,
}

/// Why a kernel cannot run on its arrays. Each is named as in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShapeError<'a> {
    /// Two shapes do not broadcast.
    Mismatch(&'a str, Shape, &'a str, Shape),
    /// An array has too many dimensions.
    Rank(&'a str),
    /// An array has another number of elements than its shape.
    Length(&'a str, Shape, usize),
    /// The broadcast shape has no such axis.
    Axis(isize, Shape),
    /// There is no least or greatest of no values.
    Empty(Shape),
    /// The broadcast shape has too many elements.
    Size(Shape),
}

impl fmt::Display for ShapeError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Mismatch(a, first, b, second) => {
                write!(f, "`{a}` has the shape {first} and `{b}` has {second}, which do not broadcast")
            }
            Self::Rank(name) => write!(f, "`{name}` has more than {RANK} dimensions"),
            Self::Length(name, shape, length) => write!(f, "`{name}` has {length} elements, but the shape {shape}"),
            Self::Axis(axis, shape) => write!(f, "the shape {shape} has no axis {axis}"),
            Self::Empty(shape) => write!(f, "the shape {shape} leaves no values to take the least or greatest of"),
            Self::Size(shape) => write!(f, "the shape {shape} has more than {ELEMENTS} elements"),
        }
    }
}

impl core::error::Error for ShapeError<'_> {}

/// What a plan needs to know of an input.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub name: &'a str,
    /// `None` if it has too many dimensions.
    pub shape: Option<Shape>,
    pub order: Order,
    pub length: usize,
}

/// What is reduced. A negative axis counts from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    Nothing,
    Everything,
    Axis(isize),
}

impl Over {
    pub fn of(reduces: bool, axis: Option<isize>) -> Self {
        if reduces { axis.map_or(Self::Everything, Self::Axis) } else { Self::Nothing }
    }
}

/// What a plan needs to know of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Loops<'a> {
    /// The axes whose index the body reads.
    pub indices: &'a [usize],
    pub over: Over,
    /// The reduction has no result for no values.
    pub needs_values: bool,
    pub lanes: usize,
    pub on_gpu: bool,
}

/// How a kernel's loops go through its arrays. It depends on the shapes alone, and so does the order of a sum.
#[derive(Clone, Debug)]
pub struct Plan {
    pub layout: Layout,
    /// The pieces of work in each stage, and the work-items that share one. The second stage merges partial results.
    pub stages: [(usize, usize); 2],
    pub partials: usize,
    /// What the kernel reads.
    pub words: [i64; strides_of(OPERANDS)],
}

/// One loop, and how far a step of it takes each operand.
#[derive(Clone, Copy)]
struct Dimension {
    extent: usize,
    strides: [usize; OPERANDS],
    is_axis: bool,
}

const ONCE: Dimension = Dimension { extent: 1, strides: [0; OPERANDS], is_axis: false };

/// NumPy's rule: from the last axis on, extents are equal or 1. `least` joins in, as an input of that shape would.
fn broadcast<'a>(inputs: &[Operand<'a>], least: &[usize]) -> Result<Shape, ShapeError<'a>> {
    let shapes = || inputs.iter().map(|it| (it.name, it.shape)).chain([("shape", Shape::new(least))]);
    let mut all = Shape::default();
    for (at, (name, shape)) in shapes().enumerate() {
        let shape = shape.ok_or(ShapeError::Rank(name))?;
        if let Some(input) = inputs.get(at).filter(|it| it.length != shape.elements()) {
            return Err(ShapeError::Length(name, shape, input.length));
        }
        for (other, known) in shapes().take(at).filter_map(|(other, known)| Some((other, known?))) {
            if (0..RANK).map(|back| (known.back(back), shape.back(back))).any(|(a, b)| a != b && a != 1 && b != 1) {
                return Err(ShapeError::Mismatch(other, known, name, shape));
            }
        }
        let mut wider = Shape { rank: all.rank.max(shape.rank), ..Shape::default() };
        for (back, extent) in wider.extents[..wider.rank].iter_mut().rev().enumerate() {
            *extent = if shape.back(back) == 1 { all.back(back) } else { shape.back(back) };
        }
        all = wider;
    }
    let size = all.iter().fold(1u64, |product, &extent| product.saturating_mul(extent.max(1) as u64));
    if size > ELEMENTS { Err(ShapeError::Size(all)) } else { Ok(all) }
}

/// The step of an array along the axis that is so many places before the last. 0 where it is broadcast.
fn stride(shape: Shape, order: Order, back: usize) -> usize {
    let faster = if order == Order::C { 0..back } else { back + 1..RANK };
    if shape.back(back) == 1 { 0 } else { faster.map(|back| shape.back(back)).product() }
}

/// Four loops, the fastest in memory last. Two that each operand goes through without a gap are one.
fn nest(axes: impl Iterator<Item = Dimension>) -> [Dimension; RANK] {
    let mut loops = [ONCE; RANK];
    for inner in axes.filter(|it| it.extent != 1 || it.is_axis) {
        let outer = &mut loops[RANK - 1];
        let is_seamless = outer.strides.iter().zip(inner.strides).all(|(&outer, step)| outer == step * inner.extent);
        if is_seamless && !outer.is_axis && !inner.is_axis {
            *outer = Dimension { extent: outer.extent * inner.extent, ..inner };
        } else {
            loops.rotate_left(1);
            loops[RANK - 1] = inner;
        }
    }
    loops
}

impl Plan {
    pub fn new<'a>(kernel: Loops, inputs: &[Operand<'a>], least: &[usize]) -> Result<Self, ShapeError<'a>> {
        let shape = broadcast(inputs, least)?;
        if let Some(&axis) = kernel.indices.iter().find(|&&axis| axis >= shape.rank) {
            return Err(ShapeError::Axis(axis as isize, shape));
        }
        let axis = match kernel.over {
            Over::Axis(axis) => {
                let from_start = if axis < 0 { shape.rank.checked_add_signed(axis) } else { Some(axis as usize) };
                Some(from_start.filter(|&it| it < shape.rank).ok_or(ShapeError::Axis(axis, shape))?)
            }
            _ => None,
        };
        let is_reduced = |at: usize| kernel.over == Over::Everything || axis == Some(at);
        if kernel.needs_values && (0..shape.rank).any(|at| is_reduced(at) && shape[at] == 0) {
            return Err(ShapeError::Empty(shape));
        }

        // The result is an operand too, whose reduced axes are broadcast.
        let order = inputs.iter().rev().max_by_key(|it| it.length).map_or(Order::C, |it| it.order);
        let (mut layout, mut kept) = (Layout { order, ..Layout::default() }, shape);
        for at in 0..shape.rank {
            if is_reduced(at) {
                kept.extents[at] = 1;
            } else {
                layout.shape.extents[layout.shape.rank] = shape[at];
                layout.shape.rank += 1;
            }
        }
        let dimension = |turn: usize| {
            let at = if order == Order::C { turn } else { shape.rank - 1 - turn };
            let back = shape.rank - 1 - at;
            let arrays = inputs.iter().map(|it| stride(it.shape.unwrap_or_default(), it.order, back));
            let indices = kernel.indices.iter().map(|&axis| usize::from(axis == at));
            let mut dimension = Dimension { extent: shape[at], is_axis: axis == Some(at), ..ONCE };
            let steps = arrays.chain(indices).chain([stride(kept, order, back)]);
            dimension.strides.iter_mut().zip(steps).for_each(|(place, step)| *place = step);
            dimension
        };
        Ok(Self::of_loops(kernel, layout, nest((0..shape.rank).map(dimension))))
    }

    /// The lanes lie along the fastest loop. A reduced axis runs innermost, so that its total stays in a register.
    fn of_loops(kernel: Loops, layout: Layout, mut loops: [Dimension; RANK]) -> Self {
        let (along, axis) = (loops[RANK - 1], loops.iter().position(|it| it.is_axis));
        loops[RANK - 1] = Dimension {
            extent: along.extent.div_ceil(kernel.lanes),
            strides: along.strides.map(|stride| stride * kernel.lanes),
            ..along
        };
        loops[axis.unwrap_or(RANK - 1)..].rotate_left(1);
        let lanes_are_results = axis.is_some_and(|axis| axis < RANK - 1);
        let (rows, columns) = (loops[..RANK - 1].iter().map(|it| it.extent).product::<usize>(), loops[RANK - 1].extent);
        // Each total goes over a span of positions, in one or more parts.
        let (totals, span) = if axis.is_some() { (rows, columns) } else { (1, rows * columns) };

        let team = |work: usize| if kernel.on_gpu && work >= GROUP / 2 { GROUP } else { 1 };
        let (members, results) = (if lanes_are_results { 1 } else { team(span) }, layout.shape.elements());
        let (least_part, most_parts) = match (kernel.over, kernel.on_gpu) {
            (Over::Nothing, true) => (4 * GROUP, usize::MAX),
            (Over::Nothing, false) => (1 << 12, usize::MAX),
            (_, true) if members == 1 => (1 << 6, GROUP * PARTIALS / results.max(1)),
            // The group that merges then has one for each of its work-items.
            (_, true) => (2 * GROUP, GROUP / results.max(1)),
            (_, false) => (1 << 12, PARTIALS / results.max(1)),
        };
        let part = span.div_ceil(most_parts.max(1)).max(least_part).next_multiple_of(members);
        let parts = span.div_ceil(part).max(1);
        let merges = if kernel.over == Over::Nothing || parts == 1 { 0 } else { results };
        let stages = [(totals * parts, members), (merges, team(parts))];

        let (across, within) = if lanes_are_results { (kernel.lanes, 0) } else { (0, kernel.lanes) };
        let [_, second, third, fourth] = loops.map(|it| it.extent);
        let header: [usize; HEADER] = [
            stages[0].0,
            stages[0].1,
            stages[1].0,
            stages[1].1,
            totals,
            span,
            parts,
            part,
            second,
            third,
            fourth,
            along.extent,
            across,
            within,
        ];
        let strides = |at: usize| loops.iter().map(move |it| it.strides[at]).chain([along.strides[at]]);
        let mut words = [0; strides_of(OPERANDS)];
        let all = header.into_iter().chain((0..OPERANDS).flat_map(strides));
        words.iter_mut().zip(all).for_each(|(word, value)| *word = value as i64);
        Self { layout, stages, partials: merges * parts, words }
    }
}
