//! What the compiler says of the program's declarations, beyond their layout.
//!
//! The notes are text, with a fact on each line and tabs between its words. `TYPE` is a type's symbol, and `N` the place of a
//! `names` line among those lines.
//!
//! | line | says |
//! | --- | --- |
//! | `names TITLE NAME NUMBER ..` | the numbers of a plain enum, a registry or a machine |
//! | `is TYPE FIELD N`, and likewise `holds`, `may hold`, `mask` | see [`Relation`] |
//! | `indexed TYPE FIELD N DEPTH` | see [`Relation::Indexed`] |
//! | `transient TYPE FIELD` | the field is not saved |
//! | `constant TYPE FIELD` | no code assigns to the field |
//! | `default TYPE FIELD NUMBER` | compiled code gives the field its default when it is asked for this number |
//! | `part MODEL COMPONENT` | the model lists the component. Both are named as their columns are |

use rustc_hash::FxHashMap;

use super::format::{Claim, Numbering, Relation};

#[derive(Default)]
pub struct Notes<'a> {
    pub numberings: Vec<Numbering>,
    pub fields: FxHashMap<(&'a str, &'a str), FieldNotes>,
    pub parts: FxHashMap<&'a str, Vec<String>>,
}

#[derive(Clone, Default)]
pub struct FieldNotes {
    pub claims: Vec<Claim>,
    pub transient: bool,
    pub constant: bool,
    pub default: Option<u32>,
}

impl<'a> Notes<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut notes = Self::default();
        for line in text.lines() {
            notes.add(&line.split('\t').collect::<Vec<_>>()).expect("the compiler writes well-formed notes");
        }
        notes
    }

    fn add(&mut self, words: &[&'a str]) -> Option<()> {
        match *words {
            ["names", title, ref names @ ..] => {
                let pair = |&[name, number]: &[&str; 2]| Some((name.into(), number.parse().ok()?));
                let names = names.as_chunks().0.iter().map(pair).collect::<Option<_>>()?;
                self.numberings.push(Numbering { title: title.into(), names });
            }
            ["part", model, component] => self.parts.entry(model).or_default().push(component.into()),
            [fact, ty, field, ref numbers @ ..] => {
                let (field, number) =
                    (self.fields.entry((ty, field)).or_default(), |at: usize| numbers.get(at)?.parse().ok());
                let relation = match fact {
                    "transient" | "constant" | "default" => {
                        field.constant |= fact == "constant";
                        field.transient |= fact == "transient";
                        field.default = field.default.or(number(0));
                        return Some(());
                    }
                    "is" => Relation::Is,
                    "holds" => Relation::Holds,
                    "may hold" => Relation::MayHold,
                    "mask" => Relation::Mask,
                    "indexed" => Relation::Indexed(number(1)?),
                    _ => return None,
                };
                field.claims.push(Claim { relation, numbering: number(0)? });
            }
            _ => return None,
        }
        Some(())
    }
}
