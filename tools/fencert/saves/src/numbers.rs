//! Changes a saved number to the type that its field has now, where that keeps its value.

#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Bool,
    Byte,
    Int,
    Long,
    Fixed,
    Float,
    Double,
}

#[derive(Clone, Copy)]
pub enum Number {
    Whole(i64),
    /// Every `fixed` and `float` is exactly a `double`.
    Real(f64),
}

const FIXED_ONE: f64 = 65536.0;

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "byte" => Self::Byte,
            "int" => Self::Int,
            "long" => Self::Long,
            "fixed" => Self::Fixed,
            "float" => Self::Float,
            "double" => Self::Double,
            _ => return None,
        })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Long | Self::Double => 8,
            _ => 4,
        }
    }

    /// `bytes` has [`Self::size`] of them.
    pub fn read(self, bytes: &[u8]) -> Number {
        let mut all = [0; 8];
        all[..bytes.len()].copy_from_slice(bytes);
        let bits = u64::from_le_bytes(all);
        match self {
            Self::Bool | Self::Byte | Self::Long => Number::Whole(bits as i64),
            Self::Int => Number::Whole((bits as i32).into()),
            Self::Fixed => Number::Real(f64::from(bits as i32) / FIXED_ONE),
            Self::Float => Number::Real(f32::from_bits(bits as u32).into()),
            Self::Double => Number::Real(f64::from_bits(bits)),
        }
    }

    /// The bits of the number in this type, unless it has no such value.
    pub fn write(self, number: Number) -> Option<u64> {
        let (whole, real) = match number {
            Number::Whole(whole) => (Some(whole), (whole as f64 as i128 == i128::from(whole)).then_some(whole as f64)),
            Number::Real(real) => (whole_of(real), Some(real)),
        };
        let int = |whole: i64| i32::try_from(whole).ok().map(|int| u64::from(int as u32));
        match self {
            Self::Bool => whole.filter(|whole| matches!(whole, 0 | 1)).map(|bit| bit as u64),
            Self::Byte => u8::try_from(whole?).ok().map(u64::from),
            Self::Int => int(whole?),
            Self::Long => whole.map(|whole| whole as u64),
            Self::Fixed => int(whole_of(real? * FIXED_ONE)?),
            Self::Float => real
                .filter(|&real| f64::from(real as f32) == real || real.is_nan())
                .map(|real| (real as f32).to_bits().into()),
            Self::Double => real.map(f64::to_bits),
        }
    }
}

fn whole_of(real: f64) -> Option<i64> {
    i64::try_from(real as i128).ok().filter(|&whole| whole as f64 == real)
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Whole(whole) => whole.fmt(out),
            Self::Real(real) => out.write_str(zmij::Buffer::new().format(real)),
        }
    }
}
