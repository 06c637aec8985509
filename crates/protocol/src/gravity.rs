//! Which of a result's warnings are shown with any answer that rests on it.

use crate::{Block, Cell, View};

/// These tell how something was done, or what was left out of a display. Every other code is serious, so
/// a new one errs on the side of being seen.
const ROUTINE: &str = "aliases_cut approximate boundary_test event_coding held_at_average median_not_reached no_interval \
                       no_prediction_interval no_z_prime not_shown nothing_excluded ratio_rounded results_replaced \
                       sizes_left_out smallest_size unused_columns";

impl View {
    /// With the serious findings of a critique.
    pub fn serious_warnings(&self) -> Vec<String> {
        let warnings = self.warnings.iter().filter(|it| ROUTINE.split(' ').all(|code| code != it.code));
        let findings = self.blocks.iter().flat_map(|block| match block {
            Block::Table(table) if table.columns.first().is_some_and(|name| name == "Severity") => {
                &table.rows[..]
            }
            _ => &[],
        });
        let serious = findings.filter_map(|row| match &row[..] {
            [Cell::Text(severity), finding, fix] if severity == "Serious" => Some(format!("{finding} {fix}")),
            _ => None,
        });
        warnings.map(|warning| warning.message.clone()).chain(serious).collect()
    }
}
