//! The one way to put text in columns.

use std::fmt;

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};
use itertools::Itertools;

/// Between two columns, unless a table says otherwise.
pub(crate) const GAP: usize = 2;
/// In a table no wider than this, a cell of one line stays on one line.
pub(crate) const WIDEST: usize = u16::MAX as usize;

/// The columns of a terminal that `text` takes. Styles take none.
pub(crate) fn width(text: &str) -> usize {
    text.lines().map(textwrap::core::display_width).max().unwrap_or(0)
}

/// Rows of cells, which may be styled and may have several lines. It prints with a line end after each
/// line, and no blanks before one.
pub(crate) struct Table {
    cells: Vec<String>,
    layout: comfy_table::Table,
}

impl Table {
    pub(crate) fn new(rows: impl IntoIterator<Item = impl IntoIterator<Item = String>>) -> Table {
        let mut table = Table { cells: Vec::new(), layout: comfy_table::Table::new() };
        table.layout.load_style(presets::NOTHING).set_width(u16::MAX);
        for row in rows {
            let start = table.cells.len();
            table.cells.extend(row);
            table.layout.add_row(table.cells[start..].iter().map(|cell| unstyled(cell)));
        }
        table.gap(GAP)
    }

    /// With a rule around every cell, and a double one under `header`.
    pub(crate) fn ruled(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> Table {
        let mut table = Table::new(rows);
        table.layout.load_style(presets::ASCII_FULL).set_header(header);
        table.inset()
    }

    pub(crate) fn gap(self, gap: usize) -> Table {
        self.padded(0, narrow(gap))
    }

    /// With a blank on each side of every cell.
    pub(crate) fn inset(self) -> Table {
        self.padded(1, 1)
    }

    fn padded(mut self, left: u16, right: u16) -> Table {
        for column in self.layout.column_iter_mut() {
            column.set_padding((left, right));
        }
        self
    }

    pub(crate) fn right_aligned(mut self, columns: impl Fn(usize) -> bool) -> Table {
        for column in self.layout.column_iter_mut().filter(|column| columns(column.index)) {
            column.set_cell_alignment(CellAlignment::Right);
        }
        self
    }

    /// Wraps cells to fit a terminal, if there is one.
    pub(crate) fn within(mut self, width: Option<usize>) -> Table {
        if let Some(width) = width {
            self.layout.set_content_arrangement(ContentArrangement::Dynamic).set_width(narrow(width));
        }
        self
    }

    /// Never wraps the first column.
    pub(crate) fn first_whole(mut self) -> Table {
        self.layout.set_constraints([ColumnConstraint::ContentWidth]);
        self
    }

    /// Starts the second column no earlier than this.
    pub(crate) fn second_from(mut self, start: usize) -> Table {
        self.layout.set_constraints([ColumnConstraint::LowerBoundary(Width::Fixed(narrow(start)))]);
        self
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let plain = self.layout.lines().join("\n");
        self.restyled(&plain).lines().map(|line| line.trim_end().to_owned()).collect()
    }

    /// Whether no line is too long for a terminal, if there is one.
    pub(crate) fn fits(&self, terminal: Option<usize>) -> bool {
        terminal.is_none_or(|terminal| self.lines().iter().all(|line| width(line) <= terminal))
    }

    /// The layout would count a style as text, so it gets none, and each cell's is put back here.
    fn restyled(&self, mut plain: &str) -> String {
        let mut styled = String::with_capacity(plain.len());
        for cell in &self.cells {
            if let Some((before, after)) = plain.split_once(&unstyled(cell)) {
                styled.extend([before, cell]);
                plain = after;
            }
        }
        styled + plain
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines().iter().try_for_each(|line| writeln!(f, "{line}"))
    }
}

fn unstyled(cell: &str) -> String {
    anstream::adapter::strip_str(cell).to_string()
}

fn narrow(width: usize) -> u16 {
    width.try_into().unwrap_or(u16::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(rows: &[&[&str]]) -> Table {
        Table::new(rows.iter().map(|row| row.iter().map(|&cell| cell.to_owned())))
    }

    #[test]
    fn styles_take_no_room_and_stay_on_their_own_cells() {
        let styled = table(&[&["ok", "\x1b[1mok\x1b[0m", "a"], &["\x1b[2m日本\x1b[0m", "long", "ok"]]);
        assert_eq!(styled.lines(), ["ok    \x1b[1mok\x1b[0m    a", "\x1b[2m日本\x1b[0m  long  ok"]);
        assert!(styled.fits(Some(14)) && !styled.fits(Some(13)) && styled.fits(None));
    }

    #[test]
    fn rows_may_be_short_and_cells_tall() {
        let ragged = table(&[&["a", "1", "x\ny"], &["  b", "100"]]).right_aligned(|column| column == 1);
        assert_eq!(ragged.to_string(), "a      1  x\n          y\n  b  100\n");
        assert_eq!(table(&[&["a", "b"]]).second_from(5).lines(), ["a    b"]);
        assert_eq!(table(&[]).to_string(), "");
    }

    #[test]
    fn cells_wrap_to_fit_a_terminal() {
        let wrapped = table(&[&["a name", "one two three"]]).inset().first_whole().within(Some(18));
        assert_eq!(wrapped.lines(), [" a name  one two", "         three"]);
    }
}
