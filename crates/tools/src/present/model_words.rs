//! Any fitted model in plain words: its effects, and where its variation lies.

use yates_protocol::format;
use yates_stats::{
    TermTest,
    formula::Expr,
    mixed::FittedTerm,
    model::{AnovaType, CodedTerm, Model, Place, Scale},
};

use super::words;
use crate::{error::Result, fitted::Fitted, fitting::ModelFields, tool::Reading};

/// Terms beyond these are left to the tables.
const MOST_TERMS: usize = 8;

/// The first term's effect is the summary, and the other terms are facts.
pub fn reading(fields: &ModelFields) -> Result<Reading> {
    let (fitted, model, confidence) = (&fields.fitted, &fields.fitted.model, fields.confidence);
    // A test at a covariate's zero says little about the data, so the words use the one at its mean.
    let is_at_zero = |row: &TermTest| !row.at_zero.is_empty();
    let at_means = fields
        .anova
        .iter()
        .any(is_at_zero)
        .then(|| model.fit.anova(AnovaType::MarginalAtMeans))
        .transpose()?;
    let mut paragraphs = Vec::new();
    for (index, (term, row)) in
        model.fit.layout.effects().iter().zip(&fields.anova).enumerate().take(MOST_TERMS)
    {
        let tested = at_means.as_ref().filter(|_| is_at_zero(row)).map_or(row, |rows| &rows[index]);
        paragraphs.push(about_term(fitted, term, tested, None, confidence)?);
    }
    if paragraphs.is_empty() {
        let mean =
            model.means(&[Place::default()], confidence)?[0].mapped(|mean| model.scale().0.response(mean));
        paragraphs.push(format!(
            "On average, {} is {}.",
            fitted.response_label(),
            words::with_interval(mean, confidence)
        ));
    }
    paragraphs.extend(variation(model));
    let next_steps = vec!["Use check_assumptions on this result, and marginal_means to compare levels with an allowance for their number.".into()];
    Ok(Reading { summary: paragraphs.remove(0), facts: paragraphs, next_steps })
}

/// A term's test and its size. `comparisons` replace the plain differences from the reference level.
pub fn about_term(
    fitted: &Fitted,
    term: &CodedTerm,
    row: &TermTest,
    comparisons: Option<Vec<String>>,
    confidence: f64,
) -> Result<String> {
    let (model, layout, response) = (&fitted.model, &fitted.model.fit.layout, fitted.response_label());
    let [part] = term.parts.as_slice() else {
        let sentences = [about_interaction(fitted, term, row, confidence)]
            .into_iter()
            .chain(comparisons.unwrap_or_default());
        return Ok(sentences.collect::<Vec<_>>().join(" "));
    };
    let (predictor, scale) = (&layout.predictors[part.predictor], model.scale().0);
    let shares_a_column = |other: &Expr| {
        *other != predictor.expr && other.columns().iter().any(|name| predictor.expr.columns().contains(name))
    };
    // One coefficient of a curve such as x + I(x^2) is not a slope, and its test is not that of x.
    let is_part_of_curve = layout.predictors.iter().any(|other| shares_a_column(&other.expr));
    let mut sentences = vec![if is_part_of_curve {
        let columns = format::list(predictor.expr.columns());
        verdict(&format!("the term {} adds to the other terms in {columns}", term.label), row, confidence)
    } else if predictor.is_factor() && !part.contrasted {
        verdict(&format!("the coefficients of {} are not all zero", term.label), row, confidence)
    } else {
        words::verdict(&response, &term.label, &row.test, confidence)
    }];
    match (comparisons, predictor.expr.plain_column()) {
        (Some(comparisons), _) => sentences.extend(comparisons),
        (None, Some(column)) if predictor.is_factor() => {
            let differences = model.differences_from_reference(column, confidence)?;
            let levels: Vec<String> =
                predictor.levels.iter().map(|level| words::level_name(column, level)).collect();
            sentences.extend(words::comparisons(&levels, &differences, scale, confidence));
        }
        _ if is_part_of_curve => {}
        _ => {
            let slope = model.slope(part.predictor, confidence)?;
            let amount = words::with_interval(slope.mapped(|value| scale.ratio(value)), confidence);
            let change = match scale {
                Scale::Identity => format!("changes {response} by {amount}"),
                Scale::Log(_) => format!("multiplies {response} by {amount}"),
                Scale::Logit => format!("multiplies the odds by {amount}"),
            };
            sentences.extend(slope.exists().then(|| format!("Each unit of {} {change}.", term.label)));
        }
    }
    let interacts = |index: &usize| {
        *index != part.predictor && layout.terms.iter().any(|other| other.contains(term) && other.has(*index))
    };
    let held = (0..layout.predictors.len()).filter(interacts).map(|index| {
        let other = &layout.predictors[index];
        if other.is_factor() {
            format!("averaged over {}", other.expr.label())
        } else {
            format!("at the mean of {}", format::list(other.expr.columns()))
        }
    });
    let held = format::list(held);
    sentences.extend((!held.is_empty()).then(|| format!("That is {held}.")));
    Ok(sentences.join(" "))
}

fn about_interaction(fitted: &Fitted, term: &CodedTerm, row: &TermTest, confidence: f64) -> String {
    let predictors = &fitted.model.fit.layout.predictors;
    let (mut compared, mut within) = (Vec::new(), Vec::new());
    for part in &term.parts {
        let predictor = &predictors[part.predictor];
        // In a/b, the term a:b compares the levels of b within each level of a.
        let is_outer = predictor.is_factor() && !part.contrasted;
        if is_outer { &mut within } else { &mut compared }.push(predictor.expr.label());
    }
    let (response, outer) = (fitted.response_label(), format::list(&within));
    let claim = match compared.as_slice() {
        [] => format!("the coefficients of {} are not all zero", term.label),
        [only] => format!("{response} depends on {only}"),
        [first, rest @ ..] => format!("the effect of {first} changes with {}", format::list(rest)),
    };
    if within.is_empty() && row.test.p_value < 1.0 - confidence {
        let found = verdict(&claim, row, confidence);
        format!("{}, so its average does not tell the whole story.", found.trim_end_matches('.'))
    } else if within.is_empty() || compared.is_empty() {
        verdict(&claim, row, confidence)
    } else {
        verdict(&format!("{claim} within levels of {outer}"), row, confidence)
    }
}

fn verdict(claim: &str, row: &TermTest, confidence: f64) -> String {
    words::finding(claim, &row.test, confidence)
        .unwrap_or_else(|| format!("Whether {claim} cannot be tested."))
}

/// The variance decomposition, for a model with random effects.
pub fn variation(model: &Model) -> Option<String> {
    let (random, residual) = (model.random.as_ref()?, model.residual_variance());
    let total = random.total_variance(residual);
    let parts = random.components(residual).into_iter().map(|part| {
        let place = match (part.term.as_deref(), part.levels.map(format::count)) {
            (Some("Intercept"), Some(levels)) => format!("between the {levels} levels of {}", part.group),
            (Some(term), _) => format!("in the effect of {term} between levels of {}", part.group),
            _ => "within them".into(),
        };
        let share =
            total.map_or_else(String::new, |total| format!(" ({})", format::percent(part.variance / total)));
        format!("{} {place}{share}", format::number(part.variance))
    });
    let scale = if model.family().is_some() { " on the model's scale" } else { "" };
    Some(format!("The unexplained variance{scale} is {}.", format::list(parts)))
}

/// What a singular fit means, and whether anything needs doing.
pub fn singularity(term: &FittedTerm) -> String {
    let (group, names) = (&term.group, term.layout.column_names());
    match names.as_slice() {
        [only] if only == "Intercept" => format!(
            "The variance between levels of {group} is estimated as zero: they differ no more than the variation within them \
             would make them. This is common with few levels and does not show that they are alike. The estimates stand, and \
             the tests are those of a model without this grouping."
        ),
        [only] => format!(
            "The effect of {only} is estimated not to vary between levels of {group}. The estimates stand, and the tests are \
             those of a model without this random slope."
        ),
        _ => format!(
            "The random effects for {group} ({}) have a variance of zero or a perfect correlation: its {} levels are too few to \
             tell them apart. The fixed effects stand, but do not interpret the correlations. A simpler random part, such as \
             (1 | {group}), may fit as well.",
            format::list(&names),
            term.levels
        ),
    }
}
