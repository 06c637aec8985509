//! One warning for each kind of flaw, naming the groups that have it.

use std::collections::BTreeMap;

use yates_protocol::format;
use yates_stats::{curve::Flaw, descriptive::range};

use super::output::Output;
use crate::{present::words, tool::Call};

pub fn code(flaw: Flaw) -> &'static str {
    match flaw {
        Flaw::TooFewPoints => "curve_not_fitted",
        Flaw::Flat => "no_dose_response",
        Flaw::PlateauNotReached => "plateau_not_reached",
        Flaw::MidpointUnbounded => "potency_not_determined",
        Flaw::MidpointExtrapolated => "potency_extrapolated",
        Flaw::Step => "slope_not_determined",
        Flaw::AsymmetryUnbounded => "asymmetry_not_determined",
        Flaw::Reversed => "plateaus_reversed",
        Flaw::NoStandardErrors => "no_standard_errors",
        Flaw::LevelNotCrossed => "level_not_crossed",
        Flaw::ReplicatesLeftOut => "replicates_left_out",
        Flaw::OneReplicate => "one_replicate",
    }
}

pub fn warn(output: &Output, level_was_asked: bool, call: &mut Call) {
    let mut groups: BTreeMap<Flaw, Vec<String>> = BTreeMap::new();
    for (group, summary) in output.source.findings.summaries.iter().enumerate() {
        summary.flaws.iter().for_each(|&flaw| groups.entry(flaw).or_default().push(output.group_name(group)));
    }
    // Nobody expects a crossing of 50 unless the response looks like a percentage.
    if !level_was_asked && !(20.0..200.0).contains(&range(&output.source.y).1) {
        groups.remove(&Flaw::LevelNotCrossed);
    }
    for (flaw, names) in groups {
        let within = match &output.replicate {
            Some(replicate)
                if !matches!(
                    flaw,
                    Flaw::TooFewPoints | Flaw::Flat | Flaw::ReplicatesLeftOut | Flaw::OneReplicate
                ) =>
            {
                format!(", in at least one {replicate}")
            }
            _ => String::new(),
        };
        call.warn(
            code(flaw),
            format!("For {}{within}, {}", words::some_of(&names), explanation(flaw, output)),
        );
    }
}

fn explanation(flaw: Flaw, output: &Output) -> String {
    let (x, potency, spec) = (&output.x, output.model.potency(), &output.source.spec);
    let replicate = output.replicate.as_deref().unwrap_or_default();
    match flaw {
        Flaw::TooFewPoints => format!("no curve was fitted: it needs {} different values of {x} and one more row.", spec.n_free()),
        Flaw::Flat if output.replicate.is_some() => {
            format!("the response does not clearly follow {x} the same way in most replicates, so there is no {potency}.")
        }
        Flaw::Flat => format!("the curve cannot be told from a flat line, so there is no {potency}."),
        Flaw::PlateauNotReached => format!(
            "the tested range of {x} stops well short of a plateau, so that plateau and the {potency} rest on extrapolation. \
             Widen the range, or hold a known plateau with 'fixed'."
        ),
        Flaw::MidpointUnbounded => {
            format!("the data set no limit on the {potency}, which may lie anywhere beyond the tested range of {x}, so none is given.")
        }
        Flaw::MidpointExtrapolated => format!("the {potency} lies outside the tested range of {x}."),
        Flaw::Step => format!(
            "the whole change falls between neighbouring values of {x}. The slope has no estimate, and the {potency} is \
             known only to lie between them. Add doses there."
        ),
        Flaw::AsymmetryUnbounded => "the asymmetry has no best value, and the other intervals leave out its uncertainty. Prefer four_pl.".into(),
        Flaw::Reversed => "the best curve has top below bottom. Check the fixed values, and that hill is negative for a falling curve.".into(),
        Flaw::NoStandardErrors => "the data cannot tell the terms apart, so they have no standard errors. Fix a term, or add doses.".into(),
        Flaw::LevelNotCrossed => {
            format!("the curve never crosses {}, so it has no absolute EC50. Set 'absolute_level' to read another level.", format::number(spec.level))
        }
        Flaw::ReplicatesLeftOut => format!(
            "some {replicate} gives no value for a term, and is left out of that term's mean, which may bias it. \
             A term that half or more lack is not reported."
        ),
        Flaw::OneReplicate => format!("only one {replicate} could be fitted, so there is no interval. Repeat the experiment."),
    }
}
