//! Local coordinates for the covariance matrices, in which each parameter has a scale near 1.
//!
//! A term's covariance is `C Y Cᵀ`. The columns of `C` are its eigenvectors, each as long as the
//! standard deviation of a level's mean along it. The parameters are the entries of `Y`.

use nalgebra::{DMatrix, DVector};

use super::{effects::RandomEffects, optimise::Evaluation};

/// A change in one grouping's covariance.
pub struct Direction {
    pub grouping: usize,
    pub change: DMatrix<f64>,
}

impl Direction {
    /// The slope along this direction, from a gradient for each grouping.
    pub fn slope(&self, gradients: &[DMatrix<f64>]) -> f64 {
        self.change.dot(&gradients[self.grouping])
    }
}

/// Entry `(a, b)` of a term's `Y`. The indices are of the parameters for `(a, a)` and `(b, b)`.
#[derive(Clone, Copy)]
pub struct Parameter {
    term: usize,
    entry: (usize, usize),
    pub variances: (usize, usize),
    pub value: f64,
}

impl Parameter {
    pub fn is_variance(&self) -> bool {
        self.entry.0 == self.entry.1
    }
}

pub struct Axes<'e> {
    effects: &'e RandomEffects,
    /// `C` for each term.
    frames: Vec<DMatrix<f64>>,
    pub parameters: Vec<Parameter>,
    pub directions: Vec<Direction>,
}

impl<'e> Axes<'e> {
    pub fn new(effects: &'e RandomEffects, gammas: &[DMatrix<f64>], at: &Evaluation) -> Self {
        let mut axes = Self { effects, frames: Vec::new(), parameters: Vec::new(), directions: Vec::new() };
        for (index, term) in effects.terms.iter().enumerate() {
            let (size, stage) = (term.size(), &effects.pattern.stages[term.grouping]);
            let own = |matrices: &[DMatrix<f64>]| {
                matrices[term.grouping].view((term.offset, term.offset), (size, size)).into_owned()
            };
            let (mut frame, mut values) = principal_axes(own(gammas), &own(&at.gradient));
            if effects.signed {
                values = own(gammas).diagonal();
            }
            let precision = own(&at.precision) / stage.levels as f64;
            for (mut axis, value) in frame.column_iter_mut().zip(&mut values) {
                let along = axis.dot(&(&precision * &axis)).max(1e-100);
                axis /= along.sqrt();
                *value *= along;
            }
            let first = axes.parameters.len();
            let covariances = (0..size).flat_map(|a| (0..a).map(move |b| (a, b)));
            for (a, b) in (0..size).map(|a| (a, a)).chain(covariances) {
                let outer = frame.column(a) * frame.column(b).transpose();
                let mut change = DMatrix::zeros(stage.effects, stage.effects);
                change.view_mut((term.offset, term.offset), (size, size)).copy_from(&if a == b {
                    outer
                } else {
                    outer.transpose() + outer
                });
                axes.directions.push(Direction { grouping: term.grouping, change });
                let value = if a == b { values[a] } else { 0.0 };
                axes.parameters.push(Parameter {
                    term: index,
                    entry: (a, b),
                    variances: (first + a, first + b),
                    value,
                });
            }
            axes.frames.push(frame);
        }
        axes
    }

    pub fn slopes(&self, gradients: &[DMatrix<f64>]) -> DVector<f64> {
        DVector::from_iterator(
            self.directions.len(),
            self.directions.iter().map(|direction| direction.slope(gradients)),
        )
    }

    /// The covariances after `step`, with any negative eigenvalue raised to zero.
    pub fn moved(&self, step: &DVector<f64>) -> Vec<DMatrix<f64>> {
        let mut local: Vec<DMatrix<f64>> =
            self.frames.iter().map(|frame| DMatrix::zeros(frame.nrows(), frame.nrows())).collect();
        for (parameter, change) in self.parameters.iter().zip(step) {
            let (a, b) = parameter.entry;
            local[parameter.term][(a, b)] = parameter.value + change;
            local[parameter.term][(b, a)] = parameter.value + change;
        }
        let stages = self.effects.pattern.stages.iter();
        let mut gammas: Vec<DMatrix<f64>> =
            stages.map(|stage| DMatrix::zeros(stage.effects, stage.effects)).collect();
        for ((term, frame), local) in self.effects.terms.iter().zip(&self.frames).zip(local) {
            let mut eigen = local.symmetric_eigen();
            if !self.effects.signed {
                eigen.eigenvalues.apply(|value| *value = value.max(0.0));
            }
            eigen.eigenvectors = frame * eigen.eigenvectors;
            let gamma = eigen.recompose();
            gammas[term.grouping]
                .view_mut((term.offset, term.offset), frame.shape())
                .copy_from(&((gamma.transpose() + gamma) / 2.0));
        }
        gammas
    }

    /// With a variance held at zero, its covariance with another can only grow by turning the pair,
    /// which lifts it by the square. This adds that curvature to `hessian`.
    pub fn add_boundary_curvature(&self, hessian: &mut DMatrix<f64>, slopes: &DVector<f64>, held: &[bool]) {
        for (index, parameter) in
            self.parameters.iter().enumerate().filter(|(_, parameter)| !parameter.is_variance())
        {
            let (a, b) = parameter.variances;
            for (zero, other) in [(a, b), (b, a)].into_iter().filter(|&(zero, _)| held[zero]) {
                hessian[(index, index)] +=
                    2.0 * slopes[zero].max(0.0) / self.parameters[other].value.max(1e-12);
            }
        }
    }

    /// The parameters that can move while the `held` variances stay at zero.
    pub fn free(&self, held: &[bool]) -> Vec<usize> {
        let is_free = |index: &usize| {
            !(held[self.parameters[*index].variances.0] && held[self.parameters[*index].variances.1])
        };
        (0..self.parameters.len()).filter(is_free).collect()
    }

    /// For each parameter, whether it is a variance that lies `within` this distance of its bound.
    pub fn near_zero(&self, within: f64) -> Vec<bool> {
        self.parameters
            .iter()
            .map(|parameter| !self.effects.signed && parameter.is_variance() && parameter.value < within)
            .collect()
    }

    pub fn at_zero(&self) -> Vec<bool> {
        self.near_zero(1e-7)
    }

    /// Whether the term has an axis with no variance.
    pub fn is_singular(&self, term: usize) -> bool {
        self.parameters.iter().zip(self.at_zero()).any(|(parameter, zero)| zero && parameter.term == term)
    }
}

/// Eigenvectors and eigenvalues. Where those are zero, the vectors are also the gradient's, so that
/// each one's slope says by itself whether it should leave the boundary.
fn principal_axes(gamma: DMatrix<f64>, gradient: &DMatrix<f64>) -> (DMatrix<f64>, DVector<f64>) {
    let eigen = gamma.symmetric_eigen();
    let floor = 1e-13 * eigen.eigenvalues.max();
    let (mut vectors, values) =
        (eigen.eigenvectors, eigen.eigenvalues.map(|value| if value > floor { value } else { 0.0 }));
    let null: Vec<usize> = (0..values.len()).filter(|&index| values[index] == 0.0).collect();
    if null.len() > 1 {
        let space = vectors.select_columns(&null);
        let turned = &space * (space.transpose() * gradient * &space).symmetric_eigen().eigenvectors;
        null.iter().zip(turned.column_iter()).for_each(|(&index, vector)| vectors.set_column(index, &vector));
    }
    (vectors, values)
}
