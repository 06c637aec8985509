//! A table as it is saved, with the plan that it carries.

use yates_protocol::{
    Cell, TableView,
    spreadsheet::{BYTE_ORDER_MARK, csv_line},
};
use yates_table::{Column, Values};

use crate::{dataset::Dataset, sheet::carrier};

impl Dataset {
    fn carrier(&self) -> Option<Column> {
        self.plan.as_ref().map(|packed| carrier::column(packed, self.table.n_rows()))
    }

    pub fn csv(&self) -> String {
        let carrier = self.carrier();
        let columns = || self.table.columns().iter().chain(&carrier);
        let line = |row: usize| csv_line(columns().map(|column| column.cell(row).unwrap_or_default()));
        let header = [BYTE_ORDER_MARK.to_owned(), csv_line(columns().map(Column::name))];
        header.into_iter().chain((0..self.table.n_rows()).map(line)).collect()
    }

    pub fn worksheet(&self) -> TableView {
        let carrier = self.carrier();
        let columns = || self.table.columns().iter().chain(&carrier);
        let cell = |column: &Column, row: usize| {
            let text = column.cell(row);
            let is_numeric = !matches!(column.values(), Values::Text(_));
            let number = text
                .as_ref()
                .and_then(|text| text.parse::<f64>().ok())
                .filter(|it| is_numeric && it.is_finite());
            number.map(Cell::Number).or(text.map(Cell::Text)).unwrap_or(Cell::Empty)
        };
        let rows = (0..self.table.n_rows()).map(|row| columns().map(|column| cell(column, row)).collect());
        TableView::new(&self.name, &columns().map(Column::name).collect::<Vec<_>>(), rows)
    }
}
