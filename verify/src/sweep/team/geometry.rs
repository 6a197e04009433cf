//! The shapes of the launches in which teams are checked.

use crate::Options;
use crate::backend::{Backend, Engine};
use lanesmith::spec::Team;
use lanesmith::target::Variant;
use lanesmith_runner::{cuda::Launch, opencl::NdRange};
use std::fmt;

/// Its work-items are numbered group by group, and both with the first dimension fastest.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub dimensions: u32,
    /// Otherwise the library must infer the number of dimensions.
    pub is_stated: bool,
    pub offset: [u64; 3],
    pub global: [u32; 3],
    pub enqueued: [u32; 3],
    /// The lanes of a full sub-group.
    pub wave: usize,
    /// Where an HSA runtime describes the launch depends on this.
    pub code_object_version: u32,
}

/// Which launches a back end can make.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Launcher {
    wave: usize,
    has_partial_groups: bool,
    /// The interpreter also runs the code in the modes that a program can choose with its flags.
    has_other_modes: bool,
    has_either_wave: bool,
    /// OpenCL always states the dimensions, and NVIDIA's driver cuts offsets to 32 bits.
    is_opencl: bool,
}

impl Launcher {
    pub fn of(backend: &Backend, options: &Options) -> Self {
        let (variant, is_interpreted) = (backend.variant, matches!(backend.engine, Engine::Interpreter(_)));
        let is_wide = variant.has("wave64") || backend.flags(options).iter().any(|flag| flag == "-mwavefrontsize64");
        Self {
            wave: if is_wide { 64 } else { 32 },
            has_partial_groups: variant.has("partial_groups") && !variant.has("mesa_arguments") && is_interpreted,
            has_other_modes: variant.target.file.runs_on.is_none() && is_interpreted,
            has_either_wave: has_either_wave(variant),
            is_opencl: matches!(backend.engine, Engine::OpenCl(..)),
        }
    }
}

pub struct Group {
    pub id: [u32; 3],
    pub size: [u32; 3],
    /// The number of its first work-item.
    pub first: usize,
}

fn position(index: usize, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let index = index as u32;
    [index % x, index / x % y, index / x / y]
}

impl Geometry {
    pub(crate) fn plain(dimensions: u32, global: [u32; 3], enqueued: [u32; 3], wave: usize) -> Self {
        Self { dimensions, is_stated: false, offset: [0; 3], global, enqueued, wave, code_object_version: 5 }
    }

    /// Groups of whole waves and a short one, of less than a wave, and of the greatest size.
    pub(super) fn all(team: Team, launcher: Launcher) -> Vec<Self> {
        let plain = |dimensions, global, enqueued| Self::plain(dimensions, global, enqueued, launcher.wave);
        let size = if launcher.has_partial_groups { [8, 5, 9] } else { [10, 6, 10] };
        let far = if launcher.is_opencl { 1 << 30 } else { 1 << 33 };
        let cube = Self { is_stated: true, offset: [7, far, 100], ..plain(3, size, [5, 3, 5]) };
        let mut all = vec![cube];
        if launcher.has_other_modes {
            all.push(Self {
                wave: if launcher.has_either_wave { 64 } else { cube.wave },
                code_object_version: 4,
                ..cube
            });
        }
        if matches!(team, Team::WorkItem | Team::WorkGroup) {
            all.extend([plain(1, [144, 1, 1], [6, 1, 1]), plain(2, [32, 8, 1], [16, 4, 1])]);
        }
        match team {
            Team::WorkItem => {
                all.push(plain(3, [2, 3, 4], [2, 1, 1]));
                all.push(Self { is_stated: true, offset: [1, 2, 0], ..plain(2, [9, 1, 1], [3, 1, 1]) });
                // More groups than one of NVIDIA's grids has along this axis.
                let tall = Self { offset: [3, 5, 0], ..plain(2, [1, 2 * 65600, 1], [1, 2, 1]) };
                all.extend(launcher.is_opencl.then_some(tall));
            }
            Team::WorkGroup => all.push(plain(1, [1024, 1, 1], [1024, 1, 1])),
            Team::Active | Team::SubGroup => {}
        }
        all
    }

    pub(crate) fn grid(&self) -> Launch {
        Launch { groups: self.full_groups().into(), group: self.enqueued.into() }
    }

    pub(crate) fn nd_range(&self) -> NdRange {
        let used = |values: [u64; 3]| values[..self.dimensions as usize].iter().map(|&it| it as usize).collect();
        NdRange {
            offset: used(self.offset),
            global: used(self.global.map(u64::from)),
            local: used(self.enqueued.map(u64::from)),
        }
    }

    pub fn stated_dimensions(&self) -> u32 {
        if self.is_stated { self.dimensions } else { 0 }
    }

    pub fn items(&self) -> usize {
        self.global.iter().product::<u32>() as usize
    }

    pub fn full_groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis] / self.enqueued[axis])
    }

    pub fn groups(&self) -> Vec<Group> {
        let (counts, mut first) = ([0, 1, 2].map(|axis| self.global[axis].div_ceil(self.enqueued[axis])), 0);
        let group = |index| {
            let id = position(index, counts);
            let size =
                [0, 1, 2].map(|axis| self.enqueued[axis].min(self.global[axis] - id[axis] * self.enqueued[axis]));
            let group = Group { id, size, first };
            first += group.items();
            group
        };
        (0..counts.iter().product::<u32>() as usize).map(group).collect()
    }
}

impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |sizes: [u32; 3]| sizes.map(|size| size.to_string())[..self.dimensions as usize].join("×");
        write!(f, "{} work-items in groups of {} and waves of {}", show(self.global), show(self.enqueued), self.wave)?;
        if self.code_object_version == 4 { f.write_str(", in a code object of version 4") } else { Ok(()) }
    }
}

impl Group {
    pub fn items(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn local_id(&self, item: usize) -> [u32; 3] {
        position(item, self.size)
    }
}

/// Whether the program chooses the size of a wave.
pub(super) fn has_either_wave(variant: Variant) -> bool {
    variant.has("either_wave") && !variant.has("wave64")
}
