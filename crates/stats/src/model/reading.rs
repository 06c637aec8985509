//! A model's means and differences, on its own scale and on the response's.

use std::borrow::Cow;

use super::{Frame, Method, Model, Place};
use crate::{
    Estimate, Result,
    formula::{Expr, Function},
    glm::{Family, Likelihood},
    linear::Errors,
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
    /// `None` for a model with normal errors.
    pub fn family(&self) -> Option<Family> {
        if let Method::Generalised(method) = &self.method { Some(method.family) } else { None }
    }

    /// `None` unless the errors are normal.
    pub fn residual_variance(&self) -> Option<f64> {
        self.family().is_none().then_some(self.dispersion)
    }

    pub fn absorbs_intercept(&self) -> bool {
        self.fit.layout.has_intercept()
            && matches!(&self.method, Method::Linear(method) if !method.absorb.is_empty())
    }

    /// The scale, and the response that it leads back to: `y` for a model of `log(y)`.
    pub fn scale(&self) -> (Scale, &Expr) {
        match &self.spec.formula.response {
            response if self.family().is_some_and(Family::is_binomial) => (Scale::Logit, response),
            response if self.family().is_some() => (Scale::Log(1.0), response),
            Expr::Call(Function::Log, inner) => (Scale::Log(1.0), &inner[0]),
            Expr::Call(Function::Log2, inner) => (Scale::Log(std::f64::consts::LN_2), &inner[0]),
            Expr::Call(Function::Log10, inner) => (Scale::Log(std::f64::consts::LN_10), &inner[0]),
            response => (Scale::Identity, response),
        }
    }

    /// Each row's response, on the scale that [`Scale::response`] leads back to.
    pub fn observed<'t>(&self, frame: &Frame<'t>) -> Result<Cow<'t, [f64]>> {
        match self.family() {
            Some(family) => Ok(Likelihood::new(frame, family)?.values.into()),
            None => frame.numbers(self.scale().1),
        }
    }

    /// The expected value at each place, on the model's scale, with any offset at its mean unless given.
    pub fn means(&self, places: &[Place], confidence: f64) -> Result<Vec<Estimate>> {
        let rows = places.iter().map(|place| self.fit.row_at(place)).collect::<Result<Vec<_>>>()?;
        let mut means = self.fit.estimates(&self.fit.functions(&rows), confidence);
        for (offset, average) in &self.fit.offsets {
            for (mean, place) in means.iter_mut().zip(places) {
                let is_given =
                    place.values.iter().any(|(column, _)| offset.columns().contains(&column.as_str()));
                let shift = if is_given { self.fit.value_at(offset, place)? } else { *average };
                *mean = Estimate::with_multiplier(
                    mean.estimate + shift,
                    mean.std_error,
                    mean.df,
                    mean.half_width() / mean.std_error,
                );
            }
        }
        Ok(means)
    }

    /// The variance of a new row of weight 1 about its mean, in a group not yet seen. `None` unless
    /// the model has normal errors of one variance.
    pub fn new_row_variance(&self, place: &Place) -> Result<Option<f64>> {
        if self.family().is_some()
            || matches!(&self.method, Method::Linear(method) if method.errors != Errors::Iid)
        {
            return Ok(None);
        }
        let mut variance = self.dispersion;
        for term in self.random.iter().flat_map(|random| &random.terms) {
            let row = term.layout.row(&self.fit.settings(&term.layout, place)?);
            variance += row.dot(&(&term.covariance * &row));
        }
        Ok(Some(variance))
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
