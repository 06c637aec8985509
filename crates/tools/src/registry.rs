//! The list of tools, from which specs and dispatch both follow.

use std::sync::LazyLock;

use serde_json::{Value, json};
use yates_protocol::{Category, Control, ToolCall, ToolError, ToolSpec};

use crate::{
    catalogue,
    error::{Error, Result, nearest},
    normalise::normalise,
    outcome::AnyReport,
    schema,
    tool::{Call, Tool},
};

#[derive(Clone, Copy)]
pub enum Group {
    Start,
    Prepare,
    Compare,
    Model,
    ReadModel,
    Plan,
    Optimise,
    /// In no menu.
    Lookup,
}

impl Group {
    fn title(self) -> &'static str {
        match self {
            Self::Start => "Start here",
            Self::Prepare => "Prepare and look at data",
            Self::Compare => "Compare groups",
            Self::Model => "Fit a model",
            Self::ReadModel => "Read a fitted model",
            Self::Plan => "Plan an experiment",
            Self::Optimise => "Optimise a process",
            Self::Lookup => "",
        }
    }
}

type Run = fn(Value, &mut Call) -> Result<Box<dyn AnyReport>>;

/// A tool with its types erased. The schema is built when the tool is first used.
pub struct Entry {
    pub name: &'static str,
    pub needs_table: bool,
    /// `None` in a build that leaves the tool to a larger one.
    pub linked: Option<(LazyLock<ToolSpec>, Run)>,
}

impl Entry {
    pub fn linked(&self) -> std::result::Result<(&ToolSpec, Run), ToolError> {
        let cause = || format!("This build of Yates leaves out {}.", self.name);
        let left_out =
            || ToolError::new(Category::UnknownTool, cause(), "Use one with the feature all-tools.");
        self.linked.as_ref().map(|(spec, run)| (&**spec, *run)).ok_or_else(left_out)
    }

    /// A tool that every build has.
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            needs_table: T::NEEDS_TABLE,
            linked: Some((LazyLock::new(spec::<T>), run::<T>)),
        }
    }

    /// A tool that the page's first worker only names. Without the feature `all-tools`, neither its code nor
    /// its schema is linked.
    pub const fn on_demand<T: Tool>() -> Self {
        if cfg!(feature = "all-tools") {
            Self::of::<T>()
        } else {
            Self { name: T::NAME, needs_table: T::NEEDS_TABLE, linked: None }
        }
    }
}

/// Whether this build can run the tool, or else knows that no build can.
pub fn can_run(tool: &str) -> bool {
    catalogue::TOOLS.iter().all(|entry| entry.name != tool || entry.linked.is_some())
}

fn run<T: Tool>(arguments: Value, call: &mut Call) -> Result<Box<dyn AnyReport>> {
    let tool: T = serde_json::from_value(arguments).map_err(Error::unreadable)?;
    Ok(Box::new(tool.run(call)?))
}

/// Runs another tool on the call's table, as part of the call.
pub fn run_within(call: &mut Call, other: &ToolCall) -> Result<Box<dyn AnyReport>> {
    let (spec, run) = find(other)?.linked()?;
    let arguments = normalise(other, &spec.parameters, &call.data.table)?;
    let resolved = call.on_same_table(&other.tool, arguments.clone());
    let mut inner =
        Call { resolved: &resolved, new_data_id: String::new(), rows: None, warnings: Vec::new(), ..*call };
    let report = run(arguments, &mut inner);
    (call.rows, call.exposure) = (inner.rows, inner.exposure);
    (call.reads_rows, call.reads_simulated) = (inner.reads_rows, inner.reads_simulated);
    call.warnings.extend(inner.warnings);
    report
}

fn spec<T: Tool>() -> ToolSpec {
    let mut parameters = schema::of::<T>();
    let description =
        parameters.as_object_mut().and_then(|root| root.shift_remove("description")).unwrap_or_default();
    if T::NEEDS_TABLE && model_argument(&parameters).is_none() {
        parameters["properties"]["data_id"] = json!({
            "type": "string",
            "description": "The table. Needed only if several are loaded.",
            "x-control": Control::Table,
        });
    }
    ToolSpec {
        name: T::NAME.into(),
        title: T::TITLE.into(),
        group: T::GROUP.title().into(),
        description: description.as_str().unwrap_or_default().into(),
        parameters,
    }
}

/// The argument that names the model which a tool reads, if it reads one and not a table.
pub fn model_argument(parameters: &Value) -> Option<&str> {
    let names_a_model = |schema: &Value| schema.get("items").unwrap_or(schema)["x-control"] == "model";
    parameters["properties"]
        .as_object()?
        .iter()
        .find(|(_, schema)| names_a_model(schema))
        .map(|(name, _)| name.as_str())
}

/// Every tool of this build, in the order that menus show them.
pub fn specs() -> &'static [ToolSpec] {
    static SPECS: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| {
        catalogue::TOOLS
            .iter()
            .flat_map(|entry| &entry.linked)
            .map(|(spec, _)| ToolSpec::clone(spec))
            .collect()
    });
    &SPECS
}

pub fn find(call: &ToolCall) -> std::result::Result<&'static Entry, ToolError> {
    catalogue::TOOLS.iter().find(|entry| entry.name == call.tool).ok_or_else(|| {
        let names: Vec<String> = catalogue::TOOLS.iter().map(|entry| entry.name.into()).collect();
        let meant = nearest(&call.tool, &names).map(|name| ToolCall::new(name, call.arguments.clone()));
        let fix = meant.as_ref().map_or_else(
            || format!("The tools are: {}.", names.join(", ")),
            |meant| format!("Use {}.", meant.tool),
        );
        ToolError::new(Category::UnknownTool, format!("There is no tool '{}'.", call.tool), fix)
            .matching(&call.tool, names)
            .suggesting(meant)
    })
}
