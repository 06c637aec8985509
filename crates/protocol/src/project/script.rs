//! One R script for a whole project.

use super::{Item, Project};

impl Project {
    /// Each result's R code in turn, under its title and the questions that led to it.
    pub fn r_script(&self) -> String {
        let mut script = comment(&format!(
            "{}\nWritten by Yates {}. Run it in the folder that holds the data files.",
            self.name,
            env!("CARGO_PKG_VERSION")
        ));
        for source in self.pruned().sources() {
            script += &comment(&format!("{} has the SHA-256 {}", source.summary.name, source.sha256));
        }
        for item in self.items() {
            match item {
                Item::Question(question) => {
                    script += &format!("\n{}", comment(&format!("Question: {question}")))
                }
                Item::Result(record) => {
                    script += &format!(
                        "\n{}",
                        comment(&format!("{}: {} ----", record.view.result_id, record.view.title))
                    );
                    script += record.view.r_code.as_deref().unwrap_or("# R has no code for this.\n");
                }
                Item::Source(_) | Item::Answer(_) | Item::Untraced(_) => {}
            }
        }
        script
    }
}

/// Every line is a comment, whatever breaks the text holds.
fn comment(text: &str) -> String {
    text.split(char::is_control).filter(|line| !line.is_empty()).map(|line| format!("# {line}\n")).collect()
}
