//! A model's Markdown as HTML that can neither run nor fetch anything.

use pulldown_cmark::{Alignment, CowStr, Event, HeadingLevel, Options, Parser, Tag, TagEnd, html};

/// HTML is shown as text. So are links and images, since their addresses could carry data away.
pub fn to_html(markdown: &str) -> String {
    let mut addresses: Vec<CowStr<'_>> = Vec::new();
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES).filter_map(|event| {
        Some(match event {
            Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                addresses.push(dest_url);
                return None;
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                Event::Text(format!(" ({})", addresses.pop()?).into())
            }
            // Alignment would be written as a style, which the Content-Security-Policy forbids.
            Event::Start(Tag::Table(columns)) => {
                Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))
            }
            // An answer's headings rank below the page's own.
            Event::Start(Tag::Heading { .. }) => Event::Start(Tag::Heading {
                level: HeadingLevel::H3,
                id: None,
                classes: vec![],
                attrs: vec![],
            }),
            Event::End(TagEnd::Heading(_)) => Event::End(TagEnd::Heading(HeadingLevel::H3)),
            event => event,
        })
    });
    let mut output = String::new();
    html::push_html(&mut output, events);
    output
}

#[cfg(test)]
mod tests {
    use super::to_html;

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
}
