//! The built-in font, of 5 by 7 dots.

use fencert_system::vectors::each_bit;

use super::paint::RGB;
use super::screen::Screen;

const COLUMNS: usize = 5;
const ROWS: usize = 7;
const ADVANCE: i64 = 6;
/// How far apart the glyphs are in [`SHEET`].
const PITCH: usize = 7;

#[rustfmt::skip]
const SHEET: [(&str, [&str; ROWS]); 6] = [
    ("ABCDEFGHIJKLM", [
        " ###   ####    ####  ####   #####  #####   ####  #   #  #####      #  #   #  #      #   #",
        "#   #  #   #  #      #   #  #      #      #      #   #    #        #  #   #  #      ## ##",
        "#   #  #   #  #      #   #  #      #      #      #   #    #        #  #  #   #      # # #",
        "#####  ####   #      #   #  ####   ####   #  ##  #####    #        #  ###    #      #   #",
        "#   #  #   #  #      #   #  #      #      #   #  #   #    #    #   #  #  #   #      #   #",
        "#   #  #   #  #      #   #  #      #      #   #  #   #    #    #   #  #   #  #      #   #",
        "#   #  ####    ####  ####   #####  #       ####  #   #  #####   ###   #   #  #####  #   #",
    ]),
    ("NOPQRSTUVWXYZ", [
        "#   #   ###   ####    ###   ####    ####  #####  #   #  #   #  #   #  #   #  #   #  #####",
        "##  #  #   #  #   #  #   #  #   #  #        #    #   #  #   #  #   #  #   #  #   #      #",
        "# # #  #   #  #   #  #   #  #   #  #        #    #   #  #   #  #   #   # #    # #      # ",
        "#  ##  #   #  ####   #   #  ####    ###     #    #   #  #   #  #   #    #      #      #  ",
        "#   #  #   #  #      # # #  #   #      #    #    #   #   # #   # # #   # #     #     #   ",
        "#   #  #   #  #      #  #   #   #      #    #    #   #   # #   ## ##  #   #    #    #    ",
        "#   #   ###   #       ## #  #   #  ####     #     ###     #    #   #  #   #    #    #####",
    ]),
    ("0123456789!%*", [
        " ###     #    ####   ####   #   #  #####   ###   #####   ###    ###     #    ##  #       ",
        "#   #   ##        #      #  #   #  #      #          #  #   #  #   #    #    ##  #  # # #",
        "#  ##    #        #      #  #   #  #      #          #  #   #  #   #    #       #    ### ",
        "# # #    #     ###    ###   #####  ####   ####      #    ###    ####    #      #    #####",
        "##  #    #    #          #      #      #  #   #    #    #   #      #    #     #      ### ",
        "#   #    #    #          #      #      #  #   #    #    #   #      #         #  ##  # # #",
        " ###    ###   #####  ####       #  ####    ###     #     ###    ###     #    #  ##       ",
    ]),
    ("+,-./:<=>?", [
        "                                #            #           #      ### ",
        "  #                             #           #             #    #   #",
        "  #                            #     #     #     #####     #       #",
        "#####         #####           #           #                 #    ## ",
        "  #      #                   #             #     #####     #     #  ",
        "  #      #                  #        #      #             #         ",
        "        #              #    #                #           #       #  ",
    ]),
    ("\"#$&'();@", [
        " # #    # #     #     ##      #       #    #             ### ",
        " # #    # #    ####  #  #     #      #      #           #   #",
        " # #   #####  # #    # #      #     #        #     #    # ###",
        "        # #    ###    #             #        #          # # #",
        "       #####    # #  # # #          #        #     #    # ###",
        "        # #   ####   #  #            #      #      #    #    ",
        "        # #     #     ## #            #    #      #      ### ",
    ]),
    ("[\\]^_`{|}~", [
        " ###   #       ###     #            #        ##    #    ##          ",
        " #     #         #    # #            #      #      #      #         ",
        " #      #        #   #   #                  #      #      #     #   ",
        " #       #       #                        ##       #       ##  # # #",
        " #        #      #                          #      #      #       # ",
        " #         #     #                          #      #      #         ",
        " ###       #   ###          #####            ##    #    ##          ",
    ]),
];

/// For each byte, bit `row * COLUMNS + column` is a dot.
static GLYPHS: [u64; 128] = {
    let mut glyphs = [0; 128];
    let mut strip = 0;
    while strip < SHEET.len() {
        let (letters, rows) = SHEET[strip];
        let mut dot = 0;
        while dot < letters.len() * ROWS * COLUMNS {
            let (letter, bit) = (dot / (ROWS * COLUMNS), dot % (ROWS * COLUMNS));
            let inked = rows[bit / COLUMNS].as_bytes()[letter * PITCH + bit % COLUMNS] == b'#';
            glyphs[letters.as_bytes()[letter] as usize] |= (inked as u64) << bit;
            dot += 1;
        }
        strip += 1;
    }
    glyphs
};

/// For each bit of a glyph, how many pixels lie between the glyph's top left and it, at a scale of 1.
pub struct Offsets([u32; 64]);

impl Offsets {
    pub fn new(stride: usize) -> Self {
        Self(std::array::from_fn(|dot| (dot / COLUMNS * stride + dot % COLUMNS) as u32))
    }
}

impl Screen {
    pub fn text(&mut self, x: i64, y: i64, text: &[u8], color: u32, scale: i64) {
        let mut left = x;
        for byte in text {
            let dots = GLYPHS.get(usize::from(byte.to_ascii_uppercase())).copied().unwrap_or(0);
            match scale {
                1 => self.small_glyph::<1>(left, y, dots, color),
                2 => self.small_glyph::<2>(left, y, dots, color),
                3 => self.small_glyph::<3>(left, y, dots, color),
                _ => self.glyph(left, y, dots, color, scale),
            }
            // No camera can see this far.
            left = (left + ADVANCE * scale).clamp(i64::MIN / 2, i64::MAX / 2);
        }
    }

    fn glyph(&mut self, x: i64, y: i64, dots: u64, color: u32, scale: i64) {
        each_bit(dots, |dot| {
            let (column, row) = ((dot % COLUMNS) as i64, (dot / COLUMNS) as i64);
            self.fill(x + column * scale, y + row * scale, scale, scale, color);
        });
    }

    /// Clips once for the whole glyph, if it is inside.
    #[inline(always)]
    fn small_glyph<const SCALE: usize>(&mut self, x: i64, y: i64, dots: u64, color: u32) {
        let stride = self.size()[0];
        let Some((pixels, offsets)) = self.plain_box(x, y, [COLUMNS * SCALE, ROWS * SCALE]) else {
            return self.glyph(x, y, dots, color, SCALE as i64);
        };
        each_bit(dots, |dot| {
            let first = offsets.0[dot] as usize * SCALE;
            let square = &mut pixels[first..first + (SCALE - 1) * stride + SCALE];
            (0..SCALE).for_each(|row| square[row * stride..][..SCALE].fill(color & RGB));
        });
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::GLYPHS;

    #[test]
    fn all_of_printable_ascii_has_ink_and_no_two_look_alike() {
        let inked: String = (0..128u8).filter(|&byte| GLYPHS[usize::from(byte)] != 0).map(char::from).collect();
        assert_eq!(inked, ('!'..='~').filter(|letter| !letter.is_ascii_lowercase()).collect::<String>());
        assert_eq!(GLYPHS.iter().collect::<HashSet<_>>().len(), inked.len() + 1);
    }
}
