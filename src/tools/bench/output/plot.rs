//! SVG plots of cost against threads: one for each kernel, with a line per contender and sharing.

use itertools::Itertools;

use super::{EMULATED, figure, shortened};
use crate::base::stats::Summary;
use crate::base::text::xml;
use crate::tools::bench::{Kernel, Report, Sharing};

const WIDTH: f64 = 400.0;
/// The edges of the area that holds the data.
const LEFT: f64 = 56.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 34.0;
const BOTTOM: f64 = 204.0;
const LEGEND_TOP: f64 = BOTTOM + 52.0;
const LEGEND_LINE: f64 = 16.0;
const SHEET_COLUMNS: usize = 3;
/// Okabe and Ito's palette, which stays distinct for colour-blind readers.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const SVG: &str = r#"xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="11""#;

#[derive(Clone, Debug)]
pub(crate) struct Plot {
    /// The kernel's name, which is safe for a file.
    pub title: String,
    /// One `<svg>` element with no ids, styles or scripts, so that it can stand in a page.
    pub svg: String,
}

impl Report {
    pub(crate) fn plots(&self) -> Vec<Plot> {
        let kernels = self.cells.iter().map(|row| row.cell.kernel).unique();
        kernels.map(|kernel| Plot { title: kernel.to_string(), svg: plot(self, kernel) }).collect()
    }
}

/// Every plot in one picture.
pub(super) fn sheet(report: &Report) -> String {
    let (plots, height) = (report.plots(), height(report));
    let (columns, rows) = (plots.len().min(SHEET_COLUMNS), plots.len().div_ceil(SHEET_COLUMNS));
    let placed = plots.iter().enumerate().map(|(index, plot)| {
        let (x, y) = ((index % SHEET_COLUMNS) as f64 * WIDTH, (index / SHEET_COLUMNS) as f64 * height);
        format!("<g transform=\"translate({x} {y})\">{}</g>\n", plot.svg)
    });
    let (width, height) = (columns as f64 * WIDTH, rows as f64 * height);
    format!("<svg {SVG} width=\"{width}\" height=\"{height}\">\n{}</svg>\n", placed.format(""))
}

fn height(report: &Report) -> f64 {
    LEGEND_TOP + LEGEND_LINE * (report.contenders.len() + 1) as f64
}

struct Point {
    contender: usize,
    sharing: Sharing,
    threads: u32,
    cost: Summary,
}

/// Threads go on a logarithmic axis, and cost on a linear one from zero.
struct Axes {
    threads: Vec<u32>,
    tick: f64,
    ticks: u32,
}

impl Axes {
    fn fit(points: &[Point]) -> Axes {
        let most = points.iter().map(|point| point.cost.median + point.cost.mad).fold(1e-3, f64::max);
        let decade = 10_f64.powf((most / 5.0).log10().floor());
        let tick =
            [1.0, 2.0, 5.0].into_iter().find(|step| step * decade * 5.0 >= most).unwrap_or(10.0) * decade;
        let threads = points.iter().map(|point| point.threads).sorted().dedup().collect();
        Axes { threads, tick, ticks: ((most / tick).ceil() as u32).min(5) }
    }

    fn x(&self, threads: u32) -> f64 {
        let log = |threads: Option<&u32>| f64::from(threads.map_or(1, |&count| count.max(1))).log2();
        let (first, last) = (log(self.threads.first()), log(self.threads.last()));
        let along = if last > first { (log(Some(&threads)) - first) / (last - first) } else { 0.5 };
        LEFT + 16.0 + along * (RIGHT - LEFT - 32.0)
    }

    fn y(&self, cost: f64) -> f64 {
        BOTTOM - cost.max(0.0) / (self.tick * f64::from(self.ticks)) * (BOTTOM - TOP)
    }

    fn draw(&self) -> String {
        let decimals = (-self.tick.log10().floor()).max(0.0) as usize;
        let costs = (0..=self.ticks).map(|index| f64::from(index) * self.tick).map(|cost| {
            let y = self.y(cost);
            format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#ddd"/>"##)
                + &text(LEFT - 6.0, y + 4.0, "end", &format!("{cost:.decimals$}"))
        });
        let threads = self.threads.iter().map(|&n| text(self.x(n), BOTTOM + 15.0, "middle", &n.to_string()));
        let side = text(-TOP.midpoint(BOTTOM), 15.0, "middle", "ns per operation");
        let below = text(LEFT.midpoint(RIGHT), BOTTOM + 30.0, "middle", "threads");
        format!(r#"{}<g transform="rotate(-90)">{side}</g>{below}"#, costs.chain(threads).format(""))
    }
}

fn plot(report: &Report, kernel: Kernel) -> String {
    let points = report
        .costs()
        .filter(|(cell, ..)| cell.kernel == kernel)
        .map(|(cell, contender, cost)| Point {
            contender,
            sharing: cell.sharing,
            threads: cell.threads,
            cost: cost.summary,
        })
        .sorted_by_key(|point| point.threads)
        .collect_vec();
    let axes = Axes::fit(&points);
    let title = if report.emulated { format!("{kernel} ({EMULATED})") } else { kernel.to_string() };
    let height = height(report);
    let mut svg = format!(
        r#"<svg {SVG} width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" aria-label="{title}: cost against threads">"#
    );
    svg += &format!(r##"<rect width="{WIDTH}" height="{height}" fill="#fff"/>"##);
    svg += &format!(r#"<g font-weight="bold" font-size="13">{}</g>"#, text(LEFT, 20.0, "start", &title));
    svg += &axes.draw();
    for (index, contender) in report.contenders.iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let own = points.iter().filter(|point| point.contender == index).collect_vec();
        let y = LEGEND_TOP + LEGEND_LINE * index as f64;
        svg += &format!(r#"<g stroke="{colour}" stroke-width="1.5" fill="{colour}">"#);
        svg += &series(&axes, &own, &contender.label);
        svg += &format!(r#"<path d="M{LEFT} {}h18" stroke-width="4"/></g>"#, y - 4.0);
        svg += &text(LEFT + 24.0, y, "start", &shortened(&contender.label));
    }
    let key = "solid: contended; dashed: separate lines; bars: MAD";
    svg + &text(LEFT, height - LEGEND_LINE, "start", key) + "</svg>"
}

/// One contender's lines and markers. Both lines start at the uncontended cost.
fn series(axes: &Axes, points: &[&Point], label: &str) -> String {
    let at = |point: &Point| (axes.x(point.threads), axes.y(point.cost.median));
    let lines = [(Sharing::Contended, "none"), (Sharing::Separate, "4 3")].map(|(sharing, dashes)| {
        let on_line = points.iter().filter(|point| [sharing, Sharing::Uncontended].contains(&point.sharing));
        let corners = on_line.map(|point| at(point)).map(|(x, y)| format!("{x:.1},{y:.1}")).join(" ");
        format!(r#"<polyline points="{corners}" fill="none" stroke-dasharray="{dashes}"/>"#)
    });
    let markers = points.iter().map(|point| {
        let (Point { sharing, threads, cost, .. }, (x, y)) = (point, at(point));
        let (low, high) = (axes.y(cost.median - cost.mad), axes.y(cost.median + cost.mad));
        let fill = if *sharing == Sharing::Separate { r##" fill="#fff""## } else { "" };
        let tip = xml(&format!("{label}, {sharing}, threads: {threads}, {} ns", figure(cost.median)));
        format!(r#"<path d="M{x:.1} {low:.1}V{high:.1}"/><circle cx="{x:.1}" cy="{y:.1}" r="3"{fill}><title>{tip}</title></circle>"#)
    });
    lines.into_iter().chain(markers).collect()
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!(r##"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="#222">{}</text>"##, xml(content))
}
