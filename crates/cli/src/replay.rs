//! Runs a saved project again from its own files, and says where the results differ from the saved ones.

use std::path::Path;

use serde_json::{Value, json};
use yates_protocol::{
    ToolError,
    project::{Item, ProjectFile, Record, Source, checksum, differences},
};
use yates_tools::{RunOptions, Unwatched, Workspace};

use crate::files;

pub fn replay(path: &Path) -> Result<Value, ToolError> {
    let bytes = std::fs::read(path).map_err(|problem| files::unreadable(path, &problem))?;
    let ProjectFile { project, version, files } = ProjectFile::read(&bytes)?;
    if files.iter().any(|(sha256, bytes)| *sha256 != checksum(bytes)) {
        return Err(ProjectFile::altered());
    }
    let (mut workspace, mut steps) = (crate::threads::workspace(), Vec::new());
    for entry in &project.log {
        let (id, found) = match &entry.item {
            Item::Source(source) => {
                (&source.summary.data_id, reload(&mut workspace, source, files[&source.sha256]))
            }
            Item::Result(record) => (&record.view.result_id, rerun(&mut workspace, record)),
            Item::Question(_) | Item::Answer(_) | Item::Untraced(_) => continue,
        };
        steps.push((id, found.unwrap_or_else(|error| vec![format!("It now fails: {error}")])));
    }
    Ok(json!({
        "project": project.name,
        "saved_by": version,
        "replayed_by": env!("CARGO_PKG_VERSION"),
        "same": steps.iter().all(|(_, found)| found.is_empty()),
        "steps": steps.iter().map(|(id, found)| json!({"id": id, "differences": found})).collect::<Value>(),
    }))
}

fn reload(workspace: &mut Workspace, source: &Source, bytes: &[u8]) -> Result<Vec<String>, ToolError> {
    let Source { summary: saved, options, .. } = source;
    let new = files::load(workspace, bytes, &saved.name, Some(&saved.data_id), options.clone())?;
    let [was, is] =
        [saved, &new].map(|table| format!("{} rows and {} columns", table.n_rows, table.columns.len()));
    Ok((was != is).then(|| format!("The table had {was}, and now has {is}.")).into_iter().collect())
}

fn rerun(
    workspace: &mut Workspace,
    Record { call, by_user, view }: &Record,
) -> Result<Vec<String>, ToolError> {
    let new_data_id = view.new_table.as_ref().map(|table| table.data_id.as_str());
    let options = RunOptions { result_id: Some(&view.result_id), new_data_id, by_user: *by_user };
    let outcome = workspace.run_with(call, options, &Unwatched)?;
    Ok(differences(view, &outcome.view()))
}
