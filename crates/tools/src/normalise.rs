//! Checks a call's arguments against its tool's schema, reading harmless slips as they were meant.

use serde_json::{Map, Value, json};
use yates_protocol::{Category, ToolCall, ToolError};
use yates_table::Table;

use crate::error::{Error, Result, nearest};

/// Arguments that fit the schema, with each column spelt as in `table`.
pub fn normalise(call: &ToolCall, schema: &Value, table: &Table) -> Result<Value> {
    let mut walk = Walk { call, table, unknown_columns: Vec::new(), checks_columns: true };
    let arguments = walk.object("", schema, call.arguments.clone())?;
    table.columns_named(walk.unknown_columns.iter().map(String::as_str))?;
    Ok(arguments)
}

struct Walk<'a> {
    call: &'a ToolCall,
    table: &'a Table,
    unknown_columns: Vec<String>,
    checks_columns: bool,
}

impl Walk<'_> {
    fn value(&mut self, name: &str, schema: &Value, value: Value) -> Result<Value> {
        match (schema["type"].as_str().unwrap_or_default(), value) {
            // Each step may name columns that the one before it makes, so the tool looks them up.
            ("array", value) if schema["x-steps"] == true => {
                Walk { unknown_columns: Vec::new(), checks_columns: false, ..*self }.list(
                    name,
                    &schema["items"],
                    unwrapped(value),
                )
            }
            ("array", value) if cfg!(feature = "all-tools") && schema["x-factors"] == true => {
                self.list(name, &schema["items"], crate::doe::listed(unwrapped(value))?)
            }
            ("array", Value::Array(items)) if schema["x-blanks"] == true => {
                let is_blank =
                    |item: &Value| item.is_null() || item.as_str().is_some_and(yates_table::is_missing_text);
                items
                    .into_iter()
                    .map(|item| {
                        if is_blank(&item) {
                            Ok(Value::Null)
                        } else {
                            self.value(name, &schema["items"], item)
                        }
                    })
                    .collect()
            }
            ("array", value) => self.list(name, &schema["items"], unwrapped(value)),
            ("object", value) => self.object(name, schema, unwrapped(value)),
            (_, Value::Array(mut items)) if items.len() == 1 => self.value(name, schema, items.remove(0)),
            ("string", Value::String(text)) => self.text(name, schema, text),
            ("string", scalar @ (Value::Number(_) | Value::Bool(_))) => {
                self.text(name, schema, scalar.to_string())
            }
            ("string", whole @ Value::Object(_)) if schema["x-control"] == "experiment" => {
                Ok(whole.to_string().into())
            }
            ("string", other) => Err(wrong_kind(name, "one piece of text", &other)),
            ("boolean", value) => {
                match value.as_str().map_or_else(|| value.to_string(), str::to_lowercase).trim() {
                    "true" => Ok(true.into()),
                    "false" => Ok(false.into()),
                    _ => Err(wrong_kind(name, "true or false", &value)),
                }
            }
            (kind, value) => number(name, schema, kind == "integer", &value),
        }
    }

    fn object(&mut self, name: &str, schema: &Value, value: Value) -> Result<Value> {
        let Value::Object(given) = value else { return Err(wrong_kind(name, "an object", &value)) };
        let known: Vec<&String> = schema["properties"].as_object().into_iter().flat_map(Map::keys).collect();
        let mut checked = Map::new();
        for (mut key, value) in given {
            // Where a list of numbers is expected, a name is that of the column which holds them.
            let is_name = value.as_str().is_some_and(|text| text.starts_with(char::is_alphabetic));
            if let Some(other) = schema["properties"][&key]["x-if-name"].as_str().filter(|_| is_name) {
                key = other.into();
            }
            let Some(property) = schema["properties"].get(&key) else {
                return Err(self.unknown_argument(name, &key, &known));
            };
            // Some providers fill every optional argument with a blank.
            if !value.is_null() && value != "" && value != json!([]) {
                checked.insert(key.clone(), self.value(&key, property, value)?);
            }
        }
        let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
        match required.find(|key| !checked.contains_key(*key)) {
            None => Ok(checked.into()),
            Some(key) => {
                let about = schema["properties"][key]["description"].as_str().unwrap_or_default();
                let error = ToolError::new(
                    Category::InvalidArgument,
                    format!("The argument '{key}' is missing."),
                    format!("Give '{key}'. {about}"),
                );
                Err(error.matching(key, Vec::new()).into())
            }
        }
    }

    fn list(&mut self, name: &str, items: &Value, value: Value) -> Result<Value> {
        let fields: Vec<&String> = items["properties"].as_object().into_iter().flat_map(Map::keys).collect();
        let given = match (value, fields.as_slice()) {
            (Value::Array(given), _) => given,
            // A map stands for a list of pairs, unless it is itself one pair.
            (Value::Object(map), &[key, entry]) if !(map.contains_key(key) && map.contains_key(entry)) => {
                map.into_iter().map(|(name, value)| json!({key: name, entry: value})).collect()
            }
            (Value::Object(map), &[key, entry, ..])
                if items["x-keyed"] == true && !map.keys().any(|name| fields.contains(&name)) =>
            {
                map.into_iter().map(|(name, value)| json!({key: name, entry: value})).collect()
            }
            (single, _) => vec![single],
        };
        given.into_iter().map(|item| self.value(name, items, item)).collect()
    }

    fn text(&mut self, name: &str, schema: &Value, text: String) -> Result<Value> {
        if let Some(options) = schema["enum"].as_array() {
            return self.choice(
                name,
                options.iter().filter_map(Value::as_str).map(String::from).collect(),
                &text,
            );
        }
        if self.checks_columns && (schema["x-control"] == "column" || schema["x-control"] == "number_column")
        {
            match self.table.column(&text) {
                Ok(column) => return Ok(column.name().into()),
                Err(_) => self.unknown_columns.push(text.clone()),
            }
        }
        Ok(text.into())
    }

    fn choice(&self, name: &str, options: Vec<String>, text: &str) -> Result<Value> {
        let bare = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        if let Some(option) = options.iter().find(|option| bare(option) == bare(text)) {
            return Ok(option.as_str().into());
        }
        let suggested =
            nearest(text, &options).filter(|_| self.call.arguments.get(name).is_some()).map(|option| {
                let mut call = self.call.clone();
                call.arguments[name] = option.into();
                call
            });
        let fix = format!("Use one of: {}.", options.join(", "));
        let error =
            ToolError::new(Category::InvalidArgument, format!("'{text}' is not a choice for '{name}'."), fix);
        Err(error.matching(text, options).suggesting(suggested).into())
    }

    fn unknown_argument(&self, within: &str, key: &str, known: &[&String]) -> Error {
        let meant =
            nearest(key, known).filter(|meant| within.is_empty() && self.call.arguments.get(meant).is_none());
        let suggested = meant.map(|meant| {
            let renamed = |(name, value): (&String, &Value)| {
                (if name == key { meant } else { name }.to_owned(), value.clone())
            };
            ToolCall::new(
                &self.call.tool,
                self.call.arguments.as_object().into_iter().flatten().map(renamed).collect(),
            )
        });
        let known: Vec<String> = known.iter().map(|name| name.to_string()).collect();
        let owner = if within.is_empty() { &self.call.tool } else { within };
        let fix = format!("It takes: {}.", known.join(", "));
        let error =
            ToolError::new(Category::InvalidArgument, format!("{owner} has no argument '{key}'."), fix);
        error.matching(key, known).suggesting(suggested).into()
    }
}

/// A list or object that a model has wrapped in a string.
pub fn unwrapped(value: Value) -> Value {
    let inner = value
        .as_str()
        .filter(|text| text.starts_with(['[', '{']))
        .and_then(|text| serde_json::from_str(text).ok());
    inner.unwrap_or(value)
}

fn number(name: &str, schema: &Value, whole: bool, value: &Value) -> Result<Value> {
    let read = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let Some(number) = read.filter(|number| number.is_finite() && (!whole || number.fract() == 0.0)) else {
        return Err(wrong_kind(name, if whole { "a whole number" } else { "a number" }, value));
    };
    let (least, most) = (schema["minimum"].as_f64(), schema["maximum"].as_f64());
    if least.is_some_and(|least| number < least) || most.is_some_and(|most| number > most) {
        let bounds =
            [least.map(|least| format!("at least {least}")), most.map(|most| format!("at most {most}"))];
        let bounds: Vec<String> = bounds.into_iter().flatten().collect();
        return Err(Error::invalid(
            format!("'{name}' cannot be {number}."),
            format!("Give a number that is {}.", bounds.join(" and ")),
        ));
    }
    Ok(if whole { json!(number as i64) } else { json!(number) })
}

fn wrong_kind(name: &str, wanted: &str, given: &Value) -> Error {
    let shown: String = given.to_string().chars().take(60).collect();
    Error::invalid(
        format!("'{name}' must be {wanted}, and {shown} is not."),
        format!("Give '{name}' as {wanted}."),
    )
}
