//! Fits the model that a study was planned with, so that nothing about its design is guessed.

use std::ops::ControlFlow::{self, Break, Continue};

use yates_table::{Subset, Table};

use super::{
    Finding, Kind, Question, Study,
    strata::Stratum,
    survey::{Group, Treatment, cells},
};
use crate::{Progress, Result, model::require_rows};

#[derive(Clone, Debug, Default)]
pub struct Planned {
    pub fixed_blocks: Vec<String>,
    /// Each random effect, by the columns that together tell its levels apart.
    pub strata: Vec<Vec<String>>,
}

pub(super) fn analyse(
    table: &Table,
    question: &Question,
    planned: &Planned,
    progress: &dyn Progress,
) -> Result<Finding> {
    Ok(match read(table, question, planned, progress)? {
        Continue((study, strata, notes)) => {
            let steadied = study.steadied_response()?;
            Finding::Analysis(Box::new(study.analyse_with(strata, &steadied, notes, Vec::new())?))
        }
        Break(finding) => finding,
    })
}

/// A study with its strata, and the notes on them.
type Read<'a> = (Study<'a>, Vec<Stratum>, Vec<String>);

/// Breaks off if no test is possible.
pub(super) fn read<'a>(
    table: &'a Table,
    question: &'a Question,
    planned: &Planned,
    progress: &'a dyn Progress,
) -> Result<ControlFlow<Finding, Read<'a>>> {
    let total = if let Some(Kind::Proportion(total)) = &question.kind { Some(total) } else { None };
    let design = question.factors.iter().chain(&planned.fixed_blocks).chain(planned.strata.iter().flatten());
    let needed: Vec<&str> = [&question.response]
        .into_iter()
        .chain(total)
        .chain(&question.covariates)
        .chain(design)
        .map(String::as_str)
        .collect();
    let subset = Subset::complete(table, table.columns_named(needed.iter().copied())?);
    require_rows(&subset, 3)?;
    let columns = |names: &[String]| table.columns_named(names.iter().map(String::as_str));
    let treatments: Vec<Treatment> = columns(&question.factors)?
        .into_iter()
        .map(|column| Treatment::new(column, &subset, false))
        .collect();
    let cells = cells(&treatments, subset.len());
    let kind = match &question.kind {
        Some(kind) => kind.clone(),
        None => Kind::of(table, table.column(&question.response)?, &subset, &cells, &needed)?,
    };

    let (mut groups, mut strata) = (Vec::<Group>::new(), Vec::<Stratum>::new());
    for names in &planned.strata {
        let (columns, partition) = columns(names).map(|columns| (columns.clone(), subset.cells(columns)))?;
        if let [column] = columns[..] {
            let group = Group { is_given: true, ..Group::new(column, &subset, &treatments) };
            let factors: Vec<String> = group
                .confounded(&treatments)
                .into_iter()
                .map(|index| treatments[index].name.clone())
                .collect();
            if partition.groups() > 1 && !factors.is_empty() {
                return Ok(Break(Finding::Confounded { group: group.name, factors }));
            }
            groups.push(group);
        }
        // Lost rows can leave a stratum that is the rows, the treatments or another stratum.
        let is_new = !strata.iter().any(|known| known.partition.same_as(&partition));
        if is_new && partition.groups() < subset.len() && !cells.nests_in(&partition) {
            strata.push(Stratum { columns: names.clone(), partition, slopes: Vec::new() });
        }
    }
    let mut notes: Vec<String> = strata
        .iter()
        .map(|stratum| format!("As planned, {} has a random effect.", stratum.columns.join(":")))
        .collect();
    let varying = columns(&planned.fixed_blocks)?.into_iter().filter(|column| {
        let blocks = subset.partition(column);
        blocks.groups() > 1 && !strata.iter().any(|stratum| stratum.partition.same_as(&blocks))
    });
    let settings: Vec<String> = varying.map(|column| column.name().into()).collect();
    notes.extend(settings.iter().map(|name| format!("As planned, the model allows for {name}.")));
    let study = Study { table, question, kind, treatments, groups, settings, progress };
    Ok(Continue((study, strata, notes)))
}
