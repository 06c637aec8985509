//! The variance of prediction at every point of a grid, for a few additions a point.
//!
//! No product of two columns involves more than four factors. So the variance is written as sparse
//! differences from the grid's first corner, and these are summed along one axis after another.

use nalgebra::DMatrix;

use crate::doe::domain::Domain;

const MOST_CELLS: f64 = (1 << 21) as f64;
/// A grid is made finer while it has no more cells than this.
const CHEAP_CELLS: f64 = 5000.0;
const MOST_DIFFERENCES: f64 = 2e7;

pub struct Grid {
    /// The settings of each factor. The first changes fastest.
    axes: Vec<Vec<f64>>,
    pub values: Vec<f64>,
    /// Whether each factor that the model bends has settings between its bounds.
    pub has_middles: bool,
}

impl Grid {
    /// `None` for a mixture, or if even the corners are too many.
    pub fn new(domain: &Domain, covariance: &DMatrix<f64>) -> Option<Self> {
        let model = &domain.model;
        let is_affordable = |axes: &[Vec<f64>], most_cells: f64| {
            let cells =
                |column| model.parts(column).iter().map(|part| axes[part.0].len() as f64).product::<f64>();
            axes.iter().map(|axis| axis.len() as f64).product::<f64>() <= most_cells
                && (0..model.n_columns()).map(cells).sum::<f64>().powi(2) / 2.0 <= MOST_DIFFERENCES
        };
        let (axes, count) = [(9, CHEAP_CELLS), (5, CHEAP_CELLS), (3, MOST_CELLS), (2, MOST_CELLS)]
            .into_iter()
            .map(|(count, most_cells)| (axes(domain, count), count, most_cells))
            .find(|(axes, _, most_cells)| !domain.space.is_mixture() && is_affordable(axes, *most_cells))
            .map(|(axes, count, _)| (axes, count))?;
        let strides: Vec<usize> =
            (0..=axes.len()).map(|end| axes[..end].iter().map(Vec::len).product()).collect();
        let mut values = vec![0.0; strides[axes.len()]];
        let (mut parts, mut differences) = (Vec::new(), Vec::new());
        for (first, second) in (0..model.n_columns()).flat_map(|first| (0..=first).map(move |it| (first, it)))
        {
            parts.clear();
            parts.extend(model.parts(first).iter().chain(model.parts(second)).copied());
            parts.sort_unstable();
            differences.clear();
            differences.push((0, covariance[(first, second)] * if first == second { 1.0 } else { 2.0 }));
            for same in parts.chunk_by(|a, b| a.0 == b.0) {
                let at = |setting: f64| same.iter().map(|&part| model.part(part, setting)).product::<f64>();
                let (axis, stride, known) = (&axes[same[0].0], strides[same[0].0], differences.len());
                let base = at(axis[0]);
                for (place, change) in
                    axis.iter().map(|&it| at(it) - base).enumerate().filter(|it| it.1 != 0.0)
                {
                    differences.extend_from_within(..known);
                    let new = differences.iter_mut().rev().take(known);
                    new.for_each(|(cell, value)| (*cell, *value) = (*cell + place * stride, *value * change));
                }
                differences[..known].iter_mut().for_each(|(_, value)| *value *= base);
            }
            differences.iter().for_each(|&(cell, value)| values[cell] += value);
        }
        for pair in strides.windows(2) {
            for (base, later) in values.chunks_exact_mut(pair[1]).map(|slab| slab.split_at_mut(pair[0])) {
                for slice in later.chunks_exact_mut(pair[0]) {
                    slice.iter_mut().zip(&*base).for_each(|(value, base)| *value += base);
                }
            }
        }
        Some(Self { axes, values, has_middles: count > 2 })
    }

    pub fn point(&self, mut cell: usize) -> Vec<f64> {
        let setting = |axis: &Vec<f64>| {
            let setting = axis[cell % axis.len()];
            cell /= axis.len();
            setting
        };
        self.axes.iter().map(setting).collect()
    }
}

pub fn is_bent(domain: &Domain, factor: usize) -> bool {
    domain.model.terms.iter().any(|term| term.factors == [factor; 2])
}

/// Along a factor that has no square the variance is convex, so its bounds are enough.
fn axes(domain: &Domain, count: u32) -> Vec<Vec<f64>> {
    let axis = |factor: usize| match &domain.levels[factor] {
        Some(labels) if domain.space.factors[factor].bounds().is_none() => labels.clone(),
        _ if count == 2 || !is_bent(domain, factor) => vec![-1.0, 1.0],
        Some(levels) => levels.clone(),
        None => (0..count).map(|place| 2.0 * f64::from(place) / f64::from(count - 1) - 1.0).collect(),
    };
    (0..domain.bounds.len()).map(axis).collect()
}
