//! Randomisation keeps the balance that the design promises.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use yates_design::{Allocation, Experiment};

fn allocate(units: Value, levels: usize, unit: &str, blocks: Value, seed: u32) -> Allocation {
    let levels: Vec<String> = (0..levels).map(|level| format!("t{level}")).collect();
    let treatments = json!([{"name": "A", "levels": levels, "applied_to": unit}]);
    let description = json!({"units": units, "treatments": treatments, "blocks": blocks, "seed": seed});
    Allocation::of(&serde_json::from_value::<Experiment>(description).unwrap().checked().unwrap()).unwrap()
}

fn codes<'a>(allocation: &'a Allocation, name: &str) -> &'a [u32] {
    &allocation.variable(name).unwrap().codes
}

/// The fewest and most rows in any combination of two variables.
fn spread(allocation: &Allocation, first: &str, second: &str) -> (usize, usize) {
    let width = allocation.variable(second).unwrap().levels.len();
    let mut counts = vec![0; allocation.variable(first).unwrap().levels.len() * width];
    codes(allocation, first)
        .iter()
        .zip(codes(allocation, second))
        .for_each(|(&a, &b)| counts[a as usize * width + b as usize] += 1);
    (*counts.iter().min().unwrap(), *counts.iter().max().unwrap())
}

#[test]
fn blocks_of_any_size_share_the_treatments_evenly() {
    for (levels, blocks, size) in
        (2..8).flat_map(|a| (1..7).flat_map(move |b| (1..10).map(move |c| (a, b, c))))
    {
        let units =
            json!([{"name": "block", "count": blocks}, {"name": "plot", "within": ["block"], "count": size}]);
        let allocation = allocate(units, levels, "plot", json!([]), size);
        let (fewest, most) = spread(&allocation, "block", "A");
        let totals: Vec<usize> = (0..levels as u32)
            .map(|level| codes(&allocation, "A").iter().filter(|&&it| it == level).count())
            .collect();
        assert!(
            most - fewest <= 1 && totals.iter().max().unwrap() - totals.iter().min().unwrap() <= 1,
            "{levels} {blocks} {size}"
        );
    }
}

#[test]
fn each_unit_is_as_likely_to_get_each_treatment() {
    let mut counts = [[0i32; 3]; 6];
    for seed in 0..900 {
        let allocation = allocate(json!([{"name": "mouse", "count": 6}]), 3, "mouse", json!([]), seed);
        codes(&allocation, "A")
            .iter()
            .enumerate()
            .for_each(|(mouse, &level)| counts[mouse][level as usize] += 1);
    }
    // Four binomial SDs of 14.1.
    assert!(counts.iter().flatten().all(|count| (count - 300).abs() < 57), "{counts:?}");
}

#[test]
fn seven_treatments_in_blocks_of_three_meet_once_each() {
    for seed in 0..10 {
        let units = json!([{"name": "block", "count": 7}, {"name": "plot", "within": ["block"], "count": 3}]);
        let allocation = allocate(units, 7, "plot", json!([]), seed);
        let pairs = codes(&allocation, "A").chunks(3).flat_map(|block| {
            [(0, 1), (0, 2), (1, 2)].map(|(a, b)| (block[a].min(block[b]), block[a].max(block[b])))
        });
        assert_eq!(pairs.collect::<std::collections::BTreeSet<_>>().len(), 21, "seed {seed}");
    }
}

#[test]
fn a_latin_square_has_each_treatment_once_in_each_row_and_column() {
    for size in 2..9 {
        let units = json!([{"name": "row", "count": size}, {"name": "column", "count": size}, {"name": "plot", "within": ["row", "column"]}]);
        let allocation = allocate(units, size, "plot", json!([]), 3);
        assert_eq!([spread(&allocation, "row", "A"), spread(&allocation, "column", "A")], [(1, 1); 2]);
    }
}

#[test]
fn in_a_crossover_each_treatment_follows_each_other_equally_often() {
    for levels in 2..7 {
        let units = json!([{"name": "cow", "count": 2 * levels}, {"name": "period", "within": ["cow"]}]);
        let allocation = allocate(units, levels, "period", json!([]), 5);
        let mut successions = BTreeMap::new();
        for pair in codes(&allocation, "A").chunks(levels).flat_map(|cow| cow.windows(2)) {
            *successions.entry((pair[0], pair[1])).or_insert(0) += 1;
        }
        assert_eq!(successions.into_values().collect::<Vec<_>>(), vec![2; levels * (levels - 1)]);
        assert_eq!(spread(&allocation, "period", "A"), (2, 2));
    }
}

#[test]
fn days_and_operators_are_balanced_against_the_treatments_and_each_other() {
    for seed in 0..20 {
        let blocks = json!([{"name": "day", "count": 3, "arrangement": "balanced"}, {"name": "operator", "count": 3, "arrangement": "balanced"}]);
        let allocation = allocate(json!([{"name": "mouse", "per_treatment": 6}]), 3, "mouse", blocks, seed);
        assert_eq!([spread(&allocation, "day", "A"), spread(&allocation, "operator", "A")], [(2, 2); 2]);
        assert_eq!(spread(&allocation, "day", "operator"), (2, 2));
    }
}

#[test]
fn within_a_day_the_order_of_work_is_not_that_of_the_treatments() {
    let blocks = json!([{"name": "day", "count": 2, "arrangement": "balanced"}]);
    let allocation = allocate(json!([{"name": "mouse", "per_treatment": 20}]), 2, "mouse", blocks, 0);
    assert!(codes(&allocation, "day").is_sorted());
    assert!(codes(&allocation, "A").windows(2).filter(|pair| pair[0] != pair[1]).count() > 10);
}

#[test]
fn two_balanced_blocks_make_a_latin_square() {
    for size in 2..8 {
        let blocks =
            ["row", "column"].map(|name| json!({"name": name, "count": size, "arrangement": "balanced"}));
        let allocation =
            allocate(json!([{"name": "plot", "per_treatment": size}]), size, "plot", json!(blocks), 1);
        assert_eq!(
            [("row", "column"), ("row", "A"), ("column", "A")].map(|(a, b)| spread(&allocation, a, b)),
            [(1, 1); 3]
        );
    }
}
