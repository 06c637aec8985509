//! Places at which a fitted model is read: levels, their combinations, and values of covariates.

use std::borrow::Cow;

use nalgebra::DVector;

use super::{Fit, Layout, Predictor, Setting};
use crate::{Result, formula::Expr};

/// Some columns held at chosen levels or values. Other factors are averaged with equal weights, and
/// other covariates sit at their means.
#[derive(Clone, Debug, Default)]
pub struct Place {
    /// Each column with the index of its level.
    pub levels: Vec<(String, usize)>,
    pub values: Vec<(String, f64)>,
}

impl Layout {
    /// The predictor that reads this column as a factor.
    pub fn factor(&self, column: &str) -> Option<&Predictor> {
        self.predictors
            .iter()
            .find(|predictor| predictor.is_factor() && predictor.expr.plain_column() == Some(column))
    }

    /// Every combination of these factors' levels added to `within`, the first factor varying slowest,
    /// each with a name such as `A, low`.
    pub fn combinations(&self, factors: &[String], within: &Place) -> Vec<(String, Place)> {
        factors.iter().enumerate().fold(
            vec![(String::new(), within.clone())],
            |places, (position, column)| {
                let levels = self.factor(column).map_or(&[][..], |factor| &factor.levels);
                let extend = |(name, place): &(String, Place), index: usize| {
                    let mut place = place.clone();
                    place.levels.push((column.clone(), index));
                    (
                        if position == 0 {
                            levels[index].clone()
                        } else {
                            format!("{name}, {}", levels[index])
                        },
                        place,
                    )
                };
                places
                    .iter()
                    .flat_map(|place| (0..levels.len()).map(move |index| extend(place, index)))
                    .collect()
            },
        )
    }
}

impl Fit {
    /// The settings of `layout`, which is this fit's own or that of one of its random effects.
    pub fn settings(&self, layout: &Layout, place: &Place) -> Result<Vec<Setting>> {
        let setting = |predictor: &Predictor| {
            if !predictor.is_factor() {
                return self.value_at(&predictor.expr, place).map(Setting::at_value);
            }
            let level = place.levels.iter().find(|(column, _)| predictor.expr.plain_column() == Some(column));
            Ok(level.map_or_else(|| predictor.averaged(), |&(_, level)| predictor.at_level(level)))
        };
        layout.predictors.iter().map(setting).collect()
    }

    pub fn row_at(&self, place: &Place) -> Result<DVector<f64>> {
        Ok(self.layout.row(&self.settings(&self.layout, place)?))
    }

    /// The row that gives a covariate's slope, averaged over everything that it interacts with.
    pub fn slope_row(&self, predictor: usize) -> Result<DVector<f64>> {
        let mut settings = self.settings(&self.layout, &Place::default())?;
        settings[predictor] = Setting { weights: vec![1.0], is_difference: true };
        Ok(self.layout.row(&settings))
    }

    pub fn value_at(&self, expr: &Expr, place: &Place) -> Result<f64> {
        let column = |name: &str| {
            let found = place.values.iter().chain(&self.column_means).find(|(column, _)| column == name);
            Ok(Cow::Owned(vec![found.map_or(f64::NAN, |&(_, value)| value)]))
        };
        Ok(expr.evaluate(1, &column)?[0])
    }
}
