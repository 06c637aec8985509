//! R code that gets the wanted lines out of a file or a workbook.

use std::ops::RangeInclusive;

use yates_protocol::import::Delimiter;

use super::{
    layout::{Layout, SkipReason},
    plates::Grid,
};
use crate::{r, wells::row_name};

/// Writes a sheet's `cells` out as `yates-excel` does.
const SHEET_TO_LINES: &str = r#"as_text <- function(x) {
  if (is.na(x)) return("")
  if (inherits(x, "POSIXct")) return(sub("^1899-12-31 | 00:00:00$", "", format(x + 0.5, "%Y-%m-%d %H:%M:%S")))
  if (is.numeric(x)) return(sprintf(if (as.numeric(sprintf("%.15g", x)) == x) "%.15g" else "%.17g", x))
  x <- gsub("[\t\r\n]+", " ", x)
  if (grepl('"', x)) paste0('"', gsub('"', '""', x), '"') else x
}
lines <- do.call(paste, c(unname(lapply(cells, function(column) vapply(column, as_text, ""))), sep = "\t"))
lines <- sub("^\t+$", "", lines)"#;

impl Layout {
    /// Any statements that come before `read.csv`, and the arguments that tell it what to read.
    pub(super) fn r_input(&self, file_name: &str, names_given: bool) -> (Vec<String>, Vec<String>) {
        let quirks = &self.quirks;
        let above = if names_given { quirks.header_last_line } else { self.header_line - 1 };
        // R passes over blank lines by itself.
        let is_dropped = |reason| !matches!(reason, SkipReason::Blank | SkipReason::AboveHeader);
        let dropped = self.skipped.iter().filter(|skipped| is_dropped(skipped.reason));
        let mut dropped: Vec<_> = dropped.map(|skipped| skipped.lines.clone()).collect();
        let is_converted = self.options.sheet.is_some() || self.options.delimiter == Some(Delimiter::Spaces);
        let miscounts_lines = quirks.has_doubled_returns && above > 0;
        if dropped.is_empty()
            && quirks.rewritten.is_empty()
            && !quirks.has_nul
            && !miscounts_lines
            && !is_converted
        {
            let skip = (above > 0).then(|| format!("skip = {above}"));
            let encoding = self.r_encoding().map(|name| format!("fileEncoding = {name}"));
            return (
                Vec::new(),
                [Some(r::string(file_name)), encoding, skip].into_iter().flatten().collect(),
            );
        }
        let mut code = self.r_lines(file_name);
        for (lines, row) in &quirks.rewritten {
            code.push(format!("lines[{}] <- {}", lines.start(), r::string(row)));
            dropped.extend((lines.end() > lines.start()).then(|| lines.start() + 1..=*lines.end()));
        }
        dropped.splice(..0, (above > 0).then_some(1..=above));
        let spans: Vec<String> = dropped.iter().map(span).collect();
        let kept = if spans.is_empty() { "lines".into() } else { format!("lines[-c({})]", spans.join(", ")) };
        (code, vec![format!("text = {kept}")])
    }

    /// Statements that leave every line in `lines`.
    fn r_lines(&self, file_name: &str) -> Vec<String> {
        let (quirks, file) = (&self.quirks, r::string(file_name));
        if let Some(sheet) = &self.options.sheet {
            let read = format!(
                "cells <- readxl::read_xlsx({file}, {}, readxl::cell_limits(c(1, 1), c(NA, NA)),\n  \
                col_names = FALSE, col_types = \"list\", trim_ws = FALSE, .name_repair = \"minimal\")",
                r::string(sheet)
            );
            return vec![read, SHEET_TO_LINES.into()];
        }
        let is_utf8 = self.options.encoding.as_deref() == Some("UTF-8");
        let mut code = vec![if quirks.has_doubled_returns && is_utf8 && !quirks.has_nul {
            format!(
                r#"lines <- strsplit(sub("^\ufeff", "", readChar({file}, file.size({file}))), "\r\n?|\n")[[1]]"#
            )
        } else {
            let input =
                self.r_encoding().map_or(file.clone(), |name| format!("file({file}, encoding = {name})"));
            format!(
                "lines <- readLines({input}, warn = FALSE{})",
                if quirks.has_nul { ", skipNul = TRUE" } else { "" }
            )
        }];
        if self.options.delimiter == Some(Delimiter::Spaces) {
            code.push(
                r#"lines <- gsub('"[^"]*"(*SKIP)(*F)|[ \t]+', "\t", trimws(lines), perl = TRUE)"#.into(),
            );
        }
        code
    }

    fn r_encoding(&self) -> Option<String> {
        Some(r::string(match (self.options.encoding.as_deref()?, self.quirks.has_byte_order_mark) {
            ("UTF-8", false) => return None,
            ("UTF-8", true) => "UTF-8-BOM",
            (_, true) => "UTF-16",
            (name, false) => name,
        }))
    }

    pub(super) fn r_separator(&self) -> String {
        // Any mark will do that a single column's cells do not hold.
        format!("sep = {}", r::string(&self.delimiter.unwrap_or('\u{1f}').to_string()))
    }

    pub(super) fn r_plates(&self, file_name: &str, grids: &[Grid]) -> Vec<String> {
        let mut code = self.r_lines(file_name);
        code.push(format!(
            "wells <- function(plate, at, cells, rows, columns) {{\n  \
            grid <- read.csv(text = lines[at], {}, header = FALSE, col.names = 1:{}, colClasses = \"character\", strip.white = TRUE)\n  \
            row <- rep(rows, each = length(columns))\n  \
            data.frame(plate, well = paste0(row, columns), row, column = columns, value = c(t(grid[cells])))\n}}",
            self.r_separator(),
            grids.iter().map(|grid| grid.widest).max().unwrap_or(1)
        ));
        let call = |grid: &Grid| {
            let lines: Vec<usize> = grid.rows.iter().map(|(_, start)| start.line).collect();
            format!(
                "  wells({}, {}, {}, {}, {})",
                grid.summary.number,
                r::indices(&lines),
                span(&(grid.cells.start + 1..=grid.cells.end)),
                r::strings(grid.rows.iter().map(|&(row, _)| row_name(row))),
                span(&(grid.first_column + 1..=grid.first_column + grid.cells.len()))
            )
        };
        code.push(format!("d <- rbind(\n{}\n)", grids.iter().map(call).collect::<Vec<_>>().join(",\n")));
        code
    }
}

fn span(lines: &RangeInclusive<usize>) -> String {
    if lines.start() == lines.end() {
        lines.start().to_string()
    } else {
        format!("{}:{}", lines.start(), lines.end())
    }
}
