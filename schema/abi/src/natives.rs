//! The table of natives: the functions of fencert that the prelude declares as `extern`s.
//!
//! Nobody writes the table. Marking a Rust function `#[native]` puts its [`Signature`], worked out from its real types,
//! into the runtime's archive, where the linker leaves it behind. [`table`] reads those back, and a test holds every
//! declaration of the prelude, with its effects, to [`Signature::check`].

use std::collections::BTreeMap;

use crate::{Site, Slice, Stop};

/// How one argument or result crosses between compiled code and a native.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    Nothing,
    /// The native does not return.
    Never,
    /// 32 bits: an `int`, `bool`, `fixed` or plain enum.
    Int,
    Long,
    /// As wide as an address. No type of Ludic's is that on every target.
    Size,
    Float,
    Double,
    /// The line to blame.
    Site,
    /// A string.
    Text,
    /// The end of the open draft.
    Draft,
    /// An address, with the size of what lies there. In Rust, a size of 0 or 1 stands for anything.
    Address(u8),
}

/// A Rust type that a native may take or give.
pub trait Crosses {
    const PASSED: Passed;
}

macro_rules! crosses {
    ($($passed:expr => $($ty:ty),*;)*) => {$($(impl Crosses for $ty { const PASSED: Passed = $passed; })*)*};
}

crosses! {
    Passed::Nothing => ();
    Passed::Int => i32, u32, Stop;
    Passed::Long => i64, u64;
    Passed::Size => usize;
    Passed::Float => f32;
    Passed::Double => f64;
    Passed::Site => &Site;
    Passed::Address(0) => unsafe extern "C" fn(), unsafe extern "C" fn(*mut u8);
}

impl<T> Crosses for *const T {
    const PASSED: Passed = Passed::Address(if size_of::<T>() < 128 { size_of::<T>() as u8 } else { 0 });
}

impl<T> Crosses for *mut T {
    const PASSED: Passed = <*const T>::PASSED;
}

impl<T: Crosses> Crosses for Option<T> {
    const PASSED: Passed = {
        assert!(size_of::<Self>() == size_of::<T>(), "only what is never null can be optional");
        T::PASSED
    };
}

/// Reads a result type off a function pointer, since `!` can be named nowhere else.
pub trait Gives {
    const PASSED: Passed;
}

impl<T: Crosses> Gives for fn() -> T {
    const PASSED: Passed = T::PASSED;
}

impl Gives for fn() -> ! {
    const PASSED: Passed = Passed::Never;
}

/// What `#[native]` expands to: the function under its own name for the linker, and its row of the table.
#[macro_export]
macro_rules! native {
    ($(#[$attr:meta])* $vis:vis unsafe fn $($rest:tt)*) => { $crate::native!([$(#[$attr])* $vis unsafe] $($rest)*); };
    ($(#[$attr:meta])* $vis:vis fn $($rest:tt)*) => { $crate::native!([$(#[$attr])* $vis] $($rest)*); };
    ([$($front:tt)*] $name:ident($($param:tt: $ty:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        #[unsafe(no_mangle)]
        $($front)* extern "C" fn $name($($param: $ty),*) $(-> $result)? $body

        const _: () = {
            use $crate::natives::{Crosses, Gives, ROW_BYTES, row};

            #[unsafe(export_name = concat!(stringify!($name), ".signature"))]
            static ROW: [u8; ROW_BYTES] =
                row(stringify!($name), <fn() $(-> $result)? as Gives>::PASSED, &[$(<$ty as Crosses>::PASSED),*]);
        };
    };
}

/// A row is this mark, the native's name, its result and parameters, and the mark again. Zeros pad the middle two.
const MARK: &[u8; 8] = b"\xFFnative\xFF";
const NAME_BYTES: usize = 56;
const PASSED_BYTES: usize = 24;
pub const ROW_BYTES: usize = MARK.len() + NAME_BYTES + PASSED_BYTES + MARK.len();

impl Passed {
    const fn code(self) -> u8 {
        match self {
            Self::Nothing => 1,
            Self::Never => 2,
            Self::Int => 3,
            Self::Long => 4,
            Self::Size => 5,
            Self::Float => 6,
            Self::Double => 7,
            Self::Site => 8,
            Self::Text => 9,
            Self::Draft => 10,
            Self::Address(bytes) => 128 + bytes,
        }
    }

    fn of_code(code: u8) -> Option<Self> {
        use Passed::*;
        let all = [Nothing, Never, Int, Long, Size, Float, Double, Site, Text, Draft, Address(code % 128)];
        all.into_iter().find(|passed| passed.code() == code)
    }

    /// Whether this Rust type can stand for what the prelude declares.
    fn fits(self, declared: Self) -> bool {
        match (self, declared) {
            (Self::Address(0 | 1), Self::Text) => true,
            (Self::Address(bytes), Self::Site) => usize::from(bytes) == size_of::<Site>(),
            (Self::Address(own), Self::Address(bytes)) if own == WHOLE_SLICE || bytes == WHOLE_SLICE => own == bytes,
            (Self::Address(own), Self::Address(bytes)) => own <= 1 || bytes == 0 || own == bytes,
            _ => self == declared,
        }
    }
}

/// The size behind the address of a slice itself, as against that of its first element.
pub const WHOLE_SLICE: u8 = size_of::<Slice>() as u8;

pub const fn row(name: &str, result: Passed, params: &[Passed]) -> [u8; ROW_BYTES] {
    let mut row = [0; ROW_BYTES];
    let (opening, rest) = row.split_at_mut(MARK.len());
    let (name_room, rest) = rest.split_at_mut(NAME_BYTES);
    let (passed, closing) = rest.split_at_mut(PASSED_BYTES);
    opening.copy_from_slice(MARK);
    closing.copy_from_slice(MARK);
    name_room.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
    passed[0] = result.code();
    let mut at = 0;
    while at < params.len() {
        passed[1 + at] = params[at].code();
        at += 1;
    }
    row
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<Passed>,
    pub result: Passed,
}

/// Every native in the runtime's archive, by its symbol.
pub fn table(archive: &[u8]) -> BTreeMap<&str, Signature> {
    fn read(row: &[u8]) -> Option<(&str, Signature)> {
        let (name, passed) = row.strip_prefix(MARK)?.strip_suffix(MARK)?.split_at(NAME_BYTES);
        let mut passed = passed.iter().map_while(|&code| Passed::of_code(code));
        let signature = Signature { result: passed.next()?, params: passed.collect() };
        Some((str::from_utf8(name).ok()?.trim_end_matches('\0'), signature))
    }
    archive.windows(ROW_BYTES).filter(|row| row[0] == MARK[0]).filter_map(read).collect()
}

/// The attributes of a declaration that say something of its signature. Every stage reads them from the prelude.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// `@located`: the user's line comes before the declared parameters.
    pub located: bool,
    /// `@stops`.
    pub stops: bool,
    /// `@allocates`: the result is passing text.
    pub allocates: bool,
    /// `@drafts`: the draft's end comes before the declared parameters, and stands for the result.
    pub drafts: bool,
    /// `@aliases`: the result may point into the first argument.
    pub aliases: bool,
}

impl Signature {
    /// Says how a declaration differs from this signature, which is a Rust function's.
    pub fn check(&self, declared: &Self, effects: Effects) -> Result<(), String> {
        let is_address = |passed: Option<&Passed>| matches!(passed, Some(Passed::Text | Passed::Address(_)));
        if (effects.allocates || effects.drafts) && declared.result != Passed::Text {
            return Err("it is `@allocates` or `@drafts`, and gives no string".into());
        }
        if effects.aliases && !(is_address(declared.params.first()) && is_address(Some(&declared.result))) {
            return Err("it is `@aliases`, and does not take and give a reference".into());
        }
        let (site, draft) = (effects.located.then_some(Passed::Site), effects.drafts.then_some(Passed::Draft));
        let params: Vec<_> = site.into_iter().chain(draft).chain(declared.params.clone()).collect();
        let result = if effects.stops { Passed::Never } else { draft.unwrap_or(declared.result) };
        let same_params =
            params.len() == self.params.len() && self.params.iter().zip(&params).all(|(own, &other)| own.fits(other));
        match same_params && self.result.fits(result) {
            true => Ok(()),
            false => Err(format!(
                "the prelude has {params:?} -> {result:?}, and Rust has {:?} -> {:?}",
                self.params, self.result
            )),
        }
    }
}
