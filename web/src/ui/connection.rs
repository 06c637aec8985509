//! The settings' two questions to a server: which models it has, and whether the chosen one works.

use futures::future::{AbortHandle, LocalBoxFuture, abortable};
use leptos::html::Div;
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::{ScrollIntoViewOptions, ScrollLogicalPosition};
use yates_agent::{Endpoint, Failure};
use yates_protocol::format::count;

use super::http::Browser;
use super::session::Session;
use super::widgets::{button, prose, warning};

/// OpenRouter has hundreds.
const MOST_MODELS_SHOWN: usize = 20;

#[derive(Clone)]
enum State {
    Unasked,
    Waiting,
    /// Names of models, or cautions.
    Answered(Vec<String>),
    Failed(Failure),
}

type Asking = LocalBoxFuture<'static, Result<Vec<String>, Failure>>;

/// A request that is dropped, with its outcome, when the dialog closes or its subject changes.
#[derive(Clone, Copy)]
struct Enquiry {
    state: RwSignal<State>,
    running: StoredValue<Option<AbortHandle>>,
}

impl Enquiry {
    fn about(subject: Memo<Endpoint>) -> Self {
        let enquiry = Self { state: RwSignal::new(State::Unasked), running: StoredValue::new(None) };
        Effect::new(move || {
            // A memo follows nothing until it has been read.
            drop(subject.read());
            enquiry.state.set(State::Unasked);
            on_cleanup(move || enquiry.stop());
        });
        enquiry
    }

    fn stop(self) {
        self.running.try_update_value(|running| running.take().map(|running| running.abort()));
    }

    fn start(self, asking: Asking) {
        self.stop();
        let (asking, handle) = abortable(asking);
        self.running.set_value(Some(handle));
        self.state.set(State::Waiting);
        spawn_local(async move {
            if let Ok(outcome) = asking.await {
                self.state.try_set(outcome.map_or_else(State::Failed, State::Answered));
            }
        });
    }

    fn view(self, answered: Box<dyn Fn(Vec<String>) -> AnyView + Send>) -> AnyView {
        let shown = move || match self.state.get() {
            State::Unasked => ().into_any(),
            State::Waiting => note("Waiting for the server…".into()),
            State::Answered(answer) => answered(answer),
            State::Failed(failure) => {
                warning(&failure.to_string(), view! { <p class="fix">{prose(failure.fix())}</p> }.into_any())
            }
        };
        // In a short window the outcome would otherwise arrive below the fold.
        let node = NodeRef::<Div>::new();
        Effect::new(move || {
            if !matches!(*self.state.read(), State::Unasked)
                && let Some(node) = node.get_untracked()
            {
                let options = ScrollIntoViewOptions::new();
                options.set_block(ScrollLogicalPosition::Nearest);
                request_animation_frame(move || {
                    node.scroll_into_view_with_scroll_into_view_options(&options)
                });
            }
        });
        view! { <div class="outcome" aria-live="polite" node_ref=node>{shown}</div> }.into_any()
    }
}

fn note(text: String) -> AnyView {
    view! { <p class="muted">{text}</p> }.into_any()
}

/// The button, and the place for what it finds.
pub fn model_list(session: Session, draft: RwSignal<Endpoint>) -> (AnyView, AnyView) {
    let server = Memo::new(move |_| Endpoint { model: String::new(), context_tokens: 0, ..draft.get() });
    let enquiry = Enquiry::about(server);
    let list = move || {
        let endpoint = draft.get();
        enquiry.start(Box::pin(async move {
            let models = endpoint.models(&Browser::to(session, &endpoint)).await?;
            Ok(models.into_iter().map(|model| model.name).collect())
        }));
    };
    let typed = Memo::new(move |_| draft.read().model.to_lowercase());
    let chip = move |name: String| {
        let (chosen, shown) = (name.clone(), name.clone());
        view! {
            <label class="chip">
                <input type="radio" name="model" prop:checked=move || draft.read().model == name
                    on:change=move |_| draft.write().model = chosen.clone() />
                {shown}
            </label>
        }
    };
    let chips = move |mut names: Vec<String>| {
        let total = names.len();
        let remark = match total {
            0 => Some("The server answered, but it has no models.".into()),
            1..=MOST_MODELS_SHOWN => None,
            _ => {
                names.retain(|name| name.to_lowercase().contains(&*typed.read()));
                names.truncate(MOST_MODELS_SHOWN);
                Some(format!(
                    "{} of {} models. Type part of a name to narrow them.",
                    names.len(),
                    count(total)
                ))
            }
        };
        view! { <div class="chips">{names.into_iter().map(chip).collect_view()}</div> {remark.map(note)} }
            .into_any()
    };
    (button("", "List models", list), enquiry.view(Box::new(chips)))
}

pub fn connection_test(session: Session, draft: RwSignal<Endpoint>) -> AnyView {
    let enquiry = Enquiry::about(Memo::new(move |_| draft.get()));
    let test = move || {
        let endpoint = draft.get();
        enquiry.start(Box::pin(async move { endpoint.test(&Browser::to(session, &endpoint)).await }));
    };
    let passed = |cautions: Vec<String>| {
        let cautions = cautions.iter().map(|caution| warning(caution, ().into_any())).collect_view();
        view! { <p class="passed">"It works: the model answered, and called a tool."</p> {cautions} }
            .into_any()
    };
    view! {
        <div class="field">
            <div class="row test">
                {button("", "Test connection", test)}
                <small>"Asks one made-up question, with none of your data."</small>
            </div>
            {enquiry.view(Box::new(passed))}
        </div>
    }
    .into_any()
}
