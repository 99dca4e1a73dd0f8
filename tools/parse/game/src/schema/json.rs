//! JSON whose keys keep the order that they were given in, with one item of each outer list on a line.

use std::fmt::{self, Display, Write};

#[derive(Clone)]
pub enum Json {
    /// `null`, a `bool`, a number or a quoted string.
    Scalar(String),
    List(Vec<Json>),
    Object(Vec<(&'static str, Json)>),
}

macro_rules! object {
    ($($key:ident: $value:expr),* $(,)?) => {
        $crate::schema::json::Json::Object(vec![$((stringify!($key).trim_start_matches("r#"), $value.into())),*])
    };
}

pub(super) use object;

macro_rules! from_scalars {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Json {
            fn from(scalar: $ty) -> Self {
                Self::Scalar(serde_json::Value::from(scalar).to_string())
            }
        }
    )*};
}

from_scalars!(&str, String, bool, i32, u32, i64, usize, f64);

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Scalar("null".into()), Into::into)
    }
}

impl<T: Into<Json>> From<Vec<T>> for Json {
    fn from(items: Vec<T>) -> Self {
        list(items)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Into<Json>>) -> Json {
    Json::List(items.into_iter().map(Into::into).collect())
}

/// The items, in the order of their keys.
pub fn sorted<K: Ord>(items: impl IntoIterator<Item = (K, Json)>) -> Json {
    let mut items = Vec::from_iter(items);
    items.sort_by(|(a, _), (b, _)| a.cmp(b));
    list(items.into_iter().map(|(_, item)| item))
}

impl Json {
    /// This object's keys, and then the other's.
    pub fn and(mut self, more: Self) -> Self {
        if let (Self::Object(own), Self::Object(more)) = (&mut self, more) {
            own.extend(more);
        }
        self
    }

    pub fn outlined(&self) -> String {
        let mut text = String::new();
        self.outline("\n", &mut text);
        text + "\n"
    }

    fn outline(&self, margin: &str, out: &mut String) {
        let inner = format!("{margin}  ");
        match self {
            Self::Object(members) => {
                for (index, (key, value)) in members.iter().enumerate() {
                    _ = write!(out, "{}{inner}\"{key}\": ", if index == 0 { '{' } else { ',' });
                    value.outline(&inner, out);
                }
                _ = write!(out, "{margin}}}");
            }
            Self::List(items) if matches!(items.first(), Some(Self::Object(_))) => {
                for (index, item) in items.iter().enumerate() {
                    _ = write!(out, "{}{inner}{item}", if index == 0 { '[' } else { ',' });
                }
                _ = write!(out, "{margin}]");
            }
            _ => _ = write!(out, "{self}"),
        }
    }
}

impl Display for Json {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        match self {
            Self::Scalar(text) => out.write_str(text),
            Self::List(items) => {
                out.write_char('[')?;
                (0..).zip(items).try_for_each(|(index, item)| write!(out, "{}{item}", comma(index)))?;
                out.write_char(']')
            }
            Self::Object(members) => {
                out.write_char('{')?;
                (0..).zip(members).try_for_each(|(at, (key, value))| write!(out, "{}\"{key}\": {value}", comma(at)))?;
                out.write_char('}')
            }
        }
    }
}
