//! Moves a scene that looks at distant geometry to the origin, where `f32` can hold its detail.
//!
//! Each draw is either moved, and seen through the moved camera, or left alone and seen through the camera where the
//! scene put it. So both kinds land on the same pixels and depths.

use glam::{DMat4, DVec3};

use super::draw::DrawPlan;
use crate::camera::{Sphere, Viewpoint};

/// The scene is moved only if the eye or the target is this many times closer to the geometry than the origin is.
/// From farther away, rounding does not show.
const NEARER: f64 = 64.0;

/// Chooses the point that shaders see as the origin, moves the draws by it, and returns it with the sphere to frame.
/// `models` are around the draws that have materials, which can always be moved.
pub(super) fn recenter(draws: &mut [DrawPlan], models: &[Sphere], viewpoint: Viewpoint) -> (DVec3, Sphere) {
    let around = |draws: &mut dyn Iterator<Item = &DrawPlan>| {
        draws.filter_map(DrawPlan::extent).chain(models.iter().copied()).reduce(Sphere::union).unwrap_or(Sphere::UNIT)
    };
    // Draws that take no camera are left out: an overlay in clip space would stretch the sphere back to the origin.
    let seen = around(&mut draws.iter().filter(|draw| follows_camera(draw)));
    let places = [viewpoint.eye, viewpoint.target.or(Some(seen.center))];
    let is_anchor = |extent: &Sphere| {
        let is_near = |place: &DVec3| NEARER * place.distance(extent.center) < extent.center.length();
        extent.is_distant() && places.iter().flatten().any(is_near)
    };
    let anchor = draws.iter().filter(|draw| is_movable(draw)).find_map(|draw| {
        let (extent, own) = (draw.extent().filter(is_anchor)?, draw.geometry.as_ref()?.origin);
        Some(if own == DVec3::ZERO { extent.center } else { draw.model.transform_point3(own) })
    });
    let anchor = anchor.or(models.iter().copied().find(is_anchor).map(|extent| extent.center));
    let subject = if anchor.is_some() { seen } else { around(&mut draws.iter()) };
    draws.iter_mut().for_each(|draw| move_draw(draw, anchor));
    (anchor.unwrap_or_default(), subject)
}

fn follows_camera(draw: &DrawPlan) -> bool {
    draw.is_automatic("view") || draw.uniforms.has_camera()
}

/// Whether the scene knows where the draw's vertices are in the world.
fn is_movable(draw: &DrawPlan) -> bool {
    let Some(geometry) = &draw.geometry else { return true };
    // The instances of a mesh near the origin may be placed by coordinates that only the shader understands.
    let is_placed = geometry.instances.is_none() || draw.extent().is_some_and(Sphere::is_distant);
    follows_camera(draw) && geometry.is_movable() && is_placed && !draw.uniforms.has("model")
}

fn move_draw(draw: &mut DrawPlan, anchor: Option<DVec3>) {
    let origin = anchor.filter(|_| is_movable(draw));
    draw.shift = anchor.filter(|_| origin.is_none());
    let (has_model, is_distant) = (draw.is_automatic("model"), draw.extent().is_some_and(Sphere::is_distant));
    let Some(geometry) = &mut draw.geometry else { return };
    // With a `model` uniform, the mesh's offset and the scene's are folded into that matrix in `f64`, where they cancel.
    let is_brought_near = geometry.origin != DVec3::ZERO && geometry.is_movable() && !is_distant;
    if has_model && (origin.is_some() || is_brought_near) {
        let [from_mesh, to_origin] = [geometry.origin, -origin.unwrap_or_default()].map(DMat4::from_translation);
        draw.model = to_origin * draw.model * from_mesh;
    } else {
        geometry.set_origin(origin.unwrap_or_default());
    }
}
