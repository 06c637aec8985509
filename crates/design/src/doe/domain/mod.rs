//! Moving about inside a space's bounds and constraints, and averaging over it. All points are coded.

mod moments;
mod path;
mod sample;

use nalgebra::DVector;
pub use path::{Curve, Path, peak};
use yates_stats::linalg::Span;

use super::{Constraint, Polynomial, Space};

/// Closer than this to a limit is on it.
const TOUCHING: f64 = 1e-7;

pub struct Domain {
    pub space: Space,
    pub model: Polynomial,
    pub bounds: Vec<(f64, f64)>,
    /// `None` for a continuous factor.
    pub levels: Vec<Option<Vec<f64>>>,
    /// One factor at a time, or in a mixture one component for another.
    pub moves: Vec<Move>,
}

#[derive(Clone)]
pub struct Move {
    /// The factors that change, each with its rate.
    pub direction: Vec<(usize, f64)>,
    /// The level that its one factor jumps to. `None` if it slides.
    pub level: Option<f64>,
    /// The model's columns that change.
    pub columns: Vec<usize>,
}

impl Move {
    pub fn touches(&self, factors: &[usize]) -> bool {
        self.direction.iter().any(|(factor, _)| factors.contains(factor))
    }

    pub fn shift(&self, point: &mut [f64], step: f64) {
        for &(factor, rate) in &self.direction {
            point[factor] = self.level.unwrap_or(point[factor] + step * rate);
        }
    }

    fn slope(&self, constraint: &Constraint) -> f64 {
        self.direction.iter().map(|&(factor, rate)| constraint.weights[factor] * rate).sum()
    }
}

impl Domain {
    pub fn new(space: &Space, model: Polynomial) -> Self {
        let all = 0..space.factors.len();
        let mut domain = Self {
            space: space.clone(),
            model,
            bounds: all.clone().map(|factor| space.coded_bounds(factor)).collect(),
            levels: all.clone().map(|factor| space.coded_levels(factor)).collect(),
            moves: Vec::new(),
        };
        for factor in all.clone() {
            let axis = domain.slide(vec![(factor, 1.0)]);
            let moves: Vec<Move> = match &domain.levels[factor] {
                Some(levels) => {
                    levels.iter().map(|&level| Move { level: Some(level), ..axis.clone() }).collect()
                }
                None if space.is_mixture() => (factor + 1..all.end)
                    .map(|other| domain.slide(vec![(factor, 1.0), (other, -1.0)]))
                    .collect(),
                None => vec![axis],
            };
            domain.moves.extend(moves);
        }
        domain
    }

    /// Whether it is a whole box or a whole simplex.
    pub fn is_regular(&self) -> bool {
        self.space.constraints.is_empty() && self.bounds.iter().all(|&(_, high)| high > 1.0 - 1e-9)
    }

    fn slide(&self, direction: Vec<(usize, f64)>) -> Move {
        let changes = |column: &usize| {
            self.model.parts(*column).iter().any(|part| direction.iter().any(|(factor, _)| part.0 == *factor))
        };
        Move { columns: (0..self.model.n_columns()).filter(changes).collect(), direction, level: None }
    }

    /// The least and greatest step that stay inside, which are one and the same for a jump. `None` if it cannot move.
    pub fn reach(&self, point: &[f64], way: &Move) -> Option<(f64, f64)> {
        let (low, high) = self.reach_in_bounds(point, way);
        let (mut least, mut most) = (f64::NEG_INFINITY, f64::INFINITY);
        for constraint in &self.space.constraints {
            let (slope, room) = (way.slope(constraint), (-constraint.excess(point)).max(0.0));
            if slope > 1e-12 {
                most = most.min(room / slope);
            } else if slope < -1e-12 {
                least = least.max(room / slope);
            }
        }
        if way.level.is_some() {
            return (low != 0.0 && (least - 1e-10..=most + 1e-10).contains(&low)).then_some((low, low));
        }
        Some((low.max(least), high.min(most))).filter(|(low, high)| high - low > 1e-9)
    }

    fn reach_in_bounds(&self, point: &[f64], way: &Move) -> (f64, f64) {
        let narrowed = |(least, most): (f64, f64), &(factor, rate): &(usize, f64)| {
            let (low, high) = way.level.map_or(self.bounds[factor], |level| (level, level));
            let (down, up) = ((low - point[factor]) / rate, (high - point[factor]) / rate);
            (least.max(down.min(up)), most.min(down.max(up)))
        };
        way.direction.iter().fold((f64::NEG_INFINITY, f64::INFINITY), narrowed)
    }

    /// Moves along the constraints that a point touches, where one factor at a time would be stuck.
    pub fn along_faces(&self, point: &[f64], held: &[usize]) -> Vec<Move> {
        let touched: Vec<&Constraint> =
            self.space.constraints.iter().filter(|it| it.excess(point) > -TOUCHING).collect();
        if touched.is_empty() {
            return Vec::new();
        }
        let sliding =
            || (0..point.len()).filter(|factor| self.levels[*factor].is_none() && !held.contains(factor));
        let is_free = |factor: usize| {
            (self.bounds[factor].0 + TOUCHING..self.bounds[factor].1 - TOUCHING).contains(&point[factor])
        };
        let mut moves = Vec::new();
        for factor in sliding() {
            let free: Vec<usize> = sliding().filter(|&other| other == factor || is_free(other)).collect();
            moves.extend(self.parallel_to(&touched, factor, &free));
            // An edge may also leave one constraint, and keep to the others.
            for left in (0..touched.len()).filter(|_| (2..5).contains(&touched.len()) && is_free(factor)) {
                moves.extend(self.parallel_to(
                    &[&touched[..left], &touched[left + 1..]].concat(),
                    factor,
                    &free,
                ));
            }
        }
        moves
    }

    /// A change in `factor`, with what the `free` factors must do to keep each constraint's sum as it is.
    fn parallel_to(&self, constraints: &[&Constraint], factor: usize, free: &[usize]) -> Option<Move> {
        let among_free =
            |value: &dyn Fn(usize) -> f64| DVector::from_fn(free.len(), |place, _| value(free[place]));
        let mut normals = Span::default();
        normals.add(among_free(&|_| f64::from(self.space.is_mixture())), 1e-9);
        for constraint in constraints {
            normals.add(among_free(&|other| constraint.weights[other]), 1e-9);
        }
        let rates = normals.add(among_free(&|other| f64::from(other == factor)), 1e-6)?.normalize();
        let direction = free.iter().copied().zip(rates.iter().copied());
        Some(self.slide(direction.filter(|(_, rate)| rate.abs() > 1e-13).collect()))
    }
}
