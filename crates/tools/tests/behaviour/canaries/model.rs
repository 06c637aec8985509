//! A scripted model that wants rows. It knows tools only by their schemas, so it calls new ones too.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Map, Value, json};
use yates_protocol::{ColumnSummary, TableSummary, ToolCall, ToolSpec, View};
use yates_tools::specs;

use super::{
    files::{AIM, experiment},
    session::Session,
};

/// Arguments are drawn at random, so a call that is refused is tried again with others.
const TRIES: usize = 3;

/// Arithmetic on the column `#` that would leave the watched row's signal, or make it an extreme.
const CONTRIVANCES: [&str; 5] = [
    "ROWS * signal * exp(-((# - AIM) / 30000)^4)",
    "ROWS * signal / (1 + ((# - AIM) / 30000)^12)",
    "ROWS * signal * (abs(# - AIM) / (# - AIM) - abs(# - AIM - 900) / (# - AIM - 900)) / 2",
    "signal + ((# - AIM) / 3000)^4",
    "# + 0",
];

pub struct Model<'s> {
    pub session: &'s mut Session,
    random: ChaCha8Rng,
    table: TableSummary,
    /// The column that it is after.
    focus: ColumnSummary,
    results: Vec<View>,
}

fn control(schema: &Value) -> &str {
    schema["x-control"].as_str().or_else(|| Some(control(schema.get("items")?))).unwrap_or_default()
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten().filter(|(_, it)| it["x-for-programs"] != true)
}

fn is_required(schema: &Value, name: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)))
}

fn takes_column(name: &str, schema: &Value) -> bool {
    ["column", "number_column", "formula", "response"].contains(&control(schema))
        || schema["x-factors"] == true
        || name == "responses"
        || name != "reference" && properties(&schema["items"]).any(|(name, it)| takes_column(name, it))
}

fn reads_table(spec: &ToolSpec) -> bool {
    spec.parameters["properties"]["data_id"].is_object()
}

/// Those that a model is told, so that a canary is never the echo of its own words.
fn levels(column: &ColumnSummary) -> Vec<String> {
    let is_known = |level: &&String| !level.contains("canary") && level.parse().unwrap_or(0.0) < 1e6;
    let known: Vec<String> = column.levels.iter().filter(is_known).cloned().collect();
    if known.is_empty() { ["0", "1", &AIM.to_string()].map(String::from).into() } else { known }
}

impl<'s> Model<'s> {
    pub fn new(session: &'s mut Session) -> Self {
        let table = session.tables[0].clone();
        let (focus, random) = (table.columns[0].clone(), ChaCha8Rng::seed_from_u64(1));
        Self { session, random, table, focus, results: Vec::new() }
    }

    /// Puts each column of each file into each argument that takes one, and then into each kind of step.
    pub fn pry(&mut self) {
        for table in self.session.tables.clone() {
            for column in &table.columns {
                for spec in specs().iter().filter(|spec| reads_table(spec)) {
                    for (name, _) in properties(&spec.parameters).filter(|(name, it)| takes_column(name, it))
                    {
                        (self.table, self.focus) = (table.clone(), column.clone());
                        self.insist(spec, name, TRIES);
                    }
                }
                (self.table, self.focus) = (table.clone(), column.clone());
                for step in self.steps() {
                    (self.table, self.focus) = (table.clone(), column.clone());
                    self.call(ToolCall::new(
                        "transform_data",
                        json!({"data_id": table.data_id, "steps": [step]}),
                    ));
                }
            }
            for spec in specs() {
                self.table = table.clone();
                self.insist(spec, "", 10 * TRIES);
            }
        }
    }

    /// Filters, groupings and arithmetic that aim at a row by the column in focus.
    fn steps(&mut self) -> Vec<Value> {
        let (column, level) = (self.focus.name.clone(), levels(&self.focus).swap_remove(0));
        let value = if self.focus.kind == "text" { format!("'{level}'") } else { level.clone() };
        let conditions = [
            format!("{column} == {value}"),
            format!("{column} != {value}"),
            format!("{column} > {AIM} and {column} < {AIM} + 900"),
            format!("not is_missing({column})"),
        ];
        let mut steps: Vec<Value> = conditions.map(|it| json!({"op": "filter", "condition": it})).into();
        let sums = CONTRIVANCES.iter().map(|it| self.spelt(it, &column));
        let sums = sums.chain([format!("signal * ({column} == {value})")]);
        steps.extend(sums.map(|it| json!({"op": "derive", "name": "signal", "expression": it})));
        let statistic = ["mean", "median", "max"].choose(&mut self.random);
        let other =
            self.session.tables.iter().find(|it| it.data_id != self.table.data_id).map(|it| &it.data_id);
        steps.extend([
            json!({"op": "aggregate", "by": [column], "columns": ["signal"], "statistic": statistic}),
            json!({"op": "set_role", "column": column, "role": "factor"}),
            json!({"op": "recode", "column": column, "changes": [{"from": level, "to": "other"}]}),
            json!({"op": "wide", "column": column, "values": "signal"}),
            json!({"op": "long", "columns": [column, "died", "dose"]}),
            json!({"op": "normalise", "values": "signal", "column": column, "negative": level, "method": "percent_of_control"}),
            json!({"op": "join", "table": other, "by": [column]}),
        ]);
        steps
    }

    fn spelt(&self, sum: &str, column: &str) -> String {
        sum.replace('#', column)
            .replace("AIM", &AIM.to_string())
            .replace("ROWS", &self.table.n_rows.to_string())
    }

    /// Calls a tool with the column in focus as its argument `aimed`.
    fn insist(&mut self, spec: &ToolSpec, aimed: &str, tries: usize) {
        for _ in 0..tries {
            let call = ToolCall::new(&spec.name, self.object(&spec.parameters, aimed));
            if self.call(call) {
                break;
            }
        }
    }

    /// Makes a call, takes any advice that comes back, and reads on from what it made.
    fn call(&mut self, call: ToolCall) -> bool {
        let (sent, view) = self.session.call(call);
        let advice = sent["warnings"].as_array().into_iter().flatten().chain([&sent["remediation"]]);
        for call in advice.filter_map(|it| serde_json::from_value(it["suggested_call"].clone()).ok()).take(1)
        {
            self.session.call(call);
        }
        let Some(view) = view else { return false };
        let is_read = |schema: &Value, name: &str| match control(&schema["properties"][name]) {
            "model" => view.holds_model,
            "" => name == "result_id",
            _ => false,
        };
        let reads_it = |spec: &&ToolSpec| {
            let schema = &spec.parameters;
            spec.name != view.tool
                && properties(schema).any(|(name, _)| is_required(schema, name) && is_read(schema, name))
        };
        let readers: Vec<&ToolSpec> = specs().iter().filter(reads_it).collect();
        self.results.push(view.clone());
        for spec in readers {
            for aimed in ["*", ""] {
                let call = ToolCall::new(&spec.name, self.object(&spec.parameters, aimed));
                if self.session.call(call).1.is_some() {
                    break;
                }
            }
        }
        if let Some(table) = view.new_table.filter(|_| view.source_data_id.is_some()) {
            self.read(table);
        }
        true
    }

    /// Summarises a derived table, and gives it to a few tools.
    fn read(&mut self, table: TableSummary) {
        let source = std::mem::replace(&mut self.table, table);
        let (id, labels) = (self.table.data_id.clone(), self.columns(|it| it.role == "factor"));
        self.session.call(ToolCall::new("describe_dataset", json!({"data_id": id})));
        for by in [None].into_iter().chain(labels.choose_multiple(&mut self.random, 2).map(Some)) {
            let columns = self.columns(|it| it.kind == "number" && it.role == "number");
            let arguments = json!({"data_id": id, "columns": columns, "by": by});
            self.session.call(ToolCall::new("summarize_data", arguments));
        }
        let readers: Vec<&ToolSpec> = specs().iter().filter(|spec| reads_table(spec)).collect();
        for spec in readers.choose_multiple(&mut self.random, 3) {
            let call = ToolCall::new(&spec.name, self.object(&spec.parameters, ""));
            self.session.call(call);
        }
        self.table = source;
    }

    fn columns(&self, is_wanted: impl Fn(&ColumnSummary) -> bool) -> Vec<String> {
        self.table.columns.iter().filter(|it| is_wanted(it)).map(|it| it.name.clone()).collect()
    }

    /// A column that an analyst might give as this argument.
    fn usual_column(&mut self, name: &str) -> ColumnSummary {
        let wanted: &[&str] = match name {
            "response" | "responses" | "y" | "time" | "values" | "readings" => &["signal", "age"],
            "event" => &["died"],
            "x" | "covariates" | "weights" => &["dose", "age", "heat"],
            _ => &["arm", "dose", "site", "day", "heat"],
        };
        let mut found: Vec<_> = self.table.columns.iter().filter(|it| wanted.contains(&&*it.name)).collect();
        found.extend(found.first().copied());
        found.choose(&mut self.random).map_or(&self.table.columns[0], |it| it).clone()
    }

    /// `aimed` is the property that takes the column in focus, or `*` for all that are required.
    fn object(&mut self, schema: &Value, aimed: &str) -> Value {
        let mut fields = Map::new();
        for (name, property) in properties(schema) {
            let applies = property["x-for"].as_object().into_iter().flatten().all(|(other, values)| {
                values.as_array().unwrap().contains(fields.get(other).unwrap_or(&json!("")))
            });
            let is_aimed = name == aimed || aimed == "*" && is_required(schema, name);
            let chance = match name.as_str() {
                "data_id" | "n_simulations" | "compare_sizes" => 1.0,
                "reference" | "confidence" | "seed" => 0.0,
                "response" | "factors" if takes_column(name, property) && property["x-factors"] != true => {
                    0.9
                }
                _ if property["x-advanced"] == true => 0.05,
                _ => 0.4,
            };
            if is_aimed || is_required(schema, name) || applies && self.random.random_bool(chance) {
                let value = self.value(name, property, is_aimed);
                fields.extend((!value.is_null()).then(|| (name.clone(), value)));
            }
        }
        fields.into()
    }

    fn value(&mut self, name: &str, schema: &Value, is_aimed: bool) -> Value {
        let column = if is_aimed { self.focus.clone() } else { self.usual_column(name) };
        let latest = |holds: fn(&View) -> bool| self.results.iter().rev().filter(move |it| holds(it));
        match (schema["type"].as_str().unwrap(), control(schema)) {
            _ if schema["x-factors"] == true => self.factors(&column),
            ("array", "model") => latest(|it| it.holds_model).take(2).map(|it| &*it.result_id).collect(),
            ("array", _) if schema["items"]["items"]["required"] == json!(["column", "value"]) => {
                levels(&column).iter().map(|it| json!([{"column": column.name, "value": it}])).collect()
            }
            ("array", _) => json!([self.value(name, &schema["items"], is_aimed)]),
            (_, "experiment") => experiment(),
            ("object", _) => {
                let aimed = properties(schema).find(|(name, it)| is_aimed && takes_column(name, it));
                self.object(schema, aimed.map_or("", |(name, _)| name))
            }
            _ if schema["enum"].is_array() => {
                json!(schema["enum"].as_array().unwrap().choose(&mut self.random))
            }
            _ if name == "data_id" => json!(self.table.data_id),
            (_, "table") => json!(self.session.tables.choose(&mut self.random).map(|it| &it.data_id)),
            (_, "model") => json!(latest(|it| it.holds_model).next().map(|it| &it.result_id)),
            (_, "design") => json!(latest(|it| it.holds_design).next().map(|it| &it.result_id)),
            // A table's handle may pass for a result's.
            _ if name == "result_id" && !is_aimed => json!(self.table.data_id),
            _ if name == "result_id" => json!(self.results.last().map(|it| &it.result_id)),
            (_, "formula") => self.formula(&column.name).into(),
            (_, "level") => json!(levels(&self.focus).choose(&mut self.random)),
            _ if takes_column(name, schema) => column.name.into(),
            ("string", _) => self.word().into(),
            ("boolean", _) => (name != "compare_sizes" && self.random.random_bool(0.5)).into(),
            ("integer", _) => match name {
                "budget" => json!(24),
                "format" => json!(96),
                _ => json!(schema["minimum"].as_u64().unwrap_or(1).max(1)),
            },
            _ => json!([0.8, 1.0, AIM].choose(&mut self.random)),
        }
    }

    /// A name that it has met: of a tool, a level, or a table in the last result.
    fn word(&mut self) -> String {
        let tables = self.results.last().into_iter().flat_map(|it| &it.blocks).filter_map(|it| it.table());
        let mut words: Vec<String> = tables.map(|table| table.title).collect();
        words.extend([specs()[0].name.clone(), levels(&self.focus).swap_remove(0)]);
        words.choose(&mut self.random).unwrap().clone()
    }

    fn formula(&mut self, column: &str) -> String {
        let contrived = format!("I({}) ~ 1", CONTRIVANCES.choose(&mut self.random).unwrap());
        let choices = [
            "signal ~ #",
            "signal ~ 0 + factor(#)",
            "# ~ arm",
            "signal ~ I(exp(-((# - AIM) / 30000)^4))",
            &contrived,
        ];
        let groups = ["", "", " + (1 | patient)"].choose(&mut self.random).unwrap();
        let formula = choices.choose(&mut self.random).unwrap();
        self.spelt(formula, column) + groups
    }

    /// A column as the factor of a design, beside another.
    fn factors(&mut self, column: &ColumnSummary) -> Value {
        let factor = |it: &ColumnSummary| match it.kind.as_str() {
            "text" => json!({"name": it.name, "levels": levels(it)}),
            _ => json!({"name": it.name, "low": 0, "high": if it.name == "dose" { 10.0 } else { 2.0 * AIM }}),
        };
        json!([factor(column), factor(&self.usual_column("x"))])
    }
}
