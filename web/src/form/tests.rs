use serde_json::json;

use super::*;

fn form() -> Kind {
    let pair =
        json!({"type": "object", "properties": {"column": {"type": "string"}, "value": {"type": "string"}}});
    Kind::of(&json!({"type": "object", "properties": {
        "effects": {"type": "array", "items": {"type": "string", "x-control": "column"}},
        "points": {"type": "array", "items": {"type": "array", "items": pair}},
        "confidence": {"type": "number", "default": 0.95},
    }}))
}

#[test]
fn a_models_shorthand_is_opened_out_for_editing() {
    let draft = form().draft(&json!({"effects": "dose", "points": [{"dose": 5}]}));
    let expected = json!({"effects": ["dose"], "points": [[{"column": "dose", "value": 5}]]});
    assert_eq!(form().arguments(&draft), Some(expected));
}

#[test]
fn a_field_of_another_op_is_kept_in_the_draft_but_not_sent() {
    let fields = properties(&json!({"properties": {
        "op": {"type": "string"},
        "name": {
            "type": "string", "x-for": {"op": ["derive", "set_role"]}, "x-new-column": true,
            "description": "For set_role: its role. For wide, long and derive: the new column.",
        },
    }}));
    assert_eq!(fields[1].help_for("derive"), "The new column.");
    assert_eq!(fields[1].help_for("set_role"), "Its role.");
    let step = Kind::Group(fields);
    let [derive, filter] = ["derive", "filter"].map(|op| json!({"op": op, "name": "y"}));
    assert_eq!((step.arguments(&derive), step.new_columns(&derive)), (Some(derive), vec!["y".into()]));
    assert_eq!((step.arguments(&filter), step.new_columns(&filter)), (Some(json!({"op": "filter"})), vec![]));
}

#[test]
fn help_uses_the_forms_words_but_leaves_code_alone() {
    let kind = Kind::of(&json!({"type": "string", "enum": ["four_pl"], "x-words": {"four_pl": "Logistic"}}));
    assert_eq!(
        plain("four_pl, with paired_by or is_missing(y).", &kind),
        "Logistic, with paired by or is_missing(y)."
    );
}

#[test]
fn blanks_and_defaults_are_not_sent() {
    let draft = form().draft(&json!({"points": [[{"column": " "}], []]}));
    assert_eq!(form().arguments(&draft), None);
}

#[test]
fn a_typed_number_is_parsed_or_else_left_for_the_tool_to_refuse() {
    let sent = [" .9 ", "12", "0,9", "inf"].map(|typed| Kind::Number.arguments(&typed.into()).unwrap());
    assert_eq!(sent, [json!(0.9), json!(12), json!("0,9"), json!("inf")]);
}

#[test]
fn a_list_is_typed_on_one_line() {
    assert_eq!(items_of_line(" DMSO,A ,, high dose, "), ["DMSO", "A", "high dose"]);
    assert_eq!(items_of_line("0,5; 1,5"), ["0,5", "1,5"]);
    assert_eq!(items_of_line("6\" pot, tray"), ["6\" pot", "tray"]);
    let awkward = ["2,4-D", "a; b", "6\" pot", "plain"];
    assert_eq!(items_of_line(&line_of(&json!(awkward))), awkward);
    assert_eq!(Kind::List(Box::new(Kind::Number)).arguments(&"1, 2.5".into()), Some(json!([1, 2.5])));
}

#[test]
fn advice_names_tools_by_their_titles() {
    let spec = |name: &str| ToolSpec {
        name: name.into(),
        title: "T".into(),
        group: String::new(),
        description: String::new(),
        parameters: Value::Null,
    };
    let advice =
        naming_titles("To predict, use predict or plot_data.", &[spec("predict"), spec("plot_data")]);
    assert_eq!(advice, "To predict, use “T” or “T”.");
}

#[test]
fn a_switched_group_is_sent_once_it_is_on_even_if_blank() {
    let kind =
        Kind::of(&json!({"type": "object", "x-switch": true, "properties": {"sd": {"type": "number"}}}));
    for given in [None, Some(json!({})), Some(json!({"sd": 2}))] {
        assert_eq!(kind.arguments(&kind.draft(&given.clone().unwrap_or_default())), given);
    }
}

#[test]
fn advice_names_arguments_by_their_labels() {
    let fields = properties(&json!({"properties": {"unit_sds": {"x-label": "SD between units"}}}));
    assert_eq!(naming_labels("Give 'unit_sds' for 'dose'.", &fields), "Give “SD between units” for 'dose'.");
}
