//! The mean, over a domain, of each product of two of the model's columns.

use nalgebra::DMatrix;
use yates_stats::Result;

use super::Domain;

impl Domain {
    /// Exact for a [regular](Self::is_regular) domain, and otherwise from so many points.
    ///
    /// # Errors
    /// If the constraints leave no room.
    pub fn moments(&self, points: usize) -> Result<DMatrix<f64>> {
        if !self.is_regular() {
            let rows = self.model.matrix(&self.sample(points)?);
            return Ok(rows.tr_mul(&rows) / points as f64);
        }
        let (size, mut parts) = (self.model.n_columns(), Vec::<(usize, usize)>::new());
        Ok(DMatrix::from_fn(size, size, |first, second| {
            parts.clear();
            parts.extend(self.model.parts(first).iter().chain(self.model.parts(second)));
            parts.sort_unstable();
            let product: f64 = parts.chunk_by(|a, b| a.0 == b.0).map(|same| self.moment(same)).product();
            let count = self.bounds.len();
            let dirichlet = (count..count + parts.len()).map(|factor| factor as f64);
            if self.space.is_mixture() { product / dirichlet.product::<f64>() } else { product }
        }))
    }

    /// Of parts that are all of one factor.
    fn moment(&self, parts: &[(usize, usize)]) -> f64 {
        let (factor, power) = (parts[0].0, parts.len());
        match &self.levels[factor] {
            // Contrasts are orthonormal.
            _ if self.space.factors[factor].bounds().is_none() => {
                f64::from(power == 2 && parts[0] == parts[1])
            }
            Some(levels) => {
                levels.iter().map(|level| libm::pow(*level, power as f64)).sum::<f64>() / levels.len() as f64
            }
            None if self.space.is_mixture() => (1..=power).product::<usize>() as f64,
            None => f64::from(power % 2 == 0) / (power + 1) as f64,
        }
    }
}
