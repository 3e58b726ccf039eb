//! Lays out text for a terminal: colour, wrapping, tables and labelled remarks.

use anstyle::Style;
use itertools::Itertools;

use super::details::{Remark, RemarkKind};
use super::style::{self, BAD, DIM, GOOD, HEADING, NOTE};
use super::table::{Cell, Table};
use super::{View, words};
use crate::base::exit::Exit;
use crate::base::table::{self as columns, GAP};
use crate::base::text::{inert_in_logs, one_line};
use crate::judge::results::Results;

/// The lines that a report of many results may take.
pub(super) const SCREEN: usize = 80;
/// A table whose first column would get less than this is printed as lists.
const NARROWEST_NAME: usize = 12;
/// One very long name gets a line of its own, and does not push every row to the right.
const WIDEST_NAME: usize = 64;

pub(super) struct Page {
    pub text: String,
    width: Option<usize>,
    colour: bool,
}

impl Page {
    pub(super) fn new(view: &View) -> Page {
        Page { text: String::new(), width: view.width, colour: view.colour }
    }

    pub(super) fn height(&self) -> usize {
        self.text.lines().count()
    }

    pub(super) fn has_room_for(&self, table: &Table) -> bool {
        let needed: usize = column_widths(table).iter().map(|width| width + GAP).sum();
        self.width.is_none_or(|width| needed <= width + GAP)
    }

    pub(super) fn paint(&self, style: Style, text: &str) -> String {
        let text = shown(text);
        if self.colour { format!("{style}{text}{style:#}") } else { text }
    }

    pub(super) fn line(&mut self, line: &str) {
        self.text += &inert_in_logs(line.trim_end());
        self.text.push('\n');
    }

    /// Ends a paragraph with one empty line.
    pub(super) fn paragraph(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// `text` after `start`, with further lines indented by `hang`.
    pub(super) fn wrapped(&mut self, start: &str, hang: usize, text: &str) {
        let Some(width) = self.width else { return self.line(&format!("{start}{text}")) };
        let indent = " ".repeat(hang.min(width / 3));
        let options = textwrap::Options::new(width)
            .initial_indent(start)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(text, options).iter().for_each(|line| self.line(line));
    }

    pub(super) fn table(&mut self, indent: &str, table: &Table) {
        let mut widths = column_widths(table);
        let rest: usize = indent.len() + widths[1..].iter().map(|width| width + GAP).sum::<usize>();
        let room = self.width.unwrap_or(usize::MAX).min(columns::WIDEST).saturating_sub(rest);
        if room < widths[0].min(NARROWEST_NAME) {
            return self.lists(indent, table);
        }
        widths[0] = widths[0].min(room);
        let header =
            table.header.iter().map(|text| Cell { text: text.clone(), style: HEADING }).collect_vec();
        let rows = [&header].into_iter().chain(&table.rows).collect_vec();
        let stands_alone = |name: &Cell| width_of(&name.text) > widths[0];
        let paint = |(column, cell): (usize, &Cell)| {
            if column == 0 && stands_alone(cell) { String::new() } else { self.paint(cell.style, &cell.text) }
        };
        let painted = columns::Table::new(rows.iter().map(|row| row.iter().enumerate().map(paint)));
        for (row, line) in rows.iter().zip(painted.second_from(widths[0] + GAP).lines()) {
            if stands_alone(&row[0]) {
                self.wrapped(indent, indent.len(), &self.paint(row[0].style, &row[0].text));
            }
            self.line(&format!("{indent}{line}"));
        }
    }

    /// A table for a narrow terminal: each row's first and last cells, and the others under them.
    fn lists(&mut self, indent: &str, table: &Table) {
        for row in &table.rows {
            let [first, middle @ .., last] = &row[..] else { continue };
            let title =
                format!("{} {}", self.paint(HEADING, &first.text), self.paint(last.style, &last.text));
            self.wrapped(indent, indent.len() + 2, &title);
            let pair = |(heading, cell): (&String, &Cell)| {
                format!("{} {}", self.paint(DIM, heading), self.paint(cell.style, &cell.text))
            };
            let pairs = table.header[1..].iter().zip(middle).map(pair).join(", ");
            self.wrapped(&format!("{indent}  "), indent.len() + 2, &pairs);
        }
    }

    pub(super) fn remarks(&mut self, indent: &str, remarks: &[Remark]) {
        let label_width = remarks.iter().map(|remark| remark.label.len()).max().unwrap_or(0);
        let hang = indent.len() + label_width + GAP;
        for Remark { label, text, kind, block } in remarks {
            let label_style = if *kind == RemarkKind::Alert { BAD } else { NOTE };
            let padding = " ".repeat(label_width - label.len() + GAP);
            let start = format!("{indent}{}{padding}", self.paint(label_style, label));
            match kind {
                RemarkKind::Prose => self.wrapped(&start, hang, text),
                RemarkKind::Alert => self.wrapped(&start, hang, &self.paint(HEADING, text)),
                RemarkKind::Command => self.line(&format!("{start}{}", self.paint(DIM, text))),
            }
            for line in block.lines() {
                let own_indent = line.len() - line.trim_start().len();
                let start = " ".repeat(self.width.map_or(hang, |width| hang.min(width / 3)) + own_indent);
                self.wrapped(&start, hang + own_indent + 2, line.trim_start());
            }
        }
    }

    pub(super) fn summary(&mut self, results: &Results, view: &View) {
        let label = self.paint(if results.exit() == Exit::Success { GOOD.bold() } else { BAD }, "Summary");
        let time = view.elapsed.map(|time| self.paint(DIM, &format!("[{:.2} s]", time.as_secs_f64())) + " ");
        let summary = words::summary(results, |verdict, text| self.paint(style::of_verdict(verdict), &text));
        self.wrapped("", 2, &format!("{label} {}{summary}", time.unwrap_or_default()));
    }
}

pub(super) fn shown(text: &str) -> String {
    inert_in_logs(&one_line(text)).into_owned()
}

fn width_of(text: &str) -> usize {
    columns::width(&shown(text))
}

fn column_widths(table: &Table) -> Vec<usize> {
    let width = |(column, heading): (usize, &String)| {
        let cells = table.rows.iter().map(|row| width_of(&row[column].text));
        cells.filter(|&width| column > 0 || width <= WIDEST_NAME).fold(width_of(heading), usize::max)
    };
    table.header.iter().enumerate().map(width).collect()
}
