//! Order statistics of all pairwise sums, for Hodges-Lehmann estimates, without listing the pairs.

pub struct Sums {
    left: Vec<f64>,
    right: Vec<f64>,
    /// Whether the lists are the same, so that `(i, j)` and `(j, i)` are one pair.
    symmetric: bool,
}

impl Sums {
    /// Every value of `second` less every value of `first`.
    pub fn differences(first: &[f64], second: &[f64]) -> Self {
        Self { left: sorted(first, -1.0), right: sorted(second, 1.0), symmetric: false }
    }

    /// The mean of every two values, and each value itself.
    pub fn means(values: &[f64]) -> Self {
        let halves = sorted(values, 0.5);
        Self { left: halves.clone(), right: halves, symmetric: true }
    }

    pub fn median(&self) -> f64 {
        let (low, high) = self.at_depth(self.count_up_to(f64::INFINITY).div_ceil(2));
        low.midpoint(high)
    }

    /// The sums that stand `depth` places from each end, counting from 1.
    pub fn at_depth(&self, depth: u64) -> (f64, f64) {
        (self.nth(depth), self.nth(self.count_up_to(f64::INFINITY) + 1 - depth))
    }

    /// Bisects the floats in their order, which takes at most 64 counts and ends on a sum exactly.
    fn nth(&self, place: u64) -> f64 {
        let float = |key: i64| f64::from_bits(key.unsigned_abs()).copysign(key as f64);
        let mut high = f64::MAX.to_bits() as i64;
        let mut low = -high;
        while low + 1 < high {
            let middle = low.midpoint(high);
            if self.count_up_to(float(middle)) >= place { high = middle } else { low = middle }
        }
        float(high)
    }

    fn count_up_to(&self, limit: f64) -> u64 {
        let (mut count, mut within) = (0, self.right.len());
        for (place, left) in self.left.iter().enumerate() {
            while within > 0 && left + self.right[within - 1] > limit {
                within -= 1;
            }
            count += within.saturating_sub(if self.symmetric { place } else { 0 }) as u64;
        }
        count
    }
}

fn sorted(values: &[f64], factor: f64) -> Vec<f64> {
    let mut scaled: Vec<f64> = values.iter().map(|value| value * factor).collect();
    scaled.sort_unstable_by(f64::total_cmp);
    scaled
}
