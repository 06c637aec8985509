//! The variation seen in a pilot study, and how well it is known. A pilot's effects are never read.

use yates_stats::{
    Fault, Interval, Result,
    distributions::chi_square,
    model::{CodedTerm, Frame, Method, Model, Scale},
};

const TYPE_IT_IN: &str = "Give the SD yourself, or use simulate_power.";

/// Variances are on the scale of the model, and of natural logarithms if that is logarithmic.
#[derive(Clone, Debug)]
pub struct Pilot {
    pub is_log: bool,
    pub residual_variance: f64,
    pub residual_df: f64,
    pub groups: Option<PilotGroups>,
}

/// The one random intercept of a mixed model.
#[derive(Clone, Debug)]
pub struct PilotGroups {
    pub name: String,
    pub variance: f64,
    pub df: f64,
    /// Whether something that the model compares changes within a group, as it does within a pair.
    pub is_block: bool,
    rows_each: f64,
}

impl Pilot {
    /// # Errors
    /// Unless the model has normal errors, no weights, and at most one random intercept.
    pub fn new(model: &Model, frame: &Frame) -> Result<Self> {
        let unfit = |cause: &str| Err(Fault::InvalidArgument.error(cause, TYPE_IT_IN));
        let Some(variance) = model.residual_variance() else {
            return unfit(
                "The pilot's model is of counts, proportions or skewed values, and has no single SD.",
            );
        };
        let is_clustered =
            matches!(&model.method, Method::Linear(method) if method.errors.cluster().is_some());
        if model.spec.weights.is_some() || is_clustered {
            return unfit(
                "The pilot's rows are weighted or clustered, so its residual SD is not that of one unit.",
            );
        }
        if model.fit.has_flat_cell() {
            return unfit("A group of the pilot has no spread, so its pooled SD is too small.");
        }
        let base = if let Scale::Log(base) = model.scale().0 { Some(base) } else { None };
        let to_natural = base.map_or(1.0, |base| base * base);
        let mut pilot = Self {
            is_log: base.is_some(),
            residual_variance: variance * to_natural,
            residual_df: model.residual_df,
            groups: None,
        };
        match model.random.as_ref().map(|random| random.terms.as_slice()) {
            None => {}
            Some([term]) if term.layout.effects().is_empty() => {
                let (between, levels) = (columns_between_groups(model, frame)?, term.levels as f64);
                let df = levels - between as f64;
                pilot.residual_df -= df;
                pilot.groups = Some(PilotGroups {
                    name: term.group.clone(),
                    variance: term.covariance[(0, 0)].max(0.0) * to_natural,
                    df,
                    is_block: between < model.fit.basis.rank(),
                    rows_each: frame.n_rows() as f64 / levels,
                });
            }
            Some(_) => return unfit("The pilot has several random effects, and this test has room for one."),
        }
        if !(variance > 0.0
            && pilot.residual_df >= 1.0
            && pilot.groups.as_ref().is_none_or(|it| it.df >= 1.0))
        {
            return Err(
                Fault::TooLittleData.error("The pilot leaves no variation to take an SD from.", TYPE_IT_IN)
            );
        }
        Ok(pilot)
    }

    /// The root of `of_groups` times the groups' variance plus `of_residual` times the residual one.
    /// The interval is chi-square's for one mean square, and the modified large-sample one for two.
    pub fn sd(&self, of_groups: f64, of_residual: f64, confidence: f64) -> Interval {
        let mut squares = vec![(of_residual * self.residual_variance, self.residual_df)];
        if let Some(groups) = &self.groups {
            let shared = self.residual_variance / groups.rows_each;
            squares[0].0 -= of_groups * shared;
            squares.push((of_groups * (groups.variance + shared), groups.df));
        }
        let (mut variance, mut below, mut above) = (0.0, 0.0, 0.0);
        for (square, df) in squares {
            let [a, b] = [-0.5, 0.5]
                .map(|side| square * (df / chi_square::quantile(0.5 + side * confidence, df) - 1.0));
            variance += square;
            below += a.min(b).powi(2);
            above += a.max(b).powi(2);
        }
        let [estimate, ci_low, ci_high] =
            [0.0, -below.sqrt(), above.sqrt()].map(|shift| (variance + shift).max(0.0).sqrt());
        Interval { estimate, ci_low, ci_high }
    }
}

/// How many fixed effects stay the same within each level of the random term.
fn columns_between_groups(model: &Model, frame: &Frame) -> Result<usize> {
    let (layout, groups) = (&model.fit.layout, frame.partition(&model.spec.formula.random[0].group)?);
    let aliased = model.fit.basis.aliased();
    let count = |term: &CodedTerm| {
        let columns = term.parts.iter().flat_map(|part| layout.predictors[part.predictor].expr.columns());
        let is_between = term.parts.is_empty() || groups.nests_in(&frame.partition(columns)?);
        Ok(term.columns.clone().filter(|column| is_between && !aliased.contains(column)).count())
    };
    layout.terms.iter().map(count).sum()
}
