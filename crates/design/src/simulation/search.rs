//! The search for the fewest units that give enough power.

use yates_stats::distributions::normal;

use super::{Levers, Share, Size};

const MOST_ROUNDS: usize = 6;
/// The search goes no further than this many times the plan's units.
const MOST_GROWTH: u32 = 50;

/// For each number of replicates, closes in on the fewest units that reach the target.
pub struct Search<'l> {
    levers: &'l Levers<'l>,
    target: f64,
    alpha: f64,
    /// With the power, unless the size could not be tried.
    tried: Vec<(Size, Option<f64>)>,
    rounds: usize,
}

impl<'l> Search<'l> {
    pub fn new(levers: &'l Levers<'l>, target: f64, alpha: f64) -> Self {
        Self { levers, target, alpha, tried: Vec::new(), rounds: 0 }
    }

    pub fn record(&mut self, size: Size, power: Option<Share>) {
        self.tried.push((size, power.map(|power| power.estimate)));
    }

    /// The sizes to try next. Empty when the search is over.
    pub fn next_round(&mut self) -> Vec<Size> {
        let planned = self.levers.planned();
        let mut series = vec![planned.replicates];
        if self.levers.replicates.is_some() {
            series.extend([1, planned.replicates.div_ceil(2), 2 * planned.replicates.max(2)]);
            series.extend((planned.replicates == 1).then_some(2));
        }
        let mut sizes = Vec::new();
        for replicates in series {
            let (least, most) = (self.rounded(2.0), self.most_units(replicates));
            let factors: &[f64] = if replicates == planned.replicates { &[0.5, 1.5, 2.0] } else { &[1.0] };
            let units: Vec<u32> = match self.rounds {
                0 => factors.iter().map(|factor| self.rounded(factor * f64::from(planned.units))).collect(),
                1..MOST_ROUNDS => self.next_units(replicates).into_iter().collect(),
                _ => Vec::new(),
            };
            let within = units.into_iter().filter(|_| least <= most).map(|units| units.clamp(least, most));
            sizes.extend(within.map(|units| Size { units, replicates }));
        }
        self.rounds += 1;
        sizes.sort();
        sizes.dedup();
        sizes.retain(|size| self.tried.iter().all(|(tried, _)| tried != size));
        sizes
    }

    fn rounded(&self, units: f64) -> u32 {
        let step = self.levers.units.step;
        ((units / f64::from(step)).ceil() as u32).saturating_mul(step)
    }

    fn most_units(&self, replicates: u32) -> u32 {
        let step = self.levers.units.step;
        let (mut possible, mut too_many) = (0, self.levers.units.planned * MOST_GROWTH / step + 1);
        while too_many - possible > 1 {
            let middle = possible.midpoint(too_many);
            let is_available = self.levers.is_available(Size { units: middle * step, replicates });
            *(if is_available { &mut possible } else { &mut too_many }) = middle;
        }
        possible * step
    }

    /// The normal deviate of the power grows about as the root of n.
    fn next_units(&self, replicates: u32) -> Option<u32> {
        let series = || self.tried.iter().filter(|(size, _)| size.replicates == replicates);
        let powers = || series().filter_map(|&(size, power)| Some((size.units, power?)));
        let enough = powers().filter(|&(_, power)| power >= self.target).min_by_key(|&(units, _)| units);
        let is_below = |&(units, _): &(u32, f64)| enough.is_none_or(|(enough, _)| units < enough);
        let too_few = powers().filter(is_below).max_by_key(|&(units, _)| units);
        let signal = |power: f64| {
            normal::quantile(power.clamp(self.alpha, 0.999)) - normal::quantile(self.alpha / 2.0)
        };
        let (root, wanted) = (|units: u32| f64::from(units).sqrt(), signal(self.target));
        let step = self.levers.units.step;
        let scaled =
            |(units, power): (u32, f64)| self.rounded((root(units) * wanted / signal(power)).powi(2));
        match (too_few, enough) {
            (Some((low, _)), Some((high, _))) if high - low <= step.max(high / 20) => None,
            (Some((low, below)), Some((high, above))) => {
                let share = (wanted - signal(below)) / (signal(above) - signal(below)).max(1e-9);
                let guess = self.rounded((root(low) + share * (root(high) - root(low))).powi(2));
                Some(guess.min(high - step).max(low + step))
            }
            (Some(last), None) => {
                let next = scaled(last).clamp(self.rounded(1.1 * f64::from(last.0)), 8 * last.0 + step);
                // Stay short of a size that proved too slow.
                let refused = series().filter(|(size, power)| power.is_none() && size.units > last.0);
                let limit = refused.map(|(size, _)| self.rounded(f64::from(size.units + last.0) / 2.0)).min();
                Some(limit.map_or(next, |limit| next.min(limit)))
            }
            (None, Some(first)) => Some(scaled(first).min(first.0.saturating_sub(step))),
            (None, None) => None,
        }
    }
}
