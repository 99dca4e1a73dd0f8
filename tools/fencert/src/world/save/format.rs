//! A saved game as plain data, and as bytes: magic, version, length and checksum, then the [`Snapshot`] in bincode.
//!
//! The order of the fields below is the format. Changing it takes a new [`VERSION`].

use bincode::config::{Config, standard};
use bincode::de::Decoder;
use bincode::enc::Encoder;
use bincode::error::{DecodeError, EncodeError};
use bincode::{Decode, Encode};
use xxhash_rust::xxh3::xxh3_64;

use super::check::damaged;
use crate::world::registered::Registered;

const MAGIC: &[u8; 8] = b"FENCESAV";
const VERSION: u32 = 1;

pub struct Snapshot {
    /// The program's components, models, states and their types, one a line. Numbers below follow its order.
    pub layout: Vec<String>,
    pub entities: u32,
    pub free: Vec<u32>,
    pub columns: Vec<SavedColumn>,
    pub registered: Vec<Registered>,
    pub game: Option<Game>,
    /// In the order that links first lead to them: from the columns, the states, then the objects themselves.
    pub objects: Vec<Object>,
    /// The module-level names that an [`Origin`] can refer to.
    pub globals: Vec<String>,
}

pub struct SavedColumn {
    pub present: Vec<u64>,
    pub rows: Content,
}

/// What `save()` holds and `World.save` does not.
pub struct Game {
    pub states: Vec<Content>,
    pub library: Vec<u8>,
}

/// A string, slice, record or variant.
#[derive(Default)]
pub struct Object {
    pub ty: u32,
    /// The bytes of a string, the elements of a slice, or 1.
    pub count: u32,
    pub content: Content,
    pub origin: Option<Origin>,
}

/// The saved fields of some records or elements, with no padding.
#[derive(Default)]
pub struct Content {
    /// Little-endian.
    pub numbers: Vec<u8>,
    pub links: Vec<Link>,
}

/// An object's place in a breadth-first walk from a module-level name.
#[derive(Clone, Copy)]
pub struct Origin {
    pub global: u32,
    pub place: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Null,
    Object(u32),
    State(u32),
    Row { column: u32, entity: u32 },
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
    Snapshot { layout, entities, free, columns, registered, game, objects, globals }
    SavedColumn { present, rows }
    Registered { name, width, present, values }
    Game { states, library }
    Object { ty, count, content, origin }
    Content { numbers, links }
    Origin { global, place }
}

impl Encode for Link {
    fn encode<E: Encoder>(&self, to: &mut E) -> Result<(), EncodeError> {
        match *self {
            Self::Null => 0u8.encode(to),
            Self::Object(object) => (1u8, object).encode(to),
            Self::State(state) => (2u8, state).encode(to),
            Self::Row { column, entity } => (3u8, column, entity).encode(to),
        }
    }
}

impl Decode<()> for Link {
    fn decode<D: Decoder<Context = ()>>(from: &mut D) -> Result<Self, DecodeError> {
        match u8::decode(from)? {
            0 => Ok(Self::Null),
            1 => Ok(Self::Object(u32::decode(from)?)),
            2 => Ok(Self::State(u32::decode(from)?)),
            3 => Ok(Self::Row { column: u32::decode(from)?, entity: u32::decode(from)? }),
            _ => Err(DecodeError::Other("unknown kind of link")),
        }
    }
}

/// The limit keeps a length that lies from asking for all of memory.
fn config() -> impl Config {
    standard().with_limit::<{ 4 << 30 }>()
}

impl Snapshot {
    pub fn to_bytes(&self) -> Vec<u8> {
        let body = bincode::encode_to_vec(self, config()).expect("writing to memory cannot fail");
        let (length, checksum) = (body.len() as u64, xxh3_64(&body));
        [MAGIC, &VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes(), &body].concat()
    }

    /// Bytes after the snapshot are not read, so a buffer may be longer than its content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        let cut = || "it is cut short".to_string();
        if !bytes.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
            return Err("it is not a game that Fence saved".into());
        }
        let (version, rest) = bytes.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(cut)?;
        let version = u32::from_le_bytes(*version);
        if version != VERSION {
            return Err(format!("it has format version {version}, and this program reads version {VERSION}"));
        }
        let (length, rest) = rest.split_first_chunk().ok_or_else(cut)?;
        let (checksum, rest) = rest.split_first_chunk().ok_or_else(cut)?;
        let body = rest.get(..u64::from_le_bytes(*length) as usize).ok_or_else(cut)?;
        if xxh3_64(body) != u64::from_le_bytes(*checksum) {
            return Err(damaged("its checksum is wrong"));
        }
        bincode::decode_from_slice(body, config()).map(|(snapshot, _)| snapshot).map_err(damaged)
    }
}
