//! Estimates and tests in a bench scientist's words. An interval that spans zero is never "no difference".

use yates_protocol::format::{self, measured};
use yates_stats::{Estimate, Interval, Test, model::Scale};

/// `95% CI`.
pub fn interval_name(confidence: f64) -> String {
    format!("{}% CI", (confidence * 1e4).round() / 100.0)
}

/// An estimate and its limits, rounded to the precision that the interval supports.
pub fn rounded(interval: Interval) -> [String; 3] {
    let Interval { estimate, ci_low, ci_high } = interval;
    // The nearer limit sets the precision, since a ratio's interval is lopsided.
    let uncertainty = (estimate - ci_low).abs().min((ci_high - estimate).abs());
    [estimate, ci_low, ci_high].map(|value| match value {
        _ if value.is_finite() => measured(value, uncertainty),
        f64::INFINITY => "infinity".into(),
        _ => "unknown".into(),
    })
}

/// `3.34 (95% CI 3.16 to 3.51)`.
pub fn with_interval(interval: Interval, confidence: f64) -> String {
    let [estimate, low, high] = rounded(interval);
    if interval.ci_low.is_nan() && interval.ci_high.is_nan() {
        estimate
    } else {
        format!("{estimate} ({} {low} to {high})", interval_name(confidence))
    }
}

/// A level as a sentence can name it: a bare number needs its column.
pub fn level_name(column: &str, level: &str) -> String {
    if level.parse::<f64>().is_ok() { format!("{column} {level}") } else { level.into() }
}

/// `F(2, 27) = 4.85, p = 0.016`.
pub fn test(test: &Test) -> String {
    let name = if test.df_den.is_finite() {
        format!("F({}, {})", test.df_num, format::df(test.df_den))
    } else {
        format!("χ²({})", test.df_num)
    };
    format!("{name} = {}, {}", format::number(test.statistic), format::p_clause(test.p_value))
}

/// A sentence on how `level` differs from `reference`, given the difference on the model's scale.
pub fn comparison(
    level: &str,
    reference: &str,
    difference: &Estimate,
    scale: Scale,
    confidence: f64,
) -> String {
    if !difference.exists() {
        return format!("This model cannot estimate how far {level} is from {reference}.");
    }
    let [estimate, low, high] = rounded(difference.mapped(|value| scale.ratio(value)));
    let (size, flipped) =
        (estimate.trim_start_matches('-'), scale == Scale::Identity && difference.estimate < 0.0);
    let claim = match scale {
        Scale::Identity => {
            format!("{level} is {size} {} than {reference}", if flipped { "lower" } else { "higher" })
        }
        Scale::Log(_) => format!("{level} is {estimate} times {reference}"),
        Scale::Logit => format!("The odds for {level} are {estimate} times those for {reference}"),
    };
    let name = interval_name(confidence);
    let unsigned = |text: &str| text.trim_start_matches('-').to_owned();
    match (difference.ci_low > 0.0 || difference.ci_high < 0.0, scale) {
        _ if difference.ci_low.is_nan() => format!("{claim}."),
        (true, _) if flipped => format!("{claim} ({name} {} to {} lower).", unsigned(&high), unsigned(&low)),
        (true, _) => format!("{claim} ({name} {low} to {high})."),
        (false, Scale::Identity) => format!(
            "{claim}, but anything from {} lower to {high} higher fits the data ({name}).",
            unsigned(&low)
        ),
        (false, _) => format!("{claim}, but any ratio from {low} to {high} fits the data ({name})."),
    }
}

/// A sentence on whether a test at this confidence shows `claim` to be true, if there is a test.
pub fn finding(claim: &str, result: &Test, confidence: f64) -> Option<String> {
    // Only an article is capitalised, since a column's name must keep its spelling.
    let stated = claim.strip_prefix("the ").map_or_else(|| claim.into(), |rest| format!("The {rest}"));
    match result.p_value {
        p if p < 1.0 - confidence => Some(format!("{stated} ({}).", test(result))),
        p if p.is_finite() => Some(format!("These data do not establish that {claim} ({}).", test(result))),
        _ => None,
    }
}

/// A sentence on whether `response` depends on `term`.
pub fn verdict(response: &str, term: &str, result: &Test, confidence: f64) -> String {
    finding(&format!("{response} depends on {term}"), result, confidence)
        .unwrap_or_else(|| format!("The effect of {term} on {response} cannot be tested."))
}

/// The places of the `most` largest differences in units of their standard error, in their own order.
pub fn clearest(differences: &[Estimate], most: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..differences.len()).collect();
    let clarity = |index: usize| differences[index].statistic.abs().max(0.0);
    order.sort_by(|&a, &b| clarity(b).total_cmp(&clarity(a)));
    order.truncate(most);
    order.sort_unstable();
    order
}

/// Sentences on the levels that differ most clearly from the first.
pub fn comparisons(
    levels: &[String],
    differences: &[Estimate],
    scale: Scale,
    confidence: f64,
) -> Vec<String> {
    const MOST: usize = 3;
    let sentence =
        |index: usize| comparison(&levels[index + 1], &levels[0], &differences[index], scale, confidence);
    let caveat = (differences.len() > MOST).then(|| {
        format!("These are the clearest {MOST} of {} comparisons with {}.", differences.len(), levels[0])
    });
    clearest(differences, MOST).into_iter().map(sentence).chain(caveat).collect()
}

/// A list that stops after a few names and counts the rest.
pub fn some_of<T: AsRef<str>>(names: &[T]) -> String {
    const MOST: usize = 6;
    let rest = (names.len() > MOST).then(|| format!("{} more", format::count(names.len() - MOST)));
    format::list(names.iter().take(MOST).map(|name| name.as_ref().to_owned()).chain(rest))
}
