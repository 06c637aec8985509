//! Every tail probability and quantile.
//!
//! `cdf` is the lower tail and `sf` the upper; each keeps its relative accuracy however small it is.
//! NaN, or a parameter out of range, gives NaN.

pub mod beta;
pub mod chi_square;
pub mod f;
pub mod normal;
mod special;
pub mod t;
mod tails;
