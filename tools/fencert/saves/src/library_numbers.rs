//! Keeps the meaning of the numbers in the registers and the tile map, which the library saves as its own bytes.
//!
//! Their claims are saved as those of a record's fields. No object has that type.

use fencert_library::{Held, renumber_snapshot};

use super::format::{Claim, Form, Head, Refusal, SavedField, SavedType};
use super::layout::Layout;
use super::notes::Notes;
use super::renumber::{Renumbering, Side};

/// The type's name in the notes and in a file. No program can write it.
const OWNER: &str = "the library";

pub fn described(notes: &Notes) -> Option<SavedType> {
    let noted = notes.fields.iter().filter(|&(&(owner, _), _)| owner == OWNER);
    let field = |name: &str, claims| SavedField { name: name.into(), ty: "int".into(), size: Some(4), claims };
    let mut fields: Vec<_> = noted.map(|(&(_, name), noted)| field(name, noted.claims.clone())).collect();
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    (!fields.is_empty()).then(|| SavedType { form: Form::Record, name: OWNER.into(), symbol: OWNER.into(), fields })
}

fn claims<'a>(ty: Option<&'a SavedType>, name: &str) -> &'a [Claim] {
    ty.and_then(|ty| ty.fields.iter().find(|field| field.name == name)).map_or(&[], |field| &field.claims)
}

/// The library's saved bytes, with this program's numbers.
pub fn renumbered(head: &Head, bytes: &[u8], layout: &Layout) -> Result<Vec<u8>, Refusal> {
    let (old, mut bytes) = (head.types.iter().find(|ty| ty.symbol == OWNER), bytes.to_vec());
    renumber_snapshot(&mut bytes, |held, numbers| {
        let name = match held {
            Held::Register(number) => format!("register {number}"),
            Held::Map => "the tile map".into(),
        };
        let saved = Side { claims: claims(old, &name), numberings: &head.numberings };
        let own = Side { claims: claims(layout.library.as_ref(), &name), numberings: &layout.numberings };
        let renumbering = Renumbering::between(saved, own);
        numbers.iter_mut().try_for_each(|number| {
            *number = renumbering.apply(*number).map_err(|why| format!("{name} {why}"))?;
            match held == Held::Map && u8::try_from(*number).is_err() {
                true => Err(format!("{name} holds a name whose number is now {number}, which a byte cannot hold")),
                false => Ok(()),
            }
        })
    })?;
    Ok(bytes)
}
