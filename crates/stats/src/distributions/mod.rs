//! Every tail probability and quantile.
//!
//! `cdf` is the lower tail and `sf` the upper; each keeps its relative accuracy however small it is.
//! NaN, or a parameter out of range, gives NaN.

pub mod beta;
pub mod chi_square;
pub mod correlation;
pub mod dunnett;
pub mod f;
mod maximum;
pub mod noncentral_chi_square;
pub mod noncentral_f;
pub mod noncentral_t;
pub mod normal;
mod quadrature;
mod scale;
mod special;
pub mod studentized_range;
pub mod t;
mod tails;
