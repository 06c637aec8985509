use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_design::{Allocation, Experiment, Structure, experiment::ResponseKind};
use yates_protocol::{Block, MethodNote, Offer, format};

use crate::{
    dataset::Dataset,
    error::{Error, Result},
    expected::Expected,
    experiment::ExperimentId,
    present::{design, methods},
    registry::Group,
    sheet::Sheet,
    tool::{Call, Reading, Report, Tool},
};

/// Make the table to fill in: a row for each observation, with the treatments allocated at random. The
/// saved sheet carries the plan, so that analyze fits the planned model when it comes back.
#[derive(Deserialize, JsonSchema)]
pub struct SampleDataTable {
    experiment: ExperimentId,
    /// Show codes in place of the treatments, with a key for someone else to keep.
    #[serde(default)]
    blind: bool,
    /// Fill in made-up responses, for a rehearsal. They and all results from them are marked as simulated.
    #[schemars(extend("x-switch" = true))]
    simulate: Option<Expected>,
    /// Another number gives another randomisation. If left out, the experiment's own, or else 0.
    #[schemars(extend("x-advanced" = true))]
    seed: Option<u32>,
}

#[derive(Serialize)]
pub struct Output {
    n_rows: usize,
    columns: Vec<String>,
    seed: u32,
    /// What simulated responses were drawn from.
    #[serde(skip_serializing_if = "Option::is_none")]
    simulated_from: Option<Vec<String>>,
    #[serde(flatten)]
    sheet: Sheet,
    #[serde(skip)]
    experiment: Arc<Experiment>,
}

impl Tool for SampleDataTable {
    const NAME: &str = "sample_data_table";
    const TITLE: &str = "Sample table";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let mut experiment = Arc::unwrap_or_clone(call.experiment(&self.experiment)?);
        let seed = *experiment.seed.insert(self.seed.or(experiment.seed).unwrap_or(0));
        let allocation = Allocation::of(&experiment)?;
        if experiment.responses.is_empty() {
            return Err(Error::invalid(
                "The experiment has no response, so there is nothing to fill in.",
                "Add what is measured with define_experiment.",
            ));
        }
        let (mut columns, mut simulated_from) = (allocation.columns(), None);
        if let Some(expected) = self.simulate {
            let (filled, assumptions) = expected.fill_in(&experiment, &allocation, seed, call)?;
            columns.extend(filled);
            simulated_from = Some(assumptions);
        }
        let sheet = Sheet::new(
            call,
            if simulated_from.is_some() { "SIMULATED_sample_table" } else { "sample_table" },
            &experiment,
            allocation.terms.clone(),
            columns,
            self.blind,
        )?;
        let columns = sheet.data.table.columns().iter().map(|column| column.name().into()).collect();
        Ok(Output {
            n_rows: allocation.n_rows(),
            columns,
            seed,
            simulated_from,
            sheet,
            experiment: experiment.into(),
        })
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        if let Some(assumptions) = &self.simulated_from {
            return Ok(Reading {
                summary: format!("Table {} has {} of SIMULATED responses, from seed {}. They are not measurements.", self.sheet.data_id, format::counted(self.n_rows, "row"), self.seed),
                facts: assumptions.clone(),
                next_steps: vec!["Analyse it as a rehearsal. For the experiment itself, make the table again without simulating.".into()],
            });
        }
        let Experiment { responses, blocks, .. } = &*self.experiment;
        let unplanned = blocks.iter().filter(|block| !block.is_planned()).map(|block| &block.name);
        let to_fill = format::list(unplanned.chain(responses.iter().map(|response| &response.name)));
        let mut facts = vec![
            "Number the units before you look at the table, then work down it: the order is random.".into(),
            "Leave a lost reading blank. You may sort the rows and add columns, but keep the column yates_plan.".into(),
        ];
        facts.extend(responses.iter().filter_map(|response| {
            let (name, companion) = (&response.name, response.companion());
            Some(match (response.kind?, companion) {
                (ResponseKind::TimeToEvent, Some(event)) => {
                    format!("Under {name}, put the time of the event or of the last look. Under {event}, put 1 if it happened and 0 if not.")
                }
                (ResponseKind::Proportion, Some(total)) => format!("Under {name}, put the number that responded, and under {total} the number scored."),
                (ResponseKind::Proportion, None) => format!("Under {name}, put 1 for yes and 0 for no."),
                _ => return None,
            })
        }));
        facts.extend(
            self.sheet.key.is_some().then(|| "The sheet shows codes only. The analysis decodes them.".into()),
        );
        facts.extend(design::facts(&Structure::of(&self.experiment)?));
        Ok(Reading {
            summary: format!("Table {} has {}, randomised with seed {}. Fill in {to_fill}.", self.sheet.data_id, format::counted(self.n_rows, "row"), self.seed),
            facts,
            next_steps: vec!["Save the table, fill it in, and load it again. The planned analysis then needs no further choices.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self.sheet.key_table().map(Block::Table).into_iter().collect())
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn methods(&self) -> Vec<MethodNote> {
        let text = format!(
            "Treatments were allocated by computer-generated random numbers (ChaCha8, seed {})",
            self.seed
        );
        vec![methods::method(text, &[])]
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Some(&self.experiment)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        let mut offers = design::offers(&self.experiment, result_id, SampleDataTable::NAME);
        offers.retain(|offer| offer.call.tool == "plate_map");
        offers
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Some(&self.sheet.data)
    }
}
