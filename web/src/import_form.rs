//! How a file is read, as a sentence and as a form.

use serde_json::{Value, json};
use yates_protocol::import::{ColumnOptions, Decision, GridSummary, StraySummary};
use yates_protocol::{ImportOptions, TableSummary, format};

use crate::form::{self, Field, Kind};

/// Values, each with its words.
type Words = &'static [(&'static str, &'static str)];

const ENCODINGS: Words = &[
    ("UTF-8", "UTF-8"),
    ("windows-1252", "Western (Windows)"),
    ("macintosh", "Western (Mac)"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("windows-1253", "Greek"),
    ("windows-1254", "Turkish"),
    ("Shift_JIS", "Japanese"),
    ("gb18030", "Chinese, simplified"),
    ("Big5", "Chinese, traditional"),
    ("EUC-KR", "Korean"),
    ("UTF-16LE", "UTF-16"),
];
const DELIMITERS: Words = &[
    ("comma", "Commas"),
    ("semicolon", "Semicolons"),
    ("tab", "Tabs"),
    ("bar", "Bars"),
    ("spaces", "Spaces"),
    ("none", "One column"),
];
const MARKS: Words = &[(".", "Decimal point"), (",", "Decimal comma")];
const SHAPES: Words =
    &[("table", "A row per reading"), ("groups", "A column per group"), ("plates", "Plate grids")];
const TOTALS: Words = &[("drop", "Set aside"), ("keep", "Keep as data")];
const TYPES: Words = &[("number", "Number"), ("text", "Text")];
const ROLES: Words =
    &[("number", "Number"), ("factor", "Factor"), ("identifier", "Identifier"), ("free_text", "Free text")];
const DECISIONS: Words = &[("missing", "A missing value"), ("number", "A number")];

const WHOLE_NUMBER: &str = r"\s*\d{1,9}\s*";
const NUMBER: &str = r"\s*-?(\d+\.?\d*|\.\d+)([eE][+\-]?\d{1,2})?\s*";

fn words(all: Words, value: &Value) -> Option<&'static str> {
    all.iter().find(|(known, _)| value == known).map(|&(_, words)| words)
}

/// What the reader settled on. Numbers that have text among them are not read yet, so their mark is open.
fn settled(table: &TableSummary) -> Value {
    let mut read_as = json!(table.read_as);
    if read_as["decimal_mark"] == "." && table.columns.iter().any(|column| column.kind == "mixed") {
        read_as["decimal_mark"].take();
    }
    read_as
}

/// Such as `UTF-8 · Commas · Decimal point · Names on line 1`.
pub fn reading(table: &TableSummary) -> String {
    let (named, read_as) = (settled(table), table.read_as.clone().unwrap_or_default());
    let said = |all: Words, name: &str| words(all, &named[name]).map(String::from);
    let source = match &read_as.sheet {
        Some(sheet) => [Some(format!("Sheet {sheet}")), None, None],
        None => [read_as.encoding.clone(), said(DELIMITERS, "delimiter"), said(MARKS, "decimal_mark")],
    };
    let header = read_as.header_line.map(|line| match line {
        0 => "No column names".into(),
        line => format!("Names on line {line}"),
    });
    let shape = said(SHAPES, "shape").filter(|_| named["shape"] != "table");
    source.into_iter().chain([shape, header]).flatten().collect::<Vec<_>>().join(" · ")
}

/// Such as `“<LOD” in signal, rows 3 and 7`.
pub fn whereabouts(column: &str, stray: &StraySummary) -> String {
    const MOST_ROWS: usize = 5;
    let mut rows: Vec<String> = stray.rows.iter().take(MOST_ROWS).map(usize::to_string).collect();
    if stray.count > rows.len() {
        rows.push(format!("{} more", format::count(stray.count - rows.len())));
    }
    let place = match stray.count {
        0 => String::new(),
        1 => format!(", row {}", rows[0]),
        _ => format!(", rows {}", format::list(&rows)),
    };
    format!("“{}” in {column}{place}", stray.text)
}

pub fn grid_name(grid: &GridSummary) -> String {
    let title = if grid.title.is_empty() { String::new() } else { format!(": {}", grid.title) };
    format!("Grid {}{title} ({} × {}, line {})", grid.number, grid.rows, grid.columns, grid.line)
}

fn field(name: impl ToString, label: &str, kind: Kind) -> Field {
    Field { name: name.to_string(), label: label.into(), kind, ..Field::default() }
}

/// `found` is what the reader settled on, if the user left it open.
fn choice(name: &str, label: &str, all: Words, found: &Value) -> Field {
    let choices = all.iter().map(|&(value, words)| (value.into(), words.into())).collect();
    let blank = words(all, found).map_or("Automatic".into(), |words| format!("{words} (automatic)"));
    Field { blank: Some(blank), ..field(name, label, Kind::Choice(choices)) }
}

/// The form of one file. Its draft holds the parts `file`, `strays` and `columns`.
pub struct ImportForm {
    pub file: Vec<Field>,
    /// A group for each text among numbers.
    pub strays: Vec<Field>,
    /// A group for each column, labelled with its name.
    pub columns: Vec<Field>,
    /// The column and the text of each of `strays`.
    texts: Vec<(usize, String)>,
    given: Value,
}

impl ImportForm {
    /// `table` is what the last reading gave, and is empty if there was none.
    pub fn new(options: &ImportOptions, table: &TableSummary, sheets: &[String]) -> Self {
        let mut form = Self {
            file: file_fields(options, table, sheets),
            strays: Vec::new(),
            columns: Vec::new(),
            texts: Vec::new(),
            given: json!({"file": options}),
        };
        form.given["file"]["grids"] = options.grids.iter().map(usize::to_string).collect();
        for column in &table.columns {
            form.add_column(&column.name, options, json!(column), &column.strays);
        }
        // Choices for a column that is no longer there must be within reach, to be taken back.
        for own in options.columns.iter().filter(|own| table.columns.iter().all(|it| it.name != own.name)) {
            form.add_column(&own.name, options, Value::Null, &[]);
        }
        form
    }

    fn add_column(&mut self, name: &str, options: &ImportOptions, found: Value, strays: &[StraySummary]) {
        let (at, own) = (self.columns.len(), options.column(name).cloned().unwrap_or_default());
        let given = json!(own);
        let found = |key: &str| if given[key].is_null() { &found[key] } else { &Value::Null };
        let mut fields =
            vec![choice("type", "Type", TYPES, found("type")), choice("role", "Role", ROLES, found("role"))];
        if own.decimal_mark.is_some() || !strays.is_empty() {
            fields.push(choice("decimal_mark", "Decimal mark", MARKS, &Value::Null));
        }
        self.columns.push(field(at, name, Kind::Group(fields)));
        self.given["columns"][at.to_string()] = given;

        // A column that is read as text lists no strays, but the decisions on them are kept.
        let unlisted = own.strays.iter().filter(|it| strays.iter().all(|stray| stray.text != it.text));
        let unlisted = unlisted.map(|it| StraySummary {
            text: it.text.clone(),
            count: 0,
            rows: Vec::new(),
            is_decided: true,
        });
        for stray in strays.iter().cloned().chain(unlisted) {
            let place = self.strays.len().to_string();
            if let Some(Decision { value, .. }) = own.strays.iter().find(|it| it.text == stray.text) {
                self.given["strays"][&place] =
                    json!({"decision": value.map_or("missing", |_| "number"), "value": value});
            }
            let decision = Field {
                blank: Some("Not decided".into()),
                ..choice("decision", "Read as", DECISIONS, &Value::Null)
            };
            let value = Field {
                required: true,
                pattern: Some(NUMBER),
                only_for: Some(("decision".into(), vec!["number".into()])),
                ..field("value", "Value", Kind::Number)
            };
            self.strays.push(field(place, &whereabouts(name, &stray), Kind::Group(vec![decision, value])));
            self.texts.push((at, stray.text));
        }
    }

    fn whole(&self) -> Kind {
        let parts = [("file", &self.file), ("strays", &self.strays), ("columns", &self.columns)];
        Kind::Group(parts.map(|(name, fields)| field(name, "", Kind::Group(fields.clone()))).into())
    }

    pub fn draft(&self) -> Value {
        self.whole().draft(&self.given)
    }

    /// # Errors
    /// If a box holds what its pattern does not admit.
    pub fn options(&self, draft: &Value) -> serde_json::Result<ImportOptions> {
        let set = self.whole().arguments(draft).unwrap_or_default();
        let part = |value: &Value| if value.is_null() { json!({}) } else { value.clone() };
        let mut file = part(&set["file"]);
        let grids = file["grids"].as_array().into_iter().flatten();
        file["grids"] = grids.filter_map(|number| form::text(number).parse::<usize>().ok()).collect();
        let mut options: ImportOptions = serde_json::from_value(file)?;
        for (at, column) in self.columns.iter().enumerate() {
            let mut own: ColumnOptions = serde_json::from_value(part(&set["columns"][&column.name]))?;
            for (stray, (_, text)) in self.strays.iter().zip(&self.texts).filter(|(_, (of, _))| *of == at) {
                let decided = &set["strays"][&stray.name];
                if !decided.is_null() {
                    let value = serde_json::from_value(decided["value"].clone())?;
                    own.strays.push(Decision { text: text.clone(), value });
                }
            }
            if own != ColumnOptions::default() {
                options.columns.push(ColumnOptions { name: column.label.clone(), ..own });
            }
        }
        Ok(options)
    }
}

fn file_fields(options: &ImportOptions, table: &TableSummary, sheets: &[String]) -> Vec<Field> {
    let (given, read_as) = (json!(options), settled(table));
    let found = |name: &str| if given[name].is_null() { &read_as[name] } else { &Value::Null };
    let choice = |name, label, all| choice(name, label, all, found(name));
    let lines = |name, label, help: &str, kind| Field {
        help: help.into(),
        default: found(name).clone(),
        pattern: Some(WHOLE_NUMBER),
        ..field(name, label, kind)
    };
    let mut fields = if sheets.is_empty() {
        vec![choice("encoding", "Encoding", ENCODINGS), choice("delimiter", "Between cells", DELIMITERS)]
    } else {
        let names = sheets.iter().map(|name| (name.clone(), name.clone())).collect();
        vec![Field { default: found("sheet").clone(), ..field("sheet", "Sheet", Kind::Choice(names)) }]
    };
    fields.extend([
        choice("decimal_mark", "Decimal mark", MARKS),
        choice("shape", "Shape", SHAPES),
        lines("header_line", "Line of column names", "0 if there is none", Kind::Number),
        choice("totals", "Rows of totals", TOTALS),
    ]);
    if table.grids.len() > 1 || !options.grids.is_empty() {
        let grids = table.grids.iter().map(|grid| (grid.number.to_string(), grid_name(grid))).collect();
        let help = "With none ticked, all are read.".into();
        fields.push(Field { help, ..field("grids", "Plate grids", Kind::List(Kind::Choice(grids).into())) });
    }
    let rare = [
        lines("last_line", "Last line", "Whatever follows it is set aside.", Kind::Number),
        lines("skip_lines", "Lines to set aside", "", Kind::List(Kind::Number.into())),
        field("fill_short_rows", "A row with too few cells lacks its last ones", Kind::Boolean),
    ];
    fields.extend(rare.map(|field| Field { advanced: true, ..field }));
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_option_survives_the_form_even_with_no_table() {
        let options = serde_json::from_value(json!({
            "encoding": "windows-1252", "delimiter": "semicolon", "decimal_mark": ",", "header_line": 0,
            "last_line": 9, "skip_lines": [2, 4], "fill_short_rows": true, "totals": "keep",
            "shape": "plates", "grids": [2],
            "columns": [
                {"name": "a/b", "type": "text", "role": "identifier", "decimal_mark": "."},
                {"name": "y", "strays": [{"text": "<LOD", "value": 0.05}, {"text": "ND", "value": null}]},
            ],
        }))
        .unwrap();
        let form = ImportForm::new(&options, &TableSummary::default(), &[]);
        assert_eq!(form.options(&form.draft()).unwrap(), options);
    }

    #[test]
    fn what_the_reader_settled_is_shown_but_not_sent() {
        let read_as = ImportOptions { decimal_mark: Some(','), header_line: Some(3), ..Default::default() };
        let table = TableSummary { read_as: Some(read_as), ..Default::default() };
        assert_eq!(reading(&table), "Decimal comma · Names on line 3");
        let form = ImportForm::new(&ImportOptions::default(), &table, &[]);
        assert_eq!(form.file[2].blank.as_deref(), Some("Decimal comma (automatic)"));
        assert_eq!(form.options(&form.draft()).unwrap(), ImportOptions::default());
    }
}
