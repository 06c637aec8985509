//! The runs of wells that a multichannel pipette fills together. Without one, each well is a strip.

use yates_stats::Result;
use yates_table::structure::Partition;

use super::{
    invalid,
    items::{crossed, numbered},
    samples::Samples,
};

pub(super) struct Strips {
    pub of_samples: Partition,
    /// Each strip's samples, in their order along it.
    pub members: Vec<Vec<u32>>,
    /// The treatment whose doses fall along each strip.
    pub series: Option<String>,
}

impl Strips {
    pub fn new(samples: &Samples, room: usize) -> Result<Self> {
        let items = &samples.items;
        if samples.direction.is_none() {
            return Ok(Self::of(numbered(0..items.len()), None));
        }
        let units = crossed(items.sessions.clone(), &items.units);
        let alike_but = |name: Option<&String>| {
            crossed(units.clone(), items.treatments.iter().filter(|it| Some(&it.name) != name))
        };
        let alike = alike_but(None);
        let series = samples.doses.iter().find(|(name, _)| alike_but(Some(name)).groups() < alike.groups());
        let declared = items.units.iter().find(|unit| Some(&unit.name) == samples.declared_line.as_ref());
        let (groups, sizes) = (alike.codes(), alike.sizes());
        let mut seen = vec![0; alike.groups()];
        let replicates = groups.iter().map(|&group| {
            seen[group as usize] += 1;
            (seen[group as usize] - 1, sizes[group as usize])
        });
        let of_samples = match (declared, series) {
            (Some(line), _) => items.sessions.cross(&line.of),
            (None, Some((name, _))) => {
                alike_but(Some(name)).cross(&numbered(replicates.map(|(rank, _)| rank)))
            }
            (None, None) => alike.cross(&numbered(replicates.map(|(rank, size)| rank % size.div_ceil(room)))),
        };
        let strips = Self::of(of_samples, series.filter(|_| declared.is_none()));
        if strips.longest() > room {
            return Err(invalid(
                format!(
                    "A strip needs {} wells in a line, and the plate has room for {room}.",
                    strips.longest()
                ),
                "Run the strips the other way, use the outer wells or a larger format, or use the random layout.",
            ));
        }
        Ok(strips)
    }

    fn of(of_samples: Partition, series: Option<&(String, Vec<f64>)>) -> Self {
        let mut members = of_samples.members();
        if let Some((_, doses)) = series {
            for strip in &mut members {
                strip.sort_by(|&a, &b| doses[b as usize].total_cmp(&doses[a as usize]));
            }
        }
        Self { of_samples, members, series: series.map(|(name, _)| name.clone()) }
    }

    pub fn longest(&self) -> usize {
        self.members.iter().map(Vec::len).max().unwrap_or(1)
    }
}
