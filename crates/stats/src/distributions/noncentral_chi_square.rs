//! The noncentral chi-square distribution.

use super::noncentral_f;

pub fn cdf(x: f64, df: f64, ncp: f64) -> f64 {
    noncentral_f::cdf(x / df, df, f64::INFINITY, ncp)
}

pub fn sf(x: f64, df: f64, ncp: f64) -> f64 {
    noncentral_f::sf(x / df, df, f64::INFINITY, ncp)
}

pub fn quantile(p: f64, df: f64, ncp: f64) -> f64 {
    df * noncentral_f::quantile(p, df, f64::INFINITY, ncp)
}
