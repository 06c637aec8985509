//! Recognises a control that was normalised to a constant, and so must lend no precision to other groups.

use yates_table::structure::Partition;

use super::{Analysis, Kind, Replication, Study, reasons, strata::Stratum, survey::cells, unless_cancelled};
use crate::{
    Result,
    descriptive::{Moments, has_no_spread, mean},
    linear::{Errors, LinearMethod},
    model::{AnovaType, Frame, Method},
};

/// What controls are set to, as ratios, percentages or logarithms.
const USUAL_VALUES: [f64; 4] = [0.0, 1.0, 100.0, 2.0 * std::f64::consts::LN_10];
/// Units' means that vary less than this share of their rows' SD are equal, but for a file's rounding.
const ROUNDING: f64 = 0.02;

impl Study<'_> {
    /// Whether some treatment has the same value in every row, or in every unit on average.
    pub(super) fn has_constant(&self, strata: &[Stratum], values: &[f64]) -> bool {
        !self.constants(strata, values).is_empty()
    }

    /// An analysis that pools no variances. `None` without a normalised control, or
    /// if the design does not allow such a model.
    pub(super) fn fit_with_constants(&self, strata: &[Stratum], values: &[f64]) -> Result<Option<Analysis>> {
        let is_possible = self.question.equal_variances != Some(true)
            && self.question.covariates.is_empty()
            && self.treatments.iter().all(|treatment| !treatment.is_amount);
        if !is_possible || !are_controls(&self.constants(strata, values)) {
            return Ok(None);
        }
        let blocks = if self.question.planned.is_some() { self.settings.as_slice() } else { &[] };
        let mut spec = self.spec_with(&[], &[])?;
        spec.also_needs.extend(strata.iter().flat_map(|it| &it.columns).chain(&self.settings).cloned());
        let frame = Frame::new(self.table, &spec)?;
        let mut shared: Vec<Partition> = strata.iter().map(|stratum| stratum.partition.clone()).collect();
        for block in blocks {
            shared.push(frame.partition([block])?);
        }
        // The unit is the finest column whose levels have nothing in common.
        let mut units = Vec::new();
        for name in strata.iter().flat_map(|stratum| &stratum.columns).chain(blocks) {
            let levels = frame.partition([name])?;
            units.extend(shared.iter().all(|it| it.nests_in(&levels)).then_some((levels.groups(), name)));
        }
        let unit = units.into_iter().max().map(|(_, name)| name);
        if unit.is_none() && !shared.is_empty() {
            return Ok(None);
        }
        let errors = unit.map_or(Errors::Welch, |name| Errors::ClusteredWelch(name.clone()));
        let method = Method::Linear(LinearMethod { errors, absorb: Vec::new() });
        let fitted = unless_cancelled(method.fit(&frame, AnovaType::MarginalAtMeans, self.progress))?;
        let Some((model, tests)) = fitted else { return Ok(None) };
        let Self { question, kind, settings, .. } = self;
        let has_groups = !self.groups.is_empty() || question.planned.is_some();
        let mut reasons = vec![reasons::about_method(&question.response, kind, &method, has_groups)];
        reasons.extend(reasons::about_constants(
            &question.response,
            unit,
            if blocks.is_empty() { settings } else { &[] },
        ));
        if unit.is_some() && tests.iter().any(|row| row.test.df_num > 1) {
            reasons.push(
                "The p-value of an F test of several levels has the Greenhouse-Geisser correction.".into(),
            );
        }
        let unit = match unit {
            Some(name) => Some(Stratum {
                columns: vec![name.clone()],
                partition: frame.partition([name])?,
                slopes: Vec::new(),
            }),
            None => None,
        };
        let replication = |treatment| {
            let units =
                unit.as_ref().map(|unit| unit.split_by([treatment])).filter(|it| it.partition.repeats());
            Replication::of(treatment, units.as_slice())
        };
        let replication = self.treatments.iter().map(replication).collect();
        Ok(Some(Analysis { model, tests, reasons, replication, doubts: Vec::new() }))
    }

    fn constants(&self, strata: &[Stratum], values: &[f64]) -> Vec<f64> {
        if !matches!(self.kind, Kind::Measurement | Kind::Multiplicative) {
            return Vec::new();
        }
        let cells = cells(&self.treatments, values.len());
        let units = [None].into_iter().chain(strata.iter().map(|stratum| Some(&stratum.partition)));
        units.flat_map(|units| constants(values, &cells, units)).collect()
    }
}

/// The value of each cell that is the same in every row, or on average in every one of the `units`.
fn constants(values: &[f64], cells: &Partition, units: Option<&Partition>) -> Vec<f64> {
    let mut means = cells.split(values);
    let spreads: Vec<f64> = means.iter().map(|rows| Moments::of(rows).sd()).collect();
    if let Some(units) = units {
        let parts = cells.cross(units);
        means.iter_mut().for_each(Vec::clear);
        for (row, part) in parts.first_rows().into_iter().zip(parts.split(values)) {
            means[cells.codes()[row as usize] as usize].push(mean(&part));
        }
    }
    let constant = |(means, spread): (Vec<f64>, f64)| {
        let among = Moments::of(&means);
        let usual = USUAL_VALUES
            .into_iter()
            .find(|usual| (among.mean - usual).abs() <= ROUNDING * spread + 1e-12 * usual);
        // Two readings, or readings that are only close, can agree by chance.
        match usual {
            Some(_) => {
                usual.filter(|_| among.n >= 2 && (has_no_spread(&means) || among.sd() < ROUNDING * spread))
            }
            None => (among.n >= 3 && has_no_spread(&means)).then_some(among.mean),
        }
    };
    means.into_iter().zip(spreads).filter_map(constant).collect()
}

/// Coarse scores can tie in several cells too, but then at values of their own.
fn are_controls(constants: &[f64]) -> bool {
    !constants.is_empty()
        && (has_no_spread(constants) || constants.iter().all(|value| USUAL_VALUES.contains(value)))
}
