//! What the rows of one table may hold. A program carries it as text, in lines of words:
//!
//! | line | says |
//! | --- | --- |
//! | `record NAME` | a record starts. The first is the row's, and its first field is the key |
//! | `one NAME KIND`, `list NAME KIND` | its next field. A kind is `int`, `float`, `bool`, `string`, `Key`, `record N` or `fn N` |
//! | `text TABLE` | that field is a `Key` which a row that leaves it out derives, under this name of the table |
//! | `functions TYPE` | the functions of the next function type start |
//! | `fn NAME NUMBER` | one of them |
//! | `int NAME VALUE`, `float NAME VALUE` | a constant |

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Layout {
    pub records: Vec<Record>,
    /// Each function type as it is spelt, with the number of each function that has it.
    pub functions: Vec<(String, FxHashMap<String, i32>)>,
    pub constants: FxHashMap<String, Number>,
    /// What text keys call the table, if any field derives one.
    pub text_name: Option<String>,
}

pub struct Record {
    pub name: String,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub name: String,
    /// That of its items, if it is a list.
    pub kind: Kind,
    pub is_list: bool,
    pub derives_key: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Int,
    Float,
    Bool,
    Text,
    Key,
    Record(usize),
    Function(usize),
}

#[derive(Clone, Copy)]
pub struct Number {
    /// NaN for a constant whose value only the running program knows.
    pub value: f64,
    pub is_int: bool,
}

impl Layout {
    /// None if the compiler did not write the text.
    pub fn parse(text: &str) -> Option<Self> {
        let mut layout = Self::default();
        for line in text.lines() {
            match Vec::from_iter(line.split(' '))[..] {
                ["record", ref name @ ..] => layout.records.push(Record { name: name.join(" "), fields: Vec::new() }),
                [count @ ("one" | "list"), name, ref kind @ ..] => {
                    let (name, kind) = (name.into(), Kind::parse(kind)?);
                    let field = Field { name, kind, is_list: count == "list", derives_key: false };
                    layout.records.last_mut()?.fields.push(field);
                }
                ["text", ref table @ ..] => {
                    layout.records.last_mut()?.fields.last_mut()?.derives_key = true;
                    layout.text_name = Some(table.join(" "));
                }
                ["functions", ref ty @ ..] => layout.functions.push((ty.join(" "), FxHashMap::default())),
                ["fn", name, number] => _ = layout.functions.last_mut()?.1.insert(name.into(), number.parse().ok()?),
                [ty @ ("int" | "float"), name, value] => {
                    let number = Number { value: value.parse().unwrap_or(f64::NAN), is_int: ty == "int" };
                    layout.constants.insert(name.into(), number);
                }
                _ => return None,
            }
        }
        Some(layout)
    }
}

impl Kind {
    fn parse(words: &[&str]) -> Option<Self> {
        Some(match words {
            ["int"] => Self::Int,
            ["float"] => Self::Float,
            ["bool"] => Self::Bool,
            ["string"] => Self::Text,
            ["Key"] => Self::Key,
            ["record", number] => Self::Record(number.parse().ok()?),
            ["fn", number] => Self::Function(number.parse().ok()?),
            _ => return None,
        })
    }
}
