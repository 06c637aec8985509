//! A project as one printable HTML file that loads nothing and runs nothing.

use yates_protocol::{
    Answer, Block, Cell, TableSummary, TableView, View,
    answer::{Part, Prose},
    format,
    project::{Item, Project},
};

use crate::{canvas::escape, diagram, plate, profiler, svg};

const FIGURE_WIDTH: f64 = 640.0;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// `markdown` must turn a model's answer into HTML that is safe to show.
pub fn html(project: &Project, date: &str, markdown: impl Fn(&Prose) -> String) -> String {
    let (name, version) = (escape(&project.name), env!("CARGO_PKG_VERSION"));
    let mut html = format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <title>{name}</title><style>{}</style></head><body><main><h1>{name}</h1>{}",
        include_str!("report.css"),
        note(&format!("{date}. Made with Yates {version}.")),
    );
    html += "<h2>Data</h2>";
    for entry in &project.pruned().log {
        let checksum =
            if let Item::Source(source) = &entry.item { Some(source.sha256.as_str()) } else { None };
        html.extend(entry.item.table().map(|table| data(table, checksum)));
    }
    html += "<h2>Results</h2>";
    for item in project.items() {
        match item {
            Item::Question(question) => html += &format!("<p class=\"question\">{}</p>", escape(question)),
            Item::Untraced(text) => {
                html += &written("Its numbers were not checked.", &markdown(&text.as_str().into()))
            }
            Item::Answer(checked) => html += &answer(project, checked, &markdown),
            Item::Result(record) => html += &result(&record.view),
            Item::Source(_) => {}
        }
    }
    html + &methods(project, version) + "</main></body></html>\n"
}

fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", escape(text))
}

fn note(text: &str) -> String {
    format!("<p class=\"note\">{}</p>", escape(text))
}

fn warning(text: &str) -> String {
    format!("<p class=\"warning\">{}</p>", escape(text))
}

fn captioned(svg: &str, title: &str, caption: &str) -> String {
    format!(
        "<figure>{svg}<figcaption>{} {}</figcaption></figure>",
        element("b", &format!("{title}.")),
        escape(caption)
    )
}

fn list(tag: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: String = items.into_iter().map(|item| element("li", &item)).collect();
    if items.is_empty() { items } else { format!("<{tag}>{items}</{tag}>") }
}

/// Where a table came from, and every row that was set aside on the way.
fn data(table: &TableSummary, checksum: Option<&str>) -> String {
    let size = format!(
        "{} and {}.",
        format::counted(table.n_rows, "row"),
        format::counted(table.columns.len(), "column")
    );
    let steps = table.lineage.iter().map(ToString::to_string);
    let checksum = checksum.map_or_else(String::new, |checksum| note(&format!("SHA-256: {checksum}")));
    element("h3", &format!("{}: {}", table.data_id, table.name))
        + &element("p", &size)
        + &if table.simulated { warning(TableSummary::SIMULATED) } else { String::new() }
        + &checksum
        + &list("ul", table.notes.clone())
        + &list("ol", steps)
}

fn written(check: &str, html: &str) -> String {
    format!(
        "<div class=\"answer\">{}{html}</div>",
        note(&format!("Written by a language model from the results above. {check}"))
    )
}

fn answer(project: &Project, answer: &Answer, markdown: &dyn Fn(&Prose) -> String) -> String {
    let part = |part: &Part| match part {
        Part::Prose(prose) => Some(markdown(prose)),
        Part::Block { result_id, place } => project.view(result_id)?.blocks.get(*place).map(block),
    };
    let cautions = answer.cautions.iter().map(|it| warning(&format!("{}: {}", it.result_id, it.message)));
    let html: String = answer.parts.iter().filter_map(part).chain(cautions).collect();
    written("Any number that matches none of them is marked.", &html)
}

fn block(block: &Block) -> String {
    match block {
        Block::Diagram(shown) => captioned(&diagram::svg(shown, FIGURE_WIDTH), &shown.title, &shown.caption),
        Block::Plate(shown) => {
            format!(
                "<div class=\"plate\">{}</div>",
                captioned(&plate::svg(shown), &shown.title, &shown.caption)
            )
        }
        Block::Profiler(shown) => {
            captioned(&profiler::svg(shown, &shown.start, FIGURE_WIDTH), &shown.title, &shown.caption)
        }
        Block::Table(shown) => table(shown),
        Block::RunSheet(sheet) => table(&sheet.table()),
        Block::Figure(figure) => captioned(&svg(figure, FIGURE_WIDTH), &figure.title, &figure.caption),
    }
}

fn result(view: &View) -> String {
    let mut html = format!(
        "<section id=\"{}\">{}{}",
        escape(&view.result_id),
        element("h3", &format!("{}: {}", view.result_id, view.title)),
        element("p", &view.interpretation.summary)
    );
    html.extend(view.warnings.iter().map(|shown| warning(&shown.message)));
    html += &list("ul", view.interpretation.facts.clone());
    html.extend(view.blocks.iter().map(block));
    let source = view.source_data_id.as_ref().map_or_else(String::new, |id| format!("Table {id}: "));
    html.extend(view.rows.as_ref().map(|rows| note(&format!("{source}{rows}."))));
    html + "</section>"
}

/// A table as plain HTML, which is also what Word takes from the clipboard.
pub fn table(table: &TableView) -> String {
    let is_numeric = |column: usize| {
        table.rows.iter().any(|row| !matches!(row.get(column), None | Some(Cell::Text(_) | Cell::Empty)))
    };
    let alignments: Vec<&str> =
        (0..table.columns.len()).map(|column| if is_numeric(column) { "right" } else { "left" }).collect();
    let line = |tag: &str, cells: Vec<String>| {
        let cells = cells
            .iter()
            .zip(&alignments)
            .map(|(text, alignment)| format!("<{tag} align=\"{alignment}\">{}</{tag}>", escape(text)));
        format!("<tr>{}</tr>", cells.collect::<String>())
    };
    let body: String =
        table.rows.iter().map(|row| line("td", row.iter().map(Cell::to_string).collect())).collect();
    let footnote = table.note.as_deref().map_or_else(String::new, note);
    format!(
        "<table>{}<thead>{}</thead><tbody>{body}</tbody></table>{footnote}",
        element("caption", &table.title),
        line("th", table.columns.clone())
    )
}

/// One paragraph, with each method and each reference once.
fn methods(project: &Project, version: &str) -> String {
    let (mut sentences, mut references) =
        (vec![format!("Data were analysed with Yates {version}.")], Vec::<String>::new());
    for method in project.records().flat_map(|record| &record.view.methods) {
        let mut numbers = Vec::new();
        for reference in &method.references {
            if !references.contains(reference) {
                references.push(reference.clone());
            }
            numbers.extend(
                references.iter().position(|known| known == reference).map(|index| (index + 1).to_string()),
            );
        }
        let citation = if numbers.is_empty() { String::new() } else { format!(" [{}]", numbers.join(", ")) };
        let sentence = format!("{}{citation}.", method.text);
        if !sentences.contains(&sentence) {
            sentences.push(sentence);
        }
    }
    format!("<h2>Methods</h2>{}{}", element("p", &sentences.join(" ")), list("ol", references))
}
