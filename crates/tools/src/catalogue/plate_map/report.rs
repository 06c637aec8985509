use std::sync::Arc;

use yates_design::{
    Experiment,
    plates::{Confounding, PLATE, PlateMap, STRIP},
};
use yates_protocol::{Block, MethodNote, format};

use super::{Output, figure};
use crate::{
    dataset::Dataset,
    error::Result,
    present::methods,
    tool::{Call, Reading, Report},
};

pub fn warn(call: &mut Call, experiment: &Experiment, map: &PlateMap, blind: bool) {
    for confounding in &map.confounding {
        match confounding {
            Confounding::Plate(name) => {
                let bridge = match experiment.assay_controls().next() {
                    Some(_) => "Compare plates through the controls, which are on every one",
                    None => "Put a control on every plate",
                };
                let cure = match &map.apart[..] {
                    [] => "add replicates, or use a larger format".into(),
                    apart => format!("give each {} every {name}", format::list(apart)),
                };
                call.warn(
                    "treatment_confounded_with_plate",
                    format!("Some levels of {name} never share a plate, so a difference between plates would look like one of {name}. {bridge}, or {cure}."),
                );
            }
            Confounding::Strip(names, direction) => call.warn(
                "treatment_confounded_with_position",
                format!(
                    "Each {} has a single strip of wells in one {}, so a slip of the pipette or a gradient would look like its effect. Add replicates until each has several strips, or use the random layout.",
                    format::list(names),
                    direction.words()[0]
                ),
            ),
            Confounding::Series(name, direction) => call.warn(
                "dose_confounded_with_position",
                format!(
                    "{name} falls in order from {0} to {0}, so a gradient across the plate would bend every curve. Empty edges lessen that, and the random layout avoids it.",
                    direction.words()[1]
                ),
            ),
        }
    }
    if blind && map.strips.is_some() {
        call.warn(
            "blinding_incomplete",
            "The strips show which wells are treated alike, and the order of any doses. Only the random layout hides that.",
        );
    }
}

impl Output {
    fn layout_facts(&self) -> Vec<String> {
        let map = &self.map;
        let mut facts = vec![match &map.strips {
            Some((direction, _)) => {
                format!(
                    "Strips of wells run along the {}s for a multichannel pipette, and are placed at random.",
                    direction.words()[0]
                )
            }
            None => {
                "Wells are placed at random, with each treatment spread over the rows and columns in use."
                    .into()
            }
        }];
        let apart: Vec<&String> = map.apart.iter().filter(|name| !name.eq_ignore_ascii_case(PLATE)).collect();
        facts.extend(
            (!apart.is_empty()).then(|| format!("Each {} has plates of its own.", format::list(apart))),
        );
        facts.extend(map.together.iter().map(|unit| {
            format!("The wells of each {unit} are on one plate. If each is run on its own day, give {unit} as 'plate_for_each'.")
        }));
        let controls: Vec<&String> = self.experiment.assay_controls().map(|control| &control.name).collect();
        facts.extend((!controls.is_empty()).then(|| {
            format!(
                "Every plate has {} {}of {}. Controls check the assay, and are left out of the planned analysis. To test against one, list it among the treatments.",
                format::counted(self.request.control_wells, "well"),
                if controls.len() > 1 { "each " } else { "" },
                format::list(&controls),
            )
        }));
        facts.extend(
            (self.request.empty_rings > 0)
                .then(|| "The outer wells hold no sample. Fill them with medium or buffer.".into()),
        );
        facts
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let counts = &self.samples_per_plate;
        let (fewest, most) = (counts.iter().min().unwrap_or(&0), counts.iter().max().unwrap_or(&0));
        let each = match self.plates {
            1 => String::new(),
            _ if fewest == most => format!(" ({} on each)", format::count(*most)),
            _ => format!(" ({} to {} on each)", format::count(*fewest), format::count(*most)),
        };
        let mut facts = self.layout_facts();
        let terms = &self.map.terms;
        if terms.strata.iter().any(|columns| columns == &[STRIP]) {
            facts.push("The wells of a strip are pipetted together, so the analysis counts strips, and not wells, as replicates.".into());
        }
        facts.push(format!("The planned model is ~ {}.", terms.code()));
        facts.extend(self.labels.is_blind().then(|| {
            "The figure, the grid and the sheet show codes only. The analysis decodes them.".into()
        }));
        Ok(Reading {
            summary: format!(
                "{} of samples on {} of {} wells{each}, arranged with seed {}. Table {} is the sheet to fill in.",
                format::counted(counts.iter().sum(), "well"),
                format::counted(self.plates, "plate"),
                self.format,
                self.seed,
                self.sheet.data_id
            ),
            facts,
            next_steps: vec!["Save the sheet. Afterwards, load it filled in, or together with the plate reader's file, and analyse it.".into()],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let plates = figure::plates(&self.map, &self.labels, self.request.format);
        let tables = [figure::grid(&self.map, &self.labels, self.request.format)]
            .into_iter()
            .chain(self.sheet.key_table());
        Ok(plates.into_iter().map(Block::Plate).chain(tables.map(Block::Table)).collect())
    }

    fn r_code(&self) -> Option<String> {
        None
    }

    fn methods(&self) -> Vec<MethodNote> {
        let placed = if self.map.strips.is_some() { "Strips of wells" } else { "Samples" };
        let text = format!(
            "{placed} were placed on {}-well plates by constrained randomisation, balanced over plates, rows and columns (ChaCha8, seed {})",
            self.format, self.seed
        );
        vec![methods::method(text, &[])]
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Some(&self.experiment)
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Some(&self.sheet.data)
    }
}
