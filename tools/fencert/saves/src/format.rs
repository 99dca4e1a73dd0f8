//! A saved game as bytes.
//!
//! After the magic, version, length and checksum comes the body: the length of the data in 4 bytes, the data, and then
//! the [`Head`] in bincode, which describes the data by name. The order of the fields below is the format, and
//! changing it takes a new [`VERSION`].
//!
//! The data is each component's row for every entity, then each state, then the objects. A row, state, record, variant
//! or element is its saved fields in order, little-endian and with no padding. A reference is 4 bytes: 0 for null, and
//! else an object's place, counting from 1. An object opens with its type's index in 4 bytes, and a string or slice
//! then has its length in 4 more. In place of a type it may have [`ROW`] or [`STATE`].

use std::borrow::Cow;

use bincode::config::{Config, standard};
use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"FENCESAV";
pub const VERSION: u32 = 2;

/// The magic, version, length and checksum, and the length of the data.
pub const DATA_START: usize = 32;
const BODY_START: usize = 28;

/// Opens an object that stands for a component's row. The column and the entity follow.
pub const ROW: u32 = u32::MAX;
/// Opens an object that stands for a state. Its type follows.
pub const STATE: u32 = u32::MAX - 1;

/// Why a game cannot be loaded, in words that follow "cannot load FILE: ".
pub type Refusal = String;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// `World.save`.
    Entities,
    /// `save()`: the states and the library's data as well.
    Game,
}

pub struct Snapshot<'a> {
    pub head: Head,
    pub data: Cow<'a, [u8]>,
}

pub struct Head {
    pub types: Vec<SavedType>,
    pub numberings: Vec<Numbering>,
    pub entities: u32,
    pub free: Vec<u32>,
    /// The column of live entities first.
    pub columns: Vec<SavedColumn>,
    /// In version 1 a model does not list its components, and an origin's place counts equal strings apart.
    pub is_after_version_1: bool,
    pub registered: Vec<SavedProperty>,
    pub game: Option<Game>,
    /// Module-level names, and registry rows as `Items.bomb`.
    pub roots: Vec<String>,
    pub origins: Vec<Origin>,
}

#[derive(Clone)]
pub struct SavedType {
    pub form: Form,
    pub name: String,
    /// The symbol tells namesakes in different modules apart.
    pub symbol: String,
    /// A string or slice has one, for its element.
    pub fields: Vec<SavedField>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    String,
    Slice,
    Record,
    State,
    Variant,
    /// Only a slot has this type, and never an object.
    Enum,
}

#[derive(Clone)]
pub struct SavedField {
    pub name: String,
    /// As the user writes it, but `int` for a plain enum.
    pub ty: String,
    /// The bytes of a number or by-value aggregate. None for a reference.
    pub size: Option<u32>,
    pub claims: Vec<Claim>,
}

/// The names of a plain enum's variants, a registry's rows or a machine's states, with their numbers.
#[derive(Clone, PartialEq)]
pub struct Numbering {
    /// `enum Tile`, `registry Items` or `machine`.
    pub title: String,
    pub names: Vec<(String, i64)>,
}

/// What the integers of a field, however deep in slices, have to do with a numbering.
#[derive(Clone, Copy)]
pub struct Claim {
    pub relation: Relation,
    pub numbering: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// The field's type or `@Ref` says that its integers are the numbering's.
    Is,
    /// The code gives the field nothing else.
    Holds,
    /// Some of the integers are the numbering's, or are used as if they were.
    MayHold,
    /// The integers have a bit for each name.
    Mask,
    /// The numbering indexes the slices whose type has so many `[]`s.
    Indexed(u32),
}

pub struct SavedColumn {
    pub name: String,
    /// None for a model.
    pub ty: Option<u32>,
    /// The columns of the components that a model lists.
    pub parts: Vec<String>,
    pub present: Vec<u64>,
}

/// One that `World.register_prop` added.
#[derive(Clone)]
pub struct SavedProperty {
    pub name: Vec<u8>,
    pub width: u32,
    pub present: Vec<bool>,
    pub values: Vec<i32>,
}

/// What `save()` holds and `World.save` does not.
pub struct Game {
    /// Their types.
    pub states: Vec<u32>,
    pub library: Vec<u8>,
}

/// An object that module-level data held too, and its place in a breadth-first walk from one of the roots.
#[derive(Clone, Copy)]
pub struct Origin {
    pub object: u32,
    pub root: u32,
    pub place: u32,
}

/// Stores each struct as its fields in this order. A derive would add a procedural macro to every build of the runtime.
macro_rules! stored {
    ($($name:ident { $($field:ident),* })*) => {$(
        impl Encode for $name {
            fn encode<E: Encoder>(&self, to: &mut E) -> Result<(), EncodeError> {
                ($(&self.$field,)*).encode(to)
            }
        }

        impl Decode<()> for $name {
            fn decode<D: Decoder<Context = ()>>(from: &mut D) -> Result<Self, DecodeError> {
                Ok(Self { $($field: Decode::decode(from)?),* })
            }
        }
    )*};
}

stored! {
    Head { types, numberings, entities, free, columns, is_after_version_1, registered, game, roots, origins }
    SavedType { form, name, symbol, fields }
    SavedField { name, ty, size, claims }
    Numbering { title, names }
    Claim { relation, numbering }
    SavedColumn { name, ty, parts, present }
    SavedProperty { name, width, present, values }
    Game { states, library }
    Origin { object, root, place }
}

impl Encode for Form {
    fn encode<E: Encoder>(&self, to: &mut E) -> Result<(), EncodeError> {
        (*self as u8).encode(to)
    }
}

impl Decode<()> for Form {
    fn decode<D: Decoder<Context = ()>>(from: &mut D) -> Result<Self, DecodeError> {
        let all = [Self::String, Self::Slice, Self::Record, Self::State, Self::Variant, Self::Enum];
        all.get(usize::from(u8::decode(from)?)).copied().ok_or(DecodeError::Other("unknown form of type"))
    }
}

impl Encode for Relation {
    fn encode<E: Encoder>(&self, to: &mut E) -> Result<(), EncodeError> {
        match *self {
            Self::Is => 0u8.encode(to),
            Self::Holds => 1u8.encode(to),
            Self::MayHold => 2u8.encode(to),
            Self::Mask => 3u8.encode(to),
            Self::Indexed(depth) => (4u8, depth).encode(to),
        }
    }
}

impl Decode<()> for Relation {
    fn decode<D: Decoder<Context = ()>>(from: &mut D) -> Result<Self, DecodeError> {
        match u8::decode(from)? {
            0 => Ok(Self::Is),
            1 => Ok(Self::Holds),
            2 => Ok(Self::MayHold),
            3 => Ok(Self::Mask),
            4 => Ok(Self::Indexed(u32::decode(from)?)),
            _ => Err(DecodeError::Other("unknown kind of claim")),
        }
    }
}

impl SavedField {
    pub fn width(&self) -> usize {
        self.size.unwrap_or(4) as usize
    }
}

impl SavedType {
    /// The bytes of one record or element.
    pub fn width(&self) -> usize {
        self.fields.iter().map(SavedField::width).sum()
    }

    pub fn has_length(&self) -> bool {
        matches!(self.form, Form::String | Form::Slice)
    }
}

pub fn damaged(how: impl std::fmt::Display) -> Refusal {
    format!("it is damaged: {how}")
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(damaged(otherwise)) }
}

/// The limit keeps a length that lies from asking for all of memory.
fn config() -> impl Config {
    standard().with_limit::<{ 1 << 30 }>()
}

/// Takes one value in bincode off the front of `bytes`.
pub fn decode<T: Decode<()>>(bytes: &mut &[u8]) -> Result<T, Refusal> {
    let (value, length) = bincode::decode_from_slice(bytes, config()).map_err(damaged)?;
    *bytes = &bytes[length..];
    Ok(value)
}

pub fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8], Refusal> {
    bytes.split_off(..length).ok_or_else(|| damaged("a field is missing"))
}

/// The number in the first 4 bytes.
pub fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes(*bytes.first_chunk().expect("the data was measured"))
}

/// Makes a whole file of `bytes`, which has its data from [`DATA_START`] on. None if the data is 4 GiB or more.
pub fn seal(mut bytes: Vec<u8>, head: &Head) -> Option<Vec<u8>> {
    let data = u32::try_from(bytes.len() - DATA_START).ok()?;
    bytes[BODY_START..DATA_START].copy_from_slice(&data.to_le_bytes());
    bincode::encode_into_std_write(head, &mut bytes, config()).expect("writing to memory cannot fail");
    let (header, body) = bytes.split_at_mut(BODY_START);
    let (length, checksum) = (body.len() as u64, xxh3_64(body));
    header
        .copy_from_slice(&[MAGIC, &VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes()].concat());
    Some(bytes)
}

/// A file's version and body. Bytes after the body are not read, so a buffer may be longer than its content.
pub fn unseal(bytes: &[u8]) -> Result<(u32, &[u8]), Refusal> {
    let cut = || "it is cut short".to_string();
    if !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
        return Err("it is not a game that Fence saved".into());
    }
    let (version, rest) = bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(cut)?;
    let version = u32::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(format!("it has format version {version}, and this program reads up to version {VERSION}"));
    }
    let (length, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let (checksum, rest) = rest.split_first_chunk().ok_or_else(cut)?;
    let body = rest.get(..u64::from_le_bytes(*length) as usize).ok_or_else(cut)?;
    require(xxh3_64(body) == u64::from_le_bytes(*checksum), "its checksum is wrong")?;
    Ok((version, body))
}

impl<'a> Snapshot<'a> {
    pub fn from_body(mut body: &'a [u8]) -> Result<Self, Refusal> {
        let length = word(take(&mut body, 4)?);
        let data = take(&mut body, length as usize)?.into();
        Ok(Self { head: decode(&mut body)?, data })
    }
}
