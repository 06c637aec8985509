//! The best settings, and each response's terms, checks and residuals.

use yates_design::doe::analysis::{Analysis, Best, Effect};
use yates_protocol::{Cell, Profiler, TableView, format};
use yates_stats::{Interval, Test};

use super::{
    Output,
    words::{chain, prediction_interval_name},
};
use crate::present::{
    tables::{self, interval_cells, without_empty_columns},
    words::interval_name,
};

pub fn all(output: &Output) -> Vec<TableView> {
    let mut all = Vec::new();
    if let (Some(best), Some(profiler)) = (&output.best, &output.profiler) {
        all.extend([settings(profiler, &best.found), predictions(&best.found, output.confidence)]);
    }
    for analysis in output.analyses() {
        let model = &analysis.full.model;
        let variances = model.random.iter().flat_map(|it| tables::variances(it, Some(model.dispersion)));
        let own = [terms(output, analysis), label_means(output, analysis), checks(analysis)]
            .into_iter()
            .chain(variances)
            .chain([residuals(output, analysis)]);
        all.extend(
            own.filter(|it| !it.rows.is_empty())
                .map(|it| TableView { title: format!("{}: {}", it.title, analysis.response), ..it }),
        );
    }
    all
}

fn settings(profiler: &Profiler, best: &Best) -> TableView {
    let line = |(slider, &setting): (&yates_protocol::profiler::Slider, &f64)| {
        let notes = [(&best.at_bounds, "At a bound"), (&best.indifferent, "No effect found")];
        let note = notes.into_iter().find(|(names, _)| names.contains(&slider.name));
        vec![
            Cell::text(&slider.name),
            Cell::Text(slider.label(setting)),
            note.map_or(Cell::Empty, |(_, note)| Cell::text(note)),
        ]
    };
    let lines = profiler.sliders.iter().zip(&best.settings).map(line);
    without_empty_columns(TableView::new("Best settings", &["Factor", "Setting", "Note"], lines)).aggregate()
}

fn predictions(best: &Best, confidence: f64) -> TableView {
    let lines = best.predictions.iter().map(|it| {
        let [estimate, mean] =
            interval_cells(Interval { estimate: it.estimate, ci_low: it.ci_low, ci_high: it.ci_high });
        let [_, run] =
            interval_cells(Interval { estimate: it.estimate, ci_low: it.pi_low, ci_high: it.pi_high });
        vec![
            Cell::text(&it.response),
            estimate,
            mean,
            run,
            Cell::measured(best.desirability.and(it.desirability), 0.1),
        ]
    });
    let heads = [
        "Response",
        "Predicted",
        &interval_name(confidence),
        &prediction_interval_name(confidence),
        "Desirability",
    ];
    without_empty_columns(TableView::new("Predictions at the best settings", &heads, lines)).aggregate()
}

fn terms(output: &Output, analysis: &Analysis) -> TableView {
    let is_mixture = output.design.space().is_mixture();
    let line = |it: &Effect| {
        let (value, is_joint) = (it.coefficient, !it.coefficient.exists());
        let [coefficient, limits] = interval_cells(value.interval());
        let stratum = if it.whole_plot { "Whole plots" } else { "Runs" };
        let is_finding = analysis.findings().any(|found| found.term == it.term);
        vec![
            Cell::Text(chain(it)),
            Cell::measured(it.effect, 2.0 * value.half_width()),
            coefficient,
            limits,
            Cell::number(value.std_error),
            if is_joint { Cell::number(it.test.statistic) } else { Cell::Empty },
            Cell::df(it.test.df_den),
            Cell::p_value(it.test.p_value),
            analysis.plots.as_ref().map_or(Cell::Empty, |_| Cell::text(stratum)),
            if is_finding { Cell::text("Yes") } else { Cell::Empty },
        ]
    };
    let mut effects: Vec<&Effect> = analysis.effects.iter().collect();
    // A model is sent only the top of a long table.
    effects.sort_by_key(|it| analysis.effects.len() > 30 && !it.active);
    let heads = [
        "Term",
        "Effect",
        "Coefficient",
        &interval_name(output.confidence),
        "SE",
        "F",
        "Error df",
        "p",
        "Tested against",
        "Active",
    ];
    let note = match analysis.intercept {
        _ if is_mixture => "A component's coefficient is the response when it takes all that the others' lower bounds leave. Only differences between them are tested.".into(),
        intercept => format!(
            "In coded units, with the bounds at -1 and 1 and an intercept of {}. An effect is twice its coefficient; the interval and SE are the coefficient's.",
            intercept.map_or_else(String::new, |it| format::measured(it.estimate, it.half_width()))
        ),
    };
    without_empty_columns(TableView::new("Effects", &heads, effects.into_iter().map(line)))
        .note(note)
        .aggregate()
}

fn label_means(output: &Output, analysis: &Analysis) -> TableView {
    let factors = output.design.space().factors.iter().enumerate();
    let means = factors.filter(|(_, it)| it.bounds().is_none() && it.settings().len() > 2).flat_map(
        |(place, factor)| {
            let mean = move |(label, row)| {
                (
                    format!("{} {}", factor.name, factor.label(label)),
                    analysis.full.mean(row, output.confidence),
                )
            };
            analysis.label_rows(&output.design, place).into_iter().map(mean)
        },
    );
    let means: Vec<_> = means.filter(|_| analysis.has_every_factor(output.design.space())).collect();
    let table = tables::estimates(
        "Means",
        "Level",
        means.iter().map(|(name, mean)| (name.clone(), mean)),
        output.confidence,
        false,
    );
    let table =
        without_empty_columns(table).note("Averaged over other labels, with numbers at their middles.");
    // A level may have had a single run.
    let is_single = output.reads_rows && analysis.rows.len() < 3 * means.len().min(analysis.rows.len());
    TableView {
        exposure: if is_single { yates_protocol::Exposure::RowLevel } else { table.exposure },
        ..table
    }
}

fn checks(analysis: &Analysis) -> TableView {
    let curvature = analysis.curvature.map(|it| Test::f(it.statistic.powi(2), 1, it.df)).filter(Test::exists);
    let tests = [
        ("All terms, against the mean", &analysis.overall),
        ("The components differ", &analysis.linear_blending),
        ("Curvature", &curvature),
        ("Lack of fit", &analysis.lack_of_fit),
    ];
    tables::tests(
        "Tests of the model",
        "Test",
        tests.into_iter().filter_map(|(name, test)| Some((name.into(), test.as_ref()?))),
    )
}

fn residuals(output: &Output, analysis: &Analysis) -> TableView {
    let (design, model) = (&output.design, &analysis.predictor().model);
    let line = |((&row, result), &residual): ((&usize, f64), &f64)| {
        let near = |value: f64| Cell::measured(value, analysis.residual_sd);
        vec![
            Cell::Count(design.runs[row].number as usize),
            near(result),
            near(result - residual),
            near(residual),
        ]
    };
    let lines = analysis
        .rows
        .iter()
        .zip(analysis.results(design))
        .zip(&model.residuals)
        .filter(|_| model.dispersion > 0.0)
        .map(line);
    let table = TableView::new("Residuals", &["Run", "Result", "Fitted", "Residual"], lines);
    if output.reads_rows { table } else { table.aggregate() }
}
