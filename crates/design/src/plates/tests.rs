use std::collections::BTreeSet;

use rand::Rng;

use super::*;

fn spread(counts: impl Iterator<Item = usize> + Clone) -> usize {
    counts.clone().max().unwrap_or(0) - counts.min().unwrap_or(0)
}

fn request(wells: usize, seed: u32) -> Request {
    Request {
        format: Format::of(wells).unwrap(),
        empty_rings: 0,
        direction: None,
        control_wells: 1,
        most_plates: None,
        most_per_plate: None,
        apart: None,
        seed,
    }
}

fn quick(treatments: usize, doses: usize, replicates: usize, controls: usize) -> Experiment {
    let names = |prefix: &str, count: usize| (0..count).map(|number| format!("{prefix}{number}")).collect();
    let quick = Quick {
        name: "drug".into(),
        levels: names("t", treatments),
        dilution: (doses > 1).then_some(Dilution { top: 100.0, factor: 2.0, steps: doses }),
        replicates: replicates as u32,
        controls: names("c", controls),
        response: "y".into(),
    };
    quick.experiment().unwrap()
}

/// Of every format, with up to about three plates' worth of samples.
fn cases(count: u32, direction: Option<Direction>) -> impl Iterator<Item = (Experiment, Request)> {
    (0..count).map(move |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed.into());
        let wells = if seed == 0 { 1536 } else { [6, 12, 24, 48, 96, 96, 384][seed as usize % 7] };
        let mut request = Request { direction, ..request(wells, seed) };
        request.empty_rings = random.random_range(0..=usize::from(wells >= 48));
        request.control_wells = random.random_range(1..=request.format.usual_control_wells());
        let (treatments, doses) = (random.random_range(2..=wells.min(30)), random.random_range(1..=2));
        let replicates = random.random_range(1..=(3 * wells).div_ceil(treatments * doses));
        (quick(treatments, doses, replicates, random.random_range(0..=2)), request)
    })
}

/// A number for each well's combination of treatments, or its control.
fn kinds(map: &PlateMap) -> Vec<usize> {
    let combinations = map.allocation.partition(&map.terms.factors);
    let kind = |well: &Well| match &well.content {
        Content::Sample(rows) => combinations.codes()[rows[0] as usize] as usize,
        Content::Control(index) => combinations.groups() + index,
    };
    map.wells.iter().map(kind).collect()
}

/// The most by which one kind's counts differ among the places that these wells use.
fn imbalance(wells: &[(&Well, usize)], place: fn(&Well) -> usize) -> usize {
    let places: BTreeSet<usize> = wells.iter().map(|(well, _)| place(well)).collect();
    let mut counts = std::collections::BTreeMap::<usize, [usize; MOST_PLATES]>::new();
    for (well, kind) in wells {
        counts.entry(*kind).or_insert([0; MOST_PLATES])[place(well)] += 1;
    }
    counts.values().map(|counts| spread(places.iter().map(|&place| counts[place]))).max().unwrap()
}

#[test]
fn every_sample_is_in_one_usable_well_and_every_plate_has_its_controls() {
    for direction in [None, Some(Direction::Rows), Some(Direction::Columns)] {
        for (experiment, request) in cases(70, direction) {
            let map = match PlateMap::new(&experiment, &request) {
                // Two strips of controls can fill the smallest plates.
                Err(error) if direction.is_some() && request.format.wells() == 6 => {
                    assert!(format!("{error:?}").contains("no room for samples"), "{error:?}");
                    continue;
                }
                map => map.unwrap(),
            };
            let (mut placed, mut controls) =
                (Vec::new(), vec![vec![0; experiment.controls.len()]; map.plates]);
            let (Format { rows, columns }, margin) = (request.format, request.empty_rings);
            for well in &map.wells {
                assert!(
                    (margin..rows - margin).contains(&well.row)
                        && (margin..columns - margin).contains(&well.column)
                );
                match &well.content {
                    Content::Sample(rows) => placed.extend(rows.iter().map(|&row| row as usize)),
                    Content::Control(index) => controls[well.plate][*index] += 1,
                }
            }
            placed.sort_unstable();
            assert!(placed.into_iter().eq(0..map.allocation.n_rows()), "{request:?}");
            assert!(
                map.wells.is_sorted_by(|a, b| (a.plate, a.row, a.column) < (b.plate, b.row, b.column)),
                "{request:?}"
            );
            assert!(controls.iter().flatten().all(|&count| count == request.control_wells), "{request:?}");
        }
    }
}

#[test]
fn treatments_and_controls_are_balanced_over_plates_rows_and_columns() {
    for (experiment, request) in cases(210, None) {
        let map = PlateMap::new(&experiment, &request).unwrap();
        let wells: Vec<(&Well, usize)> = map.wells.iter().zip(kinds(&map)).collect();
        let (Format { rows, columns }, margin) = (request.format, 2 * request.empty_rings);
        let room = (rows - margin) * (columns - margin) - experiment.controls.len() * request.control_wells;
        assert_eq!(map.plates, map.allocation.n_rows().div_ceil(room), "{request:?}");
        assert!(spread(map.samples_per_plate().into_iter()) <= 1, "{request:?}");
        assert!(imbalance(&wells, |well| well.plate) <= 1, "{request:?}");
        for plate in wells.chunk_by(|a, b| a.0.plate == b.0.plate) {
            assert!(imbalance(plate, |well| well.row) <= 1, "{request:?}");
            assert!(imbalance(plate, |well| well.column) <= 2, "{request:?}");
        }
    }
}

#[test]
fn the_seed_decides_the_map() {
    let wells = |seed| PlateMap::new(&quick(6, 1, 20, 2), &request(96, seed)).unwrap().wells;
    assert_eq!(wells(1), wells(1));
    assert_ne!(wells(1), wells(2));
}

#[test]
fn no_treatment_is_favoured_for_a_well() {
    let (experiment, mut in_corner) = (quick(3, 1, 2, 0), [0usize; 3]);
    for seed in 0..600 {
        let map = PlateMap::new(&experiment, &request(6, seed)).unwrap();
        in_corner[kinds(&map)[0]] += 1;
    }
    // Four standard deviations of a binomial count.
    assert!(in_corner.iter().all(|count| count.abs_diff(200) < 46), "{in_corner:?}");
}

#[test]
fn an_unreplicated_factorial_confounds_neither_factor_with_plates() {
    for seed in 0..10 {
        let map = PlateMap::new(&quick(60, 2, 1, 0), &request(96, seed)).unwrap();
        assert_eq!((map.plates, map.confounding), (2, Vec::new()));
    }
}

#[test]
fn a_treatment_with_one_well_a_plate_changes_row_from_plate_to_plate() {
    for seed in 0..20 {
        let map = PlateMap::new(&quick(6, 1, 2, 0), &request(6, seed)).unwrap();
        let wells: Vec<(&Well, usize)> = map.wells.iter().zip(kinds(&map)).collect();
        assert_eq!(imbalance(&wells, |well| well.row), 0);
    }
}
