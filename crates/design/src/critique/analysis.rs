//! Whether the analysis in mind suits the responses and the design.

use yates_protocol::format::{self, plural};

use super::{Finding, Review, Severity::*};
use crate::experiment::{AnalysisMethod::*, Comparisons, Response, ResponseKind, TreatmentKind};

/// From this many tests on, a false positive is about as likely as not.
const VERY_MANY: usize = 10;

pub(super) fn findings(review: &Review) -> Vec<Finding> {
    let tests = review.experiment.main_response().and_then(|response| wrong_test(review, response));
    [tests, pairing(review), hopeless_ranks(review), many_outcomes(review), many_comparisons(review)]
        .into_iter()
        .flatten()
        .collect()
}

fn wrong_test(review: &Review, response: &Response) -> Option<Finding> {
    let (method, name) = (review.analysis.method?, &response.name);
    let assumes_normal = matches!(method, TTest | PairedTTest | Anova);
    let test = if method == Anova { "ANOVA" } else { "A t test" };
    let (severity, message, fix) = match response.kind? {
        ResponseKind::Count if assumes_normal => (
            Moderate,
            format!(
                "{name} is a count. {test} assumes an even spread, but counts spread more as they grow, and pile up at zero."
            ),
            "Fit a count model that estimates the spread, as the planned analysis does.",
        ),
        ResponseKind::Proportion if assumes_normal => (
            if response.out_of == Some(1) { Serious } else { Moderate },
            format!(
                "{name} is a proportion. {test} ignores how many were scored, and that the spread shrinks near 0% and 100%."
            ),
            "Record the number that responded and the number scored, and fit a logistic model, as the planned analysis does.",
        ),
        ResponseKind::Proportion
            if method == ChiSquare && response.out_of.is_some_and(|scored| scored > 1) =>
        {
            return Some(Serious.finding(
                "pseudo_replication",
                format!("A chi-square test of {name} pools all that are scored, as if those in one {} were independent.", review.structure.observation()),
                "Keep a count and a total for each, and fit a quasi-binomial model, as the planned analysis does.",
            ));
        }
        ResponseKind::TimeToEvent if method != Survival => (
            Serious,
            format!(
                "{name} is a time to an event. The analysis in mind must drop or misread those in which it has not happened by the end."
            ),
            "Record the time and whether the event happened, and use survival analysis.",
        ),
        ResponseKind::Continuous if matches!(method, ChiSquare | Survival) => (
            Moderate,
            format!(
                "{name} is a measurement, and would have to be cut into classes for the analysis in mind. That throws information away."
            ),
            "Analyse the measurements as they are.",
        ),
        _ => return None,
    };
    Some(severity.finding("wrong_test", message, fix))
}

fn pairing(review: &Review) -> Option<Finding> {
    let (structure, method) =
        (&review.structure, review.flat_method().filter(|_| review.skeleton.is_some())?);
    let repeated = review.experiment.treatments.iter().position(|it| it.is(TreatmentKind::Repeated));
    if let Some(index) = repeated
        .filter(|&index| method != PairedTTest || review.experiment.treatments[index].levels.len() > 2)
    {
        let (unit, time) = (structure.replication(index)?.unit, &review.experiment.treatments[index].name);
        // An ANOVA may have been meant as one for repeated measures, and a stated unit may be reduced to one number.
        let is_sure = method != Anova && review.analysis.unit.is_none();
        return Some(if is_sure { Serious } else { Moderate }.finding(
            "repeated_measures",
            format!("Each {unit} is measured at every {time}, so its values are related. A test that pools them, or one test for each {time}, would give false positives."),
            format!("Fit the mixed model below, or reduce each {unit} to one number chosen in advance, such as its change or its area under the curve."),
        ));
    }
    let terms = structure.terms();
    let is_block =
        |name: &&String| structure.named(name).is_some_and(|node| structure.treatments_of(node).is_empty());
    let block = terms
        .strata
        .iter()
        .filter(|columns| columns.len() == 1)
        .flatten()
        .find(is_block)
        .or(terms.fixed_blocks.first());
    match (method, block) {
        (PairedTTest, None) if repeated.is_none() => Some(Serious.finding(
            "wrong_test",
            "A paired t test is planned, but nothing in the design pairs one unit with another.",
            "Use an unpaired test, or describe the pairs as a unit that holds one of each treatment.",
        )),
        (TTest | Anova | RankTest, Some(block)) => Some(if method == Anova { Minor } else { Moderate }.finding(
            "ignored_blocks",
            format!("Treatments are compared within each {block}. If the analysis leaves that out, differences between {} stay in its error.", plural(block)),
            format!("Put {block} in the model, as below."),
        )),
        _ => None,
    }
}

/// With three against three, the smallest two-sided p-value is 2 in 20.
fn hopeless_ranks(review: &Review) -> Option<Finding> {
    let replication =
        review.structure.replication(0).filter(|it| it.n <= 3 && review.analysis.method == Some(RankTest))?;
    Some(Serious.finding(
        "low_power",
        format!("With {} to a group, a rank test of two groups cannot reach p < 0.05, however far apart they are.", format::counted(replication.n, &replication.unit)),
        "Use at least four to a group, or a t test, on logarithms if the response is skewed.",
    ))
}

/// If the tests were independent and nothing had any effect.
fn false_alarm(tests: usize) -> String {
    let chance = 1.0 - libm::pow(0.95, tests as f64);
    if chance > 0.99 { "over 99%".into() } else { format!("up to {}", format::percent(chance)) }
}

fn many_outcomes(review: &Review) -> Option<Finding> {
    let responses = &review.experiment.responses;
    let primary = responses.iter().filter(|it| it.primary == Some(true)).count();
    let (tests, state) =
        if primary == 0 { (responses.len(), "none is primary") } else { (primary, "all count as primary") };
    let severity = match tests {
        ..2 => return None,
        _ if review.analysis.adjusted == Some(true) => Minor,
        2 => Minor,
        3..VERY_MANY => Moderate,
        VERY_MANY.. => Serious,
    };
    Some(severity.finding(
        "no_primary_outcome",
        format!("There are {tests} responses and {state}. If nothing works, the chance that one has an unadjusted p < 0.05 is {}.", false_alarm(tests)),
        "Choose one primary response before the experiment, and report the rest as exploratory.",
    ))
}

fn many_comparisons(review: &Review) -> Option<Finding> {
    let compared = review.experiment.treatments.iter().filter(|it| !review.structure.seeks_ec50(it));
    let levels = compared.map(|it| it.levels.len().max(1));
    // Unless it is stated, no more is assumed than the pairs within one treatment.
    let is_stated = review.analysis.comparisons.is_some();
    let groups: usize = if is_stated { levels.product() } else { levels.max()? };
    let is_piecemeal = matches!(review.analysis.method, Some(TTest | PairedTTest));
    let tests = match review.analysis.comparisons {
        _ if !review.analysis.adjusted.map_or(is_piecemeal, |adjusted| !adjusted) => return None,
        Some(Comparisons::OnePrimary) => return None,
        Some(Comparisons::VsControl) => groups - 1,
        Some(Comparisons::AllPairs) | None => groups * (groups - 1) / 2,
    };
    (tests > 1).then(|| {
        if tests < VERY_MANY || !is_stated { Moderate } else { Serious }.finding(
            "multiple_comparisons",
            format!("{groups} groups give {} unadjusted comparisons. If all are alike, the chance that one has p < 0.05 is {}.", format::count(tests), false_alarm(tests)),
            "Name one primary comparison, or adjust: Dunnett's method against a control, Tukey's for all pairs.",
        )
    })
}
