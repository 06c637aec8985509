//! The number check, on the model-written answers of `tests/answers`.

use proptest::test_runner::{Config, TestRng, TestRunner};
use proptest::{collection::vec, prelude::any, sample::select};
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
    let tallies = ["first", "second", "third", "fourth"].map(tally);
    let total = |count: fn(&Tally) -> usize| tallies.iter().map(count).sum::<usize>();
    assert!(total(|it| it.altered) >= 200);
    assert!(100 * total(|it| it.caught) >= 95 * total(|it| it.altered));
    assert!(100 * total(|it| it.marked) <= 2 * total(|it| it.faithful));
}

/// No rule was written or changed for this set, so it shows how the check does on new answers.
#[test]
fn most_are_caught_in_answers_that_the_rules_were_not_fitted_to() {
    let Tally { faithful, marked, altered, caught } = tally("unseen");
    assert!(100 * caught >= 90 * altered && 100 * marked <= 3 * faithful);
}

#[test]
fn sizes_potencies_and_checks_are_told_apart() {
    #[derive(Deserialize)]
    struct Sentences {
        question: String,
        results: Vec<Value>,
        faithful: Vec<String>,
        wrong: Vec<String>,
    }
    let mut faults = Vec::new();
    for case in
        serde_json::from_str::<Vec<Sentences>>(include_str!("../../../tests/answers/sentences.json")).unwrap()
    {
        let tracer = tracer(&case.question, &case.results);
        let marks = |text: &String| tracer.trace(text).not_computed().count();
        faults.extend(case.faithful.into_iter().filter(|text| marks(text) > 0));
        faults.extend(case.wrong.into_iter().filter(|text| marks(text) == 0));
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn any_text_can_be_checked() {
    const BITS: &str = "A B - – ( ) [ ] | , . % ± e × 10 ^ ⁻⁹ 1 0 3.34 1,728 1e999 99999999999999999999999 p < = F to vs than higher \
                        CI 95% and respectively \n \n| ** é million df of {{r1}} # 1. twenty-";
    let bits: Vec<&str> = BITS.split(' ').collect();
    let strategy = (vec((select(bits), any::<bool>()), 0..30), vec(0..30usize, 3));
    let mut runner = TestRunner::new_with_rng(
        Config { failure_persistence: None, ..Config::with_cases(1500) },
        TestRng::deterministic_rng(Default::default()),
    );
    let outcome = runner.run(&strategy, |(pieces, cuts)| {
        let text = |skip: usize| -> String { pieces.iter().skip(skip).map(|(bit, gap)| format!("{bit}{}", if *gap { " " } else { "" })).collect() };
        let rows: Vec<String> = cuts.iter().map(|&cut| format!("{} | {}", text(cut + 20), text(cut))).collect();
        let sent = json!({"result_id": "r1", "summary": text(cuts[0]), "tables": [{"title": "T", "columns": "Level | Mean", "rows": rows}]});
        let traced = tracer(&text(cuts[1]), &[sent]).trace(&text(0));
        assert!(traced.numbers.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start));
        assert!(traced.numbers.iter().all(|number| traced.markdown.get(number.span.clone()).is_some()));
        Ok(())
    });
    outcome.unwrap();
}
