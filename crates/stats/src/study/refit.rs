//! Analyses many responses on the rows of one planned study, doing once what they have in common.

use std::ops::ControlFlow::Continue;

use yates_table::Table;

use super::{Question, planned};
use crate::{
    TermTest, Unwatched,
    mixed::{MixedMethod, Prepared, RandomEffects},
    model::{AnovaType, Frame, Method, ModelSpec},
};

pub struct Refit<'a>(Prepared<'a>);

/// Gives `work` a [`Refit`] if the study calls for a linear mixed model on all of the table's rows.
pub fn with_refit<T>(table: &Table, question: &Question, work: impl FnOnce(Option<&Refit>) -> T) -> T {
    let spec = mixed_spec(table, question);
    let frame = spec.as_ref().and_then(|spec| Frame::new(table, spec).ok());
    let frame = frame.filter(|frame| frame.n_rows() == table.n_rows());
    let effects = frame.as_ref().and_then(|frame| RandomEffects::new(frame).ok());
    let prepared = frame
        .as_ref()
        .zip(effects.as_ref())
        .and_then(|(frame, effects)| Prepared::new(frame, effects, None).ok());
    work(prepared.map(Refit).as_ref())
}

fn mixed_spec(table: &Table, question: &Question) -> Option<ModelSpec> {
    let Ok(Continue((study, strata, _))) =
        planned::read(table, question, question.planned.as_ref()?, &Unwatched)
    else {
        return None;
    };
    let spec = study.spec(&strata).ok()?;
    let method = study.method(&Frame::new(table, &spec).ok()?, &strata).ok()?;
    (method == Method::Mixed(MixedMethod::Reml)).then_some(spec)
}

impl Refit<'_> {
    /// The tests that [`analyse`](super::analyse) makes of a response, on the model's scale, and then of
    /// that response less `effects`. Those must lie in the fixed effects' span, so one fit serves for both.
    ///
    /// `None` if the fit fails or a variance is zero: `analyse` has rules for those, and must be asked.
    pub fn tests(&self, response: &[f64], effects: Option<&[f64]>) -> Option<Vec<Vec<TermTest>>> {
        let mut model = self.0.fit(response, MixedMethod::Reml, &Unwatched).ok()?;
        model.random.as_ref().filter(|random| random.converged && !random.is_singular())?;
        let mut tests = vec![model.fit.anova(AnovaType::MarginalAtMeans).ok()?];
        if let Some(effects) = effects {
            model.fit.coordinates -= self.0.design.project(effects, None);
            tests.push(model.fit.anova(AnovaType::MarginalAtMeans).ok()?);
        }
        Some(tests)
    }
}
