//! Files in and out of a session: tables, workbooks and whole projects.

use std::ops::Range;
use std::sync::Arc;

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::Blob;
use yates_protocol::project::{Item, Project, ProjectFile, Source};
use yates_protocol::worker::{Format, Reply, Request};
use yates_protocol::{Category, ImportOptions, TableView, ToolError};

use super::download::{self, blob_of};
use super::engine::Files;
use super::saving::Slot;
use super::session::{Entry, Session};
use super::worker::out_of_step;

/// Enough of a file's start to tell a project from a table.
const SIGNATURE_BYTES: i32 = 64;

/// A file that the session holds, and how it is to be read.
#[derive(Clone, PartialEq)]
pub struct Upload {
    pub name: String,
    pub sha256: String,
    pub options: ImportOptions,
    /// The table that an earlier reading of it gave.
    pub replaces: Option<String>,
}

impl Session {
    /// Takes in a table or a project.
    pub fn load(self, name: String, file: Blob) {
        self.start(async move {
            self.begin(format!("Reading {name}"));
            if let Err(error) = self.take_in(&name, &file).await {
                self.fail(format!("{name} could not be read"), error);
            }
        });
    }

    async fn take_in(self, name: &str, file: &Blob) -> Result<(), ToolError> {
        let start = file.slice_with_i32_and_i32(0, SIGNATURE_BYTES).map_err(|_| unreadable())?;
        if ProjectFile::is_one(&contents(&start).await?.to_vec()) {
            return self.open_file(&contents(file).await?.to_vec()).await;
        }
        self.request(Request::Admit(file.size() as u64), None).await?;
        // A copy, since the file on disk may change or go.
        let copy = blob_of(&Array::of1(&*contents(file).await?), "");
        let sha256 = self.checksum(&copy).await?;
        self.files.write_value().insert(sha256.clone(), copy);
        self.read(Upload { name: name.into(), sha256, options: ImportOptions::default(), replaces: None })
            .await;
        Ok(())
    }

    async fn checksum(self, file: &Blob) -> Result<String, ToolError> {
        let (Reply::Checksum(sha256), _) = self.request(Request::Checksum, Some(file)).await? else {
            return Err(out_of_step());
        };
        Ok(sha256)
    }

    fn file(self, sha256: &str) -> Option<Blob> {
        self.files.read_value().get(sha256).cloned()
    }

    /// The file behind a table, unless it was derived.
    pub fn upload_of(self, data_id: &str) -> Option<Upload> {
        let source = self.project.with_untracked(|project| {
            project.sources().find(|source| source.summary.data_id == data_id).cloned()
        })?;
        Some(Upload {
            name: source.summary.name.clone(),
            sha256: source.sha256.clone(),
            options: source.options.clone(),
            replaces: Some(data_id.into()),
        })
    }

    /// Reads a file again. The table gets a new id, so results of the old reading stay true to it.
    pub fn import(self, upload: Upload) {
        self.start(async move {
            self.begin(format!("Reading {}", upload.name));
            self.read(upload).await;
        });
    }

    async fn read(self, upload: Upload) {
        let data_id = self.project.with_untracked(Project::next_data_id);
        let request =
            Request::Load { data_id, file_name: upload.name.clone(), options: upload.options.clone() };
        let summary = match self.request(request, self.file(&upload.sha256).as_ref()).await {
            Ok((Reply::Loaded(summary), _)) => *summary,
            failed => {
                let (title, error) =
                    (format!("{} could not be read", upload.name), failed.err().unwrap_or_else(out_of_step));
                return self.add(Entry::Error { title, error, call: None, upload: Some(upload) });
            }
        };
        let Upload { name, sha256, options, replaces } = upload;
        if self.project.with_untracked(|project| project.name.is_empty()) {
            self.change(|project| project.name = stem(&name).into());
        }
        replaces.iter().for_each(|old| self.delete(old));
        self.record(Item::Source(Arc::new(Source { summary, options, sha256 })));
    }

    /// Empty unless the file is a workbook.
    pub async fn sheet_names(self, sha256: &str) -> Vec<String> {
        match self.request(Request::SheetNames, self.file(sha256).as_ref()).await {
            Ok((Reply::SheetNames(names), _)) => names,
            _ => Vec::new(),
        }
    }

    pub async fn cells(
        self,
        data_id: &str,
        rows: Range<usize>,
    ) -> Result<Vec<Vec<Option<String>>>, ToolError> {
        let (Reply::Cells(cells), _) =
            self.request(Request::Cells { data_id: data_id.into(), rows }, None).await?
        else {
            return Err(out_of_step());
        };
        Ok(cells)
    }

    pub fn download_workbook(self, file_name: String, tables: Vec<TableView>) {
        self.download(file_name, Request::Workbook(tables));
    }

    pub fn download_table(self, data_id: &str, format: Format) {
        if let Some(table) = self.project.with_untracked(|project| project.table(data_id).cloned()) {
            let typed = self.project.read_untracked().run_sheet(data_id).cloned().map(Box::new);
            let ending = if format == Format::Csv { "csv" } else { "xlsx" };
            self.download(
                format!("{}.{ending}", stem(&table.name)),
                Request::Export { table, format, typed },
            );
        }
    }

    fn download(self, file_name: String, request: Request) {
        self.start(async move {
            self.begin(format!("Writing {file_name}"));
            match self.request(request, None).await {
                Ok((_, Some(file))) => download::blob(&file_name, &file),
                failed => self.fail(
                    format!("{file_name} could not be written"),
                    failed.err().unwrap_or_else(out_of_step),
                ),
            }
        });
    }

    /// The project as one file, with its sources' bytes.
    pub fn project_file(self) -> Blob {
        let (project, mut files) = (self.project.with_untracked(Project::pruned), Vec::new());
        for source in project.sources() {
            if files.iter().all(|(sha256, _)| *sha256 != source.sha256) {
                files.extend(self.file(&source.sha256).map(|file| (source.sha256.clone(), file)));
            }
        }
        let head = ProjectFile::head(
            &project,
            files.iter().map(|(sha256, file)| (sha256.clone(), file.size() as usize)).collect(),
        );
        let mut parts = Array::of1(&head.into());
        parts.extend(files.into_iter().map(|(_, file)| file));
        blob_of(&parts, "application/octet-stream")
    }

    /// It becomes a project of its own, beside those that are saved.
    async fn open_file(self, bytes: &[u8]) -> Result<(), ToolError> {
        let (opened, mut files) = (ProjectFile::read(bytes)?, Files::new());
        for (sha256, bytes) in opened.files {
            let file = blob_of(&Array::of1(&Uint8Array::from(bytes)), "");
            if self.checksum(&file).await? != sha256 {
                return Err(ProjectFile::altered());
            }
            files.insert(sha256, file);
        }
        if self.may_leave() {
            self.switch_to(opened.project, files, Slot::fresh()).await;
        }
        Ok(())
    }
}

/// A file's name without its ending.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

async fn contents(file: &Blob) -> Result<Uint8Array, ToolError> {
    JsFuture::from(file.array_buffer()).await.map(|buffer| Uint8Array::new(&buffer)).map_err(|_| unreadable())
}

fn unreadable() -> ToolError {
    ToolError::new(
        Category::BadFile,
        "The browser could not open it.",
        "Choose a file, not a folder, and check that it has not been moved.",
    )
}
