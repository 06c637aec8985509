//! Reads the usual loose ways of describing an experiment as they were meant.

use yates_stats::study::Hint;

use super::{Experiment, Treatment, TreatmentKind, UnitKind};

impl Treatment {
    /// Whether its name is that of a time, such as week.
    pub fn names_a_time(&self) -> bool {
        matches!(Hint::of(&self.name), Hint::Time | Hint::Occasion)
    }

    /// `10 uM` and `100 uM` become bare numbers, with their one unit kept apart.
    pub(super) fn split_off_dose_unit(&mut self) {
        let split = |level: &String| {
            let (number, unit) = level.split_at(
                level.find(|letter: char| !letter.is_ascii_digit() && letter != '.').unwrap_or(level.len()),
            );
            (number.to_owned(), unit.trim().to_owned())
        };
        let (numbers, units): (Vec<String>, Vec<String>) = self.levels.iter().map(split).unzip();
        let Some(unit) = units
            .iter()
            .find(|unit| unit.starts_with(|letter: char| letter.is_alphabetic() || letter == '%'))
        else {
            return;
        };
        let has_it = |(number, own): (&String, &String)| {
            number.parse::<f64>().is_ok_and(|dose| own == unit || dose == 0.0 && own.is_empty())
        };
        if self.is(TreatmentKind::Dose) && self.amounts().is_none() && numbers.iter().zip(&units).all(has_it)
        {
            (self.dose_unit, self.levels) = (Some(unit.clone()), numbers);
        }
    }
}

impl Experiment {
    /// Weeks that are "applied to" the visits of a mouse cannot be shuffled: the mouse is measured at each in turn.
    pub(super) fn fold_visits_into_times(&mut self) {
        for index in 0..self.treatments.len() {
            let treatment = &self.treatments[index];
            let is_open = treatment.kind.is_none() || treatment.is(TreatmentKind::Repeated);
            let Some(place) =
                self.units.iter().position(|unit| treatment.applied_to.as_ref() == Some(&unit.name))
            else {
                continue;
            };
            let visit = &self.units[place];
            let is_visit = UnitKind::of(&visit.name) == UnitKind::Period
                || matches!(Hint::of(&visit.name), Hint::Time | Hint::Occasion);
            let is_one_each = visit.count.is_none_or(|count| count as usize == treatment.levels.len())
                && visit.per_treatment.is_none_or(|each| each == 1);
            let is_alone =
                self.treatments.iter().filter(|other| other.applied_to == treatment.applied_to).count() == 1;
            if !(is_open
                && treatment.names_a_time()
                && is_visit
                && is_one_each
                && is_alone
                && visit.within.len() == 1)
            {
                continue;
            }
            let visit = self.units.remove(place);
            let is_it = |name: &&mut String| **name == visit.name;
            self.units
                .iter_mut()
                .flat_map(|unit| &mut unit.within)
                .filter(is_it)
                .for_each(|name| name.clone_from(&visit.within[0]));
            self.analysis
                .iter_mut()
                .for_each(|analysis| _ = analysis.unit.take_if(|unit| *unit == visit.name));
            self.unit_references().flatten().filter(is_it).for_each(|name| name.clone_from(&visit.within[0]));
            self.treatments[index].kind = Some(TreatmentKind::Repeated);
        }
    }
}
