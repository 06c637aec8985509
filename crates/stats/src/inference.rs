//! The shapes in which every analysis reports. A number that does not exist is NaN here and `null` in JSON.

use serde::Serialize;

use crate::distributions::{chi_square, f, t};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub estimate: f64,
    pub std_error: f64,
    /// Infinite for a z test.
    pub df: f64,
    pub statistic: f64,
    pub p_value: f64,
    pub ci_low: f64,
    pub ci_high: f64,
}

impl Estimate {
    pub const MISSING: Self = Self::bare(f64::NAN);

    /// A value with no measure of its uncertainty.
    pub const fn bare(estimate: f64) -> Self {
        const NONE: f64 = f64::NAN;
        Self {
            estimate,
            std_error: NONE,
            df: NONE,
            statistic: NONE,
            p_value: NONE,
            ci_low: NONE,
            ci_high: NONE,
        }
    }

    /// With its t test against zero, and its interval.
    pub fn new(estimate: f64, std_error: f64, df: f64, confidence: f64) -> Self {
        Self::with_multiplier(estimate, std_error, df, t::quantile(0.5 + confidence / 2.0, df))
    }

    /// With an interval of `multiplier` standard errors on each side.
    pub fn with_multiplier(estimate: f64, std_error: f64, df: f64, multiplier: f64) -> Self {
        let statistic = if std_error > 0.0 { estimate / std_error } else { f64::NAN };
        let half = multiplier * std_error;
        let p_value = t::two_sided(statistic, df);
        Self {
            estimate,
            std_error,
            df,
            statistic,
            p_value,
            ci_low: estimate - half,
            ci_high: estimate + half,
        }
    }

    pub fn exists(&self) -> bool {
        self.estimate.is_finite()
    }

    pub fn half_width(&self) -> f64 {
        (self.ci_high - self.ci_low) / 2.0
    }

    /// The estimate and its interval, through an increasing function.
    pub fn mapped(&self, f: impl Fn(f64) -> f64) -> Interval {
        Interval { estimate: f(self.estimate), ci_low: f(self.ci_low), ci_high: f(self.ci_high) }
    }

    pub fn interval(&self) -> Interval {
        self.mapped(|x| x)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub estimate: f64,
    pub ci_low: f64,
    pub ci_high: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Coefficient {
    pub term: String,
    #[serde(flatten)]
    pub value: Estimate,
}

/// An F test, or a chi-square test if `df_den` is infinite.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Test {
    pub df_num: usize,
    pub df_den: f64,
    pub statistic: f64,
    pub p_value: f64,
}

impl Test {
    pub const MISSING: Self = Self { df_num: 0, df_den: f64::NAN, statistic: f64::NAN, p_value: f64::NAN };

    pub fn f(statistic: f64, df_num: usize, df_den: f64) -> Self {
        Self { df_num, df_den, statistic, p_value: f::sf(statistic, df_num as f64, df_den) }
    }

    pub fn chi_square(statistic: f64, df: usize) -> Self {
        Self { df_num: df, df_den: f64::INFINITY, statistic, p_value: chi_square::sf(statistic, df as f64) }
    }

    pub fn exists(&self) -> bool {
        self.p_value.is_finite()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TermTest {
    pub term: String,
    #[serde(flatten)]
    pub test: Test,
    /// Covariates that this term interacts with and that were held at zero to test it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub at_zero: Vec<String>,
}
