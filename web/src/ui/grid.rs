//! A table's cells. Only those in sight are in the page, so any number of rows scrolls alike.

use std::ops::Range;

use leptos::prelude::*;
use leptos::task::spawn_local;
use leptos::{ev, html};
use yates_protocol::{ColumnSummary, TableSummary, format};

use super::session::Session;
use super::table_card::column_kind;
use super::widgets::button;

/// The first rows stand still, so that the wheel scrolls the page and not each table on the way.
const ROWS_CLOSED: usize = 6;
const ROWS_OPEN: usize = 15;
const COLUMNS_AT_ONCE: usize = 60;
/// About this many cells are fetched ahead on each side.
const SPARE_CELLS: usize = 1000;
const PIXELS_A_ROW: f64 = 28.0;
/// Firefox lays out nothing taller than 17 million pixels, and zooming lowers such limits.
const LONGEST_SCROLL: f64 = 4e6;

type Row = Vec<Option<String>>;

#[derive(Clone, Copy)]
struct Grid {
    table: StoredValue<TableSummary>,
    total: usize,
    is_open: RwSignal<bool>,
    first_row: RwSignal<usize>,
    first_column: RwSignal<usize>,
    scroller: NodeRef<html::Div>,
    /// Where the grid last put the scroll bar, which is too coarse to hold the row itself.
    placed_at: StoredValue<Option<i32>>,
    /// Some rows, after the number of their first.
    fetched: RwSignal<(usize, Vec<Row>)>,
    problem: RwSignal<Option<String>>,
}

pub fn grid(session: Session, table: &TableSummary) -> AnyView {
    let grid = Grid {
        table: StoredValue::new(table.clone()),
        total: table.n_rows,
        is_open: RwSignal::new(false),
        first_row: RwSignal::new(0),
        first_column: RwSignal::new(0),
        scroller: NodeRef::new(),
        placed_at: StoredValue::new(None),
        fetched: RwSignal::default(),
        problem: RwSignal::default(),
    };
    grid.keep_fetched(session);
    let rows = move || grid.rows().map(|row| grid.row(row)).collect::<Vec<_>>();
    let headings =
        move || grid.table.read_value().columns[grid.columns()].iter().map(heading).collect::<Vec<_>>();
    // The table sticks to the top of a scroller that the track below it makes long.
    view! {
        <div aria-live="off">
            <div class="grid" tabindex="0" role="group" aria-label=format!("The rows of {}", table.data_id)
                node_ref=grid.scroller
                on:scroll=move |_| grid.follow_scroll_bar()
                on:keydown=move |event| grid.press(&event)
                on:wheel=move |event| grid.turn_wheel(&event)>
                <table aria-rowcount=(grid.total + 1).to_string()>
                    <thead><tr aria-rowindex="1">
                        <th scope="col" class="numeric" style:width=format!("{}ch", format::count(grid.total).len().max(3) + 3)>"Row"</th>
                        {headings}
                    </tr></thead>
                    <tbody>{rows}</tbody>
                </table>
                <div class="track" style:height=move || format!("{}px", grid.track())></div>
            </div>
            {grid.controls()}
        </div>
    }
    .into_any()
}

impl Grid {
    fn height(self) -> usize {
        self.total.min(if self.is_open.get() { ROWS_OPEN } else { ROWS_CLOSED })
    }

    fn rows(self) -> Range<usize> {
        let first = self.first_row.get();
        first..self.total.min(first + self.height())
    }

    fn columns(self) -> Range<usize> {
        let first = self.first_column.get();
        first..self.table.read_value().columns.len().min(first + COLUMNS_AT_ONCE)
    }

    /// The furthest that the first row can go.
    fn furthest(self) -> usize {
        if self.is_open.get() { self.total - self.height() } else { 0 }
    }

    fn track(self) -> f64 {
        (self.furthest() as f64 * PIXELS_A_ROW).min(LONGEST_SCROLL)
    }

    /// The scroller, and how far it can scroll.
    fn scroll_bar(self) -> Option<(web_sys::HtmlDivElement, f64)> {
        let scroller = self.scroller.get_untracked()?;
        let reach = f64::from(scroller.scroll_height() - scroller.client_height());
        (reach > 0.0).then_some((scroller, reach))
    }

    fn follow_scroll_bar(self) {
        if let Some((scroller, reach)) = self.scroll_bar()
            && self.placed_at.get_value() != Some(scroller.scroll_top())
        {
            self.placed_at.set_value(None);
            // The last pixel may be a fraction, which cannot be reached.
            let share = (f64::from(scroller.scroll_top()) / (reach - 1.0).max(1.0)).clamp(0.0, 1.0);
            self.first_row.set((share * self.furthest() as f64).round() as usize);
        }
    }

    fn go_to(self, row: usize) {
        let row = row.min(self.furthest());
        self.first_row.set(row);
        if let Some((scroller, reach)) = self.scroll_bar() {
            scroller.set_scroll_top((reach * row as f64 / self.furthest().max(1) as f64) as i32);
            self.placed_at.set_value(Some(scroller.scroll_top()));
        }
    }

    fn step(self, rows: isize) {
        self.go_to(self.first_row.get().saturating_add_signed(rows));
    }

    fn press(self, event: &ev::KeyboardEvent) {
        let rows = match event.key().as_str() {
            _ if self.furthest() == 0 => return,
            "ArrowUp" => -1,
            "ArrowDown" => 1,
            "PageUp" => -(ROWS_OPEN as isize),
            "PageDown" => ROWS_OPEN as isize,
            "Home" => isize::MIN,
            "End" => isize::MAX,
            _ => return,
        };
        event.prevent_default();
        self.step(rows);
    }

    /// On a shortened track, a notch of the wheel would leap over rows.
    fn turn_wheel(self, event: &ev::WheelEvent) {
        let turn = event.delta_y();
        if self.track() == LONGEST_SCROLL && turn.abs() > event.delta_x().abs() && !event.ctrl_key() {
            event.prevent_default();
            self.step((turn.abs() / PIXELS_A_ROW).ceil().copysign(turn) as isize);
        }
    }

    /// One request at a time, each for wherever the grid has got to by then.
    fn keep_fetched(self, session: Session) {
        let TableSummary { data_id, columns, .. } = &*self.table.read_value();
        let (id, spare) = (StoredValue::new(data_id.clone()), SPARE_CELLS / columns.len().max(1));
        let is_deleted = Memo::new(move |_| session.project.read().is_deleted(&id.read_value()));
        let is_fetching = StoredValue::new(false);
        Effect::new(move || {
            let (wanted, (first, rows)) = (self.rows(), &*self.fetched.read());
            let is_held = *first <= wanted.start && wanted.end <= first + rows.len();
            if is_deleted.get() || is_held || is_fetching.get_value() {
                return;
            }
            is_fetching.set_value(true);
            let (id, first) = (id.get_value(), wanted.start.saturating_sub(spare));
            spawn_local(async move {
                let found = session.cells(&id, first..wanted.end + spare).await;
                is_fetching.try_set_value(false);
                self.problem.try_set(found.as_ref().err().map(ToString::to_string));
                // Fewer rows than the table should have would be asked for again without end.
                if let Some(rows) = found.ok().filter(|rows| first + rows.len() >= wanted.end) {
                    self.fetched.try_set((first, rows));
                }
            });
        });
    }

    fn row(self, row: usize) -> AnyView {
        let (table, (first, rows)) = (self.table.read_value(), &*self.fetched.read());
        let cells = row.checked_sub(*first).and_then(|at| rows.get(at));
        let cell = |at: usize| {
            let (column, cell) = (&table.columns[at], cells.and_then(|cells| cells.get(at)));
            let is_open =
                |text: &String| column.strays.iter().any(|it| !it.is_decided && it.text == text.trim());
            let (text, class) = match cell {
                None => ("", ""),
                Some(None) => ("missing", "missing"),
                Some(Some(text)) => (text.as_str(), if is_open(text) { "stray" } else { "" }),
            };
            let class = format!("{} {class}", alignment(column));
            view! { <td class=class title=text.to_owned()>{text.to_owned()}</td> }
        };
        view! {
            <tr aria-rowindex=(row + 2).to_string()>
                <th scope="row" class="numeric">{format::count(row + 1)}</th>
                {self.columns().map(cell).collect::<Vec<_>>()}
            </tr>
        }
        .into_any()
    }

    fn controls(self) -> AnyView {
        let toggle = move |_| {
            self.go_to(0);
            self.is_open.update(|is_open| *is_open = !*is_open);
        };
        let jump = move |event| {
            if let Ok(row) = event_target_value(&event).replace(',', "").trim().parse::<usize>() {
                self.go_to(row.saturating_sub(1));
            }
        };
        let width = self.table.read_value().columns.len();
        let pager = (width > COLUMNS_AT_ONCE).then(|| {
            let turn = move |by: isize| {
                let next = self.first_column.get().checked_add_signed(by).filter(|&next| next < width);
                next.into_iter().for_each(|next| self.first_column.set(next));
            };
            view! {
                <span>{move || format!("Columns {} to {}", self.columns().start + 1, self.columns().end)}</span>
                {button("quiet", "Earlier columns", move || turn(-(COLUMNS_AT_ONCE as isize)))}
                {button("quiet", "Later columns", move || turn(COLUMNS_AT_ONCE as isize))}
            }
        });
        let is_short = self.total <= ROWS_CLOSED;
        view! {
            <div class="grid-controls">
                <button class="quiet" hidden=is_short on:click=toggle>
                    {move || if self.is_open.get() { "Show fewer rows" } else { "Show all rows" }}
                </button>
                <label hidden=move || self.furthest() == 0>
                    "Go to row" <input type="text" inputmode="numeric" on:change=jump />
                </label>
                {pager}
                <span class="flagged" role="status">{move || self.problem.get()}</span>
            </div>
        }
        .into_any()
    }
}

fn alignment(column: &ColumnSummary) -> &'static str {
    if column.kind == "text" { "" } else { "numeric" }
}

/// Its width is settled beforehand, so that the columns hold still as the rows change.
fn heading(column: &ColumnSummary) -> AnyView {
    let kind = column_kind(column);
    let missing = (column.missing > 0).then(|| format!("{} missing", format::count(column.missing)));
    let unknown_cells = match column.kind.as_str() {
        _ if !column.levels.is_empty() => 0,
        "text" => 18,
        _ => 11,
    };
    let texts = [&column.name, &kind].into_iter().chain(&missing).chain(&column.levels);
    let width = texts.map(|text| text.chars().count()).fold(unknown_cells, usize::max).min(32) + 3;
    view! {
        <th scope="col" class=alignment(column) title=column.name.clone() style:width=format!("{width}ch")>
            {column.name.clone()}
            <small>{kind}</small>
            <small class="flagged">{missing}</small>
        </th>
    }
    .into_any()
}
