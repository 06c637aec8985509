//! The page. It links no statistics and knows no tool by name: it renders specs and views.

pub mod form;
pub mod import_form;
pub mod markdown;
pub mod paste;
pub mod plain_text;
pub mod sent;
#[cfg(target_arch = "wasm32")]
pub mod ui;
