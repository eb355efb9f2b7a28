//! Writes out a scene's repeated passes and draws before they are read, so that any of their values can differ.

use anyhow::Result;
use serde_json::json;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::diagnostic::Place;

const MAX_REPEATS: u32 = 10_000;
/// The most values that repeating may add to a scene.
const MAX_ADDED: usize = 2_000_000;

/// The scene at `root`, with a copy of a pass or a draw for each of its repeats. Copies keep their `repeat`.
pub fn expand<'a>(root: Place<'a>) -> Result<Spanned<DeValue<'a>>> {
    Expansion { room: MAX_ADDED }.table(root, None, "passes")
}

/// Each of the expanded `items` with its number as written, from 0, and its index if it is repeated.
pub fn numbered<T>(items: &[T], repeat: fn(&T) -> Option<u32>) -> impl Iterator<Item = (&T, usize, Option<u32>)> {
    items.iter().scan((0, 0), move |next: &mut (usize, u32), item| {
        let (number, index) = *next;
        *next = if index + 1 < repeat(item).unwrap_or(1) { (number, index + 1) } else { (number + 1, 0) };
        Some((item, number, repeat(item).map(|_| index)))
    })
}

/// Lets `each` stand for the values of passes and draws in the JSON Schema.
pub fn extend_schema(schema: &mut serde_json::Value) {
    let each = json!({ "$ref": "#/definitions/Each" });
    let allow = |value: &mut serde_json::Value| {
        *value = json!({ "description": value["description"].as_str().unwrap_or_default(), "anyOf": [value, each] });
    };
    let definitions = &mut schema["definitions"];
    for name in ["PassSpec", "DrawSpec"] {
        definitions[name]["properties"].as_object_mut().into_iter().flat_map(|keys| keys.values_mut()).for_each(allow);
    }
    ["Numbers", "AttributeSpec"].into_iter().for_each(|name| allow(&mut definitions[name]));
    definitions["Each"] = json!({
        "description": "In a repeated pass or draw: a value for each repeat in turn. `first` replaces that of the first.",
        "type": "object",
        "properties": { "each": { "type": "array", "minItems": 1 }, "first": {} },
        "required": ["each"],
        "additionalProperties": false,
    });
}

struct Expansion {
    room: usize,
}

impl Expansion {
    /// A copy of a table, in which the items of the list under `repeatable` are repeated.
    fn table<'a>(&mut self, at: Place<'a>, index: Option<u32>, repeatable: &str) -> Result<Spanned<DeValue<'a>>> {
        let Some(table) = at.value().get_ref().as_table() else { return Ok(at.value().clone()) };
        let mut copy = DeTable::new();
        for (key, (name, value)) in table.keys().zip(at.entries()) {
            let value = match value.value().get_ref().is_array() && name == repeatable {
                true => self.repeated(value, index, if name == "passes" { "draws" } else { "" })?,
                // Outside a repeat, `each` is a name like any other.
                false if index.is_none() && matches!(name, "uniforms" | "attributes") => self.table(value, None, "")?,
                false => self.value(value, index)?,
            };
            copy.insert(key.clone(), value);
        }
        Ok(Spanned::new(at.value().span(), DeValue::Table(copy)))
    }

    fn repeated<'a>(&mut self, list: Place<'a>, index: Option<u32>, inner: &str) -> Result<Spanned<DeValue<'a>>> {
        let mut copies = Vec::new();
        for item in list.items() {
            let Some(at) = item.get("repeat") else {
                copies.push(self.table(item, index, inner)?);
                continue;
            };
            let count = at.read()?;
            at.require((1..=MAX_REPEATS).contains(&count), format!("repeat it 1 to {MAX_REPEATS} times"))?;
            for index in 0..count {
                copies.push(self.table(item, Some(index), inner)?);
            }
        }
        Ok(Spanned::new(list.value().span(), DeValue::Array(copies.into_iter().collect())))
    }

    fn value<'a>(&mut self, at: Place<'a>, index: Option<u32>) -> Result<Spanned<DeValue<'a>>> {
        if index.is_some_and(|index| index > 0) {
            let fault = || {
                at.error(format!("repeats add over {MAX_ADDED} values to the scene; repeat less, or use `instances`"))
            };
            self.room = self.room.checked_sub(1).ok_or_else(fault)?;
        }
        let is_each = at.entries().all(|(key, _)| matches!(key, "each" | "first"));
        if let Some(each) =
            at.get("each").filter(|each| is_each && (index.is_some() || each.value().get_ref().is_array()))
        {
            let index = index.ok_or_else(|| at.error("`each` is for a pass or a draw with `repeat`; add that"))?;
            let count = each.value().get_ref().as_array().map_or(0, |items| items.len());
            each.require(count > 0, "give `each` a list, with a value for each repeat in turn")?;
            let picked = at.get("first").filter(|_| index == 0).unwrap_or(each.item(index as usize % count));
            return self.value(picked, Some(index));
        }
        if !at.value().get_ref().is_array() {
            return self.table(at, index, "");
        }
        let items = at.items().map(|item| self.value(item, index)).collect::<Result<_>>()?;
        Ok(Spanned::new(at.value().span(), DeValue::Array(items)))
    }
}
