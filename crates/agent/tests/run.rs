//! The loop, against a scripted model and fake tools.

use futures::FutureExt;
use futures::executor::block_on;
use serde_json::{Value, json};
use yates_agent::{Conversation, Failure, MOST_TURNS, Message, RequestedCall, Turn, run};
use yates_protocol::{
    Block, Category, Cell, Exposure, Interpretation, Policy, TableView, ToolCall, ToolError, View,
};

fn says(text: &str) -> Turn {
    Turn { text: text.into(), ..Turn::default() }
}

fn calls(calls: &[(&str, &str)]) -> Turn {
    let call = |&(name, arguments): &(&str, &str)| RequestedCall {
        name: name.into(),
        arguments: arguments.into(),
        ..RequestedCall::default()
    };
    Turn { calls: calls.iter().map(call).collect(), ..Turn::default() }
}

/// `fails` fails and `hangs` never ends. Every outcome holds a private cell.
async fn fake_tool(call: &ToolCall) -> Result<View, ToolError> {
    match call.tool.as_str() {
        "fails" => {
            Err(ToolError::new(Category::UnknownColumn, "No such column.", "Pick dose.").quoting("PRIVATE"))
        }
        "hangs" => std::future::pending().await,
        tool => Ok(View {
            tool: tool.into(),
            result_id: "r1".into(),
            source_data_id: None,
            title: String::new(),
            interpretation: Interpretation { summary: format!("{tool} ran"), ..Interpretation::default() },
            warnings: Vec::new(),
            rows: None,
            blocks: vec![Block::Table(TableView::new("Rows", &["id"], [vec![Cell::text("PRIVATE")]]))],
            r_code: None,
            methods: Vec::new(),
            new_table: None,
            holds_model: false,
            holds_experiment: false,
            holds_design: false,
            offers: Vec::new(),
            exposure: Exposure::Aggregate,
        }),
    }
}

#[derive(Default)]
struct Bench {
    conversation: Conversation,
    /// What the model was shown, a conversation for each of its turns.
    shown: Vec<Conversation>,
    ran: Vec<ToolCall>,
}

impl Bench {
    async fn play(&mut self, script: impl IntoIterator<Item = Turn>) -> Result<(), Failure> {
        let mut script = script.into_iter();
        self.conversation.ask("Does B matter?");
        let chat = async |conversation: &Conversation, _: &[_]| {
            self.shown.push(conversation.clone());
            script.next().ok_or(Failure::Unreachable("the end of the script".into()))
        };
        let call_tool = async |call: ToolCall| {
            self.ran.push(call.clone());
            fake_tool(&call).await
        };
        run(&mut self.conversation, &[], Policy::default(), chat, call_tool).await
    }

    fn after(script: impl IntoIterator<Item = Turn>, expected: Result<(), Failure>) -> Self {
        let mut bench = Self::default();
        assert_eq!(block_on(bench.play(script)), expected);
        bench
    }
}

fn results(conversation: &Conversation) -> Vec<(&str, &Value)> {
    let mut all = Vec::new();
    for message in conversation.messages() {
        if let Message::Model { turn, results } = message {
            assert_eq!(turn.calls.len(), results.len());
            all.extend(turn.calls.iter().map(|call| call.id.as_str()).zip(results));
        }
    }
    all
}

#[test]
fn calls_run_in_order_and_their_results_reach_the_model() {
    let script = [calls(&[("profile", "")]), calls(&[("fit", r#"{"y": 1}"#), ("means", "{}")]), says("Yes.")];
    let bench = Bench::after(script, Ok(()));
    let expected = [("profile", json!({})), ("fit", json!({"y": 1})), ("means", json!({}))];
    assert_eq!(bench.ran, expected.map(|(tool, arguments)| ToolCall::new(tool, arguments)));
    let seen: Vec<_> =
        results(&bench.shown[2]).iter().map(|(id, sent)| format!("{id} {}", sent["summary"])).collect();
    assert_eq!(seen, [r#"call00000 "profile ran""#, r#"call00001 "fit ran""#, r#"call00002 "means ran""#]);
}

#[test]
fn an_error_goes_back_with_its_fix_and_later_calls_still_run() {
    let bench = Bench::after([calls(&[("fails", "{}"), ("fit", "{}")]), says("Sorry.")], Ok(()));
    let seen = results(&bench.shown[1]);
    assert_eq!(seen[0].1["remediation"]["fix"], "Pick dose.");
    assert_eq!(seen[1].1["summary"], "fit ran");
}

#[test]
fn neither_a_result_nor_an_error_carries_a_cell_to_the_model() {
    let bench = Bench::after([calls(&[("fails", "{}"), ("fit", "{}")]), says("Done.")], Ok(()));
    assert!(!format!("{:?}", bench.shown).contains("PRIVATE"));
}

#[test]
fn broken_arguments_are_explained_and_not_run() {
    let bench = Bench::after([calls(&[("fit", r#"{"y": "#), ("fit", "[1]")]), says("Oops.")], Ok(()));
    assert_eq!(bench.ran, []);
    for (_, sent) in results(&bench.shown[1]) {
        assert_eq!(sent["remediation"]["category"], "invalid_argument");
    }
}

#[test]
fn a_call_in_a_turn_that_was_cut_off_never_runs() {
    let bench = Bench::after([Turn { cut_off: true, ..calls(&[("fit", "{}")]) }], Err(Failure::CutOff));
    assert_eq!(bench.ran, []);
    assert!(results(&bench.conversation)[0].1.to_string().contains("cut off"));
}

#[test]
fn a_model_that_never_stops_calling_meets_the_turn_limit() {
    let bench = Bench::after(std::iter::repeat(calls(&[("fit", "{}")])), Err(Failure::TurnLimit));
    assert_eq!(bench.ran.len(), MOST_TURNS);
}

#[test]
fn a_call_written_as_text_earns_one_reminder() {
    let fenced = says("```json\n{\"name\": \"fit\", \"arguments\": {}}\n```");
    let marked = says("Let me see. [TOOL_REQUEST]{\"name\": \"fit\"}");
    let bench = Bench::after([fenced.clone(), calls(&[("fit", "{}")]), says("[B] has a \"name\".")], Ok(()));
    assert_eq!(bench.ran.len(), 1);
    Bench::after([fenced, marked], Err(Failure::CallInText));
}

#[test]
fn an_empty_reply_is_a_failure_and_stays_out_of_the_conversation() {
    assert_eq!(Bench::after([says(" \n")], Err(Failure::Empty)).conversation.messages().len(), 1);
}

#[test]
fn a_failed_request_keeps_the_results_so_far() {
    let bench =
        Bench::after([calls(&[("fit", "{}")])], Err(Failure::Unreachable("the end of the script".into())));
    assert_eq!(results(&bench.conversation)[0].1["summary"], "fit ran");
}

#[test]
fn cancelling_leaves_a_conversation_that_can_go_on() {
    let mut bench = Bench::default();
    let script = [calls(&[("fit", "{}"), ("hangs", "{}"), ("means", "{}")])];
    assert_eq!(bench.play(script).now_or_never(), None);
    assert_eq!(block_on(bench.play([says("Here is what I have.")])), Ok(()));

    assert_eq!(bench.ran.len(), 2);
    let seen = results(&bench.shown[1]);
    assert_eq!(seen[0].1["summary"], "fit ran");
    assert_eq!([1, 2].map(|call| &seen[call].1["remediation"]["category"]), ["cancelled"; 2]);
}

#[test]
fn a_model_is_shown_the_everyday_tools_and_the_last_few_that_it_asked_for() {
    let spec = |name: &str| yates_protocol::ToolSpec {
        name: name.into(),
        title: name.to_uppercase(),
        group: String::new(),
        description: String::new(),
        parameters: json!({}),
    };
    let specs = ["analyze", "a", "b", "c", "d", "e"].map(spec);
    let mut script = [
        calls(&[("describe_tool", r#"{"name": "b"}"#), ("describe_tool", r#"{"name": "z"}"#)]),
        calls(&[("e", ""), ("d", ""), ("c", ""), ("a", "")]),
        says("Done."),
    ]
    .into_iter();
    let (mut conversation, mut offers) = (Conversation::default(), Vec::new());
    let chat = async |_: &Conversation, offered: &[yates_protocol::ToolSpec]| {
        assert!(offered.last().unwrap().description.contains("a (A), b (B), c (C), d (D), e (E)"));
        offers.push(offered.iter().map(|spec| spec.name.as_str()).collect::<Vec<_>>().join(" "));
        Ok(script.next().unwrap())
    };
    block_on(run(&mut conversation, &specs, Policy::default(), chat, async |call| fake_tool(&call).await))
        .unwrap();
    assert_eq!(offers, ["analyze describe_tool", "analyze b describe_tool", "analyze a c d e describe_tool"]);
    assert_eq!(results(&conversation)[1].1["error"], "There is no tool 'z'.");
}
