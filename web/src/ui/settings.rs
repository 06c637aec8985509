//! Which model to ask, and what it may be sent.

use leptos::prelude::*;
use yates_agent::{Endpoint, Provider};
use yates_protocol::Policy;

use super::connection::{connection_test, model_list};
use super::dialog::dialog_form;
use super::session::Session;
use super::widgets::button;
use super::{http, stored_endpoint};

pub fn settings_form(session: Session) -> AnyView {
    let saved = session.endpoint.get_untracked();
    let keeps_key = RwSignal::new(stored_endpoint::kept_key(&saved.address).is_some());
    let allows_rows = RwSignal::new(session.policy.get_untracked() == Policy::RowsAllowed);
    let draft = RwSignal::new(saved.clone());

    let set_address = move |address: String| {
        let mut draft = draft.write();
        // A key, and leave to send rows, are for the host that they were given for.
        if http::origin(&address) != http::origin(&draft.address) {
            draft.key.clear();
            keeps_key.set(false);
            allows_rows.set(false);
        }
        draft.address = address;
    };
    let set_provider = move |event| {
        let provider = Provider::named(&event_target_value(&event)).unwrap_or_default();
        draft.update(|endpoint| (endpoint.provider, endpoint.model) = (provider, String::new()));
        set_address(provider.preset().address.into());
    };
    let forget_key = move || {
        stored_endpoint::forget_key();
        session.endpoint.write().key.clear();
        draft.write().key.clear();
        keeps_key.set(false);
    };
    let option = |provider: Provider| {
        let preset = provider.preset();
        view! { <option value=preset.name selected=saved.provider == provider>{preset.title}</option> }
    };
    let served_by = Memo::new(move |_| draft.read().served_by());
    let (list_button, listed) = model_list(session, draft);

    let provider =
        view! { <select id="provider" on:change=set_provider>{Provider::ALL.map(option).to_vec()}</select> };
    let address = view! {
        <input type="url" id="address" required pattern="https?://[^@?#]+"
            title="http:// or https://, then the host, with no key or password"
            prop:value=move || draft.read().address.clone()
            on:input=move |event| set_address(event_target_value(&event)) />
        <small hidden=move || served_by.get().preset().is_hosted>
            "Your browser may ask for permission to reach a server on this computer or network."
        </small>
    };
    let key = view! {
        <div class="row">
            <input type="password" id="key" class="grows" autocomplete="off"
                placeholder=move || if served_by.get().preset().is_hosted { "" } else { "If the server needs one" }
                prop:value=move || draft.read().key.clone()
                on:input=move |event| draft.write().key = event_target_value(&event) />
            <span hidden=move || draft.read().key.is_empty()>{button("", "Forget", forget_key)}</span>
        </div>
        <div hidden=move || draft.read().key.is_empty()>
            {switch("keep", "Keep on this computer", keeps_key,
                "Otherwise it is gone when you close or reload this tab. Anyone who uses this browser can read a kept key.")}
        </div>
    };
    let model = view! {
        <div class="row">
            <input type="text" id="model" class="grows" autocomplete="off" spellcheck="false"
                prop:value=move || draft.read().model.clone()
                on:input=move |event| draft.write().model = event_target_value(&event).trim().into() />
            {list_button}
        </div>
        {listed}
        <small>"It must support tool calls. Leave it empty to work without a model."</small>
    };
    let context = view! {
        <input type="number" id="context" required min="2048" max="10000000" value=saved.context_tokens.to_string()
            disabled=move || served_by.get() != Provider::Ollama
            on:input=move |event| {
                if let Ok(tokens) = event_target_value(&event).parse() {
                    draft.write().context_tokens = tokens;
                }
            } />
        <small>"More allows a longer conversation, and takes more memory."</small>
    };
    let body = view! {
        <p class="muted">
            "A language model lets you ask in your own words; the tools work without one. It is sent your \
             questions, column names, factor levels and summaries."
        </p>
        {field("provider", "Provider", provider.into_any())}
        {field("address", "Address", address.into_any())}
        {field("key", "Key", key.into_any())}
        {field("model", "Model", model.into_any())}
        <div hidden=move || served_by.get() != Provider::Ollama>{field("context", "Context, in tokens", context.into_any())}</div>
        {connection_test(session, draft)}
        {switch("rows", "Let this model see rows", allows_rows,
            "Single readings, identifiers and free text may then be sent. It lasts until you reload, open another project or change the host.")}
    };
    dialog_form("Model settings".into(), body.into_any(), "Save", move || {
        stored_endpoint::save(&draft.read(), keeps_key.get());
        session.connect(
            draft.get(),
            if allows_rows.get() { Policy::RowsAllowed } else { Policy::AggregatesOnly },
        );
    })
}

impl Session {
    fn connect(self, endpoint: Endpoint, policy: Policy) {
        let is_same_host = http::origin(&endpoint.address) == http::origin(&self.endpoint.read().address);
        let loses_rows =
            self.policy.get() == Policy::RowsAllowed && !(is_same_host && policy == Policy::RowsAllowed);
        // A question under way began with leave to send rows, and would go on using it.
        if loses_rows && self.activity.read().is_some() {
            self.cancel();
        }
        self.endpoint.set(endpoint);
        self.policy.set(policy);
    }
}

fn field(id: &'static str, label: &'static str, content: AnyView) -> AnyView {
    view! { <div class="field"><label class="label" for=id>{label}</label> {content}</div> }.into_any()
}

fn switch(id: &'static str, label: &'static str, is_on: RwSignal<bool>, help: &'static str) -> AnyView {
    view! {
        <div class="field switch">
            <label class="label" for=id>{label}</label>
            <input type="checkbox" id=id prop:checked=move || is_on.get()
                on:change=move |event| is_on.set(event_target_checked(&event)) />
            <small>{help}</small>
        </div>
    }
    .into_any()
}
