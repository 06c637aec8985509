//! Sideways offsets that keep the points of one category from hiding each other.

/// More points than this are scattered within the outline of their density.
const LARGEST_SWARM: usize = 60;

/// Offsets within `±reach` for points at the rising pixel positions `places`.
pub fn offsets(places: &[f64], diameter: f64, reach: f64) -> Vec<f64> {
    let offsets =
        if places.len() <= LARGEST_SWARM { swarm(places, diameter) } else { scatter(places, diameter) };
    let widest = offsets.iter().fold(reach, |widest, offset| offset.abs().max(widest));
    offsets.iter().map(|offset| offset * reach / widest).collect()
}

/// Puts each point as near the centre as it can be without touching an earlier one.
fn swarm(places: &[f64], diameter: f64) -> Vec<f64> {
    let mut offsets: Vec<f64> = Vec::new();
    for place in places {
        let near = places.iter().zip(&offsets).filter(|(other, _)| place - *other < diameter);
        let blocked: Vec<(f64, f64)> = near
            .map(|(other, &offset)| (offset, (diameter.powi(2) - (place - other).powi(2)).sqrt()))
            .collect();
        let edges = blocked.iter().flat_map(|(centre, half)| [centre + half, centre - half]);
        let is_free =
            |offset: &f64| blocked.iter().all(|(centre, half)| (offset - centre).abs() >= half - 1e-6);
        let nearest = edges.chain([0.0]).filter(is_free).min_by(|a, b| a.abs().total_cmp(&b.abs()));
        offsets.push(nearest.unwrap_or(0.0));
    }
    offsets
}

fn scatter(places: &[f64], diameter: f64) -> Vec<f64> {
    let window = 2.5 * diameter;
    let offset = |(rank, &place): (u32, &f64)| {
        let neighbours = places.partition_point(|&other| other <= place + window)
            - places.partition_point(|&other| other < place - window);
        // Reversing the bits of the rank spreads neighbours evenly, and the same way every time.
        let even = f64::from(rank.reverse_bits()) / f64::from(u32::MAX) * 2.0 - 1.0;
        even * (neighbours - 1) as f64 * diameter / 3.0
    };
    (1..).zip(places).map(offset).collect()
}

#[cfg(test)]
mod tests {
    use super::offsets;

    #[test]
    fn a_small_swarm_has_no_overlaps_and_leaves_a_lone_point_in_the_centre() {
        let places = [0.0, 0.0, 0.0, 1.0, 4.0, 5.0, 50.0];
        let spread = offsets(&places, 6.0, 40.0);
        for a in 0..places.len() {
            assert!((0..a).all(|b| (places[a] - places[b]).hypot(spread[a] - spread[b]) > 5.99));
        }
        assert_eq!(spread[6], 0.0);
    }

    #[test]
    fn a_crowd_fills_its_reach_and_stays_inside_it() {
        for count in [50, 3000] {
            let widest = offsets(&vec![7.0; count], 6.0, 40.0).into_iter().map(f64::abs).fold(0.0, f64::max);
            assert!((widest - 40.0).abs() < 1e-9);
        }
    }
}
