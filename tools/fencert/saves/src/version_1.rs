//! Turns the body of a format version 1 file into today's [`Snapshot`].
//!
//! That body is bincode throughout. It opens with a line of text for each column and then for each type, such as
//! `property Spot { x: int }`. Content is the bytes of its numbers, and then its links. It has no numberings, so its
//! integers load as they are.

use super::format::*;
use super::numbers::Scalar;

struct Reader<'a> {
    rest: &'a [u8],
    types: Vec<SavedType>,
    /// Version 1 numbers the states in the order of their types, which come straight after the components'.
    first_state: u32,
    data: Vec<u8>,
    /// The objects that stand for rows and states, with where in the data each is linked to.
    stand_ins: Vec<(usize, Vec<u32>)>,
}

pub fn upgrade(mut rest: &[u8]) -> Result<Snapshot<'static>, Refusal> {
    let lines: Vec<String> = decode(&mut rest)?;
    let (entities, free, column_count): (u32, _, usize) = decode(&mut rest)?;
    let (column_lines, type_lines) =
        lines.split_at_checked(column_count).ok_or_else(|| damaged("it lacks a column"))?;
    let types = type_lines.iter().map(|line| saved_type(line, type_lines)).collect::<Option<_>>();
    let types = types.ok_or_else(|| damaged("a type is malformed"))?;
    let mut reader = Reader { rest, types, first_state: 0, data: Vec::new(), stand_ins: Vec::new() };
    reader.first_state = column_lines.iter().filter(|line| line.starts_with("component ")).count() as u32;

    let (mut columns, mut components) = (Vec::new(), 0..);
    for line in column_lines {
        let component = line.strip_prefix("component ");
        let (ty, present): (_, Vec<u64>) = (component.and_then(|_| components.next()), decode(&mut reader.rest)?);
        require(present.len() == entities.div_ceil(64) as usize, "it miscounts its entities")?;
        reader.content(ty, entities)?;
        columns.push(SavedColumn { name: component.unwrap_or(line).into(), ty, parts: Vec::new(), present });
    }
    let (registered, has_game) = decode(&mut reader.rest)?;
    let game = if has_game { Some(reader.game()?) } else { None };
    let (count, mut origins) = (decode::<u32>(&mut reader.rest)?, Vec::new());
    for object in 0..count {
        origins.extend(reader.object()?.map(|(root, place)| Origin { object, root, place }));
    }
    let Reader { mut rest, types, mut data, stand_ins, .. } = reader;
    for ((link, words), place) in stand_ins.into_iter().zip(count + 1..) {
        data[link..][..4].copy_from_slice(&place.to_le_bytes());
        data.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }
    let (roots, numberings) = (decode(&mut rest)?, Vec::new());
    let head = Head {
        types,
        numberings,
        entities,
        free,
        columns,
        is_after_version_1: false,
        registered,
        game,
        roots,
        origins,
    };
    Ok(Snapshot { head, data: data.into() })
}

impl Reader<'_> {
    fn game(&mut self) -> Result<Game, Refusal> {
        let mut states = Vec::new();
        for ty in (self.first_state..).take(decode(&mut self.rest)?) {
            self.content(Some(ty), 1)?;
            states.push(ty);
        }
        Ok(Game { states, library: decode(&mut self.rest)? })
    }

    /// Gives its origin.
    fn object(&mut self) -> Result<Option<(u32, u32)>, Refusal> {
        let (ty, count): (u32, u32) = decode(&mut self.rest)?;
        let has_length = self.types.get(ty as usize).is_some_and(SavedType::has_length);
        require(has_length || count == 1, "an object has the wrong length")?;
        self.data.extend([ty].into_iter().chain(has_length.then_some(count)).flat_map(u32::to_le_bytes));
        self.content(Some(ty), count)?;
        decode(&mut self.rest)
    }

    fn content(&mut self, ty: Option<u32>, count: u32) -> Result<(), Refusal> {
        let length = decode(&mut self.rest)?;
        let mut numbers = take(&mut self.rest, length)?;
        let mut links: usize = decode(&mut self.rest)?;
        let fields = match ty {
            Some(ty) => &self.types.get(ty as usize).ok_or_else(|| damaged("a type is missing"))?.fields[..],
            None => &[],
        };
        for field in (0..count).flat_map(|_| fields) {
            if let Some(size) = field.size {
                self.data.extend(take(&mut numbers, size as usize)?);
                continue;
            }
            links = links.checked_sub(1).ok_or_else(|| damaged("a field is missing"))?;
            let (kind, mut place): (u8, u32) = (decode(&mut self.rest)?, 0);
            let mut next = || decode::<u32>(&mut self.rest);
            match kind {
                0 => {}
                1 => place = next()?.saturating_add(1),
                2 => self.stand_ins.push((self.data.len(), vec![STATE, next()?.saturating_add(self.first_state)])),
                3 => self.stand_ins.push((self.data.len(), vec![ROW, next()?, next()?])),
                _ => return Err(damaged("unknown kind of link")),
            }
            self.data.extend(place.to_le_bytes());
        }
        require(numbers.is_empty() && links == 0, "it has a field too many")
    }
}

fn saved_type(line: &str, all: &[String]) -> Option<SavedType> {
    let field =
        |name: &str, ty: &str| SavedField { name: name.into(), ty: ty.into(), size: size(ty, all), claims: Vec::new() };
    let (keyword, rest) = line.split_once(' ')?;
    let (form, name, fields) = match keyword {
        "property" | "state" => {
            let (name, fields) = rest.strip_suffix(" }")?.split_once(" { ")?;
            let fields = listed(fields).map(|both| both.split_once(": ").map(|(name, ty)| field(name, ty)));
            (if keyword == "state" { Form::State } else { Form::Record }, name, fields.collect::<Option<_>>()?)
        }
        "variant" => {
            let (name, payloads) = rest.strip_suffix(')')?.split_once('(')?;
            (Form::Variant, name, listed(payloads).enumerate().map(|(at, ty)| field(&at.to_string(), ty)).collect())
        }
        _ if rest == "string" => (Form::String, rest, vec![field("", "byte")]),
        _ => match rest.strip_prefix("[]") {
            Some(element) => (Form::Slice, rest, vec![field("", element)]),
            None => (Form::Enum, rest, Vec::new()),
        },
    };
    Some(SavedType { form, name: name.into(), symbol: name.into(), fields })
}

/// A name that one of the lines declares is a reference, even if the library has an aggregate of that name.
fn size(ty: &str, lines: &[String]) -> Option<u32> {
    let aggregate = match ty {
        "Vector" | "IVec2" => 8,
        "Rect" => 16,
        _ => return Scalar::named(ty).map(|scalar| scalar.size() as u32),
    };
    (!lines.iter().any(|line| line.split([' ', '(']).nth(1) == Some(ty) && !line.starts_with("variant")))
        .then_some(aggregate)
}

/// Splits at the commas that are not inside a type, as that of `Dict<int, string>` is.
fn listed(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut last) = (0, ' ');
    let ends_item = move |next: char| {
        depth += i32::from(matches!(next, '<' | '(')) - i32::from(next == ')' || next == '>' && last != '-');
        last = next;
        next == ',' && depth == 0
    };
    text.split(ends_item).map(str::trim).filter(|item| !item.is_empty())
}
