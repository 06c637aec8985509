//! Tables and results under their handles, and the one way in which a tool is called.

use std::{ops::Range, sync::Arc};

use serde_json::{Map, Value, json};
use yates_design::{Experiment, doe::Design};
use yates_protocol::{
    Category, Exposure, ImportOptions, Outgoing, Policy, TableSummary, TableView, ToolCall, ToolError,
    ToolSpec, for_model,
};
use yates_stats::{Progress, Unwatched};
use yates_table::Table;

use crate::{
    Crew, Detail, Outcome,
    dataset::Dataset,
    error::Error,
    experiment::gather_description,
    fitted::Fitted,
    normalise::{normalise, unwrapped},
    registry,
    tool::Call,
};

#[derive(Default)]
pub struct Workspace {
    tables: Vec<Arc<Dataset>>,
    results: Vec<Arc<Outcome>>,
    /// Runs the chunks of tools that split their work. Without one, they run in turn.
    pub crew: Option<Arc<dyn Crew>>,
}

/// What a host may settle about a call. Replaying a call with the same options gives the same handles.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions<'a> {
    pub result_id: Option<&'a str>,
    /// The id of the table that the call makes, if it makes one.
    pub new_data_id: Option<&'a str>,
    /// The user made this call in a form. A table that a model narrows down to single rows is hidden
    /// from models, while one from which the user excludes an outlier is not.
    pub by_user: bool,
}

impl Workspace {
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file into the table `data_id`, or else the next of `d1`, `d2`, ...
    ///
    /// # Errors
    /// If the file is not a table, can be read in more than one way, or is too large.
    pub fn load(
        &mut self,
        bytes: &[u8],
        file_name: &str,
        data_id: Option<&str>,
    ) -> Result<TableSummary, ToolError> {
        self.load_with(bytes, file_name, data_id, &ImportOptions::default())
    }

    /// As [`Self::load`], with the user's choices. Loading under a `data_id` again replaces that table.
    ///
    /// # Errors
    /// As [`Self::load`], and if an option does not fit the file.
    pub fn load_with(
        &mut self,
        bytes: &[u8],
        file_name: &str,
        data_id: Option<&str>,
        options: &ImportOptions,
    ) -> Result<TableSummary, ToolError> {
        let loaded = yates_table::read_with(bytes, options).map_err(Error::from)?;
        let data = Dataset::from_file(self.table_id(data_id), file_name, loaded);
        let summary = data.summary();
        self.keep(data.into());
        Ok(summary)
    }

    fn table_id(&self, chosen: Option<&str>) -> String {
        chosen.map_or_else(|| next_id('d', self.tables.iter().map(|data| data.id.as_str())), String::from)
    }

    fn keep(&mut self, data: Arc<Dataset>) {
        self.tables.retain(|known| known.id != data.id);
        self.tables.push(data);
    }

    /// Some rows of a table as text, with `None` for a missing cell.
    ///
    /// # Errors
    /// If there is no such table.
    pub fn cells(&self, data_id: &str, rows: Range<usize>) -> Result<Vec<Vec<Option<String>>>, ToolError> {
        let table = &self.table(Some(data_id))?.table;
        let rows = rows.start..rows.end.min(table.n_rows());
        Ok(rows.map(|row| table.columns().iter().map(|column| column.cell(row)).collect()).collect())
    }

    /// A table as a CSV file, with any plan that it carries.
    ///
    /// # Errors
    /// If there is no such table.
    pub fn csv(&self, data_id: &str) -> Result<String, ToolError> {
        Ok(self.table(Some(data_id))?.csv())
    }

    /// The same as the cells of a worksheet.
    ///
    /// # Errors
    /// If there is no such table.
    pub fn worksheet(&self, data_id: &str) -> Result<TableView, ToolError> {
        Ok(self.table(Some(data_id))?.worksheet())
    }

    /// Calls a tool and returns its result or its error as JSON, at the `detail` that the arguments ask for.
    /// A call at the detail `agent` counts as a model's.
    pub fn execute_tool(&mut self, name: &str, arguments: Value) -> Value {
        let mut call = ToolCall::new(name, unwrapped(arguments));
        let detail = take_detail(&mut call.arguments);
        let options = RunOptions { by_user: !matches!(detail, Ok(Detail::Agent)), ..RunOptions::default() };
        match (detail.clone().and_then(|_| self.run_with(&call, options, &Unwatched)), detail) {
            (Ok(outcome), detail) => outcome.json(detail.unwrap_or_default()),
            (Err(error), Ok(Detail::Agent)) => for_model(Outgoing::Error(&error), Policy::default()),
            (Err(error), _) => json!(error),
        }
    }

    /// Calls a tool and keeps its result as `result_id`, or else as the next of `r1`, `r2`, ...
    ///
    /// # Errors
    /// With the cause and its fix. A call that fails takes no id and changes nothing.
    pub fn run(
        &mut self,
        call: &ToolCall,
        result_id: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<Arc<Outcome>, ToolError> {
        self.run_with(call, RunOptions { result_id, ..RunOptions::default() }, progress)
    }

    /// As [`Self::run`], for a host that also names new tables.
    ///
    /// # Errors
    /// As [`Self::run`].
    pub fn run_with(
        &mut self,
        call: &ToolCall,
        RunOptions { result_id, new_data_id, by_user }: RunOptions,
        progress: &dyn Progress,
    ) -> Result<Arc<Outcome>, ToolError> {
        let entry = registry::find(call)?;
        let (spec, run) = entry.linked()?;
        let mut given = ToolCall::new(entry.name, arguments_object(call.arguments.clone())?.into());
        take_detail(&mut given.arguments)?;
        if cfg!(feature = "all-tools") {
            gather_description(&mut given.arguments, &spec.parameters);
        }
        let no_table = Arc::new(Dataset::new(String::new(), "", Table::new(Vec::new())));
        let data = if entry.needs_table { self.data_for(spec, &given.arguments)? } else { &no_table };
        let resolved = ToolCall::new(
            entry.name,
            normalise(&given, &spec.parameters, &data.table).map_err(|error| error.of(&given))?,
        );
        let mut own_arguments = resolved.arguments.clone();
        own_arguments
            .as_object_mut()
            .filter(|_| entry.needs_table)
            .map(|arguments| arguments.shift_remove("data_id"));

        let id = result_id
            .map_or_else(|| next_id('r', self.results.iter().map(|result| result.result_id())), String::from);
        let mut context = Call {
            workspace: self,
            progress,
            data,
            resolved: &resolved,
            new_data_id: self.table_id(new_data_id),
            by_user,
            rows: None,
            warnings: Vec::new(),
            exposure: data.exposure,
            reads_simulated: false,
            reads_rows: false,
        };
        let report = run(own_arguments, &mut context);
        let is_telling = !by_user && context.exposure == Exposure::RowLevel;
        let outcome = report.and_then(|report| Outcome::new(id, spec, context, report));
        let outcome = Arc::new(outcome.map_err(|error| error.withheld_if(is_telling).of(&resolved))?);
        self.results.retain(|known| known.result_id() != outcome.result_id());
        self.results.push(outcome.clone());
        outcome.new_table().into_iter().for_each(|data| self.keep(data.clone()));
        Ok(outcome)
    }

    fn data_for(&self, spec: &ToolSpec, arguments: &Value) -> Result<&Arc<Dataset>, ToolError> {
        let handle = |name: &str| {
            let given = unwrapped(arguments[name].clone());
            let first = given.get(0).unwrap_or(&given);
            Some(first.as_str().map_or_else(|| first.to_string(), String::from))
                .filter(|id| !first.is_null() && !id.is_empty())
        };
        let Some(name) = registry::model_argument(&spec.parameters) else {
            return self.table(handle("data_id").as_deref());
        };
        let id = handle(name).ok_or_else(|| {
            ToolError::new(
                Category::InvalidArgument,
                format!("The argument '{name}' is missing."),
                self.how_to_name(&MODEL),
            )
        })?;
        Ok(&self.model(&id)?.data)
    }

    pub(crate) fn table(&self, id: Option<&str>) -> Result<&Arc<Dataset>, ToolError> {
        let found = match (id, self.tables.as_slice()) {
            (None, [only]) => Some(only),
            (None, _) => None,
            (Some(id), tables) => tables.iter().find(|data| data.id.eq_ignore_ascii_case(id.trim())),
        };
        found.ok_or_else(|| ToolError::no_table(id, self.tables.iter().map(|data| data.id.clone()).collect()))
    }

    /// A table by its own handle, or by that of the result which made it.
    pub(crate) fn sheet(&self, id: &str) -> Result<&Arc<Dataset>, ToolError> {
        self.result(id).and_then(|result| result.new_table()).map_or_else(|| self.table(Some(id)), Ok)
    }

    /// The tables that carry a plan, oldest first.
    pub(crate) fn sheets(&self) -> impl Iterator<Item = &Arc<Dataset>> {
        self.tables.iter().filter(|data| data.plan.is_some())
    }

    pub(crate) fn result(&self, id: &str) -> Option<&Arc<Outcome>> {
        self.results.iter().find(|result| result.result_id().eq_ignore_ascii_case(id.trim()))
    }

    pub(crate) fn known_result(&self, id: &str) -> Result<&Arc<Outcome>, ToolError> {
        let fix = "Give the result_id that an earlier call returned.";
        self.result(id).ok_or_else(|| {
            ToolError::new(Category::UnknownResult, format!("There is no result '{id}'."), fix)
        })
    }

    pub(crate) fn model(&self, id: &str) -> Result<&Arc<Fitted>, ToolError> {
        self.held(id, &MODEL)
    }

    pub(crate) fn experiment(&self, id: &str) -> Result<&Arc<Experiment>, ToolError> {
        self.held(id, &EXPERIMENT)
    }

    pub(crate) fn design(&self, id: &str) -> Result<&Arc<Design>, ToolError> {
        self.held(id, &DESIGN)
    }

    /// Each design with its handle, oldest first.
    pub(crate) fn designs(&self) -> impl Iterator<Item = (&str, &Arc<Design>)> {
        self.results.iter().filter_map(|result| Some((result.result_id(), result.design()?)))
    }

    fn held<T>(&self, id: &str, wanted: &Held<T>) -> Result<&Arc<T>, ToolError> {
        let result = self.result(id);
        result.and_then(|result| (wanted.within)(result)).ok_or_else(|| {
            let (category, diagnosis) = match result {
                None => (Category::UnknownResult, format!("There is no result '{id}'.")),
                Some(result) => (
                    Category::InvalidArgument,
                    format!("Result '{id}' came from {}, and holds no {}.", result.call.tool, wanted.noun),
                ),
            };
            ToolError::new(category, diagnosis, self.how_to_name(wanted)).matching(id, self.holders(wanted))
        })
    }

    fn holders<T>(&self, wanted: &Held<T>) -> Vec<String> {
        let holders = self.results.iter().filter(|result| (wanted.within)(result).is_some());
        holders.map(|result| result.result_id().into()).collect()
    }

    fn how_to_name<T>(&self, wanted: &Held<T>) -> String {
        match self.holders(wanted).as_slice() {
            [] => format!("{} first, then pass its result_id.", wanted.first_step),
            ids => format!("The results that hold one are: {}.", ids.join(", ")),
        }
    }
}

/// Something that a result holds for later tools.
struct Held<T> {
    noun: &'static str,
    first_step: &'static str,
    within: fn(&Outcome) -> Option<&Arc<T>>,
}

const MODEL: Held<Fitted> = Held { noun: "model", first_step: "Fit a model", within: Outcome::model };
const DESIGN: Held<Design> =
    Held { noun: "design", first_step: "Run recommend or create_design", within: Outcome::design };
const EXPERIMENT: Held<Experiment> =
    Held { noun: "experiment", first_step: "Run define_experiment", within: Outcome::experiment };

fn next_id<'a>(prefix: char, taken: impl Iterator<Item = &'a str>) -> String {
    let last = taken.filter_map(|id| id.strip_prefix(prefix)?.parse::<u32>().ok()).max().unwrap_or(0);
    format!("{prefix}{}", u64::from(last) + 1)
}

fn arguments_object(arguments: Value) -> Result<Map<String, Value>, ToolError> {
    match unwrapped(arguments) {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        _ => Err(ToolError::new(
            Category::InvalidArgument,
            "The arguments are not an object.",
            r#"Give them like {"response": "signal"}."#,
        )),
    }
}

fn take_detail(arguments: &mut Value) -> Result<Detail, ToolError> {
    let given = arguments
        .as_object_mut()
        .and_then(|arguments| arguments.shift_remove("detail"))
        .filter(|detail| !detail.is_null());
    given.map_or(Ok(Detail::default()), |detail| {
        serde_json::from_value(detail.clone()).map_err(|_| {
            ToolError::new(
                Category::InvalidArgument,
                format!("{detail} is not a choice for 'detail'."),
                "Use one of: minimal, standard, agent.",
            )
        })
    })
}
