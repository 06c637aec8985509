use serde_json::json;
use yates_protocol::{
    Cell, RunSheet, TableView, ToolCall,
    run_sheet::{ResponseColumn, ResultCell},
};

fn column(texts: &[&str]) -> ResponseColumn {
    let cell = |text: &&str| ResultCell { held: None, typed: Some((*text).into()) };
    ResponseColumn { name: "y".into(), cells: texts.iter().map(cell).collect() }
}

#[test]
fn a_comma_is_read_only_where_it_has_one_meaning() {
    let read = |texts: &[&str]| column(texts).readings().into_iter().map(Result::ok).collect::<Vec<_>>();
    assert_eq!(read(&[" −1.5e2 ", "", "1.234"]), [Some(Some(-150.0)), Some(None), Some(Some(1.234))]);
    assert_eq!(read(&["1,234", "1,234.5", "1 234", "inf", "NaN", "12%"]), [None; 6]);
    assert_eq!(read(&["1,234", "0,125", "1.234"]), [Some(Some(1.234)), Some(Some(0.125)), None]);
}

#[test]
fn a_call_gets_what_was_changed_keyed_by_run() {
    let mut results = column(&["", "5", "6", ""]);
    results.cells.iter_mut().take(2).for_each(|cell| cell.held = Some(5.0));
    let runs = vec![7, 3, 9, 1];
    let mut sheet = RunSheet {
        settings: TableView::new("", &["run"], runs.iter().map(|&run| vec![Cell::Count(run as usize)])),
        runs,
        first_new: 2,
        responses: vec![results],
        offers: Vec::new(),
        simulated: false,
    };
    let mut call = ToolCall::new("any", json!({}));
    sheet.give_to(&mut call).unwrap();
    assert_eq!(
        call.arguments["results"],
        json!([{"run": 7, "response": "y", "value": null}, {"run": 9, "response": "y", "value": 6.0}])
    );
    assert_eq!(sheet.planned().rows, [[Cell::Count(9)], [Cell::Count(1)]]);

    sheet.responses[0].cells[3].typed = Some("=low".into());
    assert!(sheet.give_to(&mut call).unwrap_err().error.contains("Run 1"));
    assert_eq!(sheet.table().csv(), "\u{feff}run,y\r\n7,\r\n3,5\r\n9,6\r\n1,'=low\r\n");
}

#[test]
fn a_setting_is_shown_as_it_was_given() {
    let shown = [152.5, 0.1 + 0.2, 1200.0, -0.00125, 0.0].map(|value| Cell::written(value).to_string());
    assert_eq!(shown, ["152.5", "0.3", "1200", "-0.00125", "0"]);
}
