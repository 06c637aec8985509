//! Answers and tables as text for a terminal.

use comfy_table::{Table, presets};
use yates_protocol::answer::{Origin, Part, Prose};
use yates_protocol::{Answer, Cell, TableView, View};

/// Text from a model or a file, without the control characters by which it could drive the terminal.
pub fn inert(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

pub fn answer(answer: &Answer, views: &[View]) -> String {
    let part = |part: &Part| match part {
        Part::Prose(text) => Some(prose(text)),
        Part::Block { result_id, place } => {
            let view = views.iter().find(|view| view.result_id == *result_id)?;
            let number = view.figures().take_while(|figure| figure <= place).count();
            let figure = || format!("[--out saves this figure as {result_id}-figure-{number}.svg]");
            Some(view.blocks[*place].table().as_ref().map_or_else(figure, table))
        }
    };
    let cautions = answer.cautions.iter().map(|it| format!("Warning ({}): {}", it.result_id, it.message));
    inert(&answer.parts.iter().filter_map(part).chain(cautions).collect::<Vec<_>>().join("\n\n"))
}

fn prose(prose: &Prose) -> String {
    let mut text = prose.markdown.clone();
    for number in prose.numbers.iter().rev().filter(|number| number.origin == Origin::NotComputed) {
        text.insert_str(number.span.end, &format!(" [{}]", Prose::NOT_COMPUTED));
    }
    text
}

pub fn table(view: &TableView) -> String {
    let mut table = Table::new();
    table.load_preset(presets::ASCII_MARKDOWN).set_header(&view.columns);
    table.add_rows(view.rows.iter().map(|row| row.iter().map(Cell::to_string)));
    [view.title.clone(), table.to_string()]
        .into_iter()
        .chain(view.note.clone())
        .collect::<Vec<_>>()
        .join("\n")
}
