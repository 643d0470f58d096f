//! One table for both the terminal and a page.

use std::fmt;

use comfy_table::CellAlignment;
use comfy_table::presets::NOTHING;
use maud::{Markup, Render, html};

use crate::{printable, style};

/// The first column names the rows, and the others hold figures.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: Vec::new() }
    }

    pub fn add(&mut self, name: &str, cells: impl IntoIterator<Item = String>) {
        self.rows.push(std::iter::once(printable(name)).chain(cells).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(NOTHING).set_header(&self.header).add_rows(&self.rows);
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if index == 0 { 0 } else { 2 }, 0));
            column.set_cell_alignment(if index == 0 { CellAlignment::Left } else { CellAlignment::Right });
        }
        let mut lines = table.lines();
        writeln!(f, "{}", style(lines.next().unwrap_or_default().trim_end()).bold())?;
        lines.try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        html! {
            div.wide { table {
                thead { tr { @for cell in &self.header { th { (cell) } } } }
                tbody { @for row in &self.rows { tr { @for cell in row { td { (cell) } } } } }
            } }
        }
    }
}
