//! The values of each group, and the checks that the rows are laid out as the method assumes.

use serde_json::json;
use yates_protocol::{Category, ToolCall};
use yates_stats::model::{referenced_factor, require_levels, require_rows, require_variation};
use yates_table::{Column, Factor, Subset, r, structure::Partition};

use super::{CompareGroups, Method};
use crate::{
    arguments::require_distinct,
    error::{Error, Result},
    independence::{self, Usage},
    tool::Call,
};

pub struct Groups {
    /// If the rows are paired, each group lists the pairs in the same order.
    pub values: Vec<Vec<f64>>,
    pub levels: Vec<String>,
}

impl Groups {
    pub fn gather(tool: &CompareGroups, method: Method, call: &mut Call) -> Result<Self> {
        let (response, column) = (call.column(&tool.response)?, call.column(&tool.factor)?);
        let pairing = tool.paired_by.as_deref().map(|name| call.column(name)).transpose()?;
        let columns = [response, column].into_iter().chain(pairing);
        require_distinct(columns.clone())?;
        response.numbers()?;
        let mut subset = Subset::complete(&call.data.table, columns);
        require_rows(&subset, 3)?;
        let all_levels = subset.factor(column);
        require_levels(&all_levels, column.name())?;
        if method.has_estimate() && all_levels.n_levels() > 2 {
            return Err(too_many_levels(tool, method, all_levels.n_levels(), call));
        }
        if let Some(pairing) = pairing {
            keep_complete_pairs(tool, &mut subset, pairing, &all_levels, call)?;
        }
        let numbers = subset.numbers(response)?;
        require_variation(&numbers, response.name())?;
        let factor = referenced_factor(&subset, column, &tool.reference.pairs())?;
        call.account(&subset);
        call.summarises(response);
        call.names_levels(column, &factor);
        let pairs: Vec<Vec<String>> = pairing.iter().map(|pairing| vec![pairing.name().into()]).collect();
        independence::warn(
            call,
            &Usage {
                subset: &subset,
                outcomes: &[response.name()],
                predictors: &[(column, false)],
                allowed: &pairs,
            },
        )?;

        let mut values = factor.split(&numbers);
        if let Some(pairs) = pairing.map(|pairing| subset.factor(pairing)) {
            for ((&level, &pair), &value) in factor.codes().iter().zip(pairs.codes()).zip(numbers.iter()) {
                values[level as usize][pair as usize] = value;
            }
        }
        call.describes_groups(&values);
        Ok(Self { values, levels: factor.levels().to_vec() })
    }
}

fn keep_complete_pairs(
    tool: &CompareGroups,
    subset: &mut Subset,
    pairing: &Column,
    levels: &Factor,
    call: &Call,
) -> Result<()> {
    let (name, factor) = (pairing.name(), &*tool.factor);
    let (pairs, groups) = (Partition::from(&*subset.factor(pairing)), Partition::from(levels));
    if pairs.nests_in(&groups) {
        let diagnosis = format!(
            "No '{name}' is measured at more than one level of '{factor}', so the rows are not paired."
        );
        let (fix, better) = match pairs.repeats() {
            true => ("Use a mixed model, which counts each once.", mixed_model(tool, false, call)),
            false => ("Leave out 'paired_by'.", unpaired(tool, call)),
        };
        return Err(Error::invalid(diagnosis, fix).suggesting(better));
    }
    if pairs.cross(&groups).repeats() {
        let error = Error::invalid(
            format!(
                "Some '{name}' has several rows at one level of '{factor}', and a paired test takes just one."
            ),
            "Average the repeated rows first, or use a mixed model, which treats them as technical replicates.",
        );
        return Err(error.suggesting(mixed_model(tool, true, call)));
    }
    let sizes = pairs.sizes();
    let is_complete = |row: usize| sizes[pairs.codes()[row] as usize] == groups.groups();
    subset.retain(&format!("its {name} lacks a level of {factor}"), is_complete);
    Ok(require_rows(subset, 2 * groups.groups())?)
}

fn unpaired(tool: &CompareGroups, call: &Call) -> ToolCall {
    let mut better = call.without("paired_by");
    if let Some(method) = tool.method {
        better.arguments["method"] = method.with_pairing(false).name().into();
    }
    better
}

fn mixed_model(tool: &CompareGroups, repeats_in_cells: bool, call: &Call) -> ToolCall {
    let [response, factor, pair] =
        [&*tool.response, &*tool.factor, tool.paired_by.as_deref().unwrap_or_default()].map(r::name);
    let is_numeric = call.column(&tool.factor).is_ok_and(|column| column.numbers().is_ok());
    let term = if is_numeric { format!("factor({factor})") } else { factor.clone() };
    let cells = if repeats_in_cells { format!(" + (1 | {pair}:{factor})") } else { String::new() };
    call.on_same_table(
        "fit_mixed_model",
        json!({"formula": format!("{response} ~ {term} + (1 | {pair}){cells}")}),
    )
}

fn too_many_levels(tool: &CompareGroups, method: Method, levels: usize, call: &Call) -> Error {
    let better = match method {
        Method::MannWhitney => call.amended("method", "kruskal_wallis"),
        Method::Wilcoxon => call.amended("method", "friedman"),
        _ if tool.paired_by.is_some() => mixed_model(tool, false, call),
        _ => {
            call.on_same_table("anova_effect", json!({"response": &*tool.response, "factor": &*tool.factor}))
        }
    };
    let way = better.arguments["method"]
        .as_str()
        .map_or_else(|| better.tool.clone(), |name| format!("the method {name}"));
    Error::new(
        Category::InvalidArgument,
        format!("'{}' has {levels} levels, and the method {} compares two.", &*tool.factor, method.name()),
        format!("Use {way} to compare them all, or keep only the rows of two levels."),
    )
    .suggesting(better)
}
