//! A model's own lamps, as `model/lighting.ql` takes them.

use std::f64::consts::PI;

use glam::{DMat4, DVec4};
use qlpipe_api::Value;

use crate::framing::greatest_scale;
use crate::model::{Light, LightKind, Model};

/// In lux. It makes a white surface as bright as the studio does.
const STUDIO_ILLUMINANCE: f64 = PI;

/// The value of `lamps`. They are scaled with the model, so that it is lit the same at any size.
pub(super) fn list(model: &Model, to_space: DMat4) -> Value {
    let scale = greatest_scale(to_space);
    let lamp = |light: &Light| {
        let direction = to_space.transform_vector3(light.direction).normalize_or_zero();
        let (place, gain, range) = match light.kind {
            LightKind::Directional => ((-direction).extend(0.0), 1.0, None),
            _ => (to_space.transform_point3(light.position).extend(1.0), scale * scale, light.range),
        };
        let cone = match light.kind {
            LightKind::Spot { inner_angle, outer_angle } => {
                let [inner, outer] = [inner_angle, outer_angle].map(|angle| libm::cos(angle.into()));
                -direction.extend(outer) / (inner - outer).max(0.001)
            }
            _ => DVec4::W,
        };
        Value::fields([
            ("place", place.as_vec4().into()),
            ("color", (light.intensity.as_dvec3() * gain).as_vec3().into()),
            ("inverse_range", range.map_or(0.0, |range| (f64::from(range) * scale).recip() as f32).into()),
            ("cone", cone.as_vec4().into()),
        ])
    };
    Value::List(model.lights.iter().map(lamp).collect())
}

/// What dims the lamps together until they are no brighter at the model than the studio is. Files give them physical
/// values, often thousands of times the studio's, which would leave only a white outline.
pub(super) fn scale_for_studio(model: &Model) -> f32 {
    let (center, radius) = (model.bounds.center().as_dvec3(), f64::from(model.bounds.radius()));
    let illuminance = |light: &Light| {
        let distance = light.position.distance(center);
        let falloff = match light.kind {
            LightKind::Directional => 1.0,
            _ if light.range.is_some_and(|range| f64::from(range) < distance - radius) => 0.0,
            _ => (distance * distance).max(radius * radius).recip(),
        };
        f64::from(light.intensity.max_element()) * falloff
    };
    (STUDIO_ILLUMINANCE / model.lights.iter().map(illuminance).sum::<f64>()).min(1.0) as f32
}
