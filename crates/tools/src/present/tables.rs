//! The tables of estimates, tests and variances.

use yates_protocol::{Cell, TableView, format};
use yates_stats::{Estimate, Interval, TermTest, Test, mixed::RandomFit, model::AnovaType};

use super::words;

/// An estimate and its interval, as two cells.
pub fn interval_cells(interval: Interval) -> [Cell; 2] {
    let Interval { estimate, ci_low, ci_high } = interval;
    let [_, low, high] = words::rounded(interval);
    let limits = if ci_low.is_nan() && ci_high.is_nan() {
        Cell::Empty
    } else {
        Cell::text(format!("{low} to {high}"))
    };
    [Cell::measured(estimate, (estimate - ci_low).abs().min((ci_high - estimate).abs())), limits]
}

/// Named estimates. `tested` adds each one's test against zero.
pub fn estimates<'a>(
    title: &str,
    name: &str,
    rows: impl IntoIterator<Item = (String, &'a Estimate)>,
    confidence: f64,
    tested: bool,
) -> TableView {
    let rows: Vec<(String, &Estimate)> = rows.into_iter().collect();
    let has_df = rows.iter().any(|(_, value)| value.df.is_finite());
    let interval = words::interval_name(confidence);
    let shown = [true, true, true, true, has_df, tested, tested];
    let heads = [name, "Estimate", &interval, "SE", "df", if has_df { "t" } else { "z" }, "p"];
    let line = |(name, value): (String, &Estimate)| {
        let [estimate, limits] = interval_cells(value.interval());
        let cells = [
            Cell::Text(name),
            estimate,
            limits,
            Cell::number(value.std_error),
            Cell::df(value.df),
            Cell::number(value.statistic),
            Cell::p_value(value.p_value),
        ];
        only(cells, &shown)
    };
    TableView::new(title, &only(heads, &shown), rows.into_iter().map(line)).aggregate()
}

fn only<T>(items: impl IntoIterator<Item = T>, shown: &[bool]) -> Vec<T> {
    items.into_iter().zip(shown).filter_map(|(item, &shown)| shown.then_some(item)).collect()
}

pub fn without_empty_columns(mut table: TableView) -> TableView {
    let shown: Vec<bool> = (0..table.columns.len())
        .map(|column| table.rows.iter().any(|row| row[column] != Cell::Empty))
        .collect();
    table.columns = only(table.columns, &shown);
    table.rows = table.rows.into_iter().map(|row| only(row, &shown)).collect();
    table
}

pub fn tests<'a>(title: &str, name: &str, rows: impl IntoIterator<Item = (String, &'a Test)>) -> TableView {
    let rows: Vec<(String, &Test)> = rows.into_iter().collect();
    let is_f = rows.iter().any(|(_, test)| test.df_den.is_finite());
    let shown = [true, true, true, is_f, true];
    let line = |(name, test): (String, &Test)| {
        only(
            [
                Cell::Text(name),
                Cell::number(test.statistic),
                Cell::Count(test.df_num),
                Cell::df(test.df_den),
                Cell::p_value(test.p_value),
            ],
            &shown,
        )
    };
    TableView::new(
        title,
        &only([name, if is_f { "F" } else { "χ²" }, "df", "Error df", "p"], &shown),
        rows.into_iter().map(line),
    )
    .aggregate()
}

pub fn numeral(kind: AnovaType) -> &'static str {
    match kind {
        AnovaType::Sequential => "I",
        AnovaType::Hierarchical => "II",
        AnovaType::Marginal | AnovaType::MarginalAtMeans => "III",
    }
}

/// `method` completes the footnote "Type III ...".
pub fn anova(rows: &[TermTest], kind: AnovaType, method: &str) -> TableView {
    let label = |row: &TermTest| match row.at_zero.as_slice() {
        [] => row.term.clone(),
        covariates => {
            format!("{} (at {})", row.term, format::list(covariates.iter().map(|name| format!("{name} = 0"))))
        }
    };
    let numeral = numeral(kind);
    tests("Tests of terms", "Term", rows.iter().map(|row| (label(row), &row.test)))
        .note(format!("Type {numeral} {method}."))
}

/// The variance components, and the correlations if there are any.
pub fn variances(random: &RandomFit, residual: Option<f64>) -> Vec<TableView> {
    let total = random.total_variance(residual);
    let shown = [true, true, true, true, true, total.is_some()];
    let lines = random.components(residual).into_iter().map(|part| {
        let share = total.map_or(Cell::Empty, |total| Cell::Text(format::percent(part.variance / total)));
        let (term, levels) =
            (part.term.map_or(Cell::Empty, Cell::Text), part.levels.map_or(Cell::Empty, Cell::Count));
        only(
            [Cell::Text(part.group), term, levels, Cell::number(part.variance), Cell::number(part.sd), share],
            &shown,
        )
    });
    let components = TableView::new(
        "Variance components",
        &only(["Group", "Term", "Levels", "Variance", "SD", "Share"], &shown),
        lines,
    );
    let lines = random.correlations().into_iter().map(|pair| {
        vec![
            Cell::Text(pair.group),
            Cell::Text(pair.term_1),
            Cell::Text(pair.term_2),
            Cell::measured(pair.correlation, 0.1),
        ]
    });
    let correlations =
        TableView::new("Correlations of random effects", &["Group", "Term", "With", "Correlation"], lines);
    [components, correlations]
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .map(TableView::aggregate)
        .collect()
}
