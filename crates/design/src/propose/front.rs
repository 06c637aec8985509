//! Pareto fronts and their hypervolume. Every coordinate is to be raised, and counts from zero.

/// Whether no other point is at least as good in every way and better in one.
pub fn is_on_front(points: &[Vec<f64>], place: usize) -> bool {
    let beats =
        |other: &Vec<f64>| *other != points[place] && other.iter().zip(&points[place]).all(|(a, b)| a >= b);
    !points.iter().any(beats)
}

/// What no point dominates, as disjoint boxes.
#[derive(Clone)]
pub struct Undominated {
    /// For each goal, the values at which boxes end.
    edges: Vec<Vec<f64>>,
    /// For each goal, the places in `edges` of the low and the high side.
    boxes: Vec<Vec<(usize, usize)>>,
    /// Of what is dominated.
    pub hypervolume: f64,
}

impl Undominated {
    /// Nothing counts above `caps`, which may be infinite.
    pub fn new(caps: &[f64], points: &[Vec<f64>]) -> Self {
        let edges = caps.iter().map(|&cap| vec![0.0, cap]).collect();
        let mut region = Self { edges, boxes: vec![vec![(0, 1); caps.len()]], hypervolume: 0.0 };
        let mut front: Vec<&Vec<f64>> = (0..points.len())
            .filter(|&place| is_on_front(points, place))
            .map(|place| &points[place])
            .collect();
        // In this order the fewest boxes are cut.
        front.sort_by(|a, b| b[0].total_cmp(&a[0]));
        front.into_iter().for_each(|point| region.add(point));
        region
    }

    pub fn add(&mut self, point: &[f64]) {
        let cut = self.edges[0].len();
        self.edges.iter_mut().zip(point).for_each(|(edges, &value)| edges.push(value));
        let edges = &self.edges;
        for mut sides in std::mem::take(&mut self.boxes) {
            if sides.iter().zip(edges).any(|(&(low, _), edges)| edges[low] >= edges[cut]) {
                self.boxes.push(sides);
                continue;
            }
            for (goal, edges) in edges.iter().enumerate() {
                if edges[cut] < edges[sides[goal].1] {
                    let mut beyond = sides.clone();
                    (beyond[goal].0, sides[goal].1) = (cut, cut);
                    self.boxes.push(beyond);
                }
            }
            self.hypervolume += sides
                .iter()
                .zip(edges)
                .map(|(&(low, high), edges)| edges[high] - edges[low])
                .product::<f64>();
        }
    }

    /// The expected gain in hypervolume from a point whose coordinates are independent. `excess` gives the mean
    /// amount by which one of them exceeds a value.
    pub fn expected_gain(&self, excess: impl Fn(usize, f64) -> f64) -> f64 {
        let at_edges = |(goal, edges): (usize, &Vec<f64>)| {
            edges.iter().map(|&edge| if edge.is_finite() { excess(goal, edge) } else { 0.0 }).collect()
        };
        let excesses: Vec<Vec<f64>> = self.edges.iter().enumerate().map(at_edges).collect();
        let volume = |sides: &Vec<(usize, usize)>| {
            sides
                .iter()
                .zip(&excesses)
                .map(|(&(low, high), at)| (at[low] - at[high]).max(0.0))
                .product::<f64>()
        };
        self.boxes.iter().map(volume).sum()
    }
}
