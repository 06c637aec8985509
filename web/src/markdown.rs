//! A model's Markdown as HTML that can neither run nor fetch anything.

use std::ops::Range;

use pulldown_cmark::{
    Alignment, CodeBlockKind, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html,
};
use yates_protocol::answer::{Origin, Prose};

/// HTML is shown as text. So are links and images, since their addresses could carry data away. The only
/// links are those from a number to its result.
pub fn to_html(prose: &Prose) -> String {
    let mut addresses: Vec<CowStr<'_>> = Vec::new();
    let mut events = Vec::new();
    for (event, span) in Parser::new_ext(&prose.markdown, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                mark(prose, &text, span, &mut events)
            }
            Event::Code(text) => {
                events.push(Event::Html("<code>".into()));
                mark(prose, &text, span, &mut events);
                events.push(Event::Html("</code>".into()));
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                addresses.push(dest_url)
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                events.extend(addresses.pop().map(|address| Event::Text(format!(" ({address})").into())));
            }
            // Alignment would be written as a style, which the Content-Security-Policy forbids.
            Event::Start(Tag::Table(columns)) => {
                events.push(Event::Start(Tag::Table(vec![Alignment::None; columns.len()])))
            }
            Event::Start(Tag::CodeBlock(_)) => {
                events.push(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
            }
            // An answer's headings rank below the page's own.
            Event::Start(Tag::Heading { .. }) => {
                events.push(Event::Start(Tag::Heading {
                    level: HeadingLevel::H3,
                    id: None,
                    classes: vec![],
                    attrs: vec![],
                }));
            }
            Event::End(TagEnd::Heading(_)) => events.push(Event::End(TagEnd::Heading(HeadingLevel::H3))),
            event => events.push(event),
        }
    }
    render(events)
}

fn render(events: Vec<Event<'_>>) -> String {
    let mut output = String::new();
    html::push_html(&mut output, events.into_iter());
    output
}

fn words(text: &str) -> Event<'static> {
    Event::Text(text.to_owned().into())
}

/// Adds `text`, which was written at `span`, with each of its numbers linked or marked.
fn mark(prose: &Prose, text: &str, span: Range<usize>, events: &mut Vec<Event<'_>>) {
    let Some(start) = prose.markdown[span.clone()].find(text).map(|at| span.start + at) else {
        return events.push(words(text));
    };
    let mut done = 0;
    for (place, number) in prose.numbers.iter().enumerate() {
        let within = |at: usize| at.saturating_sub(start).clamp(done, text.len());
        let (from, to) = (within(number.span.start), within(number.span.end));
        let Some((before, figure)) = text.get(done..from).zip(text.get(from..to)).filter(|_| from < to)
        else {
            continue;
        };
        let attribute = |text: &str| render(vec![words(text)]).replace('"', "&quot;");
        let (open, close) = match &number.origin {
            Origin::Result { result_id, about, .. } => {
                let (id, about) = (attribute(result_id), attribute(about));
                (format!("<a href=\"#{id}\" data-number=\"{place}\" title=\"{id}: {about}\">"), "</a>".into())
            }
            Origin::User => ("<span title=\"From your own words\">".into(), "</span>".into()),
            Origin::NotComputed => {
                ("<mark>".into(), format!(" <small>[{}]</small></mark>", Prose::NOT_COMPUTED))
            }
            Origin::Message | Origin::Convention => continue,
        };
        events.extend([words(before), Event::Html(open.into()), words(figure), Event::Html(close.into())]);
        done = to;
    }
    events.push(words(&text[done..]));
}

#[cfg(test)]
mod tests {
    use yates_protocol::answer::{Number, Origin, Prose};

    fn to_html(markdown: &str) -> String {
        super::to_html(&markdown.into())
    }

    #[test]
    fn markdown_is_rendered_without_styles() {
        assert_eq!(to_html("**B** wins, p < 0.01"), "<p><strong>B</strong> wins, p &lt; 0.01</p>\n");
        assert!(to_html("| a |\n|--:|\n| 1 |").contains("<td>1</td>"));
    }

    #[test]
    fn html_links_and_images_become_text() {
        assert_eq!(to_html("<script>x</script>"), "&lt;script&gt;x&lt;/script&gt;");
        assert_eq!(to_html("a <b onclick=x>"), "<p>a &lt;b onclick=x&gt;</p>\n");
        assert_eq!(to_html("[![a](b.png)](javascript:c)"), "<p>a (b.png) (javascript:c)</p>\n");
    }

    #[test]
    fn numbers_are_linked_or_marked_and_a_label_stays_text() {
        let found = Origin::Result { result_id: "r2".into(), cell: None, about: "\"><img>".into() };
        let numbers = [(2..6, found), (13..16, Origin::NotComputed), (90..99, Origin::User)];
        let numbers = numbers.map(|(span, origin)| Number { span, origin }).into();
        assert_eq!(
            super::to_html(&Prose { markdown: "**3.34** or `9.9`".into(), numbers }),
            "<p><strong><a href=\"#r2\" data-number=\"0\" title=\"r2: &quot;&gt;&lt;img&gt;\">3.34</a></strong> or \
             <code><mark>9.9 <small>[not computed]</small></mark></code></p>\n"
        );
    }
}
