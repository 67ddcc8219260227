//! Reads `KHR_lights_punctual`.

use std::f32::consts::FRAC_PI_4;

use glam::{DMat4, DVec3, Vec3};
use gltf_json::Root;
use serde::Deserialize;

use super::document::Item;
use crate::error::Result;
use crate::model::{Light, LightKind};

const EXTENSION: &str = "KHR_lights_punctual";

#[derive(Deserialize)]
struct Reference {
    light: usize,
}

#[derive(Deserialize)]
struct Definition {
    #[serde(rename = "type")]
    kind: Kind,
    color: Option<[f32; 3]>,
    intensity: Option<f32>,
    range: Option<f32>,
    #[serde(default)]
    spot: Cone,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Directional,
    Point,
    Spot,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cone {
    inner_cone_angle: Option<f32>,
    outer_cone_angle: Option<f32>,
}

/// The light of a node that `world` places, if it has one that shines.
pub(super) fn of_node(root: &Root, node: usize, world: DMat4) -> Result<Option<Light>> {
    let (user, extensions) = (Item("nodes", node), root.nodes[node].extensions.as_ref().map(|all| &all.others));
    let Some(Reference { light: index }) = user.extension(extensions, EXTENSION)? else { return Ok(None) };
    let json = root.extensions.as_ref().and_then(|all| all.others.get(EXTENSION)?.get("lights")?.get(index));
    let json = json.ok_or_else(|| user.error(format_args!("its light {index} does not exist")))?;
    let Definition { kind, color, intensity, range, spot } =
        Definition::deserialize(json).map_err(|error| Item("lights", index).error(error))?;
    let light = Light {
        kind: match kind {
            Kind::Directional => LightKind::Directional,
            Kind::Point => LightKind::Point,
            Kind::Spot => LightKind::Spot {
                inner_angle: spot.inner_cone_angle.unwrap_or(0.0),
                outer_angle: spot.outer_cone_angle.unwrap_or(FRAC_PI_4),
            },
        },
        intensity: (color.map_or(Vec3::ONE, Vec3::from) * intensity.unwrap_or(1.0)).max(Vec3::ZERO),
        position: world.w_axis.truncate(),
        direction: (-world.z_axis.truncate()).normalize_or(DVec3::NEG_Z),
        range: range.filter(|&range| range > 0.0),
    };
    if !light.intensity.is_finite() || !light.position.is_finite() {
        return Err(user.error("its light's intensity or position is beyond the range of floats"));
    }
    Ok(Some(light).filter(|light| light.intensity != Vec3::ZERO))
}
