//! The same fits in R, by minpack.lm from rounded starting values.

use yates_stats::curve::{Family, Member, Term};
use yates_table::r;

use super::output::Output;
use crate::present::r_code::{column, complete_rows, factor, strings};

/// R fits a shared slope in one piece, which is slow for more curves than this.
const MOST_TESTED_TOGETHER: usize = 30;

pub fn of(output: &Output) -> Option<String> {
    let source = &output.source;
    let names = [&output.response, &output.x].into_iter().chain(&output.by).chain(&output.replicate);
    let columns = source.data.table.columns_named(names.map(String::as_str)).ok()?;
    let mut code = complete_rows(columns.clone());
    let power = if source.x_is_log10 { "10^" } else { "" };
    code += &format!("x <- {power}{}\ny <- {}\n", column(&output.x), column(&output.response));
    for (name, given, levels) in
        [("group", &output.by, &source.groups), ("repeated", &output.replicate, &source.replicates)]
    {
        code += &match given {
            Some(given) => format!(
                "{}{name} <- as.integer({})\n",
                factor(source.data.table.column(given).ok()?, levels),
                column(given)
            ),
            None => format!("{name} <- 1\n"),
        };
    }
    let logged = output.model.terms().iter().filter(|(_, term)| term.is_logged()).map(|(name, _)| name);
    code += &format!(
        "group_names <- {}\nconfidence <- {}\nn_free <- {}\nlogged <- {}\npotency <- {}\n\
         height <- function(x, p) with(as.list(p), {})\n\
         reported <- function(p) {}\n",
        strings(if output.by.is_some() {
            &source.groups[..]
        } else {
            std::slice::from_ref(&output.response)
        }),
        output.confidence,
        source.spec.n_free(),
        strings(logged),
        r::string(output.model.name_of(Term::Midpoint)?),
        output.model.equation(),
        derived_terms(output)
    );
    let members = source
        .findings
        .members
        .iter()
        .enumerate()
        .flat_map(|(group, members)| members.iter().map(move |member| (group, member)));
    let curves: Vec<String> = members.filter_map(|(group, member)| curve(output, group, member)).collect();
    code += &format!("curves <- list(\n{}\n)\n{}", curves.join(",\n"), include_str!("fit.R"));
    if output.replicate.is_some() {
        let slopes = if output.slope_test.is_some() { include_str!("replicate_slopes.R") } else { "" };
        return Some(code + include_str!("replicates.R") + slopes);
    }
    code += include_str!("single.R");
    if output.slope_test.is_some() && curves.len() <= MOST_TESTED_TOGETHER {
        code += include_str!("slope_test.R");
    }
    Some(code)
}

fn derived_terms(output: &Output) -> String {
    let level = output.source.spec.level;
    let odds = match output.model.family() {
        Family::Hyperbola => return "p".into(),
        Family::Decay => return "c(p, rate = log(2) / p[[\"half_life\"]])".into(),
        Family::Asymmetric => {
            format!("((((top - bottom) / ({level} - bottom))^(1 / asymmetry) - 1) / (2^(1 / asymmetry) - 1))")
        }
        _ => format!("((top - {level}) / ({level} - bottom))"),
    };
    format!("with(as.list(p), c(p, absolute_ec50 = ec50 / {odds}^(1 / hill)))")
}

/// One entry of the list that fit.R reads.
fn curve(output: &Output, group: usize, member: &Member) -> Option<String> {
    let (fit, terms) = (member.fit.as_ref()?, output.model.terms().iter());
    let is_free = |term: Term| member.settles(term) || term == Term::Hill && member.shares_slope();
    // Rounding would move a curve that lacks a term too far for R to find its way back.
    let is_regular = terms.clone().all(|&(_, term)| term == Term::Crossing || member.value(term).is_finite());
    let start = terms.clone().filter(|(_, term)| !matches!(term, Term::Crossing | Term::Rate)).map(
        |&(name, term)| {
            let value = output.source.spec.held(term).filter(|_| term != Term::Hill).unwrap_or(fit.raw(term));
            let rounded = if is_regular && is_free(term) {
                format!("{value:.3e}").parse().unwrap_or(value)
            } else {
                value
            };
            format!("{name} = {}", if rounded.is_finite() { format!("{rounded:?}") } else { "Inf".into() })
        },
    );
    let named = |is_wanted: &dyn Fn(Term) -> bool| {
        strings(terms.clone().filter(|(_, term)| is_wanted(*term)).map(|(name, _)| name))
    };
    Some(format!(
        "  list(group = {}, replicate = {}, responds = {}, shares = {}, start = c({}), free = {}, undetermined = {})",
        group + 1,
        member.replicate + 1,
        member.responds.to_string().to_uppercase(),
        member.shares_slope().to_string().to_uppercase(),
        start.collect::<Vec<_>>().join(", "),
        named(&is_free),
        named(&|term| member.value(term).is_nan())
    ))
}
