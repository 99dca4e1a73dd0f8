//! Reads numbers and text off the front of some bytes. Each method gives None if they run out.

#[derive(Clone, Copy, Default)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn from(self, offset: u64) -> Option<Self> {
        self.0.get(offset as usize..).map(Self)
    }

    pub fn take(&mut self, count: u64) -> Option<Self> {
        self.0.split_off(..count as usize).map(Self)
    }

    /// Little-endian.
    #[inline(never)]
    pub fn number(&mut self, width: u64) -> Option<u64> {
        let mut number = [0; 8];
        number.get_mut(..width as usize)?.copy_from_slice(self.take(width)?.0);
        Some(u64::from_le_bytes(number))
    }

    /// What follows a length of `width` bytes.
    pub fn counted(&mut self, width: u64) -> Option<Self> {
        let count = self.number(width)?;
        self.take(count)
    }

    pub fn unsigned(&mut self) -> Option<u64> {
        self.leb128(false)
    }

    /// A negative number comes as its two's complement.
    #[inline(never)]
    pub fn leb128(&mut self, signed: bool) -> Option<u64> {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = u64::from(*self.0.split_off_first()?);
            number |= (byte & 0x7f).unbounded_shl(shift);
            shift += 7;
            if byte < 0x80 {
                return Some(if signed && byte >= 0x40 { number | u64::MAX.unbounded_shl(shift) } else { number });
            }
        }
    }

    /// Up to a zero, which it passes.
    #[inline(never)]
    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        self.take(length as u64 + 1)?.0.get(..length)
    }
}
