mod figure;
mod labels;
mod report;
mod sheet;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use yates_design::{
    Experiment,
    experiment::{EdgeWells, same_name},
    plates::{self, Dilution, Direction, Format, PLATE, Quick, Request},
};

use self::labels::Labels;
use crate::{
    error::{Error, Result},
    experiment::ExperimentId,
    registry::Group,
    sheet::{File, Sheet},
    tool::{Call, Tool},
};

/// Lay samples out on plates of 6 to 1536 wells, at random but balanced over plates, rows and columns.
/// Give an experiment, or for a quick map treatments or samples. Makes a figure, a grid and a sheet to fill in.
#[derive(Deserialize, JsonSchema)]
pub struct PlateMap {
    experiment: Option<ExperimentId>,
    /// Wells on a plate: 6, 12, 24, 48, 96, 384 or 1536.
    #[serde(default = "usual_format")]
    format: u32,
    /// The treatments' names, if there is no experiment.
    #[serde(default)]
    #[schemars(extend("x-for" = {"experiment": [""]}))]
    treatments: Vec<String>,
    /// In place of treatments: how many samples there are.
    #[schemars(range(min = 2, max = 5000), extend("x-for" = {"experiment": [""]}))]
    samples: Option<u32>,
    /// Wells for each treatment and dose. If left out, 3, or 1 for each sample.
    #[schemars(range(min = 1, max = 100000), extend("x-for" = {"experiment": [""]}))]
    replicates: Option<u32>,
    /// Controls that go on every plate, undiluted.
    #[serde(default)]
    #[schemars(extend("x-for" = {"experiment": [""]}))]
    controls: Vec<String>,
    /// random if left out. With a multichannel pipette, replicates or a dilution series run along rows or columns.
    layout: Option<Layout>,
    /// Whether the outer wells hold samples. If left out, as the experiment says, or else they do.
    edge_wells: Option<EdgeWells>,
    /// Show codes in place of the treatments, with a key for someone else to keep.
    #[serde(default)]
    blind: bool,
    /// The highest dose of a dilution series of each treatment.
    #[schemars(extend("x-advanced" = true, "x-for" = {"experiment": [""]}))]
    top_dose: Option<f64>,
    /// What each dose is divided by to give the next, such as 3.
    #[schemars(extend("x-advanced" = true, "x-for" = {"experiment": [""]}))]
    dilution_factor: Option<f64>,
    /// How many doses the series has.
    #[schemars(range(min = 2, max = 48), extend("x-advanced" = true, "x-for" = {"experiment": [""]}))]
    dilution_steps: Option<u32>,
    /// Wells for each control on each plate. If left out, 4 on a 96-well plate.
    #[schemars(range(min = 1, max = 1536), extend("x-advanced" = true))]
    control_wells: Option<u32>,
    /// How many rings of outer wells stay empty. If left out, 1.
    #[schemars(range(min = 1, max = 4), extend("x-advanced" = true, "x-for" = {"edge_wells": ["empty"]}))]
    edge_width: Option<u32>,
    /// The most plates that may be used.
    #[schemars(range(min = 1, max = 200), extend("x-advanced" = true))]
    max_plates: Option<u32>,
    /// The most wells of samples on one plate.
    #[schemars(range(min = 1, max = 1536), extend("x-advanced" = true))]
    samples_per_plate: Option<u32>,
    /// A unit of the experiment, such as donor, if each is run on its own day and so needs its own plates.
    #[schemars(extend("x-advanced" = true))]
    plate_for_each: Option<String>,
    /// Another number gives another arrangement. If left out, the experiment's own, or else 0.
    #[schemars(extend("x-advanced" = true))]
    seed: Option<u32>,
}

fn usual_format() -> u32 {
    96
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Layout {
    Random,
    Rows,
    Columns,
}

#[derive(Serialize)]
pub struct Output {
    plates: usize,
    format: usize,
    seed: u32,
    samples_per_plate: Vec<usize>,
    wells: Vec<Map<String, Value>>,
    /// Each plate's labels, as a plate reader would write its readings.
    grid: File,
    #[serde(flatten)]
    sheet: Sheet,
    #[serde(skip)]
    experiment: Arc<Experiment>,
    #[serde(skip)]
    request: Request,
    #[serde(skip)]
    map: plates::PlateMap,
    #[serde(skip)]
    labels: Labels,
}

impl Tool for PlateMap {
    const NAME: &str = "plate_map";
    const TITLE: &str = "Plate map";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let experiment = self.experiment(call)?;
        let request = self.request(&experiment)?;
        let map = plates::PlateMap::new(&experiment, &request)?;
        let (sheet, codes) = sheet::of(call, &experiment, &map, self.blind)?;
        let labels = Labels::new(&experiment, &map, request.format, codes)?;
        report::warn(call, &experiment, &map, self.blind);
        Ok(Output {
            plates: map.plates,
            format: request.format.wells(),
            seed: request.seed,
            samples_per_plate: map.samples_per_plate(),
            wells: sheet::wells(&sheet, &map),
            grid: File {
                name: "plate_grid.csv".into(),
                csv: figure::grid(&map, &labels, request.format).csv(),
            },
            sheet,
            experiment: experiment.into(),
            request,
            map,
            labels,
        })
    }
}

impl PlateMap {
    fn experiment(&self, call: &Call) -> Result<Experiment> {
        let mut experiment = match &self.experiment {
            Some(id) => {
                self.refuse_quick_arguments(call)?;
                Arc::unwrap_or_clone(call.experiment(id)?)
            }
            None => Experiment { seed: self.seed, ..self.quick()?.experiment()? },
        };
        experiment.seed.get_or_insert(0);
        experiment.edge_wells = self.edge_wells.or(experiment.edge_wells).or(Some(EdgeWells::Used));
        // The map settles which plate each sample is on, so that is no longer a column to fill in.
        for block in experiment.blocks.iter_mut().filter(|it| !it.is_planned() && same_name(&it.name, PLATE))
        {
            block.name = PLATE.into();
        }
        Ok(experiment)
    }

    fn refuse_quick_arguments(&self, call: &Call) -> Result<()> {
        let quick = [
            "treatments",
            "samples",
            "replicates",
            "controls",
            "top_dose",
            "dilution_factor",
            "dilution_steps",
        ];
        quick.into_iter().find(|name| call.resolved.arguments.get(name).is_some()).map_or(Ok(()), |name| {
            let cause = format!("'{name}' is for a quick map, and the experiment settles that itself.");
            Err(Error::invalid(cause, "Leave it out, or change the experiment with define_experiment.")
                .suggesting(call.without(name)))
        })
    }

    fn quick(&self) -> Result<Quick> {
        let dilution = match (self.top_dose, self.dilution_factor, self.dilution_steps) {
            (Some(top), Some(factor), Some(steps)) => Some(Dilution { top, factor, steps: steps as usize }),
            (None, None, None) => None,
            _ => {
                return Err(Error::invalid(
                    "The dilution series is described only in part.",
                    "Give all of 'top_dose', 'dilution_factor' and 'dilution_steps'.",
                ));
            }
        };
        let (name, levels, replicates) = match self.samples {
            None => ("treatment", self.treatments.clone(), 3),
            Some(count) if self.treatments.is_empty() => {
                let width = count.to_string().len();
                ("sample", (1..=count).map(|number| format!("sample_{number:0width$}")).collect(), 1)
            }
            Some(_) => {
                return Err(Error::invalid(
                    "Both 'treatments' and 'samples' are given.",
                    "Give one. For the wells that each treatment gets, give 'replicates'.",
                ));
            }
        };
        Ok(Quick {
            name: name.into(),
            levels,
            dilution,
            replicates: self.replicates.unwrap_or(replicates),
            controls: self.controls.clone(),
            response: "response".into(),
        })
    }

    fn request(&self, experiment: &Experiment) -> Result<Request> {
        let format = Format::of(self.format as usize)?;
        let has_empty_edges = experiment.edge_wells == Some(EdgeWells::Empty);
        if self.edge_width.is_some() && !has_empty_edges {
            return Err(Error::invalid(
                "'edge_width' is given, but the outer wells are in use.",
                "Set 'edge_wells' to empty.",
            ));
        }
        if self.control_wells.is_some() && experiment.assay_controls().next().is_none() {
            return Err(Error::invalid(
                "'control_wells' is given, but there is no control other than the treatments.",
                "Name the controls, or leave it out. A control that is a treatment is replicated like the others.",
            ));
        }
        let count = |number: Option<u32>| number.map(|number| number as usize);
        Ok(Request {
            format,
            empty_rings: if has_empty_edges { count(self.edge_width).unwrap_or(1) } else { 0 },
            direction: match self.layout {
                None | Some(Layout::Random) => None,
                Some(Layout::Rows) => Some(Direction::Rows),
                Some(Layout::Columns) => Some(Direction::Columns),
            },
            control_wells: count(self.control_wells).unwrap_or(format.usual_control_wells()),
            most_plates: count(self.max_plates),
            most_per_plate: count(self.samples_per_plate),
            apart: self.plate_for_each.clone(),
            seed: self.seed.or(experiment.seed).unwrap_or(0),
        })
    }
}
