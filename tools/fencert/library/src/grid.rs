//! Lines and searches over the tile map. Each leaves its cells in one list, from which the prelude makes its result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use fencert_system::global::Global;
use fencert_system::native;

use super::saved::{MAP, MAX_CELLS, TileMap};
use crate::recycle;

type Cell = (i32, i32);

static FOUND: Global<Vec<Cell>> = Global::new(Vec::new());

/// Replaces the found cells, and returns how many there are.
fn search(find: impl FnOnce(&TileMap, &mut Vec<Cell>)) -> u32 {
    FOUND.with(|found| {
        recycle(found);
        MAP.with(|map| find(map, found));
        found.len() as u32
    })
}

/// The cell's place in the map, unless it is blocked.
fn open(map: &TileMap, cell: Cell, wall: i32) -> Option<usize> {
    map.index(cell).filter(|_| map.glyph(cell) != Some(wall))
}

fn open_neighbours(map: &TileMap, (x, y): Cell, wall: i32) -> impl Iterator<Item = (Cell, usize)> {
    let around = [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)];
    around.into_iter().filter_map(move |cell| Some((cell, open(map, cell, wall)?)))
}

/// Bresenham's line, with both ends.
fn line(from: Cell, to: Cell) -> impl Iterator<Item = Cell> {
    let (dx, dy) = (i64::from(from.0.abs_diff(to.0)), i64::from(from.1.abs_diff(to.1)));
    let step = (to.0.cmp(&from.0) as i32, to.1.cmp(&from.1) as i32);
    let mut error = dx - dy;
    successors(Some(from), move |&(mut x, mut y)| {
        if (x, y) == to {
            return None;
        }
        let twice = 2 * error;
        if twice > -dy {
            error -= dy;
            x += step.0;
        }
        if twice < dx {
            error += dx;
            y += step.1;
        }
        Some((x, y))
    })
}

fn flood(map: &TileMap, start: Cell, wall: i32, found: &mut Vec<Cell>) {
    let Some(first) = open(map, start, wall) else { return };
    let mut seen = [false; MAX_CELLS];
    seen[first] = true;
    found.push(start);
    let mut next = 0;
    while let Some(&cell) = found.get(next) {
        next += 1;
        for (neighbour, index) in open_neighbours(map, cell, wall) {
            if !std::mem::replace(&mut seen[index], true) {
                found.push(neighbour);
            }
        }
    }
}

/// Ties go to the least index, which is the least `y` and then `x`.
fn a_star(map: &TileMap, start: Cell, goal: Cell, wall: i32, path: &mut Vec<Cell>) {
    let (Some(first), Some(last)) = (open(map, start, wall), open(map, goal, wall)) else { return };
    let distance = |(x, y): Cell| (x.abs_diff(goal.0) + y.abs_diff(goal.1)) as u16;
    let mut steps = [u16::MAX; MAX_CELLS];
    let mut parent = [0u16; MAX_CELLS];
    steps[first] = 0;
    let mut frontier = BinaryHeap::from([Reverse((distance(start), first as u16))]);
    while let Some(Reverse((_, index))) = frontier.pop() {
        if usize::from(index) == last {
            let back = successors(Some(last), |&at| (at != first).then(|| parent[at].into()));
            path.extend(back.map(|at| map.cell(at)));
            path.reverse();
            return;
        }
        let onward = steps[usize::from(index)] + 1;
        for (cell, neighbour) in open_neighbours(map, map.cell(index.into()), wall) {
            if onward < steps[neighbour] {
                steps[neighbour] = onward;
                parent[neighbour] = index;
                frontier.push(Reverse((onward + distance(cell), neighbour as u16)));
            }
        }
    }
}

#[native]
fn fence_grid_line(x0: i32, y0: i32, x1: i32, y1: i32) -> u32 {
    search(|_, found| found.extend(line((x0, y0), (x1, y1))))
}

#[native]
fn fence_grid_line_of_sight(x0: i32, y0: i32, x1: i32, y1: i32, wall: i32) -> i32 {
    MAP.with(|map| line((x0, y0), (x1, y1)).all(|cell| open(map, cell, wall).is_some())).into()
}

#[native]
fn fence_grid_flood(x: i32, y: i32, wall: i32) -> u32 {
    search(|map, found| flood(map, (x, y), wall, found))
}

#[native]
fn fence_grid_a_star(x0: i32, y0: i32, x1: i32, y1: i32, wall: i32) -> u32 {
    search(|map, path| a_star(map, (x0, y0), (x1, y1), wall, path))
}

#[native]
fn fence_grid_found_x(index: u32) -> i32 {
    FOUND.with(|found| found[index as usize].0)
}

#[native]
fn fence_grid_found_y(index: u32) -> i32 {
    FOUND.with(|found| found[index as usize].1)
}
