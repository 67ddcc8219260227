//! Looks at a model with rays, so that two models can be compared however they were cut into triangles.

use glam::{Mat3, Vec2, Vec3, Vec4};
use qlpipe_scene::image::Samples;
use qlpipe_scene::model::{AlphaMode, Mesh, Model, Topology};

#[derive(Debug)]
pub struct Hit {
    /// In radii of the model.
    pub distance: f32,
    /// As lighting sees it: reversed on a back face.
    pub normal: Vec3,
    /// Linear, with the alpha that would be drawn.
    pub color: Vec4,
}

/// The corners of every primitive, in model space.
pub fn corners(model: &Model) -> Vec<Vec3> {
    let placed = model.instances.iter().flat_map(|instance| {
        let mesh = &model[instance.mesh];
        mesh.indices.iter().map(|&index| instance.matrix.transform_point3(mesh.positions[index as usize]))
    });
    placed.collect()
}

/// Twice the area of each triangle, along its normal.
pub fn areas(model: &Model) -> Vec<Vec3> {
    corners(model).as_chunks().0.iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect()
}

/// What a grid of parallel rays sees from each of four sides.
pub fn views(model: &Model) -> Vec<Option<Hit>> {
    const SIDE: usize = 24;
    let mut hits = Vec::new();
    for toward in [[0.61, 0.37, 0.71], [-0.53, 0.41, -0.73], [-0.67, -0.59, 0.43], [0.47, -0.63, -0.61]] {
        let direction = Vec3::from(toward).normalize();
        let (right, up) = direction.any_orthonormal_pair();
        for cell in 0..SIDE * SIDE {
            let [x, y] = [cell % SIDE, cell / SIDE].map(|step| (step as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0);
            let origin = model.bounds.center() + (right * x + up * y - direction) * model.bounds.radius();
            hits.push(cast(model, origin, direction));
        }
    }
    hits
}

fn cast(model: &Model, origin: Vec3, direction: Vec3) -> Option<Hit> {
    let mut nearest: Option<Hit> = None;
    for instance in model.instances.iter().filter(|instance| model[instance.mesh].topology == Topology::Triangles) {
        let mesh = &model[instance.mesh];
        for triangle in mesh.indices.as_chunks::<3>().0 {
            let vertices = triangle.map(|index| index as usize);
            let [a, b, c] = vertices.map(|vertex| instance.matrix.transform_point3(mesh.positions[vertex]));
            let is_front = (b - a).cross(c - a).dot(direction) < 0.0;
            let Some(inverse) = Mat3::from_cols(b - a, c - a, -direction).try_inverse() else { continue };
            let [u, v, distance] = (inverse * (origin - a)).to_array();
            let (weights, distance) = ([1.0 - u - v, u, v], distance / model.bounds.radius());
            if weights.iter().all(|&weight| weight >= 0.0)
                && (is_front || model[mesh.material].double_sided)
                && nearest.as_ref().is_none_or(|hit| distance < hit.distance)
            {
                let normal: Vec3 = (0..3).map(|at| mesh.normals[vertices[at]] * weights[at]).sum();
                let normal = instance.matrix.inverse().transpose().transform_vector3(normal).normalize();
                let color = color(model, mesh, vertices, weights);
                nearest = Some(Hit { distance, normal: if is_front { normal } else { -normal }, color });
            }
        }
    }
    nearest
}

fn color(model: &Model, mesh: &Mesh, vertices: [usize; 3], weights: [f32; 3]) -> Vec4 {
    let material = &model[mesh.material];
    let mut color = material.base_color;
    if !mesh.colors.is_empty() {
        let colors = mesh.linear_colors();
        color *= (0..3).map(|at| colors[vertices[at]] * weights[at]).sum::<Vec4>();
    }
    if let Some(texture) = material.base_color_texture {
        let uv: Vec2 = (0..3).map(|at| mesh.uvs[texture.uv_set][vertices[at]] * weights[at]).sum();
        let (uv, image) = (texture.transform.transform_point2(uv).fract_gl(), &model[texture.image]);
        let Samples::U8(values) = &image.samples else { panic!("the probe reads 8-bit textures") };
        let [x, y] =
            [(uv.x, image.width), (uv.y, image.height)].map(|(at, side)| ((at * side as f32) as u32).min(side - 1));
        let texel = Vec4::from(values.as_chunks::<4>().0[(y * image.width + x) as usize].map(f32::from)) / 255.0;
        let linear = |value: f32| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        color *= texel.truncate().map(linear).extend(texel.w);
    }
    if material.alpha_mode == AlphaMode::Opaque { color.with_w(1.0) } else { color }
}

/// Panics unless the two models show the same surface, and show something.
pub fn assert_look_alike(clean: &Model, odd: &Model, label: &str) {
    let (clean, odd) = (views(clean), views(odd));
    assert!(clean.iter().flatten().count() > clean.len() / 10, "{label}: nearly blank");
    for (clean, odd) in clean.iter().zip(&odd) {
        let is_alike = match (clean, odd) {
            (Some(clean), Some(odd)) => {
                (clean.distance - odd.distance).abs() < 1e-4
                    && clean.normal.abs_diff_eq(odd.normal, 1e-3)
                    && clean.color.abs_diff_eq(odd.color, 4e-3)
            }
            (clean, odd) => clean.is_none() && odd.is_none(),
        };
        assert!(is_alike, "{label}: {clean:?} against {odd:?}");
    }
}
