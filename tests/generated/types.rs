//! The few types that one program uses, so that its values meet often.
//!
//! In all generated text, `$` stands for the program's number in its executable.

use std::fmt;

use crate::sketch::Dice;

#[derive(Clone, PartialEq, Hash)]
pub enum Type {
    Int,
    Text,
    Dot,
    Node,
    Shape,
    Dict,
    /// A `result`.
    Outcome,
    /// Always to a `Node`.
    Pointer,
    /// The program's own record, with fields `f0`, `f1` and so on.
    Bag(Vec<Type>),
    /// The program's state, with fields named likewise.
    World(Vec<Type>),
    List(Box<Type>),
    Boxed(Box<Type>),
    Function(Signature),
}

/// A `Tag$` comes before the parameters. Without it, the programs of one executable would share function types, and
/// so what the analysis knows of them.
#[derive(Clone, PartialEq, Hash)]
pub struct Signature {
    pub params: Vec<Type>,
    pub result: Option<Box<Type>>,
}

impl Signature {
    pub fn random(dice: &mut Dice, palette: &[Type]) -> Self {
        let params = some_of(dice, palette, 0..4);
        Self { params, result: dice.choose(palette).cloned().filter(|_| !dice.one_in(4)).map(Box::new) }
    }

    pub fn arrow(&self) -> String {
        self.result.as_ref().map_or(String::new(), |result| format!(" -> {result}"))
    }
}

pub fn some_of(dice: &mut Dice, palette: &[Type], count: std::ops::Range<usize>) -> Vec<Type> {
    (0..count.start + dice.below(count.len())).map(|_| palette[dice.below(palette.len())].clone()).collect()
}

/// Each type is built from those before it.
pub fn palette(dice: &mut Dice) -> Vec<Type> {
    let mut palette = vec![Type::Node];
    let basic =
        [(Type::Dot, 2), (Type::Text, 3), (Type::Shape, 4), (Type::Pointer, 6), (Type::Dict, 20), (Type::Outcome, 20)];
    palette.extend(basic.into_iter().filter(|&(_, odds)| dice.one_in(odds)).map(|(ty, _)| ty));
    for _ in 0..dice.below(4) {
        let part = Box::new(palette[dice.below(palette.len())].clone());
        let has_bag = palette.iter().any(|ty| matches!(ty, Type::Bag(_)));
        let next = match dice.below(12) {
            0 | 1 if !has_bag => Type::Bag(some_of(dice, &palette, 2..4)),
            2 => Type::Boxed(part),
            3 => Type::List(Box::new(Type::Int)),
            4..=6 => Type::List(part),
            7 => Type::Function(Signature { params: Vec::new(), result: Some(part) }),
            _ => Type::Function(Signature::random(dice, &palette)),
        };
        palette.push(next);
    }
    palette
}

impl Type {
    /// The references in it that code can read and assign, each as the text that follows the value.
    pub fn parts(&self) -> Vec<(String, Type)> {
        match self {
            Self::Node => vec![(".text".into(), Self::Text), (".dot".into(), Self::Dot)],
            Self::Bag(fields) | Self::World(fields) => {
                fields.iter().enumerate().map(|(index, ty)| (format!(".f{index}"), ty.clone())).collect()
            }
            Self::List(item) => vec![("[0]".into(), (**item).clone())],
            Self::Boxed(value) => vec![(".value".into(), (**value).clone())],
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Int => "int",
            Self::Text => "string",
            Self::Dot => "Dot",
            Self::Node => "Node",
            Self::Shape => "Shape",
            Self::Dict => "Dict",
            Self::Outcome => "result",
            Self::Pointer => "pointer",
            Self::Bag(_) => "Bag$",
            Self::World(_) => "World$",
            Self::List(item) => return write!(out, "[]{item}"),
            Self::Boxed(value) => return write!(out, "Box<{value}>"),
            Self::Function(signature) => {
                let params: String = signature.params.iter().map(|param| format!(", {param}")).collect();
                return write!(out, "fn(Tag${params}){}", signature.arrow());
            }
        })
    }
}
