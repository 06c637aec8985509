//! Block elimination of `I + AΓ`, where `A = ZᵀWZ` and `Γ` is the random effects' covariance.
//!
//! At a node with diagonal block `A` and products `B` with its neighbours, let `T = (I + AΓ)⁻¹` and
//! `K = ΓT`. Eliminating it takes `BᵀKB` from the neighbours' products. `Γ` is never inverted, so
//! variances of zero and their gradients need no special care. Small matrices are stored by rows.

use std::rc::Rc;

use nalgebra::DMatrix;

use super::{
    pattern::{Node, Pattern, Stage},
    tail::{self, Tail},
};

/// Calls a kernel with the number of effects as a constant where it is small, so that its loops unroll.
macro_rules! unrolled {
    ($stage:expr, |$effects:ident| $kernel:expr) => {
        match $stage.effects {
            1 => {
                let $effects = 1;
                $kernel
            }
            2 => {
                let $effects = 2;
                $kernel
            }
            $effects => $kernel,
        }
    };
}

pub struct Factored<'p> {
    pub pattern: &'p Pattern,
    products: Rc<Vec<f64>>,
    /// Each node's lines as they stood when it was eliminated.
    eliminated: Vec<f64>,
    /// For each stage, `T` and `K` at each node.
    blocks: Vec<Vec<f64>>,
    tail: Option<Tail>,
    pub log_determinant: f64,
}

pub struct Solution {
    /// `(I + AΓ)⁻¹` times the right-hand side. For `ZᵀWy`, this is `ZᵀV⁻¹y`.
    pub scores: DMatrix<f64>,
    /// `Γ` times the scores. For `ZᵀWy`, these are the predicted random effects.
    pub effects: DMatrix<f64>,
}

pub struct Inverse {
    /// The entries of `(A + Γ⁻¹)⁻¹` that the pattern has a place for.
    pub entries: Vec<f64>,
    /// For each grouping, the sum of its diagonal blocks of `ZᵀV⁻¹Z`: the gradient of the log determinant.
    pub precision: Vec<DMatrix<f64>>,
}

impl<'p> Factored<'p> {
    /// `None` if the variances are so large that rounding leaves the system singular.
    pub fn new(pattern: &'p Pattern, products: Rc<Vec<f64>>, gammas: &[DMatrix<f64>]) -> Option<Self> {
        let eliminated = products.to_vec();
        let mut factored =
            Self { pattern, products, eliminated, blocks: Vec::new(), tail: None, log_determinant: 0.0 };
        for (stage, gamma) in pattern.stages.iter().zip(gammas) {
            unrolled!(stage, |k| factored.eliminate(stage, k, gamma.as_slice()))?;
        }
        if pattern.tail < pattern.size {
            let tail = Tail::new(pattern, &factored.eliminated, gammas)?;
            factored.log_determinant += tail.log_determinant();
            factored.tail = Some(tail);
        }
        Some(factored)
    }

    #[inline(always)]
    fn eliminate(&mut self, stage: &Stage, k: usize, gamma: &[f64]) -> Option<()> {
        let mut blocks = vec![0.0; stage.nodes.len() * 2 * k * k];
        let (mut diagonal, mut shrunk, mut lines) = (vec![0.0; k * k], Vec::new(), Vec::new());
        for (node, blocks) in stage.nodes.iter().zip(blocks.chunks_exact_mut(2 * k * k)) {
            let (t, shrinkage) = blocks.split_at_mut(k * k);
            let width = k + self.pattern.neighbours(node).len();
            read_diagonal(&mut diagonal, &self.eliminated[node.offset..], width, k);
            multiply(t, &diagonal, gamma, k);
            (0..k).for_each(|a| t[a * k + a] += 1.0);
            self.log_determinant += invert(t, k)?.ln();
            multiply(shrinkage, gamma, t, k);
            if width == k {
                continue;
            }
            lines.clear();
            lines.extend_from_slice(&self.eliminated[node.offset..][..k * width]);
            for a in 0..k {
                shrunk.clear();
                shrunk.extend(
                    (k..width)
                        .map(|j| (0..k).map(|c| shrinkage[a * k + c] * lines[c * width + j]).sum::<f64>()),
                );
                for (i, (base, places)) in self.pattern.fill(node).enumerate() {
                    let (product, entries) = (lines[a * width + k + i], &mut self.eliminated[base..]);
                    places
                        .iter()
                        .zip(&shrunk[i..])
                        .for_each(|(&place, x)| entries[place as usize] -= product * x);
                }
            }
        }
        self.blocks.push(blocks);
        Some(())
    }

    /// Each node of a stage, with its `T` and `K`.
    #[inline(always)]
    fn nodes(&self, stage: usize, k: usize) -> impl DoubleEndedIterator<Item = (&Node, (&[f64], &[f64]))> {
        let blocks = self.blocks[stage].chunks_exact(2 * k * k).map(move |blocks| blocks.split_at(k * k));
        self.pattern.stages[stage].nodes.iter().zip(blocks)
    }

    /// A node's products with its neighbours, for one of its effects.
    #[inline(always)]
    fn line<'e>(&self, entries: &'e [f64], node: &Node, k: usize, effect: usize) -> &'e [f64] {
        let count = node_width(self.pattern, node, k) - k;
        &entries[node.offset + effect * (k + count) + k..][..count]
    }

    pub fn solve(&self, mut scores: DMatrix<f64>) -> Solution {
        let Pattern { size, tail: tail_start, stages, .. } = self.pattern;
        let mut effects = DMatrix::zeros(*size, scores.ncols());
        for right in scores.as_mut_slice().chunks_exact_mut(*size) {
            // A lone grouping has no neighbours to pass anything to.
            for (index, stage) in stages.iter().enumerate().filter(|_| stages.len() > 1) {
                unrolled!(stage, |k| self.forward(index, k, right));
            }
        }
        if let Some(tail) = &self.tail {
            let (tail_scores, tail_effects) = tail.solve(scores.rows_range(*tail_start..).into());
            scores.rows_range_mut(*tail_start..).copy_from(&tail_scores);
            effects.rows_range_mut(*tail_start..).copy_from(&tail_effects);
        }
        for (right, effects) in
            scores.as_mut_slice().chunks_exact_mut(*size).zip(effects.as_mut_slice().chunks_exact_mut(*size))
        {
            for (index, stage) in stages.iter().enumerate().rev() {
                unrolled!(stage, |k| self.backward(index, k, right, effects));
            }
        }
        Solution { scores, effects }
    }

    #[inline(always)]
    fn forward(&self, stage: usize, k: usize, right: &mut [f64]) {
        for (node, (_, shrinkage)) in self.nodes(stage, k) {
            for a in 0..k {
                let shrunk: f64 = (0..k).map(|c| shrinkage[a * k + c] * right[node.column + c]).sum();
                let products =
                    self.pattern.neighbours(node).iter().zip(self.line(&self.eliminated, node, k, a));
                products.for_each(|(&column, product)| right[column as usize] -= product * shrunk);
            }
        }
    }

    #[inline(always)]
    fn backward(&self, stage: usize, k: usize, right: &mut [f64], effects: &mut [f64]) {
        let mut left = vec![0.0; k];
        for (node, (t, shrinkage)) in self.nodes(stage, k).rev() {
            for (a, left) in left.iter_mut().enumerate() {
                let products =
                    self.pattern.neighbours(node).iter().zip(self.line(&self.eliminated, node, k, a));
                *left = products.fold(right[node.column + a], |left, (&column, product)| {
                    left - product * effects[column as usize]
                });
            }
            for a in 0..k {
                right[node.column + a] = (0..k).map(|c| t[a * k + c] * left[c]).sum();
                effects[node.column + a] = (0..k).map(|c| shrinkage[a * k + c] * left[c]).sum();
            }
        }
    }

    /// `A` times each column of `right`.
    pub fn times_products(&self, right: &DMatrix<f64>) -> DMatrix<f64> {
        let pattern = self.pattern;
        let mut product = DMatrix::zeros(pattern.size, right.ncols());
        if pattern.tail < pattern.size {
            let dense = tail::symmetric(pattern, &self.products) * right.rows_range(pattern.tail..);
            product.rows_range_mut(pattern.tail..).copy_from(&dense);
        }
        for (sums, right) in product
            .as_mut_slice()
            .chunks_exact_mut(pattern.size)
            .zip(right.as_slice().chunks_exact(pattern.size))
        {
            for stage in &pattern.stages {
                unrolled!(stage, |k| self.add_products(stage, k, sums, right));
            }
        }
        product
    }

    #[inline(always)]
    fn add_products(&self, stage: &Stage, k: usize, sums: &mut [f64], right: &[f64]) {
        let mut diagonal = vec![0.0; k * k];
        for node in &stage.nodes {
            read_diagonal(&mut diagonal, &self.products[node.offset..], node_width(self.pattern, node, k), k);
            for a in 0..k {
                let mut sum: f64 = (0..k).map(|c| diagonal[a * k + c] * right[node.column + c]).sum();
                for (&column, product) in
                    self.pattern.neighbours(node).iter().zip(self.line(&self.products, node, k, a))
                {
                    sum += product * right[column as usize];
                    sums[column as usize] += product * right[node.column + a];
                }
                sums[node.column + a] += sum;
            }
        }
    }

    /// Selected inversion (Takahashi's recurrence), from the last node back to the first.
    pub fn invert(&self) -> Inverse {
        let stages = &self.pattern.stages;
        let mut precision: Vec<DMatrix<f64>> =
            stages.iter().map(|stage| DMatrix::zeros(stage.effects, stage.effects)).collect();
        let mut entries = vec![0.0; self.pattern.tail_entries().start];
        if let Some(tail) = &self.tail {
            entries.extend_from_slice(tail.invert(&mut precision).as_slice());
        }
        for (index, stage) in stages.iter().enumerate().rev() {
            unrolled!(stage, |k| self.invert_stage(index, k, &mut entries, precision[index].as_mut_slice()));
        }
        Inverse {
            entries,
            precision: precision.into_iter().map(|sum| (sum.transpose() + sum) / 2.0).collect(),
        }
    }

    /// With `S` the neighbours' part of the inverse, `E = BS` and `W = EBᵀ`: the node's part is
    /// `[K + KWK, -KE]`, and its precision is `TA - TWTᵀ`.
    #[inline(always)]
    fn invert_stage(&self, stage: usize, k: usize, inverse: &mut [f64], precision: &mut [f64]) {
        let [mut diagonal, mut w, mut left, mut both] = std::array::from_fn(|_| vec![0.0; k * k]);
        let mut e = Vec::new();
        for (node, (t, shrinkage)) in self.nodes(stage, k).rev() {
            let width = node_width(self.pattern, node, k);
            let count = width - k;
            read_diagonal(&mut diagonal, &self.eliminated[node.offset..], width, k);
            multiply(&mut both, t, &diagonal, k);
            if count > 0 {
                e.clear();
                e.resize(k * count, 0.0);
                for (a, e) in e.chunks_exact_mut(count).enumerate() {
                    self.times_neighbours(node, self.line(&self.eliminated, node, k, a), inverse, e);
                    for b in 0..k {
                        w[a * k + b] =
                            e.iter().zip(self.line(&self.eliminated, node, k, b)).map(|(x, y)| x * y).sum();
                    }
                }
                multiply(&mut left, t, &w, k);
                each_entry(k, |a, b| {
                    both[a * k + b] -= (0..k).map(|c| left[a * k + c] * t[b * k + c]).sum::<f64>()
                });
            }
            each_entry(k, |a, b| precision[a * k + b] += both[a * k + b]);
            let own = &mut inverse[node.offset..][..k * width];
            each_entry(k, |a, b| own[a * width + b] = shrinkage[a * k + b]);
            if count > 0 {
                multiply(&mut left, shrinkage, &w, k);
                multiply(&mut both, &left, shrinkage, k);
                each_entry(k, |a, b| {
                    own[a * width + b] += both[a * k + b];
                    (0..count)
                        .for_each(|j| own[a * width + k + j] -= shrinkage[a * k + b] * e[b * count + j]);
                });
            }
        }
    }

    /// Adds to `sums` a node's `line` times its neighbours' part of a stored symmetric matrix.
    fn times_neighbours(&self, node: &Node, line: &[f64], matrix: &[f64], sums: &mut [f64]) {
        for (i, (base, places)) in self.pattern.fill(node).enumerate() {
            let entries = &matrix[base..];
            let mut sum = entries[places[0] as usize] * line[i];
            for ((&place, product), later) in places[1..].iter().zip(&line[i + 1..]).zip(&mut sums[i + 1..]) {
                sum += entries[place as usize] * product;
                *later += entries[place as usize] * line[i];
            }
            sums[i] += sum;
        }
    }
}

#[inline(always)]
fn node_width(pattern: &Pattern, node: &Node, k: usize) -> usize {
    k + pattern.neighbours(node).len()
}

#[inline(always)]
fn each_entry(k: usize, mut visit: impl FnMut(usize, usize)) {
    for a in 0..k {
        for b in 0..k {
            visit(a, b);
        }
    }
}

#[inline(always)]
fn read_diagonal(block: &mut [f64], lines: &[f64], width: usize, k: usize) {
    each_entry(k, |a, b| block[a * k + b] = lines[a.min(b) * width + a.max(b)]);
}

#[inline(always)]
fn multiply(product: &mut [f64], left: &[f64], right: &[f64], k: usize) {
    each_entry(k, |a, b| product[a * k + b] = (0..k).map(|c| left[a * k + c] * right[c * k + b]).sum());
}

/// Inverts in place and returns the determinant, which must be positive.
#[inline(always)]
fn invert(matrix: &mut [f64], k: usize) -> Option<f64> {
    let determinant = match *matrix {
        [a] => {
            matrix[0] = 1.0 / a;
            a
        }
        [a, b, c, d] => {
            let determinant = a * d - b * c;
            matrix.copy_from_slice(&[d, -b, -c, a].map(|entry| entry / determinant));
            determinant
        }
        _ => {
            let factors = DMatrix::from_column_slice(k, k, matrix).lu();
            matrix.copy_from_slice(factors.try_inverse()?.as_slice());
            factors.determinant()
        }
    };
    (determinant > 0.0).then_some(determinant)
}
