//! Gathering a column's cells, and giving it its type.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use yates_protocol::ImportOptions;

use super::{
    cells::{is_full_width, is_missing, is_missing_number, likeness, tidy},
    choices::Choices,
    header::Header,
    labels::{Dictionary, Labels, Verdict},
    layout::{Decided, Layout, Spelling, counted},
    numbers::Numbers,
    numeral::{Form, Mark, Numeral},
    source::{Source, bad_file, empty_file},
    strays,
};
use crate::{Column, Factor, Result, StrayCell, Table, Values};

/// With more levels than this a column holds names, which may well resemble each other.
const MOST_COMPARED_LEVELS: usize = 2000;

pub(super) enum Builder<'a> {
    /// Every cell so far is a number or missing.
    Numbers(Numbers),
    Labels(Dictionary<'a>),
    /// Text came after numbers, whose spelling is gone: the column must be read again as labels.
    Abandoned,
}

impl<'a> Builder<'a> {
    pub fn new(name: &str, options: &ImportOptions) -> Self {
        let choices = Choices::of(name, options);
        if choices.names_individuals || choices.is_text || choices.is_number {
            Self::Labels(Dictionary::default())
        } else {
            Self::Numbers(Numbers::default())
        }
    }

    /// Makes room for all rows, once the first has shown what the column is likely to hold.
    pub fn reserve(&mut self, rows: usize) {
        match self {
            Self::Numbers(numbers) => numbers.values.reserve_exact(rows),
            Self::Labels(dictionary) => dictionary.codes.reserve_exact(rows),
            Self::Abandoned => {}
        }
    }

    #[inline]
    #[expect(clippy::ptr_arg, reason = "a borrowed cell is kept without a copy")]
    pub fn push(&mut self, cell: &Cow<'a, str>) {
        match self {
            Self::Numbers(numbers) => match Numeral::parse(cell) {
                Some(numeral) if numeral.form != Form::Code => numbers.push(numeral),
                _ if matches!(&**cell, "" | "NA") => numbers.values.push(f64::NAN),
                _ if numbers.values.iter().all(|value| value.is_nan()) => {
                    let mut dictionary = Dictionary::default();
                    numbers.values.iter().for_each(|_| dictionary.push(&Cow::Borrowed("")));
                    dictionary.push(cell);
                    *self = Self::Labels(dictionary);
                }
                _ => *self = Self::Abandoned,
            },
            Self::Labels(dictionary) => dictionary.push(cell),
            Self::Abandoned => {}
        }
    }

    #[inline]
    pub fn has_seen(&self, label: &str) -> bool {
        matches!(self, Self::Labels(dictionary) if dictionary.code(label).is_some())
    }

    pub fn must_be_read_again(&self, name: &str, options: &ImportOptions) -> bool {
        let chosen = Choices::of(name, options).mark;
        match self {
            Self::Numbers(numbers) => match chosen {
                Some(mark) => numbers.proves(mark.other()),
                None => numbers.proves(Mark::Point) && numbers.proves(Mark::Comma),
            },
            Self::Labels(_) => false,
            Self::Abandoned => true,
        }
    }
}

/// A column whose type is known, but not yet its decimal mark.
enum Draft {
    /// With `codes`, there is a number for each distinct cell, not for each row.
    Numbers {
        numbers: Numbers,
        codes: Option<Vec<u32>>,
        needs_cleaning: bool,
        decided: Vec<Decided>,
    },
    Done(Values, Spelling),
}

pub(super) fn finish_all(
    builders: Vec<Builder>,
    header: &Header,
    source: Source,
    layout: &mut Layout,
    notes: &mut Vec<String>,
) -> Result<Table> {
    let drafts = builders.into_iter().zip(&header.names).map(|(builder, name)| match builder {
        Builder::Numbers(numbers) => {
            Draft::Numbers { numbers, codes: None, needs_cleaning: false, decided: Vec::new() }
        }
        Builder::Labels(dictionary) => draft(dictionary.into_labels(), name, header.options, layout, notes),
        Builder::Abandoned => unreachable!("abandoned columns are read again"),
    });
    let drafts: Vec<Draft> = drafts.collect();
    let is_proven = |mark| {
        drafts.iter().any(|draft| matches!(draft, Draft::Numbers { numbers, .. } if numbers.shows(mark)))
    };
    // A workbook's own numbers are always written with a point.
    let is_sheet = header.options.sheet.is_some();
    let proven = [Mark::Point, Mark::Comma]
        .into_iter()
        .find(|&mark| is_sheet || (is_proven(mark) && !is_proven(mark.other())));

    let mut columns = Vec::new();
    for (place, (draft, name)) in drafts.into_iter().zip(&header.names).enumerate() {
        let (values, spelling) = match draft {
            Draft::Done(values, spelling) => (values, spelling),
            Draft::Numbers { mut numbers, codes, needs_cleaning, decided } => {
                let mark = match Choices::of(name, header.options).mark {
                    Some(mark) => Ok((numbers.uses(mark) || numbers.uses(mark.other())).then_some(mark)),
                    None => numbers.decimal_mark(proven, source.delimiter),
                };
                let mark = mark.map_err(|place| {
                    let row =
                        codes.iter().flatten().position(|&code| code as usize == place).unwrap_or(place);
                    ambiguous_mark(source, name, layout.line_of(row))
                })?;
                if is_sheet && mark == Some(Mark::Comma) && numbers.uses(Mark::Point) {
                    let cause = format!("Column '{name}' holds both numbers and text with decimal commas.");
                    return Err(bad_file(
                        cause,
                        "Set its import option 'decimal_mark' to a point, and decide each text.",
                    ));
                }
                mark.inspect(|&mark| numbers.settle(mark));
                let spelling =
                    Spelling::Numbers { mark, needs_cleaning: needs_cleaning || numbers.is_typeset, decided };
                let values = match codes {
                    Some(codes) => codes.iter().map(|&code| numbers.values[code as usize]).collect(),
                    None => numbers.values,
                };
                (Values::Numbers(values), spelling)
            }
        };
        let column = Choices::of(name, header.options).assign_role(Column::new(name, values))?;
        if header.is_unnamed[place] {
            if column.missing() == column.len() {
                notes.push(format!("Column {} has no name and no values, and was left out.", place + 1));
                continue;
            }
            notes.push(format!("Column {} has no name, and is called '{name}'.", place + 1));
        }
        layout.columns.push((place, spelling));
        columns.push(column);
    }
    if columns.is_empty() {
        return Err(empty_file());
    }
    if layout.columns.iter().any(|(_, spelling)| spelling.mark() == Some(Mark::Comma)) {
        layout.decimal_mark = ',';
        notes.push("Numbers were read with a decimal comma: 1,5 is one and a half.".into());
    }
    Ok(Table::new(columns))
}

fn draft(
    labels: Labels,
    name: &str,
    options: &ImportOptions,
    layout: &mut Layout,
    notes: &mut Vec<String>,
) -> Draft {
    let choices = Choices::of(name, options);
    let verdict = labels.judge(&choices);
    let listed = strays::list(&labels, &verdict, &choices);
    layout.strays.extend((!listed.is_empty()).then(|| (name.to_owned(), listed)));
    let among_numbers = matches!(verdict, Verdict::Numbers { .. } | Verdict::Mixed(_));
    let is_worded_gap = |cell: &str| {
        !matches!(cell, "" | "NA") && if among_numbers { is_missing_number(cell) } else { is_missing(cell) }
    };
    let gap = labels.cells.iter().map(|cell| tidy(cell)).find(|cell| is_worded_gap(cell));
    notes.extend(gap.map(|word| format!("In column '{name}', cells such as '{word}' count as missing.")));
    match verdict {
        Verdict::Numbers { distinct, is_percent } => {
            if is_percent {
                notes.push(format!("Column '{name}' is in percent: 12% was read as 12."));
            }
            let is_plain = |cell: &Cow<str>| matches!(&**cell, "" | "NA") || Numeral::parse(cell).is_some();
            layout.quirks.has_full_width_numbers |=
                labels.cells.iter().any(|cell| cell.contains(is_full_width));
            let decided = strays::decided(&labels, &choices);
            notes.extend(strays::note(name, &decided));
            let needs_cleaning = !labels.cells.iter().all(is_plain) || !decided.is_empty();
            Draft::Numbers { numbers: distinct, codes: Some(labels.codes), needs_cleaning, decided }
        }
        Verdict::Mixed(is_stray) => {
            let rows = labels.codes.iter().enumerate().filter(|&(_, &code)| is_stray[code as usize]);
            let stray = |(row, &code): (usize, &u32)| StrayCell {
                row,
                text: tidy(&labels.cells[code as usize]).into(),
            };
            let strays: Vec<StrayCell> = rows.map(stray).collect();
            notes.push(format!(
                "Column '{name}' holds numbers, and {} that cannot be read as one, first on line {}.",
                counted(strays.len(), "cell"),
                layout.line_of(strays[0].row)
            ));
            let (cells, changes) = labels.into_factor(true);
            Draft::Done(Values::Mixed { cells, strays }, Spelling::Text { changes })
        }
        Verdict::Text | Verdict::Codes => {
            if matches!(verdict, Verdict::Codes) {
                notes.push(format!("Column '{name}' was kept as text: as numbers, its codes would change."));
            }
            let (cells, changes) = labels.into_factor(false);
            notes.extend(look_alikes(&cells).map(|rows| {
                let [first, second] = rows.map(|row| layout.line_of(row));
                format!(
                    "In column '{name}', lines {first} and {second} differ only in capitals, spacing or \
                    punctuation, and count as two levels. If they are one, recode one or correct the file."
                )
            }));
            Draft::Done(Values::Text(cells), Spelling::Text { changes })
        }
    }
}

/// The first rows of two levels that may be one. They stay apart, since `Aa` and `aa` are two genotypes.
fn look_alikes(cells: &Factor) -> Option<[usize; 2]> {
    let mut seen = FxHashMap::default();
    let mut levels = cells.levels().iter().zip(0..).filter(|_| cells.n_levels() <= MOST_COMPARED_LEVELS);
    let pair = levels.find_map(|(level, code)| Some([seen.insert(likeness(level), code)?, code]))?;
    let [a, b] = pair.map(|level| cells.codes().iter().position(|&code| code == level));
    Some([a.min(b)?, a.max(b)?])
}

fn ambiguous_mark(source: Source, name: &str, line: usize) -> crate::Error {
    let cause = format!(
        "In column '{name}', the mark in the number on line {line} could be a decimal mark or a thousands \
        separator, and nothing in the file says which."
    );
    let fix = "Set the import option 'decimal_mark' to a point or a comma.";
    source.fault(line, cause, fix)
}
