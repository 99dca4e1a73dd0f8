//! The library's own state that a saved game holds: the random stream, the tile map and the registers.

use fence_abi::Slice;
use fencert_system::global::Global;
use fencert_system::lent::{Shown, Str};
use fencert_system::native;

const FIRST_SEED: u32 = 0x1234_5678;
const REGISTERS: usize = 64;
const MAX_WIDTH: i32 = 96;
const MAX_HEIGHT: i32 = 64;
pub(super) const MAX_CELLS: usize = (MAX_WIDTH * MAX_HEIGHT) as usize;

static RANDOM: Global<u32> = Global::new(FIRST_SEED);
static REGISTER: Global<[i32; REGISTERS]> = Global::new([0; REGISTERS]);
pub(super) static MAP: Global<TileMap> = Global::new(TileMap::EMPTY);

/// The width, the height, and then the cells. The prelude reads and writes them too.
///
/// Invariant: the size is within the limits, and the rows lie one after another from the first cell.
pub(super) struct TileMap([u8; FIRST_CELL + MAX_CELLS]);

const FIRST_CELL: usize = 2;

impl TileMap {
    const EMPTY: Self = Self([0; _]);

    fn width(&self) -> i32 {
        self.0[0].into()
    }

    fn height(&self) -> i32 {
        self.0[1].into()
    }

    fn cells(&mut self) -> &mut [u8] {
        &mut self.0[FIRST_CELL..]
    }

    /// A cell's place, which rises with `y` and then with `x`. None outside the map.
    pub(super) fn index(&self, (x, y): (i32, i32)) -> Option<usize> {
        ((0..self.width()).contains(&x) && (0..self.height()).contains(&y)).then(|| (y * self.width() + x) as usize)
    }

    pub(super) fn cell(&self, index: usize) -> (i32, i32) {
        (index as i32 % self.width(), index as i32 / self.width())
    }

    pub(super) fn glyph(&self, cell: (i32, i32)) -> Option<i32> {
        self.index(cell).map(|index| self.0[FIRST_CELL + index].into())
    }

    pub(super) fn area(&self) -> usize {
        (self.width() * self.height()) as usize
    }
}

/// A snapshot opens with the random state, the registers, and the map's width and height. The map's cells follow.
const HEAD_BYTES: usize = 4 + 4 * REGISTERS + 2;

/// All of it, as bytes that mean the same on every machine.
pub fn snapshot() -> Vec<u8> {
    let mut bytes = RANDOM.with(|state| state.to_le_bytes().to_vec());
    REGISTER.with(|registers| bytes.extend(registers.iter().flat_map(|value| value.to_le_bytes())));
    MAP.with(|map| bytes.extend(&map.0[..FIRST_CELL + map.area()]));
    bytes
}

/// Where a [`snapshot`] has numbers of the program's.
#[derive(Clone, Copy, PartialEq)]
pub enum Held {
    Register(usize),
    Map,
}

/// Lets `change` rewrite each of those. Bytes that are too short for a snapshot stay as they are.
pub fn renumber_snapshot<E>(bytes: &mut [u8], change: impl Fn(Held, &mut [i64]) -> Result<(), E>) -> Result<(), E> {
    let Some((head, cells)) = bytes.split_first_chunk_mut::<HEAD_BYTES>() else { return Ok(()) };
    for (register, word) in head.as_chunks_mut::<4>().0[1..].iter_mut().enumerate() {
        let mut number = [i32::from_le_bytes(*word).into()];
        change(Held::Register(register), &mut number)?;
        *word = (number[0] as i32).to_le_bytes();
    }
    let mut numbers: Vec<i64> = cells.iter().map(|&cell| cell.into()).collect();
    change(Held::Map, &mut numbers)?;
    cells.iter_mut().zip(numbers).for_each(|(cell, number)| *cell = number as u8);
    Ok(())
}

/// Puts a [`snapshot`] back. False, with nothing changed, if the bytes are not one.
pub fn restore(bytes: &[u8]) -> bool {
    let Some((head, cells)) = bytes.split_first_chunk::<HEAD_BYTES>() else { return false };
    let (words, size) = head.as_chunks::<4>();
    let (width, height) = (i32::from(size[0]), i32::from(size[1]));
    if width > MAX_WIDTH || height > MAX_HEIGHT || cells.len() != (width * height) as usize {
        return false;
    }
    fence_random_seed(u32::from_le_bytes(words[0]));
    REGISTER.with(|registers| *registers = std::array::from_fn(|i| i32::from_le_bytes(words[1 + i])));
    fence_map_resize(width, height);
    MAP.with(|map| map.cells()[..cells.len()].copy_from_slice(cells));
    true
}

#[native]
fn fence_random_seed(seed: u32) {
    RANDOM.with(|state| *state = if seed == 0 { FIRST_SEED } else { seed });
}

#[native]
fn fence_random_draw() -> u32 {
    RANDOM.with(|x| {
        *x ^= *x << 13;
        *x ^= *x >> 17;
        *x ^= *x << 5;
        *x & 0x7FFF_FFFF
    })
}

#[native]
fn fence_register(index: u32) -> i32 {
    REGISTER.with(|registers| registers.get(index as usize).copied().unwrap_or(0))
}

#[native]
fn fence_set_register(index: u32, value: i32) {
    REGISTER.with(|registers| {
        if let Some(register) = registers.get_mut(index as usize) {
            *register = value;
        }
    });
}

#[native]
fn fence_map_resize(width: i32, height: i32) {
    MAP.with(|map| {
        (map.0[0], map.0[1]) = (width.clamp(0, MAX_WIDTH) as u8, height.clamp(0, MAX_HEIGHT) as u8);
        map.cells().fill(b' ');
    });
}

#[native]
fn fence_map_shown() -> *mut Slice {
    fencert_system::per_thread!(static SHOWN: Shown = Shown::NOTHING);
    // SAFETY: it only takes a field's address.
    SHOWN.with(|shown| shown.over(unsafe { &raw mut (*MAP.address()).0 }))
}

#[native]
unsafe fn fence_map_row(y: i32, cells: Str, len: u32) {
    MAP.with(|map| {
        let Some(first) = map.index((0, y)) else { return };
        // SAFETY: the prelude passes the string's length.
        let cells = unsafe { cells.first(len.min(map.width() as u32)) };
        let row = &mut map.cells()[first..][..cells.len()];
        // A narrow row is two words that may overlap, which cost less than a call.
        match cells.len() {
            8..=16 => [0, cells.len() - 8].into_iter().for_each(|at| row[at..][..8].copy_from_slice(&cells[at..][..8])),
            _ => row.copy_from_slice(cells),
        }
    });
}

#[native]
fn fence_map_rect(x: i32, y: i32, width: i32, height: i32, glyph: i32) {
    let clip = |start: i32, size: i32, limit: i32| {
        start.clamp(0, limit) as usize..start.saturating_add(size.max(0)).clamp(0, limit) as usize
    };
    MAP.with(|map| {
        let (columns, rows) = (clip(x, width, map.width()), clip(y, height, map.height()));
        let (stride, glyph) = (map.width() as usize, glyph as u8);
        let cells = &mut map.cells()[rows.start * stride..rows.end * stride];
        match columns.len() {
            0 => {}
            1 => cells.iter_mut().skip(columns.start).step_by(stride).for_each(|cell| *cell = glyph),
            all if all == stride => cells.fill(glyph),
            _ => cells.chunks_mut(stride).for_each(|row| row[columns.clone()].fill(glyph)),
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use fencert_system::global::exclusive;

    #[test]
    fn a_snapshot_brings_back_the_stream_the_registers_and_the_map() {
        let _statics = exclusive();
        fence_random_seed(77);
        fence_set_register(63, -5);
        fence_map_resize(3, 2);
        fence_map_rect(2, 1, 1, 1, b'x'.into());
        let bytes = snapshot();
        let next = fence_random_draw();
        fence_set_register(63, 0);
        fence_map_resize(9, 9);

        assert!(restore(&bytes));
        assert_eq!((fence_random_draw(), fence_register(63)), (next, -5));
        assert_eq!(MAP.with(|map| (map.width(), map.height(), map.glyph((2, 1)))), (3, 2, Some(b'x'.into())));
    }

    #[test]
    fn a_snapshot_whose_map_is_cut_short_or_too_wide_is_refused() {
        let _statics = exclusive();
        let one_row = |width: u8, cells: usize| [&[1; 260][..], &[width, 1], &vec![b' '; cells]].concat();
        assert!(restore(&one_row(96, 96)));
        let before = snapshot();
        for damaged in [one_row(96, 95), one_row(97, 97), vec![]] {
            assert!(!restore(&damaged));
            assert_eq!(snapshot(), before);
        }
    }
}
