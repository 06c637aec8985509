//! The variance of prediction over the region: its extremes, its mean and its distribution.

use nalgebra::{DMatrix, DVector};
use serde::Serialize;
use yates_stats::{Result, linalg::quadratic_forms};

use super::{
    Efficiencies, Evaluation,
    grid::{Grid, is_bent},
};
use crate::doe::domain::{Domain, Path, peak};

/// How the largest variance was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    /// Every point at which it can lie was tried.
    Exact,
    /// By climbing from the best points of a grid over the whole region.
    Grid,
    /// By climbing from many starts. It could be larger.
    LowerBound,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct FdsPoint {
    /// The share of the region in which the scaled variance is at most `spv`.
    pub fraction: f64,
    pub spv: f64,
}

impl Evaluation {
    /// # Errors
    /// If the constraints leave no room.
    pub fn efficiencies(&self) -> Result<Efficiencies> {
        let ((n_runs, n_params), scale) = (self.rows.shape(), self.rows.nrows() as f64);
        let extremes = self.solved.as_ref().map(|it| extremes(&self.domain, &it.covariance)).transpose()?;
        let spv_max = extremes.map(|(_, most, _)| scale * most);
        Ok(Efficiencies {
            n_runs,
            n_params,
            dof: self.dof(),
            rank_deficient: self.is_rank_deficient(),
            d_efficiency: self.d_efficiency(),
            a_efficiency: self.a_efficiency(),
            g_efficiency: spv_max.map(|most| 100.0 * n_params as f64 / most),
            spv_min: extremes.map(|(least, ..)| scale * least),
            spv_mean: self.spv_mean()?,
            spv_max,
            spv_max_method: extremes.map(|(.., certainty)| certainty),
        })
    }

    /// The exact integral over a whole box or simplex. Over part of one, a mean of evenly spread points.
    ///
    /// # Errors
    /// If the constraints leave no room.
    pub fn spv_mean(&self) -> Result<Option<f64>> {
        let Some(solved) = &self.solved else { return Ok(None) };
        Ok(Some(self.rows.nrows() as f64 * solved.covariance.dot(&self.domain.moments(self.sample_size())?)))
    }

    /// The fraction of design space in steps of 0.05, with 0.01 and 0.99. Empty if the design is rank deficient.
    ///
    /// # Errors
    /// If the constraints leave no room.
    pub fn fds(&self) -> Result<Vec<FdsPoint>> {
        let Some(solved) = &self.solved else { return Ok(Vec::new()) };
        let mut variances =
            variances(&self.domain, &solved.covariance, &self.domain.sample(self.sample_size())?);
        variances.sort_by(f64::total_cmp);
        let point = |percent: usize| FdsPoint {
            fraction: percent as f64 / 100.0,
            spv: self.rows.nrows() as f64 * variances[variances.len() * percent / 100],
        };
        Ok([1].into_iter().chain((5..100).step_by(5)).chain([99]).map(point).collect())
    }

    fn sample_size(&self) -> usize {
        if self.rows.ncols() > 100 { 2048 } else { 8192 }
    }
}

fn variances(domain: &Domain, covariance: &DMatrix<f64>, points: &[Vec<f64>]) -> Vec<f64> {
    quadratic_forms(covariance, &domain.model.matrix(points).transpose()).data.into()
}

fn extremes(domain: &Domain, covariance: &DMatrix<f64>) -> Result<(f64, f64, Certainty)> {
    let grid = Grid::new(domain, covariance);
    let is_convex = (0..domain.bounds.len()).all(|factor| {
        !is_bent(domain, factor)
            || domain.levels[factor].is_some() && grid.as_ref().is_some_and(|it| it.has_middles)
    });
    let certainty = match &grid {
        Some(_) if domain.is_regular() && is_convex => Certainty::Exact,
        Some(grid) if domain.is_regular() && grid.has_middles => Certainty::Grid,
        _ => Certainty::LowerBound,
    };
    let cost = covariance.len() * (4 + domain.moves.len() / domain.bounds.len());
    let climbs = match certainty {
        Certainty::Exact => 1,
        Certainty::Grid => 32,
        Certainty::LowerBound => (200_000_000 / cost).clamp(32, 40 * domain.bounds.len()),
    };
    let sample = domain.sample(climbs.max(128))?;
    let at_sample = variances(domain, covariance, &sample);
    let extreme = |sign: f64, count: usize| {
        let mut starts: Vec<Vec<f64>> =
            leaders(&at_sample, sign, count).map(|place| sample[place].clone()).collect();
        if let Some(grid) = &grid {
            let cells = leaders(&grid.values, sign, count.min(128)).map(|cell| grid.point(cell));
            starts.extend(cells.filter(|point| domain.space.admits(point)));
        }
        sign * starts.into_iter().map(|start| climb(domain, covariance, start, sign)).fold(f64::MIN, f64::max)
    };
    Ok((extreme(-1.0, 8), extreme(1.0, climbs), certainty))
}

/// The best place in each of so many stretches, which keeps starts apart.
fn leaders(values: &[f64], sign: f64, count: usize) -> impl Iterator<Item = usize> {
    let length = values.len().div_ceil(count);
    (0..values.len()).step_by(length).filter_map(move |start| {
        (start..values.len().min(start + length))
            .max_by(|&a, &b| (sign * values[a]).total_cmp(&(sign * values[b])))
    })
}

/// The local maximum of the variance times `sign`.
fn climb(domain: &Domain, covariance: &DMatrix<f64>, mut point: Vec<f64>, sign: f64) -> f64 {
    let mut row: Vec<f64> = domain.model.row(&point).collect();
    let (mut pulled, mut path) = (covariance * DVector::from_column_slice(&row), Path::default());
    let height = |row: &[f64], pulled: &DVector<f64>| row.iter().zip(pulled).map(|(a, b)| a * b).sum::<f64>();
    for _ in 0..100 {
        let (least_gain, mut has_moved) = (1e-9 * height(&row, &pulled), false);
        for way in domain.moves.iter().chain(&domain.along_faces(&point, &[])) {
            let Some(reach) = domain.reach(&point, way) else { continue };
            path.trace(&domain.model, &point, &row, way);
            let curve = path.through(covariance, pulled.as_slice());
            let gain = |step: f64| {
                let (square, cross) = curve.at(step);
                sign * (square + 2.0 * cross)
            };
            let (step, gain) = peak(gain, reach, 14);
            if gain > least_gain {
                way.shift(&mut point, step);
                path.change(step).for_each(|(column, change)| row[column] += change);
                path.pull(covariance, step, pulled.as_mut_slice());
                has_moved = true;
            }
        }
        if !has_moved {
            break;
        }
    }
    sign * height(&row, &pulled)
}
