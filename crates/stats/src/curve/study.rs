//! A curve for each group, or for each replicate of each group.
//!
//! Wells of one day share that day's potency, so pooling them understates the error. Each replicate is
//! fitted apart, and its estimates count as one observation.

use std::collections::BTreeMap;

use libm::{exp, log};

use super::{
    Fit, FoldShift, Spec, Summary, Term,
    comparison::slope_test,
    reading::Reading,
    shared::{Pool, SharedSlope},
};
use crate::{Progress, Result, Test};

/// A curve whose test against a flat line has a larger p-value has no midpoint.
const FLAT_P: f64 = 0.05;

pub struct Study<'a> {
    pub spec: &'a Spec,
    /// None negative.
    pub x: &'a [f64],
    pub y: &'a [f64],
    pub has_replicates: bool,
    /// Whether the groups have one slope, or with replicates one in each replicate.
    pub shares_slope: bool,
    pub confidence: f64,
}

/// The rows of one curve.
pub struct Rows {
    pub replicate: usize,
    pub rows: Vec<u32>,
}

/// One of a group's curves.
pub struct Member {
    pub replicate: usize,
    pub rows: Vec<u32>,
    pub fit: Option<Fit>,
    /// Whether it counts as rising or falling.
    pub responds: bool,
    pool: Option<Pool>,
    pub(super) reading: Option<Reading>,
}

pub struct Findings {
    /// For each group.
    pub members: Vec<Vec<Member>>,
    pub summaries: Vec<Summary>,
    /// For each group after the first.
    pub shifts: Vec<FoldShift>,
    /// That the groups which respond have the same slope, if there are two and the slope is free.
    pub slope_test: Option<Test>,
}

impl Member {
    /// NaN if the curve does not determine it.
    pub fn value(&self, term: Term) -> f64 {
        let value = self.reading.as_ref().map_or(f64::NAN, |reading| reading.values[term as usize].value);
        if term.is_logged() { exp(value) } else { value }
    }

    /// Whether this parameter is the curve's own, and has a best value.
    pub fn settles(&self, term: Term) -> bool {
        self.reading.as_ref().is_some_and(|reading| reading.settled.get(term as usize) == Some(&true))
    }

    pub fn shares_slope(&self) -> bool {
        self.pool.is_some()
    }

    fn read(&mut self, spec: &Spec) {
        self.reading = self.fit.as_ref().map(|fit| Reading::of(spec, fit, self.responds, self.pool));
    }
}

impl Study<'_> {
    /// Each group lists its curves in order of replicate. The first group is the reference.
    ///
    /// # Errors
    /// If the host cancels.
    pub fn run(&self, groups: Vec<Vec<Rows>>, progress: &dyn Progress) -> Result<Findings> {
        let (count, mut members, mut flat_tests) = (groups.len(), Vec::new(), Vec::new());
        for (done, curves) in groups.into_iter().enumerate() {
            let mut group = Vec::with_capacity(curves.len());
            for Rows { replicate, rows } in curves {
                progress.check("Fitting curves", Some(done as f64 / count as f64))?;
                let pairs = rows.iter().map(|&row| [self.x[row as usize], self.y[row as usize]]);
                let fit = Fit::new(self.spec, pairs.collect());
                group.push(Member { replicate, rows, fit, responds: false, pool: None, reading: None });
            }
            flat_tests.push(judge(&mut group));
            group.iter_mut().for_each(|member| member.read(self.spec));
            members.push(group);
        }
        let slope_test = match self.spec.held(Term::Hill) {
            None => self.compare_slopes(&mut members, progress)?,
            Some(_) => None,
        };
        let summary = |(group, flat_test): (&Vec<Member>, Test)| match group
            .iter()
            .find_map(|member| member.reading.as_ref())
        {
            None => Summary::unfitted(self.spec),
            Some(_) if self.has_replicates => {
                Summary::of_replicates(self.spec, group, flat_test, self.confidence)
            }
            Some(reading) => Summary::of_curve(self.spec, reading, flat_test, self.confidence),
        };
        let shift = |group: &Vec<Member>| match (&members[0][0].reading, &group[0].reading) {
            _ if self.has_replicates => FoldShift::of_replicates(&members[0], group, self.confidence),
            (Some(reference), Some(other)) => FoldShift::of_curves(reference, other, self.confidence),
            _ => FoldShift::MISSING,
        };
        Ok(Findings {
            summaries: members.iter().zip(flat_tests).map(summary).collect(),
            shifts: members[1..].iter().map(shift).collect(),
            slope_test,
            members,
        })
    }

    /// Tests for one slope, and gives it to the curves if that was asked for.
    fn compare_slopes(&self, groups: &mut [Vec<Member>], progress: &dyn Progress) -> Result<Option<Test>> {
        let mut test = if self.has_replicates { slope_test(groups).filter(Test::exists) } else { None };
        if self.has_replicates && !self.shares_slope {
            return Ok(test);
        }
        let mut by_replicate: BTreeMap<usize, Vec<&mut Member>> = BTreeMap::new();
        for member in groups.iter_mut().flatten().filter(|member| member.responds) {
            by_replicate.entry(member.replicate).or_default().push(member);
        }
        for members in by_replicate.into_values().filter(|members| members.len() > 1) {
            let fits: Vec<&Fit> = members.iter().filter_map(|member| member.fit.as_ref()).collect();
            let shared = SharedSlope::fit(self.spec, &fits, progress)?;
            if !self.has_replicates {
                test = Some(shared.test);
            }
            for (member, position) in members.into_iter().zip(shared.positions).filter(|_| self.shares_slope)
            {
                member.fit = member.fit.take().map(|fit| Fit { best: position, ..fit });
                member.pool = Some(shared.pool);
                member.read(self.spec);
            }
        }
        Ok(test.filter(Test::exists))
    }
}

/// Marks the curves that respond, and returns the group's test against a flat line.
fn judge(group: &mut [Member]) -> Test {
    let fits: Vec<&Fit> = group.iter().filter_map(|member| member.fit.as_ref()).collect();
    let test = match fits.as_slice() {
        [] => return Test::MISSING,
        [only] => only.flat_test,
        _ => Test::chi_square(
            fits.iter().map(|fit| -2.0 * log(fit.flat_test.p_value.max(1e-300))).sum(),
            2 * fits.len(),
        ),
    };
    // A replicate of a few wells can seldom pass the test alone, and keeping only those that do would bias the rest.
    let moves = |fit: &Fit| fit.flat_test.p_value < FLAT_P || fit.squares() < 0.5 * fit.total_squares();
    let rising = fits.iter().filter(|fit| moves(fit) && fit.rises()).count();
    let falling = fits.iter().filter(|fit| moves(fit) && !fit.rises()).count();
    let responds = test.p_value < FLAT_P && 2 * rising.max(falling) > fits.len();
    for member in group {
        member.responds = responds
            && member.fit.as_ref().is_some_and(|fit| moves(fit) && fit.rises() == (rising > falling));
    }
    test
}
