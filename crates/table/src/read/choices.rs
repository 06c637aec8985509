//! The import options, as each part of the reader needs them.

use std::borrow::Cow;

use yates_protocol::{
    ImportOptions,
    import::{ColumnType, Decision, Delimiter, Shape},
};

use super::{numeral::Mark, source::lines};
use crate::{Column, Error, Result, Role, Table, Values, role::names_individuals};

const DELIMITERS: [(Delimiter, Option<u8>); 5] = [
    (Delimiter::Comma, Some(b',')),
    (Delimiter::Semicolon, Some(b';')),
    (Delimiter::Tab, Some(b'\t')),
    (Delimiter::Bar, Some(b'|')),
    (Delimiter::None, None),
];

/// Runs of spaces have become tabs by the time that lines are split.
pub(super) fn delimiter_byte(chosen: Delimiter) -> Option<u8> {
    DELIMITERS.iter().find(|(name, _)| *name == chosen).map_or(Some(b'\t'), |&(_, byte)| byte)
}

pub(super) fn delimiter_name(mark: Option<char>) -> Option<Delimiter> {
    DELIMITERS.iter().find(|(_, byte)| byte.map(char::from) == mark).map(|&(name, _)| name)
}

/// The options with their lines in order, and with what one of them implies for another.
pub(super) fn checked(given: &ImportOptions) -> Result<ImportOptions> {
    let marks = given.columns.iter().map(|column| column.decimal_mark).chain([given.decimal_mark]);
    if marks.flatten().any(|mark| !".,".contains(mark)) {
        return Err(Error::invalid(
            "A decimal mark is a point or a comma.",
            "Give 'decimal_mark' as \".\" or \",\".",
        ));
    }
    let decisions = given.columns.iter().flat_map(|column| &column.strays);
    if decisions.filter_map(|decision| decision.value).any(|value| !value.is_finite()) {
        return Err(Error::invalid(
            "A text can only stand for a finite number.",
            "Give a number, or no value.",
        ));
    }
    let mut options = given.clone();
    options.skip_lines.sort_unstable();
    options.fill_short_rows |= options.shape == Some(Shape::Groups);
    if options.sheet.is_some() {
        (options.encoding, options.delimiter) = (None, Some(Delimiter::Tab));
    }
    Ok(options)
}

pub(super) fn check_names(options: &ImportOptions, table: &Table) -> Result<()> {
    let available = || table.columns().iter().map(|column| column.name().to_owned());
    let named = options.columns.iter().map(|column| column.name.clone());
    let unknown: Vec<String> =
        named.filter(|name| !table.columns().iter().any(|column| column.name() == name)).collect();
    if unknown.is_empty() {
        Ok(())
    } else {
        Err(Error::UnknownColumns { unknown, available: available().collect() })
    }
}

/// The text with unwanted lines blanked, so that the others keep their numbers.
pub(super) fn chosen_lines<'t>(text: &'t str, options: &ImportOptions) -> Cow<'t, str> {
    // The line above the names stays, since it may name their groups.
    let first = options.header_line.unwrap_or(0).saturating_sub(1);
    let is_spaced = options.delimiter == Some(Delimiter::Spaces);
    if first <= 1 && !is_spaced && options.last_line.is_none() && options.skip_lines.is_empty() {
        return text.into();
    }
    let mut chosen = String::with_capacity(text.len());
    for (line, number) in lines(text).zip(1..=options.last_line.unwrap_or(usize::MAX)) {
        if number < first || options.skip_lines.binary_search(&number).is_ok() {
            chosen.push(' ');
        } else if is_spaced {
            push_tabbed(&mut chosen, line);
        } else {
            chosen.push_str(line);
        }
        chosen.push('\n');
    }
    chosen.into()
}

fn push_tabbed(text: &mut String, line: &str) {
    let mut is_quoted = false;
    let cells = line.split(|letter| {
        is_quoted ^= letter == '"';
        !is_quoted && matches!(letter, ' ' | '\t')
    });
    text.push_str(&cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("\t"));
}

/// All that is settled about one column before its cells are looked at.
pub(super) struct Choices<'o> {
    pub names_individuals: bool,
    pub is_text: bool,
    pub is_number: bool,
    pub mark: Option<Mark>,
    role: Option<Role>,
    decisions: &'o [Decision],
}

impl<'o> Choices<'o> {
    pub fn of(name: &str, options: &'o ImportOptions) -> Self {
        let own = options.column(name);
        let kind = own.and_then(|own| own.kind);
        let is_text = kind == Some(ColumnType::Text);
        let decisions = own.filter(|_| !is_text).map_or(&[][..], |own| &own.strays);
        Self {
            names_individuals: names_individuals(name),
            is_text,
            is_number: kind == Some(ColumnType::Number) || !decisions.is_empty(),
            mark: own.and_then(|own| own.decimal_mark).or(options.decimal_mark).map(Mark::of),
            role: own.and_then(|own| own.role),
            decisions,
        }
    }

    /// The value that the user gave this text, NaN if it is missing.
    pub fn decision(&self, text: &str) -> Option<f64> {
        let decision = self.decisions.iter().find(|decision| decision.text == text)?;
        Some(decision.value.unwrap_or(f64::NAN))
    }

    pub fn assign_role(&self, column: Column) -> Result<Column> {
        match self.role {
            Some(Role::Number) if matches!(column.values(), Values::Text(_)) => Err(Error::invalid(
                format!("Column '{}' holds text, so its role cannot be number.", column.name()),
                "Set its 'type' to number as well, or choose another role.",
            )),
            Some(role) => Ok(column.with_role(role)),
            None => Ok(column),
        }
    }
}
