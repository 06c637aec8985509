//! R code that reads a file as Yates read it.

use std::ops::RangeInclusive;

use super::{
    cells::{MISSING_WORDS, is_missing},
    layout::{Layout, SkipReason, Spelling},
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
        let columns = || self.columns.iter().zip(table.columns());
        let quirks = &self.quirks;
        let width = quirks.header_width.max(quirks.widest);
        let names_given = quirks.is_renamed || width > quirks.header_width;
        let (mut code, mut arguments) = self.r_input(file_name, names_given);

        match self.delimiter {
            Some(',') => {}
            // Any mark will do that a single column's cells do not hold.
            other => arguments.push(format!("sep = {}", r::string(&other.unwrap_or('\u{1f}').to_string()))),
        }
        if self.decimal_mark == ',' {
            arguments.push(r#"dec = ",""#.into());
        }
        if names_given {
            let mut names: Vec<String> = vec![String::new(); width];
            columns().for_each(|((place, _), column)| names[*place] = column.name().into());
            arguments.push(format!("header = FALSE, col.names = {}", strings(&names)));
        }
        let changes = self.columns.iter().flat_map(|(_, spelling)| match spelling {
            Spelling::Text { changes } => &changes[..],
            Spelling::Numbers { .. } => &[],
        });
        let is_used = |word: &&str| *word == "NA" || changes.clone().any(|(cell, _)| cell == word);
        let missing_words: Vec<&str> = MISSING_WORDS.into_iter().filter(is_used).collect();
        if missing_words.len() > 1 {
            arguments.push(format!("na.strings = {}", strings(&missing_words)));
        }
        if quirks.is_padded {
            arguments.push("strip.white = TRUE".into());
        }
        let classes = columns().filter(|((_, spelling), column)| self.r_would_mistype(spelling, column));
        let classes: Vec<String> =
            classes.map(|(_, column)| format!(r#"{} = "character""#, r::string(column.name()))).collect();
        if !classes.is_empty() {
            arguments.push(format!("colClasses = c({})", classes.join(", ")));
        }
        code.push(format!("d <- read.csv({}, check.names = FALSE)", arguments.join(", ")));
        if self.columns.len() < width {
            code.push(r#"d <- d[names(d) != ""]"#.into());
        }
        for ((_, spelling), column) in columns() {
            code.extend(self.r_cleaning(spelling, column));
        }
        code.join("\n")
    }

    /// Any statements that come before `read.csv`, and the arguments that tell it what to read.
    fn r_input(&self, file_name: &str, names_given: bool) -> (Vec<String>, Vec<String>) {
        let (quirks, file) = (&self.quirks, r::string(file_name));
        let above = if names_given { quirks.header_last_line } else { self.header_line - 1 };
        let encoding =
            self.encoding.map(|name| r::string(if name == "UTF-8" { "UTF-8-BOM" } else { "UTF-16" }));
        // R passes over blank lines by itself.
        let is_dropped = |reason| !matches!(reason, SkipReason::Blank | SkipReason::AboveHeader);
        let dropped = self.skipped.iter().filter(|skipped| is_dropped(skipped.reason));
        let mut dropped: Vec<_> = dropped.map(|skipped| skipped.lines.clone()).collect();
        let miscounts_lines =
            quirks.has_doubled_returns && (above > 0 || !dropped.is_empty() || !quirks.rewritten.is_empty());
        if dropped.is_empty() && quirks.rewritten.is_empty() && !quirks.has_nul && !miscounts_lines {
            let skip = (above > 0).then(|| format!("skip = {above}"));
            let encoding = encoding.map(|name| format!("fileEncoding = {name}"));
            return (Vec::new(), [Some(file), encoding, skip].into_iter().flatten().collect());
        }
        let mut code = vec![if miscounts_lines
            && self.encoding.is_none_or(|name| name == "UTF-8")
            && !quirks.has_nul
        {
            format!(
                r#"lines <- strsplit(sub("^\ufeff", "", readChar({file}, file.size({file}))), "\r\n?|\n")[[1]]"#
            )
        } else {
            let input = encoding.map_or(file.clone(), |name| format!("file({file}, encoding = {name})"));
            format!(
                "lines <- readLines({input}, warn = FALSE{})",
                if quirks.has_nul { ", skipNul = TRUE" } else { "" }
            )
        }];
        for (lines, row) in &quirks.rewritten {
            code.push(format!("lines[{}] <- {}", lines.start(), r::string(row)));
            dropped.extend((lines.end() > lines.start()).then(|| lines.start() + 1..=*lines.end()));
        }
        dropped.splice(..0, (above > 0).then_some(1..=above));
        let spans: Vec<String> = dropped.iter().map(span).collect();
        let kept = if spans.is_empty() { "lines".into() } else { format!("lines[-c({})]", spans.join(", ")) };
        (code, vec![format!("text = {kept}")])
    }

    /// Whether R must take the column as text: it would guess another type, or misread the numbers.
    fn r_would_mistype(&self, spelling: &Spelling, column: &Column) -> bool {
        match (spelling, column.values()) {
            (Spelling::Numbers { mark, needs_cleaning }, _) => {
                *needs_cleaning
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
            Spelling::Numbers { mark, .. } => {
                let mark = mark.unwrap_or(Mark::Point).symbol();
                let signed = format!(r#"gsub("[\u2212\u2013]", "-", {target})"#);
                let bare = format!(r#"gsub("[^-+0-9eE{mark}]", "", {signed})"#);
                let pointed = if mark == ',' { format!(r#"chartr(",", ".", {bare})"#) } else { bare };
                vec![format!("{target} <- as.numeric({pointed})")]
            }
            Spelling::Text { changes } => {
                let is_trimmed =
                    |(cell, label): &&(String, String)| !label.is_empty() && cell.trim_ascii() == label;
                let trim = changes
                    .iter()
                    .any(|change| is_trimmed(&change))
                    .then(|| format!("{target} <- trimws({target})"));
                let others = changes.iter().filter(|change| !is_missing(&change.0) && !is_trimmed(change));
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

fn strings(texts: &[impl AsRef<str>]) -> String {
    format!("c({})", texts.iter().map(|text| r::string(text.as_ref())).collect::<Vec<_>>().join(", "))
}

fn span(lines: &RangeInclusive<usize>) -> String {
    if lines.start() == lines.end() {
        lines.start().to_string()
    } else {
        format!("{}:{}", lines.start(), lines.end())
    }
}
