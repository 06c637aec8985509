//! Tables with a column for each group, read into one column of groups and one of values.

use std::borrow::Cow;

use yates_protocol::{
    ImportOptions,
    import::{ColumnOptions, ColumnType},
};

use super::{
    Loaded,
    column::{Builder, finish_all},
    header::Header,
    labels::Dictionary,
    layout::{Layout, Origin},
    source::{MAX_ROWS, Source, bad_file, too_large},
};
use crate::{Column, Result, Role};

pub(super) fn load(source: Source, options: &ImportOptions, whole: &str) -> Result<Loaded> {
    // The values are typed once they are one column, so that all groups follow one convention.
    let header = Header::find(source, options)?;
    let as_text = |name: &String| ColumnOptions {
        name: name.clone(),
        kind: Some(ColumnType::Text),
        ..Default::default()
    };
    let as_typed = ImportOptions { columns: header.names.iter().map(as_text).collect(), ..options.clone() };
    let wide = super::load(source, &Header { options: &as_typed, ..header }, whole, None)?;

    // Gaps below a group's last value only pad it to the length of the longest.
    let length =
        |column: &Column| (0..column.len()).rfind(|&row| !column.is_missing(row)).map_or(0, |row| row + 1);
    let lengths: Vec<usize> = wide.table.columns().iter().map(length).collect();
    match lengths.iter().sum() {
        0 => return Err(bad_file("No group has a value.", "Export or copy the table again, with its rows.")),
        rows if rows > MAX_ROWS => return Err(too_large("values", rows, MAX_ROWS)),
        _ => {}
    }
    let factors: Vec<_> = wide.table.columns().iter().map(Column::factor).collect();
    let mut stack = Stack::new(&["group", "value"]);
    for ((column, cells), &length) in wide.table.columns().iter().zip(&factors).zip(&lengths) {
        for row in 0..length {
            let cell = if column.is_missing(row) { "" } else { cells.label(row) };
            stack.push(wide.layout.line_of(row), [column.name().into(), cell.into()]);
        }
    }
    let mut loaded = stack.finish(source, options, &[("group", ColumnType::Text)])?;
    loaded.notes.splice(..0, wide.notes);
    let names = wide.table.columns().iter().map(|column| column.name().into()).collect();
    loaded.layout.origin = Origin::Groups { wide: wide.layout.into(), names, lengths };
    Ok(loaded)
}

/// A long table that is put together from cells which stand elsewhere in the file.
pub(super) struct Stack<'a> {
    names: Vec<String>,
    columns: Vec<Dictionary<'a>>,
    jumps: Vec<(usize, usize)>,
}

impl<'a> Stack<'a> {
    pub fn new(names: &[&str]) -> Self {
        let columns = names.iter().map(|_| Dictionary::default()).collect();
        Self { names: names.iter().map(|&name| name.into()).collect(), columns, jumps: Vec::new() }
    }

    pub fn push<const N: usize>(&mut self, line: usize, cells: [Cow<'a, str>; N]) {
        let row = self.columns[0].codes.len();
        if self.jumps.last().is_none_or(|&(start, first)| first + (row - start) != line) {
            self.jumps.push((row, line));
        }
        self.columns.iter_mut().zip(&cells).for_each(|(column, cell)| column.push(cell));
    }

    /// The columns of `factors` have that role and type, unless the user gave them others.
    pub fn finish(
        self,
        source: Source,
        options: &ImportOptions,
        factors: &[(&str, ColumnType)],
    ) -> Result<Loaded> {
        let mut options = options.clone();
        for &(name, kind) in factors {
            let mut own = options.column(name).cloned().unwrap_or_default();
            (own.name, own.kind, own.role) =
                (name.into(), own.kind.or(Some(kind)), own.role.or(Some(Role::Factor)));
            options.columns.insert(0, own);
        }
        let header = Header::given(self.names, &options);
        let (mut layout, mut notes) =
            (Layout { jumps: self.jumps, ..Layout::new(source, &header) }, Vec::new());
        let builders = self.columns.into_iter().map(Builder::Labels).collect();
        let table = finish_all(builders, &header, source, &mut layout, &mut notes)?;
        Ok(Loaded { table, layout, notes })
    }
}
