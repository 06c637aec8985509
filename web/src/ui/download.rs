//! Hands a file to the browser to save.

use std::time::Duration;

use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, BlobPropertyBag, HtmlAnchorElement, Url};

pub fn text(file_name: &str, mime: &str, text: &str) {
    blob(file_name, &blob_of(&Array::of1(&text.into()), mime));
}

/// `parts` are strings, bytes or other blobs.
pub fn blob_of(parts: &Array, mime: &str) -> Blob {
    let options = BlobPropertyBag::new();
    options.set_type(mime);
    Blob::new_with_blob_sequence_and_options(parts, &options).expect("any value can be part of a blob")
}

/// The browser makes the name safe for the file system.
pub fn blob(file_name: &str, blob: &Blob) {
    let (Ok(address), Ok(link)) = (Url::create_object_url_with_blob(blob), document().create_element("a"))
    else {
        return;
    };
    let link: HtmlAnchorElement = link.unchecked_into();
    link.set_href(&address);
    link.set_download(file_name);
    link.click();
    set_timeout(move || _ = Url::revoke_object_url(&address), Duration::from_secs(60));
}
