//! The shapes of the launches in which teams are checked.

use lanesmith::spec::Team;
use lanesmith::target::Variant;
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
}

pub struct Group {
    pub id: [u32; 3],
    pub size: [u32; 3],
    /// The number of its first work-item.
    pub first: usize,
}

pub fn wave_size(variant: Variant) -> usize {
    if variant.has("wave64") { 64 } else { 32 }
}

fn position(index: usize, [x, y, _]: [u32; 3]) -> [u32; 3] {
    let index = index as u32;
    [index % x, index / x % y, index / x / y]
}

impl Geometry {
    /// Groups of whole waves and a short one, of less than a wave, and of the greatest size.
    pub fn all(team: Team, variant: Variant) -> Vec<Self> {
        let plain =
            |dimensions, global, enqueued| Self { dimensions, is_stated: false, offset: [0; 3], global, enqueued };
        let cube = if variant.has("partial_groups") { [8, 5, 9] } else { [10, 6, 10] };
        let mut all = vec![Self { is_stated: true, offset: [7, 1 << 33, 100], ..plain(3, cube, [5, 3, 5]) }];
        if matches!(team, Team::WorkItem | Team::WorkGroup) {
            all.extend([plain(1, [144, 1, 1], [6, 1, 1]), plain(2, [32, 8, 1], [16, 4, 1])]);
        }
        match team {
            Team::WorkItem => all.extend([
                plain(3, [2, 3, 4], [2, 1, 1]),
                Self { is_stated: true, offset: [1, 2, 0], ..plain(2, [9, 1, 1], [3, 1, 1]) },
            ]),
            Team::WorkGroup => all.push(plain(1, [1024, 1, 1], [1024, 1, 1])),
            Team::Active | Team::SubGroup => {}
        }
        all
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
        write!(f, "{} work-items in groups of {}", show(self.global), show(self.enqueued))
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
