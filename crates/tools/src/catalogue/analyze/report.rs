//! The analysis in words, tables and R.

use std::sync::Arc;

use yates_protocol::{Block, MethodNote};
use yates_stats::model::{CodedTerm, Model};

use super::Output;
use crate::{
    comparisons::Answer,
    diagnosis,
    error::Result,
    fitted::Fitted,
    present::{methods, model_r, model_view, model_words, r_code, words},
    tool::{Reading, Report},
};

impl Output {
    fn is_asked(&self, model: &Model, term: &CodedTerm) -> bool {
        term.parts
            .iter()
            .all(|part| self.factors.contains(&model.fit.layout.predictors[part.predictor].expr.label()))
    }
}

impl Report for Output {
    fn interpret(&self) -> Result<Reading> {
        let (model, confidence) = (&self.model.fitted.model, self.model.confidence);
        let mut paragraphs = Vec::new();
        for (term, row) in model
            .fit
            .layout
            .effects()
            .iter()
            .zip(&self.model.anova)
            .filter(|(term, _)| self.is_asked(model, term))
        {
            let compared = |answer: &&Answer| {
                [&answer.question.factors[..], &answer.question.by].concat().join(":") == term.label
            };
            let comparisons = self.answers.iter().find(compared).map(|answer| answer.sentences(3));
            paragraphs.push(model_words::about_term(&self.model.fitted, term, row, comparisons, confidence)?);
        }
        let mut facts = paragraphs.split_off(1);
        facts.extend(self.reasons.iter().cloned());
        facts.extend(model_words::variation(model));
        if self.answers.iter().any(|answer| answer.adjustment_note().is_some()) {
            facts.push(format!(
                "Each {} allows for the number of comparisons.",
                words::interval_name(confidence)
            ));
        }
        Ok(Reading { summary: paragraphs.concat(), facts, next_steps: Vec::new() })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let mut blocks =
            model_view::blocks(&self.model, self.answers.iter().flat_map(Answer::tables).collect())?;
        blocks.extend((!self.checks.is_empty()).then(|| Block::Table(diagnosis::table(&self.checks))));
        Ok(blocks)
    }

    fn methods(&self) -> Vec<MethodNote> {
        let units = self.replication.iter().filter(|replication| !replication.unit.is_empty());
        let units = units.map(|it| {
            methods::method(
                format!("The experimental unit for {} was each {}", it.factor, it.unit.join(" by ")),
                &[],
            )
        });
        units.chain(methods::of_model(&self.model)).chain(self.answers.iter().map(Answer::method)).collect()
    }

    fn r_code(&self) -> Option<String> {
        let (fitted, model) = (&self.model.fitted, &self.model.fitted.model);
        let mut code = model_r::data(fitted);
        for (name, _) in model
            .fit
            .column_means
            .iter()
            .filter(|(name, _)| self.factors.len() > 1 && self.factors.contains(name))
        {
            code += &format!(
                "{0} <- {0} - mean({0}) # so that the other factors are tested at its mean\n",
                r_code::column(name)
            );
        }
        code += &(model_r::fit(model) + &model_r::report(&self.model));
        if !self.answers.is_empty() {
            code += &model_r::reference_grid(model, "");
        }
        Some(code + &self.answers.iter().map(Answer::r_code).collect::<String>())
    }

    fn model(&self) -> Option<&Arc<Fitted>> {
        Some(&self.model.fitted)
    }
}
