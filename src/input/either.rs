//! Values that a TOML file can write in two ways.
//!
//! An untagged enum would hide why neither way fits. Choosing by the TOML type keeps the real error.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, Deserializer, Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};

const TABLE: u8 = 0;
const LIST: u8 = 1;
const TEXT: u8 = 2;
const FLAG: u8 = 3;
const NUMBER: u8 = 4;

/// A `B` if the value has the TOML type `WHEN`, else an `A`.
#[derive(Debug)]
pub enum Either<A, B, const WHEN: u8> {
    Usual(A),
    Other(B),
}

pub type OrTable<A, B> = Either<A, B, TABLE>;
pub type OrList<A, B> = Either<A, B, LIST>;
pub type OrText<A, B> = Either<A, B, TEXT>;
pub type OrFlag<A> = Either<A, bool, FLAG>;

impl<T> OrList<T, Vec<T>> {
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::Usual(one) => std::slice::from_ref(one),
            Self::Other(many) => many,
        }
    }
}

struct ByType<T>(PhantomData<T>);

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>, const WHEN: u8> ByType<Either<A, B, WHEN>> {
    fn read<D: Deserializer<'de>>(found: u8, value: D) -> Result<Either<A, B, WHEN>, D::Error> {
        if found == WHEN { B::deserialize(value).map(Either::Other) } else { A::deserialize(value).map(Either::Usual) }
    }
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>, const WHEN: u8> Visitor<'de> for ByType<Either<A, B, WHEN>> {
    type Value = Either<A, B, WHEN>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Self::Value, E> {
        Self::read(FLAG, value.into_deserializer())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Self::Value, E> {
        Self::read(NUMBER, value.into_deserializer())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Self::Value, E> {
        Self::read(NUMBER, value.into_deserializer())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Self::Value, E> {
        Self::read(TEXT, value.into_deserializer())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, items: S) -> Result<Self::Value, S::Error> {
        Self::read(LIST, SeqAccessDeserializer::new(items))
    }

    fn visit_map<M: MapAccess<'de>>(self, entries: M) -> Result<Self::Value, M::Error> {
        Self::read(TABLE, MapAccessDeserializer::new(entries))
    }
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>, const WHEN: u8> Deserialize<'de> for Either<A, B, WHEN> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByType::<Self>(PhantomData))
    }
}

impl<A: JsonSchema, B: JsonSchema, const WHEN: u8> JsonSchema for Either<A, B, WHEN> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}Or{}", A::schema_name(), B::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<A>(), generator.subschema_for::<B>()] })
    }
}
