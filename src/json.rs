//! The forms that options and results take in JSON. An option's is the text that its flag takes.

use std::ffi::OsString;
use std::fmt::Display;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Serialises these types through `Display` and `FromStr`.
macro_rules! as_text {
    ($($kind:ty),+) => {$(
        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $kind {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use as_text;

/// Makes a module for `#[serde(with)]` on an `Option` or a `Vec` of another crate's type, from its reader and writer.
macro_rules! text_module {
    ($name:ident, $all:ty, $read:expr, $write:expr) => {
        mod $name {
            use super::*;

            #[allow(clippy::ptr_arg, reason = "it may be an Option")]
            pub fn serialize<S: serde::Serializer>(all: &$all, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                serializer.collect_seq(all.iter().map($write))
            }

            pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<$all, D::Error> {
                crate::json::texts(from, $read)
            }
        }
    };
}
pub(crate) use text_module;

#[derive(Deserialize)]
#[serde(untagged)]
enum Texts {
    One(String),
    Number(f64),
    Many(Vec<String>),
}

/// Reads one text, or a list of them.
pub fn texts<'de, D: Deserializer<'de>, T, All: Default + Gather<T>>(
    from: D,
    read: impl Fn(&str) -> Result<T>,
) -> Result<All, D::Error> {
    let texts = match Texts::deserialize(from)? {
        Texts::One(text) => vec![text],
        Texts::Number(number) => vec![number.to_string()],
        Texts::Many(texts) => texts,
    };
    texts.iter().try_fold(All::default(), |all, text| Ok(all.with(read(text).map_err(de::Error::custom)?)))
}

/// An `Option` or a `Vec`.
pub trait Gather<T> {
    fn with(self, item: T) -> Self;
}

impl<T> Gather<T> for Option<T> {
    fn with(self, item: T) -> Self {
        Some(item)
    }
}

impl<T> Gather<T> for Vec<T> {
    fn with(mut self, item: T) -> Self {
        self.push(item);
        self
    }
}

/// Numbers with commas between.
pub fn commas(numbers: impl IntoIterator<Item = impl Display>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(",")
}

/// A value as one line.
pub fn to_line(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}

/// For a number that may be infinite, which JSON writes as null.
pub fn or_infinite<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    Ok(Option::deserialize(from)?.unwrap_or(f64::INFINITY))
}

/// A path as text, or as bytes if it is not UTF-8.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub enum AnyPath {
    Text(String),
    Bytes(Vec<u8>),
}

/// A path, or an `Option` or a `Vec` of them.
pub trait Paths: Sized {
    type Json: Serialize + de::DeserializeOwned;

    fn to_json(&self) -> Self::Json;
    fn from_json(json: Self::Json) -> Self;
}

impl Paths for PathBuf {
    type Json = AnyPath;

    fn to_json(&self) -> AnyPath {
        self.to_str()
            .map_or_else(|| AnyPath::Bytes(self.as_os_str().as_bytes().into()), |text| AnyPath::Text(text.into()))
    }

    fn from_json(json: AnyPath) -> Self {
        match json {
            AnyPath::Text(text) => text.into(),
            AnyPath::Bytes(bytes) => OsString::from_vec(bytes).into(),
        }
    }
}

impl Paths for Option<PathBuf> {
    type Json = Option<AnyPath>;

    fn to_json(&self) -> Self::Json {
        self.as_ref().map(PathBuf::to_json)
    }

    fn from_json(json: Self::Json) -> Self {
        json.map(PathBuf::from_json)
    }
}

impl Paths for Vec<PathBuf> {
    type Json = Vec<AnyPath>;

    fn to_json(&self) -> Self::Json {
        self.iter().map(PathBuf::to_json).collect()
    }

    fn from_json(json: Self::Json) -> Self {
        json.into_iter().map(PathBuf::from_json).collect()
    }
}

/// For `#[serde(with)]` on [`Paths`].
pub mod paths {
    use super::{Deserialize, Deserializer, Paths, Serialize, Serializer};

    pub fn serialize<S: Serializer>(paths: &impl Paths, serializer: S) -> Result<S::Ok, S::Error> {
        paths.to_json().serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, T: Paths>(from: D) -> Result<T, D::Error> {
        T::Json::deserialize(from).map(T::from_json)
    }
}
