//! Whether one model is a special case of another, and the test between them.

use nalgebra::DMatrix;

use super::{Frame, Method, Model, design::Design};
use crate::{Result, Test, linalg::Span, linear::Errors};

impl Model {
    /// Every estimated parameter, as R's `logLik` counts them.
    pub fn n_parameters(&self) -> usize {
        let fixed = self.residuals.len() - self.residual_df as usize;
        let scale = !matches!(&self.method, Method::Generalised(method) if !method.family.has_shape());
        fixed + usize::from(scale) + self.random.as_ref().map_or(0, |random| random.n_parameters())
    }

    pub fn aic(&self) -> f64 {
        2.0 * (self.n_parameters() as f64 - self.log_likelihood)
    }

    /// Whether its terms are tested by F against an estimated dispersion, and not by the likelihood ratio.
    pub fn is_tested_by_f(&self) -> bool {
        self.random.is_none() && matches!(self.fit.df, super::df::DfRule::Constant(df) if df.is_finite())
            || matches!(self.method, Method::Linear(_))
    }
}

/// The test of `small` against `large`, or `None` if it is not a special case of it. Both were fitted to
/// the same rows, and neither by REML. An F test takes its error from `largest`.
pub fn nested_test(
    (small, small_frame): (&Model, &Frame),
    (large, large_frame): (&Model, &Frame),
    largest: &Model,
) -> Result<Option<Test>> {
    let Some(extra) = large.n_parameters().checked_sub(small.n_parameters()).filter(|&extra| extra > 0)
    else {
        return Ok(None);
    };
    let weights = large_frame.weights.as_deref();
    let (inner, outer) = (Design::of(small_frame, weights)?, Design::of(large_frame, weights)?);
    let coordinates: DMatrix<f64> = outer.coordinates_of(&inner, weights);
    let absorbed = |model: &Model| {
        if let Method::Linear(method) = &model.method { method.absorb.clone() } else { Vec::new() }
    };
    let fixed_nests = coordinates.norm_squared() > inner.rank() as f64 - 1e-7
        && absorbed(small).iter().all(|name| absorbed(large).contains(name));
    if !fixed_nests || !random_nests(small, large) || small.spec.formula.offsets != large.spec.formula.offsets
    {
        return Ok(None);
    }
    Ok(Some(match &large.method {
        Method::Linear(method) if method.errors != Errors::Iid && method.absorb.is_empty() => {
            large.fit.wald_test(&Span::of(&coordinates).complement(outer.rank()))
        }
        Method::Linear(method) if method.errors != Errors::Iid => Test::MISSING,
        _ if small.is_tested_by_f() && largest.is_tested_by_f() => Test::f(
            (small.deviance - large.deviance).max(0.0) / extra as f64 / largest.dispersion,
            extra,
            largest.residual_df,
        ),
        _ => Test::chi_square(2.0 * (large.log_likelihood - small.log_likelihood).max(0.0), extra),
    }))
}

fn random_nests(small: &Model, large: &Model) -> bool {
    let sorted = |columns: &[String]| columns.iter().cloned().collect::<std::collections::BTreeSet<String>>();
    let terms = |model: &Model| {
        let fitted = model.random.iter().flat_map(|random| &random.terms);
        model
            .spec
            .formula
            .random
            .iter()
            .zip(fitted)
            .map(|(term, fitted)| (sorted(&term.group), sorted(&fitted.layout.column_names())))
            .collect::<Vec<_>>()
    };
    let larger = terms(large);
    terms(small).iter().all(|(group, effects)| {
        larger
            .iter()
            .any(|(other_group, other_effects)| group == other_group && effects.is_subset(other_effects))
    })
}
