//! What n is for each treatment.

use yates_protocol::format;

use crate::{Structure, experiment::TreatmentKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Replication {
    pub treatment: String,
    /// The unit that the treatment is applied to.
    pub treated: String,
    /// The unit that counts as n: that one, or the donor or repeat that its material comes from.
    pub unit: String,
    /// How many of those get each level, at least.
    pub n: usize,
    /// Whether one of those is seen under several levels.
    pub is_within: bool,
}

impl Structure<'_> {
    /// `None` while the description leaves it open.
    pub fn replication(&self, index: usize) -> Option<Replication> {
        let (treatment, node) = (&self.experiment.treatments[index], self.treated(index)?);
        let source = match self.nodes[node].is_implied {
            true => Some(self.nodes[node].parents[0]),
            false => self.source_of(node).filter(|&source| self.total(source) != Some(1)),
        };
        let each = self.total(node)?.checked_div(treatment.levels.len())?;
        let treated = if treatment.is(TreatmentKind::Repeated) { source? } else { node };
        Some(Replication {
            treatment: treatment.name.clone(),
            treated: self.nodes[treated].columns.join(" in a "),
            unit: self.nodes[source.unwrap_or(node)].name.clone(),
            n: source.and_then(|source| self.total(source)).map_or(each, |sources| sources.min(each)),
            is_within: source.is_some(),
        })
    }
}

impl Replication {
    pub fn sentence(&self) -> String {
        let Self { treatment, unit, n, .. } = self;
        let n = format::count(*n);
        match self.is_within {
            true => format!(
                "For {treatment}, n is {n}: its levels are compared within each {unit}, and each {unit} counts once."
            ),
            false => {
                format!("For {treatment}, n is {n} to a level: each {unit} gets one level, and counts once.")
            }
        }
    }
}
