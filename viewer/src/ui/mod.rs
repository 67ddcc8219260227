//! The user interface: input, and all that is drawn over the picture. Widgets only read the session, and return actions.

mod controls;
mod input;
mod overlays;
mod panel;
mod theme;

use egui::{Context, FullOutput, Order, RawInput};
use glam::DVec2;

use crate::session::Session;
pub(crate) use input::{Action, Pointer};

pub(crate) struct Interface {
    pub context: Context,
    pub has_panel: bool,
    pub has_help: bool,
}

impl Interface {
    pub fn new(has_panel: bool) -> Self {
        let context = Context::default();
        theme::apply(&context);
        Self { context, has_panel, has_help: false }
    }

    pub fn run(&self, input: RawInput, session: &Session) -> (FullOutput, Vec<Action>) {
        let mut actions = Vec::new();
        let output = self.context.run(input, |context| {
            let mut free = context.content_rect().shrink(theme::GAP);
            if self.has_panel {
                free.max.x = panel::show(context, free, session, &mut actions).min.x - theme::GAP;
            }
            overlays::error(context, free, session);
            overlays::notice(context, free, session);
            if self.has_help {
                overlays::help(context, free);
            }
        });
        (output, actions)
    }

    /// Whether the pointer, at this position in pixels, is over or is dragging a widget.
    pub fn has_pointer(&self, position: DVec2) -> bool {
        let point = position.as_vec2() / self.context.pixels_per_point();
        let layer = self.context.layer_id_at(egui::pos2(point.x, point.y));
        self.context.is_using_pointer() || layer.is_some_and(|layer| layer.order != Order::Background)
    }
}
