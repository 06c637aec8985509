//! A long form, a step at a time. It can be saved at any step.

use leptos::prelude::*;
use leptos::{ev, html};

use super::dialog::close;
use super::fields::Draft;
use super::widgets::{button, focus};
use crate::form::{self, Field};

pub fn guided_form(title: String, fields: Vec<Field>, draft: Draft, save: impl Fn() + 'static) -> AnyView {
    let titles: Vec<String> = fields.iter().filter_map(|field| field.step.clone()).collect();
    let (step, last) = (RwSignal::new(0), titles.len() - 1);
    let (form, save) =
        (NodeRef::<html::Form>::new(), StoredValue::new_local(Box::new(save) as Box<dyn Fn()>));
    // Only the step that is shown can be checked, so each is checked as it is left. Past the last is saving.
    let go = move |to: usize| {
        if !form.get().is_some_and(|form| form.report_validity()) {
            return;
        }
        if to > last {
            save.read_value()();
            return close();
        }
        step.set(to);
        request_animation_frame(|| focus("dialog form > .fields"));
    };
    let tab = |(at, title): (usize, &String)| {
        view! {
            <li>
                <button type="button" aria-current=move || (step.get() == at).then_some("step") on:click=move |_| go(at)>
                    <span class="handle">{at + 1}</span> <span>{title.clone()}</span>
                </button>
            </li>
        }
    };
    let tabs = titles.iter().enumerate().map(tab).collect_view();
    let page = move |at: usize| {
        let (folded, main): (Vec<&Field>, Vec<&Field>) =
            form::steps(&fields)[at].iter().partition(|field| field.advanced);
        let inputs = (draft.fields(main, ""), draft.folded(&folded, ""));
        view! { <div class="fields" role="group" aria-label=titles[at].clone() tabindex="-1">{inputs}</div> }
    };
    let submitted = move |event: ev::SubmitEvent| {
        event.prevent_default();
        go(step.get() + 1);
    };
    view! {
        <form class="guided" node_ref=form on:submit=submitted>
            <h2 id="dialog-title">{title}</h2>
            <ol aria-label="Steps">{tabs}</ol>
            <For each=move || [step.get()] key=|at| *at children=move |at| untrack(|| page(at)) />
            <div class="actions">
                <small class="grows">"Leave blank what you do not know yet."</small>
                {button("", "Close", close)}
                <button type="button" hidden=move || step.get() == last on:click=move |_| go(last + 1)>"Save"</button>
                <button type="submit" class="primary">{move || if step.get() == last { "Save" } else { "Next" }}</button>
            </div>
        </form>
    }
    .into_any()
}
