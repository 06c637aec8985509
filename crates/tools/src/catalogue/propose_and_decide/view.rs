//! The result's figures and tables.

use serde_json::json;
use yates_design::{
    decide::{Fit, Measure, Quality, Severity},
    doe::{Design, Run, plain_term},
};
use yates_protocol::{
    Block, Cell, Exposure, Figure, TableView,
    figure::{Axis, Interval, Mark, PointStyle},
    format,
};
use yates_stats::descriptive::range;

use super::{
    fields::{Output, Prediction},
    words::model_name,
};
use crate::{
    doe::{entry_sheet, runs_view},
    present::tables,
};

fn points(points: impl IntoIterator<Item = [f64; 2]>, style: PointStyle) -> Mark {
    Mark::Points { points: points.into_iter().collect(), style }
}

fn left_out(fit: &Fit) -> Figure {
    let (values, name) = (&fit.surrogate.seen.values, &fit.response);
    let caption = "Each run is predicted from all the others. The nearer the line, the better the model.";
    let mut figure = Figure::new(
        format!("Check of the model for {name}"),
        caption,
        Axis::linear(format!("Predicted {name}")),
        Axis::linear(format!("Measured {name}")),
    );
    let (low, high) = range(values);
    figure.add(None, Mark::Guide(vec![[low, low], [high, high]]));
    figure.add(
        None,
        points(
            fit.surrogate.calibration.predictions.iter().zip(values).map(|(&x, &y)| [x, y]),
            PointStyle::Plain,
        ),
    );
    figure
}

impl Output {
    pub(super) fn view(&self) -> Vec<Block> {
        let lead = if self.fits.len() > 1 { self.trade_off() } else { self.course() };
        // The design remembers the goals and the budget, and a form shows them only beside an intent.
        let again = json!({"intent": self.intent, "n_add": self.n_added});
        let sheet = (self.n_added > 0).then(|| entry_sheet(&self.design, Some(again)));
        let findings = [self.outliers(), self.expectations(), self.front(), self.gain_table()]
            .into_iter()
            .flatten()
            .map(Block::Table);
        let first = lead.map(Block::Figure).into_iter().chain(sheet).chain(findings);
        let checks = self.fits.iter().map(left_out).map(Block::Figure);
        let rest = [Some(self.checks()), Some(self.score()), self.history(), self.notes()];
        first.chain(checks).chain(rest.into_iter().flatten().map(Block::Table)).collect()
    }

    fn proposed(&self) -> &[Run] {
        &self.design.runs[self.design.runs.len() - self.n_added..]
    }

    /// Results from the user's file or sheet are their rows.
    fn exposure_of_results(&self) -> Exposure {
        if self.reads_rows { Exposure::RowLevel } else { Exposure::Aggregate }
    }

    fn course(&self) -> Option<Figure> {
        let (fit, _) = (&self.fits[0], self.search.as_ref()?);
        let caption = "Points are results. Bars are the proposed runs, with 95% prediction intervals.";
        let mut figure = Figure::new(
            "Results so far, and the next runs",
            caption,
            Axis::linear("Run"),
            Axis::linear(&fit.response),
        );
        figure.series = vec!["Measured".into(), "Proposed".into()];
        let seen = &fit.surrogate.seen;
        figure.add(
            Some(0),
            points(
                seen.rows
                    .iter()
                    .zip(&seen.values)
                    .map(|(&row, &value)| [self.design.runs[row].number.into(), value]),
                PointStyle::Plain,
            ),
        );
        let interval = |(run, it): (&Run, &Prediction)| Interval {
            at: run.number.into(),
            estimate: it.value.estimate,
            low: it.value.ci_low,
            high: it.value.ci_high,
        };
        figure.add(
            Some(1),
            Mark::Intervals(self.proposed().iter().zip(&self.predictions).map(interval).collect()),
        );
        Some(figure)
    }

    fn result(&self, fit: &Fit, row: usize) -> Option<f64> {
        let seen = &fit.surrogate.seen;
        seen.rows.binary_search(&row).ok().map(|place| seen.values[place])
    }

    fn trade_off(&self) -> Option<Figure> {
        let (front, [x, y]) = (&self.search.as_ref()?.front, [&self.fits[0], &self.fits[1]]);
        let caption = "No other run beats one on the Pareto front on every goal. The proposed runs are drawn as predicted.";
        let mut figure = Figure::new(
            "The trade-off between the goals",
            caption,
            Axis::linear(&x.response),
            Axis::linear(&y.response),
        );
        figure.series = ["Pareto front", "Proposed", "Other runs"].map(String::from).into();
        let at = |row: usize| Some([self.result(x, row)?, self.result(y, row)?]);
        figure.add(
            Some(2),
            points(
                (0..self.design.runs.len()).filter(|row| !front.contains(row)).filter_map(at),
                PointStyle::Faint,
            ),
        );
        figure.add(Some(0), points(front.iter().copied().filter_map(at), PointStyle::Bold));
        figure.add(
            Some(1),
            points(
                self.predictions
                    .chunks(self.fits.len())
                    .map(|run| [run[0].value.estimate, run[1].value.estimate]),
                PointStyle::Plain,
            ),
        );
        Some(figure)
    }

    fn outliers(&self) -> Option<TableView> {
        let row = |fit: &Fit| {
            let number = fit.outlying_run()?;
            let row = self.design.runs.iter().position(|run| run.number == number)?;
            Some(vec![
                Cell::Count(number as usize),
                Cell::text(&fit.response),
                Cell::number(self.result(fit, row)),
            ])
        };
        let rows: Vec<Vec<Cell>> = self.fits.iter().filter_map(row).collect();
        (!rows.is_empty()).then(|| TableView {
            exposure: self.exposure_of_results(),
            ..TableView::new("Results to check", &["Run", "Response", "Result"], rows)
        })
    }

    fn expectations(&self) -> Option<TableView> {
        let numbers = self.proposed().iter().flat_map(|run| self.fits.iter().map(|_| run.number));
        let row = |(run, it): (u32, &Prediction)| {
            [Cell::Count(run as usize), Cell::text(&it.response)]
                .into_iter()
                .chain(tables::interval_cells(it.value))
                .collect()
        };
        let columns = ["Run", "Response", "Predicted", "95% prediction interval"];
        let table = TableView::new(
            "What the proposed runs should give",
            &columns,
            numbers.zip(&self.predictions).map(row),
        );
        let note = "The first is at the predicted best settings. The others try where better ones may lie.";
        (self.best.is_some() && self.n_added > 0).then(|| table.note(note).aggregate())
    }

    fn front(&self) -> Option<TableView> {
        let front = &self.search.as_ref().filter(|search| !search.front.is_empty())?.front;
        let runs = front.iter().map(|&row| self.design.runs[row].clone()).collect();
        let mut table =
            runs_view(&Design { outline: self.design.outline.clone(), runs, responses: Vec::new() });
        table.columns.extend(self.fits.iter().map(|fit| fit.response.clone()));
        for (cells, &row) in table.rows.iter_mut().zip(front) {
            cells.extend(self.fits.iter().map(|fit| Cell::number(self.result(fit, row))));
        }
        Some(TableView { title: "Pareto front".into(), exposure: self.exposure_of_results(), ..table })
    }

    fn gain_table(&self) -> Option<TableView> {
        let sides = [&self.comparison.before, &self.comparison.after];
        let row = |name: &str, cell: &dyn Fn(&Quality) -> Cell| {
            [Cell::text(name)].into_iter().chain(sides.map(cell)).collect()
        };
        let mut rows: Vec<Vec<Cell>> = vec![
            row("Runs", &|it| Cell::Count(it.efficiencies.n_runs)),
            row("D-efficiency, %", &|it| Cell::number(it.efficiencies.d_efficiency)),
            row("A-efficiency, %", &|it| Cell::number(it.efficiencies.a_efficiency)),
            row("G-efficiency, %", &|it| Cell::number(it.efficiencies.g_efficiency)),
        ];
        let power = |it: &Quality, term: usize| {
            Cell::number(it.power.get(term).and_then(|it| it.power).map(|power| 100.0 * power))
        };
        rows.extend(
            sides[1].power.iter().enumerate().map(|(term, it)| {
                row(&format!("Power for {}, %", plain_term(&it.term)), &|it| power(it, term))
            }),
        );
        let note = "Efficiencies are per run, so they can fall as information grows. Power is for a coded coefficient as large as the noise's SD, at 0.05.";
        (self.search.is_none() && self.n_added > 0).then(|| {
            TableView::new("What the new runs add", &["Measure", "Now", "With them"], rows)
                .note(note)
                .aggregate()
        })
    }

    fn checks(&self) -> TableView {
        let mut rows = Vec::new();
        for Fit { response, surrogate, .. } in &self.fits {
            let rival = surrogate.rival.as_ref().map(|(kind, found)| (*kind, found, " (not used)"));
            for (kind, found, use_of_it) in
                [(surrogate.kind(), &surrogate.calibration, "")].into_iter().chain(rival)
            {
                let model = Cell::text(format::capitalised(model_name(kind)) + use_of_it);
                let cells = [
                    Cell::text(response),
                    model,
                    Cell::number(found.rmse),
                    Cell::number(found.q_squared),
                    Cell::number(found.log_score),
                ];
                rows.push(
                    cells
                        .into_iter()
                        .chain(found.coverage.map(|share| Cell::text(format::percent(share))))
                        .collect(),
                );
            }
        }
        let columns = ["Response", "Model", "Typical error", "Q²", "Log score", "In 50%", "In 80%", "In 95%"];
        let note = "Q² is the share of the variance that is predicted, and the higher log score wins. The last columns are the shares of runs inside their intervals.";
        TableView::new("Predictions of runs left out", &columns, rows).note(note).aggregate()
    }

    fn score(&self) -> TableView {
        let score = &self.decision.score;
        let benefit = if self.search.is_some() {
            "Benefit: the expected improvement"
        } else if self.design.space().is_mixture() {
            "Benefit: the gain in precision"
        } else {
            "Benefit: the gain in power"
        };
        let parts = [
            (benefit, score.benefit, 1.0),
            ("Cost: the new runs' share of all runs", score.cost, -score.cost_weight),
            ("Risk: the variance not predicted", score.risk, -score.risk_weight),
        ];
        let part = |(name, value, weight): (&str, f64, f64)| {
            vec![
                Cell::text(name),
                Cell::measured(value, 0.1),
                Cell::measured(weight, 0.1),
                Cell::measured(value * weight, 0.1),
            ]
        };
        let total = vec![Cell::text("Score"), Cell::Empty, Cell::Empty, Cell::measured(score.composite, 0.1)];
        let note = match self.decision.gate {
            Some(_) => format!("The score did not decide, because {}.", self.decision.reasoning),
            None => format!("The runs are worth making from a score of {}.", score.threshold),
        };
        TableView::new(
            "The score behind the decision",
            &["Part", "Value", "Weight", "Adds"],
            parts.map(part).into_iter().chain([total]),
        )
        .note(note)
        .aggregate()
    }

    fn history(&self) -> Option<TableView> {
        let convergence = Some(&self.convergence).filter(|it| it.history.len() > 1)?;
        let measure = match convergence.measure {
            Measure::Given => "As given",
            Measure::BestSoFar => "Best result so far",
            Measure::Hypervolume => "Hypervolume",
            Measure::StandardError => "Mean standard error, in noise SDs",
        };
        let rows = convergence
            .history
            .iter()
            .zip(1..)
            .map(|(&value, wave)| vec![Cell::Count(wave), Cell::number(value)]);
        let note = format!(
            "Two changes in a row of {} or less end the search.",
            format::number(convergence.negligible_change)
        );
        Some(TableView {
            exposure: self.exposure_of_results(),
            ..TableView::new("Progress", &["Wave", measure], rows).note(note)
        })
    }

    /// The graver issues are the result's warnings.
    fn notes(&self) -> Option<TableView> {
        let notes = self.diagnostics.issues.iter().filter(|issue| issue.severity == Severity::Info);
        let rows: Vec<Vec<Cell>> =
            notes.map(|issue| vec![Cell::text(&issue.message), Cell::text(&issue.recommendation)]).collect();
        (!rows.is_empty()).then(|| TableView::new("Notes", &["Finding", "What to do"], rows).aggregate())
    }
}
