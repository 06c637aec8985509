//! A profiler, with a control for each factor.

use std::rc::Rc;

use leptos::prelude::*;
use yates_plot::profiler::{file, predictions, svg};
use yates_protocol::{Profiler, profiler::Slider, run_sheet::number};

use super::figure::{FigureWidth, downloads};
use super::session::Session;
use super::widgets::{button, warning};

/// How many presses of an arrow key cross a range.
const NOTCHES: f64 = 100.0;

pub fn profiler(session: Session, result_id: &str, shown: &Profiler) -> AnyView {
    let width = expect_context::<FigureWidth>().0;
    let (profiler, settings) = (StoredValue::new(shown.clone()), RwSignal::new(shown.start.clone()));
    let controls = shown.sliders.iter().take(shown.start.len()).enumerate();
    let controls: Vec<_> =
        controls.map(|(place, slider)| control(profiler, settings, place, slider)).collect();
    let broken = move || {
        let message =
            format!("These settings break a limit: {}.", profiler.read_value().broken(&settings.read())?);
        Some(warning(&message, ().into_any()))
    };
    let has_best = shown.surfaces.iter().any(|surface| surface.wish.is_some());
    let back = if has_best { "Back to the best settings" } else { "Back to the start" };
    let name = format!("{result_id} {}", shown.title);
    let file = move || (name.clone(), file(&profiler.read_value(), &settings.read()));
    view! {
        <div class="profiler" role="group" aria-label=shown.title.clone() aria-live="off">
            <figure>
                <div inner_html=move || svg(&profiler.read_value(), &settings.read(), width.get())></div>
                <div class="sliders">{controls}</div>
                <div role="status">
                    <p class="unseen">{move || predictions(&profiler.read_value(), &settings.read()).join(". ")}</p>
                    {broken}
                </div>
                <figcaption><strong>{format!("{}. ", shown.title)}</strong> {shown.caption.clone()}</figcaption>
            </figure>
            <div class="figure-actions">
                {button("quiet", back, move || settings.set(profiler.read_value().start.clone()))}
                {downloads(session, Rc::new(file))}
            </div>
        </div>
    }
    .into_any()
}

fn control(
    profiler: StoredValue<Profiler>,
    settings: RwSignal<Vec<f64>>,
    place: usize,
    slider: &Slider,
) -> AnyView {
    let (low, high, name) = (slider.low, slider.high, slider.name.clone());
    let now = move || settings.read()[place];
    // Text that is no number puts the setting back in its box.
    let set = move |to: Option<f64>| {
        settings.update(|all| {
            *all = profiler.read_value().moved(all, place, to.map_or(all[place], |to| to.max(low).min(high)))
        })
    };
    if !slider.stops.is_empty() {
        let option = |&(stop, ref label): &(f64, String)| {
            view! { <option value=stop.to_string() prop:selected=move || now() == stop>{label.clone()}</option> }
        };
        let options = slider.stops.iter().map(option).collect_view();
        let picked = move |event| set(number(&event_target_value(&event)));
        return view! { <div><span>{name.clone()}</span> <select aria-label=name on:change=picked>{options}</select></div> }.into_any();
    }
    let label = move || profiler.read_value().sliders[place].label(now());
    let slid = move |event| {
        set(number(&event_target_value(&event)).map(|notch| low + (high - low) * notch / NOTCHES))
    };
    view! {
        <div>
            <span>{name.clone()}</span>
            <input type="text" aria-label=format!("{name}, as a number") prop:value=label
                on:change=move |event| set(number(&event_target_value(&event))) />
            <input type="range" aria-label=name aria-valuetext=label max=NOTCHES.to_string()
                prop:value=move || (NOTCHES * (now() - low) / (high - low)).to_string() on:input=slid />
        </div>
    }
    .into_any()
}
