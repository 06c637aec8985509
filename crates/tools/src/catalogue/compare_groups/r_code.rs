//! The same comparison in R.

use yates_stats::descriptive::largest_size;

use super::{Method, Output};
use crate::present::r_code;

/// R lists every pair for a Hodges-Lehmann estimate, up to this many. Beyond, it searches for one.
const MOST_LISTED_PAIRS: f64 = 2e7;

pub fn of(output: &Output) -> Option<String> {
    let names = [&output.response, &output.factor].into_iter().chain(&output.paired_by);
    let columns = output.data.table.columns_named(names.map(String::as_str)).ok()?;
    let mut code =
        r_code::complete_rows(columns.clone()) + &r_code::factor(columns[1], &output.groups.levels);
    let (y, group) = (r_code::column(&output.response), r_code::column(&output.factor));
    code += &match &output.paired_by {
        None => format!("groups <- split({y}, {group})\n"),
        Some(pairing) => format!(
            "wide <- na.omit(tapply({y}, list({}, {group}), identity))\ngroups <- as.data.frame(wide)\n",
            r_code::column(pairing)
        ),
    };
    code += "sapply(groups, function(y) c(n = length(y), mean = mean(y), sd = sd(y), median = median(y)))\n";
    if output.method.has_estimate() {
        code += "a <- groups[[1]]\nb <- groups[[2]]\n";
    }
    code += &match output.method {
        Method::KruskalWallis => "(test <- kruskal.test(groups))\nc(effect_size = test$statistic[[1]] / (nrow(d) - 1))".into(),
        Method::Friedman => "(test <- friedman.test(wide))\nc(effect_size = test$statistic[[1]] / (length(wide) - nrow(wide)))".into(),
        Method::MannWhitney | Method::Wilcoxon => rank_test(output),
        _ => t_test(output),
    };
    Some(code)
}

fn t_test(output: &Output) -> String {
    let (options, sd) = match output.method {
        _ if output.paired_by.is_some() => (", paired = TRUE", "sd(b - a)"),
        method => (
            if method == Method::Student { ", var.equal = TRUE" } else { "" },
            "sqrt(sum(c(a - mean(a), b - mean(b))^2) / (nrow(d) - 2))",
        ),
    };
    let mut code = format!(
        "t.test(b, a{options}, conf.level = {:.4})\n\
         c(estimate = mean(b) - mean(a), effect_size = (mean(b) - mean(a)) / {sd})\n",
        output.confidence
    );
    if let Some(margin) = output.equivalence_margin {
        code += &format!(
            "t.test(b, a{options}, mu = -{margin}, alternative = \"greater\")\n\
             t.test(b, a{options}, mu = {margin}, alternative = \"less\")\n\
             # The test of equivalence is the one with the larger p-value."
        );
    }
    code
}

fn rank_test(output: &Output) -> String {
    let pairs = output.levels[0].n as f64 * output.levels[1].n as f64;
    let is_listed = pairs <= MOST_LISTED_PAIRS;
    let options = match (output.exact, is_listed) {
        (false, true) => "exact = FALSE".into(),
        (true, _) => format!("exact = TRUE, conf.int = TRUE, conf.level = {}", output.asked_confidence),
        (false, false) => format!("exact = FALSE, conf.int = TRUE, conf.level = {}", output.asked_confidence),
    };

    let digits = 13 - largest_size(&output.groups.values.concat()).log10().ceil() as i32;
    let (test, greatest, shifts, variance) = match output.method {
        Method::Wilcoxon => (
            format!(
                "x <- round(b - a, {digits}) # so that rounding error breaks no ties\n(test <- wilcox.test(x, {options}))"
            ),
            "choose(sum(x != 0) + 1, 2)",
            "(outer(x, x, \"+\") / 2)[outer(seq_along(x), seq_along(x), \"<=\")]",
            "sum(rank(abs(x))^2) / 4",
        ),
        _ => (
            format!("(test <- wilcox.test(b, a, {options}))"),
            "prod(lengths(groups))",
            "outer(b, a, \"-\")",
            "length(shifts) * var(rank(c(a, b))) / nrow(d)",
        ),
    };
    let mut code = format!("{test}\nc(effect_size = 2 * test$statistic[[1]] / {greatest} - 1)\n");
    if is_listed && !output.exact {
        code += &format!(
            "shifts <- sort({shifts})\n\
             depth <- max(1, ceiling((length(shifts) - 1) / 2 - qnorm({}) * sqrt({variance})))\n\
             c(estimate = median(shifts), ci_low = shifts[depth], ci_high = rev(shifts)[depth])",
            0.5 + output.asked_confidence / 2.0
        );
    }
    code
}
