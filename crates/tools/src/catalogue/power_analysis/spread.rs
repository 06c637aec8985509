//! The SD that effects are measured in: given, implied by a CV, or taken from a pilot.

use yates_design::power::Pilot;
use yates_stats::Interval;

use super::{
    arguments::{PowerAnalysis, TestName},
    question::{at_most_one, needed, positive},
};
use crate::{
    error::{Error, Result},
    tool::Call,
};

pub const PILOT_CONFIDENCE: f64 = 0.95;
/// A larger CV is almost surely a percentage.
const LARGEST_CV: f64 = 3.0;

/// On the log scale, SDs are those of natural logarithms.
pub struct Spread {
    /// Of one unit's value, which is a mean if the unit has replicates.
    pub sd: f64,
    pub is_log: bool,
    /// The SDs between units and between replicates.
    pub components: Option<[f64; 2]>,
    pub source: Option<Source>,
}

pub struct Source {
    pub result_id: String,
    pub response: String,
    pub pilot: Pilot,
    pub sd: Interval,
}

impl Spread {
    pub fn read(given: &PowerAnalysis, call: &mut Call) -> Result<Option<Self>> {
        let (sds, cvs) = ([given.sd_unit, given.sd_replicate], [given.cv_unit, given.cv_replicate]);
        let has = |pair: [Option<f64>; 2]| pair != [None, None];
        at_most_one(&[
            ("sd", given.sd.is_some()),
            ("cv", given.cv.is_some()),
            (if sds[0].is_some() { "sd_unit" } else { "sd_replicate" }, has(sds)),
            (if cvs[0].is_some() { "cv_unit" } else { "cv_replicate" }, has(cvs)),
            ("result_id", given.result_id.is_some()),
        ])?;
        let plain = |sd, is_log| Self { sd, is_log, components: None, source: None };
        let nested = |parts: [f64; 2], is_log| -> Result<Self> {
            let sd = positive(sd_of_mean(parts, replicates(given)?), "the SD of a unit's mean")?;
            Ok(Self { components: Some(parts), ..plain(sd, is_log) })
        };
        let of_cv = |cv: Option<f64>, name| log_sd(needed(cv, name)?, name, call);
        Ok(Some(if let Some(sd) = given.sd {
            plain(positive(sd, "'sd'")?, false)
        } else if let Some(cv) = given.cv {
            plain(of_cv(Some(positive(cv, "'cv'")?), "cv")?, true)
        } else if has(sds) {
            nested([needed(sds[0], "sd_unit")?, needed(sds[1], "sd_replicate")?], false)?
        } else if has(cvs) {
            nested([of_cv(cvs[0], "cv_unit")?, of_cv(cvs[1], "cv_replicate")?], true)?
        } else if let Some(id) = &given.result_id {
            Self::of_pilot(id, given, call)?
        } else {
            return Ok(None);
        }))
    }

    fn of_pilot(id: &str, given: &PowerAnalysis, call: &mut Call) -> Result<Self> {
        let fitted = call.model(id)?;
        let pilot = Pilot::new(&fitted.model, &fitted.frame()?)?;
        let (of_groups, of_residual) = match (given.test, &pilot.groups) {
            (TestName::Nested, None) => {
                return Err(Error::invalid(
                    "The pilot's model has no groups, so it cannot tell units from replicates.",
                    "Fit it with fit_mixed_model and the unit as its group, or give 'sd_unit' and 'sd_replicate'.",
                ));
            }
            (TestName::Nested, Some(_)) => (1.0, 1.0 / replicates(given)?),
            (TestName::TPaired, Some(groups)) if groups.is_block => (0.0, 2.0),
            (TestName::TPaired, _) => (2.0, 2.0),
            _ => (1.0, 1.0),
        };
        let sd = pilot.sd(of_groups, of_residual, PILOT_CONFIDENCE);
        let components = pilot.groups.as_ref().filter(|_| given.test == TestName::Nested);
        Ok(Self {
            sd: sd.estimate,
            is_log: pilot.is_log,
            components: components.map(|groups| [groups.variance, pilot.residual_variance].map(f64::sqrt)),
            source: Some(Source { result_id: id.into(), response: fitted.response_label(), pilot, sd }),
        })
    }

    /// An effect in SDs, as a difference or else a fold change.
    pub fn natural(&self, effect: f64) -> f64 {
        if self.is_log { libm::exp(effect * self.sd) } else { effect * self.sd }
    }

    /// An SD as the user would give it: itself, or else a CV.
    pub fn as_given(&self, sd: f64) -> f64 {
        if self.is_log { libm::expm1(sd * sd).sqrt() } else { sd }
    }
}

pub fn sd_of_mean([unit, replicate]: [f64; 2], replicates: f64) -> f64 {
    libm::hypot(unit, replicate / replicates.sqrt())
}

fn replicates(given: &PowerAnalysis) -> Result<f64> {
    needed(given.n_replicates, "n_replicates").map(f64::from)
}

/// The SD of the logarithm of a log-normal value.
fn log_sd(cv: f64, name: &str, call: &Call) -> Result<f64> {
    if cv > LARGEST_CV {
        let fix = format!("Give it as a share of at most {LARGEST_CV}: 0.3 for 30%.");
        let error = Error::invalid(format!("A '{name}' of {cv} would be {}%.", 100.0 * cv), fix);
        return Err(error.suggesting(call.amended(name, cv / 100.0)));
    }
    Ok(libm::log1p(cv * cv).sqrt())
}
