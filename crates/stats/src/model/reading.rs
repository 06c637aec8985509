//! A model's means and differences, on its own scale and on the response's.

use std::borrow::Cow;

use super::{Frame, Model, Place};
use crate::{
    Estimate, Result,
    formula::{Expr, Function},
};

/// What a model's linear predictor is a transformation of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Identity,
    /// With the natural logarithm of the base.
    Log(f64),
    Logit,
}

impl Scale {
    /// A mean, back on the response's scale.
    pub fn response(self, mean: f64) -> f64 {
        match self {
            Self::Logit => 1.0 / (1.0 + (-mean).exp()),
            _ => self.ratio(mean),
        }
    }

    /// A difference as a ratio, or as a ratio of odds. The identity leaves it as it is.
    pub fn ratio(self, difference: f64) -> f64 {
        match self {
            Self::Identity => difference,
            Self::Log(base) => (base * difference).exp(),
            Self::Logit => difference.exp(),
        }
    }
}

impl Model {
    /// The scale, and the response that it leads back to: `y` for a model of `log(y)`.
    pub fn scale(&self) -> (Scale, &Expr) {
        match &self.spec.formula.response {
            Expr::Call(Function::Log, inner) => (Scale::Log(1.0), &inner[0]),
            Expr::Call(Function::Log2, inner) => (Scale::Log(std::f64::consts::LN_2), &inner[0]),
            Expr::Call(Function::Log10, inner) => (Scale::Log(std::f64::consts::LN_10), &inner[0]),
            response => (Scale::Identity, response),
        }
    }

    /// Each row's response, on the scale that [`Scale::response`] leads back to.
    pub fn observed<'t>(&self, frame: &Frame<'t>) -> Result<Cow<'t, [f64]>> {
        frame.numbers(self.scale().1)
    }

    /// The expected value at each place, on the model's scale, with any offset included.
    pub fn means(&self, places: &[Place], confidence: f64) -> Result<Vec<Estimate>> {
        let rows = places.iter().map(|place| self.fit.row_at(place)).collect::<Result<Vec<_>>>()?;
        let mut means = self.fit.estimates(&self.fit.functions(&rows), confidence);
        for offset in &self.spec.formula.offsets {
            for (mean, place) in means.iter_mut().zip(places) {
                let multiplier = mean.half_width() / mean.std_error;
                *mean = Estimate::with_multiplier(
                    mean.estimate + self.fit.value_at(offset, place)?,
                    mean.std_error,
                    mean.df,
                    multiplier,
                );
            }
        }
        Ok(means)
    }

    /// Each later level of a factor less its first, averaged over the other predictors.
    pub fn differences_from_reference(&self, column: &str, confidence: f64) -> Result<Vec<Estimate>> {
        let places = self.fit.layout.combinations(&[column.into()], &Place::default());
        let rows = places.iter().map(|(_, place)| self.fit.row_at(place)).collect::<Result<Vec<_>>>()?;
        let differences: Vec<_> = rows.iter().skip(1).map(|row| row - &rows[0]).collect();
        Ok(self.fit.estimates(&self.fit.functions(&differences), confidence))
    }

    pub fn slope(&self, predictor: usize, confidence: f64) -> Result<Estimate> {
        Ok(self.fit.estimates(&self.fit.functions(&[self.fit.slope_row(predictor)?]), confidence)[0])
    }
}
