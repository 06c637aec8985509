//! Loading the files that the command line names.

use std::{
    fs,
    path::{Path, PathBuf},
};

use yates_protocol::{Category, ImportOptions, TableSummary, ToolError};
use yates_tools::Workspace;

#[derive(clap::Args)]
pub struct Files {
    /// A CSV file or an Excel workbook to load. Several become the tables d1, d2, ... in order.
    #[arg(long, global = true, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// The workbook's sheet. This and the next two are given once for all files, or once for each.
    #[arg(long, global = true, value_name = "NAME")]
    sheet: Vec<String>,
    /// The text's encoding, such as windows-1252, if it is not UTF-8.
    #[arg(long, global = true, value_name = "NAME")]
    encoding: Vec<String>,
    /// Import options, such as {"decimal_mark": ",", "header_line": 3}.
    #[arg(long, global = true, value_name = "JSON")]
    import: Vec<String>,
}

impl Files {
    pub fn load(&self) -> Result<(Workspace, Vec<TableSummary>), ToolError> {
        let (mut workspace, mut tables) = (crate::threads::workspace(), Vec::new());
        for (index, path) in self.data.iter().enumerate() {
            let table =
                load(&mut workspace, &read(path)?, &path.to_string_lossy(), None, self.options(index)?)?;
            table.notes.iter().for_each(|note| eprintln!("{}: {note}", path.display()));
            tables.push(table);
        }
        Ok((workspace, tables))
    }

    fn options(&self, file: usize) -> Result<ImportOptions, ToolError> {
        let own = |flag: &str, given: &[String]| match given {
            [] | [_] => Ok(given.first().cloned()),
            _ if given.len() == self.data.len() => Ok(Some(given[file].clone())),
            _ => Err(ToolError::new(
                Category::InvalidArgument,
                format!("{flag} is given {} times, and --data {}.", given.len(), self.data.len()),
                "Give it once for all files, or once for each.",
            )),
        };
        let json = own("--import", &self.import)?.unwrap_or("{}".into());
        let mut options: ImportOptions = serde_json::from_str(&json)
            .map_err(|problem| crate::bad_json("--import", r#"{"header_line": 3}"#, problem))?;
        options.sheet = own("--sheet", &self.sheet)?.or(options.sheet);
        options.encoding = own("--encoding", &self.encoding)?.or(options.encoding);
        Ok(options)
    }
}

/// Loads text, or the sheet of a workbook.
pub fn load(
    workspace: &mut Workspace,
    bytes: &[u8],
    name: &str,
    id: Option<&str>,
    options: ImportOptions,
) -> Result<TableSummary, ToolError> {
    let (text, options) = yates_excel::as_text(bytes, &options)?;
    workspace.load_with(&text, name, id, &options)
}

pub fn unreadable(path: &Path, problem: &std::io::Error) -> ToolError {
    ToolError::new(
        Category::BadFile,
        format!("{} cannot be read: {problem}.", path.display()),
        "Check the path.",
    )
}

pub fn unwritable(path: &Path, problem: &std::io::Error) -> ToolError {
    ToolError::new(
        Category::BadFile,
        format!("{} cannot be written: {problem}.", path.display()),
        "Choose another folder.",
    )
}

pub fn make_folder(path: &Path) -> Result<(), ToolError> {
    fs::create_dir_all(path).map_err(|problem| unwritable(path, &problem))
}

fn read(path: &Path) -> Result<Vec<u8>, ToolError> {
    let unreadable = |problem| unreadable(path, &problem);
    yates_tools::check_file_size(fs::metadata(path).map_err(unreadable)?.len())?;
    fs::read(path).map_err(unreadable)
}
