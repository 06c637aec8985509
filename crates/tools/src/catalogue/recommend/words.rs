//! Why a design was chosen, and what it will not do.

use yates_design::doe::{
    DesignType::*,
    ModelOrder,
    recommend::{Brief, Candidate, Losses, Purpose, WANTED_POWER},
};
use yates_protocol::format;

use super::Ranked;
use crate::doe::model_words;

/// Beyond this, most factors seldom matter and a quadratic is mostly waste.
const MANY_FACTORS: usize = 6;

pub fn description(Candidate { kind, recipe, built, .. }: &Candidate) -> String {
    let plots = built.design.runs.iter().filter_map(|run| run.whole_plot).max();
    let details = [
        built
            .fraction
            .as_ref()
            .and_then(|it| it.resolution)
            .map(|resolution| format!("resolution {resolution}")),
        recipe.axial.clone(),
        recipe.degree.map(|degree| format!("degree {degree}")),
        recipe.replicates.map(|copies| format::counted(copies, "replicate")),
        recipe.center_points.map(|count| format::counted(count, "centre run")),
        plots.map(|plots| format::counted(plots as usize, "whole plot")),
    ];
    [kind.words().into()].into_iter().chain(details.into_iter().flatten()).collect::<Vec<String>>().join(", ")
}

pub fn rationale(brief: &Brief, best: &Candidate, next: Option<&Ranked>) -> String {
    let (merits, design) = (&best.merits, &best.built.design);
    let nature = match best.kind {
        FullFactorial => "A full factorial tries every combination, so nothing is mixed up",
        FractionalFactorial => "A fractional factorial uses every run to measure every factor",
        PlackettBurman => "A Plackett-Burman design measures many factors independently in few runs",
        DefinitiveScreening => "A definitive screening design screens at three levels, so curves show too",
        BoxBehnken => {
            "A Box-Behnken design maps a curved response without setting every factor to an extreme at once"
        }
        CentralComposite => {
            "A central composite design adds axial and centre runs to a factorial, to map a curved response"
        }
        SimplexLattice | SimplexCentroid => "A simplex design spreads the blends evenly",
        SplitPlot => "A split plot sets the hard factors once for several runs",
        IOptimal => "An I-optimal design places the runs where they make predictions most precise",
        _ => "A D-optimal design places the runs where they say most about the effects",
    };
    let error = match merits.whole_plot_dof {
        Some(between) => {
            format!("{between} df for error between whole plots and {} within them", merits.dof - between)
        }
        None => format!("{} df for error", merits.dof),
    };
    let mut text = format!(
        "{nature}. It fits {} in {}, with {error}",
        model_words(design),
        format::counted(merits.n_runs, "run"),
    );
    text += &match brief.budget.map(|budget| budget - merits.n_runs) {
        None | Some(0) => ".".into(),
        Some(left) => format!(", and leaves {} of the budget to follow up or confirm.", format::count(left)),
    };
    if let Some(next) = next {
        let runs = format::counted(next.merits.n_runs, "run");
        text += &format!(
            " Next best is {} with {runs}, which {}.",
            next.method,
            drawback(&next.points_lost, &best.losses)
        );
    }
    text
}

fn drawback(other: &Losses, best: &Losses) -> &'static str {
    let gaps = [
        (0.5, "is about as good"),
        (other.runs - best.runs, "gains too little for its extra runs"),
        (other.power - best.power, "has less power"),
        (other.aliasing - best.aliasing, "mixes main effects up with interactions more"),
        (other.prediction - best.prediction, "predicts less well for its size"),
        (other.checks - best.checks, "has fewer checks on error or curvature"),
        (other.searched - best.searched, "gains too little to give up a balanced, standard design"),
    ];
    gaps.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or("", |(_, words)| words)
}

pub fn caveats(brief: &Brief, best: &Candidate) -> Vec<String> {
    let (merits, factors) = (&best.merits, brief.space.factors.len());
    let caveats = [
        match merits.least_power {
            None => Some("Too few runs are left over to test every term. A few more would allow that.".into()),
            Some(power) => (power < WANTED_POWER).then(|| {
                format!(
                    "Its weakest term has {} power for a coded coefficient of {} SD, so a term that is not significant may still matter.",
                    format::percent(power),
                    format::number(brief.assumed.effect_size)
                )
            }),
        },
        match merits.aliasing {
            1.0 => Some("An interaction can pass for a main effect. Confirm what you find, or add the mirror image.".into()),
            0.1.. => Some(format!(
                "A large interaction would bias the main effects, with which it correlates by up to {}.",
                format::number(merits.aliasing)
            )),
            _ => (best.built.design.outline.order == ModelOrder::Linear && factors > 1 && best.kind != FullFactorial)
                .then(|| "It is made for main effects. Telling interactions apart may take more runs.".into()),
        },
        (!merits.shows_curvature).then(|| "Some ranges are tried only at their ends, so a peak between them would be missed.".into()),
        (merits.repeats == 0).then(|| "No run is repeated, so lack of fit cannot be told from noise.".into()),
        best.kind.is_optimal().then(|| "It is made for this model and these limits, and may serve another poorly.".into()),
        (best.kind == BoxBehnken).then(|| "It has no runs at the corners, where it predicts least well.".into()),
        (!brief.hard_to_change.is_empty())
            .then(|| "Set the hard factors afresh for each whole plot, even when the next has the same settings.".into()),
        (brief.purpose == Purpose::Optimization && factors > MANY_FACTORS)
            .then(|| format!("With {factors} factors, screening first and optimising the few that matter usually takes fewer runs.")),
    ];
    caveats.into_iter().flatten().collect()
}
