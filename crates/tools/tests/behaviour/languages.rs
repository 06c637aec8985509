//! Seeded random text for both small languages, and random arguments for the tools that prepare data.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use yates_protocol::ToolCall;
use yates_stats::formula::{Calculation, Formula};
use yates_tools::{Unwatched, specs};

use crate::{transform::ASSAY, workspace};

/// Operands and operators mostly take turns, so that much of the text gets past the parser.
fn random_text(random: &mut ChaCha8Rng) -> String {
    let operands = "y¦dose¦kind¦`well`¦0¦2¦1e308¦.5¦NA¦'neg'¦(y)¦-y¦log(dose)¦(1|plate)¦is_missing(y)¦ifelse(y>9,kind,NA)";
    let operators = "+¦-¦*¦/¦^¦:¦|¦&&¦ or ¦==¦!=¦<¦>=";
    let noise = "(¦)¦,¦~¦!¦not ¦`¦\"¦\\¦é¦\0¦e¦1e¦ ¦I(¦factor(¦cbind(¦if_else(";
    let pieces = (0..2 * random.random_range(0..4) + 1).map(|place| {
        let kind = if random.random_bool(0.1) { noise } else { [operands, operators][place % 2] };
        *kind.split('¦').collect::<Vec<_>>().choose(random).unwrap()
    });
    pieces.collect()
}

#[test]
fn any_text_is_read_or_refused_and_what_is_read_prints_as_itself() {
    let table = yates_table::read(ASSAY.as_bytes()).unwrap().table;
    let (mut random, mut formulas, mut calculations) = (ChaCha8Rng::seed_from_u64(1), 0, 0);
    for _ in 0..10_000 {
        let text = random_text(&mut random);
        if let Ok(formula) = Formula::parse(&format!("y ~ {text}"), &table) {
            assert_eq!(Formula::parse(&formula.code(), &table).unwrap(), formula);
            formulas += 1;
        }
        if let Ok(calculation) = Calculation::parse(&text, &table) {
            assert_eq!(Calculation::parse(&calculation.code(), &table).unwrap().code(), calculation.code());
            calculations += usize::from(calculation.values().is_ok());
        }
    }
    assert!(formulas > 500 && calculations > 1000, "{formulas} and {calculations}");
}

#[test]
fn long_or_deep_text_is_refused_by_its_limit() {
    let table = yates_table::read(ASSAY.as_bytes()).unwrap().table;
    for piece in ["(", "-", "dose^", "dose+", "log("] {
        let text = piece.repeat(3000) + "dose";
        let errors =
            [Formula::parse(&format!("y ~ {text}"), &table).err(), Calculation::parse(&text, &table).err()];
        assert!(
            errors.iter().all(|error| error.as_ref().unwrap().to_string().contains("may have")),
            "{piece}"
        );
    }
    assert!(Calculation::parse(&("dose+".repeat(499) + "dose"), &table).unwrap().values().is_ok());
}

fn random_value(schema: &Value, random: &mut ChaCha8Rng) -> Value {
    let mut one_of = |options: &[&str]| json!(options.choose(random).unwrap());
    match (schema["type"].as_str().unwrap(), schema["x-control"].as_str()) {
        ("object", _) => {
            let op = schema["properties"].get("op").map(|op| random_value(op, random));
            let mut object = json!({});
            for (name, property) in schema["properties"].as_object().unwrap() {
                let belongs =
                    property["x-for"]["op"].as_array().is_none_or(|ops| ops.contains(op.as_ref().unwrap()));
                if belongs && random.random_bool(if op.is_some() { 0.85 } else { 0.5 }) {
                    object[name] = random_value(property, random);
                }
            }
            op.into_iter().for_each(|op| object["op"] = op);
            object
        }
        ("array", _) => {
            (0..random.random_range(1..3)).map(|_| random_value(&schema["items"], random)).collect()
        }
        (_, Some("table")) => json!("d1"),
        (_, Some("column" | "number_column")) => {
            one_of(&["plate", "well", "kind", "dose", "y", "gap", "odd", "huge"])
        }
        (_, Some("level")) => one_of(&["neg", "pos", "0", "1"]),
        ("string", _) => match schema["enum"].as_array() {
            Some(options) => options.choose(random).unwrap().clone(),
            None if random.random() => json!(["neg", "0", "y"].choose(random)),
            None => random_text(random).into(),
        },
        ("integer", _) => random.random_range(0..12).into(),
        _ => json!(0.9),
    }
}

#[test]
fn any_arguments_give_a_result_that_can_be_shown_or_an_error() {
    let extra = ["gap,odd,huge", ",1,1e308", ",<2,-1e308", ",3,1e308"];
    let lines = ASSAY
        .lines()
        .enumerate()
        .map(|(row, line)| format!("{line},{}\n", extra[if row == 0 { 0 } else { 1 + row % 3 }]));
    let (csv, mut random) = (lines.collect::<String>(), ChaCha8Rng::seed_from_u64(2));
    for spec in specs().iter().filter(|spec| spec.name.ends_with("_data")) {
        let mut results = 0;
        for _ in 0..1500 {
            let call = ToolCall::new(&spec.name, random_value(&spec.parameters, &mut random));
            let Ok(outcome) = workspace(&csv).run(&call, None, &Unwatched) else { continue };
            // A view with a number that is not finite would not survive JSON.
            let view = outcome.view();
            assert_eq!(serde_json::from_value(json!(view)).ok(), Some(view), "{call:?}");
            results += 1;
        }
        assert!(results > 30, "{} gave {results} results", spec.name);
    }
}
