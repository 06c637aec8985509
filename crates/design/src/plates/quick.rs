//! The experiment that a list of treatments stands for.

use yates_stats::Result;

use super::{WELL, invalid};
use crate::{
    Experiment,
    experiment::{
        AnalysisMethod, Control, ControlKind, PlannedAnalysis, Randomisation, Response, Treatment,
        TreatmentKind, Unit,
    },
};

#[derive(Clone, Copy, Debug)]
pub struct Dilution {
    pub top: f64,
    pub factor: f64,
    pub steps: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Quick {
    /// What the levels are levels of, such as treatment.
    pub name: String,
    pub levels: Vec<String>,
    pub dilution: Option<Dilution>,
    pub replicates: u32,
    pub controls: Vec<String>,
    pub response: String,
}

impl Dilution {
    /// From the top down, to four significant digits.
    fn doses(self) -> Result<Vec<String>> {
        let dose = |step: usize| self.top / libm::pow(self.factor, step as f64);
        if self.factor < 1.01
            || !(1e-15..=1e15).contains(&self.top)
            || dose(self.steps.saturating_sub(1)) < 1e-15
        {
            return Err(invalid(
                "The dilution series cannot be made.",
                "Give a factor of 1.01 or more, such as 3 for threefold, and keep every dose between 1e-15 and 1e15.",
            ));
        }
        let rounded = |dose: f64| format!("{dose:.3e}").parse().unwrap_or(dose);
        Ok((0..self.steps).map(|step| rounded(dose(step)).to_string()).collect())
    }
}

impl Quick {
    /// # Errors
    /// If there is nothing to compare, or a name or a dose cannot be used.
    pub fn experiment(self) -> Result<Experiment> {
        let treatment = |name: String, levels, kind| Treatment {
            name,
            levels,
            kind,
            applied_to: Some(WELL.into()),
            ..Treatment::default()
        };
        let dose = match &self.levels[..] {
            [only] => format!("{only}_dose"),
            _ => "dose".into(),
        };
        let mut treatments = Vec::new();
        if self.levels.len() > 1 {
            treatments.push(treatment(self.name, self.levels, None));
        }
        if let Some(dilution) = self.dilution {
            treatments.push(treatment(dose, dilution.doses()?, Some(TreatmentKind::Dose)));
        }
        if treatments.is_empty() {
            return Err(invalid(
                "There is nothing to lay out.",
                "Give an 'experiment', two or more 'treatments' or 'samples', or a dilution series.",
            ));
        }
        let has_doses = treatments.iter().any(|it| it.is(TreatmentKind::Dose));
        let experiment = Experiment {
            analysis: has_doses.then(|| PlannedAnalysis {
                method: Some(AnalysisMethod::Curve),
                ..PlannedAnalysis::default()
            }),
            responses: vec![Response { name: self.response, ..Response::default() }],
            units: vec![Unit { name: WELL.into(), per_treatment: Some(self.replicates), ..Unit::default() }],
            treatments,
            controls: self
                .controls
                .into_iter()
                .map(|name| Control { kind: control_kind(&name), name })
                .collect(),
            randomisation: Some(Randomisation::Random),
            ..Experiment::default()
        };
        experiment.checked()
    }
}

fn control_kind(name: &str) -> ControlKind {
    let name = name.to_lowercase();
    let hints = [
        ("pos", ControlKind::Positive),
        ("blank", ControlKind::Blank),
        ("veh", ControlKind::Vehicle),
        ("dmso", ControlKind::Vehicle),
    ];
    hints.into_iter().find(|(hint, _)| name.contains(hint)).map_or(ControlKind::Negative, |(_, kind)| kind)
}
