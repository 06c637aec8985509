//! Base R that defines the power, and solves for the same unknown.

use yates_design::power::{Alternative, Comparison};

use super::{
    output::Output,
    solve::{Answer, Unknown},
    spread::Spread,
};
use crate::present::r_code::vector;

pub fn script(output: &Output) -> String {
    let Answer { plan, n, effect, .. } = output.answer;
    let mut code = format!("alpha <- {:?}\n", plan.alpha);
    if let Some(spread) = &output.spread {
        code += &sd(output, spread);
    }
    let (second, exact_second) = match plan.has_two_groups() {
        true => {
            (format!(", n2 = max(2, ceiling(n * {} - 1e-9))", plan.ratio), format!(", x * {}", plan.ratio))
        }
        false => Default::default(),
    };
    code += &format!("power <- function(n, effect{second}) {{\n{}}}\n", power(output));
    let wanted = output.answer.target();
    // R finds each root for itself, in a range around ours.
    let root = |function: &str, low: f64, high: f64| {
        format!("uniroot(function(x) {function} - {wanted}, c({low:?}, {high:?}), tol = 1e-12)$root")
    };
    if let Comparison::Equivalence { margin } = plan.comparison
        && output.answer.unknown != Unknown::EquivalenceMargin
    {
        code += &format!(
            "margin <- {}\n",
            output.given.equivalence_margin.map_or(margin.to_string(), |it| in_sds(output, it))
        );
    }
    code += &match (output.answer.unknown, plan.comparison) {
        (Unknown::Effect, comparison) => {
            let far = match comparison {
                Comparison::Proportions { .. } => effect * (1.0 + 1e-9),
                Comparison::Correlation => 0.5 * (effect + effect.signum()),
                Comparison::Equivalence { margin } => margin,
                _ => (2.0 * effect.abs()).ceil().copysign(effect),
            };
            format!("n <- {n}\neffect <- {}\n", root("power(n, x)", far.min(0.0), far.max(0.0)))
        }
        (Unknown::EquivalenceMargin, Comparison::Equivalence { margin }) => format!(
            "n <- {n}\neffect <- {}\nmargin <- {}\n",
            given_effect(output),
            root("{ margin <<- x; power(n, effect) }", effect.abs(), (2.0 * margin).ceil())
        ),
        _ if output.answer.n_exact.is_some() => format!(
            "effect <- {}\n(n_exact <- {})\nn <- ceiling(n_exact)\n",
            given_effect(output),
            root(&format!("power(x, effect{exact_second})"), plan.fewest().max(1.0 / plan.ratio), 2.0 * n)
        ),
        _ => format!("n <- {n}\neffect <- {}\n", given_effect(output)),
    };
    code + &printed(output)
}

fn sd(output: &Output, spread: &Spread) -> String {
    let given = &output.given;
    let of_cv = |cv: f64| format!("log(1 + {cv:?}^2)");
    let variances =
        (given.cv_unit.zip(given.cv_replicate).map(|(unit, replicate)| [unit, replicate].map(of_cv)))
            .or(spread.components.map(|sds| sds.map(|sd| format!("{sd:?}^2"))));
    let value = match (variances, given.n_replicates, given.cv) {
        (Some([unit, replicate]), Some(count), _) => format!("sqrt({unit} + {replicate} / {count})"),
        (.., Some(cv)) => format!("sqrt({})", of_cv(cv)),
        _ => format!("{:?}", spread.sd),
    };
    format!("sd <- {value}{}\n", if spread.source.is_some() { " # from the pilot's model" } else { "" })
}

fn is_log(output: &Output) -> bool {
    output.spread.as_ref().is_some_and(|spread| spread.is_log)
}

fn in_sds(output: &Output, value: f64) -> String {
    if is_log(output) { format!("log({value:?}) / sd") } else { format!("{value:?} / sd") }
}

fn given_effect(output: &Output) -> String {
    let given = &output.given;
    let natural = given.difference.or(given.fold_change).map(|value| in_sds(output, value));
    match (output.answer.plan.comparison, natural, given.p2, given.hazard_ratio) {
        (Comparison::Anova { groups }, Some(range), ..) => format!("abs({range}) / sqrt(2 * {groups})"),
        (Comparison::Anova { groups }, ..) if !given.means.is_empty() => {
            let means = vector(given.means.iter().map(|mean| format!("{mean:?}")));
            let means = if is_log(output) { format!("log({means})") } else { means };
            format!("sqrt(var({means}) * (1 - 1 / {groups})) / sd")
        }
        (_, Some(natural), ..) => natural,
        (Comparison::Proportions { first }, _, Some(second), _) => format!("{second:?} - {first:?}"),
        (.., Some(ratio)) => format!("log({ratio:?})"),
        _ => format!("{:?}", output.answer.effect),
    }
}

/// The body of the function.
fn power(output: &Output) -> String {
    let plan = &output.answer.plan;
    let tails = match plan.alternative {
        Alternative::TwoSided => "side(alpha / 2, 1) + side(alpha / 2, -1)",
        Alternative::Greater => "side(alpha, 1)",
        Alternative::Less => "side(alpha, -1)",
    };
    let sided = |setup: &str, side: &str| format!("{setup}  side <- function(a, sign) {side}\n  {tails}\n");
    let t_side = "pt(qt(a, df, lower.tail = FALSE), df, sign * ncp, lower.tail = FALSE)";
    match plan.comparison {
        Comparison::OneMean => sided("  df <- n - 1\n  ncp <- effect * sqrt(n)\n", t_side),
        Comparison::TwoMeans => sided("  df <- n + n2 - 2\n  ncp <- effect / sqrt(1 / n + 1 / n2)\n", t_side),
        Comparison::Anova { groups } => format!(
            "  k <- {groups}\n  critical <- qf(alpha, k - 1, k * (n - 1), lower.tail = FALSE)\n  \
             pf(critical, k - 1, k * (n - 1), k * n * effect^2, lower.tail = FALSE)\n"
        ),
        Comparison::ChiSquare { df } => {
            format!(
                "  pchisq(qchisq(alpha, {df}, lower.tail = FALSE), {df}, n * effect^2, lower.tail = FALSE)\n"
            )
        }
        Comparison::Proportions { first } => sided(
            &format!(
                "  p <- {first:?} + c(0, effect)\n  pooled <- weighted.mean(p, c(n, n2))\n  \
                 null <- sqrt(pooled * (1 - pooled) * (1 / n + 1 / n2))\n"
            ),
            "pnorm((sign * effect + qnorm(a) * null) / sqrt(sum(p * (1 - p) / c(n, n2))))",
        ),
        Comparison::LogRank { event_probability } => sided(
            "",
            &format!("pnorm(sign * effect * sqrt({event_probability:?} / (1 / n + 1 / n2)) + qnorm(a))"),
        ),
        Comparison::Correlation => sided(
            "  # Given the residuals' share b of two sums of squares, the tail of r is that of a central t.\n",
            "integrate(function(z) {\n    \
             b <- qbeta(pnorm(z), (n - 2) / 2, (n - 1) / 2)\n    \
             excess <- sign * effect * sqrt((1 - b) / (1 - effect^2)) + qt(a, n - 2) * sqrt(b / (n - 2))\n    \
             dnorm(z) * pt(excess * sqrt(2 * n - 3), 2 * n - 3)\n  \
             }, -8, 8, rel.tol = 1e-10)$value",
        ),
        Comparison::Equivalence { .. } => "  df <- n + n2 - 2\n  \
             se <- sqrt(1 / n + 1 / n2)\n  \
             critical <- qt(alpha, df, lower.tail = FALSE)\n  \
             # Both tests must reject. Average that chance over the sample's SD, up to where it is zero.\n  \
             last <- min(8, max(-8, qnorm(pchisq(df * (margin / se / critical)^2, df))))\n  \
             integrate(function(z) {\n    \
             reach <- margin / se - critical * sqrt(qchisq(pnorm(z), df) / df)\n    \
             dnorm(z) * (pnorm(reach - effect / se) - pnorm(-reach - effect / se))\n  \
             }, -8, last, rel.tol = 1e-10)$value\n"
            .into(),
    }
}

fn printed(output: &Output) -> String {
    let plan = &output.answer.plan;
    let natural =
        |effect: &str| if is_log(output) { format!("exp({effect} * sd)") } else { format!("{effect} * sd") };
    let second = format!("max(2, ceiling(n * {} - 1e-9))", plan.ratio);
    let (total, gap) = match plan.comparison {
        Comparison::Anova { groups } => (format!("{groups} * n"), format!("effect * sqrt(2 * {groups})")),
        _ if plan.has_two_groups() => (format!("n + {second}"), "effect".into()),
        _ => ("n".into(), "effect".into()),
    };
    let fields = &output.effect;
    let shown = [
        fields.effect_size.map(|_| "effect_size = effect".into()),
        fields.difference.map(|_| format!("difference = {}", natural(&gap))),
        fields.fold_change.map(|_| format!("fold_change = {}", natural(&gap))),
        fields.p2.and(output.given.p1).map(|first| format!("p2 = {first:?} + effect")),
        fields.hazard_ratio.map(|_| "hazard_ratio = exp(effect)".into()),
        fields.equivalence_margin.map(|_| format!("equivalence_margin = {}", natural("margin"))),
        output
            .to_start
            .and(output.given.loss_rate)
            .map(|lost| format!("to_start = ceiling(n / (1 - {lost}) - 1e-9)")),
    ];
    let shown: Vec<String> = shown.into_iter().flatten().collect();
    format!("c(n_per_group = n, n_total = {total}, power = power(n, effect))\nc({})\n", shown.join(", "))
}
