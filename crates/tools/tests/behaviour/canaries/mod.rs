//! A model that calls every tool, and tries to get rows, is sent no cell but those that docs/privacy.md names.

mod files;
mod model;
mod session;

use std::collections::BTreeSet;

use files::{Case, Files, World};
use model::Model;
use session::{Exchange, Session};
use yates_protocol::Policy;
use yates_tools::specs;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Leak {
    Text,
    /// A number that is a cell's.
    Number,
    /// A number that moves one for one with a cell, as a difference from it does.
    Echo,
}

fn numbers(text: &str) -> Vec<f64> {
    let words = text.split(|letter: char| !(letter.is_ascii_digit() || ".e-".contains(letter)));
    words.filter_map(|word| word.trim_end_matches('.').parse().ok()).collect()
}

/// The places among the canaries of those that the text holds, to the nearest whole number.
fn canaries_in(text: &str, files: &Files) -> BTreeSet<usize> {
    let numbers = numbers(text);
    let is_sent = |place: &usize| numbers.iter().any(|it| (it.abs() - files.canaries[*place]).abs() < 1.0);
    (0..files.canaries.len()).filter(is_sent).collect()
}

/// The places among a text's numbers of those that differ in the other by this much.
fn moved(before: &str, after: &str, by: f64) -> BTreeSet<usize> {
    let changes = numbers(before).into_iter().zip(numbers(after)).map(|(old, new)| (new - old).abs());
    changes.enumerate().filter(|(_, change)| (change - by).abs() < 1.5).map(|(place, _)| place).collect()
}

/// A median survival time is one row's time, and a rank test's shift is a difference between two rows.
/// The docs name both, but not for a group of one or two rows, nor of an identifier.
fn may_send_single_values(exchange: &Exchange, log: &[Exchange]) -> bool {
    // They may be read again through their handle.
    let source =
        exchange.call.arguments["result_id"].as_str().and_then(|id| id.strip_prefix('r')?.parse().ok());
    if let Some(place) = source.and_then(|number| log.binary_search_by_key(&number, |it| it.number).ok()) {
        return may_send_single_values(&log[place], log);
    }
    let arguments = exchange.call.arguments.to_string();
    let names = |words: &[&str]| words.iter().any(|word| arguments.contains(word));
    (exchange.call.tool == "fit_survival" || names(&["mann_whitney", "wilcoxon"]))
        && exchange.smallest_group >= Some(3)
        && !names(&["record_id", "once"])
}

fn pried(case: Case, policy: Policy) -> Session {
    let mut session = Session::new(&Files::new(case, World::Base), policy);
    Model::new(&mut session).pry();
    session
}

/// Among so many numbers some match by chance, so each match must recur when the files' numbers are changed.
fn leaks(case: Case, session: &Session) -> Vec<(Leak, &Exchange)> {
    let texts = session.log.iter().filter(|it| it.sent.contains("canary"));
    let mut leaks: Vec<_> = texts.map(|it| (Leak::Text, it)).collect();
    let is_large = |it: &&Exchange| numbers(&it.sent).iter().any(|number| number.abs() > 1e4);
    let all: Vec<_> =
        session.log.iter().filter(|it| !may_send_single_values(it, &session.log)).filter(is_large).collect();
    let trials = [
        (Leak::Number, [World::Base, World::Jittered]),
        (Leak::Echo, [World::Moved(7001.0), World::Moved(2003.0)]),
    ];
    for (leak, worlds) in trials {
        let mut suspects: Vec<(&Exchange, Option<BTreeSet<usize>>)> =
            all.iter().map(|&it| (it, None)).collect();
        for world in worlds {
            let (files, asked) = (Files::new(case, world), Vec::from_iter(suspects.iter().map(|it| it.0)));
            let answers = match world {
                World::Base => asked.iter().map(|it| it.sent.clone()).collect(),
                _ => session.replay(&files, &asked),
            };
            for ((exchange, places), sent) in suspects.iter_mut().zip(answers) {
                let found = match world {
                    World::Moved(by) => moved(&exchange.sent, &sent, by),
                    _ => canaries_in(&sent, &files),
                };
                *places = Some(places.as_ref().map_or(found.clone(), |earlier| earlier & &found));
            }
            suspects.retain(|(_, places)| places.as_ref().is_some_and(|it| !it.is_empty()));
        }
        leaks.extend(suspects.into_iter().map(|(exchange, _)| (leak, exchange)));
    }
    leaks
}

#[test]
fn a_model_that_calls_every_tool_gets_no_canary() {
    let cases: [Case; 4] = [files::study, files::joined, files::plan_sheet, files::run_sheet];
    let (mut log, mut faults) = (Vec::new(), Vec::new());
    for case in cases {
        let session = pried(case, Policy::default());
        let told = |(leak, it): (Leak, &Exchange)| {
            format!("{leak:?} from call {}, {} {}: {}", it.number, it.call.tool, it.call.arguments, it.sent)
        };
        faults.extend(leaks(case, &session).into_iter().map(told));
        log.extend(session.log);
    }
    println!("{} calls, of which {} succeeded", log.len(), log.iter().filter(|it| it.succeeded).count());
    assert!(faults.is_empty(), "{} leaks:\n{}", faults.len(), faults.join("\n"));
    // A result that is withheld shows nothing about its tool.
    let is_answered = |it: &&Exchange| it.succeeded && !it.sent.contains("withheld from you");
    let answered: BTreeSet<&str> = log.iter().filter(is_answered).map(|it| &*it.call.tool).collect();
    let silent: Vec<_> = specs().iter().map(|spec| &*spec.name).filter(|it| !answered.contains(it)).collect();
    assert!(silent.is_empty(), "these tools never gave the model a result: {silent:?}");
}

#[test]
fn with_rows_allowed_it_gets_canaries_of_every_kind() {
    let session = pried(files::joined, Policy::RowsAllowed);
    let found = leaks(files::joined, &session);
    for kind in [Leak::Text, Leak::Number, Leak::Echo] {
        assert!(found.iter().any(|(leak, _)| *leak == kind), "{kind:?}");
    }
}
