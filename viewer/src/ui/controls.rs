//! The widgets for a uniform, chosen by its type and refined by `@range`, `@color` and `@linear_color`.

use egui::{CollapsingHeader, ComboBox, DragValue, RichText, Slider, SliderClamping, Ui};
use qlpipe_api::{Hint, Literal, Scalar, Type, Value};
use qlpipe_lang::mir::eval;

use super::theme::{self, row};
use crate::worker::Control;

/// The most elements of an array that get a widget.
const MAX_ELEMENTS: usize = 64;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// Shows a uniform with the value that the panel gave it, if any. Returns a new value, if the user has just made one.
pub(super) fn show(ui: &mut Ui, control: &Control, edited: Option<&Value>) -> Option<Value> {
    let before = edited.unwrap_or(&control.value);
    let mut value = before.clone();
    let name = match edited {
        Some(_) => RichText::new(&control.name).color(theme::WARNING),
        None if control.is_mixed => theme::faint(format!("{} *", control.name)),
        None => RichText::new(&control.name),
    };
    ui.push_id(&control.name, |ui| edit(ui, name, &control.ty, control.hint, &mut value));
    (value != *before).then_some(value)
}

/// Makes the next slider and its number fill the line.
pub(super) fn fit_slider(ui: &mut Ui) {
    const NUMBER_WIDTH: f32 = 54.0;
    ui.spacing_mut().interact_size.x = NUMBER_WIDTH;
    ui.spacing_mut().slider_width = (ui.available_width() - NUMBER_WIDTH - ui.spacing().item_spacing.x).max(20.0);
}

fn edit(ui: &mut Ui, name: RichText, ty: &Type, hint: Hint, value: &mut Value) {
    let part = |ui: &mut Ui, name: &str, ty: &Type, value: &mut Value| {
        ui.push_id(name, |ui| edit(ui, name.into(), ty, Hint::default(), value));
    };
    match (ty, value) {
        (_, Value::Scalar(literal)) => drop(row(ui, name, |ui| scalar(ui, literal, hint.range))),
        (_, Value::Vector(kind, size, bits)) => vector(ui, name, *kind, &mut bits[..usize::from(*size)], hint),
        (Type::Matrix(size), Value::Matrix(elements)) => group(ui, name, |ui| {
            for column in elements.chunks_mut(usize::from(*size)) {
                ui.horizontal(|ui| {
                    column.iter_mut().for_each(|element| drop(ui.add(DragValue::new(element).speed(0.01))));
                });
            }
        }),
        (Type::Array(element, _), Value::List(values)) => group(ui, name, |ui| {
            for (index, value) in values.iter_mut().enumerate().take(MAX_ELEMENTS) {
                part(ui, &index.to_string(), element, value);
            }
            if values.len() > MAX_ELEMENTS {
                ui.label(theme::faint(format!("and {} more", values.len() - MAX_ELEMENTS)));
            }
        }),
        (Type::Tuple(types), Value::List(values)) => group(ui, name, |ui| {
            types.iter().zip(values).enumerate().for_each(|(at, (ty, value))| part(ui, &at.to_string(), ty, value));
        }),
        (Type::Struct(_, fields), Value::Struct(values)) => group(ui, name, |ui| {
            fields.iter().zip(values).for_each(|(field, (name, value))| part(ui, name, &field.ty, value));
        }),
        (Type::Enum(_, variants), Value::Variant(chosen, values)) => {
            row(ui, name, |ui| {
                ComboBox::from_id_salt("variant").selected_text(chosen.as_str()).show_ui(ui, |ui| {
                    for variant in variants {
                        if ui.selectable_value(chosen, variant.name.clone(), &variant.name).changed() {
                            *values = variant.fields.iter().map(|it| (it.name.clone(), Value::zero(&it.ty))).collect();
                        }
                    }
                });
            });
            let fields = variants.iter().filter(|variant| variant.name == *chosen).flat_map(|variant| &variant.fields);
            fields.zip(values).for_each(|(field, (name, value))| part(ui, &format!("   {name}"), &field.ty, value));
        }
        _ => {}
    }
}

fn group(ui: &mut Ui, name: RichText, contents: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(name).id_salt("group").show(ui, contents);
}

fn vector(ui: &mut Ui, name: RichText, kind: Scalar, bits: &mut [u32], hint: Hint) {
    let component = |ui: &mut Ui, bits: &mut u32, range| {
        let mut literal = Literal::from_bits(kind, (*bits).into());
        scalar(ui, &mut literal, range);
        *bits = literal.bits() as u32;
    };
    if hint.range.is_some() && !hint.is_color {
        for (bits, axis) in bits.iter_mut().zip(COMPONENTS) {
            row(ui, format!("{}.{axis}", name.text()).into(), |ui| component(ui, bits, hint.range));
        }
        return;
    }
    row(ui, name, |ui| {
        let (count, gap) = ((bits.len() + usize::from(hint.is_color)) as f32, 3.0);
        let width = ((ui.available_width() + gap) / count - gap).floor();
        let spacing = ui.spacing_mut();
        (spacing.item_spacing.x, spacing.button_padding.x, spacing.interact_size.x) = (gap, 2.0, width);
        if hint.is_color {
            // Alpha has its own field, so the picker leaves it alone.
            let mut color = [0, 1, 2].map(|channel| f32::from_bits(bits[channel]).clamp(0.0, 1.0));
            if pick_color(ui, &mut color, hint.is_linear) {
                bits[..3].copy_from_slice(&color.map(f32::to_bits));
            }
        }
        bits.iter_mut().for_each(|bits| component(ui, bits, None));
    });
}

/// A swatch of the colour as the picture would show it, which opens a picker. Returns whether the user changed it.
fn pick_color(ui: &mut Ui, color: &mut [f32; 3], is_linear: bool) -> bool {
    if is_linear {
        return ui.color_edit_button_rgb(color).changed();
    }
    let mut bytes = color.map(|channel| (255.0 * channel).round() as u8);
    let has_changed = ui.color_edit_button_srgb(&mut bytes).changed();
    *color = bytes.map(|byte| f32::from(byte) / 255.0);
    has_changed
}

fn scalar(ui: &mut Ui, literal: &mut Literal, range: Option<(f64, f64)>) {
    let (kind, bits) = (literal.ty(), literal.bits());
    let mut number = match kind {
        Scalar::Bool => {
            let mut is_on = bits != 0;
            ui.checkbox(&mut is_on, "");
            return *literal = is_on.into();
        }
        Scalar::F16 | Scalar::F32 | Scalar::F64 => eval::float(*literal),
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => literal.signed() as f64,
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 => bits as f64,
    };
    let is_float = kind.is_float();
    let response = match range {
        Some((low, high)) => {
            fit_slider(ui);
            let slider = Slider::new(&mut number, low..=high).clamping(SliderClamping::Edits);
            ui.add(if is_float { slider.custom_formatter(|value, _| short(value)) } else { slider.integer() })
        }
        None if is_float => {
            let speed = 0.005 * number.abs().clamp(1.0, 1e30);
            ui.add(DragValue::new(&mut number).speed(speed).custom_formatter(|value, _| short(value)))
        }
        None => ui.add(DragValue::new(&mut number).speed(0.1).fixed_decimals(0)),
    };
    if response.changed() {
        *literal = from_number(kind, if is_float { number } else { number.round() });
    }
}

/// As many digits as fit a field.
fn short(value: f64) -> String {
    match value.abs() {
        size if size != 0.0 && !(1e-3..1e6).contains(&size) => format!("{value:.1e}"),
        size if size != 0.0 && size < 0.0095 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        _ => format!("{value:.1}"),
    }
}

/// The conversion saturates, so a drag stops at the end of the type's range.
fn from_number(kind: Scalar, number: f64) -> Literal {
    match kind {
        Scalar::Bool => (number != 0.0).into(),
        _ => eval::convert(number.into(), kind),
    }
}
