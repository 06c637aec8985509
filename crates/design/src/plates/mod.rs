//! Lays an experiment out on plates: which plate each sample goes on, and then which well.

mod area;
mod balance;
mod items;
mod model;
mod quick;
mod samples;
mod share;
mod strips;
#[cfg(test)]
mod tests;
mod wells;

pub use area::{Direction, Format};
pub use model::Confounding;
pub use quick::{Dilution, Quick};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use yates_stats::{Error, Fault, Result};
use yates_table::structure::Partition;

use self::{area::Area, samples::Samples, strips::Strips, wells::Placer};
use crate::{Allocation, Experiment, Structure, Terms};

/// The columns that a plate map adds to a sheet.
pub const PLATE: &str = "plate";
pub const WELL: &str = "well";
pub const ROW: &str = "row";
pub const COLUMN: &str = "column";
pub const CONTROL: &str = "control";
pub const STRIP: &str = "strip";

pub const MOST_PLATES: usize = 200;

#[derive(Clone, Debug)]
pub struct Request {
    pub format: Format,
    /// How many rings of outer wells stay empty.
    pub empty_rings: usize,
    /// The way that strips run for a multichannel pipette. Without it, each well is placed on its own.
    pub direction: Option<Direction>,
    /// For each assay control, on each plate.
    pub control_wells: usize,
    pub most_plates: Option<usize>,
    pub most_per_plate: Option<usize>,
    /// A unit of which no two may share a plate.
    pub apart: Option<String>,
    pub seed: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Its rows of the allocation: one, unless the well is read several times.
    Sample(Vec<u32>),
    /// By its place among [`Experiment::assay_controls`].
    Control(usize),
}

/// Plates, rows and columns are counted from zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Well {
    pub plate: usize,
    pub row: usize,
    pub column: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub struct PlateMap {
    pub allocation: Allocation,
    pub format: Format,
    pub plates: usize,
    /// Those in use, in reading order.
    pub wells: Vec<Well>,
    /// For a multichannel layout: the way that its strips run, and the strip of each row of the allocation.
    pub strips: Option<(Direction, Partition)>,
    /// The units and blocks of which no two share a plate.
    pub apart: Vec<String>,
    /// The unit whose wells are never split between plates.
    pub together: Option<String>,
    /// The experiment's, with what the layout adds, by the names of the sheet's columns.
    pub terms: Terms,
    pub confounding: Vec<Confounding>,
}

impl PlateMap {
    /// The experiment's seed decides which sample gets which treatment, and the request's where it goes.
    ///
    /// # Errors
    /// If the experiment has gaps, or does not fit on the plates allowed.
    pub fn new(experiment: &Experiment, request: &Request) -> Result<Self> {
        let (allocation, structure) = (Allocation::of(experiment)?, Structure::of(experiment)?);
        let samples = Samples::new(&structure, &allocation, request)?;
        let area = Area::new(request.format, request.empty_rings, samples.direction)?;
        let strips = Strips::new(&samples, area.length)?;
        let items = samples.items.merged(&strips.of_samples);
        let controls = experiment.assay_controls().count();
        let mut placer = Placer::new(area, &items, strips.longest(), controls, request.control_wells);
        let mut random = ChaCha8Rng::seed_from_u64(request.seed.into());
        // The allocation and the blinding codes have the first two.
        random.set_stream(2);
        let room = share::Room::new(placer.capacity()?, strips.longest(), &samples, request)?;
        let shared = share::among_plates(&items, &room, &mut random)?;

        let rows = samples.of_rows.members();
        let mut wells = Vec::new();
        for (plate, on_plate) in shared.plates.members().iter().enumerate() {
            let content = |strip: u32| {
                let members = strips.members[strip as usize].iter();
                members.map(|&sample| Content::Sample(rows[sample as usize].clone())).collect()
            };
            wells.extend(placer.place(plate, on_plate, content, &mut random));
        }
        wells.sort_by_key(|well| (well.plate, well.row, well.column));

        let strip_of_rows = items::at(&strips.of_samples, samples.of_rows.codes());
        let plate_of_rows =
            items::at(&items::at(&shared.plates, strips.of_samples.codes()), samples.of_rows.codes());
        let mut map = Self {
            terms: Terms::default(),
            format: request.format,
            allocation,
            plates: shared.plates.groups(),
            wells,
            strips: samples.direction.map(|direction| (direction, strip_of_rows)),
            apart: samples.apart,
            together: shared.together,
            confounding: Vec::new(),
        };
        map.terms = model::terms(&map, &plate_of_rows, &samples.of_rows);
        map.confounding = model::confounding(&map, &plate_of_rows, &samples.of_rows, strips.series);
        Ok(map)
    }

    /// How many wells of each plate hold samples.
    pub fn samples_per_plate(&self) -> Vec<usize> {
        let mut counts = vec![0; self.plates];
        for well in self.wells.iter().filter(|well| matches!(well.content, Content::Sample(_))) {
            counts[well.plate] += 1;
        }
        counts
    }
}

/// Whether the sheet's column of positions takes the place of a unit or block with this name.
pub fn is_position(name: &str) -> bool {
    [PLATE, WELL, ROW, COLUMN].iter().any(|own| crate::experiment::same_name(own, name))
}

fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> Error {
    Fault::InvalidArgument.error(cause, fix)
}
