//! Pieces of R code. Every name and level passes through the quoting in [`yates_table::r`].

use yates_table::{Column, Values, r};

/// `d$name`.
pub fn column(name: &str) -> String {
    format!("d${}", r::name(name))
}

/// `c("a", "b")`, or just `"a"`.
pub fn strings<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    vector(items.into_iter().map(|item| r::string(item.as_ref())))
}

pub fn vector(items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        items => format!("c({})", items.join(", ")),
    }
}

/// Drops the rows that lack any of `columns`. Nothing, if none does.
pub fn complete_rows<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let gappy: Vec<&str> =
        columns.into_iter().filter(|column| column.missing() > 0).map(Column::name).collect();
    if gappy.is_empty() {
        String::new()
    } else {
        format!("d <- d[complete.cases(d[{}]), , drop = FALSE]\n", strings(gappy))
    }
}

/// Makes a column a factor with its levels in our order.
pub fn factor(of: &Column, levels: &[String]) -> String {
    let levels = if matches!(of.values(), Values::Numbers(_)) {
        vector(levels.iter().cloned())
    } else {
        strings(levels)
    };
    format!("{0} <- factor({0}, levels = {levels})\n", column(of.name()))
}
