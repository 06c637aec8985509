//! What a tool's form holds, read from its schema. A draft is the arguments as the user has typed
//! them so far: numbers and short lists are still text, and blanks are still there.

mod line;
mod words;

pub use line::{items_of_line, line_of};
use serde_json::{Map, Value};
use words::in_words;
pub use words::{naming_labels, naming_titles, plain};
use yates_protocol::{Control, ToolSpec, format::capitalised, run_sheet::RESULTS};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub name: String,
    pub label: String,
    pub help: String,
    pub required: bool,
    pub advanced: bool,
    /// Shown until the user changes it, but never sent: the tool applies its own defaults.
    pub default: Value,
    /// What a picker shows while nothing is picked, in place of the usual words.
    pub blank: Option<String>,
    /// What the browser lets a text box hold.
    pub pattern: Option<&'static str>,
    /// A sibling's name, and those of its values for which this field is shown and sent. `""` is unset.
    pub only_for: Option<(String, Vec<Value>)>,
    /// Whether it names a column that the call will make, which other fields may then pick.
    pub names_new_column: bool,
    /// The title of the step of a guided form that starts at this field.
    pub step: Option<String>,
    /// What an empty text box suggests.
    pub example: Option<String>,
    /// The words on the button that adds an item to it.
    pub add: Option<String>,
    /// Whether it takes sentences.
    pub is_long: bool,
    /// Whether its items are factors, which stand one to a line.
    pub is_factors: bool,
    pub kind: Kind,
}

/// A value, and the words that stand for it.
pub type Choice = (String, String);

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Text,
    Number,
    Boolean,
    Choice(Vec<Choice>),
    Picked(Control),
    List(Box<Kind>),
    Group(Vec<Field>),
    /// A group that is sent, even if blank, once its box is ticked. Until then its draft is null.
    Switched(Box<Kind>),
    /// Not shown, and sent as it was given.
    Kept,
}

pub fn fields(spec: &ToolSpec) -> Vec<Field> {
    properties(&spec.parameters)
}

fn properties(schema: &Value) -> Vec<Field> {
    let required = |name: &str| schema["required"].as_array().is_some_and(|all| all.contains(&name.into()));
    let field = |(name, schema): (&String, &Value)| {
        let kind = Kind::of(schema);
        let words = |key: &str| schema[key].as_str().map(String::from);
        let label = match (schema["x-label"].as_str(), kind.control()) {
            (Some(title), _) => title.into(),
            (_, Some(Control::Table)) if name.ends_with("data_id") => "Table".into(),
            (_, Some(Control::Model)) if matches!(kind, Kind::List(_)) => "Models".into(),
            (_, Some(Control::Model)) => "Model".into(),
            _ => in_words(name),
        };
        Field {
            name: name.clone(),
            label,
            help: words("x-help")
                .unwrap_or_else(|| plain(schema["description"].as_str().unwrap_or_default(), &kind)),
            required: required(name),
            advanced: schema["x-advanced"] == true,
            default: schema["default"].clone(),
            only_for: schema["x-for"].as_object().and_then(|condition| {
                let (sibling, values) = condition.iter().next()?;
                Some((sibling.clone(), values.as_array()?.clone()))
            }),
            names_new_column: schema["x-new-column"] == true,
            step: words("x-step"),
            example: words("x-example"),
            add: words("x-add"),
            is_long: schema["x-long"] == true,
            is_factors: schema["x-factors"] == true,
            kind,
            ..Field::default()
        }
    };
    schema["properties"].as_object().into_iter().flatten().map(field).collect()
}

/// A value of a draft as a text box or a picker shows it.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Sets the field that [`takes`] a `control` to `id`, unless the arguments give it already.
pub fn preselect(spec: &ToolSpec, arguments: &mut Value, control: Control, id: &str) {
    if let Some(field) = fields(spec).iter().find(|field| field.needs(control))
        && let Some(arguments) = arguments.as_object_mut()
        && arguments.get(&field.name).is_none_or(Value::is_null)
    {
        let is_list = matches!(field.kind, Kind::List(_));
        arguments.insert(field.name.clone(), if is_list { vec![id].into() } else { id.into() });
    }
}

/// Whether the tool cannot run without a table, a model or an experiment, as `control` says.
pub fn takes(spec: &ToolSpec, control: Control) -> bool {
    fields(spec).iter().any(|field| field.needs(control))
}

pub fn takes_typed_results(spec: &ToolSpec) -> bool {
    spec.parameters["properties"][RESULTS]["x-from-sheet"] == true
}

/// The fields of each step of a guided form, which an ordinary form has none of.
pub fn steps(fields: &[Field]) -> Vec<&[Field]> {
    let is_guided = fields.first().is_some_and(|first| first.step.is_some());
    fields.chunk_by(|_, next| next.step.is_none()).filter(|_| is_guided).collect()
}

/// Whether nothing has been typed or picked in a part of a draft.
pub fn is_blank(draft: &Value) -> bool {
    match draft {
        Value::Array(items) => items.iter().all(is_blank),
        Value::Object(fields) => fields.values().all(is_blank),
        other => text(other).trim().is_empty(),
    }
}

impl Field {
    /// The table is optional in a schema only because a lone table need not be named, and a design because
    /// there are other ways to give one.
    pub fn needs(&self, control: Control) -> bool {
        let main = if control == Control::Design { "result_id" } else { "data_id" };
        self.kind.control() == Some(control) && (self.required || self.name == main)
    }

    pub fn placeholder(&self) -> String {
        match (&self.example, &self.default) {
            (Some(example), _) => format!("e.g. {example}"),
            (_, default) => line_of(default),
        }
    }

    /// `siblings` is the draft of the group that holds it.
    pub fn applies(&self, siblings: &Value) -> bool {
        self.only_for
            .as_ref()
            .is_none_or(|(sibling, values)| values.contains(&text(&siblings[sibling]).into()))
    }

    /// Help that reads `For a and b: this. For c: that.` is cut down to the part for one `case`.
    pub fn help_for(&self, case: &str) -> String {
        let Some(parts) = self.help.strip_prefix("For ").filter(|_| !case.is_empty()) else {
            return self.help.clone();
        };
        let case = plain(case, &Kind::Text);
        let mut parts = parts.split(" For ").filter_map(|part| part.split_once(": "));
        let own =
            parts.find(|(cases, _)| cases.replace(" and ", ", ").split(", ").any(|named| named == case));
        own.map_or_else(String::new, |(_, help)| capitalised(help))
    }
}

impl Kind {
    fn of(schema: &Value) -> Self {
        if schema["x-for-programs"] == true || schema["x-from-sheet"] == true {
            return Self::Kept;
        }
        if let Ok(control) = serde_json::from_value(schema["x-control"].clone()) {
            return Self::Picked(control);
        }
        match (schema["type"].as_str(), schema["enum"].as_array()) {
            (Some("string"), Some(choices)) => {
                let words = |value: &str| {
                    schema["x-words"][value].as_str().map_or_else(|| in_words(value), String::from)
                };
                Self::Choice(choices.iter().map(text).map(|value| (value.clone(), words(&value))).collect())
            }
            (Some("number" | "integer"), _) => Self::Number,
            // A question that may be left open, as a tick cannot be.
            (Some("boolean"), _) if schema["x-question"] == true => {
                Self::Choice(vec![("true".into(), "Yes".into()), ("false".into(), "No".into())])
            }
            (Some("boolean"), _) => Self::Boolean,
            (Some("array"), _) => Self::List(Box::new(Self::of(&schema["items"]))),
            (Some("object"), _) if schema["x-switch"] == true => {
                Self::Switched(Box::new(Self::Group(properties(schema))))
            }
            (Some("object"), _) => Self::Group(properties(schema)),
            _ => Self::Text,
        }
    }

    /// The picker of this field, or of its items.
    pub fn control(&self) -> Option<Control> {
        match self {
            Self::Picked(control) => Some(*control),
            Self::List(item) => item.control(),
            _ => None,
        }
    }

    /// The columns that a draft says it will make.
    pub fn new_columns(&self, draft: &Value) -> Vec<String> {
        let named = |field: &Field| match &draft[&field.name] {
            Value::String(name) if field.names_new_column && !name.trim().is_empty() => vec![name.clone()],
            inner => field.kind.new_columns(inner),
        };
        match (self, draft) {
            (Self::List(item), Value::Array(items)) => {
                items.iter().flat_map(|it| item.new_columns(it)).collect()
            }
            (Self::Group(fields), _) => {
                fields.iter().filter(|it| it.applies(draft)).flat_map(named).collect()
            }
            _ => Vec::new(),
        }
    }

    /// A draft with a place for every field, from arguments in any of the shapes that tools accept.
    pub fn draft(&self, given: &Value) -> Value {
        match (self, given) {
            (Self::Group(fields), _) => fields
                .iter()
                .map(|field| (field.name.clone(), field.kind.draft(&given[&field.name])))
                .collect(),
            (Self::Switched(group), Value::Object(_)) => group.draft(given),
            (Self::List(_), Value::Null) => Value::Array(Vec::new()),
            (Self::List(item), Value::Array(items)) => items.iter().map(|given| item.draft(given)).collect(),
            (Self::List(item), Value::Object(map)) if !item.is_group_with_keys(map) => {
                map.iter().map(|(key, value)| item.pair(key, value)).collect()
            }
            (Self::List(item), one) => vec![item.draft(one)].into(),
            (Self::Boolean, Value::String(word)) => word.eq_ignore_ascii_case("true").into(),
            _ => given.clone(),
        }
    }

    fn is_group_with_keys(&self, map: &Map<String, Value>) -> bool {
        matches!(self, Self::Group(fields) if map.keys().all(|key| fields.iter().any(|it| it.name == *key)))
    }

    /// One entry of a map, as the item of a list whose first two fields are its key and value.
    fn pair(&self, key: &str, value: &Value) -> Value {
        let Self::Group(fields) = self else { return Value::Null };
        self.draft(&fields.iter().map(|field| field.name.clone()).zip([key.into(), value.clone()]).collect())
    }

    /// The arguments that a draft stands for, or `None` if it is blank. What should be a number but
    /// is not stays as typed, for the tool to refuse by name.
    pub fn arguments(&self, draft: &Value) -> Option<Value> {
        match (self, draft) {
            (_, Value::Null) => None,
            (_, Value::String(typed)) if typed.trim().is_empty() => None,
            (Self::Number, Value::String(typed)) => {
                Some(number(typed.trim()).unwrap_or_else(|| draft.clone()))
            }
            (Self::Switched(group), _) => group.arguments(draft).or_else(|| Some(Map::new().into())),
            (Self::List(_), Value::String(line)) => self.arguments(&items_of_line(line).into()),
            (Self::List(item), Value::Array(items)) => {
                let items: Vec<Value> = items.iter().filter_map(|draft| item.arguments(draft)).collect();
                (!items.is_empty()).then(|| items.into())
            }
            (Self::Group(fields), _) => {
                let given =
                    |field: &Field| Some((field.name.clone(), field.kind.arguments(&draft[&field.name])?));
                let given: Map<String, Value> =
                    fields.iter().filter(|field| field.applies(draft)).filter_map(given).collect();
                (!given.is_empty()).then(|| given.into())
            }
            _ => Some(draft.clone()),
        }
    }
}

fn number(typed: &str) -> Option<Value> {
    let whole = typed.parse::<i64>().ok().map(Value::from);
    whole.or_else(|| typed.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from))
}

#[cfg(test)]
mod tests;
