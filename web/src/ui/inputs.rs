//! The inputs of a form that hold one value.

use leptos::prelude::*;
use serde_json::Value;
use yates_protocol::Control;

use super::fields::Draft;
use crate::form::{self, Choice, Field, Kind};

impl Draft {
    pub(super) fn select(self, field: &Field, kind: &Kind, place: String) -> AnyView {
        let choices = self.choices_with_chosen(kind, &place);
        let (default, required) = (form::text(&field.default), field.required);
        let own_words = field.blank.clone();
        let blank = move || match choices.read().iter().find(|(value, _)| *value == default) {
            _ if own_words.is_some() => own_words.clone().unwrap_or_default(),
            Some((_, words)) => format!("Default: {words}"),
            None if required => "Choose…".into(),
            None => "Not set".into(),
        };
        let chosen = self.text(&place);
        let option = move |(value, words): Choice| {
            view! { <option value=value.clone() prop:selected=move || chosen.get() == value>{words}</option> }
        };
        view! {
            <select id=place.clone() aria-describedby=format!("{place}:help") required=self.is_required(required, &place)
                on:change=move |event| self.change(&place, |value| *value = event_target_value(&event).into())>
                <option value="" prop:selected=move || chosen.read().is_empty()>{blank}</option>
                {move || choices.get().into_iter().map(option).collect_view()}
            </select>
        }
        .into_any()
    }

    pub(super) fn text_box(self, field: &Field, kind: &Kind, place: String) -> AnyView {
        let (text, list) = (self.text(&place), format!("{place}:list"));
        let hints = self.choices_with_chosen(kind, &format!("{place}:hints"));
        let is_item = *kind != field.kind;
        view! {
            <input type="text" id=place.clone() aria-describedby=format!("{place}:help") list=list.clone()
                aria-label=is_item.then(|| field.label.clone())
                class:formula=*kind == Kind::Picked(Control::Formula)
                required=self.is_required(field.required && !is_item, &place) pattern=field.pattern
                placeholder=(!is_item).then(|| field.placeholder())
                autocomplete="off" autocapitalize="off" spellcheck="false" prop:value=text
                on:input=move |event| self.change(&place, |value| *value = event_target_value(&event).into()) />
            <datalist id=list>
                {move || hints.get().into_iter().map(|(value, _)| view! { <option value=value></option> }).collect_view()}
            </datalist>
        }
        .into_any()
    }

    pub(super) fn text_area(self, field: &Field, place: String) -> AnyView {
        view! {
            <textarea id=place.clone() aria-describedby=format!("{place}:help") rows="2" required=field.required
                placeholder=field.placeholder() prop:value=self.text(&place)
                on:input=move |event| self.change(&place, |value| *value = event_target_value(&event).into())></textarea>
        }
        .into_any()
    }

    pub(super) fn checkbox(self, field: &Field, place: String) -> AnyView {
        let (text, default) = (self.text(&place), field.default == true);
        view! {
            <input type="checkbox" id=place.clone() aria-describedby=format!("{place}:help")
                prop:checked=move || text.read().parse().unwrap_or(default)
                on:change=move |event| self.change(&place, |value| *value = event_target_checked(&event).into()) />
        }
        .into_any()
    }

    pub(super) fn is_on(self, place: &str) -> Memo<bool> {
        let place = place.to_owned();
        Memo::new(move |_| !self.get(&place).is_null())
    }

    /// Turns a group on, with a `blank` draft, or off.
    pub(super) fn switch(self, blank: Value, place: String) -> AnyView {
        let turned = move |event| if event_target_checked(&event) { blank.clone() } else { Value::Null };
        view! {
            <input type="checkbox" id=place.clone() aria-describedby=format!("{place}:help") prop:checked=self.is_on(&place)
                on:change=move |event| self.change(&place, |value| *value = turned(event)) />
        }
        .into_any()
    }
}
