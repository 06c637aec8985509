//! A tool's JSON Schema, derived from its argument type and reduced to one `type` to a node.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

use crate::error::{Error, Result};

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
}

/// Refuses a field that `x-for` keeps for other values of `choice`, and that would otherwise be ignored.
pub fn require_applicable<T: JsonSchema>(given: &Value, choice: &str) -> Result<()> {
    let properties = &of::<T>()["properties"];
    let applies = |name: &&String| {
        let property = &properties[name];
        property["x-for"][choice].as_array().is_none_or(|cases| cases.contains(&given[choice]))
            || property["default"] == given[name] && !given[name].is_null()
    };
    let mut names = given.as_object().into_iter().flat_map(Map::keys);
    let Some(stray) = names.find(|name| !applies(name)) else { return Ok(()) };
    let own: Vec<&str> =
        properties.as_object().into_iter().flat_map(Map::keys).filter(applies).map(String::as_str).collect();
    Err(Error::invalid(
        format!("The {choice} {} has no use for '{stray}'.", given[choice].as_str().unwrap_or_default()),
        format!("It takes: {}.", own.join(", ")),
    ))
}

/// Optional means "not required" and never "may be null", which several providers refuse.
fn simplify(node: &mut Value) {
    let Some(fields) = node.as_object_mut() else { return };
    fields.retain(|key, value| match key.as_str() {
        "title" | "format" => false,
        "default" => !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty()),
        _ => true,
    });
    if let Some(Value::Array(types)) = fields.get("type") {
        fields["type"] = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
    }
    if let Some(Value::Array(options)) = fields.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Value::String(description)) = fields.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if fields.get("type").is_some_and(|name| name == "object") {
        fields.entry("properties").or_insert_with(|| Map::new().into());
    }
    fields
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(Map::values_mut)
        .for_each(simplify);
    fields.get_mut("items").into_iter().for_each(simplify);
}
