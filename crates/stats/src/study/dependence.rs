//! Signs that an analysis counts as independent some rows that are not.

use yates_table::{
    Column, Subset, Table,
    structure::{Partition, column_nests},
};

use super::{
    hint::Hint,
    survey::{Group, Survey, Treatment, candidates, cells},
};
use crate::{
    Result, Test,
    descriptive::Moments,
    model::{
        Frame, Model,
        columns::{Block, cross},
        design::sum_of_squares,
    },
};

/// Shared among the groupings and covariates that are tried.
const SLOPE_LEVEL: f64 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub enum Dependence {
    /// Each level of the factor has one level of the group.
    Confounded { group: String, factor: String },
    /// The factor was applied to whole groups, of which there are so many.
    Unit { group: String, factor: String, count: usize },
    /// Rows share the levels of these columns, across the factors.
    Blocks(Vec<String>),
}

/// The worst grouping that an analysis does not allow for.
///
/// `predictors` are its columns, each with whether it has a slope. `allowed` are the groupings that it
/// treats as sampled. With any of those, only a missing unit is reported.
pub fn dependence(
    table: &Table,
    subset: &Subset,
    named: &[&str],
    predictors: &[(&Column, bool)],
    allowed: &[Vec<String>],
) -> Result<Option<Dependence>> {
    let mut candidates = candidates(table, named);
    if !allowed.is_empty() {
        candidates
            .retain(|candidate| predictors.iter().any(|(predictor, _)| column_nests(candidate, predictor)));
    }
    if candidates.is_empty() {
        return Ok(None);
    }
    let treatments: Vec<Treatment> =
        predictors.iter().map(|&(column, is_amount)| Treatment::new(column, subset, is_amount)).collect();
    let allowed = allowed
        .iter()
        .map(|columns| Ok(subset.cells(table.columns_named(columns.iter().map(String::as_str))?)))
        .collect::<Result<Vec<Partition>>>()?;
    let groups = Survey::new(table, &candidates, subset, &treatments)?.groups;
    for group in &groups {
        let is_covered = |index: &usize| {
            allowed
                .iter()
                .any(|known| group.partition.nests_in(known) && known.nests_in(&treatments[*index].partition))
        };
        let is_treatment = |index: &usize| !Hint::of(&treatments[*index].name).is_unit();
        let name = |index: usize| (group.name.clone(), treatments[index].name.clone());
        if let [index] = group.confounded(&treatments)[..] {
            let (group, factor) = name(index);
            return Ok(Some(Dependence::Confounded { group, factor }));
        }
        if let Some(index) =
            group.between.iter().copied().find(|index| is_treatment(index) && !is_covered(index))
        {
            let (count, (group, factor)) = (group.partition.groups(), name(index));
            return Ok(Some(Dependence::Unit { group, factor, count }));
        }
    }
    let cells = cells(&treatments, subset.len());
    let is_block = |group: &&Group| group.between.is_empty() && allowed.is_empty();
    let mut blocks: Vec<&Group> =
        groups.iter().filter(is_block).filter(|group| group.hint < Hint::Replicate).collect();
    if blocks.is_empty() {
        blocks.extend(groups.iter().filter(is_block).filter(|group| group.partition.cross(&cells).repeats()));
    }
    Ok((!blocks.is_empty())
        .then(|| Dependence::Blocks(blocks.iter().map(|group| group.name.clone()).collect())))
}

/// A block and a factor of the model whose combinations have residuals in common, as whole plots do
/// when the model leaves them out. The factor is then tested against too small an error.
pub fn shared_residuals(model: &Model, frame: &Frame) -> Result<Option<(Vec<String>, String)>> {
    let (layout, random) = (&model.fit.layout, &model.spec.formula.random);
    let factors = || {
        layout
            .predictors
            .iter()
            .filter(|predictor| predictor.is_factor())
            .filter_map(|predictor| predictor.expr.plain_column())
    };
    let fixed_blocks = factors()
        .filter(|name| Hint::of(name).is_unit() || Hint::of(name) == Hint::Replicate)
        .map(|name| vec![name.to_owned()]);
    let blocks: Vec<Vec<String>> = random.iter().map(|term| term.group.clone()).chain(fixed_blocks).collect();
    let (rows, weights) = (frame.n_rows(), frame.weights.as_deref());
    let tried = (blocks.len() * factors().count()) as f64;
    for block in blocks.iter().filter(|_| tried > 0.0 && model.family().is_none()) {
        let groups = frame.partition(block)?;
        for name in factors().filter(|name| !block.iter().any(|column| column == name)) {
            let factor = frame.subset.factor(frame.table.column(name)?);
            if groups.groups() * factor.n_levels() > rows {
                continue;
            }
            let by_level = [Some(model.residuals.as_slice()), None]
                .map(|values| Block::grouped(factor.codes(), factor.n_levels(), values));
            let sums =
                cross(&[Block::grouped(groups.codes(), groups.groups(), None)], &by_level, weights, rows);
            let (totals, sizes) = sums.as_slice().split_at(sums.len() / 2);
            let filled = totals.iter().zip(sizes).filter(|(_, size)| **size > 0.0);
            let (count, between) =
                (filled.clone().count(), filled.map(|(total, size)| total * total / size).sum::<f64>());
            let df_between = (count + 1).saturating_sub(groups.groups() + factor.n_levels());
            let df_within = model.residual_df - count as f64 + factor.n_levels() as f64;
            let within = sum_of_squares(&model.residuals, weights) - between;
            if df_between > 0
                && df_within > 0.0
                && Test::f(between / df_between as f64 / (within / df_within), df_between, df_within).p_value
                    < 0.05 / tried
            {
                return Ok(Some((block.clone(), name.into())));
            }
        }
    }
    Ok(None)
}

/// A grouping and a covariate whose slope clearly differs between the groups, where the model gives them all one.
/// The average slope is then judged against the rows, and not against the groups.
pub fn shared_slopes(model: &Model, frame: &Frame) -> Result<Option<(Vec<String>, String)>> {
    let random = &model.spec.formula.random;
    let has_no_slopes = random.iter().all(|term| term.effects.variables.is_empty());
    if !has_no_slopes || model.family().is_some() || frame.weights.is_some() {
        return Ok(None);
    }
    let covariates = model.fit.layout.predictors.iter().filter(|predictor| !predictor.is_factor());
    let covariates: Vec<_> = covariates.map(|predictor| &predictor.expr).collect();
    let level = SLOPE_LEVEL / (random.len() * covariates.len()) as f64;
    for term in random {
        let members = frame.partition(&term.group)?.members();
        for covariate in &covariates {
            let values = frame.numbers(covariate)?;
            let (mut count, mut between) = (0, 0.0);
            for rows in &members {
                let own: Vec<f64> = rows.iter().map(|&row| values[row as usize]).collect();
                if own.iter().any(|value| *value != own[0]) {
                    let spread = Moments::of(&own);
                    let product =
                        |(&row, value): (&u32, &f64)| model.residuals[row as usize] * (value - spread.mean);
                    between += rows.iter().zip(&own).map(product).sum::<f64>().powi(2) / spread.squares;
                    count += 1;
                }
            }
            let within = sum_of_squares(&model.residuals, None) - between;
            let df_within = model.residual_df - (members.len() + count) as f64;
            if count > 2
                && df_within > 0.0
                && Test::f(between / (count - 1) as f64 / (within / df_within), count - 1, df_within).p_value
                    < level
            {
                return Ok(Some((term.group.clone(), covariate.code())));
            }
        }
    }
    Ok(None)
}
