//! The figures and tables of a design's quality. None shows a run.

use yates_design::doe::evaluate::{Alias, Certainty, correlations};
use yates_protocol::{
    Block, Cell, Exposure, Figure, TableView,
    figure::{Axis, Mark},
    format,
};

use super::Quality;
use crate::present::tables::without_empty_columns;

/// All those of seven factors.
const MOST_MAPPED_TERMS: usize = 28;
const MOST_PARTNERS: usize = 8;

impl Quality {
    pub fn figures(&self) -> Vec<Block> {
        let figures = [self.fds_plot(), self.alias_map()].into_iter().flatten();
        figures.map(|figure| Block::Figure(Figure { exposure: Exposure::Aggregate, ..figure })).collect()
    }

    pub fn tables(&self) -> Vec<Block> {
        let tables = [self.term_table(), self.efficiency_table(), self.alias_table()].into_iter();
        tables.filter(|table| !table.rows.is_empty()).map(|table| Block::Table(table.aggregate())).collect()
    }

    fn fds_plot(&self) -> Option<Figure> {
        let found = &self.efficiencies;
        let inner = self.fds.iter().map(|point| (point.fraction, point.spv));
        let points = [(0.0, found.spv_min?)].into_iter().chain(inner).chain([(1.0, found.spv_max?)]);
        let mut figure = Figure::new(
            "How precisely it predicts",
            "The share of all possible settings at which a prediction is at least this precise. Low and flat is best. At the dashed line, a prediction is as precise as one run.",
            Axis::linear("Fraction of design space"),
            Axis::linear("Standard error of a prediction, in SDs"),
        );
        figure.add(None, Mark::HorizontalRule(1.0));
        figure
            .add(None, Mark::Line(points.map(|(x, spv)| [x, (spv / found.n_runs as f64).sqrt()]).collect()));
        Some(figure)
    }

    fn alias_map(&self) -> Option<Figure> {
        let (terms, matrix) = correlations(&self.design, MOST_MAPPED_TERMS)?;
        let cells = (0..terms.len()).flat_map(|x| (0..terms.len()).map(move |y| (x, y)));
        // A bin's shade follows the logarithm of its count.
        let bin = |(x, y): (usize, usize)| [x as f64, y as f64, matrix[(x, y)].abs().exp2()];
        let bins: Vec<[f64; 3]> = cells.filter(|&cell| matrix[cell].abs() >= 0.05).map(bin).collect();
        let is_useful = bins.iter().any(|[x, y, _]| x != y);
        let mut figure = Figure::new(
            "Alias map",
            "The darker a square, the more its two terms are mixed up. As dark as the diagonal, they cannot be told apart. Blank is a correlation below 0.05.",
            Axis::categories("", terms.clone()),
            Axis::categories("", terms),
        );
        figure.add(None, Mark::Bins { size: [0.92; 2], bins });
        is_useful.then_some(figure)
    }

    fn term_table(&self) -> TableView {
        let rows = self.power.iter().zip(&self.vif).map(|(term, inflation)| {
            vec![
                Cell::text(&term.term),
                Cell::measured(term.power, 0.1),
                Cell::Count(term.df),
                Cell::measured(inflation.vif, 0.1),
                if term.whole_plot { Cell::text("whole plots") } else { Cell::Empty },
            ]
        });
        let table =
            TableView::new("Power by term", &["Term", "Power", "Error df", "VIF", "Tested against"], rows);
        without_empty_columns(table).note(format!(
            "For a coded coefficient of {} SD, two-sided at {}. A VIF of 1 means that no other term gets in the way.",
            format::number(self.assumed.effect_size),
            self.assumed.alpha
        ))
    }

    fn efficiency_table(&self) -> TableView {
        let found = &self.efficiencies;
        let rows = [
            ("D-efficiency, %", found.d_efficiency, "the coefficients together"),
            ("A-efficiency, %", found.a_efficiency, "the coefficients on average"),
            ("G-efficiency, %", found.g_efficiency, "the worst prediction"),
            ("Least SPV", found.spv_min, "the best prediction"),
            ("Mean SPV", found.spv_mean, "predictions on average"),
            ("Greatest SPV", found.spv_max, "the worst prediction"),
        ];
        let rows = rows.into_iter().filter_map(|(name, value, about)| {
            Some(vec![Cell::text(name), Cell::number(value?), Cell::text(about)])
        });
        let search = match found.spv_max_method {
            Some(Certainty::LowerBound) => {
                " The greatest is from a search, and the true one could be higher."
            }
            _ => "",
        };
        TableView::new("Efficiency", &["Measure", "Value", "It judges"], rows).note(format!(
            "Compare these only between designs for the same model and region: with curves or a mixture, none reaches a D of 100%. SPV is a prediction's variance times the number of runs.{search}"
        ))
    }

    fn alias_table(&self) -> TableView {
        let row = |aliases: &[Alias]| {
            let mut strongest: Vec<&Alias> =
                aliases.iter().filter(|it| it.correlation.abs() >= 0.3).collect();
            strongest.sort_by_key(|alias| -(1e6 * alias.correlation.abs()).round() as i64);
            let partner = |alias: &&Alias| match alias.is_full() {
                true => format!("{}{}", if alias.correlation < 0.0 { "-" } else { "" }, alias.aliased_with),
                false => format!("{} ({:.2})", alias.aliased_with, alias.correlation),
            };
            let more =
                strongest.len().checked_sub(MOST_PARTNERS + 1).map(|more| format!("{} more", more + 1));
            let partners = format::list(strongest.iter().take(MOST_PARTNERS).map(partner).chain(more));
            (!strongest.is_empty()).then(|| vec![Cell::text(&aliases[0].term), Cell::text(partners)])
        };
        // An interaction that has been named in full needs no row of its own.
        let mut named = std::collections::HashSet::new();
        let groups = self.aliases.chunk_by(|a, b| a.term == b.term).filter(|aliases| {
            let is_new = !named.contains(&aliases[0].term);
            named.extend(aliases.iter().filter(|alias| alias.is_full()).map(|alias| &alias.aliased_with));
            is_new
        });
        TableView::new("Aliases", &["Term", "Is mixed up with"], groups.filter_map(row))
            .note("Completely, unless a correlation is given. Those below 0.3, and partial ones between two interactions, are left out.")
    }
}
