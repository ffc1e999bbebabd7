//! Repaints whole rows where updating single cells is unreliable.
//!
//! ratatui writes only changed cells, and assumes that overwriting the first column of a wide
//! grapheme erases the others. That fails where the terminal drew it as several cells (`ｶﾞ`, `कि`, a
//! flag) or with another width (emoji sequences).

use std::collections::BTreeMap;
use std::io::{self, Write};

use crossterm::cursor::MoveTo;
use crossterm::queue;
use crossterm::terminal::{Clear, ClearType};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, Cell, CellWidth};

use super::width::has_uncertain_width;

#[derive(Default)]
pub struct RowRepainter {
    /// The cells of each row of the previous frame that had a grapheme of uncertain width.
    uncertain_rows: BTreeMap<u16, Vec<Cell>>,
}

impl RowRepainter {
    /// Returns the changed rows of `frame` that have such a grapheme, or had one in the previous frame.
    pub fn collect_rows(&mut self, frame: &Buffer) -> Vec<(u16, Vec<Cell>)> {
        let mut rows = Vec::new();
        let previous_rows = std::mem::take(&mut self.uncertain_rows);
        for (cells, y) in frame
            .content
            .chunks(frame.area.width.max(1).into())
            .zip(0..)
        {
            let is_uncertain = cells.iter().any(|cell| has_uncertain_width(cell.symbol()));
            if previous_rows
                .get(&y)
                .map_or(is_uncertain, |previous| previous != cells)
            {
                rows.push((y, cells.to_vec()));
            }
            if is_uncertain {
                self.uncertain_rows.insert(y, cells.to_vec());
            }
        }
        rows
    }
}

/// Erases row `y` and draws `cells`, moving the cursor explicitly after each uncertain grapheme.
pub fn repaint_row(
    backend: &mut CrosstermBackend<impl Write>,
    y: u16,
    cells: &[Cell],
) -> io::Result<()> {
    queue!(backend, MoveTo(0, y), Clear(ClearType::CurrentLine))?;
    let (mut visible_cells, mut x) = (Vec::new(), 0);
    while let Some(cell) = cells.get(usize::from(x)) {
        if *cell != Cell::EMPTY {
            visible_cells.push((x, y, cell));
        }
        x += cell.cell_width().max(1);
    }
    visible_cells
        .split_inclusive(|(_, _, cell)| has_uncertain_width(cell.symbol()))
        .try_for_each(|run| backend.draw(run.iter().copied()))
}
