//! Columns of a model matrix, stored so that their cross-products cost one pass over the rows.
//!
//! Under treatment coding a row has at most one non-zero entry in each term, however many levels the
//! term has. So a term is stored as the slot that each row falls in and the value that it has there.

use std::{borrow::Cow, ops::Range};

use nalgebra::DMatrix;

/// Rows handled together, so that every term's share of them stays in the cache.
const CHUNK: usize = 1024;
static ONES: [f64; CHUNK] = [1.0; CHUNK];

#[derive(Clone, Debug)]
pub struct Block<'t> {
    pub width: usize,
    /// `None` if there is only one.
    pub slots: Option<Cow<'t, [u32]>>,
    /// `None` if all are 1.
    pub values: Option<Cow<'t, [f64]>>,
}

impl<'t> Block<'t> {
    pub fn dense(values: impl Into<Cow<'t, [f64]>>) -> Self {
        Self { width: 1, slots: None, values: Some(values.into()) }
    }

    pub fn grouped(slots: &'t [u32], width: usize, values: Option<&'t [f64]>) -> Self {
        Self { width, slots: Some(slots.into()), values: values.map(Cow::Borrowed) }
    }

    pub fn slot(&self, row: usize) -> usize {
        self.slots.as_ref().map_or(0, |slots| slots[row] as usize)
    }

    pub fn value(&self, row: usize) -> f64 {
        self.values.as_ref().map_or(1.0, |values| values[row])
    }

    fn chunk(&self, rows: &Range<usize>) -> (Option<&[u32]>, &[f64]) {
        let values = self.values.as_ref().map_or(&ONES[..rows.len()], |values| &values[rows.clone()]);
        (self.slots.as_ref().map(|slots| &slots[rows.clone()]), values)
    }
}

/// Where each block's slots start when the blocks are laid side by side, and lastly their total.
pub fn starts(blocks: &[Block]) -> Vec<usize> {
    let ends = blocks.iter().scan(0, |end, block| {
        *end += block.width;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

fn chunks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(CHUNK).map(move |start| start..rows.min(start + CHUNK))
}

/// `leftᵀ W right`, with a row for each slot of `left` and a column for each slot of `right`.
pub fn cross(left: &[Block], right: &[Block], weights: Option<&[f64]>, rows: usize) -> DMatrix<f64> {
    let symmetric =
        std::ptr::eq(left.as_ptr().cast::<()>(), right.as_ptr().cast()) && left.len() == right.len();
    let (left_starts, right_starts) = (starts(left), starts(right));
    let height = left_starts[left.len()];
    let mut product = DMatrix::zeros(height, right_starts[right.len()]);
    let mut weighted = Vec::new();
    for chunk in chunks(rows) {
        for (i, block) in left.iter().enumerate() {
            let (slots, mut values) = block.chunk(&chunk);
            if let Some(weights) = weights {
                weighted.clear();
                weighted
                    .extend(values.iter().zip(&weights[chunk.clone()]).map(|(value, weight)| value * weight));
                values = &weighted;
            }
            for (j, other) in right.iter().enumerate().skip(if symmetric { i } else { 0 }) {
                let sums = &mut product.as_mut_slice()[right_starts[j] * height + left_starts[i]..];
                accumulate(sums, height, (slots, values), other.chunk(&chunk));
            }
        }
    }
    if symmetric {
        product.fill_lower_triangle_with_upper_triangle();
    }
    product
}

fn accumulate(
    sums: &mut [f64],
    height: usize,
    left: (Option<&[u32]>, &[f64]),
    right: (Option<&[u32]>, &[f64]),
) {
    let products = left.1.iter().zip(right.1).map(|(a, b)| a * b);
    match (left.0, right.0) {
        (None, None) => sums[0] += dot(left.1, right.1),
        (Some(rows), None) => rows.iter().zip(products).for_each(|(&row, x)| sums[row as usize] += x),
        (None, Some(columns)) => {
            columns.iter().zip(products).for_each(|(&column, x)| sums[column as usize * height] += x)
        }
        (Some(rows), Some(columns)) => {
            let places =
                rows.iter().zip(columns).map(|(&row, &column)| column as usize * height + row as usize);
            places.zip(products).for_each(|(place, x)| sums[place] += x);
        }
    }
}

/// Summed in eight lanes, which lets the compiler use SIMD.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a_lanes, a_rest), (b_lanes, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a_lanes.iter().zip(b_lanes) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Adds to `total` the blocks' columns, each times its slot's entry in `coefficients`.
pub fn add_combination(total: &mut [f64], blocks: &[Block], coefficients: &[f64]) {
    let starts = starts(blocks);
    for chunk in chunks(total.len()) {
        for (block, &start) in blocks.iter().zip(&starts) {
            let coefficients = &coefficients[start..start + block.width];
            let (slots, values) = block.chunk(&chunk);
            let rows = total[chunk.clone()].iter_mut().zip(values);
            match slots {
                None => rows.for_each(|(sum, value)| *sum += coefficients[0] * value),
                Some(slots) => rows
                    .zip(slots)
                    .for_each(|((sum, value), &slot)| *sum += coefficients[slot as usize] * value),
            }
        }
    }
}
