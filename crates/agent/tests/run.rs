//! The loop, against a scripted model and fake tools.

use futures::FutureExt;
use futures::executor::block_on;
use serde_json::{Value, json};
use yates_agent::{
    Agent, Conversation, Failure, Host, MOST_TURNS, Message, Prompt, RequestedCall, Role, Turn,
};
use yates_protocol::answer::{CellPlace, Origin, Part};
use yates_protocol::{
    Answer, Block, Category, Cell, Exposure, Interpretation, Policy, TableView, ToolCall, ToolError, View,
    Warning,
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

/// `fails` fails, `hangs` never ends, and `naive` warns. Every outcome holds a private cell.
async fn fake_tool(call: &ToolCall, result_id: String) -> Result<View, ToolError> {
    let means = [("A", 21.4), ("B", 24.8)].map(|(level, mean)| vec![Cell::text(level), Cell::number(mean)]);
    match call.tool.as_str() {
        "fails" => {
            Err(ToolError::new(Category::UnknownColumn, "No such column.", "Pick dose.").quoting("PRIVATE"))
        }
        "hangs" => std::future::pending().await,
        tool => Ok(View {
            tool: tool.into(),
            result_id,
            source_data_id: None,
            title: String::new(),
            interpretation: Interpretation { summary: format!("{tool} ran"), ..Interpretation::default() },
            warnings: match tool {
                "naive" => vec![
                    Warning::new("rows_not_independent", "Rows repeat.")
                        .suggesting(ToolCall::new("fit", json!({}))),
                    Warning::new("unused_columns", "Routine."),
                ],
                _ => Vec::new(),
            },
            rows: None,
            blocks: vec![
                Block::Table(TableView::new(
                    "Rows",
                    &["id", "y"],
                    [vec![Cell::text("PRIVATE"), Cell::number(77.7)]],
                )),
                Block::Table(TableView::new("Means", &["Level", "Mean"], means).aggregate()),
            ],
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
    policy: Policy,
    script: std::collections::VecDeque<Turn>,
    /// What the model was shown, a conversation for each of its turns.
    shown: Vec<Conversation>,
    ran: Vec<ToolCall>,
    views: Vec<View>,
    answers: Vec<Answer>,
}

impl Host for Bench {
    async fn chat(&mut self, prompt: Prompt<'_>) -> Result<Turn, Failure> {
        self.shown.push(prompt.conversation.clone());
        self.script.pop_front().ok_or(Failure::Unreachable("the end of the script".into()))
    }

    async fn call(&mut self, call: ToolCall) -> Result<View, ToolError> {
        self.ran.push(call.clone());
        let view = fake_tool(&call, format!("r{}", self.views.len() + 1)).await?;
        self.views.push(view.clone());
        Ok(view)
    }

    fn view(&self, result_id: &str) -> Option<View> {
        self.views.iter().find(|view| view.result_id == result_id).cloned()
    }

    fn show(&mut self, answer: Answer) {
        self.answers.push(answer);
    }
}

impl Bench {
    async fn play_on(
        &mut self,
        conversation: &mut Conversation,
        script: impl IntoIterator<Item = Turn>,
    ) -> Result<(), Failure> {
        self.script = script.into_iter().take(2 * MOST_TURNS).collect();
        conversation.ask("Does B matter? We hoped for 30.5.");
        Agent { role: Role::Analyst, specs: &[], policy: self.policy }.run(conversation, self).await
    }

    fn after(script: impl IntoIterator<Item = Turn>, expected: Result<(), Failure>) -> Self {
        let mut bench = Self::default();
        let mut conversation = Conversation::default();
        assert_eq!(block_on(bench.play_on(&mut conversation, script)), expected);
        Self { conversation, ..bench }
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
    let (mut bench, mut conversation) = (Bench::default(), Conversation::default());
    let script = [calls(&[("fit", "{}"), ("hangs", "{}"), ("means", "{}")])];
    assert_eq!(bench.play_on(&mut conversation, script).now_or_never(), None);
    assert_eq!(block_on(bench.play_on(&mut conversation, [says("Here is what I have.")])), Ok(()));

    assert_eq!(bench.ran.len(), 2);
    let seen = results(&bench.shown[1]);
    assert_eq!(seen[0].1["summary"], "fit ran");
    assert_eq!([1, 2].map(|call| &seen[call].1["remediation"]["category"]), ["cancelled"; 2]);
}

#[test]
fn run_tool_reaches_any_tool_with_its_arguments_as_text_or_as_an_object() {
    let script = calls(&[
        ("run_tool", r#"{"name": "fit", "arguments": "{\"y\": 1}"}"#),
        ("run_tool", r#"{"name": "fit", "arguments": {"y": 1}}"#),
        ("run_tool", r#"{"name": "fit", "arguments": "y = 1"}"#),
    ]);
    let bench = Bench::after([script, says("Done.")], Ok(()));
    assert_eq!(bench.ran, vec![ToolCall::new("fit", json!({"y": 1})); 2]);
    assert_eq!(results(&bench.conversation)[2].1["remediation"]["category"], "invalid_argument");
}

fn fit() -> Turn {
    calls(&[("fit", "{}")])
}

#[test]
fn a_number_points_to_its_cell_or_to_the_user() {
    let bench = Bench::after([fit(), says("B averaged 24.8, short of 30.5.")], Ok(()));
    let origins: Vec<_> =
        bench.answers[0].prose().flat_map(|it| &it.numbers).map(|it| it.origin.clone()).collect();
    let cell = Some(CellPlace { table: "Means".into(), row: 1, column: 1 });
    assert_eq!(
        origins,
        [Origin::Result { result_id: "r1".into(), cell, about: "Means: B, Mean".into() }, Origin::User]
    );
}

#[test]
fn an_unmatched_number_goes_back_once_and_is_then_marked() {
    let mended = Bench::after([fit(), says("A averaged 24.8."), says("A averaged 21.4.")], Ok(()));
    assert_eq!((mended.answers.len(), mended.answers[0].not_computed()), (1, vec![]));
    assert!(
        matches!(mended.shown[2].messages().last(), Some(Message::User(text)) if text.contains("A averaged [24.8]."))
    );

    // The reminder quotes the number, and that must not make it the user's.
    let stubborn = Bench::after([fit(), says("The gap is 3.4."), says("The gap is 3.4.")], Ok(()));
    assert_eq!((stubborn.answers.len(), stubborn.answers[0].not_computed()), (1, vec!["3.4"]));
}

#[test]
fn a_doubted_answer_is_shown_marked_if_no_other_comes() {
    let bench =
        Bench::after([fit(), says("It is 3.4.")], Err(Failure::Unreachable("the end of the script".into())));
    assert_eq!(bench.answers[0].not_computed(), ["3.4"]);
}

#[test]
fn the_check_does_not_confirm_a_guess_at_a_withheld_value() {
    let bench = Bench::after([fit(), says("It is 77.7."), says("It is 77.7.")], Ok(()));
    assert_eq!(bench.answers[0].not_computed(), ["77.7"]);
}

#[test]
fn a_reference_becomes_the_block_after_its_paragraph_and_a_broken_one_goes_back() {
    let text = "See {{r1 means}} for both.\nB leads.\n\n**{r1}**\n\nThat is all.";
    let bench = Bench::after([fit(), says("{{r1 figure}} {{r9}}"), says(text)], Ok(()));
    let block = |place| Part::Block { result_id: "r1".into(), place };
    let prose = |text: &str| Part::Prose(text.into());
    assert_eq!(
        bench.answers[0].parts,
        [prose("See the table below for both.\nB leads."), block(1), block(0), prose("That is all.")]
    );
    assert!(format!("{:?}", bench.shown[2]).contains("{{r1 figure}} and {{r9}}"));
}

#[test]
fn a_serious_warning_stays_with_the_answer_unless_the_model_put_it_right() {
    let cautions = |script: Vec<Turn>| -> Vec<String> {
        Bench::after(script, Ok(())).answers.remove(0).cautions.into_iter().map(|it| it.message).collect()
    };
    let naive = || calls(&[("naive", "{}")]);
    assert_eq!(cautions(vec![naive(), says("All is well.")]), ["Rows repeat."]);
    assert_eq!(cautions(vec![naive(), fit(), says("See {{r2 Means}}.")]), [""; 0]);
    assert_eq!(cautions(vec![naive(), fit(), says("See {{r1 Means}} and {{r2 Means}}.")]), ["Rows repeat."]);
}

#[test]
fn a_conversation_that_held_rows_is_not_sent_once_they_are_not_allowed() {
    let (mut bench, mut conversation) =
        (Bench { policy: Policy::RowsAllowed, ..Bench::default() }, Conversation::default());
    assert_eq!(block_on(bench.play_on(&mut conversation, [fit(), says("Done.")])), Ok(()));
    assert!(format!("{:?}", bench.shown).contains("PRIVATE"));

    let mut saved: Conversation = serde_json::from_value(json!(conversation)).unwrap();
    let mut strict = Bench::default();
    assert_eq!(block_on(strict.play_on(&mut saved, [says("Hello.")])), Err(Failure::HoldsRows));
    assert_eq!(strict.shown, []);
}
