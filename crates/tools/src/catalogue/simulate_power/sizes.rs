//! The power and cost of other sizes of the experiment.

use serde::Serialize;
use yates_design::simulation::{Effort, Lever, Levers, Run, Search, Size, Tally};
use yates_protocol::{
    Cell, Exposure, Figure, TableView,
    figure::{Axis, Interval, Mark},
    format,
};

use super::{Batch, Power, report::percent, simulate};
use crate::{error::Result, tool::Call};

#[derive(Default, Serialize)]
pub struct Sizes {
    /// What `n` and `n_replicates` count.
    n_counts: Option<String>,
    replicates_count: Option<String>,
    /// With the planned replicates.
    curve: Vec<Design>,
    designs: Vec<Design>,
    /// Of those that reach the target. Without costs, the smallest with the planned replicates.
    cheapest: Option<Design>,
    #[serde(skip)]
    free_units: Vec<String>,
}

#[derive(Clone, Serialize)]
struct Design {
    n: u32,
    n_replicates: Option<u32>,
    n_observations: usize,
    cost: Option<f64>,
    #[serde(flatten)]
    power: Power,
    n_simulations: u32,
    failed_fits: u32,
    is_planned: bool,
    is_available: bool,
}

fn counted_as(lever: &Lever) -> String {
    let within = lever.within.as_ref().map_or_else(String::new, |holder| format!(" in each {holder}"));
    format!(
        "{}{}{within}",
        format::plural(&lever.name),
        if lever.is_per_treatment { " per treatment" } else { "" }
    )
}

impl Sizes {
    pub fn compare(
        call: &mut Call,
        run: &Run,
        levers: &Levers,
        (term, target): (usize, f64),
        (planned, asked): (&Tally, Option<u32>),
    ) -> Result<Self> {
        let design = |size: Size, tally: &Tally| Design {
            n: size.units,
            n_replicates: levers.replicates.as_ref().map(|_| size.replicates),
            n_observations: levers.n_rows(size),
            cost: levers.cost(size),
            power: tally.power(term).into(),
            n_simulations: tally.trials,
            failed_fits: tally.failed[term],
            is_planned: size == levers.planned(),
            is_available: levers.is_available(size),
        };
        let (mut search, mut designs) =
            (Search::new(levers, target, run.alpha), vec![design(levers.planned(), planned)]);
        search.record(levers.planned(), Some(planned.power(term)));
        let (mut is_cut_short, mut spent) = (false, 0.0);
        while let round @ [_, ..] = &search.next_round()[..] {
            let (mut sizes, mut batches) = (Vec::new(), Vec::new());
            for &size in round {
                let effort = levers.allocation(size, run.truth).map(|it| Effort::of(run.truth, &it, false));
                let trials = effort.and_then(|effort| effort.for_another_size(asked, &mut spent));
                is_cut_short |= effort.is_some() && trials.is_none();
                let Some((effort, trials)) = effort.zip(trials) else {
                    search.record(size, None);
                    continue;
                };
                sizes.push(size);
                batches.push(Batch { experiment: levers.experiment(size), effort, trials });
            }
            for (size, tally) in
                sizes.into_iter().zip(simulate(call, "Trying other sizes", run, &batches, false)?)
            {
                search.record(size, Some(tally.power(term)));
                designs.extend((tally.failed[term] < tally.trials).then(|| design(size, &tally)));
            }
        }
        if is_cut_short {
            call.warn("sizes_left_out", "Some sizes would be slow to simulate, and were not tried. To try one, change the experiment.");
        }
        if !levers.is_available(levers.planned()) {
            call.warn("not_available", "The plan needs more of some unit than is available.");
        }
        designs.sort_by_key(|design| (design.n_replicates, design.n));
        let replicates = levers.replicates.as_ref().map(|lever| lever.planned);
        let enough = designs.iter().filter(|it| it.is_available && it.power.power >= target);
        let price = |it: &Design| {
            (it.cost.unwrap_or(f64::from(it.n_replicates != replicates)), it.n, it.n_replicates)
        };
        let cheapest =
            enough.min_by(|a, b| price(a).partial_cmp(&price(b)).unwrap_or(std::cmp::Ordering::Equal));
        let varied = [&levers.units].into_iter().chain(&levers.replicates);
        Ok(Self {
            n_counts: Some(counted_as(&levers.units)),
            replicates_count: levers.replicates.as_ref().map(counted_as),
            curve: designs.iter().filter(|design| design.n_replicates == replicates).cloned().collect(),
            cheapest: cheapest.cloned(),
            free_units: varied.filter(|lever| !lever.has_cost).map(|lever| lever.name.clone()).collect(),
            designs,
        })
    }

    fn in_words(&self, design: &Design) -> String {
        let units = format!("{} {}", design.n, self.n_counts.as_deref().unwrap_or_default());
        match design.n_replicates.zip(self.replicates_count.as_ref()) {
            Some((count, counted)) => format!("{units} ({counted}: {count})"),
            None => units,
        }
    }

    /// What it would take to reach the target.
    pub fn advice(&self, target: f64) -> Option<String> {
        let (target, best) =
            (percent(target), self.designs.iter().max_by(|a, b| a.power.power.total_cmp(&b.power.power))?);
        let Some(design) = &self.cheapest else {
            let best = format!("The best has {}: {}", percent(best.power.power), self.in_words(best));
            return Some(format!(
                "No size that was tried, within what is available, reaches {target}. {best}."
            ));
        };
        let (size, power) = (self.in_words(design), percent(design.power.power));
        Some(match design.cost {
            Some(cost) => format!(
                "The cheapest design that reached {target} has {size}, for a power of {power} and a cost of {}.",
                format::number(cost)
            ),
            None => format!(
                "With only the number of units changed, the smallest design that reached {target} has {size}, for a power of {power}."
            ),
        })
    }

    /// Twice the units against twice the replicates, and what is known of their costs.
    pub fn facts(&self) -> Vec<String> {
        let Some(plan) = self.designs.iter().find(|design| design.is_planned) else { return Vec::new() };
        let more_units = self.curve.iter().find(|it| it.n == 2 * plan.n);
        let more_replicates =
            self.designs.iter().find(|it| it.n == plan.n && it.n_replicates > plan.n_replicates);
        let gain = |design: &Design| {
            let cost = design
                .cost
                .zip(plan.cost)
                .map(|(cost, planned)| format!(", at an extra cost of {}", format::number(cost - planned)));
            format!(
                "With {}, the power is {}{}.",
                self.in_words(design),
                percent(design.power.power),
                cost.unwrap_or_default()
            )
        };
        let mut facts: Vec<String> = more_units.into_iter().chain(more_replicates).map(gain).collect();
        facts.extend(match plan.cost {
            None if self.replicates_count.is_some() => {
                Some("Give the units a cost, and the cheapest design is found.".into())
            }
            Some(_) if !self.free_units.is_empty() => {
                Some(format!("No cost is given for {}, so none is counted.", format::list(&self.free_units)))
            }
            _ => None,
        });
        facts
    }

    pub fn figures(&self, term: &str, target: f64) -> Vec<Figure> {
        if self.designs.len() < 2 {
            return Vec::new();
        }
        let figure = |title: String, x: &str, at: &dyn Fn(&Design) -> f64| {
            let caption = "Each point is a simulated design, with its 95% Monte Carlo interval. The dashed line is the target.";
            let mut figure = Figure::new(title, caption, Axis::linear(x), Axis::linear("Power, %"));
            figure.add(None, Mark::HorizontalRule(100.0 * target));
            for designs in self.designs.chunk_by(|a, b| a.n_replicates == b.n_replicates) {
                let name = designs[0].n_replicates.zip(self.replicates_count.as_ref());
                figure.series.extend(name.map(|(count, counted)| format!("{counted}: {count}")));
                let series = figure.series.len().checked_sub(1);
                let interval = |it: &Design| {
                    let Power { power, ci_low, ci_high } = it.power;
                    Interval {
                        at: at(it),
                        estimate: 100.0 * power,
                        low: 100.0 * ci_low,
                        high: 100.0 * ci_high,
                    }
                };
                figure.add(
                    series,
                    Mark::Line(designs.iter().map(|it| [at(it), 100.0 * it.power.power]).collect()),
                );
                figure.add(series, Mark::Intervals(designs.iter().map(interval).collect()));
            }
            Figure { exposure: Exposure::Aggregate, ..figure }
        };
        let units = format!("Number of {}", self.n_counts.as_deref().unwrap_or_default());
        let mut figures = vec![figure(format!("Power for {term}, by size"), &units, &|it| it.n.into())];
        if self.replicates_count.is_some()
            && self.designs.iter().all(|it| it.cost.is_some_and(f64::is_finite))
        {
            figures.push(figure(format!("Power for {term}, by cost"), "Cost", &|it| {
                it.cost.unwrap_or_default()
            }));
        }
        figures
    }

    pub fn table(&self) -> Option<TableView> {
        let (units, replicates) =
            (self.n_counts.as_deref()?, self.replicates_count.as_deref().unwrap_or_default());
        let row = |design: &Design| {
            let is_chosen = self
                .cheapest
                .as_ref()
                .is_some_and(|it| (it.n, it.n_replicates) == (design.n, design.n_replicates));
            let notes = [
                (design.is_planned, "as planned"),
                (is_chosen, if design.cost.is_some() { "cheapest" } else { "smallest" }),
                (!design.is_available, "not available"),
            ];
            let notes = format::list(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| note));
            let count = |count: u32| Cell::Count(count as usize);
            let sizes = [
                count(design.n),
                design.n_replicates.map_or(Cell::Empty, count),
                Cell::Count(design.n_observations),
            ];
            let rest = [Cell::number(design.cost), count(design.n_simulations), Cell::text(notes)];
            sizes.into_iter().chain(design.power.cells()).chain(rest).collect()
        };
        let (units, replicates) = (format::capitalised(units), format::capitalised(replicates));
        let columns =
            [&units, &replicates, "Observations", "Power", "95% interval", "Cost", "Trials", "Note"];
        let table = TableView::new("Other sizes", &columns, self.designs.iter().map(row)).aggregate();
        let note = "A design whose interval includes the target may fall just short of it. More trials narrow the intervals.";
        Some(crate::present::tables::without_empty_columns(table).note(note))
    }
}
