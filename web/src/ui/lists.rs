//! The inputs of a form that hold lists.

use leptos::prelude::*;
use serde_json::Value;
use yates_protocol::{Control, format};

use super::fields::Draft;
use super::widgets::{button, focus, icon, icons};
use crate::form::{self, Choice, Field, Kind};

const MOST_ECHOED: usize = 24;
const FACTORS_AT_FIRST: usize = 3;

impl Draft {
    /// A list typed in one box, and under it how that is read.
    pub(super) fn line(self, field: &Field, place: String) -> AnyView {
        let watched = place.clone();
        let line = Memo::new(move |_| form::line_of(&self.get(&watched)));
        let echo = move || {
            let items = form::items_of_line(&line.read());
            let shown = items.iter().take(MOST_ECHOED).map(|item| view! { <span>{item.clone()}</span> });
            (!items.is_empty()).then(|| view! { <p class="echo">{shown.collect_view()} {format!("{} in all", format::count(items.len()))}</p> })
        };
        let placeholder = Some(field.placeholder()).filter(|words| !words.is_empty());
        view! {
            <input type="text" id=place.clone() aria-describedby=format!("{place}:help") aria-label=field.label.clone()
                required=self.is_required(field.required, &place)
                placeholder=placeholder.unwrap_or_else(|| "With commas between".into())
                autocomplete="off" autocapitalize="off" spellcheck="false" prop:value=line
                on:input=move |event| self.change(&place, |value| *value = event_target_value(&event).into()) />
            {echo}
        }
        .into_any()
    }

    /// A list picked from known choices, kept in the order in which they were ticked.
    pub(super) fn chips(self, item: &Kind, place: String) -> AnyView {
        let choices = self.choices_with_chosen(item, &place);
        let chip = move |(value, words): Choice| {
            let (value, place) = (Value::from(value), place.clone());
            let is_ticked = {
                let (value, place) = (value.clone(), place.clone());
                move || self.get(&place).as_array().is_some_and(|list| list.contains(&value))
            };
            let toggle = move |event| {
                self.change_list(&place, |list| {
                    list.retain(|other| *other != value);
                    list.extend(event_target_checked(&event).then(|| value.clone()));
                });
            };
            view! { <label class="chip"><input type="checkbox" prop:checked=is_ticked on:change=toggle /> {words}</label> }
        };
        view! { <div class="chips">{move || choices.get().into_iter().map(chip.clone()).collect_view()}</div> }.into_any()
    }

    /// A list of anything else, as rows to add and remove.
    pub(super) fn rows(self, field: &Field, item: &Kind, place: String) -> AnyView {
        // A new row that is itself a list starts with one entry, to show what it takes.
        let (label, given) = match item {
            Kind::List(_) => ("Add a set of values", vec![Value::Null].into()),
            Kind::Group(fields) if fields.iter().any(|it| it.only_for.is_some()) => {
                ("Add a step", Value::Null)
            }
            _ => ("Add a row", Value::Null),
        };
        let (field, item, blank) = (field.clone(), item.clone(), item.draft(&given));
        let (label, holder) = (field.add.clone().unwrap_or_else(|| label.into()), holder(&item));
        if (field.required || field.is_factors || self.is_guided)
            && field.kind == Kind::List(Box::new(item.clone()))
        {
            let at_first = if field.is_factors { FACTORS_AT_FIRST } else { 1 };
            self.change_list(&place, |list| {
                list.resize(if list.is_empty() { at_first } else { list.len() }, blank.clone())
            });
        }
        let place = StoredValue::new(place);
        let count = move || 0..self.get(&place.read_value()).as_array().map_or(0, Vec::len);
        let add = move || {
            let mut new = blank.clone();
            if let Some((holder, last)) = holder.as_ref().zip(self.units("").pop()) {
                new[holder] = vec![last].into();
            }
            self.change_list(&place.read_value(), |list| list.push(new));
            let added = format!("[id^='{}/{}']:is(input, select)", place.read_value(), count().end - 1);
            request_animation_frame(move || focus(&added));
        };
        let row = move |at: usize| {
            let remove = move |_| self.change_list(&place.read_value(), |list| drop(list.remove(at)));
            view! {
                <div class="row">
                    <div class="grows">{self.input(&field, &item, format!("{}/{at}", place.read_value()))}</div>
                    <button type="button" class="quiet" aria-label="Remove" on:click=remove>{icon(icons::CLOSE)}</button>
                </div>
            }
        };
        view! {
            <div class="rows">
                <For each=count key=|at| *at children=row />
                {button("quiet", label, add)}
            </div>
        }
        .into_any()
    }
}

/// The field in which a unit names those that hold it. A new unit most often lies within the last.
fn holder(item: &Kind) -> Option<String> {
    let Kind::Group(fields) = item else { return None };
    let units = Kind::List(Box::new(Kind::Picked(Control::Unit)));
    fields.iter().find(|field| field.kind == units).map(|field| field.name.clone())
}
