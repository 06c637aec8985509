//! Changing some parts of a description and keeping the rest.

use yates_stats::{Fault, Result};

use super::{
    Control, Experiment, Nuisance, PlannedAnalysis, Response, Treatment, Unit, same_name, same_thing,
};

/// Moves each of these fields from `$change` to `$old`, if it is given.
macro_rules! take_given {
    ($old:ident, $change:ident: $($field:ident),*) => {
        $(if $change.$field.is_some() { $old.$field = $change.$field; })*
    };
}

trait Named: Sized {
    fn name(&self) -> &str;
    fn amend(&mut self, change: Self);
}

fn merge<T: Named>(list: &mut Vec<T>, changes: Vec<T>) {
    let known = list.len();
    for change in changes {
        let place = |is_same: fn(&str, &str) -> bool| {
            list[..known].iter().position(|old| is_same(old.name(), change.name()))
        };
        match place(same_name).or(place(same_thing)) {
            Some(old) => list[old].amend(change),
            None => list.push(change),
        }
    }
}

fn remove<T: Named>(list: &mut Vec<T>, name: &str) -> usize {
    list.extract_if(.., |item| same_name(item.name(), name)).count()
}

impl Experiment {
    /// Without the parts named in `removed`, and with whatever `change` gives. The items of a list are
    /// matched by name, and keep what is not given again.
    ///
    /// # Errors
    /// If nothing has a name that is to be removed, or the outcome contradicts itself.
    pub fn amended(mut self, change: Self, removed: &[String]) -> Result<Self> {
        for name in removed {
            let count = remove(&mut self.responses, name)
                + remove(&mut self.units, name)
                + remove(&mut self.treatments, name)
                + remove(&mut self.blocks, name)
                + remove(&mut self.controls, name);
            if count == 0 {
                return Err(Fault::InvalidArgument.error(
                    format!("The experiment has nothing named '{name}' to remove."),
                    "Name a response, unit, treatment, block or control.",
                ));
            }
            self.units.iter_mut().for_each(|unit| unit.within.retain(|outer| !same_name(outer, name)));
            for unit in self.unit_references() {
                unit.take_if(|unit| same_name(unit, name));
            }
        }
        merge(&mut self.responses, change.responses);
        merge(&mut self.units, change.units);
        merge(&mut self.treatments, change.treatments);
        merge(&mut self.blocks, change.blocks);
        merge(&mut self.controls, change.controls);
        if let Some(analysis) = change.analysis {
            let old = self.analysis.get_or_insert_with(PlannedAnalysis::default);
            take_given!(old, analysis: method, unit, comparisons, adjusted);
        }
        take_given!(self, change: aim, randomisation, blinding, run_order, edge_wells, washout);
        take_given!(self, change: loss_percent, includes_spares, constraints, seed);
        self.checked()
    }

    /// Every place outside the units themselves where one is named.
    pub(super) fn unit_references(&mut self) -> impl Iterator<Item = &mut Option<String>> {
        let applied = self.treatments.iter_mut().map(|treatment| &mut treatment.applied_to);
        let held = self.blocks.iter_mut().map(|block| &mut block.holds);
        applied.chain(held).chain(self.analysis.iter_mut().map(|analysis| &mut analysis.unit))
    }
}

impl Named for Response {
    fn name(&self) -> &str {
        &self.name
    }

    fn amend(&mut self, change: Self) {
        if change.kind.is_some_and(|kind| self.kind.is_some_and(|old| old != kind)) {
            (self.out_of, self.log_scale) = (None, None);
        }
        take_given!(self, change: kind, primary, out_of, log_scale, subjective, baseline, difference, sd);
    }
}

impl Named for Unit {
    fn name(&self) -> &str {
        &self.name
    }

    fn amend(&mut self, change: Self) {
        if !change.within.is_empty() {
            self.within = change.within;
        }
        // The two are ways of saying one thing, so either replaces both.
        if change.count.is_some() || change.per_treatment.is_some() {
            (self.count, self.per_treatment) = (change.count, change.per_treatment);
        }
        take_given!(self, change: kind, cost, available);
    }
}

impl Named for Treatment {
    fn name(&self) -> &str {
        &self.name
    }

    fn amend(&mut self, change: Self) {
        if !change.levels.is_empty() {
            self.levels = change.levels;
        }
        take_given!(self, change: applied_to, kind, expected_ec50, dose_unit);
    }
}

impl Named for Nuisance {
    fn name(&self) -> &str {
        &self.name
    }

    fn amend(&mut self, change: Self) {
        take_given!(self, change: count, arrangement, holds);
    }
}

impl Named for Control {
    fn name(&self) -> &str {
        &self.name
    }

    fn amend(&mut self, change: Self) {
        self.kind = change.kind;
    }
}
