//! Statistics that are independent given one shared normal variable, as comparisons with a control are.

use libm::{expm1, log1p};
use nalgebra::DMatrix;

use crate::distributions::{
    normal,
    quadrature::{Feature, integrate},
};

/// The correlation of statistics `i` and `j` is the product of their loadings.
pub(super) struct OneFactor {
    loadings: Vec<f64>,
    /// The distinct sizes of loading, each with its number of statistics. Balanced designs have one.
    sizes: Vec<(f64, f64)>,
}

impl OneFactor {
    /// Exact if `correlation` has this form, and otherwise close to the least-squares fit.
    pub fn nearest(correlation: &DMatrix<f64>) -> Self {
        const SWEEPS: usize = 20;
        let size = correlation.nrows();
        let mut between = correlation.clone();
        between.fill_diagonal(0.0);
        // The strongest pair and a third statistic give one loading, and that gives the rest.
        let (a, b) = between.iamax_full();
        let through = |c: usize| between[(a, c)] * between[(b, c)];
        let c = (0..size).max_by(|&c, &d| through(c).abs().total_cmp(&through(d).abs())).unwrap_or(a);
        let ratio = if through(c).abs() > 1e-14 { between[(a, c)] / between[(b, c)] } else { 1.0 };
        let anchor = (between[(a, b)] * ratio).abs().sqrt().clamp(f64::MIN_POSITIVE, 1.0);
        let mut loadings = (between.column(a) / anchor).map(|loading| loading.clamp(-1.0, 1.0));
        loadings[a] = anchor;
        for i in (0..size).cycle().take(SWEEPS * size) {
            loadings[i] = 0.0;
            let others = loadings.norm_squared().max(f64::MIN_POSITIVE);
            loadings[i] = (between.column(i).dot(&loadings) / others).clamp(-1.0, 1.0);
        }
        let mut sorted: Vec<f64> = loadings.iter().map(|loading| loading.abs()).collect();
        sorted.sort_by(f64::total_cmp);
        let sizes = sorted.chunk_by(|a, b| b - a < 1e-11).map(|run| (run[0], run.len() as f64)).collect();
        Self { loadings: loadings.as_slice().into(), sizes }
    }

    pub fn correlation(&self) -> DMatrix<f64> {
        let size = self.loadings.len();
        DMatrix::from_fn(size, size, |i, j| if i == j { 1.0 } else { self.loadings[i] * self.loadings[j] })
    }

    /// The chance that any of the normal statistics is beyond `±x`.
    pub fn exceeds(&self, x: f64) -> f64 {
        let spread = |loading: f64| (1.0 - loading * loading).sqrt().max(1e-12);
        let density = |shared: f64| {
            let log_within = self.sizes.iter().map(|&(loading, count)| {
                let (shift, spread) = (loading * shared, spread(loading));
                count * log1p(-(normal::sf((x - shift) / spread) + normal::sf((x + shift) / spread)).min(1.0))
            });
            normal::density(shared) * -expm1(log_within.sum())
        };
        let peak = |&(loading, _): &(f64, f64)| Feature { at: loading * x, width: spread(loading) };
        let peaks: Vec<Feature> = self.sizes.iter().map(peak).collect();
        2.0 * integrate(density, 0.0, x + 8.5, &peaks)
    }
}
