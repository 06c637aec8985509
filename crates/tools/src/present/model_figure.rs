//! Any fitted model's figure: the data, with the model's estimates and intervals over them.

use std::{borrow::Cow, collections::BTreeMap};

use yates_protocol::{
    Figure,
    figure::{Axis, Mark, PointStyle},
};
use yates_stats::{
    Interval,
    descriptive::range,
    formula::Expr,
    model::{Frame, Model, Place, Predictor},
};
use yates_table::{Factor, structure::Partition};

use super::{
    figures::{self, MOST_CATEGORIES, add_points},
    words::{interval_name, level_name},
};
use crate::{error::Result, fitted::Fitted};

/// More colours than this cannot be told apart.
const MOST_SERIES: usize = 8;
const CURVE_POINTS: usize = 60;

/// By the first factor, or along the first covariate if there is no factor or the two interact.
pub fn of(fitted: &Fitted, confidence: f64) -> Result<Option<Figure>> {
    let (model, frame) = (&fitted.model, fitted.frame()?);
    let layout = &model.fit.layout;
    let is_used = |index: &usize| layout.terms.iter().any(|term| term.has(*index));
    let (factors, covariates): (Vec<usize>, Vec<usize>) =
        (0..layout.predictors.len()).filter(is_used).partition(|&index| layout.predictors[index].is_factor());
    let interact = |a: usize, b: usize| a != b && layout.terms.iter().any(|term| term.has(a) && term.has(b));
    let levels = |index: usize| layout.predictors[index].levels.len();
    let colour_for =
        |x: usize| factors.iter().copied().find(|&other| interact(x, other) && levels(other) <= MOST_SERIES);
    let label = fitted.response_label();
    let label = label.strip_prefix("the ").unwrap_or(&label).into();
    let drawing = Drawing { model, response: model.observed(&frame)?, frame, label, confidence };
    let predictor = |index: usize| &layout.predictors[index];
    let first_factor = factors.iter().copied().find(|&index| levels(index) <= MOST_CATEGORIES);
    let along = covariates
        .iter()
        .copied()
        .find(|&x| colour_for(x).is_some())
        .or(covariates.first().copied().filter(|_| first_factor.is_none()));
    match (along, first_factor) {
        (Some(x), _) => drawing.along(predictor(x), colour_for(x).map(predictor)),
        // The factor with more levels takes the axis.
        (None, Some(x)) => match colour_for(x) {
            Some(other) if levels(other) > levels(x) => {
                drawing.by_level(predictor(other), Some(predictor(x))).map(Some)
            }
            other => drawing.by_level(predictor(x), other.map(predictor)).map(Some),
        },
        (None, None) => drawing.by_group(),
    }
}

/// A colour's index, where the model is read for it, and its rows.
type Series = (Option<usize>, Place, Vec<u32>);

struct Drawing<'a> {
    model: &'a Model,
    frame: Frame<'a>,
    response: Cow<'a, [f64]>,
    label: String,
    confidence: f64,
}

impl Drawing<'_> {
    fn means(&self, places: &[Place]) -> Result<Vec<Interval>> {
        let scale = self.model.scale().0;
        Ok(self
            .model
            .means(places, self.confidence)?
            .iter()
            .map(|mean| mean.mapped(|value| scale.response(value)))
            .collect())
    }

    fn series(&self, figure: &mut Figure, colour: Option<&Predictor>) -> Result<Vec<Series>> {
        let Some(column) = colour.map(column_of) else {
            return Ok(vec![(None, Place::default(), (0..self.response.len() as u32).collect())]);
        };
        let factor = self.frame.factor(&column)?;
        figure.series = factor.levels().iter().map(|level| level_name(&column, level)).collect();
        let place = |level: usize| Place { levels: vec![(column.clone(), level)], values: Vec::new() };
        Ok(Partition::from(&*factor)
            .members()
            .into_iter()
            .enumerate()
            .map(|(level, rows)| (Some(level), place(level), rows))
            .collect())
    }

    fn by_level(&self, x: &Predictor, colour: Option<&Predictor>) -> Result<Figure> {
        let (column, response) = (column_of(x), self.label.clone());
        let factor = self.frame.factor(&column)?;
        let cells = self.frame.partition([Some(x), colour].into_iter().flatten().map(column_of))?;
        let units = self.units(&cells)?;
        let points = match &units {
            Some((group, _)) => {
                format!("Faint points are rows, and bold points are the means of each {group}.")
            }
            None => "Points are rows.".into(),
        };
        let caption =
            format!("{points} Bars are the model's means with their {}.", interval_name(self.confidence));
        let mut figure = Figure::new(
            format!("{response} by {column}"),
            caption,
            Axis::categories(&column, x.levels.clone()),
            Axis::linear(response),
        );
        for (series, within, rows) in self.series(&mut figure, colour)? {
            let point = |&row: &u32| [f64::from(factor.codes()[row as usize]), self.response[row as usize]];
            let style = if units.is_some() { PointStyle::Faint } else { PointStyle::Plain };
            add_points(&mut figure, series, rows.iter().map(point).collect(), self.response.len(), style);
            if let Some((_, units)) = &units {
                add_points(
                    &mut figure,
                    series,
                    self.unit_means(&rows, &factor, units),
                    units.groups(),
                    PointStyle::Bold,
                );
            }
            let places = self.model.fit.layout.combinations(std::slice::from_ref(&column), &within);
            figure.add(
                series,
                figures::intervals(
                    self.means(&places.into_iter().map(|(_, place)| place).collect::<Vec<_>>())?,
                ),
            );
        }
        Ok(figure)
    }

    /// The grouping with the fewest levels, split by the figure's `cells`, if its rows repeat within them.
    fn units(&self, cells: &Partition) -> Result<Option<(String, Partition)>> {
        let mut found: Option<(String, Partition)> = None;
        for term in &self.frame.spec.formula.random {
            let units = self.frame.partition(&term.group)?.cross(cells);
            if units.repeats() && found.as_ref().is_none_or(|(_, known)| units.groups() < known.groups()) {
                found = Some((term.group_label(), units));
            }
        }
        Ok(found)
    }

    fn unit_means(&self, rows: &[u32], factor: &Factor, units: &Partition) -> Vec<[f64; 2]> {
        let mut sums: BTreeMap<u32, (u32, f64, f64)> = BTreeMap::new();
        for row in rows.iter().map(|&row| row as usize) {
            let (_, sum, count) = sums.entry(units.codes()[row]).or_insert((factor.codes()[row], 0.0, 0.0));
            (*sum, *count) = (*sum + self.response[row], *count + 1.0);
        }
        sums.into_values().map(|(level, sum, count)| [f64::from(level), sum / count]).collect()
    }

    fn along(&self, x: &Predictor, colour: Option<&Predictor>) -> Result<Option<Figure>> {
        let (column, response) = (column_of(x), self.label.clone());
        let Ok(values) = self.frame.numbers(&Expr::Column(column.clone())) else { return Ok(None) };
        let (low, high) = range(&values);
        let is_log = low > 0.0 && x.expr.label().starts_with("log") && x.expr.plain_column().is_none();
        let at = |step: usize| {
            let share = step as f64 / CURVE_POINTS as f64;
            if is_log { low * (high / low).powf(share) } else { low + share * (high - low) }
        };
        let caption = format!(
            "Points are rows. Lines are the model's means with their {}, with other predictors at their average.",
            interval_name(self.confidence)
        );
        let axis = if is_log { Axis::log(&column) } else { Axis::linear(&column) };
        let mut figure =
            Figure::new(format!("{response} against {column}"), caption, axis, Axis::linear(response));
        for (series, within, rows) in self.series(&mut figure, colour)? {
            let places: Vec<Place> = (0..=CURVE_POINTS)
                .map(|step| Place { values: vec![(column.clone(), at(step))], ..within.clone() })
                .collect();
            let means = self.means(&places).unwrap_or_default();
            let curve = || means.iter().enumerate().map(|(step, mean)| (at(step), mean));
            figure.add(
                series,
                Mark::Band(
                    curve()
                        .map(|(x, mean)| [x, mean.ci_low, mean.ci_high])
                        .filter(|row| row.iter().all(|v| v.is_finite()))
                        .collect(),
                ),
            );
            let points =
                rows.iter().map(|&row| [values[row as usize], self.response[row as usize]]).collect();
            add_points(&mut figure, series, points, values.len(), PointStyle::Plain);
            figure.add(
                series,
                Mark::Line(
                    curve()
                        .map(|(x, mean)| [x, mean.estimate])
                        .filter(|point| point[1].is_finite())
                        .collect(),
                ),
            );
        }
        Ok(Some(figure))
    }

    /// For a model with no predictors: the data by its first grouping, around the overall mean.
    fn by_group(&self) -> Result<Option<Figure>> {
        let Some(column) = self.frame.spec.formula.random.first().map(|term| &term.group[0]) else {
            return Ok(None);
        };
        let caption = "Points are rows. The dashed line is the overall mean.".into();
        let mut figure =
            figures::by_level(&self.label, &self.response, column, &*self.frame.factor(column)?, caption);
        let mean = self.means(&[Place::default()])?[0].estimate;
        figure
            .iter_mut()
            .filter(|_| mean.is_finite())
            .for_each(|figure| figure.add(None, Mark::HorizontalRule(mean)));
        Ok(figure)
    }
}

fn column_of(predictor: &Predictor) -> String {
    predictor.expr.columns().first().map_or_else(String::new, |&name| name.into())
}
