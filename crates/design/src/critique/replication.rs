//! Whether each treatment is truly replicated, and can be told from everything else.

use yates_protocol::format::{capitalised, counted, plural};

use super::{Finding, Review, Severity::*};
use crate::experiment::{AnalysisMethod, Arrangement, Nuisance, TreatmentKind, UnitKind};

/// Below this, the t value for 95% is over 2.5 and climbs fast.
const FEW_DF: usize = 6;
/// Mead's rule of thumb.
const ENOUGH_DF: usize = 10;

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    let treatments = 0..review.experiment.treatments.len();
    let rules = [unreplicated, one_source, subsamples, few_df, unequal_groups];
    let by_treatment =
        rules.into_iter().flat_map(|rule| treatments.clone().filter_map(move |index| rule(review, index)));
    let by_block = review.experiment.blocks.iter().filter_map(|block| nuisance(review, block));
    by_block.chain(by_treatment).collect()
}

fn unreplicated(review: &Review, index: usize) -> Option<Finding> {
    let (structure, treatment) = (&review.structure, &review.experiment.treatments[index]);
    let (name, stratum) = (&treatment.name, review.skeleton.as_ref()?.stratum_of(&treatment.name)?);
    // A block with one treatment to each has a finding of its own.
    if stratum.residual_df > 0 || review.experiment.blocks.iter().any(|block| block.name == stratum.name) {
        return None;
    }
    let (unit, units) = (&stratum.name, plural(&stratum.name));
    let has_parts = structure.n_rows()? > stratum.size;
    let node = structure.named(unit).map(|node| &structure.nodes[node]);
    Some(if review.experiment.treatments.iter().any(|it| structure.seeks_ec50(it)) && !has_parts {
        Moderate.finding(
            "no_replication",
            format!("Each dose has a single {unit}, so one slip can bend the curve unseen."),
            format!("Give each dose two or three {units}."),
        )
    } else if node.is_some_and(|node| node.treatments.len() > 2) {
        Moderate.finding(
            "no_replication",
            format!("Each combination of treatments has a single {unit}, so the full model leaves nothing to measure error by."),
            "Run the whole set twice, or decide now that interactions of three or more treatments are noise, and fit the model without them.",
        )
    } else if has_parts && node.is_some_and(|node| node.kind != UnitKind::Organism) {
        Serious.finding(
            "confounded",
            format!("Each level of {name} has a single {unit}, so n is 1. Any difference between those {units} will look like an effect of {name}, however much is measured within them."),
            format!("Use at least three {units} for each level of {name}, even if each then holds less, or give every {unit} all of its levels."),
        )
    } else {
        Serious.finding(
            "no_replication",
            format!("Each group has a single {unit}, so nothing shows how much {units} differ by chance, and no test of {name} is possible."),
            format!("Give each group several {units}. A power calculation says how many."),
        )
    })
}

/// Wells that all hold the same material.
fn one_source(review: &Review, index: usize) -> Option<Finding> {
    let structure = &review.structure;
    let node = structure.treated(index).filter(|&node| structure.nodes[node].kind.is_technical())?;
    let units = plural(&structure.nodes[node].name);
    // A repeat that is described as a block, or under a name that says nothing, is still a repeat.
    let is_repeat = |block: &Nuisance| UnitKind::of(&block.name).is_biological() && block.count != Some(1);
    let is_unknown =
        |outer: usize| structure.nodes[outer].kind == UnitKind::Other && structure.total(outer) != Some(1);
    if review.experiment.blocks.iter().any(is_repeat) || structure.lineage(node).any(is_unknown) {
        return None;
    }
    match structure.source_of(node) {
        Some(source) if structure.total(source) == Some(1) => {
            let source = &structure.nodes[source].name;
            Some(Serious.finding(
                "pseudo_replication",
                format!("All the {units} come from one {source}. They are technical replicates: they show how well that {source} was measured, and nothing of whether another would agree."),
                format!("Repeat it with at least three {}, each with every treatment. Fewer {units} in each will do.", plural(source)),
            ))
        }
        Some(_) => None,
        None => Some(Moderate.finding(
            "technical_replicates_only",
            format!("Only {units} are replicated. If they share one culture or preparation, the result holds for that preparation alone."),
            format!("Repeat the experiment on three or more days or with as many donors, and add that as a unit which holds the {units}."),
        )),
    }
}

fn subsamples(review: &Review, index: usize) -> Option<Finding> {
    let structure = &review.structure;
    let (name, replication) = (&review.experiment.treatments[index].name, structure.replication(index)?);
    let stratum = review.skeleton.as_ref()?.stratum_of(name)?;
    let is_block = review.experiment.blocks.iter().any(|block| block.name == stratum.name);
    let stated = review.analysis.unit.as_deref().and_then(|unit| structure.named(unit));
    // A test of a table of counts takes every row as it is.
    let is_tallied = review.analysis.method == Some(AnalysisMethod::ChiSquare);
    let counted_node = stated.unwrap_or(structure.nodes.len() - 1);
    let (part, claimed) = (&structure.nodes[counted_node], structure.total(counted_node)?);
    let is_curve = review.analysis.method == Some(AnalysisMethod::Curve);
    if claimed <= stratum.size || is_curve || is_block || part.is_implied || stratum.residual_df == 0 {
        return None;
    }
    let (unit, parts, n) = (&replication.unit, plural(&part.name), replication.n);
    let claimed = claimed / review.experiment.treatments[index].levels.len();
    let cause = match replication.is_within {
        true => format!(
            "{} with the same {unit} and level of {name} repeat only the handling",
            capitalised(&parts)
        ),
        false => format!(
            "{} is applied to each {unit} as a whole, so its {parts} are not independent",
            capitalised(name)
        ),
    };
    let remedy = format!(
        "Average the {parts} {} first, or fit the model below.",
        if replication.is_within {
            format!("of each {unit} and treatment")
        } else {
            format!("of each {unit}")
        }
    );
    let allows_for_it = review.analysis.method.is_some() && review.flat_method().is_none();
    Some(if (stated.is_some() || is_tallied) && !allows_for_it {
        Serious.finding(
            "pseudo_replication",
            format!("{cause}. The analysis in mind would take n as {claimed} where it is {n}, and give p-values that are far too small."),
            format!("Count each {unit} once. {remedy}"),
        )
    } else if structure.treatments_of(counted_node) == structure.treatments_of(structure.treated(index)?)
        || replication.is_within
    {
        Minor.finding(
            "subsamples",
            format!("{cause}: n is {}, not {claimed} {parts}.", counted(n, unit)),
            format!("Report n as {}. {remedy}", plural(unit)),
        )
    } else {
        Minor.finding(
            "split_plot",
            format!(
                "{} is applied to whole {}, so it is judged less precisely than what is applied to {parts}.",
                capitalised(name),
                plural(unit)
            ),
            "Fit the mixed model below, which tests each treatment against its own error.",
        )
    })
}

fn few_df(review: &Review, index: usize) -> Option<Finding> {
    let treatment = &review.experiment.treatments[index];
    let stratum = review.skeleton.as_ref()?.stratum_of(&treatment.name)?;
    let (df, name) = (stratum.residual_df, &treatment.name);
    let severity = match df {
        0 | ENOUGH_DF.. => return None,
        1 => Serious,
        2..FEW_DF => Moderate,
        FEW_DF.. => Minor,
    };
    let unit = match review.experiment.blocks.iter().find(|block| block.name == stratum.name) {
        Some(block) => block.name.clone(),
        None => review.structure.replication(index)?.unit,
    };
    let t = yates_stats::distributions::t::quantile(0.975, df as f64);
    Some(severity.finding(
        "few_residual_df",
        format!("The test of {name} has only {} of freedom for error, so an effect must be {t:.1} standard errors to count, where a large study needs 2.0.", counted(df, "degree")),
        format!("Aim for {ENOUGH_DF} or more, by adding {}. More readings of each add none.", plural(&unit)),
    ))
}

fn unequal_groups(review: &Review, index: usize) -> Option<Finding> {
    let structure = &review.structure;
    let place = structure
        .treated(index)
        .filter(|_| !review.experiment.treatments[index].is(TreatmentKind::Repeated))?;
    let node = &structure.nodes[place];
    let (groups, total, count) =
        (structure.combinations(&node.treatments)?, structure.total(place)?, node.count?);
    let units = plural(&node.name);
    if total < groups {
        return Some(Serious.finding(
            "missing_treatments",
            format!(
                "There are {groups} treatments or combinations, but only {}, so some are never tried.",
                counted(total, &node.name)
            ),
            format!("Use at least {} {units}, or fewer levels.", 2 * groups),
        ));
    }
    match node.parents[..] {
        _ if total % groups != 0 => Some(Minor.finding(
            "unequal_groups",
            format!("{} do not divide evenly among {groups} groups.", counted(total, &node.name)),
            format!("Use {} {units} for equal groups.", total.next_multiple_of(groups)),
        )),
        [parent] if 1 < count && count < groups => Some(Minor.finding(
            "incomplete_blocks",
            format!("Each {} has room for only {count} of the {groups} treatments, so some comparisons are indirect.", structure.nodes[parent].name),
            "Use the sample table, which makes pairs of treatments meet as equally often as it can, and fit the model below.",
        )),
        _ => None,
    }
}

fn nuisance(review: &Review, block: &Nuisance) -> Option<Finding> {
    let (structure, name, names) = (&review.structure, &block.name, plural(&block.name));
    let held = structure.held_by(block);
    let groups = held.and_then(|node| structure.combinations(&structure.treatments_of(node)));
    let count = block.count.map(|count| count as usize);
    let units = held.map_or_else(|| "units".into(), |node| plural(&structure.nodes[node].name));
    let balance = format!(
        "Give every {name} each treatment equally often. Set its arrangement to balanced, and the sample table does so."
    );
    match block.arrangement.filter(|_| count != Some(1))? {
        Arrangement::Unplanned => Some(Moderate.finding(
            "unblocked_nuisance",
            format!("The {units} fall among {names} as they come. Differences between {names} will add noise, and by bad luck can pose as an effect."),
            format!("{balance} If that cannot be done, record the {name} of each."),
        )),
        Arrangement::Balanced => {
            let (groups, count, total) = (groups?, count?, structure.total(held?)?);
            (total < groups * count).then(|| {
                Moderate.finding(
                    "incomplete_blocks",
                    format!("{total} {units} are too few for each of {count} {names} to get all {groups} treatments."),
                    format!("Use {} {units}, or fewer {names}.", groups * count),
                )
            })
        }
        Arrangement::ByTreatment => Some(match count.zip(groups).filter(|(count, groups)| count >= &(2 * groups)) {
            None => Serious.finding(
                "confounded",
                format!("Each {name} goes with its own treatment, so any difference between {names} will look like an effect of treatment. No analysis can separate the two."),
                balance,
            ),
            Some((count, groups)) => {
                let is_ignored = review.flat_method().is_some() || review.analysis.unit.is_some() && review.analysis.method.is_none();
                let message = format!("Each {name} holds a single treatment, so n is {} to a group, not the number of {units}.", counted(count / groups, name));
                match is_ignored {
                    true => Serious.finding("pseudo_replication", message + " The analysis in mind ignores that.", format!("{balance} Otherwise fit the model below.")),
                    false => Moderate.finding("clustered_treatments", message, format!("{balance} Otherwise decide at random which {name} gets which.")),
                }
            }
        }),
    }
}
