//! The result of a tool that may prepare a table and then hand the work to another.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use yates_design::doe::Design;
use yates_protocol::{Block, MethodNote, Offer};

use crate::{
    dataset::Dataset,
    error::Result,
    fitted::Fitted,
    outcome::AnyReport,
    tool::{Reading, Report},
};

pub struct Delegated {
    pub report: Box<dyn AnyReport>,
    /// Said after the report's own.
    pub facts: Vec<String>,
    /// R code that runs before the report's own.
    pub preparation: String,
    pub new_table: Option<Arc<Dataset>>,
}

impl Delegated {
    pub fn plain(report: impl Report) -> Self {
        Self { report: Box::new(report), facts: Vec::new(), preparation: String::new(), new_table: None }
    }
}

impl Serialize for Delegated {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut fields = self.report.fields();
        if let Some(data) = &self.new_table {
            fields["data_id"] = data.id.as_str().into();
        }
        fields.serialize(serializer)
    }
}

impl Report for Delegated {
    fn interpret(&self) -> Result<Reading> {
        let mut reading = self.report.interpret()?;
        reading.facts.extend(self.facts.iter().cloned());
        Ok(reading)
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        self.report.blocks()
    }

    fn r_code(&self) -> Option<String> {
        Some(format!("{}\n{}", self.preparation, self.report.r_code()?).trim_start().into())
    }

    fn methods(&self) -> Vec<MethodNote> {
        self.report.methods()
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        self.report.model()
    }

    fn design(&self) -> Option<&Arc<Design>> {
        self.report.design()
    }

    fn offers(&self, result_id: &str) -> Vec<Offer> {
        self.report.offers(result_id)
    }

    fn new_table(&self) -> Option<&Arc<Dataset>> {
        self.new_table.as_ref()
    }
}
