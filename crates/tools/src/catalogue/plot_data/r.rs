//! The figure's numbers in R, and a plain version of the figure.

use yates_table::{Column, r};

use super::{
    Kind, Plan,
    binned::{Bins, FUZZ},
    name,
};
use crate::present::r_code;

pub fn code(plan: &Plan) -> String {
    let Plan { x, y, color, facet, unit, .. } = *plan;
    let crossed = |columns: &[Option<&Column>]| match columns
        .iter()
        .flatten()
        .map(|column| column.name())
        .collect::<Vec<_>>()
    {
        names if names.is_empty() => r#"factor(rep("All", nrow(d)))"#.into(),
        names => {
            format!(r#"interaction(d[{}], sep = ", ", drop = TRUE, lex.order = TRUE)"#, r::strings(names))
        }
    };
    let (x_values, y_values) = (r_code::column(name(x)), r_code::column(name(y)));
    let (x_label, y_label) = (r::string(name(x)), r::string(name(y)));
    let body = match plan.kind {
        Kind::Scatter => format!(
            "plot({x_values}, {y_values}, col = {}, xlab = {x_label}, ylab = {y_label})",
            crossed(&[facet, color])
        ),
        Kind::Bar => format!("(counts <- table({}))\nbarplot(counts)", crossed(&[facet, x, color])),
        Kind::Histogram => {
            let values = x.and_then(|x| plan.subset.numbers(x).ok()).unwrap_or_default();
            let Bins { start, width, count } = Bins::for_histogram(&values);
            let (start, width) = (r::number(start), r::number(width));
            format!(
                "bin <- factor(trunc(({x_values} - {start}) / {width} + {FUZZ:e}), 0:{0}, {start} + {width} * 0:{0})\n\
                 (counts <- table({1}, bin))\nbarplot(counts, beside = TRUE, xlab = {x_label})",
                count - 1,
                crossed(&[facet, color])
            )
        }
        Kind::Points | Kind::Box | Kind::Interaction => {
            let values = match unit {
                None => format!("split({y_values}, group)"),
                Some(unit) => format!(
                    "lapply(split(d, group), function(d) as.vector(tapply({y_values}, {}, mean)))",
                    r_code::column(unit.name())
                ),
            };
            let draw = if plan.kind == Kind::Box {
                "boxplot(values"
            } else {
                "stripchart(values, vertical = TRUE, method = \"jitter\""
            };
            format!(
                "group <- {}\nvalues <- {values}\ndescribe <- function(y) {{\n  \
                 half <- if (length(y) > 1) qt((1 + {}) / 2, length(y) - 1) * sd(y) / sqrt(length(y)) else NA\n  \
                 c(n = length(y), mean = mean(y), ci_low = mean(y) - half, ci_high = mean(y) + half, median = median(y))\n}}\n\
                 (groups <- t(sapply(values, describe)))\n{draw}, ylab = {y_label})",
                crossed(&[facet, x, color]),
                plan.confidence
            )
        }
    };
    r_code::complete_rows([x, y, color, facet, unit].into_iter().flatten()) + &body
}
