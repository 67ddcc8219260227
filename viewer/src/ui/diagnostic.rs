//! Shows a diagnostic on a grid of cells, as a terminal does, so that its marks stay under the code that they point at.
//!
//! A line of source that is too wide is wrapped together with its marks. Each character is placed in its own cell,
//! because the glyphs of fallback fonts have widths of their own.

use egui::{Align2, Color32, FontId, ScrollArea, Sense, Ui, Vec2, vec2};
use unicode_width::UnicodeWidthChar;

use super::theme;

/// The most of a diagnostic that is laid out. The terminal has all of it.
const MAX_LINES: usize = 200;
const MAX_COLUMNS: usize = 1000;

/// The fewest columns that are left beside a gutter, however narrow the window.
const MIN_COLUMNS: usize = 12;

#[derive(Clone, Copy)]
struct Cell {
    character: char,
    color: Color32,
}

/// A wide character is followed by a blank cell.
type Row = Vec<Cell>;

/// Shows the plain text of a diagnostic within `room`.
pub(super) fn show(ui: &mut Ui, text: &str, room: Vec2) {
    let font = FontId::monospace(13.5);
    let cell = ui.fonts_mut(|fonts| vec2(fonts.glyph_width(&font, ' '), fonts.row_height(&font)));
    let rows = lay_out(text, ((room.x - ui.spacing().scroll.allocated_width()) / cell.x) as usize);
    let size = vec2(rows.iter().map(Vec::len).max().unwrap_or(0) as f32, rows.len() as f32) * cell;
    ScrollArea::vertical().max_height(room.y).show(ui, |ui| {
        let (area, _) = ui.allocate_exact_size(size, Sense::hover());
        for (y, row) in rows.iter().enumerate() {
            for (x, Cell { character, color }) in row.iter().enumerate().filter(|(_, it)| it.character != ' ') {
                let corner = area.min + vec2(x as f32, y as f32) * cell;
                if ui.clip_rect().expand(cell.y).contains(corner) {
                    ui.painter().text(corner, Align2::LEFT_TOP, character, font.clone(), *color);
                }
            }
        }
    });
}

fn cells(text: &str, color: Color32) -> Row {
    let spread = |character: char| [character, ' '].into_iter().take(character.width().unwrap_or(0));
    text.chars().flat_map(spread).take(MAX_COLUMNS).map(|character| Cell { character, color }).collect()
}

/// The gutter of a quoted line, up to its `|` and the space after that, and what follows.
fn split_gutter(line: &str) -> Option<(&str, &str)> {
    let end = line.find(|character| !matches!(character, '0'..='9' | ' '))?;
    line[end..].starts_with('|').then(|| line.split_at(end + 1 + usize::from(line[end + 1..].starts_with(' '))))
}

fn lay_out(text: &str, columns: usize) -> Vec<Row> {
    let (mut lines, mut rows) = (text.lines().take(MAX_LINES).peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let Some((gutter, code)) = split_gutter(line) else {
            rows.extend(wrap_words(&prose(line), columns.max(MIN_COLUMNS)));
            continue;
        };
        let mut marks = Vec::new();
        while let Some((_, text)) = lines.peek().and_then(|line| split_gutter(line)).filter(|it| it.0.trim() == "|") {
            marks.push(text);
            lines.next();
        }
        let blank = gutter.replace(|it: char| it.is_ascii_digit(), " ");
        for (index, row) in
            excerpt(code, &marks, columns.saturating_sub(gutter.len()).max(MIN_COLUMNS)).iter().enumerate()
        {
            rows.push([&cells(if index == 0 { gutter } else { &blank }, theme::ACCENT)[..], row].concat());
        }
    }
    rows
}

/// A headline in the colour of its severity, or a plain line.
fn prose(line: &str) -> Row {
    let color = match line {
        _ if line.starts_with("error") => theme::ERROR,
        _ if line.starts_with("warning") => theme::WARNING,
        _ => return cells(line, theme::TEXT),
    };
    let (severity, message) = line.split_at(line.find(':').map_or(0, |at| at + 1));
    [cells(severity, color), cells(message, Color32::WHITE)].concat()
}

/// Cuts a line of source into rows, and puts below each the parts of the lines of `marks` that lie in its columns.
fn excerpt(code: &str, marks: &[&str], columns: usize) -> Vec<Row> {
    let split = |line: &&str| {
        let (marks, label) = line.split_at(line.find(|it| !" ^-|_/".contains(it)).unwrap_or(line.len()));
        (cells(marks.trim_end(), theme::ERROR), marks.len(), cells(label, theme::ERROR))
    };
    let (code, marks): (Row, Vec<_>) = (cells(code, theme::TEXT), marks.iter().map(split).collect());
    let width = marks.iter().map(|(marks, ..)| marks.len()).fold(code.len().max(1), usize::max);
    let space = Cell { character: ' ', color: theme::TEXT };
    let mut rows = Vec::new();
    for start in (0..width).step_by(columns) {
        let part = |row: &Row| row.iter().copied().skip(start).take(columns).collect::<Row>();
        let is_last = start + columns >= width;
        rows.push(part(&code));
        for (marks, label_column, label) in &marks {
            let mut row = part(marks);
            // A label goes with the last of its marks, or else with the column where it starts.
            let anchor = marks.len().checked_sub(1).unwrap_or(*label_column).min(width - 1);
            let has_label = !label.is_empty() && (start..start + columns).contains(&anchor);
            let fits = has_label && label_column - start + label.len() <= columns;
            if fits {
                row.resize(label_column - start, space);
                row.extend(label);
            }
            let is_spacer = marks.is_empty() && label.is_empty() && is_last;
            if is_spacer || row.iter().any(|cell| cell.character != ' ') {
                rows.push(row);
            }
            if has_label && !fits {
                rows.extend(wrap_words(label, columns));
            }
        }
    }
    rows
}

fn wrap_words(mut line: &[Cell], columns: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    while line.len() > columns {
        let space = line[..=columns].iter().rposition(|cell| cell.character == ' ').filter(|&at| at > 0);
        rows.push(line[..space.unwrap_or(columns)].to_vec());
        line = &line[space.map_or(columns, |at| at + 1)..];
    }
    rows.push(line.to_vec());
    rows
}

#[cfg(test)]
mod tests {
    use qlpipe_lang::{NoFiles, Style, analyze};

    use super::*;

    #[test]
    fn marks_stay_under_their_word_at_every_width() {
        let source = "fn f(größe: F32) -> F32 {\n\t/* 光の色 🌞 */ größe * 2.0 + größe * 3.0 + wrong * 4.0\n}";
        let analysis = analyze("a.ql".as_ref(), source, &NoFiles);
        let text = analysis.sources().render_all(analysis.diagnostics(), Style::Plain);
        for columns in 16..100 {
            let rows = lay_out(&text, columns);
            let marked = rows.windows(2).flat_map(|pair| pair[0].iter().zip(&pair[1]));
            let word: String = marked.filter(|(_, mark)| mark.character == '^').map(|(it, _)| it.character).collect();
            assert_eq!(word, "wrong", "in {columns} columns");
            assert!(rows.iter().all(|row| row.len() <= columns));
            let letters: String =
                rows.concat().iter().map(|cell| cell.character).filter(|it| it.is_alphabetic()).collect();
            assert!(letters.contains("notinscopehere"), "in {columns} columns: {letters}");
        }
    }
}
