//! A figure, with its labels to edit and its downloads.

use std::rc::Rc;

use js_sys::{Array, Promise, Uint8Array};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, CanvasRenderingContext2d, HtmlCanvasElement, HtmlImageElement, Url};
use yates_plot::export;
use yates_protocol::{Block, Category, Diagram, Figure, Plate, ToolError};

use super::download::{self, blob_of};
use super::session::Session;
use super::widgets::{button, disclosure};

const SVG: &str = "image/svg+xml";

/// Figures are laid out for the screen, not scaled to it, so that their text stays readable.
#[derive(Clone, Copy)]
pub struct FigureWidth(pub Memo<f64>);

impl FigureWidth {
    pub fn of_window() -> Self {
        const WIDEST: f64 = 600.0;
        const MARGINS: f64 = 56.0;
        let measure = || window().inner_width().ok().and_then(|width| width.as_f64()).unwrap_or(WIDEST);
        let window_width = RwSignal::new(measure());
        window_event_listener(leptos::ev::resize, move |_| window_width.set(measure()));
        Self(Memo::new(move |_| (window_width.get() - MARGINS).min(WIDEST)))
    }
}

/// `place` is the figure's among its result's blocks.
pub fn figure(session: Session, result_id: &str, place: usize, saved: Figure) -> AnyView {
    let (figure, result_id) = (RwSignal::new(saved), StoredValue::new(result_id.to_owned()));
    let (is_editing, with_title) = (RwSignal::new(false), RwSignal::new(false));
    let width = expect_context::<FigureWidth>().0;
    let label = move |name: &'static str, text: fn(&mut Figure) -> &mut String| {
        let edit = move |event| {
            *text(&mut figure.write()) = event_target_value(&event);
            session
                .edit_view(&result_id.read_value(), |view| view.blocks[place] = Block::Figure(figure.get()));
        };
        let value = text(&mut figure.get_untracked()).clone();
        view! { <label class="field">{name} <input type="text" prop:value=value on:input=edit /></label> }
    };
    let editor = move || {
        is_editing.get().then(|| {
            view! {
                <div class="paired labels">
                    {label("Title", |figure| &mut figure.title)}
                    {label("Caption", |figure| &mut figure.caption)}
                    {label("X axis", |figure| &mut figure.x.label)}
                    {label("Y axis", |figure| &mut figure.y.label)}
                    <label><input type="checkbox" bind:checked=with_title /> " Draw the title in downloads"</label>
                </div>
            }
        })
    };
    let file = move || {
        let figure = figure.read();
        (
            format!("{} {}", result_id.read_value().as_str(), figure.title),
            export::svg(&figure, with_title.get()),
        )
    };
    let title = move || match figure.read().title.trim().trim_end_matches('.') {
        "" => String::new(),
        title => format!("{title}. "),
    };
    view! {
        <div aria-live="off">
            <figure>
                <div inner_html=move || yates_plot::svg(&figure.read(), width.get())></div>
                <figcaption><strong>{title}</strong> {move || figure.read().caption.clone()}</figcaption>
            </figure>
            <div class="figure-actions">
                {disclosure("Labels", is_editing)}
                {downloads(session, Rc::new(file))}
            </div>
            {editor}
        </div>
    }
    .into_any()
}

pub fn diagram(diagram: Diagram) -> AnyView {
    let width = expect_context::<FigureWidth>().0;
    let (title, caption) = (format!("{}. ", diagram.title), diagram.caption.clone());
    view! {
        <figure>
            <div inner_html=move || yates_plot::diagram::svg(&diagram, width.get())></div>
            <figcaption><strong>{title}</strong> {caption}</figcaption>
        </figure>
    }
    .into_any()
}

pub fn plate(session: Session, result_id: &str, plate: Plate) -> AnyView {
    let (svg, title, caption) =
        (yates_plot::plate::svg(&plate), format!("{}. ", plate.title), plate.caption.clone());
    let name = format!("{result_id} {}", plate.title);
    let file = move || (name.clone(), yates_plot::plate::file(&plate));
    view! {
        <div class="plate">
            <figure>
                <div inner_html=svg></div>
                <figcaption><strong>{title}</strong> {caption}</figcaption>
            </figure>
            <div class="figure-actions">{downloads(session, Rc::new(file))}</div>
        </div>
    }
    .into_any()
}

/// `file` gives a name with no ending, and the SVG.
pub fn downloads(session: Session, file: Rc<dyn Fn() -> (String, String)>) -> Vec<AnyView> {
    let drawing = file.clone();
    let save_svg = move || {
        let (name, svg) = drawing();
        download::text(&format!("{name}.svg"), SVG, &svg);
    };
    let save_png = move || {
        let (name, svg) = file();
        let name = format!("{name}.png");
        spawn_local(async move {
            match png(&svg).await {
                Ok(png) => download::blob(&name, &png),
                Err(_) => session.fail(
                    format!("{name} could not be written"),
                    ToolError::new(Category::Internal, "The browser would not draw it.", "Download the SVG."),
                ),
            }
        });
    };
    vec![button("quiet", "Download SVG", save_svg), button("quiet", "Download PNG", save_png)]
}

async fn png(svg: &str) -> Result<Blob, JsValue> {
    let image = HtmlImageElement::new()?;
    let address = Url::create_object_url_with_blob(&blob_of(&Array::of1(&svg.into()), SVG))?;
    image.set_src(&address);
    let decoded = JsFuture::from(image.decode()).await;
    Url::revoke_object_url(&address)?;
    decoded?;

    let [width, height] = [image.natural_width(), image.natural_height()]
        .map(|side| (f64::from(side) * export::PNG_SCALE).round());
    let canvas: HtmlCanvasElement = document().create_element("canvas")?.unchecked_into();
    canvas.set_width(width as u32);
    canvas.set_height(height as u32);
    let context: CanvasRenderingContext2d = canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
    // Rounding leaves a sliver that the drawing's own background does not cover.
    context.set_fill_style_str("#fff");
    context.fill_rect(0.0, 0.0, width, height);
    context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width, height)?;

    let encoded = Promise::new(&mut |resolve, reject| {
        if let Err(problem) = canvas.to_blob(&resolve) {
            _ = reject.call1(&JsValue::NULL, &problem);
        }
    });
    let plain: Blob = JsFuture::from(encoded).await?.dyn_into()?;
    let bytes = Uint8Array::new(&JsFuture::from(plain.array_buffer()).await?).to_vec();
    let marked = export::at_300_dpi(&bytes).ok_or(JsValue::NULL)?;
    Ok(blob_of(&Array::of1(&Uint8Array::from(marked.as_slice())), "image/png"))
}
