//! Every released format of the project file opens whole, and `yates replay` notices what has changed.

use std::{fs, path::Path, process::Command};

use serde_json::Value;
use yates_protocol::project::{FORMAT, ProjectFile};

fn sample(format: u32) -> Vec<u8> {
    fs::read(format!("{}/../../tests/projects/format-{format}.yates", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Whether the command succeeded, and what it printed.
fn replay(name: &str, bytes: &[u8]) -> (bool, Value) {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, bytes).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_yates")).arg("replay").arg(path).output().unwrap();
    (output.status.success(), serde_json::from_slice(&output.stdout).unwrap())
}

fn replaced(bytes: &[u8], from: &str, to: &str) -> Vec<u8> {
    let text = str::from_utf8(bytes).unwrap();
    assert!(text.contains(from), "{from}");
    text.replace(from, to).into_bytes()
}

/// Later formats may add fields, and may lose none.
fn assert_kept(stored: &Value, opened: &Value, path: &str) {
    match stored {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(name, field)| assert_kept(field, &opened[name], &format!("{path}.{name}"))),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, item)| assert_kept(item, &opened[at], &format!("{path}[{at}]"))),
        _ => assert_eq!(stored, opened, "{path}"),
    }
}

#[test]
fn the_sample_of_each_format_opens_whole_and_replays_to_the_same_numbers() {
    for format in 1..=FORMAT {
        let bytes = sample(format);
        let stored: Value =
            serde_json::from_slice(bytes.split(|&byte| byte == b'\n').nth(1).unwrap()).unwrap();
        assert_kept(
            &stored["project"],
            &serde_json::json!(ProjectFile::read(&bytes).unwrap().project),
            "project",
        );
        let (succeeded, report) = replay("same.yates", &bytes);
        assert!(succeeded && report["steps"].as_array().unwrap().len() > 3, "{report}");
    }
}

#[test]
fn a_saved_number_that_no_longer_comes_out_is_named() {
    let (succeeded, report) =
        replay("changed.yates", &replaced(&sample(FORMAT), r#"{"measured":[3.33"#, r#"{"measured":[4.33"#));
    assert!(!succeeded && report["same"] == false);
    assert!(report["steps"].to_string().contains("Estimate of formulation[B] was 4.33"), "{report}");
}

#[test]
fn a_changed_reading_fails_the_checksum() {
    let (succeeded, report) =
        replay("altered.yates", &replaced(&sample(FORMAT), "Op1,1,20.708", "Op1,1,20.709"));
    assert!(!succeeded && report["error"].as_str().unwrap().contains("checksum"), "{report}");
}
