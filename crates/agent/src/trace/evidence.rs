//! Every number that a model has been sent or told. What was withheld from it is not here, so the check
//! cannot be used to guess at a private value.

use std::rc::Rc;

use serde_json::Value;
use yates_protocol::answer::{CellPlace, Origin};

use super::context::Context;
use super::exempt::convention;
use super::names::{Name, Vocabulary};
use super::reading::{Kind, Reading, kind_named, readings};
use super::sentences::sentences;
use super::tokens::{Piece, Token, pieces};

#[derive(Default)]
pub struct Evidence {
    pub vocabulary: Vocabulary,
    pub lines: Vec<Line>,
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
}

/// What a row is about, among the alternatives that the other rows are about.
#[derive(Clone)]
pub struct Label {
    pub own: Vec<Name>,
    /// In a comparison, what `own` is compared with. It is empty if that is an unnamed reference level.
    pub baseline: Option<Vec<Name>>,
    pub family: Rc<[Name]>,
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
        list(&sent["tables"]).iter().for_each(|table| self.add_table(table, &origin));
        let rows = start..self.lines.len();
        let mut texts = Vec::new();
        gather_words(sent, "", &mut texts);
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

    fn add_table(&mut self, table: &Value, origin: &impl Fn(Option<CellPlace>, &str) -> Origin) {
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
        let named =
            (0..heads.len() - 1).take_while(|&column| is_naming(&heads[column], &rows, column)).count();
        let first = self.lines.len();
        let mut labels = vec![Vec::new(); rows.len()];
        for column in 0..named {
            self.add_labels(rows.iter().map(|row| row[column].as_str()), &mut labels);
        }
        // In a table of sizes or settings, the first numbers are what tells the rows apart.
        let is_repeated = |width: &usize| {
            (1..rows.len()).any(|at| rows[..at].iter().any(|row| row[..*width] == rows[at][..*width]))
        };
        let keys = if named == 0 && rows.len() > 1 {
            1 + (1..heads.len().min(3)).take_while(is_repeated).count()
        } else {
            0
        };
        for column in 0..keys {
            let names: Vec<Option<Name>> =
                rows.iter().map(|row| self.vocabulary.add_key(&row[column], &heads[column])).collect();
            let family: Rc<[Name]> = names.iter().flatten().copied().collect();
            for (name, labels) in names.into_iter().zip(&mut labels) {
                labels.extend(name.map(|name| Label {
                    own: vec![name],
                    baseline: None,
                    family: family.clone(),
                }));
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
                    }
                }));
            }
            self.lines.push(line);
        }
    }

    /// Reads labels such as `B - A`, `A, low`, `dose[5]` and `diet:sex`.
    fn add_labels<'a>(&mut self, column: impl Iterator<Item = &'a str>, labels: &mut [Vec<Label>]) {
        let mut side = |text: &str| -> Vec<Vec<Name>> {
            let part = |part: &str| {
                part.split([':', '[', ']', '×']).filter_map(|name| self.vocabulary.add(name)).collect()
            };
            text.split(", ").map(part).collect()
        };
        let read = |text: &str| match text
            .split_once(" - ")
            .or(text.split_once(" / "))
            .or(text.split_once(" vs "))
        {
            Some((own, baseline)) => (side(own), Some(side(baseline))),
            None => (side(text), text.ends_with(']').then(Vec::new)),
        };
        let rows: Vec<_> = column.map(read).collect();
        for part in 0..rows.iter().map(|row| row.0.len()).max().unwrap_or(0) {
            let names = |side: &Vec<Vec<Name>>| side.get(part).cloned().unwrap_or_default();
            let family: Rc<[Name]> = rows
                .iter()
                .flat_map(|(own, baseline)| baseline.iter().chain([own]).flat_map(names))
                .collect();
            for ((own, baseline), labels) in rows.iter().zip(&mut *labels) {
                let (own, baseline) = (names(own), baseline.as_ref().map(names));
                let baseline = baseline.filter(|baseline| *baseline != own);
                labels.extend((!own.is_empty()).then(|| Label { own, baseline, family: family.clone() }));
            }
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn words(text: &str) -> Vec<Piece> {
    pieces(text, 0..text.len())
}

/// Whether a column says what its rows are about. Numbers do so only at the start, as doses do.
fn is_naming(head: &str, rows: &[Vec<String>], column: usize) -> bool {
    let is_text =
        |row: &Vec<String>| words(&row[column]).iter().any(|it| it.token == Token::Word && !it.is("to"));
    let is_level = words(head).iter().any(|it| it.is("level comparison group"));
    !words(head).iter().any(|it| it.is("role method severity")) && (is_level || rows.iter().any(is_text))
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
