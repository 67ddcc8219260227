//! The user interface: input, and all that is drawn beside or over the picture. Widgets only read the session, and
//! return actions.

mod controls;
mod diagnostic;
mod input;
mod overlays;
mod panel;
mod theme;

use egui::{Context, FullOutput, Order, RawInput};
use glam::{DVec2, UVec2};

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

    /// The part of a window that the panel leaves to the picture, in pixels: at least a third of its width.
    pub fn picture_size(&self, window: UVec2, pixels_per_point: f32) -> UVec2 {
        let panel = if self.has_panel { (panel::WIDTH * pixels_per_point).round() as u32 } else { 0 };
        window.with_x(window.x - panel.min(2 * window.x / 3))
    }

    pub fn run(&self, input: RawInput, session: &Session) -> (FullOutput, Vec<Action>) {
        let mut actions = Vec::new();
        let output = self.context.run(input, |context| {
            let mut free = context.content_rect();
            if self.has_panel {
                let edge = session.size.x as f32 / context.pixels_per_point();
                panel::show(context, (free.max.x - edge).max(0.0), session, &mut actions);
                free.max.x = edge;
            }
            let free = free.shrink(theme::GAP);
            overlays::error(context, free, session);
            overlays::notice(context, free, session);
            if self.has_help {
                overlays::help(context, free);
            }
        });
        (output, actions)
    }

    /// Whether the pointer, at this position in pixels, is over an overlay or is dragging a widget.
    pub fn has_pointer(&self, position: DVec2) -> bool {
        let point = position.as_vec2() / self.context.pixels_per_point();
        let layer = self.context.layer_id_at(egui::pos2(point.x, point.y));
        self.context.is_using_pointer() || layer.is_some_and(|layer| layer.order != Order::Background)
    }
}
