//! What is shown over the picture whether or not the panel is: an error, a passing notice, and the help.

use std::time::Duration;

use egui::{Align2, Area, Context, Grid, Order, Rect, RichText, Stroke};

use super::input::BINDINGS;
use super::{diagnostic, theme};
use crate::session::Session;

/// How long a notice stays.
const NOTICE: Duration = Duration::from_secs(3);

pub(super) fn error(context: &Context, space: Rect, session: &Session) {
    let Some(error) = session.load_error.as_ref().or(session.fault.as_ref()) else { return };
    let room = (space.size() - egui::Vec2::splat(2.0 * theme::PADDING)).max(egui::Vec2::splat(80.0));
    Area::new("error".into()).fixed_pos(space.left_top()).fade_in(false).show(context, |ui| {
        theme::card().stroke(Stroke::new(2.0, theme::ERROR)).show(ui, |ui| {
            ui.set_max_size(room);
            diagnostic::show(ui, &error.plain, room);
        });
    });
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
