//! A graph goes into the page as markup, and saved results may come from anywhere. So it must be
//! only shapes and text.

const ELEMENTS: [&str; 12] =
    ["svg", "g", "title", "desc", "rect", "circle", "line", "path", "polygon", "polyline", "text", "tspan"];

pub(super) fn is_inert(svg: &str) -> bool {
    let mut depth = 0_usize;
    let balanced = svg.split('<').skip(1).all(|rest| {
        let Some((tag, _)) = rest.split_once('>') else { return false };
        match tag.strip_prefix('/') {
            Some(name) => {
                depth.checked_sub(1).inspect(|&outer| depth = outer).is_some() && ELEMENTS.contains(&name)
            }
            None => {
                depth += usize::from(!tag.ends_with('/'));
                is_inert_tag(tag)
            }
        }
    });
    balanced && depth == 0 && svg.starts_with("<svg ")
}

fn is_inert_tag(tag: &str) -> bool {
    let outside_quotes: Vec<&str> = tag.split('"').step_by(2).collect();
    let mut words =
        outside_quotes.iter().flat_map(|part| part.split([' ', '\n', '/'])).filter(|word| !word.is_empty());
    let harmless = |attribute: &str| {
        let Some(name) = attribute.strip_suffix('=') else { return false };
        let name = name.to_ascii_lowercase();
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
            && !name.starts_with("on")
            && !["href", "style", "id", "class"].contains(&name.as_str())
    };
    tag.matches('"').count().is_multiple_of(2)
        && words.next().is_some_and(|name| ELEMENTS.contains(&name))
        && words.all(harmless)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shapes_and_text_are_let_in() {
        assert!(is_inert(r#"<svg width="1"><g><title>&lt;b&gt; onload="x"</title><rect x="0"/></g></svg>"#));
        for bad in [
            r#"<svg ><script>alert(1)</script></svg>"#,
            r#"<svg onload="alert(1)"></svg>"#,
            r#"<svg x="a>" onload="alert(1)"></svg>"#,
            r#"<svg x='"' onload=alert(1) y='"'></svg>"#,
            r#"<svg ><g>"#,
            r#"<svg ></svg></main>"#,
        ] {
            assert!(!is_inert(bad), "{bad}");
        }
    }
}
