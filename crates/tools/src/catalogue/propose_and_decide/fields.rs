//! The result's fields.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};
use yates_design::{
    decide::{Campaign, Convergence, Decision, Diagnostics, Fit, Gain, Intent, Round, Search, Signal},
    doe::{Design, Levels, ModelOrder},
    propose::Acquisition,
    surrogate::{self, Kind, LEVELS},
};
use yates_stats::Interval;

use crate::{
    doe::{run_sheet, runs_json},
    sheet::Sheet,
    tool::Call,
};

const CONFIDENCE: f64 = 0.95;

type Row = Map<String, Value>;

#[derive(Serialize)]
pub struct Output {
    pub intent: Intent,
    acquisition: Option<Acquisition>,
    pub n_added: usize,
    proposed_runs: Vec<Row>,
    /// For each proposed run, one for each response.
    pub predictions: Vec<Prediction>,
    /// `None` unless optimising, or if the results cannot be told from noise.
    pub best: Option<Best>,
    pareto_front: Option<Vec<Row>>,
    pub decision: Decision,
    pub diagnostics: Diagnostics,
    /// Of the first response.
    calibration: Calibration,
    surrogates: Vec<Surrogate>,
    pub convergence: Convergence,
    pub comparison: Gain,
    runs: Vec<Row>,
    #[serde(flatten)]
    pub sheet: Option<Sheet>,
    /// With the proposed runs last.
    #[serde(skip)]
    pub design: Arc<Design>,
    #[serde(skip)]
    pub campaign: Campaign,
    #[serde(skip)]
    pub fits: Vec<Fit>,
    #[serde(skip)]
    pub search: Option<Search>,
    /// Whether the results are from the user's own file or sheet.
    #[serde(skip)]
    pub reads_rows: bool,
}

/// The interval is for the result of one run.
#[derive(Serialize)]
pub struct Prediction {
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<u32>,
    pub response: String,
    #[serde(flatten)]
    pub value: Interval,
}

#[derive(Serialize)]
pub struct Best {
    settings: Row,
    pub predictions: Vec<Prediction>,
    on_boundary: bool,
    expected_gain: f64,
}

#[derive(Clone, Serialize)]
struct Calibration {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    model_order: Option<ModelOrder>,
    n: usize,
    coverage: Row,
    rmse: f64,
    rmse_standardized: f64,
    q_squared: f64,
    log_score: f64,
}

#[derive(Serialize)]
struct Surrogate {
    response: String,
    signal: Signal,
    noise_p_value: f64,
    outlying_run: Option<u32>,
    noise_sd: f64,
    /// Of the Yeo-Johnson transformation. 1 if there is none.
    power: f64,
    /// As shares of each factor's range.
    length_scales: Option<Row>,
    calibration: Calibration,
    rival: Option<Calibration>,
}

impl Calibration {
    fn of(kind: Kind, found: &surrogate::Calibration) -> Self {
        let (kind, model_order) = match kind {
            Kind::Process => ("GPSurrogate", None),
            Kind::Polynomial(order) => ("OLSSurrogate", Some(order)),
        };
        let surrogate::Calibration { rmse, rmse_standardized, q_squared, log_score, .. } = *found;
        let coverage = LEVELS
            .iter()
            .zip(found.coverage)
            .map(|(level, share)| (level.to_string(), json!(share)))
            .collect();
        Self {
            kind,
            model_order,
            n: found.predictions.len(),
            coverage,
            rmse,
            rmse_standardized,
            q_squared,
            log_score,
        }
    }
}

impl Surrogate {
    fn of(fit: &Fit, design: &Design) -> Self {
        let model = &fit.surrogate;
        let named = |lengths: Vec<f64>| {
            design.space().names().map(String::from).zip(lengths.into_iter().map(Value::from)).collect()
        };
        Self {
            response: fit.response.clone(),
            signal: fit.signal(),
            noise_p_value: fit.noise_p_value,
            outlying_run: fit.outlying_run(),
            noise_sd: model.noise_sd(),
            power: model.power(),
            length_scales: model.lengths().map(named),
            calibration: Calibration::of(model.kind(), &model.calibration),
            rival: model.rival.as_ref().map(|(kind, found)| Calibration::of(*kind, found)),
        }
    }
}

fn predictions(design: &Design, fits: &[Fit], run: Option<u32>, settings: &[f64]) -> Vec<Prediction> {
    let point = design.space().code(settings);
    fits.iter()
        .map(|fit| Prediction {
            run,
            response: fit.response.clone(),
            value: fit.surrogate.interval(&point, CONFIDENCE),
        })
        .collect()
}

impl Best {
    fn of(design: &Design, fits: &[Fit], search: &Search) -> Self {
        let settings = design.space().factors.iter().zip(&search.best).map(|(factor, &setting)| {
            let value = if matches!(factor.levels, Levels::Labels(_)) {
                json!(factor.label(setting))
            } else {
                json!(setting)
            };
            (factor.name.clone(), value)
        });
        Self {
            settings: settings.collect(),
            predictions: predictions(design, fits, None, &search.best),
            on_boundary: !search.limits.is_empty(),
            expected_gain: search.expected_gain,
        }
    }
}

impl Output {
    pub fn new(call: &Call, mut design: Design, campaign: Campaign, round: Round) -> Self {
        let Round { fits, runs: proposed, gain, search, convergence, decision, diagnostics } = round;
        let (runs, made, n_added) = (runs_json(&design, true), design.runs.len(), proposed.len());
        design.add_wave(proposed);
        if search.is_none() {
            design.outline.order = gain.model_order;
        }
        design.outline.campaign = Some(campaign.clone());
        let surrogates: Vec<Surrogate> = fits.iter().map(|fit| Surrogate::of(fit, &design)).collect();
        let has_signal = fits.iter().any(|fit| fit.signal() > Signal::None);
        let front = search.as_ref().map(|search| &search.front).filter(|front| !front.is_empty());
        Self {
            intent: campaign.intent,
            acquisition: search.as_ref().map(|search| search.acquisition),
            n_added,
            proposed_runs: runs_json(&design, false).split_off(made),
            predictions: design.runs[made..]
                .iter()
                .flat_map(|run| predictions(&design, &fits, Some(run.number), &run.settings))
                .collect(),
            best: search.as_ref().filter(|_| has_signal).map(|search| Best::of(&design, &fits, search)),
            pareto_front: front.map(|front| front.iter().map(|&row| runs[row].clone()).collect()),
            decision,
            diagnostics,
            calibration: surrogates[0].calibration.clone(),
            surrogates,
            convergence,
            comparison: gain,
            runs,
            sheet: (n_added > 0).then(|| run_sheet(call, &design)),
            design: design.into(),
            campaign,
            fits,
            search,
            reads_rows: call.reads_rows,
        }
    }
}
