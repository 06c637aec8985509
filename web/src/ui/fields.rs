//! The fields of a form. Each reads and writes its own place in the draft, named by a JSON pointer.

use leptos::prelude::*;
use serde_json::{Value, json};
use yates_protocol::{ColumnSummary, Control, ToolCall, project::Project};

use super::session::Session;
use super::widgets::prose;
use crate::form::{self, Choice, Field, Kind};

const MOST_ON_A_LINE: usize = 3;

#[derive(Clone, Copy)]
pub struct Draft {
    session: Session,
    /// It may be left incomplete, and its lists start with a blank item to show what they take.
    pub is_guided: bool,
    pub value: RwSignal<Value>,
    /// Of the table that the draft names, or that its model was fitted to.
    columns: Memo<Vec<ColumnSummary>>,
    new_columns: Memo<Vec<String>>,
}

impl Draft {
    pub fn new(session: Session, fields: &[Field], value: Value) -> Self {
        let value = RwSignal::new(value);
        let source = fields.iter().find(|field| field.needs(Control::Table) || field.needs(Control::Model));
        let source = source
            .or_else(|| fields.iter().find(|field| field.kind.control() == Some(Control::Model)))
            .map(|field| field.name.clone())
            .unwrap_or_default();
        let columns = Memo::new(move |_| {
            let id = value.with(|draft| form::text(draft[&source].get(0).unwrap_or(&draft[&source])));
            let project = session.project.read();
            let model = project.models().find(|model| model.result_id == id);
            let data_id = model.and_then(|model| model.source_data_id.as_ref()).unwrap_or(&id);
            project.table(data_id).map(|table| table.columns.clone()).unwrap_or_default()
        });
        let whole = Kind::Group(fields.to_vec());
        let new_columns = Memo::new(move |_| whole.new_columns(&value.read()));
        Self { session, is_guided: !form::steps(fields).is_empty(), value, columns, new_columns }
    }

    pub(super) fn get(self, place: &str) -> Value {
        self.value.with(|draft| draft.pointer(place).cloned().unwrap_or_default())
    }

    pub(super) fn change(self, place: &str, change: impl FnOnce(&mut Value)) {
        self.value.update(|draft| draft.pointer_mut(place).into_iter().next().map_or((), change));
    }

    pub(super) fn change_list(self, place: &str, change: impl FnOnce(&mut Vec<Value>)) {
        self.change(place, |list| list.as_array_mut().map_or((), change));
    }

    pub fn fields<'f>(self, fields: impl IntoIterator<Item = &'f Field>, parent: &str) -> Vec<AnyView> {
        fields
            .into_iter()
            .filter(|field| field.kind != Kind::Kept)
            .map(|field| self.field(field, parent))
            .collect()
    }

    /// Fields that are seldom needed, which start hidden unless one is in use.
    pub fn folded(self, fields: &[&Field], parent: &str) -> Option<AnyView> {
        let draft = untrack(|| self.get(parent));
        let is_in_use = fields.iter().any(|it| {
            it.kind.arguments(&draft[&it.name]).is_some_and(|set| set != false || it.default == true)
        });
        (!fields.is_empty()).then(|| {
            view! {
                <details open=is_in_use>
                    <summary>"More options"</summary>
                    <div class="fields">{self.fields(fields.iter().copied(), parent)}</div>
                </details>
            }
            .into_any()
        })
    }

    fn field(self, field: &Field, parent: &str) -> AnyView {
        let Some((sibling, values)) = field.only_for.clone() else { return self.labelled(field, parent) };
        let (case, field, parent) =
            (self.text(&format!("{parent}/{sibling}")), field.clone(), parent.to_owned());
        let shown = move || {
            let case = Some(case.get()).filter(|case| values.iter().any(|value| value == case))?;
            Some(untrack(|| self.labelled(&Field { help: field.help_for(&case), ..field.clone() }, &parent)))
        };
        shown.into_any()
    }

    fn labelled(self, field: &Field, parent: &str) -> AnyView {
        let place = format!("{parent}/{}", field.name);
        // What a schema says of handles is for a model, which has no picker.
        let is_handle =
            matches!(field.kind, Kind::Picked(Control::Table | Control::Model | Control::Experiment))
                && (field.help.contains("result id")
                    || field.help.contains("data id")
                    || field.name == "data_id");
        let help = view! { <small id=format!("{place}:help") hidden=is_handle>{prose(&field.help)}</small> };
        let input = self.input(field, &field.kind, place.clone());
        let label = field.label.clone();
        let is_short =
            field.kind == Kind::Number || (field.kind == Kind::Picked(Control::Model) && !field.required);
        match &field.kind {
            Kind::Switched(group) => {
                let is_on = self.is_on(&place);
                let (field, group, within) = (field.clone(), group.clone(), place.clone());
                view! {
                    <div class="field switch"><label class="label" for=place>{label}</label> {input} {help}</div>
                    {move || is_on.get().then(|| untrack(|| self.input(&field, &group, within.clone())))}
                }
                .into_any()
            }
            Kind::List(_) | Kind::Group(_) if !is_line(&field.kind) => {
                view! { <fieldset class="field"><legend class="label">{label}</legend> {input} {help}</fieldset> }
                    .into_any()
            }
            _ => view! {
                <div class="field" class:switch=field.kind == Kind::Boolean class:line=is_line(&field.kind) class:short=is_short>
                    <label class="label" for=place>{label}</label> {input} {help}
                </div>
            }
            .into_any(),
        }
    }

    pub(super) fn input(self, field: &Field, kind: &Kind, place: String) -> AnyView {
        match kind {
            Kind::Group(fields) => self.group(fields, &place, field.is_factors),
            _ if is_line(kind) => self.line(field, place),
            Kind::List(item) if self.is_picked(item) => self.chips(item, place),
            Kind::List(item) => self.rows(field, item, place),
            Kind::Switched(group) => self.switch(group.draft(&Value::Null), place),
            Kind::Boolean => self.checkbox(field, place),
            _ if self.is_picked(kind) => self.select(field, kind, place),
            _ if field.is_long => self.text_area(field, place),
            _ => self.text_box(field, kind, place),
        }
    }

    /// A few fields share a line. More get a frame, and room for their help.
    fn group(self, fields: &[Field], place: &str, is_factor: bool) -> AnyView {
        let class = match fields.iter().filter(|field| field.only_for.is_some()).count() {
            _ if is_factor => "group factor",
            cases if 2 * cases > fields.len() => "fields step",
            _ if fields.len() > MOST_ON_A_LINE => "step framed",
            _ => "group",
        };
        let (folded, main): (Vec<&Field>, Vec<&Field>) =
            fields.iter().partition(|field| field.advanced && class == "step framed");
        view! { <div class=class>{self.fields(main, place)} {self.folded(&folded, place)}</div> }.into_any()
    }

    /// Whether every value it can take is known. A column may have too many levels to list.
    fn is_picked(self, kind: &Kind) -> bool {
        match kind {
            Kind::Picked(Control::Level | Control::Formula) => false,
            Kind::Picked(Control::Unit) => self.value.with_untracked(|draft| draft["units"].is_array()),
            _ => matches!(kind, Kind::Choice(_) | Kind::Picked(_)),
        }
    }

    /// A factor, or an item of a guided form, that is left wholly blank is dropped, and so needs nothing.
    pub(super) fn is_required(self, required: bool, place: &str) -> Memo<bool> {
        let parent = place.rsplit_once('/').unwrap_or_default().0.to_owned();
        Memo::new(move |_| {
            let may_be_blank = parent.starts_with("/factors/") || (self.is_guided && !parent.is_empty());
            required && !(may_be_blank && form::is_blank(&self.get(&parent)))
        })
    }

    /// The names of the draft's units. A unit's own fields are offered those before it, which are larger.
    pub(super) fn units(self, place: &str) -> Vec<String> {
        let units = self.get("/units");
        let all = units.as_array().into_iter().flatten().enumerate();
        let offered = all.take_while(|(at, _)| !place.starts_with(&format!("/units/{at}/")));
        offered
            .map(|(_, unit)| form::text(&unit["name"]).trim().to_owned())
            .filter(|name| !name.is_empty())
            .collect()
    }

    fn choices(self, kind: &Kind, place: &str) -> Vec<Choice> {
        let plain = |name: &String| (name.clone(), name.clone());
        let (project, columns) = (self.session.project.read(), self.columns.read());
        let labelled = |id: &String, name| (id.clone(), format!("{id} · {name}"));
        match kind {
            Kind::Choice(choices) => choices.clone(),
            Kind::Picked(Control::Table) => {
                project.tables().map(|it| labelled(&it.data_id, &it.name)).collect()
            }
            Kind::Picked(Control::Model) => {
                project.models().map(|it| labelled(&it.result_id, &it.title)).collect()
            }
            Kind::Picked(Control::Experiment) => {
                project.experiments().map(|(id, name)| labelled(id, name)).collect()
            }
            Kind::Picked(Control::Design) if place == "/data_id" => {
                let loaded = project.tables().filter(|it| project.run_sheet(&it.data_id).is_none());
                loaded.map(|it| labelled(&it.data_id, &it.name)).collect()
            }
            Kind::Picked(Control::Design) => project.designs().map(|(id, name)| labelled(id, name)).collect(),
            Kind::Picked(Control::Response) => {
                responses(&project, &self.value.read()).iter().map(plain).collect()
            }
            Kind::Picked(Control::Unit) => self.units(place).iter().map(plain).collect(),
            Kind::Picked(control @ (Control::Column | Control::NumberColumn)) => {
                let fitting = columns.iter().filter(|it| *control == Control::Column || it.kind != "text");
                let made = self.new_columns.get();
                let made = made.iter().filter(|name| columns.iter().all(|it| it.name != **name));
                fitting.map(|column| &column.name).chain(made).map(plain).collect()
            }
            // A level, or any other value that stands beside or below the name of a column.
            _ => {
                let mut names =
                    place.rmatch_indices('/').map(|(end, _)| self.get(&format!("{}/column", &place[..end])));
                let name = names.find(|name| !name.is_null()).unwrap_or_default();
                columns.iter().filter(|it| name == *it.name).flat_map(|it| &it.levels).map(plain).collect()
            }
        }
    }

    /// The choices, and after them any chosen value that is not among them, so that none is hidden.
    pub(super) fn choices_with_chosen(self, kind: &Kind, place: &str) -> Memo<Vec<Choice>> {
        let (kind, place) = (kind.clone(), place.to_owned());
        Memo::new(move |_| {
            let mut choices = self.choices(&kind, &place);
            let chosen = self.get(&place);
            for value in
                chosen.as_array().map_or(std::slice::from_ref(&chosen), Vec::as_slice).iter().map(form::text)
            {
                if !value.is_empty() && choices.iter().all(|(known, _)| *known != value) {
                    choices.push((value.clone(), value));
                }
            }
            choices
        })
    }

    pub(super) fn text(self, place: &str) -> Memo<String> {
        let place = place.to_owned();
        Memo::new(move |_| form::text(&self.get(&place)))
    }
}

/// Those of the latest sheet behind a draft, and any columns of numbers in the files behind it.
fn responses(project: &Project, draft: &Value) -> Vec<String> {
    let mut names = Vec::new();
    let reader = ToolCall::new("", json!([draft["result_id"], draft["data_id"]]));
    for item in project.ancestors(&reader) {
        match (item.record().and_then(|record| record.view.run_sheet()), item.table()) {
            (Some(sheet), _) => names = sheet.responses.iter().map(|it| it.name.clone()).collect(),
            (None, Some(table)) => {
                for column in table.columns.iter().filter(|it| it.kind != "text") {
                    let is_new = !names.contains(&column.name)
                        && !["run", "std_order", "wave"].contains(&&*column.name);
                    names.extend(is_new.then(|| column.name.clone()));
                }
            }
            (None, None) => {}
        }
    }
    names
}

fn is_line(kind: &Kind) -> bool {
    matches!(kind, Kind::List(item) if matches!(**item, Kind::Text | Kind::Number))
}
