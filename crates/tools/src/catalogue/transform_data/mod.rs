mod cells;
mod controls;
mod join;
mod reshape;
mod rows;
mod step;
mod work;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_protocol::{Block, Category, LineageStep, MethodNote, Rows, format};

use self::{
    step::{Op, Step},
    work::{Findings, Work},
};
use crate::{
    dataset::Dataset,
    error::{Error, Result},
    present::methods,
    registry::Group,
    tool::{Call, Reading, Report, Tool},
};

/// Since the file was read, those of joined tables included.
const MOST_STEPS: usize = 200;

/// Make a new table from this one: filter rows, remove an outlier, derive or recode a column, set a role or
/// reference level, reshape long or wide, aggregate replicates, normalise to each plate's controls, or
/// join another table. The old table is kept, and the new one gets an id of its own.
#[derive(Deserialize, JsonSchema)]
pub struct TransformData {
    /// Done in order, each to the outcome of the one before.
    #[schemars(extend("x-steps" = true))]
    steps: Vec<Step>,
}

#[derive(Serialize)]
pub struct Output {
    data_id: String,
    n_rows: usize,
    columns: Vec<String>,
    lineage: Vec<LineageStep>,
    #[serde(flatten)]
    findings: Findings,
    /// This call's steps in words.
    #[serde(skip)]
    done: Vec<String>,
    #[serde(skip)]
    code: String,
    #[serde(skip)]
    data: Arc<Dataset>,
}

impl Tool for TransformData {
    const NAME: &str = "transform_data";
    const TITLE: &str = "Filter, calculate, reshape or join";
    const GROUP: Group = Group::Prepare;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let (source, given) = (call.data, &call.resolved.arguments["steps"]);
        let (mut work, mut done) = (Work::new(call), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            work.call.progress.check("Transforming", Some(index as f64 / self.steps.len() as f64))?;
            let (op, rows_in) = (given[index]["op"].as_str().unwrap_or_default(), work.data.table.n_rows());
            let description = crate::schema::require_applicable::<Step>(&given[index], "op")
                .and_then(|()| apply(&mut work, step));
            let description =
                description.map_err(|error| error.within(&format!("Step {} ({op})", index + 1)))?;
            let (rows_out, reason) = (work.data.table.n_rows(), step.reason.clone());
            work.hide_if(work.data.is_few(rows_out));
            done.push(format!("{description}."));
            work.data.lineage.push(LineageStep {
                from: source.id.clone(),
                op: op.into(),
                description,
                rows_in,
                rows_out,
                reason,
            });
            if work.data.lineage.len() > MOST_STEPS {
                let cause = format!("A table may be at most {MOST_STEPS} steps from its files.");
                return Err(Error::new(
                    Category::LimitExceeded,
                    cause,
                    "Export the table, and load it as a file.",
                ));
            }
        }
        let Work { mut data, code, dropped, findings, .. } = work;
        let total = source.table.n_rows();
        call.rows =
            Some(Rows { total, used: total - dropped.iter().map(|rows| rows.count).sum::<usize>(), dropped });
        let code = code.join("\n");
        data.r_code = format!("{}\n{code}", source.r_code.trim_end());
        Ok(Output {
            data_id: data.id.clone(),
            n_rows: data.table.n_rows(),
            columns: data.table.columns().iter().map(|column| column.name().into()).collect(),
            lineage: data.lineage.clone(),
            findings,
            done,
            code,
            data: data.into(),
        })
    }
}

/// Does the step, and says what it did.
fn apply(work: &mut Work, step: &Step) -> Result<String> {
    match step.op {
        Op::Filter => rows::filter(work, step),
        Op::Exclude => rows::exclude(work, step),
        Op::Derive => cells::derive(work, step),
        Op::Recode => cells::recode(work, step),
        Op::SetRole => cells::set_role(work, step),
        Op::SetReference => cells::set_reference(work, step),
        Op::Long => reshape::long(work, step),
        Op::Wide => reshape::wide(work, step),
        Op::Aggregate => reshape::aggregate(work, step),
        Op::Normalise => controls::normalise(work, step),
        Op::Join => join::join(work, step),
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        const MOST_NAMED: usize = 40;
        let size = [format::counted(self.n_rows, "row"), format::counted(self.columns.len(), "column")];
        let more = if self.columns.len() > MOST_NAMED { ", and more" } else { "" };
        Ok(Reading {
            summary: format!(
                "The new table {} has {}. {}",
                self.data_id,
                format::list(size),
                self.done.join(" ")
            ),
            facts: vec![format!(
                "Its columns are {}{more}.",
                self.columns[..self.columns.len().min(MOST_NAMED)].join(", ")
            )],
            next_steps: vec![format!("Use table {} in the next tool.", self.data_id)],
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self.findings.tables.iter().cloned().map(Block::Table).collect())
    }

    fn methods(&self) -> Vec<MethodNote> {
        let step = |step: &LineageStep| match &step.reason {
            Some(reason) => format!("{} ({reason})", step.description),
            None => step.description.clone(),
        };
        let steps: Vec<String> = self.lineage.iter().map(step).collect();
        vec![methods::method(format!("The data were prepared in these steps. {}", steps.join(". ")), &[])]
    }

    fn r_code(&self) -> Option<String> {
        Some(format!("{}\nstr(d)", self.code))
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Some(&self.data)
    }
}
