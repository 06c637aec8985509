//! Tests of what a fitted model assumes, written once for every kind of model.

mod shapiro;

use nalgebra::DMatrix;
pub use shapiro::{LARGEST_SAMPLE, normal_scores, shapiro_wilk};
use yates_table::structure::Partition;

use crate::{
    Result, Test,
    anova::OneWay,
    descriptive::{Moments, largest_size, median},
    distributions::{normal, t},
    formula::Expr,
    glm::{Family, Likelihood},
    model::{
        Frame, Method, Model,
        design::{Design, sum_of_squares},
    },
};

/// Each covariate's check of curvature is a pass over the rows.
const MOST_COVARIATES: usize = 20;

/// The share of each row's fitted value that is its own reading, by least squares on the fixed effects.
pub fn leverages(frame: &Frame) -> Result<Vec<f64>> {
    let mut norms = Design::of(frame, frame.weights.as_deref())?.row_norms();
    let weights = frame.weights.as_deref().unwrap_or_default();
    norms.iter_mut().zip(weights).for_each(|(norm, weight)| *norm *= weight);
    Ok(norms)
}

/// A model's residuals, and the checks that they allow.
pub struct Residuals<'a> {
    model: &'a Model,
    frame: &'a Frame<'a>,
    /// On the response's scale, random effects included.
    pub fitted: Vec<f64>,
    /// Scaled so that each has the model's dispersion as its variance.
    pub pearson: Vec<f64>,
    /// The weights of the least-squares problem that the fit ended on.
    information: Vec<f64>,
    likelihood: Option<Likelihood>,
}

impl<'a> Residuals<'a> {
    pub fn of(model: &'a Model, frame: &'a Frame<'a>) -> Result<Self> {
        let fitted = |values: &[f64]| {
            values
                .iter()
                .zip(&model.residuals)
                .map(|(value, residual)| value - residual)
                .collect::<Vec<f64>>()
        };
        if let Method::Generalised(method) = &model.method {
            let likelihood = Likelihood { shape: model.theta, ..Likelihood::new(frame, method.family)? };
            let fitted = fitted(&likelihood.values);
            let (pearson, information) =
                (likelihood.pearson_residuals(&fitted), likelihood.information(&fitted));
            return Ok(Self { model, frame, fitted, pearson, information, likelihood: Some(likelihood) });
        }
        let information =
            frame.weights.as_ref().map_or_else(|| vec![1.0; frame.n_rows()], |weights| weights.to_vec());
        let pearson = model
            .residuals
            .iter()
            .zip(&information)
            .map(|(residual, weight)| residual * weight.sqrt())
            .collect();
        Ok(Self {
            model,
            frame,
            fitted: fitted(&frame.numbers(&model.spec.formula.response)?),
            pearson,
            information,
            likelihood: None,
        })
    }

    /// Whether each row is one trial, whose residual says nothing of its distribution.
    pub fn is_binary(&self) -> bool {
        self.likelihood.as_ref().is_some_and(|likelihood| {
            likelihood.family.is_binomial() && likelihood.values.iter().all(|value| value.fract() == 0.0)
        })
    }

    pub fn skewness(&self) -> f64 {
        let moments = Moments::of(&self.pearson);
        let spread = (moments.squares / moments.n as f64).sqrt();
        self.pearson.iter().map(|residual| ((residual - moments.mean) / spread).powi(3)).sum::<f64>()
            / moments.n as f64
    }

    /// Whether the residuals are clearly larger where the fitted values are.
    pub fn spread_grows(&self) -> bool {
        let sizes: Vec<f64> = self.pearson.iter().map(|residual| residual.abs()).collect();
        let (fitted, size) = (Moments::of(&self.fitted), Moments::of(&sizes));
        let products: f64 =
            self.fitted.iter().zip(&sizes).map(|(x, y)| (x - fitted.mean) * (y - size.mean)).sum();
        products > 0.25 * (fitted.squares * size.squares).sqrt()
    }

    /// The analysis of variance of distances from each cell's median, if every predictor is a factor.
    /// With fewer than three rows to a cell, those distances carry no information.
    pub fn brown_forsythe(&self) -> Result<Option<Test>> {
        let predictors = &self.model.fit.layout.predictors;
        if predictors.is_empty() || !predictors.iter().all(|predictor| predictor.is_factor()) {
            return Ok(None);
        }
        let cells: Partition =
            self.frame.partition(predictors.iter().flat_map(|predictor| predictor.expr.columns()))?;
        let distances = |rows: &Vec<u32>| {
            let mut values: Vec<f64> = rows.iter().map(|&row| self.pearson[row as usize]).collect();
            let centre = median(&mut values);
            values.into_iter().map(|value| (value - centre).abs()).collect()
        };
        let groups: Vec<Vec<f64>> = cells.members().iter().map(distances).collect();
        Ok(groups.iter().any(|group| group.len() > 2).then(|| OneWay::new(&groups).test).filter(Test::exists))
    }

    /// Koenker's form: `n R²` of the squared residuals on the model's columns.
    pub fn breusch_pagan(&self) -> Result<Option<Test>> {
        let (design, scale) = (Design::of(self.frame, None)?, largest_size(&self.pearson));
        let squares: Vec<f64> = self.pearson.iter().map(|residual| (residual / scale).powi(2)).collect();
        let moments = Moments::of(&squares);
        let centred: Vec<f64> = squares.iter().map(|square| square - moments.mean).collect();
        let spans_constant =
            design.regress(&vec![1.0; squares.len()], None)?.squares < 1e-12 * squares.len() as f64;
        let (explained, df) =
            (design.project(&centred, None).norm_squared(), design.rank() - usize::from(spans_constant));
        Ok((df > 0)
            .then(|| Test::chi_square(moments.n as f64 * explained / moments.squares, df))
            .filter(Test::exists))
    }

    /// The covariate whose square would help most, with the score test of adding it. The p-value
    /// allows for the number of covariates tried.
    pub fn curvature(&self) -> Result<Option<(&'a Expr, Test)>> {
        let covariates = self.model.fit.layout.predictors.iter().filter(|predictor| !predictor.is_factor());
        let (design, df) = (Design::of(self.frame, Some(&self.information))?, self.model.residual_df - 1.0);
        let (total, mut tests) = (sum_of_squares(&self.pearson, None), Vec::new());
        for predictor in covariates.take(MOST_COVARIATES).filter(|_| df > 0.0) {
            let values = self.frame.numbers(&predictor.expr)?;
            let moments = Moments::of(&values);
            let squares: Vec<f64> =
                values.iter().map(|value| (value - moments.mean).powi(2) / moments.variance()).collect();
            let Ok(new) = design.regress(&squares, Some(&self.information)) else { continue };
            if new.squares > 1e-10 * new.coordinates.norm_squared() {
                let score: f64 = new
                    .residuals
                    .iter()
                    .zip(&self.pearson)
                    .zip(&self.information)
                    .map(|((new, residual), weight)| new * residual * weight.sqrt())
                    .sum();
                let explained = score * score / new.squares;
                tests.push((
                    &predictor.expr,
                    Test::f(explained / ((total - explained).max(1e-16 * total) / df), 1, df),
                ));
            }
        }
        let tried = tests.len() as f64;
        let strongest = tests.into_iter().max_by(|a, b| a.1.statistic.total_cmp(&b.1.statistic));
        Ok(strongest.map(|(expr, test)| (expr, Test { p_value: (test.p_value * tried).min(1.0), ..test })))
    }

    /// The most extreme row: its place in the frame, its studentised residual, and Bonferroni's p-value.
    pub fn outlier(&self) -> Result<Option<(usize, f64, f64)>> {
        let (model, df) = (self.model, self.model.residual_df - 1.0);
        let is_plain = matches!(&model.method, Method::Linear(method) if method.absorb.is_empty());
        let norms = if is_plain {
            Design::of(self.frame, Some(&self.information))?.row_norms()
        } else {
            vec![0.0; self.pearson.len()]
        };
        let standardised =
            self.pearson.iter().zip(norms).zip(&self.information).map(|((residual, norm), weight)| {
                let unexplained = 1.0 - norm * weight;
                if unexplained > 1e-10 { residual / (model.dispersion * unexplained).sqrt() } else { 0.0 }
            });
        let extreme =
            standardised.enumerate().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())).filter(|_| df > 0.0);
        Ok(extreme.map(|(row, standardised)| {
            // Judged against the variance of the other rows.
            let studentised =
                standardised * (df / (df + 1.0 - standardised * standardised).max(1e-12)).sqrt();
            (row, studentised, (t::two_sided(studentised, df) * self.pearson.len() as f64).min(1.0))
        }))
    }

    /// Pearson's chi-square, for the families that fix the variance. Its ratio to its df should be near 1.
    pub fn overdispersion(&self) -> Option<Test> {
        let is_fixed = matches!(self.likelihood.as_ref()?.family, Family::Binomial | Family::Poisson);
        let df = self.model.residual_df;
        (is_fixed && !self.is_binary() && df > 0.0)
            .then(|| Test::chi_square(sum_of_squares(&self.pearson, None), df as usize))
    }

    /// For a count model with a likelihood: the zeros seen, the zeros expected, and the chance of so many.
    pub fn zeros(&self) -> Option<(usize, f64, f64)> {
        let likelihood = self
            .likelihood
            .as_ref()
            .filter(|likelihood| matches!(likelihood.family, Family::Poisson | Family::NegativeBinomial))?;
        let theta = likelihood.shape;
        let chances = self
            .fitted
            .iter()
            .map(|mean| if theta.is_finite() { (1.0 + mean / theta).powf(-theta) } else { (-mean).exp() });
        let (expected, variance) = chances
            .fold((0.0, 0.0), |(sum, variance), chance| (sum + chance, variance + chance * (1.0 - chance)));
        let seen = likelihood.values.iter().filter(|&&count| count == 0.0).count();
        Some((seen, expected, normal::sf((seen as f64 - 0.5 - expected) / f64::max(variance, 1e-300).sqrt())))
    }
}

/// Each term's generalised variance inflation factor (Fox and Monette 1992) and its number of columns.
/// Empty unless there are two terms and every coefficient has an estimate.
pub fn inflation_factors(model: &Model) -> Vec<(String, f64, usize)> {
    let (fit, terms) = (&model.fit, model.fit.layout.effects());
    let (first, size) = (usize::from(fit.layout.has_intercept()), fit.layout.n_columns());
    if terms.len() < 2
        || fit.basis.aliased().iter().any(|&column| column >= first)
        || !fit.unbounded.is_empty()
    {
        return Vec::new();
    }
    let functions = fit.basis.functions(&DMatrix::identity(size, size).columns_range(first..).into());
    let plain = matches!(model.method, Method::Linear(_)).then(|| functions.tr_mul(&functions));
    let covariance = plain.unwrap_or_else(|| functions.transpose() * &fit.covariance * &functions);
    let Some(precision) = covariance.clone().cholesky().map(|factor| factor.inverse()) else {
        return Vec::new();
    };
    let factor = |term: &crate::model::CodedTerm| {
        let (corner, shape) = (
            (term.columns.start - first, term.columns.start - first),
            (term.columns.len(), term.columns.len()),
        );
        (
            term.label.clone(),
            (covariance.view(corner, shape) * precision.view(corner, shape)).determinant(),
            term.columns.len(),
        )
    };
    terms.iter().map(factor).collect()
}
