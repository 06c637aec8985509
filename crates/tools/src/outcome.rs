//! A finished call, and its forms: the contract's JSON, a view, and what a model is sent.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use yates_design::{Experiment, doe::Design};
use yates_protocol::{
    Block, Exposure, Interpretation, MethodNote, Offer, Outgoing, Policy, Rows, ToolCall, ToolSpec, View,
    Warning, for_model,
};

use crate::{
    dataset::Dataset,
    error::Result,
    fitted::Fitted,
    tool::{Call, Reading, Report},
};

const SIMULATED: &str =
    "These responses were simulated. Once real ones have replaced them, delete the column data_origin.";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    /// The summary, the warnings and the single numbers, with no tables.
    Minimal,
    #[default]
    Standard,
    /// Exactly what a model is sent by default.
    Agent,
}

/// [`Report`] without its type.
pub trait AnyReport: Send + Sync {
    fn fields(&self) -> Value;
    fn interpret(&self) -> Result<Reading>;
    fn blocks(&self) -> Result<Vec<Block>>;
    fn r_code(&self) -> Option<String>;
    fn methods(&self) -> Vec<MethodNote>;
    fn model(&self) -> Option<&Arc<Fitted>>;
    fn experiment(&self) -> Option<&Arc<Experiment>>;
    fn design(&self) -> Option<&Arc<Design>>;
    fn offers(&self, result_id: &str) -> Vec<Offer>;
    fn new_table(&self) -> Option<&Arc<Dataset>>;
}

impl<T: Report> AnyReport for T {
    fn fields(&self) -> Value {
        json!(self)
    }

    fn interpret(&self) -> Result<Reading> {
        Report::interpret(self)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Report::blocks(self)
    }

    fn r_code(&self) -> Option<String> {
        Report::r_code(self)
    }

    fn methods(&self) -> Vec<MethodNote> {
        Report::methods(self)
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Report::model(self)
    }

    fn experiment(&self) -> Option<&Arc<Experiment>> {
        Report::experiment(self)
    }

    fn design(&self) -> Option<&Arc<Design>> {
        Report::design(self)
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        Report::offers(self, result_id)
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        Report::new_table(self)
    }
}

pub struct Outcome {
    result_id: String,
    spec: &'static ToolSpec,
    /// With slips corrected and columns spelt as in the table.
    pub call: ToolCall,
    data: Arc<Dataset>,
    rows: Option<Rows>,
    warnings: Vec<Warning>,
    interpretation: Interpretation,
    pub(crate) exposure: Exposure,
    pub(crate) is_simulated: bool,
    pub(crate) reads_rows: bool,
    report: Box<dyn AnyReport>,
}

impl Outcome {
    pub(crate) fn new(
        result_id: String,
        spec: &'static ToolSpec,
        mut call: Call,
        report: Box<dyn AnyReport>,
    ) -> Result<Self> {
        let Reading { mut summary, facts, next_steps } = report.interpret()?;
        let is_simulated = call.data.is_simulated
            || report.new_table().is_some_and(|data| data.is_simulated)
            || call.reads_simulated;
        if is_simulated {
            summary = format!("Simulated data, not a finding. {summary}");
            call.warnings.insert(0, Warning::new("simulated_data", SIMULATED));
        }
        let warnings = call.warnings.iter().map(|warning| warning.message.clone()).collect();
        Ok(Self {
            result_id,
            spec,
            call: call.resolved.clone(),
            data: call.data.clone(),
            rows: call.rows,
            warnings: call.warnings,
            interpretation: Interpretation { summary, facts, warnings, next_steps },
            exposure: call.exposure,
            is_simulated,
            reads_rows: call.reads_rows,
            report,
        })
    }

    pub fn result_id(&self) -> &str {
        &self.result_id
    }

    pub(crate) fn model(&self) -> Option<&Arc<Fitted>> {
        self.report.model()
    }

    pub(crate) fn experiment(&self) -> Option<&Arc<Experiment>> {
        self.report.experiment()
    }

    pub(crate) fn design(&self) -> Option<&Arc<Design>> {
        self.report.design()
    }

    pub(crate) fn new_table(&self) -> Option<&Arc<Dataset>> {
        self.report.new_table()
    }

    pub fn view(&self) -> View {
        let mut view = self.words();
        match self.report.blocks() {
            Ok(blocks) => view.blocks = blocks,
            Err(error) => {
                view.warnings.push(Warning::new("not_shown", error.of(&self.call).remediation.diagnosis))
            }
        }
        // A figure or a table can be copied out without its card.
        for block in view.blocks.iter_mut().filter(|_| self.is_simulated) {
            match block {
                Block::Figure(figure) => figure.y.label += " (simulated)",
                Block::Profiler(profiler) => profiler.title += " (simulated data)",
                Block::Table(table) => table.title += " (simulated data)",
                Block::RunSheet(sheet) => sheet.simulated = true,
                _ => {}
            }
        }
        view.offers = self.report.offers(&self.result_id);
        view.r_code = self.r_code();
        view.methods = self.report.methods();
        view.new_table = self.new_table().map(|data| data.summary());
        view
    }

    /// The view without its figures, tables and code.
    fn words(&self) -> View {
        View {
            tool: self.spec.name.clone(),
            result_id: self.result_id.clone(),
            source_data_id: self.source_data_id(),
            title: self.spec.title.clone(),
            interpretation: self.interpretation.clone(),
            warnings: self.warnings.clone(),
            rows: self.rows.clone(),
            blocks: Vec::new(),
            r_code: None,
            methods: Vec::new(),
            holds_model: self.model().is_some(),
            holds_experiment: self.experiment().is_some(),
            holds_design: self.design().is_some(),
            offers: Vec::new(),
            new_table: None,
            exposure: self.exposure,
        }
    }

    fn source_data_id(&self) -> Option<String> {
        Some(self.data.id.clone()).filter(|id| !id.is_empty())
    }

    fn r_code(&self) -> Option<String> {
        let mark = if self.is_simulated { "# Simulated data, not a finding.\n" } else { "" };
        let script = |code: String| format!("{mark}{}\n{}\n", self.data.r_code.trim_end(), code.trim_end());
        self.report.r_code().map(|code| script(code).trim_start().into())
    }

    pub fn json(&self, detail: Detail) -> Value {
        if detail == Detail::Agent {
            return for_model(Outgoing::Result(&self.view()), Policy::default());
        }
        let mut result = Map::new();
        let mut add = |name: &str, value: Value| _ = result.insert(name.into(), value);
        add("tool", self.spec.name.as_str().into());
        add("result_id", self.result_id.as_str().into());
        add("source_data_id", self.source_data_id().into());
        if let Value::Object(fields) = self.report.fields() {
            let is_wanted =
                |value: &Value| detail == Detail::Standard || !(value.is_array() || value.is_object());
            fields
                .into_iter()
                .filter(|(_, value)| is_wanted(value))
                .for_each(|(name, value)| add(&name, value));
        }
        add("rows", json!(self.rows));
        add("warnings", json!(self.warnings));
        if detail == Detail::Minimal {
            add("interpretation", json!({"summary": self.interpretation.summary}));
        } else {
            add("interpretation", json!(self.interpretation));
            add("context_addition", self.context_addition().into());
            add("r_code", self.r_code().into());
        }
        result.into()
    }

    /// The words that a model may see, as one text.
    fn context_addition(&self) -> String {
        let sent = for_model(Outgoing::Result(&self.words()), Policy::default());
        let facts = sent["facts"].as_array().into_iter().flatten();
        let warnings = sent["warnings"].as_array().into_iter().flatten().map(|warning| &warning["message"]);
        let sentences: Vec<&str> = std::iter::once(&sent["summary"])
            .chain(facts)
            .chain(warnings)
            .filter_map(Value::as_str)
            .collect();
        format!("{} ({}): {}", self.result_id, self.spec.name, sentences.join(" "))
    }
}
