//! The execution graph as SVG: a column for each thread, and arrows for what joins the events.
//!
//! It has no ids, styles or scripts, so that many graphs can stand in one HTML page. A graph may come
//! from a saved file, so all its text is escaped, and an arrow that leads nowhere is left out.

use crate::base::text::{one_line, xml};
use crate::program::findings::graph::{Arrow, ArrowKind, Graph, Lane, Step, StepIndex};

const MARGIN: f64 = 24.0;
const TOP: f64 = 104.0;
const BOX_WIDTH: f64 = 280.0;
const BOX_HEIGHT: f64 = 60.0;
/// What a line of small text adds to a box or to the page.
const LINE: f64 = 15.0;
/// Between columns, for the arrows.
const GUTTER: f64 = 150.0;
const ROW: f64 = 84.0;
/// Left of the first column, for the arc of a reordered pair.
const LEFT: f64 = 70.0;
/// What fits in a box, in 11-pixel monospace.
const BOX_CHARACTERS: usize = 39;

const INK: &str = "#1f2328";
const FAINT: &str = "#656d76";
const RED: &str = "#cf222e";

/// How one kind of arrow is drawn. The colours stay apart for colour-blind readers, and each arrow
/// has its name beside it too.
#[derive(Clone, Copy)]
struct Pen {
    colour: &'static str,
    dashes: &'static str,
    name: &'static str,
}

const SEEN: Pen = Pen { colour: "#0969da", dashes: "none", name: "seen by" };
const MISSED: Pen = Pen { colour: "#9a6700", dashes: "none", name: "missed" };
const OVERWRITTEN: Pen = Pen { colour: "#8250df", dashes: "none", name: "overwritten by" };
const REVERSED: Pen = Pen { colour: RED, dashes: "6 4", name: "reordered" };
const LOOSE: Pen = Pen { colour: RED, dashes: "2 4", name: "unordered" };
const RACE: Pen = Pen { colour: RED, dashes: "none", name: "data race" };
const NEXT: Pen = Pen { colour: "#8c959f", dashes: "none", name: "" };

type Point = (f64, f64);

#[derive(Default)]
struct Canvas {
    boxes: String,
    /// Drawn over the boxes.
    arrows: String,
    /// The room in each box for the line with its calls, if any step has some.
    extra: f64,
}

pub(crate) fn draw(graph: &Graph) -> String {
    let Graph { title, headline, model, .. } = graph;
    let has_calls = graph.threads.iter().flat_map(|lane| &lane.steps).any(|step| !step.calls.is_empty());
    let mut canvas = Canvas { extra: if has_calls { LINE } else { 0.0 }, ..Canvas::default() };
    graph.threads.iter().enumerate().for_each(|(thread, lane)| canvas.column(thread, lane));
    graph.arrows.iter().for_each(|&arrow| canvas.arrow(graph, arrow));

    let threads = graph.threads.len();
    let rows = graph.threads.iter().map(|lane| lane.steps.len()).max().unwrap_or(0);
    let columns = column_x(threads) - GUTTER + if threads > 1 { LEFT } else { 0.0 };
    let lines = [title, headline].into_iter().chain(&graph.legend);
    let longest = lines.map(|line| line.chars().count()).max().unwrap_or(0).min(160);
    let width = (columns + MARGIN).max(2.0 * MARGIN + 8.5 * longest as f64);
    let bottom = TOP + rows as f64 * (ROW + canvas.extra);
    let height = bottom + graph.legend.len() as f64 * LINE + MARGIN;
    let note = |(index, line): (usize, &String)| {
        text((MARGIN, bottom + index as f64 * LINE), 11, INK, "", &clip(line, 160))
    };
    let footer = format!("Replayed under {model}. Grey arrows are program order.");
    [
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace">"#
        ),
        format!("<title>{}: {}</title>", xml(&one_line(title)), xml(&one_line(headline))),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
        text((MARGIN, 30.0), 14, INK, r#"font-weight="bold""#, &clip(title, 160)),
        text((MARGIN, 52.0), 13, RED, "", &clip(headline, 160)),
        canvas.boxes,
        canvas.arrows,
        graph.legend.iter().enumerate().map(note).collect(),
        text((MARGIN, height - 16.0), 11, FAINT, "", &footer),
        "</svg>\n".to_owned(),
    ]
    .join("\n")
}

fn column_x(thread: usize) -> f64 {
    MARGIN + LEFT + thread as f64 * (BOX_WIDTH + GUTTER)
}

impl Canvas {
    /// The top left corner of a step's box.
    fn corner(&self, StepIndex { thread, step }: StepIndex) -> Point {
        (column_x(thread), TOP + step as f64 * (ROW + self.extra))
    }

    fn column(&mut self, thread: usize, lane: &Lane) {
        let name = clip(&lane.name, 30);
        self.boxes += &text((column_x(thread), TOP - 12.0), 13, INK, r#"font-weight="bold""#, &name);
        for (index, step) in lane.steps.iter().enumerate() {
            self.node(StepIndex { thread, step: index }, step);
        }
    }

    fn node(&mut self, at: StepIndex, step: &Step) {
        let (x, y) = self.corner(at);
        let file = step.file.as_ref().map_or_else(String::new, |file| format!("{file}:"));
        let source = step.line.map_or_else(String::new, |line| format!("{file}{line}: {}", step.source));
        let action = step.number.map_or_else(String::new, |number| format!("{number}. ")) + &step.action;
        let calls =
            if step.calls.is_empty() { String::new() } else { format!("in {}", step.calls.join(", from ")) };
        let [action, source, how, calls] = [&action, &source, &step.how, &calls].map(String::as_str);
        let height = BOX_HEIGHT + self.extra;
        let (fill, stroke) = if step.blamed { ("#ffebe9", RED) } else { ("#f6f8fa", "#afb8c1") };
        self.boxes += &format!(
            r#"<g><title>{}</title><rect x="{x}" y="{y}" width="{BOX_WIDTH}" height="{height}" rx="6" fill="{fill}" stroke="{stroke}"/>"#,
            xml([action, source, how, calls].map(one_line).join("\n").trim_end())
        );
        self.boxes +=
            &text((x + 10.0, y + 19.0), 12, INK, r#"font-weight="bold""#, &clip(action, BOX_CHARACTERS - 3));
        self.boxes += &text((x + 10.0, y + 36.0), 11, INK, "", &clip(source, BOX_CHARACTERS));
        for (index, line) in [calls, how].into_iter().filter(|line| !line.is_empty()).enumerate() {
            let at = (x + 10.0, y + 51.0 + index as f64 * LINE);
            self.boxes += &text(at, 11, FAINT, "", &clip(line, BOX_CHARACTERS));
        }
        self.boxes += "</g>\n";
        if at.step > 0 {
            let (from, to) = ((x + BOX_WIDTH / 2.0, y - ROW + BOX_HEIGHT), (x + BOX_WIDTH / 2.0, y));
            self.curve([from, from, from, to], NEXT, 0.0);
        }
    }

    fn arrow(&mut self, graph: &Graph, Arrow { kind, from, to }: Arrow) {
        let exists =
            |at: StepIndex| graph.threads.get(at.thread).is_some_and(|lane| at.step < lane.steps.len());
        if !exists(from) || !exists(to) {
            return;
        }
        let (a, b) = (self.corner(from), self.corner(to));
        let on_the_right = from.thread > 0 && from.thread == graph.threads.len() - 1;
        match kind {
            ArrowKind::Seen => self.across(a, b, SEEN),
            ArrowKind::Missed => self.across(a, b, MISSED),
            ArrowKind::Overwritten => self.across(a, b, OVERWRITTEN),
            ArrowKind::Race => self.across(a, b, RACE),
            ArrowKind::Reordered => self.beside(a, b, REVERSED, on_the_right),
            ArrowKind::Unordered => self.beside(a, b, LOOSE, on_the_right),
        }
    }

    /// Between two columns. Each kind and direction has its own height on a box's side.
    fn across(&mut self, a: Point, b: Point, pen: Pen) {
        let (leave, arrive) = if pen.name == RACE.name { (52.0, 52.0) } else { (38.0, 18.0) };
        let (start_x, end_x, pull) = if a.0 < b.0 {
            (a.0 + BOX_WIDTH, b.0, GUTTER / 2.0)
        } else {
            (a.0, b.0 + BOX_WIDTH, -GUTTER / 2.0)
        };
        let (start, end) = ((start_x, a.1 + leave), (end_x, b.1 + arrive));
        // The name goes by the read: a write may have many such arrows.
        let along = if pen.name == SEEN.name { 0.78 } else { 0.22 };
        // One that skips a column dips into the gap between two rows.
        let skips = (a.0 - b.0).abs() > BOX_WIDTH + GUTTER + 1.0;
        let dip = if skips && a.1 == b.1 { 58.0 } else { 0.0 };
        self.curve([start, (start.0 + pull, start.1 + dip), (end.0 - pull, end.1 + dip), end], pen, along);
    }

    /// Within one column, as an arc at its side.
    fn beside(&mut self, a: Point, b: Point, pen: Pen, on_the_right: bool) {
        let (x, bulge) = if on_the_right { (a.0 + BOX_WIDTH, 60.0) } else { (a.0, -60.0) };
        let (start, end) = ((x, a.1 + BOX_HEIGHT / 2.0), (x, b.1 + BOX_HEIGHT / 2.0));
        self.curve([start, (x + bulge, start.1), (x + bulge, end.1), end], pen, 0.5);
    }

    /// A cubic Bézier curve with an arrowhead, named at the fraction `along` of its way.
    fn curve(&mut self, [a, b, c, d]: [Point; 4], pen: Pen, along: f64) {
        let Pen { colour, dashes, name } = pen;
        let angle = (d.1 - c.1).atan2(d.0 - c.0).to_degrees();
        self.arrows += &format!(
            r#"<path d="M{} {}C{} {} {} {} {} {}" fill="none" stroke="{colour}" stroke-width="1.6" stroke-dasharray="{dashes}"/>"#,
            a.0, a.1, b.0, b.1, c.0, c.1, d.0, d.1
        );
        self.arrows += &format!(
            r#"<path d="M0 0l-9 -4v8z" fill="{colour}" transform="translate({} {}) rotate({angle:.0})"/>"#,
            d.0, d.1
        );
        if !name.is_empty() {
            let (t, s) = (along, 1.0 - along);
            let mix = |a: f64, b: f64, c: f64, d: f64| {
                s * s * s * a + 3.0 * s * t * (s * b + t * c) + t * t * t * d
            };
            let at = (mix(a.0, b.0, c.0, d.0).round(), mix(a.1, b.1, c.1, d.1).round() + 4.0);
            let halo = r#"text-anchor="middle" stroke="white" stroke-width="4" paint-order="stroke""#;
            self.arrows += &text(at, 11, colour, halo, name);
        }
        self.arrows.push('\n');
    }
}

fn text((x, y): Point, size: u32, colour: &str, attributes: &str, content: &str) -> String {
    format!(
        r#"<text x="{x}" y="{y}" font-size="{size}" fill="{colour}" {attributes}>{}</text>"#,
        xml(content)
    )
}

fn clip(text: &str, characters: usize) -> String {
    let text = one_line(text);
    if text.chars().count() <= characters {
        return text.into_owned();
    }
    text.chars().take(characters - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::base::arch::MemoryModel;

    #[test]
    fn any_graph_is_drawn_as_shapes_and_text() {
        let odd = || r#"</svg><b>"&'"#.to_owned();
        let step = Step {
            action: odd(),
            line: Some(6),
            source: odd(),
            how: odd(),
            calls: vec![odd()],
            ..Step::default()
        };
        let at = |thread, step| StepIndex { thread, step };
        let arrow = |kind, to| Arrow { kind, from: at(0, 0), to };
        let svg = draw(&Graph {
            title: odd(),
            headline: odd(),
            model: MemoryModel::Armv8,
            threads: vec![Lane { name: odd(), steps: vec![step] }; 2],
            legend: vec![odd()],
            arrows: vec![
                arrow(ArrowKind::Missed, at(1, 0)),
                arrow(ArrowKind::Seen, at(1, 1)),
                arrow(ArrowKind::Race, at(usize::MAX, 0)),
            ],
        });
        let document = roxmltree::Document::parse(&svg).unwrap();
        let elements = document.descendants().filter(|node| node.is_element());
        let names = elements.clone().map(|node| node.tag_name().name()).unique().sorted().collect_vec();
        assert_eq!(names, ["g", "path", "rect", "svg", "text", "title"]);
        let texts = elements.filter(|node| node.has_tag_name("text")).filter_map(|node| node.text());
        let footer = "Replayed under Armv8. Grey arrows are program order.";
        assert_eq!(
            texts.unique().collect_vec(),
            [&odd(), &format!("6: {}", odd()), &format!("in {}", odd()), "missed", footer]
        );
    }
}
