//! Which plate each strip goes on.

use rand_chacha::ChaCha8Rng;
use yates_protocol::format;
use yates_stats::{Error, Fault, Result};
use yates_table::structure::Partition;

use super::{
    MOST_PLATES, Request,
    balance::{Tally, improve, in_runs},
    invalid,
    items::{Grouping, Items, at, numbered},
    samples::Samples,
};

/// What the plates can hold.
pub(super) struct Room<'s> {
    strips: usize,
    strip_length: usize,
    most_plates: Option<usize>,
    samples: &'s Samples,
}

pub(super) struct Shared {
    pub plates: Partition,
    pub together: Option<String>,
}

impl<'s> Room<'s> {
    pub fn new(strips: usize, strip_length: usize, samples: &'s Samples, request: &Request) -> Result<Self> {
        let strips = request.most_per_plate.map_or(strips, |most| strips.min(most / strip_length));
        if strips == 0 {
            return Err(invalid(
                format!("A strip has {strip_length} wells, which is more than a plate may hold."),
                "Raise 'samples_per_plate'.",
            ));
        }
        Ok(Self { strips, strip_length, most_plates: request.most_plates, samples })
    }

    /// How many plates each session gets, if bundles of strips stay whole.
    fn plates(&self, sessions: &Partition, bundles: &Partition) -> Result<Vec<usize>> {
        let largest = bundles.sizes().into_iter().max().unwrap_or(1);
        let counts = at(sessions, &bundles.first_rows()).sizes();
        let (Some(each), Samples { declared_plate, stated_plates, .. }) =
            (Some(self.strips / largest).filter(|&each| each > 0), self.samples)
        else {
            return Err(self.too_many(usize::MAX, MOST_PLATES));
        };
        let least = stated_plates.map_or(1, |stated| stated / sessions.groups());
        let plates: Vec<usize> =
            counts.iter().map(|&count| count.div_ceil(each).max(least.min(count))).collect();
        let total: usize = plates.iter().sum();
        if let (Some(name), true) = (declared_plate, total > sessions.groups()) {
            let wells = self.samples.items.sessions.sizes().into_iter().max().unwrap_or(0);
            return Err(invalid(
                format!(
                    "Each {name} of the experiment has {wells} samples, and a plate has room for {}.",
                    self.wells()
                ),
                "Use a larger format, the outer wells or fewer control wells, or describe more plates.",
            ));
        }
        let most = self.most_plates.into_iter().chain(*stated_plates).fold(MOST_PLATES, usize::min);
        if total > most { Err(self.too_many(total, most)) } else { Ok(plates) }
    }

    fn wells(&self) -> usize {
        self.strips * self.strip_length
    }

    fn too_many(&self, needed: usize, most: usize) -> Error {
        let apart = match &self.samples.apart[..] {
            [] => String::new(),
            names => format!(" and plates of its own for each {}", format::list(names)),
        };
        let cause = format!(
            "There are too many samples: {} need {}, with room for {} on each{apart}, and the limit is {most}.",
            format::count(self.samples.items.len()),
            format::counted(needed, "plate"),
            self.wells(),
        );
        let fix = "a larger format, the outer wells, or fewer replicates or control wells.";
        if most == MOST_PLATES {
            Fault::LimitExceeded.error(cause, format!("Use {fix}"))
        } else {
            invalid(cause, format!("Allow {needed} plates, or use {fix}"))
        }
    }
}

/// Keeps the largest unit whole that can be, unless splitting it links more treatments across plates.
pub(super) fn among_plates(items: &Items, room: &Room, random: &mut ChaCha8Rng) -> Result<Shared> {
    let singly = numbered(0..items.len());
    let counts = room.plates(&items.sessions, &singly)?;
    let loosest = deal(items, &items.sessions, &singly, &counts, random);
    let islands =
        |plates: &Partition| items.treatments.iter().map(|it| it.of.linked_sets(plates)).sum::<usize>();
    let fewest_islands = islands(&loosest);
    let mut attempt = |sessions: &Partition, unit: Option<&Grouping>| {
        let bundles = unit.map_or_else(|| singly.clone(), |unit| sessions.cross(&unit.of));
        let plates = deal(items, sessions, &bundles, &room.plates(sessions, &bundles).ok()?, random);
        let together = unit.filter(|unit| unit.of.nests_in(&plates)).map(|unit| unit.name.clone());
        (islands(&plates) <= fewest_islands).then_some(Shared { plates, together })
    };
    let units: Vec<&Grouping> =
        items.units.iter().filter(|unit| !items.sessions.nests_in(&unit.of)).collect();
    let found = (0..=units.len()).find_map(|depth| {
        let unit = units.get(depth).copied();
        // A donor that is too large for one plate gets plates of its own, if there are enough.
        let outer =
            units[..depth].iter().filter(|outer| outer.of.sizes().iter().all(|&size| size > room.strips));
        let apart = outer.fold(items.sessions.clone(), |sessions, outer| sessions.cross(&outer.of));
        let with_own_plates =
            (apart.groups() > items.sessions.groups()).then(|| attempt(&apart, unit)).flatten();
        with_own_plates.or_else(|| attempt(&items.sessions, Some(unit?)))
    });
    Ok(found.unwrap_or(Shared { plates: loosest, together: None }))
}

/// Like cards, one treatment after another, so that each plate of a session gets its share of each.
fn deal(
    items: &Items,
    sessions: &Partition,
    bundles: &Partition,
    counts: &[usize],
    random: &mut ChaCha8Rng,
) -> Partition {
    let merged = items.merged(bundles);
    let combinations = merged.combinations();
    let (mut plate_of, mut first) = (vec![0; bundles.groups()], 0);
    for (members, &count) in at(sessions, &bundles.first_rows()).members().iter().zip(counts) {
        let alike = at(&combinations, members);
        let mut order = in_runs(&alike, random);
        if count > 1 {
            let plates = numbered((0..members.len()).map(|slot| slot % count));
            let margins = merged.margins().map(|margin| Tally::of(&at(margin, members), &plates));
            let mut tallies: Vec<Tally> = [Tally::of(&alike, &plates)].into_iter().chain(margins).collect();
            improve(&mut order, &mut tallies, 1, random);
        }
        for (slot, item) in order.into_iter().enumerate() {
            plate_of[members[item] as usize] = first + slot % count;
        }
        first += count;
    }
    numbered(bundles.codes().iter().map(|&bundle| plate_of[bundle as usize]))
}
