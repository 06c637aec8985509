//! What a statistician would say of a design, by rules. A rule speaks only of what was described: what
//! was left open becomes a question.

mod analysis;
mod conduct;
mod controls;
mod doses;
mod power;
mod questions;
mod replication;

use serde::Serialize;
use yates_stats::Result;

use crate::{
    Experiment, Skeleton, Structure,
    experiment::{AnalysisMethod, PlannedAnalysis, UnitKind},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The experiment cannot answer its question, or would answer it wrongly.
    Serious,
    /// It weakens the answer.
    Moderate,
    Minor,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub fix: String,
}

pub struct Critique {
    /// The gravest first.
    pub findings: Vec<Finding>,
    pub questions: Vec<String>,
    /// `None` while the description has gaps.
    pub skeleton: Option<Skeleton>,
}

/// # Errors
/// If the description contradicts itself, or is too large to lay out.
pub fn critique(experiment: &Experiment) -> Result<Critique> {
    let structure = Structure::of(experiment)?;
    let skeleton = structure.gaps().is_empty().then(|| Skeleton::of(experiment)).transpose()?;
    let analysis = experiment.analysis.clone().unwrap_or_default();
    let review = Review { experiment, structure, skeleton, analysis };
    let rules = [
        replication::findings,
        power::findings,
        analysis::findings,
        doses::findings,
        controls::findings,
        conduct::findings,
    ];
    let mut findings: Vec<Finding> = Vec::new();
    // Treatments that share a unit share its faults, and one finding says it for all.
    for finding in rules.into_iter().flat_map(|rule| rule(&review)) {
        if findings.iter().all(|known| (known.code, &known.fix) != (finding.code, &finding.fix)) {
            findings.push(finding);
        }
    }
    findings.sort_by_key(|finding| finding.severity);
    Ok(Critique { findings, questions: questions::open(&review), skeleton: review.skeleton })
}

/// What every rule reads.
struct Review<'e> {
    experiment: &'e Experiment,
    structure: Structure<'e>,
    skeleton: Option<Skeleton>,
    analysis: PlannedAnalysis,
}

impl Review<'_> {
    fn has(&self, kind: UnitKind) -> bool {
        self.structure.nodes.iter().any(|node| node.kind == kind)
    }

    fn uses_plates(&self) -> bool {
        self.structure.nodes.iter().any(|node| node.name.to_lowercase().contains("well"))
    }

    /// The nodes to which the experimenter assigns something.
    fn assigned_nodes(&self) -> impl Iterator<Item = usize> {
        let assigned =
            self.experiment.treatments.iter().enumerate().filter(|(_, treatment)| treatment.is_assigned());
        assigned.filter_map(|(index, _)| self.structure.treated(index))
    }

    /// Whether everything that is treated is a well, a dish or the like.
    fn is_in_vitro(&self) -> bool {
        self.assigned_nodes().next().is_some()
            && self
                .assigned_nodes()
                .all(|node| matches!(self.structure.nodes[node].kind, UnitKind::Vessel | UnitKind::Plate))
    }

    /// Whether a unit gets assigned treatments one after another.
    fn crossover(&self) -> Option<usize> {
        let nodes = &self.structure.nodes;
        self.assigned_nodes().find(|&node| {
            nodes[node]
                .parents
                .iter()
                .any(|&parent| nodes[parent].kind == UnitKind::Period && nodes[node].parents.len() > 1)
        })
    }

    /// The analysis in mind, if it takes every value that it is given as independent.
    fn flat_method(&self) -> Option<AnalysisMethod> {
        self.analysis
            .method
            .filter(|method| !matches!(method, AnalysisMethod::MixedModel | AnalysisMethod::Curve))
    }
}

impl Severity {
    fn finding(self, code: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { code, severity: self, message: message.into(), fix: fix.into() }
    }
}
