//! The obstacles of one run of `esys_move`, and a grid that finds those near a box.
//!
//! An obstacle is filed under its *reach*: all that its box can cover in this run. So the grid is built once, while
//! bodies move one after another. Obstacles of like size share a grid whose cells are at least that large, and each is in
//! one cell of it, so a long floor costs no more than a coin. The buffers grow to the most obstacles that there were.

use fencert_system::global::Global;
use fencert_system::native;

const X: usize = 0;
const Y: usize = 1;

static COLLIDERS: Global<Colliders> = Global::new(Colliders::new());

/// By entity: whether something was in the trigger at its last run.
static TRIGGERS_HIT: Global<Vec<bool>> = Global::new(Vec::new());

/// From `low` up to, but not including, `high`.
#[derive(Clone, Copy)]
struct Area {
    low: [i32; 2],
    high: [i32; 2],
}

impl Area {
    fn new(low: [i32; 2], size: [i32; 2]) -> Self {
        Self { low, high: [X, Y].map(|axis| low[axis].saturating_add(size[axis])) }
    }

    fn overlaps_on(&self, other: &Self, axis: usize) -> bool {
        self.low[axis] < other.high[axis] && other.low[axis] < self.high[axis]
    }

    fn touches(&self, other: &Self) -> bool {
        [X, Y].iter().all(|&axis| self.low[axis] <= other.high[axis] && other.low[axis] <= self.high[axis])
    }

    /// All that it covers on its way along a step, even if its size is negative.
    fn swept(&self, step: [i32; 2]) -> Self {
        Self {
            low: [X, Y].map(|axis| self.low[axis].min(self.high[axis]).saturating_add(step[axis].min(0))),
            high: [X, Y].map(|axis| self.low[axis].max(self.high[axis]).saturating_add(step[axis].max(0))),
        }
    }
}

/// The bits of what a collider is, and of what it meets.
#[derive(Clone, Copy)]
struct Filter {
    layer: u32,
    mask: u32,
}

impl Filter {
    fn new(layer: u32, mask: u32) -> Self {
        let or_all = |bits| if bits == 0 { u32::MAX } else { bits };
        Self { layer: or_all(layer), mask: or_all(mask) }
    }

    fn matches(self, other: Self) -> bool {
        self.mask & other.layer != 0 && other.mask & self.layer != 0
    }
}

struct Obstacle {
    entity: i32,
    area: Area,
    reach: Area,
    filter: Filter,
    one_way: bool,
    /// Its place in [`Colliders::grids`].
    grid: u8,
    /// The next obstacle in its bucket, or [`NONE`].
    next: u32,
}

const NONE: u32 = u32::MAX;

/// The obstacles whose reach fits a cell of `2^shifts` pixels. Each is in the cell of its reach's top left.
struct Grid {
    shifts: [u32; 2],
    /// The largest reach among them.
    largest: [i64; 2],
    /// The union of theirs.
    filter: Filter,
    members: Vec<u32>,
}

struct Colliders {
    obstacles: Vec<Obstacle>,
    grids: Vec<Grid>,
    /// The first obstacle of each bucket. The length is a power of two.
    buckets: Vec<u32>,
    /// What the last search found, perhaps with repeats.
    near: Vec<u32>,
}

fn bucket(grid: usize, [x, y]: [i64; 2], buckets: usize) -> usize {
    // Cells that lie side by side get neighbouring buckets, which the cache likes.
    let row = (y as u64).wrapping_add((grid as u64) << 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
    row.wrapping_add(x as u64) as usize & (buckets - 1)
}

impl Colliders {
    const fn new() -> Self {
        Self { obstacles: Vec::new(), grids: Vec::new(), buckets: Vec::new(), near: Vec::new() }
    }

    fn clear(&mut self) {
        self.obstacles.clear();
        self.grids.retain(|grid| !grid.members.is_empty());
        for grid in &mut self.grids {
            grid.members.clear();
            (grid.largest, grid.filter) = ([0; 2], Filter { layer: 0, mask: 0 });
        }
    }

    fn add(&mut self, entity: i32, area: Area, step: [i32; 2], filter: Filter, one_way: bool) {
        let reach = area.swept(step);
        let size = [X, Y].map(|axis| i64::from(reach.high[axis]) - i64::from(reach.low[axis]));
        // Cells are 16, 64, 256 and so on to a side, so there are at most 15 by 15 grids.
        let shifts = size.map(|size| ((size.max(16) - 1).ilog2() + 2) & !1);
        let at = self.grids.iter().position(|grid| grid.shifts == shifts).unwrap_or_else(|| {
            self.grids.push(Grid { shifts, largest: size, filter, members: Vec::new() });
            self.grids.len() - 1
        });
        let grid = &mut self.grids[at];
        grid.largest = [X, Y].map(|axis| grid.largest[axis].max(size[axis]));
        grid.filter = Filter { layer: grid.filter.layer | filter.layer, mask: grid.filter.mask | filter.mask };
        grid.members.push(self.obstacles.len() as u32);
        self.obstacles.push(Obstacle { entity, area, reach, filter, one_way, grid: at as u8, next: NONE });
    }

    fn index(&mut self) {
        let buckets = (4 * self.obstacles.len()).next_power_of_two();
        self.buckets.clear();
        self.buckets.resize(buckets, NONE);
        for (at, obstacle) in self.obstacles.iter_mut().enumerate() {
            let shifts = self.grids[usize::from(obstacle.grid)].shifts;
            let cell = [X, Y].map(|axis| i64::from(obstacle.reach.low[axis]) >> shifts[axis]);
            let first = &mut self.buckets[bucket(obstacle.grid.into(), cell, buckets)];
            obstacle.next = std::mem::replace(first, at as u32);
        }
    }

    /// Finds the matching obstacles, but for `own`, whose reach touches the area.
    fn search(&mut self, area: Area, filter: Filter, own: u32) {
        let Self { obstacles, grids, buckets, near } = self;
        near.clear();
        let mut consider = |at: u32| {
            let other = &obstacles[at as usize];
            if at != own && other.reach.touches(&area) && other.filter.matches(filter) {
                near.push(at);
            }
            other.next
        };
        for (number, grid) in grids.iter().enumerate().filter(|(_, grid)| grid.filter.matches(filter)) {
            let first = [X, Y].map(|axis| (i64::from(area.low[axis]) - grid.largest[axis]) >> grid.shifts[axis]);
            let last = [X, Y].map(|axis| i64::from(area.high[axis]) >> grid.shifts[axis]);
            if (last[X] - first[X] + 1) * (last[Y] - first[Y] + 1) >= grid.members.len() as i64 {
                grid.members.iter().for_each(|&at| _ = consider(at));
                continue;
            }
            for y in first[Y]..last[Y] + 1 {
                for x in first[X]..last[X] + 1 {
                    let mut at = buckets[bucket(number, [x, y], buckets.len())];
                    while at != NONE {
                        at = consider(at);
                    }
                }
            }
        }
    }

    fn found(&self) -> impl Iterator<Item = &Obstacle> {
        self.near.iter().map(|&at| &self.obstacles[at as usize])
    }

    /// Moves an obstacle as far along a step as those that were found allow, and gives how far that was.
    fn slide(&mut self, own: usize, axis: usize, mut step: i32) -> i32 {
        let area = self.obstacles[own].area;
        let is_downward = axis == Y && step > 0;
        for other in
            self.found().filter(|other| (is_downward || !other.one_way) && other.area.overlaps_on(&area, 1 - axis))
        {
            if step > 0 && other.area.low[axis] >= area.high[axis] {
                step = step.min(other.area.low[axis].saturating_sub(area.high[axis]));
            } else if step < 0 && other.area.high[axis] <= area.low[axis] {
                step = step.max(other.area.high[axis].saturating_sub(area.low[axis]));
            }
        }
        let area = &mut self.obstacles[own].area;
        (area.low[axis], area.high[axis]) = (area.low[axis].saturating_add(step), area.high[axis].saturating_add(step));
        step
    }
}

#[native]
fn fence_colliders_clear() {
    COLLIDERS.with(Colliders::clear)
}

#[native]
#[allow(clippy::too_many_arguments)]
fn fence_colliders_add(
    entity: i32,
    x: i32,
    y: i32,
    w: i32,
    h: i32,
    step_x: i32,
    step_y: i32,
    layer: u32,
    mask: u32,
    one_way: i32,
) {
    let (area, filter) = (Area::new([x, y], [w, h]), Filter::new(layer, mask));
    COLLIDERS.with(|all| all.add(entity, area, [step_x, step_y], filter, one_way != 0))
}

#[native]
fn fence_colliders_index() {
    COLLIDERS.with(Colliders::index)
}

/// A body's move starts here, and its one search serves the next two calls too.
#[native]
fn fence_colliders_slide_x(own: u32, step: i32) -> i32 {
    COLLIDERS.with(|all| {
        let Obstacle { reach, filter, .. } = all.obstacles[own as usize];
        all.search(reach, filter, own);
        all.slide(own as usize, X, step)
    })
}

#[native]
fn fence_colliders_slide_y(own: u32, step: i32) -> i32 {
    COLLIDERS.with(|all| all.slide(own as usize, Y, step))
}

#[native]
fn fence_colliders_stands(own: u32) -> i32 {
    COLLIDERS.with(|all| {
        let area = all.obstacles[own as usize].area;
        all.found().any(|other| other.area.low[Y] == area.high[Y] && other.area.overlaps_on(&area, X)).into()
    })
}

/// The lowest entity among the matching obstacles that overlap a box, or -1.
#[native]
fn fence_colliders_first_in(x: i32, y: i32, w: i32, h: i32, layer: u32, mask: u32) -> i32 {
    let area = Area::new([x, y], [w, h]);
    COLLIDERS.with(|all| {
        all.search(area.swept([0; 2]), Filter::new(layer, mask), NONE);
        let inside = all.found().filter(|other| other.area.overlaps_on(&area, X) && other.area.overlaps_on(&area, Y));
        inside.map(|other| other.entity).min().unwrap_or(-1)
    })
}

/// Gives what was remembered before.
#[native]
fn fence_trigger_remember(entity: u32, is_hit: i32) -> i32 {
    TRIGGERS_HIT.with(|all| {
        all.resize(all.len().max(entity as usize + 1), false);
        std::mem::replace(&mut all[entity as usize], is_hit != 0).into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grid_finds_what_a_look_at_every_obstacle_does() {
        let mut seed = 1u32;
        let mut below = |limit: u32| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            ((seed >> 8) % limit) as i32
        };
        let (mut all, mut met) = (Colliders::new(), 0);
        for spread in [300, 3000] {
            all.clear();
            for entity in 0..600 {
                let size = [X, Y].map(|_| if below(10) == 0 { below(900) } else { below(24) - 2 });
                let area = Area::new([X, Y].map(|_| below(spread) - 200), size);
                let filter = Filter::new(below(4) as u32, below(4) as u32);
                all.add(entity, area, [below(19) - 9, below(19) - 9], filter, false);
            }
            all.add(600, Area::new([i32::MIN; 2], [i32::MAX; 2]), [-5, 5], Filter::new(0, 0), false);
            all.index();
            for own in 0..=600 {
                let Obstacle { reach, filter, .. } = all.obstacles[own];
                all.search(reach, filter, own as u32);
                let found: std::collections::BTreeSet<_> = all.found().map(|other| other.entity).collect();
                let near =
                    all.obstacles.iter().filter(|other| other.reach.touches(&reach) && other.filter.matches(filter));
                assert!(near.map(|other| other.entity).filter(|&other| other != own as i32).eq(found.iter().copied()));
                met += found.len();
            }
        }
        assert!(met > 1000);
    }
}
