//! The analysis of a design's results: which terms matter, a model to predict with, and the best settings.

mod best;
mod choice;
mod effects;
mod fit;
mod lenth;
mod outlier;
mod profile;
mod runs;
mod selection;
mod terms;
mod verdict;

pub use best::{Best, Predicted};
use choice::Choice;
pub use effects::{Effect, Lenth};
pub use fit::Fitted;
pub use profile::profiler;
pub use runs::Shift;
use runs::{NEW, Runs};
use serde::Serialize;
pub use terms::Basis;
use terms::{Admitted, Product, is_square};
use verdict::Allowance;
pub use verdict::Verdict;
use yates_protocol::format;
use yates_stats::{
    Estimate, Fault, Progress, Result, Test,
    descriptive::{Moments, has_no_spread},
};

use super::{Design, ModelOrder, Space};

/// Of a model, its blocks included.
const MOST_COLUMNS: usize = 200;
const FEWEST_RESULTS: usize = 3;
/// Among so few effects, three or four large ones blind Lenth's method.
const FEW_EFFECTS: usize = 7;

/// Of one response.
#[derive(Clone, Debug, Serialize)]
pub struct Analysis {
    pub response: String,
    pub verdict: Verdict,
    /// The chance that results which ignore the settings would give such evidence.
    pub noise_p_value: f64,
    pub model: Basis,
    pub intercept: Option<Estimate>,
    pub effects: Vec<Effect>,
    /// Of all the terms together, against the mean.
    pub overall: Option<Test>,
    /// That a mixture's components are all alike.
    pub linear_blending: Option<Test>,
    pub lenth: Vec<Lenth>,
    /// The centre runs less the corners.
    pub curvature: Option<Estimate>,
    pub lack_of_fit: Option<Test>,
    /// These three are of the model that predicts. R squared is about the mean, in a mixture too.
    pub r_squared: Option<f64>,
    pub adjusted_r_squared: Option<f64>,
    pub residual_sd: Option<f64>,
    pub prediction_terms: Vec<String>,
    /// What the design could have estimated, had every run given a result.
    pub lost_terms: Vec<String>,
    /// What it never could, and is in no chain.
    pub inestimable_terms: Vec<String>,
    /// The number of a run that the others contradict.
    pub outlying_run: Option<u32>,
    /// The runs that have a result, by their places in the design.
    #[serde(skip)]
    pub rows: Vec<usize>,
    /// How many runs of the waves that were begun have none.
    #[serde(skip)]
    pub failed: usize,
    #[serde(skip)]
    pub shifts: Vec<Shift>,
    #[serde(skip)]
    pub plots: Option<Vec<usize>>,
    #[serde(skip)]
    pub centres: Vec<bool>,
    /// Whether there are waves that the model makes no allowance for.
    #[serde(skip)]
    pub ignores_waves: bool,
    #[serde(skip)]
    pub full: Fitted,
    /// After a screen: only the active terms, and the simpler ones within them.
    #[serde(skip)]
    pub reduced: Option<Fitted>,
    #[serde(skip)]
    pub confidence: f64,
}

impl Analysis {
    /// With no `order`, the model is the richest that the design supports.
    ///
    /// # Errors
    /// If the response has too few results or is constant, or the model is too large.
    pub fn of(
        design: &Design,
        response: usize,
        order: Option<ModelOrder>,
        confidence: f64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let first = Self::fit(design, response, order, None, confidence, progress)?;
        if !(first.verdict.doubts_terms() && order.is_none() && has_second_try(&first.effects, &first.lenth))
        {
            return Ok(first);
        }
        let second = Self::fit(
            design,
            response,
            Some(ModelOrder::Linear),
            Some(Allowance::SECOND_TRY),
            confidence,
            progress,
        )?;
        Ok(if second.verdict == Verdict::Signal { second } else { first })
    }

    fn fit(
        design: &Design,
        response: usize,
        order: Option<ModelOrder>,
        allowance: Option<Allowance>,
        confidence: f64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (space, super::Response { name, values }) = (design.space(), &design.responses[response]);
        let rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        let results: Vec<f64> = rows.iter().map(|&row| values[row]).collect();
        require_results(name, &results)?;
        let choice = Choice::new(design, &rows, &results, order, 1.0 - confidence)?;
        let Choice { ref used, ref admitted, model, is_two_level, ignores_waves, failed, .. } = choice;
        if admitted.columns.len() < 2 {
            return Err(Fault::NotEstimable.error(
                format!("The runs that have a result for {name} cannot show the effect of any factor."),
                "Add results at other settings, within the same blocks.",
            ));
        }

        let full = Fitted::new(used, admitted, &results, progress)?;
        let judged = effects::judge(used, &full, is_two_level, confidence);
        let allowance = allowance.unwrap_or(match () {
            () if choice.was_searched => Allowance::HALF,
            () if order.is_none() && has_second_try(&judged.effects, &judged.lenth) => Allowance::FIRST_TRY,
            () => Allowance::WHOLE,
        });
        let (verdict, noise_p_value) =
            verdict::reach(used, response, &judged, allowance, 1.0 - confidence, progress)?;
        let effects::Judged { mut effects, lenth, curvature, overall, blending, .. } = judged;
        let inestimable_terms = choice.name_aliases(&mut effects);
        let mut analysis = Self {
            response: name.clone(),
            verdict,
            noise_p_value,
            model,
            intercept: (!space.is_mixture()).then(|| full.mean(full.unit(0), confidence)),
            effects,
            overall: Some(overall).filter(Test::exists),
            linear_blending: blending.filter(Test::exists),
            lenth,
            curvature,
            lack_of_fit: full.lack_of_fit,
            r_squared: None,
            adjusted_r_squared: None,
            residual_sd: None,
            prediction_terms: Vec::new(),
            lost_terms: choice.lost.clone(),
            inestimable_terms,
            outlying_run: None,
            failed,
            centres: (0..rows.len()).map(|at| used.is_centre(at)).collect(),
            rows,
            shifts: used.shifts.clone(),
            plots: used.plots(),
            ignores_waves,
            full,
            reduced: None,
            confidence,
        };
        let is_screen = order.is_none() && (is_two_level || model == Basis::Selected);
        if is_screen || !analysis.lenth.is_empty() {
            analysis.reduce(used, admitted, &results, progress)?;
        }
        analysis.measure_fit(&results);
        analysis.outlying_run =
            outlier::find(used, analysis.predictor(), &results).map(|at| used.run(at).number);
        Ok(analysis)
    }

    fn reduce(
        &mut self,
        runs: &Runs,
        full: &Admitted,
        results: &[f64],
        progress: &dyn Progress,
    ) -> Result<()> {
        if self.findings().next().is_none() {
            return Ok(());
        }
        // What could not be tested has not been shown to be small.
        let stays = |it: &&Effect| it.active || self.verdict != Verdict::Exact && !it.test.exists();
        let staying: Vec<&Effect> = self.effects.iter().filter(stays).collect();
        let is_within = |product: &&Product| {
            staying.iter().any(|it| {
                it.factors == **product
                    || !is_square(product) && product.iter().all(|factor| it.factors.contains(factor))
            })
        };
        let products: Vec<Product> = full.products.iter().filter(is_within).cloned().collect();
        let admitted = Admitted::of(runs, &products, self.is_curved(), NEW);
        if admitted.span.dimension() < full.span.dimension() {
            self.reduced = Some(Fitted::new(runs, &admitted, results, progress)?);
        }
        Ok(())
    }

    fn measure_fit(&mut self, results: &[f64]) {
        let (fitted, total) = (self.reduced.as_ref().unwrap_or(&self.full), Moments::of(results));
        let model = &fitted.model;
        if model.residual_df > 0.0 && model.random.is_none() {
            self.r_squared = Some(1.0 - model.deviance / total.squares);
            self.adjusted_r_squared = Some(1.0 - model.dispersion / total.variance());
        }
        self.residual_sd = Some(model.dispersion.sqrt()).filter(|sd| sd.is_finite());
        self.prediction_terms = fitted.polynomial.terms.iter().map(|term| term.name.clone()).collect();
    }

    /// One for each of its `rows`.
    pub fn results(&self, design: &Design) -> Vec<f64> {
        let own = design.responses.iter().filter(|it| it.name == self.response);
        own.flat_map(|it| self.rows.iter().map(|&row| it.values[row])).collect()
    }

    pub fn predictor(&self) -> &Fitted {
        self.reduced.as_ref().unwrap_or(&self.full)
    }

    /// The active terms, unless chance could have made them all.
    pub fn findings(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| effect.active && !self.verdict.doubts_terms())
    }

    pub fn is_curved(&self) -> bool {
        self.curvature.is_some_and(|it| {
            it.p_value < 1.0 - self.confidence || self.verdict == Verdict::Exact && it.estimate != 0.0
        })
    }

    pub fn lacks_fit(&self) -> bool {
        self.lack_of_fit.is_some_and(|test| test.p_value < 1.0 - self.confidence)
    }

    /// Whether every factor's main effect could be estimated.
    pub fn has_every_factor(&self, space: &Space) -> bool {
        self.effects.iter().filter(|effect| effect.factors.len() == 1).count() == space.factors.len()
    }

    /// Whether there are grounds to predict with it.
    pub fn can_predict(&self, space: &Space) -> bool {
        !self.verdict.doubts_terms() && self.has_every_factor(space)
    }

    /// For each label of a factor that has results, the weights that give its mean. Other labels are averaged
    /// over, and numbers are at their middles.
    pub fn label_rows(&self, design: &Design, factor: usize) -> Vec<(f64, nalgebra::DVector<f64>)> {
        let own =
            self.full.polynomial.terms.iter().filter(|term| term.factors.iter().all(|&it| it == factor));
        let places: Vec<usize> = own.flat_map(|term| self.full.places(term)).collect();
        let row = |label: f64| {
            let mut point = vec![0.0; design.space().factors.len()];
            point[factor] = label;
            (
                label,
                self.full
                    .row(&point)
                    .map_with_location(|place, _, value| if places.contains(&place) { value } else { 0.0 }),
            )
        };
        design.space().factors[factor]
            .settings()
            .into_iter()
            .filter(|&label| self.has_tried(design, factor, label))
            .map(row)
            .collect()
    }

    fn has_tried(&self, design: &Design, factor: usize, setting: f64) -> bool {
        self.rows.iter().any(|&row| design.runs[row].settings[factor] == setting)
    }
}

/// Whether a small design that is left to Lenth's method has interactions enough to serve as its error instead.
fn has_second_try(effects: &[Effect], lenth: &[Lenth]) -> bool {
    !lenth.is_empty()
        && effects.len() <= FEW_EFFECTS
        && effects.iter().filter(|it| it.factors.len() > 1).count() > 1
}

fn require_results(name: &str, results: &[f64]) -> Result<()> {
    if results.len() < FEWEST_RESULTS {
        return Err(Fault::TooLittleData.error(
            format!(
                "{name} has a result in {}, and at least {FEWEST_RESULTS} are needed.",
                format::counted(results.len(), "run")
            ),
            "Add the results of the other runs.",
        ));
    }
    if has_no_spread(results) {
        return Err(Fault::ConstantResponse.error(
            format!("{name} is constant: every run gave the same result, so no setting is better than another."),
            "Check that the right numbers were entered and that the assay is within its range. If so, widen the bounds.",
        ));
    }
    Ok(())
}
