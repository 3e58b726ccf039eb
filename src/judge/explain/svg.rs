//! The execution graph as SVG: a column for each thread, and arrows for what joins the events.
//!
//! It has no ids, styles or scripts, so that many graphs can stand in one HTML page.

use std::collections::HashMap;

use super::analysis::Analysis;
use super::chain::{Link, Relation};
use crate::base::text::{one_line, xml};
use crate::program::execution::{Action, EventIndex, Failure};

const MARGIN: f64 = 24.0;
const TOP: f64 = 104.0;
const BOX_WIDTH: f64 = 280.0;
const BOX_HEIGHT: f64 = 60.0;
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

struct Canvas {
    boxes: String,
    /// Drawn over the boxes.
    arrows: String,
    /// The top left corner of each event's box.
    corners: HashMap<EventIndex, Point>,
}

pub(super) fn draw(analysis: &Analysis) -> String {
    let story = &analysis.story;
    let mut canvas = Canvas { boxes: String::new(), arrows: String::new(), corners: HashMap::new() };
    let threads = story.program.threads.len();
    let rows = (0..threads).map(|thread| canvas.column(analysis, thread)).max().unwrap_or(0);
    canvas.relations(analysis);

    let (title, headline) = (analysis.case.title, story.headline());
    let columns = column_x(threads) - GUTTER + if threads > 1 { LEFT } else { 0.0 };
    let longest = title.chars().count().max(headline.chars().count()).min(160);
    let width = (columns + MARGIN).max(2.0 * MARGIN + 8.5 * longest as f64);
    let height = TOP + rows as f64 * ROW + MARGIN;
    let footer = format!("Replayed under {}. Grey arrows are program order.", analysis.case.model());
    [
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" role="img" font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace">"#
        ),
        format!("<title>{}: {}</title>", xml(&one_line(title)), xml(&one_line(&headline))),
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
        text((MARGIN, 30.0), 14, INK, r#"font-weight="bold""#, &clip(title, 160)),
        text((MARGIN, 52.0), 13, RED, "", &clip(&headline, 160)),
        canvas.boxes,
        canvas.arrows,
        text((MARGIN, height - 16.0), 11, FAINT, "", &footer),
        "</svg>\n".to_owned(),
    ]
    .join("\n")
}

fn column_x(thread: usize) -> f64 {
    MARGIN + LEFT + thread as f64 * (BOX_WIDTH + GUTTER)
}

impl Canvas {
    /// Returns how many rows it took.
    fn column(&mut self, analysis: &Analysis, thread: usize) -> usize {
        let story = &analysis.story;
        let x = column_x(thread);
        let name = clip(&story.program.threads[thread].name, 30);
        self.boxes += &text((x, TOP - 12.0), 13, INK, r#"font-weight="bold""#, &name);
        let source = |line: u32| {
            if line == 0 { String::new() } else { format!("{line}: {}", analysis.source_line(line)) }
        };
        let mut rows = 0;
        for event in analysis.shown().filter(|&event| story.events[event].thread == thread) {
            let initial = matches!(story.events[event].action, Action::Read { from: None, .. });
            let action = story.action(event) + if initial { " (initial)" } else { "" };
            let order = story.cell(event).map(|_| story.order(event).to_string());
            let how = story.listing(event).or(order).unwrap_or_default();
            let blamed = analysis.races(event)
                || analysis.chain.loose().any(|link| link.from == event || link.to == event);
            let corner =
                self.node(x, rows, blamed, [&action, &source(story.instruction(event).origin.line), &how]);
            self.corners.insert(event, corner);
            rows += 1;
        }
        if let Some((line, ending)) = story.ending(thread) {
            self.node(x, rows, true, [&ending, &source(line.unwrap_or(0)), ""]);
            rows += 1;
        }
        rows
    }

    fn node(&mut self, x: f64, row: usize, blamed: bool, [action, source, how]: [&str; 3]) -> Point {
        let y = TOP + row as f64 * ROW;
        let (fill, stroke) = if blamed { ("#ffebe9", RED) } else { ("#f6f8fa", "#afb8c1") };
        self.boxes += &format!(
            r#"<g><title>{}</title><rect x="{x}" y="{y}" width="{BOX_WIDTH}" height="{BOX_HEIGHT}" rx="6" fill="{fill}" stroke="{stroke}"/>"#,
            xml(&[action, source, how].map(one_line).join("\n"))
        );
        self.boxes +=
            &text((x + 10.0, y + 19.0), 12, INK, r#"font-weight="bold""#, &clip(action, BOX_CHARACTERS - 3));
        self.boxes += &text((x + 10.0, y + 36.0), 11, INK, "", &clip(source, BOX_CHARACTERS));
        self.boxes += &text((x + 10.0, y + 51.0), 11, FAINT, "", &clip(how, BOX_CHARACTERS));
        self.boxes += "</g>\n";
        if row > 0 {
            let (from, to) = ((x + BOX_WIDTH / 2.0, y - ROW + BOX_HEIGHT), (x + BOX_WIDTH / 2.0, y));
            self.curve([from, from, from, to], NEXT, 0.0);
        }
        (x, y)
    }

    /// The chain's links, and every write seen by another thread.
    fn relations(&mut self, analysis: &Analysis) {
        let story = &analysis.story;
        for read in analysis.shown() {
            let elsewhere = |&write: &EventIndex| story.events[write].thread != story.events[read].thread;
            if let Some(write) = story.source_of(read).filter(elsewhere) {
                self.across(write, read, SEEN);
            }
        }
        let threads = story.program.threads.len();
        for &Link { from, to, ref relation } in &analysis.chain.links {
            let on_the_right = threads > 1 && story.events[from].thread == threads - 1;
            match relation {
                Relation::Missed => self.across(from, to, MISSED),
                Relation::Overwritten => self.across(from, to, OVERWRITTEN),
                Relation::Loose { reversed: true } => self.beside(to, from, REVERSED, on_the_right),
                Relation::Loose { reversed: false } => self.beside(from, to, LOOSE, on_the_right),
                Relation::Kept(_) | Relation::ReadFrom => {}
            }
        }
        if let Failure::Race { first, second } = *story.failure {
            self.across(first, second, RACE);
        }
    }

    /// Between two columns. Each kind and direction has its own height on a box's side.
    fn across(&mut self, from: EventIndex, to: EventIndex, pen: Pen) {
        let (Some(&a), Some(&b)) = (self.corners.get(&from), self.corners.get(&to)) else { return };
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
    fn beside(&mut self, from: EventIndex, to: EventIndex, pen: Pen, on_the_right: bool) {
        let (Some(&a), Some(&b)) = (self.corners.get(&from), self.corners.get(&to)) else { return };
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
