//! What is shown over the picture whether or not the panel is: an error, a passing notice, and the help.

use std::time::Duration;

use egui::text::LayoutJob;
use egui::{Align2, Area, Color32, Context, FontId, Grid, Order, Rect, RichText, ScrollArea, Stroke, TextFormat};

use super::input::BINDINGS;
use super::theme;
use crate::session::Session;

/// How long a notice stays.
const NOTICE: Duration = Duration::from_secs(3);

/// The most of an error that is laid out. The terminal has all of it.
const MAX_LINES: usize = 200;
const MAX_COLUMNS: usize = 400;

pub(super) fn error(context: &Context, space: Rect, session: &Session) {
    let Some(error) = session.load_error.as_ref().or(session.fault.as_ref()) else { return };
    let room = (space.size() - egui::Vec2::splat(2.0 * theme::PADDING)).max(egui::Vec2::splat(80.0));
    Area::new("error".into()).fixed_pos(space.left_top()).fade_in(false).show(context, |ui| {
        theme::card().stroke(Stroke::new(2.0, theme::ERROR)).show(ui, |ui| {
            ui.set_max_size(room);
            ScrollArea::vertical().max_height(room.y).show(ui, |ui| ui.label(highlight(&error.plain)));
        });
    });
}

/// Colours a diagnostic as a terminal would: its headline, its gutter, and the marks under its source.
fn highlight(diagnostic: &str) -> LayoutJob {
    let mut job = LayoutJob::default();
    let mut add = |text: &str, color| job.append(text, 0.0, TextFormat::simple(FontId::monospace(13.5), color));
    for (index, line) in diagnostic.lines().take(MAX_LINES).enumerate() {
        let line = &line[..line.floor_char_boundary(MAX_COLUMNS)];
        let split = |mark: &str| line.split_at(line.find(mark).map_or(0, |at| at + mark.len()));
        let is_gutter = |text: &str| text.chars().all(|it| matches!(it, '0'..='9' | ' ' | '|'));
        let ((head, tail), head_color, tail_color) = match split("|") {
            _ if line.starts_with("error") => (split(":"), theme::ERROR, Color32::WHITE),
            _ if line.starts_with("warning") => (split(":"), theme::WARNING, Color32::WHITE),
            (gutter, marks) if gutter.trim() == "|" => ((gutter, marks), theme::ACCENT, theme::ERROR),
            (gutter, code) if is_gutter(gutter) => ((gutter, code), theme::ACCENT, theme::TEXT),
            _ => (("", line), theme::TEXT, theme::TEXT),
        };
        add(if index > 0 { "\n" } else { "" }, theme::TEXT);
        add(head, head_color);
        add(tail, tail_color);
    }
    job
}

pub(super) fn notice(context: &Context, space: Rect, session: &Session) {
    let fresh = session.notice.as_ref().and_then(|(text, at)| {
        context.request_repaint_after(NOTICE.checked_sub(at.elapsed())?);
        Some(text.as_str())
    });
    let Some(text) = fresh.or(session.slow_job()) else { return };
    let area = Area::new("notice".into()).pivot(Align2::LEFT_BOTTOM).fixed_pos(space.left_bottom());
    area.interactable(false).show(context, |ui| {
        theme::card().inner_margin(egui::vec2(12.0, 7.0)).show(ui, |ui| ui.add(egui::Label::new(text).extend()));
    });
}

pub(super) fn help(context: &Context, space: Rect) {
    let area = Area::new("help".into()).order(Order::Foreground).pivot(Align2::CENTER_CENTER).fixed_pos(space.center());
    area.show(context, |ui| {
        theme::card().inner_margin(22.0).show(ui, |ui| {
            ui.heading("Keys and mouse");
            ui.add_space(6.0);
            Grid::new("bindings").spacing([28.0, 3.0]).show(ui, |ui| {
                for (keys, meaning) in BINDINGS {
                    ui.label(RichText::new(*keys).color(theme::ACCENT));
                    ui.label(*meaning);
                    ui.end_row();
                }
            });
            ui.add_space(6.0);
            ui.label(theme::faint("Save any of the scene's files, and the picture follows."));
        });
    });
}
