//! Loading the files that the command line names.

use std::{
    fs,
    path::{Path, PathBuf},
};

use yates_protocol::{Category, ImportOptions, ToolError};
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
    pub fn load(&self) -> Result<Workspace, ToolError> {
        let mut workspace = Workspace::new();
        for (index, path) in self.data.iter().enumerate() {
            let (mut bytes, mut options) = (read(path)?, self.options(index)?);
            let sheet = options.sheet.take();
            if yates_excel::is_workbook(&bytes) {
                let sheet = yates_excel::read_sheet(&bytes, sheet.as_deref())?;
                (bytes, options.sheet) = (sheet.text.into_bytes(), Some(sheet.name));
            }
            for note in workspace.load_with(&bytes, &path.to_string_lossy(), None, &options)?.notes {
                eprintln!("{}: {note}", path.display());
            }
        }
        Ok(workspace)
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

fn read(path: &Path) -> Result<Vec<u8>, ToolError> {
    let unreadable = |problem| {
        let cause = format!("{} cannot be read: {problem}.", path.display());
        ToolError::new(Category::BadFile, cause, "Check the path given to --data.")
    };
    yates_tools::check_file_size(fs::metadata(path).map_err(unreadable)?.len())?;
    fs::read(path).map_err(unreadable)
}
