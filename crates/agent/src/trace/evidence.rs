//! Every number that a model has been sent or told. What was withheld from it is not here, so the check
//! cannot be used to guess at a private value.

use std::rc::Rc;

use serde_json::Value;
use yates_protocol::answer::{CellPlace, Origin};

use super::context::Context;
use super::exempt::convention;
use super::labels::{Label, Labelled, labelled};
use super::names::{Name, Vocabulary};
use super::reading::{Kind, Reading, kind_named, readings};
use super::sentences::sentences;
use super::tokens::{Piece, Token, words};

#[derive(Default)]
pub struct Evidence {
    pub vocabulary: Vocabulary,
    pub lines: Vec<Line>,
    /// The alternatives that the rows of each table are about, other than comparisons.
    pub families: Vec<Rc<[Name]>>,
}

/// A table's row, or a sentence.
pub struct Line {
    pub numbers: Vec<Known>,
    pub labels: Vec<Label>,
    /// Its words, with those of a row's headings.
    pub pieces: Vec<Piece>,
    /// For a row, the place of its table's first line.
    pub table: Option<usize>,
}

pub struct Known {
    pub reading: Reading,
    pub origin: Origin,
    pub context: Context,
    /// Whether its sign says which way something differs.
    pub is_effect: bool,
    pub is_ratio: bool,
    /// It is in a sentence, and a table has it too.
    pub is_echo: bool,
    /// It is one of the numbers that head its row.
    pub is_key: bool,
}

const EFFECTS: &str = "difference estimate effect slope coefficient change";
const RATIOS: &str = "ratio fold times";

impl Evidence {
    pub fn add_words(&mut self, text: &str, origin: impl Fn(&str) -> Origin) {
        for sentence in sentences(text) {
            let pieces = &sentence.pieces;
            let is_ratio = pieces.iter().any(|it| it.is(RATIOS));
            let known = |reading: Reading| Known {
                reading,
                origin: origin(&text[sentence.span()]),
                context: Context::around(pieces, reading.at),
                is_effect: reading.direction != 0
                    || pieces[reading.at.saturating_sub(2)..].iter().take(4).any(|it| it.is(RATIOS)),
                is_ratio,
                is_echo: false,
                is_key: false,
            };
            let numbers =
                readings(pieces, sentence.own_from).into_iter().filter(|it| convention(pieces, it).is_none());
            let numbers = numbers.map(known).collect();
            self.lines.push(Line { numbers, labels: Vec::new(), pieces: sentence.pieces, table: None });
        }
    }

    /// `sent` is what [`yates_protocol::for_model`] made.
    pub fn add_sent(&mut self, sent: &Value) {
        let origin = |cell: Option<CellPlace>, about: &str| match sent["result_id"].as_str() {
            Some(id) => Origin::Result { result_id: id.into(), cell, about: about.into() },
            None => Origin::Message,
        };
        let start = self.lines.len();
        let mut texts = Vec::new();
        gather_words(sent, "", &mut texts);
        list(&sent["tables"]).iter().for_each(|table| self.add_table(table, &texts, &origin));
        let rows = start..self.lines.len();
        texts.iter().for_each(|text| self.add_words(text, |about| origin(None, about)));

        let (rows, words) = self.lines[start..].split_at_mut(rows.len());
        for known in words.iter_mut().flat_map(|line| &mut line.numbers) {
            let numeral = known.reading.numeral;
            let is_telling = numeral.step < 1.0 || numeral.is_percent || numeral.value.abs() >= 30.0;
            let is_same = |cell: &Known| {
                let other = cell.reading.numeral;
                (other.value.abs() - numeral.value.abs()).abs() <= 0.5001 * numeral.step.max(other.step)
                    && other.is_percent == numeral.is_percent
                    && (numeral.step < 1.0) == (other.step < 1.0)
                    && (is_telling
                        || cell.is_effect && known.is_effect
                        || cell.reading.kind == Kind::Limit && known.reading.kind == Kind::Limit)
            };
            known.is_echo =
                rows.iter().filter(|row| !row.labels.is_empty()).flat_map(|row| &row.numbers).any(is_same);
        }
    }

    fn add_table(
        &mut self,
        table: &Value,
        told: &[String],
        origin: &impl Fn(Option<CellPlace>, &str) -> Origin,
    ) {
        let title = table["title"].as_str().unwrap_or_default();
        let cells = |line: &Value| -> Vec<String> {
            line.as_str()
                .unwrap_or_default()
                .split(" | ")
                .map(|cell| cell.trim().replace("\\|", "|"))
                .collect()
        };
        let heads = cells(&table["columns"]);
        let rows: Vec<Vec<String>> =
            list(&table["rows"]).iter().map(cells).filter(|it| it.len() == heads.len()).collect();
        let Labelled { labels, named, keys } = labelled(&heads, &rows, told, &mut self.vocabulary);
        let first = self.lines.len();
        for label in labels.iter().flatten().filter(|label| label.baseline.is_none()) {
            if !self.families.contains(&label.family) {
                self.families.push(label.family.clone());
            }
        }
        for (at, (row, labels)) in rows.iter().zip(labels).enumerate() {
            let name = row[..named.max(1)].join(" ");
            let mut line = Line {
                numbers: Vec::new(),
                labels,
                pieces: words(&format!("{name} {}", heads.join(" "))),
                table: Some(first),
            };
            let (mut is_effect, mut is_ratio) = (false, false);
            for (column, (cell, head)) in row.iter().zip(&heads).enumerate() {
                let about = format!("{title}: {name}, {head}");
                let origin = origin(Some(CellPlace { table: title.into(), row: at, column }), &about);
                // In a table of quantities and their values, the row says what a number is.
                let head = words(if head == "Value" { &name } else { head });
                let context = Context::of_words(head.iter().chain(&words(&name)));
                let (kind, pieces) = (kind_named(&head), words(cell));
                if pieces.iter().filter(|it| it.token == Token::Word).count() > 4 {
                    self.add_words(cell, |_| origin.clone());
                    continue;
                }
                // An interval is on the scale of the estimate before it.
                if kind != Kind::Limit {
                    is_ratio = head.iter().any(|it| it.is(RATIOS));
                    is_effect = is_ratio || kind == Kind::Unstated && head.iter().any(|it| it.is(EFFECTS));
                }
                line.numbers.extend(readings(&pieces, 0).into_iter().map(|mut reading| {
                    reading.kind = if reading.kind == Kind::Unstated { kind } else { reading.kind };
                    Known {
                        reading,
                        origin: origin.clone(),
                        context: context.clone(),
                        is_effect,
                        is_ratio,
                        is_echo: false,
                        is_key: column < keys,
                    }
                }));
            }
            self.lines.push(line);
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Every text but the tables' rows. A count becomes a phrase, such as "1728 total".
fn gather_words(value: &Value, key: &str, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text.clone()),
        Value::Number(count) if key != "figures" => texts.push(format!("{count} rows {key}")),
        Value::Array(items) if key != "rows" => items.iter().for_each(|item| gather_words(item, key, texts)),
        Value::Object(fields) => {
            let shown = fields.iter().filter(|(key, _)| *key != "suggested_call");
            shown.for_each(|(key, field)| gather_words(field, key, texts));
        }
        _ => {}
    }
}
