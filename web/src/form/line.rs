//! A list of words or numbers, typed in one box.

use serde_json::Value;

use super::text;

/// Commas part the items, unless semicolons or the tabs of pasted cells do. Double quotes keep any of
/// these within an item.
pub fn items_of_line(line: &str) -> Vec<String> {
    let unquoted: String = line.split('"').step_by(2).collect();
    let mark = ['\t', ';'].into_iter().find(|&mark| unquoted.contains(mark)).unwrap_or(',');
    let (is_balanced, mut is_quoted) = (line.matches('"').count().is_multiple_of(2), false);
    let items = line.split(|letter| {
        is_quoted ^= is_balanced && letter == '"';
        letter == mark && !is_quoted
    });
    let bare = |item: &str| match item.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(quoted) => quoted.replace("\"\"", "\""),
        None => item.into(),
    };
    items.map(str::trim).filter(|item| !item.is_empty()).map(bare).collect()
}

/// What the box shows for a draft, which is a list until the user types.
pub fn line_of(draft: &Value) -> String {
    let item = |item: String| {
        if item.contains([',', ';', '\t', '"']) { format!("\"{}\"", item.replace('"', "\"\"")) } else { item }
    };
    draft
        .as_array()
        .map_or_else(|| text(draft), |items| items.iter().map(text).map(item).collect::<Vec<_>>().join(", "))
}
