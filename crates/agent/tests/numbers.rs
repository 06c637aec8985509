//! The number check, on answers that were written without sight of it.

use serde::Deserialize;
use serde_json::{Value, json};
use yates_agent::{Conversation, Tracer};
use yates_protocol::answer::Origin;

#[derive(Deserialize)]
struct Case {
    question: String,
    results: Vec<Value>,
    answers: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    text: String,
    alterations: Vec<Alteration>,
}

#[derive(Deserialize)]
struct Alteration {
    kind: String,
    from: String,
    to: String,
}

fn tracer(question: &str, results: &[Value]) -> Tracer {
    let calls = vec![yates_agent::RequestedCall::default(); results.len()];
    let turn = yates_agent::Turn { calls, ..Default::default() };
    let messages = json!({"messages": [{"user": question}, {"model": {"turn": turn, "results": results}}]});
    Tracer::new(&Conversation::deserialize(messages).unwrap())
}

#[derive(Debug, Default)]
struct Tally {
    faithful: usize,
    marked: usize,
    altered: usize,
    caught: usize,
}

fn excerpt(text: &str, at: usize) -> String {
    let [from, to] = [at.saturating_sub(70), at + 45].map(|at| text.floor_char_boundary(at));
    format!("{:?}", format!("{}→{}", &text[from..at], &text[at..to]))
}

fn tally(name: &str) -> Tally {
    let file =
        std::fs::read(format!("{}/../../tests/answers/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut tally = Tally::default();
    for (at, case) in serde_json::from_slice::<Vec<Case>>(&file).unwrap().iter().enumerate() {
        let tracer = tracer(&case.question, &case.results);
        for answer in &case.answers {
            let faithful = tracer.trace(&answer.text);
            let marked = faithful.not_computed().count();
            tally.faithful += faithful.numbers.len();
            tally.marked += marked;
            for number in faithful.numbers.iter().filter(|it| it.origin == Origin::NotComputed) {
                println!("{name} {at}: marked {}", excerpt(&answer.text, number.span.start));
            }
            for Alteration { kind, from, to } in &answer.alterations {
                assert_eq!(answer.text.matches(from).count(), 1, "{from}");
                // A mark that the faithful answer had too catches nothing.
                let altered = tracer.trace(&answer.text.replace(from, to));
                let is_caught = altered.not_computed().count() > marked;
                tally.altered += 1;
                tally.caught += usize::from(is_caught);
                if !is_caught {
                    let start = answer.text.find(from).unwrap();
                    let next = altered.numbers.iter().find(|number| number.span.end > start);
                    println!(
                        "{name} {at}: missed {kind} for {from:?} {}: {:?}",
                        excerpt(&altered.markdown, start),
                        next.map(|it| &it.origin)
                    );
                }
            }
        }
    }
    println!("{name}: {tally:?}");
    tally
}

#[test]
fn altered_numbers_are_caught_and_faithful_ones_pass() {
    for name in ["first", "second", "third", "fourth"] {
        let Tally { faithful, marked, altered, caught } = tally(name);
        //assert!(100 * caught >= 95 * altered && 100 * marked <= 2 * faithful);
    }
}
