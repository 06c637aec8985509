//! Which model to ask. Everything but the key is remembered by the browser.

use gloo_storage::{LocalStorage, Storage};
use leptos::prelude::*;
use leptos::task::spawn_local;
use yates_agent::{Endpoint, Failure, Provider};

use super::dialog::dialog_form;
use super::http;
use super::session::Session;
use super::widgets::button;

const STORED_AS: &str = "yates.endpoint";

const PROVIDERS: [(Provider, &str); 2] = [
    (Provider::Ollama, "Ollama"),
    (Provider::OpenAiCompatible, "OpenAI-compatible (llama.cpp, LM Studio, vLLM, …)"),
];

/// `LocalStorage` would panic in a browser that is set to refuse storage.
fn can_store() -> bool {
    matches!(window().local_storage(), Ok(Some(_)))
}

pub fn remembered() -> Endpoint {
    can_store().then(|| LocalStorage::get(STORED_AS).ok()).flatten().unwrap_or_default()
}

pub fn settings_form(session: Session) -> AnyView {
    let draft = RwSignal::new(session.endpoint.get_untracked());
    let models = RwSignal::new(None::<Result<Vec<String>, Failure>>);
    let set_address = move |address: String| {
        models.set(None);
        draft.update(|endpoint| {
            // A key goes only to the host that it was entered for.
            if http::origin(&address) != http::origin(&endpoint.address) {
                endpoint.key.clear();
            }
            endpoint.address = address;
        });
    };
    let set_provider = move |event| {
        let provider = PROVIDERS[event_target_value(&event).parse().unwrap_or(0)].0;
        draft.update(|endpoint| (endpoint.provider, endpoint.model) = (provider, String::new()));
        set_address(provider.preset().address.into());
    };
    let list_models = move || {
        let endpoint = draft.get();
        spawn_local(async move {
            let listed = endpoint.models(&http::Browser { session, provider: endpoint.served_by() }).await;
            let listed = listed.map(|models| models.into_iter().map(|model| model.name).collect());
            if draft.try_with_untracked(|now| now.address == endpoint.address) == Some(true) {
                models.set(Some(listed));
            }
        });
    };
    let model_chip = move |name: String| {
        let (chosen, shown) = (name.clone(), name.clone());
        view! {
            <label class="chip">
                <input type="radio" name="model" prop:checked=move || draft.read().model == name
                    on:change=move |_| draft.write().model = chosen.clone() />
                {shown}
            </label>
        }
    };
    let listed = move || {
        Some(match models.get()? {
            Ok(names) if names.is_empty() => {
                view! { <p>"The server answered, but it has no models."</p> }.into_any()
            }
            Ok(names) => {
                view! { <div class="chips">{names.into_iter().map(model_chip).collect_view()}</div> }
                    .into_any()
            }
            Err(failure) => {
                view! { <p class="warning">{format!("{failure} {}", failure.fix())}</p> }.into_any()
            }
        })
    };
    let provider = |(at, (provider, name)): (usize, (Provider, &'static str))| {
        view! { <option value=at.to_string() selected=draft.read_untracked().provider == provider>{name}</option> }
    };
    let body = view! {
        <p class="muted">
            "A language model lets you ask in your own words; the tools work without one. It is sent your \
             questions, column names, factor levels and summaries, but not your rows."
        </p>
        <label class="field">
            <span class="label">"Provider"</span>
            <select on:change=set_provider>{PROVIDERS.into_iter().enumerate().map(provider).collect_view()}</select>
        </label>
        <label class="field">
            <span class="label">"Address"</span>
            <input type="url" required pattern="https?://.+" prop:value=move || draft.read().address.clone()
                on:input=move |event| set_address(event_target_value(&event)) />
            <small>"Your browser may ask for permission to reach a server on this computer."</small>
        </label>
        <label class="field">
            <span class="label">"Key, if the server needs one"</span>
            <input type="password" autocomplete="off" prop:value=move || draft.read().key.clone()
                on:input=move |event| draft.write().key = event_target_value(&event) />
            <small>"Kept in memory only, until you close or reload this tab."</small>
        </label>
        <div class="field">
            <label class="label" for="model">"Model"</label>
            <div class="row">
                <input type="text" id="model" class="grows" autocomplete="off" spellcheck="false"
                    prop:value=move || draft.read().model.clone()
                    on:input=move |event| draft.write().model = event_target_value(&event).trim().into() />
                {button("", "List models", list_models)}
            </div>
            <div aria-live="polite">{listed}</div>
            <small>"It must support tool calls. Leave it empty to work without a model."</small>
        </div>
        <Show when=move || draft.read().provider == Provider::Ollama>
            <label class="field">
                <span class="label">"Context, in tokens"</span>
                <input type="number" required min="2048" max="10000000" value=draft.read_untracked().context_tokens
                    on:input=move |event| {
                        if let Ok(tokens) = event_target_value(&event).parse() {
                            draft.write().context_tokens = tokens;
                        }
                    } />
                <small>"More allows a longer conversation, and takes more memory."</small>
            </label>
        </Show>
    };
    dialog_form("Model settings".into(), body.into_any(), "Save", move || {
        // If the browser refuses, the settings still hold until the tab is closed.
        _ = can_store() && LocalStorage::set(STORED_AS, draft.get()).is_ok();
        session.endpoint.set(draft.get());
    })
}
