//! The power of a test from its noncentrality and degrees of freedom.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::distributions::{f, noncentral_f, noncentral_t, t};

/// The distribution's own limit, far beyond where power reaches 1 in any real design.
const LARGEST_F_NONCENTRALITY: f64 = 1e15;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Alternative {
    #[default]
    TwoSided,
    Greater,
    Less,
}

impl Alternative {
    /// Adds up `upper(level, sign)`, the power of a one-sided test for an effect of that sign.
    pub(super) fn power(self, alpha: f64, upper: impl Fn(f64, f64) -> f64) -> f64 {
        match self {
            Self::TwoSided => (upper(alpha / 2.0, 1.0) + upper(alpha / 2.0, -1.0)).clamp(0.0, 1.0),
            Self::Greater => upper(alpha, 1.0),
            Self::Less => upper(alpha, -1.0),
        }
    }
}

/// `noncentrality` is the true effect over its standard error. `df` may be infinite.
///
/// ```
/// use yates_design::power::{Alternative, t_power};
/// // R: power.t.test(n = 20, delta = 0.8, strict = TRUE)
/// assert!((t_power(0.8 * 10f64.sqrt(), 38.0, 0.05, Alternative::TwoSided) - 0.6934042).abs() < 1e-7);
/// ```
pub fn t_power(noncentrality: f64, df: f64, alpha: f64, alternative: Alternative) -> f64 {
    alternative
        .power(alpha, |level, sign| noncentral_t::sf(-t::quantile(level, df), df, sign * noncentrality))
}

/// `noncentrality` is the true effects' sum of squares over the error variance. An infinite `df_den` gives
/// the chi-square test.
pub fn f_power(noncentrality: f64, df_num: f64, df_den: f64, alpha: f64) -> f64 {
    let noncentrality = noncentrality.clamp(0.0, LARGEST_F_NONCENTRALITY);
    noncentral_f::sf(f::upper_quantile(alpha, df_num, df_den), df_num, df_den, noncentrality)
}
