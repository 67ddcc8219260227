//! The panel: time, uniforms, where a frame's time goes, the machine, and the pixel under the cursor.

use std::num::NonZeroUsize;
use std::path::Path;

use egui::{
    Button, Color32, Context, DragValue, Frame, Rect, RichText, ScrollArea, Sense, SidePanel, Slider, Ui, vec2,
};
use qlpipe_api::Width;
use qlpipe_scene::gallery;

use super::controls;
use super::input::Action;
use super::theme::{self, faint, row, section};
use crate::paint::BACKDROP;
use crate::session::{Command, Direction, Session};
use crate::worker::{Description, Picture, Probe};

/// In points.
pub(super) const WIDTH: f32 = 340.0;

/// The parts of a frame's cost, in its order.
const STAGES: [(&str, Color32); 5] = [
    ("vertices", Color32::from_rgb(187, 154, 247)),
    ("binning", Color32::from_rgb(255, 184, 108)),
    ("raster", Color32::from_rgb(115, 218, 170)),
    ("shading", theme::ACCENT),
    ("serial", Color32::from_rgb(130, 138, 156)),
];

/// Docks it at the right of the window, `width` points wide.
pub(super) fn show(context: &Context, width: f32, session: &Session, actions: &mut Vec<Action>) {
    let mut contents = |ui: &mut Ui| {
        heading(ui, session, actions);
        let Some(scene) = &session.scene else { return };
        if scene.is_animated {
            time(ui, session, actions);
        }
        uniforms(ui, session, scene, actions);
        session.picture.iter().for_each(|picture| cost(ui, session, picture));
        machine(ui, session, scene, actions);
        pixel(ui, session.probe.as_ref());
        warnings(ui, scene);
    };
    let frame = Frame::new().fill(theme::PANEL).inner_margin(theme::PADDING);
    let panel = SidePanel::right("panel").exact_width(width).resizable(false).show_separator_line(false).frame(frame);
    panel.show(context, |ui| {
        // Only a very narrow window makes it scroll sideways.
        ScrollArea::new([width < WIDTH, true]).auto_shrink(false).show(ui, |ui| {
            ui.set_width(if width < WIDTH { WIDTH - 2.0 * theme::PADDING } else { ui.available_width() });
            contents(ui);
        });
    });
}

fn heading(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    egui::Sides::new().shrink_left().truncate().show(
        ui,
        |ui| ui.label(RichText::new(session.name()).heading().color(Color32::WHITE)),
        |ui| {
            if ui.button("Help").clicked() {
                actions.push(Action::ToggleHelp);
            }
            ui.menu_button("Gallery", |ui| {
                for name in gallery() {
                    if ui.selectable_label(Path::new(name) == session.source.input, name).clicked() {
                        actions.push(Command::Open(name.into()).into());
                    }
                }
            });
        },
    );
}

fn time(ui: &mut Ui, session: &Session, actions: &mut Vec<Action>) {
    section(ui, "Time", |ui| drop(ui.label(faint(format!("frame {}", session.clock.frame)).small())));
    ui.horizontal(|ui| {
        let buttons = [
            ("⏮", "Restart (R)", Command::Restart),
            ("⏪", "Step back (,)", Command::Step(Direction::Back)),
            (if session.is_playing() { "⏸" } else { "▶" }, "Pause or play (Space)", Command::TogglePause),
            ("⏩", "Step on (.)", Command::Step(Direction::Forward)),
        ];
        for (icon, tip, command) in buttons {
            if ui.add(Button::new(icon).min_size(vec2(39.0, 0.0))).on_hover_text(tip).clicked() {
                actions.push(command.into());
            }
        }
        let mut time = session.clock.time;
        let field = DragValue::new(&mut time).speed(0.02).fixed_decimals(2).suffix(" s");
        if ui.add_sized(ui.available_size(), field).changed() && time.is_finite() {
            actions.push(Command::Seek(time).into());
        }
    });
}

fn uniforms(ui: &mut Ui, session: &Session, scene: &Description, actions: &mut Vec<Action>) {
    if scene.controls.is_empty() {
        return;
    }
    section(ui, "Uniforms", |ui| {
        if !session.edits.is_empty() && ui.add(Button::new(RichText::new("Reset").small()).small()).clicked() {
            actions.push(Command::ResetUniforms.into());
        }
    });
    for control in &scene.controls {
        let edited = controls::show(ui, control, session.edits.get(&control.name));
        actions.extend(edited.map(|value| Command::Set(control.name.clone(), value).into()));
    }
}

fn cost(ui: &mut Ui, session: &Session, picture: &Picture) {
    let (size, total) = (picture.texture.size(), picture.cost.total.as_secs_f32());
    section(ui, "Frame", |ui| {
        ui.monospace(format!("{:5.1} ms", 1000.0 * total));
        let draft = if size.x < session.size.x { "draft, " } else { "" };
        ui.label(faint(format!("{draft}{} × {}", size.x, size.y)).small());
    });
    let parts = picture.cost.parts().map(|part| part.as_secs_f32());
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
    let mut left = bar.left();
    for ((_, color), part) in STAGES.iter().zip(parts) {
        let right = left + bar.width() * part / total.max(f32::MIN_POSITIVE);
        let span = Rect::from_x_y_ranges(left..=right, bar.y_range());
        ui.painter().with_clip_rect(span).rect_filled(bar, 4, *color);
        left = right;
    }
    ui.columns(STAGES.len(), |columns| {
        for ((ui, (name, color)), part) in columns.iter_mut().zip(STAGES).zip(parts) {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.label(RichText::new(name).small().color(color));
            ui.monospace(format!("{:.1}", 1000.0 * part));
        }
    });
}

fn machine(ui: &mut Ui, session: &Session, scene: &Description, actions: &mut Vec<Action>) {
    section(ui, "Machine", |ui| drop(ui.label(faint(&scene.renderer).small())));
    row(ui, "vector bits".into(), |ui| {
        for width in Width::ALL {
            let button = Button::new(width.bits().to_string()).selected(width == scene.width).min_size(vec2(56.0, 0.0));
            let button = ui.add_enabled(width.bits() <= Width::widest().bits(), button);
            if button.on_disabled_hover_text("This CPU cannot run it").clicked() {
                actions.push(Command::UseWidth(width).into());
            }
        }
    });
    row(ui, "threads".into(), |ui| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut threads = session.source.threads.map_or(scene.threads, usize::from);
        let most = cores.max(threads).max(2);
        controls::fit_slider(ui);
        if ui.add(Slider::new(&mut threads, 1..=most)).changed() {
            actions.extend(NonZeroUsize::new(threads).map(|threads| Command::UseThreads(threads).into()));
        }
    });
}

fn pixel(ui: &mut Ui, probe: Option<&Probe>) {
    let place =
        probe.map_or("point at the picture".to_owned(), |probe| format!("{}, {}", probe.pixel.x, probe.pixel.y));
    section(ui, "Pixel", |ui| drop(ui.label(faint(place).small())));
    let Some(Probe { color: [red, green, blue, alpha], targets, printed, .. }) = probe else { return };
    row(ui, "colour".into(), |ui| {
        let (swatch, _) = ui.allocate_exact_size(vec2(44.0, 18.0), Sense::hover());
        ui.painter().rect_filled(
            swatch,
            5,
            BACKDROP.lerp_to_gamma(Color32::from_rgb(*red, *green, *blue), f32::from(*alpha) / 255.0),
        );
        ui.monospace(format!("#{red:02x}{green:02x}{blue:02x}{alpha:02x}"));
    });
    for (name, channels) in targets {
        row(ui, name.into(), |ui| drop(ui.add(egui::Label::new(RichText::new(channels).monospace()).wrap())));
    }
    for line in printed {
        // The heading already names the pixel, and the source location goes in the tooltip.
        let text = line.split_once(": pixel ").and_then(|(_, rest)| rest.split_once(": ")).map_or(&line[..], |it| it.1);
        ui.monospace(text).on_hover_text(line);
    }
}

fn warnings(ui: &mut Ui, scene: &Description) {
    if !scene.warnings.is_empty() {
        section(ui, "Warnings", |_| {});
    }
    for warning in &scene.warnings {
        let headline = RichText::new(warning.plain.lines().next().unwrap_or_default()).small().color(theme::WARNING);
        ui.label(headline).on_hover_text(RichText::new(&warning.plain).monospace());
    }
}
