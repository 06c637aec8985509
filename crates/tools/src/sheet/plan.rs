//! What a sheet carries from the planning of an experiment to its analysis.

use base64::{Engine, engine::general_purpose::STANDARD_NO_PAD};
use miniz_oxide::{deflate::compress_to_vec_zlib, inflate::decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};
use yates_design::{Experiment, Terms, doe::Outline};
use yates_protocol::Category;

use crate::error::{Error, Result};

const FORMAT: u32 = 1;
const MOST_BYTES: usize = 20_000_000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    format: u32,
    pub experiment: Experiment,
    pub terms: Terms,
    /// The rows and columns of a plate map's plates.
    pub plate: Option<(usize, usize)>,
    /// A run sheet has this in place of an experiment.
    pub runs: Option<StoredRuns>,
    /// What the codes of a blinded sheet stand for.
    pub key: Option<Key>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredRuns {
    pub outline: Outline,
    pub responses: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub treatments: Vec<String>,
    /// Each code, with its level of each of those.
    pub codes: Vec<(String, Vec<String>)>,
}

impl Plan {
    pub fn new(experiment: Experiment, terms: Terms, key: Option<Key>) -> Self {
        Self { format: FORMAT, experiment, terms, key, plate: None, runs: None }
    }

    pub fn of_runs(runs: StoredRuns) -> Self {
        Self { runs: Some(runs), ..Self::new(Experiment::default(), Terms::default(), None) }
    }

    pub fn on_plates(self, rows: usize, columns: usize) -> Self {
        Self { plate: Some((rows, columns)), ..self }
    }

    /// Letters and digits that no spreadsheet alters, and that give no treatment away at a glance.
    pub fn pack(&self) -> String {
        STANDARD_NO_PAD.encode(compress_to_vec_zlib(serde_json::json!(self).to_string().as_bytes(), 6))
    }

    pub fn unpack(packed: &str) -> Result<Self> {
        if packed.contains(super::carrier::SEVERAL) {
            return Err(Error::new(
                Category::BadFile,
                "The column yates_plan holds more than one plan, or a damaged copy of one.",
                "If sheets were stacked, their units are not the same ones. Add a column for the run, delete yates_plan, and give 'response' and 'factors'.",
            ));
        }
        let bytes = STANDARD_NO_PAD
            .decode(packed)
            .ok()
            .and_then(|bytes| decompress_to_vec_zlib_with_limit(&bytes, MOST_BYTES).ok());
        let fields: serde_json::Value =
            bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        if fields["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Error::new(
                Category::BadFile,
                "The sheet's plan was made by a newer Yates.",
                "Update Yates.",
            ));
        }
        let damaged = || {
            Error::new(
                Category::BadFile,
                "The plan in the column yates_plan has been changed or cut short.",
                "Copy that column from the sheet as it was exported, or load that sheet too and give it as 'plan'.",
            )
        };
        let plan: Self = serde_json::from_value(fields).map_err(|_| damaged())?;
        if plan.runs.as_ref().map_or(plan.terms.factors.is_empty(), |runs| !runs.outline.is_sound()) {
            return Err(damaged());
        }
        Ok(Self { experiment: plan.experiment.checked().map_err(|_| damaged())?, ..plan })
    }
}
