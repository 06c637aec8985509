//! Any fitted model's figure: the data, with the model's estimates and intervals over them.

use std::{borrow::Cow, collections::BTreeMap};

use yates_protocol::{
    Figure,
    figure::{Axis, Layer, Mark, PointStyle},
};
use yates_stats::{
    Interval,
    descriptive::range,
    formula::Expr,
    model::{Frame, Model, Place, Predictor, Scale},
};
use yates_table::structure::Partition;

use super::{
    figures::{self, MOST_CATEGORIES, MOST_SERIES, add_points},
    words::{interval_name, level_name},
};
use crate::{error::Result, fitted::Fitted};

const CURVE_POINTS: usize = 60;
/// A covariate with no more values than this was set, as doses are, and its points stand in columns.
const MOST_SETTINGS: usize = 12;
/// The share of the axis by which such columns of different colours stand apart.
const NUDGE: f64 = 0.022;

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

/// The groups of rows whose means are drawn bold.
struct Units {
    name: String,
    partition: Partition,
}

fn key(units: Option<&Units>) -> String {
    units.map_or("Points are observations.".into(), |Units { name, .. }| {
        format!("Faint points are observations, and bold points are the means of each {name}.")
    })
}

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

    /// An empty figure. A response that was analysed as its logarithm gets a logarithmic axis.
    fn figure(&self, title: String, colour: Option<&Predictor>, caption: String, x: Axis) -> Figure {
        let is_logged = self.model.family().is_none() && matches!(self.model.scale().0, Scale::Log(_));
        let y = if is_logged { Axis::log(&self.label) } else { Axis::linear(&self.label) };
        let colour = colour.map_or_else(String::new, |colour| format!(", for each {}", column_of(colour)));
        Figure::new(title + &colour, caption, x, y)
    }

    fn by_level(&self, x: &Predictor, colour: Option<&Predictor>) -> Result<Figure> {
        let column = column_of(x);
        let factor = self.frame.factor(&column)?;
        let units = self.units(x, colour)?;
        let interval = interval_name(self.confidence);
        let caption = format!("{} Bars are the model's means with their {interval}.", key(units.as_ref()));
        let axis = Axis::categories(&column, x.levels.clone());
        let mut figure = self.figure(format!("{} by {column}", self.label), colour, caption, axis);
        for (series, within, rows) in self.series(&mut figure, colour)? {
            self.add_data(&mut figure, series, &rows, units.as_ref(), |row| f64::from(factor.codes()[row]));
            let places = self.model.fit.layout.combinations(std::slice::from_ref(&column), &within);
            let places: Vec<Place> = places.into_iter().map(|(_, place)| place).collect();
            figure.add(series, figures::intervals(self.means(&places)?));
        }
        Ok(figure)
    }

    /// The largest unit that has one place in the figure, such as a mouse. Failing that, the block with
    /// the most levels, split by place. Its rows must repeat, or its means would be the rows again.
    fn units(&self, x: &Predictor, colour: Option<&Predictor>) -> Result<Option<Units>> {
        let columns: Vec<String> = [Some(x), colour].into_iter().flatten().map(column_of).collect();
        let cells = self.frame.partition(&columns)?;
        let mut found = Vec::new();
        for term in &self.frame.spec.formula.random {
            let whole = self.frame.partition(&term.group)?;
            let partition = whole.cross(&cells);
            let own: Vec<&str> =
                term.group.iter().filter(|name| !columns.contains(name)).map(String::as_str).collect();
            let count = partition.groups() as i64;
            let rank = if whole.nests_in(&cells) { (0, count) } else { (1, -count) };
            if partition.repeats() && !own.is_empty() {
                found.push((rank, Units { name: own.join(" and "), partition }));
            }
        }
        Ok(found.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, units)| units))
    }

    /// The rows, each at its place `x`, and over them the means of their units.
    fn add_data(
        &self,
        figure: &mut Figure,
        series: Option<usize>,
        rows: &[u32],
        units: Option<&Units>,
        x: impl Fn(usize) -> f64,
    ) {
        let rows = || rows.iter().map(|&row| row as usize);
        let points = rows().map(|row| [x(row), self.response[row]]).collect();
        let style = if units.is_some() { PointStyle::Faint } else { PointStyle::Plain };
        add_points(figure, series, points, self.response.len(), style);
        let Some(Units { partition, .. }) = units else { return };
        let mut sums: BTreeMap<u32, [f64; 3]> = BTreeMap::new();
        for row in rows() {
            let [_, sum, count] = sums.entry(partition.codes()[row]).or_insert([x(row), 0.0, 0.0]);
            (*sum, *count) = (*sum + self.response[row], *count + 1.0);
        }
        let means = sums.into_values().map(|[x, sum, count]| [x, sum / count]).collect();
        add_points(figure, series, means, partition.groups(), PointStyle::Bold);
    }

    fn along(&self, x: &Predictor, colour: Option<&Predictor>) -> Result<Option<Figure>> {
        let column = column_of(x);
        let Ok(values) = self.frame.numbers(&Expr::Column(column.clone())) else { return Ok(None) };
        let (low, high) = range(&values);
        let is_log = low > 0.0 && x.expr.label().starts_with("log") && x.expr.plain_column().is_none();
        let moved = |from: f64, share: f64| {
            if is_log { from * (high / low).powf(share) } else { from + share * (high - low) }
        };
        let settings = self.frame.partition([&column])?;
        let is_set = settings.groups() <= MOST_SETTINGS;
        let units = if is_set { self.units(x, colour)? } else { None };
        let colours = colour.map_or(1, |colour| colour.levels.len());
        let is_nudged = is_set && colours > 1 && values.len() > colours * settings.groups();
        let caption = format!(
            "{}{} Lines are the model's means with their {}{}.",
            key(units.as_ref()),
            if is_nudged { " Groups are set slightly apart sideways." } else { "" },
            interval_name(self.confidence),
            match self.model.fit.layout.predictors.len() > 1 + usize::from(colour.is_some()) {
                true => ", with other predictors at their average",
                false => "",
            }
        );
        let axis = if is_log { Axis::log(&column) } else { Axis::linear(&column) };
        let mut figure = self.figure(format!("{} against {column}", self.label), colour, caption, axis);
        let grid = || (0..=CURVE_POINTS).map(|step| moved(low, step as f64 / CURVE_POINTS as f64));
        for (series, within, rows) in self.series(&mut figure, colour)? {
            let place = |x| Place { values: vec![(column.clone(), x)], ..within.clone() };
            let means = self.means(&grid().map(place).collect::<Vec<_>>()).unwrap_or_default();
            let curve = || grid().zip(&means);
            let band = curve().map(|(x, mean)| [x, mean.ci_low, mean.ci_high]);
            let band = band.filter(|row| row.iter().all(|value| value.is_finite())).collect();
            figure.layers.insert(0, Layer { series, mark: Mark::Band(band) });
            let from_centre = |series| series as f64 - (colours - 1) as f64 / 2.0;
            let nudge = series.filter(|_| is_nudged).map_or(0.0, |series| NUDGE * from_centre(series));
            self.add_data(&mut figure, series, &rows, units.as_ref(), |row| moved(values[row], nudge));
            let line = curve().map(|(x, mean)| [x, mean.estimate]).filter(|point| point[1].is_finite());
            figure.add(series, Mark::Line(line.collect()));
        }
        Ok(Some(figure))
    }

    /// For a model with no predictors: the data by its first grouping, around the overall mean.
    fn by_group(&self) -> Result<Option<Figure>> {
        let Some(column) = self.frame.spec.formula.random.first().map(|term| &term.group[0]) else {
            return Ok(None);
        };
        let caption = "Points are observations. The dashed line is the overall mean.".into();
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
