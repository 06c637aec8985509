//! `yates ask` and `yates eval`, against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Output};
use std::{fs, thread};

use serde_json::{Value, json};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/doe_experiment.csv");

/// Runs the command while a server gives each of `messages` in turn. Also returns the requests.
fn run(arguments: &[&str], messages: Vec<Value>) -> (Output, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let mut requests = Vec::new();
        for message in messages {
            let mut socket = BufReader::new(listener.accept().unwrap().0);
            let head: Vec<String> =
                (&mut socket).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
            let length = head
                .iter()
                .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            (&mut socket).take(length.unwrap()).read_to_end(&mut requests).unwrap();
            writeln!(
                socket.get_mut(),
                "HTTP/1.0 200 OK\r\n\r\n{}",
                json!({"message": message, "done": true})
            )
            .unwrap();
        }
        String::from_utf8(requests).unwrap()
    });
    let endpoint = ["--model", "scripted", "--address", &address];
    let output = Command::new(env!("CARGO_BIN_EXE_yates")).args(arguments).args(endpoint).output().unwrap();
    (output, server.join().unwrap())
}

fn calls(name: &str, arguments: Value) -> Value {
    json!({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
}

#[test]
fn ask_prints_a_checked_answer_with_its_table_and_warning_and_sends_no_row() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ask");
    let says =
        json!({"content": "B is 3.34 higher than A, or 17.5%.\u{1b}[2J\n\n{{r1 Means}}\n\n{{r1 figure}}"});
    let script = vec![
        calls("anova_effect", json!({"response": "assay_signal", "factor": "formulation"})),
        says.clone(),
        says,
    ];
    let (output, requests) =
        run(&["ask", "--data", DATA, "--out", folder.to_str().unwrap(), "Does B matter?"], script);
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && text.starts_with("B is 3.34 higher than A, or 17.5% [not computed]."),
        "{text}"
    );
    assert!(text.contains("| B ") && text.contains("Warning (r1): ") && !text.contains('\u{1b}'), "{text}");
    assert!(fs::read_to_string(folder.join("r1-figure-1.svg")).unwrap().contains("<svg"));
    assert!(
        requests.contains("analyse their data")
            && !requests.contains("20.708")
            && !requests.contains("doe_experiment")
    );
}

#[test]
fn a_model_that_fails_gives_the_cause_and_the_fix_and_exit_code_1() {
    let (output, requests) = run(&["ask", "How many mice?"], vec![json!({"content": ""})]);
    assert!(requests.contains("plan an experiment"));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("empty. Try again"));
}

#[test]
fn eval_saves_a_transcript_with_its_scores() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("eval");
    let script = vec![json!({"content": "It is 12.5 nM."}); 2];
    let (output, _) = run(&["eval", "--only", "ic50", "--out", folder.to_str().unwrap()], script);
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&summary["passed"], &summary["failed"]), (&json!(0), &json!(["ic50"])));
    assert!(fs::read_to_string(folder.join("ic50.json")).unwrap().contains("Nothing computed 12.5."));
}
