//! The three ways to name a design: by its type, by a handle, or by its runs.

use schemars::JsonSchema;
use serde::Deserialize;
use yates_design::doe::{Design, DesignType, MOST_RUNS, ModelOrder, Outline, RUN, Recipe};
use yates_protocol::{Category, Exposure};
use yates_table::{Column, Table};

use super::{Region, responses, sheet};
use crate::{
    dataset::Dataset,
    error::{Error, Result},
    schema,
    tool::Call,
};

#[derive(Clone, Deserialize, JsonSchema)]
#[schemars(extend("x-control" = "design"))]
pub struct DesignId(pub String);

#[derive(Deserialize, JsonSchema)]
pub struct Source {
    /// A result that holds a design, or a table of runs.
    #[schemars(extend("x-label" = "Design", "x-help" = "Results that are typed in its run sheet come with it."))]
    result_id: Option<DesignId>,
    /// A table: a filled run sheet, runs of your own with `factors`, or results with a column `run` for `result_id`.
    #[schemars(extend("x-label" = "From a file", "x-control" = "design", "x-advanced" = true))]
    #[schemars(extend("x-help" = "Results for that design, with a column “run”. Or, with no design, runs of your own."))]
    data_id: Option<String>,
    /// The table's columns of results, if they are not those that were planned.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    responses: Vec<String>,
    /// In place of a handle: a named design, in standard order.
    #[schemars(extend("x-advanced" = true, "x-for" = {"result_id": [""]}, "x-help" = "A named design for these factors, in standard order."))]
    design_type: Option<DesignType>,
    #[serde(flatten)]
    region: Region,
    /// In place of a handle: runs of your own, each a list of factors with their settings.
    #[serde(default)]
    #[schemars(extend("x-for-programs" = true))]
    runs: Vec<Vec<Setting>>,
    /// The model. If left out, the one that the design was made for.
    #[schemars(extend("x-advanced" = true, "x-label" = "Model"))]
    model_order: Option<ModelOrder>,
    /// With design_type: the number of runs.
    #[schemars(range(min = 2, max = 5000), extend("x-for-programs" = true))]
    n_runs: Option<usize>,
    /// With design_type: the number of centre runs.
    #[schemars(range(max = 1000), extend("x-for-programs" = true))]
    center_points: Option<usize>,
    /// With a central_composite: if false, its axial runs leave the bounds.
    #[schemars(extend("x-for-programs" = true))]
    inscribed: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Setting {
    factor: String,
    value: String,
}

pub struct Found {
    pub design: Design,
    /// Whether the runs are in a named design's standard order, and were never shown to anyone.
    pub is_bare: bool,
    /// Whether the user or an earlier call said what the model is.
    pub has_order: bool,
}

impl Source {
    /// With any responses that came with it.
    pub fn find(&self, call: &mut Call) -> Result<Found> {
        let handles = self.result_id.is_some() || self.data_id.is_some();
        if [self.design_type.is_some(), !self.runs.is_empty(), handles]
            .into_iter()
            .filter(|&given| given)
            .count()
            > 1
        {
            return Err(Error::invalid(
                "The design is given in more than one way.",
                "Give one of 'result_id' or 'data_id', 'design_type', and 'runs'.",
            ));
        }
        if !self.responses.is_empty()
            && (self.design_type.is_some()
                || !self.runs.is_empty()
                || self.data_id.is_none()
                    && self.result_id.as_ref().is_some_and(|id| call.workspace.table(Some(&id.0)).is_err()))
        {
            return Err(Error::invalid(
                "'responses' names columns of a table, and none is given.",
                "Give the table as 'data_id', or give 'results'.",
            ));
        }
        let mut found = match self.design_type {
            Some(kind) => {
                let or_handle = |error: Error| {
                    error.or_else("For a design that was recommended or made earlier, give its result_id.")
                };
                schema::require_applicable::<Recipe>(&call.resolved.arguments, "design_type")
                    .map_err(or_handle)?;
                let recipe = Recipe {
                    n_runs: self.n_runs,
                    center_points: self.center_points,
                    inscribed: self.inscribed,
                    model_order: self.model_order,
                    ..Recipe::default()
                };
                let built =
                    recipe.build(kind, self.region.space(kind.is_mixture())?, 0, false, call.progress);
                let design = built.map_err(|error| or_handle(error.into()))?.design;
                Found { design, is_bare: true, has_order: true }
            }
            None if self.n_runs.is_some() || self.center_points.is_some() || self.inscribed.is_some() => {
                return Err(Error::invalid(
                    "'n_runs', 'center_points' and 'inscribed' go with 'design_type'.",
                    "Leave them out.",
                ));
            }
            None if !self.runs.is_empty() => self.listed_runs(call)?,
            None => self.by_handle(call)?,
        };
        found.design.outline.order = self.model_order.unwrap_or(found.design.outline.order);
        found.has_order |= self.model_order.is_some();
        Ok(found)
    }

    fn by_handle(&self, call: &mut Call) -> Result<Found> {
        let workspace = call.workspace;
        let id = self.result_id.as_ref().map(|id| id.0.as_str()).or(self.data_id.as_deref());
        let mut found = match workspace.table(id) {
            Ok(data) => self.in_table(call, data)?,
            Err(_) if id.is_none() => {
                return Err(Error::invalid(
                    "No design is given.",
                    "Give 'result_id' from create_design or recommend, a table as 'data_id', or 'design_type' with 'factors'.",
                ));
            }
            Err(_) => {
                let id = id.unwrap_or_default();
                let mut design = Design::clone(workspace.design(id)?);
                design.outline.space = self.region.amended(&design.outline.space)?;
                call.inherit(id);
                Found { design, is_bare: false, has_order: true }
            }
        };
        if let (Some(_), Some(id)) = (&self.result_id, &self.data_id) {
            let data = workspace.table(Some(id))?;
            read_from(call, data);
            let before = found.design.responses.clone();
            let planned: Vec<String> = before.iter().map(|it| it.name.clone()).collect();
            let brought = responses::read(call, &found.design, &data.table, &planned, &self.responses)?;
            sheet::add_results(&mut found.design, &data.table, brought)?;
            responses::report_replaced(call, &before, &found.design, false)?;
        }
        Ok(found)
    }

    fn in_table(&self, call: &mut Call, data: &Dataset) -> Result<Found> {
        read_from(call, data);
        let stored =
            data.plan.as_deref().map(crate::sheet::Plan::unpack).transpose()?.and_then(|plan| plan.runs);
        let has_order = stored.is_some();
        let (outline, planned) = stored.map_or_else(
            || self.own_outline().map(|outline| (outline, Vec::new())),
            |it| Ok((it.outline, it.responses)),
        )?;
        outline
            .space
            .names()
            .filter_map(|name| data.table.column(name).ok())
            .for_each(|it| call.summarises(it));
        let mut design = sheet::read(outline, &data.table)?;
        design.responses = responses::read(call, &design, &data.table, &planned, &self.responses)?;
        if has_order {
            design.outline.space = self.region.amended(&design.outline.space)?;
        }
        Ok(Found { design, is_bare: false, has_order })
    }

    fn own_outline(&self) -> Result<Outline> {
        Ok(Outline {
            kind: None,
            space: self.region.space(false)?,
            order: ModelOrder::Linear,
            hard_to_change: Vec::new(),
            campaign: None,
        })
    }

    fn listed_runs(&self, call: &mut Call) -> Result<Found> {
        let table = self.table_of_runs()?;
        let mut design = sheet::read(self.own_outline()?, &table)?;
        let mut others = table
            .columns()
            .iter()
            .map(Column::name)
            .filter(|name| sheet::require_response_name(&design, name).is_ok());
        if let Some(stranger) = others.find(|name| *name != "response") {
            design.space().find(stranger)?;
        }
        design.responses = responses::read(call, &design, &table, &["response".into()], &[])?;
        Ok(Found { design, is_bare: false, has_order: false })
    }

    fn table_of_runs(&self) -> Result<Table> {
        if self.runs.len() > MOST_RUNS || self.runs.iter().any(|run| run.len() > 100) {
            return Err(Error::new(
                Category::LimitExceeded,
                format!("A design can have {MOST_RUNS} runs."),
                "Give a part of it.",
            ));
        }
        let mut names: Vec<&str> = Vec::new();
        for setting in self.runs.iter().flatten() {
            names.extend(
                (names.len() < 100 && !names.contains(&setting.factor.as_str()))
                    .then_some(setting.factor.as_str()),
            );
        }
        let rows: Vec<u32> = (0..self.runs.len() as u32).collect();
        let column = |name: &str| {
            // Proposed runs have numbers, and may be listed after runs that have none.
            let text = |(run, place): (&Vec<Setting>, usize)| match run.iter().find(|it| it.factor == name) {
                Some(setting) => setting.value.trim().to_owned(),
                None if name == RUN => place.to_string(),
                None => String::new(),
            };
            let texts: Vec<String> = self.runs.iter().zip(1..).map(text).collect();
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            Column::from_level_texts(name, &texts, &rows)
        };
        Ok(Table::new(names.into_iter().map(column).collect()))
    }
}

/// A file's runs are the user's rows.
fn read_from(call: &mut Call, data: &Dataset) {
    call.reads_simulated |= data.is_simulated;
    call.reads_rows |= data.layout.is_some() || !data.lineage.is_empty() || data.holds_rows;
    call.withhold_if(data.exposure == Exposure::RowLevel);
}
