//! When a curve's terms come down to single rows.

use yates_stats::{
    curve::{Member, Term},
    descriptive::range,
};

use super::{output::Output, report::MOST_DESCRIBED};
use crate::{privacy::FEWEST_SUMMARISED, tool::Call};

/// How far from one the lone row's part in a plateau may be, and from zero that of all the others.
const NEGLIGIBLE: f64 = 0.01;
/// As a share of the range of the readings.
const EQUAL: f64 = 1e-5;

impl Output {
    pub(super) fn declare_privacy(&self, call: &mut Call) {
        let mut fits = self.source.findings.members.iter().flatten().filter_map(|it| it.fit.as_ref());
        let has_few = fits.any(|fit| fit.rows() < FEWEST_SUMMARISED);
        // A steep curve with its midpoint held is a filter on x.
        let is_aimed = !call.by_user && self.source.spec.held(Term::Midpoint).is_some();
        // The words give each curve's terms only if the curves are few. The table has its own guard.
        let groups = self.curves.len();
        let is_quoted = groups <= MOST_DESCRIBED && (0..groups).any(|group| self.has_lone_plateau(group));
        call.withhold_if(has_few || is_aimed || is_quoted);
    }

    /// Whether a free plateau is reached by one row and no other comes near, so that it is that row's reading.
    pub(super) fn has_lone_plateau(&self, group: usize) -> bool {
        let mut fitted = self.source.findings.members[group].iter().filter(|it| it.fit.is_some());
        let (Some(Member { fit: Some(fit), rows, .. }), None) = (fitted.next(), fitted.next()) else {
            return false;
        };
        let is_lone = |(term, other): (Term, Term)| {
            let (own, far) = (fit.raw(term), fit.raw(other));
            let parts = rows.iter().map(|&row| (fit.height(self.source.x[row as usize]) - far) / (own - far));
            let (most, all) = parts.fold((0.0, 0.0), |(most, all), part| (part.max(most), all + part));
            let is_free = self.source.spec.held(term).is_none() && self.estimate(group, term).exists();
            is_free && most > 1.0 - NEGLIGIBLE && all - most < NEGLIGIBLE
        };
        // Copies of a row, or a slope that is shared, hide that from the curve's own shape.
        let readings: Vec<f64> = rows.iter().map(|&row| self.source.y[row as usize]).collect();
        let (low, high) = range(&readings);
        let is_reading = |term: Term| {
            let plateau = self.estimate(group, term).estimate;
            let equal = readings.iter().filter(|&y| (y - plateau).abs() < EQUAL * (high - low)).count();
            self.source.spec.held(term).is_none() && (1..=self.source.data.copies).contains(&equal)
        };
        [(Term::Top, Term::Bottom), (Term::Bottom, Term::Top)]
            .into_iter()
            .any(|it| is_lone(it) || is_reading(it.0))
    }
}
