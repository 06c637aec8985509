//! A tool's JSON Schema, derived from its argument type and reduced to one `type` to a node.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};

pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    simplify(&mut schema);
    schema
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
