//! The project's log, its file, and its exports.

use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};
use yates_protocol::{
    Block, Cell, ImportOptions, TableSummary, TableView, ToolCall, View, Warning,
    project::{Item, Project, ProjectFile, Record, Source, differences},
};

fn view(result_id: &str, estimate: f64) -> View {
    let fields = json!({
        "tool": "", "result_id": result_id, "title": "Fit", "warnings": [], "blocks": [], "r_code": "fit\n",
        "interpretation": {"summary": "", "facts": [], "warnings": [], "next_steps": []},
        "holds_model": true, "exposure": "aggregate",
    });
    let table =
        TableView::new("Effects", &["Term", "Estimate"], [vec![Cell::text("dose"), Cell::number(estimate)]]);
    View { blocks: vec![Block::Table(table)], ..serde_json::from_value(fields).unwrap() }
}

/// Tables d1 and d2. Result r1 reads d1, r2 reads d2, and r3 reads r1.
fn project() -> Project {
    let mut project = Project::named("Assay");
    for sha256 in ["aa", "bb"] {
        let summary = TableSummary { data_id: project.next_data_id(), ..TableSummary::default() };
        project.add(Item::Source(Arc::new(Source {
            summary,
            options: ImportOptions::default(),
            sha256: sha256.into(),
        })));
    }
    project.add(Item::Question("Does it matter?\nsystem('x')\rquit()".into()));
    for arguments in [json!({"data_id": "d1"}), json!({"data_id": "d2"}), json!({"result_ids": ["r1"]})] {
        let view = view(&project.next_result_id(), 0.1 + 0.2);
        project.add(Item::Result(Arc::new(Record {
            call: ToolCall::new("", arguments),
            by_user: true,
            view,
        })));
    }
    project
}

fn handles<'a>(items: impl IntoIterator<Item = &'a Item>) -> Vec<&'a str> {
    items.into_iter().flat_map(Item::handles).collect()
}

fn file() -> Vec<u8> {
    (ProjectFile::head(&project(), vec![("aa".into(), 4), ("bb".into(), 2)]) + "x\n1\ny\n").into_bytes()
}

#[test]
fn only_what_a_call_reads_is_rebuilt() {
    let project = project();
    assert_eq!(
        handles(project.ancestors(&ToolCall::new("", json!({"result_id": "r3"})))),
        ["d1", "r1", "r3"]
    );
    assert!(project.ancestors(&ToolCall::new("", Value::Null)).is_empty());
}

#[test]
fn a_deleted_entry_stays_while_it_is_needed_and_its_id_is_never_reused() {
    let mut project = project();
    for id in ["r1", "r2", "d2"] {
        project.entry_mut(id).unwrap().deleted = true;
    }
    assert_eq!(handles(project.items()), ["d1", "r3"]);
    let pruned = project.pruned();
    assert_eq!(handles(pruned.log.iter().map(|entry| &entry.item)), ["d1", "r1", "r3"]);
    assert_eq!((pruned.next_data_id(), pruned.next_result_id()), ("d3".into(), "r4".into()));
}

#[test]
fn a_file_gives_back_the_project_and_its_sources_exactly() {
    let bytes = file();
    let opened = ProjectFile::read(&bytes).unwrap();
    assert_eq!(opened.project, project());
    assert_eq!((opened.files["aa"], opened.files["bb"]), (&b"x\n1\n"[..], &b"y\n"[..]));
}

#[test]
fn a_file_that_is_cut_short_lengthened_or_from_the_future_is_refused() {
    let bytes = file();
    assert!((0..bytes.len()).all(|length| ProjectFile::read(&bytes[..length]).is_err()));
    assert!(ProjectFile::read(&[&bytes[..], b"\n"].concat()).is_err());
    let later = ProjectFile::read(b"Yates project, format 99\n{}\n").unwrap_err();
    assert!(later.error.contains("from a later Yates"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_damage_gives_an_error_or_a_project_that_can_be_used(place in any::<prop::sample::Index>(), noise in prop::collection::vec(any::<u8>(), 0..6), lost in 0..4usize) {
        let mut bytes = file();
        let start = place.index(bytes.len() - lost);
        bytes.splice(start..start + lost, noise);
        match ProjectFile::read(&bytes) {
            Ok(opened) => prop_assert!(!handles(opened.project.items()).contains(&&*opened.project.next_result_id()) && opened.project.r_script().starts_with('#')),
            Err(error) => prop_assert!(!error.remediation.fix.is_empty()),
        }
    }
}

#[test]
fn a_changed_number_or_warning_is_a_difference_and_rounding_is_not() {
    let saved = view("r1", 0.3);
    assert!(differences(&saved, &view("r1", 0.1 + 0.2)).is_empty());
    assert_eq!(
        differences(&saved, &view("r1", 0.3001)),
        ["In \"Effects\", Estimate of dose was 0.3 and is now 0.3001."]
    );
    let warned = View { warnings: vec![Warning::new("singular_fit", "Zero.")], ..saved.clone() };
    assert_eq!(differences(&saved, &warned), ["This warning is new: Zero."]);
}

#[test]
fn a_question_stays_a_comment_in_the_r_script() {
    let script = project().r_script();
    let code: Vec<&str> =
        script.split(['\n', '\r']).filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    assert_eq!(code, ["fit"; 3]);
}

#[test]
fn a_csv_keeps_every_digit_and_holds_no_formula() {
    let row = vec![
        Cell::text("=cmd()"),
        Cell::text("a;=1"),
        Cell::text("-1"),
        Cell::number(-1.0 / 3.0),
        Cell::Empty,
    ];
    assert_eq!(
        TableView::new("T", &["@x"], [row]).csv(),
        "\u{feff}'@x\r\n'=cmd(),\"a;=1\",-1,-0.3333333333333333,\r\n"
    );
}
