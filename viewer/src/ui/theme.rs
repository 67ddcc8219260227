//! Colours, sizes and the shapes that the panel and the overlays share.

use egui::{Color32, Context, CornerRadius, FontId, Frame, RichText, Stroke, TextStyle, Theme, Ui, vec2};

/// Between cards, and from a card to the window's edge, in points.
pub const GAP: f32 = 12.0;

/// From a card's edge to its contents.
pub const PADDING: f32 = 14.0;

pub const PANEL: Color32 = Color32::from_rgb(17, 19, 26);
pub const TEXT: Color32 = Color32::from_rgb(226, 230, 238);
pub const FAINT: Color32 = Color32::from_rgb(146, 155, 172);
pub const ACCENT: Color32 = Color32::from_rgb(104, 176, 255);
pub const ERROR: Color32 = Color32::from_rgb(255, 107, 107);
pub const WARNING: Color32 = Color32::from_rgb(255, 200, 97);

pub fn apply(context: &Context) {
    context.set_theme(Theme::Dark);
    context.style_mut(|style| {
        style.text_styles = [
            (TextStyle::Heading, FontId::proportional(19.0)),
            (TextStyle::Body, FontId::proportional(13.5)),
            (TextStyle::Button, FontId::proportional(13.5)),
            (TextStyle::Small, FontId::proportional(11.5)),
            (TextStyle::Monospace, FontId::monospace(12.0)),
        ]
        .into();
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 6.0);
        style.spacing.button_padding = vec2(7.0, 3.0);
        style.spacing.interact_size = vec2(44.0, 21.0);
        style.spacing.scroll = egui::style::ScrollStyle::thin();
        style.spacing.slider_rail_height = 4.0;

        let visuals = &mut style.visuals;
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Rect { aspect_ratio: 0.55 };
        visuals.selection.bg_fill = Color32::from_rgb(48, 112, 196);
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.window_fill = Color32::from_rgb(24, 27, 35);
        // A cursor that blinks would wake the window for as long as a field has the focus.
        visuals.text_cursor.blink = false;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = TEXT;
        widgets.noninteractive.bg_stroke.color = Color32::from_white_alpha(18);
        let states = [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open];
        for (state, level) in states.into_iter().zip([46, 62, 76, 62]) {
            let fill = Color32::from_rgb(level, level + 5, level + 17);
            (state.bg_fill, state.weak_bg_fill, state.corner_radius) = (fill, fill, CornerRadius::same(5));
            state.fg_stroke.color = TEXT;
        }
    });
}

/// The background of the overlays, which keeps them legible over any picture.
pub fn card() -> Frame {
    let (fill, edge) = (Color32::from_rgba_unmultiplied(17, 19, 26, 238), Color32::from_white_alpha(24));
    Frame::new().fill(fill).stroke(Stroke::new(1.0, edge)).corner_radius(10).inner_margin(PADDING)
}

pub fn faint(text: impl Into<String>) -> RichText {
    RichText::new(text).color(FAINT)
}

/// Starts a part of the panel. `aside` fills the right of its heading, from the right.
pub fn section(ui: &mut Ui, title: &str, aside: impl FnOnce(&mut Ui)) {
    ui.separator();
    ui.horizontal(|ui| {
        ui.label(RichText::new(title.to_uppercase()).small().extra_letter_spacing(1.2).color(ACCENT));
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), aside);
    });
}

/// A line with a name in a column of its own. Returns the name's response.
pub fn row(ui: &mut Ui, name: RichText, contents: impl FnOnce(&mut Ui)) -> egui::Response {
    const NAME_WIDTH: f32 = 112.0;
    let line = ui.horizontal(|ui| {
        let label = ui.scope(|ui| {
            ui.set_width(NAME_WIDTH);
            ui.add(egui::Label::new(name).truncate())
        });
        contents(ui);
        label.inner
    });
    line.inner
}
