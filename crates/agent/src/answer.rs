//! Makes a model's text into an answer: its numbers traced, its references resolved, its warnings added.

use yates_protocol::answer::{Caution, Part};
use yates_protocol::{Answer, View};

use crate::{Conversation, Said, Tracer};

pub struct Composed {
    pub answer: Answer,
    /// References to a figure or table that does not exist.
    pub broken: Vec<String>,
}

/// `view` finds a result by its id.
pub fn compose(text: &str, conversation: &Conversation, view: &dyn Fn(&str) -> Option<View>) -> Composed {
    let tracer = Tracer::new(conversation);
    let (mut parts, mut broken, mut prose, mut blocks) = (Vec::new(), Vec::new(), String::new(), Vec::new());
    // A block goes after the paragraph that refers to it.
    for line in text.lines().chain([""]) {
        let words = without_references(line, view, &mut blocks, &mut broken);
        prose += &words;
        prose += "\n";
        if words.trim().is_empty() && !blocks.is_empty() {
            parts.extend(traced(&tracer, &std::mem::take(&mut prose)));
            parts.append(&mut blocks);
        }
    }
    parts.extend(traced(&tracer, &prose));
    Composed { answer: Answer { parts, cautions: Vec::new() }, broken }
}

fn traced(tracer: &Tracer, prose: &str) -> Option<Part> {
    Some(prose.trim()).filter(|it| !it.is_empty()).map(|it| Part::Prose(tracer.trace(it)))
}

/// Takes out each `{{r2 figure}}` and `{{r2 Means}}`. Inside a sentence it leaves words in its place.
fn without_references(
    mut line: &str,
    view: &dyn Fn(&str) -> Option<View>,
    blocks: &mut Vec<Part>,
    broken: &mut Vec<String>,
) -> String {
    let mut words = String::new();
    while let Some((before, reference, after)) = next_reference(line) {
        words += before;
        let lead = words.trim_end();
        let is_inside = lead.ends_with(|last: char| last.is_alphanumeric() || last == '(')
            || after.starts_with(|next: char| next != '{' && next != '`')
                && after.contains(char::is_alphabetic)
                && !after.trim_start().starts_with('{');
        match resolve(reference, view) {
            Some((block, noun)) => {
                words.extend(is_inside.then(|| format!("the {noun} below")));
                if !blocks.contains(&block) {
                    blocks.push(block);
                }
            }
            None => {
                words += "(a figure or table that does not exist)";
                broken.push(format!("{{{{{reference}}}}}"));
            }
        }
        line = after;
    }
    words + line
}

/// Forgives single braces, and marks of code or emphasis around them.
fn next_reference(line: &str) -> Option<(&str, &str, &str)> {
    let is_start = |at: &usize| {
        let rest = line[at + 1..].trim_start();
        rest.starts_with('{')
            || rest.strip_prefix(['r', 'R']).is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()))
    };
    let (before, rest) = line.split_at(line.match_indices('{').map(|(at, _)| at).find(is_start)?);
    let rest = rest.trim_start_matches('{');
    let (reference, after) = rest.split_once('}').unwrap_or((rest, ""));
    let after = after.trim_start_matches('}');
    let marks = ["`", "**", "*"]
        .into_iter()
        .find(|marks| before.ends_with(marks) && after.starts_with(marks))
        .map_or(0, str::len);
    Some((&before[..before.len() - marks], reference, &after[marks..]))
}

fn resolve(reference: &str, view: &dyn Fn(&str) -> Option<View>) -> Option<(Part, &'static str)> {
    let reference = reference.trim();
    let (id, wanted) = reference.split_once([' ', ':', ',']).unwrap_or((reference, ""));
    let view = view(&id.to_ascii_lowercase())?;
    let wanted = wanted.trim_matches([' ', ':', ',', '"', '\'']).to_ascii_lowercase();
    let titled = view.table_titled(&wanted).filter(|_| !wanted.is_empty());
    let place = match (wanted.strip_prefix("figure"), wanted.strip_prefix("table")) {
        (Some(number), _) => {
            view.figures().nth(number.trim().parse::<usize>().map_or(0, |it| it.saturating_sub(1)))
        }
        (_, Some(title)) => titled.or(view.table_titled(title.trim_matches([' ', ':', '"']))),
        _ if wanted.is_empty() => view.figures().next().or(view.table_titled("")),
        _ => titled,
    }?;
    let noun = if view.figures().any(|it| it == place) { "figure" } else { "table" };
    Some((Part::Block { result_id: view.result_id, place }, noun))
}

/// The serious warnings of the results that the answer cites, and of those made since the last question,
/// but for one that the model made again or put right.
pub fn cautions(
    answer: &Answer,
    conversation: &Conversation,
    view: &dyn Fn(&str) -> Option<View>,
) -> Vec<Caution> {
    let (mut ids, mut first_new) = (Vec::new(), 0);
    for said in conversation.said() {
        match said {
            Said::Question(_) => first_new = ids.len(),
            Said::Event(sent) => ids.extend(sent["result_id"].as_str().map(String::from)),
            Said::Call(_, sent) => ids.extend(sent["result_id"].as_str().map(String::from)),
            Said::Reply(_) => {}
        }
    }
    let wanted = ids.iter().enumerate().filter(|(at, id)| *at >= first_new || answer.cites(id));
    let views: Vec<View> = wanted.filter_map(|(_, id)| view(id)).collect();
    let mut cautions: Vec<Caution> = Vec::new();
    for (at, view) in views.iter().enumerate() {
        let remedies = || view.warnings.iter().flat_map(|it| &it.suggested_call).map(|call| &call.tool);
        let replaces = |later: &View| {
            let is_again = later.tool == view.tool && later.holds_experiment;
            is_again
                || remedies().chain([&view.tool]).any(|tool| *tool == later.tool)
                    && answer.cites(&later.result_id)
        };
        if !answer.cites(&view.result_id) && views[at + 1..].iter().any(replaces) {
            continue;
        }
        for message in view.serious_warnings() {
            if cautions.iter().all(|it| it.message != message) {
                cautions.push(Caution { result_id: view.result_id.clone(), message });
            }
        }
    }
    cautions
}
