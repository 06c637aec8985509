//! R code that reads a file as Yates read it.

use super::{
    cells::{MISSING_WORDS, is_missing},
    layout::{Decided, Layout, Origin, Spelling},
    numeral::Mark,
};
use crate::{Column, Table, Values, r};

impl Layout {
    /// R code that reads the file into a data frame `d` with the rows, names, types and missing values
    /// of `table`, which is the table that came with this layout. A mixed column arrives as text.
    ///
    /// ```
    /// let loaded = yates_table::read(b"arm,dose\nA,1\nB,2\n")?;
    /// let code = loaded.layout.r_code("trial.csv", &loaded.table);
    /// assert_eq!(code, r#"d <- read.csv("trial.csv", check.names = FALSE)"#);
    /// # Ok::<(), yates_table::Error>(())
    /// ```
    pub fn r_code(&self, file_name: &str, table: &Table) -> String {
        let columns = || self.columns.iter().map(|(_, spelling)| spelling).zip(table.columns());
        let mut code = match &self.origin {
            Origin::Rows => {
                let names: Vec<&str> = table.columns().iter().map(Column::name).collect();
                let as_text = columns().filter(|(spelling, column)| self.r_would_mistype(spelling, column));
                self.r_rows(file_name, &names, as_text.map(|(_, column)| column.name()))
            }
            Origin::Groups { wide, names, lengths } => wide.r_groups(file_name, names, lengths),
            Origin::Plates(grids) => self.r_plates(file_name, grids),
        };
        for (spelling, column) in columns() {
            code.extend(self.r_cleaning(spelling, column));
        }
        code.join("\n")
    }

    fn r_groups(&self, file_name: &str, names: &[String], lengths: &[usize]) -> Vec<String> {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let mut code = self.r_rows(file_name, &names, names.iter().copied());
        let lengths: Vec<String> = lengths.iter().map(usize::to_string).collect();
        code.push(format!("n <- c({})", lengths.join(", ")));
        code.push(
            "d <- data.frame(group = rep(names(d), n), value = unlist(Map(head, d, n), use.names = FALSE))"
                .into(),
        );
        code.push("d$value <- trimws(d$value)".into());
        code
    }

    fn r_rows<'n>(
        &self,
        file_name: &str,
        kept: &[&str],
        as_text: impl Iterator<Item = &'n str>,
    ) -> Vec<String> {
        let quirks = &self.quirks;
        let width = quirks.header_width.max(quirks.widest);
        let names_given = quirks.is_renamed || width > quirks.header_width;
        let (mut code, mut arguments) = self.r_input(file_name, names_given);

        if self.delimiter != Some(',') {
            arguments.push(self.r_separator());
        }
        if self.decimal_mark == ',' {
            arguments.push(r#"dec = ",""#.into());
        }
        if names_given {
            let mut names: Vec<String> = vec![String::new(); width];
            self.columns.iter().zip(kept).for_each(|((place, _), &name)| names[*place] = name.into());
            arguments.push(format!("header = FALSE, col.names = {}", r::strings(&names)));
        }
        let changes = self.columns.iter().flat_map(|(_, spelling)| match spelling {
            Spelling::Text { changes } => &changes[..],
            Spelling::Numbers { .. } => &[],
        });
        let is_used = |word: &&str| *word == "NA" || changes.clone().any(|(cell, _)| cell == word);
        let missing_words: Vec<&str> = MISSING_WORDS.into_iter().filter(is_used).collect();
        if missing_words.len() > 1 {
            arguments.push(format!("na.strings = {}", r::strings(&missing_words)));
        }
        if quirks.is_padded {
            arguments.push("strip.white = TRUE".into());
        }
        let classes: Vec<String> =
            as_text.map(|name| format!(r#"{} = "character""#, r::string(name))).collect();
        if !classes.is_empty() {
            arguments.push(format!("colClasses = c({})", classes.join(", ")));
        }
        code.push(format!("d <- read.csv({}, check.names = FALSE)", arguments.join(", ")));
        if self.columns.len() < width {
            code.push(r#"d <- d[names(d) != ""]"#.into());
        }
        code
    }

    /// Whether R must take the column as text: it would guess another type, or misread the numbers.
    fn r_would_mistype(&self, spelling: &Spelling, column: &Column) -> bool {
        match (spelling, column.values()) {
            (Spelling::Numbers { mark, needs_cleaning, .. }, _) => {
                *needs_cleaning
                    || self.origin != Origin::Rows
                    || mark.is_some_and(|mark| mark.symbol() != self.decimal_mark)
                    || column.missing() == column.len()
            }
            (_, Values::Text(cells) | Values::Mixed { cells, .. }) => {
                cells.levels().iter().all(|level| could_be_value(level))
            }
            _ => false,
        }
    }

    fn r_cleaning(&self, spelling: &Spelling, column: &Column) -> Vec<String> {
        let target = format!("d${}", r::name(column.name()));
        match spelling {
            Spelling::Numbers { .. } if !self.r_would_mistype(spelling, column) => Vec::new(),
            Spelling::Numbers { mark, decided, .. } => {
                let mark = mark.unwrap_or(Mark::Point).symbol();
                let narrow = match self.quirks.has_full_width_numbers {
                    true => {
                        format!(r#"chartr("\uff0d\uff0e\uff10-\uff19\uff25\uff45", "-.0-9Ee", {target})"#)
                    }
                    false => target.clone(),
                };
                let signed = format!(r#"gsub("[\u2212\u2013]", "-", {narrow})"#);
                let bare = format!(r#"gsub("[^-+0-9eE{mark}]", "", {signed})"#);
                let pointed = if mark == ',' { format!(r#"chartr(",", ".", {bare})"#) } else { bare };
                if decided.is_empty() {
                    return vec![format!("{target} <- as.numeric({pointed})")];
                }
                let decide = |Decided { cell, value, rows }: &Decided| {
                    // A workbook's error cells reach R as gaps, with no text to know them by.
                    let place = match self.options.sheet {
                        Some(_) => r::indices(rows),
                        None => format!("typed %in% {}", r::string(cell.trim_ascii())),
                    };
                    format!("{target}[{place}] <- {}", r::number(*value))
                };
                let mut code = vec![
                    format!("typed <- trimws({target})"),
                    format!("{target} <- suppressWarnings(as.numeric({pointed}))"),
                ];
                code.extend(decided.iter().map(decide));
                code
            }
            Spelling::Text { changes } => {
                let is_trimmed =
                    |(cell, label): &&(String, String)| !label.is_empty() && cell.trim_ascii() == label;
                let trim = changes
                    .iter()
                    .any(|change| is_trimmed(&change))
                    .then(|| format!("{target} <- trimws({target})"));
                let others = changes.iter().filter(|change| {
                    let is_read_as_missing = is_missing(&change.0) && self.origin == Origin::Rows;
                    !is_read_as_missing && !is_trimmed(change)
                });
                let replace = others.map(|(cell, label)| {
                    let label = if label.is_empty() { "NA".into() } else { r::string(label) };
                    format!("{target}[{target} %in% {}] <- {label}", r::string(cell))
                });
                replace.chain(trim).collect()
            }
        }
    }
}

/// Whether R might read the label as a number, a complex number or a truth value.
fn could_be_value(label: &str) -> bool {
    let bare = label.trim_start_matches(['-', '+']).to_ascii_lowercase();
    let is_numeral = bare.starts_with(['.', ',']) || bare.starts_with(|first: char| first.is_ascii_digit());
    (is_numeral && bare.bytes().all(|byte| byte.is_ascii_hexdigit() || b".,+-xpil ".contains(&byte)))
        || ["t", "f", "true", "false", "inf", "infinity", "nan", "na"].contains(&bare.as_str())
}
