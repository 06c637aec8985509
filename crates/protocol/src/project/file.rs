//! The project file: a line that gives its format, a line of JSON, and then the source files' bytes.
//! `docs/projects.md` describes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Project;
use crate::{Category, ToolError};

/// Raise this with any change to what is stored, and keep every earlier format opening.
pub const FORMAT: u32 = 2;
const SIGNATURE: &str = "Yates project, format ";

#[derive(Clone, Debug, PartialEq)]
pub struct ProjectFile<'a> {
    pub project: Project,
    /// The version of Yates that wrote it.
    pub version: String,
    /// Each source's bytes, by their SHA-256.
    pub files: BTreeMap<String, &'a [u8]>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    version: String,
    project: Project,
    /// The SHA-256 and the length of each file that follows.
    files: Vec<(String, usize)>,
}

impl<'a> ProjectFile<'a> {
    /// Everything that precedes the files' bytes, given their checksums and lengths in the order in
    /// which they will follow. With none, it is what the browser stores beside them.
    pub fn head(project: &Project, files: Vec<(String, usize)>) -> String {
        let contents =
            Contents { version: env!("CARGO_PKG_VERSION").into(), project: project.clone(), files };
        format!("{SIGNATURE}{FORMAT}\n{}\n", serde_json::to_string(&contents).unwrap_or_default())
    }

    pub fn is_one(bytes: &[u8]) -> bool {
        bytes.starts_with(SIGNATURE.as_bytes())
    }

    /// Reads a whole file, which must hold the bytes of every source. Their checksums are the caller's to verify.
    ///
    /// # Errors
    /// If it is no project, is from a later release, or is damaged.
    pub fn read(bytes: &'a [u8]) -> Result<Self, ToolError> {
        let file = Self::read_head(bytes)?;
        if file.project.sources().all(|source| file.files.contains_key(&source.sha256)) {
            Ok(file)
        } else {
            Err(damaged("a table's file is missing"))
        }
    }

    /// The same, for what [`Self::head`] made with no files.
    ///
    /// # Errors
    /// As [`Self::read`].
    pub fn read_head(bytes: &'a [u8]) -> Result<Self, ToolError> {
        let mut parts = bytes.splitn(3, |&byte| byte == b'\n');
        let format = parts
            .next()
            .and_then(|line| str::from_utf8(line).ok()?.strip_prefix(SIGNATURE)?.trim().parse::<u32>().ok());
        match format {
            Some(1..=FORMAT) => {}
            Some(later) if later > FORMAT => {
                let diagnosis = format!(
                    "This project is in format {later}, from a later Yates. This one reads formats up to {FORMAT}."
                );
                return Err(ToolError::new(
                    Category::BadFile,
                    diagnosis,
                    "Update Yates, or reload the page while online.",
                ));
            }
            _ => {
                return Err(ToolError::new(
                    Category::BadFile,
                    "This is not a Yates project.",
                    "Choose a .yates file that was exported from Yates.",
                ));
            }
        }
        let contents: Contents = serde_json::from_slice(parts.next().unwrap_or_default())
            .map_err(|_| damaged("its log cannot be read"))?;
        let (mut rest, mut files) =
            (parts.next().ok_or_else(|| damaged("it is cut short"))?, BTreeMap::new());
        for (sha256, length) in contents.files {
            files.insert(sha256, rest.split_off(..length).ok_or_else(|| damaged("it is cut short"))?);
        }
        if !rest.is_empty() {
            return Err(damaged("it is longer than it should be"));
        }
        // Adding each entry again makes sure that no id is given out twice, whatever the counters say.
        let mut project = Project { log: Vec::new(), ..contents.project.clone() };
        contents.project.log.iter().for_each(|entry| project.add(entry.item.clone()));
        Ok(Self {
            project: Project { log: contents.project.log, ..project },
            version: contents.version,
            files,
        })
    }

    /// The error for a source whose bytes do not match their checksum.
    pub fn altered() -> ToolError {
        damaged("a table's file does not match its checksum")
    }
}

/// The name under which a source's bytes are stored: their SHA-256, in lower-case hexadecimal.
pub fn checksum(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn damaged(how: &str) -> ToolError {
    ToolError::new(
        Category::BadFile,
        format!("The project file is damaged: {how}."),
        "Use another copy, or export it again. Saving it from a text editor damages it.",
    )
}
