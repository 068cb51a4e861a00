//! Values that people write in more than one way.

use std::marker::PhantomData;

use samediff_core::document::Json;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// YAML reads a key with nothing after it as `null`.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    reader: D,
) -> Result<T, D::Error> {
    Option::deserialize(reader).map(Option::unwrap_or_default)
}

/// YAML reads a name such as `404`, or the command `true`, as something else than text.
pub fn words<'de, D: Deserializer<'de>>(reader: D) -> Result<String, D::Error> {
    let json = Json::deserialize(reader)?;
    if json.as_str() == "null" || json.as_str().starts_with(['[', '{']) || json.to_text().trim().is_empty() {
        return Err(Error::custom(
            "expected text; put it in quotes if it holds `: ` or starts with a bracket",
        ));
    }
    Ok(json.to_text().into_owned())
}

/// Reads `true`, `false` or an object. An untagged enum would hide which key is wrong.
pub fn or_flag<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    reader: D,
) -> Result<Option<T>, D::Error> {
    struct Any<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for Any<T> {
        type Value = Option<T>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("true, false or an object")
        }

        fn visit_unit<E>(self) -> Result<Option<T>, E> {
            Ok(None)
        }

        fn visit_bool<E>(self, wanted: bool) -> Result<Option<T>, E> {
            Ok(wanted.then(T::default))
        }

        fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Option<T>, A::Error> {
            T::deserialize(MapAccessDeserializer::new(object)).map(Some)
        }
    }
    reader.deserialize_any(Any(PhantomData))
}

pub fn or_flag_schema<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [{"type": ["boolean", "null"]}, generator.subschema_for::<T>()]})
}
