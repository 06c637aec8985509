//! Sample size, power or detectable effect, for the classical tests.

mod arguments;
mod cautions;
mod output;
mod question;
mod r_code;
mod report;
mod solve;
mod spread;
mod words;

pub use self::arguments::PowerAnalysis;
use self::{output::Output, question::Question, spread::Spread};
use crate::{
    error::Result,
    registry::Group,
    schema,
    tool::{Call, Tool},
};

impl Tool for PowerAnalysis {
    const NAME: &str = "power_analysis";
    const TITLE: &str = "Sample size and power";
    const GROUP: Group = Group::Plan;
    const NEEDS_TABLE: bool = false;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        schema::require_applicable::<Self>(&call.resolved.arguments, "test")?;
        let spread = Spread::read(&self, call)?;
        let answer = solve::solve(Question::read(&self, spread.as_ref())?, &self, call)?;
        let output = Output::new(self, spread, answer)?;
        cautions::warn(&output, call);
        Ok(output)
    }
}
