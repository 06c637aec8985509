//! A group's estimates: from its one curve, or from the spread between its replicates' curves.

use libm::exp;

use super::{Flaw, Member, Spec, TERMS, Term, reading::Reading};
use crate::{Estimate, Test, descriptive::Moments, distributions::t};

pub struct Summary {
    estimates: [Estimate; 7],
    pub flaws: Vec<Flaw>,
    /// Against a flat line. Replicates' tests are combined by Fisher's method.
    pub flat_test: Test,
}

impl Summary {
    /// The standard error is on the term's own scale. A term that is held has none.
    pub fn estimate(&self, term: Term) -> Estimate {
        self.estimates[term as usize]
    }

    pub(super) fn unfitted(spec: &Spec) -> Self {
        let estimates = TERMS.map(|term| spec.held(term).map_or(Estimate::MISSING, Estimate::bare));
        Self { estimates, flaws: vec![Flaw::TooFewPoints], flat_test: Test::MISSING }
    }

    pub(super) fn of_curve(spec: &Spec, reading: &Reading, flat_test: Test, confidence: f64) -> Self {
        let multiplier = t::quantile(0.5 + confidence / 2.0, reading.df);
        let estimate = |term: Term| {
            let found = reading.values[term as usize];
            let std_error = (found.own_variance + found.loading * found.loading).sqrt();
            let estimate = reported(spec, term, found.value, std_error, reading.df, multiplier);
            match found.bracket.filter(|_| spec.held(term).is_none()) {
                Some([low, high]) => Estimate { ci_low: exp(low), ci_high: exp(high), ..estimate },
                None => estimate,
            }
        };
        Self { estimates: TERMS.map(estimate), flaws: reading.flaws.clone(), flat_test }
    }

    pub(super) fn of_replicates(spec: &Spec, members: &[Member], flat_test: Test, confidence: f64) -> Self {
        let estimate = |term: Term| {
            let values: Vec<f64> =
                replicate_values(members, term).into_iter().map(|(_, value)| value).collect();
            let (moments, n) = (Moments::of(&values), values.len() as f64);
            let multiplier = t::quantile(0.5 + confidence / 2.0, n - 1.0);
            reported(spec, term, moments.mean, moments.sd() / n.sqrt(), n - 1.0, multiplier)
        };
        let readings: Vec<&Reading> = members.iter().filter_map(|member| member.reading.as_ref()).collect();
        let mut flaws: Vec<Flaw> = readings.iter().flat_map(|reading| &reading.flaws).copied().collect();
        let responds = members.iter().any(|member| member.responds);
        let lacks = |term: Term| {
            !replicate_values(members, term).is_empty() && readings.iter().any(|reading| !reading.has(term))
        };
        if responds {
            flaws.retain(|flaw| *flaw != Flaw::Flat);
            let is_short =
                readings.len() < members.len() || readings.iter().any(|reading| !reading.has(Term::Midpoint));
            flaws.extend(
                (is_short || lacks(Term::Hill) || spec.is_logistic() && lacks(Term::Crossing))
                    .then_some(Flaw::ReplicatesLeftOut),
            );
        }
        if !replicate_values(members, Term::Crossing).is_empty() {
            flaws.retain(|flaw| *flaw != Flaw::LevelNotCrossed);
        }
        flaws.extend((readings.len() == 1).then_some(Flaw::OneReplicate));
        flaws.sort_unstable();
        flaws.dedup();
        Self { estimates: TERMS.map(estimate), flaws, flat_test }
    }
}

/// Each replicate that has the term, with its value on the working scale. None, unless most that were
/// fitted have it: the few that do would be no fair sample.
pub(super) fn replicate_values(members: &[Member], term: Term) -> Vec<(usize, f64)> {
    let fitted = members
        .iter()
        .filter_map(|member| Some((member.replicate, member.reading.as_ref()?.values[term as usize].value)));
    let values: Vec<(usize, f64)> = fitted.clone().filter(|(_, value)| value.is_finite()).collect();
    if 2 * values.len() > fitted.count() { values } else { Vec::new() }
}

/// Brings a value and its standard error back from the working scale.
fn reported(spec: &Spec, term: Term, value: f64, std_error: f64, df: f64, multiplier: f64) -> Estimate {
    if let Some(held) = spec.held(term) {
        // A unit slope takes its sign from the data.
        return Estimate::bare(if term == Term::Hill && value < 0.0 { -held.abs() } else { held });
    }
    let own = if term.is_logged() { exp(value) } else { value };
    if !own.is_finite() {
        return Estimate::MISSING;
    }
    if !std_error.is_finite() {
        return Estimate::bare(own);
    }
    if !term.is_logged() {
        return Estimate::with_multiplier(value, std_error, df, multiplier);
    }
    let half = multiplier * std_error;
    let tested = Estimate::with_multiplier(own, own * std_error, df, multiplier);
    Estimate { ci_low: exp(value - half), ci_high: exp(value + half), ..tested }
}
